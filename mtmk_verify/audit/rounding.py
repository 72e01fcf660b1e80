"""Numbers that lost their digits on the way: R's jsonlite keeps four decimals unless it is told otherwise."""

from collections.abc import Sequence

import numpy as np

from mtmk_verify.audit.alterations import each_gram
from mtmk_verify.audit.interface import entries
from mtmk_verify.audit.verdict import Trial

DECIMALS = 4
MOST_CHECKS = 10


def shows(value: object) -> bool:
    """Whether every number has at most four decimals, and some has four. Tiny ones are written in full."""
    x = entries(value)
    x = x[(np.abs(x) >= 10.0**-DECIMALS) & (np.abs(x) < 1e10)]
    return bool(np.array_equal(x, x.round(DECIMALS)) and not np.array_equal(x, x.round(DECIMALS - 1)))


def hint(what: str) -> str:
    return (
        f"The numbers in the {what} are rounded to four decimals, as R's jsonlite writes them by default. "
        "Write them with all their digits (digits = NA)."
    )


def is_to_blame(failures: Sequence[Trial], tol: float) -> bool:
    """Whether our own answers, rounded as the solver's are, would fail by about as much."""

    def fails_too(trial: Trial) -> bool:
        rounded = {key: each_gram(lambda a: a.round(DECIMALS), x) for key, x in trial.case.best().items()}
        excess = trial.case.judge(rounded, tol).excess
        return excess is not None and excess > max(tol, trial.judgement.excess or 0) / 10

    checked = failures[:: 1 + len(failures) // MOST_CHECKS]
    return 3 * sum(map(fails_too, checked)) > 2 * len(checked)
