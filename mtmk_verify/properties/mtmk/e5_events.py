"""(H.3), Lemma E.4 and Theorem E.5, from the basic inequality and the two events, for any numbers of kernels.

The proofs use f̂ only through norms of Δ = f̂ − f*, each taken over all tasks. So here those norms are any
numbers that meet the events and the basic inequality. The checks on certified fits show that real fits do.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some


@dataclass(frozen=True)
class Kernels:
    """For each kernel of a set, |Δ_m|_L2 and √λ |Δ_m|_H, and where |Δ_m|_n² lies in the range of E2."""

    l2: np.ndarray
    rkhs: np.ndarray
    position: np.ndarray

    @property
    def size(self) -> float:
        """Σ_m P_m / λ1."""
        return np.sum(self.l2 + self.rkhs)

    def empirical_size(self) -> float:
        """The same with |Δ_m|_n for |Δ_m|_L2, where E2 holds with the constant 1/8."""
        size = self.l2 + self.rkhs
        empirical = np.sqrt(np.maximum(self.l2**2 + self.position * size**2 / 8, 0))
        mv.step(mv.leq(empirical, self.l2 + size / 2), mv.geq(empirical, self.l2 - size / 2))  # (H.1), (H.2)
        return np.sum(empirical + self.rkhs)


@dataclass(frozen=True)
class Errors:
    active: Kernels
    inactive: Kernels
    truth: np.ndarray  # √λ |f*_m|_H for each active kernel
    empirical: float  # |Δ|_n²
    noise: float  # the noise term, as a share of its bound on E1
    lambda1: float
    curvature: float  # C_α

    @property
    def ridge(self) -> float:
        """λ Σ_m |Δ_m|_H² over the active kernels."""
        return np.sum(self.active.rkhs**2)

    @property
    def cross(self) -> float:
        """λ Σ_m |f*_m|_H |Δ_m|_H, which bounds λ |⟨f*, Δ⟩_H|."""
        return self.truth @ self.active.rkhs


def _kernels(count: st.SearchStrategy[int]) -> st.SearchStrategy[Kernels]:
    return st.builds(Kernels, some.arrays(count, 0, 1), some.arrays(count, 0, 1), some.arrays(count))


_D = some.size("d", 1, 3)
_NORMS = some.arrays(_D, 0, 1)
_GIVEN: dict[str, Any] = {
    "expected": "proved",
    "effort": 0.3,
    "errors": st.builds(
        Errors,
        _kernels(_D),
        _kernels(some.size("M − d", 1, 2)),
        _NORMS,
        st.floats(min_value=0),
        st.floats(-1, 1),
        some.scales(1e-6, 1e6),
        st.floats(0, 1 / 8, exclude_min=True),
    ),
}
_HYPOTHESES = (
    "λ2 = √λ λ1 and λ3 = λ. Δ = f̂ − f*, and P_m = λ1 |Δ_m|_L2 + λ2 |Δ_m|_H. The basic "
    "inequality holds, with "
    "the triangle inequality applied to each active kernel. E1 holds with the constant λ1/4, and E2 with 1/8."
)


def basic_inequality(e: Errors) -> mv.Comparison:
    """Assume it and the events, and give (H.3)."""
    inside, outside = e.active.empirical_size(), e.inactive.empirical_size()
    A, B, saving = e.active.size, e.inactive.size, e.curvature * e.empirical + e.ridge
    mv.assume(saving + e.lambda1 * outside <= e.lambda1 * (e.noise * (A + B) / 4 + inside) + 2 * e.cross)
    mv.step(mv.leq(inside, 3 * A / 2), mv.geq(outside, B / 2), mv.leq(e.noise * (A + B), A + B))
    return mv.leq(saving + e.lambda1 * B / 2, e.lambda1 * ((A + B) / 4 + 3 * A / 2) + 2 * e.cross)


@mv.claim(
    "mtmk.E4.events",
    source="Lemma E.4",
    hypotheses=_HYPOTHESES,
    statement=r"\sum_m P_m \le 8 \sum_{m \in I_0} \big(P_m + \lambda_3 \|f^*_m\|_H \|\Delta_m\|_H\big)",
    note="The lemma's right side has one more term, which is not negative. The proof passes through (H.3).",
    rests_on=["mtmk.E1.basic", "mtmk.H1", "mtmk.H2", "mtmk.H4.ridge"],
    **_GIVEN,
)
def cone(errors: Errors) -> mv.Comparison:
    """Given the events, the errors of the active kernels bound those of all kernels."""
    mv.step(basic_inequality(errors))
    A, B = errors.active.size, errors.inactive.size
    return mv.leq(errors.lambda1 * (A + B), 8 * (errors.lambda1 * A + errors.cross))


_PLUS, _SHARE = st.floats(min_value=0), st.floats(0, 1, exclude_min=True)


@mv.claim(
    "mtmk.E5.linear",
    source="Equation (E.5)",
    hypotheses="Over the d active kernels, a = |Δ_m|_L2, b = √λ |Δ_m|_H, f = √λ |f*_m|_H and Q = "
    "dλ1² + |f|².",
    statement=r"\Big(\lambda_1 \sum (a + b) + \sum f b\Big)^2 \le 4 Q \sum (a^2 + b^2)",
    expected="proved",
    effort=0.3,
    l2=_NORMS,
    rkhs=_NORMS,
    truth=_NORMS,
    lambda1=some.scales(),
)
def linear_terms(l2: np.ndarray, rkhs: np.ndarray, truth: np.ndarray, lambda1: float) -> mv.Comparison:
    """Cauchy-Schwarz bounds the terms that are linear in the error."""
    Q, squares = len(truth) * lambda1**2 + np.sum(truth**2), np.sum(l2**2) + np.sum(rkhs**2)
    first, second = lambda1 * np.sum(l2 + rkhs), truth @ rkhs
    mv.step(
        mv.leq(np.sum(l2 + rkhs) ** 2, 2 * len(truth) * squares), mv.leq(second**2, truth @ truth * squares)
    )
    mv.step(mv.leq((first + second) ** 2, 2 * first**2 + 2 * second**2))
    return mv.leq((first + second) ** 2, 4 * Q * squares)


@mv.claim(
    "mtmk.E5.absorb",
    source="Equations (E.5) to (E.9)",
    hypotheses="Q = dλ1² + λR². Over the active kernels, α = Σ |Δ_m|_L2², β = λ Σ |Δ_m|_H², and G "
    "bounds the linear "
    "terms of (H.3). `error` is |Δ|_L2², and 0 < c ≤ 1 and C_α ≤ 1.",
    statement=r"c \alpha \le \|\Delta\|^2, \; G^2 \le 16 Q (\alpha + \beta), \; C_\alpha "
    r"\|\Delta\|^2 + \beta \le "
    r"\tfrac{C_\alpha c}{8} (\alpha + \beta) + G \implies \|\Delta\|^2 \le \frac{21 Q}{C_\alpha^2 c}",
    expected="proved",
    effort=0.3,
    error=_PLUS,
    alpha=_PLUS,
    beta=_PLUS,
    G=_PLUS,
    Q=_PLUS,
    c=_SHARE,
    curvature=_SHARE,
)
def absorb(
    error: float, alpha: float, beta: float, G: float, Q: float, c: float, curvature: float
) -> mv.Comparison:
    """The error absorbs the terms that are small multiples of it."""
    mv.assume([c * alpha <= error, 16 * Q * (alpha + beta) >= G**2])
    mv.assume(curvature * error + beta <= curvature * c / 8 * (alpha + beta) + G)
    whole = error + c * beta
    mv.step(mv.leq(7 / 8 * curvature * whole, G), mv.leq(c * G**2, 16 * Q * whole))
    mv.step(mv.leq(c * (7 / 8 * curvature * whole) ** 2, 16 * Q * whole))
    return mv.leq(error, 21 * Q / (curvature**2 * c))


@mv.claim(
    "mtmk.E5.events",
    source="Theorem E.5",
    hypotheses=_HYPOTHESES
    + " E2 holds for the whole of Δ with a constant r that meets the theorem's condition, "
    "256 r (d + λR²/λ1²) ≤ c/8, and `position` places |Δ|_L2² within the range that this leaves. "
    "c ≤ 1 meets the repaired Lemma A.1.",
    statement=r"\sum_t \|\hat f_t - f^*_t\|_{L_2}^2 \le \frac{96}{C_\alpha^2 c} (d \lambda_1^2 + "
    r"\lambda_3 R^2)",
    note="The proof gives 21 for 96. It says nothing about how likely the events are.",
    rests_on=["mtmk.A1.repaired", "mtmk.G4", "mtmk.E4.events", "mtmk.E5.linear", "mtmk.E5.absorb"],
    c=_SHARE,
    position=st.floats(-1, 1),
    **_GIVEN,
)
def oracle(errors: Errors, c: float, position: float) -> mv.Comparison:
    """Given the events, the oracle inequality of the elastic-net model."""
    e, lambda1, alpha = errors, errors.lambda1, np.sum(errors.active.l2**2)
    A, B, Q = e.active.size, e.inactive.size, len(e.truth) * lambda1**2 + np.sum(e.truth**2)
    drift = c / 8 * lambda1**2 / (256 * Q) * (A + B) ** 2  # r (Σ P_m / λ1)², at the largest r that is allowed
    error = e.empirical + position * drift
    mv.assume(error >= c * alpha)
    G = 2 * (lambda1 * A + e.cross)
    mv.use(linear_terms, l2=e.active.l2, rkhs=e.active.rkhs, truth=e.truth, lambda1=lambda1)
    mv.step(cone(e))
    mv.step(mv.leq((lambda1 * (A + B)) ** 2, 64 * (lambda1 * A + e.cross) ** 2))
    mv.step(mv.leq(drift, c / 8 * (alpha + e.ridge)), mv.leq(error, e.empirical + drift))
    mv.use(absorb, error=error, alpha=alpha, beta=e.ridge, G=G, Q=Q, c=c, curvature=e.curvature)
    return mv.leq(error, 96 * Q / (e.curvature**2 * c))
