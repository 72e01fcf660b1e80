"""The benchmark's counterexamples are confirmed, and its true statements can be run rigorously."""

from pathlib import Path

import pytest

import mtmk_verify as mv
from mtmk_verify.properties import ledger, witnesses

FILES = [str(path) for path in sorted((Path(__file__).parents[2] / "benchmarks").glob("literature*.py"))]
FALSE, TRUE = ({entry.id: entry.claim for entry in ledger.select([*FILES, kind])} for kind in "FT")


@pytest.mark.parametrize("id", FALSE)
def test_known_witness_is_confirmed(id):
    outcome = witnesses.judge(FALSE[id], FALSE[id].regression[0])
    expected = (
        "unconfirmed" if id == "F.log_sobolev" else "violated"
    )  # its integrand has log 0 inside the range
    assert (outcome.status, outcome.rigorous) == (expected, True), outcome.detail


@pytest.mark.parametrize("id", ["F.adam_10_3", "F.boettcher_wenzel", "F.kriging_overshoot", "F.thomson_six"])
def test_a_statement_that_sampling_misses_is_refuted(id):
    assert mv.check(FALSE[id]).verdict == "refuted"


@pytest.mark.parametrize("id", ["T.hilbert", "T.hadamard_five", "T.fista", "T.laurent_massart"])
def test_a_supremum_is_reached(id):
    assert mv.check(TRUE[id]).tightest_ratio == pytest.approx(TRUE[id].sharp, rel=0.01)
