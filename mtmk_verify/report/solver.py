"""The solvers' certificates on the digits."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from mtmk_verify.report import page, plots
from mtmk_verify.reproductions import digits

NAMES = {"newton": "Newton", "bcgd": "Algorithm 1"}


def _gaps(runs: Sequence[digits.Run]) -> Figure:
    figure, axes = plots.panels(1, len(NAMES), size=(4.0, 3.0), sharey=True)
    for ax, (method, name) in zip(axes, NAMES.items()):
        for run in runs:
            if run.method == method:
                ax.semilogy(run.history, marker="." if len(run.history) < 30 else "", label=run.regime)
        ax.axhline(digits.TOL, color="black", linestyle=":", linewidth=1, label="tolerance")
        ax.set(title=name, xlabel="iteration")
        ax.xaxis.get_major_locator().set_params(integer=True)
    axes[0].set_ylabel("relative duality gap")
    axes[-1].legend(frameon=False)
    return figure


def section(runs: Sequence[digits.Run]) -> page.Section:
    longest = {method: max(len(r.history) - 1 for r in runs if r.method == method) for method in NAMES}
    finding = (
        f"On the digits, {sum(run.certified for run in runs)} of {len(runs)} fits are certified to a "
        f"relative duality gap of {digits.TOL:g}. Our Newton method took at most {longest['newton']} "
        f"iterations, and the paper's Algorithm 1 at most {longest['bcgd']:,}."
    )
    figure = plots.publish(
        _gaps(runs), "The certified gap after each iteration. The horizontal scales differ."
    )
    body = page.render("solver.html", runs=runs, names=NAMES, figure=figure, digits=digits)
    return page.Section("The solver on real data", [finding], body)
