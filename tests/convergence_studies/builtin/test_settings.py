from pathlib import Path

import pytest

from mtmk_verify.convergence_studies import plan
from mtmk_verify.convergence_studies.runner import estimate_study, run_study
from mtmk_verify.errors import InputError

EXAMPLE = Path(__file__).parents[3] / "examples" / "study.toml"
SWEEP = "[sweeps.n]\nvalues = [64, 128]\n"


def test_full_covers_the_stated_ranges():
    full = plan.load("full").settings
    ends = {axis: (sweep.values[0], sweep.values[-1]) for axis, sweep in full.axes.items()}
    assert [ends[axis] for axis in "nTM"] == [(128, 65536), (1, 64), (4, 1024)]
    assert all([cells[0].s for cells in full.cells(axis)] == [1 / 4, 1 / 3, 1 / 2] for axis in "nTM")


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    (path := tmp_path / "STUDY.TOML").write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert plan.load(path).settings == plan.load(EXAMPLE).settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to run"),
        ("replicate = 3\n" + SWEEP, "Did you mean 'replicates'"),
        ("replicates = true\n" + SWEEP, "must be a number"),
        ("replicates = 1000000000\n" + SWEEP, "8,000,000,000 fits"),
        ("[sweeps.n]\nvalues = [64, 64]", "twice"),
        ("[sweeps.n]\nvalues = [64, 100.5]", "whole numbers"),
        ("[sweeps.n]\nvalues = [64, nan]", "values"),
        ("[sweeps.n]\nvalues = [64, 1e8]", "Raise design.grid"),
        ("[sweeps.M]\nvalues = [1, 4]", "from 2 up"),
        ("[sweeps.d]\nvalues = [1, 40]", "d = 40"),
        ("[sweeps.correlation]\nvalues = [0, 1]", "below 1"),
        ("[sweeps.T]\nvalues = [1, 1e9]", "GB of memory"),
        (SWEEP + "fit_from = 128", "two values"),
        (SWEEP + "replicates = [3]", "one for each"),
        (SWEEP + "n = 5", "which it sweeps"),
        (SWEEP + "s = '1/0'", "not a fraction"),
        (SWEEP + "s = 2", "less than 1"),
        ("solver = 'absent.py:solve'\n" + SWEEP, "no file"),
        ("rate = 'N^(-1/2)'\n" + SWEEP, "Unknown variable 'N'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, text, message):
    (path := tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        run_study(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_misspelt_preset_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'quick'"):
        plan.load("quik")


def test_a_dry_run_counts_the_fits():
    cost = estimate_study(EXAMPLE, workers=1)
    assert (cost.fits, cost.most_fits, cost.workers) == (7 * 48, 7 * 48, 1)
