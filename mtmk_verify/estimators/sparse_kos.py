"""Sparse kernel optimal scoring as a scikit-learn classifier."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mtmk_verify.errors import InputError
from mtmk_verify.estimators.kos_tuning import Discriminant, Folds, choose_parameters
from mtmk_verify.solver.kos.weights import KOSProblem, fit_weights, require_kernel_memory


class SparseKOS(ClassifierMixin, BaseEstimator):
    """Two-class kernel discriminant analysis that selects features (Lapanowski and Gaynanova).

    Parameters
    ----------
    sigma2, gamma, lam : float or None
        The squared bandwidth, the ridge penalty and the lasso penalty. None chooses from the data.
    standardize : bool or "auto"
        Scale each feature to unit variance. "auto" does so unless `sigma2` is given, since a given
        bandwidth is in the units of X.
    method : "lbfgs" or "linearised"
        How the weights descend from w = 1. "linearised" is the paper's algorithm.
    tol, max_iter
        The stationarity residual to reach, and the most iterations to spend on it.
    random_state : int, RandomState or None
        Shuffles the five stratified folds that choose `sigma2` and `lam`.

    Attributes
    ----------
    weights_ : array of shape (n_features,)
        Exactly zero for features that are not selected.
    sigma2_, gamma_, lam_, scale_
        The parameters used, which apply to `X / scale_`.
    objective_, residual_, converged_, n_iter_
        F at `weights_`, its stationarity residual, whether that is within `tol`, and the iterations taken.
    """

    def __init__(
        self,
        sigma2: float | None = None,
        gamma: float | None = None,
        lam: float | None = None,
        *,
        standardize: bool | Literal["auto"] = "auto",
        method: str = "lbfgs",
        tol: float = 1e-6,
        max_iter: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.sigma2, self.gamma, self.lam = sigma2, gamma, lam
        self.standardize, self.method, self.random_state = standardize, method, random_state
        self.tol, self.max_iter = tol, max_iter

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the missing parameters, then fit the weights and the classification rule."""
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
        require_kernel_memory(len(inputs))
        standardize = self.sigma2 is None if self.standardize == "auto" else self.standardize
        self.scale_ = StandardScaler().fit(inputs).scale_ if standardize else np.ones(inputs.shape[1])
        inputs, first = inputs / self.scale_, index == 1

        self.sigma2_, self.gamma_, self.lam_ = choose_parameters(
            inputs, first, self._folds(first), self.sigma2, self.gamma, self.lam, self.method
        )
        problem = KOSProblem(inputs, first, self.sigma2_, self.gamma_, self.lam_)
        fit = fit_weights(problem, method=self.method, tol=self.tol, max_iter=self.max_iter)
        self.weights_, self.objective_, self.residual_ = fit.weights, fit.objective, fit.residual
        self.converged_, self.n_iter_ = fit.converged, max(fit.iterations, 1)
        self._discriminant = Discriminant.at(problem, fit.weights)
        return self

    def _folds(self, first: np.ndarray) -> Folds:
        """Five stratified folds, or as many as the smaller class allows; with one member, all rows."""
        count = min(5, first.sum(), (~first).sum())
        if count == 1:
            return [(np.arange(len(first)),) * 2]
        return list(StratifiedKFold(count, shuffle=True, random_state=self.random_state).split(first, first))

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
        return self._discriminant.log_odds(inputs)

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
