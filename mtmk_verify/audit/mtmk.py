"""Judging coefficients for the MTMK problem: a pass needs a dual bound, and a fail needs a better point.

A Gram matrix in floats stands for any matrix within rounding of it, and large coefficients magnify that
doubt. So a fail compares the least objective that the answer could have with the most that ours could.
"""

from functools import cached_property
from typing import Any

import numpy as np

from mtmk_verify.audit.verdict import Case, Judgement, Malformed, numbers, quietly
from mtmk_verify.solver.certificate import certify
from mtmk_verify.solver.linear.factors import EPS
from mtmk_verify.solver.objective import Penalty, loss
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import Solution, solve

Alpha = list[np.ndarray]
REFERENCE_GAP = 1e-11


class MTMKCase(Case):
    model = "mtmk"

    def __init__(
        self, grams: Any, labels: Any, lambda1: float, lambda2: float, lambda3: float, *, clip: bool = False
    ) -> None:
        self.penalty = Penalty(lambda1, lambda2, lambda3)
        self.problem = Problem(grams, labels, clip=clip)
        if clip:
            grams = [[f.rows() @ f.rows().T for f in task.factors] for task in self.problem.design().tasks]
        self.grams = [[np.asarray(gram, float) for gram in task] for task in grams]
        self.arguments = self.grams, self.problem.labels, *vars(self.penalty).values()

    def __str__(self) -> str:
        p, sizes = self.problem, ", ".join(map(str, self.problem.sizes))
        lambdas = ", ".join(f"λ{k} = {value:g}" for k, value in enumerate(self.arguments[2:], 1))
        return f"T = {p.n_tasks}, M = {p.n_kernels}, n = ({sizes}), {lambdas}"

    @cached_property
    def reference(self) -> Solution:
        with quietly():
            return solve(self.problem, self.penalty, REFERENCE_GAP)

    def best(self, answer: Any = None) -> Alpha:
        return self.reference.alpha

    def read(self, answer: Any) -> Alpha:
        p = self.problem
        if p.n_tasks == 1 and isinstance(answer, int | float):
            answer = [answer]
        if not np.iterable(answer) or isinstance(answer, str | dict):
            found = "nothing" if answer is None else f"{answer!s:.60}"
            raise Malformed(
                f"alpha must be a list with an M x n_t array for each task, but the answer is {found}."
            )
        if len(answer := list(answer)) != p.n_tasks:
            raise Malformed(f"alpha has the wrong shape: {len(answer)} entries for {p.n_tasks} tasks.")
        return [numbers(a, (p.n_kernels, n), f"alpha[{t}]") for t, (a, n) in enumerate(zip(answer, p.sizes))]

    @np.errstate(over="ignore", invalid="ignore")
    def score(self, alpha: Alpha, tol: float) -> Judgement:
        theirs, ours = certify(self.problem, self.penalty, alpha), self.reference.certificate
        objective, bound = theirs.primal, max(theirs.dual, ours.dual)
        found: dict[str, Any] = {"objective": objective, "best_objective": ours.primal, "lower_bound": bound}
        gap = max(1 - bound / (objective + self._drift(alpha)), EPS)
        if gap <= tol:
            reason = (
                f"The objective is {objective:.7g}, and a dual bound puts it within {gap:.1e} of the optimum."
            )
            return Judgement("pass", reason, **found)
        least, most = self._extreme(alpha, -1), self._extreme(self.reference.alpha, +1)
        facts = f"The objective is {objective:.7g} and our answer's is {ours.primal:.7g}"
        if most < least * (1 - tol):
            what = "All coefficients are zero. " * (not any(a.any() for a in alpha))
            reason = (
                f"{what}{facts}, lower by a relative {1 - ours.primal / objective:.1e} (tolerance {tol:g})."
            )
            return Judgement("fail", reason, "suboptimal", **found)
        reason = (
            f"{facts}, with a dual bound of {bound:.7g}. Allowing for rounding in the Gram matrices, the "
            f"first could be as low as {least:.7g} and ours as high as {most:.7g}, so the tolerance "
            f"of {tol:g} cannot be shown to be met or missed."
        )
        return Judgement("inconclusive", reason, **found)

    @cached_property
    def _doubt(self) -> np.ndarray:
        """For each task and kernel, a bound on how far any fair reading of K lies from our factor's ΦΦ'."""

        def distance(K: np.ndarray, rows: np.ndarray) -> float:
            unit = np.abs(K).max() or 1.0  # keeps the squares in range
            rounding = 4 * (len(K) + 2) * EPS * np.linalg.norm(K / unit)
            return unit * (2 * np.linalg.norm((K - rows @ rows.T) / unit) + rounding)

        tasks = zip(self.grams, self.problem.design().tasks)
        return np.array([[distance(K, f.rows()) for K, f in zip(grams, t.factors)] for grams, t in tasks])

    def _functions(self, alpha: Alpha) -> tuple[list[np.ndarray], np.ndarray]:
        """For each task the values of each f_mt, and the T x M squared RKHS norms, from our factors."""
        weights, tasks = self.problem.weights(alpha), self.problem.design().tasks
        values = [np.array([f.apply(b) for f, b in zip(t.factors, row)]) for t, row in zip(tasks, weights)]
        return values, np.array([[beta @ beta for beta in row] for row in weights])

    def _fit(self, values: list[np.ndarray]) -> float:
        """The part of the objective that the values of the functions fix: the loss and the λ1 term."""
        f = np.concatenate([v.sum(axis=0) for v in values])
        return loss(self.problem.design(), f) + self.penalty.lambda1 * _empirical(values).sum()

    def _drift(self, alpha: Alpha) -> float:
        """What the objective gains when f is Kα as the user would compute it, with no eigenvalue dropped."""
        literal = [np.array([K @ a for K, a in zip(*task)]) for task in zip(self.grams, alpha)]
        return float(np.maximum(self._fit(literal) - self._fit(self._functions(alpha)[0]), 0))

    def _extreme(self, alpha: Alpha, sign: int) -> float:
        """A lower (sign −1) or upper (+1) bound on the objective over all matrices within `_doubt`."""
        unit = max(1.0, *(np.abs(a).max() for a in alpha))  # the norms are homogeneous; this stops overflow
        alpha = [a / unit for a in alpha]
        values, squares = self._functions(alpha)
        lengths = np.array([np.linalg.norm(a, axis=1) for a in alpha])
        shift = self._doubt * lengths  # bounds |Δf_mt|, in the Euclidean norm
        design, sizes = self.problem.design(), np.array(self.problem.sizes)
        f = np.concatenate([v.sum(axis=0) for v in values]) - sign * design.y * shift.sum(axis=1).repeat(
            sizes
        )
        empirical = np.maximum(_empirical(values) + sign * np.sqrt(1 / sizes @ shift**2), 0)
        squares = np.maximum(squares + sign * shift * lengths, 0).sum(axis=0)
        p = self.penalty
        norms = (
            p.lambda1 * empirical.sum()
            + p.lambda2 * np.sqrt(squares).sum()
            + p.lambda3 * squares.sum() * unit
        )
        return float(loss(design, unit * f) + unit * norms) * (1 + sign * 64 * EPS)


def _empirical(values: list[np.ndarray]) -> np.ndarray:
    """|f_m|_n for each kernel."""
    return np.sqrt(sum(np.mean(v**2, axis=1) for v in values))
