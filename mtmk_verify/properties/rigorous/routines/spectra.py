"""Eigenvalues, singular values, their vectors, and the norms and matrix functions that rest on them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import acb_mat, ctx

from mtmk_verify.properties.arguments import to_floats
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import Complex, Real, Undecided, entrywise, numbers
from mtmk_verify.properties.rigorous.registry import counterpart, register
from mtmk_verify.properties.rigorous.routines import linear
from mtmk_verify.properties.rigorous.routines.arrays import largest, least
from mtmk_verify.properties.rigorous.routines.elementary import log, sqrt
from mtmk_verify.properties.rigorous.routines.linear import BOTH, adjoint, batched, length, product, widened

MOST_BITS = 640  # spent on approximate eigenvectors, whose cost grows quickly with the precision


def _middle(a: Any) -> Any:
    return entrywise(lambda entry: type(entry)(entry.ball.mid()), a)


def _diagonalised(a: Any) -> tuple[Any, Any, Real]:
    """Ascending d, and an enclosure of an exactly unitary Q, with |a − Q diag(d) Q*| at most the third.

    The approximate eigenvectors V need not be accurate. Their polar factor Q is within |V*V − I| of them.
    """
    n = len(a)
    if all(a[i, j].is_zero for i in range(n) for j in range(i)):
        d = entrywise(lambda entry: entry.real if entry.real.is_exact else _middle(entry.real), np.diag(a))
        order = np.argsort(d)
        return d[order], linear.identity(n)[:, order], length(np.diag(a) - d)
    with ctx.workprec(min(ctx.prec + 32, MOST_BITS)):
        matrix = acb_mat(linear.in_flint(a)[0]).mid()
        v = linear.from_flint(matrix.eig(right=True, algorithm="approx")[1])
        if not any(isinstance(entry, Complex) for entry in a.flat):
            v = entrywise(lambda entry: entry.real, v)
        for _ in range(2):  # those of a repeated eigenvalue are not yet orthogonal
            v = _middle(linear.solve(linear.cholesky(product(adjoint(v), v)), adjoint(v)))
            v = adjoint(v)
        d = _middle(entrywise(lambda entry: entry.real, np.sum(np.conjugate(v) * product(a, v), axis=0)))
    order = np.argsort(d)
    d, v = d[order], v[:, order]
    q = widened(v, length(product(adjoint(v), v) - linear.identity(n)))
    return d, q, length(product(a, q) - q * d)


def _hermitian(a: Any, lower: bool = True) -> Any:
    """The matrix that LAPACK reads from one triangle."""
    a = a if lower else adjoint(a)
    diagonal = entrywise(lambda entry: entry.real, np.diag(a))
    return numbers(np.tril(a, -1) + adjoint(np.tril(a, -1)) + np.diag(diagonal))


@counterpart("numpy.linalg", "eigvalsh")
@batched
def eigenvalues(a: Any, UPLO: str = "L") -> Any:
    d, _, error = _diagonalised(_hermitian(a, UPLO == "L"))
    return widened(d, error)  # Weyl


def _eigenvectors(a: Any) -> Any:
    """Davis-Kahan bounds the turn of each by error / gap. With no gap, we know only that entries are ≤ 1."""
    d, q, error = _diagonalised(a)
    for k in range(len(d)):
        gap = least(abs(np.delete(d, k) - d[k]), initial=math.inf) - error if len(d) > 1 else Real.of(1)
        q[:, k] = widened(q[:, k], 2 * error / gap if gap.ball > error.ball else Real.of(2))
    return q


def _aligned(vectors: Any, like: Any) -> Any:
    """Each column with the sign, or the phase, that it has in floats."""
    overlap = np.sum(np.conjugate(to_floats(vectors)) * like, axis=0)
    if np.isrealobj(overlap):
        return vectors * np.where(overlap < 0, -1, 1)
    if not np.allclose(abs(overlap), np.sum(abs(like) ** 2, axis=0)):
        raise Undecided("an eigenvector is not where floats put it")
    phases = numbers(np.where(overlap == 0, 1, overlap))
    return vectors * (phases / abs(phases))


@counterpart("numpy.linalg", "eigh", guided=True)
def _eigh(a: Any, UPLO: str = "L", *, like: Any) -> Any:
    return _pencil(a, lower=UPLO == "L", like=like)


@counterpart("scipy.linalg", "eigh eigvalsh", guided=True)
def _pencil(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    subset_by_index: Any = None,
    like: Any,
) -> Any:
    a = _hermitian(numbers(a), lower)
    root = linear.identity(len(a)) if b is None else linear.cholesky(_hermitian(numbers(b), lower))
    a = a if b is None else _hermitian(linear.solve(root, adjoint(linear.solve(root, a))))
    chosen = slice(subset_by_index[0], subset_by_index[1] + 1) if subset_by_index else slice(None)
    if not isinstance(like, tuple):
        return eigenvalues(a)[chosen]
    return eigenvalues(a)[chosen], _aligned(linear.solve(adjoint(root), _eigenvectors(a))[:, chosen], like[1])


@counterpart(BOTH, "svdvals")
@batched
def singular_values(a: Any) -> Any:
    gram = product(adjoint(a), a) if len(a) > len(a.T) else product(a, adjoint(a))
    return sqrt(eigenvalues(gram))[::-1]


@counterpart(BOTH, "svd", guided=True)
def _svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, *, like: Any
) -> Any:
    a, s = numbers(a), singular_values(a)
    if not compute_uv:
        return s
    u = _aligned(_eigenvectors(product(a, adjoint(a)))[:, ::-1][:, : like[0].shape[1]], like[0])
    v = _aligned(_eigenvectors(product(adjoint(a), a))[:, ::-1][:, : len(like[2])], adjoint(like[2]))
    for k in range(len(s)):  # a pair of vectors shares one sign
        if s[k].ball > 0:
            u[:, k] = a @ v[:, k] / s[k]
    return u, s, adjoint(v)


@counterpart(BOTH, "norm")
@counterpart("numpy.linalg", "vector_norm")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = numbers(np.atleast_1d(x))
    if ord not in (None, "fro") and (isinstance(axis, tuple) or (axis is None and x.ndim == 2)):
        matrices = np.moveaxis(x, axis or (0, 1), (-2, -1))
        if ord in (2, -2, "nuc"):
            s = singular_values(matrices)
            value = s.sum(axis=-1) if ord == "nuc" else s[..., 0 if ord == 2 else -1][()]
        else:
            value = (largest if ord > 0 else least)(abs(matrices).sum(axis=-2 if abs(ord) == 1 else -1), -1)
        return np.expand_dims(value, axis or (0, 1)) if keepdims else value
    if ord in (math.inf, -math.inf):
        return (largest if ord > 0 else least)(abs(x), axis, keepdims=keepdims)
    p = Real.of(2 if ord in (None, "fro") else ord)
    if p.is_zero:
        return np.sum(x != 0, axis, keepdims=keepdims)
    return numbers(np.sum(abs(x) ** p, axis, keepdims=keepdims)) ** (1 / p)


@counterpart("numpy.linalg", "cond")
@batched
def _condition(a: Any, p: Any = 2) -> Any:
    s = singular_values(a)
    return s[0] / s[-1] if p in (2, None) else norm(a, p) * norm(linear.inverse(a), p)


@counterpart(BOTH, "lstsq", guided=True)
def _least_squares(a: Any, b: Any, rcond: None = None, *, like: Any) -> Any:
    if rcond is not None:
        raise Unsupported("a cut-off for small singular values is not available")
    a = numbers(a)
    x, rank = linear.pseudo_inverse(a) @ b, linear.matrix_rank(a)
    if rank != like[2]:
        raise Undecided("a matrix is too near singular to find its rank")
    squares = np.sum(abs(a @ x - b) ** 2, axis=0)
    return (
        x,
        np.reshape(squares, np.shape(like[1])) if np.size(like[1]) else like[1],
        rank,
        singular_values(a),
    )


def _is_hermitian(a: Any) -> bool:
    """Whether `a` is its adjoint, as far as its balls show."""
    return all(entry.ball.contains(0) for entry in (a - adjoint(a)).flat)


def _simple(a: Any) -> tuple[Any, Any]:
    """The eigenvalues and eigenvectors of a matrix whose eigenvalues can be told apart."""
    try:
        with ctx.workprec(min(ctx.prec, MOST_BITS)):
            values, vectors = acb_mat(linear.in_flint(a)[0]).eig(right=True)
    except ValueError:
        raise Undecided("a matrix that is not symmetric has eigenvalues too close to tell apart") from None
    return np.array([Complex(value) for value in values]), linear.from_flint(vectors)


@counterpart(BOTH, "eigvals eig", guided=True)
def _eig(a: Any, *, like: Any) -> Any:
    a, guide = numbers(a), like[0] if isinstance(like, tuple) else like
    if _is_hermitian(a) and all(entry.is_exact for entry in a.flat):
        values, vectors = eigenvalues(a), _eigenvectors(a)
    elif isinstance(like, tuple):
        values, vectors = _simple(a)
    else:
        values = vectors = _any_eigenvalues(a)
    from scipy.optimize import linear_sum_assignment

    order = linear_sum_assignment(abs(np.subtract.outer(guide, to_floats(values))))[1]
    values = values[order]
    if np.isrealobj(guide):
        if not all(value.imag.ball.contains(0) for value in values):
            raise Undecided("an eigenvalue that is real in floats is not")
        values = entrywise(lambda value: value.real, values)
    if not isinstance(like, tuple):
        return values
    vectors = vectors[:, order]
    if np.isrealobj(like[1]):  # a real eigenvector is any other divided by one of its entries
        vectors = vectors / vectors[np.argmax(abs(like[1]), axis=0), np.arange(len(a))]
        vectors = entrywise(lambda entry: entry.real, vectors)
    return values, _aligned(vectors / norm(vectors, axis=0), like[1])


def _any_eigenvalues(a: Any) -> Any:
    if all(entry.is_exact for entry in a.flat):  # the roots of a rational polynomial may be repeated
        roots = linear.in_flint(a)[0].charpoly().complex_roots()
        return np.array([Complex(root) for root, count in roots for _ in range(count)])
    if _is_hermitian(a):  # Bauer-Fike, for the part that is not
        return widened(eigenvalues(a), 2 * len(a) * length(a - _hermitian(a)))
    return _simple(a)[0]


def _matrix_function(f: Callable[[Any], Any], a: Any) -> Any:
    a = numbers(a)
    if not _is_hermitian(a) or eigenvalues(a)[0].ball < 0:
        values, vectors = _simple(a)
        return linear.solve(vectors.T, (vectors * entrywise(f, values)).T).T
    # In the two eigenbases, f(a) − f(Q diag(d) Q*) has the entries (f(λ_i) − f(d_j)) c_ij, where |c_ij| ≤ 1
    # and |λ_i − d_j| |c_ij| ≤ error. So either λ_i is within √error of d_j, or |c_ij| ≤ √error.
    d, q, error = _diagonalised(_hermitian(a))
    reach = sqrt(error + length(a - _hermitian(a)))
    near = entrywise(f, widened(d, reach))
    slack = Real(max(value.ball.rad() for value in near)) + largest(abs(near)) * reach
    return widened(product(q * near, adjoint(q)), 2 * len(a) * slack)


register("scipy.linalg", "sqrtm", lambda a: _matrix_function(sqrt, a))
register("scipy.linalg", "logm", lambda a: _matrix_function(log, a))


@counterpart("scipy.linalg", "fractional_matrix_power")
def _fractional_power(a: Any, p: Any) -> Any:
    p = Real.of(p)
    if p.is_exact and p == int(p):
        return linear.matrix_power(numbers(a), int(p))
    return _matrix_function(lambda x: x**p, a)


@counterpart("scipy.linalg", "polar")
def _polar(a: Any) -> Any:
    positive = _matrix_function(sqrt, product(adjoint(numbers(a)), numbers(a)))
    return product(numbers(a), linear.inverse(positive)), positive
