from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mtmk_verify.errors import InputError
from mtmk_verify.exits import Exit

app = typer.Typer()


@app.command()
def audit(
    problem: Annotated[Path | None, Argument(help="A problem file, .json or .npz.")] = None,
    solution: Annotated[Path | None, Argument(help="A saved answer to it, .json or .npz.")] = None,
    solver: Annotated[str | None, Option(metavar="FILE.py:FUNCTION", help="A Python solver.")] = None,
    command: Annotated[
        str | None,
        Option(metavar='"PROGRAM ARGS"', help="A program. Two paths are appended: problem, solution."),
    ] = None,
    model: Annotated[str | None, Option(help="What the solver solves: mtmk (default) or sparse-kos.")] = None,
    tol: Annotated[float, Option(help="Relative tolerance on the objective.")] = 1e-4,
    examples: Annotated[
        int | None, Option(help="Problems of each kind in each regime (2; for a program 1).")
    ] = None,
    timeout: Annotated[float, Option(help="Seconds that the solver may take on one problem.")] = 30,
    python: Annotated[str | None, Option(help="Run --solver with this interpreter.")] = None,
    seed: int = 0,
    out: Annotated[Path, Option(help="Where a failing problem is saved.")] = Path("results/audit"),
    json: Annotated[Path | None, Option(help="Also write the result to this file.")] = None,
) -> None:
    """Judge a saved answer, or search for a problem on which a solver fails.

    Give PROBLEM and SOLUTION, or --solver, or --command. A solver with a PROBLEM is tried on that alone.
    """
    from mtmk_verify import files
    from mtmk_verify.audit import formats
    from mtmk_verify.audit.run import audit_answer, audit_solver
    from mtmk_verify.external.process import ending_daemons
    from mtmk_verify.report import audit as report
    from mtmk_verify.report.terminal import track

    if (solution is not None) + (solver is not None) + (command is not None) != 1:
        raise InputError(
            'Give one of: PROBLEM SOLUTION, --solver FILE.py:FUNCTION, --command "PROGRAM ARGS".'
        )
    if json and json.resolve() in [path.resolve() for path in (problem, solution) if path]:
        raise InputError(f"--json would overwrite the input {json}.")
    if problem and solution:
        result = audit_answer(problem, solution, tol=tol)
    else:
        with ending_daemons():
            result = audit_solver(
                solver,
                command=command,
                model=model,
                problem=problem,
                tol=tol,
                examples=examples,
                seed=seed,
                timeout=timeout,
                python=python,
                out=out,
                progress=lambda cells: track(cells, "Auditing"),
            )
    report.show(result)
    if json:
        files.write_json(json, formats.summary(result))
    raise typer.Exit(Exit.of(result.verdict))
