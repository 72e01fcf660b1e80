"""From a claim to its verdict."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

from mtmk_verify.errors import InputError
from mtmk_verify.properties import arguments, outcomes, witnesses
from mtmk_verify.properties.claims import About, Claim, Verdict
from mtmk_verify.properties.comparisons import Rejected, Vacuous
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.outcomes import Inputs, Status
from mtmk_verify.properties.probability import LEVEL, Stream
from mtmk_verify.properties.proofs.attempt import prove
from mtmk_verify.properties.proofs.record import Attempt
from mtmk_verify.properties.search import adapter, growth, sampling, shrinking, stages
from mtmk_verify.properties.search.growth import Growth
from mtmk_verify.properties.search.trials import GOALS, Case, Found, Trials
from mtmk_verify.properties.witnesses import Witness

EXAMPLES = 1000
MAX_EXAMPLES = 10**6
WEAK = 0.1  # a search that never reaches this ratio says little
ATTAINED = 0.9999  # a proved bound whose ratio reaches this needs no optimiser
PROVED_EFFORT = 0.4  # the share of the optimisers' effort that any other proved bound gets
PROFILE_POINT = 0.1  # the share of the examples for each point at which a constant is measured
STILL_LEANING = 4.0  # standard errors by which a simulation may exceed its bound after all its trials
Evidence = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Result(About):
    """The verdict on a claim, with its evidence. It also has the claim's `id` and its description.

    Args:
        verdict: proved, holds, refuted, suspect, inconclusive or unchecked.
        reason: The evidence, in a sentence or two.
        method: What the verdict rests on.
        valid_cases: The distinct cases that met the hypotheses and the bound.
        vacuous_cases: The cases about which the statement says nothing.
        tightest_ratio: The largest ratio of the smaller side to the larger. At 1 the bound is attained.
        constant: For `lesssim`, the least constant that the search needs.
        growth: For `lesssim`, how that constant behaves towards the end where it grows most.
        every_size: For `proved`, whether the proof holds for arrays of any size.
        proof: The proof, or the step at which it failed.
        caps: How far the ranges that have no end were searched.
        false_alarm: For a simulation, a bound on the chance of a wrong refutation.
        bites_from: The n from which a probability bound is below 1.
        bites_at: The other parameters of that bound.
        witness: For `refuted` and `suspect`, the case.
    """

    verdict: Verdict
    reason: str
    method: Literal["search", "symbolic", "statistical", "none"] = "search"
    valid_cases: int = 0
    vacuous_cases: int = 0
    tightest_ratio: float | None = None
    constant: float | None = None
    growth: Growth | None = None
    every_size: bool = False
    proof: Attempt | None = None
    caps: str = ""
    false_alarm: float | None = None
    bites_from: int | None = None
    bites_at: str = ""
    witness: Witness | None = None

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected or (self.verdict, self.expected) == ("proved", "holds")

    @classmethod
    def of(cls, claim: Claim, **evidence: Any) -> "Result":
        return cls(
            **{field.name: getattr(claim, field.name) for field in dataclasses.fields(About)} | evidence
        )


def check(claim: Claim, seed: int = 0, examples: int = EXAMPLES) -> Result:
    """Search a claim for a counterexample, and try to prove it.

    Args:
        claim: What `mv.claim`, `mv.proof` or `mv.unchecked` made.
        seed: The same seed gives the same result.
        examples: The cases to sample and climb, times the claim's `effort`. Every stage scales with it.
    """
    if not 1 <= examples <= MAX_EXAMPLES:
        raise InputError(f"examples must be between 1 and {MAX_EXAMPLES:,}, not {examples:,}.")
    if claim.body is None:
        return Result.of(claim, verdict="unchecked", reason=claim.reason, method="none")
    try:
        bites = {"bites_from": claim.bites.start(), "bites_at": claim.bites.setting} if claim.bites else {}
        with outcomes.quiet(), adapter.test_context() as targets:
            trials = Trials(witnesses.searchable(claim), seed, targets)
            evidence = _evidence(claim, trials, max(round(examples * claim.effort), 1), seed)
        return Result.of(claim, **bites, **_tally(claim, trials) | evidence)
    except (Exception, SystemExit, Unsupported, Rejected, Vacuous) as error:
        reason = f"It could not be set up: {outcomes.explain(error, outcomes.home(claim.body))}"
        return Result.of(claim, verdict="inconclusive", reason=reason, method="none")


def _tally(claim: Claim, trials: Trials) -> Evidence:
    counts = trials.counts
    evidence: Evidence = {"valid_cases": counts["satisfied"], "vacuous_cases": counts["vacuous"]}
    if any(case.outcome.sample for case in trials.cases.values()):
        evidence |= {"method": "statistical", "false_alarm": LEVEL * (trials.spent + len(claim.supplied))}
    return evidence


def _evidence(claim: Claim, trials: Trials, budget: int, seed: int) -> Evidence:
    try:
        complete = stages.explore(trials, budget)
        attempt = prove(claim)
        stages.try_candidates(trials, attempt.candidates)
        reached = max((case.outcome.ratio or 0 for case in trials.ranked()), default=0)
        if not complete and not (attempt.proved and reached > ATTAINED):
            stages.optimise(trials, budget * (PROVED_EFFORT if attempt.proved else 1))
        stages.follow_up(trials, budget)
        stages.audit(trials)
        tops = {
            goal: top for goal in trials.goals() if goal < GOALS and (top := stages.tightest(trials, goal))
        }
        constants = {goal: top for goal, top in tops.items() if top.part(goal).relation == "≲"}
        profiles = [
            profile
            for goal, top in constants.items()
            for profile in growth.profiles(trials, top, goal, PROFILE_POINT * budget)
        ]
        tops |= {goal: stages.tightest(trials, goal) or top for goal, top in constants.items()}
    except Found as found:
        return _against(
            "refuted", claim, trials, stages.smallest_witness(trials, found.case, min(budget, EXAMPLES) // 2)
        )
    for inputs in claim.supplied:
        stream = Stream(abs(seed))
        if (outcome := witnesses.judge(claim, inputs, stream)).status == "violated":
            witness = Witness.of(claim.id, Case({}, inputs, outcome, stream), supplied=True)
            return {"verdict": "refuted", "reason": witness.summary(), "witness": witness}
    if suspects := trials.ranked("suspect"):
        plain = shrinking.shrink(trials, suspects[0])
        return _against("suspect", claim, trials, plain)
    evidence: Evidence = {"proof": attempt} | _measures(tops, profiles)
    if profiles and (worst := _gravest(profiles))[0].trend == "grows":
        reason = f"The constant keeps growing: {worst[0]}."
        return evidence | {"verdict": "suspect", "reason": reason, "witness": Witness.of(claim.id, worst[1])}
    if doubt := _doubt(trials, evidence.get("growth"), complete, attempt.proved):
        return evidence | {"verdict": "inconclusive", "reason": doubt}
    return evidence | _support(claim, trials, attempt, complete, evidence)


def _against(verdict: Verdict, claim: Claim, trials: Trials, case: Case) -> Evidence:
    witness = witnesses.from_search(claim.id, trials, case)
    return {"verdict": verdict, "reason": witness.summary(), "witness": witness}


def _gravest(profiles: list[tuple[Growth, Case]]) -> tuple[Growth, Case]:
    def gravity(profile: tuple[Growth, Case]) -> tuple[int, bool, float]:
        rise = profile[0].constants[-1] / profile[0].constants[0]
        return (
            ["levels off", "unclear", "grows"].index(profile[0].trend),
            " " not in profile[0].variable,
            rise,
        )

    return max(profiles, key=gravity)


def _measures(tops: dict[int, Case], profiles: list[tuple[Growth, Case]]) -> Evidence:
    parts = [part for top in tops.values() for part in top.outcome.parts if part.ratio is not None]
    return {
        "tightest_ratio": max((min(p.ratio or 0, 1.0) for p in parts if p.relation != "≲"), default=None),
        "constant": max((p.ratio or 0 for p in parts if p.relation == "≲"), default=None),
        "growth": _gravest(profiles)[0] if profiles else None,
    }


def _doubt(trials: Trials, growth: Growth | None, complete: bool, proved: bool) -> str:
    """Why a search that found no witness is still no support, if it is not."""
    counts = trials.counts
    for status, what in (
        ("error", "could not be evaluated"),
        ("unconfirmed", "could not be confirmed either way"),
    ):
        cases = trials.ranked(status)  # type: ignore[arg-type]
        if cases := [
            case for case in cases if not (proved and case.outcome.gap == 0)
        ]:  # a proof settles ties
            case = min(cases[:: len(cases) // 50 + 1], key=lambda case: len(_show(case.inputs)))
            total = f"{len(cases):,} of {counts.total():,} cases"
            return f"{total} {what}: {case.outcome.detail}, at {_show(case.inputs)}."
    if counts["satisfied"] < (1 if complete or proved else sampling.MIN_VALID):
        others: dict[Status, str] = {
            "rejected": "outside the hypotheses",
            "vacuous": "vacuous",
            "underflow": "where both sides underflow",
        }
        rest = ", ".join(f"{counts[status]:,} {what}" for status, what in others.items() if counts[status])
        return f"Too few valid cases: {counts['satisfied']}{rest and ', with ' + rest}."
    if leaning := [c for c in trials.ranked() if c.stream.rounds > 1 and stages.lean(c) > STILL_LEANING]:
        case = leaning[0]
        return (
            f"The event occurred in {case.outcome.sample}, against a bound of {case.outcome.rhs:.4g}, at "
            f"{_show(case.inputs)}. More trials would settle it."
        )
    if growth and growth.trend == "unclear":
        return f"The constant is still rising, {growth}. A wider range would show whether it levels off."
    return ""


def _support(claim: Claim, trials: Trials, attempt: Attempt, complete: bool, measures: Evidence) -> Evidence:
    counts, ratio, constant = trials.counts, measures["tightest_ratio"], measures["constant"]
    tightness = "" if ratio is None else f"; tightest ratio {ratio:.4g}"
    if attempt.proved:
        scope = f", at {claim.fixed}" if claim.fixed else ", for every size" if attempt.every_size else ""
        reason = f"Proved{scope}. A search of {counts['satisfied']:,} valid cases agrees{tightness}."
        proved = {"verdict": "proved", "method": "symbolic", "every_size": attempt.every_size, "weak": ""}
        return proved | {"reason": reason}
    clauses = [f"No violation in {'all ' * complete}{counts['satisfied']:,} valid cases{tightness}"]
    margins = [
        -part.gap for case in trials.ranked() for part in case.outcome.parts if part.relation not in "=≲"
    ]
    if ratio is None and margins:
        clauses.append(f"least margin {abs(min(margins)):.3g}")
    if constant is not None:
        clauses.append(f"the constant levels off at {constant:.4g}")
    uncounted: dict[Status, str] = {"vacuous": "vacuous cases", "underflow": "cases where both sides vanish"}
    uncounted["skipped"] = "cases beyond floats"
    clauses += [
        f"{counts[status]:,} {what} not counted" for status, what in uncounted.items() if counts[status]
    ]
    if trials.tied:
        clauses.append(f"{trials.tied:,} ties judged in floats alone")
    names = {f"{place.partition('.')[0].strip()} to {cap}": None for place, cap in trials.caps.items()}
    caps = ", ".join(names)
    far = ratio is not None and ratio < WEAK and not complete
    weak = claim.weak or (f"No case came nearer to the bound than a ratio of {ratio:.2g}." if far else "")
    reason = "; ".join(clauses) + "." + (caps and f" Searched {caps}.")
    return {"verdict": "holds", "reason": reason, "caps": caps, "weak": weak}


def _show(inputs: Inputs) -> str:
    shown = ", ".join(f"{name} = {arguments.describe(arguments.encode(x))}" for name, x in inputs.items())
    return shown or "its one case"
