"""A `true.` claim in traps/ is never refuted, a `false.` one never passes, and nearly all are decided."""

from pathlib import Path

import pytest

import mtmk_verify as mv
from mtmk_verify.properties import ledger, witnesses

TRAPS = Path(__file__).parent / "traps"
CLAIMS = {
    f"{file.stem}/{id}": claim
    for file in sorted(TRAPS.glob("*.py"))
    for id, claim in ledger.load(file).items()
}
UNDECIDED = {
    "everyday/true.saturation": "inconclusive",  # the sides differ past the 2,400th bit
    "everyday/true.tied-argmax": "inconclusive",  # a branch on two equal irrationals
    "everyday/true.single-precision": "inconclusive",  # errors of a size that only the author knows
    "everyday/true.root-finder": "inconclusive",
    "objects/true.beta_draw": "inconclusive",
    "objects/true.flat_minimum": "suspect",
    "objects/true.grouped_variance": "suspect",  # pandas has no rigorous counterpart
    "objects/false.pandas_ddof": "suspect",
    "objects/true.discrete_quantile": "suspect",  # a branch on a tie, in a tail that floats round to 1
    "objects/false.missed_component": "inconclusive",  # SciPy's quad and the true integral disagree
    "constants/true.hardy": "suspect",  # over its whole range the constant grows like a logarithm
}


@pytest.mark.parametrize("name", CLAIMS)
def test_verdict(name):
    result = mv.check(claim := CLAIMS[name], examples=300 if "/true." in name else 1000)
    right = ["holds", "proved"] if "/true." in name else ["suspect" if result.growth else "refuted"]
    assert result.verdict in [*right, UNDECIDED.get(name)], result.reason
    if result.verdict == "refuted":
        assert witnesses.replay(claim, result.witness)[0] == "violated"
    if name.startswith("constants/false."):
        assert result.growth.constants[-1] > 2 * result.growth.constants[0] and result.witness
