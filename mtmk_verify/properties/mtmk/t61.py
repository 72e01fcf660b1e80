"""Theorem 6.1: the main rate, d n^(−1/(1+s)) (T + √T log M), from Corollary E.6."""

import math

import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties.mtmk.models.theory import (
    EXPONENTS,
    POOL_SIZES,
    SAMPLE_SIZES,
    Setting,
    corollary_lambda,
    corollary_terms,
)


@mv.proof(
    "mtmk.T61",
    source="Proof of Theorem 6.1",
    hypotheses="R²/T = qd, where q lies between the constants c² and C².",
    statement=r"\lambda = (qn)^{-1/(1+s)}, \quad \text{(E.11)} = \tilde C_2 "
    r"\big(1 + q^{s/(1+s)} + q^{1/(1+s)}\big) \, d\, n^{-1/(1+s)} (T + \sqrt{T} \log M)",
    note="Only this reduction is proved. The rate itself also needs an incoherent I_0, a bounded f̂, λ1 > 0 "
    "and Proposition G.3 for small r.",
    rests_on=["mtmk.A1.shared", "mtmk.E6.u", "mtmk.T61.condition"],
)
def reduction() -> list[mv.Comparison]:
    """Corollary E.6 reduces to the main rate."""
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
    effort=0.3,
    n=SAMPLE_SIZES,
    M=POOL_SIZES,
    s=EXPONENTS,
)
def condition(n: int, M: int, s: float) -> mv.Comparison:
    """The growth condition of Theorem 6.1 is that of (E.10)."""
    setting = Setting(n, 1, M, s, lam=n ** (-1 / (1 + s)))
    return mv.eq(setting.norm_level, max(math.log(M) / math.sqrt(n), n ** (-(1 - s) / (2 * (1 + s)))))
