"""From a claim to an attempt at its proof."""

from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.proofs.record import Attempt


def prove(claim: Claim) -> Attempt:
    """Try to prove `claim`. Whatever goes wrong is reported in the attempt, and never raised."""
    if not claim.symbolic:
        return Attempt(failure="Only statements in SymPy can be proved.")
    from mtmk_verify.properties.proofs import symbolic

    try:
        if all(map(symbolic.closes, symbolic.goals(claim))):
            steps = ("SymPy closes it for all values of its symbols.",)
            return Attempt(proved=True, steps=steps, trusts=("SymPy",))
    except Exception as error:
        return Attempt(failure=f"{type(error).__name__}: {error}")
    return Attempt(failure="SymPy could not close it.")
