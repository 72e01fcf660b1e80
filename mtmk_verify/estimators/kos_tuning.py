"""Classifying with a sparse KOS fit, and choosing σ², γ and λ from the data."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from mtmk_verify.errors import ConvergenceWarning
from mtmk_verify.solver.kos.steps import EPS
from mtmk_verify.solver.kos.weights import KOSProblem, centre, fit_weights

QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.5)
LAMBDAS = 20
Folds = Sequence[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Discriminant:
    """The projection of formula (6), followed by one-dimensional LDA."""

    problem: KOSProblem
    weights: np.ndarray
    alpha: np.ndarray
    offset: float
    slope: float
    intercept: float

    @classmethod
    def at(cls, problem: KOSProblem, weights: np.ndarray) -> "Discriminant":
        """Fit α and the LDA rule for these weights. Without any signal, the rule is the class prior."""
        point = problem.at(weights)
        uncentred = point.K @ point.alpha
        offset = uncentred.mean()
        first, second = uncentred[problem.z > 0] - offset, uncentred[problem.z < 0] - offset
        gap, rounding = first.mean() - second.mean(), 100 * EPS * np.abs(point.alpha).sum()
        variance = (len(first) * first.var() + len(second) * second.var()) / problem.n
        slope = gap / max(variance, EPS * gap**2) if gap > rounding else 0.0
        intercept = np.log(len(first) / len(second)) - slope * (first.mean() + second.mean()) / 2
        return cls(problem, weights, point.alpha, offset, slope, intercept)

    def project(self, X: np.ndarray) -> np.ndarray:
        """(k_w(X, x) − K_w 1/n)' Cα for each row x, a block of rows at a time."""
        blocks = [
            self.problem.kernel(self.weights, X[rows]) @ self.alpha for rows in gen_batches(len(X), 1024)
        ]
        return np.concatenate(blocks) - self.offset

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        """The log odds of class 1."""
        return self.slope * self.project(X) + self.intercept


def bandwidths(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Candidates for σ²: quantiles of the non-zero squared distances between the classes of a boolean y."""
    distances = cdist(X[y], X[~y], "sqeuclidean")
    return np.unique(np.quantile(distances[distances > 0], QUANTILES)) if distances.any() else np.ones(1)


def stabilised_gamma(K: np.ndarray) -> float:
    """γ = t/(1 − t) with t = n/(n − 2) · (Σ A_ii² − |A|_F²/n)/|A|_F², kept away from t = 0 and t = 1."""
    A, n = centre(K), len(K)
    total = np.sum(A**2)
    t = n / (n - 2) * (np.sum(np.diag(A) ** 2) - total / n) / total if n > 2 and total > 0 else 0
    t = np.clip(t, 1e-6, 1 - 1e-3)
    return float(t / (1 - t))


def lambda_max(problem: KOSProblem) -> float:
    """2|β|∞ at w = 1: by Lemma 1, the least λ at which the paper's first step goes to zero."""
    _, beta = problem.linearise(problem.at(np.ones(problem.p)))
    return float(2 * np.abs(beta).max())


def choose_parameters(
    X: np.ndarray,
    y: np.ndarray,
    folds: Folds,
    sigma2: float | None,
    gamma: float | None,
    lam: float | None,
    method: str,
) -> tuple[float, float, float]:
    """Fill in each parameter that is None: σ² with its γ at w = 1, then λ. Ties go to the larger value."""
    ones = np.ones(X.shape[1])

    def gamma_for(sigma2: float) -> float:
        return stabilised_gamma(KOSProblem(X, y, sigma2, 1, 0).kernel(ones)) if gamma is None else gamma

    if sigma2 is None:
        candidates = [(float(s), gamma_for(s), 0.0) for s in bandwidths(X, y)]
        sigma2, gamma, _ = _fewest_errors(X, y, folds, candidates, lambda _: ones)
    gamma = gamma_for(sigma2)
    if lam is not None:
        return sigma2, gamma, lam
    top = lambda_max(KOSProblem(X, y, sigma2, gamma, 0))

    def fitted(problem: KOSProblem) -> np.ndarray:
        """A rough fit, judged by its errors alone."""
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return fit_weights(problem, method=method, tol=1e-3, max_iter=100).weights

    candidates = [(sigma2, gamma, float(each)) for each in np.linspace(0, top, LAMBDAS)]
    return _fewest_errors(X, y, folds, candidates, fitted)


def _fewest_errors(
    X: np.ndarray,
    y: np.ndarray,
    folds: Folds,
    candidates: list[tuple[float, float, float]],
    weigh: Callable[[KOSProblem], np.ndarray],
) -> tuple[float, float, float]:
    """The last of the candidates (σ², γ, λ) with the fewest cross-validated errors."""
    best, fewest = candidates[-1], np.inf
    for candidate in reversed(candidates):
        errors = 0
        for train, test in folds:
            if errors >= fewest:  # it can no longer win
                break
            problem = KOSProblem(X[train], y[train], *candidate)
            errors += np.sum((Discriminant.at(problem, weigh(problem)).log_odds(X[test]) > 0) != y[test])
        if errors < fewest:
            best, fewest = candidate, errors
    return best
