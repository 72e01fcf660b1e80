"""Choosing σ², γ and λ where the weights end, and not at w = 1."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit

from mtmk_verify.estimators.kos.evidence import Relevance, misfit, selection_cost
from mtmk_verify.estimators.kos.features import distinct_rows
from mtmk_verify.solver.kos.steps import scores
from mtmk_verify.solver.kos.weights import KOSFit, KOSProblem, descend

WIDENINGS = (1, 4, 16)  # σ², as multiples of the one found with the features
RIDGE_SHARES = (1, 0.1, 0.01, 5)  # γ, likewise
LAMBDA_SHARES = (0.3, 1, 3, 6)  # λ, as multiples of the one that holds the weights where they start
SHORTLIST = 3  # pairs of σ² and γ from which the weights descend, besides the one found with the features
ROUGH_TOL, ROUGH_ITERATIONS = 1e-2, 60  # for descents that only rank their parameters
FLAT = 1e-8  # leave-one-out values that vary less are rounding
STRAY = 10.0  # nats, for using any feature that the search had rejected
SLOPE_PRIOR = 0.01  # the precision of the logistic slope that scales leave-one-out values

Parameters = tuple[float, float, float]


@dataclass(frozen=True)
class Descent:
    """The weights descend twice, from w = 1 and from the features found. The lower objective wins."""

    found: Relevance
    method: str
    tol: float
    max_iter: int

    def start(self, problem: KOSProblem) -> np.ndarray:
        return np.minimum(self.found.v * np.sqrt(problem.sigma2), 1)

    def from_found(self, problem: KOSProblem) -> KOSFit:
        return descend(problem, self.start(problem), "lbfgs", self.tol, self.max_iter)

    def from_both(self, problem: KOSProblem) -> KOSFit:
        """The paper's method is slow far from w = 1, so it only finishes the second descent."""
        start = self.start(problem) if self.method == "lbfgs" else self.from_found(problem).weights
        fits = (descend(problem, each, self.method, self.tol, self.max_iter) for each in (start, None))
        return min(fits, key=lambda fit: fit.objective)


def choose_parameters(
    X: np.ndarray,
    y: np.ndarray,
    descent: Descent,
    sigma2: float | None,
    gamma: float | None,
    lam: float | None,
) -> Parameters:
    """Fill in each parameter that is None, so that the weights end where `held_out_cost` is least."""
    if sigma2 is not None and gamma is not None and lam is not None:
        return sigma2, gamma, lam
    found, rows = descent.found, distinct_rows(X, y)

    def problem(sigma2: float, gamma: float, lam: float = 0) -> KOSProblem:
        return KOSProblem(X, y, sigma2, gamma, lam)

    def cost(problem: KOSProblem, w: np.ndarray) -> float:
        K, strays = problem.kernel(w)[np.ix_(rows, rows)], w[found.v == 0].any()
        return held_out_cost(K, scores(y[rows]), len(X) * problem.gamma, w) + STRAY * strays

    sharpest = found.v.max() or 1 / (np.linalg.norm(X.std(axis=0)) or 1)
    sigmas = [widening / sharpest**2 for widening in WIDENINGS] if sigma2 is None else [sigma2]
    gammas = [share * found.ridge / len(X) for share in RIDGE_SHARES] if gamma is None else [gamma]

    settings = list(product(sigmas, gammas))
    ranked = sorted(settings, key=lambda pair: cost(problem(*pair), found.v / sharpest))
    problems = [
        problem(*pair, each)
        for pair in dict.fromkeys([settings[0], *ranked[:SHORTLIST]])
        for each in (_lambdas(problem(*pair), descent) if lam is None else [lam])
    ]
    rough = replace(descent, tol=ROUGH_TOL, max_iter=ROUGH_ITERATIONS)
    hopes = [cost(each, rough.from_found(each).weights) for each in problems]
    best, least = problems[0], np.inf
    for at in np.argsort(hopes, kind="stable"):
        if least <= hopes[at] + 1:
            break
        # The descent from w = 1 may overfit its way to a lower objective, and then it is the one that counts.
        if (actual := cost(problems[at], descent.from_both(problems[at]).weights)) < least:
            best, least = problems[at], actual
    return best.sigma2, best.gamma, best.lam


def _lambdas(problem: KOSProblem, descent: Descent) -> list[float]:
    start = descent.start(problem)
    if not start.any():
        return [1.0]  # F(0) = 1, so no weight can reach 1
    holding = abs(problem.gradient(problem.at(start)) @ start) / start.sum()
    return [share * holding for share in ((0,) if start.all() else ()) + LAMBDA_SHARES]


def held_out_cost(K: np.ndarray, z: np.ndarray, ridge: float, w: np.ndarray) -> float:
    """The log loss of all leave-one-out projections, plus the cost of having chosen the weights, in nats."""
    n, (value, alpha, lower) = len(z), misfit(K, z, ridge)
    if not np.isfinite(value):
        return np.inf
    inverse = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
    # The mean of the other scores would give each row's own away, so the intercept is taken out.
    left_out = z - alpha / (np.einsum("ij,ij->j", inverse, inverse) - 1 / (n * ridge)) + z / (n - 1)
    design = np.sign(z)[:, None] * np.column_stack([np.ones(n), left_out / max(left_out.std(), FLAT)])

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        margins, pull = design @ line, SLOPE_PRIOR * line
        return np.logaddexp(0, -margins).sum() + line @ pull / 2, pull - expit(-margins) @ design

    fitted = minimize(loss, [0, 1], method="L-BFGS-B", jac=True, bounds=[(None, None), (0, None)], tol=1e-5)
    return fitted.fun + selection_cost(w)
