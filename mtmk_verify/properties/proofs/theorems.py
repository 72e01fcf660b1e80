"""The theorems that a proof may cite. Nothing else is taken on trust, and the tests search each of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mtmk_verify.properties.comparisons import Comparison, assume, geq, leq
from mtmk_verify.properties.probability import binomial_pmf


class Theorem(NamedTuple):
    title: str
    body: Callable[..., Comparison]
    vectors: tuple[str, ...]  # the arguments that are vectors, all of one length. The others are numbers


def _deviations(n: Any, p: Any, t: Any, event: Any) -> Any:
    """The probability of an event on which the share of successes in n trials is at least t from p."""
    assume([n >= 1, p >= 0, p <= 1, t >= 0])
    assume(np.logical_not(event) | (abs(np.arange(n + 1) / n - p) >= t))
    return binomial_pmf(n, p) @ event


def hoeffding(n: Any, p: Any, t: Any, event: Any) -> Comparison:
    return leq(_deviations(n, p, t, event), 2 * np.exp(-2 * n * t**2))


def bernstein(n: Any, p: Any, t: Any, event: Any) -> Comparison:
    assume(t > 0)
    return leq(_deviations(n, p, t, event), 2 * np.exp(-n * t**2 / (2 * p * (1 - p) + 2 * t / 3)))


def holder(x: Any, y: Any, p: Any) -> Comparison:
    assume(p > 1)
    return leq(abs(x) @ abs(y), np.linalg.norm(x, p) * np.linalg.norm(y, p / (p - 1)))


def pinsker(p: Any, q: Any) -> Comparison:
    assume(p > 0)
    assume(q > 0)
    assume([np.sum(p) == 1, np.sum(q) == 1])
    return geq(p @ np.log(p / q), np.sum(abs(p - q)) ** 2 / 2)


THEOREMS = {
    "bernstein": Theorem("Bernstein's inequality", bernstein, ("event",)),
    "hoeffding": Theorem("Hoeffding's inequality", hoeffding, ("event",)),
    "holder": Theorem("Hölder's inequality", holder, ("x", "y")),
    "pinsker": Theorem("Pinsker's inequality", pinsker, ("p", "q")),
}
