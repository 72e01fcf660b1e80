"""Means of replicates, and intervals for any slope or ratio that is made from their logarithms."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95
MIN_REPLICATES = 3

Replicates = Mapping[Hashable, float]  # one cell's measurements. Cells share the randomness of an equal key


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its interval, which are NaN if there are too few replicates."""

    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    def __add__(self, number: float) -> "Estimate":
        return Estimate(self.value + number, self.low + number, self.high + number)

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


def slope_weights(position: np.ndarray) -> np.ndarray:
    """w such that w @ y is the least-squares slope of y on `position`."""
    centred = position - position.mean()
    return centred / (centred @ centred)


def bend_weights(position: np.ndarray) -> np.ndarray:
    """w such that w @ y is the second derivative of the least-squares parabola."""
    return 2 * np.linalg.pinv(np.vander(position - position.mean(), 3))[0]


def _jackknife(sample: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the mean of the entries that are not NaN, and each entry's part in its standard error."""
    present = ~np.isnan(sample)
    values, influence = sample[present], np.zeros(len(sample))
    if not (count := len(values)) or not values.sum() > 0:
        return np.nan, influence + np.nan
    if count < MIN_REPLICATES:
        return np.log(values.mean()), influence + np.nan
    with np.errstate(all="ignore"):  # a mean that hangs on one replicate has no interval
        without = np.log(1 - values / values.sum())
        influence[present] = (without.mean() - without) * np.sqrt(1 - 1 / count)
    return np.log(values.mean()), influence


@dataclass(frozen=True)
class LogMeans:
    """The log of each cell's mean, with what each replicate adds to its error.

    A replicate that several cells share is left out of all of them at once, so noise that is common to the
    cells cancels in a slope.
    """

    logs: np.ndarray  # (cells,)
    influence: np.ndarray  # (cells, replicates)
    present: np.ndarray  # (cells, replicates)
    shared: bool  # whether a column is one replicate in every cell. If not, the cells are independent

    @classmethod
    def of(cls, cells: Sequence[Replicates], chained: bool = False) -> Self:
        """`chained` takes each step to the next cell from the replicates that both have, as multilevel Monte
        Carlo does. A costly cell then needs few replicates. With equal replicates it changes nothing.
        """
        columns = {key: j for j, key in enumerate(dict.fromkeys(key for cell in cells for key in cell))}
        shared = len(columns) < sum(map(len, cells))
        samples = np.full((len(cells), len(columns) if shared else max(1, *map(len, cells))), np.nan)
        for sample, cell in zip(samples, cells):
            sample[[columns[key] for key in cell] if shared else slice(len(cell))] = list(cell.values())
        logs, influence = map(np.array, zip(*map(_jackknife, samples)))
        for i in range(1, len(cells)) if chained and shared else ():
            both = ~np.isnan(samples[i - 1] + samples[i])
            before, after = (_jackknife(np.where(both, sample, np.nan)) for sample in samples[i - 1 : i + 1])
            if np.isfinite(step := influence[i - 1] + after[1] - before[1]).all() and both.any():
                logs[i], influence[i] = logs[i - 1] + after[0] - before[0], step
        return cls(logs, influence, ~np.isnan(samples), shared)

    def __getitem__(self, cells: np.ndarray | slice) -> "LogMeans":
        return LogMeans(self.logs[cells], self.influence[cells], self.present[cells], self.shared)

    def over(self, divisors: np.ndarray) -> "LogMeans":
        """The same for each mean divided by a known number."""
        return replace(self, logs=self.logs - np.log(divisors))

    def contrast(self, weights: np.ndarray, level: float = LEVEL) -> Estimate:
        """Σ_i w_i log(mean_i), with Student's interval on its jackknife variance.

        The degrees of freedom are Welch and Satterthwaite's, over groups of replicates that are in the same
        cells.
        """
        if self.shared:
            packed = np.ascontiguousarray(np.packbits(self.present, axis=0).T)
            _, group, sizes = np.unique(
                packed.view(f"V{packed.shape[1]}"), return_inverse=True, return_counts=True
            )
            shares = np.bincount(group.ravel(), (weights @ self.influence) ** 2) + 1e-100
        else:
            shares, sizes = weights**2 * np.sum(self.influence**2, axis=1) + 1e-100, self.present.sum(axis=1)
        value = float(weights @ self.logs)
        freedom = shares.sum() ** 2 / np.sum(shares**2 / np.maximum(sizes - 1, 1))
        half = float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(shares.sum()))
        return Estimate(value, value - half, value + half)

    def product(self, powers: np.ndarray) -> Estimate:
        """The product of powers of the means: one mean, say, or the ratio of two."""
        logs = self.contrast(powers)
        with np.errstate(over="ignore"):
            return Estimate(*map(float, np.exp([logs.value, logs.low, logs.high])))
