"""The cases of one search. Every stage tries its cases here, where a suspicion in floats is settled."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from mtmk_verify.properties import outcomes
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.outcomes import FLOOR, Inputs, Outcome, Status
from mtmk_verify.properties.probability import Stream
from mtmk_verify.properties.rigorous import confirmation
from mtmk_verify.properties.search import drawing, stability, tape
from mtmk_verify.properties.search.drawing import Player
from mtmk_verify.properties.search.tape import HUGE, Tape

GOALS = 4  # comparisons of one claim that are climbed apart, so that a tight one does not hide the others
RIGOROUS_COST = 4  # what a confirmation takes from the budget, in cases
LONG_RUN, MOST_WASTED = 10**4, 3 * 10**5  # steps of a rigorous run, and of all long ones that confirm nothing
ALWAYS = 25  # suspicions of one kind that are all looked into; later ones are sampled
THINNING = 1.25  # each that is sampled comes this many times later than the last
LARGER = 4  # a violation this many times any that rounding explained, at its scale, is always looked into


@dataclass(frozen=True)
class Case:
    tape: Tape
    inputs: Inputs
    outcome: Outcome
    stream: Stream = Stream()  # noqa: RUF009
    reach: float = HUGE
    targets: tuple[float, ...] = ()  # what the claim gave to Hypothesis's `target`

    def part(self, goal: int) -> Outcome:
        return max(self.outcome.parts[goal::GOALS], key=lambda part: part.score, default=Outcome("vacuous"))

    def score(self, goal: int) -> float:
        """How high the case stands for a goal. Goals past `GOALS` are the claim's own targets."""
        if self.outcome.status != "satisfied":
            return -math.inf
        if goal >= GOALS:
            return self.targets[goal - GOALS] if goal - GOALS < len(self.targets) else -math.inf
        return self.part(goal).score


class Found(Exception):
    """Ends a search at a confirmed violation."""

    def __init__(self, case: Case) -> None:
        self.case = case


class Trials:
    def __init__(self, claim: Claim, seed: int, targets: dict[str, float]) -> None:
        assert claim.body
        self.body, self.strategies = claim.body, claim.strategies
        self.rng = Random(f"{seed} {claim.id}")
        self.cases: dict[int, Case] = {}
        self.spent = 0
        self.longest = math.inf  # the tape that is still of interest
        self.caps: dict[str, str] = {}
        self.tied = 0  # violations in floats that were put down to rounding with no rigorous run
        self._targets, self._is_overlooking = targets, False
        self._wasted, self._blocked = 0, Outcome("unconfirmed")
        self._met: Counter[object] = Counter()
        self._explained: dict[object, float] = {}  # by scale, the largest violation that was rounding
        self._unexplained: dict[object, Outcome] = {}

    @property
    def counts(self) -> Counter[Status]:
        return Counter(case.outcome.status for case in self.cases.values())

    def ranked(self, status: Status = "satisfied") -> list[Case]:
        """The cases with that status, the tightest first."""
        chosen = (case for case in self.cases.values() if case.outcome.status == status)
        return sorted(chosen, key=lambda case: -case.outcome.score)

    def goals(self) -> list[int]:
        satisfied = self.ranked()
        return [goal for goal in range(2 * GOALS) if any(case.score(goal) > FLOOR for case in satisfied)]

    def leaders(self, goal: int, cases: list[Case] | None = None) -> list[Case]:
        """One case for each score, the highest first."""
        pool = [c for c in self.ranked() if tape.length(c.tape) <= self.longest] if cases is None else cases
        distinct = {round(case.score(goal), 9): case for case in pool}
        return [distinct[score] for score in sorted(distinct, reverse=True)]

    def in_floats(self, source: Tape | Player, rounds: int = 1) -> Case:
        """A case as floats see it. It is not recorded."""
        self.spent += 1
        player = source if isinstance(source, Player) else Player(source, self.rng)
        inputs = player.arguments(self.strategies)
        self.caps |= player.caps
        if inputs is None or (self.longest < math.inf and tape.length(player.played) > self.longest):
            return Case(player.played, {}, Outcome("rejected"))
        stream = Stream(self.rng.getrandbits(52), rounds)
        self._targets.clear()
        outcome = outcomes.estimate(self.body, inputs, stream)
        return Case(player.played, inputs, outcome, stream, player.reach, tuple(self._targets.values()))

    def probe(self, source: Tape | Player, keep: bool = True) -> Case:
        """Try a case, and record it if asked to or if it is a cause for doubt. Raises `Found`."""
        case = self.in_floats(source)
        if self._is_overlooking:
            case.outcome.status = "satisfied" if case.outcome.status == "violated" else case.outcome.status
            return case
        if case.outcome.status in ("violated", "error"):
            known = self.cases.get(tape.key(case.tape))
            if known and known.outcome.status != "violated" and not case.outcome.sample:
                return known
            return self.record(self._settled(case))
        return self.record(case, replace=False) if keep else case

    @contextlib.contextmanager
    def overlooking(self) -> Iterator[None]:
        """Inside, a violation is only a high score, and nothing is recorded."""
        self._is_overlooking, cases = True, dict(self.cases)
        try:
            yield
        finally:
            self._is_overlooking, self.cases = False, cases

    def record(self, case: Case, replace: bool = True) -> Case:
        if replace or tape.key(case.tape) not in self.cases:
            self.cases[tape.key(case.tape)] = case
        if case.outcome.status == "violated":
            raise Found(case)
        return self.cases[tape.key(case.tape)]

    def maker(self, case: Case) -> confirmation.Maker:
        return drawing.replayed(self.strategies, case.tape, case.inputs, case.reach)

    def confirmed(self, case: Case) -> Case:
        """The case with its rigorous outcome, which may be `unconfirmed`."""
        if case.outcome.rigorous or case.outcome.sample:
            return case
        if self._wasted > MOST_WASTED:
            return replace(case, outcome=self._blocked)
        self.spent += RIGOROUS_COST
        outcome = confirmation.confirm(self.body, self.maker(case), case.outcome)
        if outcome.status == "unconfirmed" and outcome.steps > LONG_RUN:
            self._wasted, self._blocked = self._wasted + outcome.steps, outcome
        return replace(case, outcome=outcome)

    def redo(self, case: Case) -> Case:
        """Replace the outcome in floats by a rigorous one, if there is one. Raises `Found`."""
        exact = self.confirmed(case)
        if exact.outcome.status != "unconfirmed":
            return self.record(exact)
        if exact.outcome.detail == confirmation.DISAGREEMENT:
            return self.record(exact)
        return case

    def _is_due(self, kind: object) -> bool:
        self._met[kind] += 1
        count = self._met[kind]
        return count <= ALWAYS or int(math.log(count, THINNING)) > int(math.log(count - 1, THINNING))

    def _settled(self, case: Case) -> Case:
        floats = case.outcome
        if floats.sample:
            return case
        if floats.status == "error":
            kind = re.sub(r"(?<!line )\b[\d.]+(e[-+]?\d+)?", "", floats.detail)
            if not self._is_due(kind):
                return case if kind in self._unexplained else replace(case, outcome=Outcome("skipped"))
            if (redone := self.confirmed(case)).outcome.status != "unconfirmed":
                return redone
            self._unexplained[kind] = floats
            return case
        sizes = tape.magnitude(case.tape), abs(floats.lhs), abs(floats.rhs)
        scale = floats.relation, *(size and int(math.log10(size) // 4) for size in sizes)
        tie = floats.relation in "<>" and floats.gap == 0 and self._met["violated"] < 8 * ALWAYS
        if not (self._is_due("violated") or tie or abs(floats.gap) > self._explained.get(scale, -1)):
            known = self._unexplained.get(scale)
            return replace(
                case,
                outcome=replace(floats, status="unconfirmed", detail=known.detail)
                if known
                else outcomes.tied(floats),
            )
        self._explained[scale] = max(self._explained.get(scale, 0), LARGER * abs(floats.gap))
        exact = self.confirmed(case).outcome
        if exact.status == "violated":
            return replace(case, outcome=exact)
        kind = stability.classify(self, case)
        if exact.status != "unconfirmed":
            plain = kind != "suspect" or exact.status != "satisfied" or exact.trusted
            if plain or confirmation.rounding_explains(self.body, self.maker(case), floats) is not False:
                return replace(case, outcome=exact)
            exact, kind = Outcome("unconfirmed", detail=confirmation.DISAGREEMENT), "unconfirmed"
        if kind == "rounding" and floats.relation not in "<>":
            self.tied += 1
            return replace(case, outcome=outcomes.tied(floats))
        detail = (
            "it gives another result each time; draw a seed as an argument"
            if kind == "flaky"
            else exact.detail
        )
        self._unexplained[scale] = doubt = replace(floats, detail=detail)
        doubt.status = "suspect" if kind == "suspect" else "unconfirmed"
        return replace(case, outcome=doubt)
