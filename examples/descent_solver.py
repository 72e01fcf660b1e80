"""Accelerated proximal gradient for λ1 = 0, as anybody might write it. It shares no code with mtmk_verify.

mtmk-verify audit --solver examples/descent_solver.py:solve
"""

import numpy as np
from group_lasso import design
from scipy.special import expit


def solve(grams, labels, lambda1, lambda2, lambda3):
    if lambda1:
        raise NotImplementedError("no λ1 term")
    X, sizes, to_alpha = design(grams)
    y, weight = np.concatenate(labels), np.concatenate([np.full(len(y), 1 / len(y)) for y in labels])
    group, step = np.repeat(np.arange(len(sizes)), sizes), 4 / np.linalg.norm(X.T * weight**0.5, 2) ** 2
    beta = ahead = np.zeros(X.shape[1])
    k = 0
    for _ in range(20_000):
        v = ahead + step * (weight * y * expit(-y * (X @ ahead))) @ X
        norms = np.sqrt(np.bincount(group, v * v))[group]
        new = v * np.maximum(1 - step * lambda2 / np.maximum(norms, 1e-300), 0) / (1 + 2 * step * lambda3)
        if np.linalg.norm(new - ahead) <= 1e-9 * np.linalg.norm(new):
            break
        k = 0 if (ahead - new) @ (new - beta) > 0 else k + 1  # restart when momentum points uphill
        beta, ahead = new, new + k / (k + 3) * (new - beta)
    return to_alpha(new)
