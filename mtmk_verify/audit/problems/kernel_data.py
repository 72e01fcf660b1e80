"""The Gram matrices and labels of one task, in each of the ways that trouble solvers."""

from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from scipy.spatial.distance import cdist

Labelled = tuple[list[np.ndarray], np.ndarray]
TWIN_SCALE = 1e3
DIFFERENCE = 5e-4  # between kernels that are nearly equal


@dataclass(frozen=True)
class TaskPlan:
    """One task to fill, with n rows and M kernels."""

    seed: int
    task: int
    n: int
    M: int

    def labels(self) -> np.ndarray:
        """Of both classes."""
        y = np.random.default_rng([self.seed, self.task]).choice([1.0, -1.0], self.n, p=[0.6, 0.4])
        y[:2] = [1, -1][: self.n]
        return y

    def inputs(self, y: np.ndarray, signals: tuple[float, ...] = (1.0, 0.7, 0.3, 0.0)) -> list[np.ndarray]:
        """Three columns for each kernel. The first is shifted by the label, times that kernel's signal."""
        noise = (
            np.random.default_rng([self.seed, self.task, 1 + m]).normal(size=(self.n, 3))
            for m in range(self.M)
        )
        return [(x + np.outer(y, [signal, 0, 0])).round(1) for x, signal in zip(noise, cycle(signals))]


def _conditioned(inputs: list[np.ndarray]) -> list[np.ndarray]:
    """Well-conditioned kernels whose diagonals differ."""
    grams = [0.8 * np.exp(-cdist(x, x, "sqeuclidean") / 6) + 0.2 * np.eye(len(x)) for x in inputs]
    return [(scale * gram).round(3) for scale, gram in zip(cycle([1, 2, 0.5, 1.5]), grams)]


def full_rank(plan: TaskPlan) -> Labelled:
    y = plan.labels()
    return _conditioned(plan.inputs(y)), y


def small(scale: float, plan: TaskPlan) -> Labelled:
    """Well conditioned, yet so small that any absolute jitter, floor or cap is a large change."""
    grams, y = full_rank(plan)
    return [scale * gram for gram in grams], y


def displaced(plan: TaskPlan) -> Labelled:
    """The first kernel helps until the second, a larger version of it, is in use."""
    (first, _, *rest), y = full_rank(plan)
    return [first, (1.8 * first + 0.2 * np.eye(plan.n)).round(3), *rest], y


def suppressor(plan: TaskPlan) -> Labelled:
    """The first kernel sees the label plus noise. The last sees that noise alone, so screening drops it."""
    y = plan.labels()
    first, *rest, _ = (x[:, 0] for x in plan.inputs(y, (0.0,)))
    noise = first - y * (first @ y) / plan.n
    features = [y + 1.5 * noise, *(0.3 * (x + y) for x in rest), 12 * noise]
    return [np.outer(u, u) for u in features], y


def low_rank(plan: TaskPlan) -> Labelled:
    y = plan.labels()
    return [x[:, :rank] @ x[:, :rank].T for rank, x in zip(cycle([1, 3, 2, 1]), plan.inputs(y))], y


def collinear(plan: TaskPlan) -> Labelled:
    y = plan.labels()
    x = plan.inputs(y)[0][:, :1]
    return [np.exp(-(0.5 + 0.1 * m) * (x - x.T) ** 2) for m in range(plan.M)], y


def nearly_equal(plan: TaskPlan) -> Labelled:
    """The kernels share a large part that is noise. Only their small differences tell the label."""
    y = plan.labels()
    inputs = plan.inputs(y, (0.0, 1.5, 1.0))
    common = inputs[0][:, 1:] @ inputs[0][:, 1:].T
    return [common + DIFFERENCE * np.outer(x[:, 0], x[:, 0]) for x in inputs], y


def degenerate(plan: TaskPlan) -> Labelled:
    """The last third of the rows repeats the first. The fifth kernel is zero in the first task only."""
    grams, y = full_rank(plan)
    rows = np.arange(plan.n) % (plan.n - plan.n // 3)
    gram = grams[0][np.ix_(rows, rows)]
    return [gram, 0 * gram, np.ones_like(gram), gram, 2 * grams[-1] * bool(plan.task)][: plan.M], y


def shared(plan: TaskPlan) -> Labelled:
    """Tasks 0 and 1 have the same Gram matrices, and the others share only the first."""
    common, _ = full_rank(replace(plan, task=0))
    own, y = full_rank(plan)
    return common if plan.task == 1 else [common[0], *own[1:]], y


def one_class(plan: TaskPlan) -> Labelled:
    grams, y = full_rank(replace(plan, n=1) if plan.task == 1 else plan)
    return grams, y if plan.task else -np.ones_like(y)


def rare_class(plan: TaskPlan) -> Labelled:
    y = np.where(np.arange(plan.n) < plan.n - 1 - plan.n // 24, -1.0, 1.0)
    return [x @ x.T + 1 for x in plan.inputs(y)], y


def scaled(plan: TaskPlan) -> Labelled:
    grams, y = full_rank(plan)
    return [scale * gram for scale, gram in zip(cycle([1e6, 1e-6, 1e6, 1]), grams)], y


def wide(plan: TaskPlan) -> Labelled:
    y, mixing = plan.labels(), np.cos(np.outer([1, 2, 3], np.arange(40)))
    features = [np.hstack([x + 3, x @ mixing / 3 + 1]) for x in plan.inputs(y)]
    return [u @ u.T for u in features], y


def _far_row(plan: TaskPlan, margin: float) -> Labelled:
    """One feature separates the classes, but for the third row, which has this margin."""
    y = plan.labels()
    first, *rest = plan.inputs(y)
    u = y * np.where(np.arange(plan.n) == 2, margin, 1 + np.abs(first[:, 1]))
    return [np.outer(u, u), *(_conditioned(rest) if margin > 0 else [x @ x.T for x in rest])], y


def separable(plan: TaskPlan) -> Labelled:
    """At the optimum the far row's margin passes 710, where exp overflows."""
    return _far_row(plan, 150)


def outlier(plan: TaskPlan) -> Labelled:
    """At the optimum the far row's margin is near −30, where solvers clip."""
    return _far_row(plan, -0.3 * plan.n)


def smooth(plan: TaskPlan) -> Labelled:
    """Eigenvalues that fall fast."""
    y = plan.labels()
    return [np.exp(-cdist(x[:, :2], x[:, :2], "sqeuclidean") / 30) for x in plan.inputs(y, (0.2,))], y


def twins(plan: TaskPlan) -> Labelled:
    """Pairs of nearly equal points with opposite labels, which only the smallest eigenvalues tell apart.

    A relative jitter or cut-off shows here at the best conditioning that can show it.
    """
    row = np.arange(plan.n)
    y, pair = (-1.0) ** row, row // 2
    closeness = [np.resize(np.roll([1e-5, 1e-6, 4e-6, 5e-8], m), plan.n)[pair] for m in range(plan.M)]
    return [TWIN_SCALE * (pair[:, None] == pair) * (1 + np.outer(y * c, y) / 2) for c in closeness], y


def additive(plan: TaskPlan) -> Labelled:
    """Each kernel has rank 2 and sees a little of the label, so that the optimum uses most of them."""
    y = plan.labels()
    return [x[:, :2] @ x[:, :2].T for x in plan.inputs(y, (0.15, 0.25, 0.2))], y


def drifting(plan: TaskPlan) -> Labelled:
    """The feature that tells the label changes along the rows, so that no batch stands for the rest."""
    y, row = plan.labels(), np.arange(plan.n)
    lateness = np.log2(plan.n / (plan.n - row)).astype(int).clip(max=5)  # halves of what is left
    signal = y[:, None] * np.eye(6)[lateness]
    features = [np.hstack([x, signal + 0.3 * signal.any(axis=0) * x[:, :1]]) for x in plan.inputs(y, (0.3,))]
    return [u @ u.T for u in features], y
