"""Problems for sparse KOS: n points of two classes with p features, at three sizes of λ."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mtmk_verify import arrays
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
from mtmk_verify.audit.problems.shapes import listed, scalar
from mtmk_verify.solver.kos.weights import require_kernel_memory

ARGUMENTS = "X", "y", "sigma2", "gamma", "lambda"
LIMITS = {"n": 140, "p": 12}
SYMBOLS = (
    "There are n points x_i of two classes, with p features. The answer w has a weight for each feature."
)
FLOORS = {"p": 2, "n": 6}
SMALL = {"p": (2, 5), "n": (12, 40)}
STRENGTHS = 0.5, 0.3, 0.15, 0.07
REGIMES = {"λ = 0": 0.0, "small λ": 0.03, "large λ": 0.3}
Classes = tuple[np.ndarray, np.ndarray]


def _shift(X: np.ndarray, share: float = 0.5) -> Classes:
    y = np.where(np.arange(len(X)) * share % 1 < share, 1.0, -1.0)
    X[:, 0] += 1.2 * y
    return X, y


def _ring(X: np.ndarray) -> Classes:
    y = np.resize([1.0, -1.0], len(X))
    X[:, :2] *= (1.2 + 0.8 * y[:, None]) / np.linalg.norm(X[:, :2], axis=1, keepdims=True)
    return X, y


def _redundant(X: np.ndarray) -> Classes:
    X, y = _shift(X)
    X[-2:] = X[:2]
    return np.column_stack([X, np.ones(len(X))]), y


def _uncentred(X: np.ndarray) -> Classes:
    X, y = _shift(X)
    return 100 * X + 1000, y


def _spread(X: np.ndarray) -> Classes:
    """Every feature tells a little, the last ones most."""
    y = np.resize([1.0, -1.0], len(X))
    return X + np.outer(y, np.linspace(0.1, 0.6, X.shape[1])), y


KINDS: dict[str, Callable[[np.ndarray], Classes]] = {
    "shifted classes": _shift,
    "a ring": _ring,
    "unbalanced classes": partial(_shift, share=0.25),
    "a constant feature and repeated rows": _redundant,
    "large, uncentred features": _uncentred,
    AGAIN: _ring,
    "many rows": _ring,
    "many features": _spread,
}


def _problems(kind: str, regime: str, seed: int, sizes: Extent) -> list[Values]:
    def data(seed: int) -> Values:
        columns = [np.random.default_rng([seed, k]).normal(size=sizes["n"]) for k in range(sizes["p"])]
        X, y = KINDS[kind](np.column_stack(columns))
        return {"X": X.round(2), "y": y}

    first, (a, b, c) = data(seed), np.random.default_rng(seed).choice(STRENGTHS, 3)
    sigma2, gamma, lam = short(4 * a * first["X"].var(axis=0).sum()), short(b / 5), short(REGIMES[regime] * c)
    problems: list[Values] = [{**first, "sigma2": sigma2, "gamma": gamma, "lambda": lam}]
    if kind == AGAIN:
        steps = (
            {"lambda": lam / 20},
            {"gamma": gamma / 4},
            {"sigma2": sigma2 / 3},
            {"X": data(seed + 1)["X"][:, ::-1]},
        )
        for step in steps:
            problems.append({**problems[-1], **step})
    return problems


def _families(limits: Extent) -> list[Family]:
    require_kernel_memory(max(limits.values()))
    n, p = limits["n"], limits["p"]
    special: dict[str, tuple[str, Ranges]] = {  # these are costly, and get one regime each
        AGAIN: ("large λ", {"p": (4, 5), "n": (20, 30)}),
        "many rows": ("small λ", {"p": (3, 3), "n": (n, n)}),
        "many features": ("small λ", {"p": (p, p), "n": (30, 40)}),
    }
    families = []
    for kind in KINDS:
        only, ranges = special.get(kind, (None, {}))
        for regime in [only] if only else REGIMES:
            if allowed := within({**SMALL, **ranges}, limits, FLOORS):
                draw, large = (
                    sized(partial(_problems, kind, regime), allowed, FLOORS),
                    kind.startswith("many"),
                )
                families.append(Family(kind, regime, draw, 0.5 if large else 1, not large, large))
    return families


def _conform(table: Values) -> Values:
    X, y = arrays.real(table["X"], "X"), np.squeeze(listed(table["y"]))
    X = X[:, None] if X.ndim == 1 else X  # MATLAB drops the axis of a single feature
    return {"X": X, "y": y} | {name: scalar(table[name], name, float) for name in ARGUMENTS[2:]}


SUPPLY = Supply(
    _families, _conform, lambda values: dict(zip("np", values["X"].shape)), LIMITS, symbols=SYMBOLS
)
