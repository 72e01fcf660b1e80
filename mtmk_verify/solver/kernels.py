"""Kernels, and the pool of section C. Any function k(X, Y) -> matrix serves as a kernel too."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from mtmk_verify.errors import InputError

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Kernel:
    """A function of the inner product of two points, in all their columns or in the given ones."""

    columns: Sequence[int] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not 0 < getattr(self, "gamma", 1) < np.inf:
            raise InputError(f"{self}: gamma must be positive and finite.")

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return self._profile(self._select(X) @ self._select(Y).T)

    def __str__(self) -> str:
        settings = {name: value for name, value in asdict(self).items() if value is not None}
        shown = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in settings.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def definite(self) -> bool:
        """Whether every Gram matrix of this kernel is positive semi-definite."""
        return True

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        X = self._select(X)
        return self._profile(np.einsum("ij,ij->i", X, X))

    def _select(self, X: np.ndarray) -> np.ndarray:
        X = np.asarray(X, dtype=float)
        try:
            return X if self.columns is None else X[:, list(self.columns)]
        except IndexError as error:
            raise InputError(f"{self} asks for columns that inputs of shape {X.shape} lack.") from error

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True)
class Linear(Kernel):
    """x'y."""

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        return inner


@dataclass(frozen=True)
class Constant(Kernel):
    """1, which supplies an intercept."""

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        return np.ones_like(inner)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """(gamma x'y + offset)^degree."""

    degree: int
    gamma: float = 1.0
    offset: float = 1.0

    @property
    def definite(self) -> bool:
        return self.offset >= 0 and self.degree >= 0 and self.degree % 1 == 0

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        return (self.gamma * inner + self.offset) ** self.degree


@dataclass(frozen=True)
class Sigmoid(Kernel):
    """tanh(gamma x'y + offset), which is indefinite."""

    gamma: float
    offset: float = 1.0

    @property
    def definite(self) -> bool:
        return False

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        return np.tanh(self.gamma * inner + self.offset)


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(-gamma |x - y|²)."""

    gamma: float

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        X, Y = self._select(X), self._select(Y)
        if X.shape[1] <= 16 or len(Y) <= 1:
            return np.exp(-self.gamma * cdist(X, Y, "sqeuclidean"))
        centre = Y.mean(axis=0)  # a matrix product is far faster, and centring keeps it accurate
        X, Y = X - centre, Y - centre
        squares = (X**2).sum(axis=1)[:, None] + (Y**2).sum(axis=1) - 2 * X @ Y.T
        return np.exp(-self.gamma * np.maximum(squares, 0))

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X))


def paper_pool(offset: float = 0.0) -> list[Kernel]:
    """Section C's six Gaussian, six sigmoid and ten polynomial kernels. It does not give their offset."""
    gammas = [10.0**power for power in range(-5, 1)]
    return [
        *(Gaussian(gamma) for gamma in gammas),
        *(Sigmoid(gamma, offset) for gamma in gammas),
        *(Polynomial(degree, offset=offset) for degree in range(1, 11)),
    ]
