"""What a study will cost in time and memory, before it runs."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import joblib
import numpy as np
import psutil

from mtmk_verify.convergence_studies import journal
from mtmk_verify.convergence_studies.experiment import Cell, Experiment
from mtmk_verify.convergence_studies.jobs import Job, perform
from mtmk_verify.convergence_studies.plan import StudyPlan
from mtmk_verify.errors import InputError, require_memory
from mtmk_verify.solver.linear.threads import one_blas_thread

WORKER_BYTES = 2e8  # of Python and its libraries
POWERS = 0.0, 3.0  # the least and the most by which time is taken to grow along an axis


@dataclass(frozen=True)
class Cost:
    fits: int  # in the first round
    most_fits: int  # if every curve takes all its rounds
    seconds: float  # on one worker, for the first round
    most_seconds: float
    workers: int
    bytes_each: float | None  # the most that one worker needs, if the experiments can tell


def _largest(plan: StudyPlan) -> Iterator[tuple[float, Cell, str]]:
    for experiment in plan.experiments:
        if costs := experiment.costs:
            cells = [sweep.cell(i) for sweep in experiment.sweeps for i in range(len(sweep.values))]
            cell = max(cells, key=costs.memory)
            yield costs.memory(cell), cell, costs.remedy()


def workers_that_fit(plan: StudyPlan, workers: int) -> int:
    """As many of `workers` (-1: all cores) as memory allows. Refuse a study whose largest job cannot run."""
    workers = joblib.effective_n_jobs(workers)
    for needed, cell, remedy in _largest(plan):
        sizes = ", ".join(f"{name} = {value:,}" for name, value in cell.items() if isinstance(value, int))
        require_memory(needed, f"The fit at {sizes}", remedy)
        workers = min(workers, int(psutil.virtual_memory().total / (WORKER_BYTES + needed)))
    return max(1, workers)


def _timed(experiment: Experiment, seed: int) -> dict[str, float]:
    """Seconds for each cell: the first two of each sweep are timed, and the rest follow their power law."""
    seconds: dict[str, float] = {}
    for sweep in experiment.sweeps:
        order, times = np.argsort(sweep.direction * sweep.scale), []
        for index in order[0], *order[:2]:  # the first call also pays for imports
            start = time.perf_counter()
            entry = perform(Job(experiment.name, experiment, sweep.cell(index), 0, seed, sweep.quantity))
            if failure := entry["result"].get("failure"):
                raise InputError(f"Experiment {experiment.name!r} failed at {sweep.cell(index)}. {failure}")
            times.append(time.perf_counter() - start)
        size = (sweep.scale / sweep.scale[order[1]]) ** sweep.direction
        power = np.clip(math.log(times[1] / times[2]) / math.log(size[order[0]]), *POWERS)
        seconds |= {journal.key(sweep.cell(i)): times[2] * size[i] ** power for i in order}
    return seconds


def _cells(experiment: Experiment, every_round: bool) -> list[Cell]:
    """The cell of each job."""
    most: dict[str, list[Cell]] = {}
    for sweep in experiment.sweeps:
        for index, count in enumerate(sweep.replicates):
            jobs = [cell := sweep.cell(index)] * count * (sweep.rounds if every_round else 1)
            most[journal.key(cell)] = max(jobs, most.get(journal.key(cell), []), key=len)
    return [cell for jobs in most.values() for cell in jobs]


def estimate(plan: StudyPlan, seed: int, workers: int) -> Cost:
    workers, fits, seconds = workers_that_fit(plan, workers), np.zeros(2, int), np.zeros(2)
    with one_blas_thread():
        for experiment in plan.experiments:
            both = [_cells(experiment, every_round) for every_round in (False, True)]
            fits += [len(cells) for cells in both]
            if experiment.costs:
                seconds += experiment.costs.seconds(both)
            else:
                each = _timed(experiment, seed)
                seconds += [sum(each[journal.key(cell)] for cell in cells) for cells in both]
    needed = max((WORKER_BYTES + needed for needed, *_ in _largest(plan)), default=None)
    return Cost(int(fits[0]), int(fits[1]), float(seconds[0]), float(seconds[1]), workers, needed)
