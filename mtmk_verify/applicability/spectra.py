"""One kernel on a sample: its Gram matrix, eigenvalues and leading eigenfunctions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify import arrays
from mtmk_verify.errors import InputError
from mtmk_verify.solver.kernels import KernelFunction, Linear, Polynomial, by_position
from mtmk_verify.solver.kos.steps import centre

FLOOR = 1e-10  # below this share of the largest eigenvalue, an eigenvector is mostly rounding
FEWEST_EIGENVALUES = 8  # to fit an exponent
DIGITS = range(3, 14)  # a matrix whose entries have so few significant digits was rounded when it was saved


@dataclass(frozen=True)
class KernelSpectrum:
    """One kernel on the sample. Eigenvalues are those of K/n."""

    kernel: str
    definite: bool | None  # positive semi-definite up to rounding; None if too few digits were saved to tell
    least_eigenvalue: float  # as a share of the largest in size
    largest_diagonal: float  # of k(x, x)
    rank: int  # eigenvalues above FLOOR
    kept: int  # eigenfunctions used for κ and ρ
    s: float | None  # from μ_k ∝ k^(−1/s); None if there are too few eigenvalues to fit


@dataclass(frozen=True)
class GramMatrix:
    """A kernel's values on the rows in use."""

    label: str
    K: np.ndarray
    largest_diagonal: float  # on all rows, where that is cheap
    saving_error: float = 0.0  # the most that saving as text may have changed an entry

    @classmethod
    def of_function(
        cls, m: int, kernel: KernelFunction, X: np.ndarray, rows: np.ndarray, names: Iterable[str] | None
    ) -> "GramMatrix":
        label, placed = getattr(kernel, "__name__", str(kernel)), by_position(kernel, names)
        with np.errstate(over="ignore", invalid="ignore"):
            K = arrays.real(placed(points := X[rows], points), f"Kernel {m} ({label})")
            arrays.require_shape(K, f"The Gram matrix of kernel {m} ({label})", (len(rows), len(rows)))
            diagonal = placed.diagonal(X) if isinstance(placed, Linear | Polynomial) else K.diagonal()
        if not (np.isfinite(K).all() and np.isfinite(diagonal).all()):
            raise InputError(f"Kernel {m} ({label}) gives NaN or infinity. Scale the sample or the kernel.")
        return cls(label, K, float(diagonal.max()))

    @classmethod
    def of_matrix(cls, m: int, matrix: ArrayLike, n: int, rows: np.ndarray) -> "GramMatrix":
        name = f"Kernel {m}, which is no function k(X, Y) and so a Gram matrix,"
        arrays.require_shape(whole := arrays.real(matrix, name), name, (n, n))
        arrays.require_finite(K := whole[np.ix_(rows, rows)], name)
        return cls("Gram matrix", K, float(arrays.finite(whole.diagonal(), name).max()), _saving_error(K))


def analyse(
    m: int, gram: GramMatrix, truncation: int, depth: int, centred: bool
) -> tuple[KernelSpectrum, np.ndarray]:
    """The kernel's summary, and the values of up to `depth` leading eigenfunctions as columns."""
    K, label, n = gram.K.astype(float), gram.label, len(gram.K)
    rounding, diagonal = n * max(np.finfo(gram.K.dtype).eps, np.finfo(float).eps), gram.largest_diagonal
    if np.abs(K - K.T).max() > rounding * np.abs(K).max() + 2 * gram.saving_error:
        raise InputError(f"Kernel {m} ({label}) is not symmetric.")
    size = 0.0  # of the matrix before centring, which fixes its rounding
    if centred and np.ptp(K) > 0:
        size, K, label = float(np.linalg.norm(K)), centre(K), f"centred {label}"
        diagonal = min(float(K.diagonal().max()), max(diagonal, 1))  # a kernel's scale changes nothing else
    values, vectors = np.linalg.eigh(K)
    largest = np.abs(values).max() or 1
    shares, rounding = values[::-1] / largest, rounding * max(size / largest, 1)
    # Errors of e in the entries move an eigenvalue by at most n e, and seldom by more than 2 √n e.
    saving = gram.saving_error / largest
    rank = int(np.sum(shares > max(FLOOR, rounding, 2 * n**0.5 * saving)))
    least, s = float(shares[-1]), _exponent(shares[: min(rank, n // 10)])
    definite = True if least >= -rounding else None if least >= -rounding - n * saving else False
    spectrum = KernelSpectrum(label, definite, least, diagonal, rank, min(rank, truncation), s)
    return spectrum, vectors[:, ::-1][:, : min(rank, depth)].copy()


def _saving_error(K: np.ndarray) -> float:
    """Half a unit in the last digit of the largest entry, if all have few digits. Whole numbers are exact."""
    entries = np.abs(K[np.round(K) != K][:: len(K) // 10 + 1].astype(float))
    entries = entries[entries > 1e-300]
    if len(np.unique(entries)) < 10:  # so few values are more likely exact than rounded
        return 0.0
    leading = entries / 10 ** np.floor(np.log10(entries))
    for digits in DIGITS:
        if np.abs(leading - leading.round(digits - 1)).max() < 1e-14:
            return float(10 ** (np.floor(np.log10(np.abs(K).max())) + 1 - digits) / 2)
    return (
        float(np.abs(K).max())
        * 2**-24
        * np.array_equal(entries, entries.astype(np.float32))
        * (K.itemsize > 4)
    )


def _exponent(eigenvalues: np.ndarray) -> float | None:
    """Least squares on log μ_k = a − (log k)/s. The first quarter is left out, since s describes the tail."""
    if len(eigenvalues) < FEWEST_EIGENVALUES:
        return None
    k = np.arange(len(eigenvalues) // 4, len(eigenvalues))
    slope = np.polyfit(np.log(k + 1), np.log(eigenvalues[k]), 1)[0]
    return float(-1 / slope) if slope < -1e-6 else np.inf
