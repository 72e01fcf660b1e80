"""Sparse kernel optimal scoring. `weights` has the problem and its descent, and `steps` its pieces."""

from mtmk_verify.solver.kos.steps import lasso_step, ridge, scores
from mtmk_verify.solver.kos.weights import KOSProblem, fit_weights

__all__ = ["KOSProblem", "fit_weights", "lasso_step", "ridge", "scores"]
