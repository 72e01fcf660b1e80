"""What the page and the terminal say about verdicts."""

import json
import re
from dataclasses import replace
from html import unescape

import pytest

from mtmk_verify.properties import ledger
from mtmk_verify.properties.papers import PAPERS
from mtmk_verify.properties.proofs.record import Attempt
from mtmk_verify.properties.search.growth import Growth
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.properties.witnesses import Witness
from mtmk_verify.report import claims, evidence, wording

SIDES = {"lhs": 2.25, "relation": "≤", "rhs": 2.0, "exact_lhs": "9/4", "exact_rhs": "2"}


def result(id, verdict="holds", **details):
    return Result(id=id, verdict=verdict, reason="", **details)


def witness(id, **details):
    return Witness(claim=id, **{"inputs": {"x": 1.5}, "confirmation": "exact arithmetic"} | SIDES | details)


def paper_results(key, changes=()):
    """The verdicts that the ledger expects, but for `changes`."""
    verdicts = dict(changes)
    return [
        Result.of(claim, verdict=verdicts.get(id, claim.expected), reason="")
        for id, claim in ledger.paper(key).items()
    ]


def on_page(results):
    section = claims.section(results)
    words = " ".join([section.answer, *section.findings, unescape(re.sub(r"<[^>]*>", "", section.body))])
    return " ".join(words.split())


def headlines(results):
    return "\n".join(line for group in wording.groups(results) for line in wording.findings(group))


@pytest.fixture
def both(capsys):
    """The text of the page and that of `show`, for the first of some results."""

    def texts(*results):
        claims.print_in_full(results[0], results, ledger.Entry("kos.L10").claim)
        return on_page(results), " ".join(capsys.readouterr().out.split())

    return texts


def test_headlines_count_errors_only_and_lead_with_the_gravest():
    results, errors = paper_results("mtmk"), PAPERS["mtmk"].errors
    assert sum(each.verdict == "refuted" for each in results) > 3 * len(errors)
    for text in headlines(results), on_page(results):
        assert f"{len(errors)} errors, the gravest first" in text
        assert text.index("Theorem E.5 is false") < text.index("Lemma A.1 is false")


def test_an_error_is_charged_only_as_far_as_the_run_shows_it():
    assert "Theorem E.5 is false" not in headlines(paper_results("mtmk", {"mtmk.E5.l1": "holds"}))
    assert "1 suspected and not confirmed" in headlines(paper_results("mtmk", {"mtmk.E5.l1": "suspect"}))
    only = [each for each in paper_results("kos") if each.id == "kos.L6.root"]
    assert "1 claim with an error" in headlines(only) and "survive" not in headlines(only)


@pytest.mark.parametrize("key, verdict", [("kos", "holds"), ("kos", "inconclusive"), ("mtmk", "refuted")])
def test_survival_comes_with_its_conditions_or_is_withheld(key, verdict):
    paper = PAPERS[key]
    results = paper_results(key, {paper.needs[0]: verdict})
    page, lines = on_page(results), headlines(results)
    if verdict == "holds":
        assert paper.survival in page and all(each.text in lines for each in paper.conditions)
        assert "survives Yes" in page
    else:
        assert paper.survival not in page + lines and "survives Yes" not in page
        assert f"did not pass: {paper.needs[0]}" in page and f"did not pass: {paper.needs[0]}" in lines


def test_a_step_is_not_named_as_a_whole_proof():
    step = Result.of(ledger.Entry("mtmk.T61").claim, verdict="proved", reason="")
    assert wording.name(step) == "A step of Theorem 6.1"


def test_a_users_claim_is_never_charged_to_a_paper():
    mine = [result("mtmk.E5.l1", "refuted", title="Mine."), result("kos.new", "refuted")]
    assert "Theorem" not in headlines(mine) and "CLIP" not in on_page(mine)


@pytest.mark.parametrize("verdict", ["holds", "refuted"])
def test_a_repair_is_shown_with_its_own_verdict(verdict, both):
    broken = result("a", "refuted", repair="Halve it.", survives="Yes, easily.")
    for text in both(broken, result("a.repaired", verdict)):
        assert re.search(f"Halve it. (Verdict on )?a.repaired:? {verdict}", text)
        assert ("Yes, easily." in text) == (verdict == "holds")


def test_weak_evidence_is_shown_as_weak(both, capsys):
    weak = result("a", weak="It is loose.", caps="x to 1e+12")
    for text in both(weak):
        assert re.search(r"holds \(?weak", text) and "It is loose." in text and "x to 1e+12" in text
    claims.print_results([weak, result("b")])
    printed = capsys.readouterr().out
    assert "Weak evidence. It is loose." in printed and "2 not refuted (1 on weak evidence)" in printed
    assert "loose" not in both(replace(weak, verdict="proved"))[0]


@pytest.mark.parametrize(
    "details, scope",
    [({"every_size": True}, "every size"), ({"fixed": "n = 4"}, "only at n = 4"), ({}, "ranges and sizes")],
)
def test_a_proof_is_shown_with_its_scope_steps_and_trust(details, scope, both):
    proof = Attempt(proved=True, steps=("Square both sides.", "Ask Z3."), trusts=("Z3", "Cauchy-Schwarz"))
    for text in both(result("a", "proved", proof=proof, **details)):
        assert scope in text and "Square both sides." in text and "Z3; Cauchy-Schwarz" in text
    assert all("Z3 gave up." in text for text in both(result("a", proof=Attempt(failure="Z3 gave up."))))


def test_a_suspect_claim_shows_its_witness_and_what_blocked_it(both):
    found = witness("a", confirmation="", blocked="fft is not rigorous", values={"the mean": 0.125})
    page, shown = both(replace(result("a", "suspect", witness=found), reason=found.summary()))
    assert "Not confirmed: fft is not rigorous" in page and "the mean:0.125" in page
    assert "Confirmed by" not in page
    assert "fft is not rigorous" in shown and "the mean = 0.125" in shown and "x = 1.5" in shown


def test_trusted_floats_are_named():
    found = witness("a", trusted=["the floats of fit"])
    assert "up to a margin: the floats of fit" in on_page([result("a", "refuted", witness=found)])


def test_a_growing_constant_is_plotted(both):
    growth = Growth("$n", "grows", "grows", "like n^0.5", (1, 100, 1e4), (1, 10, 100))
    growing = result("a", "suspect", constant=100.0, growth=growth)
    assert all("100 or more" in text and "keeps growing" in text for text in both(growing))
    assert claims.section([growing]).body.count("<img") == 1


def test_the_short_witness_is_shown_only_if_it_is_confirmed_now(monkeypatch):
    claim = ledger.Entry("mtmk.E2.sqrt-log").claim
    refuted = Result.of(claim, verdict="refuted", reason="", witness=witness(claim.id))
    assert evidence.short_witness(refuted).inputs == {"M": 2}
    monkeypatch.setitem(ledger.paper("mtmk"), claim.id, replace(claim, regression=[{"M": 3}]))
    assert evidence.short_witness(refuted) is None


def test_claims_that_rest_on_each_other_or_on_nothing_still_get_a_page():
    text = on_page([result("a", rests_on=["b", "gone"]), result("b", "refuted", rests_on=["a"])])
    assert "Rests on b refuted gone not checked here" in text and "Used by a holds" in text


def test_prose_links_ids_and_keeps_the_rest_as_text():
    prose = claims.Linker([result("a.b"), result("see")]).prose(
        "see a.b, a.b.c, <i> and `x_1 < 2` in a.b.", False
    )
    link = '<a href="#claim-a.b">a.b</a>'
    assert prose == f"see {link}, a.b.c, &lt;i&gt; and <code>x_1 &lt; 2</code> in {link}."


def test_each_witness_has_a_file_of_its_own_until_it_no_longer_stands(tmp_path):
    ids = ["x" * 300 + "1", "x" * 300 + "2", "引理" * 40 + "一", "引理" * 40 + "二", "Lemma", "lemma", "a/b"]
    results = [result(id, "refuted", witness=witness(id)) for id in ids]
    claims.save(results, tmp_path, 0)
    saved = list((tmp_path / "witnesses").iterdir())
    assert len({path.name.lower() for path in saved}) == len(ids)
    assert {json.loads(path.read_text())["claim"] for path in saved} == set(ids)
    claims.save(results[4:5], tmp_path, 0)
    assert [path.name for path in (tmp_path / "witnesses").iterdir()] == ["Lemma.json"]
