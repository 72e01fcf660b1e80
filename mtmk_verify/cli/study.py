"""`study` and `plot`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mtmk_verify.convergence_studies.summary import Results

app = typer.Typer()


@app.command()
def study(
    source: Annotated[
        str, typer.Argument(metavar="PRESET|FILE.toml", help="quick, full, or your own study.")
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
    """Measure how the error falls with n, T and M. After a kill, the same command resumes."""
    from mtmk_verify.convergence_studies.runner import estimate_study, run_study
    from mtmk_verify.report import terminal

    if dry_run:
        cost = estimate_study(source, seed=seed, workers=workers or -1)
        terminal.say(f"{cost.fits:,} fits, and {cost.draws:,} draws for the noise level and the KOS risk.")
        terminal.say(
            f"Time: about {_duration(cost.seconds)} of computing, "
            f"or {_duration(cost.seconds / cost.workers)} on {cost.workers} worker(s)."
        )
        terminal.say(f"Memory: about {cost.bytes_each / 1e9:,.1f} GB for each worker.")
        return
    folder = out or Path("results", Path(source).stem)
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


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def _publish(results: "Results", folder: Path) -> None:
    from mtmk_verify.report import study, terminal

    section = study.write(results, folder)
    if curves := results.curves + results.kos:
        terminal.table(study.HEADER, map(study.row, curves))
    for finding in section.findings:
        terminal.say(finding)
    terminal.say(f"Wrote {folder / 'index.html'}")
