"""Claims about probabilities: exact tails, and simulation where no exact tail is at hand."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from mtmk_verify.properties.comparisons import Comparison, Tally, leq, vacuous
from mtmk_verify.properties.interpreter import Unsupported, primitive

LEVEL = 1e-12  # the chance that one simulation puts its lower limit above the true probability
MOST_ROUNDS = 10**4


class Stream(NamedTuple):
    """What the engine fixes for the simulations of one case."""

    seed: int = 0
    rounds: int = 1  # how many times the trials are run


STREAM: ContextVar[Stream | None] = ContextVar("stream", default=Stream())  # None in confirmation  # noqa: B039


def tail(probability: Any, bound: Any) -> Comparison:
    """probability ≤ bound. A bound of 1 or more says nothing, and does not count as support."""
    probability, bound = np.broadcast_arrays(probability, bound)
    bites = np.logical_not(bound >= 1)
    return leq(probability[bites], bound[bites])


@primitive
def binomial_pmf(n: int, p: float) -> np.ndarray:
    """The probabilities of 0, 1, ..., n successes in n trials, each with chance p."""
    k = np.arange(n + 1)
    ways = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return np.exp(ways + special.xlogy(k, p) + special.xlog1py(n - k, -p))


@primitive
def simulate(event: Callable[[np.random.Generator, int], Any], trials: int, bound: float) -> Comparison:
    """P(event) ≤ bound, by simulation. The left side is the exact (Clopper-Pearson) lower confidence limit.

    Args:
        event: `event(rng, trials)` says in which of that many independent trials it occurred.
        trials: How many to run for each case. A case that leans against its bound gets more.
        bound: The claimed bound.
    """
    if (stream := STREAM.get()) is None:
        raise Unsupported("a simulation must be the only comparison in its claim")
    vacuous(bound >= 1)
    rng, hits = np.random.default_rng(stream.seed), 0
    for _ in range(stream.rounds):
        outcomes = np.asarray(event(rng, trials))
        if outcomes.shape != (trials,) or outcomes.dtype != bool:
            raise TypeError(
                f"the event must give {trials} booleans, not {outcomes.dtype} of shape {outcomes.shape}"
            )
        hits += int(outcomes.sum())
    trials *= stream.rounds
    lower = special.betaincinv(hits, trials - hits + 1, LEVEL) if hits else 0.0
    return Comparison(lower, "≤", bound, Tally(hits, trials))
