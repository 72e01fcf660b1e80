"""The factors of one task side by side, Φ = [Φ_1 ... Φ_M], in the layout that multiplies fastest.

`Task` takes one factor at a time. For many small factors the calls cost more than their arithmetic, so its
subclasses compute the same products in one call.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, compress

import numpy as np
from scipy.sparse import csr_array

from mtmk_verify.solver.linear.factors import Factor

COPIED = 2**21  # the most entries of a task that are copied into one matrix
TINY = 2**12  # a factor of this many entries costs less to multiply than to call
THIN = 64  # columns


def slices(lengths: Sequence[int]) -> list[slice]:
    return list(map(slice, accumulate(lengths, initial=0), accumulate(lengths)))


def arrange(factors: Sequence[Factor], n: int) -> "Task":
    """The task in its fastest layout."""
    first, rank = factors[0] if factors else None, sum(f.rank for f in factors) / max(len(factors), 1)
    if n * rank * len(factors) <= COPIED:
        plain = all(f.index is None for f in factors)
        if n * rank <= (8 * TINY if plain and rank <= THIN else TINY):
            return StackedTask(factors, n)
    if first and all(f.index is not None and f.table is first.table and f.rank == rank for f in factors):
        return TabledTask(factors, n)
    return Task(factors, n)


class Task:
    """Φ, of shape (n, width). Kernel m has the coordinates `blocks[m]`."""

    def __init__(self, factors: Sequence[Factor], n: int) -> None:
        self.factors, self.n = factors, n
        self.ranks = [factor.rank for factor in factors]
        self.blocks, self.width = slices(self.ranks), sum(self.ranks)

    def apply(self, beta: np.ndarray) -> np.ndarray:
        """Φβ."""
        f = np.zeros(self.n)
        for factor, block in zip(self.factors, self.blocks):
            f += factor.apply(beta[block])
        return f

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        """Φ'u."""
        return np.concatenate([factor.adjoint(u) for factor in self.factors])

    def functions(self, beta: np.ndarray) -> np.ndarray:
        """Row m is Φ_m β_m."""
        return np.array([factor.apply(beta[block]) for factor, block in zip(self.factors, self.blocks)])

    def columns(self, rows: slice = slice(None)) -> np.ndarray:
        """Φ' at the given rows."""
        if self.n * self.width <= COPIED:
            return self.matrix[:, rows]
        return np.concatenate([factor.rows(rows).T for factor in self.factors])

    def select(self, keep: np.ndarray) -> "Task":
        """The task of the kernels marked in `keep`."""
        return arrange(list(compress(self.factors, keep)), self.n)

    def tall(self, rows: int) -> bool:
        """Whether there are this many rows, and enough features that conjugate gradients are worth a try."""
        return self.n >= max(rows, 2 * max(self.ranks, default=0)) and self.width >= 128

    @property
    def towering(self) -> bool:
        """Whether the factors are dense, and a sample of their rows is far cheaper to square than all."""
        dense = all(factor.index is None for factor in self.factors)
        return dense and self.tall(max(4096, 8 * self.width))

    @cached_property
    def matrix(self) -> np.ndarray:
        """Φ', as a copy."""
        matrix = np.empty((self.width, self.n))
        for factor, block in zip(self.factors, self.blocks):
            matrix[block] = factor.rows().T
        return matrix

    @cached_property
    def spectrum(self) -> np.ndarray:
        """D² for orthogonal factors, where |f_m|_n = |Dβ_m|."""
        return np.concatenate([np.empty(0), *(np.asarray(factor.spectrum) for factor in self.factors)])

    @cached_property
    def heights(self) -> np.ndarray:
        """Each kernel's largest k(x, x), spread evenly over its coordinates."""
        return np.repeat([factor.peak / max(factor.rank, 1) for factor in self.factors], self.ranks)

    @cached_property
    def exact(self) -> bool:
        """Whether all factors are the features themselves."""
        return all(factor.error is None for factor in self.factors)

    @cached_property
    def doubts(self) -> np.ndarray:
        """The factors' errors and their noise, of shape (2, M, n)."""
        none = np.zeros(self.n)
        pairs = ([none if d is None else d for d in (f.error, f.noise)] for f in self.factors)
        return np.array(list(zip(*pairs)))


class StackedTask(Task):
    """Small factors, copied into one matrix."""

    def apply(self, beta: np.ndarray) -> np.ndarray:
        return beta.dot(self.matrix)

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        return self.matrix.dot(u)

    def functions(self, beta: np.ndarray) -> np.ndarray:
        return np.array([beta[block].dot(part) for block, part in zip(self.blocks, self.parts)])

    def select(self, keep: np.ndarray) -> Task:
        return PartTask(self, keep)

    @cached_property
    def parts(self) -> list[np.ndarray]:
        return [self.matrix[block] for block in self.blocks]


class PartTask(StackedTask):
    """Some kernels of a stacked task. A large part of a large matrix is not copied."""

    def __init__(self, whole: StackedTask, keep: np.ndarray) -> None:
        super().__init__(list(compress(whole.factors, keep)), whole.n)
        self.whole, self.at, self.parts = whole, keep.repeat(whole.ranks), list(compress(whole.parts, keep))
        self.borrows = self.n * self.width > 16 * TINY and 3 * self.width > whole.width

    def apply(self, beta: np.ndarray) -> np.ndarray:
        if not self.borrows:
            return super().apply(beta)
        padded = np.zeros(self.whole.width)
        padded[self.at] = beta
        return self.whole.apply(padded)

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        return self.whole.adjoint(u)[self.at] if self.borrows else super().adjoint(u)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.whole.matrix[self.at]


class TabledTask(Task):
    """Lookups in one table. All kernels are computed on the table's rows, and a sparse matrix picks."""

    def apply(self, beta: np.ndarray) -> np.ndarray:
        return self._picks[0] @ self._on_table(beta)

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        v = (self._picks[1] @ u).reshape(len(self.factors), -1).dot(self.factors[0].table)
        return (v if self._rotations is None else v[:, None] @ self._rotations).ravel()

    def functions(self, beta: np.ndarray) -> np.ndarray:
        return self._on_table(beta).take(self._picks[0].indices.reshape(self.n, -1).T)

    def _on_table(self, beta: np.ndarray) -> np.ndarray:
        weights = beta.reshape(len(self.factors), -1)
        if self._rotations is not None:
            weights = (self._rotations @ weights[:, :, None])[:, :, 0]
        return weights.dot(self.factors[0].table.T).ravel()

    @cached_property
    def _rotations(self) -> np.ndarray | None:
        return None if self.factors[0].rotation is None else np.array([f.rotation for f in self.factors])

    @cached_property
    def _picks(self) -> tuple[csr_array, csr_array]:
        """The matrix of ones that adds up each row's M values, and its transpose."""
        M, size = len(self.factors), len(self.factors[0].table)
        places = (np.array([f.index for f in self.factors]).T + size * np.arange(M)).ravel()
        picks = csr_array((np.ones(len(places)), places, M * np.arange(self.n + 1)), (self.n, M * size))
        return picks, picks.T
