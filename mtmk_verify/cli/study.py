"""`study`, `plot` and `rate`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mtmk_verify.errors import InputError

if TYPE_CHECKING:
    from mtmk_verify.convergence_studies.cost import Cost
    from mtmk_verify.convergence_studies.results import StudyResults

app = typer.Typer()


@app.command()
def study(
    source: Annotated[
        str,
        typer.Argument(
            metavar="PRESET|FILE",
            help="quick, full or matern; a TOML study; or your experiments, as FILE.py or FILE.py:NAME.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The folder for the results.  [default: results/NAME]")
    ] = None,
    seed: int = 0,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.  [default: all cores]")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the fits and estimate the cost.")
    ] = False,
) -> None:
    """Run experiments, and judge their errors against a rate. After a kill, the same command resumes."""
    from mtmk_verify.convergence_studies import plan
    from mtmk_verify.convergence_studies.runner import estimate_study, run_study
    from mtmk_verify.report import terminal

    if dry_run:
        _say_cost(estimate_study(source, seed=seed, workers=workers or -1))
        return
    path, name = plan.split_name(source)
    folder = out or Path("results", path.stem + (f"-{Path(name).name}" if name else ""))
    try:
        results = run_study(
            source, folder, seed=seed, workers=workers or -1, scheduler=scheduler, track=terminal.track
        )
    except KeyboardInterrupt:
        print(f"Stopped. The finished fits are in {folder}, and the same command resumes.", file=sys.stderr)
        raise
    _publish(results, folder)
    raise typer.Exit(results.exit_status)


@app.command()
def plot(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of a study.")]) -> None:
    """Redraw a study's tables, plots and page from its stored fits."""
    from mtmk_verify.convergence_studies.runner import load_study

    _publish(load_study(folder), folder)


@app.command()
def rate(
    table: Annotated[Path, typer.Argument(metavar="TABLE.csv", help="One row for each replicate.")],
    formula: Annotated[
        str, typer.Option("--rate", metavar="FORMULA", help='In the names of columns, such as "s*log(p)/n".')
    ],
    error: Annotated[str, typer.Option(metavar="COLUMN", help="The column of errors.")] = "error",
    by: Annotated[
        list[str] | None,
        typer.Option(
            "--by",
            "--group",
            metavar="COLUMN",
            help='Judge each of its values apart; "" pools all rows.  [default: the columns that matter]',
        ),
    ] = None,
    fit_from: Annotated[
        list[str] | None, typer.Option(metavar="AXIS=VALUE", help="Leave earlier values out of the exponent.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="AXIS=FORMULA", help='Measure the exponent of this: "p=log(p)".'),
    ] = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the curves here.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write a page, with plots and data, in this folder.")
    ] = None,
) -> None:
    """Judge whether errors that were measured elsewhere follow a rate."""
    from mtmk_verify import files
    from mtmk_verify.convergence_studies.measured import check_rate
    from mtmk_verify.report import study

    files.require_replaceable(json_file, [table])
    if out and table.resolve().is_relative_to(out.resolve()):
        raise InputError(f"--out names {out}, which holds the table that this command reads. Choose another.")
    try:
        starts = {axis: float(value) for axis, value in _pairs("--fit-from", fit_from, "n=1024").items()}
    except ValueError:
        raise InputError("--fit-from takes an axis and a number, as in n=1024.") from None
    groups = (
        None if by is None else [name.strip() for names in by for name in names.split(",") if name.strip()]
    )
    scales = _pairs("--against", against, "p=log(p)")
    check = check_rate(table, formula, error=error, by=groups, fit_from=starts, against=scales)
    if out:
        study.write_check(check, out, f"Rate of {error} in {table.name}")
    if json_file:
        files.write_json(json_file, study.check_summary(check))
    _show(study.rows(check), study.check_findings(check), out)
    raise typer.Exit(check.exit_status)


def _pairs(option: str, given: list[str] | None, example: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in given or []]
    if not all(sign for _, sign, _ in pairs):
        raise InputError(f"{option} names its axis first, as in {example}.")
    return {axis.strip(): value.strip() for axis, _, value in pairs}


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def _say_cost(cost: "Cost") -> None:
    from mtmk_verify.report import terminal

    terminal.say(
        f"{cost.fits:,} fits. Time: about {_duration(cost.seconds)} of computing, "
        f"or {_duration(cost.seconds / cost.workers)} on {cost.workers} worker(s)."
    )
    if cost.most_fits > cost.fits:
        terminal.say(
            f"Where intervals are wide, further rounds may bring that to {cost.most_fits:,} fits "
            f"and {_duration(cost.most_seconds)} of computing."
        )
    if cost.bytes_each:
        terminal.say(f"Memory: about {cost.bytes_each / 1e9:,.1f} GB for each worker.")


def _publish(results: "StudyResults", folder: Path) -> None:
    from mtmk_verify.report import study

    _show(study.rows(results), study.write(results, folder).findings, folder)


def _show(rows: Sequence[Sequence[str]], findings: Sequence[str], folder: Path | None) -> None:
    from mtmk_verify.report import study_text, terminal

    if rows:
        terminal.table(study_text.HEADER, rows)
    for finding in findings:
        terminal.say(finding)
    if folder:
        terminal.say(f"Wrote {folder / 'index.html'}")
