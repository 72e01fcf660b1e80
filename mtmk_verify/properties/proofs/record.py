"""What an attempt at a proof leaves behind."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """A proof, or the reason why there is none.

    Args:
        proved: Whether the claim is defined and true wherever its strategies and hypotheses allow.
        every_size: Whether the proof holds for arrays of any size, and not only for those that are drawn.
        steps: The proof, one sentence for each step.
        trusts: The back ends, rules, cited theorems and other claims that the proof relies on.
        failure: The step that failed, or a point at which the claim is undefined.
        candidates: Inputs at which a back end believes the claim false or undefined. None is confirmed.
    """

    proved: bool = False
    every_size: bool = False
    steps: tuple[str, ...] = ()
    trusts: tuple[str, ...] = ()
    failure: str = ""
    candidates: tuple[dict[str, Any], ...] = ()
