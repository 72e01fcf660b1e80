"""The one list of routines that are rigorous. A call to any other, with a real number in it, stops the run.

A routine is listed under its dotted name, and is looked up only once its library has been imported, since no
claim can call it before. tests/properties/rigorous/test_routines.py compares every entry with its library.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mtmk_verify.properties.interpreter import Function


@dataclass(frozen=True)
class Routine:
    name: str
    counterpart: Callable[..., Any] | None  # None: the library's own code works on `Scalar`s and never rounds
    guided: bool = False  # it is passed the result in floats as `like`, to take the same signs and order


ROUTINES: dict[str, Routine] = {}
_waiting: dict[str, list[Routine]] = {}  # by module
_resolved: dict[Any, Routine] = {}


def register(module: str, names: str, counterpart: Any = None, guided: bool = False) -> None:
    """List `names`, separated by spaces, of each module in `module`, also separated by spaces."""
    for each in module.split():
        for name in names.split():
            ROUTINES[f"{each}:{name}"] = routine = Routine(f"{each}:{name}", counterpart, guided)
            _waiting.setdefault(each, []).append(routine)


def counterpart(module: str, names: str, guided: bool = False) -> Callable[[Function], Function]:
    """`register` as a decorator."""

    def decorate(function: Function) -> Function:
        register(module, names, function, guided)
        return function

    return decorate


def original(name: str) -> Any:
    """The library's routine of that name, or None if it has none."""
    module, _, path = name.partition(":")
    found: Any = sys.modules[module]
    for part in path.split("."):
        found = getattr(found, part, None)
    return found


def find(function: Any) -> Routine | None:
    for module in _waiting.keys() & sys.modules.keys():
        _resolved.update({original(routine.name): routine for routine in _waiting.pop(module)})
    try:
        return _resolved.get(function)
    except TypeError:  # it cannot be hashed
        return None
