"""From a claim to its verdict."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments as values
from mtmk_verify.properties import outcomes as cases
from mtmk_verify.properties.claims import About, Claim
from mtmk_verify.properties.probability import LEVEL
from mtmk_verify.properties.search.campaign import Search
from mtmk_verify.properties.witnesses import Witness

EXAMPLES = 1000
MAX_EXAMPLES = 10**6
MIN_VALID = 20


@dataclass(frozen=True, kw_only=True)
class Result(About):
    verdict: str
    reason: str  # the evidence, in a sentence
    method: str = "search"  # search, symbolic, statistical or none
    valid_cases: int = 0
    vacuous_cases: int = 0
    tightest_ratio: float | None = None
    false_alarm: float | None = None  # for statistical evidence: a bound on the chance of a wrong refutation
    bites_from: int | None = None
    bites_at: str = ""
    witness: Witness | None = None

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected or (self.verdict, self.expected) == ("proved", "holds")


def check(claim: Claim, seed: int = 0, examples: int = EXAMPLES) -> Result:
    """The verdict on `claim`, after a search of about `examples` cases times its effort."""
    if not 1 <= examples <= MAX_EXAMPLES:
        raise InputError(f"examples must be between 1 and {MAX_EXAMPLES:,}, not {examples:,}.")
    about = {field.name: getattr(claim, field.name) for field in dataclasses.fields(About)}
    try:
        if claim.bites:
            about |= {"bites_from": claim.bites.start(), "bites_at": claim.bites.setting}
        return Result(**about, **_evidence(claim, seed, examples))
    except (Exception, cases.Unconfirmable, cases.Rejected, cases.Vacuous) as error:
        reason = f"It could not be set up: {type(error).__name__}: {error}"
        return Result(**about, verdict="inconclusive", reason=reason, method="none")


def _evidence(claim: Claim, seed: int, examples: int) -> dict[str, Any]:
    if claim.body is None:
        return {"verdict": "unchecked", "reason": claim.reason, "method": "none"}
    if claim.symbolic:
        from mtmk_verify.properties.proofs import symbolic

        if all(map(symbolic.closes, symbolic.goals(claim))):
            scope = f", at {claim.fixed}" if claim.fixed else ""
            reason = f"SymPy closes it for all values of its symbols{scope}."
            return {"verdict": "proved", "reason": reason, "method": "symbolic"}
        searched = _evidence(symbolic.numerical(claim), seed, examples)
        unproved = "SymPy could not close it. " * (searched["verdict"] != "refuted")
        return searched | {"reason": unproved + searched["reason"]}

    search = Search(claim, seed, max(round(examples * claim.effort), 1))
    search.run()
    counts, ranked = search.counts, search.ranked()
    witness = _witness(claim, search, seed)
    evidence: dict[str, Any] = {"valid_cases": counts["satisfied"], "vacuous_cases": counts["vacuous"]}
    if any(case.outcome.statistical for case in search.seen.values()):
        evidence |= {"method": "statistical", "false_alarm": LEVEL * (len(search.seen) + len(claim.supplied))}
    if witness:
        return evidence | {"verdict": "refuted", "reason": witness.summary(), "witness": witness}
    evidence["tightest_ratio"] = ratio = search.tightest_ratio
    if doubt := _doubt(search):
        return evidence | {"verdict": "inconclusive", "reason": doubt}
    reason = f"No violation in {counts['satisfied']:,} valid cases"
    if ratio is not None:
        reason += f"; tightest ratio {ratio:.4g}"
    elif sides := [(c.outcome.lhs, c.outcome.rhs) for c in ranked if c.outcome.relation != "="]:
        reason += f"; least margin {min(abs(lhs - rhs) for lhs, rhs in values.to_floats(sides)):.3g}"
    reason += f"; {counts['vacuous']:,} vacuous cases not counted" if counts["vacuous"] else ""
    return evidence | {"verdict": "holds", "reason": reason + "."}


def _witness(claim: Claim, search: Search, seed: int) -> Witness | None:
    if case := search.witness:
        return Witness.of(claim.id, case.inputs, case.outcome, case.stream)
    for inputs in claim.supplied:
        if (outcome := cases.judge_case(search.body, inputs, abs(seed))).status == "violated":
            return Witness.of(claim.id, inputs, outcome, abs(seed), supplied=True)
    return None


def _doubt(search: Search) -> str:
    """Why a search that found no witness is still no support, if it is not."""
    counts = search.counts
    for status, what in ("error", "could not be evaluated"), ("unconfirmed", "failed in floats, unconfirmed"):
        if counts[status]:
            case = min(search.ranked(status), key=lambda case: len(_show(case.inputs)))
            total = f"{counts[status]:,} of {counts.total():,} cases"
            return f"{total} {what}: {case.outcome.detail}, at {_show(case.inputs)}."
    if counts["satisfied"] < (1 if search.exhausted else MIN_VALID):
        return (
            f"Too few valid cases: {counts['satisfied']}, with {counts['rejected']:,} outside the hypotheses "
            f"and {counts['vacuous']:,} vacuous."
        )
    return ""


def _show(inputs: Mapping[str, Any]) -> str:
    return (
        ", ".join(f"{name} = {values.describe(values.encode(x))}" for name, x in inputs.items())
        or "its one case"
    )
