"""The Fourier design: a logistic model whose truth, spectrum and L2 error are known exactly.

Each of the M coordinates is uniform on a grid in [0, 1], where the waves φ_k, that is √2 cos(2πjx) and
√2 sin(2πjx) for j = 1, 2, ..., are orthonormal. Kernel m is Σ_k μ_k φ_k(x_m) φ_k(x'_m), with μ_k ∝ j^(−1/s).
Every task uses the first d kernels, with RKHS coefficients ±j^(−1/2): the edge of the RKHS, where the
worst-case rate shows.
"""

import math
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit, zeta


def _frequencies(rank: int) -> np.ndarray:
    return np.arange(rank) // 2 + 1


def waves(x: np.ndarray, rank: int) -> np.ndarray:
    """φ_1, ..., φ_rank at each x, one row for each point."""
    return math.sqrt(2) * np.cos(2 * np.pi * (np.outer(x, _frequencies(rank)) - np.arange(rank) % 2 / 4))


@lru_cache(maxsize=1)
def _basis(grid: int, rank: int) -> np.ndarray:
    return waves(np.arange(grid) / grid, rank)


def generator(*key: object) -> np.random.Generator:
    """A random stream that depends on the printed values of `key` alone."""
    return np.random.default_rng([zlib.crc32(str(part).encode()) for part in key])


@dataclass(frozen=True)
class FourierKernel:
    """The first `rank` terms of the kernel on one column, scaled so that k(x, x) ≤ 1 at any rank."""

    s: float
    rank: int
    column: int = 0

    @property
    def eigenvalues(self) -> np.ndarray:
        return _frequencies(self.rank) ** (-1 / self.s) / (2 * zeta(1 / self.s))

    def features(self, x: np.ndarray) -> np.ndarray:
        return waves(x, self.rank) * np.sqrt(self.eigenvalues)

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return self.features(X[:, self.column]) @ self.features(Y[:, self.column]).T

    def __str__(self) -> str:
        return f"Fourier(s={self.s:.3g}, column {self.column})"


@dataclass(frozen=True)
class Sample:
    index: np.ndarray  # (T, M, n): positions on the grid
    probability: np.ndarray  # (T, n): of the label +1
    labels: np.ndarray  # (T, n): ±1


@dataclass(frozen=True)
class Design:
    """One cell of a study."""

    s: float = 0.5
    n: int = 1024  # points in each task
    T: int = 4
    M: int = 8
    d: int = 2
    correlation: float = 0.0  # of φ_k(x_m) and φ_k(x_m') for any two coordinates
    signal: float = 1.5  # the L2 norm of each task's truth at correlation 0, whatever d is
    frequencies: float = 4.0  # kept by the fit, as a multiple of n^(s/(1+s))
    grid: int = 512

    @property
    def coordinates(self) -> dict[str, float]:
        """What a study can sweep, which is what names a cell."""
        return {name: getattr(self, name) for name in ("s", "n", "T", "M", "d", "correlation")}

    @property
    def rank(self) -> int:
        return 2 * math.ceil(self.frequencies * self.n ** (self.s / (1 + self.s)))

    @property
    def full_rank(self) -> int:
        """How many waves are orthonormal on the grid. The truth uses them all."""
        return (self.grid - 1) // 2 * 2

    @property
    def basis(self) -> np.ndarray:
        """Every wave at every point of the grid."""
        return _basis(self.grid, self.full_rank)

    @property
    def points(self) -> np.ndarray:
        return np.arange(self.grid) / self.grid

    @property
    def incoherence(self) -> float:
        """(1 − ρ²) κ of the active set, by which the theorem divides its bound."""
        c, d, rest = self.correlation, self.d, self.M - self.d
        rho_squared = c**2 * d * rest / ((1 + (d - 1) * c) * (1 + (rest - 1) * c))
        return (1 - rho_squared) * (1 - c if d > 1 else 1)

    def kernel(self, column: int = 0) -> FourierKernel:
        return FourierKernel(self.s, self.rank, column)

    def stream(self, *key: object) -> np.random.Generator:
        """The cell's random stream for `key`. It ignores `frequencies`: they compare on equal data."""
        return generator(*map(float, self.coordinates.values()), *key)

    def truth(self, rng: np.random.Generator) -> np.ndarray:
        """The coefficients of f* on the basis, with shape (T, d, full_rank)."""
        size = _frequencies(self.full_rank) ** (-1 / (2 * self.s) - 1 / 2)
        size *= self.signal / (math.sqrt(self.d) * np.linalg.norm(size))
        return size * rng.choice([-1.0, 1.0], (self.T, self.d, self.full_rank))

    def positions(self, rng: np.random.Generator) -> np.ndarray:
        """One task's inputs as (M, n) grid positions. Each copies a common one with chance √correlation."""
        index = rng.integers(self.grid, size=(self.M, self.n))
        if self.correlation:
            common = rng.integers(self.grid, size=self.n)
            index = np.where(rng.random(index.shape) < math.sqrt(self.correlation), common, index)
        return index

    def sample(self, truth: np.ndarray, rng: np.random.Generator) -> Sample:
        index = np.stack([self.positions(rng) for _ in range(self.T)])
        curves = truth @ self.basis.T
        probability = expit(np.take_along_axis(curves, index[:, : self.d], axis=2).sum(axis=1))
        return Sample(index, probability, np.where(rng.random(probability.shape) < probability, 1.0, -1.0))

    def error(self, coef: np.ndarray, truth: np.ndarray) -> float:
        """Σ_t |f_t − f*_t|² in L2, by Parseval, for feature weights of shape (tasks, M, rank)."""
        difference = np.zeros((len(coef), self.M, self.full_rank))
        difference[:, :, : self.rank] = coef * np.sqrt(self.kernel().eigenvalues)
        difference[:, : self.d] -= truth
        apart, together = np.sum(difference**2), np.sum(difference.sum(axis=1) ** 2)
        return float((1 - self.correlation) * apart + self.correlation * together)
