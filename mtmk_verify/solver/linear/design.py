"""All factors of a problem as one linear map, from coefficients β to function values f.

β is one vector, task after task and within a task kernel after kernel; f is task after task.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise

import numpy as np

from mtmk_verify.solver.linear.factors import Factor


def _slices(lengths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


class Task:
    """The factors of one task side by side: Φ = [Φ_1 ... Φ_M], of shape (n, width)."""

    def __init__(self, factors: Sequence[Factor], n: int) -> None:
        self.factors, self.n = factors, n
        self.ranks = [factor.rank for factor in factors]
        self.blocks, self.width = _slices(self.ranks), sum(self.ranks)
        # Small factors are copied into one matrix, because calls cost more than their arithmetic.
        thin = self.width <= 64 * len(factors) and all(factor.index is None for factor in factors)
        self.small = n * self.width <= (8 if thin else 1) * min(2**12 * len(factors), 2**18)
        self.whole: tuple[Task, np.ndarray] | None = None

    def borrow(self, whole: "Task", keep: np.ndarray) -> None:
        """This is the part `keep` of `whole`. If it is a large part, use that matrix and copy nothing."""
        if whole.small and self.n * self.width > 2**16 and 3 * self.width > whole.width:
            self.small, self.whole = False, (whole, keep.repeat(whole.ranks))

    @cached_property
    def _stacked(self) -> np.ndarray:
        return np.concatenate([np.empty((0, self.n)), *(factor.rows().T for factor in self.factors)])

    @cached_property
    def spectrum(self) -> np.ndarray:
        """D² for orthogonal factors, where |f_m|_n = |Dβ_m|."""
        return np.concatenate([np.empty(0), *(np.asarray(factor.spectrum) for factor in self.factors)])

    @cached_property
    def exact(self) -> bool:
        """Whether all factors are the features themselves."""
        return all(factor.error is None for factor in self.factors)

    @cached_property
    def doubts(self) -> np.ndarray:
        """The factors' errors and their noise, of shape (2, M, n)."""
        none = np.zeros(self.n)
        pairs = ([none if d is None else d for d in (f.error, f.noise)] for f in self.factors)
        return np.array(list(zip(*pairs)))

    def functions(self, beta: np.ndarray) -> np.ndarray:
        """Row m is Φ_m β_m."""
        return np.array([factor.apply(beta[block]) for factor, block in zip(self.factors, self.blocks)])

    def columns(self, rows: slice = slice(None)) -> np.ndarray:
        """Φ' at the given rows."""
        if self.small:
            return self._stacked[:, rows]
        return np.concatenate([factor.rows(rows).T for factor in self.factors])

    def apply(self, beta: np.ndarray) -> np.ndarray:
        if self.small:
            return beta.dot(self._stacked)
        if self.whole:
            whole, at = self.whole
            padded = np.zeros(whole.width)
            padded[at] = beta
            return whole.apply(padded)
        f = np.zeros(self.n)
        for factor, block in zip(self.factors, self.blocks):
            if np.count_nonzero(part := beta[block]):
                f += factor.apply(part)
        return f

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        if self.small:
            return self._stacked.dot(u)
        if self.whole:
            whole, at = self.whole
            return whole.adjoint(u)[at]
        return np.concatenate([factor.adjoint(u) for factor in self.factors])


class Design:
    """The map, with the labels as ±1 and the weights of the rows, which sum to 1 in each task."""

    def __init__(
        self, factors: Sequence[Sequence[Factor]], labels: Sequence[np.ndarray], shares: Sequence[np.ndarray]
    ) -> None:
        self.labels, self.shares, self.n_kernels = labels, shares, len(factors[0])
        keys = [(tuple(row), len(y)) for row, y in zip(factors, labels)]
        distinct = {key: Task(*key) for key in set(keys)}
        self.tasks = [distinct[key] for key in keys]
        sizes = [task.n for task in self.tasks]
        self.rows, self.coordinates = _slices(sizes), _slices([task.width for task in self.tasks])
        self.y, self.weight = np.concatenate(labels), np.concatenate(shares)
        kernels = np.arange(self.n_kernels)
        self.kernel = np.concatenate([kernels.repeat(task.ranks) for task in self.tasks])  # of a coordinate
        self._recent: dict[tuple[int, ...], Design] = {}

    def apply(self, beta: np.ndarray) -> np.ndarray:
        return np.concatenate([task.apply(beta[at]) for task, at in zip(self.tasks, self.coordinates)])

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        return np.concatenate([task.adjoint(u[at]) for task, at in zip(self.tasks, self.rows)])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each kernel, the sum of `values` over its coordinates in all tasks."""
        return np.bincount(self.kernel, values, self.n_kernels).astype(float, copy=False)

    def norms(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.sums(values * values))

    def select(self, keep: np.ndarray) -> "Design":
        """The design of the kernels marked in `keep`. Its coordinates here are `keep[self.kernel]`."""
        if keep.all():
            return self
        kept = tuple(keep.nonzero()[0].tolist())
        recent = self._recent  # a solver asks for the same few again and again
        if (design := recent.get(kept)) is None:
            design = Design(
                [[task.factors[m] for m in kept] for task in self.tasks], self.labels, self.shares
            )
            for part, whole in zip(design.tasks, self.tasks):
                part.borrow(whole, keep)
            self._recent = dict([*recent.items()][-2:]) | {kept: design}
        return design

    @cached_property
    def orthogonal(self) -> "Design":
        """The same problem, in coordinates where |f_m|_n = |Dβ_m| for a diagonal D."""
        rotated = cache(lambda factor, weight: factor.orthogonal(np.frombuffer(weight)))
        rows = zip(self.tasks, (weight.tobytes() for weight in self.shares))
        return Design(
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
        return Design(rows, self.labels, self.shares)

    def alpha(self, beta: np.ndarray, active: np.ndarray, exact: bool) -> list[np.ndarray]:
        """For each task, α with Φ'α = β: in the active kernels whose factors are exact, or in the others."""
        alpha = [np.zeros((self.n_kernels, task.n)) for task in self.tasks]
        for task, at, a in zip(self.tasks, self.coordinates, alpha):
            for m in active.nonzero()[0].tolist():
                if task.ranks[m] and (task.factors[m].error is None) == exact:
                    a[m] = task.factors[m].alpha(beta[at][task.blocks[m]])
        return alpha

    @cached_property
    def tall(self) -> bool:
        """Whether every task has so many rows and features that conjugate gradients are worth a try."""
        return all(t.n >= 512 and t.width >= 128 and 2 * max(t.ranks) <= t.n for t in self.tasks)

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
