"""What the page says about verdicts."""

import pytest

import mtmk_verify as mv
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.report import claims, graph


def result(id, verdict="holds", **details):
    return Result(id=id, verdict=verdict, reason="", **details)


def test_each_result_stands_to_the_right_of_what_it_uses():
    chain = [
        result("a", "refuted"),
        result("b", rests_on=["a"]),
        result("c", rests_on=["a", "b"]),
        result("d"),
    ]
    drawn = graph.layout(chain)
    assert [node.label for node in sorted(drawn.nodes, key=lambda node: node.x)] == ["a", "b", "c"]
    assert [verdict for verdict, _ in drawn.edges] == ["refuted", "holds"]


def test_a_circle_is_refused():
    with pytest.raises(mv.InputError, match="circle"):
        graph.layout([result("a", rests_on=["b"]), result("b", rests_on=["a"])])


@pytest.mark.parametrize("verdict", ["holds", "refuted"])
def test_a_repair_is_shown_with_its_own_verdict(verdict):
    results = [result("a", "refuted", repair="Halve it."), result("a.repaired", verdict)]
    assert dict(claims.facts(results[0], results))["Repair"] == f"Halve it. Verdict on a.repaired: {verdict}."
    assert any("passes its own check" in line for line in claims.findings(results)) == (verdict == "holds")


def test_a_variant_does_not_make_its_lemma_false():
    results = [result("kos.L2", source="Lemma 2"), result("kos.L2.other", "refuted", source="Lemma 2")]
    assert "False as printed" not in claims.findings(results)[0]
