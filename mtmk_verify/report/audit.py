"""Audits in the terminal and on the page."""

from collections import Counter
from collections.abc import Mapping

from mtmk_verify.audit.verdict import Audit
from mtmk_verify.report import terminal
from mtmk_verify.report.page import Section, render

_WORST_FIRST = "fail", "inconclusive", "pass", "declined"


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
    if audit.seed is not None:
        terminal.table(*_grid(audit))
    terminal.say(audit)


def _largest_excess(audit: Audit) -> float:
    """How far above the dual bound, or for KOS above the multi-start, the worst answer is."""
    judgements = [trial.judgement for trial in audit.trials]
    floors = [j.best_objective if j.lower_bound is None else j.lower_bound for j in judgements]
    excesses = [1 - floor / j.objective for j, floor in zip(judgements, floors) if j.objective and floor]
    return max([0, *excesses])


def section(audits: Mapping[str, Audit]) -> Section:
    """The audits of several solvers, by name."""
    findings, summary = [], []
    for name, audit in audits.items():
        count = Counter(trial.judgement.verdict for trial in audit.trials)
        summary.append(
            (name, audit, f"{count['pass']} of {len(audit.trials)}", f"{_largest_excess(audit):.1e}")
        )
        if not audit:
            findings.append(f"{name}: {audit.verdict}. {audit.reason} {audit.diagnosis or ''}".strip())
    if passed := {name: audit for name, audit in audits.items() if audit}:
        problems = sum(len(audit.trials) for audit in passed.values())
        findings.append(
            f"{len(passed)} of {len(audits)} solvers pass the audit that anybody's solver gets, "
            f"on {problems} generated problems in all: {'; '.join(passed)}."
        )
        findings += sorted({note for audit in passed.values() if (note := audit.trials[0].case.caveat)})
    grids = {name: _grid(audit) for name, audit in audits.items()}
    return Section("Audit of our own solvers", findings, render("audit.html", summary=summary, grids=grids))
