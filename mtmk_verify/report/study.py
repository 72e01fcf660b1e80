"""A rate study as findings, tables and pictures, and the files of its folder."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from mtmk_verify import files
from mtmk_verify.convergence_studies import slopes
from mtmk_verify.convergence_studies.slopes import Estimate
from mtmk_verify.convergence_studies.summary import Curve, Results, scale
from mtmk_verify.report import page, plots, study_plots
from mtmk_verify.report.study_plots import QUANTITIES, method

COLUMNS = [
    "sweep", "model", "tuning", "s", "n", "T", "M", "d", "correlation", "replicate", "error", "relative_gap",
    "certified", "missed_kernels", "false_kernels", "lambda1", "lambda2", "lambda3", "frequencies", "solves",
    "worst_gap", "failure", "format_version",
]  # fmt: skip
WORDS = {
    slopes.MATCHES: "matches the rate",
    slopes.BELOW: "below the bound (loose)",
    slopes.EXCEEDS: "exceeds the bound",
    slopes.INCONCLUSIVE: "inconclusive",
}
HEADER = "Exponent of", "Curve", "Measured (95%)", "Rate's", "Verdict"


def interval(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "none"
    ends = f" ({estimate.low:.2f}, {estimate.high:.2f})" if np.isfinite(estimate.low) else ""
    return f"{estimate.value:.2f}{ends}"


def label(curve: Curve) -> str:
    match curve.group:
        case {"model": _, "s": s}:
            return f"s = {s:.3g}, {method(curve)}"
        case {"quantity": quantity, **held} if held:
            return ", ".join([f"{quantity} score", *(f"{name} = {value}" for name, value in held.items())])
    return QUANTITIES[curve.group["quantity"]]


def row(curve: Curve) -> list[str]:
    """The curve's line in a table under `HEADER`."""
    verdict = WORDS[curve.verdict] + (f": {curve.reason}" if curve.reason else "")
    return [scale(curve.axis)[0], label(curve), interval(curve.exponent), _span(curve.claimed), verdict]


def _span(numbers: Sequence[float]) -> str:
    known = [number for number in numbers if np.isfinite(number)]
    return " to ".join(dict.fromkeys(f"{end(known):.2f}" for end in (min, max))) if known else "unknown"


def _judged(subject: str, curves: Sequence[Curve]) -> str:
    counts = Counter(curve.verdict for curve in curves).most_common()
    tally = "; ".join(f"{WORDS[verdict]} in {count} of {len(curves)} curves" for verdict, count in counts)
    measured = _span([curve.exponent.value for curve in curves])
    claimed = _span([end for curve in curves for end in curve.claimed])
    outcome = tally if len(counts) > 1 else WORDS[counts[0][0]]
    return f"{subject} is {measured}, where the bound has {claimed}: {outcome}."


def findings(results: Results) -> list[str]:
    found = [f"The study is unfinished: {results.missing:,} fits have not run."] if results.missing else []
    joint = [curve for curve in results.curves if curve.group["model"] != "single-task"]
    for axis in results.study.axes:
        curves = [curve for curve in joint if curve.axis == axis]
        parts = {
            f" at s = {c.group['s']:.3g}": [d for d in curves if d.group["s"] == c.group["s"]] for c in curves
        }
        for where, part in (parts if axis == "n" else {"": curves}).items():
            found.append(_judged(f"The error's exponent of {scale(axis)[0]}{where}", part))
    for axis in dict.fromkeys(gain.axis for gain in results.sharing):
        gains = [gain for gain in results.sharing if gain.axis == axis]
        found.append(
            f"At {axis} = {gains[0].value:,}, fitting each task alone gives "
            f"{_span([gain.ratio.value for gain in gains])} times the error of the joint fit, which is "
            f"clearly better in {sum(gain.ratio.low > 1 for gain in gains)} of {len(gains)} comparisons."
        )
    if solved := [fit for fit in results.fits if "error" in fit and fit["model"] != "single-task"]:
        complete = [fit for fit in solved if not fit["missed_kernels"]]
        exact = sum(not fit["false_kernels"] for fit in complete)
        found.append(
            f"Every true kernel is used in {len(complete):,} of the {len(solved):,} joint fits, "
            f"and no other besides in {exact:,}."
        )
    for axis in ("T", "M") if results.noise else ():
        curves = [
            curve for curve in results.noise if curve.axis == axis and curve.group["quantity"] == "largest"
        ]
        found.append(_judged(f"For the noise level of event E1, the exponent of {scale(axis)[0]}", curves))
    found += [_judged(f"For the {label(curve)} of KOS, the exponent of n", [curve]) for curve in results.kos]
    if doubtful := len(results.uncertified):
        found.append(f"{doubtful:,} of {len(results.fits):,} fits are not certified. None was dropped.")
    elif results.fits:
        found.append(
            f"All {len(results.fits):,} fits are certified to a relative gap of {results.study.tolerance:g}."
        )
    return found


def section(results: Results, folder: Path | None = None) -> page.Section:
    """The study's part of a page. With `folder`, its pictures are also written there as PNG and PDF."""

    def publish(name: str, figure: Figure, caption: str) -> Markup:
        return plots.publish(figure, caption, folder and folder / name)

    pictures: dict[str, list[Markup]] = {"error": [], "ratio": [], "noise": [], "kos": []}
    for name, curves in study_plots.figures(results.curves).items():
        axes = name.replace("_", ", ")
        caption = f"Mean error against {axes}, with 95% bands. Grey marks values left out of the exponent."
        pictures["error"].append(
            publish(f"error_{name}", study_plots.errors(curves, over_rate=False), caption)
        )
        caption = f"Error divided by the rate, against {axes}. Falling means that the bound is loose."
        caption += " An error in proportion to T rises to a constant." if "T" in name else ""
        pictures["ratio"].append(
            publish(f"ratio_{name}", study_plots.errors(curves, over_rate=True), caption)
        )
    if results.curves:
        caption = (
            "Every cell, as error against rate. If the rate told the whole story, all would lie on one line."
        )
        pictures["ratio"].append(publish("collapse", study_plots.collapse(results.curves), caption))
    if results.noise:
        caption = "Thin lines start at the first point and grow as T + √T log M (top) and √T log M (bottom)."
        pictures["noise"].append(publish("noise", study_plots.noise(results.noise), caption))
    if results.kos:
        caption = (
            "Means with 95% bands. The bound holds with probability 0.95, with its open constant set to 1."
        )
        pictures["kos"].append(publish("kos", study_plots.kos(results.kos), caption))
    helpers = {"row": row, "label": label, "interval": interval, "header": HEADER, "margin": slopes.MARGIN}
    body = page.render("study.html", results=results, study=results.study, pictures=pictures, **helpers)
    return page.Section("Convergence rates", findings(results), body)


def write(results: Results, folder: Path) -> page.Section:
    """Write fits.csv, summary.json, the pictures and index.html, and return the section of that page."""
    table = io.StringIO()
    writer = csv.DictWriter(table, COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(fit | {"format_version": files.FORMAT_VERSION} for fit in results.fits)
    files.write(folder / "fits.csv", table.getvalue())
    summary = {
        "title": results.study.title,
        "seed": results.seed,
        "rate": results.study.rate,
        "margin": slopes.MARGIN,
        "level": slopes.LEVEL,
        "fits": len(results.fits),
        "uncertified": len(results.uncertified),
        "missing": results.missing,
        "findings": findings(results),
    }
    parts = {name: getattr(results, name) for name in ("curves", "sharing", "noise", "kos")}
    files.write_json(folder / "summary.json", summary | parts | {"versions": page.versions()})
    part = section(results, folder)
    page.write(folder / "index.html", results.study.title, [part], results.seed)
    return part
