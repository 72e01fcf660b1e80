"""Three ways to solve one task's Newton system (Φ'WΦ + C⁻¹) x = g, with W and C diagonal.

Each also gives the curvature F'(W⁻¹ + ΦCΦ')⁻¹F that is left along functions F = Φ_m d_m once the
coefficients have adjusted, and the map from a step along F to the change in f that is left.

Below, Z = W^½ Φ C^½, and the stiffness is the sum of its squares. A step is off by about the stiffness
times the rounding unit. So a mild system is built in float32, and the next step, whose gradient
is exact, mends the error.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from mtmk_verify.solver.linear.factoring import require_dense
from mtmk_verify.solver.linear.factors import EPS
from mtmk_verify.solver.linear.tasks import COPIED, Task

BEARABLE = {np.float32: 1e5, np.float64: 1e9}  # stiffness
COSTLY = 2**19  # multiplications, from which float32 repays its conversions
PACKED = 20  # kernels of a rank above n/20 are added up as Gram matrices
WIDE = 0.8  # with this many features for each row, the n x n matrix is the cheaper
RESIDUAL = 1e-4  # conjugate gradients stop at this share of the first squared residual

Curvature = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


def _functions(task: Task, directions: np.ndarray) -> np.ndarray:
    """Row k·M + m is Φ_m times its part of `directions[k]`."""
    return np.concatenate([task.functions(d) for d in directions])


def _precision(task: Task, W: np.ndarray, C: np.ndarray) -> type:
    if task.n * task.width * min(task.n, task.width) < COSTLY:
        return np.float64
    stiffness = (W.sum() + EPS) * C.dot(task.heights)  # an estimate, which also keeps ΦCΦ' in range
    return np.float32 if stiffness < BEARABLE[np.float32] else np.float64


def _combined_kernel(task: Task, C: np.ndarray, uniform: bool, dtype: type) -> np.ndarray:
    """The lower triangle of ΦCΦ'."""
    n, (axpy, syrk) = task.n, blas.get_blas_funcs(("axpy", "syrk"), dtype=dtype)
    if not uniform or PACKED * task.width < n * len(task.factors):
        return syrk(1.0, (task.columns() * np.sqrt(C)[:, None]).astype(dtype, copy=False).T, lower=True)
    packed: np.ndarray = np.zeros(n * (n + 1) // 2, dtype)
    for factor, block in zip(task.factors, task.blocks):
        if factor.rank:
            packed = axpy(factor.packed_gram(dtype), packed, a=C[block.start] * factor.peak)
    return lapack.get_lapack_funcs("tpttr", dtype=dtype)(n, packed, uplo="L")[0]


class ByRows:
    """Cholesky of the n x n matrix W⁻¹ + ΦCΦ', for kernels of high rank."""

    budget = 0

    def __init__(self, task: Task, W: np.ndarray, C: np.ndarray, uniform: bool) -> None:
        require_dense(4 * task.n**2)
        dtype = _precision(task, W, C)
        self.task, self.C, self.W = task, C, np.maximum(W, float(np.finfo(dtype).tiny) ** 0.5)
        K = _combined_kernel(task, C, uniform, dtype)
        stiffness = K.diagonal().dot(self.W)
        np.fill_diagonal(K, K.diagonal() + 1 / self.W)
        lower, failed = lapack.get_lapack_funcs("potrf", [K])(K, lower=True, overwrite_a=True, clean=False)
        self.lower, self.accurate = (
            lower.astype(float, copy=False),
            not failed and stiffness < BEARABLE[dtype],
        )

    def solve(self, g: np.ndarray) -> np.ndarray:
        half = blas.dtrsv(self.lower, self.task.apply(self.C * g), lower=True)
        return self.C * (g - self.task.adjoint(blas.dtrsv(self.lower, half, lower=True, trans=True)))

    def curvature(self, task: Task, directions: np.ndarray, C: np.ndarray) -> Curvature:
        half = blas.dtrsm(1.0, self.lower, _functions(task, directions).T, lower=True, overwrite_b=True)

        def response(x: np.ndarray) -> np.ndarray:
            return blas.dtrsv(self.lower, half.dot(x), lower=True, trans=True) / self.W

        return half.T.dot(half), response


class ByColumns:
    """Cholesky of I + Z'Z, for kernels of low rank. Z is formed a few rows at a time."""

    accurate, budget = True, 0

    def __init__(self, task: Task, W: np.ndarray, C: np.ndarray) -> None:
        self.task, self.root, self.scale = task, np.sqrt(W), np.sqrt(C)
        require_dense(4 * task.width**2)
        height = max(COPIED // max(task.width, 1), 1024)
        self.chunks = [slice(start, start + height) for start in range(0, task.n, height)]
        H, dtype = np.eye(task.width), _precision(task, W, C)
        for rows in self.chunks:
            Z = self._transposed(rows).astype(dtype, copy=False)
            H += Z.dot(Z.T)
        self.upper, failed = lapack.dpotrf(H)
        if failed or (BEARABLE[np.float64] * self.upper.diagonal() ** 2 < H.diagonal()).any():
            self.upper = np.eye(task.width)  # Z'Z lost too many digits, which a QR of Z keeps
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
    if task.width > WIDE * task.n and (system := ByRows(task, W, C, uniform)).accurate:
        return system
    return ByColumns(task, W, C)
