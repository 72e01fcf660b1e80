"""The matrix operations that lemmas need. Each works on floats and, rigorously, on arrays of `Real`."""

import itertools
import math
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

from mtmk_verify.properties.comparisons import RIGOROUS
from mtmk_verify.properties.rigorous.numbers import Real, Unconfirmable, Undecided, entrywise, reals


def norm(x: Any) -> Any:
    """The Euclidean norm of a vector, or the Frobenius norm of a matrix."""
    if RIGOROUS.get():
        return Real.of(np.sum(reals(x) ** 2)).sqrt()
    return np.linalg.norm(x)


def operator_norm(matrix: Any) -> Any:
    """The largest singular value."""
    return singular_values(matrix)[0] if RIGOROUS.get() else np.linalg.norm(matrix, 2)


def linsolve(matrix: Any, b: Any) -> Any:
    """The x with matrix @ x = b, for an invertible matrix."""
    if not RIGOROUS.get():
        return np.linalg.solve(matrix, b)
    n = len(matrix)
    reduced, rows, columns = eliminate(np.column_stack([reals(matrix), reals(b)]), n)
    if len(rows) < n:
        raise np.linalg.LinAlgError("Singular matrix")
    return reduced[np.array(rows, int)[np.argsort(columns)], n:].reshape(np.shape(b))


def pinv(matrix: Any, rank: int | None = None) -> Any:
    """The Moore-Penrose inverse. Balls cannot show that a matrix is singular: give its `rank` if known."""
    if RIGOROUS.get():
        a = reals(matrix)
        _, rows, columns = eliminate(a, rank=rank)
        c, r = a[:, columns], a[rows]  # a = c a[rows, columns]⁻¹ r
        return reals(linsolve(r @ r.T, r).T @ r[:, columns] @ linsolve(c.T @ c, c.T))
    if rank is None:
        return np.linalg.pinv(matrix)
    u, s, vt = np.linalg.svd(matrix)
    return (vt[:rank].T / s[:rank]) @ u[:, :rank].T


def min_eigenvalue(matrix: Any, metric: Any = None) -> Any:
    """The least of x'Ax / x'Bx, for A = `matrix` and a positive definite B = `metric` (the identity)."""
    return eigenvalues(matrix, metric)[0]


def max_eigenvalue(matrix: Any, metric: Any = None) -> Any:
    """The largest of x'Ax / x'Bx, for A = `matrix` and a positive definite B = `metric` (the identity)."""
    return eigenvalues(matrix, metric)[-1]


def eigenvalues(matrix: Any, metric: Any = None) -> Any:
    """The eigenvalues of the symmetric part of `matrix`, relative to `metric`, in ascending order."""
    a = reals(matrix) if RIGOROUS.get() else np.asarray(matrix)
    if metric is not None:
        root = cholesky(metric)
        a = linsolve(root, linsolve(root, a).T)
    a = (a + a.T) / 2
    return _enclose_eigenvalues(a) if RIGOROUS.get() else np.linalg.eigvalsh(a)


def singular_values(matrix: Any) -> Any:
    a = reals(matrix)
    return entrywise(Real.sqrt, eigenvalues(a.T @ a if len(a) > len(a.T) else a @ a.T))[::-1]


def cholesky(matrix: Any) -> Any:
    if not RIGOROUS.get():
        return np.linalg.cholesky(matrix)
    a = reals(matrix)
    for k in range(len(a)):
        if a[k, k] <= 0:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        a[k:, k] /= a[k, k].sqrt()
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k + 1 :, k])
    return reals(np.tril(a))


def determinant(matrix: Any) -> Real:
    """By Bird's recurrence, which never divides and so needs no pivot to be told from zero."""
    a = x = reals(matrix)
    for _ in range(len(a) - 1):
        below = np.append(np.cumsum(np.diag(x)[:0:-1])[::-1], 0)
        x = (np.triu(x, 1) - np.diag(below)) @ a
    return x[0, 0] * (-1) ** (len(a) - 1)


def eliminate(matrix: Any, width: int | None = None, rank: int | None = None) -> Any:
    """Gauss-Jordan with complete pivoting in the first `width` columns: the result, and its pivots."""
    a = reals(matrix)
    rows: list[int] = []
    columns: list[int] = []
    while len(rows) != rank:
        free = [
            (i, j)
            for i, j in np.ndindex(a[:, :width].shape)
            if i not in rows and j not in columns and not a[i, j].is_zero
        ]
        if not free:
            break
        i, j = max(free, key=lambda at: a[at].ball.abs_lower())
        if a[i, j].ball.contains(0):
            raise Undecided("a matrix is too near singular to find its rank")
        pivot_row = a[i] / a[i, j]
        a = a - np.outer(a[:, j], pivot_row)
        a[i] = pivot_row
        rows.append(i)
        columns.append(j)
    return a, rows, columns


def _enclose_eigenvalues(a: Any) -> Any:
    """Nearly diagonalise `a` by a nearly orthogonal V, then bound what "nearly" costs.

    Weyl: the eigenvalues of V'aV are within |off-diagonal part| of its sorted diagonal.
    Ostrowski: each is that of `a` times a factor within |V'V - I| of 1.
    """
    if a.ndim != 2:
        raise Unconfirmable("eigenvalues are confirmed for one matrix at a time")
    if all(a[i, j].is_zero for i in range(len(a)) for j in range(i)):
        return ascending(np.diag(a))
    v = _rotation(a)
    rotated, products = _product(v.T, a, v), _product(v.T, v)
    centres = np.diag(rotated)
    shift = norm(rotated - np.diag(centres))
    factor = Real.of(1).widened(norm(products - np.eye(len(a), dtype=int)))
    return np.array([centre.widened(shift) / factor for centre in ascending(centres)])


def _product(*factors: Any) -> Any:
    product: Any = math.prod(arb_mat([[x.ball for x in row] for row in factor]) for factor in factors)
    return np.array([[Real(x) for x in row] for row in product.tolist()])


def _rotation(matrix: Any) -> Any:
    """Approximate eigenvectors, by Jacobi's method on the midpoints. No bound relies on their accuracy."""
    middle, n = np.frompyfunc(lambda x: arb(x).mid(), 1, 1), len(matrix)
    a, v = middle(entrywise(lambda x: x.ball, matrix)), middle(np.eye(n, dtype=object))
    negligible = (np.max(middle(abs(a))) * arb(2) ** (24 - ctx.prec)).mid()
    for _ in range(50):
        turned = False
        for i, j in itertools.combinations(range(n), 2):
            if abs(a[i, j].mid()) > negligible:
                cot = ((a[j, j] - a[i, i]).mid() / (2 * a[i, j].mid())).mid()
                tan = (1 if cot >= 0 else -1) / (abs(cot) + (1 + cot * cot).sqrt())
                cos, turned = (1 + tan * tan).rsqrt().mid(), True
                sin = (tan * cos).mid()
                for m in a, a.T, v.T:
                    m[i], m[j] = m[i] * cos - m[j] * sin, m[i] * sin + m[j] * cos
        if not turned:
            break
    return np.frompyfunc(lambda x: Real(x.mid()), 1, 1)(v)


def ascending(x: Any) -> Any:
    """Sorted by a network of minima and maxima, which works where entries are too close to compare."""
    x = reals(x)
    try:
        return np.sort(x)
    except Undecided:
        for sweep in range(len(x)):
            for i in range(sweep % 2, len(x) - 1, 2):
                x[i], x[i + 1] = x[i].minimum(x[i + 1]), x[i].maximum(x[i + 1])
        return x
