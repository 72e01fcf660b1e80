"""Seeded random problems that mix the cases known to break solvers of this kind."""

import numpy as np

import mtmk_verify as mv

KINDS = "low-rank", "gaussian", "wide", "uncentred", "collinear", "zero", "constant", "copy"


def features(rng, kind, X, earlier):
    n = len(X)
    if kind == "gaussian":
        values, vectors = np.linalg.eigh(mv.kernels.Gaussian(10 ** rng.uniform(-3, 1))(X, X))
        return vectors[:, values > 1e-10] * np.sqrt(values[values > 1e-10])
    if kind in ("zero", "constant"):
        return np.full((n, 1), float(kind == "constant"))
    if kind in ("copy", "collinear") and earlier:
        F = earlier[rng.integers(len(earlier))]
        return F if kind == "copy" else F + 1e-4 * np.sin(X @ rng.normal(size=(3, F.shape[1])))
    width = 2 * n if kind == "wide" else rng.integers(1, 5)
    return np.tanh(X @ rng.normal(size=(3, width))) + (100 if kind == "uncentred" else 0)


def draw(seed, extreme=True):
    """Features `[t][m]`, labels and a penalty. `extreme` adds scales 1e12 apart and tiny penalties."""
    rng = np.random.default_rng(seed)
    T, M = rng.integers(1, 5), rng.integers(1, 7)
    kinds = rng.choice(KINDS if extreme else [kind for kind in KINDS if kind != "uncentred"], M)
    scales = 10.0 ** (rng.choice([-6, -3, 0, 3, 6], M) if extreme and rng.random() < 0.3 else np.zeros(M))
    grid, labels = [], []
    for _ in range(T):
        n = rng.choice([1, 2, 5, 12, 30, 60])
        X = rng.normal(size=(n, 3))
        if rng.random() < 0.3:
            X = X[rng.integers(n // 2 + 1, size=n)]  # repeated rows
        row = []
        for kind in kinds:
            row.append(features(rng, kind, X, row))
        grid.append([F * np.sqrt(scale) for F, scale in zip(row, scales)])
        noise, shift = rng.choice([0, 1, 10]), rng.choice([0, 0, 0, 2, 50])  # separable ... one class
        labels.append(np.where(X[:, 0] + shift + noise * rng.normal(size=n) > 0, 1.0, -1.0))
    top = mv.zero_threshold(mv.Problem.from_features(grid, labels)) or 1.0
    lambda1, lambda2, lambda3 = 10 ** rng.uniform(-6 if extreme else -2, 0, 3)
    on1, on2, on3 = [(0, 1, 0), (0, 0, 1), (0, 1, 1), (1, 1, 0), (1, 0, 1), (1, 1, 1)][seed % 6]
    return grid, labels, mv.Penalty(0.3 * on1 * lambda1, on2 * lambda2 * top, 0.1 * on3 * lambda3)


def grams(grid):
    return [[F @ F.T for F in row] for row in grid]
