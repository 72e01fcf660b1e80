"""An additive logistic model whose truth, spectrum and L2 error are known exactly.

There are T tasks of n points. Each of the M coordinates is uniform on a grid in [0, 1] and has its own
kernel. Every task uses the first d kernels, with RKHS coefficients ±j^(−1/2): the edge of the RKHS, where the
worst-case rate shows.

Draws are nested. From one `root`, a cell with more points, tasks or kernels extends a smaller one's data,
so that most of the noise is shared between cells and cancels in a slope.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit

from mtmk_verify.convergence_studies.builtin import spectra

COORDINATES = "s", "n", "T", "M", "d", "correlation"  # what a study can vary


class Purpose(IntEnum):
    """Each use of random numbers has streams of its own."""

    TRUTH = 0
    TRAINING = 1
    VALIDATION = 2
    COIN_FLIPS = 3


def draw_root(rng: np.random.Generator) -> int:
    """The number from which all streams of a replicate come."""
    return int(rng.integers(2**63))


@dataclass(frozen=True)
class GridSample:
    index: np.ndarray  # (T, M, n): positions on the grid
    probability: np.ndarray  # (T, n): of the label +1
    labels: np.ndarray  # (T, n): ±1


@dataclass(frozen=True)
class AdditiveDesign:
    """One cell of a study."""

    s: float = 0.5
    n: int = 1024
    T: int = 4
    M: int = 8
    d: int = 2
    correlation: float = 0.0  # of g(x_m) and g(x_m'), for any function g and any two coordinates
    signal: float = 1.5  # the L2 norm of each task's truth at correlation 0, whatever d is
    frequencies: float = 4.0  # kept by a Fourier fit, as a multiple of n^(s/(1+s))
    grid: int = 512
    kernel: Literal["fourier", "matern"] = "fourier"
    first_task: int = 0  # so that a task can be fitted alone, on the data that it has in a joint fit

    @property
    def rank(self) -> int:
        """The most features that a kernel has."""
        if self.kernel == "matern":
            return self.grid - 1
        return 2 * math.ceil(self.frequencies * self.n ** (self.s / (1 + self.s)))

    @cached_property
    def spectrum(self) -> spectra.Spectrum:
        if self.kernel == "matern":
            return spectra.matern(self.s, self.grid)
        return spectra.fourier(self.s, self.grid, self.rank)

    @property
    def points(self) -> np.ndarray:
        return np.arange(self.grid) / self.grid

    @property
    def incoherence(self) -> float:
        """(1 − ρ²) κ of the active set, by which the theorem divides its bound."""
        c, d, rest = self.correlation, self.d, self.M - self.d
        rho_squared = c**2 * d * rest / ((1 + (d - 1) * c) * (1 + (rest - 1) * c))
        return (1 - rho_squared) * (1 - c if d > 1 else 1)

    def streams(self, root: int, purpose: Purpose) -> list[np.random.Generator]:
        """One for each task."""
        return [np.random.default_rng([root, purpose, self.first_task + t]) for t in range(self.T)]

    def truth(self, root: int) -> np.ndarray:
        """The parts of f* at each point of the grid, with shape (T, d, grid)."""
        eigenvalues = self.spectrum.eigenvalues
        size = np.sqrt(eigenvalues / spectra.frequencies(len(eigenvalues)))
        size *= self.signal / (math.sqrt(self.d) * np.linalg.norm(size))
        signs = [rng.choice([-1.0, 1.0], (self.d, len(size))) for rng in self.streams(root, Purpose.TRUTH)]
        return (size * np.array(signs)) @ self.spectrum.eigenfunctions.T

    def positions(self, rng: np.random.Generator) -> np.ndarray:
        """One task's inputs as (M, n) grid positions. Each copies a common one with chance √correlation."""
        common, *own = (stream.random(self.n) for stream in rng.spawn(1 + self.M))
        index, copies = np.divmod(np.array(own) * self.grid, 1)  # the fraction is a second, independent draw
        return np.where(copies < math.sqrt(self.correlation), common * self.grid, index).astype(np.intp)

    def sample(self, truth: np.ndarray, root: int, purpose: Purpose = Purpose.TRAINING) -> GridSample:
        streams = self.streams(root, purpose)
        index = np.stack([self.positions(rng) for rng in streams])
        probability = expit(np.take_along_axis(truth, index[:, : self.d], axis=2).sum(axis=1))
        chance = np.array([rng.random(self.n) for rng in streams])
        return GridSample(index, probability, np.where(chance < probability, 1.0, -1.0))

    def error(self, coef: np.ndarray, truth: np.ndarray) -> float:
        """Σ_t |f_t − f*_t|² in L2, as a sum over the grid, for feature weights of shape (T, M, rank)."""
        difference = coef @ self.spectrum.features.T
        difference[:, : self.d] -= truth
        apart, together = np.sum(difference**2), np.sum(difference.sum(axis=1) ** 2)
        return float((1 - self.correlation) * apart + self.correlation * together) / self.grid
