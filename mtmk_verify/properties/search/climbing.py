"""A (1+1) evolution strategy on the tape. It moves discrete choices too, and needs no smoothness."""

import math
from collections.abc import Collection
from random import Random
from typing import Any

import numpy as np

from mtmk_verify.properties.outcomes import UNSCALED
from mtmk_verify.properties.search import tape
from mtmk_verify.properties.search.tape import Choice, Tape
from mtmk_verify.properties.search.trials import Case, Trials

ROUNDS = (8, 0.35), (3, 0.3), (1, 0.35)  # how many climbs go on, and the share of the budget that they get
PLATEAU = 1e-9  # a score this near to zero is equality
FIRST_STEP, LEAST_STEP, LARGEST_STEP = 0.2, 1e-3, 0.5
ANCHORED = 0.6  # the share of climbs against zero that may not scale their inputs down


def ascend(trials: Trials, budget: float) -> None:
    """For each goal, climb from several cases, and give the best of them ever more steps."""
    goals, rng = trials.goals() or [0], trials.rng
    for goal in goals:
        best = trials.leaders(goal)
        climbers = best[:5] + rng.sample(best[5:], min(3, len(best[5:])))
        for count, share in ROUNDS:
            steps = share * budget / len(goals) / max(len(climbers[:count]), 1)
            climbers = trials.leaders(goal, [climb(trials, case, goal, steps) for case in climbers[:count]])
            # Equality is mostly a plateau. Whatever lies beyond it is reached from below.
            climbers.sort(key=lambda case: abs(case.score(goal)) < PLATEAU)
            climbers += rng.sample(best, min(3, len(best)))


def climb(trials: Trials, case: Case, goal: int, budget: float, held: Collection[str] = ()) -> Case:
    """The best case that is reached from `case`, with the choices at the places `held` left as they are."""
    end, size = trials.spent + budget, FIRST_STEP
    # Against a side of zero, the easy way up is to scale everything down.
    anchored = case.score(goal) < -UNSCALED / 2 and trials.rng.random() < ANCHORED
    anchor = tape.magnitude(case.tape) * anchored

    def height(case: Case) -> float:
        return case.score(goal) if not anchor or tape.magnitude(case.tape) >= anchor else -math.inf

    while trials.spent < end:
        free = [place for place, c in case.tape.items() if c.low != c.high and place not in held]
        if not (free := [place for place in free if np.size(case.tape[place].value)]):
            break
        known = len(trials.cases)
        rival = trials.probe(_mutated(case.tape, free, trials.rng, size))
        if len(trials.cases) == known and not (held or tape.dimension(case.tape)):
            rival = trials.probe({})  # a discrete neighbourhood is soon used up
        gain = height(rival) > height(case)
        size = min(size * 1.5, LARGEST_STEP) if gain else size * 0.95 if size > LEAST_STEP else FIRST_STEP
        while height(rival) > height(case) + 1e-12 and trials.spent < end:  # follow up a step that pays
            case, rival = rival, trials.probe(_extrapolated(case.tape, rival.tape))
        if height(rival) >= height(case) - 1e-14:
            case = rival
    return case


def _mutated(original: Tape, free: list[str], rng: Random, size: float) -> Tape:
    edited, kind = dict(original), rng.random()
    scales: dict[Any, float] = {}  # the largest value drawn from each range
    for choice in original.values():
        scales[choice.high] = max(scales.get(choice.high, 0), choice.magnitude)

    def stepped(choice: Choice, size: float) -> Choice:
        if not isinstance(choice.value, np.ndarray):
            return tape.step(choice, rng, size, scales[choice.high])
        noise = np.random.default_rng(rng.getrandbits(64)).normal(size=choice.value.shape)
        return choice.at(
            choice.value + size * noise * min(choice.high - choice.low, 3 * choice.magnitude or 1)
        )

    if kind < 0.2 and (floats := [place for place in free if original[place].is_continuous]):
        return edited | {
            place: stepped(original[place], size / tape.length(original) ** 0.5) for place in floats
        }
    weights = [np.size(original[place].value) ** 0.7 for place in free]
    for place in rng.choices(free, weights, k=rng.choice([1, 1, 1, 2, 2, 3])):
        whole = edited[place]
        index = rng.randrange(whole.value.size) if isinstance(whole.value, np.ndarray) else None
        if index is not None and rng.random() < 0.1:  # a whole array, scaled or shifted
            factor, shift = math.exp(rng.gauss(0, 5 * size)), rng.gauss(0, size) * whole.magnitude
            edited[place] = whole.at(whole.value * factor if rng.random() < 0.7 else whole.value + shift)
            continue
        choice = whole if index is None else whole.entry(index)
        if kind < 0.7:
            value = stepped(choice, size * 10 ** rng.uniform(-0.5, 0.7)).value
        elif kind < 0.9:
            value = tape.fresh(choice, rng, rng.choice(["uniform", "wide", "round", "end"]))
        else:  # extremes often lie where two numbers agree
            twin = rng.choice(
                [c.value for c in original.values() if type(c.low) is type(choice.low) and np.size(c.value)]
            )
            value = (rng.choice(twin.ravel()) if isinstance(twin, np.ndarray) else twin) * rng.choice(
                [1, 1, -1]
            )
        edited[place] = whole.at(value) if index is None else whole.with_entry(index, value)
    return edited


def _extrapolated(old: Tape, new: Tape) -> Tape:
    """Twice the step from `old` to `new` again."""

    def onward(a: Any, choice: Choice) -> Choice:
        b = choice.value
        if isinstance(b, bool) or np.shape(a) != np.shape(b):
            return choice
        if not np.ndim(b) and a * b > 0 and (choice.spread or (choice.is_continuous and b / a < 0.7)):
            return choice.at(b * min(max(b / a, 1e-9), 1e9) ** 2)
        return choice.at(b + 2 * (b - a))

    return {
        place: onward(old[place].value, choice) if place in old else choice for place, choice in new.items()
    }
