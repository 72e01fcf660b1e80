"""Exponents of power laws, their bootstrap intervals, and the rule that turns them into verdicts."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

MARGIN = 0.08  # an exponent this close to the rate's matches it
LEVEL = 0.95
MIN_REPLICATES = 3
MATCHES, BELOW, EXCEEDS, INCONCLUSIVE = "matches", "below", "exceeds", "inconclusive"
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def slope_weights(x: np.ndarray) -> np.ndarray:
    """w such that w @ log(y) is the least-squares slope of log y on log x."""
    centred = np.log(x) - np.log(x).mean()
    return centred / (centred @ centred)


def contrast(weights: np.ndarray, samples: np.ndarray) -> Estimate:
    """Σ_i w_i log(mean of row i), with its interval from resampling the replicates within each row.

    A plain percentile interval is too narrow for few replicates, so it is stretched to undo the bootstrap's
    (R − 1)/R bias in variance and to put Student's quantile (Satterthwaite's freedom) for the normal one.
    """
    rows, replicates = samples.shape
    value = float(weights @ np.log(samples.mean(axis=1)))
    if replicates < MIN_REPLICATES:
        return Estimate(value, np.nan, np.nan)
    rng = np.random.default_rng(0)
    means = [rng.choice(samples[row], (_RESAMPLES, replicates)).mean(axis=1) for row in range(rows)]
    tail = (1 + LEVEL) / 2
    freedom = (replicates - 1) * np.sum(weights**2) ** 2 / np.sum(weights**4)
    stretch = np.sqrt(replicates / (replicates - 1)) * stats.t.ppf(tail, freedom) / stats.norm.ppf(tail)
    low, high = value + stretch * (np.quantile(weights @ np.log(means), [1 - tail, tail]) - value)
    return Estimate(value, float(low), float(high))


def exponent(x: np.ndarray, samples: np.ndarray) -> Estimate:
    """The exponent of the mean against x. Row i of `samples` holds the replicates at x[i]."""
    return contrast(slope_weights(x), samples)


def product(powers: np.ndarray, samples: np.ndarray) -> Estimate:
    """The product of powers of the rows' means: one mean, say, or the ratio of two."""
    logs = contrast(powers, samples)
    return Estimate(*map(float, np.exp([logs.value, logs.low, logs.high])))


def verdict(measured: Estimate, claimed: float) -> str:
    """Where the whole interval lies: within the margin of the claimed exponent, or beyond it on one side."""
    if measured.low > claimed + MARGIN:
        return EXCEEDS
    if measured.high < claimed - MARGIN:
        return BELOW
    if claimed - MARGIN <= measured.low and measured.high <= claimed + MARGIN:
        return MATCHES
    return INCONCLUSIVE
