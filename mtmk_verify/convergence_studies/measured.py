"""Verdicts on a table of errors that were measured elsewhere, with one row for each replicate."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mtmk_verify import tables
from mtmk_verify.convergence_studies import formula
from mtmk_verify.convergence_studies.curves import Curve, RateClaim, Scalar, measure
from mtmk_verify.convergence_studies.experiment import MAX_VALUES
from mtmk_verify.convergence_studies.exponents import MIN_REPLICATES
from mtmk_verify.convergence_studies.results import exit_status
from mtmk_verify.errors import InputError, unknown
from mtmk_verify.exits import Exit

REPLICATE_NAMES = re.compile(r"rep(licate|lication|etition|eat)?|seed|run|trial", re.IGNORECASE)
GROUP_NAMES = re.compile(
    r"method|model|estimator|algo(rithm)?|solver|tuning|group|setting|data_?set|experiment|sweep",
    re.IGNORECASE,
)
SPLIT_CHANCE = (
    1e-3  # another column makes groups if chance alone would so seldom give its effect on the error
)
MOST_MISSING = 0.2  # of the errors at one value, beyond which the rest may not be typical
MAX_CURVES = 2000


@dataclass(frozen=True)
class RateCheck:
    """The verdicts on a table.

    Attributes:
        curves: One for each axis and group, as in a study.
        notes: What was noticed in the table: missing errors, zeros, groups and rows that fit no curve.
        table: The columns that were used.
        error: The name of the column of errors.
    """

    curves: list[Curve]
    notes: list[str]
    table: pd.DataFrame
    error: str

    @property
    def exit_status(self) -> Exit:
        """1 if a curve exceeds the bound, 3 if none has a verdict, and otherwise 0."""
        return exit_status(self.curves)


def check_rate(
    table: pd.DataFrame | str | Path,
    rate: str,
    *,
    error: str = "error",
    by: str | Sequence[str] | None = None,
    fit_from: Mapping[str, float] | None = None,
    against: Mapping[str, str] | None = None,
) -> RateCheck:
    """Judge whether the mean error in a table is at most a constant times `rate`.

    Each column that the rate names is an axis. It gets a curve wherever it alone varies.

    Args:
        table: A DataFrame, or the path of a CSV file, with one row for each replicate.
        rate: A formula in the names of columns, such as "s * log(p) / n". It is parsed, never run.
        error: The column of errors.
        by: The columns whose values get separate curves. By default these are the columns with a name like
            `method`, and those on which the error clearly depends. An empty list pools all rows.
        fit_from: For an axis, the first value that counts towards its exponent.
        against: For an axis, the formula whose exponent is measured, such as `{"p": "log(p)"}`.
    """
    if isinstance(table, str | Path):
        frame, source, unit = tables.read_table(Path(table)), str(table), "line"
    else:
        frame, source, unit = _frame(table), "the table", "row"
    if not (axes := formula.names(rate)):
        raise InputError(f"The rate {rate!r} names no column. Write it like 'n^(-2/3)'.")
    fit_from, against, chosen = fit_from or {}, against or {}, [by] if isinstance(by, str) else by
    _check_columns(frame, source, axes, error, chosen or [])
    for axis in (*fit_from, *against):
        if axis not in axes:
            raise unknown("axis", axis, axes)
    frame = frame.assign(**{error: _errors(frame[error], source, unit)})
    frame[axes] = tables.numbers(frame, source, axes)
    notes, places = list(_oddities(frame[error], unit)), frame.index
    frame = frame.reset_index(drop=True)
    replicate = [
        c for c in frame if REPLICATE_NAMES.fullmatch(c) and c not in (*axes, error, *(chosen or ()))
    ][:1]
    groups = (
        _find_groups(frame, axes, error, replicate)
        if chosen is None
        else [c for c in chosen if c not in axes]
    )
    frame = frame[list(dict.fromkeys([*groups, *axes, *replicate, error]))]
    if groups and chosen is None:
        notes.append(
            f"Each value of {' and '.join(groups)} has curves of its own. `--by` chooses other groups."
        )
    curves, used = [], np.zeros(len(frame), bool)
    for axis, moving, rows in _lines(frame, axes, groups):
        claim = _claim(rows, rate, axis, moving, groups, fit_from.get(axis), against.get(axis))
        if len(claim.fitted) > 1:
            claim.check()
            curves.append(_curve(claim, rows, error, replicate))
            used[rows.index] = True
        if len(curves) > MAX_CURVES:
            raise InputError(f"{source} has over {MAX_CURVES:,} curves. Keep fewer groups or rows.")
    if not curves:
        within = f" within each {', '.join(groups)}" if groups else ""
        raise InputError(
            f"{source} has no curve. An exponent needs {' or '.join(axes)} to take several values{within}, "
            "counted from fit_from, while any others stand still."
        )
    if not used.all():
        notes.append(f"{_count(places[~used], unit)} belong to no curve, since no axis varies there.")
    return RateCheck(curves, notes, frame, error)


def _frame(table: object) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame | Mapping):
        raise InputError(f"The table must be a DataFrame or a path, not {type(table).__name__}.")
    frame = pd.DataFrame(table)
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.rename(columns=lambda name: str(name).strip())
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    return frame


def _check_columns(frame: pd.DataFrame, source: str, axes: list[str], error: str, by: Sequence[str]) -> None:
    remedies = dict.fromkeys(by, "") | dict.fromkeys(axes, " In the rate, write any constant as a number.")
    for name, remedy in (remedies | {error: " `--error` names the column of errors."}).items():
        if name not in frame.columns:
            columns = ", ".join(frame.columns[:20])
            raise InputError(f"{source}: {unknown('column', name, frame.columns)} It has {columns}.{remedy}")
    if error in (*axes, *by):
        raise InputError(f"{error} is the column of errors, so it cannot be in the rate or the groups.")
    if frame.empty:
        raise InputError(f"{source} has no rows.")


def _count(places: pd.Index, unit: str) -> str:
    shown = ", ".join(map(str, places[:5])) + ", …" * (len(places) > 5)
    return f"{len(places):,} of the rows ({unit}{'s' * (len(places) > 1)} {shown})"


def _errors(column: pd.Series, source: str, unit: str) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if len(text := column[numbers.isna().to_numpy() & column.notna().to_numpy()]):
        raise InputError(
            f"In {source}, {unit} {text.index[0]} has {text.iloc[0]!r} for its {column.name}, "
            "which is not a number."
        )
    if not (numbers > 0).any():
        raise InputError(
            f"In {source}, every {column.name} is zero, negative or NaN. "
            "A rate is about positive errors, not their logarithms."
        )
    return numbers


def _oddities(errors: pd.Series, unit: str) -> Iterator[str]:
    for found, what in [
        (errors.isna(), "missing or NaN, and left out"),
        (np.isinf(errors), "infinite"),
        (errors == 0, "zero, and counted in the mean"),
        (errors.between(-math.inf, 0, inclusive="neither"), "negative, and counted in the mean"),
    ]:
        if found.any():
            yield f"In {_count(errors.index[found.to_numpy()], unit)} the {errors.name} is {what}."


def _find_groups(frame: pd.DataFrame, axes: list[str], error: str, replicate: list[str]) -> list[str]:
    """Pooling rows from different methods or settings would judge a mixture that nobody claimed."""
    others = [c for c in frame if c not in (*axes, *replicate, error)]
    levels = {c: _levels(frame[c]).max() + 1 for c in others}
    groups = [c for c in others if GROUP_NAMES.fullmatch(c) and levels[c] > 1]
    others = [c for c in others if 1 < levels[c] <= len(frame) / MIN_REPLICATES]
    known = frame[np.isfinite(frame[error])]
    for _ in range(2):  # a large effect can hide a smaller one at first
        for column in others:
            if replicate and not frame.duplicated([*axes, *groups, *replicate]).any():
                return groups
            if column not in groups and _splits(known, [*axes, *groups], column, error):
                groups.append(column)
    return groups


def _levels(column: pd.Series) -> np.ndarray:
    """A number for each distinct value. Cells may hold anything, such as lists."""
    return pd.factorize(column.astype(str) if column.dtype == object else column, use_na_sentinel=False)[0]


def _splits(frame: pd.DataFrame, keys: list[str], column: str, error: str) -> bool:
    """Whether the column divides cells into sets of replicates whose errors differ, by an F test on ranks."""
    cells = frame.groupby(keys, dropna=False, observed=True)
    cell = cells.ngroup()
    ranks = cells[error].rank(pct=True)
    parts = ranks.groupby([cell, _levels(frame[column])], dropna=False)
    extra, left = parts.ngroups - cells.ngroups, len(frame) - parts.ngroups
    if (
        not extra or (parts.size() >= MIN_REPLICATES).mean() < 0.9
    ):  # an outcome, such as a time, is more ragged
        return False
    fitted = parts.transform("mean")
    between, within = (
        ((fitted - ranks.groupby(cell).transform("mean")) ** 2).sum(),
        ((ranks - fitted) ** 2).sum(),
    )
    return bool(fdtrc(extra, left, between / extra / (within / left + 1e-300)) < SPLIT_CHANCE)


def _lines(
    frame: pd.DataFrame, axes: list[str], groups: list[str]
) -> Iterator[tuple[str, list[str], pd.DataFrame]]:
    """Each axis, the other axes that move with it, and the rows of one curve along it."""

    def parts(rows: pd.DataFrame, keys: list[str]) -> Iterator[pd.DataFrame]:
        yield from (part for _, part in rows.groupby(keys, dropna=False, observed=True)) if keys else [rows]

    for rows in parts(frame, groups):
        cells, others = rows[axes].drop_duplicates(), {a: [b for b in axes if b != a] for a in axes}
        lines = []
        for axis in axes:
            varied = rows[rows.groupby(others[axis])[axis].transform("nunique") > 1] if others[axis] else rows
            lines += [
                (axis, list[str](), part) for part in parts(varied, others[axis]) if part[axis].nunique() > 1
            ]
        leading = [axis for axis in axes if cells[axis].is_unique and len(cells) > 1]
        if not lines and leading:  # as when p grows with n: follow the axis with the widest range
            axis = max(leading, key=lambda name: cells[name].max() / max(cells[name].min(), 1e-300))
            lines = [(axis, others[axis], rows)]
        yield from lines


def _plain(value: object) -> Scalar:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return (
            int(value)
            if value.is_integer() and abs(value) < 2**53
            else value
            if math.isfinite(value)
            else "none"
        )
    return value if isinstance(value, int) else str(value)


def _claim(
    rows: pd.DataFrame,
    rate: str,
    axis: str,
    moving: list[str],
    groups: list[str],
    fit_from: float | None,
    against: str | None,
) -> RateClaim:
    cells = rows.drop_duplicates(axis).sort_values(axis)
    if len(cells) > MAX_VALUES:
        raise InputError(
            f"{axis} has {len(cells):,} values, and the limit is {MAX_VALUES:,}. Round it to fewer."
        )
    if not against and cells[axis].iloc[0] <= 0:
        raise InputError(
            f"An exponent needs positive values, and {axis} has {cells[axis].iloc[0]:g}. Drop those rows, "
            f'or give a scale such as --against "{axis}=1+{axis}".'
        )
    held = {name: _plain(cells[name].iloc[0]) for name in formula.names(rate) if name not in (axis, *moving)}
    return RateClaim(
        rate=rate,
        axis=axis,
        values=[int(value) if value.is_integer() else value for value in cells[axis]],
        held=held,
        derived={name: cells[name].tolist() for name in moving},
        group={name: _plain(cells[name].iloc[0]) for name in groups} | held,
        fit_from=fit_from,
        against=against,
    )


def _curve(claim: RateClaim, rows: pd.DataFrame, error: str, replicate: list[str]) -> Curve:
    """Rows with the same replicate or seed may share their random numbers, so they are treated together."""
    shared = (
        replicate and not rows.duplicated([claim.axis, *replicate]).any() and rows[replicate[0]].notna().all()
    )
    errors = rows[error].set_axis(rows[replicate[0]]) if shared else rows[error]
    cells, obstacle = list[dict[Hashable, float]](), None
    for index, (value, cell) in enumerate(errors.groupby(rows[claim.axis].to_numpy())):
        cells.append(cell[np.isfinite(cell)].to_dict())
        if index in claim.fitted and np.isinf(cell).any():
            obstacle = f"an error is infinite at {claim.axis} = {value:g}"
        elif index in claim.fitted and (share := cell.isna().mean()) > MOST_MISSING:
            obstacle = (
                f"{share:.0%} of the errors at {claim.axis} = {value:g} are NaN, which may bias the rest"
            )
    return measure(claim, cells, obstacle=obstacle)
