"""Kernels on a grid in [0, 1] whose eigenvalues fall as k^(−1/s). All their functions have mean zero."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack
from scipy.special import zeta

MATERN_LENGTH = 0.2  # about 1/(2π), at which a Matérn kernel is as wide as the Fourier one


def frequencies(rank: int) -> np.ndarray:
    """The frequency j of each wave: 1, 1, 2, 2, ..."""
    return np.arange(rank) // 2 + 1


def waves(x: np.ndarray, rank: int) -> np.ndarray:
    """√2 cos(2πjx) and √2 sin(2πjx) for j = 1, 2, ..., with one row for each point."""
    return math.sqrt(2) * np.cos(2 * np.pi * (np.outer(x, frequencies(rank)) - np.arange(rank) % 2 / 4))


@dataclass(frozen=True)
class FourierKernel:
    """Σ_k μ_k φ_k(x) φ_k(x') over the first `rank` waves on one column, with μ ∝ j^(−1/s) and k(x, x) ≤ 1."""

    s: float
    rank: int
    column: int = 0

    @property
    def eigenvalues(self) -> np.ndarray:
        return frequencies(self.rank) ** (-1 / self.s) / (2 * zeta(1 / self.s))

    def features(self, x: np.ndarray) -> np.ndarray:
        return waves(x, self.rank) * np.sqrt(self.eigenvalues)

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return self.features(X[:, self.column]) @ self.features(Y[:, self.column]).T

    def __str__(self) -> str:
        return f"Fourier(s={self.s:.3g}, column {self.column})"


@dataclass(frozen=True)
class Spectrum:
    """A kernel on the grid. The truth is built from its eigenfunctions, and the solver gets `features`."""

    eigenvalues: np.ndarray  # falling
    eigenfunctions: np.ndarray  # (grid, as many): orthonormal in L2
    features: np.ndarray  # (grid, rank): F, for the kernel FF'


def wave_count(grid: int) -> int:
    """How many waves are orthonormal on a grid."""
    return (grid - 1) // 2 * 2


@lru_cache(maxsize=1)
def _all_waves(grid: int) -> np.ndarray:
    return waves(np.arange(grid) / grid, wave_count(grid))


def fourier(s: float, grid: int, rank: int) -> Spectrum:
    """The solver gets the first `rank` eigenfunctions, scaled."""
    eigenvalues, basis = FourierKernel(s, wave_count(grid)).eigenvalues, _all_waves(grid)
    return Spectrum(eigenvalues, basis, basis[:, :rank] * np.sqrt(eigenvalues[:rank]))


def matern_gram(s: float, grid: int) -> np.ndarray:
    """The Matérn kernel of smoothness ν = (1/s − 1)/2, which is not periodic, less its means."""
    from sklearn.gaussian_process.kernels import Matern  # slow to import, and only this design needs it

    gram = Matern(MATERN_LENGTH, nu=(1 / s - 1) / 2)(np.arange(grid)[:, None] / grid)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    return gram / gram.diagonal().max()


@lru_cache(maxsize=4)
def matern(s: float, grid: int) -> Spectrum:
    """The solver gets the whole kernel, as a Cholesky factor: nothing is cut off or diagonalised for it."""
    gram = matern_gram(s, grid)
    lower, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-12, lower=True)
    values, vectors = np.linalg.eigh(gram / grid)
    vectors *= np.sign(vectors[0]) * math.sqrt(grid)  # the same signs on every machine
    return Spectrum(values[::-1][:rank], vectors[:, ::-1][:, :rank], np.tril(lower)[pivots.argsort(), :rank])
