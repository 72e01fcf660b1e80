"""Every statement of both papers gets the verdict that the ledger expects."""

import pytest

import mtmk_verify as mv
from mtmk_verify.properties import ledger

CLAIMS = {entry.id: entry.claim for entry in ledger.select()}

test_claim = mv.as_tests(*ledger.PAPERS)


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_claim_is_described(claim):
    assert claim.source and claim.title != claim.id
    assert set(claim.rests_on) <= set(CLAIMS)
    if claim.expected != "unchecked":
        assert claim.statement
    if claim.expected == "refuted":
        assert claim.survives.startswith(("Yes", "No"))
    if claim.id.endswith(".repaired"):
        assert claim.expected in ("proved", "holds")
        assert CLAIMS[claim.id.removesuffix(".repaired")].repair
