"""Intervals over replicates, and what they say about the paper's conclusions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

Reproduction = Literal["reproduced", "contradicted", "unresolved"]


@dataclass(frozen=True)
class Interval:
    """A mean over replicates with its 95% Student t interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, replicates: ArrayLike) -> "Interval":
        values = np.asarray(replicates, dtype=float)
        half = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
        return cls(float(values.mean()), float(values.mean() - half), float(values.mean() + half))

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} ± {self.high - self.mean:{spec.lstrip('+')}}"


@dataclass(frozen=True)
class Conclusion:
    claim: str
    verdict: Reproduction
    evidence: str
    task_set: int | None = None


def judge(claim: str, advantage: Interval, evidence: str, task_set: int | None = None) -> Conclusion:
    """The verdict on a claim that `advantage`, a paired difference, is positive."""
    verdict: Reproduction = (
        "reproduced" if advantage.low > 0 else "contradicted" if advantage.high < 0 else "unresolved"
    )
    return Conclusion(claim, verdict, evidence, task_set)
