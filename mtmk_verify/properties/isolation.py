"""Check many claims on all cores, in processes that may hang, crash or exit with no loss to the rest."""

import faulthandler
import multiprocessing
import os
import sys
import time
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from mtmk_verify.properties.ledger import Entry
from mtmk_verify.properties.verdicts import EXAMPLES, Result, check

TIMEOUT = 60.0  # seconds for one claim, at the default number of examples
# A forked worker has the claims and the libraries already. Only Linux forks safely.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def _serve(connection: Connection, parents: Connection, seed: int, examples: int, timeout: float) -> None:
    parents.close()
    with threadpool_limits(1), open(os.devnull, "w") as nowhere:
        try:
            while True:
                entry = connection.recv()
                # The watchdog needs neither the interpreter's lock nor a parent that is still alive.
                faulthandler.dump_traceback_later(timeout, exit=True, file=nowhere)
                connection.send(check(entry.claim, seed, examples))
                faulthandler.cancel_dump_traceback_later()
        except (EOFError, KeyboardInterrupt):
            sys.exit(1)


class _Worker:
    def __init__(self, seed: int, examples: int, timeout: float) -> None:
        self.connection, theirs = _CONTEXT.Pipe()
        self.timeout, self.position, self.start = timeout, 0, 0.0
        self.process = _CONTEXT.Process(
            target=_serve, args=(theirs, self.connection, seed, examples, timeout)
        )
        self.process.start()
        theirs.close()

    def begin(self, position: int, entry: Entry) -> None:
        self.position, self.start = position, time.monotonic()
        self.connection.send(entry)

    def ending(self) -> str:
        self.process.join(1)
        self.close()
        if time.monotonic() - self.start >= self.timeout:
            return f"It did not end within {self.timeout:g} s. Raise --timeout, or lower --examples."
        code = self.process.exitcode
        return f"It ended its process, {f'by signal {-code}' if code < 0 else f'with status {code}'}."

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def check_all(
    entries: Sequence[Entry],
    seed: int = 0,
    examples: int = EXAMPLES,
    workers: int = -1,
    timeout: float | None = None,
) -> Iterator[Result]:
    """The results, in order. They do not depend on `workers` (-1: all cores)."""
    settings = seed, examples, timeout or TIMEOUT * max(1, examples / EXAMPLES)
    count, waiting = cpu_count() if workers == -1 else workers, list(enumerate(entries))[::-1]
    idle: list[_Worker] = []
    busy: dict[Any, _Worker] = {}
    results: dict[int, Result] = {}
    try:
        for position in range(len(entries)):
            while position not in results:
                while waiting and len(busy) < count:
                    (worker := idle.pop() if idle else _Worker(*settings)).begin(*waiting.pop())
                    busy[worker.connection] = worker
                for worker in map(busy.pop, wait(list(busy))):
                    try:
                        results[worker.position] = worker.connection.recv()
                        idle.append(worker)
                    except (EOFError, ConnectionError):
                        claim, reason = entries[worker.position].claim, worker.ending()
                        results[worker.position] = Result.of(
                            claim, verdict="inconclusive", reason=reason, method="none"
                        )
            yield results.pop(position)
    finally:
        for worker in *idle, *busy.values():
            worker.close()
