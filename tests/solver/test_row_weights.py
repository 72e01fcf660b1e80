import hard_problems as hard
import numpy as np
import pytest

import mtmk_verify as mv

pytestmark = pytest.mark.filterwarnings("error")


def counts(rng, labels):
    """Weights of 0 to 3, of which the first is not 0."""
    return [np.r_[1, rng.integers(4, size=len(y) - 1)] for y in labels]


@pytest.mark.parametrize("seed", range(18))
def test_whole_weights_are_repeated_rows(seed):
    grid, labels, penalty = hard.draw(seed, extreme=False)
    weights = counts(np.random.default_rng(seed), labels)
    repeated = mv.Problem.from_features(
        [[F.repeat(w, axis=0) for F in row] for row, w in zip(grid, weights)],
        [y.repeat(w) for y, w in zip(labels, weights)],
    )
    optimum = mv.solve(repeated, penalty, 1e-9).certificate.primal
    problem = mv.Problem(hard.grams(grid), labels, weights=[7.0**t * w for t, w in enumerate(weights)])
    assert mv.zero_threshold(problem, 0.01) == pytest.approx(mv.zero_threshold(repeated, 0.01))
    for method in "newton", "bcgd":
        solution = mv.solve(problem, penalty, method=method)
        found = mv.certify(problem, penalty, solution.alpha)
        assert solution.converged and found.primal == pytest.approx(optimum, rel=1e-6)
        assert found.dual <= optimum * (1 + 1e-12)


@pytest.mark.parametrize("lambda1", [0, 0.01])
def test_tall_tasks_that_share_their_points_keep_their_own_weights(lambda1):
    rng = np.random.default_rng(0)
    X, pool = rng.normal(size=(600, 4)), [mv.kernels.Gaussian(2.0, columns=[j]) for j in range(4)]
    pool.append(mv.kernels.Linear())
    labels = [X[:, t] ** 2 + rng.normal(size=600) > 1 for t in range(2)]
    weights, penalty = counts(rng, labels), mv.Penalty(lambda1, 0.01)
    weighted = mv.Problem.from_data([X, X], labels, pool, weights=weights)
    repeated = mv.Problem.from_data(
        [X.repeat(w, axis=0) for w in weights], [y.repeat(w) for y, w in zip(labels, weights)], pool
    )
    for tasks in [0, 1], [1]:
        ours, theirs = (mv.solve(p.subset(tasks), penalty, 1e-9) for p in (weighted, repeated))
        assert ours.fitted[-1] == pytest.approx(theirs.predict([X] * len(tasks))[-1], abs=1e-3)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, 1], "each of the 1 tasks"),
        ([[1, 1]], r"weights of task 0.*shape \(3,\)"),
        ([[1, -1, 1]], "at least 0"),
        ([[0, 0, 0]], "not all zero"),
        ([[1, np.nan, 1]], "NaN"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(mv.InputError, match=message):
        mv.Problem([[np.eye(3)]], [[0, 1, 1]], weights=weights)
