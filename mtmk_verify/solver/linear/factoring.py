"""From features, a Gram matrix or a kernel function to a `Factor`, with a bound on what that loses.

Factoring is also the validation: a matrix that equals ΦΦ' is finite, symmetric and semi-definite.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, lapack

from mtmk_verify import arrays
from mtmk_verify.errors import InputError, require_memory
from mtmk_verify.solver.kernels import Kernel, KernelFunction
from mtmk_verify.solver.linear.expansions import exact_features
from mtmk_verify.solver.linear.factors import EPS, Factor, Lookup
from mtmk_verify.solver.linear.threads import LARGE

HUGE = 1e4  # below this size, rounding in a Gram matrix matters only at minute penalties
SMALL = 1e-6  # eigenvalues below this share of the largest are computed a second time
UNEVEN = 1e-4  # a normalised matrix with no diagonal entry below this needs no scaling
LOW_RANK = 512  # the most columns that are computed one at a time


def from_features(features: ArrayLike | Lookup, n: int) -> Factor:
    if not isinstance(features, Lookup):
        return Factor(arrays.finite(features, "the features", (n, None)))
    table, index = arrays.finite(features.table, "the table", (None, None)), np.asarray(features.index)
    arrays.require_shape(index, "the index", (n,))
    if index.dtype.kind not in "iu" or index.min() < 0 or index.max() >= len(table):
        raise InputError(f"the index must hold whole numbers from 0 to {len(table) - 1}.")
    return Factor(table, index.astype(np.intp, copy=False))


def from_gram(gram: ArrayLike, n: int, clip: bool) -> Factor:
    """Pivoted Cholesky, on a form S with a diagonal near 1, so that rows of small scale keep their digits."""
    K = arrays.real(gram, "the Gram matrix")
    if K.shape != (n, n):
        raise InputError(
            f"the Gram matrix has shape {K.shape}, but {n} labels need ({n}, {n}). "
            "If these are features, use Problem.from_features."
        )
    diagonal = K.diagonal().astype(float)
    if not 0 <= (least := diagonal.min()) <= (most := diagonal.max()) < np.inf:
        return _from_eigenvalues(K, clip)
    with np.errstate(all="ignore"):
        S, scale = K, np.ones(n)
        if not (least > UNEVEN and 0.5 <= most <= 2):  # powers of two add no rounding
            scale = np.ldexp(1.0, np.frexp(np.where(diagonal > 0, diagonal, most or 1e-300))[1] // 2)
            S = blas.dgemm(1.0, 1 / scale[:, None], 1 / scale[None]).T
            S *= K
        lower, pivots, rank, _ = lapack.dpstrf(S.T, tol=_rounding(n), lower=True)
        pivots -= 1
        lower[:rank, :rank] *= ~np.tri(rank, k=-1, dtype=bool).T
        table = lower.T[:rank].take(pivots.argsort(), axis=1).T
        del lower  # its memory, still in the cache, serves the next matrix
        if rank == n:  # nothing is dropped, but only one triangle has been read
            S = S - S.T
        elif rank:
            S = blas.dgemm(-1.0, table, table, 1.0, S.T, trans_b=True, overwrite_c=S is not K).T
        left = blas.ddot(S.ravel("K"), S.ravel("K")) ** 0.5
    # The slow route drops nothing. Its gain grows with the size of the entries, and its cost with n³.
    worthwhile = rank < n <= LARGE and most > max(HUGE, n**3)
    if worthwhile or not left <= n * _rounding(n) * bool(most):
        return _from_eigenvalues(K, clip)
    table *= scale[:, None]
    error = np.maximum(left * scale**2, EPS * n**0.5 * diagonal)  # `left` is itself only this accurate
    return Factor(table, error=error, noise=_noise(K) if K.itemsize < 8 else None, pivots=pivots[:rank])


def _rounding(n: int) -> float:
    """The share of a diagonal entry that counts as rounding in an n x n Gram matrix."""
    return 4 * EPS * (2 + n**0.5)


def _noise(K: np.ndarray) -> np.ndarray:
    """The size, as a matrix, of the rounding in K's own entries."""
    return max(float(np.finfo(K.dtype).eps), EPS) * len(K) ** 0.5 / 2 * np.abs(K.diagonal()).astype(float)


def _from_eigenvalues(K: np.ndarray, clip: bool) -> Factor:
    """The slow route, for a matrix that is noisy, huge or wrong. It keeps the whole positive part."""
    arrays.require_finite(K, "the Gram matrix")
    require_dense(8 * K.size)
    tolerance, noise = max(float(np.finfo(K.dtype).eps), EPS) ** (2 / 3), _noise(K)
    K = K.astype(float, copy=False)
    i, j = np.unravel_index(np.abs(K - K.T).argmax(), K.shape)
    if abs(K[i, j] - K[j, i]) > tolerance * np.abs(K).max():
        raise InputError(
            f"the Gram matrix is not symmetric: entry ({i}, {j}) is {K[i, j]:.12g} and ({j}, {i}) is "
            f"{K[j, i]:.12g}. Pass (K + K.T) / 2, or for features use Problem.from_features."
        )
    K = K / 2 + K.T / 2
    values, vectors = np.linalg.eigh(K)
    largest = accuracy = np.abs(values).max()
    if values[0] >= -tolerance * largest:
        _refine(K, values, vectors)
        accuracy = max(SMALL * largest, -values[0])
        noise = np.maximum(noise, -values[0])  # a negative eigenvalue shows how much noise there is
    elif not clip:
        raise InputError(
            f"the Gram matrix is indefinite (not positive semi-definite): it has the eigenvalue "
            f"{values[0]:.3g}, and its largest is {values[-1]:.3g}. Drop this kernel, or pass clip=True "
            "to set negative eigenvalues to zero."
        )
    error = np.full(len(K), 4 * EPS * accuracy)
    keep = values > error
    return Factor(
        vectors[:, keep] * np.sqrt(values[keep]), error=error, noise=noise, eigenvalues=values[keep]
    )


def _refine(K: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> None:
    """Make the small eigenpairs accurate, in place: take the large ones out of K without rounding."""
    cut = np.searchsorted(values, SMALL * values[-1], "right")
    small, large = vectors[:, :cut], vectors[:, cut:]
    root = large * np.sqrt(values[cut:])
    grid = np.ldexp(1.0, np.frexp(values[-1] ** 0.5)[1] - 25)
    high = np.round(root / grid) * grid  # has 25 bits, so its products are exact
    rest = small.T @ (K - high @ high.T - high @ (root - high).T - (root - high) @ root.T)
    values[:cut], rotation = np.linalg.eigh(rest @ small)
    turn = rest @ large / values[cut:]  # the small angles between the two sets and the true ones
    vectors[:] = np.hstack([(small - large @ turn.T) @ rotation, large + small @ turn])


def from_kernel(kernel: KernelFunction, X: np.ndarray, clip: bool) -> Factor:
    """Exact features if the kernel has them. A Gram matrix is formed only if its rank is high."""
    n = len(X)
    if (features := exact_features(kernel, X, n)) is not None:
        arrays.require_finite(np.einsum("ij,ij->i", features, features), "the diagonal of the Gram matrix")
        return Factor(features)
    if isinstance(kernel, Kernel) and kernel.definite:
        if factor := _by_columns(kernel, X):
            return factor
        clip = True  # any negative eigenvalue is rounding
    require_dense(5 * n * n)
    return from_gram(kernel(X, X), n, clip)


def _by_columns(kernel: Kernel, X: np.ndarray) -> Factor | None:
    """Pivoted Cholesky, one column at a time, if the rank is low."""
    n, diagonal = len(X), arrays.finite(kernel.diagonal(X), "the diagonal of the Gram matrix")
    scale = np.where(diagonal > 0, diagonal, 1)
    left, columns, pivots = diagonal / scale, np.empty((min(n // 8, LOW_RANK), n)), list[int]()
    for rank in range(len(columns)):
        i = int(left.argmax())
        if left[i] <= _rounding(n):  # what is left is semi-definite, so its trace bounds it
            error = (np.abs(left).sum() + EPS * n**0.5) * diagonal
            return Factor(columns[:rank].copy().T, error=error, pivots=np.array(pivots, dtype=int))
        column = kernel(X, X[i : i + 1])[:, 0] - columns[:rank, i] @ columns[:rank]
        column[pivots] = 0
        columns[rank] = column / np.sqrt(left[i] * scale[i])
        left -= columns[rank] ** 2 / scale
        left[i] = 0
        pivots.append(i)
    return None


def require_dense(entries: float) -> None:
    require_memory(8 * entries, "Dense Gram matrices", "Use fewer rows, or Problem.from_features.")
