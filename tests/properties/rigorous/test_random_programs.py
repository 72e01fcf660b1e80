"""Random NumPy programs compute the same in floats and rigorously, and their identities are never refuted."""

import random_programs

from mtmk_verify.properties.rigorous import dtypes


def test_the_two_runs_agree():
    runs, verdicts, faults = random_programs.survey(range(400), range(8))
    assert faults == []
    assert runs["agrees"] > 360 and verdicts["holds"] + verdicts["proved"] >= 7


def test_a_lost_type_would_be_noticed(monkeypatch):
    monkeypatch.setattr(dtypes, "conformed", lambda result, like: result)
    assert any(random_programs.compare(seed) == "differs" for seed in range(40))
