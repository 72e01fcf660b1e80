"""One task's Newton system by a Cholesky factor. See `systems` for the notation.

The stiffness is the sum of the squares of Z. A step is off by about the stiffness times the rounding unit.
So a mild system is built in float32, and the next step, whose gradient is exact, mends the error.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from mtmk_verify.solver.linear.factoring import require_dense
from mtmk_verify.solver.linear.factors import EPS
from mtmk_verify.solver.linear.tasks import COPIED, Task

BEARABLE: dict[type, float] = {np.float32: 1e5, np.float64: 1e9}  # stiffness
COSTLY = 2**19  # multiplications, from which float32 repays its conversions
PACKED = 20  # kernels of a rank above n/20 are added up as Gram matrices

Curvature = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


def functions(task: Task, directions: np.ndarray) -> np.ndarray:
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
        half = blas.dtrsm(1.0, self.lower, functions(task, directions).T, lower=True, overwrite_b=True)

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
            Z: np.ndarray = self._transposed(rows).astype(dtype, copy=False)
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
        F = functions(task, directions)
        weighted = F * self.root**2
        scores = sum(self.task.columns(rows).dot(weighted[:, rows].T) for rows in self.chunks)
        x = self._inverse(self.scale[:, None] * scores).T
        for rows in self.chunks:
            F[:, rows] -= (x * self.scale).dot(self.task.columns(rows))
        left = F * self.root
        return left.dot(left.T) + x.dot(x.T), F.T.dot
