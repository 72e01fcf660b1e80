"""The lasso, with its true rate and a wrong one: `mtmk-verify study examples/rate_lasso.py`."""

import numpy as np
from sklearn.linear_model import Lasso

import mtmk_verify as mv

SWEEPS = {"n": [400, 800, 1600, 3200], "p": [32, 128, 512, 2048], "s": [2, 4, 8, 16]}
FIXED = {"n": 800, "p": 128, "s": 8}


@mv.experiment("lasso", rate="s * log(p) / n", sweeps=SWEEPS, fixed=FIXED, replicates=60, rounds=3)
@mv.experiment("lasso-free-of-s", rate="log(p) / n", sweeps={"s": SWEEPS["s"]}, fixed=FIXED, replicates=60)
def error(rng, n, p, s):
    """The squared error of the lasso's p coefficients, of which s are not zero, from n Gaussian points."""
    noise, X = rng.normal(size=n), rng.normal(size=(p, n)).T  # in this order, a larger p only adds columns
    beta = (np.arange(p) < s) * 1.0
    fit = Lasso(alpha=np.sqrt(2 * np.log(p) / n), fit_intercept=False).fit(X, X @ beta + noise)
    return np.sum((fit.coef_ - beta) ** 2)
