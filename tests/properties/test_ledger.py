"""Every statement of both papers gets the verdict that the ledger expects, and is reported fairly."""

import dataclasses

import pytest

import mtmk_verify as mv
from mtmk_verify.properties import ledger, papers, witnesses
from mtmk_verify.properties.claims import About
from mtmk_verify.properties.verdicts import Result

CLAIMS = {entry.id: entry.claim for entry in ledger.select()}
FALSE = {id: claim for id, claim in CLAIMS.items() if claim.expected in papers.FAILING}
# What a repair takes beyond the arguments of the claim that it repairs.
MORE = {
    "kos.L1.unique": {"excess": 1e-6},
    "kos.L5.hoeffding": {"n": 1},
    "kos.L5.net": {"position": 1.0},
    "kos.L6": {"pi": 0.5},
    "kos.L6.root": {"pi": 0.5},
}
# These repairs add a hypothesis or drop the kernel, and so leave out the witness.
NARROWED = "mtmk.C.sigmoid", "mtmk.E1.unbounded", "mtmk.E2.sqrt-log"
SEARCHED = [
    id
    for id, claim in FALSE.items()
    if claim.regression and id not in NARROWED and not CLAIMS[f"{id}.repaired"].symbolic
]

test_claim = mv.as_tests(*ledger.PAPERS)


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_claim_is_described(claim):
    assert claim.source[0].isupper() and claim.title != claim.id
    assert set(claim.rests_on) <= set(CLAIMS)
    assert claim.statement
    assert bool(claim.fault) == (claim.id in FALSE)
    if claim.id in FALSE:
        assert claim.survives.startswith(("Yes", "No"))
        assert claim.repair and CLAIMS[f"{claim.id}.repaired"].expected in papers.PASSING
    if claim.id.endswith(".repaired"):
        assert claim.id.removesuffix(".repaired") in FALSE


def test_source_and_title_tell_any_two_claims_apart():
    assert len({(claim.source, claim.title) for claim in CLAIMS.values()}) == len(CLAIMS)


@pytest.mark.parametrize("id", SEARCHED)
def test_a_repair_is_true_where_the_original_is_false(id):
    repair = CLAIMS["mtmk.A1.computed" if id.startswith("mtmk.A1") else f"{id}.repaired"]
    for case in CLAIMS[id].regression:
        inputs = {name: (MORE.get(id, {}) | dict(case))[name] for name in repair.strategies}
        assert witnesses.judge(repair, inputs).status in ("satisfied", "vacuous")


def run(**verdicts):
    """Results with the expected verdicts, but for those given. None leaves a claim out."""
    chosen = {id: claim.expected for id, claim in CLAIMS.items()} | verdicts
    names = [field.name for field in dataclasses.fields(About)]
    return [
        Result(**{name: getattr(CLAIMS[id], name) for name in names}, verdict=verdict, reason="")
        for id, verdict in chosen.items()
        if verdict
    ]


@pytest.mark.parametrize("paper", papers.PAPERS.values(), ids=papers.PAPERS)
def test_the_listed_errors_are_the_claims_marked_as_errors(paper):
    listed = [id for error in paper.errors for id in error.claims]
    marked = [id for id, claim in FALSE.items() if claim.fault == "error" and id.startswith(paper.key)]
    assert sorted(listed) == sorted(marked)
    assessment = papers.assess(paper, run())
    assert assessment.errors == paper.errors and assessment.faults["error"] == len(marked)
    assert assessment.survives


@pytest.mark.parametrize("verdict", ["refuted", "suspect", "inconclusive", None])
def test_survival_is_withheld_unless_each_needed_repair_passes(verdict):
    for paper in papers.PAPERS.values():
        for id in paper.needs:
            assessment = papers.assess(paper, run(**{id: verdict}))
            assert not assessment.survives
            assert (assessment.failing if verdict else assessment.missing) == (id,)


def test_an_error_that_the_run_does_not_show_is_not_reported():
    assessment = papers.assess(papers.MTMK, run(**{"mtmk.E5.l1": "holds"}))
    assert assessment.errors == papers.MTMK.errors[1:]


def test_the_three_repairs_of_lemma_a1_count_once():
    for verdict, passing in ("holds", 1), ("inconclusive", 0):
        results = [each for each in run(**{"mtmk.A1.min.repaired": verdict}) if ".A1" in each.id]
        assessment = papers.assess(papers.MTMK, results)
        assert (assessment.repairs, assessment.repairs_passing) == (1, passing)
