from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.special import expit
from sklearn.datasets import load_wine, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtmk_verify.errors import InputError
from mtmk_verify.estimators.classifier import MTMKClassifier
from mtmk_verify.estimators.mtmk import tuning
from mtmk_verify.solver.kernels import Gaussian, Linear, Matern, Sigmoid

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


LABELS = X > [0, 0.5, 9]  # the last is never positive


@pytest.mark.parametrize("pair", [(-1, 1), (1, 2), (0, 2), (-1.0, 1.0), (False, True), ("no", "yes")])
def test_several_labels_in_any_coding_give_one_fit(pair):
    plain, coded = (MTMKClassifier(lambda2=0.02).fit(X, y) for y in (LABELS * 1, np.array(pair)[LABELS * 1]))
    assert np.array_equal(coded.predict_proba(X), plain.predict_proba(X))
    assert np.array_equal(coded.predict(X), np.array(pair)[plain.predict(X)])
    assert coded.score(X, np.array(pair)[LABELS * 1]) == plain.score(X, LABELS * 1) > 0.9


@pytest.mark.parametrize("dtype", [float, "Int64", "boolean", object])
def test_a_missing_label_is_left_out_of_its_task_alone(dtype):
    known = np.arange(120) % 3 > 0
    y = pd.DataFrame(LABELS[:, :2] * 1).astype(dtype).where(np.c_[known, np.ones(120, bool)])
    ridge = partial(
        MTMKClassifier, [Gaussian(0.3)], lambda2=0, lambda3=0.01, tol=1e-12
    )  # tasks do not interact
    both = ridge().fit(X, y).decision_function(X)
    assert both[:, 1] == pytest.approx(ridge().fit(X, LABELS[:, 1]).decision_function(X), abs=1e-4)
    alone = ridge().fit(X, LABELS[:, 0], sample_weight=known).decision_function(X)
    assert np.corrcoef(both[:, 0], alone)[0, 1] > 0.998
    assert MTMKClassifier(max_rank=30).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (np.c_[Y, np.arange(120) % 3], "Column 1 of y holds 3 values"),
        (np.c_[Y, np.full(120, np.nan)], "Column 1 of y holds 0 values"),
        (np.c_[Y * 1, Y + 1, np.ones(120)], "Column 2 of y is always 1"),
        (np.where(X[:, 1] > 2, np.nan, Y), "NaN"),
    ],
)
def test_doubtful_targets_are_refused(y, cause):
    with pytest.raises(InputError, match=cause):
        MTMKClassifier().fit(X, y)


def test_weights_are_repeated_rows_and_class_weights_are_row_weights():
    counts, fit = np.arange(120) % 4, partial(MTMKClassifier, lambda1=0.01, lambda2=0.02, tol=1e-10)

    def scores(model):
        return pytest.approx(model.decision_function(X), abs=1e-4)

    assert scores(fit().fit(X, Y, sample_weight=counts)) == fit().fit(
        X.repeat(counts, 0), Y.repeat(counts)
    ).decision_function(X)
    assert scores(fit(class_weight={True: 3}).fit(X, Y)) == fit().fit(
        X, Y, sample_weight=1 + 2 * Y
    ).decision_function(X)
    rare = np.arange(120) % 10 == 0
    assert MTMKClassifier(lambda2=0.5, class_weight="balanced").fit(X, rare).predict_proba(
        X
    ) == pytest.approx(0.5)


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_keep_near_copies_from_vouching_for_each_other(cv):
    rng, groups = np.random.default_rng(0), np.arange(40).repeat(4)
    inputs, noise = rng.normal(size=(40, 3))[groups] + 0.01 * rng.normal(size=(160, 3)), groups % 2
    assert MTMKClassifier().fit(inputs, noise).cv_losses_.min() < 0.3
    assert MTMKClassifier(cv=cv).fit(inputs, noise, groups=groups).cv_losses_.min() > 0.6


def test_folds_as_lists_or_masks_under_pandas_output():
    folds, frame = list(KFold(3).split(X)), pd.DataFrame(X, columns=list("abc"))
    expected = MTMKClassifier(cv=KFold(3), max_rank=30).fit(X, Y).predict_proba(X)
    for form in np.ndarray.tolist, lambda rows: np.isin(np.arange(120), rows):
        with sklearn.config_context(transform_output="pandas"):
            model = MTMKClassifier(cv=[list(map(form, fold)) for fold in folds], max_rank=30).fit(frame, Y)
            assert model.predict_proba(frame) == pytest.approx(expected)


def test_precomputed_kernels_give_the_fit_of_their_functions():
    pool, new = [Gaussian(0.3), Matern(0.5, columns=[0])], X[:7] + 1
    expected = MTMKClassifier(pool, standardize=False, lambda2=0.02).fit(X, Y).predict_proba(new)
    for layout in list, np.array, np.dstack:
        model = MTMKClassifier("precomputed", lambda2=0.02).fit(layout([k(X, X) for k in pool]), Y)
        assert model.predict_proba(layout([k(new, X) for k in pool])) == pytest.approx(expected, abs=1e-5)
    for grams in pool[0](X, X).astype(np.float32), np.dstack([k(X, X) for k in pool]):
        assert cross_val_score(MTMKClassifier("precomputed"), grams, Y, scoring="roc_auc", cv=2).mean() > 0.85


def test_it_takes_the_kernels_that_a_problem_takes():
    single = MTMKClassifier([lambda a, b: Gaussian(0.01)(a, b).astype(np.float32)]).fit(X, Y)
    clipped = MTMKClassifier([Sigmoid(0.1)], clip=True).fit(X, Y)
    assert min(roc_auc_score(Y, model.decision_function(X)) for model in (single, clipped)) > 0.88


def test_a_timestamp_does_not_drown_a_useful_column():
    inputs = np.c_[1.7e9 + np.arange(120), X[:, 0]]
    assert MTMKClassifier([Linear()], standardize=False).fit(inputs, Y).score(inputs, Y) > 0.75


def test_tasks_in_a_column_reach_scorers_and_columns_have_names():
    site = np.where(np.arange(120) % 3 == 0, "up", "down")
    frame, y = pd.DataFrame({"site": site, "a": X[:, 0], "b": X[:, 1]}), (X[:, 0] > 0) == (site == "up")
    model = MTMKClassifier([Gaussian(0.5, columns=[name]) for name in "ab"], task_column="site", lambda2=0.05)
    assert cross_val_score(model, frame, y, scoring="roc_auc", cv=2).mean() > 0.95
    assert np.mean(cross_val_predict(model, frame, y, cv=2) == y) > 0.9
    plain = MTMKClassifier([Gaussian(0.5, columns=[j]) for j in (0, 1)], lambda2=0.05).fit(X, y, tasks=site)
    assert model.fit(frame, y).predict_proba(frame) == pytest.approx(plain.predict_proba(X, site), abs=1e-4)
    assert list(frame["site"]) == list(site)
    with pytest.raises(InputError, match="Did you mean 'a'"):
        model.set_params(kernels=[Linear(columns="aa")]).fit(frame, y)


def test_a_pilot_on_a_subsample_skips_the_top_of_the_path_and_loses_nothing(monkeypatch):
    inputs, ring = make_circles(1500, noise=0.15, factor=0.5, random_state=0)
    whole = MTMKClassifier(max_rank=30).fit(inputs, ring)
    monkeypatch.setattr(tuning, "PILOT_ROWS", 200)
    piloted = MTMKClassifier(max_rank=30).fit(inputs, ring)
    assert piloted.cv_lambdas_[0] < whole.cv_lambdas_[0] / 10 and piloted.converged_
    assert piloted.cv_losses_.min() < 1.03 * whole.cv_losses_.min()


def test_the_narrowest_default_width_is_left_out_only_where_landmarks_miss_it():
    inputs = np.random.default_rng(0).normal(size=(2000, 12))
    for columns, left_out in (12, True), (2, False):
        model = MTMKClassifier(lambda2=0, lambda3=0.01, max_rank=40).fit(
            inputs[:, :columns], inputs[:, 0] > 0
        )
        assert list(model.kernel_norms_ == 0) == [False] * 4 + [left_out]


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
        ({"cv": [([0, 1], [500])]}, "positions"),
        ({"cv": GroupKFold(2)}, "groups"),
        ({"max_rank": 0}, "max_rank"),
        ({"kernels": [lambda a, b: a @ b.T + a[:, :1]]}, "not symmetric"),
        ({"kernels": [lambda a, b: a]}, "shape"),
        ({"kernels": [Linear(columns="age")]}, "no column names"),
        ({"kernels": "precomputed"}, "a column for each training row"),
        ({"class_weight": "balance"}, "class_weight"),
        ({"class_weight": {True: -1}}, "negative"),
        ({"task_column": "site"}, "task_column"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        MTMKClassifier(**settings).fit(X, Y)


def test_a_fit_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="Lower max_rank"):
        MTMKClassifier(max_rank=300_000).fit(np.arange(300_000.0)[:, None], np.arange(300_000) % 2)
