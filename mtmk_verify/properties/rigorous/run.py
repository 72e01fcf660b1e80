"""One run of a claim in rationals and balls."""

import ast
import builtins
import contextlib
import functools
import operator
import sys
import warnings
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import hypothesis
import numpy as np

from mtmk_verify.properties import arguments, comparisons, recompile
from mtmk_verify.properties.interpreter import Callback, Interpreter, Unsupported
from mtmk_verify.properties.rigorous import foreign, registry
from mtmk_verify.properties.rigorous.numbers import (
    Complex,
    Number,
    Scalar,
    entrywise,
    holds_scalars,
    number,
    numbers,
)
from mtmk_verify.properties.rigorous.routines import linear
from mtmk_verify.properties.search import adapter

ATTEMPT = 20_000  # steps spent on redoing what was computed in floats, before its floats are trusted instead
# These only hold, hand on and compare their arguments, or use their operators.
_CARRIERS = {
    "builtins",
    "itertools",
    "functools",
    "_functools",
    "collections",
    "_collections",
    "copy",
    "typing",
}
_CARRIERS |= {"_heapq", "heapq", "_bisect", "dataclasses", "operator", "_operator", "types"}
_DOUBLES = float, np.float64, complex, np.complex128
_COMPARISONS = "lt", "le", "gt", "ge", "eq", "ne"


class Wrapped(Unsupported):
    """An array of machine integers overflowed in place. The run must start again with `wide`."""


def _is_integral(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.dtype.kind in "iu"


def _unbounded(x: Any) -> Any:
    return x.astype(object) if _is_integral(x) else x.item() if isinstance(x, np.integer) else x


def _name(function: Any) -> str:
    owner = getattr(getattr(function, "__self__", None), "name", None)  # a distribution
    return f"{owner}." * isinstance(owner, str) + getattr(function, "__name__", type(function).__name__)


def _package(function: Any) -> str:
    """Where a routine comes from. A method of a built-in class does not say so itself."""
    home = getattr(function, "__objclass__", type(getattr(function, "__self__", function)))
    return str(getattr(function, "__module__", None) or home.__module__).partition(".")[0]


class Rigorous(Interpreter):
    """Floats become `Scalar`s where they are born, and arrays of floats become arrays of them."""

    def __init__(self, slack: foreign.Slack = foreign.GENEROUS, wide: bool = False) -> None:
        super().__init__()
        self.slack = slack
        self.wide = wide  # whether all arrays of integers are unbounded
        self.overflowed = wide  # whether floats and this run differ because machine integers wrap
        self.trusted: dict[str, None] = {}  # the sources of floats that were not redone
        self.declared = False  # whether the claim gave an error bound of its own
        self._steps = 0
        self._limit: int | None = None  # while floats are being redone
        self._seen: dict[int, tuple[Any, Any]] = {}

    @property
    def is_uncertain(self) -> bool:
        """Whether some balls are wide because floats were trusted, so that more precision would not help."""
        return bool(self.trusted) and self.slack is not foreign.NONE

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if adapter.makes_strategy(function):
            return function(*as_floats(args), **as_floats(kwargs))
        return super().call(function, *args, **kwargs)

    def trust(
        self, x: Any, source: str, written: bool = True, slack: foreign.Slack = foreign.GENEROUS
    ) -> Any:
        """`x`, with a ball for each float in it, unless that may be taken as `written`."""

        def leaf(item: Any) -> Any:
            if not foreign.is_inexact(item):
                return item.copy() if isinstance(item, np.ndarray) else item
            if not written or (exact := foreign.as_written(item)) is None:
                self.trusted[source] = None
                return foreign.as_balls(item, slack if self.slack is foreign.GENEROUS else self.slack)
            return exact

        return arguments.walk(x, leaf)

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Try to redo something rigorously, within a limit. If that fails, the block ends in silence."""
        limit, trusted = self._limit, dict(self.trusted)
        self._limit = limit or self._steps + ATTEMPT
        try:
            yield
        except (Unsupported, Exception) as error:
            if isinstance(error, Wrapped):
                raise
            self.trusted = trusted
        finally:
            self._limit = limit

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._limit and self._steps > self._limit:
            raise Unsupported("it takes too long")

    def literal(self, x: float | complex) -> Any:
        return number(x)

    def value(self, x: Any) -> Any:
        if isinstance(x, np.integer | np.bool_):
            return x.item()
        return (
            self._once(x, lambda: self.trust(x, "a float made outside the claim"))
            if foreign.is_inexact(x)
            else x
        )

    def _once(self, x: Any, make: Callable[[], Any]) -> Any:
        """The same copy of `x` for the whole run, so that writes to it are kept."""
        if id(x) not in self._seen:
            self._seen[id(x)] = x, make()
        return self._seen[id(x)][1]

    def outer(self, x: Any, name: str = "", module: dict[str, Any] | None = None) -> Any:
        def make() -> Any:
            if module and any(map(foreign.is_inexact, arguments.leaves(getattr(x, "__dict__", x)))):
                with self.attempt():
                    return self._redone(x, name, module)
            return self.trust(x, f"the global {name}" if name else "a float made outside the claim")

        return (
            x
            if callable(x) or isinstance(x, type(sys) | np.random.Generator | np.random.RandomState)
            else self._once(x, make)
        )

    def _redone(self, x: Any, name: str, module: dict[str, Any]) -> Any:
        """A global from its definition, if that gives the very same floats."""
        plain, hooked = _definition(recompile.source_of(module["__file__"], module), name)
        exact = eval(hooked, self.scope(module))
        again = eval(plain, dict(module))
        if len({repr(arguments.encode(getattr(each, "__dict__", each))) for each in (x, again)}) > 1:
            raise Unsupported(f"{name} has changed since it was defined")
        return exact

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Scalar):  # as a NumPy scalar has .sum() and .T
            return getattr(owner if name in ("real", "imag") else np.array(owner), name)
        if name in ("real", "imag") and holds_scalars(owner):
            return entrywise(operator.attrgetter(name), owner)
        return super().attribute(owner, name)

    def store(self, owner: Any, index: Any, x: Any) -> None:
        if holds_scalars(owner):
            x = numbers(self._argument(x))
        elif _is_integral(owner) and np.any(np.abs(x) > np.iinfo(owner.dtype).max):
            raise Wrapped("an array of integers overflows")
        owner[index] = x

    def caught(self) -> None:
        """An `except` clause may handle a fact about the numbers, but not a gap in the routines."""
        super().caught()
        error = sys.exception()
        if isinstance(error, Exception) and not isinstance(
            error, np.linalg.LinAlgError | ZeroDivisionError | LookupError | StopIteration
        ):
            raise Unsupported(f"it handles {error!r}")

    def operate(self, name: str, *operands: Any) -> Any:
        operands = tuple(map(self.value, operands))
        function, first = getattr(operator, name), operands[0]
        if not all(isinstance(x, Scalar | Number | np.ndarray) for x in operands):
            if (result := self.overloaded(name, *operands)) is not NotImplemented:
                return result
            if not any(isinstance(x, np.ndarray) for x in operands):
                return self._exact(function(*operands), f"the operator {name}")
            operands = tuple(
                np.array(self._argument(x)) if isinstance(x, list | tuple) else x for x in operands
            )
        self._spend(max(getattr(x, "size", 1) for x in operands))
        if name == "invert":  # `~(a < b)` is a negation for NumPy's floats
            return not first if isinstance(first, bool) else ~first
        if name.startswith("i"):
            result = self.operate(name[1:], *operands)
            if isinstance(first, np.ndarray):
                self.store(first, ..., result)
            return first if isinstance(first, np.ndarray) else result
        whole = not any(map(holds_scalars, operands))
        if name == "truediv" or (name == "pow" and not (whole and np.all(np.greater_equal(operands[1], 0)))):
            return entrywise(function, *operands)
        if whole:
            result = function(*operands)
            return self._unwrapped(result, lambda: function(*map(_unbounded, operands)))
        if name == "matmul":
            self._spend(np.size(first) * np.shape(operands[1])[-1] // 20)
            return linear.product(*operands)
        return function(*operands)

    def _unwrapped(self, result: Any, unbounded: Callable[[], Any]) -> Any:
        """Machine integers wrap in silence. The same step on Python's integers shows whether they did."""
        if _is_integral(result) or isinstance(result, np.integer):
            true = unbounded()
            self.overflowed |= (wrapped := bool(np.any(true != _unbounded(result))))
            return true if wrapped or self.wide else self.value(result)
        return result

    def _exact(self, result: Any, source: str) -> Any:
        if any(map(foreign.is_inexact, arguments.leaves(result))):
            raise Unsupported(f"{source} works in floats only")
        return result

    def _argument(self, x: Any) -> Any:
        if isinstance(x, FunctionType | BuiltinFunctionType | MethodType | np.ufunc | functools.partial):
            return Callback(self.call, x)  # a callback, as for map or sorted
        if type(x) in (list, tuple) and any(map(foreign.is_inexact, arguments.leaves(x))):
            return arguments.walk(x, self.value)
        return self.value(x)

    def routine(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._spend(1)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, np.ndarray):  # a method is the routine of the same name
            method = getattr(np.ndarray, function.__name__)
            twin = method if registry.find(method) else getattr(np, function.__name__, method)
            return self.routine(twin, (owner, *args), kwargs)
        if hasattr(function, "is_primitive") and not registry.find(function):
            return self._primitive(function, args, kwargs)
        if function is builtins.pow and len(args) == 2:
            return self.operate("pow", *args)
        package = _package(function)
        if (
            package == "_operator"
            and isinstance(function, BuiltinFunctionType)
            and function.__name__ in _ARITHMETIC
        ):
            return self.operate(function.__name__, *args)
        if package == "hypothesis":
            return self._hypothesis(function, args, kwargs)
        if function in (map, filter, functools.reduce) and isinstance(args[0], type):
            args = (Callback(self.call, args[0]), *args[1:])
        if not (package in _CARRIERS and isinstance(owner, list | dict | set)):  # which keep the very object
            args, kwargs = tuple(map(self._argument, args)), {k: self._argument(x) for k, x in kwargs.items()}
        elif "key" in kwargs:
            kwargs = kwargs | {"key": self._argument(kwargs["key"])}
        if package == "numpy" and any(isinstance(x, Iterator) for x in args) and function is not np.fromiter:
            raise Unsupported(f"{_name(function)} takes a generator for one true value; give it a list")
        try:
            if known := registry.find(function):
                return self._registered(known, function, args, kwargs)
            if package in _CARRIERS or (isinstance(function, type) and arguments.is_record(function)):
                return self.value(function(*args, **kwargs))
            return self._unregistered(function, owner, args, kwargs)
        except (TypeError, AttributeError, KeyError) as error:
            if package in _CARRIERS:
                raise
            raise Unsupported(f"{_name(function)} is not available in this form ({error})") from error

    def _unregistered(self, function: Any, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if isinstance(owner, np.random.Generator | np.random.RandomState) and (
            not self._limit or id(owner) in self._seen
        ):
            if function.__name__ not in ("shuffle", "permutation"):
                args, kwargs = arguments.to_floats((args, kwargs))
            return self.trust(function(*args, **kwargs), "random draws", slack=foreign.ROUNDING)
        if any(
            holds_scalars(x) or callable(x)
            for x in arguments.leaves((args, kwargs))
            if not isinstance(x, type)
        ):
            raise Unsupported(f"{_name(function)} has no rigorous counterpart")
        if self._limit and not isinstance(function, BuiltinFunctionType | np.ufunc):
            if not str(getattr(function, "__module__", "")).startswith("numpy") or "load" in _name(function):
                raise Unsupported(f"{_name(function)} may not be run twice")
        result = function(*args, **kwargs)
        if isinstance(result, np.random.Generator | np.random.RandomState):
            return self._once(result, lambda: result)  # its draws are this run's own, and may be made again
        if isinstance(result, np.ndarray | np.generic) and result.dtype.kind in "iu":
            with contextlib.suppress(TypeError, ValueError, IndexError):
                return self._unwrapped(result, lambda: function(*map(_unbounded, args), **kwargs))
        inexact = any(map(foreign.is_inexact, arguments.leaves(result)))
        return self.trust(result, _name(function), written=False) if inexact else self.value(result)

    def _registered(
        self, known: registry.Routine, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """The library's run in floats gives the shape and the type of the result. It never gives a value."""
        like = (
            _in_floats(function, args, kwargs)
            if not known.name.startswith(("math", "cmath", "builtins"))
            else None
        )
        self._spend(np.size(like) if isinstance(like, np.ndarray) else 1)
        if known.guided and like is None:
            raise Unsupported(f"{_name(function)} fails in floats")
        if function is np.ndarray.astype:
            args = (args[0], *map(np.dtype, args[1:2]), *args[2:])
        args = tuple(map(_object_for_double, args))
        kwargs = {
            key: _object_for_double(np.dtype(x) if key == "dtype" and x else x) for key, x in kwargs.items()
        }
        run = functools.partial(
            known.counterpart or function, **kwargs, **{"like": like} if known.guided else {}
        )
        result = run(*args)
        if not known.counterpart and np.size(like) and any(map(foreign.is_inexact, arguments.leaves(result))):
            if not np.all(np.isin(result, (0, 1))) or function in (np.mean, np.average):  # a mean of integers
                result = self._exact(run(numbers(args[0]), *args[1:]), _name(function))
        if not known.counterpart and function not in _INDEXING and args and not any(map(holds_scalars, args)):
            with contextlib.suppress(TypeError, ValueError, IndexError):
                result = self._unwrapped(result, lambda: run(*map(_unbounded, _arrays_first(args))))
        return self._like(result, like)

    def _like(self, result: Any, like: Any) -> Any:
        if isinstance(like, tuple | list) and like and isinstance(result, tuple | list):
            parts = [self._like(part, model) for part, model in zip(result, like, strict=True)]
            return type(like)(*parts) if hasattr(like, "_fields") else type(like)(parts)
        if not isinstance(like, np.ndarray | np.generic | float | complex) or result is None:
            return self.value(result)
        if np.ndim(result) != np.ndim(like):  # a length may differ by rounding, as that of np.arange does
            raise Unsupported("a result has another shape than in floats")
        kind, array = np.asarray(like).dtype.kind, np.asarray(result)
        if kind in "fc":
            wanted: Any = (Complex if kind == "c" else Scalar, float)
            if array.dtype != object or not all(isinstance(entry, wanted) for entry in array.flat):
                exact = entrywise(Complex.of if kind == "c" else number, array)
                if array.dtype == object and array.flags.writeable:
                    array[...] = exact  # it may be a view
                else:
                    array = np.asarray(exact)
        elif kind == "b":
            array = array.astype(bool, copy=False)
        elif kind in "iu" and (array.dtype == object or self.wide):
            array = np.asarray(np.frompyfunc(int, 1, 1)(array), object)
            fits = not self.wide and np.all(np.abs(array) <= np.iinfo(like.dtype).max)  # type: ignore[union-attr]
            self.overflowed |= not fits
            array = array.astype(like.dtype) if fits else array  # type: ignore[union-attr]
        return array if isinstance(like, np.ndarray) else self.value(array[()])

    def _primitive(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if function is comparisons.within:
            self.declared = True
            return entrywise(lambda value, error: value.widened(error), *map(self._argument, args))
        if helper := getattr(function, "in_floats", None):
            with self.attempt():
                return self.call(helper, *arguments.walk(args, _copy), **arguments.walk(kwargs, _copy))
            args, kwargs = arguments.to_floats((args, kwargs))
            return self.trust(helper(*args, **kwargs), f"the floats of {_name(helper)}", written=False)
        return function(*map(self._argument, args), **{k: self._argument(x) for k, x in kwargs.items()})

    def _hypothesis(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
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


_ARITHMETIC = "add", "sub", "mul", "truediv", "pow", "matmul", "neg"
_INDEXING = (
    np.argmax,
    np.argmin,
    np.argsort,
    np.searchsorted,
    np.count_nonzero,
    np.flatnonzero,
    np.ndarray.astype,
)


def _copy(x: Any) -> Any:
    return x.copy() if isinstance(x, np.ndarray) else x


def _arrays_first(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return (np.array(args[0]), *args[1:]) if isinstance(args[0], list | range) else args


def _object_for_double(x: Any) -> Any:
    if isinstance(x, np.dtype) or (isinstance(x, type) and issubclass(x, float | complex | np.inexact)):
        if np.dtype(x) in _DOUBLES:
            return object
        if np.dtype(x).kind in "fc":
            raise Unsupported(f"it rounds to {np.dtype(x)}")
    return x


def _in_floats(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What the library gives in floats, or None where it fails or calls back."""

    def floating(x: Any) -> Any:
        if isinstance(x, Iterator | functools.partial):
            raise TypeError
        return float if isinstance(x, np.dtype) and x == object else arguments.to_floats(x)

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return function(*map(floating, args), **{key: floating(x) for key, x in kwargs.items()})
    except (Exception, Unsupported):
        return None


@functools.lru_cache(256)
def _definition(source: str, name: str) -> tuple[Any, Any]:
    """The last assignment to `name` at the top of a module, as an expression: as written, and with hooks."""
    for statement in reversed(ast.parse(source).body):
        for target in getattr(statement, "targets", [getattr(statement, "target", None)]):
            names = [getattr(part, "id", None) for part in getattr(target, "elts", [target])]
            if name in names and isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                text = ast.unparse(statement.value)
                text = f"[*({text})][{names.index(name)}]" if hasattr(target, "elts") else text
                tree = recompile.hooked(ast.parse(text, mode="eval"))
                return compile(text, "<definition>", "eval"), compile(tree, "<definition>", "eval")
    raise Unsupported(f"{name} has no definition")
