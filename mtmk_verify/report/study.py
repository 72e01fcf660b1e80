"""A study, or a table of errors, as a section of a page and as the files of its folder."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from mtmk_verify import files
from mtmk_verify.convergence_studies import exponents, rule
from mtmk_verify.convergence_studies.curves import Curve
from mtmk_verify.convergence_studies.experiment import Record
from mtmk_verify.convergence_studies.measured import RateCheck
from mtmk_verify.convergence_studies.results import StudyResults
from mtmk_verify.report import page, plots, study_builtin, study_plots, study_text

TITLE = "Convergence rates"
MOST_PANELS = 12  # for one experiment
ANSWER_SENTENCES = 4


def rows(results: StudyResults | RateCheck) -> list[list[str]]:
    """The lines of a terminal's table under `study_text.HEADER`."""
    if isinstance(results, StudyResults) and results.plan.settings:
        return [
            study_text.row(c, study_builtin.label) for c in results.curves + results.sections.get("kos", [])
        ]
    return [study_text.row(curve) for curve in results.curves]


def _faults(results: StudyResults) -> Iterator[str]:
    if results.missing:
        yield f"The study is unfinished: {results.missing:,} fits have not run."
    if doubtful := results.uncertified:
        total = sum(map(len, results.records.values()))
        failed = " or failed" * any("failure" in row for row in doubtful)
        yield f"{len(doubtful):,} of {total:,} fits are not certified{failed}. None was dropped."
    if failures := [row["failure"] for row in doubtful if "failure" in row]:
        yield f"The first failure: {failures[0]}"


def _pictures(curves: Sequence[Curve], ylabel: str, stem: str, folder: Path | None) -> list[Markup]:
    """A panel for each axis, or several if it has more curves than there are colours."""
    panels, size = dict[tuple[str, str], list[Curve]](), len(plots.COLOURS)
    for axis, along in study_text.grouped(curves, lambda curve: curve.axis).items():
        panels |= {
            ("", f"{axis} {start}"): along[start : start + size] for start in range(0, len(along), size)
        }
    drawn = dict(list(panels.items())[:MOST_PANELS])
    more = " Further curves are in the table only." * (len(panels) > MOST_PANELS)
    return [
        plots.publish(
            study_plots.errors(drawn, plots.literal(ylabel), over_rate=kind == "ratio"),
            caption + more,
            folder and folder / f"{kind}_{stem}",
        )
        for kind, caption in study_text.CAPTIONS.items()
    ]


def _body(
    curves: Sequence[Curve],
    descriptions: dict[str, str],
    ylabel: str,
    doubtful: Sequence[Record],
    folder: Path | None,
) -> Markup:
    parts, stems = list[tuple[object, ...]](), set[str]()
    for name, own in study_text.grouped(curves, lambda curve: curve.experiment).items():
        stem = re.sub(r"[^\w-]+", "-", name, flags=re.ASCII)[:40] or "table"
        stem += f"-{len(parts) + 1}" * (stem.lower() in stems)
        stems.add(stem.lower())
        parts.append((name, descriptions.get(name), own, _pictures(own, ylabel, stem, folder)))
    return page.render("study.html", parts=parts, doubtful=doubtful, text=study_text)


def section(results: StudyResults, folder: Path | None = None) -> page.Section:
    """The study's part of a page. With `folder`, its pictures are also written there as PNG and PDF."""
    if settings := results.plan.settings:
        answer, findings, body = study_builtin.parts(results, settings, folder)
    else:
        findings = study_text.conclusions(results.curves)
        descriptions = {each.name: each.description for each in results.plan.experiments}
        body = _body(results.curves, descriptions, "error", results.uncertified, folder)
        answer = " ".join(findings[:ANSWER_SENTENCES])
    data, faults = ("summary.json", "fits.csv") if folder else (), list(_faults(results))
    return page.Section(TITLE, [*faults, *findings], body, answer=" ".join([*faults[:1], answer]), data=data)


def _csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""

    def safe(cell: object) -> object:
        return "'" + cell if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    shown = table.astype(object).rename(columns=safe)
    return shown.apply(lambda column: pd.Series(map(safe, column), column.index, object)).to_csv(
        index=False, lineterminator="\n"
    )


def _summary(findings: Sequence[str], curves: Sequence[Curve]) -> Record:
    return {
        "margin": rule.MARGIN,
        "level": exponents.LEVEL,
        "findings": findings,
        "curves": curves,
        "versions": page.versions(),
    }


def write(results: StudyResults, folder: Path) -> page.Section:
    """Write fits.csv, summary.json, the pictures and index.html, and return the section of that page."""
    settings, title = results.plan.settings, results.plan.title
    names = dict.fromkeys([*(name for fit in results.fits for name in fit), "error", "failure"])
    table = pd.DataFrame(
        results.fits, columns=study_builtin.COLUMNS if settings else list(names), dtype=object
    )
    files.write(folder / "fits.csv", _csv(table.assign(format_version=files.FORMAT_VERSION)))
    part = section(results, folder)
    counts = {"fits": len(results.fits), "uncertified": len(results.uncertified), "missing": results.missing}
    summary = {"title": title, "seed": results.seed, **counts, **_summary(part.findings, results.curves)}
    files.write_json(
        folder / "summary.json", summary | (study_builtin.summary(results, settings) if settings else {})
    )
    page.write(folder / "index.html", title, [part], results.seed)
    return part


def check_findings(check: RateCheck) -> list[str]:
    return [*study_text.conclusions(check.curves), *check.notes]


def check_summary(check: RateCheck) -> Record:
    """What `rate --json` writes."""
    return {
        "rate": check.curves[0].formula,
        "notes": check.notes,
        **_summary(check_findings(check), check.curves),
    }


def write_check(check: RateCheck, folder: Path, title: str) -> None:
    """Write the page of a table's verdicts, with its plots and data, into a folder that holds no others."""
    data, findings = _csv(check.table), check_findings(check)
    judged = [(curve.formula, curve.scale, curve.fit_from) for curve in check.curves]
    job = {"job": "rate", "table": hashlib.sha256(data.encode()).hexdigest(), "rate": sorted(set(judged))}
    files.reserve(folder, job)
    files.write(folder / "data.csv", data)
    files.write_json(folder / "summary.json", check_summary(check))
    answer = " ".join(study_text.conclusions(check.curves)[:ANSWER_SENTENCES])
    body = _body(check.curves, {}, check.error, [], folder)
    page.write(
        folder / "index.html",
        title,
        [page.Section(TITLE, findings, body, answer=answer, data=("summary.json", "data.csv"))],
        None,
    )
