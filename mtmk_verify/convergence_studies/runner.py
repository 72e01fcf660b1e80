"""Running a study: its jobs, on this machine's cores or on a Dask cluster, resumed from the journal."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path

from mtmk_verify import files, parallel
from mtmk_verify.convergence_studies import cluster, cost, journal, plan, results
from mtmk_verify.convergence_studies.experiment import Record
from mtmk_verify.convergence_studies.jobs import Job, perform
from mtmk_verify.convergence_studies.plan import FORMAT_VERSION, Source, StudyPlan
from mtmk_verify.convergence_studies.results import StudyResults
from mtmk_verify.errors import InputError

Tracker = Callable[[Iterable[Record], str, int], Iterable[Record]]
ELSEWHERE = "Choose another --out, or delete that folder."


def estimate_study(source: Source, *, seed: int = 0, workers: int = -1) -> cost.Cost:
    """How many fits a study has, and the time and memory that they need, from timing a few small ones."""
    return cost.estimate(plan.load(source), seed, workers)


def run_study(
    source: Source,
    out: str | Path,
    *,
    seed: int = 0,
    workers: int = -1,
    scheduler: str | None = None,
    track: Tracker = lambda entries, title, total: entries,
) -> StudyResults:
    """Run a study, and return its fits and curves. Fits that are already stored are not run again.

    Args:
        source: A preset's name, a TOML file, "FILE.py" or "FILE.py:NAME", or one or more of what
            `experiment` makes.
        out: The study's folder. It is refused if it holds results of other settings or of other code.
        seed: Fixes every random number.
        workers: The number of processes; -1 uses all cores.
        scheduler: The address of a Dask scheduler, to run there instead.
        track: Wraps each round's results as they arrive, given a title and their number: a progress bar.
    """
    planned, folder = plan.load(source), Path(out)
    if not scheduler:
        workers = cost.workers_that_fit(planned, workers)
    _reserve(folder, planned, seed)
    stored, tried = journal.read(folder), set[str]()
    title = f"Fits ({len(stored):,} stored earlier)" if stored else "Fits"
    while left := {key: job for key, job in results.due(planned, seed, stored) if key not in tried}:
        jobs = list(left.values())
        entries = cluster.run(jobs, planned.sources, scheduler) if scheduler else _run_here(jobs, workers)
        for _ in track(journal.append(folder, entries), title, len(jobs)):
            pass
        stored, title = journal.read(folder), "More fits where intervals are wide"
        tried.update(left)
    return results.summarise(planned, seed, stored)


def load_study(folder: str | Path) -> StudyResults:
    """The results in a study's folder, finished or not. It fits nothing and runs no user's code.

    Args:
        folder: The `out` of `run_study`, or the `--out` of `mtmk-verify study`.
    """
    stored, seed, _ = _read_marker(Path(folder))
    return results.summarise(stored, seed, journal.read(Path(folder)))


def _run_here(jobs: list[Job], workers: int) -> Iterator[Record]:
    try:
        yield from parallel.run(perform, jobs, workers, ordered=False)
    except BrokenExecutor as error:
        raise ChildProcessError(
            "A worker process died: it crashed, or ran out of memory. The finished fits are kept, and the "
            "same command resumes. Fewer --workers need less memory."
        ) from error


def _read_marker(folder: Path) -> tuple[StudyPlan, int, dict[str, str] | None]:
    """The stored plan, its seed, and the hashes of the user's files, which version 1 did not keep in full."""
    marker = folder / "job.json"
    form = files.read(marker, newest=FORMAT_VERSION) if marker.is_file() else {}
    if form.pop("job", None) != "study" or not isinstance(seed := form.pop("seed", None), int):
        raise InputError(f"{folder} holds no study. Give the --out folder of `mtmk-verify study`.")
    hashes = form.pop("sources", None if form.pop("solver_files", None) else {})
    return plan.restore(form, marker), seed, hashes


def _reserve(folder: Path, planned: StudyPlan, seed: int) -> None:
    """Make `folder` the home of this study, unless it holds anything else."""
    ours = {"seed": seed, **planned.stored_form()}
    if not (folder / journal.NAME).is_file():
        sources = planned.sources.hashes if planned.sources else {}
        files.reserve(folder, {"format_version": FORMAT_VERSION, "job": "study", **ours, "sources": sources})
        return
    stored, stored_seed, hashes = _read_marker(folder)
    if hashes is None:
        raise InputError(f"{folder} does not record the modules that its solver imported. {ELSEWHERE}")
    if edited := planned.sources.changed_since(hashes) if planned.sources else []:
        raise InputError(f"{folder} holds results from before a change to {', '.join(edited)}. {ELSEWHERE}")
    theirs = {"seed": stored_seed, **stored.stored_form()}
    if changed := sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key)):
        raise InputError(
            f"{folder} holds the results of another job (it differs in {', '.join(changed)}). {ELSEWHERE}"
        )
