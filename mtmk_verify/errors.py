"""The one error for bad input, and the checks that every part makes."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

CLOSE = 0.45  # the share of their letters that two names have in common
FEW_NAMES = 12
SMALL_JOB = 3e7  # bytes; reading the limits would cost such a job a good part of its time


class InputError(ValueError):
    """The input cannot be used. The message names the cause."""


class ConvergenceWarning(UserWarning):
    """A solver stopped before it reached its tolerance."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with a known one that is close, and all of them if they are few."""
    known, message = list(dict.fromkeys(known)), f"Unknown {kind} {name!r}."
    for nearest in difflib.get_close_matches(name, known, n=1, cutoff=CLOSE):
        message += f" Did you mean {nearest!r}?"
    if 0 < len(known) <= FEW_NAMES:
        message += f" The choices are {', '.join(map(repr, known))}."
    return InputError(message)


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse, before allocating, a job that needs `needed` more bytes than this process can get."""
    if needed < SMALL_JOB:
        return
    left, limit = min(_memory_left())
    if needed > left:
        raise InputError(
            f"{what} would need {needed / 1e9:,.2f} GB of memory, and {limit} leaves "
            f"{max(left, 0) / 1e9:,.2f} GB. {remedy}"
        )


@contextmanager
def within_memory(what: str, remedy: str) -> Iterator[None]:
    """The same refusal for an allocation that no estimate foresaw."""
    try:
        yield
    except MemoryError as error:
        raise InputError(
            f"{what} would need more memory than this process can get. {error} {remedy}"
        ) from None


def _memory_left() -> Iterator[tuple[float, str]]:
    """The bytes that each limit on this process still allows, and the name of that limit."""
    process = psutil.Process()
    used = process.memory_info()
    yield psutil.virtual_memory().total - used.rss, "this machine"
    if psutil.LINUX:
        for flag, resource, taken in ("v", psutil.RLIMIT_AS, used.vms), ("d", psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken, f"the limit on this process (ulimit -{flag})"
        for limit in cgroup_limits():
            yield limit - used.rss, "the limit on this container or job"


@cache
def cgroup_limits(root: Path = Path("/")) -> list[int]:
    """The memory limits of our control group and of those above it, in either of Linux's two layouts."""
    limits = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", "memory"):
                group, file = Path(name.lstrip("/")), "memory.limit_in_bytes" if controllers else "memory.max"
                for folder in group, *group.parents:
                    with suppress(OSError, ValueError):  # no such file, or "max"
                        limits.append(int((root / "sys/fs/cgroup" / controllers / folder / file).read_text()))
    return limits
