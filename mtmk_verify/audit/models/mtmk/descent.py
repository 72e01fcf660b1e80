"""Whether wrong answers lie on the way of a correct method, as they do if it stopped early.

A larger penalty shrinks an answer much as an early stop does, so that must fit clearly worse.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice, pairwise
from typing import Literal

import numpy as np

from mtmk_verify.audit.fitting import LEAST_COORDINATES, least_misfit
from mtmk_verify.audit.interface import Clue, quietly
from mtmk_verify.audit.models.mtmk.explanations import case_of, optimum, reading
from mtmk_verify.audit.models.mtmk.reading import Reading
from mtmk_verify.solver.objective import Penalty, prox
from mtmk_verify.solver.solve import solve

NEAR = 0.1  # how near an unfinished run must be to the answer, as a share of the answer's error
FARTHER = 2  # the solutions for other penalties must be this many times farther away
VOTERS = 9
STEPS = 500


def stopped_early(wrong: Sequence[Clue]) -> str | None:
    voters = sorted(wrong, key=lambda clue: -clue.coordinates)[:VOTERS]
    if voters[0].coordinates <= LEAST_COORDINATES or sum(not c.coordinates for c in wrong) > 0.1 * len(wrong):
        return None  # a descent leaves zero at its first step
    against = 0
    for clue in voters:
        off = _off_path(clue)
        against += not (off <= NEAR and FARTHER * off < _off_penalties(clue))
        if 2 * against >= len(voters):
            return None
    return (
        "It seems to be solving the right problem but to have stopped early: its coefficients are close "
        "to those of a descent that has not converged. Tighten its tolerance or let it run longer."
    )


def _off_path(clue: Clue) -> float:
    """The distance from the answer to the nearest path of a correct method, as a share of its error."""
    r, best, penalty = reading(clue), optimum(clue), case_of(clue).penalty
    nearest = error = np.linalg.norm(r.beta - best)
    first_order = _gradient(r, penalty, False), _gradient(r, penalty, True), _blocks(r, penalty)
    for path in *first_order, _ours(clue, "bcgd"), _ours(clue, "newton"):
        for start, end in pairwise(islice(path, STEPS)):
            move = end - start  # other step sizes stop between our iterates
            along = np.clip((r.beta - start) @ move / (move @ move or 1), 0, 1)
            nearest = min(nearest, np.linalg.norm(start + along * move - r.beta))
            if np.linalg.norm(end - best) < error / 2:
                break
        if nearest <= NEAR * error / 4:
            break
    return float(nearest / error)


def _off_penalties(clue: Clue) -> float:
    """The same distance to the exact solutions for other λs."""
    case, r = case_of(clue), reading(clue)
    lambdas = np.array([*case.parameters.values()])

    def distance(direction: np.ndarray, size: float) -> float:
        with quietly():
            other = solve(case.problem, Penalty(*lambdas + size * direction), start=case.reference)
        return float(np.linalg.norm(r.design.beta(other.coef) - r.beta))

    directions = lambdas, lambdas * [1, 1, 0], np.array([0, 0, r.curvature().max()])
    ways = [partial(distance, direction) for direction in directions if direction.any()]
    return min(way(least_misfit(way, 1e-3, 1e2)) for way in ways) / float(
        np.linalg.norm(r.beta - optimum(clue))
    )


def _step(r: Reading, penalty: Penalty, beta: np.ndarray, length: float) -> np.ndarray:
    return prox(r.design, penalty, beta + length * replace(r, beta=beta).pull(), length)


def _gradient(r: Reading, penalty: Penalty, accelerated: bool) -> Iterator[np.ndarray]:
    """Proximal gradient descent from zero."""
    length = 1 / r.curvature().sum()
    beta = ahead = np.zeros_like(r.beta)
    for k in count():
        yield beta
        new = _step(r, penalty, ahead, length)
        beta, ahead = new, new + accelerated * k / (k + 3) * (new - beta)


def _blocks(r: Reading, penalty: Penalty) -> Iterator[np.ndarray]:
    """The same, a kernel at a time."""
    beta = np.zeros_like(r.beta)
    for m, curvature in cycle(enumerate(r.curvature())):
        yield beta
        beta = np.where(r.design.kernel == m, _step(r, penalty, beta, 1 / curvature), beta)


def _ours(clue: Clue, method: Literal["newton", "bcgd"]) -> Iterator[np.ndarray]:
    case = case_of(clue)
    for iterations in 1, 2, 3, 4, 5, 7, 10, 15, 25, 50:
        with quietly():
            solution = solve(case.problem, case.penalty, method=method, max_iter=iterations)
        yield case.problem.design(orthogonal=True).beta(solution.coef)
