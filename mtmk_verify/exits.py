"""The exit status of every command."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1  # a failure, or a verdict against expectation
    BAD_INPUT = 2
    INCONCLUSIVE = 3

    @classmethod
    def of(cls, verdict: str) -> "Exit":
        """The status for a verdict that was hoped to be `pass`."""
        if verdict == "pass":
            return cls.OK
        return cls.INCONCLUSIVE if verdict in ("inconclusive", "suspect") else cls.FAILED

    @classmethod
    def worst(cls, statuses: Iterable[int]) -> "Exit":
        """One status for several results: a failure outranks a doubt."""
        seen = set(statuses)
        return cls.FAILED if cls.FAILED in seen else cls(max(seen, default=cls.OK))
