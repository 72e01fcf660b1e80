"""The settings of a TOML study, checked before any fit starts."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mtmk_verify.convergence_studies import formula
from mtmk_verify.convergence_studies.builtin import spectra
from mtmk_verify.convergence_studies.builtin.design import COORDINATES, AdditiveDesign
from mtmk_verify.convergence_studies.builtin.tuning import CONSTANT
from mtmk_verify.convergence_studies.experiment import require_few_enough

THEOREM = "d * n^(-1/(1+s)) * (T + sqrt(T) * log(M)) / incoherence"
Item = TypeVar("Item")


def _fraction(value: Any) -> Any:
    """TOML has no exact third, so "1/3" is a number too."""
    if isinstance(value, str) and "/" in value:
        try:
            return float(Fraction(value.replace(" ", "")))
        except (ValueError, ArithmeticError):
            raise ValueError(f"{value!r} is not a fraction") from None
    return _number(value)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("this must be a number, not true or false")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a value appears twice")
    return sorted(values)


Count = Annotated[int, BeforeValidator(_number), Field(ge=1, le=10**9)]
Positive = Annotated[float, BeforeValidator(_fraction), Field(gt=0, le=1e3)]
Correlation = Annotated[float, BeforeValidator(_fraction), Field(ge=0, lt=1)]
Smoothness = Annotated[float, BeforeValidator(_fraction), Field(ge=0.05, lt=1)]
Several = Annotated[
    list[Item],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_distinct),
    Field(min_length=1, max_length=1000),
]
Text = Annotated[str, Field(min_length=1, max_length=300)]


class SettingsTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sizes(SettingsTable):
    """Where the axes that are not being swept stand. None leaves one as it is."""

    s: Several[Smoothness] | None = None
    n: Count | None = None
    T: Count | None = None
    M: Count | None = None
    d: Count | None = None
    correlation: Correlation | None = None


class DesignSettings(Sizes):
    kernel: Literal["fourier", "matern"] = "fourier"
    signal: Positive = AdditiveDesign.signal
    frequencies: Positive = AdditiveDesign.frequencies
    grid: Annotated[int, Field(ge=8, le=8192)] = AdditiveDesign.grid


class SweepSettings(Sizes):
    values: Several[Annotated[float, BeforeValidator(_fraction), Field(ge=0, le=1e9)]]
    fit_from: float | None = None  # the exponent is fitted to the values from this one on
    replicates: Count | list[Count] | None = None  # one count, or one for each value in rising order
    rounds: Count | None = None
    single_task: bool = False

    @model_validator(mode="after")
    def _has_range(self) -> Self:
        if sum(value >= (self.fit_from or 0) for value in self.values) < 2:
            raise ValueError("an exponent needs two values or more, counted from fit_from")
        if isinstance(self.replicates, list) and len(self.replicates) != len(self.values):
            raise ValueError(f"replicates needs one count, or one for each of the {len(self.values)} values")
        return self


class Sweeps(SettingsTable):
    n: SweepSettings | None = None
    T: SweepSettings | None = None
    M: SweepSettings | None = None
    d: SweepSettings | None = None
    correlation: SweepSettings | None = None


class NoiseSettings(SettingsTable):
    s: Smoothness = 0.5
    n: Count = 512
    T: Annotated[Several[Count], Field(min_length=2)]
    M: Annotated[Several[Annotated[Count, Field(ge=2)]], Field(min_length=2)]
    replicates: Count = 20


class KOSSettings(SettingsTable):
    n: Annotated[Several[Annotated[Count, Field(ge=64)]], Field(min_length=2)]
    replicates: Count = 100


class StudySettings(SettingsTable):
    title: Text = "Rate study"
    replicates: Count = 8
    rounds: Count = 1
    precision: Positive = 0.03
    models: Several[Literal["l1", "elastic-net", "group-lasso"]] = ["elastic-net", "l1"]
    tunings: Several[Literal["theory", "validation", "fixed"]] = ["theory", "validation"]
    constant: Positive = CONSTANT
    rate: Text = THEOREM
    solver: Text | None = None
    command: Text | None = None
    tol: Annotated[float, Field(gt=0, le=0.1)] | None = None
    timeout: Annotated[float, Field(gt=0, le=1e6)] = 600.0  # seconds for one call of the solver or command
    design: DesignSettings = DesignSettings()
    sweeps: Sweeps = Sweeps()
    noise: NoiseSettings | None = None
    kos: KOSSettings | None = None

    @property
    def axes(self) -> dict[str, SweepSettings]:
        return {axis: sweep for axis, sweep in self.sweeps if sweep}

    @property
    def tolerance(self) -> float:
        """The relative gap that certifies a fit. Other people's solvers get the audit's default."""
        return self.tol or (1e-4 if self.solver or self.command else 1e-6)

    def cells(self, axis: str) -> list[list[AdditiveDesign]]:
        """The cells along `axis`, one list for each s."""
        sweep = self.axes[axis]
        settings = self.design.model_dump(exclude_none=True)
        settings |= sweep.model_dump(include=set(Sizes.model_fields), exclude_none=True)
        smoothness = settings.pop("s", [AdditiveDesign.s])
        values: list[Any] = sweep.values if axis == "correlation" else [int(value) for value in sweep.values]
        return [[AdditiveDesign(**settings | {"s": s, axis: value}) for value in values] for s in smoothness]

    def methods(self, axis: str) -> list[tuple[str, str]]:
        """The pairs of model and tuning fitted along `axis`."""
        models: list[str] = [*self.models, *["single-task"] * self.axes[axis].single_task]
        return list(product(models, self.tunings))

    def repeats(self, axis: str) -> list[int]:
        """The replicates of one round, at each value."""
        counts = self.axes[axis].replicates or self.replicates
        return counts if isinstance(counts, list) else [counts] * len(self.axes[axis].values)

    @property
    def base(self) -> AdditiveDesign:
        """The design's settings that no sweep changes."""
        return AdditiveDesign(**self.design.model_dump(exclude=set(COORDINATES)))

    def noise_cells(self) -> list[AdditiveDesign]:
        if not self.noise:
            return []
        base = replace(self.base, s=self.noise.s, n=self.noise.n)
        return [replace(base, T=T, M=M) for T, M in product(self.noise.T, self.noise.M)]

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not (self.axes or self.noise or self.kos):
            raise ValueError(
                "there is nothing to run. Add a table such as [sweeps.n] with values = [256, 1024]"
            )
        if self.solver and self.command:
            raise ValueError("give solver or command, not both")
        self._check_size()
        for axis, sweep in self.axes.items():
            _check_values(axis, sweep)
            for cells in self.cells(axis):
                for cell in cells:
                    _check_cell(cell)
                    formula.evaluate(
                        self.rate, {name: getattr(cell, name) for name in (*COORDINATES, "incoherence")}
                    )
        for cell in self.noise_cells():
            _check_cell(cell)
        return self

    def _check_size(self) -> None:
        jobs = sum(
            len(sweep.s or self.design.s or [AdditiveDesign.s])
            * len(self.methods(axis))
            * sum(self.repeats(axis))
            * (sweep.rounds or self.rounds)
            for axis, sweep in self.axes.items()
        )
        jobs += len(self.noise.T) * len(self.noise.M) * self.noise.replicates if self.noise else 0
        jobs += len(self.kos.n) * self.kos.replicates if self.kos else 0
        require_few_enough(jobs)


def _check_values(axis: str, sweep: SweepSettings) -> None:
    if getattr(sweep, axis) is not None:
        raise ValueError(f"sweeps.{axis} sets {axis}, which it sweeps. Its values go in `values`")
    least = 2 if axis == "M" else 1  # the exponent of M is that of log M
    if axis == "correlation":
        if sweep.values[-1] >= 1:
            raise ValueError("sweeps.correlation: values must be below 1")
    elif sweep.values[0] < least or not all(value.is_integer() for value in sweep.values):
        raise ValueError(f"sweeps.{axis}: values must be whole numbers from {least} up")


def _check_cell(cell: AdditiveDesign) -> None:
    if cell.d > cell.M:
        raise ValueError(f"d = {cell.d} active kernels cannot be found among M = {cell.M}")
    if cell.kernel == "fourier" and cell.rank > (most := spectra.wave_count(cell.grid)):
        raise ValueError(
            f"n = {cell.n} at s = {cell.s:.3g} needs {cell.rank // 2} frequencies, "
            f"and a grid of {cell.grid} points has {most // 2}. Raise design.grid"
        )
