"""Serves one user's function from a process of its own: `python worker.py FILE FUNCTION DESCRIPTOR`.

It needs only NumPy, so it also runs in an environment where this package is not installed.
"""

from __future__ import annotations

import importlib.util
import inspect
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from multiprocessing.connection import Connection
from numbers import Real
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

OLDEST_PYTHON = 3, 8


def members(value: object) -> dict[Any, Any] | None:
    """The named parts of a dictionary or a dataclass."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return dict(value) if isinstance(value, Mapping) else None


def plain(value: Any) -> Any:
    """Arrays of any library, nested in any way, as what JSON can hold. Other objects become text."""
    if str(getattr(value, "dtype", "")) == "float64" and hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if (table := members(value)) is not None:
        if not table or set(table) != set(range(len(table))):
            return {str(key): plain(item) for key, item in table.items()}
        value = [table[index] for index in range(len(table))]
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if value is None or isinstance(value, (str, int)):
        return value
    return float(value) if isinstance(value, Real) else repr(value)[:200]


def pack(value: Any) -> tuple[str, Any]:
    """`value` in built-in types alone, which any version of NumPy at the other end can read."""
    if isinstance(value, np.ndarray):
        return "array", (value.dtype.str, value.shape, value.tobytes())
    if (table := members(value)) is not None:
        return "record" if is_dataclass(value) else "dict", {key: pack(item) for key, item in table.items()}
    if isinstance(value, (list, tuple)):
        return "list", [pack(item) for item in value]
    return "scalar", plain(value)


def unpack(packed: tuple[str, Any]) -> Any:
    """A fresh, writable copy of what was packed."""
    kind, value = packed
    if kind == "array":
        return np.frombuffer(value[2], value[0]).reshape(value[1]).copy()
    if kind in ("record", "dict"):
        table = {key: unpack(item) for key, item in value.items()}
        return SimpleNamespace(**table) if kind == "record" else table
    return [unpack(item) for item in value] if kind == "list" else value


def attempt(function: Callable[..., Any], packed: tuple[str, Any], by_name: bool) -> tuple[str, Any]:
    """Call `function` on a packed table of arguments.

    The reply is ("answer", lists), ("declined", why), ("signature", what is wrong) or ("crash", trace).
    """
    table = unpack(packed)
    try:
        signature = inspect.signature(function)
    except ValueError:  # some compiled functions have none
        signature = inspect.signature(lambda *values: None)
    keywords = table if by_name and set(table) <= set(signature.parameters) else {}
    values: Sequence[Any] = () if keywords else list(table.values())
    try:
        signature.bind(*values, **keywords)
    except TypeError as error:
        return "signature", f"takes {signature}, but it is called with ({', '.join(table)}): {error}."
    try:
        return "answer", plain(function(*values, **keywords))
    except NotImplementedError as error:
        return "declined", str(error)
    except (Exception, SystemExit) as error:
        return "crash", _trace(error)


def _trace(error: BaseException) -> str:
    frames = error.__traceback__ and error.__traceback__.tb_next  # the first frame is ours
    return "".join(traceback.format_exception(type(error), error, frames))


def _load(path: Path) -> ModuleType:
    spec: Any = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return module


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def main(file: str, name: str, descriptor: str) -> None:
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    connection = Connection(int(descriptor))
    os.set_inheritable(int(descriptor), False)

    def reply(*message: object) -> None:
        connection.send_bytes(json.dumps(message).encode())

    sys.argv, sys.path[0] = [file], str(Path(file).parent)  # as if the user had run the file
    try:
        module = _load(Path(file))
    except (Exception, SystemExit) as error:
        return reply("crash", _trace(error))
    reply("loaded", [key for key, value in vars(module).items() if callable(value)])
    while True:
        reply(*attempt(getattr(module, name), *connection.recv()))


if __name__ == "__main__":
    main(*sys.argv[1:])
