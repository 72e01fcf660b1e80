"""Counterexamples as data: saved as JSON, and confirmed again with no search."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments as values
from mtmk_verify.properties import outcomes as cases
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.outcomes import Outcome

MAX_BYTES = 2**24
_OTHERWISE = {
    "satisfied": "the claim is true at these inputs",
    "rejected": "these inputs do not meet the hypotheses",
    "vacuous": "the claim says nothing at these inputs",
}
_NEGATION = {"≤": ">", "≥": "<", "<": "≥", ">": "≤", "=": "≠"}


class Witness(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    claim: str
    inputs: dict[str, Any]  # encoded
    stream: NonNegativeInt = 0  # the seed of a simulation
    supplied: bool = False
    # The rest is a record for the reader; a replay computes it afresh.
    lhs: float | None = None
    relation: str = ""  # the one that was claimed
    rhs: float | None = None
    exact_lhs: str = ""
    exact_rhs: str = ""
    confirmation: str = ""

    @classmethod
    def of(
        cls, claim: str, inputs: Mapping[str, Any], outcome: Outcome, stream: int, supplied: bool = False
    ) -> "Witness":
        lhs, rhs = outcome.lhs, outcome.rhs
        if outcome.statistical:
            confirmation = f"simulation: the left side is a lower confidence limit from {outcome.detail}"
        else:
            confirmation = "exact arithmetic" if lhs.is_exact and rhs.is_exact else "ball arithmetic"
        return cls(
            claim=claim,
            inputs={name: values.encode(value) for name, value in inputs.items()},
            stream=stream if outcome.statistical else 0,
            supplied=supplied,
            lhs=values.to_floats(lhs),
            relation=outcome.relation,
            rhs=values.to_floats(rhs),
            exact_lhs=repr(lhs),
            exact_rhs=repr(rhs),
            confirmation=confirmation,
        )

    def arguments(self) -> list[str]:
        return [f"{name} = {values.describe(value)}" for name, value in self.inputs.items()]

    def summary(self) -> str:
        """Both sides, with enough digits to tell them apart."""
        sides = self.exact_lhs, self.exact_rhs
        for digits in 16, 12, 8, 4:
            shown = f"{self.lhs:.{digits}g}", f"{self.rhs:.{digits}g}"
            lost = any(text in ("0", "inf", "-inf") and exact != text for text, exact in zip(shown, sides))
            if shown[0] != shown[1] and not lost:
                sides = shown
        lhs, rhs = sides
        origin = "A supplied witness gives " if self.supplied else ""
        return f"{origin}{lhs} {_NEGATION[self.relation]} {rhs}, confirmed by {self.confirmation}."


def judge(claim: Claim, inputs: Mapping[str, Any], stream: int = 0) -> Outcome:
    """The rigorous outcome of `claim` at `inputs`. Whether its strategies could draw them is not checked."""
    if claim.symbolic:
        from mtmk_verify.properties.proofs import symbolic

        claim = symbolic.numerical(claim)
    if claim.body is None:
        raise InputError(f"{claim.id} is unchecked, so it has no witness.")
    if set(inputs) != set(claim.strategies):
        raise InputError(f"{claim.id} takes {', '.join(claim.strategies)}; got {', '.join(inputs)}.")
    return cases.judge_case(claim.body, inputs, stream)


def replay(claim: Claim, witness: Witness) -> tuple[str, str]:
    """The status of the claim at the witness, and a sentence that says so."""
    namespace = getattr(claim.body, "__globals__", {})
    try:
        inputs = {name: values.decode(value, namespace) for name, value in witness.inputs.items()}
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"The inputs of the witness cannot be read: {error}") from error
    outcome = judge(claim, inputs, witness.stream)
    if outcome.status == "violated":
        return outcome.status, f"refuted. {Witness.of(claim.id, inputs, outcome, witness.stream).summary()}"
    return outcome.status, f"not refuted: {_OTHERWISE.get(outcome.status, outcome.detail)}."
