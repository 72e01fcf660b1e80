"""Verdicts on claims: in the terminal, as files, and as a section of a page."""

import dataclasses
import hashlib
import inspect
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mtmk_verify import files
from mtmk_verify.properties.claims import VERDICTS, Claim
from mtmk_verify.properties.ledger import PAPERS
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.report import graph, terminal
from mtmk_verify.report.mathml import typeset
from mtmk_verify.report.page import Section, render

MAX_NAME = 200  # characters in the name of a witness file
MAX_NAMED = 8  # claims named in one finding


def as_json(results: Sequence[Result], seed: int) -> dict[str, Any]:
    rows = [dataclasses.asdict(result) | {"as_expected": result.as_expected} for result in results]
    return {"seed": seed, "claims": rows}


def _witness_path(id: str) -> str:
    """A file for each id. One that must be cut gets a hash."""
    name = quote(id, safe="")
    if len(name) > MAX_NAME:
        name = f"{name[: MAX_NAME - 17]}-{hashlib.sha256(id.encode()).hexdigest()[:16]}"
    return f"witnesses/{name}.json"


def save(results: Sequence[Result], folder: Path, seed: int) -> None:
    """Write claims.json and the witnesses, then drop those of an earlier run that no longer stand."""
    current = {folder / _witness_path(result.id): result.witness for result in results if result.witness}
    for path, witness in current.items():
        files.write_json(path, witness.as_file())
    index = folder / "claims.json"
    earlier = files.read(index).get("claims", []) if index.exists() else []
    files.write_json(index, as_json(results, seed))
    for stale in {folder / _witness_path(row["id"]) for row in earlier if row["witness"]} - set(current):
        stale.unlink(missing_ok=True)


def facts(result: Result, results: Sequence[Result]) -> list[tuple[str, str]]:
    """All that is known of a claim besides its statement and witness, as labelled sentences."""
    verdicts = {each.id: each.verdict for each in results}
    refuted = result.verdict == "refuted"
    repair = result.repair
    if (sibling := f"{result.id}.repaired") in verdicts:
        repair += f" Verdict on {sibling}: {verdicts[sibling]}."
    rows = {
        "Source": result.source,
        "Hypotheses": result.hypotheses,
        "Evidence": result.reason,
        "Statistical": result.false_alarm
        and f"This is evidence from simulation, with a false-alarm rate of at most {result.false_alarm:.1g}.",
        "Expected": not result.as_expected and result.expected,
        "Sharp ratio": result.sharp and f"{result.sharp:.6g}",
        "Vacuous": result.bites_at
        and f"At {result.bites_at} the bound is below 1 "
        + (f"from n = {result.bites_from:,}." if result.bites_from else "for no n up to 10³⁰."),
        "Repair": refuted and repair.strip(),
        "Text extraction": refuted
        and result.extraction
        and "The fault may be damage from extracting the text of the PDF, and not the authors'.",
        "Main theorem survives": refuted and result.survives,
        "Rests on": ", ".join(f"{id} ({verdicts[id]})" if id in verdicts else id for id in result.rests_on),
        "Note": result.note,
    }
    return [(label, str(text)) for label, text in rows.items() if text]


def tally(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    parts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    return f"{len(results)} claim{'s' * (len(results) != 1)}: {parts.replace('holds', 'not refuted')}."


def _names(results: Sequence[Result]) -> str:
    more = len(results) - MAX_NAMED
    return ", ".join(result.id for result in results[:MAX_NAMED]) + (f" and {more} more" if more > 0 else "")


def _groups(results: Sequence[Result]) -> dict[str, list[Result]]:
    """The results of each paper, and under "" all others."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        stem = result.id.split(".")[0]
        groups.setdefault(stem if stem in PAPERS else "", []).append(result)
    return groups


def findings(results: Sequence[Result]) -> list[str]:
    sentences = []
    sound = {result.id for result in results if result.verdict in ("proved", "holds")}
    for stem, group in _groups(results).items():
        sentence = f"{PAPERS[stem]}, {tally(group)}" if stem else tally(group)
        refuted = [result for result in group if result.verdict == "refuted"]
        # In the ledger, an id of two parts is a numbered statement as a whole.
        if whole := [result.source for result in refuted if stem and result.id.count(".") == 1]:
            sentence += f" False as printed: {'; '.join(whole)}."
            if len(refuted) > len(whole):
                sentence += " The other refutations concern special cases, steps of proofs or other readings."
        elif refuted:
            sentence += f" Refuted: {_names(refuted)}."
        sentences.append(sentence)
    refuted = [result for result in results if result.verdict == "refuted"]
    if repaired := sum(f"{result.id}.repaired" in sound for result in refuted):
        sentences.append(
            f"Refuted statements with a repair that passes its own check: {repaired} of {len(refuted)}."
        )
    if damaged := [result for result in refuted if result.extraction]:
        sentences.append(f"Possibly damage from text extraction: {_names(damaged)}.")
    if fatal := [result for result in refuted if result.survives.startswith("No")]:
        sentences.append(f"The main theorem does not survive {_names(fatal)} as printed.")
    elif refuted and all(result.survives.startswith("Yes") for result in refuted):
        sentences.append(
            "On our reading the main theorems survive, on the conditions given with each refutation."
        )
    for verdict in VERDICTS:
        if surprises := [r for r in results if r.verdict == verdict and not r.as_expected]:
            sentences.append(f"Against expectation, {verdict}: {_names(surprises)}.")
    return sentences


def section(results: Sequence[Result]) -> Section:
    groups = [
        (PAPERS.get(stem, "Your claims"), group, graph.layout(group, stem and f"{stem}."))
        for stem, group in _groups(results).items()
    ]
    body = render(
        "claims.html",
        groups=groups,
        facts=lambda result: facts(result, results),
        typeset=typeset,
        witness_path=_witness_path,
        verdicts=VERDICTS,
    )
    return Section("Claims", findings(results), body)


def print_results(results: Sequence[Result]) -> None:
    width = max(len(result.id) for result in results)
    for result in results:
        label = "Statistical. " if result.false_alarm else ""
        terminal.say(
            f"{result.id:<{width}}", result.verdict, f"{'':<{12 - len(result.verdict)}}{label}{result.reason}"
        )
        if result.witness and not result.as_expected:
            terminal.say("\n".join(f"    {line}" for line in result.witness.arguments()))
    terminal.say()
    for sentence in findings(results):
        terminal.say(sentence)


def print_in_full(result: Result, results: Sequence[Result], claim: Claim) -> None:
    terminal.say(f"{result.id}:", result.verdict)
    terminal.say(result.title)
    witness = "; ".join(result.witness.arguments()) if result.witness else ""
    for label, text in [("Statement", result.statement), *facts(result, results), ("Witness", witness)]:
        if text:
            terminal.say(f"  {label}: {text}")
    if claim.body:
        with suppress(OSError, TypeError):  # a callable with no source
            terminal.say(f"\n{inspect.getsource(claim.body)}")
