"""On real fits, the rule must be able to say no."""

from functools import cache

import pytest

from mtmk_verify.convergence_studies import plan, results
from mtmk_verify.convergence_studies.builtin.settings import THEOREM
from mtmk_verify.convergence_studies.jobs import perform

N = {"n": {"values": [512, 2048, 8192]}}


def planned(tuning, rate=THEOREM, sweeps=N, replicates=10, **design):
    design = {"s": 0.5, "T": 2, "M": 3, "grid": 384} | design
    settings = {"models": "l1", "tunings": tuning, "rate": rate, "design": design, "sweeps": sweeps}
    return plan.restore(settings | {"replicates": replicates}, "test")


def fit(study):
    return {key: perform(job)["result"] for key, job in results.due(study, 0, {})}


@cache
def validated():
    return fit(planned("validation", replicates=16))


def curve(study, stored=None):
    return results.summarise(study, 0, stored or fit(study)).curves[0]


@pytest.mark.parametrize(
    ("rate", "verdict"), [("n^(-1/4)", "below"), ("n^-1.1", "exceeds"), (THEOREM, "matches")]
)
def test_the_rule_tells_the_true_exponent_from_its_rivals(rate, verdict):
    assert curve(planned("validation", rate, replicates=16), validated()).verdict == verdict


def test_a_penalty_held_fixed_is_flagged():
    assert curve(planned("fixed")).verdict == "exceeds"


def test_a_slope_that_is_still_falling_does_not_refute_the_theorem():
    sweeps = {"n": {"values": [256, 512, 1024, 2048]}}
    early = curve(planned("theory", sweeps=sweeps, replicates=48, s=0.4, d=1))
    assert early.exponent.value > early.rate_exponent + early.margin and early.verdict == "inconclusive"


def test_doubling_the_frequencies_does_not_move_the_slope():
    usual, doubled = (curve(planned("theory", replicates=3, frequencies=k)).exponent for k in (4, 8))
    assert usual.value == pytest.approx(doubled.value, abs=0.02) and usual.value != doubled.value


def test_an_uncertified_fit_stays_in_and_spoils_the_verdict():
    study, (key, first) = planned("validation", replicates=16), next(iter(validated().items()))
    spoilt = curve(study, validated() | {key: first | {"certified": False}})
    assert spoilt.exponent == curve(study, validated()).exponent
    assert spoilt.verdict == "inconclusive" and "not certified" in spoilt.reason
