"""Three ways to solve one task's Newton system (Φ'WΦ + C⁻¹) x = g, with W and C diagonal.

Each also gives the curvature F'(W⁻¹ + ΦCΦ')⁻¹F that is left along functions F = Φ_m d_m once the
coefficients have adjusted, and the map from a step along F to the change in f that is left.
Below, Z = W^½ Φ C^½.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from mtmk_verify.solver.linear.design import Task
from mtmk_verify.solver.linear.factoring import require_dense

Curvature = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


def _functions(task: Task, directions: np.ndarray) -> np.ndarray:
    """Row k·M + m is Φ_m times its part of `directions[k]`."""
    return np.concatenate([task.functions(d) for d in directions])


class ByRows:
    """Cholesky of the n x n matrix W⁻¹ + ΦCΦ', for kernels of high rank."""

    budget = 0

    def __init__(self, task: Task, W: np.ndarray, C: np.ndarray, uniform: bool) -> None:
        self.task, self.W, self.C, n = task, W, C, task.n
        require_dense(4 * n * n)
        packed, columns = np.zeros(n * (n + 1) // 2), []
        for factor, block in zip(task.factors, task.blocks):
            if uniform and 10 * factor.rank >= n:
                packed = blas.daxpy(factor.packed_gram, packed, a=C[block.start])
            elif factor.rank:
                columns.append(factor.rows().T * np.sqrt(C[block, None]))
        K = lapack.dtpttr(n, packed, uplo="L")[0]
        if columns:
            K = blas.dsyrk(1.0, np.concatenate(columns).T, 1.0, K, lower=True, overwrite_c=True)
        stiffness = K.diagonal().dot(W)
        np.fill_diagonal(K, K.diagonal() + 1 / W)
        self.lower, failed = lapack.dpotrf(K, lower=True, overwrite_a=True, clean=False)
        self.accurate = not failed and stiffness < 1e9  # solve() loses about that factor to cancellation

    def solve(self, g: np.ndarray) -> np.ndarray:
        a = lapack.dpotrs(self.lower, self.task.apply(self.C * g), lower=True)[0]
        return self.C * (g - self.task.adjoint(a))

    def curvature(self, task: Task, directions: np.ndarray, C: np.ndarray) -> Curvature:
        half = blas.dtrsm(1.0, self.lower, _functions(task, directions).T, lower=True, overwrite_b=True)
        return half.T.dot(
            half
        ), lambda x: blas.dtrsv(self.lower, half.dot(x), lower=True, trans=True) / self.W


class ByColumns:
    """Cholesky of I + Z'Z, for kernels of low rank. Z is formed a few rows at a time."""

    accurate, budget = True, 0

    def __init__(self, task: Task, W: np.ndarray, C: np.ndarray) -> None:
        self.task, self.root, self.scale = task, np.sqrt(W), np.sqrt(C)
        require_dense(4 * task.width**2)
        height = max(2**21 // max(task.width, 1), 1024)
        self.chunks = [slice(start, start + height) for start in range(0, task.n, height)]
        H = np.eye(task.width)
        for rows in self.chunks:
            Z = self._transposed(rows)
            H += Z.dot(Z.T)
        self.upper, failed = lapack.dpotrf(H)
        if failed or (self.upper.diagonal() ** 2 < 1e-9 * H.diagonal()).any():  # Z'Z lost too many digits
            self.upper = np.eye(task.width)
            for rows in self.chunks:
                self.upper = np.linalg.qr(np.vstack([self._transposed(rows).T, self.upper]), "r")

    def _transposed(self, rows: slice) -> np.ndarray:
        Z = self.task.columns(rows) * self.root[rows]
        Z *= self.scale[:, None]
        return Z

    def _inverse(self, g: np.ndarray) -> np.ndarray:
        return lapack.dpotrs(self.upper, g)[0] if g.size else g

    def solve(self, g: np.ndarray) -> np.ndarray:
        return self.scale * self._inverse(self.scale * g)

    def curvature(self, task: Task, directions: np.ndarray, C: np.ndarray) -> Curvature:
        # As a sum of two squares, which cannot cancel: the least |W^½F - Zx|² + |x|².
        F = _functions(task, directions)
        weighted = F * self.root**2
        scores = sum(self.task.columns(rows).dot(weighted[:, rows].T) for rows in self.chunks)
        x = self._inverse(self.scale[:, None] * scores).T
        for rows in self.chunks:
            F[:, rows] -= (x * self.scale).dot(self.task.columns(rows))
        left = F * self.root
        return left.dot(left.T) + x.dot(x.T), F.T.dot


class Iterative:
    """Conjugate gradients, for tall tasks whose kernels are nearly orthogonal. Needs orthogonal factors."""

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
            if size <= 1e-4 * first:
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
        F = _functions(task, rest)
        left = F * np.sqrt(self.free * self.W)
        own = np.block([[np.diag(np.bincount(kernel, a * b, M)) for b in taken] for a in taken])
        return left.dot(left.T) + own, F.T.dot


System = ByRows | ByColumns | Iterative


def choose(task: Task, W: np.ndarray, C: np.ndarray, uniform: bool, iterative: bool) -> System:
    """The cheapest of the three. `uniform` says that C is constant within each kernel."""
    system: System
    if iterative and task.width >= 64 and (system := Iterative(task, W, C)).accurate:
        return system
    if task.width > 0.8 * task.n and (system := ByRows(task, W, C, uniform)).accurate:
        return system
    return ByColumns(task, W, C)
