"""Choosing λ2 by held-out likelihood, with no more folds, rows or accuracy than that takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mtmk_verify.errors import InputError
from mtmk_verify.estimators.mtmk.table import FeatureTable
from mtmk_verify.estimators.selection import deal_folds, held_out_loss
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.solution import Solution
from mtmk_verify.solver.solve import follow

PATH = np.geomspace(1, 1e-4, 13)  # λ2, as shares of the least value that drops every kernel
ONE_STEP = 1.0  # a tolerance that every point meets, so each penalty gets one Newton step
CLEAR = 0.01  # a relative change in the loss below this is no change
ENOUGH_HELD_OUT = 100  # labels of the rarer sign; further folds are then skipped
PILOT_ROWS = 1500  # with four times as many training rows, so many show where on the path to begin

Folds = Sequence[tuple[np.ndarray, np.ndarray]]  # the training and held-out rows of each


@dataclass(frozen=True)
class Tuning:
    """The λ2 tried, their held-out losses, and the first fold's solution at the best."""

    lambdas: np.ndarray
    losses: np.ndarray
    best: Solution


def stratified_folds(
    table: FeatureTable, count: int, groups: np.ndarray | None, rng: np.random.Generator
) -> Folds:
    """As many of `count` folds as are needed. Each of `groups` stays whole."""
    rows = np.flatnonzero(table.weights.any(axis=1))
    _, first, unit = np.unique(
        rows if groups is None else groups[rows], return_index=True, return_inverse=True
    )
    kinds = np.column_stack([table.task, table.signs])[rows[first]]
    strata = np.unique(kinds, axis=0, return_inverse=True)[1]
    numbers = deal_folds(strata.ravel(), count, rng)[unit]
    rare = np.minimum(*(np.count_nonzero(table.weights * (table.signs == s), axis=0) for s in (1, -1))).sum()
    used = min(count, len(first), math.ceil(count * ENOUGH_HELD_OUT / max(rare, 1)))
    return [(rows[numbers != k], rows[numbers == k]) for k in range(used)]


def tune(
    table: FeatureTable, folds: Folds, fixed: Penalty, independent: bool, rng: np.random.Generator
) -> Tuning:
    """Walk down the path of λ2. `fixed` holds the other two penalties. Grouped rows are not `independent`."""
    counted = [[table.weights[rows].any() for rows in fold] for fold in folds]
    if not any(held_out for _, held_out in counted) or not all(training for training, _ in counted):
        raise InputError("Each fold of `cv` must train on some rows and hold out others. Or give lambda2.")
    path, (training, held_out) = table.threshold() * PATH, folds[0]
    if len(training) < 4 * PILOT_ROWS or not counted[0][1]:
        return _walk(table, folds, fixed, path)
    pilot = _walk(table, [(rng.permutation(training)[:PILOT_ROWS], held_out)], fixed, path)
    # The best λ2 falls at least as fast as the noise in the gradient: as 1/√n, if each row brings news.
    highest = pilot.lambdas[pilot.losses.argmin()] * (
        math.sqrt(PILOT_ROWS / len(training)) if independent else 1
    )
    begin = int(np.abs(np.log(path / highest)).argmin()) if pilot.losses.argmin() else 0
    return _walk(table, folds, fixed, path, begin, pilot.best)


def _walk(
    table: FeatureTable,
    folds: Folds,
    fixed: Penalty,
    path: np.ndarray,
    begin: int = 0,
    start: Solution | None = None,
) -> Tuning:
    """From `path[begin]` on, until the loss rises, or has stalled in the costly second half of the path."""
    splits, losses, firsts = [table.split(*fold) for fold in folds], list[float](), []
    penalties = [replace(fixed, lambda2=value) for value in (path[begin], *path[begin:])]
    steps = zip(*(follow(split.problem, penalties, ONE_STEP, start=start) for split in splits))
    next(steps)  # the first penalty starts from afar, and gets two
    for at, fits in enumerate(steps, begin):
        losses.append(held_out_loss(splits, fits))
        firsts.append(fits[0])
        change = losses[-1] / min(losses[:-1], default=np.inf) - 1
        if change > (CLEAR if 2 * at < len(path) else -CLEAR):
            break
    return Tuning(path[begin : begin + len(losses)], np.array(losses), firsts[np.argmin(losses)])
