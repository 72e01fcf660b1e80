"""Saved problems and answers as people write them, and the command line."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from mtmk_verify.audit.own import mtmk
from mtmk_verify.audit.run import audit_answer, audit_solver
from mtmk_verify.cli import app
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


@pytest.mark.parametrize("sizes", [(6,), (6, 6), (1, 1)])
@pytest.mark.parametrize("kernels", [1, 3])
def test_matlab_drops_axes_of_length_one(make_case, sizes, kernels):
    case = make_case(sizes=sizes)
    grams, labels = [task[:kernels] for task in case.grams], case.problem.labels
    alpha = np.array(mtmk(grams, labels, 0, 0.05, 0))
    problem = {"grams": np.squeeze(grams).tolist(), "labels": np.squeeze(labels).tolist(), "lambda2": 0.05}
    assert audit_answer(problem, {"alpha": alpha.squeeze().tolist()})
    assert audit_answer(problem, {"alpha": (alpha / 2).squeeze().tolist()}).verdict == "fail"


def test_four_decimals_from_r_are_named(make_case):
    case = make_case(scales=(4e3, 4e3, 4e3), lambdas=(0, 2, 0))
    audit = audit_answer(case.values, {"alpha": [a.round(4).tolist() for a in case.best()["alpha"]]})
    assert audit.verdict == "fail"
    assert "digits = NA" in str(audit)
    singular = make_case(rank=2)
    rounded = {**singular.values, "grams": [np.round(task, 4) for task in singular.grams]}
    with pytest.raises(InputError, match=r"indefinite.*digits = NA"):
        audit_answer(rounded, singular.best())


@pytest.mark.parametrize(
    ("extra", "verdict"),
    [
        ({"iterations": 12, "objective": 0.9}, "pass"),
        ({"intercept": [0, 0]}, "pass"),
        ({"intercept": [0.3, 0]}, "inconclusive"),
        ({"b0": 0.3}, "inconclusive"),
        ({"lambda2": 0.05}, "pass"),
        ({"lambda2": 0.1}, "inconclusive"),
    ],
)
def test_unused_keys_are_named_and_another_model_gets_no_pass(sample, extra, verdict):
    audit = audit_answer(sample[0], sample[1] | extra)
    assert audit.verdict == verdict
    assert all(key in str(audit) for key in extra)


@pytest.mark.parametrize("option", ["--json", "--out"])
@pytest.mark.parametrize("victim", ["p.json", "solver.py", "helper.R"])
def test_no_output_replaces_an_input(examples, tmp_path, monkeypatch, option, victim):
    monkeypatch.chdir(tmp_path)
    shutil.copy(examples / "audit_problem.json", "p.json")
    for name in "solver.py", "helper.R":
        (tmp_path / name).write_text("open('ran', 'w')")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = CliRunner().invoke(app, ["audit", "p.json", "--solver", "solver.py:f", option, victim])
    assert isinstance(result.exception, InputError)
    assert option in str(result.exception)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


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
    np.savez(tmp_path / "a.npz", **case.best())
    assert audit_answer(tmp_path / "p.npz", tmp_path / "a.npz")


def test_npz_is_never_unpickled(sample, tmp_path):
    np.savez(tmp_path / "a.npz", alpha=np.array([[1.0], [1.0, 2.0]], dtype=object))
    with pytest.raises(InputError, match="alpha_0"):
        audit_answer(sample[0], tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lamda2": 1}, "Did you mean 'lambda2'"),
        ({"intercept": True}, r"'intercept'\. A problem .* keys model, grams, labels, lambda1"),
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
    page = (tmp_path / result["page"]).read_text()
    links = re.findall(r'href="([^#][^"]*)"', page)
    assert len(links) == 4
    assert all((tmp_path / "results/audit" / link).is_file() for link in links)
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
    audit = audit_solver(command=command, progress=lambda families: families[:24])
    assert audit, audit
    assert audit.declined == ["λ1+λ2", "λ1+λ3", "λ1+λ2+λ3"]
