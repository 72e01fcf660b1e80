"""A user's pool of kernels, sample and Gram matrices, read from files."""

from dataclasses import MISSING, fields
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

from mtmk_verify import files, tables
from mtmk_verify.errors import InputError, unknown
from mtmk_verify.solver.kernels import Constant, Gaussian, Kernel, Linear, Matern, Polynomial, Sigmoid

KINDS: dict[str, type[Kernel]] = {
    kind.__name__.lower(): kind for kind in (Gaussian, Matern, Polynomial, Sigmoid, Linear, Constant)
}
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    kind: str
    gamma: float | None = None
    degree: PositiveInt | None = None
    offset: float | None = None
    nu: float | None = None
    length_scale: float | None = None
    columns: (
        Annotated[
            list[Annotated[NonNegativeInt | str, Field(union_mode="left_to_right")]],
            _ONE_OR_MORE,
            Field(min_length=1),
        ]
        | None
    ) = None


class _Pool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kernels: Annotated[list[_Entry], _ONE_OR_MORE, Field(min_length=1, max_length=10_000)]


def read_pool(path: Path) -> list[Kernel]:
    """The kernels listed in a TOML or JSON file, in order."""
    pool = files.validate(_Pool, files.read(path, max_bytes=2**24), path)
    return [_kernel(entry, f"{path}: kernel {m}") for m, entry in enumerate(pool.kernels)]


def _kernel(entry: _Entry, where: str) -> Kernel:
    if not (kind := KINDS.get(entry.kind.strip().lower().replace("é", "e"))):
        raise InputError(f"{where}: {unknown('kind', entry.kind, KINDS)}")
    settings = entry.model_dump(exclude={"kind"}, exclude_none=True)
    defaults = {field.name: field.default for field in fields(kind)}
    if extra := [name for name in settings if name not in defaults]:
        raise InputError(f"{where}: a {entry.kind} kernel has no {extra[0]}.")
    if missing := [name for name, default in defaults.items() if default is MISSING and name not in settings]:
        raise InputError(f"{where}: a {entry.kind} kernel needs {missing[0]}.")
    try:
        return kind(**settings)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def read_array(path: Path) -> np.ndarray | pd.DataFrame:
    """The numbers in a .npy file, or in a CSV file with their columns' names."""
    if path.suffix.lower() != ".npy":
        return tables.read_numbers(path)
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def read_grams(path: Path) -> list[np.ndarray]:
    """The Gram matrix in a file, or the M matrices in a .npy file of shape (M, n, n)."""
    array = np.asarray(read_array(path))
    if array.ndim not in (2, 3) or array.shape[-1] != array.shape[-2]:
        raise InputError(
            f"{path} must hold an n x n matrix or M of them, (M, n, n), not shape {array.shape}."
        )
    return [array] if array.ndim == 2 else list(array)
