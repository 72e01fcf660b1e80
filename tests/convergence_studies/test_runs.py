import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from mtmk_verify.cli import app
from mtmk_verify.convergence_studies import journal
from mtmk_verify.convergence_studies.runner import load_study, run_study
from mtmk_verify.errors import InputError

STUDY = """
title = "<script>[bold] $x^$"
replicates = 3
models = "l1"
[design]
n = 64
T = 2
M = 3
grid = 64
[sweeps.n]
values = [64, 128, 256]
[sweeps.T]
values = [1, 2]
single_task = true
"""
EXTRAS = "[noise]\nn = 64\nT = [1, 2]\nM = [2, 4]\nreplicates = 3\n[kos]\nn = [64, 128]\nreplicates = 3\n"
OWN_SOLVER = """
import mtmk_verify as mv
from helper import FACTOR

def right(grams, labels, *lambdas):
    return mv.solve(mv.Problem(grams, labels), mv.Penalty(*lambdas)).alpha

def wrong(grams, labels, lambda1, lambda2, lambda3):
    if len(labels[0]) > 32:
        raise NotImplementedError("too large")
    return right(grams, labels, lambda1, FACTOR * lambda2, lambda3)
"""
EXPERIMENT = """
import helper
from mtmk_verify.convergence_studies.experiment import experiment

@experiment("sent", rate="1/n", sweeps={"n": [1, 2, 4]}, replicates=3)
def error(rng, n):
    return {"error": helper.FACTOR / n, "file": helper.__file__}
"""


def save(folder, text):
    (path := folder / "study.toml").write_text(text)
    return path


def own_study(folder, function=None):
    (folder / "mine.py").write_text(OWN_SOLVER)
    (folder / "helper.py").write_text("FACTOR = 3")
    solver = f"solver = 'mine.py:{function}'\n" if function else ""
    return save(folder, solver + "replicates = 1\ntunings = 'theory'\n[sweeps.n]\nvalues = [32, 48]\nM = 3")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    source = save(home, STUDY + EXTRAS)
    return source, home / "out", run_study(source, home / "out", workers=1)


def test_the_commands_write_and_redraw_without_fitting(finished):
    source, out, results = finished
    stored = (out / journal.NAME).read_bytes()
    run = CliRunner().invoke(app, ["study", str(source), "--out", str(out)])
    assert "All 42 fits are certified" in run.output
    with (out / "fits.csv").open() as file:
        assert [float(row["error"]) for row in csv.DictReader(file)] == [fit["error"] for fit in results.fits]
    assert len(json.loads((out / "summary.json").read_text())["curves"]) == 6
    assert "<script>[bold]" not in (out / "index.html").read_text()
    (out / "collapse.pdf").unlink()
    assert CliRunner().invoke(app, ["plot", str(out)]).exit_code == 0
    assert (out / "collapse.pdf").read_bytes().startswith(b"%PDF")
    assert (out / journal.NAME).read_bytes() == stored


def test_a_killed_run_resumes_to_the_same_table_on_other_workers(finished, tmp_path):
    source, _, results = finished
    words = [sys.executable, "-m", "mtmk_verify", "study", source, "--out", tmp_path, "--workers", "1"]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        while len(journal.read(tmp_path)) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    before = (tmp_path / journal.NAME).read_bytes()
    (tmp_path / journal.NAME).write_bytes(before + b'{"job": {"ki')
    unfinished = load_study(tmp_path)
    assert unfinished.missing and unfinished.sections["kos"][0].reason == "some of its fits have not run yet"
    assert run_study(source, tmp_path, workers=2).fits == results.fits
    after = (tmp_path / journal.NAME).read_bytes()
    assert after.startswith(before) and len(after.splitlines()) == len(journal.read(tmp_path))


def test_a_fit_depends_on_its_cell_and_not_on_the_rest_of_the_study(finished, tmp_path):
    other = run_study(save(tmp_path, STUDY.replace("64, 128, 256", "256, 32")), tmp_path / "out", workers=1)
    ours, theirs = ([fit for fit in results.fits if fit["n"] == 256] for results in (other, finished[2]))
    assert ours == theirs and len({fit["error"] for fit in ours}) == 6


def test_other_results_are_never_mixed_in(finished, tmp_path):
    with pytest.raises(InputError, match="differs in seed"):
        run_study(finished[0], finished[1], seed=1)
    with pytest.raises(InputError, match="holds no study"):
        load_study(tmp_path)


def test_a_study_of_format_version_1_resumes(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "stored" / "v1" / "study", tmp_path / "out")
    kept = (out / journal.NAME).read_text().splitlines(keepends=True)[:-1]
    (out / journal.NAME).write_text("".join(kept))
    text = "title = 'My study'\nreplicates = 3\nmodels = 'l1'\ntunings = 'theory'\nconstant = 0.25\n"
    text += "[design]\ns = '1/3'\nT = 2\n[sweeps.n]\nvalues = [128, 256, 1024]"
    errors = [fit["error"] for fit in run_study(save(tmp_path, text), out, workers=1).fits]
    assert len(errors) == 9 and errors[:8] == [json.loads(line)["result"]["error"] for line in kept]


def test_a_stored_experiment_of_format_version_2_opens_whole():
    results = load_study(Path(__file__).parents[1] / "stored" / "v2" / "study")
    assert len(results.fits) == 18 and not results.missing and results.curves[0].group == {"law": "normal"}
    assert results.curves[0].exponent.value == pytest.approx(-0.97390527)


def test_a_wrong_solver_is_shown_and_never_dropped(tmp_path):
    run = CliRunner().invoke(
        app, ["study", str(own_study(tmp_path, "wrong")), "--out", str(tmp_path / "out"), "--workers", "1"]
    )
    assert run.exit_code == 1 and "4 of 4 fits are not certified" in run.output
    fits = load_study(tmp_path / "out").fits
    assert all(fit["relative_gap"] > 1e-3 if fit["n"] == 32 else "declined" in fit["failure"] for fit in fits)
    (tmp_path / "helper.py").write_text("FACTOR = 1")
    with pytest.raises(InputError, match=r"a change to helper\.py"):
        run_study(tmp_path / "study.toml", tmp_path / "out")


def test_dask_survives_a_killed_worker_and_is_sent_users_files(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, local_directory=tmp_path, **options
        ) as cluster,
    ):
        victim = psutil.Process(cluster.workers[0].pid)

        def kill_midway(entries, title, total):
            for count, entry in enumerate(entries):
                if count == 5:
                    victim.kill()
                yield entry

        address = cluster.scheduler_address
        assert (
            run_study(finished[0], tmp_path / "a", scheduler=address, track=kill_midway).fits
            == finished[2].fits
        )
        assert not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE
        theirs = run_study(own_study(tmp_path, "right"), tmp_path / "b", scheduler=address)
        assert list(tmp_path.glob("*/worker-*/study-*/helper.py"))
        (file := tmp_path / "sent.py").write_text(EXPERIMENT)
        sent = run_study(file, tmp_path / "d", scheduler=address)
        assert sent.curves[0].verdict == "matches" and all("worker-" in fit["file"] for fit in sent.fits)
    ours = run_study(own_study(tmp_path), tmp_path / "c", workers=1)
    assert not theirs.uncertified
    assert [fit["error"] for fit in theirs.fits] == pytest.approx(
        [fit["error"] for fit in ours.fits], rel=0.01
    )
