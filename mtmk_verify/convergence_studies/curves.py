"""One measured quantity along one axis, beside the rate that is claimed for it."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from mtmk_verify.convergence_studies import formula, rule
from mtmk_verify.convergence_studies.exponents import (
    MIN_REPLICATES,
    Estimate,
    LogMeans,
    Replicates,
    slope_weights,
)
from mtmk_verify.convergence_studies.rule import RateVerdict, Ruling, Target
from mtmk_verify.errors import InputError

Scalar = bool | int | float | str
LOG_POWERS = (
    1 / 3
)  # the margin, in powers of the logarithm, of an axis that the rate holds only in logarithms
FAR = 1e30, 1e35  # values at which a rate has its final slope
ROUGHNESS = 0.02  # of a log mean about a parabola, beyond which identical replicates hide noise


class RateClaim(BaseModel):
    """A rate along one axis. It is data, so a stored study can be judged without its code."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    rate: str
    axis: str
    values: list[int | float]  # rising
    held: dict[str, Scalar] = {}  # where the other variables stand
    derived: dict[str, list[float]] = {}  # variables that move with the axis, at each value
    group: dict[str, Scalar] = {}  # what tells this curve from others on the same axis
    fit_from: int | float | None = None
    against: str | None = None  # the scale: the exponent is that of this formula of the axis

    def at(self, text: str) -> np.ndarray:
        """A formula at each value."""
        return np.array([formula.evaluate(text, self.variables(i)) for i in range(len(self.values))])

    def variables(self, index: int) -> dict[str, Scalar]:
        derived = {name: column[index] for name, column in self.derived.items()}
        return {**self.held, **derived, self.axis: self.values[index]}

    @cached_property
    def scale(self) -> np.ndarray:
        return self.at(self.against or self.axis)

    @property
    def direction(self) -> int:
        """1 if the scale heads for infinity. Values up to 1, such as step sizes, head for 0 and get −1."""
        return 1 if self.against or self.values[-1] > 1 else -1

    @cached_property
    def fitted(self) -> np.ndarray:
        """The indices of the values from `fit_from` on, in order towards the limit."""
        order = np.argsort(self.direction * self.scale)
        if self.fit_from is None:
            return order
        values = np.array(self.values)[order]
        return order[values >= self.fit_from if values[-1] > values[0] else values <= self.fit_from]

    @property
    def margin(self) -> float:
        """A logarithm has so small a slope that the usual margin could not tell it from a constant."""
        x = self.scale[self.fitted]
        if self.against or x.min() <= 1 or not formula.is_logarithmic(self.rate, self.axis):
            return rule.MARGIN
        return min(rule.MARGIN, LOG_POWERS * float(slope_weights(np.log(x)) @ np.log(np.log(x))))

    def check(self) -> None:
        """Refuse a claim that cannot be judged, before anything is measured."""
        if not self.against and self.values[0] <= 0:
            raise InputError(f"An exponent needs positive values, and {self.axis} has {self.values[0]}.")
        if abs(np.sign(np.diff(self.scale)).sum()) != len(self.values) - 1:
            raise InputError(f"The scale {self.against!r} must rise or fall steadily with {self.axis}.")
        if len(self.fitted) < 2:
            raise InputError(f"An exponent of {self.axis} needs two values or more, counted from fit_from.")
        self.at(self.rate)

    def target(self, text: str, constant: np.ndarray | float = 1.0) -> Target:
        """A formula at the fitted values."""
        final_slope = math.nan
        with contextlib.suppress(InputError):  # it has no value that far out
            if not self.against and not set(self.derived) & set(formula.names(text)):
                near, far = (self.variables(0) | {self.axis: x**self.direction} for x in FAR)
                final_slope = math.log(
                    formula.evaluate(text, far) / formula.evaluate(text, near), FAR[1] / FAR[0]
                )
        return Target(text, (constant * self.at(text))[self.fitted], final_slope)

    def terms(self) -> list[Target]:
        """Each is named without the factors that all share."""
        found, core = [], formula.core(self.rate, self.axis)
        for term in formula.terms(core, self.axis, self.variables(0)):
            with contextlib.suppress(InputError):  # it is zero at some value, and so has no slope
                found.append(self.target(term, self.at(self.rate) / self.at(core)))
        return found


@dataclass(frozen=True)
class Curve:
    """The verdict on a rate along one axis, with its evidence. docs/studies.md explains each field."""

    experiment: str
    axis: str
    scale: str
    group: dict[str, Scalar]
    held: dict[str, Scalar]
    values: list[float]
    positions: list[float]
    fit_from: float
    fitted: list[bool]
    replicates: int
    counts: list[int]
    mean: list[Estimate]
    formula: str
    rate: list[float]
    local_slopes: list[float]
    exponent: Estimate
    rate_exponent: float
    terms: dict[str, float]
    claimed: tuple[float, float]
    margin: float
    verdict: RateVerdict
    matched: str | None
    reason: str | None
    settle_at: float | None


def exponent(claim: RateClaim, means: LogMeans) -> Estimate:
    """The least-squares slope of log mean on log scale, over the fitted values."""
    return means[claim.fitted].contrast(slope_weights(np.log(claim.scale[claim.fitted])))


def measure(
    claim: RateClaim,
    cells: Sequence[Replicates],
    experiment: str = "",
    *,
    chained: bool = False,
    obstacle: str | None = None,
) -> Curve:
    """Judge the replicates at each of the claim's values. An `obstacle` makes that inconclusive."""
    means, used, rate = LogMeans.of(cells, chained), claim.fitted, claim.at(claim.rate)
    logs, terms, counts = np.log(claim.scale), claim.terms(), [len(cell) for cell in cells]
    weights, ends = slope_weights(logs[used]), sorted(claim.values[i] for i in (used[0], used[-1]))
    if obstacle := obstacle or _obstacle(claim, cells, means):
        ruling = Ruling(RateVerdict.INCONCLUSIVE, reason=obstacle)
    else:
        wide = ends[1] >= rule.WIDE_SPAN * ends[0] > 0
        target = claim.target(claim.rate)
        ruling = rule.judge(claim.direction * logs[used], means[used], target, terms, claim.margin, wide)
        if ruling.settle_at is not None and (factor := _log_factor(claim, means, wide)):
            ruling = replace(ruling, reason=f"{ruling.reason}. The rate times {factor} would match")
    ruling = _with_remedy(claim, ruling, min(counts[i] for i in used))
    own = float(weights @ np.log(rate[used]))
    slopes = {term.formula: float(weights @ np.log(term.values)) for term in terms}
    steepest = max([own, *slopes.values()], key=lambda slope: claim.direction * slope)
    return Curve(
        experiment=experiment,
        axis=claim.axis,
        scale=claim.against or claim.axis,
        group=claim.group,
        held=claim.held,
        values=claim.values,
        positions=claim.scale.tolist(),
        fit_from=claim.values[used[0]],
        fitted=np.isin(range(len(cells)), used).tolist(),
        replicates=min(counts),
        counts=counts,
        mean=[means[i : i + 1].product(np.ones(1)) for i in range(len(cells))],
        formula=claim.rate,
        rate=rate.tolist(),
        local_slopes=(np.diff(means.logs) / np.diff(logs)).tolist(),
        exponent=exponent(claim, means),
        rate_exponent=own,
        terms=slopes,
        claimed=(min(own, steepest), max(own, steepest)),
        margin=claim.margin,
        verdict=ruling.verdict,
        matched=ruling.matched,
        reason=ruling.reason,
        settle_at=ruling.settle_at,
    )


def _log_factor(claim: RateClaim, means: LogMeans, wide: bool) -> str | None:
    """A missing power of a logarithm looks like a slow transient, so it is worth naming."""
    used = claim.fitted
    if claim.against or claim.direction < 0 or claim.values[0] <= 1:
        return None
    for factor in f"log({claim.axis})", f"log({claim.axis})^2":
        target = claim.target(factor, claim.at(claim.rate))
        if rule.judge(np.log(claim.scale[used]), means[used], target, [], claim.margin, wide).matched:
            return factor
    return None


def _obstacle(claim: RateClaim, cells: Sequence[Replicates], means: LogMeans) -> str | None:
    """What is wrong with the measurements, if the rule cannot be applied to them."""

    def where(indices: list[int]) -> str:
        return f"{claim.axis} = " + ", ".join(f"{claim.values[i]:g}" for i in sorted(indices))

    used = claim.fitted
    if few := [i for i in used if len(cells[i]) < MIN_REPLICATES]:
        return f"there are too few replicates at {where(few)}: an interval needs {MIN_REPLICATES}"
    if empty := [i for i in used if not np.isfinite(means.influence[i]).all()]:
        return f"the mean is zero or negative at {where(empty)}, or would be without one replicate"
    if len(used) > 3 and all(len(set(cells[i].values())) == 1 for i in used):
        x, y = np.log(claim.scale[used]), (means.logs - np.log(claim.at(claim.rate)))[used]
        if np.std(y - np.polynomial.Polynomial.fit(x, y, 2)(x)) > ROUGHNESS:
            return "the replicates are identical but the curve is rough. Give each its own random numbers"
    return None


def _with_remedy(claim: RateClaim, ruling: Ruling, replicates: int) -> Ruling:
    """Say what would settle it. The position in `settle_at` becomes a value of the scale."""
    if ruling.settle_at is not None:
        size = float(f"{math.exp(np.clip(claim.direction * ruling.settle_at, -700, 700)):.2g}")
        shown = f"{size:,.0f}" if 100 <= size < 1e15 else f"{size:g}"
        remedy = f"Extend the values to about {claim.against or claim.axis} = {shown}"
        return replace(ruling, reason=f"{ruling.reason}. {remedy}", settle_at=size)
    if ruling.more_replicates:
        needed = float(f"{math.ceil(ruling.more_replicates * replicates):.2g}")
        remedy = f"About {needed:,.0f} replicates in place of {replicates:,} should decide it"
        return replace(ruling, reason=f"{ruling.reason}. {remedy}")
    return ruling
