"""`mtmk-verify applies`: the MTMK theorem's assumptions, for a user's kernels and sample."""

from pathlib import Path
from typing import Annotated

import typer

from mtmk_verify.exits import Exit

app = typer.Typer()


@app.command()
def applies(
    active: Annotated[
        list[str], typer.Option(help="Positions in the pool, from 0, of the kernels with signal, as in 0,2.")
    ],
    sample: Annotated[
        Path | None, typer.Argument(help="CSV or .npy file with one row for each point of a task.")
    ] = None,
    pool: Annotated[
        Path | None, typer.Option(help="TOML or JSON list of kernels. Default: the paper's 22.")
    ] = None,
    gram: Annotated[
        list[Path] | None,
        typer.Option(help="CSV or .npy file of a Gram matrix, which follows the pool. Repeat for more."),
    ] = None,
    centre: Annotated[
        bool, typer.Option("--centre", "--center", help="Take the constant function out of each kernel.")
    ] = False,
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

    from numpy.typing import ArrayLike

    from mtmk_verify import files
    from mtmk_verify.applicability import assumptions as applicability
    from mtmk_verify.applicability import pool_files
    from mtmk_verify.errors import InputError
    from mtmk_verify.report import applicability as report
    from mtmk_verify.report import page
    from mtmk_verify.solver.kernels import KernelFunction, paper_pool

    try:
        positions = [int(part) for given in active for part in given.replace(",", " ").split()]
    except ValueError as error:
        raise InputError(f"--active takes whole numbers, as in 0,2: {error}") from error
    matrices = gram or []
    if not (sample or matrices):
        raise InputError("Give a SAMPLE file, or Gram matrices with --gram.")
    files.require_replaceable(json, [sample, pool, *matrices])
    functions = pool_files.read_pool(pool) if pool else [] if matrices else paper_pool()
    kernels: list[KernelFunction | ArrayLike]
    kernels = [*functions, *(matrix for path in matrices for matrix in pool_files.read_grams(path))]
    X = pool_files.read_array(sample) if sample else None
    result = applicability.applies(
        kernels,
        X,
        positions,
        centre=centre,
        tasks=tasks,
        truncation=truncation,
        s=s,
        points=points,
        seed=seed,
    )
    data = {"verdict": result.verdict, **asdict(result)}
    if out:  # every run computes afresh, so the job needs no checksum of its files
        job: dict[str, object] = {
            "sample": sample and str(sample),
            "pool": pool and str(pool),
            "active": positions,
            "tasks": tasks,
        }
        job |= {"truncation": truncation, "s": s, "points": points, "seed": seed}
        extras = {"gram": list(map(str, matrices)), "centre": centre}
        files.reserve(out, job | {name: value for name, value in extras.items() if value})
        files.write_json(out / "applicability.json", data)
        name = ", ".join(path.name for path in [pool, *matrices] if path) or report.PAPER_POOL
        page.write(
            out / "index.html", report.TITLE, [report.section({name: result}, ["applicability.json"])], seed
        )
    if json:
        files.write_json(json, data)
    report.show(result)
    raise typer.Exit(Exit.of(result.verdict))
