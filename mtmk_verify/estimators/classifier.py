"""Multi-task multi-kernel logistic regression as a scikit-learn classifier."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from mtmk_verify.errors import InputError, require_memory, unknown, within_memory
from mtmk_verify.estimators.mtmk import inputs, tuning
from mtmk_verify.estimators.mtmk.features import FeatureMap, Landmarks
from mtmk_verify.estimators.mtmk.table import FeatureTable
from mtmk_verify.estimators.mtmk.targets import ClassWeight, Coding, as_table
from mtmk_verify.solver.kernels import Gaussian, KernelFunction, Linear, by_position
from mtmk_verify.solver.linear.threads import blas_threads
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.solve import solve

INTERCEPT = 100.0  # the constant feature: at this size the penalty barely touches the intercept
WIDTHS = (0.1, 0.5, 2.5, 12.5)  # the default Gaussians' γ, times the inputs' total variance
BYTES = 12  # for each feature of each row: the solver keeps a second copy in float32
SMALLER = "Lower max_rank, or use fewer rows or kernels."


class MTMKClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regressions, one for each task, that share a sparse choice of kernels.

    A binary target is one task. Each class of a multiclass target (against the rest) and each column of
    a multilabel one is a task. Tasks with inputs of their own are stacked in X, and named by `tasks` or
    by `task_column`.

    Args:
        kernels: A list of kernels, or None for a linear kernel and four Gaussians scaled to the data. With
            "precomputed", X is a Gram matrix, a list of them, or an array of shape (rows, rows, kernels).
        lambda1: The penalty on each kernel's empirical norm.
        lambda2: The penalty on each kernel's RKHS norm. None chooses it by cross-validated likelihood.
        lambda3: The penalty on the squared RKHS norms.
        standardize: Whether to give each column mean 0 and variance 1 first.
        class_weight: "balanced", or a weight for each class. It multiplies `sample_weight`.
        task_column: The name or position of a column of X that names each row's task. Scorers and
            `cross_val_predict` then need no `tasks`. The kernels see zeros in that column.
        cv: A number of stratified folds, a scikit-learn splitter, or a list of (training, held-out) rows.
        max_rank: Kernels are exact up to this many distinct rows. Beyond it, so many are drawn as landmarks.
        clip: Whether to set an indefinite kernel's negative eigenvalues to zero. Otherwise it is an error.
        tol: The relative duality gap of the final fit.
        random_state: Fixes the folds and the landmarks.

    Attributes:
        classes_: The sorted labels. For a multilabel target, the numbers of its columns.
        tasks_: The sorted task names, or None.
        kernels_: The pool. For precomputed kernels, their positions.
        kernel_norms_: Each kernel's RKHS norm over all tasks, which is 0 if it is not used.
        penalty_: The penalty of the final fit.
        cv_lambdas_, cv_losses_: The λ2 tried and their held-out log loss. Empty if λ2 is given.
        certificate_, converged_: The final fit's duality gap, and whether it met `tol`.
    """

    def __init__(
        self,
        kernels: Sequence[KernelFunction] | Literal["precomputed"] | None = None,
        *,
        lambda1: float = 0.0,
        lambda2: float | None = None,
        lambda3: float = 0.0,
        standardize: bool = True,
        class_weight: ClassWeight = None,
        task_column: Hashable | None = None,
        cv: int | BaseCrossValidator | Iterable[tuple[ArrayLike, ArrayLike]] = 5,
        max_rank: int = 300,
        clip: bool = False,
        tol: float = 1e-6,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.kernels, self.standardize, self.max_rank, self.clip = kernels, standardize, max_rank, clip
        self.lambda1, self.lambda2, self.lambda3 = lambda1, lambda2, lambda3
        self.class_weight, self.task_column = class_weight, task_column
        self.cv, self.tol, self.random_state = cv, tol, random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.input_tags.pairwise = self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.kernels, str) and self.kernels == "precomputed"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        tasks: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose λ2 if it is not given, and fit.

        Args:
            X: One row for each point.
            y: A label for each row. Or a column of two values for each label, with NaN where it is missing.
            tasks: The name of each row's task.
            sample_weight: A weight of at least 0 for each row. Only the ratios within a task matter.
            groups: Rows of one group stay together in the folds that choose λ2.
        """
        check_scalar(self.max_rank, "max_rank", Integral, min_val=2)
        target = as_table(y)
        points, task = self._read(X, tasks, reset=True)
        check_consistent_length(points, target)
        self._coding = Coding.of(target)
        self.classes_, codes = self._coding.classes, self._coding.codes(target)
        signs = self._coding.signs(codes)
        weights = self._coding.weigh(
            codes, inputs.row_weights(sample_weight, len(task)), self.class_weight, task
        )
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))

        with blas_threads(len(points)), within_memory(f"Fitting {len(points):,} rows", SMALLER):
            features = self._fit_features(points, weights.max(axis=1), rng)
            table = FeatureTable(features, signs, np.broadcast_to(weights, signs.shape), task)
            self.cv_lambdas_ = self.cv_losses_ = np.empty(0)
            lambda2, start = self.lambda2, None
            if lambda2 is None:
                folds = self._folds(table, points, target, groups, rng)
                copied = sum(len(rows) for fold in folds for rows in fold) * sum(f.shape[1] for f in features)
                require_memory(BYTES * copied, f"Tuning on {len(folds)} folds", f"Give lambda2. {SMALLER}")
                independent = groups is None and isinstance(self.cv, Integral)
                tuned = tuning.tune(table, folds, Penalty(self.lambda1, 1, self.lambda3), independent, rng)
                self.cv_lambdas_, self.cv_losses_ = tuned.lambdas, tuned.losses
                lambda2, start = float(tuned.lambdas[tuned.losses.argmin()]), tuned.best
            self.penalty_ = Penalty(self.lambda1, lambda2, self.lambda3)
            solution = solve(table.problem(), self.penalty_, tol=self.tol, start=start)
        self._coefficients, self.kernel_norms_ = table.coefficients(solution), solution.norms[1:]
        self.certificate_, self.converged_ = solution.certificate, solution.converged
        return self

    def decision_function(self, X: ArrayLike, tasks: ArrayLike | None = None) -> np.ndarray:
        """Log odds: one for each row if the target is binary, else one for each row and class or label.

        Args:
            X: One row for each point. For precomputed kernels, their values against the training rows.
            tasks: The name of each row's task, if `fit` was given such names.
        """
        check_is_fitted(self)
        points, task = self._read(X, tasks, reset=False)
        points = points if self._precomputed else self._scaler.transform(points)
        intercepts, *coefficients = self._coefficients
        scores = INTERCEPT * intercepts[task, 0]
        for t in np.unique(task):
            rows = np.flatnonzero(task == t) if task.any() else slice(None)
            for m in np.flatnonzero(self.kernel_norms_):
                scores[rows] += self._maps[m](points[rows], coefficients[m][t])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: ArrayLike, tasks: ArrayLike | None = None) -> np.ndarray:
        """Probabilities. Those of classes are scaled to sum to 1; those of several labels are not.

        Args:
            X: As for `decision_function`.
            tasks: As for `decision_function`.
        """
        scores = self.decision_function(X, tasks)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        return expit(scores) if self._coding.multilabel else softmax(log_expit(scores), axis=1)

    def predict(self, X: ArrayLike, tasks: ArrayLike | None = None) -> np.ndarray:
        """The likeliest labels, coded as y was.

        Args:
            X: As for `decision_function`.
            tasks: As for `decision_function`.
        """
        scores = self.decision_function(X, tasks)
        return self._coding.labels(scores.reshape(len(scores), -1))

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        tasks: ArrayLike | None = None,
    ) -> float:
        """Accuracy. With several labels, the share of rows that have all their known labels right.

        Args:
            X: As for `decision_function`.
            y: The true labels, coded as in `fit`.
            sample_weight: A weight for each row.
            tasks: As for `decision_function`.
        """
        predicted = self.predict(X, tasks)
        if not self._coding.multilabel:
            return float(accuracy_score(y, predicted, sample_weight=sample_weight))
        if (truth := as_table(y)).shape != predicted.shape:
            raise InputError(f"y must have shape {predicted.shape}, not {truth.shape}.")
        known, codes = ~pd.isna(truth), self._coding.codes(truth)
        if (strays := truth[known & (codes < 0)]).size:
            raise InputError(f"y holds the label {strays[0]}, which its column did not have in `fit`.")
        right = ((codes == self._coding.codes(predicted)) | ~known).all(axis=1)
        return float(
            np.average(right, weights=inputs.row_weights(sample_weight, len(right)) * known.any(axis=1))
        )

    def _read(self, X: ArrayLike, tasks: ArrayLike | None, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        """X as an array, and the place in `tasks_` of each row's task."""
        if self.task_column is not None:
            if tasks is not None or self._precomputed:
                raise InputError("task_column cannot be combined with `tasks` or with precomputed kernels.")
            X, tasks = inputs.take_tasks(X, self.task_column)
        if self._precomputed:
            points = inputs.stacked_grams(X, None if reset else (self.n_features_in_, len(self.kernels_)))
            self.n_features_in_: int = points.shape[1]
        else:
            points = validate_data(self, X, dtype=np.float64, reset=reset)
        names = None if tasks is None else inputs.row_names(tasks, "tasks", len(points))
        if reset:
            self.tasks_ = None if names is None else np.unique(names)
        if (names is None) != (self.tasks_ is None):
            raise InputError(
                "Give `tasks` both when fitting and when predicting, or at neither time. Scorers and "
                "cross_val_predict cannot pass it on: for those, put the names in X and set task_column."
            )
        if names is None or self.tasks_ is None:
            return points, np.zeros(len(points), dtype=int)
        if ((task := pd.Index(self.tasks_).get_indexer(names)) < 0).any():
            raise unknown("task", str(names[task.argmin()]), map(str, self.tasks_))
        return points, task

    def _fit_features(self, X: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """Fix the scaling, the pool and the landmarks. Return the intercept's and each kernel's features."""
        self.kernels_: Sequence[KernelFunction] | Sequence[int]
        if self._precomputed:
            self.kernels_ = list(range(X.shape[2]))
            landmarks = Landmarks.draw(np.arange(len(X)), weights, self.max_rank, rng)
        else:
            landmarks = Landmarks.draw(X, weights, self.max_rank, rng)
            self._scaler = StandardScaler(with_mean=self.standardize, with_std=self.standardize)
            X = self._scaler.set_output(transform="default").fit_transform(X, sample_weight=weights)
            self.kernels_ = self._pool(X, weights)
        needed = BYTES * len(X) * len(landmarks.rows) * len(self.kernels_)
        require_memory(needed, f"Fitting {len(X):,} rows", SMALLER)
        self._maps = [self._feature_map(kernel, X, landmarks) for kernel in self.kernels_]
        if self.kernels is None:  # a width far below the landmarks' spacing costs as much as any, for nothing
            self._maps[-1] = self._maps[-1].unless_unresolved(X)
        return [np.full((len(X), 1), INTERCEPT), *(feature_map(X) for feature_map in self._maps)]

    def _pool(self, X: np.ndarray, weights: np.ndarray) -> Sequence[KernelFunction]:
        if self.kernels is None:
            squares = np.square(X - np.average(X, axis=0, weights=weights)).sum(axis=1)
            spread = float(np.average(squares, weights=weights)) if np.ptp(X, axis=0).any() else 1.0
            return [Linear(), *(Gaussian(width / (spread or 1.0)) for width in WIDTHS)]
        if not (isinstance(self.kernels, list | tuple) and self.kernels and all(map(callable, self.kernels))):
            raise InputError(
                "`kernels` must be a list such as [Linear(), Gaussian(0.1)], or 'precomputed' with the Gram "
                f"matrices as X, not {self.kernels!r:.100}."
            )
        return self.kernels

    def _feature_map(self, kernel: KernelFunction | int, X: np.ndarray, landmarks: Landmarks) -> FeatureMap:
        try:
            if isinstance(kernel, int):
                return FeatureMap.of_matrix(X, kernel, landmarks, self.clip)
            placed = by_position(kernel, getattr(self, "feature_names_in_", None))
            return FeatureMap.of_kernel(placed, X, landmarks, self.clip)
        except InputError as error:
            raise InputError(f"Kernel {getattr(kernel, '__name__', kernel)}: {error}") from None

    def _folds(
        self,
        table: FeatureTable,
        X: np.ndarray,
        y: np.ndarray,
        groups: ArrayLike | None,
        rng: np.random.Generator,
    ) -> tuning.Folds:
        names = None if groups is None else inputs.row_names(groups, "groups", len(X))
        if self.cv is None or isinstance(self.cv, Integral):
            count = check_scalar(5 if self.cv is None else self.cv, "cv", Integral, min_val=2)
            return tuning.stratified_folds(table, count, names, rng)
        return [
            (inputs.row_numbers(training, len(X)), inputs.row_numbers(held_out, len(X)))
            for training, held_out in check_cv(self.cv).split(X, y, names)
        ]
