"""What the page of a TOML study adds: the theorem's setting, the kernels in use, the noise level and KOS."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from mtmk_verify.convergence_studies import plan
from mtmk_verify.convergence_studies.builtin import comparisons, kos_risk
from mtmk_verify.convergence_studies.builtin.settings import StudySettings
from mtmk_verify.convergence_studies.curves import Curve
from mtmk_verify.convergence_studies.experiment import Record
from mtmk_verify.convergence_studies.results import StudyResults
from mtmk_verify.report import page, plots, study_plots, study_text
from mtmk_verify.report.study_plots import Line
from mtmk_verify.report.study_text import conclusion, grouped

COLUMNS = [
    "sweep", "model", "tuning", "s", "n", "T", "M", "d", "correlation", "replicate", "error", "relative_gap",
    "certified", "missed_kernels", "false_kernels", "lambda1", "lambda2", "lambda3", "frequencies", "solves",
    "worst_gap", "failure",
]  # fmt: skip
MODELS = {
    "l1": "L1",
    "elastic-net": "elastic net",
    "single-task": "single-task",
    "group-lasso": "group lasso",
}
AXES = {
    "n": "the sample size n",
    "T": "the number of tasks T",
    "M": "the number of kernels M",
    "d": "the number of active kernels d",
    "correlation": "the correlation between kernels",
}
_QUANTITIES = {
    ("noise", "largest"): "largest squared score",
    ("noise", "excess"): "excess over the mean score",
    ("kos", "excess"): "excess risk",
    ("kos", "gap"): "generalisation gap",
}
_FORMATS = {"theory": "o-", "validation": "s--", "fixed": "x:"}
_ERROR = r"$\sum_t \|\hat f_t - f^*_t\|^2_{L_2}$"


def method(curve: Curve) -> str:
    return f"{MODELS[str(curve.group['model'])]}, {curve.group['tuning']}"


def _quantity(curve: Curve) -> str:
    return _QUANTITIES[curve.experiment, str(curve.group["quantity"])]


def _others(curve: Curve) -> list[str]:
    return [f"{name} = {value:,}" for name, value in curve.group.items() if name != "quantity"]


def label(curve: Curve) -> str:
    if "model" in curve.group:
        return f"s = {curve.group['s']:.3g}, {method(curve)}"
    return ", ".join([_quantity(curve), *_others(curve)])


def _joint(curves: Sequence[Curve]) -> list[Curve]:
    return [curve for curve in curves if curve.group["model"] != "single-task"]


def _by_tuning(curves: Sequence[Curve]) -> list[list[Curve]]:
    """The joint models' curves, with validation first, since it alone knows nothing of the rate."""
    tunings = grouped(_joint(curves), lambda curve: str(curve.group["tuning"]))
    return [tunings[name] for name in sorted(tunings, reverse=True)]


def _conclusions(curves: Sequence[Curve], subject: str = "the error") -> list[str]:
    along = grouped(curves, lambda curve: curve.axis)
    return [conclusion(part, subject, AXES[axis]) + study_text.why(part) for axis, part in along.items()]


def _stored(results: StudyResults, settings: StudySettings) -> tuple[comparisons.StoredRun | None, list[str]]:
    """The stored run of `full` if it may stand beside this study, and a finding that says why."""
    if results.missing or settings != plan.load("quick").settings:
        return None, []
    stored = comparisons.stored_full()
    name = (
        f"stored run of the full study (version {stored.version}, seed {stored.seed}, {stored.fits:,} fits)"
    )
    if axes := comparisons.disagreements(results.curves, stored.curves):
        return None, [
            f"This run disagrees in {', '.join(axes)} with the {name}, which is therefore not shown."
        ]
    return stored, [
        f"This is the quick study, run afresh. It agrees with the {name}, which is shown after it."
    ]


def _findings(results: StudyResults, settings: StudySettings) -> Iterator[str]:
    gains = list(comparisons.sharing(results.curves, results.fits))
    for axis in dict.fromkeys(gain.axis for gain in gains):
        ratios = [gain.ratio for gain in gains if gain.axis == axis]
        yield (
            f"At the largest {axis}, fitting each task alone gives "
            f"{study_text.span(ratio.value for ratio in ratios)} times the error of the joint fit. "
            "The joint fit is clearly better in "
            f"{sum(ratio.low > 1 for ratio in ratios)} of {len(ratios)} comparisons."
        )
    if solved := [fit for fit in results.fits if "error" in fit and fit["model"] != "single-task"]:
        missed, false = (sum(fit[key] > 0 for fit in solved) for key in ("missed_kernels", "false_kernels"))
        yield f"Of {len(solved):,} joint fits, {missed:,} miss an active kernel; {false:,} use an idle one."
    largest = [curve for curve in results.sections.get("noise", []) if curve.group["quantity"] == "largest"]
    yield from _conclusions(largest, "the noise level in the proof")
    for curve in results.sections.get("kos", []):
        yield from _conclusions([curve], f"the {label(curve)} of kernel optimal scoring")
    if results.fits and not results.uncertified:
        yield (
            f"All {len(results.fits):,} fits are certified: each has an objective within a factor "
            f"1 + {settings.tolerance:g} of the least possible."
        )


def _line(curve: Curve, place: int) -> Line:
    colour = plots.COLOURS[list(MODELS).index(str(curve.group["model"]))]
    return Line(method(curve), colour, _FORMATS[str(curve.group["tuning"])])


def _figures(curves: Sequence[Curve]) -> dict[str, list[Curve]]:
    """The curves of each figure, by name. An axis swept at several s has its own; the rest share one."""
    axes = grouped(curves, lambda curve: curve.axis)
    own = {axis: group for axis, group in axes.items() if len({curve.group["s"] for curve in group}) > 1}
    if rest := [axis for axis in axes if axis not in own]:
        own["_".join(rest)] = [curve for axis in rest for curve in axes[axis]]
    return own


def _collapse(curves: Sequence[Curve]) -> Figure:
    """Every cell of the joint models as error against rate, with a panel for each tuning."""
    groups, swept = _by_tuning(curves), list(dict.fromkeys(curve.axis for curve in curves))
    figure, axes = plots.panels(1, len(groups), size=(4.4, 4.0))
    for ax, group in zip(axes, groups):
        for curve in group:
            colour = plots.COLOURS[swept.index(curve.axis)]
            name = f"sweep of {curve.axis}"
            ax.plot(
                curve.rate, study_plots.means(curve), "o", color=colour, markersize=4, mfc="none", label=name
            )
        ends = np.array([end(rate for curve in group for rate in curve.rate) for end in (min, max)])
        study_plots.reference(ax, ends, study_plots.level(group) * ends)
        ax.set(xlabel="rate", ylabel=_ERROR, title=f"{group[0].group['tuning']} tuning")
        study_plots.log_scale(ax, "x")
        study_plots.log_scale(ax, "y")
    return study_plots.legend(figure)


def _noise(curves: Sequence[Curve]) -> Figure:
    def line(curve: Curve, place: int) -> Line:
        return Line(*_others(curve)[:1], plots.COLOURS[place % len(plots.COLOURS)])  # type: ignore[call-arg]

    return study_plots.errors(grouped(curves, lambda curve: (_quantity(curve), curve.axis)), "mean", line)


def _kos(curves: Sequence[Curve]) -> Figure:
    figure, (ax,) = plots.panels(size=(4.6, 3.8))
    for curve, colour in zip(curves, plots.COLOURS):
        study_plots.band(ax, curve, Line(_quantity(curve), colour))
    bounds = [kos_risk.bound(int(n)) for n in curves[0].values]
    study_plots.reference(ax, curves[0].values, bounds, "bound of Theorems 1 and 2")
    study_plots.frame(ax, curves, "risk")
    return study_plots.legend(figure)


def _pictures(results: StudyResults, folder: Path | None) -> dict[str, list[Markup]]:
    pictures: dict[str, list[Markup]] = {"error": [], "ratio": [], "collapse": [], "noise": [], "kos": []}

    def add(name: str, figure: Figure, caption: str) -> None:
        pictures[name.partition("_")[0]].append(plots.publish(figure, caption, folder and folder / name))

    for name, curves in _figures(results.curves).items():
        groups = grouped(curves, lambda curve: (f"s = {curve.group['s']:.3g}", curve.axis))
        for kind, caption in study_text.CAPTIONS.items():
            add(
                f"{kind}_{name}",
                study_plots.errors(groups, _ERROR, _line, over_rate=kind == "ratio"),
                caption,
            )
    if results.curves:
        caption = (
            "Every cell, as error against rate. If the rate told the whole story, all would lie on one line."
        )
        add("collapse", _collapse(results.curves), caption)
    if curves := results.sections.get("noise", []):
        add(
            "noise",
            _noise(curves),
            "The black lines grow as T + √T log M for the largest score, and as √T log M for its excess.",
        )
    if curves := results.sections.get("kos", []):
        caption = (
            "Means with 95% bands. The bound holds with probability 0.95, with its open constant set to 1."
        )
        add("kos", _kos(curves), caption)
    return pictures


def summary(results: StudyResults, settings: StudySettings) -> Record:
    """What summary.json has for a TOML study alone."""
    curves = [asdict(c) | {"support": list(comparisons.support(c, results.fits))} for c in results.curves]
    sharing = list(comparisons.sharing(results.curves, results.fits))
    return {
        "rate": settings.rate,
        "noise": [],
        "kos": [],
        **results.sections,
        "curves": curves,
        "sharing": sharing,
    }


def parts(
    results: StudyResults, settings: StudySettings, folder: Path | None
) -> tuple[str, list[str], Markup]:
    """The answer, the findings and the body of the study's section."""
    stored, beside = _stored(results, settings)
    tunings = _by_tuning(results.curves)
    on_errors = [
        _conclusions(
            curves, "the error" + f" under the {curves[0].group['tuning']} tuning" * (len(tunings) > 1)
        )
        for curves in tunings
    ]
    findings = [*chain(*on_errors), *_findings(results, settings), *beside]
    body = page.render(
        "study_builtin.html",
        results=results,
        settings=settings,
        pictures=_pictures(results, folder),
        supports=[(curve, list(comparisons.support(curve, results.fits))) for curve in results.curves],
        sharing=list(comparisons.sharing(results.curves, results.fits)),
        stored=stored,
        stored_findings=_conclusions(_by_tuning(stored.curves)[0], "the error under validation")
        if stored
        else [],
        label=label,
        text=study_text,
    )
    return " ".join(findings[: min(len(on_errors[0]), 3) if on_errors else 3]), findings, body
