"""Theorem S.2: f̂ nearly minimises the modified empirical risk."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties.kos.models.setting import (
    ANY_LAW,
    ANY_SAMPLE,
    ON_ANY_LAW,
    ON_ANY_SAMPLE,
    ScoredSample,
    every_tail,
    shares,
)
from mtmk_verify.properties.kos.s4 import largest_difference, mean_square, symbolic_sample

EXCESS = r"\tilde R_{emp}(\hat f, \hat\beta) - \tilde R_{emp}(\tilde f, \tilde\beta)"
CONSTRAINED = "f̂ minimises R_emp over the ball H_τ."


def excess(sample: ScoredSample, tau: float) -> np.ndarray:
    """R̃_emp(f̂, β̂) − R̃_emp(f̃, β̃), with β̂ = −⟨Φ̄, f̂⟩."""
    f_hat, f_tilde = sample.least_squares(sample.z_hat, tau), sample.least_squares(sample.z_star, tau)
    return sample.modified_risk(f_hat, -f_hat * sample.mean(sample.x)) - sample.modified_risk(f_tilde)


def bound(n: Any, pi: float, tau: float, eps: float) -> float:
    return 2 * np.exp(-2 * n * (pi * (1 - pi) * eps / (3 + 4 * tau)) ** 2)


@mv.claim(
    "kos.S2",
    weak="On these laws the bound is so loose that, at n ≤ 200, it also passes with n^1.5 for n. "
    "The steps kos.S2.chain and kos.S4.deviation are much tighter.",
    source="Theorem S.2",
    hypotheses=f"{ON_ANY_LAW} Both classes are present, and {CONSTRAINED}",
    statement=rf"P\left(|{EXCESS}| > \varepsilon\right) \le 2 e^{{-2n [v\varepsilon/(3 + 4\kappa\tau)]^2}}",
    rests_on=["kos.S2.chain", "kos.S2.I1", "kos.S4", "kos.L7"],
    bites=mv.Bites(lambda n: bound(n, 0.5, 1, 0.1), "π = ½, κτ = 1, ε = 0.1"),
    effort=0.3,
    **ANY_LAW,
)
def theorem(n: int, pi: float, tau: float, x: np.ndarray) -> mv.Comparison:
    """Theorem S.2, with explicit constants.

    It needs f̂ constrained to the ball. The ridge solution for a fixed γ keeps a bias that no n removes.
    """
    share, masses = shares(n, pi, both_classes=True)
    excesses = abs(excess(ScoredSample.on_two_points(pi, x, share), tau))
    return every_tail(excesses, masses, lambda eps: bound(n, pi, tau, eps))


@mv.claim(
    "kos.S2.chain",
    source="Proof of Theorem S.2",
    hypotheses=f"{ON_ANY_SAMPLE} {CONSTRAINED}",
    statement=EXCESS + r" \le (\overline{Y\theta^*})^2 + 2 \sup_f |R_{emp}(f) - \tilde R_{emp}(f, \beta(f))|",
    effort=0.5,
    **ANY_SAMPLE,
)
def chain(pi: float, tau: float, y: np.ndarray, x: np.ndarray) -> mv.Comparison:
    """On any sample, the excess is at most I1 + I2."""
    sample = ScoredSample.of(pi, y, x)
    return mv.leq(excess(sample, tau), sample.mean(sample.z_star) ** 2 + 2 * largest_difference(sample, tau))


@mv.proof(
    "kos.S2.I1",
    source="Proof of Theorem S.2",
    fixed="n = 4",
    statement=r"\tilde R_{emp}(\hat f, \hat\beta) - \tilde R_{emp}(\hat f, \beta(\hat f))"
    r" = (\overline{Y\theta^*})^2",
)
def first_term(n: int = 4) -> mv.Comparison:
    """The intercept β̂ costs exactly the squared mean score."""
    _, z, f = symbolic_sample(n)
    mean = sum(z) / n
    return mv.eq(mean_square(z - f) - mean_square(z - mean * sp.ones(n, 1) - f), mean**2)
