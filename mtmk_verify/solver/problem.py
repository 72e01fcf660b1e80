"""The data of a multi-task multi-kernel problem, validated and factored once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from mtmk_verify.errors import InputError
from mtmk_verify.solver.kernels import KernelFunction
from mtmk_verify.solver.labels import signs
from mtmk_verify.solver.linear import factors
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.factors import Factor
from mtmk_verify.solver.linear.threads import blas_threads


class Problem:
    """T binary tasks and M kernels: `grams[t][m]` is n_t x n_t, and `labels[t]` has n_t entries.

    Eigenvalues at the level of rounding count as zero; `clip=True` sets really negative ones to zero too.
    Tasks that are given the same array share its factor.
    """

    inputs: Sequence[np.ndarray] = ()  # these three are set by from_data
    kernels: Sequence[KernelFunction] = ()
    scales: Sequence[float] = ()

    def __init__(self, grams: Any, labels: Any, *, clip: bool = False) -> None:
        rows, y = _tasks(grams, labels)
        sizes = {id(gram): len(y_t) ** 2 for row, y_t in zip(rows, y) for gram in row}.values()
        factors.require_dense(sum(sizes) + 3 * max(sizes))
        self._design = Design(_factor(rows, y, lambda gram, n: factors.from_gram(gram, n, clip)), y)

    @classmethod
    def from_features(cls, features: Any, labels: Any) -> "Problem":
        """`features[t][m]` is an n_t x r array F, or a `Lookup`, for the kernel FF'. It is not copied."""
        rows, y = _tasks(features, labels)
        problem = cls.__new__(cls)
        problem._design = Design(_factor(rows, y, factors.from_features), y)
        return problem

    @classmethod
    def from_data(
        cls,
        inputs: Any,
        labels: Any,
        kernels: Sequence[KernelFunction],
        *,
        normalize: bool = True,
        clip: bool = False,
    ) -> "Problem":
        """`inputs[t]` is n_t x p. `normalize` divides each kernel by its largest k(x, x) in the data."""
        problem = cls.__new__(cls)
        problem.inputs, problem.kernels = points(inputs), _listed(kernels, "The kernels")
        if not all(map(callable, problem.kernels)):
            raise InputError("Each kernel must be a function k(X, Y), such as kernels.Gaussian(1.0).")
        pools = {id(X): [(kernel, X) for kernel in problem.kernels] for X in problem.inputs}
        rows, y = _tasks([pools[id(X)] for X in problem.inputs], labels)
        for t, (X, y_t) in enumerate(zip(problem.inputs, y)):
            if len(X) != len(y_t):
                raise InputError(f"Task {t} has {len(X)} rows of inputs and {len(y_t)} labels.")
        grid = _factor(rows, y, lambda pair, _: factors.from_kernel(pair[0], pair[1], clip))
        problem.scales, scaled = [], dict[Factor, Factor]()
        for column in map(set, zip(*grid)):
            largest = max(np.einsum("ij,ij->i", f.table, f.table).max() for f in column)
            problem.scales.append(scale := largest if normalize and largest else 1.0)
            scaled |= {f: replace(f, table=np.divide(f.table, scale**0.5, out=f.table)) for f in column}
        problem._design = Design([[scaled[f] for f in row] for row in grid], y)
        return problem

    @property
    def labels(self) -> Sequence[np.ndarray]:
        """As ±1."""
        return self._design.labels

    @property
    def sizes(self) -> list[int]:
        return [len(y) for y in self.labels]

    @property
    def n_tasks(self) -> int:
        return len(self.labels)

    @property
    def n_kernels(self) -> int:
        return self._design.n_kernels

    def design(self, orthogonal: bool = False) -> Design:
        return self._design.orthogonal if orthogonal else self._design

    def subset(self, tasks: Sequence[int] | None = None, kernels: Sequence[int] | None = None) -> "Problem":
        """The problem of some tasks and kernels, with nothing factored again."""

        def pick(items: Sequence[Any], indices: Sequence[int] | None) -> Sequence[Any]:
            if indices is None or not items:
                return items
            if not len(indices) or not all(0 <= i < len(items) for i in indices):
                raise InputError(f"A subset needs indices from 0 to {len(items) - 1}, not {indices}.")
            return [items[i] for i in indices]

        problem = copy(self)
        rows = [pick(task.factors, kernels) for task in pick(self._design.tasks, tasks)]
        problem._design = Design(rows, pick(self.labels, tasks))
        problem.inputs = pick(self.inputs, tasks)
        problem.kernels, problem.scales = pick(self.kernels, kernels), pick(self.scales, kernels)
        return problem

    def weights(self, alpha: Any) -> list[list[np.ndarray]]:
        """Anybody's coefficients `alpha[t][m]` as weights Φ'α on the factors."""
        alpha = _listed(alpha, "alpha")
        if len(alpha) != self.n_tasks:
            raise InputError(f"alpha has {len(alpha)} tasks, and the problem has {self.n_tasks}.")
        weights = []
        for t, (task, values) in enumerate(zip(self._design.tasks, alpha)):
            with _naming(f"alpha for task {t}"):
                array = factors.real_array(values).astype(float)
                if array.shape != (self.n_kernels, task.n):
                    raise InputError(f"it has shape {array.shape}, not {(self.n_kernels, task.n)}.")
                factors.require_finite(array)
            weights.append([factor.adjoint(a) for factor, a in zip(task.factors, array)])
        return weights


def points(inputs: Any) -> list[np.ndarray]:
    """A copy of each task's points as a matrix. Tasks that were given one array still share one."""
    inputs, copies = _listed(inputs, "The inputs"), {}
    for t, values in enumerate(inputs):
        if id(values) not in copies:
            with _naming(f"The inputs of task {t}"):
                X = factors.real_array(values).astype(float)
                if X.ndim != 2:
                    raise InputError(f"they have shape {X.shape}. Give one n x p matrix for each task.")
                factors.require_finite(X)
            copies[id(values)] = X
    return [copies[id(values)] for values in inputs]


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _listed(items: Any, name: str) -> list[Any]:
    if not np.iterable(items) or isinstance(items, str | dict):
        raise InputError(f"{name} must be a list, not {type(items).__name__}.")
    return list(items)


def _tasks(grid: Any, labels: Any) -> tuple[list[list[Any]], list[np.ndarray]]:
    rows = [_listed(row, f"The kernels of task {t}") for t, row in enumerate(_listed(grid, "The tasks"))]
    y = signs(_listed(labels, "The labels"))
    if not rows or len(rows) != len(y):
        raise InputError(f"There are kernels for {len(rows)} tasks and labels for {len(y)}.")
    for t, row in enumerate(rows):
        if not row:
            raise InputError(f"Task {t} has no kernels.")
        if len(row) != len(rows[0]):
            raise InputError(f"Task {t} has {len(row)} kernels, and task 0 has {len(rows[0])}.")
    return rows, y


def _factor(
    rows: list[list[Any]], labels: list[np.ndarray], make: Callable[[Any, int], Factor]
) -> list[list[Factor]]:
    made = {}
    with blas_threads(max(map(len, labels))):
        for t, (row, y) in enumerate(zip(rows, labels)):
            for m, item in enumerate(row):
                if (id(item), len(y)) not in made:
                    with _naming(f"In task {t}, kernel {m}"):
                        made[id(item), len(y)] = make(item, len(y))
    return [[made[id(item), len(y)] for item in row] for row, y in zip(rows, labels)]
