"""Theorem E.5 for the L1 model, λ3 = 0.

The proof uses λ3 = λ throughout. With λ3 = 0 the printed bound has no term that grows with λ, though
λ2 = √λ λ1 can shrink the fit to zero.
"""

import numpy as np

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models import balanced, signs
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, solved
from mtmk_verify.properties.mtmk.models.theory import c_alpha

_ERROR = r"\sum_t \|\hat f_t - f^*_t\|_{L_2}^2"
_REPAIRED = rf"{_ERROR} \le \frac{{6 d \lambda_1^2}}{{C_\alpha^2 c}} + 3 \lambda R^2"
_SIGNS = signs.HYPOTHESES + " λ3 = 0, and the theorem's condition is met with r = 1/2048."
_LAMBDAS = some.scales(1e-40, 1e40)


def _under_the_condition(model: signs.Signs, lam: float) -> tuple[float, float]:
    """The error and λ1, where the theorem's condition is met."""
    setting = model.setting(lam)
    mv.assume(256 * setting.norm_level <= 1 / 8)
    return model.sure_error(setting, r=1 / 2048), setting.lambda1


def _with_bias(d: int, lambda1: float, C: float, c: float, lam: float, R2: float) -> float:
    return 6 * d * lambda1**2 / (c_alpha(C) ** 2 * c) + 3 * lam * R2


@mv.claim(
    "mtmk.E5.l1",
    source="Theorem E.5",
    hypotheses=_SIGNS,
    statement=rf"{_ERROR} \le \frac{{96 d \lambda_1^2}}{{C_\alpha^2 c}}",
    expected="refuted",
    fault="error",
    repair="Keep a bias term in λ: 6dλ1²/(C_α² c) + 3λR², with R² = Σ |f*_mt|_H².",
    survives="Yes: at the λ of Corollary E.6, λR² is of the order of dλ1².",
    rests_on=["mtmk.A1", "mtmk.E2", "mtmk.E3", "mtmk.E4"],
    regression=[{"model": signs.Signs(10**15, 2, 0.5, 1.0, 1.0, 1.0), "lam": 1e15}],
    model=signs.SIGNS,
    lam=_LAMBDAS,
)
def as_printed(model: signs.Signs, lam: float) -> mv.Comparison:
    """The oracle inequality of the L1 model, for any λ."""
    error, lambda1 = _under_the_condition(model, lam)
    return mv.leq(error, 96 * lambda1**2 / c_alpha(model.beta) ** 2)


@mv.claim(
    "mtmk.E5.l1.repaired",
    source="Theorem E.5",
    hypotheses=_SIGNS,
    statement=_REPAIRED,
    note="These are the models that refute the printed bound.",
    rests_on=["mtmk.E5.l1.balanced", "mtmk.E5.l1.fits"],
    effort=0.5,
    model=signs.SIGNS,
    lam=_LAMBDAS,
)
def repaired(model: signs.Signs, lam: float) -> mv.Comparison:
    """The oracle inequality of the L1 model, with its bias term."""
    error, lambda1 = _under_the_condition(model, lam)
    return mv.leq(error, _with_bias(1, lambda1, model.beta, 1, lam, model.beta**2))


@mv.claim(
    "mtmk.E5.l1.balanced",
    source="Theorem E.5",
    hypotheses=balanced.HYPOTHESES + " λ3 = 0.",
    statement=_REPAIRED,
    expected="proved",
    effort=0.3,
    model=balanced.BALANCED,
)
def many_kernels(model: balanced.Balanced) -> mv.Comparison:
    """The repaired bound of the L1 model, with many tasks and active kernels."""
    return mv.leq(model.error, _with_bias(model.d, model.lambda1, model.C, 1, model.lam, model.error))


@mv.claim(
    "mtmk.E5.l1.fits",
    source="Theorem E.5",
    hypotheses="Certified fits with λ2 = √λ λ1 and λ3 = 0, on samples where both events hold and the "
    "condition is met. C bounds f* and f̂, and c = c(I_0) as in the repaired Lemma A.1.",
    statement=_REPAIRED,
    note="A bound above 4TC², which no error can reach, is vacuous.",
    weak="On these small problems the bound also passes without its bias term.",
    rests_on=["mtmk.A1.repaired", "mtmk.E2", "mtmk.E3", "mtmk.E4"],
    effort=0.2,
    recipe=recipes(),
)
def on_fits(recipe: Recipe) -> mv.Comparison:
    """The repaired bound of the L1 model, on fits that need not be zero."""
    case = solved(recipe, ridge=False)
    c, C = case.constant, case.C
    mv.assume(256 * case.level * case.d <= c / 8)
    bound = _with_bias(case.d, case.lambda1, C, c, case.lam, np.sum(case.truth**2))
    mv.vacuous(bound >= 4 * recipe.T * C**2)
    return mv.leq(case.error, bound)
