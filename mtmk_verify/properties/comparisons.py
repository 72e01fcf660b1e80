"""What the body of a claim says: comparisons, hypotheses, and the use of floating-point results."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtmk_verify.properties import arguments as values
from mtmk_verify.properties.interpreter import primitive
from mtmk_verify.properties.rigorous.numbers import Real, entrywise

RIGOROUS = ContextVar("rigorous", default=False)  # true while a case is being confirmed


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class Rejected(BaseException):
    """The case does not meet the hypotheses."""


class Vacuous(BaseException):
    """The statement says nothing about this case."""


class NotEstablished(Exception):
    """Something that the check relies on, such as a converged fit, is missing."""


@dataclass(frozen=True, eq=False)
class Comparison:
    lhs: Any
    relation: str  # ≤, ≥, <, > or =
    rhs: Any
    sample: str = ""  # the simulation behind lhs, if there is one

    def __bool__(self) -> bool:
        raise TypeError("a comparison has no truth value: return it, or return several in a list")


@primitive
def leq(lhs: Any, rhs: Any) -> Comparison:
    """lhs ≤ rhs, entry by entry for arrays."""
    return Comparison(lhs, "≤", rhs)


@primitive
def geq(lhs: Any, rhs: Any) -> Comparison:
    """lhs ≥ rhs, entry by entry for arrays."""
    return Comparison(lhs, "≥", rhs)


@primitive
def eq(lhs: Any, rhs: Any) -> Comparison:
    """lhs = rhs, entry by entry for arrays."""
    return Comparison(lhs, "=", rhs)


@primitive
def lt(lhs: Any, rhs: Any) -> Comparison:
    """lhs < rhs. An exact tie refutes it."""
    return Comparison(lhs, "<", rhs)


@primitive
def gt(lhs: Any, rhs: Any) -> Comparison:
    """lhs > rhs. An exact tie refutes it."""
    return Comparison(lhs, ">", rhs)


@primitive
def psd_leq(lhs: Any, rhs: Any) -> Comparison:
    """rhs − lhs is positive semi-definite."""
    from mtmk_verify.properties.matrices import min_eigenvalue

    return geq(min_eigenvalue(rhs - lhs), 0)


@primitive
def note(**values: Any) -> None:
    """Name intermediate values, to be shown with a witness."""


def comparisons(returned: Any) -> list[Comparison]:
    """What a claim returned, as a flat list."""
    if isinstance(returned, Comparison):
        return [returned]
    if isinstance(returned, list | tuple | Iterator):
        return [each for part in returned for each in comparisons(part)]
    raise TypeError(f"a claim must return mv.leq, mv.geq, mv.eq or a list of them, not {returned!r}")


@primitive
def assume(condition: Any) -> None:
    """A hypothesis: skip the case unless it is met, by every entry for an array."""
    if not np.all(condition):
        raise Rejected


@primitive
def vacuous(condition: Any) -> None:
    """If `condition` is met the statement is empty, and the case does not count as support."""
    if condition:
        raise Vacuous


@primitive
def require(condition: Any, reason: str) -> None:
    """Unless `condition` is met the case cannot be judged, and the claim is at best inconclusive."""
    if not np.all(condition):
        raise NotEstablished(reason)


@primitive
def within(value: Any, error: Any) -> Any:
    """A number known only to within `error`: `value` in the search, and the whole ball in confirmation."""
    return entrywise(Real.widened, value, error) if RIGOROUS.get() else value


def in_floats(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a helper, such as a solver, that always runs in floats. What it returns is taken as data."""

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not RIGOROUS.get():
            return function(*args, **kwargs)
        with setting(RIGOROUS, False):
            returned = function(*values.to_floats(args), **values.to_floats(kwargs))
        return values.convert(returned, Real.of)

    return primitive(wrapper)
