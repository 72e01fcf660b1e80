"""Run a claim's own source in rigorous arithmetic.

Passing exact arguments is not enough: `1 / 3`, `1 / len(x)` and `np.sqrt(2)` would still be floats. So the
source is compiled again with the public functions of this module as hooks. They turn each float into a
`Real` where it is born, and stop the run where a library hands back a rounded one.
"""

import contextlib
import functools
import math
import operator
import sys
import sysconfig
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import numpy as np
from flint import arb, ctx

from mtmk_verify.properties import arguments as values
from mtmk_verify.properties import comparisons, matrices, probability
from mtmk_verify.properties.rigorous.numbers import Number, Real, Unconfirmable, is_short, reals
from mtmk_verify.properties.rigorous.recompile import recompiled
from mtmk_verify.properties.rigorous.registry import ARITHMETIC, EXACT, INTEGRAL, ROUTINES, is_symbolic, power

ROUNDING = Real.of(2.0**-40)  # the relative error allowed for in a float made outside the claim
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<frozen")
_NATIVE = {module.__name__ for module in (comparisons, matrices, probability)}


def _constant(x: float) -> Real:
    if x in (math.pi, math.e):
        return Real(arb.pi() if x == math.pi else arb.const_e())
    return Real.of(x) if is_short(float(x)) else Real.of(x).widened(Real.of(x) * ROUNDING)


def _is_integral(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.dtype.kind in "iu"


def _without_overflow(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Integer arrays computed with Python's unbounded integers."""
    wide = values.walk(args, lambda x: x.astype(object) if _is_integral(x) else x)
    if function in ARITHMETIC and not isinstance(args[0], str | np.ndarray):
        wide = (np.array(wide[0], dtype=object), *wide[1:])
    result = function(*wide, **kwargs)
    if isinstance(result, np.ndarray) and result.dtype == object:
        fits = result.size and all(type(x) is int and abs(x) < 2**62 for x in result.flat)
        return result.astype(int) if fits else result
    return result


def _refuse_overflow(function: Any, args: list[Any], kwargs: dict[str, Any], result: Any) -> None:
    """Machine integers wrap in silence. The same call on floats, where possible, shows that they did."""

    def floating(x: Any) -> Any:
        return x * 1.0 if _is_integral(x) or (isinstance(x, int) and abs(x) > 64) else x

    with contextlib.suppress(TypeError, ValueError, IndexError):
        shadow = np.asarray(function(*values.walk(args, floating), **kwargs))
        if shadow.dtype.kind == "f" and not np.allclose(shadow, result, rtol=0.1, atol=1):
            raise Unconfirmable("an array of integers overflows")


def literal(x: float) -> Any:
    return Real.of(x) if math.isfinite(x) else x


def value(x: Any) -> Any:
    """A name, attribute or item that was read. A float here was made outside the claim."""
    if isinstance(x, values.FLOAT) or (isinstance(x, np.ndarray) and x.dtype.kind == "f"):
        constant = values.convert(x, _constant)
        if isinstance(constant, np.ndarray):  # a copy, so that writing to it would be lost
            constant.flags.writeable = False
        return constant
    if isinstance(x, complex | np.complexfloating) or (isinstance(x, np.ndarray) and x.dtype.kind == "c"):
        raise Unconfirmable("complex numbers are not available")
    return x.item() if isinstance(x, np.integer | np.bool_) else x


def attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, Real) and not hasattr(owner, name):  # as a NumPy scalar has .sum() and .T
        owner = np.array(owner)
    getter = getattr(type(owner), name, None)
    if isinstance(getter, property | functools.cached_property) and not isinstance(owner, Real):
        function = getter.fget if isinstance(getter, property) else getter.func
        if _is_users(function):
            return call(function, owner)
    return value(getattr(owner, name))


def unary(name: str, x: Any) -> Any:
    if name == "invert" and isinstance(x, bool):  # `~(a < b)` is a negation for NumPy's floats
        return not x
    function = getattr(operator, name)
    return _without_overflow(function, x) if _is_integral(x) else function(x)


def operand(name: str, target: Any, x: Any) -> Any:
    """The right side of an assignment such as `target /= x`."""
    if _is_integral(target):
        if np.any(operate(name, target, x) != getattr(operator, name)(target, x)):
            raise Unconfirmable("an array of integers overflows")
        return x
    return reals(x) if name in ("truediv", "pow") and isinstance(x, Number | np.ndarray) else x


def caught() -> None:
    """An `except` clause may handle a fact about the numbers, but not a gap in the rigorous routines."""
    if not isinstance(error := sys.exception(), np.linalg.LinAlgError | ZeroDivisionError | LookupError):
        raise error if error and not isinstance(error, Exception) else Unconfirmable(f"it handles {error!r}")


def operate(name: str, a: Any, b: Any) -> Any:
    function = getattr(operator, name)
    if not all(isinstance(x, Real | Number | np.ndarray) for x in (a, b)):
        if isinstance(result := function(a, b), values.FLOAT):
            raise Unconfirmable("an overloaded operator works in floats")
        return result
    if name in ("truediv", "pow") and (is_symbolic(a) or is_symbolic(b)):
        return np.frompyfunc(functools.partial(operate, name), 2, 1)(a, b)
    if name == "truediv":
        return reals(a) / reals(b)
    if name == "pow" and not (_is_integral(a) and isinstance(b, int)):
        return power(a, b)
    return _without_overflow(function, a, b) if _is_integral(a) or _is_integral(b) else function(a, b)


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call the user's code with hooks, a known routine by its counterpart, and any other with care."""
    owner = getattr(function, "__self__", None)
    if isinstance(function, functools.partial):
        return call(function.func, *function.args, *args, **function.keywords | kwargs)
    if isinstance(function, functools._lru_cache_wrapper):
        return _remembered(function, ctx.prec)(*args, **kwargs)
    if isinstance(function, MethodType) and _is_users(function.__func__):
        return call(function.__func__, owner, *args, **kwargs)
    if _is_users(method := type(function).__call__):
        return call(method, function, *args, **kwargs)
    if isinstance(function, type):
        if values.is_record(function) and not hasattr(function, "__post_init__"):
            return function(*args, **kwargs)
        if not values.is_record(function) and _is_users(initialise := function.__init__):  # type: ignore[misc]
            made: Any = object.__new__(function)
            call(initialise, made, *args, **kwargs)
            return made
    if _is_users(function):
        return recompiled(function, sys.modules[__name__])(*args, **kwargs)
    if isinstance(owner, np.random.Generator | np.random.RandomState):  # seeded draws are constants
        return values.convert(function(*values.to_floats(args), **values.to_floats(kwargs)), _constant)
    if function is operator.truediv or function is operator.pow:
        return operate(function.__name__, *args)
    if isinstance(owner, np.ndarray):
        if function.__name__ == "astype" and np.dtype(args[0]).kind == "f":
            return reals(owner)
        twin = getattr(np, function.__name__, None)
        if twin is not np.sort and (twin in ROUTINES or twin in ARITHMETIC or twin in (np.mean, np.var)):
            return call(twin, owner, *args, **kwargs)
    return _library_call(function, [_argument(x) for x in args], {k: _argument(x) for k, x in kwargs.items()})


@functools.cache
def _remembered(cached: Any, precision: int) -> Callable[..., Any]:
    """A cached function of the user's has a second cache, for its rigorous values at each precision."""
    return functools.lru_cache(100_000, typed=True)(functools.partial(call, cached.__wrapped__))


def _argument(x: Any) -> Any:
    if isinstance(x, FunctionType | BuiltinFunctionType | np.ufunc):  # a callback, as for map or sorted
        return functools.partial(call, x)
    return values.convert(x, _constant) if type(x) in (list, tuple) and values.floats_in(x) else x


def _library_call(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if getattr(function, "__globals__", {}).get("__name__") in _NATIVE:
        return function(*args, **kwargs)
    if kwargs.get("dtype") is not None and np.dtype(kwargs["dtype"]).kind == "f":
        return reals(_library_call(function, args, {k: x for k, x in kwargs.items() if k != "dtype"}))
    if function in (np.array, np.asarray) and args[1:] and np.dtype(args[1]).kind == "f":
        return reals(args[0])
    if function in (np.empty, np.empty_like):
        function = np.zeros if function is np.empty else np.zeros_like
    integral = function in INTEGRAL and all(
        np.asarray(x).dtype.kind in "iu" for x in [*args, *kwargs.values()]
    )
    if function in ROUTINES and not integral:
        return ROUTINES[function](*args, **kwargs)
    result = (
        _without_overflow(function, *args, **kwargs) if function in ARITHMETIC else function(*args, **kwargs)
    )
    numpys = isinstance(function, np.ufunc) or str(getattr(function, "__module__", "")).startswith("numpy")
    if numpys and function not in ARITHMETIC and (_is_integral(result) or isinstance(result, np.integer)):
        _refuse_overflow(function, args, kwargs, result)
    if not values.floats_in(result):
        return value(result)
    if function in EXACT:
        return values.convert(result, Real.of)
    if function in (np.mean, np.var, np.median, np.average):  # of integers
        return function(reals(args[0]), *args[1:], **kwargs)
    if isinstance(getattr(function, "__self__", None), dict):
        return values.convert(result, _constant)
    raise Unconfirmable(f"{getattr(function, '__name__', 'a routine')} works in floats only")


def _is_users(function: Any) -> bool:
    """Whether `function` is Python code of a claim's author, and not of a library or of this engine."""
    if not isinstance(function, FunctionType) or (module := function.__globals__.get("__name__")) in _NATIVE:
        return False
    if str(module).startswith("mtmk_verify."):
        return module != Real.__module__ and module != __name__
    return not function.__code__.co_filename.startswith(_LIBRARIES)
