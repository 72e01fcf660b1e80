"""Saved problems and answers as people write them, and the command line."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mtmk_verify.audit.own import mtmk
from mtmk_verify.audit.run import audit_answer, audit_solver
from mtmk_verify.errors import InputError


@pytest.fixture
def sample(examples):
    return [json.loads((examples / f"audit_{name}.json").read_text()) for name in ("problem", "answer")]


@pytest.mark.parametrize(
    ("problem", "answer", "verdict"),
    [
        ("problem", "answer", "pass"),
        ("problem", "wrong_answer", "fail"),
        ("kos_problem", "kos_answer", "pass"),
    ],
)
def test_the_samples(examples, problem, answer, verdict):
    assert (
        audit_answer(examples / f"audit_{problem}.json", examples / f"audit_{answer}.json").verdict == verdict
    )


@pytest.mark.parametrize("coding", [(0, 1), (1, 2), (False, True), ("no", "yes")])
def test_any_coding_of_the_labels_with_a_byte_order_mark(sample, tmp_path, coding):
    problem, answer = sample
    problem["labels"] = [[coding[label > 0] for label in y] for y in problem["labels"]]
    (tmp_path / "p.json").write_text(json.dumps(problem, indent=1), "utf-8-sig", newline="\r\n")
    assert audit_answer(tmp_path / "p.json", answer)


@pytest.mark.parametrize("box", [lambda value: value, lambda value: [value]])
def test_scalars_and_lists_of_one_from_r(box):
    problem = {"model": box("mtmk"), "grams": [[box(2.0)], [[[1, 0], [0, 1]]]], "labels": [box(1), [1, -1]]}
    problem |= {"lambda1": box(0), "lambda2": box(5.0), "lambda3": box(0)}
    assert audit_answer(problem, {"alpha": [box(0), [box(0), box(0)]]})
    assert not audit_answer(problem, {"alpha": [box(1), [box(0), box(0)]]})


def test_npz_with_unequal_tasks(sample, tmp_path):
    problem, answer = sample
    arrays = {f"{key}_{t}": task for key in ("grams", "labels") for t, task in enumerate(problem.pop(key))}
    np.savez(tmp_path / "p.npz", **arrays, **problem)
    np.savez(tmp_path / "named.npz", alpha_0=answer["alpha"][0], alpha_1=answer["alpha"][1])
    np.savez_compressed(tmp_path / "unnamed.npz", *answer["alpha"])
    assert audit_answer(tmp_path / "p.npz", tmp_path / "named.npz")
    assert audit_answer(tmp_path / "p.npz", tmp_path / "unnamed.npz")


def test_npz_with_equal_tasks(make_case, tmp_path):
    case = make_case(sizes=(5, 5))
    np.savez(
        tmp_path / "p.npz", **dict(zip(["grams", "labels", "lambda1", "lambda2", "lambda3"], case.arguments))
    )
    np.savez(tmp_path / "a.npz", alpha=case.best())
    assert audit_answer(tmp_path / "p.npz", tmp_path / "a.npz")


def test_npz_is_never_unpickled(sample, tmp_path):
    np.savez(tmp_path / "a.npz", alpha=np.array([[1.0], [1.0, 2.0]], dtype=object))
    with pytest.raises(InputError, match="alpha_0"):
        audit_answer(sample[0], tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lamda2": 1}, "Did you mean 'lambda2'"),
        ({"model": "MTKM"}, "Unknown model"),
        ({"lambda2": -1}, "lambda2"),
        ({"lambda2": "0,1"}, "lambda2"),
        ({"lambda2": 0, "lambda3": 0}, "lambda2 or lambda3"),
        ({"grams": [[[[1, 2], [2, 1]]]], "labels": [[1, -1]]}, "task 0, kernel 0.*indefinite"),
        ({"grams": None}, "tasks"),
    ],
)
def test_a_bad_problem_is_bad_input_and_no_verdict(sample, change, words):
    with pytest.raises(InputError, match=words):
        audit_answer(sample[0] | change, sample[1])


def test_an_indefinite_kernel_is_clipped_on_request():
    problem = {"grams": [[[[1, -2], [-2, 1]]]], "labels": [[1, -1]], "lambda2": 0.1, "clip": True}
    best = mtmk([[[[1.5, -1.5], [-1.5, 1.5]]]], [[1, -1]], 0, 0.1, 0)
    assert audit_answer(problem, {"alpha": best})
    assert audit_answer(problem, {"alpha": [best[0] / 2]}).verdict == "fail"


def test_files_in_the_wrong_order_or_without_an_answer(sample):
    with pytest.raises(InputError, match="problem first"):
        audit_answer(*sample[::-1])
    with pytest.raises(InputError, match="no key 'alpha'"):
        audit_answer(sample[0], {"alphas": []})


def test_the_command_line_saves_a_failure_that_runs_again(examples, tmp_path):
    def run(*words, ci=False):
        env = {key: value for key, value in os.environ.items() if key != "CI"} | (
            {"CI": "true"} if ci else {}
        )
        command = [sys.executable, "-m", "mtmk_verify", *words, "--json", "audit.json"]
        status = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True).returncode
        return status, json.loads((tmp_path / "audit.json").read_text())

    (tmp_path / "solver.py").write_text("def f(grams, *_): return [[[1] * len(K) for K in t] for t in grams]")
    status, result = run("audit", "--solver", "solver.py:f")
    assert (status, result["verdict"], result["diagnosis"]) == (1, "fail", None)
    assert run("audit", "--solver", "solver.py:f", ci=True) == (status, result)
    assert run(*shlex.split(result["rerun"])[1:])[0] == 1
    saved = [f"{result['saved']}/{name}.json" for name in ("problem", "reference")]
    assert run("audit", *saved)[0] == 0
    assert run("audit", *saved, "--tol", "1e-20")[0] == 3
    assert run("audit", saved[0])[0] == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["audit.json", "results", "solver.py"]


def test_the_cvxpy_adapter_as_a_program(examples):
    command = shlex.join([sys.executable, "-B", str(examples / "cvxpy_solver.py")])
    assert audit_solver(command=command, problem=examples / "audit_problem.json")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R and jsonlite")
def test_the_r_adapter(examples):
    command = shlex.join(["Rscript", str(examples / "solver.R")])
    audit = audit_solver(command=command, progress=lambda cells: cells[2::5])
    assert audit, audit
    assert audit.declined
    assert all("λ1" in regime for regime in audit.declined)
