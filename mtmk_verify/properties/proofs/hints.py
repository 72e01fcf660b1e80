"""What an author may add to a claim to help its proof. The search and confirmation ignore all of it."""

from typing import Any

from mtmk_verify.errors import InputError, unknown
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.interpreter import primitive
from mtmk_verify.properties.proofs.theorems import THEOREMS


@primitive
def step(*comparisons: Any) -> None:
    """An intermediate result. It is proved from what stands before it, and is then known.

    Args:
        *comparisons: Each a comparison such as `mv.leq(a, b)`, or a condition such as `a <= b`.
    """


@primitive
def use(claim: Claim, /, **arguments: Any) -> None:
    """Apply another claim. It is proved first, and its hypotheses are proved of these arguments.

    Args:
        claim: A function marked with `mv.claim`, whose arguments are numbers and plain arrays.
        **arguments: A value for each of its arguments.
    """
    if not isinstance(claim, Claim) or set(arguments) != set(claim.strategies):
        raise InputError("mv.use takes a function marked with mv.claim, and each of its arguments by name.")


@primitive
def cite(theorem: str, /, **arguments: Any) -> None:
    """Apply a textbook theorem, which the verdict then names. Its hypotheses are proved of these arguments.

    Args:
        theorem: One of "bernstein", "hoeffding", "holder" and "pinsker".
        **arguments: A value for each of its arguments, which docs/proofs.md lists.
    """
    if theorem not in THEOREMS:
        raise InputError(f"mv.cite: {unknown('theorem', theorem, list(THEOREMS))}")
