import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mtmk_verify import cli

X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
POOL = "".join(f'[[kernels]]\nkind = "linear"\ncolumns = [{m}]\n' for m in range(3))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    Path("<b>.toml").write_text(POOL)

    def status(options):
        monkeypatch.setattr(sys, "argv", f"mtmk-verify applies {options}".split())
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code

    return status


def stored(name):
    return json.loads(Path(name).read_text())


@pytest.mark.parametrize(("options", "status"), [("--pool <b>.toml --active 0,2", 0), ("--active 12", 1)])
def test_verdict_status_and_page(options, status, run):
    assert run(f"x.npy {options} --json page/r.json --out page") == status
    assert stored("page/r.json")["verdict"] == ["pass", "fail"][status]
    assert "<b>.toml" not in Path("page/index.html").read_text()


def test_matern_on_named_columns_and_its_gram_matrices_agree(run):
    pd.DataFrame(X, columns=list("abc")).to_csv("x.csv", sep=";", decimal=",")
    Path("p.toml").write_text(
        "".join(f'[[kernels]]\nkind="Matérn"\nnu=0.5\ncolumns="{c}"\n' for c in "abc"), "utf-8"
    )
    grams = np.exp(-np.abs(X.T[:, None] - X.T[:, :, None]))
    pd.DataFrame(grams[0]).to_csv("first.csv")
    np.save("rest.npy", grams[1:])
    assert run("x.csv --pool p.toml --active 0 --centre --json a.json") == 0
    assert run("--gram first.csv --gram rest.npy --active 0 --center --json b.json --out page") == 0
    assert stored("a.json")["incoherence"] == pytest.approx(stored("b.json")["incoherence"])


@pytest.mark.parametrize("option", ["--json", "--out"])
@pytest.mark.parametrize("name", ["x.npy", "<b>.toml", "k.npy", "."])
def test_no_input_is_overwritten(option, name, run):
    np.save("k.npy", np.ones((200, 200)))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(f"x.npy --pool <b>.toml --gram k.npy --active 0 {option} {name}") == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_changed_sample_gives_new_results(run):
    assert run(options := "x.npy --pool <b>.toml --active 0 --out page --json r.json") == 0
    np.save("x.npy", X[:, [0, 0, 1]])
    assert run(options) == 1
    assert stored("r.json")["verdict"] == stored("page/applicability.json")["verdict"] == "fail"


@pytest.mark.parametrize(
    ("entry", "options", "message"),
    [
        ('kind = "gausian"', "", "Did you mean 'gaussian'"),
        ('kind = "gaussian"', "", "needs gamma"),
        ('kind = "linear"\ndegree = 2', "", "has no degree"),
        ('kind = "gaussian"\ngama = 2', "", "Did you mean 'gamma'"),
        ('kind = "matern"\nnu = -1', "", "nu must be positive"),
        ('kind = "linear"', "--active one", "whole numbers"),
        ('kind = "linear"', "--gram x.npy", "n x n matrix"),
    ],
)
def test_bad_input_names_its_cause(entry, options, message, run, capsys):
    Path("p.toml").write_text(f"[[kernels]]\n{entry}")
    assert run(f"x.npy --pool p.toml --active 0 {options}") == 2
    assert message in " ".join("".join(capsys.readouterr()).split())
