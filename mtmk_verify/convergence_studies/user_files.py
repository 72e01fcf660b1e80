"""Experiments in a user's Python file. Each process loads the file itself, as it was when the study began."""

import importlib
import sys
import threading
import traceback
import types
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mtmk_verify.convergence_studies.experiment import Experiment
from mtmk_verify.convergence_studies.imports import is_local, source_files
from mtmk_verify.convergence_studies.sources import Sources
from mtmk_verify.errors import InputError, unknown

_loaded: dict[Path, tuple[Sources, dict[str, Experiment]]] = {}  # the file that was loaded last
_imported: set[str] = set()  # the user's own modules that it brought in
_loading = threading.Lock()


@dataclass(frozen=True)
class FileFunction:
    """The function of an experiment in a file, in a form that can be sent to another process."""

    path: Path
    name: str
    sources: Sources

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with _loading:
            if self.path not in _loaded or _loaded[self.path][0] != self.sources:
                if edited := self.sources.edited_code():
                    raise InputError(f"{edited[0]} was changed while the study ran, or is missing.")
                _loaded[self.path] = self.sources, _run(self.path, self.sources.paths.values())
            function = _loaded[self.path][1][self.name]
        return function(*arguments, **keywords)


def load(path: Path, only: str | None = None) -> tuple[list[Experiment], Sources]:
    """The experiments that a file declares, or the one named, and all that they depend on."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    path = path.resolve()
    declared = _run(path, source_files([path]))
    brought = [file for name in _imported if (file := _file(sys.modules.get(name)))]
    sources = Sources.of(path.parent, [path, *brought])  # by now it has set its search path
    _loaded[path] = sources, declared
    if not declared:
        raise InputError(f"{path.name} has no experiment. Put @mv.experiment(...) above a function.")
    if only is not None and only not in declared:
        raise InputError(f"{path.name}: {unknown('experiment', only, declared)}")
    chosen = [each for name, each in declared.items() if only in (None, name)]
    return [replace(each, function=FileFunction(path, each.name, sources)) for each in chosen], sources


def _file(module: object) -> Path | None:
    """The file of a user's own module."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) and file.endswith(".py") and is_local(Path(file)) else None


def _forget(paths: Iterable[Path]) -> None:
    """Python keeps a module as it first read it, so those that may have changed are dropped."""
    stale = set(paths)
    for name, module in list(sys.modules.items()):
        if name in _imported or (name != "__main__" and (file := _file(module)) and file.resolve() in stale):
            del sys.modules[name]
            package, _, own = name.rpartition(".")
            getattr(sys.modules.get(package), "__dict__", {}).pop(own, None)
    _imported.clear()
    _loaded.clear()
    importlib.invalidate_caches()


def _run(path: Path, uses: Iterable[Path]) -> dict[str, Experiment]:
    _forget(uses)
    earlier, module = set(sys.modules), types.ModuleType(f"_experiments_in_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path[:] = [str(path.parent), *(entry for entry in sys.path if entry != str(path.parent))]
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (Exception, SystemExit) as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # the first frame is ours
        trace = "".join(traceback.format_exception(type(error), error, frames))
        raise InputError(f"Cannot import {path}.\n{trace.strip()}") from None
    finally:
        _imported.update(name for name in set(sys.modules) - earlier if _file(sys.modules[name]))
    declared: dict[str, Experiment] = {}
    for value in vars(module).values():
        for each in value if isinstance(value, list | tuple) else [value]:
            for found in each.stack if isinstance(each, Experiment) else ():
                if declared.setdefault(found.name, found) is not found:
                    raise InputError(f"{path.name} has two experiments named {found.name!r}.")
    return declared
