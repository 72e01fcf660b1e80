"""From stored fits to exponents and verdicts. Nothing here fits, so it can be redone at any time."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies import formula, kos_risk, slopes
from mtmk_verify.convergence_studies.design import Design
from mtmk_verify.convergence_studies.journal import Record
from mtmk_verify.convergence_studies.plan import Study
from mtmk_verify.convergence_studies.slopes import Estimate
from mtmk_verify.errors import InputError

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
class Claim:
    """A rate along one axis."""

    axis: str
    rates: dict[float, float]  # by the axis's value
    fit_from: float
    exponents: tuple[float, float]  # the least and the most that agree with it


def claim(
    rate: Callable[[Design], float], axis: str, cells: Sequence[Design], fit_from: float | None
) -> Claim:
    """A rate's exponents run from its slope over the fitting range to its slope far out along the axis.

    They differ for a sum such as T + √T log M, whose terms have unknown constants: an error in proportion
    to T keeps within that bound, though it is steeper than the formula at small T.
    """

    def slope(cells: Sequence[Design]) -> float:
        x = scale(axis)[1](np.array([getattr(cell, axis) for cell in cells]))
        return float(slopes.slope_weights(x) @ np.log([rate(cell) for cell in cells]))

    fitted = [cell for cell in cells if getattr(cell, axis) >= (fit_from or 0)]
    exponents = [slope(fitted)]
    far: Any = (1 - 1e-4, 1 - 1e-6) if axis == "correlation" else (1e50, 1e70)
    with contextlib.suppress(InputError):  # the formula has no value that far out
        exponents.append(slope([replace(cells[0], **{axis: value}) for value in far]))
    rates = {getattr(cell, axis): rate(cell) for cell in cells}
    return Claim(axis, rates, getattr(fitted[0], axis), (min(exponents), max(exponents)))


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
    claimed: tuple[float, float]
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
    def exit_status(self) -> int:
        """1 if the bound is exceeded or a solver failed, 3 if a fit is uncertified or nothing is decided."""
        verdicts = {curve.verdict for curve in self.curves + self.noise + self.kos}
        if slopes.EXCEEDS in verdicts or any("failure" in fit for fit in self.fits):
            return 1
        return 3 if self.uncertified or verdicts == {slopes.INCONCLUSIVE} else 0


def _select(records: Sequence[Record], match: dict[str, Any]) -> list[Record]:
    return [record for record in records if match.items() <= record.items()]


def _curve(
    records: Sequence[Record], quantity: str, group: dict[str, Any], claimed: Claim, replicates: int
) -> Curve:
    axis, rates, values = claimed.axis, claimed.rates, np.array(list(claimed.rates))
    samples, doubtful = np.full((len(values), replicates), np.nan), np.zeros(len(values), int)
    row = {value: index for index, value in enumerate(rates)}
    for record in records:
        samples[row[record[axis]], record["replicate"]] = record.get(quantity) or np.nan
        doubtful[row[record[axis]]] += not record.get("certified", True)
    x, used = scale(axis)[1](values), values >= claimed.fit_from
    exponent = slopes.exponent(x[used], samples[used])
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
        fit_from=claimed.fit_from,
        replicates=replicates,
        mean=[slopes.product(np.ones(1), sample[None]) for sample in samples],
        rate=list(rates.values()),
        local_slopes=(np.diff(np.log(samples.mean(axis=1))) / np.diff(np.log(x))).tolist(),
        exponent=exponent,
        claimed=claimed.exponents,
        verdict=slopes.INCONCLUSIVE if reason else slopes.verdict(exponent, *claimed.exponents),
        reason=reason,
    )


def _error_curves(study: Study, fits: Sequence[Record]) -> Iterator[Curve]:
    joint = partial(formula.evaluate, study.rate)

    def alone(cell: Design) -> float:
        return cell.T * joint(replace(cell, T=1))

    for axis, sweep in study.axes.items():
        for cells, (model, tuning) in product(study.cells(axis), study.methods(axis)):
            claimed = claim(alone if model == "single-task" else joint, axis, cells, sweep.fit_from)
            group = {"s": cells[0].s, "model": model, "tuning": tuning}
            records = _select(fits, {"sweep": axis, **group})
            curve = _curve(records, "error", group, claimed, study.repeats(axis))
            yield replace(
                curve, support=[_support(_select(records, {axis: value})) for value in curve.values]
            )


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
                    claimed = claim(partial(formula.evaluate, rate), axis, cells, None)
                    yield _curve(rows, quantity, group, claimed, noise.replicates)


def _kos_curves(study: Study, records: Sequence[Record]) -> Iterator[Curve]:
    if kos := study.kos:
        bounds: dict[float, float] = {n: kos_risk.bound(n) for n in kos.n}
        claimed = Claim("n", bounds, kos.n[0], (kos_risk.BOUND_EXPONENT, kos_risk.BOUND_EXPONENT))
        for quantity in "excess", "gap":
            yield _curve(records, quantity, {"quantity": quantity}, claimed, kos.replicates)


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
