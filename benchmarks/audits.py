"""The tables of docs/audit.md: python benchmarks/audits.py [--seeds N] [--only planted|libraries]"""

import shlex
import shutil
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import typer

from mtmk_verify import parallel
from mtmk_verify.audit.own import SOLVERS
from mtmk_verify.audit.run import audit_solver
from mtmk_verify.report import terminal

EXAMPLES = Path(__file__).parents[1] / "examples"
sys.path.append(str(EXAMPLES))
import cvxpy_solver  # noqa: E402
import descent_solver  # noqa: E402
import sklearn_solvers  # noqa: E402
from planted_bugs import BUGS  # noqa: E402

CORRECT = {name: (solver, model, None) for name, (model, solver) in SOLVERS.items()}
CORRECT["CVXPY with Clarabel"] = cvxpy_solver.solve, "mtmk", None
CORRECT["accelerated proximal gradient"] = descent_solver.solve, "mtmk", None


def planted(seeds, job):
    """Verdicts, right causes, wrong causes, and the seconds of the slowest audit."""
    name, (solver, model, cause) = job
    audits, slowest = [], 0
    for seed in range(seeds):
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            audits.append(audit_solver(solver, model=model, seed=seed))
        slowest = max(slowest, time.perf_counter() - start)
    verdicts = [sum(audit.verdict == v for audit in audits) for v in ("pass", "fail", "inconclusive")]
    named = [bool(cause and cause in audit.diagnosis) for audit in audits if audit.diagnosis]
    return name, *verdicts, sum(named) if cause else "-", named.count(False), f"{slowest:.1f}"


def library(job):
    model, name, how = job
    with warnings.catch_warnings(action="ignore"):
        audit = audit_solver(model=model, **how)
    judged = [trial for trial in audit.trials if trial.judgement.verdict != "declined"]
    failed = [trial for trial in judged if trial.judgement.verdict == "fail"]
    worst = max(failed, key=lambda trial: trial.judgement.excess or 1, default=None)
    where = f"{worst.judgement.excess or 1:.0e}, {worst.kind}" if worst else ""
    return model, name, audit.verdict, f"{len(failed)} of {len(judged)}", where, audit.diagnosis or ""


def main(seeds: int = 1, workers: int = -1, only: str = ""):
    rows = []
    if only != "libraries":
        jobs = [*CORRECT.items(), *BUGS.items()]
        rows = list(
            terminal.track(parallel.run(partial(planted, seeds), jobs, workers), "Planted", len(jobs))
        )
        terminal.table(["Solver", "pass", "fail", "inconclusive", "right cause", "wrong cause", "s"], rows)
    if only != "planted":
        jobs = [
            (model, name, {"solver": getattr(sklearn_solvers, name)})
            for model, names in sklearn_solvers.MODELS.items()
            for name in names
        ]
        for words in ([], ["standardize"]) if shutil.which("Rscript") else ():
            command = shlex.join(["Rscript", str(EXAMPLES / "glmnet.R"), *words])
            jobs.append(("lasso", " ".join(["glmnet", *words]), {"command": command}))
        found = terminal.track(parallel.run(library, jobs[::-1], workers), "Libraries", len(jobs))
        terminal.table(["Model", "Solver", "Verdict", "Failed", "Worst excess", "Diagnosis"], sorted(found))
    raise typer.Exit(any(row[1 if row[0] in CORRECT else 2] != seeds or row[5] for row in rows))


if __name__ == "__main__":
    typer.run(main)
