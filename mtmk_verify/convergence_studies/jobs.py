"""The independent jobs of a study. Each has a `name`, which with the seed fixes what its `run` returns."""

import time
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from mtmk_verify.convergence_studies.fits import Fit
from mtmk_verify.convergence_studies.journal import Record
from mtmk_verify.convergence_studies.kos_risk import KOSRisk
from mtmk_verify.convergence_studies.noise import NoiseLevel
from mtmk_verify.convergence_studies.plan import Study

Job = Fit | NoiseLevel | KOSRisk


def jobs(study: Study, seed: int, solver: Callable[..., Any] | None = None) -> Iterator[Job]:
    for axis in study.axes:
        for cells in study.cells(axis):
            for cell, replicate in product(cells, range(study.repeats(axis))):
                for model, tuning in study.methods(axis):
                    anchor = cells[0] if tuning == "fixed" else None
                    settings = seed, study.constant, study.tolerance, anchor, solver
                    yield Fit(axis, cell, replicate, model, tuning, *settings)
    if study.noise:
        for cell, replicate in product(study.noise_cells(), range(study.noise.replicates)):
            yield NoiseLevel(cell, replicate, seed)
    if study.kos:
        for n, replicate in product(study.kos.n, range(study.kos.replicates)):
            yield KOSRisk(n, replicate, seed)


def perform(job: Job) -> Record:
    """The job's line in the journal."""
    start = time.process_time()
    result = job.run()
    return {"job": job.name, "result": result, "cpu_seconds": round(time.process_time() - start, 4)}
