"""One kernel on one task, held as a factor Φ of its Gram matrix K = ΦΦ'."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

EPS = float(np.finfo(float).eps)
ORTHOGONAL = 1e-10  # the largest cosine between two columns that count as orthogonal
GRADED = 1e6  # features whose lengths differ by this factor lose digits in a plain SVD


@dataclass(frozen=True, eq=False)
class Lookup:
    """The features `table[index]`, never formed: for inputs that take few distinct values.

    Args:
        table: One row of features for each distinct value.
        index: For each row of the task, its row of the table.
    """

    table: np.ndarray
    index: np.ndarray


@dataclass(frozen=True, eq=False)
class Factor:
    """Φ = table[index] @ rotation, of shape (n, rank). The function Φβ has RKHS norm |β|.

    Attributes:
        error: A vector d with -diag(d) ≤ K - ΦΦ' ≤ diag(d) as quadratic forms. None for exact features.
        noise: The like for the rounding in K's own entries, where that is larger.
        pivots: Rows that make the table lower triangular.
        eigenvalues: The squared lengths of the table's columns, if these are eigenvectors of K.
        spectrum: D², the weighted mean square of each column of Φ, once they are orthogonal.
    """

    table: np.ndarray
    index: np.ndarray | None = None
    rotation: np.ndarray | None = None
    error: np.ndarray | None = None
    noise: np.ndarray | None = None
    pivots: np.ndarray | None = None
    eigenvalues: np.ndarray | None = None
    spectrum: np.ndarray | None = None

    @cached_property
    def rank(self) -> int:
        return (self.table if self.rotation is None else self.rotation).shape[1]

    def apply(self, beta: np.ndarray) -> np.ndarray:
        values = self.table.dot(beta if self.rotation is None else self.rotation.dot(beta))
        return values if self.index is None else values.take(self.index)

    def adjoint(self, u: np.ndarray) -> np.ndarray:
        v = (u if self.index is None else np.bincount(self.index, u, len(self.table))).dot(self.table)
        return v if self.rotation is None else v.dot(self.rotation)

    def rows(self, rows: slice = slice(None)) -> np.ndarray:
        if self.rotation is not None and self.index is None and self.rank > 64:
            return self._rotated[rows]
        block = self.table[rows if self.index is None else self.index[rows]]
        return block if self.rotation is None else block @ self.rotation

    @cached_property
    def _rotated(self) -> np.ndarray:
        return self.table @ np.asarray(self.rotation)

    def weights(self, beta: np.ndarray) -> np.ndarray:
        """β as weights on the table's own columns."""
        return beta if self.rotation is None else self.rotation.dot(beta)

    def alpha(self, beta: np.ndarray) -> np.ndarray:
        """Coefficients with Φ'α = β."""
        weights = self.weights(beta)
        if self.pivots is not None:
            alpha = np.zeros(len(self.table))
            alpha[self.pivots] = blas.dtrsv(self._triangle, weights)
            return alpha
        if self.eigenvalues is not None:
            return self.table.dot(weights / self.eigenvalues)
        features = self.table if self.index is None else self.table[self.index]
        return np.linalg.lstsq(features.T, weights, rcond=EPS)[0]

    @cached_property
    def _triangle(self) -> np.ndarray:
        return np.asfortranarray(self.table[self.pivots].T)

    def times(self, c: float) -> "Factor":
        """The factor cΦ, of the kernel c²K."""
        squares = {name: getattr(self, name) for name in ("error", "noise", "eigenvalues", "spectrum")}
        scaled = {name: value * c**2 for name, value in squares.items() if value is not None}
        return replace(self, table=self.table * c, **scaled)

    def diagonal(self) -> np.ndarray:
        """The diagonal of K."""
        squares = np.einsum("ij,ij->i", self.table, self.table)
        return squares if self.index is None else squares[self.index]

    @cached_property
    def peak(self) -> float:
        return float(self.diagonal().max())

    @cached_property
    def single(self) -> np.ndarray:
        """Φ/√peak in float32, for products that only steer a step."""
        rows = self.rows()
        return np.multiply(rows, (self.peak or 1) ** -0.5, out=np.empty(rows.shape, np.float32))

    def packed_gram(self, dtype: type) -> np.ndarray:
        """The lower triangle of ΦΦ'/peak, in LAPACK's packed order. It is computed once."""
        if dtype not in self._packed:
            root = np.divide(self.rows(), self.peak**0.5 or 1).astype(dtype, copy=False)
            root[np.abs(root) < EPS**2] = 0  # denormal numbers are slow on some chips
            syrk, pack = blas.get_blas_funcs("syrk", [root]), lapack.get_lapack_funcs("trttp", [root])
            self._packed[dtype] = pack(syrk(1.0, root, lower=True), uplo="L")[0]
        return self._packed[dtype]

    @cached_property
    def _packed(self) -> dict[type, np.ndarray]:
        return {}

    def orthogonal(self, weight: np.ndarray) -> "Factor":
        """The same kernel, with columns that are orthogonal when the rows have these weights."""
        if self.index is not None:
            weight = np.bincount(self.index, weight, len(self.table))
        spectrum, rotation = _principal_axes(self.table * np.sqrt(weight)[:, None], self.error is None)
        keep = spectrum > np.finfo(float).tiny
        return replace(self, rotation=rotation.compress(keep, axis=1), spectrum=spectrum[keep])


def _principal_axes(root: np.ndarray, exact: bool) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and eigenvectors of root'root, by the cheapest method that keeps the small ones."""
    n, rank = root.shape
    if 0 < rank <= n:
        gram = root.T @ root
        values, vectors = np.linalg.eigh(gram)
        if values[0] > 0:
            unit = vectors / np.sqrt(values)
            rounding = EPS * (np.sqrt(gram.diagonal()) @ np.abs(unit)).max() ** 2  # of the product below
            if np.abs(unit.T @ gram @ unit - np.eye(rank)).max() + rounding <= ORTHOGONAL:
                return values, vectors
    lengths = np.linalg.norm(root, axis=0)
    order = np.argsort(-lengths)  # long columns first, so that their rounding stays out of the short ones
    upper = np.asarray(np.linalg.qr(root[:, order], "r"))
    if exact and lengths.max(initial=0) > GRADED * lengths.min(initial=np.inf, where=lengths > 0):
        singular, vectors, _, work, *_ = lapack.dgejsv(upper.T, joba=2, jobr=0, jobp=0)  # Jacobi's method
        singular *= work[0] / work[1]
    else:
        vectors, singular, _ = np.linalg.svd(upper.T, full_matrices=False)
    return singular**2, vectors[order.argsort()]
