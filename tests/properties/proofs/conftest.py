import pytest

from mtmk_verify.properties.proofs import attempt


@pytest.fixture
def brief(monkeypatch):
    """Less work for claims that must fail."""
    monkeypatch.setattr(attempt, "FIRST_PLAN", 700_000)
    monkeypatch.setattr(attempt, "LATER_PLAN", 100_000)
    monkeypatch.setattr("mtmk_verify.properties.proofs.logic.prover.LAST", 100_001)
