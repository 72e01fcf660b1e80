"""Lemma 7: the mean of the true scores concentrates at zero."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    PRIORS,
    every_tail,
    noted_tail,
    shares,
    theta,
    theta_norm,
)

EVENT = r"P\left((\overline{Y\theta^*})^2 > \varepsilon\right) \le "
BINOMIAL: dict[str, Any] = {
    "source": "Lemma 7",
    "hypotheses": "n independent labels, in class 1 with probability π. The score of a label is its entry of "
    "θ* = (√((1 − π)/π), −√(π/(1 − π))). The tail is exact.",
    "n": some.scales(1, 200, integers=True),
    "pi": PRIORS,
}


def squared_mean(n: int, pi: float) -> tuple[np.ndarray, np.ndarray]:
    """The values of the squared mean of Yθ*, and their probabilities."""
    (share, masses), (first, second) = shares(n, pi), theta(pi)
    return (share * first + (1 - share) * second) ** 2, masses


def repaired_bound(n: Any, pi: float, eps: float) -> float:
    return 2 * np.exp(-2 * pi * (1 - pi) * n * eps)


@mv.claim(
    "kos.L7",
    statement=EVENT + r"2 e^{-n\varepsilon/\|\theta^*\|_\infty}",
    expected="refuted",
    fault="error",
    repair="Hoeffding's inequality gives 2exp(−2π1π2 nε). A lost square on |θ*|∞ would not explain it: "
    "the printed bound also fails at π = ½, where |θ*|∞ = 1.",
    survives="Yes: Theorems S.2 and S.4 use only the form 2exp(−Cnε).",
    rests_on=["kos.L7.moments"],
    regression=[{"n": 1, "pi": 0.5, "eps": 0.75}, {"n": 100, "pi": 0.5, "eps": 0.089}],
    eps=some.scales(1e-3, 1e2),
    **BINOMIAL,
)
def printed(n: int, pi: float, eps: float) -> mv.Comparison:
    """The squared mean score has the tail 2exp(−nε/|θ*|∞)."""
    mv.note(**{"θ*": list(theta(pi)), "|θ*|∞": theta_norm(pi)})
    return mv.tail(
        noted_tail(eps, "the squared mean", *squared_mean(n, pi)), 2 * np.exp(-n * eps / theta_norm(pi))
    )


@mv.claim(
    "kos.L7.repaired",
    statement=EVENT + r"2 e^{-2\pi_1\pi_2 n\varepsilon}",
    bites=mv.Bites(lambda n: repaired_bound(n, 0.5, 0.1), "π = ½, ε = 0.1"),
    effort=0.5,
    **BINOMIAL,
)
def repaired(n: int, pi: float) -> mv.Comparison:
    """The squared mean score has the tail 2exp(−2π1π2 nε), for every ε > 0."""
    return every_tail(*squared_mean(n, pi), lambda eps: repaired_bound(n, pi, eps))


@mv.proof(
    "kos.L7.moments",
    source="Proofs of Lemmas 3 and 7",
    statement=r"\pi_1\theta_1 + \pi_2\theta_2 = 0, \quad \pi_1\theta_1^2 + \pi_2\theta_2^2 = 1",
)
def moments() -> tuple[mv.Comparison, ...]:
    """The scores have mean 0 and variance 1: θ* under the law, and θ̂ in the sample."""
    odds = sp.Symbol("odds", positive=True)
    pi = odds / (1 + odds)
    first, second = (sp.simplify(score) for score in theta(pi))
    return mv.eq(pi * first + (1 - pi) * second, 0), mv.eq(pi * first**2 + (1 - pi) * second**2, 1)
