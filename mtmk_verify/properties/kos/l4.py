"""Lemma 4: the supremum over H_τ × I_τ may be replaced by a maximum over nets."""

import numpy as np

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.l8 import loss_changes, neighbours
from mtmk_verify.properties.kos.models.setting import (
    radius,
    rms,
)


@mv.claim(
    "kos.L4",
    source="Lemma 4",
    hypotheses="On 2n points, f_j is within ε/(√2 c) of f in L2(T_x), and β_l within ε/c of β, with c = 64B.",
    statement=r"|\tilde R_{emp}(f,\beta) - \tilde R_{emp}(f_j,\beta_l)| \le \varepsilon/8 \text{ per half}",
    rests_on=["kos.L8", "kos.L9"],
    sharp=1.0,
    **neighbours(some.size("n", 1, 2).map(lambda n: 2 * n)),
)
def approximation(
    pi: float, tau: float, y: np.ndarray, eps: float, f: np.ndarray, beta: float, df: np.ndarray, dbeta: float
) -> mv.Comparison:
    """Moving to the nets changes the risk on each half of the data by at most ε/8.

    So a gap above ε/2 between the halves leaves one above ε/4 on the nets, which is the lemma.
    """
    c = 64 * radius(pi, tau)
    changes = loss_changes(
        pi, tau, y, f, beta, eps / (np.sqrt(2) * c) * df / max(1, rms(df)), eps / c * dbeta
    )
    return mv.leq(abs(np.mean(changes.reshape(2, -1), axis=1)), eps / 8)
