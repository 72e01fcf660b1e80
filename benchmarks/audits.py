"""Audit the correct solvers and the planted bugs on many seeds: python benchmarks/audits.py"""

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

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import cvxpy_solver
from planted_bugs import BUGS

CORRECT = {name: (solver, model, None) for name, (model, solver) in SOLVERS.items()}
CORRECT["CVXPY with Clarabel"] = cvxpy_solver.solve, "mtmk", None


def measure(seeds, job):
    """One row of the table. A diagnosis that does not name the planted cause is wrong."""
    name, (solver, model, cause) = job
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        audits = [audit_solver(solver, model=model, seed=seed) for seed in range(seeds)]
    verdicts = [sum(audit.verdict == v for audit in audits) for v in ("pass", "fail", "inconclusive")]
    named = [bool(cause and cause in audit.diagnosis) for audit in audits if audit.diagnosis]
    right = sum(named) if cause else "-"
    return name, *verdicts, right, named.count(False), f"{(time.process_time() - start) / seeds:.1f}"


def main(seeds: int = 20, workers: int = -1, correct: bool = True, bugs: bool = True):
    jobs = [*CORRECT.items()] * correct + [*BUGS.items()] * bugs
    rows = list(terminal.track(parallel.run(partial(measure, seeds), jobs, workers), "Auditing", len(jobs)))
    terminal.table(["Solver", "pass", "fail", "inconclusive", "right cause", "wrong cause", "CPU s"], rows)
    raise typer.Exit(any(row[1 if row[0] in CORRECT else 2] != seeds for row in rows))


if __name__ == "__main__":
    typer.run(main)
