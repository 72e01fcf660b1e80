import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

import mtmk_verify as mv
from mtmk_verify.applicability.prescription import prescribe
from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign
from mtmk_verify.convergence_studies.builtin.spectra import FourierKernel
from mtmk_verify.properties.mtmk.models.theory import Setting
from mtmk_verify.report import applicability as report
from mtmk_verify.solver.kernels import Constant, Gaussian, Linear, Matern, Polynomial, Sigmoid

X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
LINEAR = [Linear(columns=[m]) for m in range(3)]


def verdicts(result):
    return [assumption.verdict for assumption in result.assumptions]


def test_report_shows_the_paper_pool_fails_and_the_fourier_design_passes():
    results = report.examples()
    paper, fourier = results.values()
    assert verdicts(paper) == ["fail", "pass", "pass", "fail"] and paper.active == (12, 14, 16)
    assert fourier.verdict == "pass" and fourier.incoherence.rho < 1.3 * fourier.by_chance.rho
    section = report.section(results)
    assert "does not apply" in section.findings[0] and "are met" in section.findings[1]


@pytest.mark.parametrize("s", [1 / 4, 1 / 2, 3 / 4])
def test_exponent_is_recovered(s):
    sample = np.random.default_rng(1).uniform(size=600)
    assert mv.applies([FourierKernel(s, 300)], sample, [0]).spectra[0].s == pytest.approx(s, abs=0.06)


def test_incoherence_is_that_of_the_features_and_tends_to_the_population_value():
    design = AdditiveDesign(n=200_000, M=3, d=2, correlation=0.5)
    sample = design.points[design.positions(np.random.default_rng(0))].T
    kernels = [FourierKernel(0.5, 4, m) for m in range(3)]
    features = [kernel.features(column) for kernel, column in zip(kernels, sample.T)]
    few = mv.incoherence([table[:300] for table in features], [0, 1])
    assert mv.applies(kernels, sample[:300], [0, 1]).incoherence.constant == pytest.approx(few.constant)
    assert mv.incoherence(features, [0, 1]).constant == pytest.approx(design.incoherence, abs=0.01)


@pytest.mark.parametrize(
    ("kernels", "options", "expected"),
    [
        (LINEAR, {}, ["pass"] * 4),
        ([*LINEAR, lambda a, b: np.zeros((len(a), len(b)))], {}, ["pass"] * 4),
        ([lambda a, b: (a @ b.T / 3).astype(np.float32), Constant()], {}, ["pass"] * 4),
        ([LINEAR[0], Sigmoid(1.0, columns=[1])], {}, ["fail", "pass", "pass", "pass"]),
        ([Polynomial(2, columns=[0]), LINEAR[1]], {}, ["pass", "fail", "pass", "pass"]),
        ([LINEAR[0], Gaussian(1e9, columns=[1])], {}, ["pass", "pass", "inconclusive", "pass"]),
        ([Gaussian(1.0), Gaussian(0.1)], {"truncation": 1}, ["pass", "pass", "pass", "inconclusive"]),
        ([*LINEAR, LINEAR[0]], {}, ["pass", "pass", "pass", "fail"]),
        (
            [FourierKernel(0.5, 100, m) for m in (0, 1)],
            {"truncation": 200},
            ["pass", "pass", "pass", "inconclusive"],
        ),
    ],
)
def test_each_assumption_can_fail_alone(kernels, options, expected):
    assert verdicts(mv.applies(kernels, X, [0], **options)) == expected


@pytest.mark.parametrize(("s", "M"), [(0.5, 22), (0.1, 10**6)])
def test_smallest_n_is_where_the_conditions_turn(s, M):
    def setting(n):
        return Setting(n, 6, M, s, n ** (-1 / (1 + s)), u=math.inf)

    found = prescribe(Setting(100, 6, M, s, 0.1), d=3, constant=0.5)
    assert found.n_any_lambda == pytest.approx((2048 * 3 * math.log(M) / 0.5) ** 2)
    assert 256 * setting(found.n_condition).norm_level * 3 / 0.5 == pytest.approx(1 / 8)
    assert setting(found.n_probability).e1_failure == pytest.approx(1)


@pytest.mark.parametrize("kind", [partial(Gaussian, 0.5), partial(Gaussian, 5.0), partial(Matern, 1.5, 0.5)])
def test_centring_settles_a_pool_with_a_kernel_for_each_column(kind):
    sample = np.random.default_rng(2).uniform(-1, 1, (400, 3))
    pool = [kind(columns=[j]) for j in range(3)]
    plain = mv.applies(pool, sample, [0])
    assert plain.verdict != "pass" and "centring" in plain.assumptions[-1].evidence
    assert mv.applies([*pool, Constant()], sample, [0], centre=True).verdict == "pass"
    sample[:, 1] = sample[:, 0]
    assert mv.applies(pool, sample, [0], centre=True).verdict == "fail"


def test_centring_a_very_wide_kernel_leaves_it_definite():
    assert mv.applies([Gaussian(1e-7)], X, [0], centre=True).spectra[0].definite


@pytest.mark.parametrize("nu", [0.5, 1.0, 1.5])
def test_matern_has_its_known_exponent(nu):
    result = mv.applies([Matern(nu, 0.3)], np.linspace(0, 1, 400), [0])
    assert result.spectra[0].s == pytest.approx(1 / (1 + 2 * nu), abs=0.04)


def test_gram_matrices_and_named_columns_give_what_the_kernels_give():
    pool = [Gaussian(3.0, columns=[j]) for j in range(3)]
    check = partial(mv.applies, active=[0], centre=True, points=150)
    expected, grams = check(pool, X), [kernel(X, X) for kernel in pool]
    named = [Gaussian(3.0, columns=name) for name in "abc"], pd.DataFrame(X[:, ::-1], columns=list("cba"))
    for result in check(grams), check(np.array(grams)), check([pool[0], *grams[1:]], X), check(*named):
        assert result.incoherence == expected.incoherence and verdicts(result) == verdicts(expected)


def test_a_matrix_saved_with_few_digits_is_not_called_indefinite():
    K = Gaussian(0.5, columns=[0])(X, X)
    assert verdicts(mv.applies([K.round(6)], active=[0]))[0] == "inconclusive"
    assert verdicts(mv.applies([K.astype(np.float32).astype(float)], active=[0]))[0] == "inconclusive"
    assert verdicts(mv.applies([Sigmoid(1.0)(X, X).round(6)], active=[0]))[0] == "fail"


def test_one_large_row_is_not_thinned_away():
    sample = np.r_[X, [[2, 0, 0]]]
    for pool in LINEAR, [kernel(sample, sample) for kernel in LINEAR]:
        assert mv.applies(pool, sample, [0], points=10).spectra[0].largest_diagonal == 4


def test_large_sample_is_thinned_and_keeps_its_n():
    result = mv.applies(LINEAR, np.tile(X, (500, 1)), [0], points=100, s=0.5)
    assert (result.n, result.points) == (100_000, 100)
    assert result.prescription.lam == pytest.approx(1e5 ** (-2 / 3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"active": [3]}, "from 0 to 2"),
        ({"active": [True, False, False]}, "not a position"),
        ({"active": []}, "at least one"),
        ({"sample": X[:5]}, "10 or more"),
        ({"sample": np.where(X > 0.9, np.nan, X)}, "no NaN or infinity"),
        ({"sample": [["a"]] * 20}, "real numbers"),
        ({"sample": X * 1j}, "real numbers"),
        ({"sample": X * 1e200}, "Kernel 0"),
        ({"sample": X * [0, 1, 1]}, "no positive eigenvalue"),
        ({"sample": np.zeros(10**6), "points": 10**6}, "GB"),
        ({"kernels": [lambda a, b: a]}, "shape"),
        ({"kernels": [lambda a, b: a[:, :1] * b[:, 1]]}, "not symmetric"),
        ({"kernels": [X]}, "shape"),
        ({"kernels": X @ X.T}, "must be a list"),
        ({"sample": None}, "needs a sample"),
        ({"kernels": [Linear(columns="age")]}, "no column names"),
        ({"s": 1.0}, "between 0 and 1"),
        ({"tasks": 0}, "tasks"),
        ({"truncation": 0}, "truncation"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(mv.InputError, match=message):
        mv.applies(**{"kernels": LINEAR, "sample": X, "active": [0]} | change)
