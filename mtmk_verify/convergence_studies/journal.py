"""A study's folder: `job.json` holds its settings, and `journal.jsonl` gains one line as each fit ends."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic_core import to_json

from mtmk_verify.convergence_studies.experiment import Record
from mtmk_verify.errors import InputError

NAME = "journal.jsonl"
SYNC_SECONDS = 1.0  # a kill loses nothing; a power cut loses at most the fits that ended within this time


def key(name: Record) -> str:
    return json.dumps(name, sort_keys=True)


def _whole_lines(folder: Path) -> bytes:
    """The journal without a last line that a kill or a full disk cut short."""
    path = folder / NAME
    data = path.read_bytes() if path.exists() else b""
    return data[: data.rfind(b"\n") + 1]


def read(folder: Path) -> dict[str, Record]:
    """The latest result of each job, by the `key` of its name."""
    results = {}
    for number, line in enumerate(_whole_lines(folder).splitlines(), 1):
        try:
            entry = json.loads(line)
            name = dict(entry["job"])
            if "experiment" not in name:  # format version 1
                name["experiment"] = name.pop("kind")
            results[key(name)] = dict(entry["result"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"Line {number} of {folder / NAME} is damaged. Delete it, and the study fits it again."
            ) from error
    return results


def append(folder: Path, entries: Iterable[Record]) -> Iterator[Record]:
    """Store each entry, then pass it on."""
    with (folder / NAME).open("ab") as file:
        file.truncate(len(_whole_lines(folder)))
        synced = time.monotonic()
        for entry in entries:
            file.write(to_json(entry, inf_nan_mode="null") + b"\n")
            file.flush()
            if time.monotonic() - synced > SYNC_SECONDS:
                os.fsync(file.fileno())
                synced = time.monotonic()
            yield entry
        os.fsync(file.fileno())
