"""The incoherence of function spaces (section A of the MTMK appendix), computed from their bases.

A space is a matrix whose columns span it, in coordinates where the L2 inner product is the dot product.
With G the Gram matrix of all the columns, J the complement of I, Q = G_IJ G_JJ⁺ G_JI and D_I the block
diagonal of G_II:

    κ(I) = λmin(G_II, D_I),    ρ(I)² = λmax(G_II⁺ Q),    sharp constant = λmin(G_II − Q, D_I).

Orthonormal bases make these ordinary eigenvalue problems. The same code runs in confirmation.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from mtmk_verify.errors import InputError
from mtmk_verify.properties.matrices import max_eigenvalue, min_eigenvalue


@dataclass(frozen=True)
class Incoherence:
    kappa: float
    rho: float
    constant: float  # c(I) = (1 − ρ²) κ
    sharp: float  # the largest k with |Σ_m f_m|² ≥ k Σ_{m∈I} |f_m|² for all f


def incoherence(bases: Sequence[np.ndarray], active: Collection[int]) -> Incoherence:
    """κ, ρ and the constants of the spaces numbered in `active`.

    Args:
        bases: One matrix for each space, whose columns span it. All have the same number of rows.
        active: The positions in `bases` of the spaces in I, counted from 0.
    """
    inside = [basis for m, basis in enumerate(bases) if m in active]
    outside = [basis for m, basis in enumerate(bases) if m not in active]
    if len(inside) < len(set(active)) or not any(np.any(basis != 0) for basis in inside):
        raise InputError(
            f"active must hold positions from 0 to {len(bases) - 1}, of spaces that are not all zero."
        )
    parts = np.hstack([orthonormal(basis) for basis in inside])
    kappa = max(min_eigenvalue(parts.T @ parts), 0.0)
    rest = orthonormal(np.hstack(outside)) if outside else parts[:, :0]
    if not rest.size:
        return Incoherence(kappa, 0.0, kappa, kappa)
    cosines = rest.T @ orthonormal(np.hstack(inside))
    rho_squared = np.clip(max_eigenvalue(cosines.T @ cosines), 0.0, 1.0)
    residual = parts - rest @ (rest.T @ parts)
    sharp = max(min_eigenvalue(residual.T @ residual), 0.0)
    return Incoherence(kappa, np.sqrt(rho_squared), (1 - rho_squared) * kappa, sharp)


def orthonormal(vectors: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the span of the columns, whatever their scales and rank."""
    vectors = vectors[:, np.any(vectors != 0, axis=0)]
    if vectors.dtype != object:
        left, values, _ = np.linalg.svd(vectors / np.abs(vectors).max(axis=0), full_matrices=False)
        return left[:, values > 1e-10]
    basis = vectors[:, :0]  # Gram-Schmidt stays rational until the last line, so the rank is exact
    for vector in vectors.T:
        vector = vector - basis @ (vector @ basis / np.sum(basis**2, axis=0))
        if np.any(vector != 0):
            basis = np.column_stack([basis, vector])
    return basis / np.sqrt(np.sum(basis**2, axis=0))
