"""The types and shapes of a model's arguments, learnt from examples of them.

JSON keeps neither. R writes a scalar as a list of one or the reverse, and MATLAB drops axes of length one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass, replace
from itertools import combinations, product
from numbers import Integral, Real
from typing import Any

import numpy as np

from mtmk_verify import arrays
from mtmk_verify.audit.problems.families import Extent, Values
from mtmk_verify.errors import InputError
from mtmk_verify.external.worker import members

Axis = tuple[str, int]  # an argument, and one of its axes


def listed(value: Any) -> Any:
    """`value`, or a list of one if it is a scalar."""
    return value if np.iterable(value) and not isinstance(value, str | Mapping) else [value]


def scalar(value: Any, name: str, kind: type) -> Any:
    """`value` as a float, an int, a bool or a str, even from inside lists of one."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if kind in (bool, str):
        fits = isinstance(value, kind) or (kind is bool and value in (0, 1))
    else:
        fits = isinstance(value, Real) and not isinstance(value, bool) and -1e308 < value < 1e308  # type: ignore[operator]
        fits = fits and (kind is float or value == int(value))
    if not fits:
        wanted = {float: "a finite number", int: "a whole number", bool: "true or false", str: "text"}[kind]
        raise InputError(f"{name} must be {wanted}, not {value!r:.60}.")
    return kind(value)


class Shapes:
    """Axes that vary, yet have one length in every example, are taken to be one size of the problem."""

    def __init__(self, examples: Sequence[Values], names: Mapping[str, str] | None = None) -> None:
        self._examples = examples
        tied: dict[object, list[Axis]] = {}
        for name in examples[0]:
            for axis, lengths in enumerate(zip(*(_lengths(example[name]) for example in examples))):
                tied.setdefault(lengths if len(set(lengths)) > 1 else (name, axis), []).append((name, axis))
        labels = (_label(*axes[0], len(_lengths(examples[0][axes[0][0]]))) for axes in tied.values())
        self._axes = {(names or {}).get(label, label): axes for label, axes in zip(labels, tied.values())}

    def measure(self, values: Values) -> Extent:
        return {label: _lengths(values[axes[0][0]])[axes[0][1]] for label, axes in self._axes.items()}

    def conform(self, table: Values) -> Values:
        """A file's values in the types of the examples, with each dropped axis where the sizes need it."""
        options = [
            list(_readings(value, [e[key] for e in self._examples], key)) for key, value in table.items()
        ]
        for choice in product(*options):
            values = dict(zip(table, choice))
            if all(len({_lengths(values[key])[i] for key, i in axes}) == 1 for axes in self._axes.values()):
                return values
        shapes = ", ".join(
            f"{key} {_lengths(each[0])}" for key, each in zip(table, options) if _lengths(each[0])
        )
        raise InputError(f"The shapes do not agree: {shapes}.")


def _lengths(value: object) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else (len(value),) if isinstance(value, list) else ()


def _label(name: str, axis: int, ndim: int) -> str:
    part = "length" if ndim == 1 else ("rows", "columns")[axis] if ndim == 2 else f"axis {axis}"
    return f"{part} of {name}"


def _readings(value: Any, examples: Sequence[Any], name: str) -> Iterator[Any]:
    """Each way to read `value` as the same sort of thing as `examples`."""
    examples = [each for each in examples if each is not None]
    example = examples[0] if examples else None
    if example is None or (value is None and len(examples) == 1):
        yield value
    elif isinstance(example, np.ndarray):
        yield from _orientations(value, example, name)
    elif (parts := members(example)) is not None:
        if not isinstance(value, Mapping) or set(value) != set(parts):
            raise InputError(f"{name} must be a table with the keys {', '.join(map(str, parts))}.")
        read = {key: next(_readings(value[key], [part], f"{name}.{key}")) for key, part in parts.items()}
        yield replace(example, **read) if is_dataclass(example) else read  # type: ignore[type-var]
    elif isinstance(example, tuple) and len(listed(value)) == len(example):
        yield tuple(next(_readings(item, [part], name)) for item, part in zip(listed(value), example))
    elif isinstance(example, list | tuple):
        items = [item for each in examples for item in each]
        yield [next(_readings(item, items, f"{name}[{i}]")) for i, item in enumerate(listed(value))]
    else:
        kinds = {bool: bool | np.bool_, str: str, int: Integral, float: Real}
        yield scalar(
            value, name, next(k for k, of in kinds.items() if all(isinstance(e, of) for e in examples))
        )  # type: ignore[arg-type]


def _orientations(value: object, example: np.ndarray, name: str) -> Iterator[np.ndarray]:
    array = arrays.finite(value, name)
    if example.dtype.kind != "f" and (array != array.astype(example.dtype)).any():
        raise InputError(f"{name} must hold values of type {example.dtype}.")
    array = array if example.dtype.kind == "f" else array.astype(example.dtype)
    if array.ndim == example.ndim:
        yield array
        return
    if (array := array.squeeze()).ndim > example.ndim:
        raise InputError(f"{name} must have {example.ndim} axes, but has shape {array.shape}.")
    for ones in reversed(list(combinations(range(example.ndim), example.ndim - array.ndim))):
        yield np.expand_dims(array, ones)
