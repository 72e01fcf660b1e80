"""Evidence that takes work to show: a witness short enough for paper, and the growth of a constant."""

import inspect

from markupsafe import Markup

from mtmk_verify.properties import ledger, witnesses
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.probability import Stream
from mtmk_verify.properties.search.growth import Growth
from mtmk_verify.properties.search.trials import Case
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.properties.witnesses import Witness
from mtmk_verify.report import wording

_WIDE = 10  # constants that differ by a larger factor get a logarithmic axis


def short_witness(result: Result) -> Witness | None:
    """For a refuted claim of the ledger, its first regression input, if that is confirmed now and is new.

    Users' claims are left alone, because their code runs only in a process of its own.
    """
    if result.verdict != "refuted" or not result.witness or not wording.paper_of(result):
        return None
    claim = ledger.Entry(result.id).claim
    if not claim.regression:
        return None
    inputs, stream = claim.regression[0], Stream()
    outcome = witnesses.judge(claim, inputs, stream)
    if outcome.status != "violated":
        return None
    short = Witness.of(claim.id, Case({}, inputs, outcome, stream))
    return short if short.inputs != result.witness.inputs else None


def code(claim: Claim | None) -> str:
    """The source of the claim's function, if it has any."""
    try:
        return inspect.getsource(claim.body) if claim and claim.body else ""
    except (OSError, TypeError):
        return ""


def growth_plot(growth: Growth) -> Markup:
    from mtmk_verify.report import plots  # Matplotlib is slow to import, and most checks draw nothing

    figure, (ax,) = plots.panels(size=(4.0, 2.4))
    ax.plot(growth.values, growth.constants, "o-", markersize=4)
    ax.set(xscale="log", xlabel=plots.literal(growth.variable), ylabel="constant needed")
    if max(growth.constants) > _WIDE * min(growth.constants) > 0:
        ax.set_yscale("log")
    else:
        ax.set_ylim(0, 1.1 * max(growth.constants))
    ax.xaxis.set_inverted(growth.towards == "falls")
    caption = f"The least constant that the search needs, as {growth.variable} {growth.towards}."
    return plots.publish(figure, caption)
