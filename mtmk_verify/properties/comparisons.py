"""What the body of a claim says: comparisons, hypotheses, and the use of floating-point results."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from mtmk_verify.properties import arguments
from mtmk_verify.properties.interpreter import Function, primitive

Relation = Literal["≤", "≥", "<", ">", "=", "⪯", "≲"]
NOTES: ContextVar[dict[str, Any] | None] = ContextVar("notes", default=None)  # set while they are wanted


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[Any]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


class Rejected(BaseException):
    """The case does not meet the hypotheses."""


class Vacuous(BaseException):
    """The statement says nothing about this case."""


class NotEstablished(Exception):
    """Something that the check relies on, such as a converged fit, is missing."""


class Tally(NamedTuple):
    """The outcome of a simulation."""

    hits: int
    trials: int

    def __str__(self) -> str:
        return f"{self.hits:,} of {self.trials:,} trials"


def _kept(x: Any) -> Any:
    """`x` as it is now, whatever is later written to it."""
    if isinstance(x, list | tuple):
        return [_kept(part) for part in x]
    return x.copy() if isinstance(x, np.ndarray) else x


@dataclass(frozen=True, eq=False)
class Comparison:
    """What a claim returns. `mv.leq` and its kin make one.

    Args:
        lhs: The left side, as it was when the comparison was made.
        relation: What is claimed.
        rhs: The right side.
        sample: The simulation behind the left side, if there is one.
    """

    lhs: Any
    relation: Relation
    rhs: Any
    sample: Tally | None = None

    def __post_init__(self) -> None:
        vars(self).update(lhs=_kept(self.lhs), rhs=_kept(self.rhs))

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
    """lhs = rhs, entry by entry for arrays. The sides may be complex."""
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
    """rhs − lhs is positive semi-definite: v'(lhs)v ≤ v'(rhs)v for every vector v.

    Args:
        lhs: A square matrix, or 0.
        rhs: A square matrix of the same size, or 0.
    """
    return Comparison(lhs, "⪯", rhs)


@primitive
def lesssim(lhs: Any, rhs: Any) -> Comparison:
    """lhs ≤ C · rhs for one unnamed constant C, over the whole domain and entry by entry.

    The result gives the least C that the search needs. If that keeps growing, the claim is `suspect`.

    Args:
        lhs: The quantity that is bounded.
        rhs: The bound, which must not be negative.
    """
    return Comparison(lhs, "≲", rhs)


@primitive
def note(**values: Any) -> None:
    """Name intermediate values, to be shown with a witness: `mv.note(kappa=kappa)`."""
    if (notes := NOTES.get()) is not None:
        notes.update(arguments.to_floats(values))


def comparisons(returned: Any) -> list[Comparison]:
    """What a claim returned, as a flat list."""
    if isinstance(returned, Comparison):
        return [returned]
    if isinstance(returned, list | tuple | Iterator):
        return [each for part in returned for each in comparisons(part)]
    raise TypeError(f"a claim must return mv.leq, mv.geq, mv.eq or a list of them, not {returned!r}")


def _is_met(condition: Any) -> bool:
    if isinstance(condition, np.ndarray):
        return bool(condition.all())
    if isinstance(condition, str) or callable(condition):
        raise TypeError(f"a condition must be true or false, not {condition!r}")
    return all(map(_is_met, condition)) if isinstance(condition, Iterable) else bool(condition)


@primitive
def assume(condition: Any) -> None:
    """A hypothesis: skip the case unless `condition` is met, by every entry of an array or a generator."""
    if not _is_met(condition):
        raise Rejected


@primitive
def vacuous(condition: Any) -> None:
    """If `condition` is met the statement is empty, and the case does not count as support."""
    if _is_met(condition):
        raise Vacuous


@primitive
def require(condition: Any, reason: str) -> None:
    """Unless `condition` is met the case cannot be judged, and the claim is inconclusive for `reason`."""
    if not _is_met(condition):
        raise NotEstablished(reason)


@primitive
def within(value: Any, error: Any) -> Any:
    """A number known only to within `error`: `value` in the search, and the whole ball in confirmation."""
    return value


def in_floats(function: Function) -> Function:
    """Mark a helper `function`, such as a solver, that may need floats.

    Confirmation first tries to run it rigorously. Failing that it runs in floats, what it returns is trusted
    to 3%, and the verdict says so. Give its true error with `mv.within`.
    """

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    wrapper.in_floats = function  # type: ignore[attr-defined]
    return primitive(wrapper)  # type: ignore[return-value]
