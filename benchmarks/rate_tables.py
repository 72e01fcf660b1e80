"""Print the tables of docs/rates.md and copy their figures: `python benchmarks/rate_tables.py results/full`.

For the preset `full`, this also renews the stored run that the page of `quick` shows.
"""

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from pydantic_core import to_json

from mtmk_verify import files
from mtmk_verify.convergence_studies import plan
from mtmk_verify.convergence_studies.builtin import comparisons
from mtmk_verify.convergence_studies.runner import load_study
from mtmk_verify.report import study, study_builtin, study_text

FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def entry(curve):
    term = f" the term {curve.matched}" if curve.matched in curve.terms else ""
    return f"{study_text.interval(curve.exponent)} {curve.verdict}{term}"


def main(folder):
    results = load_study(folder)
    for scale, curves in study_text.grouped(results.curves, lambda curve: curve.scale).items():
        methods = study_text.grouped(curves, study_builtin.method)
        first = next(iter(methods.values()))
        header = [f"Exponent of {scale}", *(f"s = {curve.group['s']:.3g}" for curve in first)]
        rate = ["The rate", *(study_text.number(curve.rate_exponent) for curve in first)]
        table(header, [rate, *([name, *map(entry, own)] for name, own in methods.items())])
    gains = comparisons.sharing(results.curves, results.fits)
    rows = [[f"{g.axis} = {g.value}", f"{g.s:.3g}", g.tuning, study_text.interval(g.ratio)] for g in gains]
    table(["At", "s", "Tuning", "Single-task error / joint error"], rows)
    for name in "noise", "kos":
        table(
            study_text.HEADER,
            (study_text.row(c, study_builtin.label) for c in results.sections.get(name, [])),
        )
    print(*study.write(results, folder).findings, sep="\n")
    if results.plan.settings == plan.load("full").settings and not results.missing:
        for name in "error_n", "error_T", "error_M", "collapse", "noise", "kos":
            shutil.copy(folder / f"{name}.png", FIGURES)
        run = {"version": version("mtmk-verify"), "seed": results.seed, "fits": len(results.fits)}
        files.write(
            comparisons.STORED_FULL, to_json({"format_version": 1, **run, "curves": results.curves}) + b"\n"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
