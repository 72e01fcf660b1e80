"""Does the constant of a `lesssim` level off, or keep growing towards an end of the ranges?

The largest ratio is followed along each variable that runs towards zero or infinity, with the others free,
and on the way in to the worst case. Each of these profiles is read by how its increments fall.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mtmk_verify.properties.search import climbing, optimising
from mtmk_verify.properties.search.tape import HUGE, Choice, Tape
from mtmk_verify.properties.search.trials import Case, Trials

POINTS = 7  # of one profile
LARGE, LARGE_SIZE, SMALL = 10, 4, 0.05  # an end beyond these stands for infinity, or for zero
FLAT = 0.01  # a profile that gains a smaller share than this over its last third has levelled off
RELEVANT = 0.02  # a profile that ends below this share of the constant does not matter
# Per unit of t = log(variable), let the increments fall as t^−p. Then p = 0 is a logarithm, p = 1 a double
# logarithm, and p > 1 converges. So does any fall as a power of the variable itself.
GROWS, CONVERGES, POWER_FALL = 1.15, 1.5, 0.45
Trend = Literal["levels off", "unclear", "grows"]


@dataclass(frozen=True)
class Growth:
    """The least constant that is needed, as one variable moves towards an end of its range."""

    variable: str
    towards: str  # "grows" or "falls"
    trend: Trend
    law: str  # such as "like n^0.5"
    values: tuple[float, ...]
    constants: tuple[float, ...]

    def __str__(self) -> str:
        return (
            f"from {self.constants[0]:.4g} to {self.constants[-1]:.4g} as {self.variable} {self.towards} "
            f"from {self.values[0]:.4g} to {self.values[-1]:.4g}{self.law and ', ' + self.law}"
        )


def profiles(trials: Trials, best: Case, goal: int, budget: float) -> Iterator[tuple[Growth, Case]]:
    """Each profile, with the case at its end. `budget` is for each point."""
    for place, choice in best.tape.items():
        name = place.removesuffix(".length").partition(".")[0].strip()
        name = f"the length of {name}" if place.endswith(".length") else name
        name = f"a size of {name}" if "." in place and np.ndim(best.inputs.get(name, 0)) else name
        name = f"max|{name}|" if np.ndim(choice.value) else name
        for values in _ladders(choice):
            cases = _along(trials, best, goal, place, values, budget)
            yield from _read(name, [abs(x) for x in values], cases, best, goal)
    distances = [10.0**-k for k in range(1, POINTS + 1)]
    for place, choice in best.tape.items():
        if choice.is_continuous and choice.low < choice.high:
            cases = [trials.redo(trials.probe(_aside(best.tape, place, each))) for each in distances]
            name = f"the distance of {place.partition('.')[0].strip()} from the witness"
            yield from _read(name, distances, cases, best, goal)


def _ladders(choice: Choice) -> Iterator[list[float]]:
    """Values that are even in their logarithms, from the middle of the range to each end that is far out."""
    whole = not choice.is_continuous
    for sign, near, far in (1, choice.low, choice.high), (-1, -choice.high, -choice.low):
        least = max(near, 1 if whole else 0) or min(far, 1) / HUGE**0.4
        if far >= (LARGE_SIZE if whole else LARGE) and far >= LARGE_SIZE * (first := max(least, 1)):
            values = np.geomspace(float(first), float(far), POINTS).tolist()
            yield [sign * x for x in (sorted({*map(round, values)}) if whole else values)]
        if not whole and far > 0 and least <= SMALL and (first := min(far, 1)) >= LARGE * least:
            yield (sign * np.geomspace(first, least, POINTS)).tolist()


def _along(
    trials: Trials, best: Case, goal: int, place: str, values: list[float], budget: float
) -> list[Case]:
    """The worst case for each value at `place`, sought from its neighbours, outwards and then back."""

    def pinned(case: Case, value: float) -> Tape:
        choice = case.tape.get(place, best.tape[place])
        if np.ndim(choice.value):
            shape = choice.value if choice.magnitude else np.ones_like(choice.value)
            return case.tape | {place: choice.at(shape / np.abs(shape).max(initial=0) * abs(value))}
        return case.tape | {place: choice.at(value)}

    def improved(value: float, starts: list[Case]) -> Case:
        tried = [trials.probe(pinned(start, value)) for start in starts]
        start = max(tried, key=lambda case: case.score(goal))
        case = climbing.climb(trials, start, goal, budget / 4, [place])
        case = trials.redo(optimising.polish(trials, case, goal, budget / 4, "gradient", [place]))
        return max(case, trials.redo(start), key=lambda case: case.score(goal))

    pool, found = trials.ranked(), [best]
    for value in values:
        found.append(improved(value, [best, found[-1], *trials.rng.sample(pool, min(len(pool), 8))]))
    found = found[1:]
    for i in reversed(range(len(values) - 1)):
        found[i] = improved(values[i], found[i : i + 2])
    return found


def _aside(original: Tape, place: str, distance: float) -> Tape:
    choice = original[place]
    unit = choice.magnitude if choice.low > 1 / HUGE and choice.high > LARGE * choice.low else 1.0
    step = (
        distance
        * min(choice.high - choice.low, unit)
        * (1.5 + np.sin(np.arange(np.size(choice.value))))
        / 2.5
    )
    inwards = np.where(choice.high - choice.value > choice.value - choice.low, 1, -1)
    return original | {place: choice.at((choice.value + inwards * step.reshape(np.shape(choice.value)))[()])}


def _read(
    name: str, values: list[float], cases: list[Case], best: Case, goal: int
) -> Iterator[tuple[Growth, Case]]:
    kept = [(x, case) for x, case in zip(values, cases) if case.score(goal) > -700 and case.part(goal).ratio]
    if len(kept) < 4 or kept[-1][1].score(goal) < best.score(goal) + math.log(RELEVANT):
        return
    x, scores = np.array([float(x) for x, _ in kept]), np.array([case.score(goal) for _, case in kept])
    trend, law = _trend(name if name.isidentifier() else "it", x, scores)
    towards = "grows" if x[-1] > x[0] else "falls"
    yield Growth(name, towards, trend, law, tuple(x.tolist()), tuple(np.exp(scores).tolist())), kept[-1][1]


def _trend(name: str, x: np.ndarray, scores: np.ndarray) -> tuple[Trend, str]:
    t = np.abs(np.log(x))
    constants = np.maximum.accumulate(np.exp(scores - scores.max()))
    if constants[-1] - constants[-3] < FLAT or scores[-1] < scores.max() - FLAT:
        return "levels off", ""
    slopes = np.maximum(np.diff(constants) / np.abs(np.diff(t)), 1e-12)
    middles = [(a + b) / 2 for a, b in itertools.pairwise(t)]
    earlier = -3 if len(slopes) > 3 else -2
    fall = math.log(slopes[earlier] / slopes[-1])
    p = fall / abs(math.log(middles[-1] / middles[earlier]))
    if p > CONVERGES or fall / abs(middles[-1] - middles[earlier]) > POWER_FALL:
        return "levels off", ""
    if p > GROWS:
        return "unclear", ""
    powers = np.diff(scores) / np.diff(np.log(x))
    if abs(powers[-1]) > 2 * abs(powers[earlier]) and abs(powers[-1]) > 1:
        return "grows", f"faster than any power of {name}"
    if abs(powers[-1]) > 0.85 * abs(powers[earlier]):
        return "grows", f"like {name}^{powers[-1]:.2g}"
    return "grows", f"like |log {name}|^{1 - p:.1g}" if p < 0.75 else f"like log |log {name}|"
