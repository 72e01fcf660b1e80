"""SparseKOS as its users meet it."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import load_breast_cancer, make_circles, make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtmk_verify.estimators.kos.paper_rule import stabilised_gamma
from mtmk_verify.estimators.sparse_kos import SparseKOS
from mtmk_verify.solver.kos.weights import KOSProblem, scores
from mtmk_verify.solver.kos_data import ring


@pytest.mark.filterwarnings("ignore:SparseKOS found no feature")  # several checks fit pure noise
@parametrize_with_checks([SparseKOS()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_ring_features_are_selected(seed):
    model = SparseKOS().fit(*ring(seed=seed))
    assert np.flatnonzero(model.weights_).tolist() == [0, 1]
    assert model.converged_ and model.score(*ring(1500, seed=100 + seed)) > 0.95


def square(rule):
    points = np.random.default_rng(0).uniform(-1, 1, (1300, 2))
    return points, rule(*points.T)


CURVED = {
    "circles": make_circles(1300, noise=0.1, factor=0.5, random_state=0),
    "moons": make_moons(1300, noise=0.15, random_state=0),
    "xor": square(lambda a, b: a * b > 0),
    "wave": square(lambda a, b: b > 0.6 * np.sin(4 * a)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CURVED)
def test_a_curved_boundary_is_found_among_sixty_noise_features(name):
    plane, y = CURVED[name]
    X = np.c_[np.random.default_rng(1).normal(size=(1300, 60)), plane]
    model = SparseKOS().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95 and set(model.weights_.argsort()[-2:]) == {60, 61}
    assert model.objective_ <= KOSProblem(
        X[:300] / model.scale_, y[:300], model.sigma2_, model.gamma_, model.lam_
    ).objective(np.ones(62))
    again = SparseKOS(model.sigma2_, model.gamma_, model.lam_, standardize=True).fit(X[:300], y[:300])
    assert np.array_equal(again.weights_, model.weights_)


def test_pure_noise_selects_nothing_and_says_so():
    with pytest.warns(UserWarning, match="no feature"):
        model = SparseKOS().fit(np.random.default_rng(0).normal(size=(100, 10)), np.arange(100) % 2)
    assert not model.weights_.any()


def test_many_weak_features_are_kept_together():
    y = np.arange(1200) % 2
    X = np.random.default_rng(0).normal(size=(1200, 40)) + 0.4 * y[:, None]  # the best possible is 0.897
    assert SparseKOS().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.86


def test_the_papers_rule_chooses_at_equal_weights():
    X, y = ring(100)
    model = SparseKOS(tuning="paper").fit(X, y)
    K = KOSProblem(X / model.scale_, y, model.sigma2_, 1, 0).kernel(np.ones(4))
    assert model.gamma_ == stabilised_gamma(K) and np.flatnonzero(model.weights_).tolist() == [0, 1]


def test_as_a_selector_it_keeps_every_weight_that_is_not_zero():
    X, y = ring(150)
    with sklearn.config_context(transform_output="pandas"):
        chosen = SelectFromModel(SparseKOS()).fit_transform(pd.DataFrame(X, columns=list("abcd")), y)
    assert list(chosen) == ["a", "b"]


def test_class_weights_move_the_prior():
    X, y = ring(60)
    plain, weighted = (SparseKOS(1, 0.01, 0.01, class_weight=w).fit(X, y) for w in (None, {0: 1, 1: 3}))
    assert weighted.decision_function(X) == pytest.approx(plain.decision_function(X) + np.log(3))
    assert SparseKOS(lam=100, class_weight="balanced").fit(X, y).predict_proba(X) == pytest.approx(0.5)


def test_projections_and_probabilities_match_kernel_ridge_and_lda():
    (X, y), (new, _) = ring(60), ring(20, seed=1)
    model = SparseKOS(0.7, 0.01, 0.05).fit(X, y)
    assert model.objective_ == KOSProblem(X, y, 0.7, 0.01, 0.05).objective(model.weights_)
    K, cross = (np.exp(-np.sum((model.weights_ * (V[:, None] - X)) ** 2, axis=2) / 0.7) for V in (X, new))
    centred = KernelCenterer().fit(K).transform
    alpha = np.linalg.solve(centred(K) + 60 * 0.01 * np.eye(60), scores(y))
    assert model.project(new) == pytest.approx(centred(cross) @ alpha)
    lda = LinearDiscriminantAnalysis("lsqr").fit(model.project(X)[:, None], y)
    assert model.decision_function(new) == pytest.approx(lda.decision_function(model.project(new)[:, None]))


@pytest.mark.parametrize("flip", [False, True])
def test_zero_weights_predict_the_class_prior(flip):
    X, y = ring(50)
    y = y ^ flip
    model = SparseKOS(lam=100).fit(X, y)
    assert not model.weights_.any()
    assert model.predict_proba(X)[:, 1] == pytest.approx(y.mean())
    assert np.all(model.predict(X) == round(y.mean()))


def test_units_and_origins_of_the_features_do_not_matter():
    X, y = ring(80)
    moved = SparseKOS().fit(X * [1e6, 1e-6, 1e3, 1] + [0, 0, 1e7, -50], y)
    assert moved.weights_ == pytest.approx(SparseKOS().fit(X, y).weights_, abs=1e-4)


def test_unscaled_real_data():
    X, new, y, truth = train_test_split(*load_breast_cancer(return_X_y=True), train_size=200, random_state=0)
    model = SparseKOS().fit(X, y)
    assert model.score(new, truth) > 0.92 and np.count_nonzero(model.weights_) < 30


def test_data_frames_and_string_labels_in_a_grid_search():
    X, y = ring(90)
    frame, names = pd.DataFrame(X, columns=list("abcd")), pd.Series(np.where(y, "outer", "inner"))
    pipeline = make_pipeline(StandardScaler(), SparseKOS(sigma2=2)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"sparsekos__lam": [100, 0.02]}, cv=3).fit(frame, names)
    model = search.best_estimator_[-1]
    assert model.feature_names_in_[model.weights_ != 0].tolist() == ["a", "b"]
    assert np.mean(search.predict(frame) == names) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X, y, expected",
    [
        ([[0], [1]], [0, 1], [0, 1]),
        ([[3, 3]] * 5, [0, 1, 1, 1, 0], [1] * 5),
        ([[0]] * 5 + [[1]] * 5, [0] * 5 + [1] * 5, [0] * 5 + [1] * 5),
        ([[0], [0.1], [0.2], [5]], [0, 0, 0, 1], [0, 0, 0, 1]),
    ],
)
def test_degenerate_samples(X, y, expected):
    assert SparseKOS().fit(X, y).predict(X).tolist() == expected


def test_gamma_stays_positive_and_finite_at_both_ends():
    assert 0 < stabilised_gamma(np.kron(np.eye(2), np.ones((3, 3)))) < 1e-5  # t = 0
    assert 100 < stabilised_gamma(np.eye(6)) < np.inf  # t = 1


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"lam": -1}, "lambda"),
        ({"gamma": 0}, "gamma"),
        ({"sigma2": "1"}, "sigma2"),
        ({"standardize": "no"}, "auto"),
        ({"tuning": "papers"}, "Did you mean 'paper'"),
        ({"method": "newton"}, "method"),
    ],
)
def test_bad_parameters(options, cause):
    with pytest.raises(ValueError, match=cause):
        SparseKOS(**options).fit(*ring(30))


def test_lambda_is_chosen_by_real_fits_when_gradients_are_tiny():
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 30)) + 2 * np.outer(y, np.arange(30) < 2)
    model = SparseKOS(gamma=100).fit(X, y)
    assert model.lam_ < 1e-2 and np.flatnonzero(model.weights_).tolist() == [0, 1]
