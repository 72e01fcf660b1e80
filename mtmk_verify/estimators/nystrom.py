"""Explicit features for a kernel, from its values at landmark points (Nyström's method)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mtmk_verify.errors import InputError
from mtmk_verify.estimators.selection import Split
from mtmk_verify.solver.kernels import KernelFunction
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import Solution

ROUNDING = 1e-10  # eigenvalues below this share of the largest are dropped


@dataclass(frozen=True)
class FeatureMap:
    """x -> k(x, landmarks) basis − centre: the kernel's features, centred and of total variance 1.

    Inner products of features are exact among the landmarks. Elsewhere they are those of the
    projection on the landmarks' span.
    """

    kernel: KernelFunction
    landmarks: NDArray
    basis: NDArray
    centre: NDArray

    @classmethod
    def fit(cls, kernel: KernelFunction, landmarks: NDArray) -> "FeatureMap":
        gram = kernel(landmarks, landmarks)
        if not np.isfinite(gram).all():
            raise InputError(f"The kernel {kernel} is not finite on these inputs. Lower its degree or gamma.")
        values, vectors = np.linalg.eigh(gram)
        floor = ROUNDING * np.abs(values).max()
        if values[0] < -floor:
            raise InputError(
                f"The kernel {kernel} is indefinite on these inputs (eigenvalue {values[0]:.3g}). "
                "Leave it out of `kernels`."
            )
        keep = values > floor
        basis = vectors[:, keep] / np.sqrt(values[keep])
        features = gram @ basis
        variance = features.var(axis=0).sum()
        if variance <= floor / len(gram):  # a constant kernel adds nothing to the intercept
            return cls(kernel, landmarks, np.zeros((len(gram), 1)), np.zeros(1))
        return cls(kernel, landmarks, basis / np.sqrt(variance), features.mean(axis=0) / np.sqrt(variance))

    def __call__(self, X: NDArray) -> NDArray:
        return self.kernel(X, self.landmarks) @ self.basis - self.centre

    def combine(self, X: NDArray, weights: NDArray) -> NDArray:
        """`self(X) @ weights`, without forming the features."""
        return self.kernel(X, self.landmarks) @ (self.basis @ weights) - self.centre @ weights


@dataclass(frozen=True)
class FeatureTable:
    """A table of features and labels, cut into tasks: one for each group of rows and column of signs."""

    features: Sequence[NDArray]  # for each kernel, (rows, rank); the first is the intercept's
    signs: NDArray  # (rows, columns) of ±1
    groups: NDArray  # each row's group, numbered from 0

    def _by_group(self, rows: NDArray) -> list[NDArray]:
        return [rows[self.groups[rows] == group] for group in range(self.groups.max() + 1)]

    def problem(self, rows: NDArray) -> Problem:
        features, labels = [], []
        for part in self._by_group(rows):
            features += [[table[part] for table in self.features]] * self.signs.shape[1]
            labels += list(self.signs[part].T)
        return Problem.from_features(features, labels)

    def weights(self, solution: Solution) -> list[NDArray]:
        """For each kernel, the weights of its features, of shape (groups, rank, columns)."""
        shape = -1, self.signs.shape[1]
        stacks = (np.array(by_task) for by_task in zip(*solution.coef))
        return [stack.reshape(*shape, stack.shape[1]).swapaxes(1, 2) for stack in stacks]

    def split(self, training: NDArray, held_out: NDArray) -> Split:
        """A group with no training rows keeps its held-out rows to train on."""
        seen = np.isin(self.groups[held_out], self.groups[training])
        training, parts = np.r_[training, held_out[~seen]], self._by_group(held_out[seen])
        if not seen.any() or len(np.unique(self.groups[training])) < len(parts):
            raise InputError(
                "Each fold of `cv` must train on every task and hold out other rows of some task."
            )

        def predict(solution: Solution) -> list[NDArray]:
            weights = self.weights(solution)
            return [
                np.ravel(sum(table[part] @ w[group] for table, w in zip(self.features, weights)))
                for group, part in enumerate(parts)
            ]

        return Split(self.problem(training), predict, [self.signs[part].ravel() for part in parts])

    def threshold(self) -> float:
        """The least λ2 at which free intercepts leave no use for any other kernel (at λ1 = 0)."""
        squares = np.zeros(len(self.features))
        for part in self._by_group(np.arange(len(self.signs))):
            residuals = (self.signs[part] - self.signs[part].mean(axis=0)) / (2 * len(part))
            squares += [np.square(table[part].T @ residuals).sum() for table in self.features]
        return max(float(np.sqrt(squares[1:].max())), 1e-3)  # inputs that tell nothing would give 0
