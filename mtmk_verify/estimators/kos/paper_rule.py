"""The paper's rule for σ², γ and λ: the first two at w = 1, and then λ, by cross-validated errors."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold

from mtmk_verify.estimators.kos.discriminant import Discriminant
from mtmk_verify.solver.kos.weights import KOSProblem, centre, descend

QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.5)
LAMBDAS = 20
Folds = Sequence[tuple[np.ndarray, np.ndarray]]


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
    sigma2: float | None,
    gamma: float | None,
    lam: float | None,
    method: str,
    random_state: int | np.random.RandomState | None,
) -> tuple[float, float, float]:
    """Fill in each parameter that is None: σ² with its γ at w = 1, then λ. Ties go to the larger value."""
    ones, folds = np.ones(X.shape[1]), _folds(y, random_state)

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
        return descend(problem, None, method, tol=1e-3, max_iter=100).weights

    candidates = [(sigma2, gamma, float(each)) for each in np.linspace(0, top, LAMBDAS)]
    return _fewest_errors(X, y, folds, candidates, fitted)


def _folds(y: np.ndarray, random_state: int | np.random.RandomState | None) -> Folds:
    """Five stratified folds, or as many as the smaller class allows; with one member, all rows."""
    count = min(5, y.sum(), (~y).sum())
    if count == 1:
        return [(np.arange(len(y)),) * 2]
    return list(StratifiedKFold(count, shuffle=True, random_state=random_state).split(y, y))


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
