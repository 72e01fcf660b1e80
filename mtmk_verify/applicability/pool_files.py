"""A user's pool of kernels and sample, read from files."""

from dataclasses import MISSING, fields
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

from mtmk_verify import files, tables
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
    """The table in a .npy or CSV file."""
    if path.suffix.lower() != ".npy":
        return tables.read_numbers(path).to_numpy()
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
