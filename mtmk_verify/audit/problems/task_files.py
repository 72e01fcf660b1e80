"""Multi-task problems as R and MATLAB write them, with any axis of length one added or dropped."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mtmk_verify import arrays
from mtmk_verify.audit.problems.families import Values
from mtmk_verify.audit.problems.shapes import listed, scalar
from mtmk_verify.errors import InputError
from mtmk_verify.solver.labels import signs


def conform(table: Values) -> Values:
    """`grams[t][m]` as matrices, `labels[t]` as ±1, any `weights[t]` as vectors, and the rest as scalars."""
    grams = table["grams"]
    if grams is None:
        raise InputError("grams must be a list of tasks.")
    by_row = {
        key: [_flat(task) for task in listed(table[key])] for key in ("labels", "weights") if key in table
    }
    rows = [len(y) for y in by_row["labels"]]
    if set(rows) == {1} and len(rows) > 1 and _stack(grams, len(rows)) is not None:  # the rows of one task
        by_row = {key: [[row for task in tasks for row in task]] for key, tasks in by_row.items()}
        rows = [len(rows)]
    if len(rows) == 1 and (only := _stack(grams, rows[0])) is not None:
        grams = [only]
    elif len(grams := listed(grams)) == len(rows):
        grams = [_stack(task, n) or listed(task) for task, n in zip(grams, rows)]
    values = {
        key: scalar(value, key, bool if key == "clip" else float)
        for key, value in table.items()
        if key not in (*by_row, "grams")
    }
    if "weights" in by_row:
        values["weights"] = [arrays.finite(w, f"weights[{t}]") for t, w in enumerate(by_row["weights"])]
    return {"grams": grams, "labels": signs([*by_row["labels"]]), **values}


def _flat(labels: object) -> Sequence[Any]:
    """A task's labels, from a scalar, a row or a column."""
    items = listed(labels)
    if len(items) == 1 and len(listed(items[0])) > 1:
        items = listed(items[0])
    return [listed(item)[0] if len(listed(item)) == 1 else item for item in items]


def _stack(value: object, n: int) -> list[np.ndarray] | None:
    """`value` as a list of n x n matrices, if that is what it holds."""
    with suppress(InputError):
        array = arrays.real(value, "grams")
        shape = array.squeeze().shape
        if n and array.size and (len(shape) <= 1 if n == 1 else shape[-2:] == (n, n) and len(shape) <= 3):
            return list(array.reshape(-1, n, n))
    return None
