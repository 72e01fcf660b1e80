"""Theorem S.4: the empirical risk and the modified one are uniformly close."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties.kos.l6 import ratio_error, root_error
from mtmk_verify.properties.kos.models.setting import (
    ANY_LAW,
    ANY_SAMPLE,
    ON_ANY_LAW,
    ON_ANY_SAMPLE,
    ScoredSample,
    every_tail,
    shares,
)

SUPREMUM = r"\sup_f |R_{emp}(f) - \tilde R_{emp}(f, \beta(f))|"


def largest_difference(sample: ScoredSample, tau: float) -> np.ndarray:
    """sup |R_emp(f) − R̃_emp(f, β(f))|. The difference is affine in f, so the supremum lies at ±τ."""
    return np.maximum(*(abs(sample.empirical_risk(f) - sample.modified_risk(f)) for f in (-tau, tau)))


def bound(n: Any, pi: float, tau: float, eps: float) -> float:
    return 2 * np.exp(-2 * n * (pi * (1 - pi) * eps / (1 + 2 * tau)) ** 2)


def symbolic_sample(n: int) -> tuple[Any, Any, Any]:
    """Symbols for Yθ̂ and Yθ*, and the centred values ⟨Φ(x_i) − Φ̄, f⟩ of any f."""
    z_hat, z_star, f = (sp.Matrix(sp.symbols(f"{name}:{n}", real=True)) for name in ("z_hat", "z_star", "f"))
    return z_hat, z_star, f - sp.ones(n) * f / n


def mean_square(vector: Any) -> np.ndarray:
    return vector.dot(vector) / len(vector)


@mv.claim(
    "kos.S4",
    weak="On these laws the exponent is loose, so at n ≤ 200 it also passes with n^1.1 for n. "
    "The step kos.S4.deviation is much tighter.",
    source="Theorem S.4",
    hypotheses=f"{ON_ANY_LAW} Both classes are present.",
    statement=rf"P\left({SUPREMUM} > \varepsilon\right) \le 2 e^{{-2n [v\varepsilon/(1 + 2\kappa\tau)]^2}}",
    rests_on=["kos.S4.expansion", "kos.S4.terms", "kos.L6", "kos.L6.root", "kos.L7"],
    bites=mv.Bites(lambda n: bound(n, 0.5, 1, 0.1), "π = ½, κτ = 1, ε = 0.1"),
    effort=0.3,
    **ANY_LAW,
)
def theorem(n: int, pi: float, tau: float, x: np.ndarray) -> mv.Comparison:
    """Theorem S.4, with explicit constants."""
    share, masses = shares(n, pi, both_classes=True)
    differences = largest_difference(ScoredSample.on_two_points(pi, x, share), tau)
    return every_tail(differences, masses, lambda eps: bound(n, pi, tau, eps))


@mv.claim(
    "kos.S4.deviation",
    source="Theorem S.4",
    hypotheses=ON_ANY_SAMPLE,
    statement=SUPREMUM + r" \le (1 + 2\kappa\tau)\, |n_1/n - \pi_1| / v",
    effort=0.5,
    **ANY_SAMPLE,
)
def deviation(pi: float, tau: float, y: np.ndarray, x: np.ndarray) -> mv.Comparison:
    """On any sample, the error of n1/n bounds the difference of the risks.

    With Hoeffding's inequality for n1/n this gives the explicit constants, for every law.
    """
    sample = ScoredSample.of(pi, y, x)
    return mv.leq(largest_difference(sample, tau), (1 + 2 * tau) * abs(sample.share - pi) / (pi * (1 - pi)))


@mv.proof(
    "kos.S4.expansion",
    source="Proof of Theorem S.4",
    fixed="n = 4",
    statement=r"R_{emp}(f) - \tilde R_{emp}(f, \beta(f)) = I_1 + I_2(f) + I_3",
)
def expansion(n: int = 4) -> mv.Comparison:
    """The difference of the risks splits into three terms."""
    z_hat, z_star, f = symbolic_sample(n)
    mean = sum(z_star) / n
    I1, I2, I3 = mean_square(z_hat) - mean_square(z_star), -2 * (z_hat - z_star).dot(f) / n, mean**2
    return mv.eq(mean_square(z_hat - f) - mean_square(z_star - mean * sp.ones(n, 1) - f), I1 + I2 + I3)


@mv.claim(
    "kos.S4.terms",
    source="Proof of Theorem S.4",
    hypotheses=ON_ANY_SAMPLE,
    statement=r"|I_1| \le \max_k |\hat\theta_k^2 - \theta_k^{*2}|, \quad"
    r" |I_2(f)| \le 4 \|\hat\theta - \theta^*\|_\infty \kappa\tau",
    effort=0.5,
    **ANY_SAMPLE,
)
def terms(pi: float, tau: float, y: np.ndarray, x: np.ndarray) -> tuple[mv.Comparison, ...]:
    """The errors of Lemma 6 bound the first two terms."""
    sample = ScoredSample.of(pi, y, x)
    I1 = sample.mean(sample.z_hat**2 - sample.z_star**2)
    I2 = 2 * sample.mean((sample.z_hat - sample.z_star) * tau * sample.centred)
    return mv.leq(abs(I1), ratio_error(sample.share, pi)), mv.leq(
        abs(I2), 4 * root_error(sample.share, pi) * tau
    )
