"""Linear algebra in any dimension.

The solution of a system is a new array with its equation. The spectral reduction follows the matrices that
are functions f(A) of one symmetric A. Their eigenvalues are f(μ), for the ascending eigenvalues μ of A.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.binders import largest, renamed, substitute, total
from mtmk_verify.properties.proofs.logic.factors import factor, is_zero, product
from mtmk_verify.properties.proofs.logic.formulas import eq, ge, gt, ne
from mtmk_verify.properties.proofs.logic.problems import Form
from mtmk_verify.properties.proofs.logic.terms import ONE, Node, Symbol, Term, add, collect, term, variable
from mtmk_verify.properties.proofs.tracing import scalars
from mtmk_verify.properties.proofs.tracing.paths import path
from mtmk_verify.properties.proofs.tracing.values import (
    Axis,
    Value,
    arithmetic,
    compare,
    entrywise,
    filled,
    lift,
    number,
    slot,
    summed,
    transposed,
    unknowns,
)

MOST_EXPLICIT = 4  # rows of a matrix whose determinant is written out


class MatrixFunction(NamedTuple):
    """The matrix f(A). A multiple of the identity has no A."""

    of: Term | None  # the entries of A
    f: Term  # in the eigenvalue of A at the first slot


def identity(axis: Axis) -> Value:
    made = filled(
        [axis, axis], lambda i, j: functions.delta(i, j) if isinstance(i, Node) else term(int(i == j))
    )
    made.notes["function"] = MatrixFunction(None, ONE)
    return made


def _size(M: Value) -> Term | None:
    """The number of rows of a square matrix, if it is unknown."""
    return M.sizes[0] if M.ndim == 2 and M.sizes[0] == M.sizes[1] else None


def _eigenvalue(A: Term, size: Term) -> Term:
    return variable(Symbol(f"μ#{A.key}.{size.key}"), slot(size, 1))


def function_of(M: Value) -> MatrixFunction | None:
    """M as a function of a symmetric matrix, which may be M itself."""
    if not (size := _size(M)) or M.is_boolean:
        return None
    if "function" not in M.notes:
        i, j = slot(size, 2), slot(size, 1)
        symmetric = is_zero(M.cell - renamed(M.cell, {i: j, j: i}))
        M.notes["function"] = MatrixFunction(M.cell, _eigenvalue(M.cell, size)) if symmetric else None
    return M.notes["function"]


def common_function(*matrices: Value) -> tuple[Term | None, list[Term]] | None:
    """The A and the functions, if all are functions of one A."""
    found = [f for M in matrices if (f := function_of(M))]
    bases = {f.of for f in found} - {None}
    if len(found) < len(matrices) or len(bases) > 1 or len({_size(M) for M in matrices}) > 1:
        return None
    return next(iter(bases), None), [f.f for f in found]


def combined(name: str, *operands: Any) -> Value:
    """Arithmetic on entries, which also follows sums and multiples of matrices."""
    values = [lift(x) for x in operands]
    made, matrices = arithmetic(name, *values), [x for x in values if x.ndim]
    scaling = name in ("multiply", "negative") or (name == "divide" and not values[1].ndim)
    if made.ndim != 2 or any(M.axes != made.axes for M in matrices):
        return made
    if not ((scaling and len(matrices) == 1) or (name in ("add", "subtract") and len(matrices) == 2)):
        return made
    if common := common_function(*matrices):
        fs = iter(common[1])
        f = scalars.FUNCTIONS[name](*(next(fs) if x.ndim else x.cell for x in values))
        made.notes["function"] = MatrixFunction(common[0], f)
    if any("times" in M.notes for M in matrices):
        frozen = [snapshot(x) for x in values]
        made.notes["times"] = lambda v: arithmetic(name, *(matmul(x, v) if x.ndim else x for x in frozen))
    return made


def snapshot(x: Value) -> Value:
    """A copy, which later changes to x do not reach."""
    made = Value(x.cells.copy(), x.sizes)
    made.floating, made.notes = x.floating, dict(x.notes)
    return made


def transpose(M: Value) -> Value:
    made = transposed(M)
    if M.notes.get("function"):
        made.notes = dict(M.notes)
    return made


def _product(a: Value, b: Value) -> Value:
    if not (a.ndim and b.ndim) or a.axes[-1] != b.axes[-min(b.ndim, 2)] or (a.is_boolean and b.is_boolean):
        raise Unsupported("it multiplies matrices whose shapes may not fit")
    a, b = snapshot(a), snapshot(b)
    if b.ndim == 1:
        return summed(arithmetic("multiply", a, b), -1)
    right = b if a.ndim == 1 else b[..., None, :, :]
    return summed(arithmetic("multiply", a[..., None], right), -2)


def matmul(first: Any, second: Any) -> Value:
    a, b = snapshot(lift(first)), snapshot(lift(second))
    if a.ndim == 1 and b.ndim == 2 and "times" in b.notes and b.notes.get("function"):
        a, b = b, a
    if a.ndim == 2 and b.ndim == 1:
        made = a.notes["times"](b) if "times" in a.notes else _product(a, b)
        if (f := a.notes.get("function")) and f.of and not f.f.atom and a.axes[1] == b.axes[0]:
            _bound_image(a, b, made)
        return made
    if (common := common_function(a, b)) and any("opaque" in M.notes or "times" in M.notes for M in (a, b)):
        made = _matrix(common[0], math.prod(common[1], start=ONE), a.axes[0])
    else:
        made = _product(a, b)
        if common:
            made.notes["function"] = MatrixFunction(common[0], math.prod(common[1], start=ONE))
    if a.ndim == b.ndim == 2 and ("times" in a.notes or "times" in b.notes):
        made.notes["times"] = lambda v: matmul(a, matmul(b, v))
    return made


def _extremes(f: Term, size: Term) -> tuple[Term, Term]:
    return -largest(-f, [slot(size, 1)]), largest(f, [slot(size, 1)])


def _bound_image(M: Value, v: Value, image: Value) -> None:
    f, size = spectrum(M)
    (low, high), length, form = _extremes(f, size), _product(v, v).cell, _product(v, image).cell
    stretch = largest(functions.absolute(f), [slot(size, 1)])
    bounds = (
        ge(form, low * length),
        ge(high * length, form),
        ge(stretch**2 * length, _product(image, image).cell),
    )
    path().add(lemmas=bounds)


def _semidefinite(M: Value) -> None:
    row, column = M.slots
    assert row and column
    path().add(forms=(Form(M.cell, row, column),))


def _is_positive(M: Value, strict: bool) -> Node:
    """That v'Mv is positive, or not negative, for a new v that is not zero."""
    v = unknowns("v", M.axes[:1])
    path().know(gt(_product(v, v).cell))
    return (gt if strict else ge)(_product(v, _product(M, v)).cell)


def spectrum(M: Value) -> tuple[Term, Term]:
    """The eigenvalue of M at the first slot, in no particular order, and the number of rows."""
    if not (found := function_of(M)) or not (size := _size(M)):
        raise Unsupported("it needs the eigenvalues of a matrix that is explicit, or not plainly symmetric")
    if found.of and ("spectrum", found.of, size) not in path().made:
        path().made["spectrum", found.of, size] = True
        path().plan.learn(path().plan.spectra, {found.of})
        path().trusts.append("spectral")
        _open(Value(np.full((1, 1), found.of, object), (size, size)), _eigenvalue(found.of, size), size)
    return found.f, size


def _open(A: Value, mu: Term, size: Term) -> None:
    """State the spectral theorem for A."""
    for strict in True, False:
        if path().holds_aside(lambda strict=strict: _is_positive(A, strict)):  # type: ignore[misc]
            path().know(gt(mu) if strict else ge(mu))
            break
    low, high = (entrywise(lambda d, e=end: d * e, identity(size)) for end in _extremes(mu, size))
    above, below = arithmetic("subtract", A, low), arithmetic("subtract", high, A)
    for form in above, below, _product(above, below):
        _semidefinite(form)
    U, k = unknowns("u", [size, size]), slot(size, 1)
    AU = _product(A, U)
    lemmas = [
        eq(summed(arithmetic("multiply", a, b), 0).cell, mu**p)
        for p, (a, b) in enumerate([(U, U), (U, AU), (AU, AU)])
    ]
    lemmas.append(eq(total(mu, [k]), summed(diagonal(A)).cell))
    lemmas.append(eq(total(mu * mu, [k]), summed(arithmetic("square", A)).cell))
    path().add(lemmas=tuple(lemmas))


def _matrix(A: Term | None, f: Term, size: Axis) -> Value:
    """f(A): written out if f is a polynomial, and otherwise a new symmetric matrix."""
    assert isinstance(size, Term)
    f, k = product(*factor(f)), slot(size, 1)
    powers = collect(f, lambda atom: k in atom.free)
    mu = _eigenvalue(A, size).atom if A else None
    if all(not m or (len(m) == 1 and m[0][0] == mu and m[0][1] in range(4)) for m in powers):
        base, made = (
            Value(np.full((1, 1), A, object), (size, size)),
            entrywise(lambda d: d * 0, identity(size)),
        )
        for m, c in powers.items():
            power = identity(size)
            for _ in range(int(m[0][1]) if m else 0):
                power = _product(power, base)
            made = entrywise(lambda a, b, c=c: a + b * c, made, power)
    else:
        if ("matrix", A, f, size) not in path().made:
            half = unknowns("G", [size, size])
            path().made["matrix", A, f, size] = arithmetic("add", half, transposed(half))
        made = snapshot(path().made["matrix", A, f, size])
        made.notes["opaque"] = True
    made.notes["function"], made.floating = MatrixFunction(A, f), True
    return made


def mapped(M: Any, function: Callable[[Term], Term]) -> Value:
    """A function of a symmetric matrix."""
    f, size = spectrum(M := lift(M))
    return _matrix(M.notes["function"].of, function(f), size)


def diagonal(M: Value) -> Value:
    if M.ndim != 2 or (M.axes[0] != M.axes[1] and not M.is_explicit):
        raise Unsupported("it takes the diagonal of an array that may not be square")
    if not (size := _size(M)):
        return Value(M.cells.diagonal().copy())
    return Value(np.full(1, substitute(M.cell, {slot(size, 2): slot(size, 1)}), object), [size])


def trace(M: Any) -> Value:
    if (found := function_of(M := lift(M))) and found.of in path().plan.spectra:
        f, size = spectrum(M)
        return number(total(f, [slot(size, 1)]))
    return summed(diagonal(M))


def eigenvalues(M: Any) -> Value:
    """In ascending order."""
    f, size = spectrum(M := lift(M))
    k, mu = slot(size, 1), _eigenvalue(M.notes["function"].of or ONE, size)
    slope = collect(f, lambda atom: k in atom.free)
    if not (set(slope) <= {(), *mu.parts} and all(path().holds(ge(slope[m])) for m in slope if m)):
        own = _eigenvalue(M.cell, size)
        same = zip((*_extremes(f, size), total(f, [k])), (*_extremes(own, size), total(own, [k])))
        path().know(*(eq(a, b) for a, b in same))
    else:
        own = f
    made = Value(np.full(1, own, object), [size])
    made.notes["ends"] = _extremes(f, size)
    return made


def operator_norm(M: Any) -> Value:
    M = snapshot(lift(M))
    if M.ndim != 2 or not all(M.sizes):
        raise Unsupported("it needs the operator norm of an explicit matrix")
    if ("norm", M.cell, M.sizes) not in path().made:
        if function_of(M):
            f, size = spectrum(M)
            sigma = largest(functions.absolute(f), [slot(size, 1)])
        else:
            sigma, w = path().number("σ", 0), unknowns("w", M.axes[1:])
            image = _product(M, w)
            path().add(lemmas=(eq(_product(w, w).cell, 1), eq(_product(image, image).cell, sigma**2)))
            path().add(lemmas=(ge(summed(arithmetic("square", M)).cell, sigma**2),))
            path().trusts.append("spectral")
        for X in M, transposed(M):
            _semidefinite(
                entrywise(lambda d, g: d * sigma**2 - g, identity(X.axes[1]), _product(transposed(X), X))
            )
        path().made["norm", M.cell, M.sizes] = sigma
    return number(path().made["norm", M.cell, M.sizes])


def _expanded(cells: np.ndarray) -> Term:
    if len(cells) > MOST_EXPLICIT:
        raise Unsupported("it needs the determinant of a large explicit matrix")
    minors = (_expanded(np.delete(cells[1:], j, 1)) * cells[0, j] * (-1) ** j for j in range(len(cells)))
    return add(minors) if len(cells) else ONE


def _square(M: Any) -> Value:
    if (M := snapshot(lift(M))).ndim != 2 or M.axes[0] != M.axes[1] or M.is_boolean:
        raise Unsupported("it needs a square matrix")
    return M


def determinant(M: Any) -> Value:
    if (M := _square(M)).is_explicit:
        return number(_expanded(M.cells))
    f, size = spectrum(M)
    if not path().holds(gt(f)):
        raise Unsupported("it needs the determinant of a matrix that may not be positive definite")
    path().know(gt(f))
    return number(functions.exp(total(functions.log(f), [slot(size, 1)])))


def inverse(M: Any) -> Value:
    if (M := _square(M)).is_explicit:
        scale, made = scalars.divide(ONE, _expanded(M.cells)), snapshot(M)
        for i, j in itertools.product(range(len(M)), repeat=2):
            made.cells[j, i] = _expanded(np.delete(np.delete(M.cells, i, 0), j, 1)) * scale * (-1) ** (i + j)
        made.notes = {}
        return made
    if not function_of(M):
        return _solution(M, identity(M.axes[0]))
    made = mapped(M, lambda f: scalars.divide(ONE, f))
    made.notes["times"] = lambda v: _solution(M, v, invertible=True)
    return made


def pseudo_inverse(M: Any) -> Value:
    """That of exact arithmetic, which cuts off no small eigenvalue."""

    def invert(f: Term) -> Term:
        if path().holds(ne(f)):
            return scalars.divide(ONE, f)
        zero = functions.indicator(eq(f))
        return scalars.divide(1 - zero, f + zero)

    return mapped(M, invert)


def _solution(M: Value, b: Value, invertible: bool = False) -> Value:
    if b.ndim > 2 or b.axes[0] != M.axes[0]:
        raise Unsupported("it solves a system whose shapes may not fit")
    key = "solution", M.cell, b.sizes, tuple(b.cells.flat)
    if key not in path().made:
        if not invertible:
            path().need_aside(
                lambda: _is_positive(M, strict=True), "a matrix is positive definite, and so invertible"
            )
        w = path().made[key] = unknowns("w", b.axes)
        image = _product(M, w)
        path().know(compare("eq", image, b).formula())
        path().know(eq(*(summed(arithmetic("multiply", w, x)).cell for x in (image, b))))
    made, b = snapshot(path().made[key]), snapshot(b)
    if b.ndim == 2:
        made.notes["times"] = lambda v: _solution(M, matmul(b, v), invertible=True)
    return made


def solve(M: Any, b: Any) -> Value:
    M, b = _square(M), lift(b)
    if M.is_explicit or (b.ndim == 2 and function_of(M)):
        return matmul(inverse(M), b)
    return _solution(M, b)
