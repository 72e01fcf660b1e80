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
    axes[0].set_ylabel("relative gap")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def section(runs: Sequence[digits.Run]) -> page.Section:
    longest = {method: max(len(r.history) - 1 for r in runs if r.method == method) for method in NAMES}
    certified = sum(run.certified for run in runs)
    share = f"All {len(runs)}" if certified == len(runs) else f"Only {certified} of {len(runs)}"
    answer = (
        f"{share} fits to images of digits, by our code for "
        f"MTMK's Algorithm 1 and by our Newton method, are certified to be within {digits.TOL:.4%} of the "
        "least objective. The authors' own code was not tested."
    )
    finding = (
        f"The Newton method took at most {longest['newton']} iterations, "
        f"and Algorithm 1 at most {longest['bcgd']:,}."
    )
    figure = plots.publish(
        _gaps(runs), "The certified gap after each iteration. The horizontal scales differ."
    )
    body = page.render("solver.html", runs=runs, names=NAMES, figure=figure, digits=digits)
    return page.Section("The solver on real data", [finding], body, answer)
