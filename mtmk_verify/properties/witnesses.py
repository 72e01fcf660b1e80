"""Counterexamples as data: saved as JSON, and confirmed again with no search."""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments, outcomes
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.comparisons import NOTES, setting
from mtmk_verify.properties.outcomes import Inputs, Outcome, Status
from mtmk_verify.properties.probability import MOST_ROUNDS, Stream
from mtmk_verify.properties.rigorous import confirmation
from mtmk_verify.properties.search import adapter, drawing
from mtmk_verify.properties.search.tape import HUGE, Choice
from mtmk_verify.properties.search.trials import Case, Trials

MAX_BYTES = 2**24
NEWEST = 2  # the format version that has the fields below `confirmation`
_OTHERWISE = {
    "satisfied": "the claim is true at these inputs",
    "rejected": "these inputs do not meet the hypotheses",
    "vacuous": "the claim says nothing at these inputs",
}
_NEGATION = {"≤": ">", "≥": "<", "<": "≥", ">": "≤", "=": "≠", "⪯": ">", "≲": "against"}


class Witness(BaseModel):
    """A case that refutes a claim, or makes it suspect. docs/claims.md gives the format."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    claim: str
    inputs: dict[str, Any]  # encoded
    stream: NonNegativeInt = 0  # the seed of a simulation
    supplied: bool = False
    # These are a record for the reader; a replay computes them afresh.
    lhs: float | None = None
    relation: str = ""  # the one that was claimed
    rhs: float | None = None
    exact_lhs: str = ""
    exact_rhs: str = ""
    confirmation: str = ""

    values: dict[str, Any] = {}  # what the claim named with `mv.note`, encoded
    trusted: list[str] = []  # the floats that confirmation could not redo
    blocked: str = ""  # why it is not confirmed
    rounds: int = Field(1, ge=1, le=MOST_ROUNDS)  # of a simulation's trials
    choices: dict[str, Any] = {}  # from which the strategies make the inputs again, with no rounding

    @classmethod
    def of(cls, claim: str, case: Case, **more: Any) -> "Witness":
        outcome = case.outcome
        lhs, rhs = outcome.lhs, outcome.rhs
        if outcome.sample:
            method = f"simulation: the left side is a lower confidence limit from {outcome.sample}"
        elif outcome.rigorous:
            method = "exact arithmetic" if lhs.is_exact and rhs.is_exact else "ball arithmetic"
        else:
            method = ""
        floats = [x if np.isrealobj(x) else abs(x) for x in arguments.to_floats([lhs, rhs])]
        return cls(
            claim=claim,
            inputs={name: arguments.encode(x) for name, x in case.inputs.items()},
            stream=case.stream.seed if outcome.sample else 0,
            rounds=case.stream.rounds,
            lhs=floats[0],
            relation=outcome.relation,
            rhs=floats[1],
            exact_lhs=str(lhs),
            exact_rhs=str(rhs),
            confirmation=method,
            values={name: arguments.encode(x) for name, x in outcome.notes.items()},
            trusted=list(outcome.trusted),
            blocked=outcome.detail,
            **more,
        )

    def as_file(self) -> dict[str, Any]:
        """In the oldest format version that holds all of it."""
        later = list(type(self).model_fields)[list(type(self).model_fields).index("values") :]
        if self.model_dump(include=set(later), exclude_defaults=True):
            return {"format_version": NEWEST} | self.model_dump()
        return self.model_dump(exclude=set(later))

    def arguments(self) -> list[str]:
        return [f"{name} = {arguments.describe(x)}" for name, x in self.inputs.items()]

    def named_values(self) -> list[str]:
        return [name if x is None else f"{name} = {arguments.describe(x)}" for name, x in self.values.items()]

    def summary(self) -> str:
        """Both sides, with enough digits to tell them apart."""
        sides = self.exact_lhs, self.exact_rhs
        for digits in 16, 12, 8, 4:
            shown = f"{self.lhs:.{digits}g}", f"{self.rhs:.{digits}g}"
            lost = any(text in ("0", "inf", "-inf") and text != exact for text, exact in zip(shown, sides))
            if shown[0] != shown[1] and not (lost and self.confirmation):
                sides = shown
        violation = f"{sides[0]} {_NEGATION[self.relation]} {sides[1]}"
        violation += " along the vector v" if self.relation == "⪯" else ""
        if not self.confirmation:
            return f"In floats {violation}, which is large and stable. It is not confirmed: {self.blocked}."
        origin = "A supplied witness gives " if self.supplied else ""
        trust = f", trusting {' and '.join(self.trusted)} up to a margin" if self.trusted else ""
        return f"{origin}{violation}, confirmed by {self.confirmation}{trust}."


def from_search(claim: str, trials: Trials, case: Case) -> Witness:
    """The witness for a case. It keeps the choices only if its inputs alone do not confirm it as well."""
    outcome = case.outcome
    with setting(NOTES, {}) as notes:
        floats = outcomes.estimate(trials.body, case.inputs, case.stream)
    if not outcome.rigorous:
        outcome.notes = notes
        return Witness.of(claim, case)
    alone = confirmation.confirm(trials.body, confirmation.given(case.inputs), floats)
    if (alone.status, alone.trusted) == (outcome.status, outcome.trusted):
        return Witness.of(claim, Case(case.tape, case.inputs, alone))
    return Witness.of(
        claim, case, choices={place: arguments.encode(c.value) for place, c in case.tape.items()}
    )


def searchable(claim: Claim) -> Claim:
    """The claim itself or, for one in SymPy, the same comparisons with an argument for each symbol."""
    if not claim.symbolic:
        return claim
    from mtmk_verify.properties.proofs import symbolic

    return symbolic.numerical(claim)


def judge(claim: Claim, inputs: Inputs, stream: Stream = Stream(), choices: Inputs | None = None) -> Outcome:  # noqa: B008
    """The rigorous outcome of `claim` at `inputs`. Whether its strategies could draw them is not checked."""
    claim = searchable(claim)
    if claim.body is None:
        raise InputError(f"{claim.id} is unchecked, so it has no witness.")
    if set(inputs) != set(claim.strategies):
        raise InputError(f"{claim.id} takes {', '.join(claim.strategies)}; got {', '.join(inputs)}.")
    with outcomes.quiet(), adapter.test_context():
        floats = outcomes.estimate(claim.body, inputs, stream)
        if floats.sample:
            return floats
        outcome = confirmation.confirm(claim.body, _maker(claim, inputs, choices or {}), floats)
    return floats if floats.status == "error" and outcome.status == "unconfirmed" else outcome


def _maker(claim: Claim, inputs: Inputs, choices: Inputs) -> confirmation.Maker:
    """The choices count only if they still give these inputs."""
    tape = {place: Choice(x, math.nan, math.nan) for place, x in choices.items()}
    sizes = [size for choice in tape.values() if (size := choice.magnitude)]
    reach = max([HUGE, *sizes, *(1 / size for size in sizes)])
    if tape and (drawn := drawing.Player(tape, reach=reach).arguments(claim.strategies)):
        ours, theirs = (arguments.floats_in([each[name] for name in drawn]) for each in (drawn, inputs))
        whole = [
            [x for x in arguments.leaves([each[name] for name in drawn]) if isinstance(x, int)]
            for each in (drawn, inputs)
        ]
        if whole[0] == whole[1] and len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-9, atol=0):
            return drawing.replayed(claim.strategies, tape, inputs, reach)
    return confirmation.given(inputs)


def replay(claim: Claim, witness: Witness) -> tuple[Status, str]:
    """The status of the claim at the witness, and a sentence that says so."""
    namespace = getattr(claim.body, "__globals__", {})
    try:
        inputs, choices = (
            {name: arguments.decode(x, namespace) for name, x in table.items()}
            for table in (witness.inputs, witness.choices)
        )
        choices = {place: x if isinstance(x, int) else np.array(x, float)[()] for place, x in choices.items()}
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"The inputs of the witness cannot be read: {error}") from error
    stream = Stream(witness.stream, witness.rounds)
    outcome = judge(claim, inputs, stream, choices)
    if outcome.status == "violated":
        return outcome.status, f"refuted. {Witness.of(claim.id, Case({}, inputs, outcome, stream)).summary()}"
    if outcome.status == "satisfied" and outcome.relation == "≲":
        return (
            "unconfirmed",
            f"it needs a constant of {outcome.ratio or 0:.4g} here. One case cannot refute it.",
        )
    return outcome.status, f"not refuted: {_OTHERWISE.get(outcome.status, outcome.detail)}."
