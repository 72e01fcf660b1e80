"""Where a search gets its problems from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Values = Mapping[str, Any]  # a solver's arguments, by name
Extent = Mapping[str, int]  # sizes by name, such as {"n": 12, "M": 3}
Ranges = Mapping[str, tuple[int, int]]
AGAIN = "the same data again"  # the kind of problem that finds state kept between calls


@dataclass(frozen=True)
class Specimen:
    """One problem, or several related ones that are put to a solver in turn."""

    problems: Sequence[Values]
    smaller: Callable[[], Iterator["Specimen"]]  # what to try next; the caller stops at one that fails


@dataclass(frozen=True)
class Family:
    """One kind of problem in one regime of the penalty."""

    kind: str
    regime: str
    draw: Callable[[np.random.Generator], Specimen]
    weight: float = 1  # how many times the usual number of examples it gets
    plain: bool = False  # well conditioned, so that a small error in an answer is a small misfit
    demanding: bool = False  # a correct solver may be slow on it
    patience: int = 1  # how often it is put to a solver that has declined all of the regime so far


@dataclass(frozen=True)
class Supply:
    """All that a model knows about its arguments."""

    families: Callable[[Extent], list[Family]]  # within these limits
    conform: Callable[[Values], Values]  # from a file's form to the solver's
    measure: Callable[[Values], Extent]
    limits: Extent = field(default_factory=dict)  # the largest sizes, unless the user asks for others
    defaults: Values = field(default_factory=dict)  # for keys that a file may leave out
    symbols: str = ""  # what the names of the sizes and of the data mean, for a reader


def sized(
    build: Callable[[int, Extent], Sequence[Values]], ranges: Ranges, floors: Extent
) -> Callable[[np.random.Generator], Specimen]:
    """Draw a seed and sizes for `build(seed, sizes)`. Shrinking keeps the seed and bisects each size."""

    def specimen(seed: int, sizes: Extent, floors: Extent) -> Specimen:
        def smaller() -> Iterator[Specimen]:
            low = dict(floors)
            for name, size in sizes.items():
                while low[name] < size:
                    middle = (low[name] + size) // 2
                    yield specimen(seed, {**sizes, name: middle}, dict(low))
                    low[name] = middle + 1

        return Specimen(build(seed, sizes), smaller)

    def draw(rng: np.random.Generator) -> Specimen:
        sizes = {name: int(rng.integers(low, high + 1)) for name, (low, high) in ranges.items()}
        return specimen(int(rng.integers(2**32)), sizes, floors)

    return draw


def within(ranges: Ranges, limits: Extent, floors: Extent) -> Ranges | None:
    """`ranges` cut down to `limits`, or None if a problem of this kind cannot be so small."""
    if any(limits[name] < floors[name] for name in ranges):
        return None
    return {name: (min(low, limits[name]), min(high, limits[name])) for name, (low, high) in ranges.items()}


def short(value: float) -> float:
    """`value` to two digits, so that a failing problem is easy to read."""
    return float(f"{value:.2g}")
