"""The likely cause of wrong answers. An explanation is given only if the answers solve its problem."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mtmk_verify.audit import alterations
from mtmk_verify.audit.fitting import CONTRAST, FIT, LEAST_COORDINATES, explains
from mtmk_verify.audit.interface import Clue, Explanation, Model
from mtmk_verify.audit.verdict import Trial

MOST_CLUES = 20  # of the wrong answers, and again of the right ones
AMPLE = 8  # among answers with this many non-zero numbers, those to small problems are examined first
EXCUSED = 0.1  # a solver may be inexact on this share of the problems
ROUGH_CONTRAST, ROUGH_EXCUSED, ROUGH_SIZES = (
    5,
    0.25,
    3,
)  # a rough factor must hold on problems of several sizes
Test = Callable[[float, Clue], bool]  # of a misfit


@np.errstate(all="ignore")  # absurd answers get a misfit of NaN, which fits nothing
def diagnose(model: Model, trials: Sequence[Trial]) -> str | None:
    """A sentence on what the solver seems to do, from trials of which some failed."""
    suboptimal = [t for t in trials if t.judgement.fault == "suboptimal"]
    if not suboptimal or 2 * len(suboptimal) < sum(t.judgement.fault == "infeasible" for t in trials):
        return None
    wrong = _clues(suboptimal)
    right = _clues([t for t in trials if t.judgement.verdict == "pass"])
    # Zero solves every problem with a large enough penalty, so it tells nothing.
    telling = [clue for clue in wrong if clue.coordinates]
    telling.sort(key=lambda clue: (-min(clue.coordinates, AMPLE), clue.case.bulk))
    if sum(clue.coordinates for clue in telling) >= LEAST_COORDINATES:
        own = list(model.explain(telling))
        wrong = [*telling, *(clue for clue in wrong if not clue.coordinates)]
        tiers: list[Iterable[Explanation]] = [
            [*(each for each in own if not each.vague), *alterations.usual(telling)],
            alterations.rarer(telling),
            (each for each in own if each.vague),
        ]
        for tier in tiers:
            if sentence := _best(tier, wrong, right, explains, EXCUSED):
                return sentence
        # A solver may have a wrong factor and a loose stopping rule as well.
        if len({str(clue.case.sizes) for clue in telling}) >= ROUGH_SIZES:
            rough = alterations.factors(
                telling, "have {} off by a factor of about {}, and to be inexact as well"
            )
            if sentence := _best(rough, wrong, right, _explains_most, ROUGH_EXCUSED):
                return sentence
    return model.observe(wrong)


def _clues(trials: Sequence[Trial]) -> list[Clue]:
    """A spread of the answers, to well-conditioned problems if there are any."""
    chosen = [t for t in trials if t.family and t.family.plain] or trials
    return [clue for trial in chosen[:: 1 + (len(chosen) - 1) // MOST_CLUES or 1] if (clue := trial.clue)]


def _best(
    explanations: Iterable[Explanation],
    wrong: Sequence[Clue],
    right: Sequence[Clue],
    fits: Test,
    excused: float,
) -> str | None:
    """The explanation that fits, with any that fit about as well."""
    misfits: dict[str, float] = {}
    for each in explanations:
        found = _nearly_all(each.misfit, wrong, fits, excused)
        if found and _nearly_all(each.misfit, right, _consistent, EXCUSED) is not None:
            misfits[each.words] = min(float(np.mean(found)), misfits.get(each.words, np.inf))
    if not misfits:
        return None
    close = CONTRAST / 2 * min(misfits.values()) + FIT / 20
    first, *rest = [words for words, misfit in misfits.items() if misfit <= close]
    return f"It seems to {first}." + "".join(
        f" It would answer the same if it were to {w}." for w in rest[:3]
    )


def _explains_most(misfit: float, clue: Clue) -> bool:
    return misfit <= min(clue.error, 1) / ROUGH_CONTRAST


def _consistent(misfit: float, clue: Clue) -> bool:
    """An answer that passed must be about as good for the other problem."""
    return misfit <= 2 * max(FIT, clue.error)


def _nearly_all(
    misfit: Callable[[Clue], float], clues: Sequence[Clue], fits: Test, excused: float
) -> list[float] | None:
    """The misfits that fit, or None as soon as too many do not."""
    found: list[float] = []
    for seen, clue in enumerate(clues, 1):
        if fits(value := misfit(clue), clue):
            found.append(value)
        elif seen - len(found) > excused * len(clues):
            return None
    return found
