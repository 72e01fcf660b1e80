"""What an audit returns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mtmk_verify.audit.interface import Clue, Instance, Model
from mtmk_verify.audit.problems.families import Family
from mtmk_verify.audit.rule import Judgement, Ruling


@dataclass(frozen=True, eq=False)
class Trial:
    """A problem, what the solver answered, and the verdict."""

    case: Instance
    answer: Any
    judgement: Judgement
    family: Family | None = None  # where a search drew it from
    earlier: Sequence[Instance] = ()  # the calls before it that may matter

    @property
    def kind(self) -> str:
        return self.family.kind if self.family else ""

    @property
    def regime(self) -> str:
        return self.family.regime if self.family else ""

    @property
    def clue(self) -> Clue | None:
        """The answer as arrays, if it could be scored."""
        scored = self.judgement.objective is not None
        return Clue(self.case, self.case.read(self.case.table(self.answer))) if scored else None


@dataclass(frozen=True)
class Audit:
    """The verdict on a solver or a saved answer. Only a pass is true, so `assert audit, str(audit)` works.

    Attributes:
        verdict: "pass", "fail" or "inconclusive".
        reason: The evidence, in a sentence or two.
        diagnosis: The cause of a failure, if one fits the answers.
        model: What the answers were judged against.
        tolerance: How far above the optimum, relatively, a passing objective may be.
        trials: Every problem that was tried, without the steps of shrinking.
        decisive: The smallest failure, the first undecided problem, or the only problem.
        seed: What fixed the problems, if there was a search.
        left_out: How many drawn problems the solver never saw, for each reason.
        notes: What else a reader should know.
        saved: The folder that holds the decisive problem.
        rerun: The command that tries it again.
    """

    verdict: Ruling
    reason: str
    diagnosis: str | None
    model: Model
    tolerance: float
    trials: Sequence[Trial]
    decisive: Trial | None
    seed: int | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    saved: Path | None = None
    rerun: str | None = None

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

    @property
    def sizes(self) -> dict[str, tuple[int, int]]:
        """The least and the largest of each size, over the problems that passed."""
        passed = [t.case.sizes for t in self.trials if t.judgement.verdict == "pass"]
        seen = {
            name: [each[name] for each in passed if name in each] for name in (passed[0] if passed else ())
        }
        return {name: (min(values), max(values)) for name, values in seen.items()}

    @property
    def coverage(self) -> str | None:
        """The sizes that a search's pass covers, and how to widen them."""
        if not self or self.seed is None:
            return None
        ranges = ", ".join(
            f"{name} from {low} to {high}" if low < high else f"{name} = {low}"
            for name, (low, high) in self.sizes.items()
        )
        remedy = "--sizes widens the range" if self.model.supply.limits else "the model's strategies set them"
        return f"{ranges}. A pass says nothing of other sizes; {remedy}."

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        trial, searched = self.decisive, self.seed is not None
        lines = {
            self.verdict: self.reason,
            "Diagnosis": self.diagnosis,
            "Smallest failing problem" if self.verdict == "fail" and searched else "Problem": (
                trial and f"{trial.case}" + f" ({trial.kind})" * bool(trial.kind)
            ),
            f"Objective ({self.model.name})": self.model.objective,
            "Sizes covered": self.coverage,
            "Passed on": not self and "; ".join(self.passed_kinds),
            "Declined": "; ".join(self.declined),
            "Note": " ".join(self.notes),
            "Saved with our answer in": self.saved,
            "Run it again": self.rerun,
            "The solver's output": trial and trial.judgement.output and f"\n{trial.judgement.output.strip()}",
        }
        return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
