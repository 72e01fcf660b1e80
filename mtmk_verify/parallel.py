"""Independent jobs on all cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from mtmk_verify.solver.linear.threads import one_blas_thread

Job = TypeVar("Job")
Result = TypeVar("Result")


def run(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int = -1, *, ordered: bool = True
) -> Iterator[Result]:
    """Yield `work(job)` for each job, with one BLAS thread in each of `workers` processes (-1: all cores)."""
    openmp = ThreadpoolController().select(user_api="openmp")
    with parallel_config("loky", inner_max_num_threads=1), one_blas_thread(), openmp.limit(limits=1):
        pool = Parallel(workers, return_as="generator" if ordered else "generator_unordered", batch_size=1)
        yield from pool(delayed(work)(job) for job in jobs)
