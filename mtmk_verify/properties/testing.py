"""Claims as pytest tests."""

import inspect
from collections.abc import Callable
from pathlib import Path

from mtmk_verify.errors import InputError
from mtmk_verify.properties import ledger, witnesses
from mtmk_verify.properties.claims import REGISTER, Claim
from mtmk_verify.properties.verdicts import EXAMPLES, check

SHARP = 0.99  # the share of a sharp constant that the search must reach


def as_tests(*targets: str | Path, seed: int = 0, examples: int = EXAMPLES) -> Callable[[Claim], None]:
    """One test for each claim: `test_claims = mv.as_tests("my_claims.py")`.

    Args:
        *targets: Ids, or files relative to the calling file. With none, the claims made above the call.
        seed: As for `mv.check`.
        examples: As for `mv.check`.
    """
    import pytest

    caller = inspect.stack(0)[1].frame.f_globals
    folder = Path(caller.get("__file__", "")).parent
    names = [str(folder / target if ledger.is_file(str(target)) else target) for target in targets]
    claims = [entry.claim for entry in ledger.select(names)] if targets else caller.get(REGISTER)
    if not claims:
        raise InputError("as_tests() found no claims above it. Put it last, or name a file of claims.")

    @pytest.mark.parametrize("claim", claims, ids=[claim.id for claim in claims])
    def test(claim: Claim) -> None:
        result = check(claim, seed, examples)
        if not result.as_expected:
            inputs = result.witness.arguments() if result.witness else []
            pytest.fail("\n".join([f"{claim.id}: {result.verdict}. {result.reason}", *inputs]), pytrace=False)
        if claim.sharp and (result.tightest_ratio or 0) < SHARP * claim.sharp:
            pytest.fail(f"{claim.id} should reach the ratio {claim.sharp}. {result.reason}", pytrace=False)
        for case in claim.regression:
            if (outcome := witnesses.judge(claim, case)).status != (
                "violated" if result.witness else "satisfied"
            ):
                pytest.fail(f"{claim.id} is {outcome.status} at {case}. {outcome.detail}", pytrace=False)

    return test
