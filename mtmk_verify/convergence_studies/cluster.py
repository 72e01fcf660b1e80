"""A study's jobs on a Dask cluster. Results come back over the network, so workers need no shared disk."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from threadpoolctl import threadpool_limits

from mtmk_verify.convergence_studies.fits import Fit
from mtmk_verify.convergence_studies.jobs import Job, perform
from mtmk_verify.convergence_studies.journal import Record
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import PythonFile

_IN_FLIGHT = 2000  # jobs that the scheduler holds at a time


def _perform(job: Job) -> Record:
    from distributed import get_worker

    if isinstance(job, Fit) and isinstance(job.solver, PythonFile):
        uploaded = Path(get_worker().local_directory, job.solver.path.name)
        job = replace(job, solver=replace(job.solver, path=uploaded, python=sys.executable))
    with threadpool_limits(1):
        return perform(job)


def run(jobs: Sequence[Job], scheduler: str) -> Iterator[Record]:
    """Yield each job's record as it ends. The scheduler gives the jobs of a lost worker to the others."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "--scheduler needs the extra mtmk-verify[dask]: pip install 'dask[distributed]'"
        ) from error
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler!r}: {error}") from error
    with client:
        solvers = {job.solver for job in jobs if isinstance(job, Fit)}
        for path in {solver.path for solver in solvers if isinstance(solver, PythonFile)}:
            client.upload_file(str(path), load=False)
        waiting = (client.submit(_perform, job, pure=False) for job in jobs)
        running = distributed.as_completed(list(islice(waiting, _IN_FLIGHT)), loop=client.loop)
        for future in running:
            try:
                yield future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise ConnectionError(
                    f"The cluster lost a fit. Run the command again to resume. {error}"
                ) from error
            running.update(list(islice(waiting, 1)))
