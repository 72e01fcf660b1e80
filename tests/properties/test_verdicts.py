"""Planted false lemmas are refuted, and what cannot be judged is never passed."""

import math
import warnings

import numpy as np
import pytest
import sympy as sp
from hypothesis import note, target
from hypothesis import strategies as st
from scipy import linalg, optimize, special

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties import witnesses
from mtmk_verify.properties.rigorous import registry

UNIT = st.floats(0, 1)
COINS = st.integers(1, 100)


def make(body, *strategies, **details):
    return mv.claim("planted", **dict(zip(body.__code__.co_varnames, strategies)), **details)(body)


def by_class(x, y):
    return mv.leq(np.sum(x[y == 1]), 1.5)


def two_tails(n):
    return [mv.tail(0.5, 2), mv.leq(n, 99)]


FALSE = {
    "by a millionth": (lambda a, b: mv.leq(np.sqrt(a * b), (a + b) / 2.000002), UNIT, UNIT),
    "by 1e-11": (lambda a: mv.leq(a * (1 + 1e-11), a), st.floats(1, 2)),
    "at a small scale": (lambda a: mv.leq(2 * a, a), st.floats(0, 1e-40)),
    "near zero": (lambda x: mv.leq(np.sqrt(x), 1000 * x), UNIT),
    "in a narrow window": (lambda x: mv.geq((x - 0.371) ** 2 + 1, 1 + 1e-7), UNIT),
    "against zero": (lambda x, y: mv.geq((x - 0.3) ** 2 + (y - 0.6) ** 2 - 1e-4, 0), UNIT, UNIT),
    "at one integer": (lambda n: mv.geq(n * n - 274 * n + 18769, 1), st.integers(1, 1000)),
    "in many dimensions": (lambda x: mv.leq(np.sum(x), 2.82 * mv.norm(x)), some.arrays(st.integers(1, 8))),
    "hidden by floats": (lambda x: mv.leq((x + 1e20) - 1e20, 0), st.floats(1, 2)),
    "only when singular": (lambda k: mv.gt(np.linalg.det(k), 0), some.psd_matrices(3)),
    "only at a tie": (lambda a, b: mv.lt(2 * a * b, a * a + b * b), UNIT, UNIT),
    "one entry": (lambda x: mv.leq(x, [1, 1, 0.99]), some.arrays(3)),
    "behind an equality": (lambda x, y: [mv.leq(x, x), mv.leq(y * np.exp(-3 * y), 0.122626)], UNIT, UNIT),
    "at a written number": (lambda n: mv.leq(int(n == 4242), 0), st.integers(0, 10**6)),
    "second of two": (lambda x: [mv.eq(x, x), mv.leq(x, 0.9)], UNIT),
    "beside a vacuous tail": (two_tails, COINS),
    "with labels": (by_class, some.arrays(3).map(lambda x: x / 1.1), some.labels(3)),
    "squares are not monotone": (
        lambda a, b: mv.geq(mv.min_eigenvalue((a + b) @ (a + b) - a @ a), 0),
        some.psd_matrices(2),
        some.psd_matrices(2),
    ),
    "in the sup norm": (lambda p: mv.geq(np.linalg.norm([1, 1], p), 1.1), st.sampled_from([1, 2, np.inf])),
    "a tail": (lambda n: mv.tail(mv.binomial_pmf(n, 0.5)[-1], np.exp(-0.7 * n)), COINS),
}


@pytest.mark.parametrize("name", FALSE)
def test_false_claim_is_refuted_and_its_witness_replays(name):
    claim = make(*FALSE[name])
    for seed in range(3):
        result = mv.check(claim, seed)
        assert result.verdict == "refuted", result.reason
        saved = witnesses.Witness.model_validate_json(result.witness.model_dump_json())
        assert witnesses.replay(claim, saved)[0] == "violated"


def test_witness_is_small():
    result = mv.check(make(lambda x: mv.leq(sum(x), 1.2 * mv.norm(x)), st.lists(st.floats(-1e3, 1e3))))
    assert result.witness.inputs == {"x": [1.0, 1.0]}
    assert (result.witness.lhs, result.witness.rhs) == pytest.approx((2, 1.2 * math.sqrt(2)))


def test_search_reaches_a_sharp_constant_inside_the_domain():
    claim = make(lambda x: mv.leq(np.prod(x * (1 - x) ** 2), (4 / 27) ** 5), some.arrays(5, 0, 1))
    assert 0.99 < mv.check(claim).tightest_ratio <= 1


def test_search_never_leaves_the_domain():
    claim = make(lambda x: mv.leq(x, 1), st.floats(0, 2).filter(lambda x: x < 0.7))
    assert 0.69 < mv.check(claim).tightest_ratio < 0.7


def seldom(x):
    mv.assume(x == 1)
    return mv.leq(special.cosdg(x), 1)


def unconverged(x):
    warnings.warn("The fit did not converge.", mv.ConvergenceWarning, stacklevel=1)
    return mv.leq(x, 2)


def undecidable(x):
    return mv.leq((x + 1e17) - 1e17 + (np.sqrt(2) ** 2 < 2), -1 + (np.sqrt(3) ** 2 == 3) * 0)


@mv.in_floats
def rough_cube_root(a):
    return optimize.brentq(lambda r: r**3 - a, 0, 2, xtol=1e-7)


DOUBTFUL = {
    "ZeroDivisionError": lambda x: mv.leq(1 // int(x > 0), 2),
    "NaN": lambda x: mv.geq(np.sqrt(x - 0.5), 0),
    "overflows": lambda x: mv.geq(special.struve(1, x) * np.exp(1000 * x), 0),
    "must return mv.leq": lambda x: x <= 2,
    "no truth value": lambda x: mv.leq(x, -1) and mv.leq(x, 2),
    "shapes": lambda x: mv.leq(np.zeros(2), np.ones((2, 1))),
    "not a real number": lambda x: mv.leq(1j * x, 2),
    "Too few valid cases": seldom,
    "vacuous": lambda x: mv.tail(x, 1 + x),
    "underflow": lambda x: mv.leq(special.struve(1, 1 + x) * np.exp(-800), np.exp(-900)),
    "did not converge": unconverged,
    "no fit": lambda x: mv.require(x < 0.9, "no fit") or mv.leq(x, 2),
    "mv.within": lambda x: mv.eq(rough_cube_root(1 + x) ** 3, 1 + x),
    "another result each time": lambda x: mv.leq(np.random.default_rng().normal(), 1 + x),
    "must be true or false": lambda x: mv.assume(np.array([x]).all) or mv.leq(x, 1),
    "is negative": lambda x: mv.lesssim(x, x - 2),
    "square matrices": lambda x: mv.psd_leq(x * np.eye(2), 1),
}
SUSPECT = {
    "struve has no rigorous counterpart (line": lambda x: mv.leq(special.struve(1, x), 0.1),
    "too close to compare": undecidable,
    "error bounds": lambda x: mv.leq(mv.within(x, 0.2), 0.9),
    "source": eval("lambda x: mv.leq(x, 1 / 3)"),
    "takes a generator": lambda x: mv.assume(np.all(v > 0.5 for v in [x])) or mv.geq(x, 0.5),
}


@pytest.mark.parametrize("cause", SUSPECT)
def test_a_large_violation_that_cannot_be_confirmed_is_suspect(cause):
    result = mv.check(make(SUSPECT[cause], UNIT), examples=200)
    assert result.verdict == "suspect"
    assert cause in result.reason and result.witness.lhs != result.witness.rhs


def test_rounding_in_a_routine_that_is_not_registered_is_a_tie():
    result = mv.check(make(lambda x: mv.eq(special.sindg(x) ** 2 + special.cosdg(x) ** 2 - 1, 0), UNIT))
    assert result.verdict == "holds" and "in floats alone" in result.reason


def test_a_faulty_counterpart_cannot_refute(monkeypatch):
    monkeypatch.setattr(
        registry, "find", lambda f: registry.Routine("numpy:sin", np.square) if f is np.sin else None
    )
    result = mv.check(make(lambda x: mv.geq(np.sin(x), x / 2), UNIT), examples=200)
    assert result.verdict == "inconclusive" and "differ" in result.reason


def test_a_verdict_says_what_it_trusted():
    result = mv.check(make(lambda x: mv.leq(rough_cube_root(x), 0.9), UNIT), examples=200)
    assert result.verdict == "refuted" and "trusting the floats of rough_cube_root" in result.reason


def test_a_range_with_no_end_is_named():
    result = mv.check(
        make(lambda x: mv.geq(special.cosdg(sum(x) % 60), 0.5), st.lists(st.floats(0))), examples=100
    )
    assert "x to length 100" in result.caps and result.caps in result.reason


def test_a_bound_that_is_never_approached_is_weak():
    assert "0.01" in mv.check(make(lambda x: mv.leq(special.i0(x), 126.6), UNIT), examples=100).weak


def noted(x):
    note(f"twice is {2 * x:.1f}")
    mv.note(half=x / 2)
    return mv.leq(x, 0.9)


def test_named_values_reach_the_witness():
    assert mv.check(make(noted, UNIT)).witness.named_values() == ["twice is 2.0", "half = 0.5"]


def targeted(x, y):
    distance = abs(x - 0.3183) + abs(y - 0.7071)
    target(-distance)
    return mv.leq(int(distance < 1e-3), 0)


def test_a_target_guides_the_search():
    assert mv.check(make(targeted, UNIT, UNIT)).verdict == "refuted"


@pytest.mark.parametrize("power, verdict", [(0.5, ("holds", "proved")), (2, ("refuted",))])
def test_the_order_of_matrices(power, verdict):
    def monotone(a, b):
        return mv.psd_leq(*(linalg.fractional_matrix_power(m + np.eye(2), power).real for m in (a, a + b)))

    result = mv.check(make(monotone, some.psd_matrices(2), some.psd_matrices(2)), examples=60)
    assert result.verdict in verdict
    assert not result.witness or "v" in result.witness.values


def test_a_witness_keeps_the_choices_that_its_rounded_inputs_lack():
    spectrum = st.floats(1, 2).map(lambda g: np.exp(-g * np.arange(50)))
    claim = make(lambda mu: mv.leq(mu[40:].sum(), mu[40] / 2), spectrum)
    witness = mv.check(claim).witness
    assert witness.as_file()["format_version"] == 2 and witnesses.replay(claim, witness)[0] == "violated"
    edited = witness.model_copy(
        update={"inputs": {"mu": {"array": [0.0] * 50, "dtype": "float64", "shape": [50]}}}
    )
    assert witnesses.replay(claim, edited)[0] == "satisfied"


@pytest.mark.parametrize("cause", DOUBTFUL)
def test_doubt_is_inconclusive_and_explained(cause):
    result = mv.check(make(DOUBTFUL[cause], UNIT), examples=200)
    assert result.verdict == "inconclusive"
    assert cause in result.reason


def test_small_domain_needs_no_more_cases_than_it_has():
    result = mv.check(make(lambda n: mv.leq(n, 3), st.integers(1, 3)))
    assert (result.verdict, result.valid_cases, result.tightest_ratio) == ("proved", 3, 1)


@mv.in_floats
def rough_root(x):
    return float(np.float32(x) ** 0.5)


@pytest.mark.parametrize("factor, verdict", [(1, "holds"), (0.999, "refuted")])
def test_fit_is_judged_with_its_error_bound(factor, verdict):
    claim = make(lambda x: mv.leq(mv.within(rough_root(x), 2e-7), factor * np.sqrt(x)), st.floats(1, 2))
    assert mv.check(claim, examples=200).verdict == verdict


def test_vacuous_cases_are_counted_apart():
    def bound(n):
        return 8 / n

    claim = make(lambda n: mv.tail(0.5**n, bound(n)), st.integers(1, 12), bites=mv.Bites(bound, "any p"))
    result = mv.check(claim)
    assert (result.verdict, result.valid_cases, result.vacuous_cases, result.bites_from) == (
        "proved",
        4,
        8,
        9,
    )


@pytest.mark.parametrize("factor, verdict", [(1, "holds"), (0.8, "refuted")])
def test_simulation_allows_for_chance_even_at_equality(factor, verdict):
    claim = make(lambda p: mv.simulate(lambda rng, k: rng.random(k) < p, 2000, factor * p), UNIT)
    result = mv.check(claim)
    assert (result.verdict, result.method) == (verdict, "statistical")
    assert 0 < result.false_alarm < 1e-8
    assert not result.witness or witnesses.replay(claim, result.witness)[0] == "violated"


@pytest.mark.parametrize("given, verdict", [(123456789, "refuted"), (5, "holds")])
def test_supplied_witness_is_confirmed_and_marked(given, verdict):
    needle = make(
        lambda n: mv.leq(pow(3, n, 10**9 + 7) == pow(3, 3 * 41152263, 10**9 + 7), 0),
        st.integers(1, 10**12),
        supplied=[{"n": given}],
    )
    result = mv.check(needle, examples=100)
    assert result.verdict == verdict
    assert ("supplied" in result.reason) == (verdict == "refuted")


x, n = sp.Symbol("x", positive=True), sp.Symbol("n", integer=True, positive=True)
t = sp.Symbol("t", real=True)
PROOFS = {
    "exponents": (lambda: mv.eq((n ** (1 / 3)) ** 3 * n ** (-1 / (1 + x)), n ** (x / (1 + x))), "proved"),
    "square": (lambda: mv.leq(2 * x * t, x**2 + t**2), "proved"),
    "matrix": (lambda: mv.eq(sp.Matrix([[1, x], [0, 1]]) ** 2, sp.Matrix([[1, 2 * x], [0, 1]])), "proved"),
    "array": (lambda: mv.eq(np.sqrt(np.array([x, 1]) ** 2 / 9), [x / 3, 1 / 3]), "proved"),
    "sign": (lambda: mv.eq(sp.sqrt(t**2), t), "refuted"),
    "tiny": (lambda: mv.eq(x + 1e-20 + 1, x + 1), "refuted"),
    "strict": (lambda: mv.lt(2 * x * t, x**2 + t**2), "refuted"),
    "one of two": (lambda: [mv.eq(x, x), mv.leq(n, n**2 - 1)], "refuted"),
    "calculus": (lambda: mv.leq(sp.log(x), x - 1), "proved"),
    "nothing": (lambda: [], "inconclusive"),
    "infinite": (lambda: mv.leq(x, sp.oo), "inconclusive"),
}


@pytest.mark.parametrize("name", PROOFS)
def test_proof(name):
    body, verdict = PROOFS[name]
    result = mv.check(mv.proof(name, fixed="T = 2")(body), examples=200)
    assert result.verdict == verdict, result.reason
    assert ("T = 2" in result.reason) == (verdict == "proved")


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"x": 3}, "needs a strategy"),
        ({"y": UNIT}, "do not match"),
        ({"x": UNIT, "sorce": ""}, "Did you mean 'source'"),
        ({"x": UNIT, "expected": "refute"}, "Did you mean 'refuted'"),
        ({"x": st.data()}, "st.composite"),
        ({"x": st.functions()}, "st.functions"),
        ({"x": UNIT, "fault": "typo"}, "misprint"),
    ],
)
def test_bad_declaration(keywords, message):
    with pytest.raises(mv.InputError, match=message):
        mv.claim("bad", **keywords)(lambda x: mv.leq(x, 1))
