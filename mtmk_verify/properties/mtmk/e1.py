"""Lemma E.1: the logistic loss lies above its tangent at f* by a quadratic.

Both sides are sums over tasks and points, so one point decides the lemma.
"""

from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, solved
from mtmk_verify.properties.mtmk.models.theory import c_alpha

_POINT: dict[str, Any] = {
    "C": some.scales(1e-2, 10),
    "truth": st.floats(-1, 1),
    "y": st.sampled_from([1, -1]),
}
_LOSS = " The loss is ℓ(f) = log(1 + exp(−yf)), and ε is its slope at f*."
_BOUNDED = "|f*| ≤ C and |f̂| ≤ C; `truth` and `fit` are their values as shares of C." + _LOSS
_LEMMA = r"\ell(\hat f) - \ell(f^*) - \epsilon (\hat f - f^*) \ge "
_PRINTED = _LEMMA + r"\frac{e^{-C}}{2 (1 + e^C)^2} (\hat f - f^*)^2"


def _lemma(constant: float, truth: float, fit: float, y: int) -> mv.Comparison:
    epsilon = -y / (1 + np.exp(y * truth))
    excess = np.logaddexp(0, -y * fit) - np.logaddexp(0, -y * truth) - epsilon * (fit - truth)
    mv.note(**{"f*": truth, "f̂": fit, "ε": epsilon, "the constant": constant})
    return mv.geq(excess, constant * (fit - truth) ** 2)


def bounded(C: float, truth: float, fit: float, y: int) -> mv.Comparison:
    return _lemma(c_alpha(C), C * truth, C * fit, y)


for _id, _title in [
    ("mtmk.E1", "The logistic loss is strongly convex between bounded functions."),
    ("mtmk.E1.unbounded.repaired", "Strong convexity with the bound on f̂ put back."),
]:
    mv.claim(
        _id,
        title=_title,
        expected="proved",
        source="Lemma E.1",
        hypotheses=_BOUNDED,
        statement=_PRINTED,
        note="The appendix assumes the bound on f̂ and never proves it.",
        rests_on=["mtmk.E1.derivatives"],
        effort=0.5,
        fit=st.floats(-1, 1),
        **_POINT,
    )(bounded)


mv.claim(
    "mtmk.E1.unbounded",
    title="Strong convexity if only f* is bounded.",
    source="Lemma E.1",
    hypotheses="|f*| ≤ C, and f̂ is free; `truth` and `fit` are their values as multiples of C." + _LOSS,
    statement=_PRINTED,
    expected="refuted",
    fault="remark",
    repair="Assume |f̂| ≤ C too, as the proof does, or fit over that ball.",
    survives="Yes, for an estimator that is bounded by C.",
    note="The appendix does not claim this: its proof assumes the bound on f̂. The loss grows only linearly, "
    "so that assumption is needed.",
    regression=[{"C": 1.0, "truth": 0.0, "fit": 100.0, "y": 1}],
    fit=st.floats(-1e3, 1e3),
    **_POINT,
)(bounded)


@mv.claim(
    "mtmk.E1.sharp",
    source="Lemma E.1",
    hypotheses=_BOUNDED,
    statement=_LEMMA + r"\frac{e^{C}}{2 (1 + e^C)^2} (\hat f - f^*)^2",
    note="This constant is e^(2C) times the printed one. It is approached as both functions tend to C.",
    expected="proved",
    rests_on=["mtmk.E1.derivatives"],
    sharp=1.0,
    effort=0.5,
    fit=st.floats(-1, 1),
    **_POINT,
)
def sharp(C: float, truth: float, fit: float, y: int) -> mv.Comparison:
    """Strong convexity with the best possible constant."""
    return _lemma(np.exp(2 * C) * c_alpha(C), C * truth, C * fit, y)


@mv.proof(
    "mtmk.E1.derivatives",
    source="Proof of Lemma E.1",
    statement=r"\ell' = \frac{-y e^{-yf}}{1 + e^{-yf}}, \quad \ell'' = \frac{y^2 e^{-yf}}{(1 + e^{-yf})^2}",
)
def derivatives() -> list[mv.Comparison]:
    """The first two derivatives of the logistic loss."""
    y, f = sp.symbols("y f", real=True)
    odds = sp.exp(-y * f)
    loss = sp.log(1 + odds)
    return [
        mv.eq(loss.diff(f), -y * odds / (1 + odds)),
        mv.eq(loss.diff(f, 2), y**2 * odds / (1 + odds) ** 2),
    ]


@mv.claim(
    "mtmk.E1.basic",
    source="Equation (E.1)",
    hypotheses="Certified fits, with C a bound on f* and f̂. Δ = f̂ − f*, and Ω is the whole penalty.",
    statement=r"C_\alpha \|\Delta\|_n^2 \le \Omega(f^*) - \Omega(\hat f) "
    r"- \frac{1}{n} \sum_{t,i} \epsilon_{ti} \Delta_t(x_{ti})",
    rests_on=["mtmk.E1"],
    effort=0.1,
    recipe=recipes(),
    ridge=st.booleans(),
)
def basic(recipe: Recipe, ridge: bool) -> mv.Comparison:
    """Lemma E.1 turns the optimality of f̂ into a bound on its error on the sample."""
    case = solved(recipe, ridge)
    noise = np.sum(case.scores * (case.fit - case.truth))
    saving = case.penalty(case.truth) - case.penalty(case.fit)
    return mv.leq(c_alpha(case.C) * case.empirical_error, saving - noise)
