"""One fit of MTMK: draw the cell's data, tune the penalty, solve, certify, and measure the error."""

import math
import threading
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies.builtin import noise, tuning
from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign, GridSample, Purpose, draw_root
from mtmk_verify.convergence_studies.experiment import NoAnswer, Record
from mtmk_verify.errors import ConvergenceWarning, InputError
from mtmk_verify.solver.certificate import certify
from mtmk_verify.solver.linear.factors import Lookup
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solution import Solution
from mtmk_verify.solver.solve import solve

TASKS_ALONE = 8  # tasks are exchangeable, so this many single-task fits stand for any more
# A search only ranks penalties, so its solves stop early. Losses differ less as n grows, hence 4/n.
SEARCH_TOL, SEARCH_GAP = 1e-3, 4.0
_last = threading.local()  # the fits of one draw come in a row, and share its factors
_outside = threading.Lock()  # a user's solver takes one problem at a time


class CellDraw:
    """One replicate of a cell."""

    def __init__(self, cell: AdditiveDesign, root: int) -> None:
        self.cell, self.root = cell, root
        self.truth = cell.truth(root)
        self.sample = cell.sample(self.truth, root)
        self.table = cell.spectrum.features
        features = [[Lookup(self.table, index) for index in task] for task in self.sample.index]
        self.problem = Problem.from_features(features, list(self.sample.labels))

    @cached_property
    def held_out(self) -> GridSample:
        return self.cell.sample(self.truth, self.root, Purpose.VALIDATION)

    @cached_property
    def _null_energy(self) -> np.ndarray:
        streams = self.cell.streams(self.root, Purpose.COIN_FLIPS)
        flips = np.array([rng.random(self.cell.n).round() - 0.5 for rng in streams])
        return noise.energies(self.cell, self.sample.index, flips)

    def null_level(self, lam: float) -> float:
        """The largest score of a kernel against coin flips."""
        return math.sqrt(noise.squared_scores(self._null_energy, self.cell.spectrum.eigenvalues, lam).max())

    def validation_loss(self, coef: np.ndarray) -> float:
        """The logistic loss on n fresh points for each task."""
        used = np.flatnonzero(coef.any(axis=(0, 2)))
        fitted = np.zeros_like(self.held_out.labels)
        for total, parts, index in zip(fitted, coef[:, used] @ self.table.T, self.held_out.index):
            for part, m in zip(parts, used):
                total += part.take(index[m])
        return float(np.logaddexp(0, -self.held_out.labels * fitted).mean())

    def ask(self, solver: Callable[..., Any], penalty: Penalty) -> tuple[np.ndarray, float]:
        """A user's solver's answer as feature weights, and its objective."""
        features = self.table[self.sample.index]
        arguments = features @ features.swapaxes(2, 3), self.sample.labels, *asdict(penalty).values()
        try:
            with _outside:
                alpha = solver(*arguments)
            primal = certify(self.problem, penalty, alpha).primal
        except NotImplementedError as error:
            raise NoAnswer(f"The solver declined this penalty. {error}".strip()) from error
        except (RuntimeError, InputError) as error:
            raise NoAnswer(str(error)) from error
        return np.einsum("tmir,tmi->tmr", features, np.reshape(alpha, self.sample.index.shape)), primal


def _shared_draw(cell: AdditiveDesign, root: int) -> CellDraw:
    if getattr(_last, "key", None) != (cell, root):
        _last.key = _last.draw = None  # free the old one first
        _last.draw, _last.key = CellDraw(cell, root), (cell, root)
    return _last.draw


@dataclass(frozen=True)
class Fitter:
    """The function of the built-in experiment. Its fields are the settings that all cells share."""

    base: AdditiveDesign
    constant: float = tuning.CONSTANT
    tol: float = 1e-6
    first_values: tuple[tuple[str, float], ...] = ()  # of each sweep, where the `fixed` tuning is anchored
    solver: Callable[..., Any] | None = None  # a user's, with the audit's interface

    def __call__(
        self, rng: np.random.Generator, *, model: str, tuning: str, sweep: str = "", **coordinates: Any
    ) -> Record:
        """One row of fits.csv. The model "single-task" is the L1 model on each task alone."""
        cell, root = replace(self.base, **coordinates), draw_root(rng)
        moved: Record = {sweep: dict(self.first_values)[sweep]} if tuning == "fixed" else {}
        anchor = None if tuning == "validation" else replace(cell, **moved)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the row says so
            if model == "single-task":
                return self._alone(cell, root, anchor and replace(anchor, T=1))
            return self._measure(_shared_draw(cell, root), model, anchor)

    def _alone(self, cell: AdditiveDesign, root: int, anchor: AdditiveDesign | None) -> Record:
        """Single-task fits as one row: T times their mean error, their worst gaps, and other means."""
        draws = (CellDraw(replace(cell, T=1, first_task=t), root) for t in range(min(cell.T, TASKS_ALONE)))
        rows = [self._measure(draw, "l1", anchor) for draw in draws]
        row = {
            key: (np.max if "gap" in key else np.mean)([row[key] for row in rows]).item() for key in rows[0]
        }
        return row | {"error": cell.T * row["error"], "certified": row["certified"] == 1}

    def _measure(self, draw: CellDraw, model: str, anchor: AdditiveDesign | None) -> Record:
        """Fit with the theory's penalty for the cell `anchor`, or without one by validation."""
        answers: dict[Penalty, tuple[np.ndarray, float]] = {}
        latest: Solution | None = None

        def fit(penalty: Penalty, tol: float) -> np.ndarray:
            nonlocal latest
            if penalty not in answers or not (self.solver or answers[penalty][1] <= tol):
                latest = solve(draw.problem, penalty, tol=tol / (100 if self.solver else 1), start=latest)
                coef, gap = np.array(latest.coef), latest.certificate.relative_gap
                if self.solver:  # judged against our dual value, since its own would overstate the gap
                    coef, primal = draw.ask(self.solver, penalty)
                    gap = (primal - latest.certificate.dual) / primal
                answers[penalty] = coef, gap
            return answers[penalty][0]

        cell = draw.cell
        rough = self.tol if self.solver else max(self.tol, min(SEARCH_TOL, SEARCH_GAP / cell.n))
        if anchor:
            penalty = tuning.theory(model, anchor, self.constant)
        else:
            penalty = tuning.validation(
                model, cell.T, draw.null_level, lambda trial: draw.validation_loss(fit(trial, rough))
            )
        coef = fit(penalty, self.tol)
        used = np.abs(coef).max(axis=(0, 2)) > 0
        worst = float(np.max([gap for _, gap in answers.values()]))
        return {
            "error": cell.error(coef, draw.truth),
            "relative_gap": float(answers[penalty][1]),
            "certified": bool(answers[penalty][1] <= self.tol and worst <= rough),
            "missed_kernels": int(np.sum(~used[: cell.d])),
            "false_kernels": int(np.sum(used[cell.d :])),
            **asdict(penalty),
            "frequencies": cell.rank // 2,
            "solves": len(answers),
            "worst_gap": worst,
        }
