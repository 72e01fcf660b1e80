"""All factors of a problem as one linear map, from coefficients β to function values f.

β is one vector, task after task and within a task kernel after kernel; f is task after task.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from mtmk_verify.solver.linear.factors import Factor
from mtmk_verify.solver.linear.tasks import Task, arrange, slices

TALL = 512  # rows
FEW = 8  # kernels
RECENT = 4  # selections that are kept, because a solver asks for the same few again and again
SKIPPED = 2**16  # entries of unused factors that are worth a selection to avoid


class Design:
    """The map, with each task's labels as ±1 and its rows' shares of the weight, which sum to 1."""

    def __init__(
        self, tasks: Sequence[Task], labels: Sequence[np.ndarray], shares: Sequence[np.ndarray]
    ) -> None:
        self.tasks, self.labels, self.shares, self.n_kernels = tasks, labels, shares, len(tasks[0].factors)
        self.rows, self.coordinates = slices([t.n for t in tasks]), slices([t.width for t in tasks])
        self.y, self.weight = np.concatenate(labels), np.concatenate(shares)
        kernels = np.arange(self.n_kernels)
        self.kernel = np.concatenate([kernels.repeat(task.ranks) for task in tasks])  # of a coordinate
        self._entries = sum(task.n * np.array(task.ranks) for task in tasks)  # of each kernel
        self._recent: dict[bytes, Design] = {}

    @classmethod
    def of(
        cls, grid: Sequence[Sequence[Factor]], labels: Sequence[np.ndarray], shares: Sequence[np.ndarray]
    ) -> "Design":
        """The design of the factors `grid[t][m]`. Tasks with the same factors share one layout."""
        arranged = cache(arrange)
        return cls([arranged(tuple(row), len(y)) for row, y in zip(grid, labels)], labels, shares)

    def apply(self, beta: np.ndarray, active: np.ndarray | None = None) -> np.ndarray:
        """Φβ. `active` may mark the kernels outside which β is zero."""
        if active is not None and self.entries(~active) > SKIPPED:
            return self.select(active).apply(beta[active[self.kernel]])
        return np.concatenate([task.apply(beta[at]) for task, at in zip(self.tasks, self.coordinates)])

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        return np.concatenate([task.adjoint(u[at]) for task, at in zip(self.tasks, self.rows)])

    def entries(self, kernels: np.ndarray) -> int:
        """The number of entries of Φ in the marked kernels."""
        return int(np.dot(self._entries, kernels))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each kernel, the sum of `values` over its coordinates in all tasks."""
        return np.bincount(self.kernel, values, self.n_kernels).astype(float, copy=False)

    def norms(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.sums(values * values))

    def select(self, keep: np.ndarray) -> "Design":
        """The design of the kernels marked in `keep`. Its coordinates here are `keep[self.kernel]`."""
        if keep.all():
            return self
        recent, key = self._recent, keep.tobytes()  # replaced and never changed, so threads can share it
        if (design := recent.get(key)) is None:
            parts = {task: task.select(keep) for task in set(self.tasks)}
            design = Design([parts[task] for task in self.tasks], self.labels, self.shares)
            self._recent = dict([*recent.items(), (key, design)][-RECENT:])
        return design

    @cached_property
    def orthogonal(self) -> "Design":
        """The same problem, in coordinates where |f_m|_n = |Dβ_m| for a diagonal D."""
        rotated = cache(lambda factor, weight: factor.orthogonal(np.frombuffer(weight)))
        rows = zip(self.tasks, (weight.tobytes() for weight in self.shares))
        return Design.of(
            [[rotated(f, key) for f in task.factors] for task, key in rows], self.labels, self.shares
        )

    @cached_property
    def spectrum(self) -> np.ndarray:
        return np.concatenate([task.spectrum for task in self.tasks])

    @cached_property
    def exact(self) -> bool:
        return all(task.exact for task in self.tasks)

    def times(self, scales: np.ndarray) -> "Design":
        """The design with Φ_m multiplied by `scales[m]`."""
        scaled = cache(Factor.times)
        rows = [[scaled(factor, c) for factor, c in zip(task.factors, scales)] for task in self.tasks]
        return Design.of(rows, self.labels, self.shares)

    def alpha(
        self, beta: np.ndarray, active: np.ndarray, others: Sequence[np.ndarray] = (), *, exact: bool
    ) -> list[np.ndarray]:
        """For each task, α with Φ'α = β: for the exact or the inexact factors, and `others` elsewhere."""
        alpha = [a.copy() for a in others] or [np.zeros((self.n_kernels, task.n)) for task in self.tasks]
        kernels = active.nonzero()[0].tolist()
        for task, at, a in zip(self.tasks, self.coordinates, alpha):
            for m in kernels:
                if task.ranks[m] and ((factor := task.factors[m]).error is None) == exact:
                    a[m] = factor.alpha(beta[at][task.blocks[m]])
        return alpha

    def suits_diagonal(self, rotated: bool) -> bool:
        """Whether to try the diagonal as a preconditioner. For a few kernels, a sample of rows is better.

        It needs orthogonal factors, so it pays from fewer rows on if they must be `rotated` anyway.
        """
        rows = TALL // 2 if rotated else TALL
        return all(t.tall(rows) and not (self.n_kernels <= FEW and t.towering) for t in self.tasks)

    def weights(self, beta: np.ndarray) -> list[list[np.ndarray]]:
        """β as `[t][m]` weights on the factors as they were before any rotation."""
        return [
            [factor.weights(beta[at][block]) for factor, block in zip(task.factors, task.blocks)]
            for task, at in zip(self.tasks, self.coordinates)
        ]

    def beta(self, weights: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
        """The inverse of `weights`."""
        pairs = (pair for task, row in zip(self.tasks, weights) for pair in zip(task.factors, row))
        return np.concatenate([w if f.rotation is None else w.dot(f.rotation) for f, w in pairs])
