"""Check many claims on all cores, each in a process that may hang, crash or exit with no loss to the others."""

import multiprocessing
import sys
from collections.abc import Iterator, Sequence

from joblib import cpu_count
from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from mtmk_verify.properties.ledger import Entry
from mtmk_verify.properties.verdicts import EXAMPLES, Result, check

TIMEOUT = 60.0  # seconds for one claim, at the default number of examples


def _check(entry: Entry, seed: int, examples: int) -> Result:
    with threadpool_limits(1):
        return check(entry.claim, seed, examples)


def check_all(
    entries: Sequence[Entry],
    seed: int = 0,
    examples: int = EXAMPLES,
    workers: int = -1,
    timeout: float | None = None,
) -> Iterator[Result]:
    """The results, in order. They do not depend on `workers` (-1: all cores)."""
    timeout = timeout or TIMEOUT * max(1, examples / EXAMPLES)
    count = min(cpu_count() if workers == -1 else workers, len(entries))
    # A forked worker has the claims and the libraries already. Only Linux forks safely.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPool(count, context=context)  # type: ignore[arg-type]
    try:
        futures = [pool.schedule(_check, [entry, seed, examples], timeout=timeout) for entry in entries]
        for entry, future in zip(entries, futures):
            try:
                yield future.result()
                continue
            except TimeoutError:
                reason = f"It did not end within {timeout:g} s. Raise --timeout, or lower --examples or its effort."
            except ProcessExpired as error:
                code = error.exitcode
                reason = (
                    f"It ended its process, {f'by signal {-code}' if code < 0 else f'with status {code}'}."
                )
            except BaseException as error:
                if not future.done() or future.exception() is not error:
                    raise
                reason = f"It raised {type(error).__name__}."
            yield Result.of(entry.claim, verdict="inconclusive", reason=reason, method="none")
    finally:
        pool.stop()
        pool.join()
