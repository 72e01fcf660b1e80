"""The arguments of a claim: nested numbers and arrays, converted between arithmetics and to JSON."""

import copy
import dataclasses
import math
import sys
from collections.abc import Callable
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from mtmk_verify.properties.rigorous.numbers import Scalar

FLOAT = float | np.floating
_DTYPES = {np.dtype(code).name for code in "?bBhHiIqQefdDO"}


def is_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))


def _names(record: Any) -> list[str]:
    return (
        [f.name for f in dataclasses.fields(record)] if dataclasses.is_dataclass(record) else record._fields
    )


def _fields(x: Any) -> dict[str, Any] | None:
    """The fields of a named tuple or dataclass."""
    return {name: getattr(x, name) for name in _names(x)} if is_record(type(x)) else None


def _fill(record: Any, fields: dict[str, Any]) -> Any:
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record


def walk(x: Any, leaf: Callable[[Any], Any]) -> Any:
    """A copy of `x` with `leaf` applied to all that is not a container. Arrays are leaves."""
    if type(x) in (list, tuple, set, frozenset):
        return type(x)(walk(item, leaf) for item in x)
    if isinstance(x, dict):
        copied = copy.copy(x)  # of the same kind, such as a Counter
        for key, item in x.items():
            copied[key] = walk(item, leaf)
        return copied
    if (fields := _fields(x)) is None:
        return leaf(x)
    fields = walk(fields, leaf)
    return tuple.__new__(type(x), fields.values()) if isinstance(x, tuple) else _fill(copy.copy(x), fields)


def convert(x: Any, read: Callable[[Any], Any]) -> Any:
    """A copy of `x` with `read` applied to every finite float, in arrays too."""

    def leaf(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            if item.dtype.kind not in "fO":
                return item.copy()
            return np.frompyfunc(leaf, 1, 1)(item, out=np.empty(item.shape, object))
        return read(item) if isinstance(item, FLOAT) and math.isfinite(item) else item

    return walk(x, leaf)


def floats_in(x: Any) -> list[float]:
    found: list[float] = []
    convert(x, lambda item: found.append(float(item)))
    return found


def to_floats(x: Any) -> Any:
    """A copy of `x` with a float or a complex number for each `Scalar`, and doubles for shorter floats."""

    def leaf(item: Any) -> Any:
        if not isinstance(item, np.ndarray):
            return item.approximate() if isinstance(item, Scalar) else item
        if item.dtype != object:
            return item.astype(float if item.dtype.kind == "f" else item.dtype)
        if item.size and not any(isinstance(entry, Scalar) for entry in item.flat):
            return item.copy()
        return np.array([leaf(entry) for entry in item.flat]).reshape(item.shape) * 1.0

    return walk(x, leaf)


def leaves(x: Any) -> list[Any]:
    """All in `x` that is not a container."""
    found: list[Any] = []
    walk(x, lambda item: found.append(item))
    return found


def encode(x: Any) -> Any:
    """`x` as JSON. Whatever JSON lacks is an object whose first key names its kind."""
    if (fields := _fields(x)) is not None:
        return {"record": type(x).__name__, "fields": {name: encode(item) for name, item in fields.items()}}
    match x:
        case np.ndarray():
            return {"array": encode(x.tolist()), "dtype": x.dtype.name, "shape": list(x.shape)}
        case np.generic():
            return encode(x.item())
        case complex():
            return {"complex": [x.real, x.imag]}
        case float() if not math.isfinite(x):
            return {"float": str(x)}
        case None | int() | float() | str():
            return x
        case list():
            return [encode(item) for item in x]
        case tuple():
            return {"tuple": encode(list(x))}
        case set() | frozenset():
            return {"set": sorted(encode(list(x)), key=repr)}
        case dict():
            return {"dict": [encode(list(pair)) for pair in x.items()]}
        case Fraction() | Decimal():
            return {"fraction": list(x.as_integer_ratio())}
    return {"unsaved": getattr(x, "__name__", type(x).__name__)}


def decode(x: Any, namespace: dict[str, Any]) -> Any:
    """Undo `encode`. A record's class must be in `namespace` or in this package: nothing is imported."""
    match x:
        case list():
            return [decode(item, namespace) for item in x]
        case {"array": entries, "dtype": str(dtype), "shape": list(shape)} if dtype in _DTYPES:
            return np.array(decode(entries, namespace), dtype=dtype).reshape([int(size) for size in shape])
        case {"tuple": list(items)}:
            return tuple(decode(items, namespace))
        case {"set": list(items)}:
            return set(decode(items, namespace))
        case {"dict": list(pairs)}:
            return dict(decode(pairs, namespace))
        case {"float": "inf" | "-inf" | "nan" as name}:
            return float(name)
        case {"complex": [int(real) | float(real), int(imag) | float(imag)]}:
            return complex(real, imag)
        case {"fraction": [int(p), int(q)]}:
            return Fraction(p, q)
        case {"record": str(name), "fields": dict(fields)}:
            return _record(name, {key: decode(item, namespace) for key, item in fields.items()}, namespace)
        case dict():
            raise ValueError(f"{x} does not describe a value that can be restored")
    return x


def _record(name: str, fields: dict[str, Any], namespace: dict[str, Any]) -> Any:
    ours = [vars(module) for key, module in list(sys.modules.items()) if key.startswith("mtmk_verify.")]
    for kind in (scope.get(name) for scope in [namespace, *ours]):
        if isinstance(kind, type) and is_record(kind) and set(_names(kind)) == set(fields):
            return kind(**fields) if issubclass(kind, tuple) else _fill(object.__new__(kind), fields)  # type: ignore[call-overload]
    raise ValueError(f"no record {name} has the fields {', '.join(fields)}")


def describe(x: Any) -> str:
    """An encoded value, for reading."""
    match x:
        case list():
            return f"[{', '.join(map(describe, x))}]"
        case {"array": items} | {"tuple": items} | {"set": items} | {"dict": items}:
            return describe(items)
        case {"fraction": [p, q]}:
            return f"{p}/{q}"
        case {"complex": [real, imag]}:
            return str(complex(real, imag))
        case {"record": name, "fields": fields}:
            return f"{name}({', '.join(f'{key}={describe(item)}' for key, item in fields.items())})"
        case int() if x and x % 10**9 == 0:
            return f"{Decimal(x).normalize(Context(MAX_PREC)):e}"
        case {"unsaved": name} | {"float": name}:
            return name
    return repr(x).removesuffix(".0")
