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

    Percentile intervals are too narrow for few replicates. This one is Student's, on the bootstrap variance
    less its bias of (R − 1)/R, with Welch and Satterthwaite's degrees of freedom.
    """
    replicates = samples.shape[1]
    value = float(weights @ np.log(samples.mean(axis=1)))
    if replicates < MIN_REPLICATES:
        return Estimate(value, np.nan, np.nan)
    rng = np.random.default_rng(0)
    means = [rng.choice(row, (_RESAMPLES, replicates)).mean(axis=1) for row in samples]
    shares = weights**2 * np.log(means).var(axis=1) * replicates / (replicates - 1) + 1e-100
    freedom = (replicates - 1) * shares.sum() ** 2 / np.sum(shares**2)
    half = float(stats.t.ppf((1 + LEVEL) / 2, freedom) * np.sqrt(shares.sum()))
    return Estimate(value, value - half, value + half)


def exponent(x: np.ndarray, samples: np.ndarray) -> Estimate:
    """The exponent of the mean against x. Row i of `samples` holds the replicates at x[i]."""
    return contrast(slope_weights(x), samples)


def product(powers: np.ndarray, samples: np.ndarray) -> Estimate:
    """The product of powers of the rows' means: one mean, say, or the ratio of two."""
    logs = contrast(powers, samples)
    return Estimate(*map(float, np.exp([logs.value, logs.low, logs.high])))


def verdict(measured: Estimate, *claimed: float) -> str:
    """Where the whole interval lies: within the margin of the claimed exponents, or beyond it on one side."""
    least, most = min(claimed) - MARGIN, max(claimed) + MARGIN
    if measured.low > most:
        return EXCEEDS
    if measured.high < least:
        return BELOW
    return MATCHES if least <= measured.low and measured.high <= most else INCONCLUSIVE
