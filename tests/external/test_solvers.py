"""Solvers that misbehave, as files, programs and function objects."""

import pickle
import runpy
import shlex
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from mtmk_verify.audit.run import audit_solver
from mtmk_verify.errors import InputError
from mtmk_verify.external import solvers
from mtmk_verify.external.solvers import Contract, HangError, SolverError

PROBLEM = [[np.eye(2)]], [np.array([1.0, -1.0])], 0.0, 0.1, 0.0
load_solver = partial(solvers.load_solver, contract=Contract("any", ("grams", "labels", "a", "b", "c")))


@pytest.fixture(params=["file", "program"])
def outside(request, tmp_path):
    """A solver with the given body, in a process of its own."""

    def make(body, **options):
        path = tmp_path / "a folder" / "solver.py"
        path.parent.mkdir()
        imports = "import os, signal, subprocess, sys, time\n"
        path.write_text(imports + (f"def f(*_): {body}" if request.param == "file" else body))
        if request.param == "file":
            return load_solver(f"{path}:f", **options)
        return load_solver(command=shlex.join([sys.executable, str(path)]), **options)

    return make


def ended(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(3)", "3"),
        ("sys.exit(0)", "SystemExit|no solution file"),
        ("os._exit(7)", "status 7"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "signal 9"),
        ("input()", "EOFError"),
        ("print('x' * 10**6, flush=True); os.write(2, b'\\xff last words'); os._exit(1)", "last words"),
    ],
)
def test_a_crash_is_reported_with_its_output(outside, body, words):
    with pytest.raises(SolverError) as caught:
        outside(body)(*PROBLEM)
    assert any(word in f"{caught.value} {caught.value.output}" for word in words.split("|"))


@pytest.mark.parametrize("detach", [False, True])
def test_a_hang_leaves_no_process(outside, detach):
    start = f"subprocess.Popen(['sleep', '60'], start_new_session={detach})"
    with pytest.raises(HangError) as caught:
        outside(f"print(os.getpid(), {start}.pid, flush=True); time.sleep(60)", timeout=2)(*PROBLEM)
    solver, child = map(int, caught.value.output.split())
    assert ended(solver)
    assert ended(child)


def test_a_program_that_ends_leaves_no_child():
    with pytest.raises(SolverError) as caught:
        load_solver(command="sh -c 'sleep 60 & echo $!'")(*PROBLEM)
    assert ended(int(caught.value.output))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a subreaper")
def test_the_command_line_ends_daemons(tmp_path):
    command = "sh -c 'setsid sleep 60 & echo $! > pid; sleep 0.2'"
    words = ["audit", Path(__file__).parents[2] / "examples/audit_problem.json", "--command", command]
    assert subprocess.run([sys.executable, "-m", "mtmk_verify", *words], cwd=tmp_path).returncode == 1
    assert ended(int((tmp_path / "pid").read_text()))


def test_a_command_meets_no_shell():
    with pytest.raises(SolverError) as caught:
        load_solver(command="echo $HOME; echo * | cat")(*PROBLEM)
    assert caught.value.output.startswith("$HOME; echo * | cat")


def test_a_file_named_solver_imports_its_neighbours_and_prints(tmp_path, capfd):
    (tmp_path / "worker.py").write_text("ANSWER = [[[1.0, 2.0]]]")
    (tmp_path / "solver.py").write_text("from worker import ANSWER\nf = lambda *_: print('hello') or ANSWER")
    solver = pickle.loads(pickle.dumps(load_solver(f"{tmp_path}/solver.py:f")))
    assert solver(*PROBLEM) == [[[1.0, 2.0]]]
    solver.close()
    assert capfd.readouterr() == ("", "")
    assert len(list(tmp_path.iterdir())) == 2


def test_a_function_that_hangs_or_exits_fails():
    def hangs(*_):
        while True:
            time.sleep(1)

    audit = audit_solver(hangs, timeout=0.05)
    assert (audit.verdict, audit.decisive.judgement.fault) == ("fail", "hang")
    assert audit_solver(lambda *_: sys.exit(0), progress=lambda cells: cells[:1]).verdict == "fail"


@pytest.mark.parametrize("in_a_file", [False, True])
def test_arguments_keep_their_types_and_may_go_by_name(tmp_path, in_a_file):
    source = "def f(k, X, parts): return [str(X.dtype), X.shape, type(k).__name__, parts['a'][0].ndim]"
    (tmp_path / "s.py").write_text(source)
    function = f"{tmp_path}/s.py:f" if in_a_file else runpy.run_path(str(tmp_path / "s.py"))["f"]
    solver = load_solver(function, contract=Contract("any", ("X", "k", "parts"), by_name=True))
    assert solver(np.zeros((0, 3), int), 2, {"a": [np.eye(2)]}) == ["int64", [0, 3], "int", 2]
    solver.close()


def test_a_solver_cannot_change_the_problem():
    def erases(grams, labels, *_):
        grams[0][0][:] = labels[0][:] = 0  # zero would be the right answer to this
        return [np.zeros((1, 2))]

    problem = dict(zip(["grams", "labels", "lambda1", "lambda2", "lambda3"], PROBLEM))
    assert audit_solver(erases, problem=problem).verdict == "fail"
    assert PROBLEM[0][0][0].any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"solver": "{}/good.py"}, "FILE.py:FUNCTION"),
        ({"solver": "{}/none.py:f"}, "no file"),
        ({"solver": "{}/good.py:slove"}, "Did you mean 'solve'"),
        ({"solver": "{}/bad.py:solve"}, "No module named 'absent'"),
        ({"solver": "{}/good.py:solve"}, r"takes \(\), but it is called with \(grams, labels, lambda1"),
        ({"solver": "{}/good.py:solve", "python": "{}/python3.5"}, "version 3.5, and --python needs 3.8"),
        ({"solver": "{}/good.py:solve", "python": "{}/bare"}, "cannot import NumPy"),
        ({"command": "true", "sizes": {"rows": 9}}, "its sizes are n, M, T, rank"),
        ({"command": "true", "sizes": {"n": 10**7}}, "memory"),
        ({"command": "{}/none"}, "no such program"),
        ({"command": "echo 'a"}, "quotation"),
        ({"command": "true", "model": "kos"}, "one of .*sparse-kos"),
        ({"command": "true", "tol": np.nan}, "tol"),
        ({"command": "true", "timeout": 0}, "timeout"),
        ({"command": "true", "examples": 0}, "examples"),
        ({}, "either"),
    ],
)
def test_bad_input(tmp_path, options, words):
    (tmp_path / "good.py").write_text("def solve(): pass")
    (tmp_path / "bad.py").write_text("import absent")
    for name, script in {"python3.5": "echo 3.5", "bare": "echo 3.12; exit 1"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    with pytest.raises(InputError, match=words):
        audit_solver(**{k: v.format(tmp_path) if isinstance(v, str) else v for k, v in options.items()})
