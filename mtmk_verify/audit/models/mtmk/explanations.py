"""The problems that a wrong MTMK solver may be solving instead. `alterations` has those of every model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy.optimize import lsq_linear

from mtmk_verify.audit import alterations
from mtmk_verify.audit.fitting import fitted
from mtmk_verify.audit.interface import Clue, Explanation
from mtmk_verify.audit.models.mtmk.instance import MOST_NUMBERS, MTMKInstance
from mtmk_verify.audit.models.mtmk.reading import Reading
from mtmk_verify.solver.objective import shrink
from mtmk_verify.solver.problem import Problem

Change = Callable[[Reading], Reading]
KINK = 1e-3  # margins this near to 1 are at the hinge's kink
BATCHES = 16, 32, 50, 64, 100, 128, 200, 256, 500, 512


def case_of(clue: Clue) -> MTMKInstance:
    return cast(MTMKInstance, clue.case)


def reading(clue: Clue) -> Reading:
    return case_of(clue).reading(clue.unknowns["alpha"])


def optimum(clue: Clue) -> np.ndarray:
    """Our β for the right problem."""
    return case_of(clue).problem.design(orthogonal=True).beta(case_of(clue).reference.coef)


def _tasks(r: Reading) -> np.ndarray:
    """The task of each coordinate."""
    return np.arange(len(r.design.tasks)).repeat([task.width for task in r.design.tasks])


def _sizes(r: Reading) -> np.ndarray:
    """n_t for each coordinate."""
    return np.array([task.n for task in r.design.tasks])[_tasks(r)]


def _loss_weight(r: Reading, weight: float | np.ndarray) -> Reading:
    return r.altered(weight=weight * np.ones_like(r.design.y))


def _balanced(r: Reading) -> Reading:
    counts = [np.where(y > 0, np.sum(y > 0), np.sum(y < 0)) for y in r.design.labels]
    return _loss_weight(r, 0.5 / np.concatenate(counts))


def _by_task(r: Reading) -> Reading:
    d, T = r.design, len(r.design.tasks)
    split = r.altered(kernel=d.kernel + d.n_kernels * _tasks(r), n_kernels=d.n_kernels * T)
    return replace(split, lambdas=np.tile(r.lambdas, T))


def _by_rank(cutoff: float, r: Reading) -> np.ndarray:
    """The size of each group, for a solver that drops eigenvalues below `cutoff` times the largest."""
    d, block = r.design, _by_task(r)
    return d.sums(1.0 * (d.spectrum > cutoff * 4 * block.curvature()[block.design.kernel]))


def _weighted(size: Callable[[Reading], np.ndarray | int], both: bool, r: Reading) -> Reading:
    weight = np.sqrt(size(r))
    return r.times(weight if both else 1, weight, 1)


def _intercept(shared: bool, r: Reading) -> Reading:
    """With the best intercepts for this β, by Newton's method with a bounded step."""
    d = r.design
    task = np.arange(len(d.tasks)).repeat([each.n for each in d.tasks]) * (not shared)
    margins, b = r.margins(), np.zeros(len(d.tasks))
    for _ in range(20):
        p = r.slope(margins + d.y * b[task])
        slope, curvature = (np.bincount(task, d.weight * x, len(b)) for x in (d.y * p, p * (1 - p)))
        b += (slope / (curvature + 1e-12)).clip(-1, 1)
    return replace(r, offset=b[task])


def _hinge(r: Reading) -> Reading:
    """Rows at the kink may take any slope from 0 to 1. They get those that balance the penalty best."""
    d, margins, (a, b, c) = r.design, r.margins(), r.lambdas
    slopes, free = 1.0 * (margins < 1 - KINK), np.flatnonzero(np.abs(margins - 1) <= KINK)
    norms, empirical = d.norms(r.beta), d.norms(np.sqrt(d.spectrum) * r.beta)
    used = (norms > 1e-5 * norms.max())[d.kernel]
    if free.size and used.any():
        push = r.beta * ((a / empirical)[d.kernel] * d.spectrum + (b / norms + 2 * c)[d.kernel])
        columns = np.array([d.adjoint(d.weight * d.y * (np.arange(len(d.y)) == i)) for i in free]).T
        lacking = (push - d.adjoint(d.weight * d.y * slopes))[used]
        unit = np.abs(push[used]).max()
        slopes[free] = lsq_linear(columns[used] / unit, lacking / unit, (0, 1), method="bvls").x
    return replace(r, slope=lambda _: slopes)


def _with_slope(slope: Callable[[np.ndarray], np.ndarray], times: float, r: Reading) -> Reading:
    return replace(r, slope=lambda margin: times * slope(margin))


def _unused_excused(r: Reading) -> Reading:
    return replace(r, excused=r.design.norms(r.beta) == 0)


_GROUP_SIZES: list[Callable[[Reading], np.ndarray | int]] = [
    lambda r: len(r.design.y),
    lambda r: len(r.design.tasks),
    *(partial(_by_rank, cutoff) for cutoff in (0, 1e-12, 1e-10, 1e-8)),
]
_LOSSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "squared": lambda margin: 1 - margin,
    "squared hinge": lambda margin: np.maximum(1 - margin, 0),
    "exponential": lambda margin: np.exp(-margin),
}
_KEPT_ROWS = [count for B in BATCHES for count in (partial(min, B), partial(lambda B, n: n // B * B, B))]
_CHANGES: dict[str, Sequence[Change]] = {  # the words follow "It seems to"
    "flip the labels, or the sign of f": [lambda r: r.altered(y=-r.design.y)],
    "use a summed loss, where each task's loss should be a mean over its rows": [
        lambda r: _loss_weight(r, 1)
    ],
    "take one mean of the loss over the rows of all tasks, where the tasks' means should be added": [
        lambda r: _loss_weight(r, 1 / len(r.design.y))
    ],
    "take the mean over all tasks of their losses, where they should be added": [
        lambda r: _loss_weight(r, r.design.weight / len(r.design.tasks))
    ],
    "weight the rows so that the two classes balance": [_balanced],
    "fit an intercept, which this model lacks (--model mtmk-intercept has one for each task)": [
        partial(_intercept, shared) for shared in (False, True)
    ],
    **{
        f"use the {name} loss in place of the logistic": [
            partial(_with_slope, slope, times) for times in (1, 2)
        ]
        for name, slope in _LOSSES.items()
    },
    "use the hinge loss in place of the logistic": [_hinge],
    "form groups for each task, where a kernel's group should span all tasks": [_by_task],
    "use W for W² in the λ1 term (α'Kα for α'K²α), as the appendix prints it after (B.2)": [
        lambda r: r.altered(spectrum=1 / _sizes(r))
    ],
    "leave 1/n out of the λ1 term": [lambda r: r.altered(spectrum=r.design.spectrum * _sizes(r))],
    "use weights by group size: its square root multiplies a kernel's penalty": [
        partial(_weighted, size, both) for size in _GROUP_SIZES for both in (False, True)
    ],
}


def _changed(change: Change, clue: Clue) -> float:
    return change(reading(clue)).misfit()


def _times_labels(clue: Clue) -> float:
    case = case_of(clue)
    return case.reading([a * y for a, y in zip(clue.unknowns["alpha"], case.problem.labels)]).misfit()


def _stuck(clue: Clue) -> float:
    r = reading(clue)
    d, (a, b, _) = r.design, r.lambdas
    below = d.norms(shrink(d, r.pull(), a[0])) < b
    return replace(r, excused=below & (d.norms(optimum(clue)) == 0)).misfit()


def _normalised_inside(scale: Callable[[np.ndarray], float], clue: Clue) -> float:
    """The solver divides each kernel by its scale, and converts its coefficients back."""
    grams = case_of(clue).grams
    scales = [np.array([scale(K) or 1 for K in task]) for task in grams]
    alpha = [a * s[:, None] for a, s in zip(clue.unknowns["alpha"], scales)]
    divided = [[K / each for K, each in zip(task, s)] for task, s in zip(grams, scales)]
    return Clue(clue.case, {"alpha": alpha}).misfit(grams=divided)


def _first_rows(count: Callable[[int], int], clue: Clue) -> float:
    """The loss, and perhaps the empirical norm, sees only the first `count(n)` of a task's n rows."""
    case, r = case_of(clue), reading(clue)
    kept = [np.arange(n) < (count(n) or n) for n in case.problem.sizes]
    if all(rows.all() for rows in kept):
        return clue.error
    weights = (
        np.concatenate([rows / len(rows) for rows in kept]),
        np.concatenate([rows / rows.sum() for rows in kept]),
    )
    readings = [_loss_weight(r, weight) for weight in weights]
    if case.penalty.lambda1 and case.bulk <= MOST_NUMBERS:
        shorter = Problem(case.grams, case.problem.labels, weights=kept)
        readings.append(Reading.of(shorter, [*case.parameters.values()], clue.unknowns["alpha"]))
    return min(each.misfit() for each in readings)


def _more_ridge(clue: Clue, extra: float) -> float:
    return clue.misfit(lambda3=clue.case.values["lambda3"] + extra)


def _rescaled(clue: Clue, scale: float) -> float:
    r = reading(clue)
    return replace(r, beta=r.beta / scale).misfit()


def explain(wrong: Sequence[Clue]) -> Iterator[Explanation]:
    """Each explanation to try, with any free number at the value that these answers suggest."""
    for words, changes in _CHANGES.items():
        yield from (Explanation(words, partial(_changed, change)) for change in changes)
    yield Explanation("return α_i y_i in place of α_i, as support vector machines do", _times_labels)
    yield Explanation(
        "keep kernels that are below the threshold: it stopped early, or has the misprint d = γ for d = −γ",
        _stuck,
    )
    words = "leave out the last rows of a long task, as when a batch is dropped or the rows are capped"
    yield from (Explanation(words, partial(_first_rows, count)) for count in _KEPT_ROWS)
    for scale in alterations.SCALES:
        yield Explanation(alterations.NORMALISED, partial(_normalised_inside, scale))
    yield from fitted("return the right coefficients times {}", _rescaled, wrong, *alterations.FACTORS)
    yield from fitted("add a ridge term, as if λ3 were larger by {}", _more_ridge, wrong, 1e-10, 1)
    yield Explanation(
        "leave out kernels that the optimum uses: its answer is optimal for the others. A screening rule "
        "with no check afterwards does that, and so does a capped or stale working set",
        partial(_changed, _unused_excused),
        vague=True,
    )
