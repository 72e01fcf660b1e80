"""From a tape of choices to the arguments of a claim: in floats, or again with no rounding."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments, strategies
from mtmk_verify.properties.comparisons import Rejected
from mtmk_verify.properties.outcomes import Inputs
from mtmk_verify.properties.rigorous import foreign
from mtmk_verify.properties.rigorous.confirmation import Maker
from mtmk_verify.properties.rigorous.numbers import Real, numbers
from mtmk_verify.properties.rigorous.run import Rigorous
from mtmk_verify.properties.search import adapter, domains, tape
from mtmk_verify.properties.search.domains import Strategy
from mtmk_verify.properties.search.tape import HUGE, KINDS, Choice, Tape

LONGEST_LIST = 100  # past its least length, for a list with no largest
MOST_ENTRIES = 10**6  # in one array
DEEPEST = 60  # strategies within strategies
RETRIES = 5  # of a new value that a filter refuses
# Each case draws its numbers in one style, so that all-generic and all-extreme cases both occur.
STYLES = [["uniform"], ["uniform"], ["moderate"], ["round", "end"], ["uniform", "wide"], [*KINDS], [*KINDS]]
Strategies = Mapping[str, Strategy]


class Player:
    """Plays the choices on a tape, makes new ones where it has none, and records what it played."""

    def __init__(
        self,
        given: Tape,
        rng: Random | None = None,  # without one, a new choice is the least
        smallness: float = 0.0,  # the chance that a new integer is small; if negative, that it is the largest
        style: list[str] | None = None,
        reach: float = HUGE,
    ) -> None:
        self.given, self.rng, self.smallness, self.reach = given, rng, smallness, reach
        self.style = style or (rng.choice(STYLES) if rng else [])
        self.played: Tape = {}
        self.caps: dict[str, str] = {}  # by place, where a range with no end was cut short
        self._shared: dict[Any, Any] = {}
        self._place, self._count = "", 0

    def arguments(self, strategies: Strategies) -> Inputs | None:
        """The arguments, or None if a filter refuses them."""
        try:
            return {name: self.argument(name, strategy) for name, strategy in strategies.items()}
        except (UnsatisfiedAssumption, Rejected):
            return None

    def argument(self, name: str, strategy: Strategy) -> Any:
        return self._draw_at(name, strategy)

    def draw(self, strategy: Strategy, label: Any = None) -> Any:
        self._count += 1
        return self._draw_at(f"{self._place}.{self._count}", strategy)

    def choose(self, low: Any, high: Any, p: float = 0.5) -> Any:
        """One choice of a strategy that only Hypothesis can draw from."""
        self._count += 1
        place = f"{self._place}.{self._count}"
        if isinstance(low, float):
            return self._play(place, *self._float_range(place, domains.Floats(low, high)))
        return self._play(place, *self._integer_range(place, low, high), p=p)

    # A rigorous replay overrides these four.

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def floats(self, x: Any, low: float, high: float) -> Any:
        return x

    def constant(self, x: Any) -> Any:
        return x

    def exactly(self, make: Callable[[], Any]) -> Any:
        return make()

    def _draw_at(self, place: str, strategy: Strategy) -> Any:
        if place.count(".") > DEEPEST:
            raise Rejected
        outer = self._place, self._count
        self._place, self._count = place, 0
        try:
            return self._value(place, adapter.describe(strategy))
        finally:
            self._place, self._count = outer

    def _value(self, place: str, domain: domains.Domain) -> Any:
        match domain:
            case domains.Named(name="arrays", arguments={"shape": shape, "low": low, "high": high}):
                if not low <= high:
                    raise InputError(f"arrays: low = {low} is above high = {high}.")
                bounds = domains.Floats(float(low), float(high))
                return self._floats(place, bounds, strategies.sizes(self.draw, shape))  # type: ignore[arg-type]
            case domains.Named(name="scales"):
                low, high = strategies.scale_range(**domain.arguments)
                x = self._play(place, low, high, spread=True)
                return self.floats(x, low, high) if isinstance(x, float) else x
            case domains.Floats():
                return self._floats(place, domain, None)
            case domains.Integers(low, high):
                return self._play(place, *self._integer_range(place, low, high))
            case domains.Shared(base, key):
                if key not in self._shared:
                    self._shared[key] = self._draw_at(
                        f"{key} " if isinstance(key, str) else f"{place}.", base
                    )
                return self._shared[key]
            case domains.Named():
                return self.exactly(lambda: domain.function(self.draw, **domain.arguments))
            case domains.Booleans():
                return self._play(place, False, True)
            case domains.Sampled(elements):
                return self.constant(elements[self._index(place, elements)])
            case domains.OneOf(options):
                index = self._index(place, options)
                return self._draw_at(f"{place}.{index}", options[index])
            case domains.Tuples(parts):
                return tuple(map(self.draw, parts))
            case domains.Lists(element, least, most):
                if most is None:
                    self.caps[f"{place}.length"] = f"length {least + LONGEST_LIST}"
                count = self._play(f"{place}.length", least, least + LONGEST_LIST if most is None else most)
                entries = self._many(place, element, (count,))
                return entries if isinstance(entries, list) else entries.tolist()
            case domains.Arrays(element, shape, dtype):
                entries = np.reshape(self._many(place, element, shape), shape)
                return entries if entries.dtype == object else entries.astype(dtype)
            case domains.Mapped(base, function):
                return self._until_accepted(lambda: self.call(function, self._draw_at(f"{place}.", base)))
            case domains.Filtered(base, conditions):
                return self._until_accepted(
                    lambda: self._filtered(self._draw_at(f"{place}.", base), conditions)
                )
            case domains.FlatMapped(base, function):
                return self.draw(self.call(function, self.draw(base)))
            case domains.Builds(target, args, kwargs):
                return self.call(
                    target, *map(self.draw, args), **{k: self.draw(x) for k, x in kwargs.items()}
                )
            case domains.Composite(function, args, kwargs):
                return self.call(function, _Draw(self), *self.constant(args), **self.constant(kwargs))
            case domains.Opaque(strategy):
                return self.constant(adapter.draw_opaque(strategy, self))

    def _index(self, place: str, options: Sequence[Any]) -> int:
        return self._play(place, 0, len(options) - 1) if len(options) > 1 else 0

    def _many(self, place: str, element: Strategy, shape: tuple[int, ...]) -> Any:
        if isinstance(domain := adapter.describe(element), domains.Floats):
            return self._floats(place, domain, shape)
        return [self.draw(element) for _ in range(math.prod(shape))]

    def _filtered(self, x: Any, conditions: Sequence[Callable[[Any], Any]]) -> Any:
        if not all(self.call(condition, x) for condition in conditions):
            raise Rejected
        return x

    def _until_accepted(self, make: Callable[[], Any]) -> Any:
        """New choices may be made again. Those from the tape stand, so that an edit has one outcome."""
        before = len(self.played)
        for _ in range(RETRIES if self.rng and not self.given else 0):
            try:
                return make()
            except (UnsatisfiedAssumption, Rejected):
                for place in list(self.played)[before:]:
                    if not place.partition(".")[0].endswith(" "):  # a shared size stays
                        del self.played[place]
        return make()

    def _integer_range(self, place: str, low: int | None, high: int | None) -> tuple[int, int]:
        if low is None or high is None:
            self.caps[place] = f"{HUGE:g}"
        least = min(high or 0, 0) - int(self.reach) if low is None else low
        return least, max(least, 0) + int(self.reach) if high is None else high

    def _float_range(self, place: str, domain: domains.Floats) -> tuple[float, float]:
        low, high = max(domain.low, -math.inf), domain.high
        if math.isinf(low) or math.isinf(high):
            self.caps[place] = f"{HUGE:g}"
            low, high = (
                min(-self.reach, 2 * high) if math.isinf(low) else low,
                max(self.reach, 2 * low) if math.isinf(high) else high,
            )
        if (domain.open_low and not low) or (domain.open_high and not high):
            self.caps.setdefault(place, f"{1 / HUGE:g} from zero")
        if domain.open_low:
            low = math.nextafter(low, math.inf) if low else min(1, high) / self.reach
        if domain.open_high:
            high = math.nextafter(high, -math.inf) if high else max(-1, low) / self.reach
        return low, high

    def _floats(self, place: str, domain: domains.Floats, shape: tuple[int, ...] | None) -> Any:
        x = self._play(place, *self._float_range(place, domain), shape=shape)
        ends = (math.nan if domain.open_low else domain.low, math.nan if domain.open_high else domain.high)
        return self.floats(x if shape is None else x.copy(), *ends)

    def _play(
        self,
        place: str,
        low: Any,
        high: Any,
        shape: tuple[int, ...] | None = None,
        spread: bool = False,
        p: float = 0.5,
    ) -> Any:
        choice, old = Choice(low, low, high, spread), self.given.get(place)
        if old is None or isinstance(old.value, np.ndarray) != (shape is not None):
            choice = self._new(choice, shape, p)
        elif shape is not None and old.value.shape != shape:  # the entries that still fit are kept
            choice = self._new(choice, shape, p)
            if old.value.ndim == len(shape):
                common = tuple(slice(min(pair)) for pair in zip(shape, old.value.shape))
                choice.value[...] *= self.rng.choice([1, 0.01]) if self.rng else 0
                choice.value[common] = old.value[common]
            choice = choice.at(choice.value)
        else:
            choice = (
                old
                if old.low == low and old.high == high and type(old.low) is type(low)
                else choice.at(old.value)
            )
        self.played[place] = choice
        return choice.value

    def _new(self, choice: Choice, shape: tuple[int, ...] | None, p: float) -> Choice:
        rng = self.rng
        if shape is not None:
            if math.prod(shape) > MOST_ENTRIES:
                raise InputError(f"an array of shape {shape} has more than {MOST_ENTRIES:,} entries")
            return choice.at(tape.fresh_array(choice, shape, rng, self.style) if rng else np.zeros(shape))
        if rng is None:
            return choice
        if isinstance(choice.low, bool):
            return choice.at(rng.random() < p * (1 - max(self.smallness, 0) / 2))
        if not choice.is_continuous and rng.random() < abs(self.smallness):
            if self.smallness > 0:
                return choice.at(choice.at(0).value + rng.randrange(3))
            if choice.high - choice.low <= LONGEST_LIST:
                return choice.at(choice.high)
        return choice._replace(value=tape.fresh(choice, rng, rng.choice(self.style)))


class _Draw:
    """The `draw` that a composite strategy is given."""

    is_primitive = True

    def __init__(self, player: Player) -> None:
        self.player = player

    def __call__(self, strategy: Strategy, label: Any = None) -> Any:
        return self.player.draw(strategy)

    __call__.is_primitive = True  # type: ignore[attr-defined]


class _Replay(Player):
    """Draws the same case again inside a rigorous run, so that what a strategy computes is not rounded."""

    def __init__(self, given: Tape, run: Rigorous, reach: float) -> None:
        super().__init__(given, reach=reach)
        self.run, self.plain = run, False

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs) if self.plain else self.run.call(function, *args, **kwargs)

    def floats(self, x: Any, low: float, high: float) -> Any:
        if self.plain:
            return x
        exact = np.asarray(numbers(x))
        for end, inward in (low, 1), (high, -1):
            if math.isfinite(end):  # an end such as √2 was rounded, perhaps outwards
                reach = abs(end) * 2.0**-48
                true = foreign.written(end)
                exact[np.abs(x - end) <= reach] = Real.of(end + inward * reach) if true is None else true
        return exact if isinstance(x, np.ndarray) else exact[()]

    def constant(self, x: Any) -> Any:
        return x if self.plain else self.run.outer(x)

    def exactly(self, make: Callable[[], Any]) -> Any:
        plain, self.plain = self.plain, True
        try:
            made = make()
        finally:
            self.plain = plain
        return made if plain else arguments.convert(made, lambda x: Real.of(Fraction(x)))


def replayed(strategies: Strategies, given: Tape, inputs: Inputs, reach: float = HUGE) -> Maker:
    """The arguments on a tape, for a rigorous run. One that cannot be redone is trusted as in `inputs`."""

    def make(run: Rigorous) -> Inputs:
        player, made = _Replay(given, run, reach), {}
        for name, strategy in strategies.items():
            with run.attempt():
                made[name] = player.argument(name, strategy)
            if name not in made:
                made[name] = run.trust(inputs[name], f"the floats of the strategy for {name}", written=False)
        return made

    return make
