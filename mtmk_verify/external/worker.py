"""Serves one user's function from a process of its own: `python worker.py FILE FUNCTION DESCRIPTOR`.

It needs only NumPy, so it also runs in an environment where this package is not installed.
"""

import importlib.util
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from numbers import Real
from pathlib import Path
from typing import Any


def plain(value: Any) -> Any:
    """Arrays of any library, nested in any way, as lists that JSON can hold. Other objects become text."""
    if str(getattr(value, "dtype", "")) == "float64" and hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict) and set(value) == set(range(len(value))):
        value = [value[index] for index in range(len(value))]
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str):
        return value
    return float(value) if isinstance(value, Real) else repr(value)[:200]


def attempt(function: Callable[..., Any], values: Sequence[Any]) -> tuple[str, Any]:
    """Call `function` on fresh arrays: ("answer", lists), ("declined", why) or ("crash", trace)."""
    import numpy as np

    first, labels, *numbers = values
    if isinstance(labels[0], list):  # one list for each task
        arrays: Any = [[np.array(gram) for gram in task] for task in first], [np.array(y) for y in labels]
    else:
        arrays = np.array(first), np.array(labels)
    try:
        return "answer", plain(function(*arrays, *numbers))
    except NotImplementedError as error:
        return "declined", str(error)
    except (Exception, SystemExit) as error:
        return "crash", _trace(error)


def _trace(error: BaseException) -> str:
    frames = error.__traceback__ and error.__traceback__.tb_next  # the first frame is ours
    return "".join(traceback.format_exception(type(error), error, frames))


def _load(path: Path) -> Any:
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

    def reply(*message: Any) -> None:
        connection.send_bytes(json.dumps(message).encode())

    sys.argv, sys.path[0] = [file], str(Path(file).parent)  # as if the user had run the file
    try:
        module = _load(Path(file))
    except (Exception, SystemExit) as error:
        return reply("crash", _trace(error))
    reply("loaded", [key for key, value in vars(module).items() if callable(value)])
    while True:
        reply(*attempt(getattr(module, name), connection.recv()))


if __name__ == "__main__":
    main(*sys.argv[1:])
