"""Reading users' files, and writing ours without losing what is there."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from mtmk_verify.errors import InputError, unknown

FORMAT_VERSION = 1
MAX_BYTES = 2**30
RESULT_KEYS = {"claims", "curves", "status", "verdict"}  # each file that `--json` writes has one
Model = TypeVar("Model", bound=BaseModel)


def read(path: Path, max_bytes: int = MAX_BYTES, newest: int = FORMAT_VERSION) -> dict[str, Any]:
    """The table in a TOML file (by its suffix) or a JSON file, less its `format_version`.

    `newest` is the latest version of this kind of file.
    """
    try:
        if (size := path.stat().st_size) > max_bytes:
            raise ValueError(f"it has {size:,} bytes, and the limit is {max_bytes:,}")
        text = path.read_text(encoding="utf-8-sig")
        data = (
            tomllib.loads(text)
            if path.suffix.lower() == ".toml"
            else json.loads(text, object_pairs_hook=_table)
        )
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}{_excerpt(text, error)}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold a JSON object, not a {type(data).__name__}.")
    version = data.pop("format_version", FORMAT_VERSION)
    if not any(version in (known, [known]) for known in range(1, newest + 1)):
        raise InputError(f"{path} has format version {version!r}; this release reads up to {newest}.")
    return data


def _excerpt(text: str, error: ValueError) -> str:
    """The text at a syntax error, quoted so that a curly quote or a no-break space shows."""
    if not (place := re.search(r"line (\d+),? column (\d+)", str(error))):
        return ""
    line, column = map(int, place.groups())
    near = text.split("\n")[line - 1][max(column - 40, 0) : column + 20]
    return f", near {near!r}" if near else ""


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} appears twice")
        table[key] = value
    return table


def validate(model: type[Model], data: Mapping[str, Any], source: object) -> Model:
    """`data` as a `model` that forbids extra keys, or an error that names the key at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        if fault["type"] == "extra_forbidden":
            schema = model.model_json_schema()
            tables = [schema, *schema.get("$defs", {}).values()]
            keys = [key for table in tables for key in table.get("properties", {})]
            raise InputError(f"{source}: {unknown('key', str(fault['loc'][-1]), keys)}") from error
        where = "".join(f"{part}: " for part in fault["loc"])
        raise InputError(f"{source}: {where}{fault['msg'].removeprefix('Value error, ')}") from error


def write(path: Path, content: str | bytes) -> None:
    """Write all or nothing: a kill or a full disk leaves the earlier file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, data: Mapping[str, Any]) -> None:
    """Strict JSON with the format version. NumPy values and dataclasses are fine; NaN becomes null."""
    table = {"format_version": FORMAT_VERSION, **data}
    write(path, to_json(table, indent=1, inf_nan_mode="null", fallback=lambda value: value.tolist()) + b"\n")


def require_replaceable(output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a `--json` file that holds anything but an earlier result, or that the command reads."""
    if output is None:
        return
    if output.suffix == ".py":
        raise InputError(
            f"--json names {output}, a Python file. Give the name of the result right after --json."
        )
    if not output.is_file():
        return
    if any(each and each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"--json names {output}, which this command reads. Choose another name.")
    try:
        stored = json.loads(output.read_bytes()) if output.stat().st_size else None
    except ValueError:
        stored = {}
    if stored is not None and not (
        isinstance(stored, dict) and "format_version" in stored and RESULT_KEYS & stored.keys()
    ):
        raise InputError(
            f"--json would replace {output}, which is not an earlier result. "
            "Choose another name, or delete that file."
        )


def reserve(folder: Path, job: Mapping[str, Any]) -> None:
    """Make `folder` the home of `job`, the settings that fix its results. Refuse if it holds any others."""
    marker = folder / "job.json"
    if marker.exists():
        theirs = read(marker, newest=job.get("format_version", FORMAT_VERSION))
        ours = {key: value for key, value in json.loads(json.dumps(job)).items() if key != "format_version"}
        if changed := sorted(key for key in theirs | ours if theirs.get(key) != ours.get(key)):
            raise InputError(
                f"{folder} holds the results of another job (it differs in {', '.join(changed)}). "
                "Choose another --out, or delete that folder."
            )
    elif folder.exists() and (
        not folder.is_dir() or any(not p.name.startswith(".") for p in folder.iterdir())
    ):
        raise InputError(f"{folder} already holds other files. Choose a new or empty folder for --out.")
    else:
        write_json(marker, job)
