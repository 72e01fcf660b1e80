"""Audits in the terminal and on the page."""

import inspect
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mtmk_verify import files
from mtmk_verify.audit import formats
from mtmk_verify.audit.verdict import Audit
from mtmk_verify.report import page, terminal
from mtmk_verify.report.page import Section, render

_WORST_FIRST = "fail", "inconclusive", "pass", "declined"
_FILES = {
    "problem": "the problem",
    "answer": "the solver's answer",
    "reference": "our answer",
    "earlier": "a problem that the solver was given just before",
}


@dataclass(frozen=True)
class _Shown:
    """One audit, as the page needs it."""

    name: str
    audit: Audit
    links: Mapping[str, str]  # what each file of evidence holds, by its path from the page

    @property
    def count(self) -> Counter[str]:
        return Counter(trial.judgement.verdict for trial in self.audit.trials)

    @property
    def largest_gap(self) -> str:
        gaps = [trial.judgement.gap for trial in self.audit.trials if trial.judgement.gap is not None]
        return f"{max(gaps):.1e}" if gaps else "none"

    @property
    def grid(self) -> tuple[list[str], list[list[str]]]:
        return _grid(self.audit)

    @property
    def code(self) -> str | None:
        """The definition of a user's model."""
        model = self.audit.model
        with suppress(OSError):  # one typed into an interpreter has no source
            return inspect.getsource(model.function) if model.origin and model.function else None
        return None


def _grid(audit: Audit) -> tuple[list[str], list[list[str]]]:
    """The worst verdict for each kind of problem in each regime."""
    found = {(t.kind, t.regime, t.judgement.verdict) for t in audit.trials}
    regimes = list(dict.fromkeys(t.regime for t in audit.trials))
    rows = [
        [kind, *(next((v for v in _WORST_FIRST if (kind, r, v) in found), "") for r in regimes)]
        for kind in dict.fromkeys(t.kind for t in audit.trials)
    ]
    return ["Kind of problem", *regimes], rows


def show(audit: Audit) -> None:
    if audit.seed is not None and audit.trials:
        terminal.table(*_grid(audit))
    terminal.say(audit)


def section(audits: Mapping[str, Audit]) -> Section:
    """The audits of several solvers, by name."""
    findings = [
        f"{name}: {audit.verdict}. {audit.reason} {audit.diagnosis or ''}".strip()
        for name, audit in audits.items()
        if not audit
    ]
    if passed := {name: audit for name, audit in audits.items() if audit}:
        problems = sum(len(audit.trials) for audit in passed.values())
        findings.append(
            f"{len(passed)} of {len(audits)} solvers pass the audit that anybody's solver gets, "
            f"on {problems} generated problems in all: {'; '.join(passed)}."
        )
        findings += sorted({note for audit in passed.values() if (note := audit.model.caveat)})
    shown = [_Shown(name, audit, {}) for name, audit in audits.items()]
    total = sum(len(audit.trials) for audit in audits.values())
    share = f"All {len(audits)}" if len(passed) == len(audits) else f"Only {len(passed)} of {len(audits)}"
    answer = (
        f"{share} of our solvers pass the audit that anybody's solver gets, on {total} generated problems."
    )
    body = render("audit.html", audits=shown, ours=True)
    return Section("Audit of our own solvers", findings, body, answer)


def write(audit: Audit, name: str, out: Path) -> Path:
    """Write the page of a user's audit to `out`, beside its evidence. It replaces no other audit's page."""
    summary = formats.summary(audit)
    stem = f"audit-{formats.digest([name, summary])}"
    files.write_json(out / f"{stem}.json", summary)
    links = {f"{stem}.json": "every problem that was tried, with its verdict and numbers"}
    if audit.saved:
        saved = sorted(audit.saved.glob("*.json"), reverse=True)
        links |= {f"{audit.saved.name}/{p.name}": _FILES.get(p.stem.partition("-")[0], "") for p in saved}
    words = {"pass": "solves", "fail": "does not solve", "inconclusive": "may or may not solve"}[
        audit.verdict
    ]
    what = (
        "this problem" if audit.seed is None else "the problems that we tried" if audit else "every problem"
    )
    answer = f"Verdict: {audit.verdict}. {name} {words} {what} of the model “{audit.model.name}”. "
    answer += audit.diagnosis or ""
    findings = [
        audit.reason,
        *([f"Sizes covered: {audit.coverage}"] if audit.coverage else []),
        *([f"It declined, and so was not judged on: {'; '.join(audit.declined)}."] if audit.declined else []),
        *audit.notes,
    ]
    body = render("audit.html", audits=[_Shown(name, audit, links)], ours=False)
    title = "Audit of one answer" if audit.seed is None else "Audit of a solver"
    page.write(
        out / f"{stem}.html",
        title,
        [Section("Verdict and evidence", findings, body, answer)],
        audit.seed or 0,
    )
    return out / f"{stem}.html"
