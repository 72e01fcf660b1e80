"""Drive Hypothesis's strategies from a tape of choices that the search can edit.

A strategy turns primitive choices (booleans, integers, floats) into a value. Whatever is on the tape, the
value is one the strategy could have drawn, so editing the tape never leaves its domain. Hypothesis's own
source of choices is not used: it depends on the constants in whichever modules happen to be imported.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from hypothesis.control import BuildContext
from hypothesis.errors import StopTest, UnsatisfiedAssumption
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.conjecture.providers import PrimitiveProvider
from hypothesis.strategies import SearchStrategy

MANY = 10**9  # how far an unbounded range of integers is explored
HUGE = 1e30  # the same for floats; its inverse is how near they come to zero


class Choice(NamedTuple):
    value: Any  # bool, int or float
    low: Any
    high: Any
    argument: str

    def at(self, value: float) -> "Choice":
        """This choice, moved to the nearest permitted `value`."""
        if isinstance(self.low, float):
            value = (
                float(f"{value:.9g}") if abs(value) >= min(1 / HUGE, (self.high - self.low) / HUGE) else 0.0
            )
        return self._replace(value=type(self.low)(min(max(value, self.low), self.high)))


Tape = Sequence[Choice]


class _Player(PrimitiveProvider):
    """Plays the choices recorded for each argument, then random ones, and records what it played."""

    def __init__(self, tape: Tape, rng: Random, smallness: float) -> None:
        super().__init__(None)
        self.rng, self.smallness, self.argument = rng, smallness, ""
        self.played: list[Choice] = []
        self.waiting: dict[tuple[str, type], list[Any]] = {}
        for choice in reversed(tape):
            self.waiting.setdefault((choice.argument, type(choice.low)), []).append(choice.value)
        self.style = rng.choice(_STYLES)

    def play(self, low: Any, high: Any, p: float = 0.5) -> Any:
        if queue := self.waiting.get((self.argument, type(low))):
            choice = Choice(min(max(queue.pop(), low), high), low, high, self.argument)
        else:
            choice = Choice(low, low, high, self.argument)
            if isinstance(low, bool):
                choice = choice.at(self.rng.random() < p * (1 - self.smallness / 2))
            elif isinstance(low, int) and self.rng.random() < self.smallness:
                choice = choice.at(min(max(0, low), high) + self.rng.randrange(3))
            else:
                choice = fresh(choice, self.rng, self.rng.choice(self.style))
        self.played.append(choice)
        return choice.value

    def draw_boolean(self, p: float = 0.5) -> bool:
        return self.play(p >= 1, p > 0, p)

    def draw_integer(self, min_value: int | None = None, max_value: int | None = None, **_: Any) -> int:
        low = min(max_value or 0, 0) - MANY if min_value is None else min_value
        return self.play(int(low), int(max(low, 0) + MANY if max_value is None else max_value))

    def draw_float(
        self, *, min_value: float = -math.inf, max_value: float = math.inf, **limits: Any
    ) -> float:
        low, high = float(min_value), float(max_value)
        # An open end at zero arrives as the least float, and no end as the largest or infinity.
        low = (
            min(-HUGE, 2 * high)
            if low < -1.79e308
            else min(1 / HUGE, high / HUGE)
            if 0 < low < 3e-308
            else low
        )
        high = (
            max(HUGE, 2 * low)
            if high > 1.79e308
            else max(-1 / HUGE, low / HUGE)
            if -3e-308 < high < 0
            else high
        )
        value = self.play(low, high)
        return value if abs(value) >= limits["smallest_nonzero_magnitude"] or not low <= 0 <= high else 0.0

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 16) -> str:
        size = self.play(min_size, min(max_size, min_size + 16)) if len(intervals) else 0
        return "".join(chr(intervals[self.play(0, len(intervals) - 1)]) for _ in range(size))

    def draw_bytes(self, min_size: int = 0, max_size: int = 16) -> bytes:
        return bytes(self.play(0, 255) for _ in range(self.play(min_size, min(max_size, min_size + 16))))


def draw(
    strategies: Mapping[str, SearchStrategy[Any]], tape: Tape, rng: Random, smallness: float = 0.0
) -> tuple[dict[str, Any] | None, Tape]:
    """The arguments that `tape` gives (None if a filter refuses them), and the tape as it was played."""
    player = _Player(tape, rng, smallness)
    data = ConjectureData(random=rng, provider=player)
    inputs = {}
    try:
        with BuildContext(data, wrapped_test=draw):
            for player.argument, strategy in strategies.items():
                inputs[player.argument] = data.draw(strategy)
    except (StopTest, UnsatisfiedAssumption):
        return None, player.played
    return inputs, player.played


# Each case draws its numbers in one style, so that all-generic and all-extreme cases both occur.
_STYLES = [
    ["uniform"],
    ["uniform"],
    ["moderate"],
    ["round", "end"],
    ["uniform", "moderate", "wide", "round", "end"],
]
_STYLES += [["uniform", "wide"], _STYLES[-1]]


def fresh(choice: Choice, rng: Random, kind: str) -> Choice:
    """A new value for `choice`."""
    low, high = choice.low, choice.high
    whole = isinstance(low, int)
    if kind == "end":
        return choice._replace(value=rng.choice([low, high]))
    if whole and (high - low <= 8 or (kind == "uniform" and MANY not in (high, -low))):
        return choice.at(rng.randint(low, high))
    if kind == "uniform" and not whole and HUGE not in (high, -low):
        share = rng.random()
        return choice.at(low * (1 - share) + high * share)
    if kind == "round":
        size = rng.choice([0, 1, 1, 2, 3, 0.5, 10])
    elif kind == "wide":
        top = math.log10(max(abs(low), abs(high), 1 / HUGE))
        size = 10 ** rng.uniform(0 if whole else math.log10(low) if low > 1e-20 else min(top, 0) - 9, top)
    else:
        size = 10 ** rng.uniform(0 if whole else -1.5, 2 if whole else 1)
    offsets = [sign * size for sign in (1, -1)]
    inside = [x for x in offsets if low <= x <= high] or [
        x for x in (low + size, high - size) if low <= x <= high
    ]
    return (
        choice.at(rng.choice(inside))
        if inside
        else fresh(choice, rng, "end" if kind == "uniform" else "uniform")
    )


def constants(function: Any) -> list[float]:
    """The numbers written in a function: its branches and poles tend to lie there."""
    written = getattr(getattr(function, "__code__", None), "co_consts", ())
    return [x for x in written if type(x) in (int, float) and abs(x) < HUGE and x not in (0, 1, 2)]


def with_constant(tape: Tape, numbers: Sequence[float], rng: Random) -> Tape:
    """`tape` with one choice at, or just beside, one of the numbers."""
    i, number = rng.randrange(len(tape)), rng.choice(numbers) * rng.choice([1, 1, 1 + 1e-6, 1 - 1e-6])
    return [*tape[:i], tape[i].at(number), *tape[i + 1 :]]


def step(choice: Choice, rng: Random, size: float, scale: float) -> Choice:
    """`choice` moved at random by about `size`, relative to its own value or to the `scale` of its like."""
    move = rng.gauss(0, size)
    span = choice.high - choice.low
    if not isinstance(choice.low, float):
        jump = round(move * max(abs(choice.value), 1)) if span > 8 else 0
        return choice.at(choice.value + (jump or rng.choice([-1, 1])))
    if choice.value and rng.random() < 0.3:
        return choice.at(choice.value * math.exp(3 * move))
    return choice.at(
        choice.value + move * min(span, 3 * (scale if scale and rng.random() < 0.8 else max(scale, 1)))
    )


def simpler(choice: Choice) -> Iterator[Choice]:
    """Plainer values than that of `choice`, the plainest first."""
    if isinstance(choice.low, float):
        rounded = [float(f"{choice.value:.{digits}g}") for digits in (1, 2, 3, 5)]
        ladder = [x for x in (0.0, 1.0, -1.0, 2.0, 0.5, -0.5, *rounded) if choice.low <= x <= choice.high]
    else:
        origin = choice.at(0).value
        distance = choice.value - origin
        shifts = sorted({0, 1, 2, *(abs(distance) * k // 8 for k in (1, 4, 6, 7)), abs(distance) - 1})
        ladder = [
            origin + (shift if distance > 0 else -shift) for shift in shifts if 0 <= shift < abs(distance)
        ]
    for value in dict.fromkeys(ladder):
        if value == choice.value:
            return
        yield choice.at(value)
