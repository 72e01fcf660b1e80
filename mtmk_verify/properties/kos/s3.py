"""Theorem S.3: the least modified empirical risk is seldom far above the least risk."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties.kos.models.setting import (
    ANY_LAW,
    ON_ANY_LAW,
    PRIORS,
    RADII,
    ScoredSample,
    every_tail,
    radius,
    shares,
    theta,
)

EVENT = r"P\left(\tilde R_{emp}(\tilde f, \tilde\beta) - R(f^*, \beta^*) > \varepsilon\right) \le "
BOUND = r"2 e^{-n\varepsilon^2/(16 B^4)}"
PAIR: dict[str, Any] = {"f": st.floats(-1, 1), "beta": st.floats(-1, 1)}
_LARGER: dict[str, Any] = ANY_LAW | {"n": st.integers(1, 400)}


def overshoot(n: int, pi: float, tau: float, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values of R̃_emp(f̃, β̃) − R(f*, β*), and their probabilities."""
    share, masses = shares(n, pi)
    samples = ScoredSample.on_two_points(pi, x, share), ScoredSample.on_two_points(pi, x, pi)
    empirical, true = (each.modified_risk(each.least_squares(each.z_star, tau)) for each in samples)
    return empirical - true, masses


def bound(n: Any, B: float, eps: float) -> float:
    return 2 * np.exp(-n * eps**2 / (16 * B**4))


@mv.claim(
    "kos.S3",
    weak="On these laws the bound is so loose that, at n ≤ 400, it also passes with n^1.5 for n. "
    "The step kos.S3.hoeffding is much tighter.",
    source="Theorem S.3",
    hypotheses=ON_ANY_LAW,
    statement=EVENT + BOUND,
    rests_on=["kos.S3.hoeffding"],
    bites=mv.Bites(lambda n: bound(n, 2, 0.1), "B = 2, ε = 0.1"),
    effort=0.2,
    **_LARGER,
)
def theorem(n: int, pi: float, tau: float, x: np.ndarray) -> mv.Comparison:
    """Theorem S.3 as printed."""
    return every_tail(*overshoot(n, pi, tau, x), lambda eps: bound(n, radius(pi, tau), eps))


@mv.claim(
    "kos.S3.stronger",
    weak="On these laws the least risk hardly varies, so even this bound is very loose.",
    source="Theorem S.3",
    hypotheses=ON_ANY_LAW,
    statement=EVENT + r"e^{-n\varepsilon^2/(8 B^4)}",
    effort=0.3,
    **ANY_LAW,
)
def stronger(n: int, pi: float, tau: float, x: np.ndarray) -> mv.Comparison:
    """Theorem S.3 holds without the factor 2, and with twice the exponent."""
    return every_tail(*overshoot(n, pi, tau, x), lambda eps: np.exp(-n * eps**2 / (8 * radius(pi, tau) ** 4)))


@mv.claim(
    "kos.S3.hoeffding",
    source="Proof of Theorem S.3",
    hypotheses=f"{ON_ANY_LAW} The pair (f · τ, beta · B) is any fixed one.",
    statement=r"P\left(|\tilde R_{emp} - R|(f, \beta) > \varepsilon\right) \le " + BOUND,
    rests_on=["kos.S3.range"],
    effort=0.4,
    **ANY_LAW | PAIR,
)
def hoeffding(n: int, pi: float, tau: float, x: np.ndarray, f: float, beta: float) -> mv.Comparison:
    """The Hoeffding step, for any fixed f and β."""
    (share, masses), B = shares(n, pi), radius(pi, tau)
    empirical, true = (
        ScoredSample.on_two_points(pi, x, s).modified_risk(f * tau, beta * B) for s in (share, pi)
    )
    return every_tail(abs(empirical - true), masses, lambda eps: bound(n, B, eps))


@mv.claim(
    "kos.S3.range",
    source="Proofs of Theorem S.3 and Lemma 5",
    hypotheses="f(x) = f · κτ and β = beta · B.",
    statement=r"|y^\top\theta^* - \beta - f(x)| \le 2B",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    pi=PRIORS,
    tau=RADII,
    **PAIR,
)
def loss_range(pi: float, tau: float, f: float, beta: float) -> list[mv.Comparison]:
    """The residual is at most 2B, so the loss is at most 4B²."""
    B = radius(pi, tau)
    mv.step([mv.leq(abs(score), B - tau) for score in theta(pi)])
    return [mv.leq(abs(score - beta * B - f * tau), 2 * B) for score in theta(pi)]
