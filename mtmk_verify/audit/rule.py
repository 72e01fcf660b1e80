"""The one rule that judges an answer to any model: a pass needs a bound, and a fail needs a better point."""

import math
from dataclasses import dataclass
from typing import Literal

Ruling = Literal["pass", "fail", "inconclusive", "declined"]
Defect = Literal["suboptimal", "infeasible", "malformed", "crash", "hang"]
EPS = 2.0**-52
LARGEST_SCALE = 1e300  # keeps an infinite objective comparable


@dataclass(frozen=True)
class Judgement:
    """The verdict on one answer, with the numbers it rests on."""

    verdict: Ruling
    reason: str
    fault: Defect | None = None
    objective: float | None = None  # of the answer, as we score it
    best_objective: float | None = None  # of our own answer
    lower_bound: float | None = None  # the dual bound; an upper bound if the model maximises
    excess: float | None = None  # how much worse than ours the answer is, relative to the objective's size
    gap: float | None = None  # the same against the bound: the most by which it can miss the optimum
    residual: float | None = None  # how far from stationary it is, where the model has no bound
    output: str = ""  # the end of what the solver printed


@dataclass(frozen=True, kw_only=True)
class Weighing:
    """What a model knows about one answer. Smaller objectives are better."""

    objective: float
    least: float  # the objective is between these two, whatever rounding did
    most: float
    best: float  # the objective of our own answer
    rival: float  # the most that the objective can be at a point which a correct solver must match
    bound: float  # no point is below this
    scale: float  # the size that the tolerance is relative to
    doubt: str  # why the case may stay open
    rival_name: str = "our answer's is"
    residual: float | None = None  # given in place of a dual bound: `bound` is then only the best found
    remark: str = ""
    sign: int = 1  # −1 if the user maximises, and sees the negatives of these numbers


def decide(e: Weighing, tol: float) -> Judgement:
    """The verdict at the relative tolerance `tol`."""
    scale = min(e.scale, LARGEST_SCALE)
    excess, gap = (e.objective - e.best) / scale, max((e.most - e.bound) / scale, EPS)
    objective, best, bound = e.sign * e.objective, e.sign * e.best, e.sign * e.bound
    facts = f"{e.remark}The objective is {objective:.7g}"
    if e.residual is not None:
        facts += f", with stationarity residual {e.residual:.2g},"

    def judgement(verdict: Ruling, reason: str) -> Judgement:
        fault: Defect | None = "suboptimal" if verdict == "fail" else None
        dual = bound if e.residual is None else None
        return Judgement(verdict, f"{facts} {reason}", fault, objective, best, dual, excess, gap, e.residual)

    if e.objective < e.bound - max(tol, 1e-9) * scale:
        return judgement(
            "inconclusive",
            f"and so better than our bound of {bound:.7g}. Either the answer gains by breaking a "
            "constraint slightly, or our reference is wrong. Rescale the problem, or tighten the solver.",
        )
    if gap <= tol and e.residual is None:
        return judgement("pass", f"and a dual bound puts it within {gap:.1e} of the optimum.")
    if gap <= tol:
        return judgement("pass", f"and the best that we found is {best:.7g}.")
    if (margin := (e.least - e.rival) / scale) > tol:
        shown = min(excess, 1.0) if e.scale >= LARGEST_SCALE else excess if e.residual is None else margin
        rival = best if e.residual is None else e.rival
        return judgement(
            "fail", f"and {e.rival_name} {rival:.7g}, better by a relative {shown:.1e} (tolerance {tol:g})."
        )
    if math.isnan(best):
        return Judgement("inconclusive", e.doubt)
    return judgement(
        "inconclusive",
        f"and our best is {best:.7g}. The tolerance of {tol:g} cannot be shown to be met or missed. "
        + e.doubt,
    )
