"""Users' solvers as plain callables, whatever they are written in and however they misbehave.

Each is called with the arguments that its `Contract` names, and hands the solver copies. It returns the
answer as nested lists, unchecked. It raises NotImplementedError if the solver declines, SolverError if the
solver crashes or hangs, and InputError if the solver cannot be called at all.
"""

import contextlib
import io
import json
import multiprocessing
import os
import re
import shlex
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from mtmk_verify import files
from mtmk_verify.errors import InputError, unknown
from mtmk_verify.external import worker
from mtmk_verify.external.process import Child

TIMEOUT = 30.0  # seconds for one problem
IMPORT_TIMEOUT = 60.0
DECLINED = 69  # the exit status with which a program declines a problem


@dataclass(frozen=True)
class Contract:
    """How a solver is called."""

    model: str  # a program finds this name in its problem file
    arguments: tuple[str, ...]
    answer: str | None = None  # the one key to keep, if the solver answers with a table
    by_name: bool = False  # a function that has all the names gets keywords, so their order is free

    def table(self, values: Sequence[object]) -> dict[str, object]:
        return dict(zip(self.arguments, values, strict=True))

    def select(self, answer: Any, output: str) -> Any:
        if self.answer is None or not isinstance(answer, dict):
            return answer
        if self.answer not in answer:
            raise SolverError(f"The solution has no key {self.answer!r}.", output)
        return answer[self.answer]


class SolverError(RuntimeError):
    """A user's solver gave no usable answer. `output` is the end of what it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class HangError(SolverError):
    """A user's solver ran past its time limit."""


def _hang(timeout: float, output: str) -> HangError:
    return HangError(f"The solver gave no answer within the time limit of {timeout:g} s.", output)


def _unpack(status: str, value: Any, output: str) -> Any:
    """The answer in a reply of `worker.attempt`."""
    if status == "signature":
        raise InputError(f"The solver {value}")
    if status == "declined":
        raise NotImplementedError(value)
    if status == "crash":
        raise SolverError(f"The solver raised {value.strip().splitlines()[-1][:300]}", output + value)
    return value


@dataclass(frozen=True)
class Program:
    """An outside program, started once for each problem with two paths appended: problem and solution."""

    words: tuple[str, ...]
    contract: Contract
    timeout: float = TIMEOUT

    def __call__(self, *values: object) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            problem, solution = Path(folder, "problem.json"), Path(folder, "solution.json")
            table = worker.plain(self.contract.table(values))
            problem.write_text(json.dumps({"model": self.contract.model, **table}))
            with contextlib.closing(Child([*self.words, str(problem), str(solution)])) as child:
                status, output = child.wait(self.timeout), child.output()
            if status is None:
                raise _hang(self.timeout, output)
            if status == DECLINED:
                raise NotImplementedError(output.strip())
            if status:
                raise SolverError(f"The program {child.ending()}.", output)
            if not solution.exists():
                raise SolverError("The program wrote no solution file (its last argument).", output)
            try:
                return self.contract.select(files.read(solution), output)
            except InputError as error:
                raise SolverError(str(error).replace(str(solution), "the solution file"), output) from None

    def close(self) -> None:
        """Nothing outlives a call."""


_workers: dict[object, tuple[Child, Connection]] = {}


@dataclass(frozen=True)
class PythonFile:
    """A function in a Python file. It runs in a process of its own, which stays up until `close`."""

    path: Path
    name: str
    contract: Contract
    timeout: float = TIMEOUT
    python: str = sys.executable

    @property
    def _key(self) -> object:
        """Copies share a worker, so that a study imports the file once; threads and processes do not."""
        return self, os.getpid(), threading.get_ident()

    def __call__(self, *values: object) -> Any:
        connection = self.start()
        with contextlib.suppress(ConnectionError):  # the reply says how it ended
            connection.send((worker.pack(self.contract.table(values)), self.contract.by_name))
        status, value, output = self._reply(self.timeout)
        return self.contract.select(_unpack(status, value, output), output)

    def start(self) -> Connection:
        """Import the file, unless that is done. A file that cannot be imported is bad input."""
        if self._key in _workers:
            return _workers[self._key][1]
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            words = [self.python, "-Bu", worker.__file__, str(self.path), self.name, str(theirs.fileno())]
            _workers[self._key] = Child(words, keep=[theirs.fileno()]), ours
        try:
            functions = _unpack(*self._reply(max(self.timeout, IMPORT_TIMEOUT)))
        except SolverError as error:
            self.close()
            raise InputError(f"Cannot import {self.path}.\n{error.output.strip() or error}") from None
        if self.name not in functions:
            self.close()
            raise InputError(f"{self.path}: {unknown('function', self.name, functions)}")
        return ours

    def _reply(self, timeout: float) -> tuple[str, Any, str]:
        child, connection = _workers[self._key]
        try:
            if not connection.poll(timeout):
                raise _hang(timeout, child.output())
            try:
                status, value = json.loads(connection.recv_bytes())
            except (EOFError, ConnectionError):
                child.wait(timeout)
                raise SolverError(f"The solver's process {child.ending()}.", child.output()) from None
        except BaseException:
            self.close()
            raise
        return status, value, child.output()

    def close(self) -> None:
        """End the process. The next call starts another, which remembers nothing."""
        for part in _workers.pop(self._key, ()):
            part.close()


class _Alarm(BaseException):
    """Not an Exception, so that a solver's own `except Exception` lets it through."""


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _Alarm

    if threading.current_thread() is not threading.main_thread():  # only the main thread gets signals
        yield
        return
    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@dataclass(frozen=True)
class Function:
    """A function object, run in this process, where a debugger can reach it."""

    function: Callable[..., Any]
    contract: Contract
    timeout: float = TIMEOUT

    def __call__(self, *values: object) -> Any:
        printed, packed = io.StringIO(), worker.pack(self.contract.table(values))
        try:
            with (
                contextlib.redirect_stdout(printed),
                contextlib.redirect_stderr(printed),
                _time_limit(self.timeout),
            ):
                status, value = worker.attempt(self.function, packed, self.contract.by_name)
        except _Alarm:
            raise _hang(self.timeout, printed.getvalue()) from None
        return self.contract.select(_unpack(status, value, printed.getvalue()), printed.getvalue())

    def close(self) -> None:
        """The function belongs to the caller."""


Solver = Program | PythonFile | Function


def load_solver(
    solver: str | Callable[..., Any] | None = None,
    command: str | None = None,
    *,
    contract: Contract,
    timeout: float = TIMEOUT,
    python: str | None = None,
) -> Solver:
    """A user's solver as a callable.

    Args:
        solver: A function, or "FILE.py:FUNCTION".
        command: Instead, "PROGRAM ARGS". It is split as a shell would split it, but no shell runs it.
        contract: How the solver is called.
        timeout: Seconds for one call.
        python: Another interpreter for FILE.py.
    """
    if (solver is None) == (command is None):
        raise InputError('Give either a solver, as FILE.py:FUNCTION, or a command, as "PROGRAM ARGS".')
    if not 0 < timeout <= 1e6:
        raise InputError(f"timeout must be above 0 and at most 1e6 seconds, not {timeout}.")
    if python and not isinstance(solver, str):
        raise InputError("An interpreter (--python) goes only with a solver given as FILE.py:FUNCTION.")
    if callable(solver):
        return Function(solver, contract, timeout)
    if command is not None:
        try:
            program, *arguments = shlex.split(command) or [""]
        except ValueError as error:
            raise InputError(f"Cannot split the command {command!r}: {error}.") from None
        return Program((_find(program), *arguments), contract, timeout)
    path, name = split_name(str(solver), "solver", "FUNCTION")
    return PythonFile(path, name, contract, timeout, _interpreter(python) if python else sys.executable)


def split_name(text: str, what: str, part: str) -> tuple[Path, str]:
    """The file, which must exist, and the name in "FILE.py:NAME"."""
    file, _, name = text.rpartition(":")
    if not file.endswith(".py") or not name:
        raise InputError(f"Name the {what} as FILE.py:{part}, not {text!r}.")
    if not Path(file).is_file():
        raise InputError(f"There is no file {file}.")
    return Path(file).resolve(), name


def _interpreter(python: str) -> str:
    """The path of `python`, once it has shown that it can run the worker."""
    probe = "import sys; print('%d.%d' % sys.version_info[:2]); import numpy"  # valid in Python 2 as well
    oldest, python = ".".join(map(str, worker.OLDEST_PYTHON)), _find(python)
    with contextlib.closing(Child([python, "-c", probe])) as child:
        status, output = child.wait(IMPORT_TIMEOUT), child.output().strip()
    if not (version := re.search(r"^(\d+)\.(\d+)$", output, re.MULTILINE)):
        raise InputError(
            f"{python} did not give its version; --python needs Python {oldest} or later.\n{output}"
        )
    if tuple(map(int, version.groups())) < worker.OLDEST_PYTHON:
        raise InputError(f"{python} is Python version {version[0]}, and --python needs {oldest} or later.")
    if status != 0:
        raise InputError(f"{python} cannot import NumPy, which --python needs.\n{output}")
    return python


def _find(program: str) -> str:
    if not (found := shutil.which(program)):
        raise InputError(f"Cannot run {program!r}: there is no such program, or it is not executable.")
    return str(Path(found).absolute())
