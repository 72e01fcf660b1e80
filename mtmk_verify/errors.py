"""The one error for bad input, and the checks that every part makes."""

import difflib
from collections.abc import Iterable

import psutil


class InputError(ValueError):
    """The input cannot be used. The message names the cause."""


class ConvergenceWarning(UserWarning):
    """A solver stopped before it reached its tolerance."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    return InputError(f"Unknown {kind} {name!r}." + (f" Did you mean {nearest[0]!r}?" if nearest else ""))


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse, before allocating, a job of `needed` bytes that the machine cannot hold."""
    if needed > 1e8 and needed > (total := psutil.virtual_memory().total):
        raise InputError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{total / 1e9:,.1f} GB. {remedy}"
        )
