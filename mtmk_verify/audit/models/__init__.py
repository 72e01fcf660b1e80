"""The shipped models. Each module here defines the one of its name, so adding a module adds a model."""

import importlib
import pkgutil
import runpy
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

from mtmk_verify.audit.interface import Model
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import split_name


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def find(name: str) -> Model:
    """The shipped model of this name."""
    if name not in names():
        raise InputError(f"Unknown model {name!r}. Give FILE.py:NAME, or one of {', '.join(names())}.")
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    return next(model for model in _models(vars(module).values()) if model.name == name)


def load(model: str | Model) -> Model:
    """A shipped model by name, or a user's as "FILE.py:NAME", where NAME is the function's or the model's."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        raise InputError(
            f"A model is a name, FILE.py:NAME or a function marked with @mv.model, not {model!r}."
        )
    if ":" not in model and not model.endswith(".py"):
        return find(model)
    path, name = split_name(model, "model", "NAME")
    namespace = _run(path)
    known = {each.name: each for each in _models(namespace.values())}
    if isinstance(found := namespace.get(name), Model):
        return found
    if name not in known:
        has = f"Its models: {', '.join(known)}." if known else "It has none."
        raise InputError(f"{path} has no function {name!r} that is marked with @mv.model. {has}")
    return known[name]


def _models(values: Iterable[object]) -> list[Model]:
    return [value for value in values if isinstance(value, Model)]


def _run(path: Path) -> dict[str, object]:
    """Run a user's file. The neighbours that it imports are then forgotten, so that an edit is seen."""
    before = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    try:
        return runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"Cannot import {path}{where}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(path.parent))
        for name in set(sys.modules) - before:
            top = path.parent / name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "/")
            if top.name != "mtmk_verify" and (file == top.with_suffix(".py") or file.is_relative_to(top)):
                del sys.modules[name]
