"""The stages of a search, and the share of the effort that each gets. They count cases, never seconds."""

import contextlib
import math
from collections.abc import Iterable

import numpy as np

from mtmk_verify.properties import arguments
from mtmk_verify.properties.comparisons import Tally
from mtmk_verify.properties.outcomes import FLOOR, NOISE, UNSCALED, Inputs
from mtmk_verify.properties.probability import MOST_ROUNDS
from mtmk_verify.properties.search import climbing, optimising, sampling, shrinking, tape
from mtmk_verify.properties.search.tape import Choice
from mtmk_verify.properties.search.trials import GOALS, Case, Found, Trials

# Shares of `--examples`. Those of the optimisers grow with the continuous choices, past COORDINATES of them.
SAMPLING, CLIMBING, ENUMERATING = 0.3, 0.7, 5.0
# For each method, its cases and the runs that must agree before it stops early.
OPTIMISING = {"gradient": (2.0, 0.012), "evolution": (1.2, 0.003), "climbing": (1.0, 0.004)}
COORDINATES, MOST_GROWTH = 8, 6
CLEAR, DEEPENING = 0.02, 20  # a violation with a lower score is deepened, by this many gradients
SMALLER_WITNESS = 0.4
AUDITED = 5  # cases of each kind that are redone rigorously
LEANING, FOLLOWED, FOLLOW_UP = (
    1.0,
    4,
    10,
)  # standard errors over its bound; such cases; growth of their trials


def explore(trials: Trials, budget: int) -> bool:
    """Sample and climb, or enumerate. Says whether every case of the domain was tried."""
    sampling.sample(trials, SAMPLING * budget)
    simulated = any(case.outcome.sample for case in trials.cases.values())
    if sampling.enumerate_cases(trials, math.ceil(budget * (SAMPLING if simulated else ENUMERATING))):
        return True
    climbing.ascend(trials, CLIMBING * budget)
    return False


def optimise(trials: Trials, budget: float) -> None:
    cases = trials.ranked()
    if cases and not any(case.outcome.sample for case in cases):
        coordinates = max(tape.dimension(case.tape) for case in cases)
        growth = min(max(coordinates / COORDINATES * min(budget / 1000, 1), 1), MOST_GROWTH)
        end = trials.spent + budget * sum(share for share, _ in OPTIMISING.values())
        for method, (share, agreeing) in OPTIMISING.items() if coordinates else ():
            optimising.optimise(trials, budget * share * growth, method, max(agreeing * budget, 2))
        if coordinates and (left := (end - trials.spent) * min(budget / 1000, 1) ** 2) > 0:
            sampling.sample(trials, left, small_first=False)  # the optimisers agreed early
        sampling.go_far(trials)


def try_candidates(trials: Trials, candidates: Iterable[Inputs]) -> None:
    """Try the inputs that a failed proof points to. The strategies keep them in the domain."""
    for inputs in candidates:
        given = {}
        for name, x in inputs.items():
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                value = x if isinstance(x, int) else np.array(arguments.to_floats(x), float)[()]
                given[name] = given[f"{name} "] = Choice(value, math.nan, math.nan)
        for _ in range(
            10 if any(np.ndim(choice.value) for choice in given.values()) else 1
        ):  # sizes are drawn
            trials.probe(given)


def audit(trials: Trials) -> None:
    """Floats can also hide a violation: by underflow, by a tie, or by any other rounding."""
    cases, rng = list(trials.cases.values()), trials.rng
    satisfied, vanished = trials.ranked(), trials.ranked("underflow")
    tied = [c for c in satisfied if any(abs(p.score) < NOISE or p.score == FLOOR for p in c.outcome.parts)]
    hollow = [case for case in cases if case.outcome.hollow]
    # Where no input is zero, sides that vanish are more likely to have underflowed.
    generic = [case for case in hollow if all(np.all(c.value) for c in case.tape.values() if c.is_continuous)]
    excluded = trials.ranked("vacuous") + [case for case in trials.ranked("rejected") if case.inputs]
    for kind in satisfied, tied, hollow, generic, generic, excluded, excluded:
        for case in rng.sample(kind, min(AUDITED, len(kind))):
            trials.redo(trials.cases.get(tape.key(case.tape), case))
    for case in vanished[: 2 * max(sampling.MIN_VALID - len(satisfied), 0)]:
        trials.redo(case)


def tightest(trials: Trials, goal: int) -> Case | None:
    """The highest case for a goal that rounding has not flattered."""
    ranked = sorted(trials.ranked(), key=lambda case: -case.score(goal))
    best, position = None, 0
    while position < len(ranked) and ranked[position].score(goal) > (
        best.score(goal) + 1e-9 if best else FLOOR
    ):
        case = trials.redo(ranked[position])
        if case.score(goal) > (best.score(goal) if best else FLOOR):
            best = case
        position += 1 + position // 3
    return best


def lean(case: Case) -> float:
    """By how many standard errors a simulation exceeds its bound."""
    hits, count = case.outcome.sample or Tally(0, 1)
    bound = max(case.outcome.rhs, 1e-12) if case.outcome.sample else 0.5
    return (hits - count * bound) / math.sqrt(count * bound * (1 - bound))


def follow_up(trials: Trials, budget: int) -> None:
    """A simulation that leans against its bound gets ever more trials, on new streams, while it does."""
    for case in sorted(trials.ranked(), key=lean, reverse=True)[:FOLLOWED]:
        rounds, rare = FOLLOW_UP, False
        while case.outcome.sample and (lean(case) > LEANING or rare) and rounds <= min(budget, MOST_ROUNDS):
            case = trials.record(trials.in_floats(case.tape, rounds))
            rare = bool(case.outcome.sample and case.outcome.sample.trials * case.outcome.rhs < 1)
            rounds *= FOLLOW_UP


def _deepened(trials: Trials, case: Case) -> Case:
    """A search stops where it first crosses the bound. A clearer violation leaves room for round numbers."""
    if case.outcome.sample or CLEAR < case.outcome.score < UNSCALED / 2 or case.reach != tape.HUGE:
        return case
    goal = [part.status for part in case.outcome.parts].index("violated") % GOALS
    with trials.overlooking():
        steps = DEEPENING * (tape.dimension(case.tape) + 2)
        deeper = optimising.polish(trials, trials.probe(case.tape, keep=False), goal, steps, "gradient")
    deeper = trials.confirmed(trials.in_floats(deeper.tape))
    return (
        deeper if deeper.outcome.status == "violated" and deeper.outcome.score > case.outcome.score else case
    )


def smallest_witness(trials: Trials, case: Case, budget: int) -> Case:
    """Shrink a witness, and look for others with fewer choices."""
    case, end = shrinking.shrink(trials, _deepened(trials, case)), trials.spent + 2 * budget
    while trials.spent < end and not case.outcome.sample:
        trials.longest = tape.length(case.tape) - 1
        try:
            climbing.ascend(trials, SMALLER_WITNESS * budget)
            break
        except Found as found:
            case = shrinking.shrink(trials, found.case)
    trials.longest = math.inf
    return case
