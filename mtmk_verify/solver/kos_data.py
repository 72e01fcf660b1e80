"""The example that sparse KOS is made for: a ring in two features, hidden among features of pure noise."""

import numpy as np


def ring(n: int = 179, p: int = 4, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """X and y, with x1 and x2 uniform on [−1, 1]² less a gap of 0.1 inside radius 2/3, and y = 1 outside it.

    The other p − 2 features are normal with variance ½.
    """
    rng = np.random.default_rng(seed)
    plane = rng.uniform(-1, 1, (2 * n + 50, 2))
    beyond = np.hypot(*plane.T) - 2 / 3
    kept = np.flatnonzero((beyond >= 0) | (beyond <= -0.1))[:n]
    return np.hstack([plane[kept], rng.normal(0, np.sqrt(0.5), (n, p - 2))]), (beyond[kept] >= 0).astype(int)
