"""Limits on the work of a proof. Work is counted and never timed, so a verdict is the same on any machine."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from flint import ctx

PRECISION = 128  # bits, for the ends of intervals
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class Exhausted(BaseException):
    """The work that was allowed has been done."""


@dataclass
class Workspace:
    """The state of one attempt. A unit of work is about a microsecond on a laptop."""

    limit: int
    spent: int = 0
    serial: Iterator[int] = field(default_factory=itertools.count)
    memory: dict[Any, Any] = field(default_factory=dict)


_CURRENT: ContextVar[Workspace] = ContextVar("workspace")


@contextlib.contextmanager
def workspace(limit: int) -> Iterator[Workspace]:
    token = _CURRENT.set(Workspace(limit))
    try:
        with ctx.workprec(PRECISION):
            yield _CURRENT.get()
    finally:
        _CURRENT.reset(token)


def spend(units: int) -> None:
    space = _CURRENT.get()
    space.spent += units
    if space.spent > space.limit:
        raise Exhausted


def grant(units: int) -> None:
    _CURRENT.get().limit += units


def remaining() -> int:
    return _CURRENT.get().limit - _CURRENT.get().spent


def within(units: int, function: Callable[..., Result], *args: Any) -> Result | None:
    """What the function returns, or None if that takes more work than `units`."""
    space = _CURRENT.get()
    outer, space.limit = space.limit, min(space.limit, space.spent + units)
    try:
        return function(*args)
    except Exhausted:
        if space.spent > outer:
            raise
        return None
    finally:
        space.limit = outer


def serial() -> int:
    """A number that this attempt has not used."""
    return next(_CURRENT.get().serial)


def remembered(function: Function) -> Function:
    """Cache, for one attempt, a function whose result does not depend on the hypotheses."""

    @functools.wraps(function)
    def cached(*args: Any) -> Any:
        memory, key = _CURRENT.get().memory, (function, args)
        if key not in memory:
            memory[key] = function(*args)
        return memory[key]

    return cast(Function, cached)
