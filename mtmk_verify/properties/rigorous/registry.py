"""Rigorous counterparts of the routines of Python, NumPy and SciPy that claims call."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb
from scipy import linalg, special
from scipy.spatial import distance

from mtmk_verify.properties import matrices
from mtmk_verify.properties.rigorous.numbers import Real, Unconfirmable, entrywise, reals

Routine = Callable[..., Any]


def _arb(name: str) -> Routine:
    return lambda x: Real(getattr(x.ball, name)())


_exp, _log, _log1p = _arb("exp"), _arb("log"), _arb("log1p")
_ARB = "exp expm1 log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf erfc gamma lgamma"
_ENTRYWISE: dict[str, Routine] = {name: _arb(name) for name in _ARB.split()} | {
    "sqrt": Real.sqrt,
    "cbrt": lambda x: abs(x) ** (1 / Real.of(3)) * (1 if x >= 0 else -1),
    "log": lambda x, base=None: _log(x) if base is None else _log(x) / _log(base),
    "log2": lambda x: Real(x.ball.log_base(2)),
    "log10": lambda x: Real(x.ball.log_base(10)),
    "exp2": lambda x: 2**x,
    "gammaln": _arb("lgamma"),
    "atan2": lambda y, x: Real(arb.atan2(y.ball, x.ball)),
    "hypot": lambda *sides: matrices.norm(sides),
    "logaddexp": lambda x, y: x.maximum(y) + _log1p(_exp(-abs(x - y))),
    "expit": lambda x: 1 / (1 + _exp(-x)),
    "logit": lambda p: _log(p / (1 - p)),
    "log_expit": lambda x: -_log1p(_exp(-x)),
    "xlogy": lambda x, y: x if x.is_zero else x * _log(y),
    "ndtr": lambda x: _arb("erfc")(-x / Real.of(2).sqrt()) / 2,
    "maximum": Real.maximum,
    "minimum": Real.minimum,
    "fabs": abs,
    "sign": lambda x: Real.of((x > 0) - (x < 0)),
    "divide": operator.truediv,
    "pow": operator.pow,
    "float_power": operator.pow,
}


def is_symbolic(x: Any) -> bool:
    """Whether `x` is a SymPy expression or an array of them, as in a proof."""
    entries = x.flat if isinstance(x, np.ndarray) and x.dtype == object else [x]
    return any(hasattr(entry, "free_symbols") for entry in entries)


def _scalar(name: str, *arguments: Any) -> Any:
    if any(map(is_symbolic, arguments)):
        import sympy

        return np.frompyfunc(getattr(sympy, name), len(arguments), 1)(*arguments)
    return entrywise(_ENTRYWISE[name], *arguments)


def _extreme(pick: Routine, x: Any, axis: Any = None, **options: Any) -> Any:
    reducer = np.frompyfunc(lambda a, b: pick(Real.of(a), Real.of(b)), 2, 1, identity=None)
    return reducer.reduce(np.asarray(x, dtype=object), axis=axis, **options)


def _builtin_extreme(builtin: Routine, pick: Routine, *items: Any, **options: Any) -> Any:
    listed = list(items[0]) if len(items) == 1 else list(items)
    if "key" not in options and listed and all(isinstance(item, Real) for item in listed):
        return functools.reduce(pick, listed)
    return builtin(listed, **options)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for pick, limit in zip([Real.maximum, Real.minimum] * 2, [a_min, a_max, min, max]):
        if limit is not None and not (isinstance(limit, float) and math.isinf(limit)):
            x = entrywise(pick, x, limit)
    return x


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = reals(np.atleast_1d(x))
    if x.ndim == 2 and axis is None and ord not in (None, "fro"):
        if ord in (2, "nuc"):
            return matrices.operator_norm(x) if ord == 2 else matrices.singular_values(x).sum()
        return _extreme(Real.maximum, abs(x).sum(axis={1: 0, math.inf: 1}[ord]))
    if isinstance(axis, tuple) and ord not in (None, "fro"):
        raise Unconfirmable("matrix norms are confirmed for one matrix at a time")
    if ord in (math.inf, -math.inf):
        return _extreme(Real.maximum if ord > 0 else Real.minimum, abs(x), axis, keepdims=keepdims)
    p = Real.of(2 if ord in (None, "fro") else ord)
    if p.is_zero:
        return reals(np.sum(x != 0, axis, keepdims=keepdims))
    return reals(np.sum(abs(x) ** p, axis, keepdims=keepdims)) ** (1 / p)


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return start + np.multiply.outer(reals(np.arange(num)) / max(num - endpoint, 1), np.subtract(stop, start))


def _arange(*limits: Any) -> Any:
    start, stop, step = reals([0, *limits, 1] if len(limits) == 1 else [*limits, 1][:3])
    return start + step * reals(np.arange(math.ceil((stop - start) / step)))


def _distances(x: Any, y: Any, metric: str = "euclidean") -> Any:
    power = {"euclidean": 0.5, "sqeuclidean": 1}[metric]
    return np.sum((reals(x)[:, None] - reals(y)) ** 2, axis=2) ** power


class _Vectors:
    """Stands for eigenvectors and singular vectors, which a claim may ignore but not use."""

    def refuse(self, *_: Any, **__: Any) -> Any:
        raise Unconfirmable("eigenvectors and singular vectors are not available")

    __getattr__ = __getitem__ = __array_ufunc__ = __mul__ = __matmul__ = refuse


def _svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    values = matrices.singular_values(a)
    return type(np.linalg.svd([[1]]))(_Vectors(), values, _Vectors()) if compute_uv else values  # type: ignore[arg-type]


def _eigvals(a: Any) -> Any:
    if np.any(np.triu(a, 1) != np.triu(np.transpose(a), 1)):
        raise Unconfirmable("eigenvalues are available for symmetric matrices only")
    return matrices.eigenvalues(a)


def _eigvalsh(a: Any) -> Any:
    return matrices.eigenvalues(np.tril(a) + np.tril(a, -1).T)  # NumPy reads the lower triangle


def _inverse(a: Any) -> Any:
    return matrices.linsolve(a, np.eye(len(a), dtype=int))


def _slogdet(a: Any) -> Any:
    determinant = matrices.determinant(a)
    return type(np.linalg.slogdet([[1]]))(_scalar("sign", determinant), _log(abs(determinant)))


def _float(x: Any = 0) -> Any:
    x = float(x) if isinstance(x, str) else x
    return x if isinstance(x, float) and math.isinf(x) else reals(x)


ROUTINES: dict[Any, Routine] = {
    getattr(library, name): functools.partial(_scalar, name)
    for library in (math, np, special)
    for name in _ENTRYWISE
    if hasattr(library, name)
}
ROUTINES |= {
    float: _float,
    np.float64: _float,
    pow: lambda x, y, modulus=None: power(x, y) if modulus is None else pow(x, y, modulus),
    max: functools.partial(_builtin_extreme, max, Real.maximum),
    min: functools.partial(_builtin_extreme, min, Real.minimum),
    math.fsum: sum,
    np.max: functools.partial(_extreme, Real.maximum),
    np.amax: functools.partial(_extreme, Real.maximum),
    np.min: functools.partial(_extreme, Real.minimum),
    np.amin: functools.partial(_extreme, Real.minimum),
    np.clip: _clip,
    np.sort: lambda x, axis=-1: np.apply_along_axis(
        matrices.ascending, axis or 0, x if axis is not None else np.ravel(x)
    ),
    np.std: lambda x, *rest, **options: _scalar("sqrt", np.var(reals(x), *rest, **options)),
    np.linspace: _linspace,
    np.arange: _arange,
    np.round: lambda x, decimals=0: entrywise(lambda entry: round(entry, decimals), x),
    np.isscalar: lambda x: isinstance(x, Real) or np.isscalar(x),
    isinstance: lambda x, kind: isinstance(np.float64(0) if isinstance(x, Real) else x, kind),
    distance.cdist: _distances,
    np.isfinite: lambda x: np.ones(np.shape(reals(x)), bool)[()],
    np.isnan: lambda x: np.zeros(np.shape(reals(x)), bool)[()],
    np.linalg.norm: _norm,
    np.linalg.solve: matrices.linsolve,
    np.linalg.inv: _inverse,
    np.linalg.pinv: lambda a, hermitian=False: matrices.pinv(a),
    np.linalg.det: matrices.determinant,
    np.linalg.slogdet: _slogdet,
    np.linalg.cholesky: matrices.cholesky,
    np.linalg.eigvalsh: _eigvalsh,
    np.linalg.eigh: lambda a: type(np.linalg.eigh([[1]]))(_eigvalsh(a), _Vectors()),  # type: ignore[arg-type]
    np.linalg.eigvals: _eigvals,
    np.linalg.cond: lambda a: operator.truediv(*matrices.singular_values(a)[[0, -1]]),
    np.linalg.svd: _svd,
    np.linalg.svdvals: matrices.singular_values,
    np.linalg.matrix_rank: lambda a: len(matrices.eliminate(a)[1]),
    linalg.norm: _norm,
    linalg.solve: matrices.linsolve,
    linalg.inv: _inverse,
    linalg.eigvalsh: _eigvalsh,
    linalg.det: matrices.determinant,
    special.logsumexp: lambda x, axis=None: _scalar("log", np.sum(_scalar("exp", x), axis)),
}
# These make floats that are exact; these keep integers integers; and these would overflow on them in silence.
EXACT = {np.zeros, np.ones, np.eye, np.identity, np.tri}
INTEGRAL = {np.max, np.min, np.maximum, np.minimum, np.clip, np.sort, np.sign, np.arange, np.round}
ARITHMETIC = {np.sum, np.prod, np.cumsum, np.cumprod, np.dot, np.inner, np.outer, np.matmul, np.einsum}
ARITHMETIC |= {np.square, np.add, np.subtract, np.multiply, np.trace, np.kron, np.linalg.matrix_power}


def power(x: Any, y: Any) -> Any:
    whole = isinstance(x, int) and isinstance(y, int) and y >= 0
    return x**y if whole else entrywise(operator.pow, x, y)
