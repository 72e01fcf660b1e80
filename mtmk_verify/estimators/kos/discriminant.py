"""Classifying with a sparse KOS fit."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from mtmk_verify.solver.kos.steps import EPS
from mtmk_verify.solver.kos.weights import KOSProblem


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
