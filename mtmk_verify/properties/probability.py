"""Claims about probabilities: exact tails, and simulation where no exact tail is at hand."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np
from scipy import special

from mtmk_verify.properties.comparisons import RIGOROUS, Comparison, leq, vacuous
from mtmk_verify.properties.rigorous.numbers import Real, Unconfirmable

LEVEL = 1e-12  # the chance that one simulation puts its lower limit above the true probability
STREAM = ContextVar("stream", default=0)  # the engine gives each case a seed of its own


def tail(probability: Any, bound: Any) -> Comparison:
    """probability ≤ bound. A bound of 1 or more says nothing, and does not count as support."""
    probability, bound = np.broadcast_arrays(probability, bound)
    bites = np.logical_not(bound >= 1)
    return leq(probability[bites], bound[bites])


def binomial_pmf(n: int, p: Any) -> Any:
    """The probabilities of 0, 1, ..., n successes in n trials."""
    if not RIGOROUS.get():
        k = np.arange(n + 1)
        ways = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
        return np.exp(ways + special.xlogy(k, p) + special.xlog1py(n - k, -p))
    p, count, masses = Real.of(p), Real.of(1), []
    for j in range(n + 1):
        masses.append(count * p**j * (1 - p) ** (n - j))
        count = count * (n - j) / (j + 1)
    return np.array(masses)


def simulate(event: Callable[[np.random.Generator, int], Any], trials: int, bound: Any) -> Comparison:
    """P(event) ≤ bound, where `event(rng, trials)` says in which of that many independent trials it occurred.

    The left side is the exact (Clopper-Pearson) lower confidence limit of the probability, at `LEVEL`.
    """
    if RIGOROUS.get():
        raise Unconfirmable("a simulation must be the only comparison in its claim")
    vacuous(bound >= 1)
    outcomes = np.asarray(event(np.random.default_rng(STREAM.get()), trials))
    if outcomes.shape != (trials,) or outcomes.dtype != bool:
        raise TypeError(
            f"the event must give {trials} booleans, not {outcomes.dtype} of shape {outcomes.shape}"
        )
    hits = int(outcomes.sum())
    lower = special.betaincinv(hits, trials - hits + 1, LEVEL) if hits else 0.0
    return Comparison(lower, "≤", bound, sample=f"{hits:,} of {trials:,} trials")
