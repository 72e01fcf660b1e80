"""Lemma E.4: on both events, the active kernels carry at least an eighth of the penalty of f̂ − f*."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, sizes, solved


@mv.claim(
    "mtmk.E4",
    source="Lemma E.4",
    hypotheses="Certified fits with λ2 = √λ λ1 and λ3 = λ or 0. E1 holds with a constant of at most λ1/4, "
    "and E2 with at most 1/8. Δ = f̂ − f*, and each norm is taken over all tasks.",
    statement=r"\sum_m P_m \le 8 \sum_{m \in I_0} \Big[P_m + \sqrt{\lambda_3} \|f^*_m\|_H "
    r"\big(\|\Delta_m\|_{L_2} + \sqrt{\lambda_3} \|\Delta_m\|_H\big)\Big], \quad "
    r"P_m = \lambda_1 \|\Delta_m\|_{L_2} + \lambda_2 \|\Delta_m\|_H",
    note="The ratio is 1/8 for λ3 = 0 whenever no inactive kernel is selected.",
    rests_on=["mtmk.H3", "mtmk.H4", "mtmk.H.last"],
    effort=0.2,
    recipe=recipes(),
    ridge=st.booleans(),
)
def e4(recipe: Recipe, ridge: bool) -> mv.Comparison:
    """The errors of the inactive kernels are bounded by those of the active ones."""
    case = solved(recipe, ridge)
    mv.assume(case.level <= 1 / 8)
    error, root3 = case.fit - case.truth, np.sqrt(case.lam) * int(ridge)
    cross = root3 * sizes(case.truth) * (sizes(case.bases @ error) + root3 * sizes(error))
    return mv.leq(np.sum(case.penalties), 8 * np.sum((case.penalties + cross)[: case.d]))
