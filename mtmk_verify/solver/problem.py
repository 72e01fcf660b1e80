"""The data of a multi-task multi-kernel problem, validated and factored once."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify import arrays
from mtmk_verify.errors import InputError, within_memory
from mtmk_verify.solver.kernels import KernelFunction
from mtmk_verify.solver.labels import signs
from mtmk_verify.solver.linear import factoring
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.factors import Factor, Lookup
from mtmk_verify.solver.linear.threads import blas_threads

Item = TypeVar("Item")
ByTask = Iterable[ArrayLike]  # one array for each task


class Problem:
    """T binary tasks that share M kernels. Task t has n_t rows.

    Tasks that are given the same array object share its factor.

    Args:
        grams: `grams[t][m]` is the n_t x n_t Gram matrix of kernel m on task t.
        labels: `labels[t]` has n_t entries of any two values. The larger in sort order is +1.
        weights: `weights[t]` has a weight of at least 0 for each row. A weight of 2 counts the row
            twice, in the loss and in the empirical norm, and 0 leaves it out. Only a task's ratios matter.
        clip: Whether to set clearly negative eigenvalues to zero. Otherwise they are an error.
    """

    inputs: Sequence[np.ndarray] = ()  # these three are set by from_data
    kernels: Sequence[KernelFunction] = ()
    scales: Sequence[float] = ()

    def __init__(
        self,
        grams: Iterable[Iterable[ArrayLike]],
        labels: ByTask,
        *,
        weights: ByTask | None = None,
        clip: bool = False,
    ) -> None:
        rows, y, shares = _tasks(grams, labels, weights)
        sizes = {id(gram): len(y_t) ** 2 for row, y_t in zip(rows, y) for gram in row}.values()
        factoring.require_dense(sum(sizes) + 3 * max(sizes))
        self._design = Design.of(
            _factor(rows, y, lambda gram, n: factoring.from_gram(gram, n, clip)), y, shares
        )

    @classmethod
    def from_features(
        cls,
        features: Iterable[Iterable[ArrayLike | Lookup]],
        labels: ByTask,
        *,
        weights: ByTask | None = None,
    ) -> "Problem":
        """The problem whose Gram matrices are FF', which are never formed.

        Args:
            features: `features[t][m]` is an n_t x r array F, or a `Lookup`. Arrays of float64 are kept
                and not copied, so leave them unchanged.
            labels: As for `Problem`.
            weights: As for `Problem`.
        """
        rows, y, shares = _tasks(features, labels, weights)
        problem = cls.__new__(cls)
        problem._design = Design.of(_factor(rows, y, factoring.from_features), y, shares)
        return problem

    @classmethod
    def from_data(
        cls,
        inputs: ByTask,
        labels: ByTask,
        kernels: Sequence[KernelFunction],
        *,
        weights: ByTask | None = None,
        normalize: bool = True,
        clip: bool = False,
    ) -> "Problem":
        """The problem of some kernels on each task's points. Its solutions can predict.

        Args:
            inputs: `inputs[t]` is an n_t x p matrix, with one point in each row.
            labels: As for `Problem`.
            kernels: Functions k(X, Y) that give a matrix, such as those of `mtmk_verify.kernels`.
            weights: As for `Problem`.
            normalize: Whether to divide each kernel by its largest k(x, x) in the data, kept in `scales`.
            clip: As for `Problem`.
        """
        problem = cls.__new__(cls)
        problem.inputs, problem.kernels = points(inputs), _listed(kernels, "The kernels")
        if not all(map(callable, problem.kernels)):
            raise InputError("Each kernel must be a function k(X, Y), such as kernels.Gaussian(1.0).")
        pools = {id(X): [(kernel, X) for kernel in problem.kernels] for X in problem.inputs}
        rows, y, shares = _tasks([pools[id(X)] for X in problem.inputs], labels, weights)
        for t, (X, y_t) in enumerate(zip(problem.inputs, y)):
            if len(X) != len(y_t):
                raise InputError(f"Task {t} has {len(X)} rows of inputs and {len(y_t)} labels.")
        grid = _factor(rows, y, lambda pair, _: factoring.from_kernel(pair[0], pair[1], clip))
        problem.scales = [_normalize(grid, m, shares) if normalize else 1.0 for m in range(len(grid[0]))]
        problem._design = Design.of(grid, y, shares)
        return problem

    @property
    def labels(self) -> Sequence[np.ndarray]:
        """Each task's labels, as ±1."""
        return self._design.labels

    @property
    def sizes(self) -> list[int]:
        """n_t for each task."""
        return [len(y) for y in self.labels]

    @property
    def n_tasks(self) -> int:
        """T."""
        return len(self.labels)

    @property
    def n_kernels(self) -> int:
        """M."""
        return self._design.n_kernels

    def design(self, orthogonal: bool = False) -> Design:
        return self._design.orthogonal if orthogonal else self._design

    def subset(self, tasks: Sequence[int] | None = None, kernels: Sequence[int] | None = None) -> "Problem":
        """The problem of some tasks and kernels, with nothing factored again.

        Args:
            tasks: The indices of the tasks to keep, or None for all.
            kernels: The indices of the kernels to keep, or None for all.
        """

        def pick(items: Sequence[Item], indices: Sequence[int] | None) -> Sequence[Item]:
            if indices is None or not items:
                return items
            if not len(indices) or not all(0 <= i < len(items) for i in indices):
                raise InputError(f"A subset needs indices from 0 to {len(items) - 1}, not {indices}.")
            return [items[i] for i in indices]

        problem = copy(self)
        rows = [pick(task.factors, kernels) for task in pick(self._design.tasks, tasks)]
        problem._design = Design.of(rows, pick(self.labels, tasks), pick(self._design.shares, tasks))
        problem.inputs = pick(self.inputs, tasks)
        problem.kernels, problem.scales = pick(self.kernels, kernels), pick(self.scales, kernels)
        return problem

    def read(self, alpha: ByTask) -> list[np.ndarray]:
        """Anybody's coefficients as arrays, or an `InputError`.

        Args:
            alpha: `alpha[t]` has shape (M, n_t).
        """
        alpha = _listed(alpha, "alpha")
        if len(alpha) != self.n_tasks:
            raise InputError(f"alpha has {len(alpha)} tasks, and the problem has {self.n_tasks}.")
        shapes = [(self.n_kernels, n) for n in self.sizes]
        return [arrays.finite(a, f"alpha for task {t}", shapes[t]) for t, a in enumerate(alpha)]

    def coef(self, alpha: ByTask) -> list[list[np.ndarray]]:
        """Anybody's coefficients as weights Φ'α on the columns of the factors.

        Args:
            alpha: `alpha[t]` has shape (M, n_t).
        """
        tasks = zip(self._design.tasks, self.read(alpha))
        return [[factor.adjoint(a) for factor, a in zip(task.factors, rows)] for task, rows in tasks]


def points(inputs: ByTask) -> list[np.ndarray]:
    """A copy of each task's points as a matrix. Tasks that were given one array still share one."""
    inputs, copies = _listed(inputs, "The inputs"), {}
    for t, values in enumerate(inputs):
        if id(values) not in copies:
            copies[id(values)] = arrays.finite(values, f"The inputs of task {t}", (None, None)).copy()
    return [copies[id(values)] for values in inputs]


def _listed(items: Iterable[Item], name: str) -> list[Item]:
    if not np.iterable(items) or isinstance(items, str | dict):
        raise InputError(f"{name} must be a list, not {type(items).__name__}.")
    return list(items)


def _tasks(
    grid: Iterable[Iterable[Item]], labels: ByTask, weights: ByTask | None
) -> tuple[list[list[Item]], list[np.ndarray], list[np.ndarray]]:
    """For each task its kernels, its labels as ±1, and its rows' weights with a sum of 1."""
    rows = [_listed(row, f"The kernels of task {t}") for t, row in enumerate(_listed(grid, "The tasks"))]
    y = signs(_listed(labels, "The labels"))
    if not rows or len(rows) != len(y):
        raise InputError(f"There are kernels for {len(rows)} tasks and labels for {len(y)}.")
    for t, row in enumerate(rows):
        if not row:
            raise InputError(f"Task {t} has no kernels.")
        if len(row) != len(rows[0]):
            raise InputError(f"Task {t} has {len(row)} kernels, and task 0 has {len(rows[0])}.")
    if weights is None:
        return rows, y, [np.full(len(y_t), 1 / len(y_t)) for y_t in y]
    if len(weights := _listed(weights, "The weights")) != len(y):
        raise InputError(f"Give one array of weights for each of the {len(y)} tasks, not {len(weights)}.")
    return rows, y, [_shares(w, len(y[t]), f"The weights of task {t}") for t, w in enumerate(weights)]


def _shares(weights: ArrayLike, n: int, name: str) -> np.ndarray:
    w = arrays.finite(weights, name, (n,))
    if w.min() < 0 or not w.any():
        raise InputError(
            f"{name} must be at least 0 and not all zero. They run from {w.min():g} to {w.max():g}."
        )
    w = w / w.max()  # so that the sum cannot overflow
    return w / w.sum()


def _factor(
    rows: list[list[Item]], labels: list[np.ndarray], make: Callable[[Item, int], Factor]
) -> list[list[Factor]]:
    """`make(item, n_t)` for each task and kernel, once for each distinct item."""
    made = {}
    with blas_threads(max(map(len, labels))), within_memory("The kernels", "Use fewer rows or kernels."):
        for t, (row, y) in enumerate(zip(rows, labels)):
            for m, item in enumerate(row):
                if (id(item), len(y)) not in made:
                    try:
                        made[id(item), len(y)] = make(item, len(y))
                    except InputError as error:
                        raise InputError(f"In task {t}, kernel {m}: {error}") from None
    return [[made[id(item), len(y)] for item in row] for row, y in zip(rows, labels)]


def _normalize(grid: list[list[Factor]], m: int, shares: Sequence[np.ndarray]) -> float:
    """Divide kernel m of the grid by its largest k(x, x) on a row that counts, and return that."""
    kernel = [row[m] for row in grid]
    largest = max(f.diagonal()[w > 0].max() for f, w in zip(kernel, shares)) or 1.0
    scaled = {factor: factor.times(largest**-0.5) for factor in set(kernel)}
    for row in grid:
        row[m] = scaled[row[m]]
    return float(largest)
