"""Kernel ridge regression, with its true rate and a wrong one: `mtmk-verify study examples/rate_ridge.py`."""

import numpy as np

import mtmk_verify as mv

GRID = (np.arange(4096) + 0.5) / 4096
SIZES = {"n": [32, 64, 128, 256, 512]}

# The kernel min(x, x') has eigenfunctions sin(ωx) and eigenvalues 1/ω². The truth is at the edge of its RKHS.
OMEGA = (np.arange(300) + 0.5) * np.pi
TRUTH = np.sin(np.outer(GRID, OMEGA)) @ (3 * OMEGA**-1.5 * (-1.0) ** (np.arange(300) // 2))


@mv.experiment("ridge", rate="n^(-2/3)", sweeps=SIZES, replicates=400)
@mv.experiment("ridge-too-fast", rate="1/n", sweeps=SIZES, replicates=400)
def error(rng, n):
    """The squared L2 error of kernel ridge regression in a first-order Sobolev space, from n noisy points."""
    index = rng.integers(len(GRID), size=n)
    x, y = GRID[index], TRUTH[index] + rng.normal(size=n)
    alpha = np.linalg.solve(np.minimum.outer(x, x) + 0.1 * n ** (1 / 3) * np.eye(n), y)
    return np.mean((np.minimum.outer(GRID[::8], x) @ alpha - TRUTH[::8]) ** 2)
