"""A user's pool of kernels and sample, read from files."""

import csv
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

from mtmk_verify import files
from mtmk_verify.errors import InputError, unknown
from mtmk_verify.solver.kernels import Constant, Gaussian, Kernel, Linear, Polynomial, Sigmoid

KINDS: dict[str, Any] = {k.__name__.lower(): k for k in (Gaussian, Polynomial, Sigmoid, Linear, Constant)}
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    kind: str
    gamma: float | None = None
    degree: PositiveInt | None = None
    offset: float | None = None
    columns: Annotated[list[NonNegativeInt], _ONE_OR_MORE, Field(min_length=1)] | None = None


class _Pool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kernels: Annotated[list[_Entry], _ONE_OR_MORE, Field(min_length=1, max_length=10_000)]


def read_pool(path: Path) -> list[Kernel]:
    """The kernels listed in a TOML or JSON file, in order."""
    pool = files.validate(_Pool, files.read(path, max_bytes=2**24), path)
    return [_kernel(entry, f"{path}: kernel {m}") for m, entry in enumerate(pool.kernels)]


def _kernel(entry: _Entry, where: str) -> Kernel:
    if not (kind := KINDS.get(entry.kind.strip().lower())):
        raise InputError(f"{where}: {unknown('kind', entry.kind, KINDS)}")
    settings = entry.model_dump(exclude={"kind"}, exclude_none=True)
    defaults = {field.name: field.default for field in fields(kind)}
    if extra := [name for name in settings if name not in defaults]:
        raise InputError(f"{where}: a {entry.kind} kernel has no {extra[0]}.")
    if missing := [name for name, default in defaults.items() if default is MISSING and name not in settings]:
        raise InputError(f"{where}: a {entry.kind} kernel needs {missing[0]}.")
    return kind(**settings)


def read_sample(path: Path) -> np.ndarray:
    """The table in a .npy file, or in a CSV file with or without a header."""
    try:
        if (size := path.stat().st_size) > files.MAX_BYTES:
            raise ValueError(f"it has {size:,} bytes, and the limit is {files.MAX_BYTES:,}")
        if path.suffix.lower() == ".npy":
            return np.load(path, mmap_mode="r", allow_pickle=False)
        lines = (line.rstrip(",; \t") for line in path.read_text("utf-8-sig").splitlines())
        return _table([line for line in lines if line])
    except (OSError, ValueError, EOFError, csv.Error) as error:
        raise InputError(
            f"Cannot read {path}: {str(error).rstrip('.')}. A sample is a .npy file, or UTF-8 text with "
            "commas, semicolons or spaces between numbers, decimal points, and at most one header line."
        ) from error


def _table(lines: list[str]) -> np.ndarray:
    if len(lines) < 2:
        raise ValueError("it has fewer than two rows")
    last = lines[-1].strip()  # a header may hold any of these marks in its names
    delimiter = next((mark for mark in ";,\t" if mark in last), None if " " in last else ",")
    first = next(csv.reader(lines, delimiter=delimiter)) if delimiter else lines[0].lstrip("#").split()
    header = not any(map(_is_number, first))
    if header and not first[0].strip():
        raise ValueError("its first column has no name and looks like row numbers; save it without them")
    table = np.loadtxt(lines[header:], delimiter=delimiter, quotechar='"', comments=None, ndmin=2)
    if len(first) != table.shape[1]:
        raise ValueError(f"its header names {len(first)} columns, and its rows have {table.shape[1]}")
    numbered = first == [str(column) for column in range(len(first))]  # pandas' default header
    return table[1:] if numbered and "." in lines[1] else table


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
