"""Single-task problems, from a design matrix X with n rows and p columns and a response y."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist

from mtmk_verify.audit.problems.families import (
    AGAIN,
    Extent,
    Family,
    Ranges,
    Supply,
    Values,
    short,
    sized,
    within,
)
from mtmk_verify.audit.problems.shapes import Shapes
from mtmk_verify.errors import require_memory

LIMITS = {"n": 555, "p": 140}
SYMBOLS = "There are n rows, each with a response in y. X has p columns of features, and K is a Gram matrix."
FLOORS = {"p": 2, "n": 4}
SMALL = {"p": (2, 8), "n": (10, 24)}
PENALTIES = {"strong penalty": (0.7, 0.5, 0.3), "weak penalty": (0.1, 0.03, 0.01)}
Pair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Regression:
    """The data from which a model makes its arguments."""

    X: np.ndarray
    y: np.ndarray
    strength: float  # of the penalty, from 0 to 1
    linear: bool  # which kernel a kernel model should take

    @property
    def labels(self) -> np.ndarray:
        """±1, of both classes."""
        return np.where(self.y.argsort().argsort() < 0.4 * len(self.y), -1.0, 1.0)

    @property
    def gram(self) -> np.ndarray:
        if self.linear:
            return self.X @ self.X.T
        return np.exp(-cdist(self.X, self.X, "sqeuclidean") / (2 * self.X.var(axis=0).sum() or 1))

    @property
    def diagonal(self) -> float:
        """The mean of the Gram matrix's diagonal."""
        return float(self.gram.trace() / len(self.y))

    @property
    def correlation(self) -> float:
        """The lasso penalty at which the solution is zero."""
        return float(np.abs(self.y @ self.X).max() / len(self.y))

    def penalty(self, threshold: float) -> float:
        """The share `strength` of the penalty at which the solution is zero, or at which it is strong."""
        return short(self.strength * threshold) or 1.0


def _degenerate(X: np.ndarray, y: np.ndarray) -> Pair:
    X[-2:] = X[:2]
    return np.column_stack([X, X[:, 0], 0 * y, 1 + 0 * y]), y


def _suppressor(X: np.ndarray, y: np.ndarray) -> Pair:
    noise = X[:, -1] - y * (X[:, -1] @ y) / (y @ y)
    return np.column_stack([y / y.std() + 1.5 * noise, 0.3 * X[:, 1:-1], 6 * noise]), y


def _drifting(X: np.ndarray, y: np.ndarray) -> Pair:
    return X, y + 8 * X[:, -1] * np.linspace(0, 1, len(y)) ** 8


def _kinds(limits: Extent) -> dict[str, tuple[Callable[[np.ndarray, np.ndarray], Pair], Ranges]]:
    """How each kind alters independent normal columns, and its sizes where they are not SMALL."""
    n, p = limits["n"], limits["p"]
    return {
        "independent columns": (lambda X, y: (X, y), {}),
        "more columns than rows": (lambda X, y: (X, y), {"p": (15, 30), "n": (6, 14)}),
        "correlated columns": (lambda X, y: (0.3 * X + X[:, :1], y), {}),
        AGAIN: (lambda X, y: (X, y), {"p": (5, 8)}),
        "small entries": (lambda X, y: (X / 1000, y), {}),
        "columns of unequal scale": (lambda X, y: (X * 10.0 ** (np.arange(X.shape[1]) % 3 - 1), y), {}),
        "uncentred data": (lambda X, y: (X + 3, y + 5), {}),
        "zero, constant or copied columns": (_degenerate, {}),
        "a column that helps only beside another": (_suppressor, {}),
        "many rows": (_drifting, {"n": (n, n)}),
        "many columns": (lambda X, y: (X, y + X.sum(axis=1)), {"p": (p, p), "n": (p, p + 20)}),
    }


def _families(arguments: Callable[[Regression], Values], limits: Extent) -> list[Family]:
    require_memory(80 * max(limits.values()) ** 2, "Problems of these sizes", "Ask for smaller --sizes.")

    def build(kind: str, regime: str, seed: int, sizes: Extent) -> list[Values]:
        def data(seed: int) -> Pair:
            noise, *columns = (
                np.random.default_rng([seed, k]).normal(size=sizes["n"]) for k in range(1 + sizes["p"])
            )
            X = np.column_stack(columns).round(2)
            return kinds[kind][0](X, (X @ 0.7 ** np.arange(sizes["p"]) + 0.5 * noise).round(2))

        (X, y), strength = data(seed), PENALTIES[regime][seed % 3]
        steps = [(X, y, strength)]
        if kind == AGAIN:
            steps += [
                (X, y, strength / 8),
                (X, y, strength / 2),
                (X, y[::-1], strength),
                (*data(seed + 1), strength),
            ]
        return [arguments(Regression(X, y, strength, linear=seed % 2 == 0)) for X, y, strength in steps]

    kinds, families = _kinds(limits), []
    for number, (kind, (_, ranges)) in enumerate(kinds.items()):
        large, plain = kind.startswith("many"), number < 5
        for regime in PENALTIES:
            if allowed := within({**SMALL, **ranges}, limits, FLOORS):
                draw = sized(partial(build, kind, regime), allowed, FLOORS)
                families.append(Family(kind, regime, draw, 0.5 if large else 1.5, plain, large))
    return families


def supply(arguments: Callable[[Regression], Values]) -> Supply:
    """The problems of a model whose arguments `arguments` makes from the data."""

    @cache
    def shapes() -> Shapes:
        rng, families = np.random.default_rng(0), _families(arguments, LIMITS)[:6]
        examples = [family.draw(rng).problems[0] for family in families]
        return Shapes(examples, {"rows of X": "n", "columns of X": "p", "rows of K": "n"})

    families = partial(_families, arguments)
    return Supply(
        families,
        lambda table: shapes().conform(table),
        lambda values: shapes().measure(values),
        LIMITS,
        symbols=SYMBOLS,
    )
