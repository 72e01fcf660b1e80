"""One run of a claim in rationals and balls."""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mtmk_verify.properties import arguments
from mtmk_verify.properties.interpreter import Callback, Interpreter, Unsupported, is_interpreted
from mtmk_verify.properties.rigorous import calls, definitions, dtypes, foreign
from mtmk_verify.properties.rigorous.numbers import Number, Scalar, entrywise, holds_scalars, number, numbers
from mtmk_verify.properties.rigorous.routines import linear
from mtmk_verify.properties.search import adapter

ATTEMPT = 20_000  # steps spent on redoing what was computed in floats, before its floats are trusted instead
OUTSIDE = "a float made outside the claim"
_FACTS = np.linalg.LinAlgError, ZeroDivisionError, LookupError, StopIteration  # errors that exact runs share


class Wrapped(Unsupported):
    """An array of machine integers overflowed in place. The run must start again with `wide`."""


class Rigorous(Interpreter):
    """Floats become `Scalar`s where they are born, and arrays of floats become arrays of them."""

    def __init__(self, slack: foreign.Slack = foreign.GENEROUS, wide: bool = False) -> None:
        super().__init__()
        self.slack = slack
        self.wide = wide  # whether all arrays of integers are unbounded
        self.overflowed = wide  # whether floats and this run differ because machine integers wrap
        self.trusted: dict[str, None] = {}  # the sources of floats that were not redone
        self.declared = False  # whether the claim gave an error bound of its own
        self.steps = 0
        self._limit: int | None = None
        self._seen: dict[int, tuple[Any, Any]] = {}

    # Floats made elsewhere are redone if they can be, and otherwise trusted.

    @property
    def is_uncertain(self) -> bool:
        """Whether some balls are wide because floats were trusted, so that more precision would not help."""
        return bool(self.trusted) and self.slack is not foreign.NONE

    @property
    def is_redoing(self) -> bool:
        return self._limit is not None

    def trust(
        self, x: Any, source: str, written: bool = True, slack: foreign.Slack = foreign.GENEROUS
    ) -> Any:
        """A copy of `x` with a ball for each float in it, unless that may be taken as `written`."""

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
        limit, trusted, seen = self._limit, dict(self.trusted), dict(self._seen)
        self._limit = limit or self.steps + ATTEMPT
        try:
            yield
        except Wrapped:
            raise
        except (Unsupported, Exception):
            self.trusted, self._seen = trusted, seen
        finally:
            self._limit = limit

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self._limit and self.steps > self._limit:
            raise Unsupported("it takes too long")

    def once(self, x: Any, make: Callable[[], Any]) -> Any:
        """The same stand-in for `x` throughout the run, so that writes to it are kept."""
        if id(x) not in self._seen:
            made = make()
            self._seen[id(x)] = x, made
        return self._seen[id(x)][1]

    def has_made(self, x: Any) -> bool:
        return id(x) in self._seen

    def exact(self, result: Any, source: str) -> Any:
        if foreign.holds_floats(result):
            raise Unsupported(f"{source} works in floats only")
        return result

    def unwrapped(self, result: Any, unbounded: Callable[[], Any]) -> Any:
        """Machine integers wrap in silence. The same step on Python's integers shows whether they did."""
        if not dtypes.is_integral(result):
            return result
        true = unbounded()
        self.overflowed |= (wrapped := bool(np.any(true != dtypes.unbounded(result))))
        return true if wrapped else dtypes.unbounded(result) if self.wide else dtypes.plain(result)

    def argument(self, x: Any) -> Any:
        """`x` as a routine must get it."""
        if isinstance(x, FunctionType | BuiltinFunctionType | MethodType | np.ufunc | functools.partial):
            return Callback(self.call, x)  # as for map or sorted
        return (
            arguments.walk(x, self.value)
            if type(x) in (list, tuple) and foreign.holds_floats(x)
            else self.value(x)
        )

    # The hooks.

    def literal(self, x: float | complex) -> Any:
        return number(x)

    def value(self, x: Any) -> Any:
        return self.once(x, lambda: self.trust(x, OUTSIDE)) if foreign.is_inexact(x) else dtypes.plain(x)

    def outer(self, x: Any, name: str = "", module: dict[str, Any] | None = None) -> Any:
        def make() -> Any:
            if module and foreign.holds_floats(definitions.contents(x)):
                with self.attempt():
                    return definitions.redone(x, name, self.scope(module))
            return self.trust(x, f"the global {name}" if name else OUTSIDE)

        is_shared = isinstance(x, type | ModuleType | np.random.Generator | np.random.RandomState)
        is_made = module and (isinstance(x, FunctionType) or is_interpreted(type(x).__call__))
        return x if is_shared or (callable(x) and not is_made) else self.once(x, make)

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Scalar):  # as a NumPy scalar has .sum() and .T
            return getattr(owner if name in ("real", "imag") else np.array(owner), name)
        if name in ("real", "imag") and holds_scalars(owner):
            return self.routine(getattr(np, name), (owner,), {})
        return super().attribute(owner, name)

    def store(self, owner: Any, index: Any, x: Any) -> None:
        if holds_scalars(owner):
            x = numbers(self.argument(x))
        elif dtypes.is_integral(owner):
            limits = np.iinfo(owner.dtype)
            if np.any(np.less(x, limits.min) | np.greater(x, limits.max)):
                raise Wrapped("an array of integers overflows")
        owner[index] = x

    def caught(self) -> None:
        """An `except` clause may handle a fact about the numbers, but not a gap in the routines."""
        super().caught()
        if isinstance(error := sys.exception(), Exception) and not isinstance(error, _FACTS):
            raise Unsupported(f"it handles {error!r}")

    def operate(self, name: str, *operands: Any) -> Any:
        operands = tuple(map(self.value, operands))
        function = getattr(operator, name)
        if not all(isinstance(x, Scalar | Number | np.ndarray) for x in operands):
            if (result := self.overloaded(name, *operands)) is not NotImplemented:
                return result
            if not any(isinstance(x, np.ndarray) for x in operands):
                result = function(*operands)
                return (
                    result if isinstance(result, list | tuple) else self.exact(result, f"the operator {name}")
                )
            operands = tuple(
                np.array(self.argument(x)) if isinstance(x, list | tuple) else x for x in operands
            )
        first = operands[0]
        self.spend(max(getattr(x, "size", 1) for x in operands))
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
            return self.unwrapped(function(*operands), lambda: function(*map(dtypes.unbounded, operands)))
        if name == "matmul":
            self.spend(np.size(first) * np.shape(operands[1])[-1] // 20)
            return linear.product(*operands)
        return function(*operands)

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if adapter.makes_strategy(function):
            return function(*calls.as_floats(args), **calls.as_floats(kwargs))
        return super().call(function, *args, **kwargs)

    def routine(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.spend(1)
        return calls.dispatch(self, function, args, kwargs)
