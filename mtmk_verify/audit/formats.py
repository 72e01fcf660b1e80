"""Problem and answer files, in JSON or NumPy's .npz."""

import difflib
import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from mtmk_verify import files
from mtmk_verify.audit import models, rounding
from mtmk_verify.audit.interface import Instance, Model
from mtmk_verify.audit.problems.shapes import scalar
from mtmk_verify.audit.verdict import Audit, Trial
from mtmk_verify.errors import InputError, require_memory
from mtmk_verify.external.worker import plain

Source = str | Path | Mapping[str, Any]
ORIGIN = "defined_in"  # marks a saved problem of a user's model, whose name a shipped model may share


def _read_npz(path: Path) -> dict[str, Any]:
    """The arrays in a .npz file."""
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(
                4 * sum(i.file_size for i in archive.infolist()), f"{path}", "Audit a smaller one."
            )
        with np.load(path, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        hint = " Save task t's array as NAME_t, such as alpha_0." if "allow_pickle" in str(error) else ""
        raise InputError(f"Cannot read {path}: {error}.{hint}") from error


def _read(source: Source) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return {key: value for key, value in source.items() if key != "format_version"}
    return _read_npz(Path(source)) if Path(source).suffix.lower() == ".npz" else files.read(Path(source))


def _gather(table: dict[str, Any], names: tuple[str, ...], source: object) -> None:
    """Put NAME_0, NAME_1, ... into the list NAME, for each of the names that the table lacks."""
    for name in (name for name in names if name not in table and f"{name}_0" in table):
        count = sum(bool(re.fullmatch(rf"{re.escape(name)}_\d+", key)) for key in table)
        try:
            table[name] = [table.pop(f"{name}_{t}") for t in range(count)]
        except KeyError as key:
            raise InputError(
                f"{source} has no array {key}; the numbers must run from 0 with no gap."
            ) from None


def read_problem(source: Source, model: Model | None = None) -> tuple[Model, Instance]:
    """The problem in a file or a dictionary, and its model: the one given, or else the one that it names."""
    table = _read(source)
    try:
        model = _model(table, model)
        _gather(table, model.arguments, "It")
        _check_keys(table, model)
        values = model.supply.conform({**model.supply.defaults, **table})
        return model, model.pose({name: values[name] for name in model.arguments} | dict(values))
    except InputError as error:
        name = "The problem" if isinstance(source, Mapping) else source
        hint = f" {rounding.hint('matrices')}" if "indefinite" in str(error) and rounding.shows(table) else ""
        raise InputError(f"{name}: {error}{hint}") from error


def _model(table: dict[str, Any], given: Model | None) -> Model:
    """A file can name only a shipped model, since data never runs code."""
    name = scalar(table.pop("model"), "model", str).strip() if "model" in table else None
    if (origin := table.pop(ORIGIN, None)) and not given:
        raise InputError(f"its model is defined in {origin}. Give that with --model FILE.py:NAME.")
    if given and name is not None and name.lower() != given.name.lower():
        raise InputError(f"it is of model {name}, not {given.name}.")
    return given or models.find(name.lower() if name else "sparse-kos" if "X" in table else "mtmk")


def _check_keys(table: Mapping[str, Any], model: Model) -> None:
    valid = list(dict.fromkeys(["model", *model.arguments, *model.supply.defaults]))
    keys = f"A problem of model {model.name} has the keys {', '.join(valid)}."
    missing = [name for name in model.arguments if name not in table and name not in model.supply.defaults]
    if stray := next((key for key in table if key not in valid), None):
        if missing and not table.keys() & set(model.arguments):
            raise InputError(f"it has none of the keys. Give the problem first and the answer second. {keys}")
        guess = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(stray, valid, n=1))
        raise InputError(f"Unknown key {stray!r}.{guess} {keys}")
    if missing:
        raise InputError(f"{missing[0]} is missing. {keys}")


def read_answer(source: Source, case: Instance) -> Mapping[str, Any]:
    """The table in an answer file. It has the model's variables, unchecked, and may have other keys."""
    table, name = _read(source), "The answer" if isinstance(source, Mapping) else source
    _gather(table, (*case.keys, "arr"), name)
    if len(case.keys) == 1 and set(table) == {"arr"}:  # np.savez(path, *alpha) or np.savez(path, answer)
        return {case.keys[0]: table["arr"][0] if len(table["arr"]) == 1 else table["arr"]}
    if missing := [key for key in case.keys if not any(key == each.partition("[")[0] for each in table)]:
        found = ", ".join(map(repr, list(table)[:10])) or "none"
        raise InputError(f"{name} has no key {missing[0]!r}, which an answer needs. Its keys: {found}.")
    return table


def evidence(model: Model, trial: Trial) -> dict[str, Mapping[str, Any]]:
    """By file name: the problem, both answers, and the problems that the solver was given just before."""

    def problem(case: Instance) -> Mapping[str, Any]:
        origin = {ORIGIN: Path(model.origin).name} if model.origin else {}
        return {"model": model.name, **origin, **plain(case.values)}

    case, clue = trial.case, trial.clue
    tables = {"problem.json": problem(case)}
    if best := case.best(clue.unknowns if clue else None):
        tables["reference.json"] = plain(best)
    if trial.answer is not None:
        answer = trial.answer if isinstance(trial.answer, Mapping) else {case.keys[0]: trial.answer}
        tables["answer.json"] = plain(answer)
    return tables | {f"earlier-{k}.json": problem(each) for k, each in enumerate(trial.earlier, 1)}


def digest(value: object) -> str:
    """A short name for some contents, so that other contents never replace them."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:8]


def save(model: Model, trial: Trial, out: Path) -> Path:
    """Write the evidence to a folder named for its contents."""
    tables = evidence(model, trial)
    folder = out / digest(tables)
    for name, table in tables.items():
        files.write_json(folder / name, table)
    return folder


def summary(audit: Audit) -> dict[str, Any]:
    """The audit as a table for JSON."""

    def row(trial: Trial) -> dict[str, Any]:
        place = {"kind": trial.kind, "regime": trial.regime, "problem": str(trial.case)}
        return place | asdict(trial.judgement)

    names = "verdict diagnosis reason tolerance seed passed_kinds declined sizes left_out saved rerun"
    return {name: getattr(audit, name) for name in names.split()} | {
        "model": audit.model.name,
        "objective": audit.model.objective,
        "note": " ".join(audit.notes) or None,
        "decisive": audit.decisive and row(audit.decisive),
        "trials": [row(trial) for trial in audit.trials],
    }
