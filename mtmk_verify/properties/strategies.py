"""Strategies for kernel-learning lemmas. Wherever a size is asked for, a strategy of sizes will do."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn, SearchStrategy

from mtmk_verify.solver import kernels as pool

Size = int | SearchStrategy[int]
_GRID = 2**12  # the entries of a factor are multiples of 1 / _GRID, so that its Gram matrix has no rounding
_SMALL = st.integers(1, 4)


def _size(draw: DrawFn, size: Size) -> int:
    return draw(size) if isinstance(size, SearchStrategy) else size


def size(name: str, low: int = 1, high: int = 4) -> SearchStrategy[int]:
    """A dimension that has one value wherever `name` is used within a case."""
    return st.shared(st.integers(low, high), key=name)


def scales(low: float = 1e-3, high: float = 1e3, integers: bool = False) -> SearchStrategy[Any]:
    """Positive numbers, spread evenly over their orders of magnitude."""

    def number(exponent: float) -> float:
        x = min(max(float(f"{10**exponent:.6g}"), low), high)
        return round(x) if integers else float(x)

    return st.floats(math.log10(low), math.log10(high)).map(number)


@st.composite
def arrays(draw: DrawFn, shape: Size | tuple[Size, ...], low: float = -1.0, high: float = 1.0) -> Any:
    """Arrays of floats between `low` and `high`."""
    sizes = [_size(draw, each) for each in (shape if isinstance(shape, tuple) else (shape,))]
    entry = st.floats(low, high)
    return np.array([draw(entry) for _ in range(math.prod(sizes))], float).reshape(sizes)


@st.composite
def factors(draw: DrawFn, rows: Size = _SMALL, columns: Size = _SMALL) -> Any:
    """Matrices whose rows are generic, repeated, nearly collinear or badly scaled."""
    shape = _size(draw, rows), _size(draw, columns)
    kind = draw(st.sampled_from(["generic", "repeated", "collinear", "scaled"]))
    matrix = draw(arrays(shape))
    if kind == "repeated":
        matrix[-1:] = matrix[:1]
    elif kind == "collinear":
        matrix[1:] = matrix[:1] + matrix[1:] / 2 ** draw(st.integers(2, 11))
    matrix = np.round(matrix * _GRID) / _GRID + 0.0
    if kind == "scaled":
        matrix *= 2.0 ** np.array([[draw(st.integers(-10, 10))] for _ in matrix]).reshape(-1, 1)
    return matrix


@st.composite
def psd_matrices(draw: DrawFn, n: Size = _SMALL, definite: bool = False) -> Any:
    """Exactly positive semi-definite matrices of every rank, or positive definite ones."""
    n = _size(draw, n)
    factor = draw(factors(n, st.integers(1, n)))
    gram = factor @ factor.T
    if definite:  # a power of two in proportion to each diagonal entry
        gram += np.diag(2.0 ** (np.frexp(np.diag(gram))[1] - draw(st.integers(0, 20))))
    return gram


@st.composite
def labels(draw: DrawFn, n: Size) -> Any:
    """Labels of ±1 in every balance. With two or more, both classes are present."""
    n = _size(draw, n)
    positives = draw(st.integers(1, n - 1) if n > 1 else st.integers(0, n))
    return np.where(np.array(draw(st.permutations(range(n)))) < positives, 1.0, -1.0)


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


@st.composite
def problems(
    draw: DrawFn,
    tasks: Size = st.integers(1, 3),
    kernels: Size = st.integers(1, 3),
    n: Size = st.integers(2, 4),
) -> Tasks:
    """Multi-task problems. Each task draws its own `n`."""
    count = _size(draw, kernels)
    sizes = [_size(draw, n) for _ in range(_size(draw, tasks))]
    return Tasks(
        [[draw(psd_matrices(n)) for _ in range(count)] for n in sizes], [draw(labels(n)) for n in sizes]
    )
