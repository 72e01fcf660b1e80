"""Choosing a penalty by held-out likelihood, along a warm path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import Solution, solve

PATIENCE = 2


@dataclass(frozen=True)
class Split:
    """A training problem, and the points held out from each of its tasks."""

    problem: Problem
    predict: Callable[[Solution], Sequence[NDArray]]  # decision values at the held-out points
    labels: Sequence[NDArray]  # their labels, ±1


def held_out_losses(splits: Sequence[Split], path: Sequence[Penalty], tol: float = 1e-4) -> NDArray:
    """The mean log loss of the held-out points at each penalty of `path`, strongest penalty first.

    The weak end is the costly one, so the walk ends once the loss has risen PATIENCE times in a row.
    The result is then shorter than `path`.
    """
    solutions: list[Solution | None] = [None] * len(splits)
    losses: list[float] = []
    for penalty in path:
        margins = []
        for i, split in enumerate(splits):
            solutions[i] = solution = solve(split.problem, penalty, tol, start=solutions[i])
            margins += [y * f for y, f in zip(split.labels, split.predict(solution))]
        losses.append(np.logaddexp(0, -np.concatenate(margins)).mean())
        if len(losses) > PATIENCE and (np.diff(losses[-PATIENCE - 1 :]) > 0).all():
            break
    return np.array(losses)


def deal_folds(strata: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
    """A fold number for each row. Each stratum is spread evenly, even one with fewer rows than folds."""
    order = np.lexsort((rng.random(len(strata)), strata))
    return np.argsort(order) % folds
