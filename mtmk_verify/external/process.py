"""Child processes that leave nothing behind."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence

import psutil

from mtmk_verify.errors import InputError

OUTPUT_BYTES = 4000
PR_SET_CHILD_SUBREAPER = 36


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _end(process: subprocess.Popen) -> None:
    if process.poll() is None:
        _kill(psutil.Process(process.pid).children(recursive=True))  # some may have left the group
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def ending_daemons() -> Iterator[None]:
    """End all that was started inside. On Linux that includes daemons, which outlive both parent and group.

    It takes charge of the whole process, so it is for the command line and not for a library call.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    for stop in signal.SIGTERM, signal.SIGHUP:  # leave as on Ctrl-C
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)
    earlier = set(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        _kill(set(psutil.Process().children(recursive=True)) - earlier)


class Child:
    """A program run without a shell, in a process group of its own. `close` ends it and what it started."""

    def __init__(self, words: Sequence[str], keep: Sequence[int] = ()) -> None:
        self._log = tempfile.TemporaryFile("a+b", 0)  # noqa: SIM115 (a full pipe would block the child)
        try:
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=keep,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise InputError(f"Cannot run {words[0]}: {error.strerror}.") from error
        self._end = weakref.finalize(self, _end, self._process)

    def wait(self, timeout: float) -> int | None:
        """The exit status, or None if it is still running after `timeout` seconds."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout)
        return self._process.returncode

    def ending(self) -> str:
        if (status := self._process.returncode or 0) < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def output(self) -> str:
        """The end of what it has printed, on either stream, since the last call."""
        log = self._log.fileno()
        text = os.pread(log, OUTPUT_BYTES, max(0, os.fstat(log).st_size - OUTPUT_BYTES))
        self._log.truncate(0)
        return text.decode(errors="replace")

    def close(self) -> None:
        self._end()
        self._log.close()
