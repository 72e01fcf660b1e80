"""Judging coefficients for the MTMK problem: a pass needs a dual bound, and a fail needs a better point.

A Gram matrix in floats stands for any matrix within rounding of it, and large coefficients magnify that
doubt. So a fail compares the least objective that the answer could have with the most that ours could.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from mtmk_verify.audit.interface import Instance, Malformed, Unknowns, numbers, quietly
from mtmk_verify.audit.models.mtmk.reading import Reading
from mtmk_verify.audit.problems import tasks
from mtmk_verify.audit.problems.families import Values
from mtmk_verify.audit.rule import EPS, Weighing
from mtmk_verify.solver.certificate import certify
from mtmk_verify.solver.objective import Penalty, loss
from mtmk_verify.solver.problem import ByTask, Problem
from mtmk_verify.solver.solve import Solution, solve

Alpha = list[np.ndarray]
REFERENCE_GAP = 1e-10
MOST_NUMBERS = 10**6  # larger kernels are not altered and factored again for a diagnosis
NEGLIGIBLE = 0.01  # an answer this small beside the gradient that it balances is all but zero


class MTMKInstance(Instance):
    keys = ("alpha",)

    def __init__(
        self, grams: Any, labels: ByTask, lambda1: float, lambda2: float, lambda3: float, clip: bool = False
    ) -> None:
        self.penalty = Penalty(lambda1, lambda2, lambda3)
        self.problem = Problem(grams, labels, clip=clip)
        if clip:
            grams = [[f.rows() @ f.rows().T for f in task.factors] for task in self.problem.design().tasks]
        self.grams = [[np.asarray(gram, float) for gram in task] for task in grams]
        self.values = {"grams": self.grams, "labels": list(self.problem.labels), **vars(self.penalty)}
        self.sizes = tasks.extent(self.problem)

    def __str__(self) -> str:
        p, rows = self.problem, self.problem.sizes
        n = ", ".join(map(str, rows)) if len(rows) <= 6 else f"{min(rows)} to {max(rows)}"
        lambdas = ", ".join(f"λ{k} = {value:g}" for k, value in enumerate(self.parameters.values(), 1))
        return f"T = {p.n_tasks}, M = {p.n_kernels}, n = ({n}), {lambdas}"

    @cached_property
    def reference(self) -> Solution:
        with quietly():
            return solve(self.problem, self.penalty, REFERENCE_GAP)

    def best(self, unknowns: Unknowns | None = None) -> Unknowns:
        return {"alpha": self.reference.alpha}

    def read(self, table: Mapping[str, Any]) -> Unknowns:
        p, answer = self.problem, table.get("alpha")
        if p.n_tasks == 1 and isinstance(answer, int | float):
            answer = [answer]
        if not np.iterable(answer) or isinstance(answer, str | dict):
            found = "nothing" if answer is None else f"{answer!s:.60}"
            raise Malformed(f"alpha must be a list with an M x n_t array for each task, but it is {found}.")
        if len(answer := list(answer)) > 1 and p.n_tasks == 1:  # MATLAB drops the axis of a single task
            answer = [answer]
        if len(answer) != p.n_tasks:
            raise Malformed(f"alpha has the wrong shape: {len(answer)} entries for {p.n_tasks} tasks.")
        shapes = ((p.n_kernels, n) for n in p.sizes)
        return {
            "alpha": [numbers(a, shape, f"alpha[{t}]") for t, (a, shape) in enumerate(zip(answer, shapes))]
        }

    @np.errstate(over="ignore", invalid="ignore")
    def weigh(self, unknowns: Unknowns, tol: float) -> Weighing:
        alpha = unknowns["alpha"]
        theirs, ours = certify(self.problem, self.penalty, alpha), self.reference.certificate
        least, objective = self._extremes(alpha, -1, 0)
        best, rival = self._extremes(self.reference.alpha, 0, 1)
        bound, most = max(theirs.dual, ours.dual), theirs.primal + self._drift(alpha)
        return Weighing(
            objective=objective,
            least=least,
            most=most,
            best=best,
            rival=rival,
            bound=bound,
            scale=objective,
            remark="All coefficients are zero. " * (not any(a.any() for a in alpha)),
            doubt=f"Allowing for rounding in the Gram matrices, the first is between {least:.7g} and "
            f"{most:.7g}, and the optimum between {bound:.7g} and {rival:.7g}. Centre or rescale the "
            "features, compute the kernels in float64, or raise λ or the tolerance.",
        )

    def reading(self, alpha: Alpha, changes: Values | None = None) -> Reading:
        """The answer as one of this problem, with any of the Gram matrices and the λs changed."""
        values = {**self.values, **(changes or {})}
        problem = (
            self.problem if values["grams"] is self.grams else Problem(values["grams"], values["labels"])
        )
        return Reading.of(problem, [values[name] for name in tasks.LAMBDAS], alpha)

    def misfit(self, unknowns: Unknowns, changes: Values) -> float:
        if "grams" in changes and self.bulk > MOST_NUMBERS:
            return np.inf
        return self.reading(unknowns["alpha"], changes).misfit()

    @np.errstate(all="ignore")
    def coordinates(self, unknowns: Unknowns) -> int:
        r = self.reading(unknowns["alpha"])
        sizes = np.abs(r.curvature()[r.design.kernel] * r.beta)
        telling = np.linalg.norm(sizes) > NEGLIGIBLE * np.linalg.norm(r.pull())
        return int(np.sum(sizes > 1e-7 * sizes.max())) if telling else 0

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
        weights, tasks = self.problem.coef(alpha), self.problem.design().tasks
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

    def _extremes(self, alpha: Alpha, *signs: int) -> list[float]:
        """The objective (sign 0), and its least (−1) and most (+1) over all matrices within `_doubt`."""
        unit = max(1.0, *(np.abs(a).max() for a in alpha))  # the norms are homogeneous; this stops overflow
        alpha = [a / unit for a in alpha]
        values, squares = self._functions(alpha)
        lengths = np.array([np.linalg.norm(a, axis=1) for a in alpha])
        shift = self._doubt * lengths  # bounds |Δf_mt|, in the Euclidean norm
        design, sizes, p = self.problem.design(), np.array(self.problem.sizes), self.penalty
        f, df = np.concatenate([v.sum(axis=0) for v in values]), design.y * shift.sum(axis=1).repeat(sizes)
        empirical, d_empirical = _empirical(values), np.sqrt(1 / sizes @ shift**2)

        def extreme(sign: int) -> float:
            rkhs = np.maximum(squares + sign * shift * lengths, 0).sum(axis=0)
            norms = p.lambda1 * np.maximum(empirical + sign * d_empirical, 0).sum()
            norms += p.lambda2 * np.sqrt(rkhs).sum() + p.lambda3 * rkhs.sum() * unit
            return float(loss(design, unit * (f - sign * df)) + unit * norms) * (1 + sign * 64 * EPS)

        return list(map(extreme, signs))


def _empirical(values: list[np.ndarray]) -> np.ndarray:
    """|f_m|_n for each kernel."""
    return np.sqrt(sum(np.mean(v**2, axis=1) for v in values))
