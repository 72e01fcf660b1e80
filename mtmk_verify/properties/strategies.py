"""Strategies for kernel-learning lemmas. Wherever a size is asked for, a strategy of sizes will do."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Concatenate, ParamSpec

import numpy as np
from hypothesis import strategies as st
from hypothesis.internal.conjecture.data import ConjectureData as Source
from hypothesis.strategies import SearchStrategy

from mtmk_verify.errors import InputError
from mtmk_verify.solver import kernels as pool

Size = int | SearchStrategy[int]
_GRID = 2**12  # the entries of a factor are multiples of 1 / _GRID, so that its Gram matrix has no rounding
_SMALL, _FEW, _SAMPLES = st.integers(1, 4), st.integers(1, 3), st.integers(2, 4)
Parameters = ParamSpec("Parameters")


class _Drawn(SearchStrategy[Any]):
    def __init__(self, build: Callable[[Source], Any]) -> None:
        super().__init__()
        self.build = build

    def do_draw(self, data: Source) -> Any:
        return self.build(data)


def _strategy(build: Callable[Concatenate[Source, Parameters], Any]) -> Callable[Parameters, _Drawn]:
    """Like st.composite, but numbers come straight from the source of choices, several times faster."""

    @functools.wraps(build, ("__name__", "__doc__"))
    def strategy(*args: Parameters.args, **kwargs: Parameters.kwargs) -> _Drawn:
        return _Drawn(lambda source: build(source, *args, **kwargs))

    return functools.lru_cache(1024)(strategy)  # type: ignore[return-value]


def _size(source: Source, size: Size) -> int:
    return source.draw(size) if isinstance(size, SearchStrategy) else size


@functools.cache
def size(name: str, low: int = 1, high: int = 4) -> SearchStrategy[int]:
    """A dimension that has one value wherever `name` is used within a case."""
    return st.shared(st.integers(low, high), key=name)


@functools.lru_cache(1024, typed=True)
def scales(low: float = 1e-3, high: float = 1e3, integers: bool = False) -> SearchStrategy[Any]:
    """Positive numbers, spread evenly over their orders of magnitude."""
    if not 0 < low <= high < math.inf:
        raise InputError(f"scales needs 0 < low ≤ high < ∞, not {low} and {high}.")

    def number(exponent: float) -> float:
        x: Any = min(max(Fraction(f"{10**exponent:.6g}"), low), high)
        return round(x) if integers else float(x)

    return st.floats(math.log10(low), math.log10(high)).map(number)


@_strategy
def arrays(source: Source, shape: Size | tuple[Size, ...], low: float = -1.0, high: float = 1.0) -> Any:
    """Arrays of floats between `low` and `high`."""
    if not low <= high:
        raise InputError(f"arrays: low = {low} is above high = {high}.")
    sizes = [_size(source, each) for each in (shape if isinstance(shape, tuple) else (shape,))]
    entries = [source.draw_float(float(low), float(high), allow_nan=False) for _ in range(math.prod(sizes))]
    return np.array(entries, float).reshape(sizes)


@_strategy
def factors(source: Source, rows: Size = _SMALL, columns: Size = _SMALL) -> Any:
    """Matrices whose rows are generic, repeated, nearly collinear or badly scaled."""
    shape = _size(source, rows), _size(source, columns)
    kind = ["generic", "repeated", "collinear", "scaled"][source.draw_integer(0, 3)]
    matrix = arrays(shape).build(source)
    if kind == "repeated":
        matrix[-1:] = matrix[:1]
    elif kind == "collinear":
        matrix[1:] = matrix[:1] + matrix[1:] / 2 ** source.draw_integer(2, 11)
    matrix = np.round(matrix * _GRID) / _GRID + 0.0
    if kind == "scaled":
        matrix *= 2.0 ** np.array([source.draw_integer(-10, 10) for _ in matrix]).reshape(-1, 1)
    return matrix


@_strategy
def psd_matrices(source: Source, n: Size = _SMALL, definite: bool = False) -> Any:
    """Exactly positive semi-definite matrices of every rank, or positive definite ones."""
    n = _size(source, n)
    factor = factors(n, source.draw_integer(1, n)).build(source)
    gram = factor @ factor.T
    if definite:  # a power of two in proportion to each diagonal entry
        gram += np.diag(2.0 ** (np.frexp(np.diag(gram))[1] - source.draw_integer(0, 20)))
    return gram


@_strategy
def labels(source: Source, n: Size) -> Any:
    """Labels of ±1 in every balance and order. With two or more, both classes are present."""
    n = _size(source, n)
    positives = source.draw_integer(1, n - 1) if n > 1 else source.draw_integer(0, n)
    signs = [1.0] * positives + [-1.0] * (n - positives)
    return np.array([signs.pop(source.draw_integer(0, left - 1)) for left in range(n, 0, -1)])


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


@_strategy
def problems(source: Source, tasks: Size = _FEW, kernels: Size = _FEW, n: Size = _SAMPLES) -> Tasks:
    """Multi-task problems. Each task draws its own `n`."""
    count = _size(source, kernels)
    sizes = [_size(source, n) for _ in range(_size(source, tasks))]
    grams = [[psd_matrices(each).build(source) for _ in range(count)] for each in sizes]
    return Tasks(grams, [labels(each).build(source) for each in sizes])
