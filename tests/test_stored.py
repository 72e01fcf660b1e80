"""Files written in each format version still open whole. Never rewrite those under tests/stored."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import mtmk_verify as mv

V1 = Path(__file__).parent / "stored" / "v1"


@pytest.mark.parametrize("name", ["v1/mtmk.A1", "v1/kos.L7", "v2/kos.L5.net"])
def test_a_witness_still_refutes(name):
    run = subprocess.run(
        [sys.executable, "-m", "mtmk_verify", "replay", V1.parent / f"{name}.json"], capture_output=True
    )
    assert run.returncode == 0 and b"refuted" in run.stdout


def test_a_study_keeps_every_fit():
    lines = (V1 / "study" / "journal.jsonl").read_text().splitlines()
    results = mv.load_study(V1 / "study")
    assert not results.missing
    assert sorted(fit["error"] for fit in results.fits) == sorted(
        json.loads(line)["result"]["error"] for line in lines
    )
