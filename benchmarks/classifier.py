"""MTMKClassifier with its defaults against scikit-learn: python benchmarks/classifier.py [--large | --scale]

Every model gets unscaled data and tunes itself. Times are CPU seconds for one fit on one thread, tuning
included. Each mode prints one table of docs/classifier.md.
"""

import argparse
import time
import tracemalloc

import numpy as np
from sklearn import datasets
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import mtmk_verify as mv
from mtmk_verify.estimators.classifier import WIDTHS


def tuned_svc(columns):
    """One SVC for each class against the rest: SVC's own pairwise votes would rank rows coarsely."""
    model = Pipeline([("scale", StandardScaler()), ("svc", OneVsRestClassifier(SVC()))])
    gammas = np.array([0.01, 0.1, 1, 10]) / columns
    grid = {"svc__estimator__C": [0.1, 1, 10, 100], "svc__estimator__gamma": gammas}
    return GridSearchCV(model, grid, scoring=auroc, cv=3)


class TunedNystroem:
    """Nystroem(300) at each of our four widths, with a warm path of seven C on one held-out fifth."""

    def fit(self, X, y):
        self.scaler = StandardScaler().fit(X)
        X, n, best = self.scaler.transform(X), len(X) * 4 // 5, np.inf
        for width in WIDTHS:
            nystroem = Nystroem(gamma=width / X.shape[1], n_components=300, random_state=0).fit(X)
            features, model = (
                nystroem.transform(X),
                LogisticRegression(solver="newton-cholesky", warm_start=True),
            )
            for C in np.geomspace(0.01, 1e4, 7):
                model.set_params(C=C).fit(features[:n], y[:n])
                if (loss := log_loss(y[n:], model.predict_proba(features[n:]))) < best:
                    best, chosen = loss, (nystroem, features, C)
        self.nystroem, features, C = chosen
        self.model = LogisticRegression(solver="newton-cholesky", C=C).fit(features, y)

    def decision_function(self, X):
        return self.model.decision_function(self.nystroem.transform(self.scaler.transform(X)))


def clusters(rows, columns=16, seed=0):
    return datasets.make_classification(
        rows, columns, n_informative=8, n_clusters_per_class=4, random_state=seed
    )


def logistic(log_odds):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 16))
    return X, rng.logistic(size=len(X)) < log_odds(X.T)


def auroc(model, X, y):
    """The mean over classes of the AUROC against the rest."""
    scores = model.decision_function(X)
    return roc_auc_score(y if scores.ndim == 1 else y[:, None] == np.unique(y), scores)


def measure(model, X, y, train, test):
    start = time.process_time()
    model.fit(X[train], y[train])
    seconds = time.process_time() - start
    return auroc(model, X[test], y[test]), seconds


def row(name, rows, ours, theirs):
    cells = f"{ours[0]:.4f} | {theirs[0]:.4f} | {ours[1]:.2f} | {theirs[1]:.2f}"
    print(f"| {name} | {rows:,} | {cells} |", flush=True)


def small():
    sets = {
        "Iris": datasets.load_iris(return_X_y=True),
        "Wine": datasets.load_wine(return_X_y=True),
        "Two moons": datasets.make_moons(400, noise=0.25, random_state=0),
        "Breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "Clusters": clusters(1250),
        "Digits": datasets.load_digits(return_X_y=True),
        "More clusters": clusters(2500),
    }
    print("| Data | Rows | AUROC | SVC's AUROC | Seconds | SVC's seconds |\n|---|---|---|---|---|---|")
    for name, (X, y) in sets.items():
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        models = mv.MTMKClassifier(), tuned_svc(X.shape[1])
        row(name, len(X), *(np.mean([measure(m, X, y, *fold) for fold in folds], axis=0) for m in models))


def large():
    sets = {
        "Clusters": clusters(40_000),
        "Other clusters": clusters(40_000, seed=1),
        "Smooth log odds": logistic(lambda x: 2 * np.sin(1.5 * x[0]) + x[1] * x[2] + x[3] ** 2 - 1),
        "Linear log odds": logistic(lambda x: np.linspace(-1, 1, 16) @ x),
    }
    print(
        "| Data | Rows | AUROC | Nystroem's AUROC | Seconds | Nystroem's seconds |\n|---|---|---|---|---|---|"
    )
    for name, (X, y) in sets.items():
        models = mv.MTMKClassifier(), TunedNystroem()
        row(name, 30_000, *(measure(m, X, y, slice(30_000), slice(30_000, None)) for m in models))


def scale():
    print("| Rows | AUROC | Seconds | Peak memory |\n|---|---|---|---|")
    X, y = clusters(110_000, 20)
    for rows in (1_000, 10_000, 100_000):
        tracemalloc.start()
        area, seconds = measure(mv.MTMKClassifier(), X, y, slice(rows), slice(100_000, None))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {rows:,} | {area:.3f} | {seconds:.1f} | {peak / 1e9:.2f} GB |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="30,000 x 16, against Nystroem")
    parser.add_argument("--scale", action="store_true", help="1,000 to 100,000 rows, on its own")
    options = parser.parse_args()
    with threadpool_limits(1):
        (large if options.large else scale if options.scale else small)()
