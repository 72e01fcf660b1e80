"""Run a method until the certificate, and nothing else, says that it is done."""

import warnings
from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np

from mtmk_verify.errors import ConvergenceWarning, InputError, unknown, within_memory
from mtmk_verify.solver.bcgd import BCGD
from mtmk_verify.solver.certificate import Point, evaluate
from mtmk_verify.solver.linear.threads import blas_threads
from mtmk_verify.solver.newton.sizes import Newton
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solution import Solution

METHODS = "newton", "bcgd"


def solve(
    problem: Problem,
    penalty: Penalty,
    tol: float = 1e-6,
    *,
    method: str = "newton",
    max_iter: int | None = None,
    start: Solution | None = None,
) -> Solution:
    """Minimise (B.2) to a relative duality gap of `tol`, from zero or from an earlier solution.

    `method="bcgd"` is the paper's Algorithm 1. An answer short of `tol` warns, and is not `converged`.
    """
    return _path(problem, [penalty], tol, method, max_iter, start)[0]


def solve_path(
    problem: Problem,
    penalties: Iterable[Penalty],
    tol: float = 1e-6,
    *,
    method: str = "newton",
    max_iter: int | None = None,
    start: Solution | None = None,
) -> list[Solution]:
    """One solution for each penalty, in the order given. Each starts from that of the next larger."""
    return _path(problem, list(penalties), tol, method, max_iter, start)


def _path(
    problem: Problem,
    penalties: list[Penalty],
    tol: float,
    method: str,
    max_iter: int | None,
    last: Solution | None,
) -> list[Solution]:
    if not isinstance(problem, Problem) or not all(isinstance(p, Penalty) for p in penalties):
        raise InputError("The solver takes a Problem, and each penalty as a Penalty.")
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    if not isinstance(tol, Real) or not 0 < tol < np.inf:
        raise InputError(f"tol must be a positive number, not {tol!r}.")
    if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter >= 0):
        raise InputError(f"max_iter must be a whole number of at least 0, not {max_iter!r}.")
    if last is not None and getattr(last, "problem", None) is not problem:
        raise InputError("start must be a solution of the same problem.")

    solutions: dict[Penalty, Solution] = {}
    solver: Newton | BCGD | None = None
    with blas_threads(max(problem.sizes)), within_memory("The solver", "Use fewer rows or kernels."):
        for penalty in sorted(set(penalties), key=lambda p: (p.lambda2, p.lambda1, p.lambda3), reverse=True):
            design = problem.design(orthogonal=penalty.lambda1 > 0 or problem.design().tall)
            if last is None:
                beta = np.zeros(len(design.kernel))
            else:
                beta = last._point.beta if last._design is design else design.beta(last.coef)
            point = evaluate(design, penalty, beta)
            solver = BCGD(design, penalty) if method == "bcgd" else Newton(design, penalty, point, solver)
            limit = solver.max_iter if max_iter is None else max_iter
            point, history = _iterate(solver, point, tol, limit)

            if (gap := point.certificate.relative_gap) > tol:
                remedy = "Raise max_iter" if len(history) > limit else "It had stalled. Raise tol"
                warnings.warn(
                    f"{method} stopped after {len(history) - 1} iterations at a relative gap of {gap:.2g}, "
                    f"not {tol:g}. {remedy}.",
                    ConvergenceWarning,
                    stacklevel=3,
                )
            last = Solution(problem, penalty, bool(gap <= tol), point.certificate, history, design, point)
            solutions[penalty] = last
    return [solutions[penalty] for penalty in penalties]


def _iterate(solver: Newton | BCGD, point: Point, tol: float, limit: int) -> tuple[Point, list[float]]:
    """The best certified point, and the gap at each iteration."""
    best, history = point, [point.certificate.relative_gap]
    lowest, idle = point.certificate.primal, 0
    while len(history) <= limit and idle <= solver.patience:
        # Close to a threshold the start is within tol yet has the wrong kernels, so it gets one step.
        if history[-1] <= tol and (len(history) > 1 or not (point.wanted.any() or point.active.any())):
            break
        point = evaluate(solver.design, solver.penalty, solver.step(point))
        gap, primal = point.certificate.relative_gap, point.certificate.primal
        idle = 0 if gap < best.certificate.relative_gap or primal < lowest * (1 - 1e-14) else idle + 1
        if gap <= max(tol, best.certificate.relative_gap):
            best = point
        lowest = min(lowest, primal)
        history.append(gap)
    return best, history
