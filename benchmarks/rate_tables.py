"""Print the tables of docs/rates.md and copy its figures: `python benchmarks/rate_tables.py results/full`."""

import shutil
import sys
from pathlib import Path

from mtmk_verify.convergence_studies.runner import load_study
from mtmk_verify.report import study
from mtmk_verify.report.study_plots import method

FIGURES = "error_n", "error_T", "error_M", "collapse", "noise", "kos"


def table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def main(folder):
    results = load_study(folder)
    for axis in results.study.axes:
        curves = [curve for curve in results.curves if curve.axis == axis]
        rows = {}
        for curve in curves:
            rows.setdefault(method(curve), []).append(f"{study.interval(curve.exponent)} {curve.verdict}")
        first = [curve for curve in curves if method(curve) == method(curves[0])]
        header = [f"Exponent of {study.row(curves[0])[0]}", *(f"s = {c.group['s']:.3g}" for c in first)]
        rate = ["the rate", *(study.row(curve)[3] for curve in first)]
        table(header, [rate, *([name, *cells] for name, cells in rows.items())])
    gains = [
        [f"{g.axis} = {g.value}", f"{g.s:.3g}", g.tuning, study.interval(g.ratio)] for g in results.sharing
    ]
    table(["At", "s", "Tuning", "Single-task error / joint error"], gains)
    for curves in results.noise, results.kos:
        table(study.HEADER, map(study.row, curves))
    print(*study.findings(results), sep="\n")
    (target := Path(__file__).parents[1] / "docs" / "figures").mkdir(exist_ok=True)
    for name in FIGURES:
        shutil.copy(folder / f"{name}.png", target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
