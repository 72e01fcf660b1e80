"""The rigorous judgement of one case, and the guard that it ran the same program as the floats did."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from flint import arb, ctx

from mtmk_verify.properties import arguments, outcomes
from mtmk_verify.properties.claims import Body
from mtmk_verify.properties.comparisons import NOTES, Comparison, comparisons, note, setting
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.outcomes import FLOOR, TINY, Inputs, Outcome
from mtmk_verify.properties.probability import STREAM
from mtmk_verify.properties.rigorous import foreign
from mtmk_verify.properties.rigorous.numbers import (
    ROUNDING_BITS,
    Complex,
    Real,
    Undecided,
    is_short,
    numbers,
)
from mtmk_verify.properties.rigorous.routines import linear, spectra
from mtmk_verify.properties.rigorous.run import Rigorous, Wrapped

PRECISIONS = 256, 2400  # bits; the second spans the range of floats
# Two sides whose balls overlap are tied if the balls are narrow: beside the sides, or else in themselves.
NARROW = 1e-6
NEGLIGIBLE = 1e-30
NEGLIGIBLE_IN_FLOATS = 1e-9  # where the claim gives an error bound of its own
AGREEMENT = 1e-3  # the share of a violation by which the two runs may differ with no further explanation
AMPLIFICATION = 1e3  # how far floats may lie outside the balls of a run that imitates their rounding
Maker = Callable[[Rigorous], Inputs]  # gives the arguments of a claim in one run


def given(inputs: Inputs) -> Maker:
    """Arguments that are known only as floats, such as those of a stored witness."""

    def make(run: Rigorous) -> Inputs:
        def leaf(x: Any) -> Any:
            if foreign.is_inexact(x) and np.isrealobj(x) and all(map(is_short, np.ravel(x).tolist())):
                return numbers(x)
            return run.trust(x, "the rounded inputs", slack=foreign.ROUNDING)

        return arguments.walk(dict(inputs), leaf)

    return make


def _decide(lhs: Any, relation: str, rhs: Any, run: Rigorous) -> Outcome:
    if isinstance(lhs, float) or isinstance(rhs, float):
        if (rhs, lhs)[relation in "≥>"] == math.inf != (lhs, rhs)[relation in "≥>"] and relation != "=":
            return Outcome("vacuous")
        raise Unsupported("a side is infinite")
    if relation == "≲":
        if rhs.is_zero:
            return _decide(lhs, "≤", rhs, run)
        if not (rhs > 0 and (lhs.is_zero or not lhs.ball.contains(0) or ctx.prec == PRECISIONS[-1])):
            raise Undecided("a side of lesssim is too near zero")
        if lhs.ball.contains(0):
            return Outcome("satisfied", FLOOR, None, lhs, relation, rhs, 0.0)
    gap = rhs - lhs if relation in "≥>" else lhs - rhs
    if relation == "≲" or gap.is_zero or not gap.ball.contains(0):
        outcome = replace(outcomes.scored(lhs.ball.mid(), relation, rhs.ball.mid()), lhs=lhs, rhs=rhs)
        violated = (
            gap != 0 if relation == "=" else gap >= 0 if relation in "<>" else relation != "≲" and gap > 0
        )
        return replace(outcome, status="violated" if violated else "satisfied")
    size, radius = lhs.ball.abs_lower().max(rhs.ball.abs_lower()), gap.ball.rad()
    if ctx.prec < PRECISIONS[-1] and not (run.is_uncertain or run.declared):
        raise Undecided("the two sides are too close to compare")
    if relation in "<>":
        return Outcome("unconfirmed", detail="the two sides of a strict inequality are too close to compare")
    floor = NEGLIGIBLE_IN_FLOATS if run.declared else NEGLIGIBLE
    if run.is_uncertain or not (radius < size * NARROW or radius < floor):
        return Outcome("unconfirmed", detail="the error bounds of the two sides overlap")
    tight = relation != "=" and radius < size * NARROW
    return Outcome("satisfied", 0 if tight else FLOOR, 1.0 if tight else None, lhs, relation, rhs, 0.0)


def _pairs(comparison: Comparison) -> list[tuple[Any, Any]]:
    """The real numbers that a comparison compares."""
    lhs, rhs = outcomes.sides(comparison, numbers)
    if comparison.relation == "⪯":
        # A vector gives sides that a reader can check. The least eigenvalue covers all other vectors.
        v = np.round(outcomes.worst_direction(*arguments.to_floats((lhs, rhs))), 6)
        note(v=v)
        forms = [(np.conjugate(numbers(v)) @ side @ numbers(v)).real for side in (lhs, rhs)]
        least = spectra.eigenvalues((rhs - lhs + linear.adjoint(rhs - lhs)) / 2)[0]
        if (forms[0] - forms[1]).ball > 0 or least.ball > 0:
            return [(forms[0], forms[1])]
        return [(forms[0], forms[1]), (Real.of(0), least)]
    pairs = list(zip(lhs.flat, rhs.flat))
    if not any(isinstance(x, Complex) for pair in pairs for x in pair):
        return pairs
    if comparison.relation != "=":
        raise TypeError("a side is complex, not a real number")
    return [pair for a, b in pairs for pair in [(a.real, b.real), (a.imag, b.imag)]]


def _stated(body: Body, make: Maker, run: Rigorous) -> list[Comparison]:
    with setting(STREAM, None):
        return comparisons(run.call(body, **make(run)))


def _evaluate(body: Body, make: Maker, slack: foreign.Slack, wide: bool = False) -> tuple[Outcome, Rigorous]:
    """The case in rationals and balls, hypotheses included."""

    def judge() -> Outcome:
        parts = [[_decide(a, c.relation, b, run) for a, b in _pairs(c)] for c in _stated(body, make, run)]
        return outcomes.worst([outcomes.worst(entries) for entries in parts if entries])

    for bits in PRECISIONS:
        run = Rigorous(slack, wide)
        try:
            with ctx.workprec(bits), setting(NOTES, {}) as notes:
                outcome = outcomes.guarded(judge, body)
        except Wrapped as error:
            if not wide:
                return _evaluate(body, make, slack, True)
            outcome = Outcome("unconfirmed", detail=str(error))
        except Unsupported as error:
            outcome = Outcome("unconfirmed", detail=f"{error}{outcomes.line_in(error, outcomes.home(body))}")
            if isinstance(error, Undecided) and not run.is_uncertain:
                continue
        break
    status = "unconfirmed" if outcome.status == "error" else outcome.status
    return replace(
        outcome, status=status, rigorous=True, trusted=tuple(run.trusted), notes=notes, steps=run.steps
    ), run


def confirm(body: Body, make: Maker, floats: Outcome) -> Outcome:
    """The last word on a case whose outcome in floats is `floats`. It is `violated` only if it is false."""
    outcome, run = _evaluate(body, make, foreign.GENEROUS)
    if run.trusted and outcome.status == "unconfirmed":
        outcome, run = _evaluate(body, make, foreign.NONE)
        if outcome.status == "violated":
            exact, (outcome, run) = (
                outcome,
                _evaluate(body, make, foreign.ROUNDING if run.declared else foreign.TIGHT),
            )
            if (
                outcome.status != "violated"
                and exact.relation not in "<>"
                and not _survives_rounding(body, make, run)
            ):
                return outcomes.tied(exact)
            if outcome.status != "violated" or not run.declared:
                detail = f"it rests on {' and '.join(exact.trusted)}, whose error only mv.within can give"
                return Outcome("unconfirmed", detail=detail)
    if outcome.status == "violated" and not (run.overflowed or _same_story(body, make, floats, outcome)):
        return Outcome("unconfirmed", detail=DISAGREEMENT)
    return outcome


def _survives_rounding(body: Body, make: Maker, run: Rigorous) -> bool:
    return run.slack is not foreign.TIGHT and _evaluate(body, make, foreign.TIGHT)[0].status == "violated"


DISAGREEMENT = "the run in floats and the rigorous run differ by more than rounding explains"


def _same_story(body: Body, make: Maker, floats: Outcome, exact: Outcome) -> bool:
    if (
        floats.status == "violated" and floats.relation == exact.relation == "⪯"
    ):  # their vectors differ in length
        return True
    if floats.status == "violated" and abs(floats.gap - exact.gap) <= AGREEMENT * abs(exact.gap):
        return True
    explained = rounding_explains(body, make, floats)
    # Where rounding decides a branch, nothing can be compared. Then floats must not show the opposite.
    return (floats.status != "satisfied" or floats.hollow) if explained is None else explained


def rounding_explains(body: Body, make: Maker, floats: Outcome) -> bool | None:
    """Whether the floats lie in the balls of a run in which every step rounds. None if it is undecided."""
    run = Rigorous(foreign.TIGHT)
    try:
        with ctx.workprec(ROUNDING_BITS):
            stated = [outcomes.sides(c, numbers) for c in _stated(body, make, run)]
    except (Undecided, Wrapped):
        return True if floats.status == "error" else None
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            raise
        return False
    if run.overflowed or floats.status == "error":
        return True
    stated = [pair for pair in stated if pair[0].size]
    if len(stated) != len(floats.parts):
        return False
    return all(
        part.relation == "⪯"
        or any(_near(part.lhs, a) and _near(part.rhs, b) for a, b in zip(lhs.flat, rhs.flat))
        for part, (lhs, rhs) in zip(floats.parts, stated)
    ) and (floats.status == "violated" or all(part.relation != "⪯" for part in floats.parts))


def _near(x: Any, exact: Any) -> bool:
    allowed = exact.ball.rad() * AMPLIFICATION + abs(exact.ball) * outcomes.NOISE + arb(TINY)
    return not abs(exact.ball.mid() - x) > allowed
