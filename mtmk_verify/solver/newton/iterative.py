"""One task's Newton system by conjugate gradients, for tasks of many rows. See `systems` for the notation."""

import numpy as np
from scipy.linalg import blas, lapack

from mtmk_verify.solver.linear.tasks import Task
from mtmk_verify.solver.newton.direct import Curvature, functions

RESIDUAL = 1e-4  # conjugate gradients stop at this share of the first squared residual
SAMPLE = 4  # rows for each feature
ROUGH = 3  # iterations that are enough for a curvature


class ByDiagonal:
    """Preconditioned by the diagonal. That needs orthogonal factors, and kernels that are nearly so."""

    def __init__(self, task: Task, W: np.ndarray, C: np.ndarray) -> None:
        self.task, self.W, self.C = task, W, C
        # Φ'WΦ is about D² ΣW, but only the share of the rows that the other features leave free counts.
        self.free = 1.0
        for _ in range(3):
            strength = C * task.spectrum * W.sum() * self.free
            self.free = 1 / (1 + (strength / (1 + strength)).sum() / (task.n * self.free))
        # A factorisation costs about as much as this many iterations.
        per_pass = sum(f.table.size + (0 if f.index is None else 2 * task.n) + 5000 for f in task.factors)
        self.budget = int(np.clip(task.n * task.width * min(task.n, task.width) / (20 * per_pass), 32, 300))
        self.accurate = self.free > 0.25 or self.budget >= 100

    def solve(self, g: np.ndarray) -> np.ndarray:
        scale = np.sqrt(self.C)
        inverse = 1 / (1 + self.C * self.W.sum() * self.task.spectrum)  # about the diagonal of (I + Z'Z)⁻¹
        x, r = np.zeros_like(g), scale * g
        p = inverse * r
        size = first = r.dot(p)
        for _ in range(self.budget):
            if size <= RESIDUAL * first:
                return scale * x
            image = p + scale * self.task.adjoint(self.W * self.task.apply(scale * p))
            length = size / p.dot(image)
            x, r = x + length * p, r - length * image
            size, before = r.dot(inverse * r), size
            p = inverse * r + size / before * p
        self.accurate = False
        return scale * x

    def curvature(self, task: Task, directions: np.ndarray, C: np.ndarray) -> Curvature:
        # Each kernel takes up its own part of F, and what is left meets the others through the free rows.
        diagonal, M = self.free * self.W.sum() * task.spectrum, len(task.factors)
        rest, kernel = directions / (1 + C * diagonal), np.arange(M).repeat(task.ranks)
        taken = np.sqrt(C) * diagonal * rest
        F = functions(task, rest)
        left = F * np.sqrt(self.free * self.W)
        own = np.block([[np.diag(np.bincount(kernel, a * b, M)) for b in taken] for a in taken])
        return left.dot(left.T) + own, F.T.dot


class BySample:
    """Preconditioned by I + Z'Z on a sample of the rows, which does not mind collinear kernels.

    Its products with Φ are in float32, which halves the memory that they read.
    """

    budget = 30

    def __init__(self, task: Task, W: np.ndarray, C: np.ndarray) -> None:
        self.task, self.W, self.root = task, W, np.sqrt(C)
        self.scale = self.root * np.sqrt([factor.peak for factor in task.factors]).repeat(task.ranks)
        # Rows are drawn at even steps of the running total of W, so each draw stands for the same weight.
        total, draws = W.cumsum(), SAMPLE * task.width
        drawn = total.searchsorted((np.arange(draws) + 0.5) * total[-1] / draws)
        self.rows, counts = np.unique(drawn, return_counts=True)
        self.shares = np.sqrt(counts * total[-1] / draws, dtype=np.float32)
        self.sample = np.concatenate([factor.single[self.rows] for factor in task.factors], axis=1)
        self.sample *= self.shares[:, None]
        H = blas.ssyrk(1.0, self.sample.T) * self.scale
        H *= self.scale[:, None]
        H[np.diag_indices_from(H)] += 1
        self.upper, failed = lapack.dpotrf(H, overwrite_a=True)
        self.accurate = not failed

    def solve(self, g: np.ndarray) -> np.ndarray:
        x, F = np.zeros((1, len(g))), np.zeros((1, self.task.n))
        self.accurate &= self._descend(x, F, self.root * g, self.budget)
        return self.root * x[0]

    def curvature(self, task: Task, directions: np.ndarray, C: np.ndarray) -> Curvature:
        # The least |W^½F - Zx|² + |x|², starting from the x that is best for the sample.
        F = functions(task, directions)
        x = self._inverse((F[:, self.rows] * self.shares).dot(self.sample) * self.scale)
        F -= self._apply(x)
        self._descend(x, F, 0.0, ROUGH)
        left = F * np.sqrt(self.W)
        return left.dot(left.T) + x.dot(x.T), F.T.dot

    def _descend(self, x: np.ndarray, F: np.ndarray, g: np.ndarray | float, limit: int) -> bool:
        """Lower |W^½F|²/2 + |x|²/2 - g'x for each row of x, in place. F is what x leaves unexplained."""
        p, sizes = np.zeros_like(x), [np.ones(len(x))]
        for _ in range(limit):
            r = g - x + (self._adjoint(F * self.W) if F.any() else 0)
            z = self._inverse(r)
            sizes.append(np.vecdot(r, z) + 1e-300)
            p = z + (sizes[-1] / sizes[-2])[:, None] * p
            image = self._apply(p)
            length = (sizes[-1] / (np.vecdot(p, p) + (image * image).dot(self.W) + 1e-300))[:, None]
            x += length * p
            F -= length * image
            if (sizes[-1] <= RESIDUAL * sizes[1]).all():
                return True
        return False

    def _inverse(self, rows: np.ndarray) -> np.ndarray:
        return lapack.dpotrs(self.upper, rows.T)[0].T

    def _apply(self, x: np.ndarray) -> np.ndarray:
        x, unit = _single(x * self.scale)
        parts = [f.single.dot(x[:, at].T) for f, at in zip(self.task.factors, self.task.blocks)]
        return np.sum(parts, axis=0).T * unit

    def _adjoint(self, U: np.ndarray) -> np.ndarray:
        U, unit = _single(U)
        return np.concatenate([U.dot(f.single) for f in self.task.factors], axis=1) * unit * self.scale


def _single(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in float32, each in a unit that keeps it in range, and those units."""
    unit = np.abs(rows).max(axis=1, keepdims=True) + 1e-300
    return (rows / unit).astype(np.float32), unit
