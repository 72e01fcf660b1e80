"""From stored fits to exponents and verdicts. Nothing here fits, so it can be redone at any time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies import formula, kos_risk, slopes
from mtmk_verify.convergence_studies.design import Design
from mtmk_verify.convergence_studies.journal import Record
from mtmk_verify.convergence_studies.plan import Study
from mtmk_verify.convergence_studies.slopes import Estimate

# What each axis's exponent is an exponent of.
SCALES: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "M": ("log M", np.log),
    "correlation": ("1/(1 − correlation)", lambda values: 1 / (1 - values)),
}
NOISE_RATES = {
    "largest": "n^(-1/(1+s)) * (T + sqrt(T) * log(M))",
    "excess": "n^(-1/(1+s)) * sqrt(T) * log(M)",
}


def scale(axis: str) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
    return SCALES.get(axis, (axis, lambda values: values))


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


@dataclass(frozen=True)
class Curve:
    """One measured quantity along one axis, judged against the rate claimed for it."""

    axis: str
    group: dict[str, Any]  # what tells it from the others: s, model and tuning, say
    values: list[float]
    fit_from: float
    replicates: int
    mean: list[Estimate]
    rate: list[float]
    local_slopes: list[float]  # between neighbouring values
    exponent: Estimate
    claimed: float
    verdict: str
    reason: str | None  # why it is inconclusive whatever its interval
    support: list[Support] | None = None


@dataclass(frozen=True)
class Results:
    study: Study
    seed: int
    fits: list[Record]  # the rows of fits.csv
    missing: int  # jobs that have not run yet
    curves: list[Curve]
    noise: list[Curve]
    kos: list[Curve]
    sharing: list[Sharing]

    @property
    def uncertified(self) -> list[Record]:
        return [fit for fit in self.fits if not fit["certified"]]

    @property
    def verdicts(self) -> list[str]:
        return [curve.verdict for curve in self.curves + self.noise + self.kos]


def _select(records: Sequence[Record], match: dict[str, Any]) -> list[Record]:
    return [record for record in records if match.items() <= record.items()]


def _curve(
    records: Sequence[Record],
    quantity: str,
    axis: str,
    group: dict[str, Any],
    rates: dict[float, float],
    replicates: int,
    fit_from: float | None = None,
) -> Curve:
    """The curve of `quantity` in `records`, where `rates` holds the claimed rate at each value of `axis`."""
    values, rate = np.array(list(rates)), np.array(list(rates.values()))
    samples, doubtful = np.full((len(values), replicates), np.nan), np.zeros(len(values), int)
    row = {value: index for index, value in enumerate(rates)}
    for record in records:
        samples[row[record[axis]], record["replicate"]] = record.get(quantity) or np.nan
        doubtful[row[record[axis]]] += not record.get("certified", True)
    x, used = scale(axis)[1](values), values >= (fit_from or 0)
    exponent = slopes.exponent(x[used], samples[used])
    claimed = float(slopes.slope_weights(x[used]) @ np.log(rate[used]))
    reason = None
    if doubtful[used].any():
        reason = f"{doubtful[used].sum()} of its fits are not certified"
    elif np.isnan(samples[used]).any():
        reason = "some of its fits have not run yet"
    elif replicates < slopes.MIN_REPLICATES:
        reason = f"an interval needs {slopes.MIN_REPLICATES} replicates"
    return Curve(
        axis=axis,
        group=group,
        values=list(rates),
        fit_from=values[used][0].item(),
        replicates=replicates,
        mean=[slopes.product(np.ones(1), sample[None]) for sample in samples],
        rate=rate.tolist(),
        local_slopes=(np.diff(np.log(samples.mean(axis=1))) / np.diff(np.log(x))).tolist(),
        exponent=exponent,
        claimed=claimed,
        verdict=slopes.INCONCLUSIVE if reason else slopes.verdict(exponent, claimed),
        reason=reason,
    )


def _rates(rate: str, axis: str, cells: Sequence[Design]) -> dict[float, float]:
    return {getattr(cell, axis): formula.evaluate(rate, cell) for cell in cells}


def _error_curves(study: Study, fits: Sequence[Record]) -> Iterator[Curve]:
    grouped = defaultdict(list)
    for fit in fits:
        grouped[fit["sweep"], fit["s"], fit["model"], fit["tuning"]].append(fit)
    for axis, sweep in study.axes.items():
        for cells in study.cells(axis):
            for model, tuning in study.methods(axis):
                rates = _rates(study.rate, axis, cells)
                if model == "single-task":  # the bound for one task, T times over
                    rates = {
                        getattr(cell, axis): cell.T * formula.evaluate(study.rate, replace(cell, T=1))
                        for cell in cells
                    }
                group = {"s": cells[0].s, "model": model, "tuning": tuning}
                records = grouped[axis, cells[0].s, model, tuning]
                curve = _curve(records, "error", axis, group, rates, study.repeats(axis), sweep.fit_from)
                yield replace(curve, support=[_support(_select(records, {axis: value})) for value in rates])


def _support(fits: Sequence[Record]) -> Support:
    counts = np.array([(fit["missed_kernels"], fit["false_kernels"]) for fit in fits if "error" in fit])
    if not len(counts):
        return Support(np.nan, np.nan, np.nan)
    return Support(float(np.mean(~counts.any(axis=1))), *counts.mean(axis=0).tolist())


def _sharing(study: Study, fits: Sequence[Record]) -> Iterator[Sharing]:
    for axis in study.axes:
        for (*_, cell), tuning in product(study.cells(axis), study.tunings):
            rows = _select(fits, {"sweep": axis, "tuning": tuning, "certified": True, **cell.coordinates})
            errors = [
                [row["error"] for row in rows if row["model"] == model] for model in ("single-task", "l1")
            ]
            if all(len(sample) == study.repeats(axis) for sample in errors):
                ratio = slopes.product(np.array([1.0, -1.0]), np.array(errors))
                yield Sharing(axis, getattr(cell, axis), cell.s, tuning, ratio)


def _noise_curves(study: Study, records: Sequence[Record]) -> Iterator[Curve]:
    if noise := study.noise:
        for quantity, rate in NOISE_RATES.items():
            for axis, other in ("T", "M"), ("M", "T"):
                for held in getattr(noise, other):
                    cells = [cell for cell in study.noise_cells() if getattr(cell, other) == held]
                    group, rows = {"quantity": quantity, other: held}, _select(records, {other: held})
                    yield _curve(rows, quantity, axis, group, _rates(rate, axis, cells), noise.replicates)


def _kos_curves(study: Study, records: Sequence[Record]) -> Iterator[Curve]:
    if kos := study.kos:
        bounds: dict[float, float] = {n: kos_risk.bound(n) for n in kos.n}
        for quantity in "excess", "gap":
            yield _curve(records, quantity, "n", {"quantity": quantity}, bounds, kos.replicates)


def summarise(study: Study, seed: int, records: Sequence[Record], missing: int = 0) -> Results:
    fits, noise, kos = (_select(records, {"kind": kind}) for kind in ("fit", "noise", "kos"))
    return Results(
        study,
        seed,
        fits,
        missing,
        curves=list(_error_curves(study, fits)),
        noise=list(_noise_curves(study, noise)),
        kos=list(_kos_curves(study, kos)),
        sharing=list(_sharing(study, fits)),
    )
