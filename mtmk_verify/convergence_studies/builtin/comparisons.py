"""What else the MTMK fits show: which kernels they use, what sharing buys, and how a stored run compares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from mtmk_verify import files
from mtmk_verify.convergence_studies.curves import Curve
from mtmk_verify.convergence_studies.experiment import Record
from mtmk_verify.convergence_studies.exponents import Estimate, LogMeans
from mtmk_verify.convergence_studies.rule import RateVerdict

STORED_FULL = Path(__file__).parents[1] / "presets" / "full-results.json"


@dataclass(frozen=True)
class Support:
    """How the kernels in use differ from the true ones, over the replicates of a cell."""

    exact: float  # the share of fits that use the true kernels and no others
    missed: float  # the mean number of true kernels left out
    false: float  # the mean number of others taken in


@dataclass(frozen=True)
class Sharing:
    """The error of single-task fits over that of the joint L1 fit, at the last value of an axis."""

    axis: str
    value: float
    s: float
    tuning: str
    ratio: Estimate


class StoredRun(BaseModel):
    """The curves of one run of the preset `full`."""

    version: str
    seed: int
    fits: int
    curves: list[Curve]


def _select(fits: Sequence[Record], match: Record) -> list[Record]:
    return [fit for fit in fits if match.items() <= fit.items() and "error" in fit]


def support(curve: Curve, fits: Sequence[Record]) -> Iterator[Support]:
    """At each value of the curve."""
    own = _select(fits, curve.held)
    for value in curve.values:
        counts = np.array(
            [(fit["missed_kernels"], fit["false_kernels"]) for fit in own if fit[curve.axis] == value]
        )
        if len(counts):
            yield Support(float(np.mean(~counts.any(axis=1))), *counts.mean(axis=0).tolist())
        else:
            yield Support(np.nan, np.nan, np.nan)


def sharing(curves: Sequence[Curve], fits: Sequence[Record]) -> Iterator[Sharing]:
    for curve in curves:
        if curve.group["model"] == "single-task":
            cell = curve.held | {curve.axis: curve.values[-1], "certified": True}
            alone, joint = (
                {fit["replicate"]: fit["error"] for fit in _select(fits, cell | {"model": model})}
                for model in ("single-task", "l1")
            )
            if alone and joint:
                ratio = LogMeans.of([joint, alone], chained=True).product(np.array([-1.0, 1.0]))
                yield Sharing(
                    curve.axis, curve.values[-1], float(curve.group["s"]), str(curve.group["tuning"]), ratio
                )


def stored_full() -> StoredRun:
    return files.validate(StoredRun, files.read(STORED_FULL), STORED_FULL)


def disagreements(fresh: Sequence[Curve], stored: Sequence[Curve]) -> list[str]:
    """The axes on which a fresh curve contradicts the stored one of its model, tuning and s, or has none.

    The sizes of the two runs differ, so their intervals need only come within the margin of each other.
    """

    def agree(a: Curve, b: Curve) -> bool:
        apart = abs(a.exponent.value - b.exponent.value) - a.exponent.half_width - b.exponent.half_width
        verdicts = {a.verdict, b.verdict} - {RateVerdict.INCONCLUSIVE}
        return (a.axis, a.group) == (b.axis, b.group) and apart <= a.margin and len(verdicts) < 2

    return [curve.axis for curve in fresh if not any(agree(curve, other) for other in stored)]
