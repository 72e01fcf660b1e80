"""Theorem E.5 for the L1 model, λ3 = 0.

The proof uses λ3 = λ throughout. With λ3 = 0 the printed bound has no term that grows with λ, though
λ2 = √λ λ1 can shrink the fit to zero.
"""

import numpy as np

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models import signs
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, solved
from mtmk_verify.properties.mtmk.models.theory import c_alpha

_ERROR = r"\sum_t \|\hat f_t - f^*_t\|_{L_2}^2"


@mv.claim(
    "mtmk.E5.l1",
    source="Theorem E.5",
    hypotheses=signs.HYPOTHESES + " The theorem's condition is met with r = 1/2048.",
    statement=rf"{_ERROR} \le \frac{{96 d \lambda_1^2}}{{C_\alpha^2 c}}",
    expected="refuted",
    repair="Keep a bias term in λ: 6dλ1²/(C_α² c) + 3λR², with R² = Σ |f*_mt|_H².",
    survives="Yes: at the λ of Corollary E.6, λR² is of the order of dλ1².",
    rests_on=["mtmk.A1", "mtmk.E2", "mtmk.E3", "mtmk.E4"],
    regression=[{"model": signs.Signs(10**15, 2, 0.5, 1.0, 1.0, 1.0), "lam": 1e15}],
    model=signs.SIGNS,
    lam=some.scales(1e-40, 1e40),
)
def as_printed(model: signs.Signs, lam: float) -> mv.Comparison:
    """The oracle inequality of the L1 model, for any λ."""
    setting = model.setting(lam)
    mv.assume(256 * setting.norm_level <= 1 / 8)
    return mv.leq(model.sure_error(setting, r=1 / 2048), 96 * setting.lambda1**2 / c_alpha(model.beta) ** 2)


@mv.claim(
    "mtmk.E5.l1.repaired",
    source="Theorem E.5",
    hypotheses="Certified fits with λ2 = √λ λ1 and λ3 = 0, on samples where both events hold and the "
    "condition is met. C bounds f* and f̂, and c = c(I_0) as in the repaired Lemma A.1.",
    statement=rf"{_ERROR} \le \frac{{6 d \lambda_1^2}}{{C_\alpha^2 c}} + 3 \lambda R^2",
    note="A bound above 4TC², which no error can reach, is vacuous.",
    rests_on=["mtmk.A1.repaired", "mtmk.E2", "mtmk.E3", "mtmk.E4"],
    effort=0.3,
    recipe=recipes(),
)
def repaired(recipe: Recipe) -> mv.Comparison:
    """The oracle inequality of the L1 model, with its bias term."""
    case = solved(recipe, ridge=False)
    c, C = case.constant, case.C
    mv.assume(256 * case.level * case.d <= c / 8)
    bound = 6 * case.d * case.lambda1**2 / (c_alpha(C) ** 2 * c) + 3 * case.lam * np.sum(case.truth**2)
    mv.vacuous(bound >= 4 * recipe.T * C**2)
    return mv.leq(case.error, bound)
