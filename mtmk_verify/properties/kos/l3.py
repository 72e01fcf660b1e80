"""Lemma 3: bounds on the norm of the ridge solution f̂, and on what our solver returns for it."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    ROWS,
    theta,
)
from mtmk_verify.solver import kos

GAMMAS = some.scales(1e-6, 1e4)
FIT: dict[str, Any] = {
    "source": "Lemma 3",
    "hypotheses": "Any kernel, given by its features Φ(x_i), with κ their largest norm; both classes; γ > 0.",
    "features": some.factors(ROWS, st.integers(1, 3)),
    "y": some.labels(ROWS),
    "gamma": GAMMAS,
    "effort": 0.6,
}


@mv.in_floats
def coefficients(features: np.ndarray, y: np.ndarray, gamma: float) -> np.ndarray:
    return kos.ridge(features @ features.T, kos.scores(y), gamma)


def fitted_norm(features: np.ndarray, y: np.ndarray, gamma: float) -> float:
    """|f̂|_H from our solver, within the error that the residual of (A + nγI)α = Yθ̂ allows."""
    n, alpha = len(y), coefficients(features, y, gamma)
    centred = features - np.mean(features, axis=0)
    f = centred.T @ alpha
    residual = np.where(y > 0, *theta(np.sum(y > 0) / n)) - centred @ f - n * gamma * alpha
    return mv.within(mv.norm(f), mv.norm(residual) / (2 * np.sqrt(n * gamma)))


def kappa_of(features: np.ndarray) -> float:
    return np.sqrt(np.max(np.sum(features**2, axis=1)))


def ridge_solution(features: np.ndarray, y: np.ndarray, gamma: float) -> tuple[Any, Any, Any]:
    """f̂, the centred features X and the scores z = Yθ̂. f̂ minimises |z − Xf|²/n + γ|f|²."""
    (n, rank), share = features.shape, np.sum(y > 0) / len(y)
    mv.assume(0 < share < 1)
    centred, z = features - np.mean(features, axis=0), np.where(y > 0, *theta(share))
    f = mv.linsolve(centred.T @ centred + n * gamma * np.eye(rank), centred.T @ z)
    return f, centred, z


@mv.claim(
    "kos.L3.ridge",
    source="Proof of Lemma 3",
    hypotheses="X is any matrix, z is any vector, and f = (X'X + nγI)⁻¹X'z.",
    statement=r"\|f\|^2 \le \frac{\|z\|^2}{4 n \gamma}, \quad \|f\|^2 \le \frac{\|z\|^2 "
    r"\|X\|_F^2}{n^2 \gamma^2}",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    X=some.factors(ROWS, st.integers(1, 3)),
    z=some.arrays(ROWS),
    gamma=GAMMAS,
)
def ridge(X: np.ndarray, z: np.ndarray, gamma: float) -> list[mv.Comparison]:
    """Two bounds on the solution of any ridge regression."""
    n, rank = X.shape
    f = mv.linsolve(X.T @ X + n * gamma * np.eye(rank), X.T @ z)
    mv.step(mv.leq(mv.norm(X @ f), mv.norm(X) * mv.norm(f)))
    return [
        mv.leq(np.sum(f**2), np.mean(z**2) / (4 * gamma)),
        mv.leq(np.sum(f**2), np.mean(z**2) * np.sum(X**2) / (n * gamma**2)),
    ]


@mv.claim(
    "kos.L3",
    statement=r"\|\hat f\|_H \le 1/\sqrt{\gamma}",
    expected="proved",
    rests_on=["kos.L3.ridge", "kos.L7.moments"],
    sharp=0.5,
    **FIT,
)
def root_gamma(features: np.ndarray, y: np.ndarray, gamma: float) -> mv.Comparison:
    """The norm of f̂ is at most 1/√γ."""
    f, centred, z = ridge_solution(features, y, gamma)
    mv.use(ridge, X=centred, z=z, gamma=gamma)
    return mv.leq(mv.norm(f), 1 / np.sqrt(gamma))


@mv.claim(
    "kos.L3.kappa",
    statement=r"\|\hat f\|_H \le 2\kappa/\gamma",
    expected="proved",
    rests_on=["kos.L3.ridge", "kos.L7.moments"],
    sharp=0.5,
    **FIT,
)
def two_kappa(features: np.ndarray, y: np.ndarray, gamma: float) -> mv.Comparison:
    """The norm of f̂ is at most 2κ/γ."""
    (f, centred, z), kappa = ridge_solution(features, y, gamma), kappa_of(features)
    mv.step(mv.leq(np.sum(features**2), len(y) * kappa**2), mv.leq(np.sum(centred**2), np.sum(features**2)))
    mv.use(ridge, X=centred, z=z, gamma=gamma)
    return mv.leq(mv.norm(f), 2 * kappa / gamma)


@mv.claim(
    "kos.L3.solver",
    statement=r"\|\hat f\|_H \le \min(1/\sqrt{\gamma}, 2\kappa/\gamma)",
    rests_on=["kos.L3", "kos.L3.kappa"],
    sharp=0.5,
    copies=st.sampled_from([1, 10]),
    halvings=st.integers(0, 20),
    **FIT,
)
def solver_within_bounds(
    features: np.ndarray, y: np.ndarray, gamma: float, copies: int, halvings: int
) -> mv.Comparison:
    """What our solver returns obeys both bounds.

    For larger n each point comes in `copies`. For smaller γ, the features and √γ are halved together.
    """
    features, y = np.repeat(features, copies, axis=0) / 2**halvings, np.repeat(y, copies)
    gamma = gamma / 4**halvings
    return mv.leq(fitted_norm(features, y, gamma), min(1 / np.sqrt(gamma), 2 * kappa_of(features) / gamma))


@mv.claim(
    "kos.L3.sharp",
    statement=r"\|\hat f\|_H \le \frac{s}{s^2 + \gamma}, \quad s = \min(\sqrt{\gamma}, \kappa)",
    sharp=1.0,
    regression=[
        {"features": np.array([[0.5], [-0.5]]), "y": np.array([1.0, -1.0]), "gamma": gamma}
        for gamma in (0.25, 4.0)
    ],
    **FIT,
)
def sharp(features: np.ndarray, y: np.ndarray, gamma: float) -> mv.Comparison:
    """The sharp bound: 1/(2√γ) for γ ≤ κ², and κ/(κ² + γ) beyond."""
    s = min(np.sqrt(gamma), kappa_of(features))
    return mv.leq(fitted_norm(features, y, gamma), s / (s**2 + gamma))
