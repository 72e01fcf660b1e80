"""Users' values as arrays of real numbers, or an error that names what is wrong with them."""

from collections.abc import Sequence

import numpy as np

from mtmk_verify.errors import InputError


def finite(values: object, name: str, shape: Sequence[int | None] | None = None) -> np.ndarray:
    """`values` as finite float64 numbers. An array that is so already is returned itself, not a copy.

    Args:
        values: A number, an array, a data frame or nested lists.
        name: What the error calls them, at the start of a sentence: "The sample", "alpha[0]".
        shape: The shape that they must have, with None for an axis of any length.
    """
    array = real(values, name).astype(float, copy=False)
    if shape is not None:
        require_shape(array, name, shape)
    require_finite(array, name)
    return array


def real(values: object, name: str) -> np.ndarray:
    """`values` as floats, which may be NaN. An array of floats keeps its precision and is not copied."""
    try:
        if np.ma.is_masked(values):
            raise TypeError("some entries are masked")
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"the entries have type {array.dtype}")
        return array if array.dtype.kind == "f" else array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a dense rectangular array of real numbers ({error}).") from error


def require_shape(array: np.ndarray, name: str, shape: Sequence[int | None]) -> None:
    """Refuse an array of another shape. None stands for any length."""
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape)):
        wanted = str(tuple(shape)).replace("None", "any")
        raise InputError(f"{name} must have shape {wanted}, not shape {array.shape}.")


def require_finite(array: np.ndarray, name: str) -> None:
    """Refuse NaN and infinity, and say where the first is."""
    if not np.isfinite(array).all():
        where = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        entry = f"entry {where}, counting from 0," if where else "it"
        raise InputError(f"{name} must hold no NaN or infinity, but {entry} is {array[where]}.")
