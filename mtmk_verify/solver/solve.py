"""Run a method until the certificate, and nothing else, says that it is done."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np

from mtmk_verify.errors import ConvergenceWarning, InputError, unknown, within_memory
from mtmk_verify.solver.bcgd import BCGD
from mtmk_verify.solver.certificate import Candidate, as_given, evaluate
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.threads import blas_threads
from mtmk_verify.solver.newton.sizes import Newton
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.rounding import hidden_scores, with_room
from mtmk_verify.solver.solution import Solution

Method = Literal["newton", "bcgd"]
METHODS: tuple[Method, ...] = get_args(Method)
PROGRESS = 1 - 1e-14  # an objective below this share of the lowest yet is not a stall
SECOND_TRY = 0.01  # the share of the tolerance that the solver takes, when rounding needs the rest


def solve(
    problem: Problem,
    penalty: Penalty,
    tol: float = 1e-6,
    *,
    method: Method = "newton",
    max_iter: int | None = None,
    start: Solution | None = None,
) -> Solution:
    """Minimise the tasks' logistic losses plus a penalty on each kernel's part f_m of the functions:

        Σ_t mean_i log(1 + exp(-y_ti f_ti)) + Σ_m (λ1 |f_m|_n + λ2 |f_m|_H + λ3 |f_m|_H²)

    This is (B.2) of the MTMK appendix. |f_m|_n is the empirical norm and |f_m|_H the RKHS norm, both taken
    over all tasks.

    Args:
        problem: The kernels, labels and weights.
        penalty: λ1, λ2 and λ3.
        tol: The duality gap to reach, as a share of the objective.
        method: "newton" is the fast one. "bcgd" is the paper's Algorithm 1.
        max_iter: The most iterations. By default 300 for "newton" and 50,000 for "bcgd".
        start: A solution to start from in place of zero, under any penalty. It is of the same problem, or,
            with `Problem.from_features`, of the same features on other rows.

    Returns:
        The best point found, with its certificate. If that falls short of `tol`, then `converged` is false,
        and a `ConvergenceWarning` gives the cause and the remedy.
    """
    return next(follow(problem, [penalty], tol, method=method, max_iter=max_iter, start=start))


def solve_path(
    problem: Problem,
    penalties: Iterable[Penalty],
    tol: float = 1e-6,
    *,
    method: Method = "newton",
    max_iter: int | None = None,
    start: Solution | None = None,
) -> list[Solution]:
    """`solve` for each of several penalties. It works from the largest down, and each fit starts the next.

    Args:
        problem: The kernels, labels and weights.
        penalties: In any order.
        tol: The relative duality gap that each fit is to reach.
        method: As for `solve`.
        max_iter: The most iterations for each penalty.
        start: As for `solve`. The largest penalty starts from it.

    Returns:
        One solution for each penalty, in the order given.
    """
    penalties = list(penalties)
    _require_types(problem, penalties)
    order = sorted(set(penalties), key=lambda p: (p.lambda2, p.lambda1, p.lambda3), reverse=True)
    solutions = dict(zip(order, follow(problem, order, tol, method=method, max_iter=max_iter, start=start)))
    return [solutions[penalty] for penalty in penalties]


def follow(
    problem: Problem,
    penalties: Iterable[Penalty],
    tol: float = 1e-6,
    *,
    method: Method = "newton",
    max_iter: int | None = None,
    start: Solution | None = None,
) -> Iterator[Solution]:
    """The solutions of `solve_path` one at a time and in the order given, for a caller who may stop early.

    A penalty whose start is within `tol` already still gets one step, so `tol=1` takes one step for each.
    """
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    if not isinstance(tol, Real) or not 0 < tol < np.inf:
        raise InputError(f"tol must be a positive number, not {tol!r}.")
    if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter >= 0):
        raise InputError(f"max_iter must be a whole number of at least 0, not {max_iter!r}.")
    if start is not None and not (isinstance(start, Solution) and _transfers(start.problem, problem)):
        raise InputError("start must be a solution of the same problem, or of one with the same features.")

    kind = BCGD if method == "bcgd" else Newton
    limit = kind.max_iter if max_iter is None else max_iter
    solver: Newton | BCGD | None = None
    for penalty in penalties:
        _require_types(problem, [penalty])
        with blas_threads(max(problem.sizes)), within_memory("The solver", "Use fewer rows or kernels."):
            design = problem.design(orthogonal=penalty.lambda1 > 0 or problem.design().suits_diagonal(False))
            point = _start(design, penalty, start)
            solver = kind(design, penalty, point, solver)
            start = _solution(problem, solver, tol, *_iterate(solver, point, tol, limit))
            if not start.converged and start._point.certificate.relative_gap <= tol:
                start = _allow_for_rounding(start, solver, tol, limit)
        if not start.converged:
            warnings.warn(f"{method} {_shortfall(start, tol, limit)}", ConvergenceWarning, stacklevel=3)
        yield start


def _require_types(problem: object, penalties: Iterable[object]) -> None:
    if not isinstance(problem, Problem) or not all(isinstance(p, Penalty) for p in penalties):
        raise InputError("The solver takes a Problem, and each penalty as a Penalty.")


def _transfers(source: Problem, target: Problem) -> bool:
    """Whether weights on the features of one problem mean the same in the other, whatever its rows are."""
    if source is target or not isinstance(target, Problem):
        return source is target
    old, new = source.design(), target.design()
    return old.exact and new.exact and [t.ranks for t in old.tasks] == [t.ranks for t in new.tasks]


def _start(design: Design, penalty: Penalty, last: Solution | None) -> Candidate:
    if last is None:
        return evaluate(design, penalty, np.zeros(len(design.kernel)))
    if last._design is design:
        return evaluate(design, penalty, last._point.beta, last._point)
    return evaluate(design, penalty, design.beta(last.coef))


def _iterate(
    solver: Newton | BCGD, point: Candidate, tol: float, limit: int
) -> tuple[Candidate, list[float]]:
    """The best certified point, and the gap at each iteration."""
    best, history = point, [point.certificate.relative_gap]
    lowest, idle = point.certificate.primal, 0
    while len(history) <= limit and idle <= solver.patience:
        # Close to a threshold the start is within tol yet has the wrong kernels, so it gets one step.
        if history[-1] <= tol and (len(history) > 1 or not (point.wanted.any() or point.active.any())):
            break
        point = evaluate(solver.design, solver.penalty, solver.step(point, tol))
        gap, primal = point.certificate.relative_gap, point.certificate.primal
        idle = 0 if gap < best.certificate.relative_gap or primal < lowest * PROGRESS else idle + 1
        if gap <= max(tol, best.certificate.relative_gap):
            best = point
        lowest = min(lowest, primal)
        history.append(gap)
    return best, history


def _solution(
    problem: Problem, solver: Newton | BCGD, tol: float, point: Candidate, history: list[float]
) -> Solution:
    design, penalty = solver.design, solver.penalty
    alpha = [] if design.exact else design.alpha(point.beta, point.active, exact=False)
    found = as_given(design, penalty, point, alpha)
    return Solution(problem, penalty, bool(found.relative_gap <= tol), found, history, design, point, alpha)


def _allow_for_rounding(first: Solution, solver: Newton | BCGD, tol: float, limit: int) -> Solution:
    """The factors are solved, yet rounding in the Gram matrices widens the gap past `tol`. Try once more."""
    design, penalty, point = solver.design, solver.penalty, first._point
    hidden = hidden_scores(design, point.u, point.scores - point.z)[0]
    room = with_room(np.maximum(point.delta, penalty.lambda2), hidden)
    larger = design.times(room)
    point = evaluate(larger, penalty, point.beta / room[design.kernel])
    again = type(solver)(larger, penalty, point)
    point, history = _iterate(again, point, SECOND_TRY * tol, limit + 1 - len(first.history))
    point = evaluate(design, penalty, point.beta * room[design.kernel])
    second = _solution(first.problem, solver, tol, point, first.history + history[1:])
    return min(second, replace(first, history=second.history), key=lambda s: s.certificate.relative_gap)


def _shortfall(solution: Solution, tol: float, limit: int) -> str:
    point, gap, iterations = solution._point, solution.certificate.relative_gap, len(solution.history) - 1
    if min(solution.history) <= max(tol, gap / 2):  # the factors were solved more closely than that
        m = hidden_scores(solution._design, point.u, point.scores - point.z).sum(axis=0).argmax()
        remedy = (
            f"At this penalty the rounding in the Gram matrices of kernel {m} is large enough to matter. "
            "Centre and rescale the inputs, compute the matrices in float64, give their features to "
            "Problem.from_features, or raise the penalty or tol"
        )
    elif iterations >= limit:
        remedy = "Raise max_iter"
    else:
        remedy = "It had stalled. Raise tol, or centre and rescale the inputs"
    return f"stopped after {iterations} iterations at a relative gap of {gap:.2g}, not {tol:g}. {remedy}."
