import json
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mtmk_verify.cli import app
from mtmk_verify.convergence_studies.experiment import experiment
from mtmk_verify.convergence_studies.runner import estimate_study, load_study, run_study
from mtmk_verify.errors import InputError

N = {"n": [16, 64, 256]}
FILE = """
import sys
from pathlib import Path
from mtmk_verify.convergence_studies.experiment import experiment
import near
sys.path.insert(0, str(Path(__file__).parent / "lib"))
import far

@experiment("means", rate="p/n", sweeps={"n": [16, 64, 256], "p": [8, 32, 128]},
               fixed={"n": 64, "p": 32}, replicates=60)
@experiment("<script>wrong", rate="1/n^2", sweeps={"n": [16, 64, 256]}, fixed={"p": 32})
def error(rng, n, p):
    from package import late
    scale = near.SCALE * far.SCALE * late.SCALE * float((Path(__file__).parent / "scale.csv").read_text())
    return scale * (rng.normal(size=(n, p)).mean(axis=0) ** 2).sum()
"""
USED = "near.py", "lib/far.py", "package/late.py", "scale.csv"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in USED:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("SCALE = 1" if name.endswith(".py") else "1")
    (tmp_path / "mine.py").write_text(FILE)
    yield tmp_path / "mine.py"
    for name in "near", "far", "package", "package.late":
        sys.modules.pop(name, None)


def test_a_file_gets_verdicts_a_page_and_plots_without_its_code(file, tmp_path):
    out = tmp_path / "out"
    assert CliRunner().invoke(app, ["study", str(file), "--out", str(out), "--workers", "1"]).exit_code == 1
    curves = json.loads((out / "summary.json").read_text())["curves"]
    assert [(c["axis"], c["verdict"]) for c in curves] == [
        ("n", "matches"),
        ("p", "matches"),
        ("n", "exceeds"),
    ]
    page = (out / "index.html").read_text()
    assert "<script>wrong" not in page and 'href="./fits.csv"' in page
    file.write_text("raise SystemExit")
    assert [curve.verdict for curve in load_study(out).curves] == [c["verdict"] for c in curves]


def test_one_experiment_can_be_named_and_costed(file):
    assert estimate_study(f"{file}:means").fits == 5 * 60  # the sweeps share a cell
    with pytest.raises(InputError, match="Did you mean 'means'"):
        estimate_study(f"{file}:mean")


@pytest.mark.parametrize("name", USED)
def test_an_edit_never_leaves_old_fits_as_new(file, tmp_path, name):
    source = f"{file}:<script>wrong"
    before = run_study(source, tmp_path / "a", workers=1)
    assert run_study(source, tmp_path / "a", workers=1).fits == before.fits
    (tmp_path / name).write_text((tmp_path / name).read_text() + "0")
    with pytest.raises(InputError, match=f"before a change to {name}"):
        run_study(source, tmp_path / "a", workers=1)
    after = run_study(source, tmp_path / "b", workers=1)
    assert after.fits[0]["error"] == pytest.approx(10 * before.fits[0]["error"])


def test_out_cannot_name_an_input(file):
    for out in file, file.parent:
        with pytest.raises(InputError, match="other files"):
            run_study(file, out, workers=1)
    assert file.read_text() == FILE


def test_a_function_object_resumes_until_what_it_reads_changes(tmp_path):
    calls = []

    def declared(power):
        return experiment("power", rate="1/n", sweeps=N)(lambda rng, n: calls.append(n) or n**power)

    assert run_study(declared(-1), tmp_path, workers=1).curves[0].verdict == "matches"
    assert run_study(declared(-1), tmp_path, workers=1).missing == 0 and len(calls) == 60
    with pytest.raises(InputError, match="differs in functions"):
        run_study(declared(-2), tmp_path, workers=1)


def test_rounds_go_to_the_curves_with_wide_intervals(tmp_path):
    @experiment("noisy", rate="1/n", sweeps=N, groups={"noise": [0.01, 0.2, 5.0]}, replicates=10, rounds=5)
    def error(rng, n, noise):
        return (1 + noise * rng.random(n)[-1] ** 4) / n

    curves = run_study(error, tmp_path, workers=1).curves
    assert curves[0].replicates == 10 and curves[1].exponent.half_width <= 0.03 and curves[2].replicates == 50
    assert [curve.counts for curve in load_study(tmp_path).curves] == [curve.counts for curve in curves]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (sys.exit, "SystemExit"),
        (lambda: None, "None"),
        (lambda: float("nan"), "nan"),
    ],
)
def test_a_failure_is_named_and_tried_again(tmp_path, answer, message):
    broken = tmp_path / "broken"
    broken.touch()
    study = experiment("flaky", rate="1/n", sweeps=N)(
        lambda rng, n: answer() if n > 99 and broken.exists() else 1 / n
    )
    results = run_study(study, tmp_path / "out", workers=1)
    assert results.exit_status == 1 and message in results.uncertified[0]["failure"]
    assert results.curves[0].verdict == "inconclusive"
    broken.unlink()
    assert run_study(study, tmp_path / "out", workers=1).curves[0].verdict == "matches"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rate": "1/m"}, "Unknown variable 'm'"),
        ({"rate": "log(n/16)"}, "positive"),
        ({"sweeps": {}}, "nothing to sweep"),
        ({"sweeps": {"n": [4]}}, "two values"),
        ({"sweeps": {"n": [0, 4]}}, "positive"),
        ({"sweeps": {"n": [4, 4.0]}}, "twice"),
        ({"sweeps": {"n": 4}}, "list of values"),
        ({"sweeps": {"n": [1, 2], "p": [1, 2]}}, "needs a value in `fixed`"),
        ({"fixed": {"q": 1}}, "must take"),
        ({"fit_from": {"m": 1}}, "Unknown axis"),
        ({"replicates": 0}, "replicates"),
        ({"replicates": 10**12}, "limit"),
    ],
)
def test_bad_declarations_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        experiment("bad", **{"rate": "1/n", "sweeps": N} | changes)(lambda rng, n, p=None: 1.0)


@pytest.mark.parametrize("name", ["rate_ridge", "rate_lasso"])
def test_the_examples_run(name, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert estimate_study(Path(__file__).parents[2] / "examples" / f"{name}.py").seconds > 0
