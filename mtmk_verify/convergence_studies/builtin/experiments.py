"""A TOML study's settings as up to three experiments: the error, the noise level and the KOS risk."""

import shlex
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from mtmk_verify.convergence_studies import formula, imports
from mtmk_verify.convergence_studies.builtin import kos_risk, noise
from mtmk_verify.convergence_studies.builtin.costs import FitCosts, KOSCosts, NoiseCosts
from mtmk_verify.convergence_studies.builtin.design import COORDINATES
from mtmk_verify.convergence_studies.builtin.fits import Fitter
from mtmk_verify.convergence_studies.builtin.settings import KOSSettings, NoiseSettings, StudySettings
from mtmk_verify.convergence_studies.experiment import Experiment, Sweep
from mtmk_verify.convergence_studies.sources import Sources
from mtmk_verify.errors import InputError
from mtmk_verify.external.solvers import Contract, Solver, load_solver

SCALES = {"M": "log(M)", "correlation": "1 / (1 - correlation)"}  # what an axis's exponent is an exponent of
CONTRACT = Contract("mtmk", ("grams", "labels", "lambda1", "lambda2", "lambda3"), answer="alpha")


def users_solver(settings: StudySettings, home: Path) -> tuple[Solver | None, Sources | None]:
    """The solver that the study names, with its files found from `home`, and all the files that it uses."""
    if not (settings.solver or settings.command):
        return None, None
    try:
        words = shlex.split(settings.command or "")
    except ValueError as error:
        raise InputError(f"Cannot split the command {settings.command!r}: {error}.") from None
    command = shlex.join(str((home / word).absolute()) if (home / word).is_file() else word for word in words)
    function = settings.solver and str(home / settings.solver)
    solver = load_solver(function, settings.command and command, contract=CONTRACT, timeout=settings.timeout)
    named = [settings.solver.rpartition(":")[0]] if settings.solver else words
    return solver, Sources.of(
        home, [home / word for word in named if imports.is_local((home / word).resolve())]
    )


def experiments(settings: StudySettings, solver: Solver | None = None) -> list[Experiment]:
    base, made = settings.base, []
    if settings.axes:
        firsts = tuple((axis, getattr(settings.cells(axis)[0][0], axis)) for axis in settings.axes)
        fitter = Fitter(base, settings.constant, settings.tolerance, firsts, solver)
        made.append(Experiment("fit", list(_error_sweeps(settings)), fitter, costs=FitCosts(fitter)))
    if settings.noise:
        sweeps, level = list(_noise_sweeps(settings.noise)), partial(noise.level, base)
        made.append(Experiment("noise", sweeps, level, section="noise", costs=NoiseCosts(base)))
    if settings.kos:
        sweeps = list(_kos_sweeps(settings.kos))
        made.append(Experiment("kos", sweeps, kos_risk.measure, section="kos", costs=KOSCosts()))
    for sweep in (sweep for each in made for sweep in each.sweeps):
        sweep.check()
    return made


def _error_sweeps(settings: StudySettings) -> Iterator[Sweep]:
    alone = f"T * ({formula.substitute(settings.rate, 'T', 1)})"
    for axis, sweep in settings.axes.items():
        for cells, (model, tuning) in product(settings.cells(axis), settings.methods(axis)):
            method = {"model": model, "tuning": tuning}
            others = {name: getattr(cells[0], name) for name in COORDINATES if name != axis}
            yield Sweep(
                rate=alone if model == "single-task" else settings.rate,
                axis=axis,
                values=[getattr(cell, axis) for cell in cells],
                held={"sweep": axis, **method, **others},
                derived={"incoherence": [cell.incoherence for cell in cells]},
                group={"s": cells[0].s, **method},
                fit_from=sweep.fit_from,
                against=SCALES.get(axis),
                replicates=settings.repeats(axis),
                precision=settings.precision,
                rounds=sweep.rounds or settings.rounds,
            )


def _noise_sweeps(settings: NoiseSettings) -> Iterator[Sweep]:
    for (quantity, rate), (axis, other) in product(noise.RATES.items(), [("T", "M"), ("M", "T")]):
        values = getattr(settings, axis)
        for held in getattr(settings, other):
            yield Sweep(
                rate=rate,
                axis=axis,
                values=values,
                held={"s": settings.s, "n": settings.n, other: held, "d": 2, "correlation": 0.0},
                group={"quantity": quantity, other: held},
                against=SCALES.get(axis),
                replicates=[settings.replicates] * len(values),
                quantity=quantity,
            )


def _kos_sweeps(settings: KOSSettings) -> Iterator[Sweep]:
    for quantity in "excess", "gap":
        yield Sweep(
            rate=kos_risk.RATE,
            axis="n",
            values=list(settings.n),
            group={"quantity": quantity},
            replicates=[settings.replicates] * len(settings.n),
            quantity=quantity,
        )
