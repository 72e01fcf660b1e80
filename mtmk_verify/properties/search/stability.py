"""Is a violation in floats real? Where it cannot be confirmed, only the floats around it can say.

Rounding is erratic: it changes by its own size when the inputs move in their last digits. A real one stays.
"""

import statistics
from typing import TYPE_CHECKING, Literal

import numpy as np

from mtmk_verify.properties.search import tape
from mtmk_verify.properties.search.tape import Tape

if TYPE_CHECKING:
    from mtmk_verify.properties.search.trials import Case, Trials

NUDGES = 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10  # relative moves of the inputs
LAST_DIGITS = 1e-10  # a violation this small beside its sides is rounding
LARGE = 1e-4  # and one this large is not the tolerance of a library
QUANTUM = 1e-7  # one this small beside the inputs, which any nudge ends, is a rounding that flipped
REPEATS = 8  # rounds of nudges that a real violation must survive
STEADY = 0.05  # the share by which a real violation may change
Kind = Literal["rounding", "suspect", "flaky", "unclear"]


def nudged(original: Tape, size: float, salt: int) -> Tape:
    """Each float moved by about `size`, relatively. Equal ones move alike, so that symmetry is kept."""
    return {
        place: c.at(c.value * (1 + size * np.sin(1e4 * np.frexp(np.abs(c.value))[0] + salt)) + 0.0 * c.value)
        if c.is_continuous
        else c
        for place, c in original.items()
    }


def classify(trials: "Trials", case: "Case") -> Kind:
    floats = case.outcome
    gap, size = floats.gap, max(abs(floats.lhs), abs(floats.rhs))
    if trials.in_floats(case.tape).outcome.gap != gap:
        return "flaky"
    if gap <= LAST_DIGITS * size:
        return "rounding"
    position = next(i for i, part in enumerate(floats.parts) if part.gap == gap)

    def nearby(first_salt: int) -> list[float]:
        tapes = [nudged(case.tape, nudge, salt) for salt, nudge in enumerate(NUDGES, first_salt)]
        found = [trials.in_floats(each).outcome.parts for each in tapes]
        return [parts[position].gap for parts in found if position < len(parts)]

    def is_steady(gaps: list[float]) -> bool:
        return sum(abs(other - gap) < STEADY * gap for other in gaps) > len(NUDGES) / 2

    gaps = nearby(0)
    # Against zero there is no telling how large the terms were that cancelled. The inputs are a guide.
    terms = max(tape.magnitude(case.tape), 1.0) if not (floats.lhs and floats.rhs) else 0.0
    # A branch that rounding decides goes the same way often enough by chance, so ask again.
    if is_steady(gaps) and all(is_steady(nearby(10 * k)) for k in range(1, REPEATS)):
        if gap <= LAST_DIGITS / 100 * terms:
            return "rounding" if gap <= 1e-14 * terms else "unclear"
        return "suspect" if gap > LARGE * max(size, terms) else "unclear"
    erratic = len(gaps) > 1 and statistics.pstdev(gaps) > STEADY * gap
    return "rounding" if erratic or gap <= QUANTUM * max(tape.magnitude(case.tape), 1.0) else "unclear"
