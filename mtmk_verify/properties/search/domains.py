"""What a strategy can draw, as plain records. `adapter.describe` makes them.

A part that is itself a strategy stays one, so describe it in turn.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis.strategies import SearchStrategy

Strategy = SearchStrategy[Any]


@dataclass(frozen=True)
class Floats:
    """Finite floats. An end is infinite if there is none."""

    low: float
    high: float
    open_low: bool = False
    open_high: bool = False


@dataclass(frozen=True)
class Integers:
    low: int | None
    high: int | None


@dataclass(frozen=True)
class Booleans:
    pass


@dataclass(frozen=True)
class Sampled:
    """`st.just` and `st.sampled_from`."""

    elements: Sequence[Any]


@dataclass(frozen=True)
class OneOf:
    options: Sequence[Strategy]


@dataclass(frozen=True)
class Tuples:
    parts: Sequence[Strategy]


@dataclass(frozen=True)
class Lists:
    element: Strategy
    min_size: int
    max_size: int | None


@dataclass(frozen=True)
class Arrays:
    """`hypothesis.extra.numpy.arrays`."""

    element: Strategy
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class Shared:
    """One value for each key within a case, as from `mv.strategies.size`."""

    base: Strategy
    key: Hashable


@dataclass(frozen=True)
class Mapped:
    base: Strategy
    function: Callable[[Any], Any]


@dataclass(frozen=True)
class Filtered:
    base: Strategy
    conditions: Sequence[Callable[[Any], Any]]


@dataclass(frozen=True)
class FlatMapped:
    base: Strategy
    function: Callable[[Any], Strategy]


@dataclass(frozen=True)
class Builds:
    target: Callable[..., Any]
    args: Sequence[Strategy]
    kwargs: Mapping[str, Strategy]


@dataclass(frozen=True)
class Composite:
    """`function(draw, *args, **kwargs)`."""

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]


@dataclass(frozen=True)
class Named:
    """One of `mv.strategies`, with all its arguments by name. `function(draw, **arguments)` never rounds."""

    name: str
    arguments: Mapping[str, Any]
    function: Callable[..., Any]


@dataclass(frozen=True)
class Opaque:
    """Any other strategy. Only Hypothesis can draw from it."""

    strategy: Strategy


Domain = (
    Floats | Integers | Booleans | Sampled | OneOf | Tuples | Lists | Arrays | Shared | Mapped | Filtered
    | FlatMapped | Builds | Composite | Named | Opaque
)  # fmt: skip
