"""What a study will cost in time and memory, before it runs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import joblib
import psutil

from mtmk_verify import parallel
from mtmk_verify.convergence_studies.design import Design
from mtmk_verify.convergence_studies.fits import TASKS_ALONE, Fit
from mtmk_verify.convergence_studies.jobs import Job, perform
from mtmk_verify.convergence_studies.kos_risk import KOSRisk
from mtmk_verify.convergence_studies.noise import NoiseLevel
from mtmk_verify.errors import InputError, require_memory

_SEARCH = 18  # solves in a typical validation search


@dataclass(frozen=True)
class Cost:
    fits: int
    draws: int  # for the noise level and the KOS risk
    seconds: float  # on one worker
    workers: int
    bytes_each: float  # the most that one worker needs


def _blocks(fit: Fit) -> int:
    return fit.cell.M * (min(fit.cell.T, TASKS_ALONE) if fit.model == "single-task" else fit.cell.T)


def _solves(fit: Fit) -> int:
    return _SEARCH if fit.tuning == "validation" else 1


def _work(job: Job) -> float:
    """Microseconds on the machine where this was measured. Only the ratios matter."""
    if isinstance(job, KOSRisk):
        return 1000 + 0.04 * job.n
    cell = job.cell
    if isinstance(job, NoiseLevel):
        return 500 + cell.T * cell.M * (3 + 0.008 * cell.n)
    each = 60 + (0.06 + 0.2 * cell.d / cell.M) * cell.n + 0.5 * cell.rank  # for one kernel on one task
    return (_solves(job) + 1) * (3000 + _blocks(job) * each) + 0.03 * _blocks(job) * cell.rank**2


def _gram_entries(job: Job) -> int:
    """How many numbers a user's solver is handed for one penalty."""
    return _blocks(job) * job.cell.n**2 if isinstance(job, Fit) and job.solver else 0


def _bytes(job: Job) -> float:
    if isinstance(job, KOSRisk):
        return 2e8 + 50 * job.n
    cell = job.cell
    if isinstance(job, NoiseLevel):
        return 2e8 + 8 * (3 * cell.grid**2 + cell.T * cell.n * (2 * cell.M + 10))
    block = 4 * cell.n + cell.rank * (cell.rank + 2 * _SEARCH) + 2 * cell.grid
    return 2e8 + 8 * (3 * cell.grid**2 + cell.T * (cell.M * block + 20 * cell.n)) + 100 * _gram_entries(job)


def workers_that_fit(jobs: Sequence[Job], workers: int) -> int:
    """As many of `workers` (-1: all cores) as memory allows. Refuse a study whose largest job cannot run."""
    largest = max(jobs, key=_bytes)
    sizes = ", ".join(f"{name} = {largest.name[name]:,}" for name in ("n", "T", "M") if name in largest.name)
    remedy = (
        "Your solver is handed dense Gram matrices, so lower n." if _gram_entries(largest) else "Lower these."
    )
    require_memory(_bytes(largest), f"The fit at {sizes}", remedy)
    return max(1, min(joblib.effective_n_jobs(workers), int(psutil.virtual_memory().total / _bytes(largest))))


def estimate(jobs: Sequence[Job], workers: int) -> Cost:
    """Scale a model of the work by timing a few small fits here, and a user's solver by its smallest fit."""
    workers = workers_that_fit(jobs, workers)
    probes = [Fit("n", Design(n=n, M=M), "probe", "l1", "validation") for n, M in ((1024, 16), (16384, 4))]
    timed = list(parallel.run(perform, probes, 1))
    done = sum(_work(probe) * entry["result"]["solves"] / _SEARCH for probe, entry in zip(probes, timed))
    seconds = sum(map(_work, jobs)) * sum(entry["cpu_seconds"] for entry in timed) / done
    fits = [job for job in jobs if isinstance(job, Fit)]
    if fits and fits[0].solver:
        smallest = replace(min(fits, key=_gram_entries), tuning="theory")
        start = time.perf_counter()
        if failure := smallest.run().get("failure"):
            raise InputError(f"The smallest fit failed. {failure}")
        entries = sum(_solves(fit) * _gram_entries(fit) for fit in fits)
        seconds += (time.perf_counter() - start) * entries / _gram_entries(smallest)
    return Cost(len(fits), len(jobs) - len(fits), seconds, workers, max(map(_bytes, jobs)))
