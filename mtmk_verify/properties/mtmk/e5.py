"""Theorem E.5 for the elastic net, λ3 = λ, and the constants of its proof."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, sizes, solved
from mtmk_verify.properties.mtmk.models.theory import c_alpha


@mv.claim(
    "mtmk.E5",
    source="Theorem E.5",
    hypotheses="Certified fits with λ2 = √λ λ1 and λ3 = λ, on samples where both events hold and the "
    "condition is met. C bounds f* and f̂, c = c(I_0) as in the repaired Lemma A.1, and R² = Σ |f*_mt|_H².",
    statement=r"\sum_t \|\hat f_t - f^*_t\|_{L_2}^2 \le "
    r"\frac{96}{C_\alpha^2 c} (d \lambda_1^2 + \lambda_3 R^2)",
    note="Its condition needs n ≥ (2048 d log M)². A bound above 4TC², which no error can reach, is vacuous.",
    rests_on=["mtmk.A1", "mtmk.E2", "mtmk.E3", "mtmk.E4", "mtmk.E5.cone", "mtmk.E5.constants", "mtmk.H3"],
    effort=0.3,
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


def _cone(recipe: Recipe) -> tuple[float, float]:
    case = solved(recipe, ridge=True)
    mv.assume(case.level <= 1 / 8)
    weighted = (1 + np.sqrt(case.lam) * sizes(case.truth) / case.lambda1) * case.penalties
    return np.sum(case.penalties), 8 * np.sum(weighted[: case.d])


_CONE: dict[str, Any] = {
    "source": "Proof of Theorem E.5, (E.4)",
    "hypotheses": "As in Lemma E.4, with λ3 = λ. P_m = λ1 |f̂_m − f*_m|_L2 + λ2 |f̂_m − f*_m|_H.",
    "rests_on": ["mtmk.E4"],
    "effort": 0.15,
    "recipe": recipes(),
}
_WEIGHTED = r"8 \sum_{m \in I_0} \big(1 + \sqrt{\lambda_3} \|f^*_m\|_H / \lambda_1\big) P_m"


@mv.claim(
    "mtmk.E5.cone",
    statement=rf"\sum_m P_m = {_WEIGHTED}",
    expected="refuted",
    repair="Write ≤ for =.",
    extraction=True,
    survives="Yes: the proof uses it as an upper bound.",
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
    source="Proof of Theorem E.5, (E.5) to (E.9)",
    hypotheses="Kernel by kernel, x = λ1/C_α, z = √λ3 |f*|_H/C_α, y = |Δ|_L2 + √λ |Δ|_H and c = c(I_0).",
    statement=r"2(x+z)y \le \tfrac{32 (x^2 + z^2)}{c} + \tfrac{c y^2}{16}, \quad "
    r"\tfrac{3}{2} xy \le \tfrac{9 x^2}{c} + \tfrac{c y^2}{16}, \quad "
    r"2zy \le \tfrac{16 z^2}{c} + \tfrac{c y^2}{16}, \quad 2(41 x^2 + 48 z^2) \le 96 (x^2 + z^2)",
)
def constants() -> list[mv.Comparison]:
    """The constants 256, 32, 9, 16 and 96."""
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
