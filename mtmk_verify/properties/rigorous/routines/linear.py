"""Products, linear systems, determinants and factorisations by elimination."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb_mat, ctx, fmpq_mat

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import (
    ROUNDING_BITS,
    Complex,
    Real,
    Undecided,
    entrywise,
    numbers,
)
from mtmk_verify.properties.rigorous.registry import counterpart, register
from mtmk_verify.properties.rigorous.routines.elementary import log, sqrt

BOTH = "numpy.linalg scipy.linalg"


def batched(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of one matrix, for a stack of them too."""

    def over(a: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("check_finite", None)
        a = numbers(a)
        if a.ndim > 2:
            return np.array([over(each, *args, **kwargs) for each in a])
        # When rounding is imitated, each entry is as uncertain as a stable method takes it to be.
        return function(widened(a, length(a) * 2.0**-ROUNDING_BITS) if _rounding() else a, *args, **kwargs)

    return over


def _rounding() -> bool:
    return ctx.prec == ROUNDING_BITS


def widened(a: Any, radius: Real) -> Any:
    return entrywise(lambda entry: entry.widened(radius), a)


def length(x: Any) -> Real:
    """The Euclidean or Frobenius norm."""
    return sqrt(np.sum(abs(numbers(x)) ** 2))


def adjoint(a: Any) -> Any:
    return np.conjugate(a).T


def identity(n: int) -> Any:
    return numbers(np.eye(n, dtype=int))


def in_flint(*matrices: Any) -> list[Any]:
    """FLINT's matrices, all of the narrowest kind that holds every entry."""
    entries = [entry for a in matrices for entry in a.flat]
    exact = all(entry.is_exact for entry in entries)
    kind: Any = (
        fmpq_mat if exact else acb_mat if any(isinstance(entry, Complex) for entry in entries) else arb_mat
    )
    return [kind(*a.shape, [entry.value if exact else entry.ball for entry in a.flat]) for a in matrices]


def from_flint(x: Any) -> Any:
    if not hasattr(x, "entries"):
        return Complex(x) if isinstance(x, acb) else Real(x)
    return np.array([from_flint(entry) for entry in x.entries()], object).reshape(x.nrows(), x.ncols())


def product(a: Any, b: Any) -> Any:
    """a @ b, by FLINT where that pays."""
    if a.ndim == b.ndim == 2 and a.size * b.shape[1] > 27 and len(a.T) == len(b) and not _rounding():
        a, b = numbers(a), numbers(b)
        if all(type(entry) in (Real, Complex) for entry in (*a.flat, *b.flat)):
            left, right = in_flint(a, b)
            return from_flint(left * right)
    return a @ b


@counterpart(BOTH, "solve")
@batched
def solve(a: Any, b: Any, assume_a: str | None = None) -> Any:
    matrix, right = in_flint(a, (b := numbers(b)).reshape(len(a), -1))
    try:
        return from_flint(matrix.solve(right)).reshape(b.shape)
    except ZeroDivisionError:
        if isinstance(matrix, fmpq_mat):
            raise np.linalg.LinAlgError("Singular matrix") from None
        raise Undecided("a matrix is too near singular to invert") from None


inverse = counterpart(BOTH, "inv")(batched(lambda a: solve(a, identity(len(a)))))
determinant = counterpart(BOTH, "det")(batched(lambda a: from_flint(in_flint(a)[0].det())))


@counterpart("numpy.linalg", "slogdet")
def _log_determinant(a: Any) -> Any:
    value = determinant(a)
    return value / abs(value), log(abs(value))


@counterpart("numpy.linalg", "matrix_power")
def matrix_power(a: Any, n: int) -> Any:
    return np.linalg.matrix_power(inverse(a) if n < 0 else np.asarray(a).astype(object), abs(n))


@counterpart("numpy.linalg", "cholesky")
@batched
def cholesky(a: Any) -> Any:
    for k in range(len(a)):
        if a[k, k].real <= 0:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        a[k:, k] /= sqrt(a[k, k].real)
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], np.conjugate(a[k + 1 :, k]))
    return numbers(np.tril(a))


@counterpart("scipy.linalg", "cholesky")
def _cholesky_of_either_half(a: Any, lower: bool = False, *, check_finite: bool = True) -> Any:
    if lower not in (0, 1):
        raise TypeError("lower must be true or false")
    return cholesky(a) if lower else adjoint(cholesky(adjoint(a)))


@counterpart("scipy.linalg", "solve_triangular")
def _solve_triangular(a: Any, b: Any, trans: Any = 0, lower: bool = False, check_finite: bool = True) -> Any:
    half = numbers(np.tril(a) if lower else np.triu(a))
    return solve({0: half, "N": half, 1: half.T, "T": half.T}[trans], b)


register("scipy.linalg", "cho_factor", lambda a, lower=False: (_cholesky_of_either_half(a, lower), lower))


@counterpart("scipy.linalg", "cho_solve")
def _cholesky_solve(c_and_lower: Any, b: Any, check_finite: bool = True) -> Any:
    factor = numbers(np.tril(c_and_lower[0] if c_and_lower[1] else adjoint(c_and_lower[0])))
    return solve(adjoint(factor), solve(factor, b))


def pivots(a: Any, rank: int | None = None) -> tuple[list[int], list[int]]:
    """The rows and columns of a largest invertible part, by elimination with complete pivoting."""
    rows: list[int] = []
    columns: list[int] = []
    while True:
        free = [(i, j) for i, j in np.ndindex(a.shape) if not (i in rows or j in columns or a[i, j].is_zero)]
        if not free:
            break
        i, j = max(free, key=lambda at: a[at].ball.abs_lower())
        if len(rows) == rank:
            if not a[i, j].ball.contains(0):
                raise Unsupported(f"a matrix has a higher rank than {rank}")
            break
        if a[i, j].ball.contains(0):
            raise Undecided("a matrix is too near singular to find its rank")
        a = a - np.outer(a[:, j], a[i] / a[i, j])
        rows.append(i)
        columns.append(j)
    return rows, columns


@counterpart("mtmk_verify.properties.matrices", "pinv")
@batched
def pseudo_inverse(a: Any, rank: int | None = None) -> Any:
    if rank is not None and not 0 <= rank <= min(a.shape):
        raise ValueError(f"no matrix of shape {a.shape} has rank {rank}")
    rows, columns = pivots(a, rank)
    c, r = a[:, columns], a[rows]  # a = c a[rows, columns]⁻¹ r
    if not rows:
        return numbers(np.zeros(a.T.shape, int))
    return adjoint(solve(r @ adjoint(r), r)) @ r[:, columns] @ solve(adjoint(c) @ c, adjoint(c))


register(BOTH, "pinv", lambda a, *, hermitian=False: pseudo_inverse(a))
matrix_rank = counterpart("numpy.linalg", "matrix_rank")(
    batched(lambda a, *, hermitian=False: len(pivots(a)[0]))
)


@counterpart(BOTH, "qr", guided=True)
def _qr(a: Any, mode: str = "reduced", *, like: Any) -> Any:
    """Gram-Schmidt, with the signs that LAPACK chose."""
    a, (q, r) = numbers(a), like
    if q.shape[1] > min(a.shape):
        raise Unsupported("the columns that complete Q are not unique")
    first = a[:, : len(r)]
    triangle = adjoint(cholesky(adjoint(first) @ first)) * np.where(np.diag(r).real < 0, -1, 1)[:, None]
    orthonormal = solve(triangle.T, first.T).T
    return orthonormal, np.hstack([triangle, adjoint(orthonormal) @ a[:, len(r) :]])


@counterpart("scipy.linalg", "expm")
@batched
def _exponential(a: Any) -> Any:
    (matrix,) = in_flint(a)
    return from_flint((arb_mat(matrix) if isinstance(matrix, fmpq_mat) else matrix).exp())


@counterpart("scipy.linalg", "solve_discrete_lyapunov")
def _lyapunov(a: Any, q: Any) -> Any:
    system = identity(len(a) ** 2) - functools.reduce(np.kron, [numbers(a), np.conjugate(numbers(a))])
    return solve(system, np.ravel(q)).reshape(np.shape(q))
