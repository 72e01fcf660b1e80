"""A study's jobs on a Dask cluster. Code and results cross the network, so workers need no shared disk."""

import hashlib
import io
import sys
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from mtmk_verify.convergence_studies.experiment import Record
from mtmk_verify.convergence_studies.jobs import Job, perform
from mtmk_verify.convergence_studies.sources import Sources
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import PythonFile
from mtmk_verify.solver.linear.threads import one_blas_thread

_IN_FLIGHT = 2000  # jobs that the scheduler holds at a time
_unpacking = threading.Lock()
Part = TypeVar("Part")


def _pack(sources: Sources) -> bytes:
    """The user's files that lie under their home. Any others must be installed on the workers."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, path in sources.paths.items():
            if path.is_relative_to(sources.home):
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes())
    return packed.getvalue()


def _moved(part: Part, home: Path, copy: Path) -> Part:
    """A job, or a part of one, with its paths under `home` leading into `copy`."""
    if isinstance(part, Path) and part.is_relative_to(home):
        return copy / part.relative_to(home)  # type: ignore[return-value]
    if (
        isinstance(part, type)
        or not is_dataclass(part)
        or not type(part).__module__.startswith("mtmk_verify")
    ):
        return part
    changes = {each.name: _moved(getattr(part, each.name), home, copy) for each in fields(part)}
    return replace(part, **changes | ({"python": sys.executable} if isinstance(part, PythonFile) else {}))  # type: ignore[type-var]


def _perform(job: Job, home: Path | None, archive: str) -> Record:
    from distributed import get_worker

    if home:
        uploaded = Path(get_worker().local_directory, archive)
        with _unpacking:
            if not (copy := uploaded.with_suffix("")).exists():
                with zipfile.ZipFile(uploaded) as packed:
                    packed.extractall(copy)
        job = _moved(job, home, copy)
    with one_blas_thread():
        return perform(job)


def run(jobs: Sequence[Job], sources: Sources | None, scheduler: str) -> Iterator[Record]:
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
    with client, tempfile.TemporaryDirectory() as folder:
        home, archive = None, Path(folder)
        if sources and sources.paths:
            packed = _pack(sources)
            home, archive = sources.home, archive / f"study-{hashlib.sha256(packed).hexdigest()[:16]}.files"
            archive.write_bytes(packed)
            client.upload_file(str(archive), load=False)
        waiting = (client.submit(_perform, job, home, archive.name, pure=False) for job in jobs)
        running = distributed.as_completed(list(islice(waiting, _IN_FLIGHT)), loop=client.loop)
        for future in running:
            try:
                yield future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise ConnectionError(
                    f"The cluster lost a fit. Run the command again to resume. {error}"
                ) from error
            running.update(list(islice(waiting, 1)))
