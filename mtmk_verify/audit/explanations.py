"""The problems that a wrong MTMK solver may be solving instead, and how well an answer solves each."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mtmk_verify.audit.mtmk import Alpha, MTMKCase
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.objective import residual, shrink


@dataclass(frozen=True)
class Reading:
    """β, read as the minimiser of Σ_i weight_i loss(y_i f_i) + Σ_m λ1 |Dβ_m| + λ2 |β_m| + λ3 |β_m|²."""

    case: MTMKCase
    alpha: Alpha
    design: Design  # orthogonal; it holds y, the weights, D² and the groups
    lambdas: np.ndarray  # 3 x groups
    beta: np.ndarray
    excused: np.ndarray | bool = False  # groups that need not be optimal

    @classmethod
    def of(cls, case: MTMKCase, alpha: Alpha) -> "Reading":
        """The answer as that of the right problem."""
        design = case.problem.design(orthogonal=True)
        lambdas = np.outer(case.arguments[2:], np.ones(design.n_kernels))
        return cls(case, alpha, design, lambdas, design.beta(case.problem.weights(alpha)))

    def altered(self, **parts: object) -> "Reading":
        design = copy(self.design)
        vars(design).update(parts)
        return replace(self, design=design)

    def times(self, *factors: float | np.ndarray) -> "Reading":
        return replace(self, lambdas=np.array([row * factor for row, factor in zip(self.lambdas, factors)]))

    @property
    def optimum(self) -> np.ndarray:
        """Our β for the right problem."""
        return self.design.beta(self.case.reference.coef)

    def pull(self) -> np.ndarray:
        """−∇loss(β)."""
        return self.design.adjoint(residual(self.design, self.design.apply(self.beta)))

    def curvature(self) -> np.ndarray:
        """For each group, a bound on the curvature of the loss."""
        d, right = self.design, self.case.problem.design(orthogonal=True)
        bound = np.full(d.n_kernels, 1e-150)
        np.maximum.at(bound, d.kernel, right.spectrum * np.mean(d.weight / right.weight) / 4)
        return bound

    def size(self) -> float:
        """β against the gradient that it balances; near zero for an answer that is all but zero."""
        return float(
            np.linalg.norm(self.curvature()[self.design.kernel] * self.beta) / np.linalg.norm(self.pull())
        )

    def misfit(self) -> float:
        """How far a proximal step on each group moves β, relative to the gradient; 0 at the minimiser."""
        d, pull, h = self.design, self.pull(), self.curvature()
        group, (a, b, c) = d.kernel, self.lambdas
        scaled = h[group] * self.beta
        z = scaled + pull
        if a.any():
            z = shrink(self.altered(spectrum=d.spectrum * a[group] ** 2).design, z, 1.0)
        kept = np.maximum(1 - b / np.maximum(d.norms(z), 1e-300), 0) / (1 + 2 * c / h)
        moves = np.where(self.excused, 0, d.norms(z * kept[group] - scaled))
        # A small β hardly moves under any large penalty, so the move must be small beside β too.
        return float(np.linalg.norm(moves) / np.linalg.norm(pull) / np.clip(self.size(), 1e-3, 1))

    def terms(self) -> np.ndarray:
        """β'∇ of the three penalty terms. At the minimiser they add up to β'pull."""
        d = self.design
        norms = d.norms(np.sqrt(d.spectrum) * self.beta), d.norms(self.beta), 2 * d.sums(self.beta**2)
        return (self.lambdas * norms).sum(axis=1)


def _tasks(r: Reading) -> np.ndarray:
    """The task of each coordinate."""
    return np.arange(len(r.design.tasks)).repeat([task.width for task in r.design.tasks])


def _sizes(r: Reading) -> np.ndarray:
    """n_t for each coordinate."""
    return np.array(r.case.problem.sizes)[_tasks(r)]


def _loss_weight(r: Reading, weight: float | np.ndarray) -> Reading:
    return r.altered(weight=weight * np.ones_like(r.design.y))


def _by_task(r: Reading) -> Reading:
    d, T = r.design, len(r.design.tasks)
    split = r.altered(kernel=d.kernel + d.n_kernels * _tasks(r), n_kernels=d.n_kernels * T)
    return replace(split, lambdas=np.tile(r.lambdas, T))


def _by_rank(cutoff: float, r: Reading) -> np.ndarray:
    """The size of each group, for a solver that drops eigenvalues below `cutoff` times the largest."""
    d, block = r.design, _by_task(r)
    return d.sums(1.0 * (d.spectrum > cutoff * 4 * block.curvature()[block.design.kernel]))


def _weighted(size: Callable[[Reading], np.ndarray | int], both: bool, r: Reading) -> Reading:
    weight = np.sqrt(size(r))
    return r.times(weight if both else 1, weight, 1)


def _stuck(r: Reading) -> Reading:
    d, (a, b, _) = r.design, r.lambdas
    below = d.norms(shrink(d, r.pull(), a[0])) < b
    return replace(r, excused=below & (d.norms(r.optimum) == 0))


_GROUP_SIZES: list[Callable[[Reading], np.ndarray | int]] = [
    lambda r: len(r.design.y),
    lambda r: len(r.design.tasks),
    *(partial(_by_rank, cutoff) for cutoff in (0, 1e-12, 1e-10, 1e-8)),
]
Explanation = tuple[str, Callable[[Reading], Reading]]  # the words follow "It seems to"
FIXED: list[Explanation] = [
    ("flip the labels, or the sign of f", lambda r: r.altered(y=-r.design.y)),
    (
        "use a summed loss, where each task's loss should be a mean over its rows",
        lambda r: _loss_weight(r, 1),
    ),
    (
        "take one mean of the loss over the rows of all tasks, where the tasks' means should be added",
        lambda r: _loss_weight(r, 1 / len(r.design.y)),
    ),
    (
        "take the mean over all tasks of their losses, where they should be added",
        lambda r: _loss_weight(r, r.design.weight / len(r.design.tasks)),
    ),
    ("ignore the λ1 term", lambda r: r.times(0, 1, 1)),
    ("ignore the λ2 term", lambda r: r.times(1, 0, 1)),
    ("ignore the λ3 term", lambda r: r.times(1, 1, 0)),
    ("form groups for each task, where a kernel's group should span all tasks", _by_task),
    (
        "use W for W² in the λ1 term (α'Kα for α'K²α), as the appendix prints it after (B.2)",
        lambda r: r.altered(spectrum=1 / _sizes(r)),
    ),
    ("leave 1/n out of the λ1 term", lambda r: r.altered(spectrum=r.design.spectrum * _sizes(r))),
    ("swap λ1 and λ2", lambda r: replace(r, lambdas=r.lambdas[[1, 0, 2]])),
    ("swap λ2 and λ3", lambda r: replace(r, lambdas=r.lambdas[[0, 2, 1]])),
    *(
        (
            "use weights by group size: its square root multiplies a kernel's penalty",
            partial(_weighted, size, both),
        )
        for size in _GROUP_SIZES
        for both in (False, True)
    ),
    (
        "return α_i y_i in place of α_i, as support vector machines do",
        lambda r: Reading.of(r.case, [a * y for a, y in zip(r.alpha, r.design.labels)]),
    ),
    (
        "keep kernels that are below the threshold: it stopped early, or has the misprint d = γ for d = −γ",
        _stuck,
    ),
]


def fitted(readings: Sequence[Reading]) -> Iterator[Explanation]:
    """The explanations with a free factor, each at the value that these non-zero answers suggest."""
    terms = np.array([r.terms() for r in readings])
    shortfall = np.array([r.beta @ r.pull() for r in readings]) - terms.sum(axis=1)
    used = terms.any(axis=0)
    choices = {f"λ{k + 1}": np.arange(3) == k for k in np.flatnonzero(used)}
    if used.sum() > 1:
        choices["every λ"] = used
    for name, chosen in choices.items():
        part = terms @ chosen
        factor = 1 + np.median(shortfall[part > 0] / part[part > 0])
        if factor > 1e-3:  # else the term is simply ignored
            factors = np.where(chosen, factor, 1)
            yield f"have {name} off by a factor of {factor:.3g}", partial(_times, factors)
    scales = [r.beta @ r.optimum / (r.optimum @ r.optimum) for r in readings if r.optimum.any()]
    if scales and (scale := np.median(scales)) > 0:
        yield f"return the right coefficients times {scale:.3g}", lambda r: replace(r, beta=r.beta / scale)


def _times(factors: np.ndarray, r: Reading) -> Reading:
    return r.times(*factors)
