"""Labels of any coding as ±1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify.errors import InputError


def signs(labels: list[ArrayLike]) -> list[np.ndarray]:
    """Of a task's two values the larger is +1. A lone value has the sign that it has in the other tasks."""
    tasks = [_classes(y, t) for t, y in enumerate(labels)]
    result = []
    for t, (classes, codes) in enumerate(tasks):
        if len(classes) == 1:
            (value,) = classes
            sides = {pair.index(value) for pair, _ in tasks if len(pair) == 2 and value in pair}
            if not sides and value in (-1, 0, 1):
                sides = {int(value == 1)}
            if len(sides) != 1:
                raise InputError(
                    f"Task {t} has one class only, {value!r}, and nothing says whether it is the positive "
                    "one. Give its labels as +1 or -1."
                )
            codes = codes + sides.pop()
        result.append(2.0 * codes - 1)
    return result


def _classes(labels: Any, t: int) -> tuple[list[Any], np.ndarray]:
    try:
        y = np.asarray(labels)
        # NumPy turns a NaN in a list of strings into the string "nan".
        values = set(labels if y.ndim == 1 and y.dtype.kind == "U" else y.ravel().tolist())
        missing = any(v is None or v != v or v in (np.inf, -np.inf) for v in values)
        classes = [] if missing else sorted(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"Task {t}: the labels are not a list of values of one type ({error}).") from error
    if y.ndim != 1:
        raise InputError(f"Task {t}: the labels have shape {y.shape}. Give one flat list for each task.")
    if missing:
        raise InputError(f"Task {t}: the labels hold NaN, inf or a missing value.")
    if not classes:
        raise InputError(f"Task {t} is empty: it has no labels.")
    if len(classes) > 2:
        raise InputError(f"Task {t} has {len(classes)} label values, such as {classes[:3]}; two are allowed.")
    return classes, y != classes[0]
