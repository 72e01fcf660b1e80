"""Corollary E.6: Theorem E.5 at λ = (d/n)^(1/(1+s)) (R²/T)^(−1/(1+s)), where R² = Σ_m Σ_t |f*_mt|_H²."""

import math
from typing import Any

import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models import signs
from mtmk_verify.properties.mtmk.models.theory import (
    COUNTS,
    EXPONENTS,
    POOL_SIZES,
    SAMPLE_SIZES,
    Setting,
    c_alpha,
    corollary_lambda,
    corollary_terms,
)

_PROOF = "Proof of Corollary E.6"
_AT_LAMBDA = "λ = (d/n)^(1/(1+s)) (R²/T)^(−1/(1+s)), as in the corollary."
_SIZES: dict[str, Any] = {
    "n": SAMPLE_SIZES,
    "T": COUNTS,
    "d": COUNTS,
    "R2": some.scales(1e-3, 1e6),
    "s": EXPONENTS,
}
_MIDDLE = r"(d/n)^{1/(1+s)} (R^2/T)^{s/(1+s)}"
_LAST = r"(d^s/n)^{1/(1+s)} (R^2/T)^{1/(1+s)}"
_BRACKET = rf"(T + \sqrt{{T}} \log M) \big(d n^{{-1/(1+s)}} + {_MIDDLE} + {_LAST}\big)"


@mv.proof(
    "mtmk.E6.exponents",
    source=_PROOF,
    hypotheses=_AT_LAMBDA,
    statement=rf"d \lambda^{{-s}} / n = {_MIDDLE}, \quad d \lambda^{{-1}} n^{{-2/(1+s)}} = {_LAST}",
)
def exponents() -> list[mv.Comparison]:
    """The identities for dλ1²."""
    n, T, d, R2, s = sp.symbols("n T d R2 s", positive=True)
    lam, (_, middle, last) = corollary_lambda(n, T, d, R2, s), corollary_terms(n, T, d, R2, s)
    return [mv.eq(d * lam**-s / n / middle, 1), mv.eq(d / (lam * n ** (2 / (1 + s))) / last, 1)]


@mv.claim(
    "mtmk.E6.ridge-term",
    source=_PROOF,
    hypotheses=_AT_LAMBDA,
    statement=rf"\lambda R^2 = \frac{{1}}{{T}} {_MIDDLE}",
    expected="refuted",
    fault="misprint",
    repair="Write T for 1/T.",
    survives="Yes: the factor T + √T log M of (E.11) covers T.",
    regression=[{"n": 1, "T": 2, "d": 1, "R2": 2.0, "s": 0.5}],
    **_SIZES,
)
def ridge_term(n: int, T: int, d: int, R2: float, s: float) -> mv.Comparison:
    """The identity for λ3 R², with 1/T."""
    lam, middle = corollary_lambda(n, T, d, R2, s), corollary_terms(n, T, d, R2, s)[1]
    mv.note(**{"λ": lam, "(d/n)^(1/(1+s)) (R²/T)^(s/(1+s))": middle})
    return mv.eq(lam * R2, middle / T)


@mv.proof(
    "mtmk.E6.ridge-term.repaired",
    source=_PROOF,
    hypotheses=_AT_LAMBDA,
    statement=rf"\lambda R^2 = T {_MIDDLE}",
)
def ridge_term_repaired() -> mv.Comparison:
    """The identity for λ3 R², with T."""
    n, T, d, R2, s = sp.symbols("n T d R2 s", positive=True)
    return mv.eq(corollary_lambda(n, T, d, R2, s) * R2 / corollary_terms(n, T, d, R2, s)[1], T)


_OMEGA: dict[str, Any] = {
    "hypotheses": "ω_n is the largest of 1/n, λ^(−s)/n, λ^(−1) n^(−2/(1+s)) and "
    "√(6 n^(−2/(1+s)) + C₁⁴ n^(−(3+s)/(1+s)) λ^(−2s)).",
    "n": SAMPLE_SIZES,
    "lam": some.scales(1e-20, 1e20),
    "s": EXPONENTS,
    "C1": some.scales(0.1, 10),
}
_RATES = r"\big(n^{-1/(1+s)} \vee \lambda^{-s} / n \vee \lambda^{-1} n^{-2/(1+s)}\big)"


def _omega(constant: float, n: int, lam: float, s: float, C1: float) -> mv.Comparison:
    rates = max(n ** (-1 / (1 + s)), lam**-s / n, 1 / (lam * n ** (2 / (1 + s))))
    mv.note(**{"the constant": constant, "the largest of the three rates": rates})
    mv.step(
        mv.leq(n ** (-2 / (1 + s)), rates**2), mv.leq(n ** (-(3 + s) / (1 + s)) * lam ** (-2 * s), rates**2)
    )
    return mv.leq(Setting(n, 1, 1, s, lam, C1=C1).omega, constant * rates)


@mv.claim(
    "mtmk.E6.omega",
    source=_PROOF,
    statement=rf"\omega_n \le (C_1^2 \vee \sqrt{{6}}) {_RATES}",
    expected="refuted",
    note="At the λ of the corollary, the excess vanishes as n grows.",
    fault="corner case",
    repair="Write √(6 + C₁⁴) for the maximum of C₁² and √6.",
    survives="Yes: a constant grows by √2 at most.",
    regression=[{"n": 1, "lam": 1.0, "s": 0.5, "C1": 1.0}],
    **_OMEGA,
)
def omega(n: int, lam: float, s: float, C1: float) -> mv.Comparison:
    """The bound on ω_n, with the constant max(C₁², √6)."""
    return _omega(max(C1**2, math.sqrt(6)), n, lam, s, C1)


@mv.claim(
    "mtmk.E6.omega.repaired",
    source=_PROOF,
    statement=rf"\omega_n \le \sqrt{{6 + C_1^4}} {_RATES}",
    expected="proved",
    sharp=1.0,
    effort=0.5,
    **_OMEGA,
)
def omega_repaired(n: int, lam: float, s: float, C1: float) -> mv.Comparison:
    """The bound on ω_n, with the constant √(6 + C₁⁴)."""
    return _omega(math.sqrt(6 + C1**4), n, lam, s, C1)


def _e11(model: signs.Signs, factor: float) -> mv.Comparison:
    """(E.11), with `factor` times the constant that the proof gives at u = 1."""
    sizes = model.n, 1, 1, model.beta**2, model.s
    setting = model.setting(corollary_lambda(*sizes))
    mv.assume(4096 * setting.norm_level <= 1)  # (E.10)
    constant = factor * 96 * (16 * math.sqrt(6) * setting.c_nu + 1) / c_alpha(model.beta) ** 2
    bound = constant * setting.complexity * sum(corollary_terms(*sizes))
    mv.note(**{"C̃₂": constant, "T + √T log M": setting.complexity, "the terms": corollary_terms(*sizes)})
    return mv.leq(model.sure_error(setting, r=1 / 4096), bound)


@mv.claim(
    "mtmk.E6.u",
    source="Corollary E.6",
    hypotheses=signs.HYPOTHESES + " (E.10) holds, and C̃₂ is `factor` times the proof's constant at u = 1.",
    statement=rf"\sum_t \|\hat f_t - f^*_t\|_{{L_2}}^2 \le \tilde C_2 {_BRACKET} \text{{ for all }} u \ge 1",
    expected="refuted",
    fault="corner case",
    repair="Multiply the bound by u, as the proof's own C̃₂ does.",
    survives="Yes: the rate is for a fixed u.",
    note="The corollary leaves u out of the list of what C̃₂ depends on, and its proof puts it in. A search "
    "refutes given constants. Any other fails too: the bound tends to zero with n, "
    "while a large u keeps f̂ = 0.",
    rests_on=["mtmk.E6.bound", "mtmk.E6.condition"],
    regression=[{"model": signs.Signs(10**24, 2, 0.5, 1e14, 1.0, 1.0), "factor": 1.0}],
    model=signs.SIGNS,
    factor=some.scales(1, 1e6),
)
def free_of_u(model: signs.Signs, factor: float) -> mv.Comparison:
    """(E.11) with a constant that does not depend on u."""
    return _e11(model, factor)


@mv.claim(
    "mtmk.E6.u.repaired",
    source="Corollary E.6",
    hypotheses=signs.HYPOTHESES + " (E.10) holds, and C̃₂ is the proof's constant at u = 1.",
    statement=rf"\sum_t \|\hat f_t - f^*_t\|_{{L_2}}^2 \le \tilde C_2 u {_BRACKET}",
    note="This is the model that refutes the printed form. mtmk.E6.bound checks the step in general.",
    rests_on=["mtmk.E6.bound", "mtmk.E6.condition"],
    weak="The constant is loose by a factor of over 10,000 on this model.",
    effort=0.5,
    model=signs.signs(1e100),  # the constant is so loose that a wrong power of u shows only far out
)
def with_u(model: signs.Signs) -> mv.Comparison:
    """(E.11) with a factor u."""
    return _e11(model, model.u)


_SETTINGS: dict[str, Any] = (
    _SIZES | {"M": POOL_SIZES} | dict.fromkeys(["u", "C1", "c_s"], some.scales(1, 1e3))
)


@mv.claim(
    "mtmk.E6.bound",
    source=_PROOF,
    hypotheses=_AT_LAMBDA + " The repaired constant √(6 + C₁⁴) is used.",
    statement=rf"d \lambda_1^2 + \lambda R^2 \le (16 \sqrt{{6 + C_1^4}} c_\nu + 1) u {_BRACKET}",
    rests_on=["mtmk.E5", "mtmk.E5.l1", "mtmk.E6.exponents", "mtmk.E6.omega", "mtmk.E6.ridge-term"],
    effort=0.5,
    **_SETTINGS,
)
def bound(
    n: int, T: int, M: int, d: int, R2: float, s: float, u: float, C1: float, c_s: float
) -> mv.Comparison:
    """The bound of Theorem E.5 is at most that of (E.11)."""
    at = Setting(n, T, M, s, corollary_lambda(n, T, d, R2, s), u, C1, c_s)
    constant = (16 * math.sqrt(6 + C1**4) * at.c_nu + 1) * u
    return mv.leq(
        d * at.lambda1**2 + at.lam * R2, constant * at.complexity * sum(corollary_terms(n, T, d, R2, s))
    )


@mv.claim(
    "mtmk.E6.condition",
    source=_PROOF,
    hypotheses=_AT_LAMBDA,
    statement=r"\lambda R^2 / \lambda_1^2 \le d / (c_\nu u)",
    weak="It is loose by a factor of 16, since it drops the 4 in λ1.",
    expected="proved",
    effort=0.5,
    **_SETTINGS,
)
def condition(
    n: int, T: int, M: int, d: int, R2: float, s: float, u: float, C1: float, c_s: float
) -> mv.Comparison:
    """The step by which (E.10) implies the condition of Theorem E.5."""
    at = Setting(n, T, M, s, corollary_lambda(n, T, d, R2, s), u, C1, c_s)
    return mv.leq(at.lam * R2 / at.lambda1**2, d / (at.c_nu * u))
