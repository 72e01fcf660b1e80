"""Our solver beside outside solvers, in CPU time on one thread each. `make benchmark` runs this.

Our certificate judges every answer. Each solver gets the loosest tolerance, in steps of ten, that brings
its whole path within 1e-6 of the optimum. Ours is also timed at its default, a certified gap of 1e-6.
The table goes to standard output, and each solver's details to standard error.
"""

import argparse
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import workloads
from peers import PEERS

import mtmk_verify as mv

ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OPENBLAS", "OMP", "NUMBA", "RAYON")}
TOLERANCES = 10.0 ** -np.arange(3, 15)
NOTE = "tolerance {:.0e}, {:.1e} above the optimum"
# Each has its generator, its fastest peer, the index of the tolerance to try first for that peer, and three
# sizes. The solver was tuned on the first size only.
WORKLOADS = {
    "full-rank": (workloads.mnist, "adelie, blocks", 5, [(10, 100), (10, 70), (4, 140)]),
    "many-kernels": (workloads.additive, "adelie, blocks", 3, [(7, 220, 56), (9, 150, 72), (6, 330, 48)]),
    "low-rank": (workloads.task_set_1, "adelie, blocks", 7, [(6, 300), (6, 200), (6, 500)]),
    "lambda1": (workloads.task_set_1, "Clarabel", 1, [(6, 300), (6, 200), (6, 500)]),
}
HEADER = """| Workload | T | n | M | Ours | Fastest peer | Ratio | At our default | Peer's solve alone |
|---|---|---|---|---|---|---|---|---|"""


@dataclass(frozen=True)
class Timing:
    factor: float
    solve: float
    note: str
    finished: bool = True

    @property
    def total(self) -> float:
        return self.factor + self.solve

    def __str__(self) -> str:
        return f"{self.factor:.2g} + {self.solve:.3g}"


def excess(optima: list[mv.Solution], answers: Iterable) -> float:
    """How far the worst answer on a path is above the optimum, relatively."""
    return max(
        mv.certify(best.problem, best.penalty, alpha).primal / best.certificate.dual - 1
        for best, alpha in zip(optima, answers)
    )


def ours(grams: list, labels: list, optima: list[mv.Solution], tolerances: Iterable[float]) -> Timing:
    def attempt(tol: float) -> tuple[Timing, float]:
        start = time.process_time()
        problem = mv.Problem(grams, labels)
        factored = time.process_time()
        answers = [s.alpha for s in mv.solve_path(problem, [best.penalty for best in optima], tol)]
        end, above = time.process_time(), excess(optima, answers)
        return Timing(factored - start, end - factored, NOTE.format(tol, above)), above

    tol = next(tol for tol in tolerances if attempt(tol)[1] <= 1e-6)
    return sorted((attempt(tol)[0] for _ in range(5)), key=lambda timing: timing.total)[2]


def peer(python: str, name: str, folder: Path, optima: list[mv.Solution], cap: float, rung: int) -> Timing:
    """The search starts at `TOLERANCES[rung]`, because each attempt can take a minute."""
    command = [python, str(Path(__file__).with_name("peers.py")), name, str(folder)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=os.environ | ONE_THREAD, **pipes) as process:

        def attempt(tol: float) -> float | None:
            print(tol, file=process.stdin, flush=True)
            return (
                float(process.stdout.readline()) if select.select([process.stdout], [], [], cap)[0] else None
            )

        try:
            factor, passed, closest = float(process.stdout.readline()), None, np.inf
            failed = False
            while 0 <= rung < len(TOLERANCES):  # tighten until it passes, or loosen until it fails
                if (seconds := attempt(tol := TOLERANCES[rung])) is None:
                    return Timing(factor, cap, f"lower bound: past its cap at tolerance {tol:.0e}", False)
                above = excess(optima, np.load(folder / "alpha.npy"))
                if above <= 1e-6:
                    repeats = [attempt(tol) for _ in range(4 if seconds < 1 else 0)]
                    passed = Timing(factor, float(np.median([seconds, *repeats])), NOTE.format(tol, above))
                failed, closest = failed or not above <= 1e-6, min(closest, above)
                if passed and failed:
                    break
                rung += -1 if passed else 1
            return passed or Timing(factor, np.inf, f"never closer than {closest:.1e}", False)
        finally:
            process.kill()


def compare(workload: str, size: int, options: argparse.Namespace) -> str:
    """One row of the table."""
    make, fastest, rung, sizes = WORKLOADS[workload]
    grams, labels = make(np.random.default_rng(options.seed + size), *sizes[size])
    problem = mv.Problem(grams, labels)
    penalties, names = workloads.path(problem), list(PEERS) if options.all_peers else [fastest]
    if workload == "lambda1":
        share = mv.zero_threshold(problem) / 10
        penalties, names = [mv.Penalty(share, share)], ["Clarabel"]  # the others have no λ1
    optima = mv.solve_path(problem, penalties, tol=1e-9)

    def show(name: str, timing: Timing) -> Timing:
        print(f"  {name:20} {timing} s   {timing.note}", file=sys.stderr)
        return timing

    we = show("mtmk-verify", ours(grams, labels, optima, TOLERANCES))
    default = show("mtmk-verify, default", ours(grams, labels, optima, [1e-6]))
    timings: list[Timing] = []
    with tempfile.TemporaryDirectory() as folder:
        table = [list(vars(penalty).values()) for penalty in penalties]
        np.savez(Path(folder, "problem.npz"), grams=grams, labels=labels, penalties=table)
        for name in names:
            cap = min([options.cap, *(max(timing.solve, 5) for timing in timings)])  # enough to lose
            timings.append(
                show(
                    name,
                    peer(options.python, name, Path(folder), optima, cap, rung if name == fastest else 0),
                )
            )
    best = min(timings, key=lambda timing: (timing.total, not timing.finished))
    alone, least = min(timing.solve for timing in timings), "" if best.finished else "at least "
    ratios = (
        f"{least}{r:.3g}" for r in (best.total / we.total, best.total / default.total, alone / we.total)
    )
    cells = workload, problem.n_tasks, problem.sizes[0], problem.n_kernels, we, best, *ratios
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the interpreter of the peers' environment")
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=WORKLOADS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, 1, 2], choices=[0, 1, 2])
    parser.add_argument("--all-peers", action="store_true", help="also those that are slower on a workload")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cap", type=float, default=120.0, help="seconds for one attempt of a peer")
    arguments = parser.parse_args()
    print(HEADER)
    for chosen in arguments.workloads:
        for index in arguments.sizes:
            print(compare(chosen, index, arguments), flush=True)
