"""Problem and answer files, in JSON or NumPy's .npz."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from mtmk_verify import files
from mtmk_verify.audit.kos import KOSCase
from mtmk_verify.audit.mtmk import MTMKCase
from mtmk_verify.audit.verdict import Audit, Case, Trial
from mtmk_verify.errors import InputError, require_memory, unknown
from mtmk_verify.external.worker import plain

ARGUMENTS = {
    "mtmk": ("grams", "labels", "lambda1", "lambda2", "lambda3"),
    "sparse-kos": ("X", "y", "sigma2", "gamma", "lambda"),
}
ANSWER = {"mtmk": "alpha", "sparse-kos": "weights"}


def _scalar(value: Any) -> Any:
    """R writes a scalar as a list of one."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _vector(value: Any) -> Any:
    """R can also write a list of one as a scalar."""
    return value if np.iterable(value) and not isinstance(value, str) else [value]


Number = Annotated[float, Field(strict=True), BeforeValidator(_scalar)]


class _MTMKFile(BaseModel, extra="forbid"):
    model: Literal["mtmk"]
    grams: Any
    labels: Any
    lambda1: Number = 0.0
    lambda2: Number = 0.0
    lambda3: Number = 0.0
    clip: Annotated[bool, BeforeValidator(_scalar)] = False

    def case(self) -> Case:
        grams = [[_matrix(gram) for gram in _vector(task)] for task in _vector(self.grams)]
        labels = [_vector(y) for y in _vector(self.labels)]
        return MTMKCase(grams, labels, self.lambda1, self.lambda2, self.lambda3, clip=self.clip)


def _matrix(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) else [_vector(row) for row in _vector(value)]


class _KOSFile(BaseModel, extra="forbid"):
    model: Literal["sparse-kos"]
    X: Any
    y: Any
    sigma2: Number
    gamma: Number
    lam: Number = Field(alias="lambda")

    def case(self) -> Case:
        return KOSCase(_matrix(self.X), self.y, self.sigma2, self.gamma, self.lam)


_FILES: dict[str, type[_MTMKFile | _KOSFile]] = {"mtmk": _MTMKFile, "sparse-kos": _KOSFile}
Source = str | Path | Mapping[str, Any]


def _read_npz(path: Path) -> dict[str, Any]:
    """The arrays in a .npz file, with NAME_0, NAME_1, ... gathered into the list NAME."""
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(
                4 * sum(i.file_size for i in archive.infolist()), f"{path}", "Audit a smaller one."
            )
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        hint = " Save task t's array as NAME_t, such as alpha_0." if "allow_pickle" in str(error) else ""
        raise InputError(f"Cannot read {path}: {error}.{hint}") from error
    for name in {key[:-2] for key in arrays if key.endswith("_0")} - set(arrays):
        count = sum(bool(re.fullmatch(rf"{re.escape(name)}_\d+", key)) for key in arrays)
        try:
            arrays[name] = [arrays.pop(f"{name}_{t}") for t in range(count)]
        except KeyError as key:
            raise InputError(f"{path} has no array {key}; the numbers must run from 0 with no gap.") from None
    return arrays


def _read(source: Source) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return dict(source)
    return _read_npz(Path(source)) if Path(source).suffix.lower() == ".npz" else files.read(Path(source))


def read_problem(source: Source) -> Case:
    name = "The problem" if isinstance(source, Mapping) else source
    table = _read(source)
    if table.keys() & ANSWER.values():
        raise InputError(f"{name} holds an answer. Give the problem first and the answer second.")
    model = str(_scalar(table.get("model", "sparse-kos" if "X" in table else "mtmk"))).strip().lower()
    if model not in _FILES:
        raise InputError(f"{name}: {unknown('model', model, _FILES)}")
    contents = files.validate(_FILES[model], table | {"model": model}, name)
    try:
        return contents.case()
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def read_answer(source: Source, model: str) -> Any:
    """The answer in a file, unchecked. Its other keys, such as a solver's own statistics, are ignored."""
    table, key = _read(source), ANSWER[model]
    if key not in table and "arr" in table:  # np.savez(path, *alpha) or np.savez(path, answer)
        return table["arr"][0] if len(table["arr"]) == 1 else table["arr"]
    if key not in table:
        name = "The answer" if isinstance(source, Mapping) else source
        found = ", ".join(map(repr, list(table)[:10])) or "none"
        raise InputError(f"{name} has no key {key!r}, which a {model} answer needs. Its keys: {found}.")
    return table[key]


def save(trial: Trial, out: Path) -> Path:
    """Write the problem and both answers to a folder named for its contents, so that none is replaced."""
    case, key = trial.case, ANSWER[trial.case.model]
    scored = trial.judgement.objective is not None
    tables = {
        "problem": {"model": case.model, **dict(zip(ARGUMENTS[case.model], plain(case.arguments)))},
        "reference": {key: plain(case.best(case.read(trial.answer) if scored else None))},
    }
    if trial.answer is not None:
        tables["answer"] = {key: trial.answer}
    folder = out / hashlib.sha256(json.dumps(tables).encode()).hexdigest()[:8]
    for name, table in tables.items():
        files.write_json(folder / f"{name}.json", table)
    return folder


def summary(audit: Audit) -> dict[str, Any]:
    """The audit as a table for JSON."""

    def row(trial: Trial) -> dict[str, Any]:
        return {"kind": trial.kind, "regime": trial.regime, "problem": str(trial.case)} | asdict(
            trial.judgement
        )

    case = audit.trials[0].case
    names = (
        "verdict",
        "diagnosis",
        "reason",
        "tolerance",
        "seed",
        "passed_kinds",
        "declined",
        "saved",
        "rerun",
    )
    return {name: getattr(audit, name) for name in names} | {
        "model": case.model,
        "note": case.caveat,
        "decisive": audit.decisive and row(audit.decisive),
        "trials": [row(trial) for trial in audit.trials],
    }
