"""Kernels, and the pool of section C. Any function k(X, Y) -> matrix serves as a kernel too."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
from scipy.spatial.distance import cdist

from mtmk_verify.errors import InputError, unknown

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Kernel:
    """A function of two points.

    Args:
        columns: The columns that it reads, by position from 0 or, in a data frame, by name. By default all.
    """

    columns: Sequence[int | str] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.columns, str | int):
            object.__setattr__(self, "columns", [self.columns])
        for name in "gamma", "nu", "length_scale":
            if not 0 < getattr(self, name, 1) < np.inf:
                raise InputError(f"{self}: {name} must be positive and finite.")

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
        columns = self._positions(getattr(X, "columns", None))
        X = np.asarray(X)
        try:
            return np.asarray(X if columns is None else X[:, columns], dtype=float)
        except IndexError as error:
            raise InputError(f"{self} asks for columns that inputs of shape {X.shape} lack.") from error

    def _positions(self, names: Iterable[str] | None) -> list[int] | None:
        if self.columns is None:
            return None
        places = {} if names is None else {name: j for j, name in enumerate(names)}
        for name in self.columns:
            if isinstance(name, str) and not places:
                raise InputError(
                    f"The column {name!r} is asked for by name, but the inputs have no column names. Give a "
                    "data frame, or the column's position."
                )
            if isinstance(name, str) and name not in places:
                raise unknown("column", name, map(str, places))
        return [places[column] if isinstance(column, str) else column for column in self.columns]

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        """The kernel as a function of the inner product."""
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
    """(gamma x'y + offset)^degree.

    Args:
        degree: A whole number.
        gamma: The scale of the inner product, above 0.
        offset: At least 0 for a definite kernel.
    """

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
    """tanh(gamma x'y + offset), which is indefinite.

    Args:
        gamma: The scale of the inner product, above 0.
        offset: Any number.
    """

    gamma: float
    offset: float = 1.0

    @property
    def definite(self) -> bool:
        return False

    def _profile(self, inner: np.ndarray) -> np.ndarray:
        return np.tanh(self.gamma * inner + self.offset)


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(-gamma |x - y|²).

    Args:
        gamma: One over the squared width, above 0.
    """

    gamma: float

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        X, Y = self._select(X), self._select(Y)
        if X.shape[1] <= 16 or len(Y) <= 1:
            squares = cdist(X, Y, "sqeuclidean")
            return np.exp(np.multiply(squares, -self.gamma, out=squares), out=squares)
        centre = Y.mean(axis=0)  # a matrix product is far faster, and centring keeps it accurate
        X, Y = X - centre, Y - centre
        squares = (X**2).sum(axis=1)[:, None] + (Y**2).sum(axis=1) - 2 * X @ Y.T
        return np.exp(-self.gamma * np.maximum(squares, 0))

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X))


@dataclass(frozen=True)
class Matern(Kernel):
    """Matérn's kernel, as scikit-learn defines it. In d columns its eigenvalues fall as k^(−1 − 2 nu/d).

    Args:
        nu: The smoothness. At 0.5 the kernel is exp(−|x − y|/length_scale).
        length_scale: The width, in the units of the inputs.
    """

    nu: float = 1.5
    length_scale: float = 1.0

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        from sklearn.gaussian_process import kernels  # slow to import, and the solver needs it nowhere else

        return kernels.Matern(self.length_scale, nu=self.nu)(self._select(X), self._select(Y))

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X))


def by_position(kernel: KernelFunction, names: Iterable[str] | None) -> KernelFunction:
    """The same kernel for bare arrays, whose columns had these names."""
    if isinstance(kernel, Kernel) and any(isinstance(c, str) for c in np.array(kernel.columns, object).flat):
        return replace(kernel, columns=kernel._positions(names))
    return kernel


def paper_pool(offset: float = 0.0) -> list[Kernel]:
    """Section C's six Gaussian, six sigmoid and ten polynomial kernels.

    Args:
        offset: That of the sigmoid and polynomial kernels, which the paper does not give.
    """
    gammas = [10.0**power for power in range(-5, 1)]
    return [
        *(Gaussian(gamma) for gamma in gammas),
        *(Sigmoid(gamma, offset) for gamma in gammas),
        *(Polynomial(degree, offset=offset) for degree in range(1, 11)),
    ]
