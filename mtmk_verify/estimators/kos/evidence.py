"""How well a weighted Gaussian kernel explains the scores, with its flexibility counted against it.

Kernel ridge regression is the posterior mean of a Gaussian process. With A = CKC, the ridge δ = nγ and
α = (A + δI)⁻¹z, minus the log marginal likelihood of the scores z, at the best amplitude, is up to a constant

    (n − 1)/2 · log z'α + ½ log det(A + δI) − ½ log δ.

KOS itself minimises γ z'α, which always falls as the kernel narrows. The determinant is what it lacks to
compare one bandwidth, ridge or set of features with another.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import betaln

from mtmk_verify.solver.kos.steps import centre
from mtmk_verify.solver.kos.weights import gaussian

RIDGES = 0.3, 1e3  # the range of δ; below it, noise features are drawn in to interpolate the class boundary
SHARPEST = 10.0  # the largest inverse length, in standard deviations of its feature
FREE_WEIGHT = 3.0  # the cost of a weight that was fitted to the data, in nats
ITERATIONS = 25


@dataclass(frozen=True)
class Relevance:
    """The kernel exp(−Σ_k v_k² (x_k − x'_k)²) with a ridge δ, and its cost: the lower the better."""

    v: np.ndarray
    ridge: float
    cost: float
    residuals: np.ndarray  # z less its fitted values


def selection_cost(weights: np.ndarray) -> float:
    """The nats spent on naming k of p features, log C(p, k), and on their weights. Equal ones count once."""
    used, p = weights[weights != 0], len(weights)
    naming = -betaln(len(used) + 1, p - len(used) + 1) - np.log(p + 1)
    return float(naming + FREE_WEIGHT * len(np.unique(used)))


def misfit(K: np.ndarray, z: np.ndarray, ridge: float) -> tuple[float, np.ndarray, np.ndarray]:
    """The formula above, α, and the Cholesky factor of A + δI."""
    A, n = centre(K), len(z)
    A.flat[:: n + 1] += ridge
    lower, failed = lapack.dpotrf(A.T, lower=True, overwrite_a=True)
    if failed:  # a ridge below the rounding of A
        return np.inf, z, lower
    alpha = lapack.dpotrs(lower, z, lower=True)[0]
    return (n - 1) / 2 * np.log(z @ alpha) + np.log(lower.diagonal()).sum() - np.log(ridge) / 2, alpha, lower


class MarginalLikelihood:
    """The cost of any weighted kernel on standardised inputs x and scores z."""

    def __init__(self, x: np.ndarray, z: np.ndarray) -> None:
        self.x, self.z = x, z

    def at(self, v: np.ndarray, ridge: float) -> Relevance:
        """The cost at these inverse lengths."""
        points = self.x[:, v > 0] * v[v > 0]
        value, alpha, _ = misfit(gaussian(points, points), self.z, ridge)
        return Relevance(v, ridge, value + selection_cost(v), ridge * alpha)

    def fit(self, v: np.ndarray, ridge: float, *, tied: bool = False) -> Relevance:
        """Descend over δ and the non-zero entries of v. If they are `tied`, they stay equal."""
        used = np.flatnonzero(v)
        if not len(used):
            return self.at(v, ridge)
        # In this unit the optimiser's first step, of length 1, cannot throw the weights to zero.
        x, unit = self.x[:, used], np.linalg.norm(v) / (np.sqrt(len(used)) if tied else 1) / 4

        def value_and_gradient(variables: np.ndarray) -> tuple[float, np.ndarray]:
            value, by_v, by_ridge = self._slopes(x, unit * variables[1:], np.exp(variables[0]))
            return value, np.r_[by_ridge, unit * (by_v.sum() if tied else by_v)]

        start = np.r_[np.log(ridge), v[used[: 1 if tied else None]] / unit]
        bounds = [np.log(RIDGES), *[(0, SHARPEST / unit)] * (len(start) - 1)]
        options = {"maxiter": ITERATIONS, "ftol": 3e-5, "gtol": 0.05}
        end = minimize(
            value_and_gradient, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options
        ).x
        fitted = np.zeros(len(v))
        fitted[used] = unit * end[1:]
        return self.at(fitted, float(np.exp(end[0])))

    def _slopes(self, x: np.ndarray, v: np.ndarray, ridge: float) -> tuple[float, np.ndarray, float]:
        """The misfit, and its derivatives in v and log δ. Its derivative in K is G/2."""
        K, n = gaussian(x * v, x * v), len(x)
        value, alpha, lower = misfit(K, self.z, ridge)
        G = lapack.dpotri(lower, lower=True, overwrite_c=True)[0]
        G = G + G.T
        G.flat[:: n + 1] /= 2
        G -= np.outer(alpha, (n - 1) / (self.z @ alpha) * alpha) + 1 / (n * ridge)
        by_ridge = ridge * np.trace(G) / 2
        G *= K
        return value, -2 * v * (G.sum(axis=0) @ x**2 - np.einsum("ij,ij->j", x, G @ x)), by_ridge
