"""The noise level of event E1, the one place where the term T + √T log M enters the proof.

The score of kernel m is the supremum over f of Σ_t mean_i ε_ti f_t(x_ti) / (|f|_L2 + √λ |f|_H), where ε is
the label less its mean and λ = n^(−1/(1+s)). The event bounds the square of the largest score by a constant
times λ (T + √T log M).
"""

from dataclasses import replace

import numpy as np

from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign, draw_root

RATES = {
    "largest": "n^(-1/(1+s)) * (T + sqrt(T) * log(M))",
    "excess": "n^(-1/(1+s)) * sqrt(T) * log(M)",
}


def energies(cell: AdditiveDesign, index: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Σ_t (mean_i ε_ti φ_k(x_tim))², of shape (M, rank), for positions (T, M, n) and residuals (T, n)."""
    basis = cell.spectrum.eigenfunctions[:, : cell.rank]
    total = np.zeros((cell.M, basis.shape[1]))
    for positions, residual in zip(index, residuals):
        sums = np.array([np.bincount(row, residual, cell.grid) for row in positions])
        total += (sums @ basis / cell.n) ** 2
    return total


def squared_scores(energy: np.ndarray, eigenvalues: np.ndarray, lam: float) -> np.ndarray:
    """(a + b)² is the least of a²/θ + b²/(1 − θ) over θ, and for each θ the supremum has a closed form."""
    theta = np.linspace(0, 1, 201)[1:-1, None]
    weights = 1 / (1 / theta + lam / eigenvalues[: energy.shape[1]] / (1 - theta))
    return (energy @ weights.T).max(axis=1)


def level(base: AdditiveDesign, rng: np.random.Generator, **coordinates: float) -> dict[str, float]:
    """One draw of the largest squared score, and of its excess over the mean score. It needs no fit."""
    cell, root = replace(base, **coordinates), draw_root(rng)  # type: ignore[arg-type]
    sample = cell.sample(cell.truth(root), root)
    energy = energies(cell, sample.index, (sample.labels > 0) - sample.probability)
    scores = squared_scores(energy, cell.spectrum.eigenvalues, cell.n ** (-1 / (1 + cell.s)))
    return {"largest": float(scores.max()), "excess": float(scores.max() - scores.mean())}
