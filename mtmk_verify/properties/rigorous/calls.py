"""What a rigorous run does with a call that it cannot look into: to a library, a built-in or a primitive."""

import contextlib
import functools
from collections.abc import Iterator
from types import BuiltinFunctionType
from typing import TYPE_CHECKING, Any

import hypothesis
import numpy as np

from mtmk_verify.properties import arguments, comparisons
from mtmk_verify.properties.interpreter import Callback, Unsupported
from mtmk_verify.properties.rigorous import dtypes, foreign, registry
from mtmk_verify.properties.rigorous.numbers import Undecided, entrywise, holds_scalars, numbers

if TYPE_CHECKING:
    from mtmk_verify.properties.rigorous.run import Rigorous

# These only hold, hand on and compare their arguments. A `Scalar` that they need as a float stops the run.
_CARRIERS = {"builtins", "itertools", "functools", "collections", "copy", "dataclasses", "operator", "typing"}
_CARRIERS |= {"heapq", "bisect", "types"}
_OPERATORS = "add", "sub", "mul", "truediv", "pow", "matmul", "neg"
_GENERATORS = np.random.Generator, np.random.RandomState
_CONSTANT = (
    np.zeros,
    np.ones,
    np.eye,
    np.identity,
    np.tri,
    np.zeros_like,
    np.ones_like,
)  # their floats are exact
Args = tuple[Any, ...]
Keywords = dict[str, Any]


def _name(function: Any) -> str:
    owner = getattr(getattr(function, "__self__", None), "name", None)  # a distribution
    return f"{owner}." * isinstance(owner, str) + getattr(function, "__name__", type(function).__name__)


def _package(function: Any) -> str:
    """Where a routine comes from. A method of a built-in class does not say so itself."""
    home = getattr(function, "__objclass__", type(getattr(function, "__self__", function)))
    return str(getattr(function, "__module__", None) or home.__module__).partition(".")[0].lstrip("_")


def dispatch(run: "Rigorous", function: Any, args: Args, kwargs: Keywords) -> Any:
    owner, package = getattr(function, "__self__", None), _package(function)
    if isinstance(owner, np.ndarray):  # a method is the routine of the same name
        method = getattr(np.ndarray, function.__name__)
        twin = method if registry.find(method) else getattr(np, function.__name__, method)
        return dispatch(run, twin, (owner, *args), kwargs)
    known = registry.find(function)
    if known and isinstance(function, np.ufunc) and (len(args) > function.nin or "out" in kwargs):
        out = kwargs.pop("out") if "out" in kwargs else args[function.nin]
        run.store(out, ..., dispatch(run, function, args[: function.nin], kwargs))
        return out
    if hasattr(function, "is_primitive") and not known:
        return _primitive(run, function, args, kwargs)
    if (function is pow and len(args) == 2) or (package == "operator" and _name(function) in _OPERATORS):
        return run.operate(_name(function), *args)
    if package == "hypothesis":
        return _hypothesis(function, args, kwargs)
    if package == "numpy" and any(isinstance(x, Iterator) for x in args) and function is not np.fromiter:
        raise Unsupported(f"{_name(function)} takes a generator for one true value; give it a list")
    if function in (map, filter, functools.reduce) and isinstance(args[0], type):
        args = (Callback(run.call, args[0]), *args[1:])
    if not isinstance(owner, list | dict | set):  # which must keep the very objects that they are given
        args = tuple(map(run.argument, args))
    kwargs = {key: run.argument(x) for key, x in kwargs.items()}
    if not known and (package in _CARRIERS or (isinstance(function, type) and arguments.is_record(function))):
        return run.value(function(*args, **kwargs))
    try:
        if known:
            return _registered(run, known, function, args, kwargs)
        return _unregistered(run, function, args, kwargs)
    except SystemError as error:  # NumPy's argmax goes on to the next row after a comparison has raised
        raise Undecided(f"{_name(function)} meets entries that are too close to compare") from error
    except (TypeError, AttributeError, KeyError) as error:
        raise Unsupported(f"{_name(function)} is not available in this form ({error})") from error


def _registered(run: "Rigorous", known: registry.Routine, function: Any, args: Args, kwargs: Keywords) -> Any:
    is_typed = not known.name.startswith(("math", "cmath", "builtins"))
    like = dtypes.in_floats(function, args, kwargs) if is_typed else None
    run.spend(like.size if isinstance(like, np.ndarray) else 1)
    if function is np.ndarray.fill:
        return run.store(args[0], ..., args[1])
    if function is np.ndarray.astype:
        args = (args[0], *map(np.dtype, args[1:2]), *args[2:])
    if is_typed:
        args = tuple(map(dtypes.exact_dtype, args))
        kwargs = {
            key: dtypes.exact_dtype(np.dtype(x) if key == "dtype" and x else x) for key, x in kwargs.items()
        }
    if known.guided:
        if like is None:
            raise Unsupported(f"{_name(function)} fails in floats")
        kwargs = kwargs | {"like": like}
    if "out" in kwargs:
        raise Unsupported(f"{_name(function)} is not available with out=")
    routine = functools.partial(known.counterpart or function, **kwargs)
    result = routine(*args)
    if not known.counterpart and args:
        if foreign.holds_floats(result) and function not in _CONSTANT:  # as the mean of integers does
            result = run.exact(routine(numbers(args[0]), *args[1:]), _name(function))
        elif not any(map(holds_scalars, arguments.leaves(args))) and function is not np.ndarray.astype:
            first = np.array(args[0]) if isinstance(args[0], list | range) else args[0]
            with contextlib.suppress(TypeError, ValueError, IndexError):
                result = run.unwrapped(result, lambda: routine(*map(dtypes.unbounded, (first, *args[1:]))))
    if function is np.fill_diagonal and holds_scalars(args[0]):
        run.store(args[0], ..., args[0])
    result = dtypes.conformed(result, like)
    return dtypes.unbounded(result) if run.wide else result


def _unregistered(run: "Rigorous", function: Any, args: Args, kwargs: Keywords) -> Any:
    """It may compute with integers. Any floats that it makes from them are trusted, and none may go in."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, _GENERATORS) and (not run.is_redoing or run.has_made(owner)):
        if function.__name__ not in ("shuffle", "permutation"):
            args, kwargs = arguments.to_floats((args, kwargs))
        return run.trust(function(*args, **kwargs), "random draws", written=False, slack=foreign.ROUNDING)
    if any(holds_scalars(x) or isinstance(x, Callback) for x in arguments.leaves((args, kwargs))):
        raise Unsupported(f"{_name(function)} has no rigorous counterpart")
    is_pure = isinstance(function, BuiltinFunctionType | np.ufunc) or _package(function) == "numpy"
    if run.is_redoing and (not is_pure or isinstance(owner, _GENERATORS) or "load" in _name(function)):
        raise Unsupported(f"{_name(function)} may not be run twice")
    result = function(*args, **kwargs)
    if isinstance(result, _GENERATORS):
        return run.once(result, lambda: result)  # its draws are this run's own, and may be made again
    with contextlib.suppress(TypeError, ValueError, IndexError):
        result = run.unwrapped(result, lambda: function(*map(dtypes.unbounded, args), **kwargs))
    return (
        run.trust(result, _name(function), written=False)
        if foreign.holds_floats(result)
        else run.value(result)
    )


def _primitive(run: "Rigorous", function: Any, args: Args, kwargs: Keywords) -> Any:
    if function is comparisons.within:
        run.declared = True
        return entrywise(
            lambda value, error: value.widened(error), *map(run.argument, [*args, *kwargs.values()])
        )
    if helper := getattr(function, "in_floats", None):
        with run.attempt():
            copied, named = arguments.convert((args, kwargs), lambda x: x)
            return run.call(helper, *copied, **named)
        args, kwargs = arguments.to_floats((args, kwargs))
        return run.trust(helper(*args, **kwargs), f"the floats of {_name(helper)}", False, foreign.SOLVED)
    return function(*map(run.argument, args), **{key: run.argument(x) for key, x in kwargs.items()})


def _hypothesis(function: Any, args: Args, kwargs: Keywords) -> Any:
    if function is hypothesis.note:
        return comparisons.note(**{str(args[0]): None})
    if function in (hypothesis.target, hypothesis.event):
        return args[0]
    return function(*as_floats(args), **as_floats(kwargs))


def as_floats(x: Any) -> Any:
    """The arguments of a strategy, which takes floats only. They must lose nothing by that."""
    floats = arguments.to_floats(x)
    for exact, rounded in zip(arguments.leaves(x), arguments.leaves(floats)):
        if holds_scalars(exact) and not np.all(numbers(rounded) == exact):
            raise Unsupported("a strategy is given a rounded number")
    return floats
