"""Arrays of dtype object forget whether they stand for floats, integers or booleans.

Each routine is therefore also run in floats. That run gives the type of the result, and never a value.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from mtmk_verify.properties import arguments
from mtmk_verify.properties.interpreter import Callback, Unsupported
from mtmk_verify.properties.rigorous.numbers import Complex, Real, Undecided, entrywise

_DOUBLES = np.dtype(float), np.dtype(complex)


def is_integral(x: Any) -> bool:
    """Whether `x` is made of machine integers, which wrap in silence."""
    return isinstance(x, np.ndarray | np.generic) and x.dtype.kind in "iu"


def unbounded(x: Any) -> Any:
    """Machine integers as Python's."""
    return x.astype(object) if is_integral(x) else x


def plain(x: Any) -> Any:
    return x.item() if isinstance(x, np.integer | np.bool_) else x


def exact_dtype(x: Any) -> Any:
    """`object` in place of an argument that names the dtype of doubles. Any other argument is kept."""
    if isinstance(x, np.dtype) or (isinstance(x, type) and issubclass(x, float | complex | np.inexact)):
        if np.dtype(x) in _DOUBLES:
            return object
        if np.dtype(x).kind in "fc":
            raise Unsupported(f"it rounds to {np.dtype(x)}")
    return x


def in_floats(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What the library gives in floats, or None where it fails or would call back."""

    def floating(x: Any) -> Any:
        if isinstance(x, Iterator | Callback):
            raise TypeError
        return float if isinstance(x, np.dtype) and x.kind == "O" else arguments.to_floats(x)

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return function(*map(floating, args), **{key: floating(x) for key, x in kwargs.items()})
    except (Exception, Unsupported):
        return None


def _real(x: Any) -> Any:
    if type(x) is Complex and not x.imag.ball.contains(0):
        raise Undecided("a result that is real in floats is not")
    return x.real if type(x) is Complex else x


def conformed(result: Any, like: Any) -> Any:
    """`result` with the structure and types of `like`. Integers too large for their dtype stay unbounded."""
    if isinstance(like, tuple | list) and like and isinstance(result, tuple | list):
        parts = [conformed(part, model) for part, model in zip(result, like, strict=True)]
        return type(like)(*parts) if hasattr(like, "_fields") else type(like)(parts)
    if not isinstance(like, np.ndarray | np.generic | int | float | complex) or result is None:
        return plain(result)
    dtype, array = np.asarray(like).dtype, np.asarray(result)
    if array.ndim != np.ndim(like):  # a length may differ by rounding, as that of np.arange does
        raise Unsupported("a result has another shape than in floats")
    if not array.size:
        array = array.astype(object if dtype.kind == "f" else dtype)
    elif dtype.kind in "fc":
        wanted = Complex if dtype.kind == "c" else Real
        if array.dtype != object or not all(isinstance(entry, wanted) for entry in array.flat):
            exact = entrywise(Complex.of if dtype.kind == "c" else _real, array)
            if array.dtype == object and array.flags.writeable:
                array[...] = exact  # it may be a view
            else:
                array = np.asarray(exact)
    elif dtype.kind == "b":
        array = array.astype(bool, copy=False)
    elif dtype.kind in "iu" and array.dtype == object:
        array = np.asarray(np.frompyfunc(int, 1, 1)(array), object)
        fits = np.all((np.iinfo(dtype).min <= array) & (array <= np.iinfo(dtype).max))
        array = array.astype(dtype) if fits else array
    return array if isinstance(like, np.ndarray) else plain(array[()])
