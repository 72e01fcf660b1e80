"""Search for a counterexample: sample, climb towards the tightest case, and shrink what is found."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from mtmk_verify.properties import arguments as values
from mtmk_verify.properties import outcomes as cases
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.outcomes import Outcome
from mtmk_verify.properties.rigorous.numbers import is_short
from mtmk_verify.properties.search import tape as choices
from mtmk_verify.properties.search.tape import Tape

SAMPLING = 0.3  # the share of the budget spent before climbing
ROUNDS = (8, 0.25), (3, 0.2), (1, 0.25)  # how many climbs go on, and the share of the budget they get
GOALS = 4  # comparisons of one claim that are climbed apart, so that a tight one does not hide the others
RIGOROUS_COST = 4  # what a confirmation takes from the budget, in cases
SHRINKING = 400  # cases


@dataclass(frozen=True)
class Case:
    tape: Tape
    inputs: dict[str, Any]
    outcome: Outcome
    stream: int = 0

    def score(self, goal: int) -> float:
        return max(self.outcome.scores[goal::GOALS], default=-math.inf)


class Found(Exception):
    def __init__(self, case: Case) -> None:
        self.case = case


class Search:
    """After `run`: `witness` if there is one, and otherwise what was seen."""

    def __init__(self, claim: Claim, seed: int, budget: int) -> None:
        assert claim.body
        self.body, self.strategies, self.budget = claim.body, claim.strategies, budget
        self.rng = Random(f"{seed} {claim.id}")
        self.seen: dict[tuple[Any, ...], Case] = {}
        self.spent = self.draws = 0
        self.longest = math.inf  # tape that is still of interest
        self.constants = choices.constants(self.body)
        self.flattered = False  # whether rounding keeps lifting cases to the top
        self.witness: Case | None = None

    @property
    def counts(self) -> Counter[str]:
        """The number of distinct cases with each status."""
        return Counter(case.outcome.status for case in self.seen.values())

    @property
    def exhausted(self) -> bool:
        """Whether the draws kept repeating, as they do in a small finite domain."""
        return self.draws >= 10 * len(self.seen)

    def ranked(self, status: str = "satisfied") -> list[Case]:
        """The cases with that status, the tightest first."""
        return sorted(
            (c for c in self.seen.values() if c.outcome.status == status), key=lambda c: -c.outcome.score
        )

    @property
    def tightest_ratio(self) -> float | None:
        outcomes = [case.outcome for case in self.ranked() if case.outcome.rigorous or not self.flattered]
        return max((min(each.ratio, 1.0) for each in outcomes if each.ratio is not None), default=None)

    def run(self) -> None:
        try:
            self._sample()
            self._ascend(self.budget)
            self._audit()
        except Found as found:
            self.witness = self._simplify(found.case)
        end = self.spent + 2 * SHRINKING
        while self.witness and self.spent < end:  # is there a witness with fewer choices?
            self.longest = len(self.witness.tape) - 1
            try:
                return self._ascend(min(self.budget, 2 * SHRINKING))
            except Found as found:
                self.witness = self._simplify(found.case)

    def _try(self, tape: Tape, smallness: float = 0.0, *, confirmed: bool = True) -> Case:
        """The case on `tape`. If floats say that it is a violation, that is checked unless told otherwise."""
        self.spent += 1
        self.draws += 1
        inputs, played = choices.draw(self.strategies, tape, self.rng, smallness)
        if len(played) > self.longest:
            return Case(played, {}, Outcome("rejected"))
        if (case := self.seen.get(_key(played))) is None:
            stream = self.rng.getrandbits(52)
            outcome = Outcome("rejected") if inputs is None else cases.estimate(self.body, inputs, stream)
            self.seen[_key(played)] = case = Case(played, inputs or {}, outcome, stream)
        suspect = case.outcome.status == "violated" and not (
            case.outcome.statistical or case.outcome.rigorous
        )
        return self._record(case, cases.confirm(self.body, case.inputs)) if suspect and confirmed else case

    def _record(self, case: Case, outcome: Outcome) -> Case:
        self.spent += RIGOROUS_COST
        self.seen[_key(case.tape)] = case = replace(case, outcome=outcome)
        return case

    def _probe(self, tape: Tape, smallness: float = 0.0) -> Case:
        if (case := self._try(tape, smallness)).outcome.status == "violated":
            raise Found(case)
        return case

    def _sample(self) -> None:
        """Random cases, small ones first. Where hypotheses are seldom met, up to five times as many."""
        target, valid = SAMPLING * self.budget, 0
        while self.spent < target or (valid < target / 3 and self.spent < 5 * target):
            case = self._probe([], smallness=max(0.1, 1 - 2 * self.spent / target))
            valid += case.outcome.status == "satisfied"
            if self.constants and case.tape and self.rng.random() < 0.15:
                self._probe(choices.with_constant(case.tape, self.constants, self.rng))

    def _ascend(self, budget: int) -> None:
        """For each goal, climb from several cases, and give the best of them ever more steps."""
        pool = [case for case in self.ranked() if len(case.tape) <= self.longest]
        goals = [goal for goal in range(GOALS) if any(c.score(goal) > cases.FLOOR for c in pool)] or [0]
        for goal in goals:
            best = _leaders(pool, goal)
            climbers = best[:5] + self.rng.sample(best[5:], min(3, len(best[5:])))
            for count, share in ROUNDS:
                steps = share * budget / len(goals) / max(len(climbers[:count]), 1)
                climbers = _leaders([self._climb(case, goal, steps) for case in climbers[:count]], goal)
                # Equality is mostly a plateau. Whatever lies beyond it is reached from below.
                climbers.sort(key=lambda case: abs(case.score(goal)) < 1e-9)
                climbers += self.rng.sample(best, min(3, len(best)))

    def _climb(self, case: Case, goal: int, budget: float) -> Case:
        """A (1+1) evolution strategy on the tape, which follows up each step that pays."""
        end, size = self.spent + budget, 0.2
        # Against a side of zero, the easy way up is to scale everything down. Some climbs may not.
        anchored = case.score(goal) < -cases.UNSCALED / 2 and self.rng.random() < 0.6
        anchor = _magnitude(case.tape) * anchored

        def height(case: Case) -> float:
            allowed = case.outcome.status == "satisfied" and _magnitude(case.tape) >= anchor
            return case.score(goal) if allowed else -math.inf

        while self.spent < end and case.tape:
            known = len(self.seen)
            rival = self._probe(self._mutate(case.tape, size))
            if len(self.seen) == known and not any(isinstance(c.low, float) for c in case.tape):
                rival = self._probe([])  # a discrete neighbourhood is soon used up
            gain = height(rival) > height(case)
            size = min(size * 1.5, 0.5) if gain else size * 0.95 if size > 1e-3 else 0.3
            while height(rival) > height(case) + 1e-12 and self.spent < end:
                case, rival = rival, self._probe(_extrapolate(case.tape, rival.tape))
            if height(rival) >= height(case) - 1e-14:
                case = rival
        return case

    def _mutate(self, tape: Tape, size: float) -> Tape:
        rng, edited = self.rng, list(tape)
        kind = rng.random()
        scales: dict[Any, float] = {}  # the largest value drawn from each range
        for choice in tape:
            scales[choice.high] = max(scales.get(choice.high, 0), abs(choice.value))
        if kind < 0.2:  # every float a little
            size /= len(tape) ** 0.5
            edited = [
                choices.step(c, rng, size, scales[c.high]) if isinstance(c.low, float) else c for c in tape
            ]
            if edited != tape:
                return edited
        free = [i for i, choice in enumerate(tape) if choice.low != choice.high] or [0]
        for i in rng.choices(free, k=rng.choice([1, 1, 1, 2, 2, 3])):
            if kind < 0.7:
                edited[i] = choices.step(
                    tape[i], rng, size * 10 ** rng.uniform(-0.5, 0.7), scales[tape[i].high]
                )
            elif kind < 0.9:
                edited[i] = choices.fresh(tape[i], rng, rng.choice(["uniform", "wide", "round", "end"]))
            else:  # extremes often lie where two numbers agree
                twin = rng.choice([c for c in tape if type(c.low) is type(tape[i].low)])
                edited[i] = tape[i].at(twin.value * rng.choice([1, 1, -1]))
        return edited

    def _audit(self) -> None:
        """Floats can also hide a violation, or flatter a ratio: redo some cases and the tightest."""
        satisfied = self.ranked()
        for case in self.rng.sample(satisfied, min(3, len(satisfied))):
            self._redo(case)
        for _ in range(10):
            if not any(map(self._redo, self.ranked()[:1])):
                return
        self.flattered = True

    def _redo(self, case: Case) -> bool:
        """Whether the outcome in floats was replaced by a rigorous one."""
        if case.outcome.rigorous or case.outcome.statistical:
            return False
        outcome = cases.confirm(self.body, case.inputs)
        # Against the floats' word, only inputs with no sign of rounding may refute.
        if outcome.status == "violated" and all(map(is_short, values.floats_in(case.inputs))):
            raise Found(self._record(case, outcome))
        if usable := outcome.status not in ("violated", "unconfirmed"):
            self._record(case, outcome)
        return usable

    def _simplify(self, case: Case) -> Case:
        """Shrinking in floats is far quicker, but may end at a case that is only rounding."""
        quick = self._try(self._shrink(case, confirmed=False).tape)
        return quick if quick.outcome.status == "violated" else self._shrink(case, confirmed=True)

    def _shrink(self, case: Case, confirmed: bool) -> Case:
        """The plainest witness that small edits reach."""
        end = self.draws + min(SHRINKING, self.budget)
        visited, before = {_key(case.tape)}, None
        while case is not before:
            before, position = case, -1
            while position < len(case.tape) and self.draws < end:
                for tape in _simplifications(case.tape, position):
                    rival = self._try(tape, confirmed=confirmed)
                    clear = rival.outcome.status == "violated" and rival.outcome.score >= min(
                        case.outcome.score, 1e-6
                    )
                    if clear and len(rival.tape) <= len(case.tape) and _key(rival.tape) not in visited:
                        visited.add(_key((case := rival).tape))
                        break
                position += 1
        return case


def _leaders(pool: list[Case], goal: int) -> list[Case]:
    """One case for each score, the highest first."""
    distinct = {round(case.score(goal), 9): case for case in pool}
    return [distinct[score] for score in sorted(distinct, reverse=True)]


def _magnitude(tape: Tape) -> float:
    return max((abs(choice.value) for choice in tape if isinstance(choice.low, float)), default=0)


def _key(tape: Tape) -> tuple[Any, ...]:
    return tuple(choice.value for choice in tape)


def _extrapolate(old: Tape, new: Tape) -> Tape:
    """Twice the step from `old` to `new` again."""
    if len(old) != len(new):
        return new
    return [
        b if a.value == b.value or isinstance(b.low, bool) else b.at(_onward(a.value, b.value))
        for a, b in zip(old, new)
    ]


def _onward(a: Any, b: Any) -> Any:
    return b * (b / a) ** 2 if isinstance(b, float) and a * b > 0 and 1e-9 < b / a < 0.7 else b + 2 * (b - a)


def _simplifications(tape: Tape, position: int) -> Iterator[Tape]:
    """Edits of one choice, alone and with its equals; at position -1, of all floats at once."""
    if position < 0:
        for scale, digits in itertools.product([_magnitude(tape) or 1, 1], [1, 2]):
            yield [
                c.at(float(f"{c.value / scale:.{digits}g}")) if isinstance(c.low, float) else c for c in tape
            ]
        return
    old = tape[position]
    if old.value is True:  # in a list, this says that an element follows
        yield [*tape[:position], *tape[position + 2 :]]
    for new in choices.simpler(old):
        yield [*tape[:position], new, *tape[position + 1 :]]
        if isinstance(old.low, float) and sum(c[:3] == old[:3] for c in tape) > 1:
            yield [c.at(new.value) if c[:3] == old[:3] else c for c in tape]
