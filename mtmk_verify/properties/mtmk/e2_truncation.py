"""The proof of Theorem E.2: X² is cut at B², and its two parts are bounded apart.

These steps are right for any ψ ≥ E X⁴, so they are checked at ψ = E X⁴. X takes two values, which makes
each tail a binomial sum.
"""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.theory import COUNTS, POOL_SIZES

_TWO_VALUES: dict[str, Any] = {
    "source": "Proof of Theorem E.2",
    "effort": 0.3,
    "T": some.scales(1, 60, integers=True),
    "p": st.integers(1, 999).map(lambda k: k / 1000),
}
_LAW = "In each of T independent tasks, X = 1 with probability p, and otherwise 0. So ψ = E X⁴ = p."


def _tail(T: int, p: float, level: float) -> float:
    """P(|Σ_t (X_t² − E X²)| > level)."""
    return np.sum(mv.binomial_pmf(T, p) * (np.abs(np.arange(T + 1) - T * p) > level))


@mv.claim(
    "mtmk.E2.markov",
    hypotheses=f"{_LAW} 0 < B < 1, and Y is X² where X ≥ B, centred.",
    statement=r"P\Big(\Big|\sum_t Y_t\Big| > u\Big) \le \frac{2T}{u} \sqrt{\psi P(X \ge B)}",
    u=some.scales(1e-2, 1e2),
    **_TWO_VALUES,
)
def markov(T: int, p: float, u: float) -> mv.Comparison:
    """The part of X² above the cut, by the inequalities of Markov and of Cauchy and Schwarz."""
    return mv.tail(_tail(T, p, u), 2 * T / u * np.sqrt(p * p))


@mv.claim(
    "mtmk.E2.bernstein",
    hypotheses=f"{_LAW} B = 1, u ≥ 1, and Z is X² where X ≤ B, centred.",
    statement=r"P\Big(\Big|\sum_t Z_t\Big| > \sqrt{2 \psi T u} + \tfrac{2}{3} B^2 u\Big) \le e^{-u}",
    rests_on=["mtmk.G2.used"],
    u=st.floats(1, 14),
    **_TWO_VALUES,
)
def bernstein(T: int, p: float, u: float) -> mv.Comparison:
    """The part of X² below the cut, by Bernstein's inequality."""
    return mv.tail(_tail(T, p, np.sqrt(2 * p * T * u) + 2 * u / 3), np.exp(-u))


@mv.claim(
    "mtmk.E2.collect",
    source="Proof of Theorem E.2",
    hypotheses="g = n^(s/(1+s)) ≥ 1, and ω_n is at least 1/n and g√ψ. Both sides are divided by ω_n, "
    "so `mean` is 1/(nω_n) and `spread` is g√ψ/ω_n.",
    statement=r"\frac{T}{n} + \sqrt{2 \psi T (u + \log M)} + 2 T g \sqrt{\psi} \le "
    r"\omega_n \Big(3T + \sqrt{2Tu} + \frac{\sqrt{2T \log M}}{g}\Big)",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    T=COUNTS,
    M=POOL_SIZES,
    u=some.scales(1, 1e3),
    g=some.scales(1, 1e6),
    mean=st.floats(0, 1),
    spread=st.floats(0, 1),
)
def collect(T: int, M: int, u: float, g: float, mean: float, spread: float) -> mv.Comparison:
    """The mean and the two parts are together at most a multiple of ω_n."""
    parts = T * mean + spread / g * np.sqrt(2 * T * (u + np.log(M))) + 2 * T * spread
    return mv.leq(parts, 3 * T + np.sqrt(2 * T * u) + np.sqrt(2 * T * np.log(M)) / g)
