"""A classifier's target as columns of ±1, and back."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from mtmk_verify import arrays
from mtmk_verify.errors import InputError

ClassWeight = Mapping[Hashable, float] | Literal["balanced"] | None
MISSING = -1  # the code of a label that is not known
USUAL_PAIRS = (0, 1), (-1, 1), (1, 2)  # for a target in which no column shows two values


def as_table(y: ArrayLike) -> np.ndarray:
    """The target as an array. A list that mixes text and NaN keeps its NaN."""
    if y is None:
        raise InputError("MTMKClassifier requires y to be passed, but the target y is None.")
    table = np.asarray(y.toarray() if issparse(y) else y)  # type: ignore[union-attr]
    if (
        table.dtype.kind == "U"
        and isinstance(y, list | tuple)
        and pd.isna(cells := np.array(y, object)).any()
    ):
        return cells
    return table


@dataclass(frozen=True)
class Coding:
    """The values that each column of a target takes, in sort order. Several columns take two each."""

    values: list[np.ndarray]

    @classmethod
    def of(cls, y: np.ndarray) -> "Coding":
        if y.ndim == 2 and y.shape[1] > 1:
            return cls(_pairs(y))
        y = column_or_1d(y, warn=True)
        if pd.isna(y).any():
            raise InputError("y contains NaN. Only a target of several columns may have missing labels.")
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        if len(classes := np.unique(y)) == 1:
            raise InputError(f"y has one class, {classes[0]}. A classifier needs at least two.")
        return cls([classes])

    @property
    def multilabel(self) -> bool:
        return len(self.values) > 1

    @property
    def classes(self) -> np.ndarray:
        """As scikit-learn has them: for several labels, the numbers of the columns."""
        return np.arange(len(self.values)) if self.multilabel else self.values[0]

    def codes(self, y: np.ndarray) -> np.ndarray:
        """Each label's place among the values of its column, or MISSING."""
        columns = y.reshape(len(y), -1).T.astype(object)
        return np.column_stack(
            [pd.Index(known, dtype=object).get_indexer(each) for known, each in zip(self.values, columns)]
        )

    def signs(self, codes: np.ndarray) -> np.ndarray:
        """A column of ±1 for each binary problem."""
        positive = np.arange(len(self.values[0])) if len(self.values[0]) > 2 else 1
        return np.where(codes == positive, 1.0, -1.0)

    def labels(self, scores: np.ndarray) -> np.ndarray:
        """The likeliest labels in the caller's coding, from a column of log odds for each binary problem."""
        if len(self.values[0]) > 2:
            return self.values[0][scores.argmax(axis=1)]
        columns = [pair[(each > 0).astype(int)] for pair, each in zip(self.values, scores.T)]
        return np.column_stack(columns) if self.multilabel else columns[0]

    def weigh(
        self, codes: np.ndarray, rows: np.ndarray, by_class: ClassWeight, task: np.ndarray
    ) -> np.ndarray:
        """Each label's weight: its row's times its class's, or 0 if it is missing. Each task is balanced."""
        weights = rows[:, None] * (codes != MISSING)
        if not (by_class is None or by_class == "balanced" or isinstance(by_class, Mapping)):
            raise InputError(f"class_weight must be None, 'balanced' or a dict, not {by_class!r}.")
        for values, code, weight in zip(self.values, codes.clip(0).T, weights.T):
            if by_class == "balanced":
                cell = task * len(values) + code
                in_task, in_cell = np.bincount(task, weight)[task], np.bincount(cell, weight)[cell]
                weight *= np.divide(
                    in_task / len(values), in_cell, out=np.zeros(len(code)), where=in_cell > 0
                )
            elif by_class is not None:
                factors = compute_class_weight(dict(by_class), classes=values, y=values)
                if (arrays.finite(factors, "class_weight") < 0).any():
                    raise InputError(f"class_weight must not be negative, as in {by_class!r}.")
                weight *= factors[code]
        if not self.multilabel and len(np.unique(codes[weights > 0])) < 2:
            raise InputError("The weights leave only one class. A classifier needs at least two classes.")
        return weights


def _pairs(y: np.ndarray) -> list[np.ndarray]:
    """Each column's negative and positive value. A column that shows one value borrows another's pair."""
    seen = []
    for j, column in enumerate(y.T):
        try:
            values = sorted(set(column[~pd.isna(column)].tolist()))
        except TypeError as error:
            raise InputError(f"Column {j} of y mixes labels of several types.") from error
        if not 1 <= len(values) <= 2 or any(isinstance(v, float) and not v.is_integer() for v in values):
            raise InputError(
                f"Column {j} of y holds {len(values)} values, such as {values[:3]}. Each of several columns "
                "needs two classes, and NaN where a label is missing."
            )
        seen.append(values)
    known = {tuple(values) for values in seen if len(values) == 2}
    pairs = []
    for j, values in enumerate(seen):
        fitting = sorted(pair for pair in known if set(values) <= set(pair))
        usual = [pair for pair in USUAL_PAIRS if set(values) <= set(pair)]
        if (len({pair.index(values[0]) for pair in fitting}) > 1 and len(values) == 1) or not (
            fitting or usual
        ):
            raise InputError(
                f"Column {j} of y is always {values[0]!r}, which may be its positive or negative."
            )
        pairs.append(np.array((fitting or usual)[0], dtype=y.dtype))
    return pairs
