import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.special import expit
from sklearn.datasets import load_wine, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtmk_verify.errors import InputError
from mtmk_verify.estimators.classifier import MTMKClassifier
from mtmk_verify.solver.kernels import Gaussian, Linear, Sigmoid

X = np.random.default_rng(0).normal(size=(120, 3))
Y = np.random.default_rng(1).random(120) < expit(3 * X[:, 0])


@parametrize_with_checks([MTMKClassifier(cv=2, max_rank=12)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_with_a_linear_kernel_and_a_ridge_it_is_logistic_regression():
    ours = MTMKClassifier([Linear()], lambda2=0, lambda3=0.01, standardize=False, tol=1e-10).fit(X, Y)
    theirs = LogisticRegression(C=1 / (2 * 0.01 * len(X) * X.var(axis=0).sum()), tol=1e-10).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X + 1), theirs.predict_proba(X + 1), atol=1e-4)


def test_defaults_on_unscaled_real_data_with_names():
    wine = load_wine(as_frame=True)
    frame, names = wine.data.assign(constant=7.0), wine.target_names[wine.target]
    model = MTMKClassifier().fit(frame[::2], names[::2])
    assert roc_auc_score(names[1::2], model.predict_proba(frame[1::2]), multi_class="ovr") > 0.99
    assert model.score(frame[1::2], names[1::2]) > 0.93
    assert model.converged_ and model.certificate_.relative_gap <= 1e-6


def test_units_and_label_names_do_not_matter():
    plain = MTMKClassifier().fit(X, Y).decision_function(X)
    moved = X * [1e-6, 1, 1e6] + [0, 1e4, 0]
    again = MTMKClassifier().fit(moved, np.where(Y, "yes", "no")).decision_function(moved)
    np.testing.assert_allclose(again, plain, atol=1e-3)


@pytest.mark.parametrize("inputs", [X, np.ones((120, 2))])
def test_with_no_signal_it_predicts_the_base_rate(inputs):
    model = MTMKClassifier().fit(inputs, np.arange(120) % 10 == 0)
    assert model.predict_proba(inputs)[:, 1].mean() == pytest.approx(0.1, abs=0.005)


def test_a_class_of_one_row_keeps_its_column():
    model = MTMKClassifier().fit(X, np.r_[2, Y[1:]])
    chances = model.predict_proba(X)
    assert chances.shape == (120, 3) and chances[:, 2].mean() < 0.03
    assert roc_auc_score(Y, chances[:, 1]) > 0.85


def test_landmarks_learn_a_ring_and_the_linear_kernel_is_dropped():
    inputs, ring = make_circles(1500, noise=0.1, factor=0.5, random_state=0)
    model = MTMKClassifier([Linear(), Gaussian(1.0)], lambda2=0.02, max_rank=40).fit(
        inputs[:1000], ring[:1000]
    )
    assert model.score(inputs[1000:], ring[1000:]) > 0.97
    assert model.kernel_norms_[0] == 0 < model.kernel_norms_[1]


def test_several_labels_share_the_kernel_of_the_column_they_use():
    labels = pd.DataFrame({"high": X[:, 1] > 0.5, "far": abs(X[:, 1]) > 1, "never": False})
    model = MTMKClassifier([Gaussian(1.0, columns=[j]) for j in range(3)], lambda2=0.05).fit(X, labels)
    assert list(np.flatnonzero(model.kernel_norms_)) == [1]
    assert (model.predict(X) == labels.to_numpy()).mean() > 0.95


def test_tasks_with_inputs_of_their_own_in_a_grid_search():
    tasks = np.where(np.arange(120) % 3 == 0, "up", "down")
    y = (X[:, 0] > 0) == (tasks == "up")
    with sklearn.config_context(enable_metadata_routing=True):
        model = MTMKClassifier(cv=2).set_fit_request(tasks=True).set_score_request(tasks=True)
        search = GridSearchCV(model, {"lambda2": [10.0, None]}, cv=KFold(2)).fit(X, y, tasks=tasks)
    assert search.best_params_ == {"lambda2": None} and search.best_score_ > 0.85
    best = search.best_estimator_
    assert list(best.predict([[2, 0, 0]] * 2, tasks=pd.Series(["up", "down"]))) == [True, False]
    with pytest.raises(InputError, match="Did you mean 'down'"):
        best.predict(X[:1], tasks=["dwon"])
    with pytest.raises(InputError, match="both when fitting"):
        best.predict(X)


def test_tasks_may_be_tiny_and_have_several_classes():
    tasks, y = np.r_[0, 1, 1, np.full(117, 2)], np.digitize(X[:, 0], [-0.5, 0.5])
    assert MTMKClassifier(max_rank=20).fit(X, y, tasks).score(X, y, tasks=tasks) > 0.9


def test_a_pipeline_with_a_splitter_and_every_penalty():
    model = MTMKClassifier(lambda1=0.01, lambda3=1e-3, cv=TimeSeriesSplit(2), max_rank=20)
    chances = cross_val_predict(make_pipeline(StandardScaler(), model), X, Y, cv=2, method="predict_proba")
    assert roc_auc_score(Y, chances[:, 1]) > 0.85


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kernels": [Sigmoid(1.0)]}, "indefinite"),
        ({"kernels": "rbf"}, "must be a list"),
        ({"kernels": Linear()}, "must be a list"),
        ({"lambda2": -1.0}, "lambda2"),
        ({"lambda2": 0.0}, "lambda3"),
        ({"cv": 1}, "cv"),
        ({"cv": [(np.arange(120), np.arange(0))]}, "hold out"),
        ({"max_rank": 0}, "max_rank"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        MTMKClassifier(**settings).fit(X, Y)


def test_a_fit_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="Lower max_rank"):
        MTMKClassifier(max_rank=300_000).fit(np.arange(300_000.0)[:, None], np.arange(300_000) % 2)
