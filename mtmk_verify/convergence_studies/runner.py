"""Running a study: its jobs, on this machine's cores or on a Dask cluster, resumed from the journal."""

import hashlib
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from mtmk_verify import files, parallel
from mtmk_verify.convergence_studies import cluster, cost, journal, plan
from mtmk_verify.convergence_studies.jobs import Job, jobs, perform
from mtmk_verify.convergence_studies.journal import Record
from mtmk_verify.convergence_studies.plan import Study
from mtmk_verify.convergence_studies.summary import Results, summarise
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import load_solver

Tracker = Callable[[Iterable[Record], str, int], Iterable[Record]]


def _users_solver(study: Study, home: Path) -> tuple[Callable[..., Any] | None, list[str]]:
    """The solver that the study names, with its files found from `home`, and a hash of each such file."""
    if study.solver:
        solver = load_solver(str(home / study.solver), timeout=study.timeout)
        named = [home / study.solver.rpartition(":")[0]]
    elif study.command:
        try:
            words = shlex.split(study.command)
        except ValueError as error:
            raise InputError(f"Cannot split the command {study.command!r}: {error}.") from None
        beside = {word: (home / word).absolute() for word in words if (home / word).is_file()}
        command = shlex.join(str(beside.get(word, word)) for word in words)
        solver, named = load_solver(command=command, timeout=study.timeout), list(beside.values())
    else:
        return None, []
    return solver, [hashlib.sha256(path.read_bytes()).hexdigest() for path in named]


def _prepare(source: str | Path, seed: int) -> tuple[list[Job], dict[str, Any]]:
    study = plan.load(source)
    solver, hashes = _users_solver(study, plan.locate(source).parent)
    settings = {"job": "study", "seed": seed, **study.model_dump(), "solver_files": hashes}
    return list(jobs(study, seed, solver)), settings


def estimate_study(source: str | Path, *, seed: int = 0, workers: int = -1) -> cost.Cost:
    """How many fits a study has, and the time and memory that they need, from timing a few small ones."""
    return cost.estimate(_prepare(source, seed)[0], workers)


def run_study(
    source: str | Path,
    out: str | Path,
    *,
    seed: int = 0,
    workers: int = -1,
    scheduler: str | None = None,
    track: Tracker = lambda entries, title, total: entries,
) -> Results:
    """Run a preset or a TOML file into the folder `out`. Fits that are stored there are not run again."""
    planned, settings = _prepare(source, seed)
    folder = Path(out)
    if not scheduler:
        workers = cost.workers_that_fit(planned, workers)
    files.reserve(folder, settings)
    done = {key for key, result in journal.read(folder).items() if "failure" not in result}
    if left := [job for job in planned if journal.key(job.name) not in done]:
        entries = (
            cluster.run(left, scheduler) if scheduler else parallel.run(perform, left, workers, ordered=False)
        )
        title = f"Fits ({len(planned) - len(left):,} stored earlier)" if done else "Fits"
        for _ in track(journal.append(folder, entries), title, len(left)):
            pass
    return load_study(folder)


def load_study(folder: str | Path) -> Results:
    """The results stored in a study's folder, finished or not. It fits nothing and runs no user's code."""
    marker = Path(folder, "job.json")
    settings = files.read(marker) if marker.is_file() else {}
    if settings.pop("job", None) != "study" or not isinstance(seed := settings.pop("seed", None), int):
        raise InputError(f"{folder} holds no study. Give the --out folder of `mtmk-verify study`.")
    settings.pop("solver_files", None)
    study, stored = files.validate(Study, settings, marker), journal.read(Path(folder))
    names = [job.name for job in jobs(study, seed)]
    records = [name | stored[key] for name in names if (key := journal.key(name)) in stored]
    return summarise(study, seed, records, missing=len(names) - len(records))
