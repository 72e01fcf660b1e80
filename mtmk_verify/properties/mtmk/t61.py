"""Theorem 6.1: the main rate, d n^(−1/(1+s)) (T + √T log M), from Corollary E.6."""

import math

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.theory import (
    EXPONENTS,
    POOL_SIZES,
    SAMPLE_SIZES,
    Setting,
    corollary_lambda,
    corollary_terms,
)

mv.unchecked(
    "mtmk.T61.rate",
    "It is stated in the main paper, which we do not have, with unspecified constants. "
    "The steps of its proof are checked on their own.",
    title="The error falls at the main rate.",
    source="Theorem 6.1",
    statement=r"\sum_t \|\hat f_t - f^*_t\|_{L_2}^2 \le C\, d\, n^{-1/(1+s)} (T + \sqrt{T} \log M)",
    rests_on=[
        "mtmk.A1.shared",
        "mtmk.E6.u",
        *(f"mtmk.T61{step}" for step in ("", ".condition", ".norms", ".omega")),
    ],
)


@mv.proof(
    "mtmk.T61",
    source="Proof of Theorem 6.1",
    hypotheses="R²/T = qd, where q lies between the constants c² and C².",
    statement=r"\lambda = (qn)^{-1/(1+s)}, \quad \text{(E.11)} = \tilde C_2 "
    r"\big(1 + q^{s/(1+s)} + q^{1/(1+s)}\big) \, d\, n^{-1/(1+s)} (T + \sqrt{T} \log M)",
    note="This is an identity between powers of n, d and q. It proves no bound on any error.",
)
def reduction() -> list[mv.Comparison]:
    """Putting R²/T = qd into the bound of Corollary E.6 gives the exponents of the main rate."""
    n, T, d, q, s = sp.symbols("n T d q s", positive=True)
    sizes, rate = (n, T, d, q * d * T, s), n ** (-1 / (1 + s))
    constants = 1, q ** (s / (1 + s)), q ** (1 / (1 + s))
    return [
        mv.eq(corollary_lambda(*sizes) / rate, q ** (-1 / (1 + s))),
        *(mv.eq(term / (d * rate), k) for term, k in zip(corollary_terms(*sizes), constants)),
    ]


@mv.claim(
    "mtmk.T61.condition",
    source="Proof of Theorem 6.1",
    hypotheses="λ = n^(−1/(1+s)).",
    statement=r"\sqrt{n}\, \xi_n^2 = \frac{\log M}{\sqrt{n}} \vee n^{-\frac{1-s}{2(1+s)}}",
    expected="proved",
    effort=0.3,
    n=SAMPLE_SIZES,
    M=POOL_SIZES,
    s=EXPONENTS,
)
def condition(n: int, M: int, s: float) -> mv.Comparison:
    """The growth condition of Theorem 6.1 is that of (E.10)."""
    setting = Setting(n, 1, M, s, lam=n ** (-1 / (1 + s)))
    return mv.eq(setting.norm_level, max(math.log(M) / math.sqrt(n), n ** (-(1 - s) / (2 * (1 + s)))))


@mv.claim(
    "mtmk.T61.norms",
    source="Proof of Theorem 6.1",
    hypotheses="`norms` holds |f*_mt|_H for the d active kernels. Each is at least c, and in each task they "
    "sum to at most C.",
    statement=r"c^2 d \le R^2 / T \le C^2 d",
    note="The same assumptions give d ≤ C/c, so d cannot grow while c and C stay fixed.",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    norms=some.arrays((st.integers(1, 3), st.integers(1, 3)), 0, 1),
)
def norms(norms: np.ndarray) -> list[mv.Comparison]:
    """R²/T is of the order of d."""
    (d, T), c, C = norms.shape, np.min(norms), np.max(np.sum(norms, axis=0))
    return [mv.leq(c**2 * d, np.sum(norms**2) / T), mv.leq(np.sum(norms**2) / T, C**2 * d)]


@mv.claim(
    "mtmk.T61.omega",
    source="Proof of Theorem 6.1",
    hypotheses="λ = (qn)^(−1/(1+s)), where q = R²/(dT). The constants are ours.",
    statement=r"\sqrt{6} \le n^{1/(1+s)} \omega_n \le \sqrt{6 + C_1^4}\, \max(1, q)",
    sharp=1.0,
    effort=0.3,
    n=SAMPLE_SIZES,
    s=EXPONENTS,
    q=some.scales(),
    C1=some.scales(0.1, 10),
)
def omega(n: int, s: float, q: float, C1: float) -> list[mv.Comparison]:
    """At the corollary's λ, ω_n is of the order of n^(−1/(1+s))."""
    scaled = n ** (1 / (1 + s)) * Setting(n, 1, 1, s, (q * n) ** (-1 / (1 + s)), C1=C1).omega
    return [mv.leq(math.sqrt(6), scaled), mv.leq(scaled, math.sqrt(6 + C1**4) * max(1, q))]
