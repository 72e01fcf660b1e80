import os
import subprocess
import sys

import pytest

from mtmk_verify import files
from mtmk_verify.errors import InputError


@pytest.mark.parametrize(("name", "text"), [("a.json", '{\n"n": [1]\n}\n'), ("a.toml", "# size\nn = [1]\n")])
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert files.read(tmp_path / name) == {"n": [1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"n": 1}'.encode("utf-16"), "UTF-8"),
        (b'{"n": 1, "n": 2}', "twice"),
        (b'{"n": 1,}', "line 1"),
        ('{\n"n":\u00a01}'.encode(), r"line 2.*near.*xa01"),
        (b"[1]", "JSON object"),
        (b'{"format_version": 2}', "format version 2"),
        (b" " * 200, "limit"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        files.read(tmp_path / "a.json", max_bytes=100)


@pytest.mark.parametrize("fault", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch, fault):
    def fail(descriptor):
        raise fault

    files.write_json(tmp_path / "a.json", {"n": 1})
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        files.write_json(tmp_path / "a.json", {"n": 2})
    assert os.listdir(tmp_path) == ["a.json"] and files.read(tmp_path / "a.json") == {"n": 1}


def test_a_folder_holds_one_job(tmp_path):
    for _ in range(2):
        files.reserve(tmp_path / "out", {"job": "report", "seed": 0})
    with pytest.raises(InputError, match="differs in seed"):
        files.reserve(tmp_path / "out", {"job": "report", "seed": 1})
    with pytest.raises(InputError, match="other files"):
        files.reserve(tmp_path, {"job": "report", "seed": 0})


def test_output_to_a_pipe_that_lacks_greek_does_not_crash():
    command = [sys.executable, "-m", "mtmk_verify", "show", "kos.L7"]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert run.returncode == 0 and b"refuted" in run.stdout


@pytest.mark.parametrize(
    "name, content",
    [("claims.py", None), ("sample.csv", "1,2"), ("witness.json", '{"format_version": 1, "claim": "a"}')],
)
def test_json_never_replaces_anything_but_a_result(tmp_path, name, content):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="--json"):
        files.require_replaceable(tmp_path / name)


def test_json_replaces_an_earlier_result_unless_it_is_an_input(tmp_path):
    files.write_json(result := tmp_path / "result.json", {"verdict": "pass"})
    files.require_replaceable(result, [tmp_path / "absent.json", None])
    with pytest.raises(InputError, match="reads"):
        files.require_replaceable(result, [tmp_path / ".." / tmp_path.name / "result.json"])
