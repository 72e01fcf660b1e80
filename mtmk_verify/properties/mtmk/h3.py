"""(H.3): what P(f̂) ≤ P(f*) gives on both events. Lemma E.4 and Theorem E.5 both start from it."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties.mtmk.models.solved import Recipe, recipes, solved
from mtmk_verify.properties.mtmk.models.theory import c_alpha


@mv.claim(
    "mtmk.H3",
    source="Equation (H.3)",
    hypotheses="As in Lemma E.4, with C a bound on f* and f̂. Δ = f̂ − f*, and P_m = λ1 |Δ_m|_L2 + λ2 |Δ_m|_H.",
    statement=r"C_\alpha \|\Delta\|_n^2 + \tfrac{1}{2} \sum_{m \notin I_0} P_m + \lambda_3 \sum_{m \in I_0} "
    r"\|\Delta_m\|_H^2 \le \tfrac{1}{4} \sum_m P_m + \sum_{m \in I_0} \big(\tfrac{3}{2} P_m "
    r"- 2 \lambda_3 \langle f^*_m, \Delta_m \rangle_H\big)",
    rests_on=["mtmk.E1.basic", "mtmk.H1", "mtmk.H2", "mtmk.H4.ridge"],
    effort=0.2,
    recipe=recipes(),
    ridge=st.booleans(),
)
def h3(recipe: Recipe, ridge: bool) -> mv.Comparison:
    """The basic inequality on both events, multiplied by C_α."""
    case = solved(recipe, ridge)
    mv.assume(case.level <= 1 / 8)
    error, P, d, lambda3 = case.fit - case.truth, case.penalties, case.d, case.lambda3
    return mv.leq(
        c_alpha(case.C) * case.empirical_error + np.sum(P[d:]) / 2 + lambda3 * np.sum(error[:d] ** 2),
        np.sum(P) / 4 + 3 / 2 * np.sum(P[:d]) - 2 * lambda3 * np.sum(case.truth * error),
    )
