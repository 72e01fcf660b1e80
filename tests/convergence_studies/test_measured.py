import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from mtmk_verify.cli import app
from mtmk_verify.convergence_studies.measured import check_rate
from mtmk_verify.errors import InputError


def table(power=-1.0, seed=0, **columns):
    """Six sizes with unequal replicates, and columns that do not matter."""
    rng, counts = np.random.default_rng(seed), [40, 40, 30, 20, 15, 12]
    n = np.repeat(100 * 2 ** np.arange(6), counts)
    error = n ** float(power) * columns.get("p", 1) * rng.lognormal(0, 0.08, len(n))
    extra = {"seconds": rng.random(len(n)), "host": rng.choice(["a", "b"], len(n))}
    return pd.DataFrame({"n": n, "error": error, **extra, **columns})


def verdicts(*arguments, **keywords):
    return [(curve.axis, curve.group, curve.verdict) for curve in check_rate(*arguments, **keywords).curves]


def run(*words):
    return CliRunner().invoke(app, ["rate", *map(str, words)])


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"index": False, "sep": ";", "decimal": ","},
        {"encoding": "utf-8-sig", "lineterminator": "\r\n", "quoting": 2},
    ],
)
def test_a_file_gives_the_verdict_of_its_frame(tmp_path, saved):
    table().to_csv(path := tmp_path / "t.csv", **saved)
    assert run(path, "--rate", "n^(-1.5)", "--json", tmp_path / "out.json").exit_code == 1
    (curve,) = json.loads((tmp_path / "out.json").read_text())["curves"]
    assert curve["exponent"]["value"] == pytest.approx(check_rate(table(), "1/n").curves[0].exponent.value)
    assert curve["verdict"] == "exceeds" and curve["counts"] == [40, 40, 30, 20, 15, 12]


@pytest.mark.parametrize("column", ["method", "variant"])
def test_methods_are_not_pooled(column):
    both = pd.concat([table(-1, 0, **{column: "fast"}), table(-0.5, 1, **{column: "slow"})])
    assert verdicts(both, "1/n") == [("n", {column: "fast"}, "matches"), ("n", {column: "slow"}, "exceeds")]
    assert len(verdicts(both, "1/n", by=[])) == 1 and len(verdicts(both, "1/n", by=[column, "host"])) == 4


def test_every_named_column_is_an_axis():
    grid = pd.concat([table(seed=p, p=p) for p in (2, 8, 32)])
    assert {(axis, verdict) for axis, _, verdict in verdicts(grid, "1/n * sqrt(p)")} == {
        ("n", "matches"),
        ("p", "exceeds"),
    }
    cross = grid[(grid.n == 200) | (grid.p == 8)]
    assert verdicts(cross, "p/n") == [("p", {"n": 200}, "matches"), ("n", {"p": 8}, "matches")]


def test_axes_that_move_together_make_one_curve():
    assert verdicts(table(-0.5).assign(p=lambda t: t.n**0.5), "p/n") == [("n", {}, "matches")]


def test_zeros_and_missing_errors_are_named():
    holed = table()
    holed.loc[3, "error"], holed.loc[5, "error"] = np.nan, 0
    check = check_rate(holed, "1/n")
    assert check.curves[0].verdict == "matches"
    assert "row 3" in check.notes[0] and "NaN" in check.notes[0] and "zero" in check.notes[1]


@pytest.mark.parametrize(("value", "reason"), [(0, "zero"), (np.nan, "NaN"), (np.inf, "infinite")])
def test_a_size_without_usable_errors_is_inconclusive(value, reason):
    spoilt = table()
    spoilt.loc[spoilt.n == 3200, "error"] = value
    check = check_rate(spoilt, "1/n")
    assert check.exit_status == 3 and reason in check.curves[0].reason and "3200" in check.curves[0].reason


@pytest.mark.parametrize(
    ("frame", "rate", "message"),
    [
        (table(), "1/N", "Unknown column 'N'"),
        (table(), "2", "names no column"),
        (table(), "error/n", "column of errors"),
        (table().rename(columns={"error": "mse"}), "1/n", "--error"),
        (table().assign(error="failed"), "1/n", "not a number"),
        (table().assign(error=-1.0), "1/n", "logarithms"),
        (table().assign(n=5), "1/n", "no curve"),
        (table().assign(n=lambda t: t.n - 100), "1/n", "positive values"),
        ([1, 2], "1/n", "DataFrame"),
    ],
)
def test_bad_tables_are_refused(frame, rate, message):
    with pytest.raises(InputError, match=message):
        check_rate(frame, rate)


def test_the_table_is_never_overwritten(tmp_path):
    table().to_csv(path := tmp_path / "data.csv")
    before = path.read_bytes()
    for option in ("--json", path), ("--out", path), ("--out", tmp_path):
        assert isinstance(run(path, "--rate", "1/n", *option).exception, InputError)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_the_page_links_to_its_data_and_keeps_text_as_text(tmp_path):
    pd.concat([table(method="=<script>$x^$"), table(method="b")]).to_csv(path := tmp_path / "t.csv")
    assert run(path, "--rate", "1/n", "--fit-from", "n=200", "--out", tmp_path / "out").exit_code == 0
    page = (tmp_path / "out" / "index.html").read_text()
    assert 'href="./data.csv"' in page and "<mfrac>" in page and "=<script>" not in page
    assert "\n'=<script>" in (tmp_path / "out" / "data.csv").read_text()
    assert "another job" in str(run(path, "--rate", "1/n^2", "--out", tmp_path / "out").exception)
