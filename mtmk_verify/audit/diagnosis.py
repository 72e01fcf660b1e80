"""The likely cause of wrong MTMK answers. An explanation is given only if the answers solve its problem."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice, pairwise

import numpy as np

from mtmk_verify.audit.explanations import FIXED, Reading, fitted
from mtmk_verify.audit.mtmk import MTMKCase
from mtmk_verify.audit.problems import EASY
from mtmk_verify.audit.verdict import Trial, quietly
from mtmk_verify.solver.objective import prox
from mtmk_verify.solver.solve import solve

FIT = 0.01  # the largest misfit of an explanation
CONTRAST = 10  # and the right problem must fit this many times worse
LEAST_COORDINATES = 4  # fewer numbers than this fit some explanation by chance
MOST_ANSWERS = 30
NEAR = 0.1  # how near an unfinished run must be to the answer, as a share of the answer's error


@np.errstate(all="ignore")  # absurd answers get a misfit of NaN, which fits nothing
def diagnose(trials: Sequence[Trial]) -> str | None:
    """A sentence on what the solver seems to do, from scored trials of which some failed."""
    if any(t.kind in EASY and t.judgement.verdict == "fail" for t in trials):
        trials = [t for t in trials if t.kind in EASY]  # here a small error in α is a small misfit
    wrong, others = (
        _readings([t for t in trials if (t.judgement.verdict == "fail") == f]) for f in (True, False)
    )
    telling = [r for r in wrong if r.size() > 0.01]  # zero solves every problem with a large enough λ
    if sum(np.count_nonzero(r.beta) for r in telling) < LEAST_COORDINATES:
        return None
    limit = min(FIT, np.median([r.misfit() for r in telling]) / CONTRAST)
    misfits: dict[str, float] = {}
    for words, alter in [*FIXED, *fitted(telling)]:
        # A solver may be inexact on a few problems, so the worst tenth is let off.
        if (misfit := np.quantile([alter(r).misfit() for r in wrong], 0.9)) <= limit and (
            not others or np.quantile([alter(r).misfit() for r in others], 0.9) <= 2 * FIT
        ):
            misfits[words] = min(misfit, misfits.get(words, np.inf))
    if misfits:
        first, *rest = [
            words for words, misfit in misfits.items() if misfit <= 5 * min(misfits.values()) + 5e-4
        ]
        return f"It seems to {first}." + "".join(
            f" It would answer the same if it were to {w}." for w in rest[:3]
        )
    if np.median([_off_path(r) for r in telling[:7]]) <= NEAR:
        return (
            "It seems to be solving the right problem but to have stopped early: its coefficients are close "
            "to those of a descent that has not converged. Tighten its tolerance or let it run longer."
        )
    return None


def _readings(trials: Sequence[Trial]) -> list[Reading]:
    spread = trials[:: 1 + len(trials) // MOST_ANSWERS]
    return [Reading.of(t.case, t.case.read(t.answer)) for t in spread if isinstance(t.case, MTMKCase)]


def _off_path(r: Reading) -> float:
    """The distance from the answer to the nearest path of a correct method, as a share of its error."""
    optimum = r.optimum
    nearest = error = np.linalg.norm(r.beta - optimum)
    paths = _gradient(r, False), _gradient(r, True), _blocks(r), _ours(r, "bcgd"), _ours(r, "newton")
    for path in paths:
        for start, end in pairwise(islice(path, 500)):
            move = end - start  # other step sizes stop between our iterates
            along = np.clip((r.beta - start) @ move / (move @ move or 1), 0, 1)
            nearest = min(nearest, np.linalg.norm(start + along * move - r.beta))
            if np.linalg.norm(end - optimum) < error / 2:
                break
        if nearest <= NEAR * error:
            break
    return float(nearest / error)


def _step(r: Reading, beta: np.ndarray, length: float) -> np.ndarray:
    return prox(r.design, r.case.penalty, beta + length * replace(r, beta=beta).pull(), length)


def _gradient(r: Reading, accelerated: bool) -> Iterator[np.ndarray]:
    """Proximal gradient descent from zero."""
    length = 1 / r.curvature().sum()
    beta = ahead = np.zeros_like(r.beta)
    for k in count():
        yield beta
        new = _step(r, ahead, length)
        beta, ahead = new, new + accelerated * k / (k + 3) * (new - beta)


def _blocks(r: Reading) -> Iterator[np.ndarray]:
    """The same, a kernel at a time."""
    beta = np.zeros_like(r.beta)
    for m, curvature in cycle(enumerate(r.curvature())):
        yield beta
        beta = np.where(r.design.kernel == m, _step(r, beta, 1 / curvature), beta)


def _ours(r: Reading, method: str) -> Iterator[np.ndarray]:
    for iterations in 1, 2, 3, 4, 5, 7, 10, 15, 25, 50:
        with quietly():
            solution = solve(r.case.problem, r.case.penalty, method=method, max_iter=iterations)
        yield r.design.beta(solution.coef)
