"""Judge one case: quickly in floats, or rigorously."""

import math
import random
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import ctx
from hypothesis.errors import UnsatisfiedAssumption

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments as values
from mtmk_verify.properties.claims import Body
from mtmk_verify.properties.comparisons import (
    RIGOROUS,
    Comparison,
    NotEstablished,
    Rejected,
    Vacuous,
    comparisons,
    setting,
)
from mtmk_verify.properties.probability import STREAM
from mtmk_verify.properties.rigorous import hooks as rigorous
from mtmk_verify.properties.rigorous.numbers import Real, Unconfirmable, Undecided, is_short, reals

PRECISIONS = 192, 2400  # bits; the second spans the range of floats
NOISE = 1e-13  # floats that differ by less, relatively, are tied
NUDGE = 2.0**-44  # some 250 roundings
FLOOR = -1e300  # the score of a case that gives the search no direction
UNSCALED = 2000  # sets the scores of sides that have no ratio apart from the logarithms of ratios
Inputs = Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    status: str  # satisfied, violated, rejected, vacuous, error or unconfirmed
    score: float = -math.inf  # what the search climbs: negative if satisfied, and positive if not
    ratio: float | None = None  # how tight: 1 is equality
    lhs: Any = None
    relation: str = ""
    rhs: Any = None
    detail: str = ""  # what went wrong, or the simulation behind lhs
    rigorous: bool = False
    scores: tuple[float, ...] = ()  # of each comparison that the claim returned

    @property
    def statistical(self) -> bool:
        return self.lhs is not None and bool(self.detail)


def _guarded(judge: Callable[[], Outcome], body: Body) -> Outcome:
    try:
        with np.errstate(all="raise", under="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.filterwarnings("error", category=UserWarning, message="(?is).*converge")
            return judge()
    except (Rejected, UnsatisfiedAssumption):
        return Outcome("rejected")
    except Vacuous:
        return Outcome("vacuous")
    except NotEstablished as error:
        return Outcome("error", detail=str(error))
    except (Exception, SystemExit) as error:
        home = getattr(getattr(body, "__code__", None), "co_filename", "")
        return Outcome("error", detail=explain(error, home))


def explain(error: BaseException, filename: str) -> str:
    """The error, with the last line of that file that it passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [f" (line {n})" for frame, n in frames if frame.f_code.co_filename == filename]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{kind}{error}{lines[-1] if lines else ''}"


def _sides(comparison: Comparison, read: Callable[[Any], Any]) -> list[tuple[Any, Any]]:
    lhs, rhs = np.asarray(read(comparison.lhs)), np.asarray(read(comparison.rhs))
    if lhs.shape != rhs.shape:
        shapes = lhs.shape, rhs.shape
        lhs, rhs = np.broadcast_arrays(lhs, rhs)
        if lhs.shape not in shapes:
            raise ValueError(f"the two sides have the shapes {shapes[0]} and {shapes[1]}")
    return list(zip(lhs.ravel().tolist(), rhs.ravel().tolist()))


def _tightness(lhs: Any, relation: str, rhs: Any) -> tuple[float, float | None]:
    """The score and the ratio, for floats or for the midpoints of balls."""
    small, large = (rhs, lhs) if relation in "≥>" else (lhs, rhs)
    if relation == "=":  # a true equation must not hide how tight the inequalities beside it are
        gap = 0 if small == large else float(abs(small - large) / max(abs(small), abs(large)))
        return (gap if gap > NOISE else FLOOR), None
    if (small > 0 and large > 0) or (small < 0 and large < 0):
        ratio = float(small / large if large > 0 else large / small)
        return _log(ratio), ratio
    if small == large:
        return FLOOR, None
    # The sides differ in sign, or one is zero: only their distance can guide the search.
    distance = UNSCALED + _log(float(abs(small - large)))
    return distance if small > large else -distance, None


def _log(x: float) -> float:
    return math.log(min(max(x, 1e-308), 1e308))


def _worst(outcomes: list[Outcome]) -> Outcome:
    rank = {"violated": 2, "unconfirmed": 1}
    worst = max(outcomes, key=lambda o: (rank.get(o.status, 0), o.score), default=Outcome("vacuous"))
    return replace(worst, scores=tuple(outcome.score for outcome in outcomes))


def _finite(side: Any) -> Any:
    array = np.asarray(side)
    if array.dtype.kind == "c" or side is None:
        raise TypeError(f"a side is {side}, not a real number")
    array = array.astype(float)
    if not np.isfinite(array).all():
        raise FloatingPointError("a side is NaN" if np.isnan(array).any() else "a side overflows to infinity")
    return array


def estimate(body: Body, inputs: Inputs, stream: int = 0) -> Outcome:
    """The case in floats. `violated` here is only a suspicion."""

    def judge() -> Outcome:
        with setting(STREAM, stream):
            stated = comparisons(body(**values.to_floats(inputs)))
        outcomes = []
        for comparison in stated:
            relation = comparison.relation
            if pairs := _sides(comparison, _finite):
                lhs, rhs = max(pairs, key=lambda pair: _tightness(pair[0], relation, pair[1])[0])
                score, ratio = _tightness(lhs, relation, rhs)
                suspect = score > NOISE or (
                    relation in "<>" and (score > -NOISE or any(a == b for a, b in pairs))
                )
                status = "violated" if suspect else "satisfied"
                outcomes.append(Outcome(status, score, ratio, lhs, relation, rhs, comparison.sample))
        return _worst(outcomes)

    return _guarded(judge, body)


def _decide(lhs: Real, relation: str, rhs: Real) -> Outcome:
    gap = rhs - lhs if relation in "≥>" else lhs - rhs
    if gap.is_zero or not gap.ball.contains(0):
        score, ratio = _tightness(lhs.ball.mid(), relation, rhs.ball.mid())
        violated = gap != 0 if relation == "=" else gap >= 0 if relation in "<>" else gap > 0
        return Outcome(
            "violated" if violated else "satisfied", score, ratio, lhs, relation, rhs, rigorous=True
        )
    # The balls overlap. If they are narrow the sides are equal as far as anyone can tell.
    size, radius = lhs.ball.abs_lower().max(rhs.ball.abs_lower()), gap.ball.rad()
    if ctx.prec < PRECISIONS[-1] and not radius < (1e-45 if lhs.is_zero or rhs.is_zero else size * 1e-30):
        raise Undecided("the two sides are too close to compare")
    if not (radius < size * 1e-6 or radius < 1e-9):
        return Outcome("unconfirmed", detail="the error bounds of the two sides overlap")
    if relation in "<>":
        return Outcome("unconfirmed", detail="the two sides of a strict inequality are too close to compare")
    tight = relation != "=" and size > 0
    return Outcome(
        "satisfied", 0 if tight else FLOOR, 1.0 if tight else None, lhs, relation, rhs, rigorous=True
    )


def evaluate(body: Body, inputs: Inputs, read: Callable[..., Real] = Real.of) -> Outcome:
    """The case in rationals and balls, hypotheses included."""

    def judge() -> Outcome:
        stated = comparisons(rigorous.call(body, **values.convert(dict(inputs), read)))
        decided = ([_decide(a, c.relation, b) for a, b in _sides(c, reals)] for c in stated)
        return _worst([_worst(entries) for entries in decided if entries])

    for bits in PRECISIONS:
        try:
            with ctx.workprec(bits), setting(RIGOROUS, True):
                outcome = _guarded(judge, body)
            return replace(outcome, status="unconfirmed") if outcome.status == "error" else outcome
        except Unconfirmable as error:
            reason = str(error)
            if not isinstance(error, Undecided):
                break
    return Outcome("unconfirmed", detail=reason)


@ctx.workprec(PRECISIONS[-1])
def confirm(body: Body, inputs: Inputs) -> Outcome:
    """The rigorous outcome, except that a violation which the rounding of the inputs explains is a tie.

    A strategy may round: a normalised vector, A @ A.T, or the end of st.floats(0, math.sqrt(2)).
    """
    outcome = evaluate(body, inputs)
    if outcome.status != "violated":
        return outcome
    if not (numbers := values.floats_in(dict(inputs))):
        return outcome
    rounded = {x for x in numbers if not is_short(x)}
    if not (rounded and _fragile(body, inputs, outcome, rounded, NUDGE)):
        # Even 1.0 may be rounded. But a violation that the least nudge ends is a true edge case.
        every, tied = set(numbers), (outcome.lhs - outcome.rhs).is_zero
        if tied or not _fragile(body, inputs, outcome, every, NUDGE):
            return outcome
        if outcome.score > 1e-9 and _fragile(body, inputs, outcome, every, 2.0**-400):
            return outcome
    tight = outcome.ratio is not None and abs(outcome.ratio - 1) < 1e-6
    score, ratio = (0, 1.0) if tight else (FLOOR, None)
    scores = tuple(score if each > 0 else each for each in outcome.scores)
    return replace(outcome, status="satisfied", score=score, ratio=ratio, scores=scores)


def _fragile(body: Body, inputs: Inputs, outcome: Outcome, numbers: set[float], size: float) -> bool:
    """Whether moving `numbers` by `size`, relatively, can change the violation by half of itself."""
    gap, informed = outcome.lhs - outcome.rhs, False
    scale: dict[float, float] = {}  # an entry of an array is as uncertain as the largest beside it

    def measure(item: Any) -> None:
        entries = [abs(x) for x in values.floats_in(item)]
        largest = max(entries, default=0)
        scale.update({x: max(largest, scale.get(x, 0)) for x in entries})

    values.walk(dict(inputs), measure)
    for probe in range(8):
        # Equal entries move alike, so that ties and symmetry are kept.
        steps = {x: Real.of(size * random.Random(f"{abs(x)} {probe}").uniform(-1, 1)) for x in numbers if x}
        shifts = {x: step * Real.of(math.copysign(scale[abs(x)], x)) for x, step in steps.items()}
        nudged = evaluate(body, inputs, lambda x, by=shifts: Real.of(x) + by.get(float(x), 0))
        if nudged.lhs is not None:
            change, informed = abs((nudged.lhs - nudged.rhs - gap).ball), True
            if nudged.status == "satisfied" or change > abs(gap.ball) / 2:
                return True
            if change < abs(gap.ball) * 1e-7:
                break
    return not informed and outcome.score < 1e-9


def judge_case(body: Body, inputs: Inputs, stream: int = 0) -> Outcome:
    """The last word on a given case, such as a saved witness."""
    outcome = estimate(body, inputs, stream)
    return outcome if outcome.statistical or outcome.status == "error" else confirm(body, inputs)
