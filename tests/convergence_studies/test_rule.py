"""The rule and its intervals, on synthetic curves whose truth is known."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from mtmk_verify.convergence_studies.curves import RateClaim, measure
from mtmk_verify.convergence_studies.exponents import LEVEL, LogMeans, slope_weights

SIZES = 128 * 2 ** np.arange(7)
BENCHMARK = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "rate_rule.py")


def judged(rate, mean, values=SIZES, axis="n", noise=0.05, replicates=40, **settings):
    values = np.array(values)
    rows = mean(values * 1.0)[:, None] * np.random.default_rng(0).lognormal(
        0, noise, (len(values), replicates)
    )
    claim = RateClaim(rate=rate, axis=axis, values=values.tolist(), **settings)
    return measure(claim, [dict(enumerate(row)) for row in rows])


@pytest.mark.parametrize(
    ("rate", "mean", "verdict"),
    [
        ("n^(-2/3)", lambda n: 5 * n ** (-2 / 3), "matches"),
        ("n^(-2/3)", lambda n: n**-0.5, "exceeds"),
        ("n^(-1/2)", lambda n: n ** (-2 / 3), "below"),
        ("log(n)^2 / n", lambda n: np.log(n) ** 2 / n, "matches"),
        ("log(n)^2 / n", lambda n: 1 / n, "below"),
        ("1/n", lambda n: 1 / n + 1e-3, "exceeds"),
        ("1/n", lambda n: 1 / n + 3e-5, "inconclusive"),
        ("1/n + 1e-3", lambda n: 1 / n + 1e-3, "matches"),
        ("1/n + 1e-6", lambda n: n**-0.71, "inconclusive"),
        ("1/n + 1e-6", lambda n: n**0, "inconclusive"),
        ("log(n)^5 / n", lambda n: n**-0.71, "inconclusive"),
        ("1/n", lambda n: 1 / (n + 500), "inconclusive"),
        ("1/n", lambda n: 1 / n + 500 / n**2, "inconclusive"),
    ],
)
def test_verdicts(rate, mean, verdict):
    curve = judged(rate, mean, replicates=200)
    assert curve.verdict == verdict and (curve.reason is None) == (verdict != "inconclusive")


@pytest.mark.parametrize(
    ("power", "verdict", "term"),
    [
        (1, "matches", "T"),
        (0.5, "matches", "sqrt(T) * log(M)"),
        (0.89, "inconclusive", None),
        (1.3, "exceeds", None),
        (0.2, "below", None),
    ],
)
def test_a_sum_is_matched_by_a_named_term_and_not_by_what_lies_between(power, verdict, term):
    curve = judged("3 * (T + sqrt(T) * log(M))", lambda T: T**power, [1, 4, 16, 64], "T", held={"M": 16})
    assert (curve.verdict, curve.matched) == (verdict, term)


def test_the_size_that_is_asked_for_settles_a_transient():
    def mean(n):
        return 1 / (n + 500)

    size = judged("1/n", mean).settle_at
    assert judged("1/n", mean, [size / 4, size / 2, size]).verdict == "matches"


def test_a_small_departure_over_a_short_range_may_be_a_transient():
    early = judged("n^(-0.714)", lambda n: n**-0.56, [256, 512, 1024, 2048], noise=0.01)
    assert early.verdict == "inconclusive" and early.settle_at > 8000


def test_a_missing_logarithm_is_named_where_it_could_be_a_transient():
    assert "times log(n) would match" in judged("1/n", lambda n: np.log(n) / n, SIZES // 8).reason


def test_a_flat_error_does_not_match_a_logarithm():
    wide = [10**5, 10**6, 10**7, 10**8]
    assert judged("log(p)", np.ones_like, wide, "p").verdict != "matches"
    assert judged("log(p)", np.log, wide, "p").verdict == "matches"


@pytest.mark.parametrize(("power", "verdict"), [(1, "exceeds"), (2, "matches"), (3, "below")])
def test_a_step_size_heads_for_zero(power, verdict):
    curve = judged("h^2", lambda h: h**power, [0.01, 0.02, 0.04, 0.08], "h")
    assert curve.verdict == verdict and curve.exponent.value == pytest.approx(power, abs=0.02)


def test_two_values_or_two_replicates_decide_nothing():
    assert "2 values" in judged("1/n", lambda n: 1 / n, [10, 1000]).reason
    assert "too few replicates" in judged("1/n", lambda n: 1 / n, replicates=2).reason


def test_identical_replicates_do_not_hide_noise():
    assert judged("1/n", lambda n: 1 / n, noise=0).verdict == "matches"
    assert "identical" in judged("1/n", lambda n: (1 + 0.2 * np.sin(n)) / n, noise=0).reason


@pytest.mark.parametrize("family", BENCHMARK["FAMILIES"])
def test_the_rule_seldom_errs(family):
    rate, mean, wrong = BENCHMARK["FAMILIES"][family]
    rng = np.random.default_rng(2)
    errors = sum(BENCHMARK["trial"](rate, mean, rng) in wrong for _ in range(60))
    assert errors <= (7 if "transient" in family else 1)


@pytest.mark.parametrize(
    ("counts", "shared", "chained"),
    [([3] * 3, 0, False), ([30, 12, 6, 4], 0, False), ([8] * 5, 0.8, False), ([32, 32, 16, 6, 3], 0.8, True)],
)
def test_intervals_cover_the_true_slope(counts, shared, chained):
    rng, position, trials = np.random.default_rng(0), np.arange(len(counts)) * 1.0, 600
    hits = 0
    for _ in range(trials):
        noise = shared**0.5 * rng.normal(size=max(counts)) + (1 - shared) ** 0.5 * rng.normal(
            size=(len(counts), max(counts))
        )
        rows = np.exp(0.3 * noise - 0.7 * position[:, None])
        cells = [{j if shared else (i, j): row[j] for j in range(counts[i])} for i, row in enumerate(rows)]
        found = LogMeans.of(cells, chained).contrast(slope_weights(position))
        hits += found.low <= -0.7 <= found.high
    assert LEVEL - 0.03 <= hits / trials <= 0.99


def test_noise_that_cells_share_cancels_in_a_slope():
    noise = np.random.default_rng(0).lognormal(0, 0.5, 10)
    cells = [dict(enumerate(noise[:count] / n)) for n, count in [(1, 10), (2, 6), (4, 3)]]
    found = LogMeans.of(cells, chained=True).contrast(slope_weights(np.log([1, 2, 4])))
    assert (found.low, found.high) == pytest.approx((-1, -1))
