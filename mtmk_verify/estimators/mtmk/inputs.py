"""The inputs that scikit-learn does not validate for us: task names, weights, folds and Gram matrices."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mtmk_verify import arrays
from mtmk_verify.errors import InputError, unknown


def take_tasks(X: ArrayLike, column: Hashable) -> tuple[ArrayLike, np.ndarray]:
    """X with zeros in its column of task names, so that the others keep their places; and the names."""
    frame = X.copy(deep=False) if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
    if isinstance(column, int | np.integer) and -frame.shape[1] <= column < frame.shape[1]:
        column = frame.columns[column]
    if column not in frame.columns:
        raise unknown("task_column", str(column), map(str, frame.columns))
    names, frame[column] = frame[column].to_numpy(), 0.0
    return frame, names


def row_names(names: ArrayLike, what: str, rows: int) -> np.ndarray:
    """One name for each row, none missing."""
    array = np.asarray(names)
    if array.shape != (rows,):
        hint = " To name a column of X, set task_column." if what == "tasks" and not array.ndim else ""
        raise InputError(f"`{what}` must name each of the {rows} rows, and has shape {array.shape}.{hint}")
    if (missing := pd.isna(np.asarray(names, dtype=object))).any():
        raise InputError(f"`{what}` has no name for row {missing.argmax()}.")
    return array


def row_numbers(part: ArrayLike, rows: int) -> np.ndarray:
    """One side of a fold, given as positions or as a mask."""
    try:
        return np.arange(rows)[np.asarray(part)] if np.size(part) else np.arange(0)
    except IndexError as error:
        raise InputError(f"A fold of `cv` must list positions among the {rows} rows: {error}.") from error


def row_weights(weights: ArrayLike | None, rows: int) -> np.ndarray:
    array = arrays.finite(1.0 if weights is None else weights, "sample_weight")
    array = np.full(rows, array) if not array.ndim else array
    arrays.require_shape(array, "sample_weight", (rows,))
    if (array < 0).any() or not array.any():
        raise InputError("sample_weight must not be negative, and must contain at least one non-zero number.")
    return array / array.max()


def stacked_grams(X: ArrayLike, fitted: tuple[int, int] | None = None) -> np.ndarray:
    """Precomputed kernels with shape (rows, training rows, kernels). The last two are `fitted`, if known."""
    grams = arrays.real(X, "The precomputed kernels")
    arrays.require_finite(grams, "The precomputed kernels")
    if grams.ndim == 2:
        layouts = [grams[:, :, None]]
    else:  # the kernels may also come first, as in a list of matrices
        layouts = [grams, np.moveaxis(grams, 0, -1)] if grams.ndim == 3 else []
    for layout in reversed(layouts) if isinstance(X, list | tuple) else layouts:
        if layout.size and layout.shape[1:] == (fitted or (len(layout), layout.shape[2])):
            return layout
    rows, (n, M) = "rows" if fitted else "n", fitted or ("n", "M")
    raise InputError(
        f"Precomputed kernels need a column for each training row: shape ({rows}, {n}) for one, and "
        f"({rows}, {n}, {M}) or a list of matrices for several. X has shape {grams.shape}."
    )
