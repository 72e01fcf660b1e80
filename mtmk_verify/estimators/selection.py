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
    weights: Sequence[NDArray] | None = None  # and their weights, if these differ


def held_out_loss(splits: Sequence[Split], solutions: Sequence[Solution]) -> float:
    """The mean log loss of all held-out points, given a solution for each split."""
    labels = np.concatenate([y for split in splits for y in split.labels])
    weights = [w for split in splits for w in split.weights or [np.ones(len(y)) for y in split.labels]]
    values = np.concatenate([f for split, fit in zip(splits, solutions) for f in split.predict(fit)])
    return float(np.average(np.logaddexp(0, -labels * values), weights=np.concatenate(weights)))


def held_out_losses(splits: Sequence[Split], path: Sequence[Penalty], tol: float) -> NDArray:
    """The mean log loss of the held-out points at each penalty of `path`, strongest penalty first.

    The weak end is the costly one, so the walk ends once the loss has risen PATIENCE times in a row.
    The result is then shorter than `path`.
    """
    starts: Sequence[Solution | None] = [None] * len(splits)
    losses = []
    for penalty in path:
        starts = fits = [
            solve(split.problem, penalty, tol, start=start) for split, start in zip(splits, starts)
        ]
        losses.append(held_out_loss(splits, fits))
        if len(losses) > PATIENCE and (np.diff(losses[-PATIENCE - 1 :]) > 0).all():
            break
    return np.array(losses)


def deal_folds(strata: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
    """A fold number for each row. Each stratum is spread evenly, even one with fewer rows than folds."""
    order = np.lexsort((rng.random(len(strata)), strata))
    return np.argsort(order) % folds
