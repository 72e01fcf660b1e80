"""Audit the planted bugs and the correct solvers on many seeds: python benchmarks/audits.py [SEEDS [WORKERS]]"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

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
    """One row of the table. A diagnosis is right if it names the planted cause, and wrong if it names another."""
    name, (solver, model, cause) = job
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        audits = [audit_solver(solver, model=model, seed=seed) for seed in range(seeds)]
    verdicts = [sum(audit.verdict == v for audit in audits) for v in ("pass", "fail", "inconclusive")]
    named = [bool(cause and cause in audit.diagnosis) for audit in audits if audit.diagnosis]
    right = sum(named) if cause else "-"
    return name, *verdicts, right, named.count(False), f"{(time.process_time() - start) / seeds:.1f}"


def main(seeds=20, workers=-1):
    jobs = (CORRECT | BUGS).items()
    rows = list(terminal.track(parallel.run(partial(measure, seeds), jobs, workers), "Auditing", len(jobs)))
    terminal.table(["Solver", "pass", "fail", "inconclusive", "right cause", "wrong cause", "CPU s"], rows)
    return any(row[1 if row[0] in CORRECT else 2] != seeds for row in rows)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
