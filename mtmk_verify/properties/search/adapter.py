"""All use of Hypothesis's internals. tests/properties/search/test_adapter.py fails if they change.

Hypothesis's own source of choices is not used: it depends on the constants in whichever modules happen to be
imported, and it cannot be edited by an optimiser.
"""

import contextlib
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, Protocol

from hypothesis import strategies as st
from hypothesis.control import BuildContext
from hypothesis.errors import StopTest, UnsatisfiedAssumption
from hypothesis.extra.numpy import ArrayStrategy
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.strategies._internal import collections, core, flatmapped, misc, numbers, shared, strategies
from hypothesis.strategies._internal.functions import FunctionStrategy
from hypothesis.strategies._internal.lazy import unwrap_strategies
from hypothesis.strategies._internal.random import RandomStrategy

from mtmk_verify.errors import InputError
from mtmk_verify.properties.search import domains
from mtmk_verify.properties.search.domains import Domain, Strategy

LONGEST_TEXT = 16  # characters past the least length
# These draw while the claim runs, so a witness cannot hold them.
_REFUSED = {
    core.DataStrategy: "st.data(). Use st.composite",
    FunctionStrategy: "st.functions(). Draw the function's parameters, or use st.sampled_from",
    RandomStrategy: "st.randoms(). Draw a seed with st.integers",
}


def describe(strategy: Strategy) -> Domain:
    """The outermost layer of `strategy`."""
    known = vars(strategy)
    if "_domain" not in known:
        strategy.validate()
        known["_domain"] = _describe(unwrap_strategies(strategy))
    return known["_domain"]


def _describe(s: Any) -> Domain:
    kind = type(s)
    if kind in _REFUSED:
        raise InputError(f"A witness cannot hold {_REFUSED[kind]}.")
    if kind is numbers.FloatStrategy:
        (low, open_low), (high, open_high) = _end(s.min_value, -math.inf), _end(s.max_value, math.inf)
        return domains.Floats(low, high, open_low, open_high)
    if kind is numbers.IntegersStrategy:
        return domains.Integers(s.start, s.end)
    if kind is misc.BooleansStrategy:
        return domains.Booleans()
    if kind in (strategies.SampledFromStrategy, misc.JustStrategy):
        if not s._transformations:
            return domains.Sampled(s.elements)
        *earlier, (step, function, _) = s._transformations
        base = kind(s.elements, transformations=tuple(earlier))
        return domains.Mapped(base, function) if step == "map" else domains.Filtered(base, [function])
    if kind is strategies.OneOfStrategy and s.element_strategies:
        return domains.OneOf(s.element_strategies)
    if kind is collections.TupleStrategy:
        return domains.Tuples(s.element_strategies)
    if kind is collections.ListStrategy:
        return domains.Lists(s.element_strategy, s.min_size, 0 if s.element_strategy.is_empty else s.max_size)
    if kind is ArrayStrategy and not s.unique and s.dtype.kind in "biuf":
        filled = s.fill.is_empty or unwrap_strategies(s.fill) is unwrap_strategies(s.element_strategy)
        return domains.Arrays(s.element_strategy if filled else s.element_strategy | s.fill, s.shape, s.dtype)
    if kind is shared.SharedStrategy:
        return domains.Shared(s.base, s if s.key is None else s.key)
    if kind is strategies.MappedStrategy:
        return domains.Mapped(s.mapped_strategy, s.pack)
    if kind is strategies.FilteredStrategy:
        return domains.Filtered(s.filtered_strategy, s.flat_conditions)
    if kind is flatmapped.FlatMapStrategy:
        return domains.FlatMapped(s.base, s.expand)
    if kind is core.BuildsStrategy:
        return domains.Builds(s.target, s.args, s.kwargs)
    if kind is core.CompositeStrategy:
        if not (signature := getattr(s.definition, "named", None)):
            return domains.Composite(s.definition, s.args, s.kwargs)
        (bound := signature.bind(*s.args, **s.kwargs)).apply_defaults()
        return domains.Named(s.definition.__name__, bound.arguments, s.definition)
    return domains.Opaque(s)


def _end(x: float, outward: float) -> tuple[float, bool]:
    """Hypothesis stores an open end as the next float inside it, and a missing one as the largest float."""
    beyond = math.nextafter(x, outward)
    if math.isinf(beyond):
        return beyond, False
    if 0 < abs(x) < 3e-308 and x * outward < 0:
        return 0.0, True
    is_open = abs(beyond) > 3e-308 and float(f"{beyond:.12g}") == beyond
    return (beyond, True) if is_open else (x + 0.0, False)


def named(function: Callable[..., Any]) -> Callable[..., Strategy]:
    """`st.composite` for one of `mv.strategies`, which `describe` then knows by name."""
    signature = inspect.signature(function)
    function.named = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    return functools.lru_cache(1024, typed=True)(st.composite(function))


def makes_strategy(function: Any) -> bool:
    return getattr(function, "is_hypothesis_strategy_function", False) is True


class Source(Protocol):
    def draw(self, strategy: Strategy) -> Any: ...
    def choose(self, low: Any, high: Any, p: float = 0.5) -> Any: ...


class _Data(ConjectureData):
    """Hands every draw of an opaque strategy to a `Source`, with no limit on their number."""

    def __init__(self, source: Source | None = None) -> None:
        super().__init__(random=Random(0))
        self.source: Any = source

    def draw(self, strategy: Strategy, **_: Any) -> Any:
        return self.source.draw(strategy)

    def _draw(self, choice_type: str, constraints: Any, *, observe: bool, forced: Any) -> Any:  # type: ignore[override]
        choose = self.source.choose
        if forced is not None:
            return forced
        if choice_type == "boolean":
            return choose(constraints["p"] >= 1, constraints["p"] > 0, constraints["p"])
        if choice_type in ("integer", "float"):
            return choose(constraints["min_value"], constraints["max_value"])
        least = constraints["min_size"]
        size = choose(least, min(constraints["max_size"], least + LONGEST_TEXT))
        if choice_type == "bytes":
            return bytes(choose(0, 255) for _ in range(size))
        letters = constraints["intervals"]
        return "".join(chr(letters[choose(0, len(letters) - 1)]) for _ in range(size * bool(len(letters))))


def draw_opaque(strategy: Strategy, source: Source) -> Any:
    with BuildContext(data := _Data(source), wrapped_test=draw_opaque):
        try:
            return strategy.do_draw(data)
        except StopTest as error:
            raise UnsatisfiedAssumption from error


@contextlib.contextmanager
def test_context() -> Iterator[dict[str, float]]:
    """Lets claims call Hypothesis's `assume`, `note`, `event` and `target`. Gives what `target` observes."""
    with BuildContext(data := _Data(), wrapped_test=test_context):
        yield data.target_observations
