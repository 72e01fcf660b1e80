"""Theorem E.5 for the elastic net, λ3 = λ, and the constants of its proof."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties.mtmk.models import balanced
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, sizes, solved
from mtmk_verify.properties.mtmk.models.theory import c_alpha

_BOUND = r"\sum_t \|\hat f_t - f^*_t\|_{L_2}^2 \le \frac{96}{C_\alpha^2 c} (d \lambda_1^2 + \lambda_3 R^2)"


@mv.claim(
    "mtmk.E5",
    weak="These fits have at most two tasks and two active kernels, and the constant is over 6,000. So the "
    "bound also passes without d, or divided by T. mtmk.E5.balanced tests both.",
    source="Theorem E.5",
    hypotheses="Certified fits with λ2 = √λ λ1 and λ3 = λ, on samples where both events hold and the "
    "condition is met. C bounds f* and f̂, c = c(I_0) as in the repaired Lemma A.1, and R² = Σ |f*_mt|_H².",
    statement=_BOUND,
    note="Its condition needs n ≥ (2048 d log M)². A bound above 4TC², which no error can reach, is vacuous.",
    rests_on=[
        "mtmk.A1",
        "mtmk.E2",
        "mtmk.E3",
        "mtmk.E4",
        "mtmk.E5.cone",
        "mtmk.E5.constants",
        "mtmk.E5.terms",
    ],
    effort=0.2,
    recipe=recipes() | recipes(noise=1e-2, lam=1e-4),  # beyond these the bound is mostly vacuous
)
def elastic_net(recipe: Recipe) -> mv.Comparison:
    """The oracle inequality of the elastic-net model."""
    case = solved(recipe, ridge=True)
    c, C, ridge = case.constant, case.C, case.lam * np.sum(case.truth**2)
    mv.assume(256 * case.level * (case.d + ridge / case.lambda1**2) <= c / 8)
    bound = 96 / (c_alpha(C) ** 2 * c) * (case.d * case.lambda1**2 + ridge)
    mv.vacuous(bound >= 4 * recipe.T * C**2)
    return mv.leq(case.error, bound)


@mv.claim(
    "mtmk.E5.balanced",
    source="Theorem E.5",
    hypotheses=balanced.HYPOTHESES + " λ3 = λ.",
    statement=_BOUND,
    weak="The constant is loose by a factor of over 600. The orders in d and T are tested, up to 10,000.",
    expected="proved",
    effort=0.3,
    model=balanced.BALANCED,
)
def many_kernels(model: balanced.Balanced) -> mv.Comparison:
    """The oracle inequality of the elastic-net model, with many tasks and active kernels."""
    rate = model.d * model.lambda1**2 + model.lam * model.error
    return mv.leq(model.error, 96 / c_alpha(model.C) ** 2 * rate)


@mv.claim(
    "mtmk.E5.terms",
    source="Equation (E.3)",
    hypotheses="As in Lemma E.4, with λ3 = λ. Δ = f̂ − f*, P_m = λ1 |Δ_m|_L2 + λ2 |Δ_m|_H, and E2 holds with "
    "the constant r. Both sides are multiplied by C_α.",
    statement=r"C_\alpha \|\Delta\|_{L_2}^2 + \lambda_3 \sum_{m \in I_0} \|\Delta_m\|_H^2 \le "
    r"C_\alpha r \Big(\sum_m \frac{P_m}{\lambda_1}\Big)^2 + \tfrac{1}{4} \sum_m P_m "
    r"+ \sum_{m \in I_0} \big(\tfrac{3}{2} P_m - 2 \lambda_3 \langle f^*_m, \Delta_m \rangle_H\big)",
    rests_on=["mtmk.H3"],
    effort=0.1,
    recipe=recipes(),
)
def terms(recipe: Recipe) -> mv.Comparison:
    """The error in L2 is at most the four terms that the proof then bounds."""
    case = solved(recipe, ridge=True)
    mv.assume(case.level <= 1 / 8)
    error, P, d, curvature = case.fit - case.truth, case.penalties, case.d, c_alpha(case.C)
    first = curvature * case.level * (np.sum(P) / case.lambda1) ** 2
    return mv.leq(
        curvature * case.error + case.lam * np.sum(error[:d] ** 2),
        first + np.sum(P) / 4 + 3 / 2 * np.sum(P[:d]) - 2 * case.lam * np.sum(case.truth * error),
    )


def _cone(recipe: Recipe) -> tuple[float, float]:
    case = solved(recipe, ridge=True)
    mv.assume(case.level <= 1 / 8)
    weighted = (1 + np.sqrt(case.lam) * sizes(case.truth) / case.lambda1) * case.penalties
    error = case.fit - case.truth
    mv.note(**{"I_0": list(range(1, case.d + 1)), "λ1": case.lambda1, "λ2": np.sqrt(case.lam) * case.lambda1})
    mv.note(**{"λ3": case.lam, "|f*_m|_H": sizes(case.truth), "|f̂_m − f*_m|_L2": sizes(case.bases @ error)})
    mv.note(**{"|f̂_m − f*_m|_H": sizes(error), "P_m": case.penalties})
    return np.sum(case.penalties), 8 * np.sum(weighted[: case.d])


_CONE: dict[str, Any] = {
    "source": "Equation (E.4)",
    "hypotheses": "As in Lemma E.4, with λ3 = λ. P_m = λ1 |f̂_m − f*_m|_L2 + λ2 |f̂_m − f*_m|_H.",
    "rests_on": ["mtmk.E4"],
    "effort": 0.1,
    "recipe": recipes(),
}
_WEIGHTED = r"8 \sum_{m \in I_0} \big(1 + \sqrt{\lambda_3} \|f^*_m\|_H / \lambda_1\big) P_m"


@mv.claim(
    "mtmk.E5.cone",
    statement=rf"\sum_m P_m = {_WEIGHTED}",
    expected="refuted",
    fault="misprint",
    repair="Write ≤ for =.",
    extraction=True,
    survives="Yes: the proof uses it as an upper bound.",
    note="Whenever the fit selects no inactive kernel, the right side is at least eight times the left.",
    **_CONE,
)
def cone(recipe: Recipe) -> mv.Comparison:
    """Lemma E.4 restated as an equation."""
    return mv.eq(*_cone(recipe))


@mv.claim("mtmk.E5.cone.repaired", statement=rf"\sum_m P_m \le {_WEIGHTED}", **_CONE)
def cone_repaired(recipe: Recipe) -> mv.Comparison:
    """Lemma E.4 restated as an inequality."""
    return mv.leq(*_cone(recipe))


@mv.proof(
    "mtmk.E5.constants",
    source="Equations (E.5) to (E.9)",
    hypotheses="Kernel by kernel, x = λ1/C_α, z = √λ3 |f*|_H/C_α, y = |Δ|_L2 + √λ |Δ|_H and c = c(I_0).",
    statement=r"2(x+z)y \le \tfrac{32 (x^2 + z^2)}{c} + \tfrac{c y^2}{16}, \quad "
    r"\tfrac{3}{2} xy \le \tfrac{9 x^2}{c} + \tfrac{c y^2}{16}, \quad "
    r"2zy \le \tfrac{16 z^2}{c} + \tfrac{c y^2}{16}, \quad 2(41 x^2 + 48 z^2) \le 96 (x^2 + z^2)",
)
def constants() -> list[mv.Comparison]:
    """The scalar inequalities that give the constants 256, 32, 9, 16 and 96."""
    x, y, z, a, b = sp.symbols("x y z a b", nonnegative=True)
    c = sp.Symbol("c", positive=True)
    return [
        mv.leq(8**2 * (x + z) ** 2, 128 * (x**2 + z**2)),  # I: the 8 of Lemma E.4, squared
        mv.leq(128 * (a + b) ** 2, 256 * (a**2 + b**2)),
        mv.leq(2 * (x + z) * y, 16 * (x + z) ** 2 / c + c * y**2 / 16),  # II
        mv.leq(16 * (x + z) ** 2, 32 * (x**2 + z**2)),
        mv.leq(3 * x * y / 2, 9 * x**2 / c + c * y**2 / 16),  # III
        mv.leq(2 * z * y, 16 * z**2 / c + c * y**2 / 16),  # IV
        mv.leq(c * (a + b) ** 2 / 16, c * (a**2 + b**2) / 8),  # each term leaves an eighth of the error
        mv.leq((32 * (x**2 + z**2) + 9 * x**2 + 16 * z**2) / (1 - 4 / 8), 96 * (x**2 + z**2)),
    ]
