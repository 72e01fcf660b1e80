"""Theorem E.2: the event E1(u), which bounds the noise of every kernel at once, and its algebra."""

import math

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.e2_moments import MODELS, WIDE, Delta
from mtmk_verify.properties.mtmk.models.theory import COUNTS, POOL_SIZES, Setting


@mv.claim(
    "mtmk.E2",
    weak="The event's constant is so large on this model that the bound also passes without its factor "
    "T + √T log M, or with 1/n for ω_n. mtmk.E2.level tests the dependence on n, λ and T tightly.",
    source="Theorem E.2",
    hypotheses="M delta kernels on independent uniform coordinates, and a constant f*. "
    "The unspecified constants are K = 1 and C_s = 0.",
    statement=r"P(\text{not } \mathcal{E}_1(u)) \le e^{-u} + \frac{M}{n^{s/(1+s)}} "
    r"\sqrt{\exp(-(T^{1/2} \wedge n^{1/2} T^{1/4}))}",
    note="The printed proof fails at three moment bounds.",
    rests_on=[
        *(f"mtmk.E2.{step}" for step in ("mean", "second-moment", "fourth-moment", "sqrt-log", "algebra")),
        *(f"mtmk.E2.{step}" for step in ("markov", "bernstein", "collect", "level", "sub-gaussian")),
        *("mtmk.E2.norms", "mtmk.G1", "mtmk.G1.level", "mtmk.G2"),
    ],
    bites=mv.Bites(lambda n: Setting(n, 6, 22, 0.5, 1.0, math.inf).e1_failure, "M = 22, T = 6, s = ½, u → ∞"),
    effort=0.2,
    model=MODELS,
    T=st.integers(1, 6),
    M=st.integers(1, 8),
    u=st.floats(1, 10),
)
def theorem(model: Delta, T: int, M: int, u: float) -> mv.Comparison:
    """With high probability, no kernel correlates with the noise by more than λ1/4."""
    C1 = model.C1
    c_s = 8 * (1 + C1) + C1 + C1**2
    setting = Setting(model.n, T, M, model.s, model.lam, u, C1, c_s)

    def fails(rng: np.random.Generator, trials: int) -> np.ndarray:
        return model.largest_noise(rng, trials, T, M) > setting.noise_level

    return mv.simulate(fails, 100, setting.e1_failure)


@mv.claim(
    "mtmk.E2.sqrt-log",
    source="Proof of Theorem E.2",
    hypotheses="M ≥ 1 is a whole number.",
    statement=r"\sqrt{\log M} \le \log M",
    expected="refuted",
    fault="corner case",
    repair="Assume M ≥ 3.",
    survives="Yes: c_ν has room to spare at M = 2, as mtmk.E2.algebra proves.",
    regression=[{"M": 2}],
    M=some.scales(1, 1e6, integers=True),
)
def sqrt_log(M: int) -> mv.Comparison:
    """The root of log M is at most log M."""
    mv.note(**{"log M": np.log(M)})
    return mv.leq(np.sqrt(np.log(M)), np.log(M))


mv.claim(
    "mtmk.E2.sqrt-log.repaired",
    title="The root of log M is at most log M, from three kernels on.",
    source="Proof of Theorem E.2",
    hypotheses="M ≥ 3.",
    statement=r"\sqrt{\log M} \le \log M",
    expected="proved",
    effort=0.3,
    M=some.scales(3, 1e6, integers=True),
)(sqrt_log)


@mv.proof(
    "mtmk.E2.algebra",
    source="Proof of Theorem E.2",
    hypotheses="n, T, u ≥ 1, M ≥ 2 and h = min(√T, √n T^¼).",
    statement=r"\omega_n = n^{s/(1+s)} \sqrt{\psi} \vee \Xi_n^2, \quad \eta(h)^2 = \sqrt{T}, \quad "
    r"3T + \sqrt{2Tu} + \sqrt{2T \log M} + \tfrac{2}{3} c_s^2 \sqrt{T} (u + \log M) "
    r"\le \tfrac{c_\nu}{2} (T + \sqrt{T} \log M) u",
)
def algebra() -> list[mv.Comparison]:
    """The identities for ω_n and η(h)², and the algebra of the last step, to c_ν."""
    n, s, lam, C1, c_s = sp.symbols("n s lam C1 c_s", positive=True)
    a, b, c = sp.symbols("a b c", nonnegative=True)
    psi = 6 / n**2, C1**4 / (n**3 * lam ** (2 * s))  # term by term
    radicand = 6 / n ** (2 / (1 + s)), C1**4 / (n ** ((3 + s) / (1 + s)) * lam ** (2 * s))
    goals = [mv.eq(n ** (2 * s / (1 + s)) * ours / theirs, 1) for ours, theirs in zip(psi, radicand)]

    # η(h)² = max(1, h, h²/n). If T ≤ n² then h = √T, and h is the largest; if not, h²/n = √T is.
    root_T, size = 1 + a, (1 + a) * (1 + b)
    goals += [mv.leq(1, root_T), mv.leq(root_T**2 / size, root_T)]
    size, root_T = (1 + a) ** 2, ((1 + a) * (1 + b)) ** 2
    h = sp.sqrt(size * root_T)
    goals += [mv.eq(h**2 / size, root_T), mv.leq(1, root_T), mv.leq(h, root_T)]

    T, u, log_M = (1 + a) ** 2, (1 + b) ** 2, (4 / 5 + c) ** 2  # log 2 > (4/5)²
    rest = 3 * T + sp.sqrt(2 * T * u) + 2 * c_s**2 / 3 * sp.sqrt(T) * (u + log_M)
    rounded_up = 3 * sp.sqrt(T * log_M) / 2
    goals.append(mv.leq(sp.sqrt(2 * T * log_M), rounded_up))
    c_nu = 2 * (3 + sp.sqrt(2) + 2 * c_s**2 / 3)
    return [*goals, mv.leq(rest + rounded_up, c_nu / 2 * (T + sp.sqrt(T) * log_M) * u)]


_TASKS = some.arrays(some.size("T", 1, 4), 0, 1)


@mv.claim(
    "mtmk.E2.norms",
    source="Proof of Theorem E.2",
    hypotheses="a_t = |f_t|_L2 and b_t = √λ |f_t|_H are any non-negative numbers.",
    statement=r"\sqrt{\sum_t (a_t + b_t)^2} \le \sqrt{2} \Big(\sqrt{\sum_t a_t^2} + \sqrt{\sum_t b_t^2}\Big)",
    note="The factor √2 is not needed.",
    expected="proved",
    sharp=2**-0.5,
    effort=0.3,
    a=_TASKS,
    b=_TASKS,
)
def norms(a: np.ndarray, b: np.ndarray) -> mv.Comparison:
    """The norms of single tasks combine into the norm of the event."""
    return mv.leq(mv.norm(a + b), np.sqrt(2) * (mv.norm(a) + mv.norm(b)))


@mv.claim(
    "mtmk.E2.level",
    source="Proof of Theorem E.2",
    hypotheses="The delta kernel on equally likely points, and a constant f*, in each of T tasks.",
    statement=r"E \sum_t X_t^2 \le \tfrac{1}{4} C_1^2\, \omega_n (T + \sqrt{T} \log M)",
    note="This step is ours. It takes the place of the false bound T/n.",
    rests_on=["mtmk.E2.second-moment.repaired"],
    effort=0.5,
    model=WIDE,
    T=COUNTS,
    M=POOL_SIZES,
)
def level(model: Delta, T: int, M: int) -> mv.Comparison:
    """The true second moment still has the order that the event E1 needs."""
    setting = Setting(model.n, T, M, model.s, model.lam, C1=model.C1)
    return mv.leq(T * model.second_moment, model.C1**2 / 4 * setting.omega * setting.complexity)


@mv.claim(
    "mtmk.E2.sub-gaussian",
    source="Proof of Theorem E.2",
    hypotheses="a = √n Ξ_n is at least λ^(−s/2), c_s ≥ C₁, `bound` is C₁ λ^(−s/2), "
    "and η(h) = max(1, √h, h/√n).",
    statement=r"\min\big(c_s \Xi_n \eta(h),\; C_1 \lambda^{-s/2}\big) \le c_s \Xi_n \max(1, \sqrt{h})",
    note="This step is ours. The first level is that of Proposition G.1, and the second bounds X surely. "
    "So X²/Ξ_n² is sub-exponential, and Bernstein's inequality bounds its sum over tasks with no truncation.",
    expected="proved",
    rests_on=["mtmk.G1", "mtmk.G1.level", "mtmk.G1.sup-norm"],
    sharp=1.0,
    effort=0.3,
    n=some.scales(1, 1e6),
    h=some.scales(1e-2, 1e8),
    a=some.scales(),
    c_s=some.scales(1, 1e3),
    bound=some.scales(1e-3, 1e6),
)
def sub_gaussian(n: float, h: float, a: float, c_s: float, bound: float) -> mv.Comparison:
    """Proposition G.1 and the sure bound on X together give X a Gaussian tail."""
    mv.assume(bound <= c_s * a)  # C₁ λ^(−s/2)
    Xi, eta = a / np.sqrt(n), max(1, np.sqrt(h), h / np.sqrt(n))
    return mv.leq(min(c_s * Xi * eta, bound), c_s * Xi * max(1, np.sqrt(h)))
