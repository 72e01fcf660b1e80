"""The matrix operations that lemmas need, under plain names."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify.properties.interpreter import primitive


def norm(x: ArrayLike) -> float:
    """The Euclidean norm of a vector x, or the Frobenius norm of a matrix."""
    return np.linalg.norm(x)  # type: ignore[return-value]


def operator_norm(matrix: ArrayLike) -> float:
    """The largest singular value of a matrix."""
    return np.linalg.norm(matrix, 2)  # type: ignore[return-value]


def linsolve(matrix: Any, b: Any) -> np.ndarray:
    """The x with matrix @ x = b, for an invertible matrix."""
    return np.linalg.solve(matrix, b)


@primitive
def pinv(matrix: Any, rank: int | None = None) -> np.ndarray:
    """The Moore-Penrose inverse.

    Args:
        matrix: Any matrix.
        rank: Its rank, if that is known. Balls cannot show that a matrix of irrationals is singular.
    """
    if rank is None:
        return np.linalg.pinv(matrix)
    u, s, vt = np.linalg.svd(matrix)
    return (vt[:rank].T / s[:rank]) @ u[:, :rank].T


def min_eigenvalue(matrix: ArrayLike, metric: ArrayLike | None = None) -> float:
    """The least of x'Ax / x'Bx.

    Args:
        matrix: A. Only its symmetric part counts.
        metric: A positive definite B. By default, the identity.
    """
    return eigenvalues(matrix, metric)[0]


def max_eigenvalue(matrix: ArrayLike, metric: ArrayLike | None = None) -> float:
    """The largest of x'Ax / x'Bx.

    Args:
        matrix: A. Only its symmetric part counts.
        metric: A positive definite B. By default, the identity.
    """
    return eigenvalues(matrix, metric)[-1]


def eigenvalues(matrix: ArrayLike, metric: Any = None) -> np.ndarray:
    """The eigenvalues of the symmetric part of `matrix`, relative to `metric`, in ascending order."""
    a = np.asarray(matrix)
    if metric is not None:
        root = np.linalg.cholesky(metric)
        a = np.linalg.solve(root, np.linalg.solve(root, a).T)
    return np.linalg.eigvalsh((a + a.T) / 2)
