"""Multi-task multi-kernel logistic regression as a scikit-learn classifier."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.model_selection import check_cv
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_array, check_random_state, check_scalar, gen_batches
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from mtmk_verify.errors import InputError, require_memory, unknown
from mtmk_verify.estimators.nystrom import FeatureMap, FeatureTable
from mtmk_verify.estimators.selection import deal_folds, held_out_losses
from mtmk_verify.solver.kernels import Gaussian, KernelFunction, Linear
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.solve import solve

INTERCEPT = 100.0  # the constant feature: at this size the penalty barely touches the intercept
PATH = np.geomspace(1, 1e-4, 13)  # λ2, as shares of the least value that drops every kernel
WIDTHS = (0.1, 0.5, 2.5, 12.5)  # the default Gaussians' γ, times the inputs' total variance
COPIES = 5  # of the features, that a fit holds at once
ENOUGH_HELD_OUT = 2000  # binary labels; with an integer `cv`, further folds are then skipped


class MTMKClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regressions, one for each task, that share a sparse choice of kernels.

    A binary target is one task. Each class of a multiclass target (against the rest) and each column of
    a multilabel one is a task. Tasks with inputs of their own are stacked in X and named by `tasks`.

    Parameters
    ----------
    kernels : list of kernels, or None for a linear kernel and four Gaussians scaled to the data
    lambda1, lambda2, lambda3 : the penalty; lambda2=None chooses it by cross-validated likelihood
    standardize : whether to give each column mean 0 and variance 1 first
    cv : number of stratified folds, or a scikit-learn splitter
    max_rank : kernels are exact up to this many rows; beyond, this many are drawn as landmarks
    tol : the relative duality gap of the final fit
    random_state : fixes the folds and the landmarks

    Attributes
    ----------
    classes_, tasks_ : the sorted labels, and the sorted task names (None without `tasks`)
    kernels_, kernel_norms_ : the pool, and each kernel's RKHS norm over all tasks (0 if unused)
    penalty_ : the penalty of the final fit
    cv_lambdas_, cv_losses_ : the λ2 tried and their held-out log loss (empty if λ2 is given)
    certificate_, converged_ : the final fit's duality gap, and whether it met `tol`
    """

    def __init__(
        self,
        kernels: Sequence[KernelFunction] | None = None,
        *,
        lambda1: float = 0.0,
        lambda2: float | None = None,
        lambda3: float = 0.0,
        standardize: bool = True,
        cv: Any = 5,
        max_rank: int = 300,
        tol: float = 1e-6,
        random_state: Any = 0,
    ) -> None:
        self.kernels = kernels
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.lambda3 = lambda3
        self.standardize = standardize
        self.cv = cv
        self.max_rank = max_rank
        self.tol = tol
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, tasks: ArrayLike | None = None) -> Self:
        """`y` holds a label for each row, or a 0/1 column for each label. `tasks` names each row's task."""
        check_scalar(self.max_rank, "max_rank", Integral, min_val=2)
        inputs, target = validate_data(self, X, y, dtype=np.float64, multi_output=True)
        signs = self._encode(target)
        self.tasks_ = None if tasks is None else np.unique(_task_names(tasks, len(inputs)))
        groups = self._groups(tasks, len(inputs))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        features = self._fit_features(inputs, rng)

        rows = np.arange(len(inputs))
        table = FeatureTable(features, signs, groups)
        problem = table.problem(rows)
        self.cv_lambdas_ = self.cv_losses_ = np.empty(0)
        lambda2 = self.lambda2
        if lambda2 is None:
            path = table.threshold() * PATH
            splits = [table.split(*fold) for fold in self._folds(inputs, target, table, rng)]
            self.cv_losses_ = held_out_losses(splits, [Penalty(self.lambda1, v, self.lambda3) for v in path])
            self.cv_lambdas_ = path[: len(self.cv_losses_)]
            lambda2 = float(path[self.cv_losses_.argmin()])
        self.penalty_ = Penalty(self.lambda1, lambda2, self.lambda3)
        solution = solve(problem, self.penalty_, tol=self.tol)
        self._weights = table.weights(solution)
        self.kernel_norms_ = solution.norms[1:]
        self.certificate_, self.converged_ = solution.certificate, solution.converged
        return self

    def decision_function(self, X: ArrayLike, tasks: ArrayLike | None = None) -> NDArray:
        """Log odds: one for each row if the target is binary, else one for each row and class or label."""
        check_is_fitted(self)
        inputs = self._scaler.transform(validate_data(self, X, dtype=np.float64, reset=False))
        groups = self._groups(tasks, len(inputs))
        intercepts, *weights = self._weights
        scores = INTERCEPT * intercepts[groups, 0]
        for batch in gen_batches(len(inputs), 10_000):
            for group in np.unique(groups[batch]):
                rows = batch.start + np.flatnonzero(groups[batch] == group)
                for m in np.flatnonzero(self.kernel_norms_):
                    scores[rows] += self._maps[m].combine(inputs[rows], weights[m][group])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: ArrayLike, tasks: ArrayLike | None = None) -> NDArray:
        """Probabilities. Those of classes are scaled to sum to 1; those of several labels are not."""
        scores = self.decision_function(X, tasks)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        return expit(scores) if self._indicator else softmax(log_expit(scores), axis=1)

    def predict(self, X: ArrayLike, tasks: ArrayLike | None = None) -> NDArray:
        scores = self.decision_function(X, tasks)
        if self._indicator:
            return (scores > 0).astype(self._indicator)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        tasks: ArrayLike | None = None,
    ) -> float:
        """Accuracy; with several labels, the share of rows that have all of them right."""
        return float(accuracy_score(y, self.predict(X, tasks), sample_weight=sample_weight))

    def _encode(self, y: Any) -> NDArray:
        """Record the classes, and return a column of ±1 for each binary problem."""
        check_classification_targets(y)
        self._indicator = None  # the dtype of a multilabel target
        if type_of_target(y) == "multilabel-indicator":
            self.classes_, self._indicator = np.arange(y.shape[1]), y.dtype.str
            return np.where((y.toarray() if issparse(y) else y) > 0, 1, -1)
        self.classes_, codes = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if len(self.classes_) == 1:
            raise InputError(f"y has one class, {self.classes_[0]}. A classifier needs at least two.")
        columns = [1] if len(self.classes_) == 2 else np.arange(len(self.classes_))
        return np.where(codes[:, None] == columns, 1, -1)

    def _groups(self, tasks: ArrayLike | None, rows: int) -> NDArray:
        """The place in `tasks_` of each row's task."""
        if (tasks is None) != (self.tasks_ is None):
            raise InputError("Give `tasks` both when fitting and when predicting, or at neither time.")
        if tasks is None or self.tasks_ is None:
            return np.zeros(rows, dtype=int)
        names = _task_names(tasks, rows)
        if len(strays := names[~np.isin(names, self.tasks_)]):
            raise unknown("task", str(strays[0]), map(str, self.tasks_))
        return np.searchsorted(self.tasks_, names)

    def _fit_features(self, X: NDArray, rng: np.random.Generator) -> list[NDArray]:
        """Fix the scaling, the pool and the landmarks. Return the intercept's and each kernel's features."""
        self._scaler = StandardScaler(with_mean=self.standardize, with_std=self.standardize)
        X = self._scaler.fit_transform(X)
        spread = float(X.var(axis=0).sum()) or 1.0
        default = [Linear(), *(Gaussian(width / spread) for width in WIDTHS)]
        self.kernels_ = default if self.kernels is None else self.kernels
        if not (isinstance(self.kernels_, Sequence) and self.kernels_ and all(map(callable, self.kernels_))):
            raise InputError(
                f"`kernels` must be a list such as [Linear(), Gaussian(0.1)], not {self.kernels!r}."
            )
        landmarks = X[rng.permutation(len(X))[: self.max_rank]]
        needed = 8 * COPIES * len(X) * len(landmarks) * len(self.kernels_)
        require_memory(needed, f"Fitting {len(X):,} rows", "Lower max_rank, or use fewer rows or kernels.")
        self._maps = [FeatureMap.fit(kernel, landmarks) for kernel in self.kernels_]
        return [np.full((len(X), 1), INTERCEPT), *(feature_map(X) for feature_map in self._maps)]

    def _folds(self, X: NDArray, y: Any, table: FeatureTable, rng: np.random.Generator) -> list[tuple]:
        """Training and held-out rows."""
        if not isinstance(self.cv, Integral):
            return list(check_cv(self.cv, y, classifier=True).split(X, y))
        folds = check_scalar(self.cv, "cv", Integral, min_val=2)
        strata = np.unique(np.column_stack([table.groups, table.signs]), axis=0, return_inverse=True)[1]
        numbers = deal_folds(strata.ravel(), folds, rng)
        used = min(folds, len(X), math.ceil(folds * ENOUGH_HELD_OUT / table.signs.size))
        return [(np.flatnonzero(numbers != k), np.flatnonzero(numbers == k)) for k in range(used)]


def _task_names(tasks: ArrayLike, rows: int) -> NDArray:
    names = check_array(tasks, dtype=None, ensure_2d=False, input_name="tasks")
    if names.shape != (rows,):
        raise InputError(
            f"`tasks` must name the task of each of the {rows} rows, and has shape {names.shape}."
        )
    return names
