from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from mtmk_verify.convergence_studies.builtin import kos_risk, noise, spectra
from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign
from mtmk_verify.convergence_studies.builtin.fits import CellDraw, Fitter
from mtmk_verify.convergence_studies.jobs import generator
from mtmk_verify.solver import kos
from mtmk_verify.solver.kos.steps import centre
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.solve import solve


@pytest.mark.parametrize(("kernel", "grid"), [("fourier", 32), ("fourier", 33), ("matern", 32)])
def test_kernel_has_the_stated_spectrum_and_is_bounded(kernel, grid):
    cell = AdditiveDesign(n=8, grid=grid, kernel=kernel)
    basis, gram = cell.spectrum.eigenfunctions, cell.spectrum.features @ cell.spectrum.features.T
    assert np.allclose(basis.T @ basis / grid, np.eye(basis.shape[1])) and gram.max() <= 1 + 1e-12
    assert np.allclose(
        gram @ basis[:, : cell.rank] / grid, (basis * cell.spectrum.eigenvalues)[:, : cell.rank]
    )


@pytest.mark.parametrize("s", [1 / 4, 1 / 3, 1 / 2])
def test_matern_eigenvalues_fall_as_stated_and_the_solver_is_not_told_them(s):
    spectrum = spectra.matern(s, 256)
    assert np.log2(spectrum.eigenvalues[40] / spectrum.eigenvalues[20]) == pytest.approx(
        -1 / s, rel=0.06
    )  # on a grid
    first, second = spectrum.features.T[:2]
    assert abs(np.corrcoef(first, second)[0, 1]) > 0.05


@pytest.mark.parametrize(("kernel", "correlation"), [("fourier", 0.0), ("fourier", 0.6), ("matern", 0.6)])
def test_exact_error_agrees_with_monte_carlo(kernel, correlation):
    cell = AdditiveDesign(n=8, T=2, M=3, correlation=correlation, grid=64, kernel=kernel)
    truth, coef = cell.truth(0), np.random.default_rng(0).normal(1, 1, (2, 3, cell.rank))
    fresh = replace(cell, n=200_000).sample(truth, 0)
    fitted = np.take_along_axis(coef @ cell.spectrum.features.T, fresh.index, axis=2).sum(axis=1)
    true = np.log(fresh.probability / (1 - fresh.probability))
    assert cell.error(coef, truth) == pytest.approx(((fitted - true) ** 2).mean(axis=1).sum(), rel=0.015)


def test_a_larger_cell_extends_the_data_of_a_smaller_one():
    small, large = (
        CellDraw(AdditiveDesign(n=n, T=T, M=M, grid=64), 0) for n, T, M in [(20, 2, 3), (50, 3, 5)]
    )
    assert np.array_equal(small.sample.index, large.sample.index[:2, :3, :20])
    assert np.array_equal(small.sample.labels, large.sample.labels[:2, :20])
    assert not np.array_equal(small.sample.index, small.held_out.index)


def test_incoherence_agrees_with_its_definition():
    gram = 0.6 * np.eye(7) + 0.4
    inside, across, outside = gram[:3, :3], gram[:3, 3:], gram[3:, 3:]
    rho_squared = np.linalg.eigvals(np.linalg.solve(inside, across @ np.linalg.solve(outside, across.T))).real
    expected = (1 - rho_squared.max()) * np.linalg.eigvalsh(inside)[0]
    assert AdditiveDesign(M=7, d=3, correlation=0.4).incoherence == pytest.approx(expected)


def test_noise_score_is_the_supremum():
    rng, eigenvalues, lam = np.random.default_rng(0), np.array([0.5, 0.1, 0.01]), 0.05
    pull = rng.normal(size=(2, 3))

    def ratio(flat):
        f = flat.reshape(2, 3)
        return -np.sum(pull * f) / (np.linalg.norm(f) + np.sqrt(lam * np.sum(f**2 / eigenvalues)))

    score = noise.squared_scores((pull**2).sum(axis=0)[None], eigenvalues, lam)
    assert score == pytest.approx(minimize(ratio, pull.ravel()).fun ** 2, rel=1e-4)


def test_null_level_is_near_the_threshold_of_a_problem_without_signal():
    draw = CellDraw(AdditiveDesign(n=512, T=16, signal=1e-9, grid=128), 0)
    for factor, used in (1.2, False), (0.8, True):
        level = factor * draw.null_level(0.01)
        assert solve(draw.problem, Penalty(level, 0.1 * level)).norms.any() == used


@pytest.mark.parametrize("model", ["l1", "elastic-net", "group-lasso"])
def test_validation_beats_a_badly_chosen_constant(model):
    cell = AdditiveDesign(n=512, T=2, M=4, grid=128)
    tuned = Fitter(cell)(generator(0, 0), model=model, tuning="validation")
    assert tuned["certified"] and (tuned["lambda1"] > 0) == (model != "group-lasso")
    assert all(
        tuned["error"] < Fitter(cell, c)(generator(0, 0), model=model, tuning="theory")["error"]
        for c in (0.02, 2)
    )


def test_kos_fit_in_the_ball_is_the_ridge_solution_on_its_boundary():
    rng, size, n = np.random.default_rng(0), len(kos_risk.POINTS), 90
    index = rng.integers(size, size=n)
    X = kos_risk.POINTS[index]
    z, K = kos.scores(np.linalg.norm(X, axis=1) < 0.8), kos_risk.gaussian(X, X)
    fitted, gamma = kos_risk.fit_in_ball(np.bincount(index, None, size) / n, np.bincount(index, z, size) / n)
    alpha = kos.ridge(K, z, gamma)
    assert np.allclose(fitted[index], centre(K) @ alpha, atol=1e-6)
    assert alpha @ centre(K) @ alpha == pytest.approx(kos_risk.RADIUS**2)


def test_kos_excess_risk_is_positive_and_its_bound_tends_to_the_stated_exponent():
    assert all(kos_risk.measure(generator(0, 0), n)["excess"] > 0 for n in (64, 10**5))
    slope = np.log10(kos_risk.bound(10**13) / kos_risk.bound(10**12))
    assert slope == pytest.approx(-1 / 4, abs=0.005)
