"""Lemma 8: the modified empirical risk changes little between neighbours in a net."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    PRIORS,
    RADII,
    radius,
    rms,
    theta,
)


def neighbours(n: Any) -> dict[str, Any]:
    """Strategies for a sample of n points, a pair (f, β), and the direction in which its neighbour lies.

    f holds the values f(x_i)/(κτ), which may be anything in [−1, 1], and `beta` is β/B.
    """
    pair = {
        "f": some.arrays(n),
        "beta": st.floats(-1, 1),
        "df": some.arrays(n, -3, 3),
        "dbeta": st.floats(-1, 1),
    }
    return {"pi": PRIORS, "tau": RADII, "y": some.labels(n), "eps": some.scales(1e-4, 1e3)} | pair


def loss_changes(
    pi: float, tau: float, y: np.ndarray, f: np.ndarray, beta: float, df: np.ndarray, dbeta: float
) -> np.ndarray:
    """How each point's loss changes when f moves by df and β by dbeta, within H_τ and I_τ."""
    B, z = radius(pi, tau), np.where(y > 0, *theta(pi))
    f_j, beta_l = np.clip(tau * f + df, -tau, tau), np.clip(B * beta + dbeta, -B, B)
    return (z - B * beta - tau * f) ** 2 - (z - beta_l - f_j) ** 2


@mv.claim(
    "kos.L8",
    source="Lemma 8",
    hypotheses="f and f_j lie in H_τ, within ε in L2(T_x); β and β_l lie in I_τ, within ε.",
    statement=r"|\tilde R_{emp}(f,\beta) - \tilde R_{emp}(f_j,\beta_l)| \le 8\varepsilon B",
    sharp=1.0,
    effort=0.5,
    **neighbours(some.size("n", 1, 3)),
)
def lipschitz(
    pi: float, tau: float, y: np.ndarray, eps: float, f: np.ndarray, beta: float, df: np.ndarray, dbeta: float
) -> mv.Comparison:
    """Neighbours within ε differ in risk by at most 8εB."""
    changes = loss_changes(pi, tau, y, f, beta, eps * df / max(1, rms(df)), eps * dbeta)
    return mv.leq(abs(np.mean(changes)), 8 * eps * radius(pi, tau))
