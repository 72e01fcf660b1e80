"""Making, rearranging and reducing arrays, and the Fourier transform."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import acb

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import (
    Complex,
    Real,
    Scalar,
    Undecided,
    entrywise,
    maximum,
    minimum,
    number,
    numbers,
)
from mtmk_verify.properties.rigorous.registry import counterpart, register
from mtmk_verify.properties.rigorous.routines.elementary import exp, log, sqrt

# NumPy's own code for these only moves, adds, multiplies and compares the entries.
register(
    "numpy",
    """
    array asarray asanyarray ascontiguousarray copy atleast_1d atleast_2d full full_like zeros_like
    ones_like reshape ravel transpose swapaxes moveaxis expand_dims squeeze broadcast_to broadcast_arrays
    shape ndim size concatenate stack hstack vstack column_stack block append insert delete split
    array_split tile repeat roll flip fliplr flipud pad take take_along_axis meshgrid diag diagonal diagflat
    fill_diagonal tril triu where select add subtract multiply negative square absolute conjugate floor ceil
    trunc floor_divide remainder less less_equal greater greater_equal equal not_equal logical_and
    logical_or logical_not array_equal add.outer subtract.outer multiply.outer add.reduce add.accumulate
    add.at sum prod cumsum cumprod diff trace mean average median any all count_nonzero nonzero
    flatnonzero dot vdot inner outer matmul tensordot einsum kron cross convolve polyval argmax argmin
    argsort searchsorted partition unique apply_along_axis
    """,
)
register("numpy.linalg", "multi_dot")
register("scipy.linalg", "block_diag toeplitz circulant hankel")
register("numpy", "ndarray.reshape ndarray.transpose ndarray.flatten ndarray.tolist ndarray.item")
register("numpy", "ndarray.copy ndarray.astype ndarray.fill ndarray.sort")
register("numpy", "zeros ones eye identity tri")
register("numpy", "fromiter", lambda entries, dtype: np.array(list(entries), dtype))
register("numpy", "empty", np.zeros)
register("numpy", "empty_like", np.zeros_like)
register("numpy", "vander", lambda x, N=None, increasing=False: _powers(x, N or len(x), increasing))


@counterpart("numpy scipy.integrate", "trapezoid")
def _trapezoid(y: Any, x: Any = None, dx: Any = 1) -> Any:
    y = np.asarray(y)
    return np.sum(numbers(y[..., 1:] + y[..., :-1]) * (dx if x is None else np.diff(x)) / 2, axis=-1)


def _powers(x: Any, count: int, increasing: bool) -> Any:
    return numbers(x)[:, None] ** np.arange(count)[:: 1 if increasing else -1]


@counterpart("numpy", "linspace")
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return start + np.multiply.outer(
        numbers(np.arange(num)) / max(num - bool(endpoint), 1), np.subtract(stop, start)
    )


register("numpy", "logspace", lambda a, b, num=50, *, base=10: Real.of(base) ** _linspace(a, b, num))
register("numpy", "geomspace", lambda a, b, num=50: a * (number(b) / a) ** _linspace(0, 1, num))


@counterpart("numpy", "arange")
def _arange(*limits: Any, dtype: Any = None) -> Any:
    start, stop, step = [0, *limits, 1] if len(limits) == 1 else [*limits, 1][:3]
    return np.arange(math.ceil(number(stop - start) / step)).astype(object) * step + start


def _pairwise(pick: Callable[[Any, Any], Any]) -> Any:
    return np.frompyfunc(lambda a, b: pick(number(a), number(b)), 2, 1, identity=None)


def _extreme(pick: Callable[[Any, Any], Any], x: Any, axis: Any = None, **options: Any) -> Any:
    return _pairwise(pick).reduce(np.asarray(x, dtype=object), axis=axis, **options)


def _builtin_extreme(builtin: Any, pick: Callable[[Any, Any], Any], *items: Any, **options: Any) -> Any:
    listed = list(items[0]) if len(items) == 1 else list(items)
    try:
        return builtin(listed, **options)
    except Undecided:
        if "key" in options:
            raise
        return functools.reduce(pick, map(number, listed))


largest, least = functools.partial(_extreme, maximum), functools.partial(_extreme, minimum)
register("numpy", "max amax", largest)
register("numpy", "min amin", least)
register("numpy", "ptp", lambda x, axis=None: largest(x, axis) - least(x, axis))
for _builtin, _pick in (max, maximum), (min, minimum):
    register("builtins", _builtin.__name__, functools.partial(_builtin_extreme, _builtin, _pick))
    for _method in "outer", "accumulate":
        register("numpy", f"{_pick.__name__}.{_method}", getattr(_pairwise(_pick), _method))


@counterpart("numpy", "clip")
def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for pick, limit in zip([maximum, minimum] * 2, [a_min, a_max, min, max]):
        x = x if limit is None else entrywise(pick, x, limit)
    return x


def ascending(x: Any) -> Any:
    """Sorted by a network of minima and maxima where entries are too close to compare."""
    x = numbers(x)
    try:
        return np.sort(x)
    except Undecided:
        for sweep in range(len(x)):
            for i in range(sweep % 2, len(x) - 1, 2):
                x[i], x[i + 1] = minimum(x[i], x[i + 1]), maximum(x[i], x[i + 1])
        return x


@counterpart("numpy", "sort")
def _sort(x: Any, axis: int | None = -1, kind: str | None = None) -> Any:
    return ascending(np.ravel(x)) if axis is None else np.apply_along_axis(ascending, axis, x)


@counterpart("numpy", "var")
def _variance(x: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    x = numbers(x)
    total = np.sum(abs(x - np.mean(x, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return total / (x.size // np.size(total) - ddof)


register("numpy", "std", lambda *args, **kwargs: sqrt(_variance(*args, **kwargs)))


@counterpart("numpy", "cov")
def _covariance(x: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None) -> Any:
    parts = [numbers(part) for part in (x, y) if part is not None]
    rows = np.vstack([part if rowvar or part.ndim == 1 else part.T for part in parts])
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.squeeze(rows @ rows.conj().T / (rows.shape[1] - (not bias if ddof is None else ddof)))


@counterpart("numpy", "corrcoef")
def _correlation(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = _covariance(x, y, rowvar)
    return covariance / sqrt(np.outer(np.diag(covariance), np.diag(covariance)))


@counterpart("numpy", "quantile")
def _quantile(x: Any, q: Any) -> Any:
    ordered = ascending(np.ravel(x))
    return _interpolate(numbers(q) * (len(ordered) - 1), np.arange(len(ordered)), ordered)


register("numpy", "percentile", lambda x, q: _quantile(x, numbers(q) / 100))


@counterpart("numpy", "interp")
def _interpolate(x: Any, xp: Any, fp: Any) -> Any:
    xp, fp = numbers(xp), numbers(fp)
    if not np.all(np.diff(xp) > 0):
        raise Unsupported("interp needs increasing points")
    return entrywise(lambda t: fp[0] + _clip((t - xp[:-1]) / np.diff(xp), 0, 1) @ np.diff(fp), x)


@counterpart("scipy.special", "logsumexp")
def _log_sum_exp(a: Any, axis: Any = None, b: Any = 1, keepdims: bool = False) -> Any:
    return log(np.sum(b * exp(a), axis, keepdims=keepdims))


@counterpart("scipy.special", "softmax")
def _softmax(x: Any, axis: Any = None) -> Any:
    return exp(x) / np.sum(exp(x), axis, keepdims=True)


register("scipy.special", "log_softmax", lambda x, axis=None: x - _log_sum_exp(x, axis, keepdims=True))


def _fourier(
    inverse: bool, real: bool, x: Any, n: int | None = None, axis: int = -1, norm: str | None = None
) -> Any:
    x = np.moveaxis(numbers(x), axis, -1)
    n = (2 * x.shape[-1] - 2 if inverse and real else x.shape[-1]) if n is None else n
    if n < 1:
        raise ValueError("a transform needs at least one point")
    divisor = sqrt(n) if norm == "ortho" else n if (norm == "forward") != inverse else 1

    def transform(row: Any) -> Any:
        padded = ([Complex.of(entry).value for entry in row] + [acb(0)] * n)[:n]
        if inverse and real:  # the other half of the spectrum mirrors this one
            padded[n // 2 + 1 :] = [entry.conjugate() for entry in padded[(n - 1) // 2 : 0 : -1]]
        spectrum: list[Scalar] = [
            Complex(z * n if inverse else z) / divisor for z in acb.dft(padded, inverse)
        ]
        if real:
            spectrum = list(map(operator.attrgetter("real"), spectrum)) if inverse else spectrum[: n // 2 + 1]
        return np.array(spectrum)

    return np.moveaxis(np.apply_along_axis(transform, -1, x), -1, axis)


for _name in "fft", "ifft", "rfft", "irfft":
    register("numpy.fft scipy.fft", _name, functools.partial(_fourier, "i" in _name, "r" in _name))
register("numpy.fft", "fftshift ifftshift")
register("numpy.fft", "fftfreq", lambda n, d=1: numbers((np.arange(n) + n // 2) % n - n // 2) / (n * d))
register("numpy.fft", "rfftfreq", lambda n, d=1: numbers(np.arange(n // 2 + 1)) / (n * d))
