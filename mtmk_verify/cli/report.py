"""`report`, the main job."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def report(
    out: Annotated[Path, typer.Option(help="The folder for index.html and its data.")] = Path(
        "results/report"
    ),
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same results.")] = 0,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes for the study and the claims. Default: all cores.")
    ] = None,
) -> None:
    """Check the lemmas, certify and audit the solvers, measure the rate, and write one page."""
    from mtmk_verify.report.main import write_report

    raise typer.Exit(write_report(out, seed, workers or -1))
