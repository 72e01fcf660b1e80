"""Verdicts on claims: in the terminal, as files, and as a section of a page."""

import dataclasses
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape
from rich.cells import cell_len

from mtmk_verify import files
from mtmk_verify.properties.claims import FAULTS, VERDICTS, Claim
from mtmk_verify.properties.papers import FAILING, FAULT_MEANINGS
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.properties.witnesses import Witness
from mtmk_verify.report import evidence, terminal, values, wording
from mtmk_verify.report.page import Section, render

INDEX = "claims.json"
MAX_NAME = 200  # characters in the name of a witness file
MAX_COLUMN = 36  # a longer id does not widen the terminal's first column
FEW = 5  # with no more claims than this, all are open on the page
_CODE_OR_ID = re.compile(r"`(?P<code>[^`]+)`|(?<![\w-])[\w-]+(?:\.[\w-]+)+")
_NUMBERED = re.compile(r"(Lemma|Theorem|Proposition|Corollary|Equation|Formula) [(A-Z\d]")


def as_json(results: Sequence[Result], seed: int) -> dict[str, Any]:
    rows = [dataclasses.asdict(result) | {"as_expected": result.as_expected} for result in results]
    return {"seed": seed, "claims": rows}


def _witness_path(id: str, hashed: bool) -> str:
    name = quote(id, safe="")
    if hashed or len(name) > MAX_NAME:
        name = f"{name[: MAX_NAME - 17]}-{hashlib.sha256(id.encode()).hexdigest()[:16]}"
    return f"witnesses/{name}.json"


def witness_paths(results: Sequence[Result]) -> dict[str, str]:
    """A file for each witness, by id. A name gets a hash if it is cut, or if only case sets it apart."""
    spellings = Counter(result.id.lower() for result in results)
    return {r.id: _witness_path(r.id, spellings[r.id.lower()] > 1) for r in results if r.witness}


def save(results: Sequence[Result], folder: Path, seed: int) -> None:
    """Write claims.json and the witnesses, then drop those of an earlier run that no longer stand."""
    paths = {id: folder / path for id, path in witness_paths(results).items()}
    for result in results:
        if result.witness:
            files.write_json(paths[result.id], result.witness.as_file())
    index = folder / INDEX
    earlier = (
        [row["id"] for row in files.read(index).get("claims", []) if row["witness"]] if index.exists() else []
    )
    files.write_json(index, as_json(results, seed))
    current = set(paths.values())
    for path in {folder / _witness_path(id, hashed) for id in earlier for hashed in (False, True)} - current:
        if path.exists() and not any(map(path.samefile, current)):  # a file system may ignore case
            path.unlink()


class Linker:
    """What templates/claim_parts.html needs in order to link the claims of one page."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = {result.id: result for result in results}
        self.users = defaultdict[str, list[str]](list)
        for result in results:
            for id in result.rests_on:
                self.users[id].append(result.id)

    @staticmethod
    def anchor(id: str) -> str:
        return f"claim-{quote(id, safe='')}"

    def link(self, id: str) -> Markup:
        return Markup('<a href="#{}">{}</a>').format(self.anchor(id), id)

    def prose(self, text: str, notation: bool = True) -> Markup:
        """The text, with its ids as links and backticks as code. `notation` sets f_t and n^2 as such."""
        pieces, start = [], 0
        plain = values.scripts if notation else escape
        for found in _CODE_OR_ID.finditer(text):
            if found["code"] or found[0] in self.results:
                marked = (
                    Markup("<code>{}</code>").format(found["code"]) if found["code"] else self.link(found[0])
                )
                pieces += [plain(text[start : found.start()]), marked]
                start = found.end()
        return Markup("").join([*pieces, plain(text[start:])])


def _index(results: Sequence[Result]) -> dict[str, str]:
    """For each numbered statement, the id of its first claim."""
    first: dict[str, str] = {}
    for result in results:
        if _NUMBERED.match(result.source):
            first.setdefault(result.source, result.id)
    return first


def _kinds(result: Result) -> list[str]:
    """The choices of the page's filter that show this claim."""
    return [result.verdict, *wording.tags(result), *["repair"] * wording.is_repair(result)]


def section(results: Sequence[Result], claims: Mapping[str, Claim] | None = None) -> Section:
    """What the results mean for each paper, then every claim with its evidence.

    Args:
        results: Those of one run.
        claims: The claims by id, to show the code that was checked.
    """
    groups, links = wording.groups(results), Linker(results)
    present = Counter(kind for result in results for kind in _kinds(result))
    order = *VERDICTS, *FAULTS, "weak", "statistical", "repair"
    body = render(
        "claims.html",
        groups=groups,
        results=results,
        links=links,
        paths=witness_paths(results),
        claims=claims or {},
        choices={kind: present[kind] for kind in order if present[kind]},
        few=len(results) <= FEW,
        kinds=_kinds,
        index=_index,
        fault_meanings=FAULT_MEANINGS,
        evidence=evidence,
        values=values,
        wording=wording,
    )
    menu = {group.paper.short: f"paper-{group.paper.key}" for group in groups if group.paper}
    own = [result for group in groups if not group.paper for result in group.results]
    # All that users wrote in these sentences is ids, which `link` escapes.
    answer, *findings = map(Markup, wording.own_findings(own, links.link) if own else [""])
    return Section("The lemmas", findings, body, answer, [INDEX], menu | {"All claims": "all-claims"})


def _witness_lines(witness: Witness) -> list[str]:
    named = [f"  {line}" for line in witness.named_values()]
    return [*witness.arguments(), *["which gives"] * bool(named), *named]


def print_results(results: Sequence[Result]) -> None:
    """A line for each claim, with the evidence behind any surprise, and then the conclusions."""
    width = max((cell_len(r.id) for r in results if cell_len(r.id) <= MAX_COLUMN), default=0)
    for result in results:
        notes = "".join(f"{tag.capitalize()}. " for tag in wording.tags(result) if tag != "weak")
        weak = f"Weak evidence. {result.weak} " if wording.is_weak(result) else ""
        text = f"{'':<{12 - len(result.verdict)}}{notes}{weak}{result.reason}"
        terminal.say(result.id + " " * (width - cell_len(result.id)), result.verdict, text)
        if result.as_expected:
            continue
        if result.witness:
            terminal.say("\n".join(f"    {line}" for line in _witness_lines(result.witness)))
        elif result.expected == "proved" and result.proof and result.proof.failure:
            terminal.say(f"    Not proved: {result.proof.failure}")
    for group in wording.groups(results):
        terminal.say("\n" + "\n".join(wording.findings(group)))


def _in_full(result: Result, results: Sequence[Result]) -> Iterator[tuple[str, str | Sequence[str]]]:
    yield from {"Source": result.source, "Statement": result.statement, **wording.facts(result)}.items()
    if growth := result.growth:
        steps = zip(growth.values, growth.constants)
        yield "Constant needed", [f"{needed:.4g} where {growth.variable} is {x:.4g}" for x, needed in steps]
    if result.verdict == "proved" and result.proof:
        yield "Proof", [f"{place}. {step}" for place, step in enumerate(result.proof.steps, 1)]
        yield "The proof trusts", "; ".join(result.proof.trusts)
    if short := evidence.short_witness(result):
        yield "A short witness", [*_witness_lines(short), short.summary()]
    if result.witness:
        yield "The witness that gave the verdict" if short else "Witness", _witness_lines(result.witness)
    if result.verdict in FAILING:
        mend = wording.repair(result, results)
        checked = f" Verdict on {mend.id}: {wording.verdict(mend)}." if mend else ""
        yield "Repair", (result.repair + checked).strip()
    yield "Main theorem survives", wording.effect(result, results)
    yield "Rests on", ", ".join(result.rests_on)


def print_in_full(result: Result, results: Sequence[Result], claim: Claim) -> None:
    """All that is known of one claim, and its code. `results` may hold its repair."""
    terminal.say(f"{result.id}:", result.verdict, *(f"({tag})" for tag in wording.tags(result)))
    terminal.say(result.title)
    for label, text in _in_full(result, results):
        if text:
            lines = f" {text}" if isinstance(text, str) else "".join(f"\n    {line}" for line in text)
            terminal.say(f"  {label}:{lines}")
    if source := evidence.code(claim):
        terminal.say(f"\n{source}")
