"""When an answer counts as solving another problem, and the search for a free number in that problem."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from scipy.optimize import minimize_scalar

from mtmk_verify.audit.interface import Clue, Explanation

FIT = 0.02  # the largest misfit of an explanation
CONTRAST = 10  # and the right problem must fit this many times worse
LEAST_COORDINATES = 3  # fewer numbers than this fit some explanation by chance
WITNESSES = 3  # the answers from which a free number is estimated; all the others then test it
USUAL = 0.5, 2  # tried as well, since a misfit can have a narrow valley
DISTINCT = 1.3  # the number is named only if it fits clearly worse when off by this factor


def explains(misfit: float, clue: Clue) -> bool:
    """Whether a wrong answer with this misfit solves the other problem."""
    return misfit <= min(FIT, clue.error / CONTRAST)


def least_misfit(misfit: Callable[[float], float], low: float, high: float) -> float:
    """The x in [low, high] that minimises a misfit: a step for each power of ten, then Brent's method."""
    grid = np.linspace(np.log10(low), np.log10(high), round(np.log10(high / low)) + 1)
    grid = np.union1d(grid, np.log10([x for x in USUAL if low < x < high]))
    k = int(np.argmin([misfit(10**x) for x in grid]))
    bounds, options = (grid[max(k - 1, 0)], grid[min(k + 1, len(grid) - 1)]), {"xatol": 1e-4, "maxiter": 20}
    found = minimize_scalar(lambda x: misfit(10**x), bounds=bounds, options=options)
    return float(10 ** min(found.x, grid[k], key=lambda x: misfit(10**x)))


def fitted(
    words: str, misfit: Callable[[Clue, float], float], clues: Sequence[Clue], low: float, high: float
) -> Iterator[Explanation]:
    """The explanation `words.format(x)`, at the x that these answers point to, if they point to one."""
    witnesses = clues[:WITNESSES]

    @cache
    def total(x: float) -> float:
        return float(np.log(sum(min(misfit(clue, x), 1e6) ** 2 for clue in witnesses) + 1e-30))

    if witnesses:
        best = least_misfit(total, low, high)
        # Two digits, or one, if they fit nearly as well.
        x = next(
            x
            for digits in (1, 2, 3, 17)
            if total(x := float(f"{best:.{digits}g}")) <= total(best) + 1 or abs(x / best - 1) < 1e-3
        )
        if min(total(x * DISTINCT), total(x / DISTINCT)) > total(x) + 2 * np.log(3):
            yield Explanation(words.format(f"{x:.3g}"), lambda clue: misfit(clue, x))
