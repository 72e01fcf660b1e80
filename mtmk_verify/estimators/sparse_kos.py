"""Sparse kernel optimal scoring as a scikit-learn classifier."""

import warnings
from collections.abc import Hashable, Mapping
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mtmk_verify import arrays
from mtmk_verify.errors import InputError, unknown
from mtmk_verify.estimators.kos import paper_rule, tuning
from mtmk_verify.estimators.kos.discriminant import Discriminant
from mtmk_verify.estimators.kos.features import FEWEST_ROWS, relevant_features
from mtmk_verify.solver.kos.steps import parameter
from mtmk_verify.solver.kos.weights import KOSFit, KOSProblem, descend, require_kernel_memory
from mtmk_verify.solver.linear.threads import blas_threads

TUNINGS = "search", "paper"


class SparseKOS(ClassifierMixin, BaseEstimator):
    """Two-class kernel discriminant analysis that selects features (Lapanowski and Gaynanova).

    Args:
        sigma2: The squared bandwidth σ². None chooses it from the data.
        gamma: The ridge penalty γ. None chooses it from the data.
        lam: The lasso penalty λ. None chooses it from the data.
        tuning: "search" first looks for the features that matter, starts a second descent there, and chooses
            the parameters where the weights end. "paper" starts at w = 1 alone, and chooses σ² and γ there.
        standardize: Whether to scale each feature to unit variance. "auto" does so unless `sigma2` is given,
            since a given bandwidth is in the units of X.
        class_weight: "balanced", or a weight for each class. It multiplies the class's prior probability.
        method: How the weights descend: "lbfgs", or "linearised" for the paper's algorithm.
        tol: The stationarity residual to reach.
        max_iter: The most iterations to spend on it.
        random_state: Thins a large class for the search, and shuffles the folds of the paper's rule.

    Attributes:
        weights_: One for each feature, exactly zero for those not selected.
        feature_importances_: Their absolute values, for `SelectFromModel` and `RFE`.
        sigma2_, gamma_, lam_: The parameters used, which apply to `X / scale_`.
        objective_: F at `weights_`.
        residual_, converged_, n_iter_: Its stationarity residual, whether that is within `tol`, and the
            iterations taken.
    """

    penalty = "l1"  # tells SelectFromModel to keep every feature whose weight is not zero

    def __init__(
        self,
        sigma2: float | None = None,
        gamma: float | None = None,
        lam: float | None = None,
        *,
        tuning: Literal["search", "paper"] = "search",
        standardize: bool | Literal["auto"] = "auto",
        class_weight: Mapping[Hashable, float] | Literal["balanced"] | None = None,
        method: Literal["lbfgs", "linearised"] = "lbfgs",
        tol: float = 1e-6,
        max_iter: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.sigma2, self.gamma, self.lam = sigma2, gamma, lam
        self.standardize, self.method, self.random_state = standardize, method, random_state
        self.tuning, self.class_weight, self.tol, self.max_iter = tuning, class_weight, tol, max_iter

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the missing parameters, then fit the weights and the classification rule.

        Args:
            X: One row for each point.
            y: Its label, of two classes.
        """
        inputs, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, index = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es); "
                "for more than two, wrap SparseKOS in sklearn.multiclass.OneVsRestClassifier."
            )
        if self.standardize not in ("auto", True, False):
            raise InputError(f"standardize must be 'auto', True or False, not {self.standardize!r}.")
        if self.tuning not in TUNINGS:
            raise unknown("tuning", str(self.tuning), TUNINGS)
        priors = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        if not (arrays.finite(priors, "class_weight") > 0).all():
            raise InputError(f"Both class weights must be positive, not {self.class_weight!r}.")
        require_kernel_memory(len(inputs))
        standardize = self.sigma2 is None if self.standardize == "auto" else self.standardize
        self.scale_ = StandardScaler().fit(inputs).scale_ if standardize else np.ones(inputs.shape[1])

        with blas_threads(len(inputs)):
            problem, fit = self._fit_weights(inputs / self.scale_, index == 1)
            self._discriminant = Discriminant.at(problem, fit.weights)
        fit.warn_unless_converged()
        self.sigma2_, self.gamma_, self.lam_ = problem.sigma2, problem.gamma, problem.lam
        self.weights_, self.feature_importances_ = fit.weights, np.abs(fit.weights)
        self.objective_, self.residual_ = fit.objective, fit.residual
        self.converged_, self.n_iter_ = fit.converged, max(fit.iterations, 1)
        self._prior_shift = float(np.log(priors[1] / priors[0]))
        return self

    def _fit_weights(self, X: np.ndarray, y: np.ndarray) -> tuple[KOSProblem, KOSFit]:
        sigma2, gamma, lam = (
            None if value is None else parameter(name, value, zero=name == "lambda")
            for name, value in (("sigma2", self.sigma2), ("gamma", self.gamma), ("lambda", self.lam))
        )
        if self.tuning == "paper" or len(X) < FEWEST_ROWS:
            chosen = paper_rule.choose_parameters(X, y, sigma2, gamma, lam, self.method, self.random_state)
            problem = KOSProblem(X, y, *chosen)
            return problem, descend(problem, None, self.method, self.tol, self.max_iter)
        found = relevant_features(X, y, check_random_state(self.random_state))
        descent = tuning.Descent(found, self.method, self.tol, self.max_iter)
        problem = KOSProblem(X, y, *tuning.choose_parameters(X, y, descent, sigma2, gamma, lam))
        fit = descent.from_both(problem)
        if lam is None and not fit.weights.any():
            warnings.warn(
                "SparseKOS found no feature that separates the classes, and predicts their prior.",
                stacklevel=3,
            )
        return problem, fit

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False) / self.scale_

    def project(self, X: ArrayLike) -> np.ndarray:
        """The projections onto the discriminant direction, by the paper's formula (6)."""
        inputs = self._scaled(X)
        return self._discriminant.project(inputs)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log odds of `classes_[1]`, by linear discriminant analysis of the projections."""
        inputs = self._scaled(X)
        return self._discriminant.log_odds(inputs) + self._prior_shift

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each class in `classes_`."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likelier class; the larger class when no feature is selected."""
        first = self.decision_function(X) > 0
        return self.classes_[first.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
