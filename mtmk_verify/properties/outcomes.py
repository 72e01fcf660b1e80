"""How one case fares, and the quick judgement of it in floats."""

import math
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments
from mtmk_verify.properties.claims import Body
from mtmk_verify.properties.comparisons import (
    Comparison,
    NotEstablished,
    Rejected,
    Tally,
    Vacuous,
    comparisons,
    setting,
)
from mtmk_verify.properties.probability import STREAM, Stream

NOISE = 1e-13  # floats that differ by less, relatively, are tied
TINY = 1e-290  # below this a float may have underflowed
FLOOR = -1e300  # the score of a case that gives the search no direction
UNSCALED = 2000  # sets the scores of sides that have no ratio apart from the logarithms of ratios
Inputs = Mapping[str, Any]
Status = Literal[
    "satisfied",
    "violated",
    "rejected",  # outside the hypotheses
    "vacuous",
    "underflow",  # both sides vanish in floats, which shows nothing
    "skipped",  # floats fail, as in other cases that were then judged rigorously
    "error",
    "unconfirmed",  # floats show a violation that could be neither confirmed nor put down to rounding
    "suspect",  # the same, and it is large and stable
]


@dataclass(slots=True)
class Outcome:
    status: Status
    score: float = -math.inf  # what the search climbs: the logarithm of the ratio, where there is one
    ratio: float | None = None  # how tight: 1 is equality. For `lesssim`, the constant needed
    lhs: Any = None
    relation: str = ""
    rhs: Any = None
    gap: float = -math.inf  # the side that should be the smaller, less the other
    detail: str = ""  # what went wrong
    sample: Tally | None = None
    hollow: bool = False  # whether both sides vanish in floats at some entry
    rigorous: bool = False
    trusted: tuple[str, ...] = ()  # the floats that a rigorous run took on trust
    steps: int = 0  # that a rigorous run took
    parts: tuple["Outcome", ...] = ()  # one for each comparison that the claim returned
    notes: dict[str, Any] = field(default_factory=dict)


@contextmanager
def quiet() -> Iterator[None]:
    """The setting in which claims run: warnings are ignored, but for one that a fit did not converge."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        warnings.filterwarnings("error", category=UserWarning, message="(?is).*converge")
        yield


def guarded(judge: Callable[[], Outcome], body: Body) -> Outcome:
    try:
        return judge()
    except (Rejected, UnsatisfiedAssumption):
        return Outcome("rejected")
    except Vacuous:
        return Outcome("vacuous")
    except NotEstablished as error:
        return Outcome("error", detail=str(error))
    except (Exception, SystemExit) as error:
        return Outcome("error", detail=explain(error, home(body)))


def home(body: Body) -> str:
    return getattr(getattr(body, "__code__", None), "co_filename", "")


def line_in(error: BaseException, filename: str) -> str:
    """The last line of that file that the error passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    return next(reversed([f" (line {n})" for frame, n in frames if frame.f_code.co_filename == filename]), "")


def explain(error: BaseException, filename: str) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{kind}{error}{line_in(error, filename)}"


def sides(comparison: Comparison, read: Callable[[Any], Any]) -> tuple[np.ndarray, np.ndarray]:
    """The two sides, of one shape. Only one of them may be broadcast."""
    lhs, rhs = np.asarray(read(comparison.lhs)), np.asarray(read(comparison.rhs))
    shapes = lhs.shape, rhs.shape
    if comparison.relation == "⪯":
        square = [side.ndim == 2 and side.shape == max(shapes, key=len)[::-1] for side in (lhs, rhs)]
        if not any(square) or not all(ok or (not x.ndim and x == 0) for ok, x in zip(square, (lhs, rhs))):
            raise ValueError(
                f"psd_leq takes square matrices of one size, or 0, not {shapes[0]} and {shapes[1]}"
            )
    if lhs.shape != rhs.shape:
        lhs, rhs = np.broadcast_arrays(lhs, rhs)
        if lhs.shape not in shapes:
            raise ValueError(f"the two sides have the shapes {shapes[0]} and {shapes[1]}")
    return lhs, rhs


def worst_direction(lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    """The v that comes nearest to v'(lhs)v > v'(rhs)v, with a largest entry of 1."""
    a, b = ((side + side.conj().T) / 2 for side in (lhs, rhs))
    values, vectors = np.linalg.eigh(b)
    shifted = values + 1e-10 * max(np.abs(a).max(), np.abs(b).max())
    if shifted[0] > 0 and a.any():  # the largest ratio
        whitening = vectors / np.sqrt(shifted)
        v = whitening @ np.linalg.eigh(whitening.conj().T @ a @ whitening)[1][:, -1]
    else:
        v = np.linalg.eigh(b - a)[1][:, 0]
    return v / v[np.argmax(np.abs(v))]


def scored(lhs: Any, relation: str, rhs: Any) -> Outcome:
    """The score of two floats, or of the midpoints of two balls. Its status is still to be set."""
    small, large = (rhs, lhs) if relation in "≥>" else (lhs, rhs)
    ratio, gap = None, small - large
    if relation == "=":  # a true equation must not hide how tight the inequalities beside it are
        gap = abs(gap)
        score = float(gap / max(abs(small), abs(large))) if gap != 0 else 0.0
        score = score if score > NOISE else FLOOR
    elif (small > 0 and large > 0) or (small < 0 and large < 0):
        ratio = float(small / large if large > 0 else large / small)
        score = _log(ratio)
    else:  # the sides differ in sign, or one is zero: only their distance can guide the search
        score = FLOOR if gap == 0 else (UNSCALED + _log(float(abs(gap)))) * (1 if gap > 0 else -1)
    return Outcome("satisfied", score, ratio, lhs, relation, rhs, float(gap))


def _log(x: float) -> float:
    return math.log(min(max(x, 1e-308), 1e308))


def worst(parts: list[Outcome]) -> Outcome:
    """The outcome of a case, from those of its comparisons."""
    if not parts:
        return Outcome("vacuous")
    rank = {"violated": 3, "unconfirmed": 2, "satisfied": 1}
    chosen = max(parts, key=lambda part: (rank.get(part.status, 0), part.score))
    return replace(chosen, parts=tuple(parts), hollow=any(part.hollow for part in parts))


def tied(outcome: Outcome) -> Outcome:
    """The outcome with each violation taken for equality."""
    parts = [
        replace(part, status="satisfied", score=FLOOR, ratio=None, gap=0.0)
        if part.status == "violated"
        else part
        for part in outcome.parts
    ]
    return replace(worst(parts), rigorous=outcome.rigorous, trusted=outcome.trusted)


def _finite(side: Any) -> np.ndarray:
    array = np.asarray(side)
    if side is None or array.dtype.kind in "SU":
        raise TypeError(f"a side is {side!r}, not a number")
    array = array.astype(complex if array.dtype.kind == "c" else float, copy=False)
    if not np.isfinite(array).all():
        raise FloatingPointError("a side is NaN" if np.isnan(array).any() else "a side overflows to infinity")
    return array


def _tightest_entry(comparison: Comparison) -> tuple[Any, Any, bool] | None:
    """The entries of the two sides that come nearest to a violation, and whether both vanish anywhere."""
    lhs, rhs = sides(comparison, _finite)
    relation = comparison.relation
    if not lhs.size:
        return None
    if relation == "⪯":
        v = worst_direction(lhs, rhs)
        lhs, rhs = (np.real(v.conj() @ side @ v / (v.conj() @ v)) for side in (lhs, rhs))
    elif relation != "=" and (np.iscomplexobj(lhs) or np.iscomplexobj(rhs)):
        raise TypeError("a side is complex, not a real number")
    small, large = (np.ravel(side) for side in ((rhs, lhs) if relation in "≥>" else (lhs, rhs)))
    size = np.maximum(np.abs(small), np.abs(large))
    gap, hollow = small - large, size < TINY
    if relation == "=":
        order = np.abs(gap) / np.maximum(size, TINY)
    else:
        scaled = np.sign(small) * np.sign(large) > 0
        by_ratio = np.sign(large) * (np.log(np.abs(small)) - np.log(np.abs(large)))
        order = np.where(scaled, by_ratio, np.sign(gap) * (UNSCALED + np.log(np.abs(gap))))
    at = np.argmax(np.where(hollow, FLOOR if relation not in "<>" else 0, order))
    return np.ravel(lhs)[at].item(), np.ravel(rhs)[at].item(), bool(hollow.any())


def _is_whole(side: Any) -> bool:
    return isinstance(side, int | Fraction) or getattr(side, "dtype", np.dtype(float)).kind in "biu"


def _estimated(comparison: Comparison) -> Outcome | None:
    lhs, relation, rhs = comparison.lhs, comparison.relation, comparison.rhs
    exact = _is_whole(lhs) and _is_whole(rhs)
    if isinstance(lhs, float | int) and isinstance(rhs, float | int) and math.isfinite(lhs + rhs):
        lhs, rhs, hollow = (lhs, rhs, False) if exact else (float(lhs), float(rhs), False)
    elif entries := _tightest_entry(comparison):
        lhs, rhs, hollow = entries
    else:
        return None
    if relation == "≲" and rhs < 0:
        raise ValueError("the right side of lesssim is negative")
    outcome = scored(lhs, relation, rhs)
    empty = not exact and max(abs(lhs), abs(rhs)) < TINY and not comparison.sample
    outcome.sample, outcome.hollow = comparison.sample, (hollow and not exact) or empty
    if relation == "≲":
        violated = outcome.score > UNSCALED / 2
    elif relation in "<>":
        violated = outcome.score > -NOISE or lhs == rhs
    else:
        violated = outcome.score > NOISE or (exact and outcome.gap > 0)
    if violated:
        outcome.status = "violated"
    elif empty:
        outcome.status, outcome.score, outcome.ratio = "underflow", FLOOR, None
    return outcome


def estimate(body: Body, inputs: Inputs, stream: Stream = Stream()) -> Outcome:  # noqa: B008
    """The case in floats, inside `quiet()`. `violated` here is only a suspicion."""

    def judge() -> Outcome:
        with setting(STREAM, stream):
            stated = comparisons(body(**arguments.to_floats(inputs)))
        return worst([outcome for outcome in map(_estimated, stated) if outcome])

    return guarded(judge, body)
