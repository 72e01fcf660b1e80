"""What is said about verdicts, in the same words on the page and in the terminal."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mtmk_verify.properties import ledger
from mtmk_verify.properties.claims import FAULTS, VERDICTS, Fault
from mtmk_verify.properties.papers import FAILING, FAULT_MEANINGS, PAPERS, PASSING, Assessment, Paper, assess
from mtmk_verify.properties.verdicts import Result

Show = Callable[[str], str]  # how to write an id
REPAIRED = ".repaired"  # ends the id of a repair
MAX_NAMED = 8  # claims named in one sentence
VERDICT_MEANINGS = {
    "proved": "A machine proof covers the statement as it is shown, under its hypotheses, and no more.",
    "holds": "A search found no counterexample. That is evidence, and not a proof.",
    "refuted": "It is false at a witness, which was confirmed with no rounding error or, for a "
    "simulation, at a stated false-alarm rate.",
    "suspect": "There is clear evidence against it, which falls short of a refutation.",
    "inconclusive": "The check could not decide. Its evidence says why.",
    "unchecked": "It is beyond a machine, for the reason given.",
}
TERMS = {
    "weak": "The search passed, but it would have passed a somewhat false statement too.",
    "one size": "The proof is made at one fixed dimension, which the claim names.",
    "statistical": "The verdict comes from simulation.",
    "witness": "Values of the inputs at which a statement fails.",
    "valid case": "Inputs that meet the hypotheses and were tried.",
    "tightest ratio": "The side that should be smaller, divided by the other, at its largest over all cases. "
    "At 1 the bound is attained, and near 0 it was never put to the test.",
    "vacuous": "The statement says nothing there, as when it bounds a probability by more than 1.",
    "ball arithmetic": "Each number carries a proven bound on its error, so rounding explains nothing.",
}


@dataclass(frozen=True)
class Group:
    """The results on one paper or, with no paper, on the user's own claims."""

    paper: Paper | None
    results: Sequence[Result]

    @functools.cached_property
    def assessment(self) -> Assessment:
        assert self.paper
        return assess(self.paper, self.results)

    @property
    def unconfirmed(self) -> int:
        """How many of the paper's errors rest on a claim that is only suspect."""
        suspect = {result.id for result in self.results if result.verdict == "suspect"}
        return sum(error.claims[0] in suspect for error in self.assessment.errors)

    @property
    def other_faults(self) -> dict[Fault, list[Result]]:
        """The failing claims that are no part of a counted error, by their fault."""
        counted = {id for error in self.assessment.errors for id in error.claims}
        rest = [r for r in self.results if r.verdict in FAILING and r.id not in counted]
        return {fault: found for fault in FAULTS if (found := [r for r in rest if r.fault == fault])}


def paper_of(result: Result) -> Paper | None:
    """The paper that a result is about. A user's claim is about none, whatever its id."""
    paper = PAPERS.get(result.id.split(".")[0])
    claim = ledger.paper(paper.key).get(result.id) if paper else None
    return paper if claim and (claim.title, claim.source) == (result.title, result.source) else None


def groups(results: Sequence[Result]) -> list[Group]:
    """The results of each paper and the user's own, with each repair right after what it mends."""
    place = {result.id: index for index, result in enumerate(results)}
    found: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda r: (place.get(mended(r), place[r.id]), is_repair(r))):
        paper = paper_of(result)
        found.setdefault(paper.key if paper else "", []).append(result)
    return [Group(PAPERS.get(key), members) for key, members in found.items()]


def is_repair(result: Result) -> bool:
    return result.id.endswith(REPAIRED)


def mended(result: Result) -> str:
    return result.id.removesuffix(REPAIRED)


def is_weak(result: Result) -> bool:
    return result.verdict == "holds" and bool(result.weak)


def name(result: Result) -> str:
    """What a reader knows the claim as. Claims with one source are told apart by the ends of their ids."""
    if not (paper := paper_of(result)):
        return (result.source + ", repaired" * is_repair(result)) if result.source else result.id
    alike = [claim.id for claim in ledger.paper(paper.key).values() if claim.source == result.source]
    ends = mended(result).split(".")[2:] if sum(not id.endswith(REPAIRED) for id in alike) > 1 else []
    source = re.sub("^Proofs? of", "A step of", result.source)  # no verdict here is on a whole proof
    return ", ".join([source, *ends, *["repaired"] * is_repair(result)])


def tags(result: Result) -> list[str]:
    """The words that must stand beside the verdict wherever it is shown."""
    found = [
        result.verdict in FAILING and result.fault,
        is_weak(result) and "weak",
        result.verdict == "proved" and result.fixed and not result.every_size and "one size",
        result.false_alarm and "statistical",
    ]
    return [tag for tag in found if isinstance(tag, str) and tag]


def verdict(result: Result) -> str:
    return result.verdict + (f" ({', '.join(tags(result))})" if tags(result) else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def facts(result: Result) -> dict[str, str]:
    """What is known of a claim, as labelled sentences. Its witness, proof, repair and relatives are apart."""
    failing, proof = result.verdict in FAILING, result.proof
    rows = {
        "Hypotheses": result.hypotheses,
        "Evidence": result.reason,
        "Weak evidence": is_weak(result) and result.weak,
        "Expected verdict": not result.as_expected and result.expected,
        "Fault": failing and _fault(result),
        "Text extraction": failing
        and result.extraction
        and "The fault may be damage from extracting the text of the PDF, and not the authors'.",
        "What is proved": result.verdict == "proved" and _scope(result),
        "Not proved": result.verdict not in (*FAILING, "proved") and proof and proof.failure,
        "Constant": result.constant is not None and _constant(result),
        "Limits of the search": result.caps
        and f"Ranges with no end were searched only this far: {result.caps}.",
        "Statistical": result.false_alarm
        and f"This is evidence from simulation, with a false-alarm rate of at most {result.false_alarm:.1g}.",
        "Best possible ratio": result.sharp and f"{result.sharp:.6g}",
        "Useful from": result.bites_at
        and f"At {result.bites_at}, the bound on the probability is below 1 "
        + (f"from n = {result.bites_from:,}." if result.bites_from else "for no n up to 10³⁰."),
        "Note": result.note,
    }
    return {label: text for label, text in rows.items() if isinstance(text, str) and text}


def _fault(result: Result) -> str:
    if not result.fault:
        return ""
    doubt = "This claim is suspect, and not refuted. If the suspicion is right: " * (
        result.verdict == "suspect"
    )
    return f"{doubt}{result.fault if doubt else result.fault.capitalize()}. {FAULT_MEANINGS[result.fault]}"


def _scope(result: Result) -> str:
    if result.every_size:
        return "This statement alone, under its hypotheses, for arrays of every size."
    if result.fixed:
        return f"This statement alone, under its hypotheses, and only at {result.fixed}."
    return "This statement alone, under its hypotheses, for the ranges and sizes that its code names."


def _constant(result: Result) -> str:
    needed = (
        f"The statement leaves a constant open. The cases tried need it to be {result.constant:.4g} or more."
    )
    if not (growth := result.growth) or str(growth) in result.reason:
        return needed
    end = {"levels off": "levels off", "unclear": "may not level off", "grows": "keeps growing"}[growth.trend]
    return f"{needed} It goes {growth}, and {end}."


def repair(result: Result, results: Sequence[Result]) -> Result | None:
    """The result on the repair of a failing claim, if one was checked."""
    found = (each for each in results if each.id == result.id + REPAIRED)
    return next(found, None) if result.verdict in FAILING else None


def effect(result: Result, results: Sequence[Result]) -> str:
    """Whether the main theorem survives this fault. A yes is withheld if a repair that it needs fails."""
    if result.verdict not in FAILING or not result.survives:
        return ""
    mend = repair(result, results)
    if mend and mend.verdict not in PASSING and not result.survives.startswith("No"):
        return f"Withheld, because the verdict on the repair is {mend.verdict}."
    paper = paper_of(result)
    if paper and (failing := assess(paper, results).failing):
        return f"Withheld, because claims that it needs did not pass: {_ids(failing)}."
    return result.survives + (" This is our reading, and not a check." if paper else "")


def tally(results: Sequence[Result], noun: str = "claim") -> str:
    counts = Counter(result.verdict for result in results)
    words = {verdict: f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict]}
    if counts["holds"]:
        weak = sum(map(is_weak, results))
        words["holds"] = f"{counts['holds']} not refuted" + (f" ({weak} on weak evidence)" if weak else "")
    return f"{count(len(results), noun)}: {', '.join(words.values())}."


def _ids(ids: Sequence[str], show: Show = str) -> str:
    more = len(ids) - MAX_NAMED
    return ", ".join(map(show, ids[:MAX_NAMED])) + (f" and {more} more" if more > 0 else "")


def errors(group: Group) -> str:
    """The number of a paper's errors, such as "4 errors"."""
    number = len(group.assessment.errors)
    doubt = f" ({group.unconfirmed} suspected and not confirmed)" if group.unconfirmed else ""
    return count(number, "error") + doubt


def faults(fault: Fault, members: Sequence[Result]) -> str:
    """The number of `Group.other_faults` of one kind."""
    return count(len(members), "claim") + " with an error" if fault == "error" else count(len(members), fault)


def coverage(group: Group) -> str:
    """The verdicts on a paper, with the repairs apart."""
    found, statements = group.assessment, [result for result in group.results if not is_repair(result)]
    sentences = [tally(statements)] if statements else []
    if found.repairs:
        sentences.append(f"Distinct repairs that pass: {found.repairs_passing} of {found.repairs}.")
    return " ".join(sentences)


def survival(group: Group) -> str:
    """The sentence that the paper's conditions complete, or why it is withheld."""
    assert group.paper
    found = group.assessment
    if found.survives:
        return group.paper.survival
    cause = (
        f"did not pass: {_ids(found.failing)}" if found.failing else f"were not run: {_ids(found.missing)}"
    )
    return f"We cannot say that the main results survive, because claims that they need {cause}."


def surprises(results: Sequence[Result], show: Show = str) -> list[str]:
    unexpected: dict[str, list[str]] = {}
    for result in results:
        if not result.as_expected:
            unproved = (result.verdict, result.expected) == ("holds", "proved")
            unexpected.setdefault("not proved" if unproved else result.verdict, []).append(result.id)
    return [f"Against expectation, {what}: {_ids(ids, show)}." for what, ids in unexpected.items()]


def own_findings(results: Sequence[Result], show: Show = str) -> list[str]:
    """On a user's claims: the tally, then what failed and whether it is mended."""
    sentences = [tally(results)]
    for verdict in (*FAILING, "inconclusive"):
        if ids := [result.id for result in results if result.verdict == verdict]:
            sentences.append(f"{verdict.capitalize()}: {_ids(ids, show)}.")
    if mends := [mend for result in results if (mend := repair(result, results))]:
        sentences.append(f"Repairs that pass: {sum(m.verdict in PASSING for m in mends)} of {len(mends)}.")
    return sentences + surprises([result for result in results if result.verdict in PASSING], show)


def findings(group: Group) -> list[str]:
    """The conclusions, as lines for a terminal. For a paper only errors are counted, the gravest first."""
    if not (paper := group.paper):
        return own_findings(group.results)
    found = group.assessment
    lines = [f"{paper.short} {paper.part}, {coverage(group)}"]
    if found.errors:
        lines += [f"{errors(group)}, the gravest first:"]
        lines += [f"  {place}. {error.headline}" for place, error in enumerate(found.errors, 1)]
    if others := group.other_faults:
        listed = ", ".join(faults(fault, members) for fault, members in others.items())
        lines.append(f"{'Also' if found.errors else 'Found'}: {listed}.")
    if found.failing or not found.missing:
        lines.append(survival(group))
    if found.survives:
        lines += [f"  {place}. {each.text}" for place, each in enumerate(paper.conditions, 1)]
    return lines + surprises(group.results)
