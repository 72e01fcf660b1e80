"""The appendix's models, each a configuration of the one solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from numpy.typing import NDArray

from mtmk_verify.estimators.selection import Split, held_out_losses
from mtmk_verify.solver.kernels import Gaussian, paper_pool
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import Solution, solve

POOL = paper_pool()
EVERY_KERNEL = tuple(range(len(POOL)))
GRID = (0.5, 0.1, 0.05, 0.01, 0.005, 1e-3, 5e-4, 1e-4, 5e-5, 1e-5, 5e-6, 1e-6)
L1 = [[Penalty(lambda2=weight) for weight in GRID]]
L2 = [[Penalty(lambda3=weight) for weight in GRID]]
MIX = [[Penalty(lambda2=weight, lambda3=ridge) for weight in GRID] for ridge in GRID]
TOL = 1e-6
CHOICES = (
    "Polynomial kernels are (x·y)^degree and sigmoid kernels tanh(γ x·y), with no offset. The latter are "
    "indefinite, so the negative eigenvalues of their Gram matrices are set to zero.",
    "λ1 is 0, since the appendix tunes only λ2 and λ3. Their grid is 0.5, 0.1, 0.05, ... down to 1e-6, past "
    "the appendix's 0.005, and is searched until the held-out likelihood has worsened twice in a row.",
)


@dataclass(frozen=True)
class TaskData:
    """Inputs and ±1 labels, for each task."""

    inputs: Sequence[NDArray]
    labels: Sequence[NDArray]

    def take(self, rows: Sequence[NDArray]) -> "TaskData":
        return TaskData([X[r] for X, r in zip(self.inputs, rows)], [y[r] for y, r in zip(self.labels, rows)])

    def problem(self) -> Problem:
        return Problem.from_data(self.inputs, self.labels, POOL, normalize=False, clip=True)


@dataclass(frozen=True)
class PaperModel:
    paths: Sequence[Sequence[Penalty]]  # the grid searched, each path from strong to weak
    kernels: Sequence[int] = EVERY_KERNEL  # places in POOL
    joint: bool = True  # False: every task is a problem of its own

    def parts(self, problem: Problem) -> list[tuple[slice, Problem]]:
        """The problems that this model solves, each with the tasks it covers."""
        tasks = range(problem.n_tasks)
        spans = [slice(None)] if self.joint else [slice(t, t + 1) for t in tasks]
        return [(span, problem.subset(list(tasks[span]), list(self.kernels))) for span in spans]

    def fit(self, problem: Problem, folds: Sequence[tuple[Problem, TaskData]]) -> "FittedModel":
        """Solve `problem` at the penalty with the best held-out likelihood over `folds`."""
        splits = [
            Split(part, methodcaller("predict", held_out.inputs[span]), held_out.labels[span])
            for training, held_out in folds
            for span, part in self.parts(training)
        ]
        losses = {p: loss for path in self.paths for p, loss in zip(path, held_out_losses(splits, path, TOL))}
        penalty = min(losses, key=losses.__getitem__)
        return FittedModel(
            self, penalty, [(span, solve(part, penalty, TOL)) for span, part in self.parts(problem)]
        )


@dataclass(frozen=True)
class FittedModel:
    model: PaperModel
    penalty: Penalty
    solutions: Sequence[tuple[slice, Solution]]

    def predict(self, inputs: Sequence[NDArray]) -> list[NDArray]:
        return [f for span, solution in self.solutions for f in solution.predict(inputs[span])]

    @property
    def gap(self) -> float:
        return max(solution.certificate.relative_gap for _, solution in self.solutions)

    @property
    def objective(self) -> float:
        return sum(solution.certificate.primal for _, solution in self.solutions)

    @property
    def selected(self) -> NDArray:
        """Whether each task (row) uses each kernel of the pool (column)."""
        used = np.zeros((sum(len(solution.fitted) for _, solution in self.solutions), len(POOL)), dtype=bool)
        for span, solution in self.solutions:
            used[span, np.array(self.model.kernels)[solution.active]] = True
        return used


SINGLE_KERNEL = (POOL.index(Gaussian(1.0)),)  # exp(−|x − y|²)
MODELS = {
    "MTMK mix": PaperModel(MIX),
    "MTMK L1": PaperModel(L1),
    "MTMK L2": PaperModel(L2),
    "STMK": PaperModel(L1, joint=False),
    "MTSK": PaperModel(L2, SINGLE_KERNEL),
    "STSK": PaperModel(L2, SINGLE_KERNEL, joint=False),
}
