"""If these fail after an upgrade, Hypothesis's internals have changed: mend properties/search/adapter.py."""

import math
from pathlib import Path
from random import Random

import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import mtmk_verify as mv
from mtmk_verify.properties.search import adapter, domains
from mtmk_verify.properties.search.drawing import Player

UNIT, DIGIT = st.floats(0, 1), st.integers(0, 9)


@st.composite
def ordered(draw, low):
    first = draw(st.integers(low, 5))
    return first, draw(st.integers(first, 9))


# The kind of domain, and what every draw must satisfy.
STRATEGIES = [
    (st.floats(0, 1, exclude_min=True, exclude_max=True), domains.Floats, lambda x: 0 < x < 1),
    (st.floats(max_value=-1e40), domains.Floats, lambda x: -math.inf < x <= -1e40),
    (st.integers(min_value=5), domains.Integers, lambda n: n >= 5),
    (st.booleans(), domains.Booleans, lambda b: isinstance(b, bool)),
    (st.sampled_from("ab"), domains.Sampled, lambda letter: letter in "ab"),
    (st.sampled_from([1, 2, 3]).filter(lambda n: n > 1).map(str), domains.Mapped, lambda text: text in "23"),
    (st.none() | DIGIT, domains.OneOf, lambda x: x is None or 0 <= x <= 9),
    (st.tuples(UNIT, DIGIT), domains.Tuples, lambda pair: isinstance(pair[1], int)),
    (st.lists(DIGIT, min_size=2, max_size=3), domains.Lists, lambda x: len(x) in (2, 3)),
    (
        hnp.arrays("int8", (2, 1), elements=DIGIT),
        domains.Arrays,
        lambda a: a.shape == (2, 1) and a.dtype == "i1",
    ),
    (st.shared(DIGIT), domains.Shared, lambda n: 0 <= n <= 9),
    (UNIT.filter(lambda x: x * x > 0.25), domains.Filtered, lambda x: x > 0.5),
    (DIGIT.flatmap(lambda n: st.integers(-n, 0)), domains.FlatMapped, lambda n: -9 <= n <= 0),
    (st.builds(complex, UNIT, imag=UNIT), domains.Builds, lambda z: abs(z) < 1.5),
    (ordered(2), domains.Composite, lambda pair: 2 <= pair[0] <= pair[1]),
    (mv.strategies.scales(2, 3), domains.Named, lambda x: 2 <= x <= 3),
    (st.text("xy", min_size=1), domains.Opaque, lambda text: set(text) <= set("xy") and text),
    (st.binary(max_size=2), domains.Opaque, lambda data: len(data) <= 2),
    (st.permutations([1, 2, 3]), domains.Opaque, lambda order: sorted(order) == [1, 2, 3]),
    (st.lists(DIGIT, min_size=3, unique=True), domains.Opaque, lambda x: len(set(x)) == len(x) >= 3),
]


@pytest.mark.parametrize("strategy, kind, valid", STRATEGIES, ids=[repr(row[0])[:30] for row in STRATEGIES])
def test_strategy_is_recognised_and_drawn_from(strategy, kind, valid):
    assert isinstance(adapter.describe(strategy), kind)
    rng, drawn = Random(0), set()
    for _ in range(60):
        if inputs := (player := Player({}, rng)).arguments({"x": strategy}):
            assert valid(inputs["x"])
            assert repr(Player(player.played).arguments({"x": strategy})) == repr(inputs)
            drawn.add(repr(inputs))
    assert len(drawn) > 1


def test_the_fill_of_an_array_is_part_of_its_domain():
    claim = mv.claim("fill", x=hnp.arrays(float, 3, elements=UNIT, fill=st.just(5.0)))(lambda x: mv.leq(x, 1))
    assert mv.check(claim).verdict == "refuted"


def test_open_and_missing_ends_are_told_apart():
    assert adapter.describe(st.floats(0.5, exclude_min=True)) == domains.Floats(0.5, math.inf, True, False)


def test_functions_that_make_strategies_are_recognised():
    assert all(map(adapter.makes_strategy, [st.floats, ordered, mv.strategies.arrays]))
    assert not adapter.makes_strategy(math.sqrt)


def test_no_other_module_reaches_inside_hypothesis():
    sources = {path.name: path.read_text("utf-8") for path in Path(mv.__file__).parent.rglob("*.py")}
    inside = "hypothesis.internal", "hypothesis.strategies._internal", "hypothesis.control"
    assert [name for name, text in sources.items() if any(part in text for part in inside)] == ["adapter.py"]
