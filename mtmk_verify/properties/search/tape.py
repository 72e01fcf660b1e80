"""The choices behind a case, and the ways in which the search edits them.

A strategy turns choices (booleans, integers, floats and arrays of floats) into a value. Whatever is on the
tape, that value is one the strategy could have drawn, so editing the tape never leaves the domain.
"""

import math
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np

HUGE = 1e30  # how far a range with no end is searched; its inverse is how near floats come to zero
FEW = 8  # a range of integers this narrow has no scale
KINDS = "uniform", "moderate", "wide", "round", "end"


class Choice(NamedTuple):
    value: Any  # a bool, an int, a float or an array of floats
    low: Any
    high: Any
    spread: bool = False  # whether it is drawn evenly over orders of magnitude

    @property
    def is_continuous(self) -> bool:
        return isinstance(self.low, float)

    @property
    def magnitude(self) -> float:
        return (
            float(np.abs(self.value).max(initial=0))
            if isinstance(self.value, np.ndarray)
            else abs(self.value)
        )

    def at(self, value: Any) -> "Choice":
        """This choice, moved to the nearest permitted `value`."""
        low, high = self.low, self.high
        if isinstance(value, np.ndarray):
            value = np.minimum(np.maximum(value, low), high)
        else:
            value = type(low)(min(max(value if self.is_continuous else round(value), low), high))
        return Choice(value, low, high, self.spread)

    def entry(self, index: Any) -> "Choice":
        return self._replace(value=float(self.value.flat[index]))

    def with_entry(self, index: Any, value: float) -> "Choice":
        edited = self.value.copy()
        edited.flat[index] = value
        return self.at(edited)


Tape = dict[str, Choice]  # by the place in the strategies where each is drawn


def key(tape: Tape) -> int:
    values = (choice.value for choice in tape.values())
    return hash(tuple((x.shape, x.tobytes()) if isinstance(x, np.ndarray) else repr(x) for x in values))


def length(tape: Tape) -> int:
    return sum(getattr(choice.value, "size", 1) for choice in tape.values())


def dimension(tape: Tape) -> int:
    """The number of continuous choices."""
    return length({place: c for place, c in tape.items() if c.is_continuous and c.low < c.high})


def magnitude(tape: Tape) -> float:
    return max((choice.magnitude for choice in tape.values() if choice.is_continuous), default=0.0)


def fresh(choice: Choice, rng: Random, kind: str) -> Any:
    """A new number for `choice`, of one of the `KINDS`."""
    low, high = choice.low, choice.high
    whole, endless = not choice.is_continuous, max(high, -low) >= HUGE
    if kind == "end":
        return rng.choice([low, high, low, high, min(max(type(low)(0), low), high)])
    if whole and (high - low <= FEW or (kind == "uniform" and not (endless or choice.spread))):
        return type(low)(rng.randint(low, high))
    if choice.spread and kind != "round":
        return choice.at(math.exp(rng.uniform(math.log(low), math.log(high)))).value
    if kind == "uniform" and not endless:
        return choice.at(low + (high - low) * rng.random()).value
    if kind == "round":
        size = rng.choice([0, 1, 1, 2, 3, 0.5, 10])
    elif kind == "wide":
        top = math.log10(max(abs(low), abs(high), 1 / HUGE))
        size = 10 ** rng.uniform(0 if whole else math.log10(low) if low > 1e-20 else min(top, 0) - 9, top)
    else:
        size = 10 ** rng.uniform(0 if whole else -1.5, 2 if whole else 1)
    inside = [x for x in (size, -size) if low <= x <= high]
    if inside := inside or [x for x in (low + size, high - size) if low <= x <= high]:
        value = choice.at(rng.choice(inside)).value
        # A huge integer made from a float would always be even.
        return choice.at(value + rng.randrange(4096)).value if whole and abs(value) > 2**53 else value
    return fresh(choice, rng, "end" if kind == "uniform" else "uniform")


def fresh_array(choice: Choice, shape: tuple[int, ...], rng: Random, style: list[str]) -> np.ndarray:
    """A new array. Extremes often have a pattern, so some are constant, sorted, sparse or decaying."""
    size, pattern = math.prod(shape), rng.random() if style != ["uniform"] else 1.0
    bulk = np.random.default_rng(rng.getrandbits(64)) if size > FEW or pattern < 0.25 else None
    if bulk and style == ["uniform"] and max(choice.high, -choice.low) < HUGE:
        return bulk.uniform(choice.low, choice.high, shape)
    values = np.array([fresh(choice, rng, rng.choice(style)) for _ in range(min(size, 64))], float)
    if bulk and size > 64:
        values = bulk.choice(values, size)
    if bulk and size and pattern < 0.25:
        decay = np.arange(1, size + 1) ** -rng.choice([0.5, 1.0, rng.uniform(0, 2)])
        first, sparse = values[0] or choice.high, bulk.random(size) < 2 / size
        patterns = [
            np.full(size, first),
            np.sort(values),
            values * sparse,
            first * decay,
            first * decay[::-1],
        ]
        values = rng.choice(patterns) * ((-1) ** np.arange(size) if rng.random() < 0.15 else 1)
    return choice.at(values.reshape(shape)).value


def step(choice: Choice, rng: Random, size: float, scale: float) -> Choice:
    """A number moved at random by about `size`, relative to its own value or to the `scale` of its like."""
    move = rng.gauss(0, size)
    span = choice.high - choice.low
    if not choice.is_continuous:
        jump = round(move * min(max(abs(choice.value), 1), span)) if span > FEW else 0
        return choice.at(choice.value + (jump or rng.choice([-1, 1])))
    if choice.value and (choice.spread or (rng.random() < 0.3 and span > abs(choice.value) / 100)):
        return choice.at(choice.value * math.exp(move * (rng.choice([1, 10]) if choice.spread else 3)))
    return choice.at(
        choice.value + move * min(span, 3 * (scale if scale and rng.random() < 0.8 else max(scale, 1)))
    )


def simpler(choice: Choice) -> Iterator[Any]:
    """Plainer numbers than that of `choice`, the plainest first."""
    if choice.is_continuous:
        rounded = [float(f"{choice.value:.{digits}g}") for digits in (1, 2, 3, 5, 8, 12)]
        ladder = [x for x in (0.0, 1.0, -1.0, 2.0, 0.5, -0.5, *rounded) if choice.low <= x <= choice.high]
    else:
        origin = choice.at(0).value
        distance = abs(choice.value - origin)
        shifts = {0, 1, 2, math.isqrt(distance), *(distance * k // 8 for k in (1, 4, 6, 7)), distance - 1}
        ladder = [origin + (s if choice.value > origin else -s) for s in sorted(shifts) if 0 <= s < distance]
    for value in dict.fromkeys(ladder):
        if value == choice.value:
            return
        yield value
