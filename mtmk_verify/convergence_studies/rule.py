"""The rule that turns a measured curve into a verdict on a rate.

Everything here is a slope of log(error / target) against position, the log of the axis's scale. Position
rises towards the limit that the rate is about, so a positive gap means that the error outgrows its target.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mtmk_verify.convergence_studies.exponents import Estimate, LogMeans, bend_weights, slope_weights

MARGIN = 0.08  # a gap this small matches
MIN_VALUES = 3  # two cannot show whether a slope has settled
MIN_SHARE = 0.05  # of the rate, that a term must reach at some fitted value to be matched
WIDE_SPAN = 64  # values that span a smaller factor are a short range
MIN_DRIFT = 1.5  # the factor by which error / rate must change over a short range
LARGE_GAP = 0.3  # a smaller gap must be seen to last
FADING = 0.15  # a gap lasts if it fades more slowly than this power of the scale
FADING_LEVEL = 0.5  # of the interval that must show it
STRICT_LEVEL = 0.99  # for signs that a match has not settled, of which several are looked for
BETWEEN = "the exponent lies between the rate's and that of its steepest term"


class RateVerdict(StrEnum):
    MATCHES = "matches"
    BELOW = "below"
    EXCEEDS = "exceeds"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Target:
    """The rate, or one of its terms, at each fitted value."""

    formula: str
    values: np.ndarray
    final_slope: float = math.nan  # far out along the axis, if it is known


@dataclass(frozen=True)
class Ruling:
    verdict: RateVerdict
    matched: str | None = None  # the formula of the rate or term that matches
    reason: str | None = None  # why it is inconclusive
    settle_at: float | None = None  # the position that the values should reach
    more_replicates: float | None = None  # or the factor by which the replicates should grow


def _unsure(reason: str, settle_at: float | None = None, more_replicates: float | None = None) -> Ruling:
    return Ruling(RateVerdict.INCONCLUSIVE, None, reason, settle_at, more_replicates)


@dataclass(frozen=True)
class Gap:
    """How the error moves against one target."""

    position: np.ndarray
    means: LogMeans
    target: Target

    @property
    def ratios(self) -> LogMeans:
        return self.means.over(self.target.values)

    @property
    def span(self) -> float:
        return float(self.position[-1] - self.position[0])

    @property
    def upper_half(self) -> int:
        return max(2, math.ceil(len(self.position) / 2))

    def slope(self, last: int = 0, **level: float) -> Estimate:
        """Over the `last` values, or over all."""
        return self.ratios[-last:].contrast(slope_weights(self.position[-last:]), **level)

    def bend(self, **level: float) -> Estimate:
        """The change of the slope for each unit of position."""
        return self.ratios.contrast(bend_weights(self.position), **level)

    def known_fading(self, sign: int, margin: float) -> float:
        """How fast the target's own bend closes a gap of this sign, if it can never reverse that gap.

        That is no sign of a transient. An error of 1/n is below log(n)²/n, though their slopes meet at last.
        """
        measured = float(slope_weights(self.position) @ self.means.logs)
        if not sign * (measured - self.target.final_slope) > -margin:
            return 0.0
        return max(sign * float(bend_weights(self.position) @ np.log(self.target.values)), 0.0)

    def lasting(self, sign: int) -> Estimate:
        """Positive if a gap of this sign fades more slowly than the power `FADING` of the scale."""
        weights = bend_weights(self.position) + FADING * slope_weights(self.position)
        return self.ratios.contrast(sign * weights, FADING_LEVEL)

    def further(self, distance: float) -> float:
        """A position beyond the last: at least 4 times as far out, or half the span where that is less."""
        least = min(math.log(4), self.span / 2)
        return float(self.position[-1] + np.clip(distance, least, 4 * self.span))


def judge(
    position: np.ndarray, means: LogMeans, rate: Target, terms: Sequence[Target], margin: float, wide: bool
) -> Ruling:
    """The verdict on means at rising positions. `wide` says that the values span `WIDE_SPAN`.

    The constants of a rate's terms are unknown. So the error may follow any term that counts at these values,
    and it exceeds the bound only if it outgrows every term.
    """
    if len(position) < MIN_VALUES:
        step = float(position[-1] - position[0])
        return _unsure(f"{len(position)} values cannot show that a slope has settled", position[-1] + step)
    gaps = {target.formula: Gap(position, means, target) for target in (rate, *terms)}
    slopes = {name: gap.slope() for name, gap in gaps.items()}
    own, steepest = slopes[rate.formula], min(slopes, key=lambda name: slopes[name].value)
    candidates = [rate.formula] + [
        term.formula
        for term in terms
        # An error that is flat where the rate rises is below the bound, whatever constant term that has.
        if (term.values / rate.values).max() >= MIN_SHARE and (_varies(term) or own.value > 0)
    ]
    inside = [name for name in candidates if -margin <= slopes[name].low and slopes[name].high <= margin]
    if rulings := [_match(gaps[name], name, margin) for name in inside]:
        return min(rulings, key=lambda ruling: ruling.matched is None)
    if slopes[steepest].low > margin:
        return _departure(gaps[steepest], RateVerdict.EXCEEDS, margin, wide)
    if own.high < -margin:
        return _departure(gaps[rate.formula], RateVerdict.BELOW, margin, wide)
    nearest = min((slopes[name] for name in candidates), key=lambda gap: abs(gap.value))
    if own.low > 0 and slopes[steepest].high < 0 and abs(nearest.value) > margin:
        return _unsure(
            f"{BETWEEN}, {steepest}. Other constants could give that, so try values where one term leads"
        )
    room = abs(abs(nearest.value) - margin)
    if room < margin / 8 and nearest.half_width < margin:
        return _unsure("the exponent lies at the edge of the margin", gaps[rate.formula].further(0))
    needed = (nearest.half_width / max(room, margin / 4)) ** 2
    return _unsure("the interval is too wide", more_replicates=max(2 * needed, 2))


def _varies(term: Target) -> bool:
    return bool(np.ptp(np.log(term.values)) > 1e-9)


def _match(gap: Gap, name: str, margin: float) -> Ruling:
    """A slope that agrees on the whole is no match if the curve clearly leaves the margin at its end."""
    ends = [gap.slope(last, level=STRICT_LEVEL) for last in (2, gap.upper_half)]
    leaves = any(abs(end.value) > max(margin, end.half_width) for end in ends)
    bend = gap.bend(level=STRICT_LEVEL)
    if leaves or (abs(bend.value) > bend.half_width and abs(ends[0].value) > margin):
        return _unsure("the slope has not settled: it leaves the rate's at the last values", gap.further(0))
    return Ruling(RateVerdict.MATCHES, name)


def _departure(gap: Gap, verdict: RateVerdict, margin: float, wide: bool) -> Ruling:
    """A slope beyond the margin decides only if it lasts: a transient looks the same for a while."""
    whole, late, bend = gap.slope(), gap.slope(gap.upper_half), gap.bend()
    if (sign := -1 if verdict == RateVerdict.BELOW else 1) < 0:
        whole, late, bend = -whole, -late, -bend
    known = gap.known_fading(sign, margin)
    bend += known
    to_end = float(gap.position[-1] - gap.position.mean())
    if bend.high < 0 and whole.value + bend.value * (to_end + gap.span) <= margin:
        arrival = whole.value / -bend.value - to_end
        return _unsure(
            "the slope has not settled: its gap to the rate's is still closing", gap.further(arrival)
        )
    if late.value <= margin:
        return _unsure(
            "the slope may not have settled: it nears the rate's at the last values", gap.further(0)
        )
    if late.low <= 0:
        needed = 2 * (late.half_width / late.value) ** 2
        return _unsure("the last values are too noisy to show a settled slope", more_replicates=needed)
    if whole.low < LARGE_GAP and not gap.lasting(sign).low + known > 0:
        reason = "the slope may not have settled: its gap to the rate's could be fading"
        return _unsure(reason, gap.further(gap.span / 2))
    if not wide and whole.low * gap.span < math.log(MIN_DRIFT):
        return _unsure(
            "the slope may not have settled: over so short a range, error / rate changes only "
            f"{math.exp(whole.value * gap.span):.2g}-fold",
            gap.further(2 * math.log(MIN_DRIFT) / whole.value - gap.span),
        )
    return Ruling(verdict)
