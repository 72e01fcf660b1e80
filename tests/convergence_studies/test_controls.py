"""The rule must be able to say no."""

from functools import cache, partial

import numpy as np
import pytest

from mtmk_verify.convergence_studies import formula, slopes
from mtmk_verify.convergence_studies.design import Design
from mtmk_verify.convergence_studies.jobs import jobs
from mtmk_verify.convergence_studies.plan import Study
from mtmk_verify.convergence_studies.slopes import Estimate
from mtmk_verify.convergence_studies.summary import claim, summarise


@cache
def fitted(tuning, frequencies=Design.frequencies, replicates=6):
    settings = {
        "replicates": replicates,
        "models": "l1",
        "tunings": tuning,
        "design": {"s": 0.5, "T": 4, "M": 3, "frequencies": frequencies},
        "sweeps": {"n": {"values": [512, 16384]}},
    }
    study = Study.model_validate(settings)
    return study, [job.name | job.run() for job in jobs(study, 0)]


def curve(study, records, **changes):
    return summarise(study.model_copy(update=changes), 0, records).curves[0]


@pytest.mark.parametrize(
    ("rate", "verdict"), [("n^(-1/2)", "below"), ("1/n", "exceeds"), (formula.THEOREM, "matches")]
)
def test_the_rule_tells_the_true_exponent_from_its_rivals(rate, verdict):
    assert curve(*fitted("validation"), rate=rate).verdict == verdict


def test_a_penalty_held_fixed_is_flagged():
    assert curve(*fitted("fixed")).verdict == "exceeds"


@pytest.mark.parametrize("tuning", ["theory", "validation"])
def test_doubling_the_frequencies_does_not_move_the_slope(tuning):
    study, doubled = fitted(tuning, 2 * Design.frequencies, 3)
    usual = [record for record in fitted(tuning)[1] if record["replicate"] < 3]
    assert doubled[0]["frequencies"] == 2 * usual[0]["frequencies"]
    assert curve(study, doubled).exponent.value == pytest.approx(curve(study, usual).exponent.value, abs=0.01)


def test_an_uncertified_fit_stays_in_and_spoils_the_verdict():
    study, records = fitted("validation")
    spoilt = curve(study, [records[0] | {"certified": False}, *records[1:]])
    assert spoilt.exponent == curve(study, records).exponent
    assert spoilt.verdict == "inconclusive" and "not certified" in spoilt.reason


@pytest.mark.parametrize(("replicates", "points"), [(3, 3), (6, 5), (30, 6)])
def test_intervals_have_their_stated_coverage(replicates, points):
    rng, x, trials = np.random.default_rng(0), 2.0 ** np.arange(points), 500
    freedom = np.linspace(15, 80, points)[:, None]  # errors are skewed, and more so at small n
    hits = 0
    for _ in range(trials):
        found = slopes.exponent(
            x, x[:, None] ** -0.7 * rng.chisquare(freedom, (points, replicates)) / freedom
        )
        hits += found.low <= -0.7 <= found.high
    assert hits / trials == pytest.approx(slopes.LEVEL, abs=0.03)  # three standard errors


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (-0.07, 0.07, "matches"),
        (0.09, 0.5, "exceeds"),
        (-0.5, -0.09, "below"),
        (-0.2, 0.2, "inconclusive"),
        (0.05, 0.2, "inconclusive"),
        (np.nan, np.nan, "inconclusive"),
    ],
)
def test_the_rule(low, high, verdict):
    assert slopes.verdict(Estimate((low + high) / 2, low, high), 0.0) == verdict


@pytest.mark.parametrize(("power", "verdict"), [(1.0, "matches"), (1.2, "exceeds"), (0.5, "below")])
def test_an_error_in_proportion_to_the_tasks_is_within_the_bound(power, verdict):
    claimed = claim(partial(formula.evaluate, formula.THEOREM), "T", [Design(T=1), Design(T=64)], None)
    assert slopes.verdict(Estimate(power, power - 0.01, power + 0.01), *claimed.exponents) == verdict
