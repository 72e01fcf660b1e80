"""The problems that an audit tries: a Hypothesis strategy for each kind of problem in each penalty regime.

Hypothesis draws the sizes, the strength of each penalty and a seed for the data. A smaller problem is a
corner of a larger one, so shrinking takes away tasks, kernels and rows and keeps the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mtmk_verify.audit.kos import KOSCase
from mtmk_verify.audit.mtmk import MTMKCase
from mtmk_verify.audit.verdict import Case
from mtmk_verify.solver.certificate import zero_threshold
from mtmk_verify.solver.problem import Problem

REGIMES = {
    "λ2": (0, 1, 0),
    "λ3": (0, 0, 1),
    "λ2+λ3": (0, 1, 1),
    "λ1+λ2": (1, 1, 0),
    "λ1+λ3": (1, 0, 1),
    "λ1+λ2+λ3": (1, 1, 1),
}
EASY = "equal tasks", "unequal tasks", "a kernel that enters and must leave"  # all well conditioned
STRENGTHS = 0.5, 0.3, 0.15, 0.07
MOST = 4  # tasks, kernels or KOS features
ROWS = 16  # a task has 2 rows and up to this many more


def _flips(count: int) -> st.SearchStrategy[tuple[bool, ...]]:
    """All draws are booleans. Other draws mix in constants from the imported modules, which would tie
    the problems to the caller's code, and cache them in a .hypothesis folder."""
    return st.tuples(*[st.booleans()] * count)


def _up_to(most: int) -> st.SearchStrategy[int]:
    return _flips(most).map(sum)


@dataclass(frozen=True)
class Recipe:
    rows: tuple[int, ...]  # of each task
    width: int  # kernels, or KOS features
    strengths: tuple[float, ...]
    seed: tuple[bool, ...]


RECIPES = st.builds(
    Recipe,
    seed=_flips(16),  # first, since the recipe after the simplest always differs from it in the first draw
    rows=st.builds(
        lambda more, rows: rows[: 1 + more],
        _up_to(MOST - 1),
        st.tuples(*[_up_to(ROWS).map(lambda more: 2 + more)] * MOST),
    ),
    width=_up_to(MOST - 1).map(lambda more: 1 + more),
    strengths=st.tuples(*[_up_to(len(STRENGTHS) - 1).map(STRENGTHS.__getitem__)] * 3),
)


def _short(value: float) -> float:
    return float(f"{value:.2g}")


def _sample(recipe: Recipe, task: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels of both classes, and three inputs for each kernel. Later kernels see less of the label."""
    rng = np.random.default_rng([task, *map(int, recipe.seed)])
    y = np.array([1.0, -1.0, *rng.choice([1.0, -1.0], 4 * ROWS, p=[0.6, 0.4])])
    x = rng.normal(size=(MOST, len(y), 3))
    x[:, :, 0] += np.outer([1.0, 0.7, 0.3, 0.0], y)
    return x[: recipe.width, :n].round(1), y[:n]


def _full_rank(x: np.ndarray) -> list[np.ndarray]:
    """Well-conditioned kernels whose diagonals differ."""
    grams = [0.8 * np.exp(-cdist(u, u, "sqeuclidean") / 6) + 0.2 * np.eye(len(u)) for u in x]
    return [(scale * gram).round(3) for scale, gram in zip([1, 2, 0.5, 1.5], grams)]


Task = tuple[list[np.ndarray], np.ndarray]


def _plain(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    return _full_rank(x), y


def _displaced(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    """The first kernel helps until the second, a larger version of it, is in use."""
    first, _, *rest = _full_rank(x)
    return [first, (1.8 * first + 0.2 * np.eye(len(y))).round(3), *rest], y


def _low_rank(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    return [u[:, :rank] @ u[:, :rank].T for rank, u in zip([1, 3, 2, 1], x)], y


def _collinear(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    squares = (x[0, :, :1] - x[0, :, 0]) ** 2
    return [np.exp(-(0.5 + 0.1 * m) * squares) for m in range(len(x))], y


def _degenerate(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    rows = np.arange(len(y)) % (len(y) - len(y) // 3)  # the last third repeats the first
    gram = _full_rank(x)[0][np.ix_(rows, rows)]
    return [gram, np.zeros_like(gram), np.ones_like(gram), gram], y


def _one_class(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    if task == 1:
        return _full_rank(x[:, :1]), y[:1]
    return _full_rank(x), y if task else -np.ones_like(y)


def _scaled(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    return [scale * gram for scale, gram in zip([1e6, 1e-6, 1e6, 1], _full_rank(x))], y


def _wide(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    features = [np.hstack([u + 3, u @ np.cos(np.outer([1, 2, 3], np.arange(40))) / 3 + 1]) for u in x]
    return [u @ u.T for u in features], y


def _separable(x: np.ndarray, y: np.ndarray, task: int) -> Task:
    u = y * np.where(np.arange(len(y)) == 2, 150, 1 + np.abs(x[0, :, 0]))  # the far row's margin passes 710
    return [np.outer(u, u), *_full_rank(x)[1:]], y


def _equal(rows: tuple[int, ...], times: int = 1) -> list[int]:
    """Most kinds have equal tasks, so that a solver that fails or declines unequal ones is still tested."""
    return [times * rows[0]] * len(rows)


@dataclass(frozen=True)
class Kind:
    task: Callable[[np.ndarray, np.ndarray, int], Task]
    sizes: Callable[[tuple[int, ...]], Sequence[int]] = _equal
    least_width: int = 1
    root_scale: float = 1.0  # the λs are in proportion to this size of the features
    weaken: float = 1.0


KINDS = {
    EASY[0]: Kind(_plain),
    EASY[1]: Kind(_plain, lambda rows: [rows[0], rows[0] + 1 + rows[-1] // 2, *rows[2:]]),
    EASY[2]: Kind(_displaced, least_width=2),
    "low rank": Kind(_low_rank),
    "nearly collinear kernels": Kind(_collinear, partial(_equal, times=2), least_width=2),
    "zero, constant or copied kernels": Kind(_degenerate),
    "a task with one class or one row": Kind(_one_class),
    "scales 1e12 apart": Kind(_scaled, least_width=2, root_scale=1e3),
    "wide, uncentred features": Kind(_wide, root_scale=2),
    "separable, tiny λ": Kind(_separable, weaken=0.01),
    "λ2 near the zero threshold": Kind(_plain, sizes=list),
}


def _mtmk(name: str, regime: str, recipe: Recipe) -> Case:
    kind = KINDS[name]
    recipe = replace(recipe, width=max(recipe.width, kind.least_width))
    tasks = [kind.task(*_sample(recipe, t, n), t) for t, n in enumerate(kind.sizes(recipe.rows))]
    grams, labels = zip(*tasks)
    # λ1 = √T/2 gives zero, and so does about this λ2 where the labels are noise.
    typical = kind.root_scale * np.sqrt(sum(1 / len(y) for y in labels)) / 2
    units = np.sqrt(len(labels)) / 4, typical, typical**2 / 2
    lambdas = [_short(kind.weaken * on * u * s) for on, u, s in zip(REGIMES[regime], units, recipe.strengths)]
    if "threshold" in name:
        factor = dict(zip(STRENGTHS, [1.0, 0.9, 0.99, 1.1]))[recipe.strengths[1]]
        lambdas[1] = factor * zero_threshold(Problem(grams, labels), lambdas[0])
    return MTMKCase(grams, labels, *lambdas)


def _shift(X: np.ndarray, share: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
    y = np.where(np.arange(len(X)) * share % 1 < share, 1.0, -1.0)
    X[:, 0] += 1.2 * y
    return X, y


def _ring(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y = np.resize([1.0, -1.0], len(X))
    X[:, :2] *= (1.2 + 0.8 * y[:, None]) / np.linalg.norm(X[:, :2], axis=1, keepdims=True)
    return X, y


def _redundant(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    X, y = _shift(X)
    X[-2:] = X[:2]
    return np.column_stack([X, np.ones(len(X))]), y


def _uncentred(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    X, y = _shift(X)
    return 100 * X + 1000, y


KOS_KINDS: dict[str, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "shifted classes": _shift,
    "a ring": _ring,
    "unbalanced classes": partial(_shift, share=0.25),
    "a constant feature and repeated rows": _redundant,
    "large, uncentred features": _uncentred,
}
KOS_REGIMES = {"λ = 0": 0.0, "small λ": 0.05, "large λ": 0.3}


def _kos(name: str, regime: str, recipe: Recipe) -> Case:
    rng = np.random.default_rng([*map(int, recipe.seed)])
    X = rng.normal(size=(4 * ROWS, MOST + 1))[: 3 * recipe.rows[0], : recipe.width + 1]
    X, y = KOS_KINDS[name](X)
    first, second, third = recipe.strengths
    sigma2 = _short(4 * first * X.var(axis=0).sum())
    return KOSCase(X.round(2), y, sigma2, _short(second / 5), _short(KOS_REGIMES[regime] * third))


@dataclass(frozen=True)
class Cell:
    """One kind of problem in one regime."""

    kind: str
    regime: str
    build: Callable[[Recipe], Case]
    weight: int = 1  # how many times the usual number of examples it gets


CELLS = {
    "mtmk": [
        Cell(kind, regime, partial(_mtmk, kind, regime), 2 if kind in EASY[:2] else 1)
        for kind in KINDS
        for regime in REGIMES
        if "threshold" not in kind or "λ2" in regime
    ],
    "sparse-kos": [Cell(k, r, partial(_kos, k, r)) for k in KOS_KINDS for r in KOS_REGIMES],
}
