"""The excess risk and generalisation gap of kernel optimal scoring, beside its Theorems 1 and 2.

x is uniform on a 12 x 12 grid in [−1, 1]², one class fills a noisy disc, and the kernel is Gaussian (κ = 1).
The risk R(f, β) = E(θ*_y − β − f(x))² is then a finite sum. As in the theorems, f̂ minimises the empirical
risk and f* the true risk over the ball |f|_H ≤ τ.
"""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from mtmk_verify.solver.kos.weights import gaussian, scores

RADIUS = 2.0  # τ
FAILURE = 0.05  # the bounds are those that hold except with this probability
RATE = "n^(-1/4)"  # of `bound` as n grows, whatever the constants that the paper leaves open
_SIDE = np.linspace(-1, 1, 12)
POINTS = np.array([(a, b) for a in _SIDE for b in _SIDE])
_CHANCE = expit(8 * (0.8 - np.linalg.norm(POINTS, axis=1)))  # of the label +1
_ODDS = _CHANCE.mean() / (1 - _CHANCE.mean())
_HIGH, _LOW = 1 / math.sqrt(_ODDS), -math.sqrt(_ODDS)  # θ*
_MEAN_SCORE = _CHANCE * _HIGH + (1 - _CHANCE) * _LOW


@cache
def _features() -> np.ndarray:
    values, vectors = np.linalg.eigh(gaussian(POINTS, POINTS))
    kept = values > 1e-12 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def fit_in_ball(mass: np.ndarray, moment: np.ndarray) -> tuple[np.ndarray, float]:
    """f + β at each point for the best f in the ball, and the ridge parameter γ that gives the same f.

    `mass` is the share of the data at each point, and `moment` that share times the mean score there.
    """
    centred = _features() - mass @ _features()
    values, vectors = np.linalg.eigh(centred.T * mass @ centred)
    pull = vectors.T @ (centred.T @ moment)
    gamma = brentq(lambda g: np.linalg.norm(pull / (values + g)) - RADIUS, 1e-14, 10.0)
    return centred @ (vectors @ (pull / (values + gamma))), gamma


def risk(fitted: np.ndarray) -> float:
    return float(np.mean(_CHANCE * (_HIGH - fitted) ** 2 + (1 - _CHANCE) * (_LOW - fitted) ** 2))


def bound(n: int) -> float:
    """The ε at which 2 N_ε exp(−nε²/(128 B⁴)), the term that leads both theorems, falls to `FAILURE`.

    N_ε = (1 + 2B/ε) exp(Cτ²/ε²) and B = |θ*|_∞ + κτ. The paper leaves C open; it is 1 here.
    """
    B = max(_HIGH, -_LOW) + RADIUS

    def log_ratio(eps: float) -> float:
        return math.log(2 * (1 + 2 * B / eps) / FAILURE) + (RADIUS / eps) ** 2 - n * eps**2 / (128 * B**4)

    return brentq(log_ratio, 1e-6, 1e6)


def measure(rng: np.random.Generator, n: int) -> dict[str, float]:
    """The excess risk and the generalisation gap of one fit to n points."""
    size = len(POINTS)
    place, chance = rng.random((n, 2)).T
    index = (place * size).astype(int)
    z = scores(chance < _CHANCE[index])
    fitted, _ = fit_in_ball(np.bincount(index, None, size) / n, np.bincount(index, z, size) / n)
    return {
        "excess": risk(fitted) - _least_risk(),
        "gap": abs(risk(fitted) - float(np.mean((z - fitted[index]) ** 2))),
    }


@cache
def _least_risk() -> float:
    mass = np.full(len(POINTS), 1 / len(POINTS))
    return risk(fit_in_ball(mass, mass * _MEAN_SCORE)[0])
