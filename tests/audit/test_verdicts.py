"""One answer at a time: a right one never fails, and a wrong one never passes."""

import cvxpy_solver
import numpy as np
import pytest
from flint import arb, arb_mat
from scipy.linalg import null_space

from mtmk_verify.audit.models.mtmk.instance import MTMKInstance
from mtmk_verify.audit.models.sparse_kos import KOSInstance
from mtmk_verify.audit.own import kos, mtmk


def verdict(case, answer, tol=1e-4):
    return case.judge(answer, tol).verdict


def exact_objective(case, alpha):
    """(B.2) as printed, in ball arithmetic, so that it shares nothing with the audit."""
    l1, l2, l3 = case.arguments[2:]
    total, empirical, rkhs = arb(0), [arb(0)] * 3, [arb(0)] * 3
    for grams, y, task in zip(case.grams, case.problem.labels, alpha):
        f = np.array(
            [(arb_mat(K.tolist()) * arb_mat(a[:, None].tolist())).entries() for K, a in zip(grams, task)]
        )
        total += np.log(1 + np.exp(-y * f.sum(axis=0))).sum() / len(y)
        empirical, rkhs = empirical + (f * f).sum(axis=1) / len(y), rkhs + (f * task).sum(axis=1)
    return float(total + (l1 * np.sqrt(empirical) + l2 * np.sqrt(rkhs) + l3 * rkhs).sum())


def null_vectors(case):
    return [np.array([null_space(K, rcond=1e-12)[:, 0] for K in task]) for task in case.grams]


@pytest.mark.parametrize("scale", [0.5, 0.9, 0.97, 0.99, 1, 1.01, 1.03, 1.2])
def test_the_verdict_follows_the_true_excess(make_case, scale):
    case = make_case()
    optimum = cvxpy_solver.solve(*case.arguments)
    answer = [scale * a for a in optimum]
    objective = exact_objective(case, answer)
    excess = 1 - exact_objective(case, optimum) / objective
    assert case.judge(answer, 1e-4).objective == pytest.approx(objective, rel=1e-12)
    assert verdict(case, answer, 1.01 * excess + 1e-8) == "pass"
    assert scale == 1 or verdict(case, answer, 0.99 * excess) == "fail"


@pytest.mark.parametrize("size", [1, 1e2, 1e4])
def test_other_coefficients_for_the_same_function_pass(make_case, size):
    case = make_case(rank=2)
    assert verdict(case, [a + size * v for a, v in zip(case.best()["alpha"], null_vectors(case))]) == "pass"


@pytest.mark.parametrize("scales", [(1, 1, 1), (1e12, 1, 1e6), (1e-12, 1e12, 1)])
@pytest.mark.parametrize("lambdas", [(0, 0.05, 0), (0.05, 0.01, 0.01), (0, 0, 0.01)])
def test_rounding_in_singular_kernels_never_flips_a_verdict(make_case, scales, lambdas):
    case = make_case(lambdas, rank=2, scales=scales)
    # With λ3 alone, the rounding in a singular K of 1e12 moves the optimum by more than the tolerance.
    doubtful = not lambdas[1] and max(scales) > 1
    assert verdict(case, case.best()) == ("inconclusive" if doubtful else "pass")
    for size in 10.0 ** np.arange(-3, 20, 2):
        noise = [size * v for v in null_vectors(case)]
        assert verdict(case, [a + v for a, v in zip(case.best()["alpha"], noise)]) != "fail"
        assert verdict(case, [a / 2 + v for a, v in zip(case.best()["alpha"], noise)]) != "pass"
    assert doubtful or verdict(case, [a / 2 for a in case.best()["alpha"]]) == "fail"


def test_an_answer_cannot_hide_behind_an_eigenvalue_that_we_drop():
    K = np.array([[1, 1 - 2.0**-52], [1 - 2.0**-52, 1]])
    case = MTMKInstance([[K]], [[1, -1]], 0, 0.1, 0)
    assert verdict(case, [[[-1e17, 1e17]]]) != "pass"  # Kα has the wrong sign in both rows


def test_a_matrix_whose_useful_part_is_at_its_rounding_level_passes_no_zero_answer():
    y = np.tile([1.0, -1.0], 5)
    judgement = MTMKInstance([[9e14 + np.outer(y, y)]], [y], 0, 0, 0.01).judge([[[0] * 10]], 1e-4)
    assert judgement.verdict == "inconclusive"
    assert "Centre or rescale" in judgement.reason


def test_float32_kernels(make_case):
    exact = make_case(rank=2)
    case = MTMKInstance([np.float32(task) for task in exact.grams], *exact.arguments[1:])
    assert verdict(case, cvxpy_solver.solve(*exact.arguments)) == "pass"
    assert verdict(case, [a / 2 for a in exact.best()["alpha"]]) == "fail"


def test_a_tolerance_below_rounding_is_inconclusive(make_case):
    case = make_case()
    assert verdict(case, mtmk(*case.arguments, tol=1e-12), 1e-20) != "pass"
    assert verdict(case, case.best()["alpha"], 1e-20) == "inconclusive"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda alpha: None, "nothing"),
        (lambda alpha: "done", "done"),
        (lambda alpha: alpha[:2], "2 entries for 3 tasks"),
        (lambda alpha: [a.T for a in alpha], "alpha[0] has shape (14, 3)"),
        (lambda alpha: [a * np.nan for a in alpha], "NaN"),
        (lambda alpha: [a * (1 + 1j) for a in alpha], "real numbers"),
        (lambda alpha: [a * 1e300 for a in alpha], "our answer"),
        (lambda alpha: [0 * a for a in alpha], "All coefficients are zero"),
    ],
)
def test_unusable_answers_fail_with_the_cause(make_case, spoil, words):
    case = make_case()
    judgement = case.judge(spoil(case.best()["alpha"]), 1e-4)
    assert judgement.verdict == "fail"
    assert words in judgement.reason


@pytest.fixture
def ring():
    X = np.random.default_rng(0).normal(size=(60, 4))
    return KOSInstance(X, np.hypot(X[:, 0], X[:, 1]) > 1.2, 2.0, 0.01, 0.02)


def test_kos_passes_either_sign_and_reports_the_residual(ring):
    weights = kos(*ring.arguments, method="linearised")
    assert verdict(ring, weights) == verdict(ring, -weights) == "pass"
    assert ring.judge(weights, 1e-4).residual < 1e-5


@pytest.mark.parametrize("weights", [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 1, 1], [2, 1, 0, 0], [1, 1, 0]])
def test_kos_fails_zero_stuck_unmoved_infeasible_and_short_weights(ring, weights):
    assert verdict(ring, weights) == "fail"


def test_kos_zero_is_stationary_and_passes_only_where_it_is_best(ring):
    assert ring.judge([0, 0, 0, 0], 1e-4).residual == 0
    assert verdict(KOSInstance(*ring.arguments[:4], 5.0), [0, 0, 0, 0]) == "pass"
