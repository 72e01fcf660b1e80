"""Certified fits on problems where the truth, the L2 norm and the constants of both events are known.

Lemma E.4 and Theorem E.5 prescribe penalties that leave f̂ = 0 until n is in the millions. Their proofs use
two facts only: E1 holds with a constant of at most λ1/4, and E2 with a small one. So both constants are
measured on a small sample, and λ1 is set from the first. Repeating that sample many times changes neither
constant nor the fit, and at such an n some u ≥ 1 makes this λ1 the one that the theorem prescribes.
"""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from scipy.special import expit, logit

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.incoherence import incoherence

COPIES = 5  # of each point in the sample
LEAST_LAMBDA1 = 1e-5  # rounding in the gradient, over λ1, limits the gap that floats can certify


@dataclass(frozen=True)
class Recipe:
    seed: int  # of the features, the labels and the truth
    T: int
    d: int
    inactive: int  # M − d
    spread: float  # the part of each inactive kernel that is its own: small values are nearly collinear
    noise: float  # how far f* lies from the function that fits the labels best
    tilt: float  # how far the law Π lies from the sample's
    lam: float
    slack: float  # λ1 over its least value, four times the constant of E1


@dataclass(frozen=True)
class Solved:
    """f_mt = features[m] @ w[m, :, t], whose RKHS norm is the length of w[m, :, t]."""

    features: np.ndarray  # (M, points, rank)
    bases: np.ndarray  # the same, scaled so that the L2 inner product is the dot product
    truth: np.ndarray  # (M, rank, T)
    solution: np.ndarray  # the same shape
    radius: float  # the minimiser is this near to `solution`
    d: int
    lam: float
    lambda1: float
    lambda3: float
    level: float  # E2 holds with this constant
    scores: np.ndarray  # the gradient of the mean loss at the truth

    @property
    def fit(self) -> np.ndarray:
        return mv.within(self.solution, self.radius)

    @property
    def error(self) -> float:
        """Σ_t |f̂_t − f*_t|² in L2."""
        return np.sum(np.sum(self.bases @ (self.fit - self.truth), axis=0) ** 2)

    @property
    def empirical_error(self) -> float:
        """Σ_t |f̂_t − f*_t|_n²."""
        return np.sum(np.sum(self.features @ (self.fit - self.truth), axis=0) ** 2) / self.features.shape[1]

    def penalty(self, w: np.ndarray) -> float:
        """The whole penalty of the functions with these weights."""
        empirical = sizes(self.features @ w) / np.sqrt(self.features.shape[1])
        return self.lambda1 * np.sum(empirical + np.sqrt(self.lam) * sizes(w)) + self.lambda3 * np.sum(w**2)

    @property
    def penalties(self) -> np.ndarray:
        """λ1 |f̂_m − f*_m|_L2 + λ2 |f̂_m − f*_m|_H for each kernel."""
        difference = self.fit - self.truth
        return self.lambda1 * (sizes(self.bases @ difference) + np.sqrt(self.lam) * sizes(difference))

    @property
    def C(self) -> float:
        """A bound on Σ_m |f_mt|_H for both f* and f̂, and so on their values."""
        return np.max([np.sum(np.linalg.norm(w, axis=1), axis=0) for w in (self.truth, self.fit)])

    @property
    def constant(self) -> float:
        """(1 − ρ²) κ of the active set."""
        return incoherence(list(self.bases), range(self.d)).constant


def sizes(parts: np.ndarray) -> np.ndarray:
    """The norm of each kernel's part, over all tasks."""
    return np.array([mv.norm(part) for part in parts])


def recipes(noise: float = 1, lam: float = 1e2) -> st.SearchStrategy[Recipe]:
    """Problems with up to that much noise, and up to that λ."""
    return st.builds(
        Recipe,
        seed=st.integers(0, 10**6),
        T=st.integers(1, 2),
        d=st.integers(1, 2),
        inactive=st.integers(1, 2),
        spread=some.scales(0.03, 10),
        noise=some.scales(1e-7, noise),
        tilt=st.just(0.0) | some.scales(1e-10, 0.3),
        lam=some.scales(1e-12, lam),
        slack=some.scales(1, 10),
    )


def _draw(recipe: Recipe) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The features with k(x, x) ≤ 1, the truth, the share of labels +1 at each point and task, and Π."""
    rng, T, d, M = np.random.default_rng(recipe.seed), recipe.T, recipe.d, recipe.d + recipe.inactive
    points = M * T + 4
    shares = rng.integers(1, COPIES, (points, T)) / COPIES
    features, truth = rng.uniform(-1, 1, (M, points, T)), np.zeros((M, T, T))
    truth[0], truth[1:d] = np.eye(T), rng.uniform(-0.5, 0.5, (d - 1, T, T))
    features[0] = logit(shares) - np.sum(features[1:] @ truth[1:], axis=0)  # so f* fits the labels exactly
    features[d:] = features[rng.integers(d, size=M - d)] + recipe.spread * features[d:]
    scales = np.linalg.norm(features, axis=2).max(axis=1)[:, None, None] * rng.uniform(1, 2, (M, 1, 1))
    truth *= scales
    truth[:d] += recipe.noise * rng.standard_normal((d, T, T))
    law = 1 + recipe.tilt * rng.uniform(-1, 1, points)
    return features / scales, truth, shares, law / law.sum()


@mv.in_floats
def solved(recipe: Recipe, ridge: bool) -> Solved:
    """The fit with λ1 from the measured noise, λ2 = √λ λ1, and λ3 = λ if `ridge`, else 0."""
    features, truth, shares, law = _draw(recipe)
    (M, points, T), lam = features.shape, recipe.lam
    bases = features * np.sqrt(law)[:, None]
    table, weighted = np.hstack(list(features)), np.hstack(list(bases))
    empirical, population = table.T @ table / points, weighted.T @ weighted
    mv.assume(mv.min_eigenvalue(empirical) > 1e-9)  # the minimiser is unique

    # The norm of the events is at least √(w'Dw), so these constants are upper bounds on the least ones.
    D = population * np.kron(np.eye(M), np.ones((T, T))) + lam * np.eye(M * T)
    level = max(mv.max_eigenvalue(sign * (empirical - population), D) for sign in (1, -1))
    scores = table.T @ (expit(np.sum(features @ truth, axis=0)) - shares) / points
    noise = np.sqrt((scores * np.linalg.solve(D, scores)).reshape(M, -1).sum(axis=1).max())
    lambda1 = max(4 * noise, LEAST_LAMBDA1) * recipe.slack

    labels = [np.where(np.arange(COPIES) + 0.5 < COPIES * q[:, None], 1, -1).ravel() for q in shares.T]
    problem = mv.Problem.from_features([list(np.repeat(features, COPIES, axis=1))] * T, labels)
    solution = mv.solve(problem, mv.Penalty(lambda1, np.sqrt(lam) * lambda1, lam * ridge), tol=1e-10)
    mv.require(solution.converged, "the fit did not converge")
    w = np.array(solution.coef).transpose(1, 2, 0)

    # While no value of f moves by more than 1, the loss keeps at least 1/e of its curvature at the fit.
    p = expit(np.sum(features @ w, axis=0))
    curvature = np.min(p * (1 - p)) * mv.min_eigenvalue(empirical) / np.e + 2 * lam * ridge
    radius = np.sqrt(2 * max(solution.certificate.gap, 1e-15) / curvature)
    mv.assume(2 * radius * np.sqrt(M) < 1)
    return Solved(
        features,
        bases,
        truth,
        w,
        2 * radius,
        recipe.d,
        lam,
        lambda1,
        lam * ridge,
        level,
        scores.reshape(M, T, T),
    )
