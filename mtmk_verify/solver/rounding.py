"""What the difference between a Gram matrix K and its factor's ΦΦ' can do to the objective and its dual.

Each factor comes with a vector d such that E = K - ΦΦ' lies between -diag(d) and diag(d). With
|x|_d² = Σ_i d_i x_i², it follows that |x'Ey| ≤ |x|_d |y|_d, and that |Ey|_n² ≤ max_i(w_i d_i) |y|_d².
"""

from collections.abc import Sequence

import numpy as np

from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.linear.factors import EPS
from mtmk_verify.solver.objective import Penalty

SLIP = 4 * EPS  # of a sum's terms: several times the usual error of the sum and of the factor itself
MARGIN = 1.05  # on the hidden scores, which move a little with the solution


def hidden_scores(design: Design, u: np.ndarray, absorbed: np.ndarray) -> np.ndarray:
    """How much larger each δ_m² may be for K than for ΦΦ': one row for the error, one for the noise.

    δ_m² is r'Kr, where r is u less the part that the λ1 term absorbs. That part is wΦ_m b, where
    D²b = `absorbed` = Φ'u - z.
    """
    hidden = np.zeros((2, design.n_kernels))
    for task, rows, at in zip(design.tasks, design.rows, design.coordinates):
        if task.exact:
            continue
        r = u[rows]
        if absorbed[at].any():
            r = r - design.weight[rows] * task.functions(absorbed[at] / task.spectrum)
        hidden += np.vecdot(task.doubts, r * r)
    return hidden


def hidden_cost(
    design: Design, penalty: Penalty, u: np.ndarray, norms: np.ndarray, alpha: Sequence[np.ndarray]
) -> float:
    """How much higher the objective of α may be for K than for ΦΦ'. `norms` are the |Φ_m'α_m|."""
    loss, empirical, rkhs = 0.0, np.zeros(design.n_kernels), np.zeros(design.n_kernels)
    for task, rows, a in zip(design.tasks, design.rows, alpha):
        if task.exact:
            continue
        d = task.doubts[0]
        lengths = np.vecdot(d * a, a)  # |α_m|_d², which bounds the change in |f_m|_H²
        shifts = (d * design.weight[rows]).max(axis=1) * lengths  # bounds |Eα_m|_n²
        # The loss has slope -u and a curvature of at most 1/4.
        loss += np.sqrt(d.dot(u[rows] ** 2) * lengths).sum() + np.sqrt(shifts).sum() ** 2 / 8
        empirical, rkhs = empirical + shifts, rkhs + lengths
    longer = np.sqrt(norms**2 + rkhs) - norms
    return float(
        loss + (penalty.lambda1 * empirical**0.5 + penalty.lambda2 * longer + penalty.lambda3 * rkhs).sum()
    )


def slippage(
    design: Design, penalty: Penalty, scores: np.ndarray, norms: np.ndarray, alpha: Sequence[np.ndarray]
) -> float:
    """How much higher the objective of α may be because Φ'α is a rounded sum, whose terms can cancel.

    `scores` is Φ'u. The error of a Cholesky factor covers this already.
    """
    slips, shifts = np.zeros((2, len(design.tasks), design.n_kernels))  # in β, and in |f|_n
    for t, (task, weight, a) in enumerate(zip(design.tasks, design.shares, alpha)):
        for m in np.flatnonzero(a.any(axis=1)).tolist():
            if task.factors[m].pivots is None:
                diagonal = task.factors[m].diagonal()
                slips[t, m] = SLIP * np.sqrt(diagonal.dot(a[m] ** 2))
                shifts[t, m] = slips[t, m] * np.sqrt(diagonal.dot(weight))
    if not slips.any():
        return 0.0
    slips = np.linalg.norm(slips, axis=0)
    loss = design.norms(scores).dot(slips) + (shifts.sum(axis=1) ** 2).sum() / 8
    rkhs = penalty.rkhs_terms(norms + slips) - penalty.rkhs_terms(norms)
    return float(loss + penalty.lambda1 * np.linalg.norm(shifts, axis=0).sum() + rkhs)


def with_room(delta: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Scales c for the factors, such that a solution for cΦ leaves room in δ² for the hidden scores.

    A kernel in use has δ_m at its limit, so any hidden score makes p infeasible, and scaling p down costs a
    share of the whole penalty. Solving for cΦ_m lowers that δ_m alone, which costs a share of its own term.
    """
    left = delta**2 - MARGIN * hidden
    return np.sqrt(np.divide(delta**2, left, out=np.ones_like(left), where=left > 0))
