from dataclasses import replace

from mtmk_verify.convergence_studies import plan
from mtmk_verify.convergence_studies.builtin.comparisons import disagreements, stored_full
from mtmk_verify.convergence_studies.rule import RateVerdict


def test_the_stored_run_is_one_of_the_present_preset_and_covers_quick():
    stored = stored_full().curves
    full, quick = (plan.load(name).experiments[0].sweeps for name in ("full", "quick"))
    assert [(c.formula, c.held, c.values) for c in stored] == [(s.rate, s.held, s.values) for s in full]
    assert all(any((s.axis, s.group) == (c.axis, c.group) for c in stored) for s in quick)


def test_another_exponent_or_verdict_disagrees_with_the_stored_run():
    stored = stored_full().curves
    curve = stored[0]
    assert not disagreements([curve, replace(curve, verdict=RateVerdict.INCONCLUSIVE)], stored)
    assert disagreements([replace(curve, exponent=curve.exponent + 0.2)], stored) == [curve.axis]
    assert disagreements([replace(curve, verdict=RateVerdict.EXCEEDS)], stored) == [curve.axis]
