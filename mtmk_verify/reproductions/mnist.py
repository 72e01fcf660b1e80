"""Section D: ten one-against-rest tasks on MNIST, scored by AUROC under 5-fold cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from mtmk_verify.estimators.selection import deal_folds
from mtmk_verify.reproductions.inference import Conclusion, Interval, judge
from mtmk_verify.reproductions.models import MODELS, TaskData

TASKS, PER_CLASS, FOLDS, INNER_FOLDS = 10, 100, 5, 3
SLACK = 0.005  # the paper reports one draw, with no interval
PAPER = {  # Table 4, tasks 1 to 10
    "LR": (0.9903, 0.9975, 0.9582, 0.9464, 0.9726, 0.9613, 0.9868, 0.9740, 0.9556, 0.8947),
    "SVM": (0.9934, 0.9973, 0.9582, 0.9585, 0.9685, 0.9790, 0.9886, 0.9713, 0.9685, 0.8224),
    "MTSK": (0.9908, 0.9975, 0.9588, 0.9475, 0.9698, 0.9631, 0.9826, 0.9729, 0.9539, 0.8953),
    "STMK": (0.9934, 0.9954, 0.9784, 0.9595, 0.9895, 0.9736, 0.9987, 0.9909, 0.9492, 0.9678),
    "MTMK L1": (0.9934, 0.9960, 0.9801, 0.9573, 0.9878, 0.9752, 0.9987, 0.9903, 0.9527, 0.9684),
}
PAPER_MEAN = {"LR": 0.9637, "SVM": 0.9605, "MTSK": 0.9632, "STMK": 0.9796, "MTMK L1": 0.9800}
RIVALS = ("STMK", "MTSK", "SVM", "LR")
BASELINES = {
    "LR": [LogisticRegression(C=C, max_iter=1000) for C in (1, 10, 100, 1000)],
    "SVM": [SVC(C=C, gamma=gamma) for C in (1, 10, 100) for gamma in (0.5, 1, 2, 4)],
}
CHOICES = (
    "Each draw takes 200 images of each digit. A task has 100 of its own digit and 100 spread evenly over "
    "the other nine, and no image is in two tasks. The paper's task k is read as the digit k − 1.",
    "Each image is scaled to unit length. Every kernel is then at most 1 without rescaling, and MTSK's "
    "exp(−|x − y|²) has a useful width; on pixels in [0, 1] its Gram matrix is nearly the identity.",
    f"Tuning uses {INNER_FOLDS}-fold cross-validation inside each training fold. Every model takes one "
    "setting for all ten tasks.",
    "LR is scikit-learn's logistic regression with C from 1 to 1,000. SVM is its Gaussian-kernel SVC with C "
    "from 1 to 100 and γ from 0.5 to 4. Both are tuned by AUROC.",
    "Intervals are 95% t intervals over draws from one set of images, so they speak of that set.",
)


@dataclass(frozen=True)
class OuterFold:
    """One outer fold of one draw."""

    training: TaskData
    test: TaskData
    seed: tuple[int, ...]


@dataclass(frozen=True)
class FoldScore:
    auroc: dict[str, list[float]]  # for each model, of each task
    gap: float  # the largest relative duality gap of the fits scored


def draw_tasks(digits: NDArray, rng: np.random.Generator) -> list[NDArray]:
    """The rows of each task, its positives first."""
    chosen = np.array([rng.permutation(np.flatnonzero(digits == d))[: 2 * PER_CLASS] for d in range(TASKS)])
    turn = np.arange(PER_CLASS)
    others = 1 + turn % (TASKS - 1)
    return [
        np.r_[chosen[t, :PER_CLASS], chosen[(t + others) % TASKS, PER_CLASS + turn]] for t in range(TASKS)
    ]


def _folds(sample: TaskData, count: int, rng: np.random.Generator) -> Iterator[tuple[TaskData, TaskData]]:
    numbers = [deal_folds(y, count, rng) for y in sample.labels]
    for k in range(count):
        yield sample.take([n != k for n in numbers]), sample.take([n == k for n in numbers])


def plan(images: NDArray, digits: NDArray, draws: int, seed: int) -> Iterator[OuterFold]:
    for draw in range(draws):
        rng = np.random.default_rng([seed, draw])
        rows = draw_tasks(digits, rng)
        sample = TaskData(
            [normalize(images[r].astype(float)) for r in rows],
            [np.where(digits[r] == t, 1, -1) for t, r in enumerate(rows)],
        )
        for k, (training, test) in enumerate(_folds(sample, FOLDS, rng)):
            yield OuterFold(training, test, (seed, draw, k + 1))


def _aurocs(test: TaskData, decisions: Sequence[NDArray]) -> list[float]:
    return [float(roc_auc_score(y, f)) for y, f in zip(test.labels, decisions)]


def _baseline(estimator: BaseEstimator, training: TaskData, test: TaskData) -> list[float]:
    tasks = zip(training.inputs, training.labels, test.inputs)
    return _aurocs(test, [clone(estimator).fit(X, y).decision_function(new) for X, y, new in tasks])


def run_fold(fold: OuterFold) -> FoldScore:
    inner = list(_folds(fold.training, INNER_FOLDS, np.random.default_rng(fold.seed)))
    auroc = {}
    for name, grid in BASELINES.items():
        best = max(grid, key=lambda estimator: np.mean([_baseline(estimator, *pair) for pair in inner]))
        auroc[name] = _baseline(best, fold.training, fold.test)
    problem, tuning = fold.training.problem(), [(part.problem(), held_out) for part, held_out in inner]
    fits = {name: MODELS[name].fit(problem, tuning) for name in PAPER if name in MODELS}
    auroc |= {name: _aurocs(fold.test, fit.predict(fold.test.inputs)) for name, fit in fits.items()}
    return FoldScore(auroc, max(fit.gap for fit in fits.values()))


@dataclass(frozen=True)
class MnistResults:
    auroc: dict[str, NDArray]  # for each model, shape (draws, tasks): means over the folds
    gap: float

    @classmethod
    def gather(cls, scores: Sequence[FoldScore]) -> "MnistResults":
        """From the scores of the folds, in the order of `plan`."""
        auroc = {name: np.reshape([s.auroc[name] for s in scores], (-1, FOLDS, TASKS)) for name in PAPER}
        return cls({name: a.mean(axis=1) for name, a in auroc.items()}, max(s.gap for s in scores))

    def mean(self, model: str) -> Interval:
        return Interval.of(self.auroc[model].mean(axis=1))

    def lead(self, rival: str) -> Interval:
        """MTMK L1's mean AUROC less the rival's, paired by draw."""
        return Interval.of((self.auroc["MTMK L1"] - self.auroc[rival]).mean(axis=1))

    def conclusions(self) -> list[Conclusion]:
        ours, printed = self.mean("MTMK L1"), PAPER_MEAN["MTMK L1"]
        level = judge(
            f"MTMK L1 reaches a mean AUROC within {SLACK} of {printed:.4f}, or better",
            Interval.of(self.auroc["MTMK L1"].mean(axis=1) - (printed - SLACK)),
            f"ours is {ours:.4f}",
        )
        return [level] + [
            judge(
                f"MTMK L1 beats {rival}",
                self.lead(rival),
                f"its lead is {self.lead(rival):+.4f}; in Table 4, {printed - PAPER_MEAN[rival]:+.4f}",
            )
            for rival in RIVALS
        ]
