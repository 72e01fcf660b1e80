"""Lemma 1: when zero minimises f(w) = ½ w'Qw − β'w + (λ/2)|w|₁ on [−1, 1]^p."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.solver import kos

P = some.size("p", 1, 4)
PROBLEM: dict[str, Any] = {
    "source": "Lemma 1",
    "Q": some.psd_matrices(P),
    "beta": some.factors(P, 1).map(np.ravel),
}
FROM_THRESHOLD = "Q is positive semi-definite, and λ = multiple · 2|β|∞."
ONLY_ZERO = r"f(w) > f(0) \text{ for all } w \ne 0"


@mv.in_floats
def minimiser(Q: np.ndarray, beta: np.ndarray, lam: float) -> np.ndarray:
    return kos.lasso_step(Q, beta, lam)


def gain_and_cost(Q: np.ndarray, beta: np.ndarray, lam: float, w: np.ndarray) -> tuple[Any, Any]:
    """f(w) = cost − gain, and f(0) = 0."""
    gain, cost = beta @ w, w @ Q @ w / 2 + lam / 2 * np.sum(abs(w))
    mv.note(**{"λ": lam, "β'w": gain, "½ w'Qw + (λ/2)|w|₁": cost, "f(w)": cost - gain})
    return gain, cost


@mv.claim(
    "kos.L1",
    hypotheses=FROM_THRESHOLD,
    statement=r"\lambda \ge 2 \|\beta\|_\infty \implies f(0) \le f(w) \text{ for all } w \in [-1,1]^p",
    expected="proved",
    sharp=1.0,
    multiple=st.floats(min_value=1),
    w=some.arrays(P),
    **PROBLEM,
)
def zero_minimises(Q: np.ndarray, beta: np.ndarray, multiple: float, w: np.ndarray) -> mv.Comparison:
    """From λ = 2|β|∞ on, zero minimises the lasso step."""
    mv.step(mv.geq(w @ Q @ w, 0), mv.leq(beta @ w, np.max(abs(beta)) * np.sum(abs(w))))
    return mv.leq(*gain_and_cost(Q, beta, multiple * 2 * np.max(abs(beta)), w))


@mv.claim(
    "kos.L1.solver",
    hypotheses=FROM_THRESHOLD,
    statement=r"\lambda \ge 2 \|\beta\|_\infty \implies \hat w = 0",
    rests_on=["kos.L1"],
    effort=0.3,
    multiple=st.floats(1, 4),
    **PROBLEM,
)
def solver_returns_zero(Q: np.ndarray, beta: np.ndarray, multiple: float) -> mv.Comparison:
    """From λ = 2|β|∞ on, our solver returns zero."""
    return mv.eq(minimiser(Q, beta, multiple * 2 * np.max(abs(beta))), 0)


@mv.claim(
    "kos.L1.converse",
    hypotheses="Q is positive semi-definite, β ≠ 0, and λ = multiple · 2|β|∞.",
    statement=r"\lambda < 2 \|\beta\|_\infty \implies f(\hat w) < f(0)",
    sharp=1.0,
    multiple=st.floats(0, 1 - 1e-9),
    **PROBLEM,
)
def converse(Q: np.ndarray, beta: np.ndarray, multiple: float) -> mv.Comparison:
    """Below that threshold, what our solver returns is better than zero."""
    mv.assume(np.any(beta != 0))
    lam = multiple * 2 * np.max(abs(beta))
    return mv.gt(*gain_and_cost(Q, beta, lam, minimiser(Q, beta, lam)))


@mv.claim(
    "kos.L1.unique",
    hypotheses="f(w) = ½ w'Qw − β'w + (λ/2)|w|₁ on [−1, 1]^p. "
    "Q is positive semi-definite, and λ = multiple · 2|β|∞.",
    statement=r"\lambda \ge 2 \|\beta\|_\infty \implies " + ONLY_ZERO,
    expected="refuted",
    fault="remark",
    repair="Ask for λ > 2|β|∞, or say “a minimising w”.",
    survives="Yes: the lemma only sets the top of the grid for λ, and neither theorem uses it.",
    regression=[{"Q": np.zeros((1, 1)), "beta": np.ones(1), "multiple": 1.0, "w": np.ones(1)}],
    multiple=st.floats(1, 4),
    w=some.arrays(P),
    **PROBLEM,
)
def unique(Q: np.ndarray, beta: np.ndarray, multiple: float, w: np.ndarray) -> mv.Comparison:
    """Zero is the only minimiser.

    The lemma says “the minimizing w”, but its proof claims only that a minimum occurs at zero, which is true.
    """
    mv.assume(np.any(w != 0) and np.any(beta != 0))
    return mv.lt(*gain_and_cost(Q, beta, multiple * 2 * np.max(abs(beta)), w))


@mv.claim(
    "kos.L1.unique.repaired",
    hypotheses="Q is positive semi-definite, and λ = 2|β|∞ + excess.",
    statement=r"\lambda > 2 \|\beta\|_\infty \implies " + ONLY_ZERO,
    expected="proved",
    sharp=1.0,
    excess=some.scales(1e-9, 10),
    w=some.arrays(P),
    **PROBLEM,
)
def unique_repaired(Q: np.ndarray, beta: np.ndarray, excess: float, w: np.ndarray) -> mv.Comparison:
    """Strictly above the threshold, zero is the only minimiser."""
    mv.assume(np.any(w != 0))
    mv.step(
        mv.geq(w @ Q @ w, 0), mv.leq(beta @ w, np.max(abs(beta)) * np.sum(abs(w))), mv.gt(np.sum(abs(w)), 0)
    )
    return mv.lt(*gain_and_cost(Q, beta, 2 * np.max(abs(beta)) + excess, w))
