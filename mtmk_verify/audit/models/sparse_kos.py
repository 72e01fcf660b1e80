"""Sparse kernel optimal scoring. The problem is not convex, so there is no bound, only rival points."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize

from mtmk_verify.audit.interface import (
    Clue,
    Infeasible,
    Instance,
    Model,
    Obstacle,
    Unknowns,
    numbers,
    quietly,
)
from mtmk_verify.audit.problems import two_classes
from mtmk_verify.audit.problems.families import Values
from mtmk_verify.audit.rule import EPS, Weighing
from mtmk_verify.solver.kos.weights import KOSFit, KOSProblem, fit_weights

RESTARTS = 12
BOX_SLACK = 1e-6  # interior-point and ADMM solvers overstep their bounds by about this much
MOST_ROWS = 1000  # beyond this a diagnosis would take far longer than the verdict
INSIDE = 1e-3  # a weight this far from 0 and from 1 is free to move either way


class KOSInstance(Instance):
    keys = ("weights",)

    def __init__(self, X: ArrayLike, y: ArrayLike, sigma2: float, gamma: float, lam: float) -> None:
        self.problem = p = KOSProblem(X, y, sigma2, gamma, lam)
        self.values = dict(zip(two_classes.ARGUMENTS, (p.X, np.sign(p.z), p.sigma2, p.gamma, p.lam)))
        self.sizes = {"n": p.n, "p": p.p}

    def descend(self, start: np.ndarray | None = None, method: str = "lbfgs", max_iter: int = 1000) -> KOSFit:
        with quietly():
            return fit_weights(self.problem, start, method=method, max_iter=max_iter)

    @cached_property
    def from_ones(self) -> KOSFit:
        """Descent from the paper's starting point, w = 1."""
        return self.descend()

    @cached_property
    def multistart(self) -> KOSFit:
        p = self.problem.p
        starts = [np.zeros(p), *np.random.default_rng(0).uniform(size=(RESTARTS, p))]
        return min([self.from_ones, *map(self.descend, starts)], key=lambda fit: fit.objective)

    def best(self, unknowns: Unknowns | None = None) -> Unknowns:
        fits = [self.multistart, *([self.descend(unknowns["weights"].clip(-1, 1))] if unknowns else [])]
        return {"weights": min(fits, key=lambda fit: fit.objective).weights}

    def read(self, table: Mapping[str, Any]) -> Unknowns:
        return {"weights": numbers(table.get("weights"), (self.problem.p,), "weights")}

    def weigh(self, unknowns: Unknowns, tol: float) -> Weighing:
        p, w = self.problem, unknowns["weights"]
        if np.abs(w).max() > 1 + BOX_SLACK:
            raise Infeasible(f"Weights must lie in [-1, 1], but one is {w[np.abs(w).argmax()]:g}.")
        w = w.clip(-1, 1)
        objective, nearby = p.objective(w), self.descend(w).objective
        best = min(nearby, self.multistart.objective)
        # F is rounded in proportion to the condition number of A + nγI, which is at most 1 + 1/γ.
        rounding = 4 * p.n * EPS * (1 + 1 / p.gamma) * objective
        rivals = {
            "the starting point w = 1 has": p.objective(np.ones(p.p)),
            "descent from these weights reaches": nearby,
            "descent from w = 1 reaches": self._basin,
            "our multi-start reaches": best if _vanishes(w) else np.inf,
        }
        clearly_better = objective * (1 - tol) - rounding
        name = next((name for name, value in rivals.items() if value < clearly_better), next(iter(rivals)))
        return Weighing(
            objective=objective,
            least=objective - rounding,
            most=objective + rounding,
            best=best,
            rival=rivals[name],
            rival_name=name,
            bound=best,
            scale=objective,
            residual=p.residual(w),
            doubt="The weights are a local minimum that a correct descent from w = 1 could also end in."
            if best < clearly_better
            else "Rounding is too large to compare them.",
        )

    def obstacle(self, tol: float) -> Obstacle | None:
        return None if self._basin <= self.multistart.objective * (1 + 1e-7) else Obstacle.LOCAL_MINIMA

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

    def misfit(self, unknowns: Unknowns, changes: Values) -> float:
        """The slope of the objective where a weight could follow it, beside the slopes of its two terms."""
        if np.abs(unknowns["weights"]).max() > 1 + BOX_SLACK or self.problem.n > MOST_ROWS:
            return np.inf
        p = KOSProblem(*{**self.values, **changes}.values()) if changes else self.problem
        w = np.abs(unknowns["weights"]).clip(max=1)
        point = p.at(w)
        slope = p.gradient(point) + p.lam
        slope = np.where(w > 1 - INSIDE, slope.clip(0), slope) * (w > INSIDE)
        return float(np.linalg.norm(slope) / (p.lam + 0.1 * point.objective))

    def coordinates(self, unknowns: Unknowns) -> int:
        """A weight strictly inside (0, 1) has a gradient of exactly −λ. That is strong evidence, if λ > 0."""
        inside = np.abs(np.abs(unknowns["weights"]) - 0.5) < 0.5 - INSIDE
        return 2 * int(inside.sum()) if self.problem.lam else 0


def _vanishes(w: np.ndarray) -> bool:
    return bool(np.abs(w).max() <= BOX_SLACK)


def _observe(wrong: Sequence[Clue]) -> str | None:
    """What can be seen in the weights themselves, in at least a quarter of the wrong answers."""
    weights = [np.abs(clue.unknowns["weights"]) for clue in wrong]
    signs = {
        "Its weights collapse to zero{}. Zero is always stationary: a start there, too long a step or too "
        "large a λ ends in it.": sum(map(_vanishes, weights)),
        "It returns the starting point w = 1 unchanged{}.": sum(bool(np.all(w == 1)) for w in weights),
    }
    share = " in {} of the {} failures examined"
    seen = [
        words.format(share.format(count, len(wrong)) * (count < len(wrong)))
        for words, count in signs.items()
        if 4 * count >= len(wrong)
    ]
    return " ".join(seen) or None


sparse_kos = Model(
    name="sparse-kos",
    objective="|z − Aα|²/n + γ α'Aα + λ|w|₁ over α and w in [−1, 1]^p, where z are the class scores and A is "
    "the centred matrix of exp(−Σ_k w_k² (x_ik − x_jk)²/σ²).",
    arguments=two_classes.ARGUMENTS,
    supply=two_classes.SUPPLY,
    pose=lambda values: KOSInstance(*values.values()),
    observe=_observe,
    caveat="Sparse KOS is not convex, so a pass is not a proof of the global minimum.",
)
