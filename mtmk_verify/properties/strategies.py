"""Strategies for kernel-learning lemmas. Wherever a size is asked for, a strategy of sizes will do."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn, SearchStrategy

from mtmk_verify.errors import InputError
from mtmk_verify.properties.search.adapter import named
from mtmk_verify.solver import kernels as pool

__all__ = ["arrays", "factors", "kernels", "labels", "problems", "psd_matrices", "scales", "size"]
Size = int | SearchStrategy[int]
_SMALL, _FEW, _SAMPLES = st.integers(1, 4), st.integers(1, 3), st.integers(2, 4)
_KINDS = st.sampled_from(["generic", "repeated", "collinear", "scaled"])
_CLOSENESS, _EXPONENT, _SHIFT = st.integers(2, 11), st.integers(-10, 10), st.integers(0, 20)
_integers = functools.lru_cache(1024)(st.integers)


def sizes(draw: DrawFn, shape: Size | tuple[Size, ...]) -> tuple[int, ...]:
    each = shape if isinstance(shape, tuple) else (shape,)
    return tuple(draw(size) if isinstance(size, SearchStrategy) else size for size in each)


@functools.cache
def size(name: str, low: int = 1, high: int = 4) -> SearchStrategy[int]:
    """A dimension that has one value wherever `name` is used within a case.

    Args:
        name: Its name, such as "n".
        low: Its least value.
        high: Its largest value.
    """
    return st.shared(st.integers(low, high), key=name)


@named
def scales(draw: DrawFn, low: float = 1e-3, high: float = 1e3, integers: bool = False) -> Any:
    """Positive numbers, spread evenly over their orders of magnitude.

    Args:
        low: The least, above zero.
        high: The largest.
        integers: Whether to draw whole numbers only.
    """
    low, high = scale_range(low, high, integers)
    x = 10 ** draw(st.floats(math.log10(low), math.log10(high)))
    return min(max(round(x) if integers else x, low), high)


def scale_range(low: float, high: float, integers: bool) -> tuple[Any, Any]:
    if not 0 < low <= high < math.inf:
        raise InputError(f"scales needs 0 < low ≤ high < ∞, not {low} and {high}.")
    return (math.ceil(low), math.floor(high)) if integers else (float(low), float(high))


@named
def arrays(draw: DrawFn, shape: Size | tuple[Size, ...], low: float = -1.0, high: float = 1.0) -> Any:
    """Arrays of floats.

    Args:
        shape: A length, or a tuple of them.
        low: The least entry.
        high: The largest entry.
    """
    lengths, entry = sizes(draw, shape), st.floats(low, high, allow_nan=False, allow_infinity=False)
    return np.array([draw(entry) for _ in range(math.prod(lengths))], float).reshape(lengths)


@named
def factors(draw: DrawFn, rows: Size = _SMALL, columns: Size = _SMALL) -> Any:
    """Matrices whose rows are generic, repeated, nearly collinear or badly scaled.

    Their entries have so few bits that `F @ F.T` is computed with no rounding.

    Args:
        rows: The number of rows.
        columns: The number of columns.
    """
    shape, kind = sizes(draw, (rows, columns)), draw(_KINDS)
    matrix = draw(arrays(shape))
    if kind == "repeated":
        matrix[-1:] = matrix[:1]
    elif kind == "collinear":
        matrix[1:] = matrix[:1] + matrix[1:] / 2 ** draw(_CLOSENESS)
    grid = 2.0 ** ((50 - shape[1].bit_length()) // 2)
    matrix = np.round(matrix * grid) / grid + 0.0
    if kind == "scaled":
        matrix *= 2.0 ** np.array([draw(_EXPONENT) for _ in matrix]).reshape(-1, 1)
    return matrix


@named
def psd_matrices(draw: DrawFn, n: Size = _SMALL, definite: bool = False) -> Any:
    """Exactly positive semi-definite matrices of every rank.

    Args:
        n: The number of rows.
        definite: Whether they must be positive definite.
    """
    (n,) = sizes(draw, n)
    factor = draw(factors(n, draw(_integers(1, n))))
    gram = factor @ factor.T
    if definite:  # a power of two in proportion to each diagonal entry, so the sum is exact or rounds up
        gram += np.diag(2.0 ** (np.frexp(np.diag(gram))[1] - draw(_SHIFT)))
    return gram


@named
def labels(draw: DrawFn, n: Size) -> Any:
    """Labels of ±1 in every balance and order. With two or more, both classes are present.

    Args:
        n: How many.
    """
    (n,) = sizes(draw, n)
    positives = draw(_integers(1, n - 1) if n > 1 else _integers(0, n))
    signs = [1.0] * positives + [-1.0] * (n - positives)
    return np.array([signs.pop(draw(_integers(0, left - 1))) for left in range(n, 0, -1)])


def kernels() -> SearchStrategy[Any]:
    """Positive semi-definite kernels: `kernel(X, Y)` is the matrix of their values on the rows."""
    return st.one_of(
        st.just(pool.Linear()),
        scales(1e-2, 1e2).map(pool.Gaussian),
        st.integers(1, 3).map(pool.Polynomial),
        st.just(pool.Constant()),
    )


@dataclass(frozen=True)
class Tasks:
    """The arguments of `mv.Problem`."""

    grams: list[list[Any]]
    labels: list[Any]


@named
def problems(draw: DrawFn, tasks: Size = _FEW, kernels: Size = _FEW, n: Size = _SAMPLES) -> Tasks:
    """Multi-task problems.

    Args:
        tasks: The number of tasks.
        kernels: The number of kernels.
        n: The number of samples. Each task draws its own.
    """
    count, task_count = sizes(draw, (kernels, tasks))
    lengths = sizes(draw, (n,) * task_count)
    grams = [[draw(psd_matrices(each)) for _ in range(count)] for each in lengths]
    return Tasks(grams, [draw(labels(each)) for each in lengths])
