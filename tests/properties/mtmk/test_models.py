"""The models behind the claims, each against a second calculation."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special

import mtmk_verify as mv
from mtmk_verify.properties import ledger, witnesses
from mtmk_verify.properties.mtmk import b2
from mtmk_verify.properties.mtmk.e2_moments import Delta
from mtmk_verify.properties.mtmk.models import spike
from mtmk_verify.properties.mtmk.models.balanced import Balanced
from mtmk_verify.properties.mtmk.models.solved import Recipe, solved
from mtmk_verify.properties.mtmk.models.theory import Setting

CLAIMS = ledger.paper("mtmk")


@pytest.mark.parametrize(
    ("name", "lhs", "rhs"),
    [
        ("A1", 2, 9 / 4),
        ("A1.min", 2, 3),
        ("B4.zero", 9 / 2, 1 / 2),
        ("E2.mean", 6 / 5, 0),
        ("E2.second-moment", 36 / 25, 1),
        ("E2.fourth-moment", 89999 / 10368e8, 166 / 25e8),
        ("E5.l1", 1, 0.0366),
        ("E6.omega", 7**0.5, 6**0.5),
        ("G2", 1, 3 / 4),
    ],
)
def test_known_witness_has_its_values(name, lhs, rhs):
    claim = CLAIMS[f"mtmk.{name}"]
    outcome = witnesses.judge(claim, claim.regression[0])
    assert outcome.status == "violated"
    assert (outcome.lhs.approximate(), outcome.rhs.approximate()) == pytest.approx((lhs, rhs), 2e-3, 0)


def test_l1_theorem_fails_with_the_constant_of_k_equal_to_one():
    claim = CLAIMS["mtmk.E5.l1"]
    model = type(claim.regression[0]["model"])(10**20, 2, 0.5, 1.0, 18.0, 1.0)
    assert witnesses.judge(claim, {"model": model, "lam": 1e15}).status == "violated"


def test_probability_of_e2_starts_to_bite_at_271():
    assert CLAIMS["mtmk.E2"].bites.start() == 271


@pytest.mark.parametrize(("points", "n", "q"), [(1, 1, 0.5), (2, 3, 0.3), (5, 4, 0.9)])
def test_closed_form_moments_match_enumeration(points, n, q):
    model = Delta(points, n, 0.03, q=q)
    assert [model.enumerated(k) for k in (0, 2, 4)] == pytest.approx(
        [1, model.second_moment, model.fourth_moment]
    )


def test_simulated_noise_has_the_exact_second_moment():
    model = Delta(7, 50, 0.01, q=0.3)
    draws = model.largest_noise(np.random.default_rng(0), 20_000, T=3, M=1)
    assert np.mean(draws**2) == pytest.approx(3 * model.second_moment, rel=0.02)


def test_supremum_of_the_delta_kernel_is_explicit():
    model, S = Delta(3, 4, 0.2), np.array([0.5, -1.0, 0.5])

    def ratio(f):
        return -(S @ f / 4) / (np.sqrt(np.mean(f**2)) + np.sqrt(0.2) * np.linalg.norm(f))

    assert -optimize.minimize(ratio, [1.0, 0, 0]).fun == pytest.approx(model.scale * np.linalg.norm(S))


def test_b2_is_the_objective_of_the_solver():
    rng = np.random.default_rng(0)
    features, alpha, labels = rng.normal(size=(2, 3, 4, 2)), rng.normal(size=(2, 3, 4)), [[1, -1, 1, 1]] * 3
    point = b2.Point(features, alpha, np.array(labels), np.array([0.1, 0.2, 0.3]))
    problem = mv.Problem([[f @ f.T for f in task] for task in features.swapaxes(0, 1)], labels)
    primal = mv.certify(problem, mv.Penalty(0.1, 0.2, 0.3), alpha.swapaxes(0, 1)).primal
    assert b2.coefficient_form(point) == pytest.approx(primal)


def test_fit_is_zero_on_every_sample_of_the_sign_model():
    for *x, y in itertools.product([(1, 1), (1, -1), (-1, 1), (-1, -1)], repeat=3):
        problem = mv.Problem.from_features([[np.array(column, float)[:, None] for column in x]], [y])
        assert mv.zero_threshold(problem, lambda1=0.2) <= 0.3 + 1e-12


@pytest.mark.parametrize("d, C", [(1, 0.2), (3, 0.5), (3, 1.0)])
def test_fit_is_zero_on_the_balanced_model_when_e1_holds(d, C):
    model, copies = Balanced(T=2, d=d, C=C, lam=0.25, slack=1.0), 400
    x = np.array(list(itertools.product([1.0, -1], repeat=d + 1)))
    chances = special.expit(C / d * x[:, :d].sum(axis=1))
    y = np.where(np.arange(copies) + 0.5 < copies * chances[:, None], 1, -1).ravel()
    x, noise = np.repeat(x, copies, axis=0), np.repeat(chances, copies) - (y > 0)
    lambda1, lambda2 = model.lambda1, model.lambda1 / 2
    assert np.sqrt(2) * np.abs(x.T @ noise).max() / len(y) <= (lambda1 + lambda2) / 4
    problem = mv.Problem.from_features([[column[:, None] for column in x.T]] * 2, [y, y])
    assert 0 < mv.zero_threshold(problem, lambda1=lambda1) <= lambda2
    assert model.error == pytest.approx(2 * np.mean((C / d * x[:, :d].sum(axis=1)) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_measured_level_bounds_the_event_e2(seed):
    case = solved(Recipe(seed, 2, 2, 2, 1.0, 1e-3, 0.2, 1e-3, 1.0), ridge=True)
    assert np.sum(case.features**2, axis=2).max() <= 1 and case.radius < 1e-2
    for w in np.random.default_rng(seed).normal(size=(200, *case.truth.shape)):
        empirical = np.mean(np.sum(case.features @ w, axis=0) ** 2, axis=0)
        population = np.sum(np.sum(case.bases @ w, axis=0) ** 2, axis=0)
        norms = np.linalg.norm(case.bases @ w, axis=(1, 2)) + case.lam**0.5 * np.linalg.norm(w, axis=(1, 2))
        assert np.abs(empirical - population).sum() <= case.level * norms.sum() ** 2


def test_norm_deviation_of_the_spike_is_exceeded_with_at_most_its_chance():
    deviations = abs(np.arange(201) / 200 - 0.1) / (0.1**0.5 + 0.2) ** 2
    beyond = deviations > spike.norm_deviation(200, 0.1, 0.04, 0.01) + 1e-12
    assert 0.001 < mv.binomial_pmf(200, 0.1) @ beyond <= 0.01


def test_setting_matches_a_calculation_by_parts():
    setting = Setting(n=64, T=4, M=8, s=0.5, lam=1 / 16, u=2, c_s=3)
    assert setting.omega == pytest.approx((6 / 256 + 16 / 16384) ** 0.5)
    assert setting.c_nu == pytest.approx(18 + 8**0.5)
    assert setting.lambda1**2 == pytest.approx(32 * setting.c_nu * setting.omega * (4 + 2 * np.log(8)))
    assert setting.norm_level == pytest.approx(3 * 8 / 16)
