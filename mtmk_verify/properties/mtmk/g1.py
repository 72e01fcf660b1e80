"""Proposition G.1, cited from Suzuki and Sugiyama, and the two bounds that go with it."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models import spike
from mtmk_verify.properties.mtmk.models.theory import EXPONENTS, SAMPLE_SIZES

_BRACKET = r"K \Big[2 C_s \Xi_n + \sqrt{h / n} + C_1 \lambda^{-s/2} h / n\Big]"


@mv.claim(
    "mtmk.G1",
    source="Proposition G.1",
    hypotheses="The constant kernel, so that C₁ = 1, and a constant f* with P(y = 1) = p. "
    "K is the unspecified constant, and C_s = 0, its least favourable value.",
    statement=rf"P\Big(X \ge {_BRACKET}\Big) \le e^{{-h}}",
    **spike.SPIKE,
)
def concentration(n: int, h: float, p: float, s: float, lam: float) -> mv.Comparison:
    """The noise of one kernel in one task concentrates, for some constant K."""
    bracket = np.sqrt(h / n) + lam ** (-s / 2) * h / n
    return mv.lesssim(spike.deviation(n, p, np.exp(-h)) / (1 + np.sqrt(lam)), bracket)


@mv.claim(
    "mtmk.G1.level",
    source="After Proposition G.1",
    hypotheses="K, C_s, C₁, h and λ are positive, and η(h) = max(1, √h, h/√n).",
    statement=rf"{_BRACKET} \le c_s \Xi_n \eta(h)",
    expected="proved",
    effort=0.5,
    n=SAMPLE_SIZES,
    s=EXPONENTS,
    K=some.scales(),
    C_s=some.scales(),
    C1=some.scales(),
    h=some.scales(),
    lam=some.scales(),
)
def level(n: int, s: float, K: float, C_s: float, C1: float, h: float, lam: float) -> mv.Comparison:
    """The level of Proposition G.1 is at most c_s Ξ_n η(h)."""
    Xi = max(lam ** (-s / 2) / n**0.5, lam**-0.5 / n ** (1 / (1 + s)), n**-0.5)
    c_s = max(2 * K * (C_s + 1 + C1), K * (8 * K * (C_s + 1 + C1) + C1 + C1**2), 1.0)
    eta = max(1.0, h**0.5, h / n**0.5)
    mv.step(mv.leq((h / n) ** 0.5, Xi * eta), mv.leq(lam ** (-s / 2) * h / n, Xi * eta))
    mv.step(mv.leq(K * (2 * C_s + 1 + C1), c_s))
    return mv.leq(K * (2 * C_s * Xi + (h / n) ** 0.5 + C1 * lam ** (-s / 2) * h / n), c_s * Xi * eta)


@mv.claim(
    "mtmk.G1.sup-norm",
    source="Proof of Theorem E.2",
    hypotheses="The sup-norm assumption reads |f|_∞ ≤ C₁ |f|_L2^(1−s) |f|_H^s.",
    statement=r"\|f\|_{L_2}^{1-s} \|f\|_H^s \le "
    r"\lambda^{-s/2} \big(\|f\|_{L_2} + \sqrt{\lambda} \|f\|_H\big)",
    expected="proved",
    effort=0.5,
    l2=st.floats(0, 1),
    rkhs=st.floats(0, 1),
    lam=some.scales(1e-8, 1e8),
    s=EXPONENTS,
)
def sup_norm(l2: float, rkhs: float, lam: float, s: float) -> mv.Comparison:
    """Young's inequality turns the sup-norm assumption into a bound by the norm of the events."""
    return mv.leq(l2 ** (1 - s) * rkhs**s, lam ** (-s / 2) * (l2 + np.sqrt(lam) * rkhs))
