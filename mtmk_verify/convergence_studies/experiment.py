"""An experiment: a function that measures an error, and the sweeps along which its rate is judged."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Integral, Real
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import Field

from mtmk_verify import files
from mtmk_verify.convergence_studies import formula
from mtmk_verify.convergence_studies.curves import RateClaim, Scalar
from mtmk_verify.errors import InputError, unknown

Record = dict[str, Any]
Cell = dict[str, Scalar]
MAX_JOBS = 10**6
MAX_VALUES = 1000
RESERVED = "experiment", "replicate", "error", "failure", "certified"  # columns of fits.csv


class NoAnswer(Exception):
    """A measurement failed, for a reason that needs no traceback."""


class Sweep(RateClaim):
    """The cells of one curve, and how often each is measured.

    A round measures the cell of each value as often as `replicates` says. While the exponent's interval is
    wider than ± `precision`, another round follows, up to `rounds`. The verdict plays no part in that.
    """

    replicates: list[Annotated[int, Field(ge=1)]]
    precision: Annotated[float, Field(gt=0)] = 0.03
    rounds: Annotated[int, Field(ge=1)] = 1
    quantity: str = "error"  # which of the function's results is judged

    def cell(self, index: int) -> Cell:
        return {**self.held, self.axis: self.values[index]}


class CostModel(Protocol):
    """What an experiment may know of its own cost. Without this, a dry run times its smallest cells."""

    def memory(self, cell: Cell) -> float:
        """The bytes that one measurement needs."""

    def seconds(self, cells: Sequence[Sequence[Cell]]) -> np.ndarray:
        """For each list, the time to measure each of its cells once."""

    def remedy(self) -> str:
        """What to do about a cell that memory cannot hold."""


@dataclass(frozen=True)
class Experiment:
    """What `experiment` makes. Calling it calls the function."""

    name: str
    sweeps: Sequence[Sweep]
    function: Callable[..., Any] | None = None  # None in a stored study, which runs nothing
    description: str = ""
    section: str = "curves"  # the list of summary.json that holds its curves
    costs: CostModel | None = None
    below: "Experiment | None" = None  # what this one decorates, when a function has several rates

    @property
    def stack(self) -> list["Experiment"]:
        """It, and the experiments declared under it on the same function."""
        return [self, *(self.below.stack if self.below else [])]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.function is None:
            raise InputError(f"The experiment {self.name!r} was read from a stored study, which has no code.")
        return self.function(*arguments, **keywords)


def require_few_enough(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(
            f"The study may need {jobs:,} fits, and the limit is {MAX_JOBS:,}. Use fewer replicates."
        )


def experiment(
    name: str,
    *,
    rate: str,
    sweeps: Mapping[str, Iterable[float]],
    fixed: Mapping[str, Scalar] | None = None,
    replicates: int = 20,
    groups: Mapping[str, Iterable[Scalar]] | None = None,
    fit_from: Mapping[str, float] | None = None,
    against: Mapping[str, str] | None = None,
    rounds: int = 1,
    precision: float = 0.03,
) -> Callable[[Callable[..., Any]], Experiment]:
    """Declare that the mean of what a function returns is at most a constant times `rate`.

    The function is called as `function(rng, **variables)` and returns the error as a float. It must draw all
    its random numbers from the NumPy generator `rng`. `mtmk-verify study FILE.py` runs it.

    Args:
        name: Names the experiment in tables and on the page.
        rate: A formula in the variables, such as "s * log(p) / n". It is parsed, never run.
        sweeps: The values of each axis. Each is swept with the others at `fixed`.
        fixed: Where each variable stands while it is not swept. The function's defaults fill any gaps.
        replicates: Calls at each value, in each round.
        groups: Variables that get a curve for each of their values, such as `{"method": ["ridge", "lasso"]}`.
        fit_from: For an axis, the first value that counts towards its exponent. Earlier ones are only drawn.
        against: For an axis, the formula whose exponent is measured, such as `{"p": "log(p)"}`.
        rounds: The most rounds of `replicates` for a curve whose interval is wider than `precision`.
        precision: The half-width of the exponent's interval at which a curve needs no further round.
    """
    if not isinstance(name, str) or not name:
        raise InputError(
            'An experiment needs a name first, as in @mv.experiment("ridge", rate=..., sweeps=...).'
        )

    def declare(function: Callable[..., Any]) -> Experiment:
        below = function if isinstance(function, Experiment) else None
        function = (below and below.function) or function
        try:
            axes = {axis: _axis_values(axis, values) for axis, values in _table("sweeps", sweeps).items()}
            levels = {key: _scalars(key, values) for key, values in _table("groups", groups).items()}
            given = {key: _scalar(key, value) for key, value in _table("fixed", fixed).items()}
            starts, scales = _table("fit_from", fit_from), _table("against", against)
            held = _defaults(function, rate, axes) | given
            _check_variables(function, axes, held, levels, [*starts, *scales])
            if not isinstance(replicates, Integral) or not isinstance(rounds, Integral):
                raise InputError("replicates and rounds must be whole numbers.")
            cells = sum(map(len, axes.values())) * math.prod(map(len, levels.values()))
            require_few_enough(cells * int(replicates) * int(rounds))
            made = []
            for (axis, values), level in product(axes.items(), product(*levels.values())):
                group = dict(zip(levels, level))
                others = {key: value for key, value in (held | group).items() if key != axis}
                settings = {"rate": rate, "axis": axis, "values": values, "held": others, "group": group}
                settings |= {"fit_from": starts.get(axis), "against": scales.get(axis)}
                settings |= {
                    "replicates": [replicates] * len(values),
                    "rounds": rounds,
                    "precision": precision,
                }
                made.append(files.validate(Sweep, settings, f"the sweep of {axis}"))
                made[-1].check()
        except InputError as error:
            raise InputError(f"Experiment {name!r}: {error}") from None
        description = inspect.getdoc(function) if inspect.isfunction(function) else None
        return Experiment(name, made, function, description or "", below=below)

    return declare


def _table(name: str, table: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if table is not None and not (isinstance(table, Mapping) and all(isinstance(key, str) for key in table)):
        raise InputError(f"{name} must be a dict whose keys are the names of variables.")
    return table or {}


def _scalar(name: str, value: object) -> Scalar:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool | int | str):
        return value
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    raise InputError(f"{name} must be a finite number, a string, True or False, not {value!r}.")


def _scalars(name: str, values: object) -> list[Scalar]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} needs a list of values, not {values!r}.")
    found = [_scalar(name, value) for value, _ in zip(values, range(MAX_VALUES + 1))]
    if not 0 < len(found) <= MAX_VALUES:
        raise InputError(f"{name} needs from 1 to {MAX_VALUES:,} values.")
    if len(set(found)) < len(found):
        raise InputError(f"A value of {name} appears twice.")
    return found


def _axis_values(axis: str, values: object) -> list[Scalar]:
    found = _scalars(axis, values)
    if any(isinstance(value, bool | str) for value in found):
        raise InputError(f"The values of {axis} must be numbers. Other variables go in `groups`.")
    return sorted(found)


def _defaults(function: Callable[..., Any], rate: object, axes: Iterable[str]) -> Cell:
    """The function's own defaults for the axes and the variables of the rate."""
    if not isinstance(rate, str):
        raise InputError(f'rate must be a formula in a string, such as "p / n", not {rate!r}.')
    parameters, wanted = inspect.signature(function).parameters, {*axes, *formula.names(rate)}
    return {
        name: parameter.default
        for name, parameter in parameters.items()
        if name in wanted and isinstance(parameter.default, int | float)
    }


def _check_variables(
    function: Callable[..., Any],
    axes: Mapping[str, object],
    held: Cell,
    levels: Iterable[str],
    named: list[str],
) -> None:
    if not axes:
        raise InputError('There is nothing to sweep. Give sweeps such as {"n": [128, 256, 512]}.')
    for axis in named:
        if axis not in axes:
            raise unknown("axis", axis, axes)
    for axis in axes:
        if axis in levels:
            raise InputError(f"{axis} is in both sweeps and groups.")
        if len(axes) > 1 and axis not in held:
            raise InputError(f"{axis} needs a value in `fixed`, where it stands while the others are swept.")
    variables = dict.fromkeys([*axes, *held, *levels])
    if taken := [name for name in variables if name in RESERVED]:
        raise InputError(f"No variable may be called {taken[0]!r}, which is a column of the results.")
    try:
        inspect.signature(function).bind(None, **variables)
    except TypeError as error:
        raise InputError(f"The function must take (rng, {', '.join(variables)}): {error}.") from None
