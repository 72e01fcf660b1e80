"""`mtmk-verify applies`: the MTMK theorem's assumptions, for a user's kernels and sample."""

from pathlib import Path
from typing import Annotated

import typer

from mtmk_verify.exits import Exit

app = typer.Typer()


@app.command()
def applies(
    sample: Annotated[Path, typer.Argument(help="CSV or .npy file with one row for each point of a task.")],
    active: Annotated[
        list[str], typer.Option(help="Positions in the pool, from 0, of the kernels with signal, as in 0,2.")
    ],
    pool: Annotated[
        Path | None, typer.Option(help="TOML or JSON list of kernels. Default: the paper's 22.")
    ] = None,
    tasks: Annotated[int, typer.Option(help="The number of tasks, T.")] = 1,
    truncation: Annotated[
        int | None, typer.Option(help="Eigenfunctions kept for each kernel. Default: up to 10, to suit n.")
    ] = None,
    s: Annotated[float | None, typer.Option(help="Spectral exponent. Default: the largest fitted.")] = None,
    points: Annotated[int, typer.Option(help="A larger sample is thinned to so many rows.")] = 1000,
    seed: Annotated[int, typer.Option(help="Seed for the thinning.")] = 0,
    json: Annotated[Path | None, typer.Option(help="Also write the results to this JSON file.")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write a page, index.html, to this folder.")] = None,
) -> None:
    """Does the MTMK theorem apply to my kernels? Exits with 1 if an assumption fails."""
    from dataclasses import asdict

    from mtmk_verify import files
    from mtmk_verify.applicability import assumptions as applicability
    from mtmk_verify.applicability import pool_files
    from mtmk_verify.errors import InputError
    from mtmk_verify.report import applicability as report
    from mtmk_verify.report import page
    from mtmk_verify.solver.kernels import paper_pool

    try:
        positions = [int(part) for given in active for part in given.replace(",", " ").split()]
    except ValueError as error:
        raise InputError(f"--active takes whole numbers, as in 0,2: {error}") from error
    X = pool_files.read_sample(sample)
    kernels = pool_files.read_pool(pool) if pool else paper_pool()
    result = applicability.applies(
        kernels, X, positions, tasks=tasks, truncation=truncation, s=s, points=points, seed=seed
    )
    report.show(result)
    data = {"verdict": result.verdict, **asdict(result)}
    if json:
        files.write_json(json, data)
    if out:
        job = {"sample": str(sample), "pool": pool and str(pool), "active": positions, "tasks": tasks}
        files.reserve(out, job | {"truncation": truncation, "s": s, "points": points, "seed": seed})
        files.write_json(out / "applicability.json", data)
        name = pool.name if pool else report.PAPER_POOL
        page.write(out / "index.html", report.TITLE, [report.section({name: result})], seed)
    raise typer.Exit(Exit.of(result.verdict))
