"""check, show, list, replay and the pytest line, as a user runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mtmk_verify as mv
from mtmk_verify.cli import app

HEADER = "import numpy as np\nimport mtmk_verify as mv\nfrom hypothesis import strategies as st\n"
TRUE = """
@mv.claim("sine", x=st.floats(0.1, 3), y=st.sets(st.integers(1, 9), min_size=1))
def claim(x, y):
    return mv.leq(np.sin(x) * max(y), 11 * x)
"""
FALSE = r'''
@mv.claim("../<b>", x=mv.strategies.problems(), rests_on=["sine"],
          statement=r"\text{<script>alert(1)</script>} \href{javascript:alert(1)}{x} < 1")
def claim(x):
    """A <script>title</script> in [bold]$."""
    return mv.leq(np.trace(x.grams[0][0]), 1)
'''
BROKEN = '@mv.claim("broken")\ndef claim():\n    return {}["key"]\n'


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, source=None):
    if source is not None:
        Path("claims.py").write_text(HEADER + source)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("source, status", [(TRUE, 0), (TRUE + FALSE + BROKEN, 1), (TRUE + BROKEN, 3)])
def test_exit_status_and_json(source, status):
    assert run("check", "claims.py", "--json", "v.json", source=source).exit_code == status
    claims = json.loads(Path("v.json").read_text())["claims"]
    assert (claims[0]["id"], claims[0]["verdict"]) == ("sine", "holds")
    assert len(claims) == source.count("@mv.claim")


def test_users_text_stays_text():
    run("check", "claims.py", "--out", "out", source=TRUE + FALSE)
    page = Path("out/index.html").read_text()
    assert "&lt;script&gt;title" in page and "<math" in page
    assert "<script>alert" not in page and 'href="javascript' not in page
    assert "<script>title</script> in [bold]$" in run("show", "../<b>", "claims.py").output
    assert "[bold]$" in run("list", "claims.py").output


def test_witness_replays_until_the_claim_is_repaired():
    run("check", "claims.py", "--out", "out", source=FALSE)
    (witness,) = Path("out/witnesses").iterdir()
    witness.write_text(witness.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert run("replay", str(witness), "claims.py").exit_code == 0
    with pytest.raises(mv.InputError, match="never runs code"):
        run("replay", str(witness))
    replayed = run("replay", str(witness), "claims.py", source=FALSE.replace("]), 1)", "]), 1e30)"))
    assert replayed.exit_code == 1 and "true at these inputs" in replayed.output
    assert run("check", "claims.py", "--out", "out").exit_code == 0
    assert not witness.exists()


@pytest.mark.parametrize(
    "arguments, source, message",
    [
        (["check", "mtmk.G44"], None, "Did you mean 'mtmk.G4'"),
        (["show", "mtmk"], None, "Unknown claim"),
        (["check", "absent.py"], None, "no file"),
        (["check", "claims.py"], "", "has no claims"),
        (["check", "claims.py"], "1 / 0", r"ZeroDivisionError.*line 4"),
        (["check", "claims.py"], "def (", "SyntaxError"),
        (["check", "claims.py"], TRUE + TRUE, "Two claims have the id 'sine'"),
        (["check", "claims.py", "--out", "."], TRUE, "already holds other files"),
    ],
)
def test_bad_input(arguments, source, message):
    with pytest.raises(mv.InputError, match=message):
        run(*arguments, source=source)


def test_seed_fixes_the_result_everywhere_and_nothing_is_left_behind():
    Path("constants.py").write_text("MAGIC = [0.1234, 2.5, 7]")
    outputs = []
    for extra, workers, variables in [("", "1", {"CI": ""}), ("import constants\n", "2", {"CI": "true"})]:
        Path("claims.py").write_text(HEADER + extra + TRUE + FALSE)
        command = ["check", "claims.py", "--seed", "4", "--workers", workers, "--json", "v.json"]
        environment = os.environ | variables | {"PYTHONHASHSEED": workers}
        assert (
            subprocess.run([sys.executable, "-m", "mtmk_verify", *command], env=environment).returncode == 1
        )
        outputs.append(Path("v.json").read_text())
    assert outputs[0] == outputs[1]
    assert not Path(".hypothesis").exists()


def test_one_line_makes_pytest_tests():
    Path("claims.py").write_text(HEADER + TRUE + FALSE)
    Path("test_file.py").write_text(HEADER + 'test_claims = mv.as_tests("claims.py")')
    Path("test_inline.py").write_text(HEADER + TRUE + BROKEN + "test_claims = mv.as_tests()")
    output = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True).stdout
    assert "2 failed, 2 passed" in output and "KeyError" in output and "refuted" in output
    assert not Path(".hypothesis").exists()


@pytest.mark.parametrize("name, status", [("tutorial", 1), ("methods", 0)])
def test_examples(name, status):
    file = Path(__file__).parents[2] / "examples" / f"claims_{name}.py"
    result = run("check", str(file))
    assert result.exit_code == status and "inconclusive" not in result.output
