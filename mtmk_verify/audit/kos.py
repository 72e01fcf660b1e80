"""Judging weights for sparse KOS. The problem is not convex, so there is no bound, only rival points."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from mtmk_verify.audit.verdict import Case, Judgement, Malformed, Trial, numbers, quietly
from mtmk_verify.solver.kos.weights import KOSFit, KOSProblem, fit_weights

RESTARTS = 12
BOX_SLACK = 1e-6  # interior-point and ADMM solvers overstep their bounds by about this much
FIT = 0.02  # how closely, relative to the gradient, an explanation must hold


class KOSCase(Case):
    model = "sparse-kos"
    caveat = "Sparse KOS is not convex, so a pass is not a proof of the global minimum."

    def __init__(self, X: Any, y: Any, sigma2: float, gamma: float, lam: float) -> None:
        self.problem = p = KOSProblem(X, y, sigma2, gamma, lam)
        self.arguments = p.X, np.sign(p.z), p.sigma2, p.gamma, p.lam

    def __str__(self) -> str:
        p = self.problem
        return f"n = {p.n}, p = {p.p}, σ² = {p.sigma2:g}, γ = {p.gamma:g}, λ = {p.lam:g}"

    def descend(self, start: np.ndarray | None = None, **options: Any) -> KOSFit:
        with quietly():
            return fit_weights(self.problem, start, **options)

    @cached_property
    def from_ones(self) -> KOSFit:
        """Descent from the paper's starting point, w = 1."""
        return self.descend()

    @cached_property
    def multistart(self) -> KOSFit:
        p = self.problem.p
        starts = [np.zeros(p), *np.random.default_rng(0).uniform(size=(RESTARTS, p))]
        return min([self.from_ones, *map(self.descend, starts)], key=lambda fit: fit.objective)

    def best(self, answer: Any = None) -> np.ndarray:
        fits = [self.multistart] if answer is None else [self.multistart, self.descend(answer)]
        return min(fits, key=lambda fit: fit.objective).weights

    def read(self, answer: Any) -> np.ndarray:
        w = numbers(answer, (self.problem.p,), "weights")
        if np.abs(w).max() > 1 + BOX_SLACK:
            raise Malformed(f"Weights must lie in [-1, 1], but one is {w[np.abs(w).argmax()]:g}.")
        return w.clip(-1, 1)

    def score(self, w: np.ndarray, tol: float) -> Judgement:
        p = self.problem
        objective, residual, nearby = p.objective(w), p.residual(w), self.descend(w).objective
        best = min(nearby, self.multistart.objective)
        # F is rounded in proportion to the condition number of A + nγI, which is at most 1 + 1/γ.
        rounding = 4 * p.n * np.finfo(float).eps * (1 + 1 / p.gamma)
        clearly_better = objective * (1 - tol - rounding)
        found: dict[str, Any] = {"objective": objective, "best_objective": best, "residual": residual}
        facts = f"The objective is {objective:.7g}, with stationarity residual {residual:.2g}"
        if objective * (1 - tol + rounding) <= best:
            return Judgement("pass", f"{facts}. The best of our multi-start is {best:.7g}.", **found)
        rivals = {
            "the starting point w = 1 has": p.objective(np.ones(p.p)),
            "descent from these weights reaches": nearby,
            "descent from w = 1 reaches": self._basin,
            "our multi-start reaches": best if _vanishes(w) else np.inf,
        }
        for rival, value in rivals.items():
            if value < clearly_better:
                return Judgement("fail", f"{facts}, but {rival} {value:.7g}.", "suboptimal", **found)
        why = (
            "The weights are a local minimum that a correct descent from w = 1 could also end in."
            if best < clearly_better
            else "Rounding is too large to compare them at this tolerance."
        )
        return Judgement("inconclusive", f"{facts}, and our multi-start reaches {best:.7g}. {why}", **found)

    def is_fair(self) -> bool:
        """Not if a correct descent from w = 1 can end in a local minimum that restarts beat."""
        return self._basin <= self.multistart.objective * (1 + 1e-7)

    @cached_property
    def _basin(self) -> float:
        """The worst of the local minima towards which three correct methods set out from w = 1.

        The third is L-BFGS-B as anybody would call it. A long step can throw a weight to zero for good.
        """
        p = self.problem

        def value_and_gradient(w: np.ndarray) -> tuple[float, np.ndarray]:
            point = p.at(w)
            return point.objective, p.gradient(point) + p.lam

        usual = minimize(value_and_gradient, np.ones(p.p), method="L-BFGS-B", jac=True, bounds=Bounds(0, 1))
        starts = self.from_ones.weights, self.descend(method="linearised", max_iter=10).weights, usual.x
        return max(self.descend(w).objective for w in starts)


def _vanishes(w: np.ndarray) -> bool:
    return bool(np.abs(w).max() <= BOX_SLACK)


def diagnose(trials: Sequence[Trial]) -> str | None:
    """The one cause, if any, that fits all these answers."""
    answers = [(t.case, np.abs(t.case.read(t.answer))) for t in trials if isinstance(t.case, KOSCase)]
    wrong = [pair for pair, trial in zip(answers, trials) if trial.judgement.verdict == "fail"]
    if factor := _lambda_factor(answers):
        return f"It seems to have λ off by a factor of {factor:.3g}."
    if all(_vanishes(w) for _, w in wrong):
        return "Its weights collapse to zero, which is always stationary. Does it start at zero, or overstep?"
    if all(np.array_equal(w, np.ones_like(w)) for _, w in wrong):
        return "It returns the starting point w = 1 unchanged."
    return None


def _lambda_factor(answers: Sequence[tuple[KOSCase, np.ndarray]]) -> float | None:
    """A weight strictly inside (0, 1) is stationary when −g_k = λ, so it measures the λ in use."""
    ratios = []
    for case, w in answers:
        if case.problem.lam:
            pull = -case.problem.gradient(case.problem.at(w)) / case.problem.lam
            ratios += list(pull[(w > 1e-3) & (w < 1 - 1e-3)])
    if len(ratios) < 2:
        return None
    factor = float(np.median(ratios))
    fits = np.mean(np.abs(np.array(ratios) - factor) <= FIT * factor) >= 0.9
    return factor if fits and abs(factor - 1) > 2 * FIT else None
