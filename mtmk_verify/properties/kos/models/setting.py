"""The setting of the supplement's risk bounds: scores, risks and exact tails.

The main paper is not at hand, so this is inferred: θ* = (√(π2/π1), −√(π1/π2)), k(x, x) ≤ κ², |f|_H ≤ τ and
|β| ≤ B = |θ*|∞ + κτ. Only the product κτ enters the bounds, so κ = 1. Throughout, v = π1 π2 and π = π1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

PRIORS = st.integers(1, 999).map(lambda k: k / 1000)
RADII = some.scales(1e-3, 1e2)
ROWS = some.size("n", 2, 6)

# The strategies and hypotheses of statements about one sample, and of statements about a probability.
ANY_SAMPLE: dict[str, Any] = {"pi": PRIORS, "tau": RADII, "y": some.labels(ROWS), "x": some.arrays(ROWS)}
ON_ANY_SAMPLE = "Any sample with both classes, the linear kernel on |x| ≤ κ = 1, and |f| ≤ τ."
ANY_LAW: dict[str, Any] = {
    "pi": PRIORS,
    "tau": RADII,
    "n": some.scales(2, 200, integers=True),
    "x": some.arrays(2),
}
ON_ANY_LAW = "The linear kernel, with each class at one point of [−1, 1]. The tail is exact, for every ε > 0."


def theta(pi: float | np.ndarray) -> tuple[Any, Any]:
    """The scores of the two classes: θ* at π = π1, and θ̂ at π = n1/n."""
    return np.sqrt((1 - pi) / pi), -np.sqrt(pi / (1 - pi))


def theta_norm(pi: float) -> float:
    """|θ*|∞."""
    return np.sqrt(max(pi, 1 - pi) / min(pi, 1 - pi))


def radius(pi: float, tau: float) -> float:
    """B = |θ*|∞ + κτ."""
    return theta_norm(pi) + tau


def rms(values: np.ndarray) -> float:
    """The L2(T_x) norm of a function with these values."""
    return np.sqrt(np.mean(values**2))


@dataclass(frozen=True)
class ScoredSample:
    """Points x with labels y = ±1 and weights. Each row of `weights` is a sample with its own risks."""

    pi: float
    y: np.ndarray
    x: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, pi: float, y: np.ndarray, x: np.ndarray) -> "ScoredSample":
        return cls(pi, y, x, np.ones(len(y)) / len(y))

    @classmethod
    def on_two_points(cls, pi: float, x: np.ndarray, shares: float | np.ndarray) -> "ScoredSample":
        """Class 1 at x[0] and class 2 at x[1], for each n1/n in `shares`. The share π gives the law."""
        return cls(pi, np.array([1, -1]), x, np.column_stack([shares, 1 - shares]))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.sum(self.weights * values, axis=-1, keepdims=True)

    @property
    def share(self) -> np.ndarray:
        """n1/n."""
        return self.mean((self.y + 1) / 2)

    @property
    def z_star(self) -> np.ndarray:
        """Yθ*."""
        return np.where(self.y > 0, *theta(self.pi))

    @property
    def z_hat(self) -> np.ndarray:
        """Yθ̂, which needs both classes."""
        first, second = theta(self.share)
        return np.where(self.y > 0, first, second)

    @property
    def centred(self) -> np.ndarray:
        """Φ(x_i) − Φ̄."""
        return self.x - self.mean(self.x)

    def empirical_risk(self, f: Any) -> np.ndarray:
        """R_emp(f)."""
        return self.mean((self.z_hat - f * self.centred) ** 2)

    def modified_risk(self, f: Any, beta: Any = None) -> np.ndarray:
        """R̃_emp(f, β), by default at the best intercept β(f)."""
        misfit = self.z_star - f * self.x
        return self.mean((misfit - (self.mean(misfit) if beta is None else beta)) ** 2)

    def least_squares(self, z: np.ndarray, tau: float) -> np.ndarray:
        """The best f with |f| ≤ τ: f̂ for the scores Yθ̂, and f̃ for Yθ*."""
        covariance = self.mean(z * self.centred)
        divisor = np.maximum(self.mean(self.centred**2), abs(covariance) / tau)
        return covariance / np.where(divisor > 0, divisor, 1)


def shares(n: int, pi: float, both_classes: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The values of n1/n and their probabilities, leaving out 0 and 1 if `both_classes` must be present."""
    kept = slice(1, n) if both_classes else slice(None)
    return (np.arange(n + 1) / n)[kept], mv.binomial_pmf(n, pi)[kept]


def tail_at(eps: float, deviations: np.ndarray, masses: np.ndarray) -> float:
    """P(D > ε), where D takes the values `deviations` with the probabilities `masses`."""
    return np.sum(masses * (deviations > eps))


def noted_tail(eps: float, name: str, deviations: np.ndarray, masses: np.ndarray) -> float:
    """The same, with the terms of the sum shown in a witness. `name` says what D is."""
    beyond = deviations > eps
    mv.note(
        **{f"the values of {name} in the event": deviations[beyond], "their probabilities": masses[beyond]}
    )
    return np.sum(masses[beyond])


def every_tail(deviations: np.ndarray, masses: np.ndarray, bound: Callable[[Any], Any]) -> mv.Comparison:
    """P(D > ε) ≤ bound(ε) for every ε > 0. If the bound is continuous, the worst ε lie just below atoms."""
    atoms = np.ravel(deviations)
    order = _largest_first(atoms)
    # Balls cannot sort equal irrationals, so floats give the order. The running minimum suits any order.
    least = np.array(list(accumulate(atoms[order], lambda a, b: min(a, b))))
    return mv.tail(np.cumsum(masses[order]), bound(np.maximum(least, 0)))


@mv.in_floats
def _largest_first(atoms: np.ndarray) -> np.ndarray:
    return np.argsort(atoms)[::-1]
