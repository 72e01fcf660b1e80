"""One kernel on one task, held as a factor Φ of its Gram matrix K = ΦΦ'.

Factoring is also the validation: a matrix that equals ΦΦ' is finite, symmetric and semi-definite.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from mtmk_verify import arrays
from mtmk_verify.errors import InputError, require_memory
from mtmk_verify.solver.kernels import Kernel, KernelFunction

EPS = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Lookup:
    """The features `table[index]`, never formed: for inputs that take few distinct values."""

    table: np.ndarray
    index: np.ndarray


@dataclass(frozen=True, eq=False)
class Factor:
    """Φ = table[index] @ rotation, of shape (n, rank). The function Φβ has RKHS norm |β|."""

    table: np.ndarray
    index: np.ndarray | None = None
    rotation: np.ndarray | None = None
    pivots: np.ndarray | None = None  # rows that make the table lower triangular
    spectrum: np.ndarray | None = None  # the mean square of each column, when they are orthogonal

    @cached_property
    def rank(self) -> int:
        return (self.table if self.rotation is None else self.rotation).shape[1]

    def apply(self, beta: np.ndarray) -> np.ndarray:
        values = self.table.dot(beta if self.rotation is None else self.rotation.dot(beta))
        return values if self.index is None else values.take(self.index)

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        v = (u if self.index is None else np.bincount(self.index, u, len(self.table))).dot(self.table)
        return v if self.rotation is None else v.dot(self.rotation)

    def rows(self, rows: slice = slice(None)) -> np.ndarray:
        if self.rotation is not None and self.index is None and self.rank > 64:
            return self._rotated[rows]
        block = self.table[rows if self.index is None else self.index[rows]]
        return block if self.rotation is None else block @ self.rotation

    @cached_property
    def _rotated(self) -> np.ndarray:
        return self.table @ np.asarray(self.rotation)

    def weights(self, beta: np.ndarray) -> np.ndarray:
        """β as weights on the table's own columns."""
        return beta if self.rotation is None else self.rotation.dot(beta)

    def alpha(self, weights: np.ndarray) -> np.ndarray:
        """Coefficients with Φ'α = weights, for a factor with no rotation."""
        if self.pivots is None:
            return np.linalg.lstsq(self.rows().T, weights, rcond=EPS)[0]
        alpha = np.zeros(len(self.table))
        alpha[self.pivots] = blas.dtrsv(self.table[self.pivots].T, weights)
        return alpha

    @cached_property
    def packed_gram(self) -> np.ndarray:
        """The lower triangle of ΦΦ', in LAPACK's packed order."""
        return lapack.dtrttp(blas.dsyrk(1.0, self.rows(), lower=True), uplo="L")[0]

    def orthogonal(self, weight: np.ndarray) -> "Factor":
        """The same kernel, with columns that are orthogonal when the rows have these weights."""
        if self.index is not None:
            weight = np.bincount(self.index, weight, len(self.table))
        root = self.table * np.sqrt(weight)[:, None]
        if 0 < self.rank <= len(root):
            values, vectors = np.linalg.eigh(root.T @ root)
            if values[0] > 1e-9 * values[-1]:  # else squaring has lost the small ones
                return replace(self, rotation=vectors, spectrum=values)
        _, singular, vectors = np.linalg.svd(root, full_matrices=False)
        keep = singular > 4 * EPS * singular.max(initial=0)
        return replace(self, rotation=vectors[keep].T, spectrum=singular[keep] ** 2)


def from_features(features: Any, n: int) -> Factor:
    index = np.asarray(features.index) if isinstance(features, Lookup) else None
    table = arrays.finite(features if index is None else features.table, "the features")
    if table.ndim != 2 or (table.shape[:1] if index is None else index.shape) != (n,):
        shape = table.shape if index is None else index.shape + table.shape[1:]
        raise InputError(f"the features have shape {shape}, but {n} labels need ({n}, r).")
    if index is not None and (index.dtype.kind not in "iu" or index.min() < 0 or index.max() >= len(table)):
        raise InputError(f"the index must hold whole numbers from 0 to {len(table) - 1}.")
    return Factor(table, None if index is None else index.astype(np.intp, copy=False))


def from_gram(gram: Any, n: int, clip: bool) -> Factor:
    """Pivoted Cholesky on the unit-diagonal form, so that rows of small scale keep their digits."""
    K = arrays.real(gram, "the Gram matrix")
    if K.shape != (n, n):
        raise InputError(
            f"the Gram matrix has shape {K.shape}, but {n} labels need ({n}, {n}). "
            "If these are features, use Problem.from_features."
        )
    diagonal = K.diagonal().astype(float)
    if not 0 <= diagonal.min() <= diagonal.max() < np.inf:
        return _from_eigenvalues(K, clip)
    scale = np.sqrt(diagonal, where=diagonal > 0, out=np.full(n, np.sqrt(diagonal.max()) or 1e-300))
    with np.errstate(all="ignore"):
        S = blas.dgemm(1.0, 1 / scale[:, None], 1 / scale[None]).T
        S *= K
        lower, pivots, rank, _ = lapack.dpstrf(S.T, tol=_rounding(n), lower=True)
        pivots -= 1
        lower[:rank, :rank] *= ~np.tri(rank, k=-1, dtype=bool).T
        table = lower.T[:rank].take(pivots.argsort(), axis=1).T
        if rank == n:
            S = S - S.T
        elif rank:
            S = blas.dgemm(-1.0, table, table, 1.0, S.T, trans_b=True, overwrite_c=True).T
        if not blas.ddot(S.ravel(), S.ravel()) <= (n * _rounding(n)) ** 2:
            return _from_eigenvalues(K, clip)
    table *= scale[:, None]
    return Factor(table, pivots=pivots[:rank])


def _rounding(n: int) -> float:
    """The share of a diagonal entry that counts as rounding in an n x n Gram matrix."""
    return 4 * EPS * (2 + n**0.5)


def _from_eigenvalues(K: np.ndarray, clip: bool) -> Factor:
    """The slow route, for a matrix that is noisy or wrong."""
    arrays.require_finite(K, "the Gram matrix")
    tolerance = max(float(np.finfo(K.dtype).eps), EPS) ** (2 / 3)
    K = K.astype(float)
    i, j = np.unravel_index(np.abs(K - K.T).argmax(), K.shape)
    if abs(K[i, j] - K[j, i]) > tolerance * np.abs(K).max():
        raise InputError(
            f"the Gram matrix is not symmetric: entry ({i}, {j}) is {K[i, j]:.12g} and ({j}, {i}) is "
            f"{K[j, i]:.12g}. Pass (K + K.T) / 2, or for features use Problem.from_features."
        )
    values, vectors = np.linalg.eigh(K / 2 + K.T / 2)
    largest = np.abs(values).max()
    indefinite = values[0] < -tolerance * largest
    if indefinite and not clip:
        raise InputError(
            f"the Gram matrix is indefinite (not positive semi-definite): it has the eigenvalue "
            f"{values[0]:.3g}, and its largest is {values[-1]:.3g}. Drop this kernel, or pass clip=True "
            "to set negative eigenvalues to zero."
        )
    keep = values > max(8 * EPS * largest, 0 if indefinite else -values[0])
    return Factor(vectors[:, keep] * np.sqrt(values[keep]))


def from_kernel(kernel: KernelFunction, X: np.ndarray, clip: bool) -> Factor:
    """Pivoted Cholesky, one column at a time. The Gram matrix is formed only if the rank is high."""
    n = len(X)
    if isinstance(kernel, Kernel) and kernel.definite:
        clip, diagonal = True, kernel.diagonal(X)  # any negative eigenvalue is rounding
        arrays.require_finite(diagonal, "the diagonal of the Gram matrix")
        scale = np.where(diagonal > 0, diagonal, 1)
        left, columns, pivots = diagonal / scale, np.empty((min(n // 8, 512), n)), list[int]()
        for rank in range(len(columns)):
            i = int(left.argmax())
            if left[i] <= _rounding(n):
                return Factor(columns[:rank].copy().T, pivots=np.array(pivots, dtype=int))
            column = kernel(X, X[i : i + 1])[:, 0] - columns[:rank, i] @ columns[:rank]
            column[pivots] = 0
            columns[rank] = column / np.sqrt(left[i] * scale[i])
            left -= columns[rank] ** 2 / scale
            left[i] = 0
            pivots.append(i)
    require_dense(5 * n * n)
    return from_gram(kernel(X, X), n, clip)


def require_dense(entries: float) -> None:
    require_memory(8 * entries, "Dense Gram matrices", "Use fewer rows, or Problem.from_features.")
