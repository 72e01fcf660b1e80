"""The routines of NumPy, SciPy and math that can be traced. Any other stops the proof."""

import builtins
import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.special

from mtmk_verify.properties import matrices
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.binders import largest, total
from mtmk_verify.properties.proofs.logic.formulas import both, either, eq, ge, gt, negation
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import ONE, Node, Symbol, Term, term, variable
from mtmk_verify.properties.proofs.tracing import linear, scalars, values
from mtmk_verify.properties.proofs.tracing.linear import combined, matmul, snapshot
from mtmk_verify.properties.proofs.tracing.paths import path
from mtmk_verify.properties.proofs.tracing.values import (
    Value,
    arithmetic,
    entrywise,
    explicit,
    lift,
    number,
    summed,
)

Array = Any  # a `Value`, whose operators are attached at run time and so hidden from mypy


def length(axis: values.Axis) -> Any:
    return (
        axis
        if isinstance(axis, int)
        else int(axis.offset.p)
        if axis.is_number
        else values.python_number(axis)
    )


def shape(x: Any) -> tuple[Any, ...]:
    return tuple(map(length, lift(x).axes))


def _count(x: Any, axis: Any) -> Any:
    lengths = shape(x)
    chosen = range(len(lengths)) if axis is None else np.atleast_1d(explicit(axis))
    return math.prod(lengths[k] for k in chosen)


def mean(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    return arithmetic("divide", summed(x, axis, keepdims=keepdims), _count(x, axis))


def variance(x: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Array:
    squares = (lift(x) - mean(x, axis, keepdims=True)) ** 2
    path().need(gt(lift(_count(x, axis) - ddof).cell), "definedness", "a variance has enough entries")
    return arithmetic("divide", summed(squares, axis, keepdims=keepdims), _count(x, axis) - ddof)


def _largest(x: Value, axis: Any, keepdims: bool) -> Array:
    if not x.cells.size:
        raise Unsupported("it takes the largest or least entry of an empty array")
    return values.reduce(x, axis, keepdims, largest, functions.maximum)


def greatest(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    if "ends" in (x := lift(x)).notes and not keepdims:
        return number(x.notes["ends"][1])
    return any_of(x, axis, keepdims=keepdims) if x.is_boolean else _largest(x, axis, keepdims)


def least(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    if "ends" in (x := lift(x)).notes and not keepdims:
        return number(x.notes["ends"][0])
    return all_of(x, axis, keepdims=keepdims) if x.is_boolean else -greatest(-x, axis, keepdims=keepdims)


def any_of(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    x = entrywise(values.as_formula, x)
    if x.is_explicit and axis is None and not keepdims:
        return Value(either(*x.cells.flat))
    return entrywise(gt, _largest(x, axis, keepdims))


def all_of(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    x = entrywise(values.as_formula, x)
    made = entrywise(negation, any_of(entrywise(negation, x), axis, keepdims=keepdims))
    if not made.ndim:
        made.notes["every"] = x.formula()
    return made


def product(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    def bind(cell: Term, indices: list[Node]) -> Term:
        if not (known(cell).positive or path().holds(gt(cell))):
            raise Unsupported("it multiplies any number of entries that may not be positive")
        return functions.exp(total(scalars.log(cell), indices))

    return values.reduce(lift(x), axis, keepdims, bind, lambda *cells: math.prod(cells, start=ONE))


def _root_of_squares(x: Value, axis: Any, keepdims: bool) -> Array:
    def root(cell: Term) -> Term:
        if not known(cell).nonnegative:
            path().know(ge(cell))
        return functions.sqrt(cell)

    return entrywise(
        root, summed(entrywise(lambda cell: values.as_term(cell) ** 2, x), axis, keepdims=keepdims)
    )


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    x = lift(x)
    ord = int(ord.cell.offset.p) if isinstance(ord, Value) and ord.cell in (ONE, term(2)) else ord
    order = None if isinstance(ord, Value) else ord
    vectors = x.ndim == 1 if axis is None else np.ndim(explicit(axis)) == 0
    if ord is None or order == (2 if vectors else "fro"):
        return _root_of_squares(x, axis, keepdims)
    if vectors and order in (1, math.inf):
        return (summed if order == 1 else greatest)(abs(x), axis, keepdims=keepdims)
    if vectors and not isinstance(ord, str) and path().holds(gt(lift(ord).cell)):
        return arithmetic(
            "power",
            summed(abs(x) ** ord, axis, keepdims=keepdims),
            arithmetic("divide", 1, ord),
        )
    if x.ndim == 2 and axis is None and not keepdims and order in (1, 2, math.inf):
        return linear.operator_norm(x) if order == 2 else greatest(summed(abs(x), int(order != 1)))
    raise Unsupported(f"it needs the norm of order {ord}")


def where(condition: Any, a: Any, b: Any) -> Array:
    if lift(a).is_boolean and lift(b).is_boolean:
        raise Unsupported("it chooses between booleans")
    made = entrywise(
        lambda c, p, q: functions.choice(values.as_formula(c), values.as_term(p), values.as_term(q)),
        condition,
        a,
        b,
    )
    made.floating = lift(a).floating or lift(b).floating
    return values.boxed(made)


def clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Array:
    for name, bounds, absent in ("maximum", (a_min, min), -math.inf), ("minimum", (a_max, max), math.inf):
        for bound in bounds:
            if bound is not None and not (isinstance(bound, float) and bound == absent):
                x = arithmetic(name, x, bound)
    return snapshot(lift(x))


def _is_float(dtype: Any) -> bool:
    if dtype not in (None, float, np.float64, "float", "float64"):
        raise Unsupported(f"it converts to {dtype}")
    return dtype is not None


def array(x: Any, dtype: Any = None) -> Array:
    made = snapshot(lift(x))
    if _is_float(dtype):
        made.cells, made.floating = entrywise(values.as_term, made).cells, True
    return values.boxed(made)


def as_array(x: Any, dtype: Any = None) -> Array:
    return values.view(x, array(x, dtype)) if isinstance(x, Value) else array(x, dtype)


def astype(x: Value, dtype: Any) -> Array:
    if dtype is int and x.is_boolean:
        return values.boxed(entrywise(values.as_term, x))
    return array(x, dtype)


def _axes(lengths: Any) -> list[values.Axis]:
    return [values.axis_of(n) for n in (lengths if isinstance(lengths, tuple | list) else [lengths])]


def _constant(c: int) -> Callable[..., Any]:
    def make(shape: Any, dtype: Any = None) -> Array:
        _is_float(dtype)
        return values.boxed(values.filled(_axes(shape), lambda *_: term(c)))

    return make


def full(lengths: Any, c: Any) -> Array:
    made = entrywise(lambda _, cell: cell, _constant(0)(lengths), _scalar(c))
    made.floating = lift(c).floating
    return values.boxed(made)


def _constant_like(c: int) -> Callable[..., Any]:
    def make(x: Any, dtype: Any = None) -> Array:
        if (x := lift(x)).is_boolean:
            raise Unsupported("it fills an array of booleans")
        made = values.filled(x.axes, lambda *_: term(c))
        made.floating = _is_float(dtype) or x.floating
        return values.boxed(made)

    return make


def positions(size: Term) -> Array:
    """0, 1, ..., size − 1. All that is known of them is their range."""
    k = variable(Symbol(f"k#{size.key}", 0, integer=True), values.slot(size, 1))
    path().know(ge(size - 1, k))
    return Value(np.full(1, k, object), [size])


def arange(*ends: Any) -> Array:
    start = lift(ends[0] if len(ends) == 2 else 0).cell
    if len(ends) <= 2 and isinstance(axis := values.axis_of(number(lift(ends[-1]).cell - start)), Term):
        return positions(axis) + number(start)
    return lift(np.arange(*(lift(end).__index__() for end in ends)))


def binomial_pmf(n: Any, p: Any) -> Array:
    """For unknown n, masses of which only a cited theorem says more than that they add up to 1."""
    p = lift(p)
    if isinstance(size := values.axis_of(n + 1), int):
        return lift([p**k * (1 - p) ** (size - 1 - k) * math.comb(size - 1, k) for k in range(size)])
    path().need(both(ge(p.cell), ge(1, p.cell)), "definedness", "a probability lies between 0 and 1")
    mass = variable(Symbol(f"mass#{size.key}.{p.cell.key}", 0, 1), values.slot(size, 1))
    path().know(eq(total(mass, [values.slot(size, 1)]), 1))
    return Value(np.full(1, mass, object), [size])


def diag(x: Any) -> Array:
    if (x := lift(x)).ndim == 1 and not x.is_boolean:
        made = linear.identity(x.axes[0]) * x
        made.floating = x.floating
        return made
    return values.view(x, linear.diagonal(x))


def dot(a: Any, b: Any) -> Array:
    if max(lift(a).ndim, lift(b).ndim) > 2:
        raise Unsupported("it applies dot to arrays of three or more axes")
    return matmul(a, b) if lift(a).ndim and lift(b).ndim else combined("multiply", a, b)


def _vector(x: Any) -> Array:
    if (x := snapshot(lift(x))).ndim != 1:
        raise Unsupported("it needs a vector")
    return x


def einsum(subscripts: str, *operands: Any) -> Array:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    letters = sorted(set(inputs) - {","})
    output = output if arrow else "".join(c for c in letters if inputs.count(c) == 1)
    order, factors = [*output, *(c for c in letters if c not in output)], []
    for labels, x in zip(inputs.split(","), operands, strict=True):
        x = snapshot(lift(x))
        if "." in labels or len(set(labels)) != x.ndim or len(labels) != x.ndim or x.is_boolean:
            raise Unsupported("it uses einsum with an ellipsis, a repeated label or booleans")
        x = values.transposed(x, sorted(range(x.ndim), key=lambda k: order.index(labels[k])))
        factors.append(x[tuple(slice(None) if c in labels else None for c in order)])
    made = summed(math.prod(factors), tuple(range(len(output), len(order))))
    return values.view(lift(operands[0]), made) if len(operands) == 1 and order == [*output] else made


def reshape(x: Any, *lengths: Any) -> Array:
    lengths = tuple(lengths[0]) if len(lengths) == 1 and isinstance(lengths[0], tuple | list) else lengths
    if (x := lift(x)).is_explicit:
        return values.view(x, Value(x.cells.reshape(explicit(lengths))))
    long = [axis for axis in x.axes if axis != 1]
    wanted = [long[0] if isinstance(n, int) and n == -1 else values.axis_of(n) for n in lengths]
    if len(long) > 1 or [axis for axis in wanted if axis != 1] != long:
        raise Unsupported("it reshapes an array of unknown length")
    flat = x[tuple(0 if axis == 1 else slice(None) for axis in x.axes)]
    return flat[tuple(None if axis == 1 else slice(None) for axis in wanted)]


def transpose(x: Any, *order: Any) -> Array:
    order = tuple(order[0]) if len(order) == 1 and isinstance(order[0], tuple | list) else order
    return values.transposed(lift(x), order) if order else linear.transpose(lift(x))


def _rearranging(function: Callable[..., Any]) -> Callable[..., Any]:
    """A routine that only moves and adds entries, for explicit arrays. Its first argument holds them."""

    def cells(x: Any) -> Any:
        if isinstance(x, list | tuple):
            return [cells(part) for part in x]
        if not (x := lift(x)).is_explicit or x.is_boolean:
            raise Unsupported(
                f"it applies {function.__name__} to booleans, or along an axis of unknown length"
            )
        x.shared = True
        return x.cells

    def run(x: Any, *args: Any, **kwargs: Any) -> Array:
        if not set(kwargs) <= {"axis", "k", "n", "shift"}:
            raise Unsupported(f"it gives {function.__name__} an option that is not traced")
        made = function(cells(x), *explicit(args), **{name: explicit(y) for name, y in kwargs.items()})
        return values.view(lift([]), Value(np.frompyfunc(term, 1, 1)(made)))

    return run


def ordered(x: Any) -> Array:
    """By a network of minima and maxima."""
    row = [each.cell for each in _vector(x)]
    for k in (k for sweep in range(len(row)) for k in range(sweep % 2, len(row) - 1, 2)):
        row[k : k + 2] = functions.minimum(*row[k : k + 2]), functions.maximum(*row[k : k + 2])
    return lift([number(cell) for cell in row])


def median(x: Any) -> Array:
    row = ordered(x)
    return (row[(len(row) - 1) // 2] + row[len(row) // 2]) / 2


def softmax(x: Any, axis: Any = None) -> Array:
    weights: Array = arithmetic("exp", x)
    return weights / summed(weights, axis, keepdims=True)


def logsumexp(x: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    return arithmetic("log", summed(arithmetic("exp", x), axis, keepdims=keepdims))


def matrix_power(M: Any, k: Any) -> Array:
    M, k = lift(M), explicit(k)
    made = functools.reduce(matmul, [M if k > 0 else linear.inverse(M)] * abs(k), linear.identity(M.axes[0]))
    made.floating = M.floating
    return values.view(M, made) if k == 1 else made


def _pseudo_inverse(matrix: Any, rank: Any = None) -> Array:
    if rank is not None:
        raise Unsupported("it states the rank of a matrix")
    return linear.pseudo_inverse(matrix)


def _log_determinant(M: Any) -> tuple[Array, Array]:
    value = linear.determinant(M)
    return arithmetic("sign", value), arithmetic("log", abs(value))


def _end(position: int) -> Callable[..., Any]:
    def end(matrix: Any) -> Array:
        symmetric = combined("divide", combined("add", matrix, transpose(matrix)), 2)
        return number(linear.eigenvalues(symmetric).notes["ends"][position])

    return end


least_eigenvalue, greatest_eigenvalue = _end(0), _end(1)


def _of_several(name: str, reduction: Callable[..., Any]) -> Callable[..., Any]:
    """The built-in max or min."""

    def run(*args: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Value):
            return reduction(_vector(args[0]))
        items = list(args[0]) if len(args) == 1 else args
        if all(isinstance(item, int) for item in items):
            return getattr(builtins, name[:3])(items)
        if any(lift(item).ndim or lift(item).is_boolean for item in items):
            raise Unsupported(f"it applies {name[:3]} to sequences or booleans")
        made = _scalar(functools.reduce(functools.partial(arithmetic, name), items))
        made.shared = any(lift(item).shared for item in items)  # the result is one of them, of either type
        made.native = all(lift(item).native for item in items)
        return made

    return run


def _exact(x: Any) -> Any:
    """Floats from a global container have passed no hook, and must not meet each other."""
    return lift(x) if isinstance(x, float | np.ndarray) else x


def _python_sum(items: Iterable[Any], start: Any = 0) -> Any:
    return summed(items, 0) + start if isinstance(items, Value) else sum(map(_exact, items), _exact(start))


def _python_product(items: Iterable[Any]) -> Any:
    return product(_vector(items)) if isinstance(items, Value) else math.prod(map(_exact, items))


def _quantifier(function: Callable[..., Any], builtin: Callable[..., Any]) -> Callable[..., Any]:
    def run(items: Any) -> Any:
        return function(_vector(items)) if isinstance(items, Value) else builtin(items)

    return run


def _scalar(x: Any) -> Array:
    if (x := lift(x)).ndim:
        raise Unsupported("it takes an array as one number")
    return number(x.cell)


def _python_float(x: Any) -> Array:
    return values.python_number(_scalar(x).cell, floating=True)


def _of_math(name: str, *operands: Any) -> Array:
    """A function of `math` takes no array, and may return an int."""
    return values.python_number(arithmetic(name, *map(_python_float, operands)).cell)


def _whole(x: Any) -> Any:
    p = scalars.truncated(_scalar(x).cell)
    return scalars.whole(p) if p.is_number else values.python_number(p)


def _python_log(x: Any, base: Any = None) -> Array:
    return _of_math("log", x) if base is None else arithmetic("divide", *map(_python_log, (x, base)))


def _counted(x: Any, axis: Any = None) -> Array:
    return summed(entrywise(values.as_formula, x), axis)


def _has_booleans(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return any(map(_has_booleans, x))
    return isinstance(x, Value | bool | np.bool_ | np.ndarray) and lift(x).is_boolean


def _for_numbers(routine: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        if _has_booleans([*args, *(x for name, x in kwargs.items() if name != "keepdims")]):
            raise Unsupported("it gives booleans to a routine that is traced only for numbers")
        return routine(*args, **kwargs)

    return run


def _average(x: Any, *, weights: Any = None) -> Array:
    return mean(x) if weights is None else dot(_vector(x), _vector(weights)) / summed(weights)


ROUTINES: dict[Any, Callable[..., Any]] = {
    getattr(module, name): functools.partial(_of_math if module is math else combined, name)
    for module in (np, math, scipy.special)
    for name in scalars.FUNCTIONS
    if hasattr(module, name) and (name != "pow" or module is math)  # np.pow is np.power
}
ROUTINES |= {
    routine: functools.partial(values.compare, name)
    for name, routine in zip(
        values.COMPARISONS, (np.greater_equal, np.greater, np.equal, np.not_equal, np.less_equal, np.less)
    )
}
# Booleans add and index in their own way. Only these routines keep track of that, and others refuse them.
_FOR_BOOLEANS = {
    *ROUTINES,
    *(len, sum, all, any, float, int, math.fsum, math.prod, np.float64, np.shape, np.size, np.ndim),
    *(np.sum, np.mean, np.average, np.var, np.std, np.prod, np.count_nonzero, np.trace),
    *(np.max, np.amax, np.min, np.amin, np.any, np.all, np.where),
    *(np.logical_and, np.logical_or, np.logical_not, np.matmul, np.dot, np.inner, np.vdot, np.outer),
    *(np.array, np.copy, np.asarray, np.stack, np.reshape, np.ravel, np.transpose),
}
ROUTINES |= {
    routine: _rearranging(routine)
    for routine in (
        *(np.concatenate, np.hstack, np.vstack, np.column_stack, np.block, np.delete, np.tile, np.repeat),
        *(np.roll, np.flip, np.tril, np.triu, np.cumsum, np.cumprod, np.diff),
    )
}
ROUTINES |= {
    abs: functools.partial(arithmetic, "abs"),
    pow: lambda x, y: arithmetic("power", x, y),
    len: lambda x: shape(x)[0] if isinstance(x, Value) else len(x),
    sum: _python_sum,
    max: _of_several("maximum", greatest),
    min: _of_several("minimum", least),
    all: _quantifier(all_of, all),
    any: _quantifier(any_of, any),
    float: _python_float,
    int: _whole,
    np.float64: _scalar,
    math.log: _python_log,
    math.hypot: lambda *xs: norm(xs),
    math.fsum: _python_sum,
    math.prod: _python_product,
    np.sum: summed,
    np.mean: mean,
    np.average: _average,
    np.var: variance,
    np.std: lambda *args, **kwargs: arithmetic("sqrt", variance(*args, **kwargs)),
    np.max: greatest,
    np.amax: greatest,
    np.min: least,
    np.amin: least,
    np.ptp: lambda x: greatest(x) - least(x),
    np.any: any_of,
    np.all: all_of,
    np.prod: product,
    np.count_nonzero: _counted,
    np.sort: ordered,
    np.median: median,
    np.where: where,
    np.clip: clip,
    np.logical_and: functools.partial(values.logical, both),
    np.logical_or: functools.partial(values.logical, either),
    np.logical_not: functools.partial(values.logical, negation),
    np.array: array,
    np.copy: array,
    np.asarray: as_array,
    np.stack: lambda rows: lift(list(rows)),
    np.zeros: _constant(0),
    np.ones: _constant(1),
    np.zeros_like: _constant_like(0),
    np.ones_like: _constant_like(1),
    np.full: full,
    np.eye: lambda n: linear.identity(values.axis_of(n)),
    np.identity: lambda n: linear.identity(values.axis_of(n)),
    np.arange: arange,
    np.shape: shape,
    np.size: lambda x: _count(x, None),
    np.ndim: lambda x: lift(x).ndim,
    np.reshape: reshape,
    np.ravel: lambda x: reshape(x, -1),
    np.transpose: transpose,
    np.diag: diag,
    np.diagonal: lambda M: values.view(lift(M), linear.diagonal(lift(M))),
    np.trace: linear.trace,
    np.matmul: matmul,
    np.dot: dot,
    np.inner: lambda a, b: matmul(_vector(a), _vector(b)),
    np.vdot: lambda a, b: matmul(_vector(a), _vector(b)),
    np.outer: lambda a, b: _vector(a)[:, None] * _vector(b),
    np.einsum: einsum,
    np.linalg.norm: norm,
    np.linalg.solve: linear.solve,
    np.linalg.inv: linear.inverse,
    np.linalg.pinv: linear.pseudo_inverse,
    np.linalg.det: linear.determinant,
    np.linalg.slogdet: _log_determinant,
    np.linalg.eigvalsh: linear.eigenvalues,
    np.linalg.matrix_power: matrix_power,
    scipy.linalg.norm: norm,
    scipy.linalg.solve: linear.solve,
    scipy.linalg.inv: linear.inverse,
    scipy.linalg.eigvalsh: linear.eigenvalues,
    scipy.linalg.expm: lambda M: linear.mapped(M, functions.exp),
    scipy.linalg.logm: lambda M: linear.mapped(M, scalars.log),
    scipy.linalg.sqrtm: lambda M: linear.mapped(M, scalars.sqrt),
    scipy.special.softmax: softmax,
    scipy.special.logsumexp: logsumexp,
    scipy.special.log_softmax: lambda x: lift(x) - logsumexp(x),
    matrices.norm: lambda x: norm(x),
    matrices.operator_norm: linear.operator_norm,
    matrices.linsolve: linear.solve,
    matrices.pinv: _pseudo_inverse,
    matrices.min_eigenvalue: least_eigenvalue,
    matrices.max_eigenvalue: greatest_eigenvalue,
}
ROUTINES |= {key: _for_numbers(routine) for key, routine in ROUTINES.items() if key not in _FOR_BOOLEANS}
# The methods of an array that are the NumPy functions of their names, and the others.
METHODS: dict[str, Callable[..., Any]] = {
    name: ROUTINES[getattr(np, name)]
    for name in [
        "sum",
        "mean",
        "var",
        "std",
        "max",
        "min",
        "any",
        "all",
        "prod",
        "clip",
        "dot",
        "trace",
        "diagonal",
        "reshape",
        "ravel",
        "transpose",
        "cumsum",
    ]
}
METHODS |= {
    "copy": array,
    "astype": astype,
    "item": _for_numbers(_scalar),
    "flatten": lambda x: array(reshape(x, -1)),
}
