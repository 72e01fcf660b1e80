"""A quasi-Newton method and CMA-ES over the continuous choices. The discrete ones vary between starts."""

import contextlib
import itertools
import math
import statistics
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from cmaes import CMA
from scipy.optimize import Bounds, minimize

from mtmk_verify.properties.outcomes import FLOOR, UNSCALED
from mtmk_verify.properties.search import climbing, tape
from mtmk_verify.properties.search.drawing import Player
from mtmk_verify.properties.search.tape import HUGE, Choice, Tape
from mtmk_verify.properties.search.trials import GOALS, Case, Trials

MOST_COORDINATES = 150  # that one run moves; of more, it takes a random part
DIFFERENCE = 2.0**-20  # the step of a finite difference; the grid of `factors` is finer
ITERATIONS = 50  # gradients from one start
PROGRESS = 5e-4  # the best run so far goes on past its budget while it gains this much in 15 gradients
PURSUIT = 6  # times the budget of its method, at most
STALL = 1e-7  # a gain this small ends a run
WIDE = 100  # a positive range whose ends differ by this factor is searched in logarithms
AGAINST_ZERO = 3  # times the gradient runs, since most of them end where the sides merely vanish
SIGMA = 0.3  # the first step of CMA-ES, where a coordinate spans about 2
SAME = 1e-4  # two runs whose scores are this near reached the same top


@dataclass(frozen=True)
class _Axis:
    """Coordinates for one choice: linear at the scale that it has, and logarithmic far beyond."""

    choice: Choice
    unit: float
    origin: float = 0.0
    logarithmic: bool = False

    @classmethod
    def of(cls, choice: Choice) -> "_Axis":
        low, high = float(choice.low), float(choice.high)
        if choice.spread or (low > 1 / HUGE and high > WIDE * low and not np.ndim(choice.value)):
            return cls(choice, 3.0, logarithmic=True)
        if high - low <= 20 * choice.magnitude or (high - low <= 20 and np.ndim(choice.value)):
            return cls(choice, (high - low) / 2, low)
        return cls(choice, 2 * choice.magnitude or min(high - low, 1.0), math.nan)

    def inward(self, x: Any) -> Any:
        x = np.asarray(x, float)
        if self.logarithmic:
            return np.log(x) / self.unit
        return np.arcsinh(x / self.unit) if math.isnan(self.origin) else (x - self.origin) / self.unit

    def outward(self, u: Any) -> Any:
        if self.logarithmic:
            return np.exp(u * self.unit)
        return np.sinh(u) * self.unit if math.isnan(self.origin) else u * self.unit + self.origin


class _Spent(Exception):
    """The budget of a run is used up."""


class _Landscape:
    """The function of a vector that one run minimises, and the best case that it met."""

    def __init__(
        self, trials: Trials, start: Case, goal: int, budget: float, movable: Collection[str]
    ) -> None:
        self.trials, self.start, self.goal, self.end = trials, start, goal, trials.spent + budget
        self.best, self.look, self.reached, self.is_pursued = start, 0, -math.inf, False
        self.record, self.overtime = (
            math.inf,
            0.0,
        )  # the score to beat, and the extra cases for a run that does
        self.axes = {place: _Axis.of(start.tape[place]) for place in movable}
        parts = [np.ravel(axis.inward(axis.choice.value)) for axis in self.axes.values()]
        self.point, self.cuts = np.concatenate(parts), [0, *itertools.accumulate(map(len, parts))]
        ends = [axis.inward([axis.choice.low, axis.choice.high]) for axis in self.axes.values()]
        self.low, self.high = np.repeat(ends, list(map(len, parts)), axis=0).T
        rng = trials.rng
        self.moved = sorted(rng.sample(range(len(self.point)), min(len(self.point), MOST_COORDINATES)))
        self.bounds = Bounds(self.low[self.moved], self.high[self.moved])
        # The gap guides where the sides have no ratio. Elsewhere it leads away from the plateau of equality.
        self.by_gap = goal < GOALS and (abs(start.score(goal)) > UNSCALED / 2 or rng.random() < 0.25)
        self.unit = abs(start.part(goal).gap) or 1.0
        # To close a gap by scaling down gains nothing, so most such runs keep the size of each array.
        self.keeps_size = self.by_gap and rng.random() < 0.7
        self.ceiling = 1.0 + self.height(start)

    def height(self, case: Case) -> float:
        if (score := case.score(self.goal)) <= FLOOR:
            return getattr(self, "ceiling", 0.0)
        return -case.part(self.goal).gap / self.unit if self.by_gap else -score

    def __call__(self, u: np.ndarray) -> float:
        if self.trials.spent >= self.look:
            score = self.best.score(self.goal)
            gain, self.reached = score - self.reached, score
            self.look = self.trials.spent + 15 * (len(self.moved) + 2)
            self.is_pursued = gain > PROGRESS and score > self.record and score > -UNSCALED / 2
        if self.trials.spent >= self.end + self.is_pursued * self.overtime or not np.isfinite(u).all():
            raise _Spent
        point, edited = self.point.copy(), dict(self.start.tape)
        point[self.moved] = u
        for (place, axis), first, last in zip(self.axes.items(), self.cuts, self.cuts[1:]):
            choice, part = axis.choice, point[first:last]
            x = np.where(part <= self.low[first], choice.low, axis.outward(part))
            x = np.where(part >= self.high[first], choice.high, x)
            if not isinstance(choice.value, np.ndarray):
                edited[place] = choice.at(float(x[0]))
                continue
            if self.keeps_size and x.size > 1 and x.any() and choice.magnitude:
                x = x * math.sqrt(np.vdot(choice.value, choice.value) / (x @ x))
            edited[place] = choice.at(x.reshape(choice.value.shape))
        case = self.trials.probe(edited, keep=False)
        if case.score(self.goal) > self.best.score(self.goal):
            self.best = case
        return self.height(case)


def _quasi_newton(landscape: _Landscape) -> None:
    def with_gradient(u: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = landscape(u), np.zeros(len(u))
        for i in range(len(u) * (value != landscape.ceiling)):
            for step in (
                DIFFERENCE,
                -DIFFERENCE,
            ):  # the second is for an end of the range, or of a hypothesis
                (moved := u.copy())[i] += step
                inside = landscape.bounds.lb[i] <= moved[i] <= landscape.bounds.ub[i]
                if inside and (other := landscape(moved)) != landscape.ceiling:
                    gradient[i] = (other - value) / step
                    break
        return value, gradient

    # SLSQP keeps the whole curvature, and so follows a ridge of kinks far better than L-BFGS does.
    start, options = landscape.point[landscape.moved], {"maxiter": 10**4, "ftol": STALL / 1000}
    minimize(with_gradient, start, jac=True, method="SLSQP", bounds=landscape.bounds, options=options)


def _evolution(landscape: _Landscape) -> None:
    mean, rng = landscape.point[landscape.moved], landscape.trials.rng
    count = len(mean)
    strategy = CMA(np.resize(mean, max(count, 2)), SIGMA * rng.choice([1, 1, 0.2]), seed=rng.getrandbits(32))
    history: list[float] = []
    while len(history) < 12 or np.ptp(history[-12:]) > SAME / 10:
        told = []
        for _ in range(strategy.population_size):
            u = strategy.ask()
            inside = np.clip(u[:count], landscape.bounds.lb, landscape.bounds.ub)
            told.append((u, landscape(inside), float(np.sum((u[:count] - inside) ** 2))))
        spread = float(np.std([value for _, value, _ in told])) + STALL
        strategy.tell([(u, value + spread * outside) for u, value, outside in told])
        history.append(min(value for _, value, _ in told))


Method = Callable[[_Landscape], None]
METHODS: dict[str, Method] = {"gradient": _quasi_newton, "evolution": _evolution}


def polish(
    trials: Trials,
    start: Case,
    goal: int,
    budget: float,
    method: str,
    held: Collection[str] = (),
    record: float = math.inf,
    overtime: float = 0.0,
) -> Case:
    """The best case that one run of a method reaches from `start`."""
    sizes = {size for choice in start.tape.values() for size in np.shape(choice.value)}
    movable = [
        place
        for place, c in start.tape.items()
        if place not in held and c.low < c.high and np.size(c.value)
        if c.is_continuous
        or (method == "evolution" and c.high - c.low > 4 * tape.FEW and c.value not in sizes)
    ]
    if not movable or start.score(goal) <= FLOOR:
        return start
    landscape = _Landscape(trials, start, goal, budget, movable)
    landscape.record, landscape.overtime = record, overtime
    with contextlib.suppress(_Spent):
        METHODS[method](landscape)
    return trials.record(landscape.best, replace=False)


def optimise(trials: Trials, budget: float, method: str, enough: float) -> None:
    """Runs of one method, until the budget is spent or `enough` of them have reached the same highest top."""
    goals = trials.goals()
    for goal in goals:
        is_unscaled = statistics.median(case.score(goal) for case in trials.ranked()) < -UNSCALED / 2
        share = budget / len(goals) * (AGAINST_ZERO if is_unscaled and method == "gradient" else 1)
        end, tops = trials.spent + share, trials.leaders(goal)[:1]
        for start in _starts(trials, goal, tops):
            highest = max(top.score(goal) for top in tops)
            if trials.spent >= end or sum(top.score(goal) > highest - SAME for top in tops[1:]) >= enough:
                break
            each: float = ITERATIONS * (min(tape.dimension(start.tape), MOST_COORDINATES) + 2)
            each = min(end - trials.spent, each * (2 if method == "evolution" else 1))
            if method == "climbing":  # with its sizes held, so that one size does not draw every run
                held = [place for place, c in start.tape.items() if not c.is_continuous and c.high < tape.FEW]
                tops.append(climbing.climb(trials, start, goal, each, held))
            else:
                overtime = PURSUIT * share * (method == "gradient")
                tops.append(polish(trials, start, goal, each, method, (), highest, overtime))


def _starts(trials: Trials, goal: int, tops: list[Case]) -> Iterator[Case]:
    """In turn: new cases, the largest first; a leader of the earlier stages; a case beside the best top."""

    def promise(case: Case) -> float:
        """Equality is mostly a plateau, and nearness to zero is mostly smallness. Neither is promising."""
        score = case.score(goal)
        return (
            FLOOR
            if abs(score) < SAME
            else rng.random() - UNSCALED
            if FLOOR < score < -UNSCALED / 2
            else score
        )

    rng = trials.rng
    leaders = sorted(trials.leaders(goal), key=promise, reverse=True)
    for turn in itertools.count():
        if turn % 4 == 2 and leaders:
            yield leaders.pop(0 if turn == 2 else rng.randrange(min(len(leaders), 30)))
        elif turn % 4 == 3:
            yield trials.probe(_beside(max(tops, key=promise).tape, trials))
        else:
            style = ["uniform"] if turn % 4 == 0 or rng.random() < 0.5 else None
            smallness = -1.0 if turn % 8 == 0 else 0.0
            new = max((trials.probe(Player({}, rng, smallness, style)) for _ in range(4)), key=promise)
            if (
                new.score(goal) < -UNSCALED / 2 and rng.random() < 0.5
            ):  # such runs keep their scale, so vary it
                factor = 10 ** rng.uniform(-2, 0)
                new = trials.probe(
                    {p: c.at(c.value * factor) if np.ndim(c.value) else c for p, c in new.tape.items()}
                )
            yield new


def _beside(original: Tape, trials: Trials) -> Tape:
    """One discrete choice moved by a step, or else one continuous choice drawn again."""
    rng = trials.rng
    discrete = [place for place, c in original.items() if not c.is_continuous and c.low < c.high]
    if discrete and rng.random() < 0.7:
        choice = original[place := rng.choice(discrete)]
        jump = max(1, round(abs(choice.value) * rng.choice([0, 0.5])))
        return original | {place: choice.at(choice.value + (jump if choice.value < choice.high else -jump))}
    place = rng.choice(list(original) or [""])
    if np.size(getattr(original.get(place), "value", 0)) > 1:
        choice = original[place]
        noise = np.random.default_rng(rng.getrandbits(64)).normal(size=choice.value.shape)
        return original | {place: choice.at(choice.value + 0.2 * choice.magnitude * noise)}
    return {other: choice for other, choice in original.items() if other != place}
