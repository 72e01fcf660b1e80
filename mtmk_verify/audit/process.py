"""A child process that leaves nothing behind."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
import weakref
from collections.abc import Sequence

import psutil

from mtmk_verify.errors import InputError

OUTPUT_BYTES = 4000


def _end(process: subprocess.Popen, family: set[psutil.Process]) -> None:
    _note_descendants(process, family)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    process.wait()


def _note_descendants(process: subprocess.Popen, family: set[psutil.Process]) -> None:
    """Some may leave the process group, and once their parent has gone nothing links them to it."""
    if process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family.update(psutil.Process(process.pid).children(recursive=True))


class Child:
    """A program run without a shell, in a process group of its own. `close` ends it and all it started."""

    def __init__(self, words: Sequence[str], keep: Sequence[int] = ()) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (a full pipe would block the child)
        self._family: set[psutil.Process] = set()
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
        self._end = weakref.finalize(self, _end, self._process, self._family)

    def wait(self, timeout: float) -> int | None:
        """The exit status, or None if it is still running after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while self._process.poll() is None and time.monotonic() < deadline:
            _note_descendants(self._process, self._family)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(0.03)
        return self._process.returncode

    def ending(self) -> str:
        if (status := self._process.returncode or 0) < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def output(self) -> str:
        """The end of what it has printed, on either stream, since the last call."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - OUTPUT_BYTES))
        text = self._log.read(OUTPUT_BYTES).decode(errors="replace")
        self._log.truncate(0)
        return text

    def close(self) -> None:
        self._end()
        self._log.close()
