"""Multi-task multi-kernel problems: each kind of data in each regime of the penalty.

There are T tasks with up to n rows each, and M kernels. A smaller problem is a corner of a larger one with
the same seed, so shrinking takes away tasks, kernels and rows and keeps the rest.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mtmk_verify.audit.problems import kernel_data as data
from mtmk_verify.audit.problems import task_files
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
from mtmk_verify.audit.problems.kernel_data import Labelled, TaskPlan
from mtmk_verify.errors import require_memory
from mtmk_verify.solver.certificate import zero_threshold
from mtmk_verify.solver.problem import Problem

LAMBDAS = "lambda1", "lambda2", "lambda3"
REGIMES = {
    "λ2": (0, 1, 0),
    "λ3": (0, 0, 1),
    "λ2+λ3": (0, 1, 1),
    "λ1+λ2": (1, 1, 0),
    "λ1+λ3": (1, 0, 1),
    "λ1+λ2+λ3": (1, 1, 1),
}
LIMITS = {"n": 555, "M": 40, "T": 21, "rank": 140}  # past the usual thresholds, and no multiple of a batch
SYMBOLS = (
    "There are T tasks and M kernels. Task t has up to n rows i, with labels y_ti of ±1. K_mt is the Gram "
    "matrix of kernel m on task t, and rank is the highest rank of these. The answer α gives the functions "
    "f_mt = K_mt α_mt. Their norms are |f_m|_n² = Σ_t mean_i f_mti² and |f_m|_H² = Σ_t α_mt' K_mt α_mt, and "
    "the λs weigh them."
)
SMALL = {"T": (1, 4), "M": (1, 4), "n": (4, 18)}
STRENGTHS = 0.5, 0.3, 0.15, 0.07
SHARES = dict(zip(REGIMES, (1, 0.45, 1, 0.25, 0.15, 0.6)))  # of a limit, so that sizes below it occur too


def _equal(n: int, task: int) -> int:
    """Most kinds have equal tasks, so that a solver that fails or declines unequal ones is still tested."""
    return n


@dataclass(frozen=True)
class TaskKind:
    task: Callable[[TaskPlan], Labelled]
    ranges: Ranges = field(default_factory=dict)  # where they differ from SMALL
    floors: Extent = field(default_factory=dict)  # the sizes below which it is no longer of this kind
    rows: Callable[[int, int], int] = _equal
    root_scale: float = 1.0  # λ2 and √λ3 are in proportion to this size of the features
    weaken: Sequence[float] = (1, 1, 1)  # multiplies each λ
    threshold: Sequence[float] = ()  # if given, λ2 is one of these shares of the λ2 that gives zero
    grows: str | None = None  # the size that goes up to its limit
    regimes: Sequence[str] = tuple(REGIMES)
    weight: float = 0.5
    plain: bool = False
    demanding: bool = False


_WITH_LAMBDA1, _WITH_LAMBDA2 = ([name for name in REGIMES if term in name] for term in ("λ1", "λ2"))
_ONE, _FEW, _SEVERAL = (1, 1), (1, 2), (2, 4)
KINDS = {
    # A regime is dropped if the solver declines the first three.
    "one task, one kernel": TaskKind(data.full_rank, {"T": _ONE, "M": _ONE}, plain=True),
    "one task": TaskKind(data.full_rank, {"T": _ONE, "M": _SEVERAL}, plain=True),
    "equal tasks": TaskKind(data.full_rank, {"T": _SEVERAL}, weight=1, plain=True),
    "unequal tasks": TaskKind(
        data.full_rank,
        {"T": _SEVERAL},
        rows=lambda n, t: (n, 2 * n + 1, 2 + n // 4)[t % 3],
        weight=1,
        plain=True,
    ),
    "a weak penalty": TaskKind(data.full_rank, weaken=(0.05, 0.05, 0.05), plain=True),
    "a strong λ1": TaskKind(data.full_rank, weaken=(3, 0.2, 0.2), regimes=_WITH_LAMBDA1, plain=True),
    "small kernels": TaskKind(
        partial(data.small, 4e-5),
        {"T": _FEW, "n": (6, 12)},
        root_scale=6e-3,
        weaken=(0.2, 1.1, 0.2),
        weight=1,
        plain=True,
    ),
    # Interior-point solvers lose digits on these unless λ3 is in use.
    "tiny kernels": TaskKind(
        partial(data.small, 1e-6), root_scale=1e-3, weaken=(1, 0.2, 0.1), regimes=("λ3", "λ2+λ3"), plain=True
    ),
    "a kernel that enters and must leave": TaskKind(
        data.displaced, {"M": _SEVERAL}, {"M": 2}, regimes=_WITH_LAMBDA2, weight=1, plain=True
    ),
    "a kernel that helps only beside another": TaskKind(
        data.suppressor,
        {"T": (1, 3), "M": (2, 9), "n": (12, 24)},
        {"M": 2, "n": 4},
        weaken=(0.2, 1, 0.2),
        threshold=(0.75, 0.65, 0.55),
        regimes=_WITH_LAMBDA2,
        weight=1,
    ),
    "λ2 near the zero threshold": TaskKind(
        data.full_rank, threshold=(1.0, 0.9, 0.99, 1.1, 0.95), regimes=_WITH_LAMBDA2, weight=1
    ),
    AGAIN: TaskKind(data.full_rank, {"T": _FEW, "M": (4, 5), "n": (10, 18)}, {"M": 2, "n": 4}, plain=True),
    "low rank": TaskKind(data.low_rank),
    "nearly collinear kernels": TaskKind(data.collinear, {"M": _SEVERAL, "n": (8, 36)}, {"M": 2}),
    "nearly equal kernels": TaskKind(
        data.nearly_equal,
        {"T": _FEW, "M": (2, 3), "n": (8, 16)},
        {"M": 2},
        root_scale=2 * data.DIFFERENCE**0.5,
        regimes=("λ2", "λ2+λ3", "λ1+λ2"),
    ),
    "zero, constant or copied kernels": TaskKind(data.degenerate, {"M": (4, 5)}),
    "tasks that share kernels": TaskKind(data.shared, {"T": _SEVERAL, "M": _SEVERAL}, {"T": 2}),
    "a task with one class or one row": TaskKind(data.one_class),
    "a rare class, in sorted rows": TaskKind(data.rare_class, {"T": _FEW, "M": _FEW, "n": (40, 48)}),
    "scales 1e12 apart": TaskKind(data.scaled, {"M": _SEVERAL}, {"M": 2}, root_scale=1e3),
    "wide, uncentred features": TaskKind(data.wide, root_scale=2),
    "separable, tiny λ": TaskKind(data.separable, weaken=(0.01, 0.01, 0.01)),
    "an outlier on the wrong side": TaskKind(
        data.outlier, {"T": _ONE, "M": _FEW, "n": (110, 125)}, regimes=("λ2", "λ3", "λ1+λ2+λ3")
    ),
    "smooth kernels, noisy labels, tiny λ": TaskKind(
        data.smooth,
        {"T": _ONE, "M": _FEW, "n": (24, 32)},
        weaken=(0.01, 2e-2, 1e-3),
        regimes=("λ2", "λ3", "λ2+λ3"),
        demanding=True,
    ),
    "nearly equal points with opposite labels": TaskKind(
        data.twins,
        {"T": _ONE, "M": _ONE, "n": (8, 16)},
        root_scale=data.TWIN_SCALE**0.5,
        weaken=(0, 3e-3, 4e-5),
        regimes=("λ2", "λ3"),
        weight=1,
        demanding=True,
    ),
    "many kernels": TaskKind(
        data.additive, {"T": _ONE, "n": (50, 60)}, weaken=(0.3, 0.4, 1), grows="M", demanding=True
    ),
    "many tasks": TaskKind(data.full_rank, {"M": (2, 3), "n": (6, 10)}, grows="T", demanding=True),
    "many rows": TaskKind(data.drifting, {"T": _ONE, "M": _ONE}, grows="n", demanding=True),
    "high rank": TaskKind(data.full_rank, {"T": _ONE, "M": _FEW}, grows="rank", demanding=True),
    "large in every way": TaskKind(
        data.additive,
        {"T": (5, 6), "M": (9, 11), "n": (66, 75)},
        rows=lambda n, t: n - 7 * t % (1 + n // 2),
        regimes=("λ2", "λ1+λ2+λ3"),
        demanding=True,
    ),
}


def _problems(name: str, regime: str, seed: int, sizes: Extent) -> list[Values]:
    kind, rng = KINDS[name], np.random.default_rng(seed)
    strengths, share = rng.choice(STRENGTHS, 3), rng.choice(kind.threshold or [0])

    def tasks(seed: int) -> tuple[list[list[np.ndarray]], list[np.ndarray]]:
        made = [kind.task(TaskPlan(seed, t, kind.rows(sizes["n"], t), sizes["M"])) for t in range(sizes["T"])]
        return [grams for grams, _ in made], [y for _, y in made]

    grams, labels = tasks(seed)
    # λ1 = √T/2 gives zero, and so does about this λ2 where the labels are noise.
    typical = kind.root_scale * np.sqrt(sum(1 / len(y) for y in labels)) / 2
    units = np.array([np.sqrt(len(labels)) / 4, typical, typical**2 / 2])
    lambdas = [short(value) for value in units * strengths * kind.weaken * REGIMES[regime]]
    if share:
        lambdas[1] = float(share * zero_threshold(Problem(grams, labels), lambdas[0]))
    problem = {"grams": grams, "labels": labels, **dict(zip(LAMBDAS, lambdas))}
    return list(_again(problem, *tasks(seed + 1))) if name == AGAIN else [problem]


def _again(
    problem: Values, other_grams: list[list[np.ndarray]], other_labels: list[np.ndarray]
) -> Iterator[Values]:
    """Calls that each differ from the one before in one thing, as in a grid search or a permutation test."""
    grams, labels = problem["grams"], problem["labels"]
    steps: list[Values] = [{}]
    if problem["lambda2"]:  # from few kernels in use to many, and back
        top = zero_threshold(Problem(grams, labels), problem["lambda1"])
        steps = [{"lambda2": short(share * top)} for share in (0.9, 0.1, 0.5)]
    steps += [{name: short(problem[name] / 5)} for name in ("lambda1", "lambda3") if problem[name]]
    ideal = 0.5 * grams[-1][-1] + 0.5 * grams[-1][-1][0, 0] * np.outer(labels[-1], labels[-1])
    steps += [
        {"grams": [*grams[:-1], [*grams[-1][:-1], ideal]]},  # its diagonal is unchanged
        {"labels": [np.roll(y, 1) for y in labels]},
        {"grams": other_grams, "labels": other_labels},
    ]
    for step in steps:
        yield (problem := {**problem, **step})


def _families(extend: Callable[[Values, int], Values], limits: Extent) -> list[Family]:
    require_memory(80 * limits["n"] ** 2, f"Problems of {limits['n']:,} rows", "Ask for smaller --sizes.")
    require_memory(
        4e5 * max(limits["M"], limits["T"]), "So many kernels or tasks", "Ask for smaller --sizes."
    )

    def build(name: str, regime: str, seed: int, sizes: Extent) -> list[Values]:
        return [extend(problem, seed) for problem in _problems(name, regime, seed, sizes)]

    families = []
    for name, kind in KINDS.items():
        floors = {"T": 1, "M": 1, "n": 2, **kind.floors}
        for regime in kind.regimes:
            ranges = {**SMALL, **kind.ranges}
            if kind.grows:
                size = max(round(SHARES[regime] * limits[kind.grows]), min(limits[kind.grows], 2))
                ranges["n" if kind.grows == "rank" else kind.grows] = size, size
            if allowed := within(ranges, limits, floors):
                draw = sized(partial(build, name, regime), allowed, floors)
                families.append(Family(name, regime, draw, kind.weight, kind.plain, kind.demanding))
    return families


def supply(extend: Callable[[Values, int], Values] = lambda problem, seed: problem) -> Supply:
    """The problems of MTMK and its variants. `extend(problem, seed)` adds any further arguments."""
    defaults = dict.fromkeys(LAMBDAS, 0.0)
    return Supply(partial(_families, extend), task_files.conform, _measure, LIMITS, defaults, SYMBOLS)


def _measure(values: Values) -> Extent:
    return extent(Problem(values["grams"], values["labels"]))


def extent(problem: Problem) -> Extent:
    """The most rows of any task, M, T and the highest rank of any Gram matrix."""
    rank = max(max(task.ranks) for task in problem.design().tasks)
    return {"T": problem.n_tasks, "M": problem.n_kernels, "n": max(problem.sizes), "rank": rank}
