"""The appendix's experiments as a page, plots, a summary file and terminal tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from markupsafe import Markup

from mtmk_verify import files
from mtmk_verify.exits import Exit
from mtmk_verify.report import page, plots, terminal
from mtmk_verify.reproductions import mnist, models, simulation
from mtmk_verify.reproductions.inference import Conclusion, Interval
from mtmk_verify.reproductions.simulation import NAMES, NODES, TASK_SETS


class TitledTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def publish_simulation(results: simulation.SimulationResults, job: Mapping[str, object], out: Path) -> Exit:
    """Write and print the results. Returns the exit status."""
    measures = {
        "error": ("Squared error against the true function", ".4f"),
        "kernels": ("Kernels used by a task", ".1f"),
        "true_found": ("True kernels among them, of 3", ".1f"),
        "exact": ("Share of tasks that use exactly those three", ".2f"),
    }
    summary = {
        measure: {name: {k: results.interval(measure, k, name) for k in TASK_SETS} for name in NAMES}
        for measure in measures
    }
    header = ["Model", *(f"Task Set {k}" for k in TASK_SETS)]
    tables = [
        TitledTable(
            title,
            header,
            [[name, *(f"{v:{spec}}" for v in summary[measure][name].values())] for name in NAMES],
        )
        for measure, (title, spec) in measures.items()
    ]
    evidence = [[c.claim, c.task_set, c.verdict, c.evidence] for c in results.conclusions()]
    tables.append(
        TitledTable("The paper's conclusions", ["Claim", "Task Set", "Verdict", "Evidence"], evidence)
    )
    fits = [
        vars(o.replicate)
        | {"model": o.model, "penalty": o.penalty, "error": o.error, "relative_gap": o.gap}
        | {"selected": [[str(models.POOL[m]) for m in np.flatnonzero(task)] for task in o.selected]}
        for o in results.outcomes
    ]
    files.write_json(out / "fits.json", {"fits": fits})
    size = (
        f"Each task has {job['samples']} training points, and each task set {job['replicates']} replicates."
    )
    figures = [_curves(results, out), _selection(results, out)]
    choices = [size, *simulation.CHOICES]
    return _publish("The simulation of section C", results, tables, figures, choices, summary, job, out)


def publish_mnist(results: mnist.MnistResults, job: Mapping[str, object], out: Path) -> Exit:
    """Write and print the results. Returns the exit status."""
    names = list(mnist.PAPER)
    by_task = {name: [Interval.of(task) for task in results.auroc[name].T] for name in names}
    overall = [[name, f"{results.mean(name):.4f}", f"{mnist.PAPER_MEAN[name]:.4f}"] for name in names]
    each = [
        [t, *(f"{by_task[name][t].mean:.4f} ({mnist.PAPER[name][t]:.4f})" for name in names)]
        for t in range(mnist.TASKS)
    ]
    tables = [
        TitledTable(f"Mean AUROC over {job['draws']} draws", ["Model", "Ours", "Table 4"], overall),
        TitledTable("AUROC of each task: ours (Table 4)", ["Digit", *names], each),
    ]
    summary = {
        "mean_auroc": {name: results.mean(name).mean for name in names},
        "paper_mean_auroc": mnist.PAPER_MEAN,
        "interval": {name: results.mean(name) for name in names},
        "lead_of_mtmk": {name: results.lead(name) for name in mnist.RIVALS},
        "auroc_by_draw_and_task": results.auroc,
    }
    figures = [_aurocs(by_task, out)]
    return _publish(
        "The MNIST experiment of section D", results, tables, figures, mnist.CHOICES, summary, job, out
    )


def findings(conclusions: Sequence[Conclusion]) -> list[str]:
    """A sentence for each claim."""
    lines = []
    for claim, (*cases,) in groupby(conclusions, key=lambda c: c.claim):
        if cases[0].task_set is None:
            lines.append(f"{claim}: {cases[0].verdict} ({cases[0].evidence}).")
            continue
        sets: dict[str, list[str]] = {}
        for case in cases:
            sets.setdefault(case.verdict, []).append(str(case.task_set))
        parts = (f"{v} in Task Set{'s' * (len(k) > 1)} {', '.join(k)}" for v, k in sets.items())
        lines.append(f"{claim}: {'; '.join(parts)}.")
    return lines


def _publish(
    title: str,
    results: simulation.SimulationResults | mnist.MnistResults,
    tables: Sequence[TitledTable],
    figures: Sequence[Markup],
    choices: Sequence[str],
    summary: Mapping[str, object],
    job: Mapping[str, object],
    out: Path,
) -> Exit:
    conclusions, certified = results.conclusions(), results.gap <= models.TOL
    choices = [*choices, *models.CHOICES]
    lines = [
        *findings(conclusions),
        "These verdicts rest on our choices where the appendix is silent. Unresolved means that the 95% "
        "interval allows either answer.",
        f"{'Every' if certified else 'Not every'} kernel fit reported is certified: "
        f"the largest relative duality gap is {results.gap:.1e}.",
    ]
    extras = {"conclusions": conclusions, "largest_relative_gap": results.gap, "choices": choices}
    files.write_json(out / "summary.json", {**job, **summary, **extras, "versions": page.versions()})
    tally = Counter(conclusion.verdict for conclusion in conclusions)
    answer = (
        f"Of {len(conclusions)} comparisons that the paper draws, {tally['reproduced']} are reproduced, "
        f"{tally['contradicted']} contradicted and {tally['unresolved']} unresolved."
    )
    data = ["summary.json", *(["fits.json"] if isinstance(results, simulation.SimulationResults) else [])]
    body = page.render("experiments.html", tables=tables, figures=figures, choices=choices)
    page.write(
        out / "index.html",
        title,
        [page.Section("Results", lines, body, answer, data)],
        cast(int, job["seed"]),
    )
    for table in tables:
        terminal.say(table.title)
        terminal.table(table.header, table.rows)
    for line in [*lines, f"The choices made, and the plots, are in {out / 'index.html'}"]:
        terminal.say(line)
    return Exit.OK if certified else Exit.INCONCLUSIVE


def _curves(results: simulation.SimulationResults, out: Path) -> Markup:
    figure, axes = plots.panels(len(TASK_SETS), 6, size=(1.8, 1.9), sharex=True, sharey="row")
    for k, row in zip(TASK_SETS, np.reshape(axes, (-1, 6))):
        curves = {name: results.values("curves", k, name)[0] for name in NAMES}
        row[0].set_ylabel(f"Task Set {k}")
        for t, ax in enumerate(row):
            for name in NAMES:
                ax.plot(NODES, curves[name][t], linewidth=1, label=name)
            ax.plot(NODES, simulation.truth(k, NODES)[t], "k--", linewidth=1.5, label="truth")
            ax.set_title(f"$f_{t + 1}$", fontsize=10)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=8, frameon=False)
    figure.supxlabel("X", fontsize=10)
    caption = "The fitted log odds in the first replicate. STSK lies on top of MTSK where the two agree."
    return plots.publish(figure, caption, out / "curves")


def _selection(results: simulation.SimulationResults, out: Path) -> Markup:
    sparse = ["MTMK mix", "MTMK L1", "STMK"]
    figure, axes = plots.panels(1, len(TASK_SETS), size=(3.4, 5.2), sharey=True, sharex=True)
    places = np.arange(len(models.POOL))
    for k, ax in zip(TASK_SETS, axes):
        for m in simulation.true_kernels(k):
            ax.axhspan(m - 0.5, m + 0.5, color="0.88", linewidth=0)
        for i, name in enumerate(sparse):
            shares = results.values("selected", k, name).mean(axis=(0, 1))
            ax.barh(places + 0.28 * (i - 1), shares, 0.28, label=name, color=plots.COLOURS[NAMES.index(name)])
        ax.set(title=f"Task Set {k}", xlabel="share of fits", xlim=(0, 1.08), ylim=(len(places) - 0.5, -0.5))
    axes[0].set_yticks(places, map(str, models.POOL), fontsize=8)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return plots.publish(
        figure, "How often each kernel is selected. The true ones are shaded.", out / "kernels"
    )


def _aurocs(by_task: Mapping[str, Sequence[Interval]], out: Path) -> Markup:
    figure, (ax,) = plots.panels(size=(8.5, 3.8))
    for i, ((name, intervals), colour) in enumerate(zip(by_task.items(), plots.COLOURS)):
        x = np.arange(mnist.TASKS) + 0.15 * (i - 2)
        halves = [v.high - v.mean for v in intervals]
        ax.errorbar(x, [v.mean for v in intervals], halves, fmt="o", markersize=4, color=colour, label=name)
        ax.plot(x, mnist.PAPER[name], "x", color=colour, markersize=5)
    ax.set(xlabel="digit", ylabel="AUROC", xticks=range(mnist.TASKS))
    figure.legend(ncols=5, loc="outside upper center", frameon=False)
    return plots.publish(figure, "Dots are ours, with 95% intervals. Crosses are Table 4.", out / "auroc")
