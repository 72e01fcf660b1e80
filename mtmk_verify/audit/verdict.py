"""What an audit returns, and what it needs of a problem."""

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from mtmk_verify.external.solvers import HangError, SolverError

Verdict = Literal["pass", "fail", "inconclusive", "declined"]
Fault = Literal["suboptimal", "malformed", "crash", "hang"]


@dataclass(frozen=True)
class Judgement:
    """The verdict on one answer, with the numbers it rests on."""

    verdict: Verdict
    reason: str
    fault: Fault | None = None
    objective: float | None = None  # of the answer, as we score it
    best_objective: float | None = None  # of our own answer
    lower_bound: float | None = None  # MTMK: the best dual value
    residual: float | None = None  # sparse KOS: the stationarity residual
    output: str = ""  # the end of what the solver printed


class Malformed(Exception):
    """An answer that cannot be scored."""


def numbers(value: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """`value` as a finite array of `shape`. Axes of length one may come and go, as they do in R's JSON."""
    try:
        if np.iscomplexobj(value):
            raise TypeError
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise Malformed(f"{name} is not an array of real numbers of shape {shape}.") from None
    if value is None or array.squeeze().shape != tuple(n for n in shape if n != 1):
        found = "is missing" if value is None else f"has shape {array.shape}"
        raise Malformed(f"{name} {found}; it must have shape {shape}.")
    if not np.isfinite(array).all():
        raise Malformed(f"{name} holds NaN or infinity.")
    return array.reshape(shape)


def quietly() -> warnings.catch_warnings:
    """Our fits need not warn: any point that they reach is a rival, and any dual value is a bound."""
    return warnings.catch_warnings(action="ignore")


class Case(ABC):
    """One problem of either model."""

    model: ClassVar[str]
    caveat: ClassVar[str | None] = None
    arguments: tuple[Any, ...]  # what a solver is called with

    @abstractmethod
    def read(self, answer: Any) -> Any:
        """The answer as arrays. Raises Malformed."""

    @abstractmethod
    def score(self, answer: Any, tol: float) -> Judgement:
        """The verdict on an answer that has been read."""

    @abstractmethod
    def best(self, answer: Any = None) -> Any:
        """Our own answer: the one that `answer` is compared with."""

    def is_fair(self) -> bool:
        """Whether every correct solver can be expected to pass. A search tries no other problems."""
        return True

    def judge(self, answer: Any, tol: float) -> Judgement:
        try:
            return self.score(self.read(answer), tol)
        except Malformed as error:
            return Judgement("fail", str(error), "malformed")


@dataclass(frozen=True)
class Trial:
    """A problem, what the solver answered, and the verdict. A search also names its kind and its regime."""

    case: Case
    answer: Any
    judgement: Judgement
    kind: str = ""
    regime: str = ""


def attempt(solver: Callable[..., Any], case: Case, tol: float) -> tuple[Any, Judgement]:
    """The solver's answer, if it gives one, and the verdict."""
    try:
        answer = solver(*case.arguments)
    except NotImplementedError as error:
        return None, Judgement("declined", "The solver declined this problem.", output=str(error))
    except SolverError as error:
        fault: Fault = "hang" if isinstance(error, HangError) else "crash"
        return None, Judgement("fail", str(error), fault, output=error.output)
    return answer, case.judge(answer, tol)


@dataclass(frozen=True)
class Audit:
    """The verdict on a solver or a saved answer. Only a pass is true, so `assert audit, str(audit)` works."""

    verdict: Verdict
    reason: str
    diagnosis: str | None
    tolerance: float
    trials: Sequence[Trial]  # all that were generated, without the steps of shrinking
    decisive: Trial | None  # the smallest failure, the first undecided problem, or the only problem
    seed: int | None = None
    saved: Path | None = None  # the folder that holds the decisive problem
    rerun: str | None = None  # the command that tries it again

    @property
    def declined(self) -> list[str]:
        """The regimes that the solver declined, such as "λ1+λ2" or "λ2 (3 of 12 problems)"."""
        tried = Counter(t.regime for t in self.trials if t.regime)
        refused = Counter(t.regime for t in self.trials if t.judgement.verdict == "declined")
        return [
            regime + f" ({refused[regime]} of {count} problems)" * (refused[regime] < count)
            for regime, count in tried.items()
            if refused[regime]
        ]

    @property
    def passed_kinds(self) -> list[str]:
        """The kinds of problem on which every answer passed."""
        answered = [t for t in self.trials if t.kind and t.judgement.verdict != "declined"]
        spoilt = {t.kind for t in answered if t.judgement.verdict != "pass"}
        return list(dict.fromkeys(t.kind for t in answered if t.kind not in spoilt))

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        trial = self.decisive
        lines = {
            self.verdict: self.reason,
            "Diagnosis": self.diagnosis,
            "Smallest failing problem" if self.verdict == "fail" and self.seed is not None else "Problem": (
                trial and f"{trial.case}" + f" ({trial.kind})" * bool(trial.kind)
            ),
            "Passed on": "; ".join(self.passed_kinds),
            "Declined": "; ".join(self.declined),
            "Note": self.trials[0].case.caveat,
            "Saved with our answer in": self.saved,
            "Run it again": self.rerun,
            "The solver's output": trial and trial.judgement.output and f"\n{trial.judgement.output.strip()}",
        }
        return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
