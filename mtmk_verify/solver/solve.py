"""Run a method until the certificate, and nothing else, says that it is done."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from mtmk_verify.errors import ConvergenceWarning, InputError, unknown
from mtmk_verify.solver import bcgd, newton
from mtmk_verify.solver.certificate import Certificate, Point, evaluate
from mtmk_verify.solver.design import Design
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem, points

MAX_ITER = {"newton": 300, "bcgd": 50_000}


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem = field(repr=False)
    penalty: Penalty
    converged: bool
    certificate: Certificate
    history: list[float] = field(repr=False)  # the relative gap at the start and after each iteration
    _design: Design = field(repr=False)
    _point: Point = field(repr=False)

    @cached_property
    def coef(self) -> list[list[np.ndarray]]:
        """`coef[t][m]`: the weights on the features of a problem made from features."""
        return self._design.weights(self._point.beta.copy())

    @cached_property
    def alpha(self) -> list[np.ndarray]:
        """`alpha[t]`, of shape (M, n_t), with f_mt = K_mt alpha[t][m]. Unused kernels are exactly zero."""
        alpha = [np.zeros((self.problem.n_kernels, n)) for n in self.problem.sizes]
        for t, task in enumerate(self.problem.design().tasks):
            for m in self.active:
                if task.ranks[m]:
                    alpha[t][m] = task.factors[m].alpha(self.coef[t][m])
        return alpha

    @property
    def fitted(self) -> list[np.ndarray]:
        """`fitted[t]`: f_t at the training points."""
        return [self._point.f[rows].copy() for rows in self._design.rows]

    @property
    def norms(self) -> np.ndarray:
        """The RKHS norm of each kernel's part, over all tasks."""
        return self._design.norms(self._point.beta)

    @cached_property
    def active(self) -> np.ndarray:
        """The indices of the kernels in use."""
        return np.flatnonzero(self._point.active)

    def predict(self, inputs: Any) -> list[np.ndarray]:
        """f_t at the new points `inputs[t]`, for a problem made from data."""
        problem, inputs = self.problem, points(inputs)
        if not problem.kernels:
            raise InputError("Only a problem made by Problem.from_data can predict on new points.")
        if (widths := [X.shape[1] for X in inputs]) != (known := [X.shape[1] for X in problem.inputs]):
            raise InputError(f"The tasks' inputs have {widths} columns, but were fitted with {known}.")
        values, sharing = [np.zeros(len(X)) for X in inputs], dict[tuple[int, int], list[int]]()
        for t, (new, old) in enumerate(zip(inputs, problem.inputs)):
            sharing.setdefault((id(new), id(old)), []).append(t)
        for tasks in sharing.values():
            new, old = inputs[tasks[0]], problem.inputs[tasks[0]]
            for m in self.active:
                alpha = np.array([self.alpha[t][m] for t in tasks]) / problem.scales[m]
                support = alpha.any(axis=0)
                for start in range(0, len(new) if support.any() else 0, 2048):
                    rows = slice(start, start + 2048)
                    for t, part in zip(
                        tasks, alpha[:, support] @ problem.kernels[m](new[rows], old[support]).T
                    ):
                        values[t][rows] += part
        return values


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
    if not isinstance(problem, Problem) or not isinstance(penalty, Penalty):
        raise InputError("solve takes a Problem and a Penalty.")
    if method not in MAX_ITER:
        raise unknown("method", method, MAX_ITER)
    if not isinstance(tol, Real) or not 0 < tol < np.inf:
        raise InputError(f"tol must be a positive number, not {tol!r}.")
    if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter >= 0):
        raise InputError(f"max_iter must be a whole number of at least 0, not {max_iter!r}.")
    if start is not None and start.problem is not problem:
        raise InputError("start must be a solution of the same problem.")
    limit = MAX_ITER[method] if max_iter is None else max_iter

    large = method == "newton" and newton.is_large(problem.design())
    design = problem.design(orthogonal=large or penalty.lambda1 > 0)
    if start is None:
        beta = np.zeros(len(design.kernel))
    else:
        beta = start._point.beta if start._design is design else design.beta(start.coef)
    best = point = evaluate(design, penalty, beta)
    history, lowest, idle = [point.certificate.relative_gap], point.certificate.primal, 0

    # Just below the zero threshold, zero is within tol but is not the answer: take a step.
    if limit and (history[0] > tol or point.wanted.any()):
        steps = (
            bcgd.steps(design, penalty, point)
            if method == "bcgd"
            else newton.steps(design, penalty, point, large)
        )
        beta = next(steps)
        while True:
            point = evaluate(design, penalty, beta)
            gap, primal = point.certificate.relative_gap, point.certificate.primal
            history.append(gap)
            idle = 0 if gap < best.certificate.relative_gap or primal < lowest * (1 - 1e-14) else idle + 1
            lowest = min(lowest, primal)
            if gap <= max(tol, best.certificate.relative_gap):
                best = point
            if (
                (gap <= tol and (point.active.any() or not point.wanted.any()))
                or len(history) > limit
                or idle > MAX_ITER[method] // 30
            ):
                break
            try:
                beta = steps.send(point)
            except StopIteration:
                break

    gap = best.certificate.relative_gap
    if gap > tol:
        remedy = "Raise max_iter" if len(history) > limit else "Rounding allows no better. Raise tol"
        message = f"{method} stopped after {len(history) - 1} iterations at a relative gap of {gap:.2g}"
        warnings.warn(f"{message}, not {tol:g}. {remedy}.", ConvergenceWarning, stacklevel=2)
    return Solution(problem, penalty, bool(gap <= tol), best.certificate, history, design, best)


def solve_path(
    problem: Problem,
    penalties: Iterable[Penalty],
    tol: float = 1e-6,
    *,
    method: str = "newton",
    max_iter: int | None = None,
) -> list[Solution]:
    """One solution for each penalty, in the order given. Each starts from that of the next larger."""
    penalties, solutions, last = list(penalties), {}, None
    if not all(isinstance(penalty, Penalty) for penalty in penalties):
        raise InputError("solve_path takes a list of Penalty objects.")
    for penalty in sorted(set(penalties), key=lambda p: (p.lambda2, p.lambda1, p.lambda3), reverse=True):
        last = solutions[penalty] = solve(problem, penalty, tol, method=method, max_iter=max_iter, start=last)
    return [solutions[penalty] for penalty in penalties]
