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
    model: Annotated[
        str | None,
        Option(help="What it solves: mtmk (default), another shipped model such as lasso, or FILE.py:NAME."),
    ] = None,
    tol: Annotated[float, Option(help="Relative tolerance on the objective.")] = 1e-4,
    examples: Annotated[
        int | None, Option(help="Scales the number of problems of each kind (2; for a program 1).")
    ] = None,
    sizes: Annotated[
        str | None, Option(metavar="NAME=SIZE,...", help="The largest sizes to try, such as n=2000,M=100.")
    ] = None,
    after: Annotated[
        list[Path] | None, Option(help="A problem to put to the solver before PROBLEM. May be repeated.")
    ] = None,
    timeout: Annotated[float, Option(help="Seconds that the solver may take on one problem.")] = 30,
    python: Annotated[str | None, Option(help="Run --solver with this interpreter.")] = None,
    seed: Annotated[int, Option(help="Fixes the problems.")] = 0,
    out: Annotated[Path, Option(help="Where the page and a failing problem are saved.")] = Path(
        "results/audit"
    ),
    json: Annotated[Path | None, Option(help="Also write the result to this file.")] = None,
) -> None:
    """Judge a saved answer, or search for a problem on which a solver fails.

    Give PROBLEM and SOLUTION, or --solver, or --command. A solver with a PROBLEM is tried on that alone.
    """
    from mtmk_verify import files
    from mtmk_verify.audit import formats
    from mtmk_verify.audit.run import audit_answer, audit_solver, require_folder
    from mtmk_verify.external.process import ending_daemons
    from mtmk_verify.report import audit as report
    from mtmk_verify.report import terminal

    if (solution is not None) + (solver is not None) + (command is not None) != 1:
        raise InputError(
            'Give one of: PROBLEM SOLUTION, --solver FILE.py:FUNCTION, --command "PROGRAM ARGS".'
        )
    if solution and (sizes or after or python):
        raise InputError("--sizes, --after and --python go with a solver, not with a saved answer.")
    code = [Path(name.rpartition(":")[0]) for name in (solver, model) if name]
    files.require_replaceable(json, [problem, solution, *(after or []), *code])
    require_folder(out)
    if json and json.is_dir():
        raise InputError(f"--json must name a file, but {json} is a folder.")
    if problem and solution:
        result = audit_answer(problem, solution, model=model, tol=tol)
    else:
        with ending_daemons():
            result = audit_solver(
                solver,
                command=command,
                model=model,
                problem=problem,
                after=after or (),
                tol=tol,
                examples=examples,
                sizes=_sizes(sizes) if sizes else None,
                seed=seed,
                timeout=timeout,
                python=python,
                out=out,
                progress=lambda families: terminal.track(families, "Auditing"),
            )
    report.show(result)
    page = report.write(result, solver or command or str(solution), out)
    terminal.say(f"Page: {page}")
    if json:
        files.write_json(json, formats.summary(result) | {"page": page})
    raise typer.Exit(Exit.of(result.verdict))


def _sizes(text: str) -> dict[str, int]:
    try:
        return {name.strip(): int(size) for name, size in (pair.split("=") for pair in text.split(","))}
    except ValueError:
        raise InputError(f"Give --sizes as in n=2000,M=100, not {text!r}.") from None
