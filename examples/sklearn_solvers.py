"""scikit-learn's solvers, each as a solver of the shipped model that `MODELS` names.

mtmk-verify audit --model lasso --solver examples/sklearn_solvers.py:lasso

Each takes the library's defaults. `tight_NAME` is the same with a tight stopping rule.
"""

from functools import partial

import numpy as np
from group_lasso import design
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LassoLars, LogisticRegression, Ridge
from sklearn.svm import SVC


def lasso(X, y, alpha, **options):
    return Lasso(alpha, fit_intercept=False, **options).fit(X, y).coef_


def lasso_lars(X, y, alpha):
    return LassoLars(alpha, fit_intercept=False).fit(X, y).coef_


def kernel_ridge(K, y, alpha):
    return KernelRidge(alpha, kernel="precomputed").fit(K, y).dual_coef_


def svc(K, y, C, **options):
    machine, c = SVC(C=C, kernel="precomputed", **options).fit(K, y), np.zeros(len(y))
    c[machine.support_] = machine.dual_coef_[0]
    return {"c": c, "b": machine.intercept_}


def _by_task(make, grams, labels, weights, lambda1, lambda2):
    """With λ3 alone the tasks separate, and each is a ridge problem on its kernels' features."""
    if lambda1 or lambda2 or any(len(set(y)) < 2 for y in labels):
        raise NotImplementedError("scikit-learn has no group penalty, and needs two classes")
    alpha, intercept = [], []
    for task, y, w in zip(grams, labels, weights):
        X, _, to_alpha = design([task])
        fitted = make().fit(X, y, sample_weight=w / w.sum())
        alpha.append(to_alpha(fitted.coef_.ravel())[0])
        intercept.append(np.sum(fitted.intercept_))
    return alpha, intercept


def logistic_weighted(grams, labels, weights, lambda1, lambda2, lambda3, **options):
    def make():
        return LogisticRegression(C=0.5 / lambda3, fit_intercept=False, **options)

    return _by_task(make, grams, labels, weights, lambda1, lambda2)[0]


def logistic_intercept(grams, labels, lambda1, lambda2, lambda3, **options):
    def make():
        return LogisticRegression(C=0.5 / lambda3, **options)

    alpha, intercept = _by_task(make, grams, labels, map(np.ones_like, labels), lambda1, lambda2)
    return {"alpha": alpha, "intercept": intercept}


def ridge(grams, labels, lambda1, lambda2, lambda3):
    make = partial(Ridge, 2 * lambda3, fit_intercept=False)
    return _by_task(make, grams, labels, map(np.ones_like, labels), lambda1, lambda2)[0]


tight_lasso = partial(lasso, tol=1e-8, max_iter=10**6)
tight_svc = partial(svc, tol=1e-8)
tight_logistic_weighted = partial(logistic_weighted, solver="newton-cholesky", tol=1e-12)
tight_logistic_intercept = partial(logistic_intercept, solver="newton-cholesky", tol=1e-12)
liblinear_intercept = partial(logistic_intercept, solver="liblinear", tol=1e-10)

MODELS = {
    "lasso": ["lasso", "tight_lasso", "lasso_lars"],
    "kernel-ridge": ["kernel_ridge"],
    "kernel-svm": ["svc", "tight_svc"],
    "mtmk-squared": ["ridge"],
    "mtmk-weighted": ["logistic_weighted", "tight_logistic_weighted"],
    "mtmk-intercept": ["logistic_intercept", "tight_logistic_intercept", "liblinear_intercept"],
}
