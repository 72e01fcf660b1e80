"""Cases that need no guide: random ones, all those of a small domain, and those far out."""

import ast
import contextlib
import inspect
import math
import textwrap

import numpy as np

from mtmk_verify.properties.claims import Body
from mtmk_verify.properties.search import tape
from mtmk_verify.properties.search.drawing import Player
from mtmk_verify.properties.search.tape import HUGE, Tape
from mtmk_verify.properties.search.trials import Trials

MIN_VALID = 20  # cases that must meet the hypotheses, unless the domain is smaller
PATIENCE = 5  # times the budget, where hypotheses are seldom met
FAR = 1e60, 1e150, 1e300


def sample(trials: Trials, budget: float, small_first: bool = True) -> None:
    """Random cases."""
    rng, numbers, valid = trials.rng, _constants(trials.body), 0
    wanted = max(budget / 3, MIN_VALID) if small_first else 0
    for drawn in range(math.ceil(max(PATIENCE * wanted * 3, budget))):
        if drawn >= budget and valid >= wanted:
            return
        smallness = -0.7 if rng.random() < 0.05 else max(0.1, small_first - 2 * drawn / budget)
        case = trials.probe(Player({}, rng, smallness))
        valid += case.outcome.status == "satisfied"
        if numbers and case.tape and rng.random() < 0.15:
            place, choice = rng.choice(list(case.tape.items()))
            number = rng.choice(numbers) * rng.choice([1, 1, 1, 1, -1, 1 + 1e-6, 1 - 1e-6])
            if not isinstance(choice.value, np.ndarray):
                trials.probe(case.tape | {place: choice.at(number)})
            elif choice.value.size:
                trials.probe(case.tape | {place: choice.with_entry(rng.randrange(choice.value.size), number)})


def _constants(body: Body) -> list[float]:
    """The numbers written in a function: its branches and poles tend to lie there."""
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        function = ast.parse(textwrap.dedent(inspect.getsource(body))).body[0]
        nodes = [node for part in getattr(function, "body", [function]) for node in ast.walk(part)]
        written = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return [x for x in written if isinstance(x, int | float) and abs(x) < HUGE and x not in (0, 1, 2)]
    return []


def enumerate_cases(trials: Trials, limit: int) -> bool:
    """If every choice is discrete, try the `limit` smallest cases. Says whether those were all."""
    tapes = [case.tape for case in trials.cases.values()]
    if any(map(tape.dimension, tapes)):
        return False
    ranges = max(
        ([c.high - c.low + 1 for c in each.values() if not c.is_continuous] for each in tapes), key=math.prod
    )
    width = max(ranges, default=1)
    while width > 2 and math.prod(min(each, width) for each in ranges) > limit:
        width = min(math.floor(width * 0.95), limit)
    whole, current = width == max(ranges, default=1), Tape()
    for _ in range(limit):
        player = _Least(current, width)
        played = list(trials.probe(player).tape.items())
        whole &= not (tape.dimension(player.played) or player.is_cut)
        while played and (played[-1][1].is_continuous or played[-1][1].value >= player.last[played[-1][0]]):
            played.pop()
        if not played:
            return whole
        place, choice = played.pop()
        current = dict(played) | {place: choice.at(choice.value + 1)}
    return False


class _Least(Player):
    """Keeps each integer to the `width` values nearest to zero, and starts from the least of them."""

    def __init__(self, given: Tape, width: int) -> None:
        super().__init__(given)
        self.width, self.is_cut = width, False
        self.last: dict[str, int] = {}

    def _play(self, place: str, low: int, high: int, *args: object, **options: object) -> object:  # type: ignore[override]
        if not isinstance(low, float):
            first = max(low, min(-(self.width // 2), high - self.width + 1))
            self.last[place] = min(high, first + self.width - 1)
            self.is_cut |= high - low >= self.width
            self.given.setdefault(place, tape.Choice(type(low)(first), low, high))
        return super()._play(place, low, high, *args, **options)  # type: ignore[arg-type]


def go_far(trials: Trials) -> None:
    """Where a range has no end, try a few floats beyond those searched. Only a refutation there counts."""
    for case in trials.ranked()[:3]:
        for place in [place for place in case.tape if place in trials.caps]:
            choice = case.tape[place]
            for reach in FAR if choice.is_continuous or choice.magnitude > HUGE / 1e10 else ():
                small = choice.magnitude < 1
                value = np.sign(choice.value) * (1 / reach if small else reach)
                edited = case.tape | {place: choice._replace(value=value, low=math.nan)}
                far = trials.in_floats(Player(edited, trials.rng, reach=reach))
                if far.outcome.status in ("violated", "error", "underflow"):
                    exact = trials.confirmed(far)
                    if exact.outcome.status == "violated":
                        trials.record(exact)
