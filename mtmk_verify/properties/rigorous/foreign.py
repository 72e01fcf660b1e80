"""Floats that were made where no hook saw them: in a global, a strategy or a library.

Their error is unknown. One that looks written is taken at its word. Any other becomes a ball.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from mtmk_verify.properties import arguments
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import Real, entrywise, number

MOST_ENTRIES = 10**5


@dataclass(frozen=True)
class Slack:
    """The error that is allowed for: shares of the entry, of the largest entry beside it, and of 1."""

    own: float
    beside: float = 0.0
    absolute: float = 0.0


# A violation must survive GENEROUS to refute: it covers single precision and most tolerances.
GENEROUS = Slack(0, 2.0**-13, 2.0**-44)
SOLVED = Slack(0, 2.0**-5, 2.0**-44)  # for `in_floats`: on a flat objective a solver stops this far off
ROUNDING = Slack(0, 2.0**-30, 2.0**-44)  # enough for random draws, and where the claim bounds its own errors
TIGHT = Slack(2.0**-46)  # a violation that this explains is a tie
NONE = Slack(0)


def written(x: float) -> Real | None:
    """The number that `x` plainly stands for, if there is one: 0.1, 1/3, 2^−20, π or e."""
    if x in (math.pi, math.e):
        return Real(arb.pi() if x == math.pi else arb.const_e())
    exact = Fraction(x)
    if float(f"{x:.9g}") == x or (abs(exact.numerator) < 2**12 and exact.denominator <= 2**30):
        return Real.of(x)
    near = exact.limit_denominator(1000)
    return Real.of(near) if float(near) == x and abs(x) < 1000 else None


def is_inexact(x: Any) -> bool:
    """Whether `x` is a finite float, a complex number, or an array of either."""
    if isinstance(x, np.ndarray):
        return x.dtype.kind in "fc"
    return isinstance(x, complex | np.complexfloating) or (
        isinstance(x, arguments.FLOAT) and math.isfinite(x)
    )


def holds_floats(x: Any) -> bool:
    return any(map(is_inexact, arguments.leaves(x)))


def as_written(x: Any) -> Any:
    """A float or an array of floats as exact numbers, or None unless all of it looks written."""
    if np.size(x) > MOST_ENTRIES:
        raise Unsupported(f"an array has more than {MOST_ENTRIES:,} entries")
    if np.iscomplexobj(x):
        parts = as_written(np.real(x)), as_written(np.imag(x))
        return None if any(part is None for part in parts) else parts[0] + parts[1] * number(1j)
    entries = []
    for entry in np.ravel(x).tolist():
        if (exact := entry if math.isinf(entry) else written(entry)) is None:
            return None
        entries.append(exact)
    return np.array(entries, object).reshape(np.shape(x))[()]


def as_balls(x: Any, slack: Slack) -> Any:
    if np.size(x) > MOST_ENTRIES:
        raise Unsupported(f"an array has more than {MOST_ENTRIES:,} entries")
    shared = Real.of(slack.beside * np.max(np.abs(x), initial=0, where=np.isfinite(x)) + slack.absolute)
    own = Real.of(slack.own)
    return entrywise(lambda e: e if isinstance(e, float) else e.widened(abs(e) * own + shared), x)
