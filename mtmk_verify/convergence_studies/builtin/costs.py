"""The time and memory of the built-in experiments: models of their work, scaled by timing a small case."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies.builtin import kos_risk, noise
from mtmk_verify.convergence_studies.builtin.design import COORDINATES, AdditiveDesign
from mtmk_verify.convergence_studies.builtin.fits import TASKS_ALONE, Fitter
from mtmk_verify.convergence_studies.experiment import Cell
from mtmk_verify.convergence_studies.jobs import Job, perform
from mtmk_verify.errors import InputError

SEARCH = 16  # solves in a typical validation search


def _design(base: AdditiveDesign, cell: Cell) -> AdditiveDesign:
    coordinates: dict[str, Any] = {name: cell[name] for name in COORDINATES if name in cell}
    return replace(base, **coordinates)


def _scaled(
    work: Callable[[Cell], float],
    cells: Sequence[Sequence[Cell]],
    function: Callable[..., Any],
    probes: Sequence[Cell],
    quantity: str = "error",
) -> np.ndarray:
    """The seconds for `cells`, if they are in the same proportion to `work` as those for `probes`."""
    start = time.perf_counter() if getattr(function, "solver", None) else None
    timed = [perform(Job("probe", function, probe, 0, 0, quantity)) for probe in probes]
    if failures := [entry["result"]["failure"] for entry in timed if "failure" in entry["result"]]:
        raise InputError(f"The smallest fit failed. {failures[0]}")
    seconds = time.perf_counter() - start if start else sum(entry["cpu_seconds"] for entry in timed)
    return seconds * np.array([sum(map(work, each)) for each in cells]) / sum(map(work, probes))


@dataclass(frozen=True)
class FitCosts:
    fitter: Fitter

    def _blocks(self, cell: Cell) -> int:
        design = _design(self.fitter.base, cell)
        return design.M * (min(design.T, TASKS_ALONE) if cell["model"] == "single-task" else design.T)

    def _work(self, cell: Cell) -> float:
        """About microseconds. Only the ratios matter."""
        design, blocks = _design(self.fitter.base, cell), self._blocks(cell)
        solves = SEARCH if cell["tuning"] == "validation" else 1
        each = (
            60 + (0.06 + 0.2 * design.d / design.M) * design.n + 0.5 * design.rank
        )  # one kernel on one task
        return (solves + 1) * (3000 + blocks * each) + 0.1 * blocks * design.rank**2

    def _gram_entries(self, cell: Cell) -> int:
        """How many numbers a user's solver is handed for one penalty."""
        return self._blocks(cell) * int(cell["n"]) ** 2 if self.fitter.solver else 0

    def memory(self, cell: Cell) -> float:
        design = _design(self.fitter.base, cell)
        block = 4 * design.n + design.rank * (design.rank + 2 * SEARCH) + 2 * design.grid
        own = 3 * design.grid**2 + design.T * (design.M * block + 20 * design.n)
        return 8 * own + 100 * self._gram_entries(cell)

    def seconds(self, cells: Sequence[Sequence[Cell]]) -> np.ndarray:
        method: Cell = {"model": "l1", "tuning": "validation"}
        probes = [method | {"n": 1024, "M": 16}, method | {"n": 16384, "M": 4}]
        ours = _scaled(
            self._work,
            cells,
            Fitter(replace(self.fitter.base, grid=512, frequencies=4, kernel="fourier")),
            probes,
        )
        if not self.fitter.solver:
            return ours

        def handed(cell: Cell) -> float:
            return self._gram_entries(cell) * (SEARCH if cell["tuning"] == "validation" else 1)

        return ours + _scaled(handed, cells, self.fitter, [min(cells[0], key=handed) | {"tuning": "theory"}])

    def remedy(self) -> str:
        return (
            "Your solver is handed dense Gram matrices, so lower n." if self.fitter.solver else "Lower these."
        )


@dataclass(frozen=True)
class NoiseCosts:
    base: AdditiveDesign

    def memory(self, cell: Cell) -> float:
        design = _design(self.base, cell)
        return 8 * (3 * design.grid**2 + design.T * design.n * (2 * design.M + 10))

    def seconds(self, cells: Sequence[Sequence[Cell]]) -> np.ndarray:
        def work(cell: Cell) -> float:
            return 500 + int(cell["T"]) * int(cell["M"]) * (20 + 0.03 * int(cell["n"]))

        probe: Cell = {"T": 4, "M": 64, "n": 512}
        return _scaled(work, cells, partial(noise.level, AdditiveDesign()), [probe] * 3, "largest")

    def remedy(self) -> str:
        return "Lower these."


class KOSCosts:
    def memory(self, cell: Cell) -> float:
        return 70 * int(cell["n"])

    def seconds(self, cells: Sequence[Sequence[Cell]]) -> np.ndarray:
        return _scaled(
            lambda cell: 1000 + 0.04 * int(cell["n"]), cells, kos_risk.measure, [{"n": 1024}] * 9, "gap"
        )

    def remedy(self) -> str:
        return "Lower n."
