"""Theorems 1 and 2: the excess risk and the generalisation gap. Their proofs take the same steps."""

from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.interpreter import primitive
from mtmk_verify.properties.kos.models.setting import ON_ANY_LAW, ScoredSample, radius
from mtmk_verify.properties.kos.s1 import printed_bound

TAIL = r" > \varepsilon\right) \le C_1 N_\varepsilon\, e^{-C_2 n\varepsilon^2/B^4}"

LAWS: dict[str, Any] = {
    "hypotheses": f"{ON_ANY_LAW} Both classes are present, and f̂ minimises R_emp over the ball H_τ. "
    "C1 N_ε is taken to be 2, and 1/C2 is the unspecified constant.",
    "weak": "It is checked only on laws with one point for each class.",
    "effort": 0.2,
    "n": some.scales(2, 2000, integers=True),
    "pi": st.sampled_from([0.5, 0.3, 0.1]),
    "tau": st.sampled_from([0.1, 1.0, 3.0]),
    "x": st.sampled_from([(1, -1), (1, 0), (1, 0.5), (0.2, -0.1)]).map(np.array),
}


@mv.in_floats
@primitive  # thousands of terms: too many to redo in balls
def risks(n: int, pi: float, tau: float, x: np.ndarray) -> tuple[Any, Any, Any]:
    """R(f̂, β̂) and R_emp(f̂) for n1 = 1, ..., n − 1, and R(f*, β*)."""
    sample, law = (ScoredSample.on_two_points(pi, x, share) for share in (np.arange(1, n) / n, pi))
    f = sample.least_squares(sample.z_hat, tau)
    best = law.modified_risk(law.least_squares(law.z_star, tau))
    return law.modified_risk(f, -f * sample.mean(x)), sample.empirical_risk(f), best


@mv.in_floats
@primitive  # thousands of terms: too many to redo in balls
def steepest(n: int, pi: float, deviations: np.ndarray) -> float:
    """The largest ε² / log(2 / P(D ≥ ε)), where D takes these values at n1 = 1, ..., n − 1."""
    atoms = np.maximum(np.ravel(deviations), 0)
    order = np.argsort(atoms)[::-1]
    log_tails = np.logaddexp.accumulate(stats.binom.logpmf(order + 1, n, pi))
    return np.max(atoms[order] ** 2 / (np.log(2) - log_tails))


@mv.claim(
    "kos.T1",
    source="Theorem 1",
    statement=r"P\left(R(\hat f, \hat\beta) - R(f^*, \beta^*)" + TAIL,
    rests_on=["kos.S1", "kos.S2", "kos.S3", "kos.T1.split", "kos.T1.merge"],
    **LAWS,
)
def excess_risk(n: int, pi: float, tau: float, x: np.ndarray) -> mv.Comparison:
    """The excess risk of f̂ has a Gaussian tail, for some constant C2."""
    risk, _, best = risks(n, pi, tau, x)
    return mv.lesssim(steepest(n, pi, risk - best), radius(pi, tau) ** 4 / n)


@mv.claim(
    "kos.T2",
    source="Theorem 2",
    statement=r"P\left(R(\hat f, \hat\beta) - R_{emp}(\hat f)" + TAIL,
    rests_on=["kos.S1", "kos.S4", "kos.T2.split", "kos.T1.merge"],
    **LAWS,
)
def generalisation_gap(n: int, pi: float, tau: float, x: np.ndarray) -> mv.Comparison:
    """The generalisation gap of f̂ has a Gaussian tail, for some constant C2."""
    risk, empirical, _ = risks(n, pi, tau, x)
    return mv.lesssim(steepest(n, pi, risk - empirical), radius(pi, tau) ** 4 / n)


def split_claims(theorem: int, parts: int) -> None:
    """The proof splits ε into `parts`, and then quotes the bound of Theorem S.1 at ε itself."""
    shared: dict[str, Any] = {
        "source": f"Proof of Theorem {theorem}",
        "hypotheses": "b(n, ε) = 2(1 + 2B/ε) exp(−nε²/(128B⁴)) is the bound of Theorem S.1, less the factor "
        "exp(Cτ²/ε²), whose C is free.",
        "n": some.scales(1, 1e9, integers=True),
        "B": some.scales(1, 100),
        "eps": some.scales(1e-3, 1e3),
        "effort": 0.3,
    }

    @mv.claim(
        f"kos.T{theorem}.split",
        title=f"The bound of Theorem S.1 at ε/{parts} may be quoted at ε.",
        note="The proof does not rescale its constants when it splits ε. This is our reading of that step: "
        "the inequality that the proof displays is not refuted.",
        statement=rf"b(n, \varepsilon/{parts}) \le b(n, \varepsilon)",
        expected="refuted",
        fault="remark",
        repair=f"Put {128 * parts**2} for 128, and multiply by {parts}. The other terms change likewise.",
        survives="Yes: the theorem's constants are unspecified.",
        **shared,
    )
    def printed(n: int, B: float, eps: float) -> mv.Comparison:
        mv.note(**{"nε²/(128B⁴)": n * eps**2 / (128 * B**4), "2B/ε": 2 * B / eps})
        return mv.tail(printed_bound(n, B, eps / parts), printed_bound(n, B, eps))

    @mv.claim(
        f"kos.T{theorem}.split.repaired",
        title=f"The bound of Theorem S.1 at ε/{parts} has the same form, with other constants.",
        expected="proved",
        statement=rf"b(n, \varepsilon/{parts}) \le {parts}\, b(n/{parts**2}, \varepsilon)",
        **shared,
    )
    def repaired(n: int, B: float, eps: float) -> mv.Comparison:
        return mv.tail(printed_bound(n, B, eps / parts), parts * printed_bound(n / parts**2, B, eps))


split_claims(theorem=1, parts=3)
split_claims(theorem=2, parts=2)


@mv.proof(
    "kos.T1.merge",
    source="Proofs of Theorems 1 and 2",
    hypotheses="|θ*|∞ ≥ 1, which holds for every π.",
    statement=r"1 + (\kappa\tau)^2 \le B^4",
)
def merge() -> mv.Comparison:
    """The inequality by which the tails of Theorems S.2 and S.4 merge into that of Theorem S.1."""
    imbalance, kappa_tau = sp.symbols("imbalance kappa_tau", nonnegative=True)
    return mv.leq(1 + kappa_tau**2, (1 + imbalance + kappa_tau) ** 4)
