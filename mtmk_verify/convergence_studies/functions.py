"""A hash of a function object, whose code and variables a notebook can change with no file changing."""

import dis
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType

import joblib
import numpy as np
import pandas as pd

_DATA = int | float | str | np.ndarray | np.generic | pd.DataFrame | pd.Series


def function_hash(function: Callable[..., object]) -> str:
    """Of its code, the data that it reads, and the same for the functions of its module that it calls."""
    return str(joblib.hash(_state(function, set())))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _codes(inner)


def _inputs(function: FunctionType) -> dict[str, object]:
    """The outer variables that it reads, less those that it may use to keep count or as a cache."""
    steps = [step for code in _codes(function.__code__) for step in dis.get_instructions(code)]
    names = {name for code in _codes(function.__code__) for name in code.co_names}
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    fills = "append" in names or any(step.opname == "STORE_SUBSCR" for step in steps)
    outer = {name: value for name, value in function.__globals__.items() if name in names}
    return {
        name: value
        for name, value in (outer | dict(inspect.getclosurevars(function).nonlocals)).items()
        if name not in assigned
        and not (fills and isinstance(value, list | dict))
        and not (inspect.isfunction(value) and value.__globals__ is not function.__globals__)
    }


def _state(value: object, seen: set[object]) -> object:
    if inspect.isfunction(value) and value not in seen:
        seen.add(value)
        code = [
            (each.co_code, each.co_names, repr([c for c in each.co_consts if not inspect.iscode(c)]))
            for each in _codes(value.__code__)
        ]
        return code, _state([value.__defaults__, value.__kwdefaults__, _inputs(value)], seen)
    if isinstance(value, partial):
        return _state([value.func, value.args, value.keywords], seen)
    if isinstance(value, dict):
        return [(repr(key), _state(value[key], seen)) for key in sorted(value, key=repr)]
    if isinstance(value, tuple | list):
        return [_state(each, seen) for each in value]
    return value if isinstance(value, _DATA) else None
