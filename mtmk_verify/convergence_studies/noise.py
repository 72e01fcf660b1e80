"""The noise level of event E1, the one place where the term T + √T log M enters the proof.

The score of kernel m is the supremum over f of Σ_t mean_i ε_ti f_t(x_ti) / (|f|_L2 + √λ |f|_H), where ε is
the label less its mean and λ = n^(−1/(1+s)). The event bounds the square of the largest score by a constant
times λ (T + √T log M).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies.design import Design


def energies(cell: Design, index: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Σ_t (mean_i ε_ti φ_k(x_tim))², of shape (M, rank), for positions (T, M, n) and residuals (T, n)."""
    total = np.zeros((cell.M, cell.rank))
    for positions, residual in zip(index, residuals):
        sums = np.array([np.bincount(row, residual, cell.grid) for row in positions])
        total += (sums @ cell.basis[:, : cell.rank] / cell.n) ** 2
    return total


def squared_scores(energy: np.ndarray, eigenvalues: np.ndarray, lam: float) -> np.ndarray:
    """(a + b)² is the least of a²/θ + b²/(1 − θ) over θ, and for each θ the supremum has a closed form."""
    theta = np.linspace(0, 1, 201)[1:-1, None]
    return (energy @ (1 / (1 / theta + lam / eigenvalues / (1 - theta))).T).max(axis=1)


@dataclass(frozen=True)
class NoiseLevel:
    """One draw of the scores. It needs no fit."""

    cell: Design
    replicate: int
    seed: int

    @property
    def name(self) -> dict[str, Any]:
        return {"kind": "noise", **self.cell.coordinates, "replicate": self.replicate}

    def run(self) -> dict[str, Any]:
        cell, rng = self.cell, self.cell.stream(self.seed, self.replicate, "noise")
        sample = cell.sample(cell.truth(rng), rng)
        energy = energies(cell, sample.index, (sample.labels > 0) - sample.probability)
        scores = squared_scores(energy, cell.kernel().eigenvalues, cell.n ** (-1 / (1 + cell.s)))
        return {"largest": float(scores.max()), "excess": float(scores.max() - scores.mean())}
