"""The ridge solution and the lasso step, against CVXPY with Clarabel."""

import cvxpy as cp
import numpy as np
import pytest

from mtmk_verify.errors import InputError
from mtmk_verify.solver.kos.weights import centre, lasso_step, ridge, scores


def hard_factor(rng, rows):
    """A factor of any rank, whose rows may be nearly collinear or badly scaled."""
    F = rng.normal(size=(rows, rng.integers(1, 2 * rows)))
    if rng.random() < 0.4:
        F = F[0] + 10.0 ** rng.uniform(-6, 0) * F
    return F * 10.0 ** rng.uniform(-2, 2, size=(rows, 1)) if rng.random() < 0.4 else F


@pytest.mark.parametrize("seed", range(20))
def test_ridge_matches_clarabel(seed):
    rng = np.random.default_rng(seed)
    n, gamma = rng.integers(2, 25), 10.0 ** rng.uniform(-3, 1)
    F, z = hard_factor(rng, n), scores(np.arange(n) < rng.integers(1, n))
    f = cp.Variable(F.shape[1])
    cost = cp.sum_squares(z - (F - F.mean(axis=0)) @ f) / n + gamma * cp.sum_squares(f)
    best = cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    A, alpha = centre(F @ F.T), ridge(F @ F.T, z, gamma)
    assert np.mean((z - A @ alpha) ** 2) + gamma * alpha @ A @ alpha == pytest.approx(best, rel=1e-6)
    assert gamma * z @ alpha == pytest.approx(best, rel=1e-6)


@pytest.mark.filterwarnings("error::UserWarning:mtmk_verify")
@pytest.mark.parametrize("seed", range(60))
def test_lasso_step_matches_clarabel(seed):
    rng = np.random.default_rng(seed)
    p = rng.integers(1, 30)
    F, beta = hard_factor(rng, p), rng.normal(size=p)
    lam = 2 * np.abs(beta).max() * rng.choice([0, 0.01, 0.3, 0.9])
    w = cp.Variable(p)
    cost = cp.sum_squares(F.T @ w) / 2 - beta @ w + lam / 2 * cp.norm1(w)
    best = cp.Problem(cp.Minimize(cost), [cp.abs(w) <= 1]).solve(cp.CLARABEL)
    w.value = lasso_step(F @ F.T, beta, lam)
    assert np.abs(w.value).max() <= 1
    assert cost.value == pytest.approx(best, rel=1e-6, abs=1e-7)


def test_lasso_step_is_zero_at_the_threshold_and_not_just_below():
    Q, beta = np.array([[2.0, 1], [1, 2]]), np.array([0.3, -0.7])
    assert not lasso_step(Q, beta, 1.4).any()
    assert lasso_step(Q, beta, np.nextafter(1.4, 0))[1] < 0
    assert lasso_step(0 * Q, beta, 1.0).tolist() == [0, -1]


def test_ridge_survives_a_shift_below_rounding():
    x = np.arange(10.0)
    assert np.isfinite(ridge(np.outer(x, x), scores(x > 4), 1e-30)).all()


@pytest.mark.parametrize("low, high", [(0, 1), (-1, 1), (1, 2), (False, True), ("a", "b")])
def test_scores_follow_the_sort_order(low, high):
    assert scores([high, low, low, low, low]) == pytest.approx([2, -0.5, -0.5, -0.5, -0.5])


@pytest.mark.parametrize(
    "y, cause",
    [([1, 1], "two classes"), ([0, 1, 2], "has 3"), ([0, np.nan], "NaN"), (["a", None], "missing")],
)
def test_bad_labels(y, cause):
    with pytest.raises(InputError, match=cause):
        scores(y)
