"""Section C: seven models on three sets of six polynomial tasks, P(y = 1 | x) = sigmoid(f_t(x))."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray
from scipy.special import expit

from mtmk_verify.reproductions.inference import Conclusion, Interval, Reproduction, judge
from mtmk_verify.reproductions.models import L2, MODELS, POOL, TOL, PaperModel, TaskData
from mtmk_verify.solver.kernels import Polynomial
from mtmk_verify.solver.objective import Penalty

TASK_SETS = {  # Table 3: the coefficients of 1, X, ..., X⁵ in f_1 to f_6
    1: ((0, 1, 0, 1, 0, 0.1), (0, -1, 0, -1, 0, -0.1), (0, 1, 0, 0.1, 0, 1),
        (0, -1, 0, -0.1, 0, -1), (0, 0.1, 0, 1, 0, 1), (0, -0.1, 0, -1, 0, -1)),
    2: ((0, 0, 0, 1, 0, 0), (0, 0, 1, 0, 0, 0), (0, 1, 0, 0, 0, 0),
        (0, -0.1, 1, 0, 0, 0), (0, -1, 3, 0, 0, 0), (0, 0, 2, -1, 0, 0)),
    3: ((0, 5, 0, -1.25, 0, -1.25), (0, -1.25, 0, 1.25, 0, -2.5), (0, -1.25, 0, -1.25, 0, 6),
        (0, -5, 0, 1.25, 0, 1.25), (0, 1.25, 0, -1.25, 0, 2.5), (0, 1.25, 0, 1.25, 0, -6)),
}  # fmt: skip
NAMES = (*MODELS, "ORACLE")
NODES, WEIGHTS = np.polynomial.legendre.leggauss(64)  # the error is an integral over [−1, 1]
CHOICES = (
    "X is uniform on [−1, 1], where every kernel is at most 1 without rescaling. Each task has its own "
    "inputs, and a second sample of the same size for tuning.",
    "The true kernels are the polynomial ones whose degree appears in the task set. ORACLE gets those three, "
    "with an L2 penalty.",
    "Every model takes one penalty for all six tasks, as the appendix implies when it equates STSK and MTSK.",
    "The error is the mean over tasks of E(f̂ − f)², by quadrature. Intervals are 95% t intervals over "
    "replicates, and comparisons are paired, with no correction for their number.",
)


def truth(task_set: int, x: NDArray) -> NDArray:
    """The six true functions at `x`, one a row."""
    return polyval(x, np.transpose(TASK_SETS[task_set]))


def true_kernels(task_set: int) -> list[int]:
    degrees = np.flatnonzero(np.any(TASK_SETS[task_set], axis=0))
    return [POOL.index(Polynomial(int(degree), offset=0.0)) for degree in degrees]


def mean_square(curves: NDArray) -> NDArray:
    """E g(X)² for functions given at NODES (last axis), averaged over tasks (the axis before)."""
    return (curves**2 @ WEIGHTS / 2).mean(axis=-1)


@dataclass(frozen=True)
class SimulatedSet:
    task_set: int
    number: int
    samples: int
    seed: int


@dataclass(frozen=True)
class ReplicateFit:
    """One model's fit to one replicate."""

    replicate: SimulatedSet
    model: str
    penalty: Penalty
    objective: float
    gap: float
    curves: NDArray  # (tasks, NODES)
    selected: NDArray  # (tasks, POOL)

    @property
    def error(self) -> float:
        return float(mean_square(self.curves - truth(self.replicate.task_set, NODES)))

    @property
    def kernels(self) -> float:
        """The number of kernels that a task uses, on average."""
        return float(self.selected.sum(axis=1).mean())

    @property
    def true_found(self) -> float:
        """How many of them are true kernels of the task set."""
        return float(self.selected[:, true_kernels(self.replicate.task_set)].sum(axis=1).mean())

    @property
    def exact(self) -> float:
        """The share of tasks that use the true kernels of the task set and no others."""
        true = np.isin(np.arange(len(POOL)), true_kernels(self.replicate.task_set))
        return float((self.selected == true).all(axis=1).mean())


def plan(replicates: int, samples: int, seed: int) -> list[SimulatedSet]:
    return [SimulatedSet(task_set, i, samples, seed) for i in range(replicates) for task_set in TASK_SETS]


def draw(task_set: int, samples: int, rng: np.random.Generator) -> TaskData:
    inputs = [rng.uniform(-1, 1, (samples, 1)) for _ in TASK_SETS[task_set]]
    chances = [expit(truth(task_set, X[:, 0])[t]) for t, X in enumerate(inputs)]
    return TaskData(inputs, [np.where(rng.random(samples) < p, 1, -1) for p in chances])


def run_replicate(job: SimulatedSet) -> list[ReplicateFit]:
    rng = np.random.default_rng([job.seed, job.task_set, job.number])
    problem = draw(job.task_set, job.samples, rng).problem()
    tuning = [(problem, draw(job.task_set, job.samples, rng))]
    models = MODELS | {"ORACLE": PaperModel(L2, true_kernels(job.task_set))}
    fits = {name: model.fit(problem, tuning) for name, model in models.items()}
    nodes = [NODES[:, None]] * problem.n_tasks
    return [
        ReplicateFit(
            job, name, fit.penalty, fit.objective, fit.gap, np.array(fit.predict(nodes)), fit.selected
        )
        for name, fit in fits.items()
    ]


@dataclass(frozen=True)
class SimulationResults:
    outcomes: Sequence[ReplicateFit]  # in the order of `plan`

    @property
    def gap(self) -> float:
        return max(outcome.gap for outcome in self.outcomes)

    def values(self, measure: str, task_set: int, model: str) -> NDArray:
        """An attribute of ReplicateFit, for each replicate."""
        chosen = (o for o in self.outcomes if (o.replicate.task_set, o.model) == (task_set, model))
        return np.array([getattr(outcome, measure) for outcome in chosen])

    def interval(self, measure: str, task_set: int, model: str) -> Interval:
        return Interval.of(self.values(measure, task_set, model))

    def conclusions(self) -> list[Conclusion]:
        """What section C expects, claim by claim, in each task set."""
        return [c for by_set in zip(*map(self._conclusions, TASK_SETS)) for c in by_set]

    def _conclusions(self, task_set: int) -> list[Conclusion]:
        def exceeds(claim: str, measure: str, larger: str, smaller: str) -> Conclusion:
            lead = Interval.of(
                self.values(measure, task_set, larger) - self.values(measure, task_set, smaller)
            )
            return judge(claim, lead, f"{larger} less {smaller} is {lead:+.4f}", task_set)

        rival = min(MODELS, key=lambda model: self.interval("error", task_set, model).mean)
        return [
            *(
                exceeds(f"MTMK L1 has less error than {model}", "error", model, "MTMK L1")
                for model in ("STMK", "MTMK L2", "MTSK")
            ),
            exceeds("MTMK mix has less error than STMK", "error", "STMK", "MTMK mix"),
            exceeds("ORACLE has the least error", "error", rival, "ORACLE"),
            exceeds("MTMK L1 finds more true kernels than STMK", "true_found", "MTMK L1", "STMK"),
            exceeds("MTMK L1 uses fewer kernels than MTMK mix", "kernels", "MTMK mix", "MTMK L1"),
            self._sameness(task_set),
        ]

    def _sameness(self, task_set: int) -> Conclusion:
        """At one penalty, the two models' objectives must agree to the tolerance of their certificates."""
        alike = self.values("penalty", task_set, "STSK") == self.values("penalty", task_set, "MTSK")
        ratios = self.values("objective", task_set, "STSK") / self.values("objective", task_set, "MTSK")
        apart = np.abs(ratios[alike] - 1).max(initial=0)
        verdict: Reproduction = (
            "unresolved" if not alike.any() else "reproduced" if apart <= 2 * TOL else "contradicted"
        )
        evidence = (
            f"one penalty in {alike.sum()} of {len(alike)} replicates, objectives then {apart:.0e} apart"
        )
        return Conclusion("STSK is the same as MTSK", verdict, evidence, task_set)
