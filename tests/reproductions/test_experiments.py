import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from typer.testing import CliRunner

from mtmk_verify.cli import app
from mtmk_verify.errors import InputError
from mtmk_verify.estimators.selection import deal_folds
from mtmk_verify.report import reproductions as experiments
from mtmk_verify.reproductions import images, mnist, models, simulation
from mtmk_verify.reproductions.inference import Interval, judge


def test_intervals_cover_and_verdicts_follow_them():
    draws = np.random.default_rng(0).normal(size=(2000, 5))
    verdicts = [judge("", Interval.of(draw), "").verdict for draw in draws]
    assert verdicts.count("unresolved") / len(draws) == pytest.approx(0.95, abs=0.015)
    assert judge("", Interval.of(draws[0] + 9), "").verdict == "reproduced"
    assert judge("", Interval.of(draws[0] - 9), "").verdict == "contradicted"


def test_folds_spread_a_rare_class():
    strata = np.r_[np.zeros(97), np.ones(3)]
    folds = deal_folds(strata, 5, np.random.default_rng(0))
    assert list(np.bincount(folds)) == [20] * 5 and len(set(folds[97:])) == 3


def test_task_sets_are_those_of_table_3():
    assert simulation.truth(1, 2.0) == pytest.approx([13.2, -13.2, 34.8, -34.8, 40.2, -40.2])
    assert simulation.truth(2, 2.0) == pytest.approx([8, 4, 2, 3.8, 10, 0])
    assert simulation.truth(3, 2.0) == pytest.approx([-40, -72.5, 179.5, 40, 72.5, -179.5])
    degrees = [[models.POOL[m].degree for m in simulation.true_kernels(k)] for k in (1, 2, 3)]
    assert degrees == [[1, 3, 5], [1, 2, 3], [1, 3, 5]]


def test_the_error_is_the_integral():
    exact = quad(lambda x: np.mean(simulation.truth(3, x) ** 2) / 2, -1, 1)[0]
    assert simulation.mean_square(simulation.truth(3, simulation.NODES)) == pytest.approx(exact)


@pytest.fixture(scope="module")
def outcomes():
    return {o.model: o for o in simulation.run_replicate(simulation.SimulatedSet(3, 0, 200, 0))}


def test_all_seven_models_learn_and_only_joint_ones_share_kernels(outcomes):
    assert len(outcomes) == 7
    at_zero = simulation.mean_square(simulation.truth(3, simulation.NODES))
    assert all(o.error < at_zero / 2 and o.gap <= 1e-6 for o in outcomes.values())
    patterns = {name: len(np.unique(o.selected, axis=0)) for name, o in outcomes.items()}
    assert patterns["MTMK L1"] == 1 < patterns["STMK"]
    assert outcomes["ORACLE"].kernels == outcomes["ORACLE"].true_found == 3
    assert (outcomes["ORACLE"].exact, outcomes["MTMK L2"].exact) == (1, 0)


def test_planted_results_overturn_the_conclusions(outcomes):
    truth = simulation.truth(3, simulation.NODES)
    planted = outcomes | {
        "STMK": replace(outcomes["STMK"], curves=truth),
        "STSK": replace(outcomes["MTSK"], model="STSK", objective=1.001 * outcomes["MTSK"].objective),
    }
    verdicts = {
        c.claim: c.verdict for c in simulation.SimulationResults([*planted.values()] * 2)._conclusions(3)
    }
    assert verdicts["MTMK L1 has less error than STMK"] == "contradicted"
    assert verdicts["ORACLE has the least error"] == "contradicted"
    assert verdicts["STSK is the same as MTSK"] == "contradicted"


def test_the_simulation_command_writes_its_results_and_keeps_them_from_another_job(tmp_path):
    command = [
        "reproduce",
        "simulation",
        "--replicates=2",
        "--samples=20",
        "--workers=1",
        f"--out={tmp_path}",
    ]
    assert CliRunner().invoke(app, command).exit_code == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    fits = json.loads((tmp_path / "fits.json").read_text())["fits"]
    errors = [fit["error"] for fit in fits if (fit["model"], fit["task_set"]) == ("STMK", 2)]
    assert summary["error"]["STMK"]["2"]["mean"] == pytest.approx(np.mean(errors))
    assert "20 training points" in (tmp_path / "index.html").read_text()
    assert (tmp_path / "curves.pdf").exists()
    assert isinstance(CliRunner().invoke(app, [*command, "--seed=1"]).exception, InputError)


def test_mnist_tasks_are_balanced_and_share_no_image():
    digits = np.repeat(np.arange(10), 250)
    rows = mnist.draw_tasks(digits, np.random.default_rng(0))
    assert len(np.unique(rows)) == 2000
    for t, task in enumerate(rows):
        counts = np.bincount(digits[task])
        assert counts[t] == 100 and set(np.delete(counts, t)) == {11, 12}


def test_table_4_is_copied_faithfully():
    for name, column in mnist.PAPER.items():
        assert np.mean(column) == pytest.approx(mnist.PAPER_MEAN[name], abs=1e-4)


def test_on_real_images_every_model_learns_without_seeing_the_test_labels(monkeypatch):
    pytest.importorskip("mlxtend")
    monkeypatch.setattr(mnist, "PER_CLASS", 25)
    monkeypatch.setattr(mnist, "INNER_FOLDS", 2)
    fold = next(mnist.plan(*images.load(), draws=1, seed=0))
    flipped = replace(fold, test=replace(fold.test, labels=[-y for y in fold.test.labels]))
    score, opposite = mnist.run_fold(fold), mnist.run_fold(flipped)
    for name in mnist.PAPER:
        assert np.mean(score.auroc[name]) > 0.9
        assert np.add(score.auroc[name], opposite.auroc[name]) == pytest.approx(1)


@pytest.mark.parametrize(("gap", "status"), [(1e-7, 0), (1e-2, 3)])
def test_the_mnist_page_states_what_the_scores_show(gap, status, tmp_path):
    levels = {"LR": 0.8, "SVM": 0.95, "MTSK": 0.8, "STMK": 0.9, "MTMK L1": 0.9}
    scores = [mnist.FoldScore({name: [v] * 10 for name, v in levels.items()}, gap)] * 10
    assert (
        experiments.publish_mnist(mnist.MnistResults.gather(scores), {"draws": 2, "seed": 0}, tmp_path)
        == status
    )
    assert json.loads((tmp_path / "summary.json").read_text())["mean_auroc"] == pytest.approx(levels)
    page = (tmp_path / "index.html").read_text()
    for finding in "or better: contradicted", "SVM: contradicted", "STMK: unresolved", "LR: reproduced":
        assert finding in page
    assert ("Not every kernel fit" in page) == bool(status)
