"""Explicit features for a kernel: exact ones, or from its values at landmark rows (Nyström's method)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.utils import gen_batches

from mtmk_verify import arrays
from mtmk_verify.errors import InputError
from mtmk_verify.solver.kernels import KernelFunction
from mtmk_verify.solver.linear.expansions import exact_features
from mtmk_verify.solver.linear.factoring import from_gram
from mtmk_verify.solver.linear.factors import EPS

NEGLIGIBLE = 1e-10  # directions with less than this share of the variance are dropped
RESOLVED = 0.05  # the least share of a kernel's variance that its landmarks should reproduce
BATCH = 1000  # rows at a time, which stay in the cache
CHECKED_ROWS = 2000  # of a precomputed matrix, for symmetry and definiteness

Values = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Landmarks:
    """The rows on which the features are built, and their weights."""

    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def draw(cls, keys: np.ndarray, weights: np.ndarray, most: int, rng: np.random.Generator) -> "Landmarks":
        """Up to `most` rows of positive weight. Rows with equal `keys` are one row, of their total weight."""
        counted = np.flatnonzero(weights)
        _, first, copy_of = np.unique(keys[counted], axis=0, return_index=True, return_inverse=True)
        drawn = rng.permutation(len(first))[:most]
        return cls(counted[first[drawn]], np.bincount(copy_of.ravel(), weights[counted])[drawn])


@dataclass(frozen=True)
class FeatureMap:
    """x -> values(x) basis − centre: features that are centred, and of total variance 1, on the landmarks.

    Their inner products are exact among the landmarks. Elsewhere Nyström's features have those of the
    projection on the landmarks' span.
    """

    values: Values
    basis: np.ndarray
    centre: np.ndarray

    @classmethod
    def of_kernel(cls, kernel: KernelFunction, X: np.ndarray, at: Landmarks, clip: bool) -> "FeatureMap":
        points, exact = X[at.rows], partial(exact_features, kernel, n=0)
        if (features := exact(points)) is not None and features.shape[1] <= len(points):
            arrays.require_finite(np.square(features), "its features")
            return cls._scaled(exact, features, np.eye(features.shape[1]), at)  # type: ignore[arg-type]
        return cls._nystrom(partial(_against, kernel, points), kernel(points, points), at, clip)

    @classmethod
    def of_matrix(cls, grams: np.ndarray, m: int, at: Landmarks, clip: bool) -> "FeatureMap":
        """For the precomputed matrix `grams[:, :, m]`. New inputs are its rows."""
        step = -(-len(grams) // CHECKED_ROWS)
        from_gram(checked := grams[::step, ::step, m], len(checked), clip)
        values = partial(_columns, at.rows, m)
        return cls._nystrom(values, values(grams[at.rows]), at, clip)

    @classmethod
    def _nystrom(cls, values: Values, gram: np.ndarray, at: Landmarks, clip: bool) -> "FeatureMap":
        n, gram = len(at.rows), arrays.real(gram, "the Gram matrix")
        from_gram(gram, n, clip)  # takes and refuses what `Problem` does
        rounding = 4 * max(float(np.finfo(gram.dtype).eps), EPS) * n**0.5 * float(np.abs(gram).max())
        gram = gram.astype(float)
        eigenvalues, vectors = np.linalg.eigh(gram / 2 + gram.T / 2)
        spread = np.trace(gram) - gram.sum() / n
        keep = eigenvalues > max(rounding, 16 * EPS * eigenvalues[-1], NEGLIGIBLE * spread)
        if 0 <= spread <= n * rounding:
            keep[:] = False
        return cls._scaled(values, gram, vectors[:, keep] / np.sqrt(eigenvalues[keep]), at)

    @classmethod
    def _scaled(cls, values: Values, known: np.ndarray, basis: np.ndarray, at: Landmarks) -> "FeatureMap":
        features, shares = known @ basis, at.weights / at.weights.sum()
        centre = shares @ features
        deviation = np.sqrt(shares @ np.square(features - centre).sum(axis=1))
        if deviation <= len(known) * EPS * np.linalg.norm(centre):  # it adds nothing to the intercept
            return cls.zero()
        return cls(values, basis / deviation, centre / deviation)

    def unless_unresolved(self, X: np.ndarray) -> "FeatureMap":
        """This map, or a zero one if its features nearly vanish on X away from the landmarks."""
        if self(X[:: -(-len(X) // BATCH)]).var(axis=0).sum() >= RESOLVED:
            return self
        return FeatureMap.zero()

    @classmethod
    def zero(cls) -> "FeatureMap":
        return cls(_nothing, np.zeros((0, 1)), np.zeros(1))

    def __call__(self, X: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The features of each row of X, or with `weights` their product with that matrix."""
        basis, centre = self.basis, self.centre
        if weights is not None:
            basis, centre = basis @ weights, centre @ weights
        result = np.empty((len(X), len(centre)))
        for rows in gen_batches(len(X), BATCH):
            np.subtract(self.values(X[rows]) @ basis, centre, out=result[rows])
        if not np.isfinite(result.sum()):
            raise InputError(
                "A kernel is not finite on these inputs. Scale them, or lower its degree or gamma."
            )
        return result


def _nothing(X: np.ndarray) -> np.ndarray:
    return np.empty((len(X), 0))


def _against(kernel: KernelFunction, points: np.ndarray, X: np.ndarray) -> np.ndarray:
    return np.asarray(kernel(X, points))


def _columns(columns: np.ndarray, m: int, grams: np.ndarray) -> np.ndarray:
    return grams[:, columns, m]
