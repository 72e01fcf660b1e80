"""The wrong problems that a solver of any model may be solving: its parameters or its data are altered."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from mtmk_verify.audit.fitting import fitted
from mtmk_verify.audit.interface import Clue, Explanation, symbol

Matrix = np.ndarray
FACTORS = 1e-4, 1e4  # the range in which a parameter may be off
JITTERS = 1e-11, 1e-1
SCALES: list[Callable[[Matrix], float]] = [  # what people divide a Gram matrix by
    lambda K: K.trace() / len(K),
    np.trace,
    np.max,
    lambda K: float(np.linalg.norm(K)),
    lambda K: np.linalg.eigvalsh(K)[-1],
]
NORMALISED = "normalise the kernels, where it should take them as they are"


def usual(clues: Sequence[Clue]) -> Iterator[Explanation]:
    """Parameters ignored, swapped or off by a factor; kernels or columns centred, scaled or jittered."""
    names = _parameters(clues)
    for name in names:
        term = f"the {symbol(name)} term" if name.startswith("lambda") else name
        yield Explanation(f"ignore {term}", partial(_times, [name], factor=0.0))
    for a, b in combinations(names, 2):
        yield Explanation(f"swap {symbol(a)} and {symbol(b)}", partial(_swapped, a, b))
    yield from factors(clues)
    for name, value in clues[0].case.values.items():
        if all(_are_grams(clue.case.values[name]) for clue in clues):
            yield from _kernels(name, clues)
        elif isinstance(value, Matrix) and value.ndim == 2:
            yield from _columns(name)


def factors(clues: Sequence[Clue], words: str = "have {} off by a factor of {}") -> Iterator[Explanation]:
    """Each parameter, or all of them, off by the factor that the answers point to."""
    for label, group in _groups(_parameters(clues)).items():
        using = sorted(clues, key=lambda clue: -sum(bool(clue.case.values[name]) for name in group))
        using = [clue for clue in using if any(clue.case.values[name] for name in group)]
        yield from fitted(words.format(label, "{}"), partial(_times, group), using, *FACTORS)


def rarer(clues: Sequence[Clue]) -> Iterator[Explanation]:
    """Each parameter squared, rooted or inverted, or off by a factor that follows a size of the problem."""
    names = _parameters(clues)
    for name in names:
        for words, power in ("the square", 2), ("the square root", 0.5), ("the reciprocal", -1):
            yield Explanation(f"use {words} of {symbol(name)} in its place", partial(_raised, name, power))
    for size in clues[0].case.sizes:
        shown = f"({size})" if " " in size else size
        forms = {"{}": (1, 1), "2{}": (2, 1), "{}/2": (0.5, 1), "√{}": (1, 0.5)}
        forms |= {"1/{}": (1, -1), "2/{}": (2, -1), "1/(2{})": (0.5, -1), "1/√{}": (1, -0.5)}
        for label, group in _groups(names).items():
            for form, (times, power) in forms.items():
                words = f"have {label} off by a factor of {form.format(shown)}"
                yield Explanation(words, partial(_by_size, group, size, times, power))


def each_gram(change: Callable[[Matrix], Any], grams: Any) -> Any:
    """`change` applied to one matrix, or to each in nested lists."""
    return change(grams) if isinstance(grams, Matrix) else [each_gram(change, item) for item in grams]


def _parameters(clues: Sequence[Clue]) -> list[str]:
    everywhere = [name for name in clues[0].case.parameters if all(name in c.case.parameters for c in clues)]
    return [name for name in everywhere if any(clue.case.values[name] for clue in clues)]


def _groups(names: Sequence[str]) -> dict[str, Sequence[str]]:
    """Each parameter alone, and all together, as when the loss is scaled."""
    groups: dict[str, Sequence[str]] = {symbol(name): [name] for name in names}
    if len(names) > 1:
        lambdas = all(name.startswith("lambda") for name in names)
        groups["every λ" if lambdas else " and ".join(map(symbol, names))] = names
    return groups


def _times(names: Sequence[str], clue: Clue, factor: float) -> float:
    return clue.misfit(**{name: factor * clue.case.values[name] for name in names})


def _by_size(names: Sequence[str], size: str, times: float, power: float, clue: Clue) -> float:
    return _times(names, clue, times * max(clue.case.sizes[size], 1) ** power)


def _swapped(a: str, b: str, clue: Clue) -> float:
    return clue.misfit(**{a: clue.case.values[b], b: clue.case.values[a]})


def _raised(name: str, power: float, clue: Clue) -> float:
    value = clue.case.values[name]
    return clue.misfit(**{name: value**power if value > 0 else value})


def _are_grams(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_are_grams, value))
    if not isinstance(value, Matrix) or value.ndim != 2:
        return False
    return value.shape == value.T.shape and np.allclose(value, value.T)


def _kernels(name: str, clues: Sequence[Clue]) -> Iterator[Explanation]:
    def misfit(change: Callable[[Matrix], Matrix], clue: Clue) -> float:
        return clue.misfit(**{name: each_gram(change, clue.case.values[name])})

    def centred(K: Matrix) -> Matrix:
        centre = np.eye(len(K)) - 1 / len(K)
        return centre @ K @ centre

    def cosine(K: Matrix) -> Matrix:
        root = np.sqrt(np.where(K.diagonal() > 0, K.diagonal(), 1))
        return K / np.outer(root, root)

    def divided(scale: Callable[[Matrix], float], K: Matrix) -> Matrix:
        return K / (scale(K) or 1)

    def jittered(relative: bool, clue: Clue, size: float) -> float:
        return misfit(lambda K: K + size * (SCALES[0](K) if relative else 1) * np.eye(len(K)), clue)

    yield Explanation("centre the kernels, where it should take them as they are", partial(misfit, centred))
    yield Explanation(NORMALISED, partial(misfit, cosine))
    for scale in SCALES:
        yield Explanation(NORMALISED, partial(misfit, partial(divided, scale)))
    words = "add jitter of {} to the diagonal of each Gram matrix"
    yield from fitted(words, partial(jittered, False), clues, *JITTERS)
    yield from fitted(f"{words}, relative to its mean", partial(jittered, True), clues, *JITTERS)


def _columns(name: str) -> Iterator[Explanation]:
    def centred(clue: Clue) -> float:
        X = clue.case.values[name]
        responses = {
            key: y - y.mean()
            for key, y in clue.case.values.items()
            if isinstance(y, Matrix)
            and y.shape == X.shape[:1]
            and y.dtype.kind == "f"
            and np.any(np.abs(y) != 1)
        }
        return clue.misfit(**{name: X - X.mean(axis=0)}, **responses)

    def scaled(spread: Callable[..., Matrix], back: bool, clue: Clue) -> float:
        X = clue.case.values[name]
        unit = np.where(spread(X, axis=0) > 0, spread(X, axis=0), 1)
        unknowns = {
            k: w * unit if back and np.shape(w) == unit.shape else w for k, w in clue.unknowns.items()
        }
        return Clue(clue.case, unknowns).misfit(**{name: X / unit})

    yield Explanation(f"centre the columns of {name} and any response, as fitting an intercept does", centred)
    for spread in np.std, np.linalg.norm, lambda X, axis: np.sqrt(np.mean(X**2, axis)):
        for back in False, True:
            yield Explanation(f"standardise the columns of {name}", partial(scaled, spread, back))
