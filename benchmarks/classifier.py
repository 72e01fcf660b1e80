"""MTMKClassifier with its defaults against a tuned RBF SVC: python benchmarks/classifier.py [--large]

Both get the unscaled data and tune inside each of five training folds. Times are CPU seconds for one
fit on one thread, tuning included.
"""

import argparse
import time

import numpy as np
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import mtmk_verify as mv


def tuned_svc(columns):
    """One SVC for each class against the rest: SVC's own pairwise votes would rank rows coarsely."""
    model = Pipeline([("scale", StandardScaler()), ("svc", OneVsRestClassifier(SVC()))])
    gammas = np.array([0.01, 0.1, 1, 10]) / columns
    grid = {"svc__estimator__C": [0.1, 1, 10, 100], "svc__estimator__gamma": gammas}
    return GridSearchCV(model, grid, scoring=auroc, cv=3)


def auroc(model, X, y):
    """The mean over classes of the AUROC against the rest."""
    scores = model.decision_function(X)
    return roc_auc_score(y if scores.ndim == 1 else y[:, None] == np.unique(y), scores)


def measure(model, X, y, train, test):
    start = time.process_time()
    model.fit(X[train], y[train])
    seconds = time.process_time() - start
    return auroc(model, X[test], y[test]), seconds


def compare():
    print(f"{'data':14} {'model':6} {'AUROC':>7} {'seconds':>8}")
    for name in ("breast_cancer", "wine", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        for label, model in {"MTMK": mv.MTMKClassifier(), "SVC": tuned_svc(X.shape[1])}.items():
            area, seconds = np.mean([measure(model, X, y, *fold) for fold in folds], axis=0)
            print(f"{name:14} {label:6} {area:7.4f} {seconds:8.2f}", flush=True)


def scale():
    print(f"{'rows':>7} {'AUROC':>7} {'seconds':>8}")
    X, y = datasets.make_classification(110_000, 20, n_informative=8, n_clusters_per_class=4, random_state=0)
    for rows in (1_000, 10_000, 100_000):
        area, seconds = measure(mv.MTMKClassifier(), X, y, slice(rows), slice(100_000, None))
        print(f"{rows:7} {area:7.4f} {seconds:8.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="time 1,000 to 100,000 synthetic rows instead")
    with threadpool_limits(1):
        scale() if parser.parse_args().large else compare()
