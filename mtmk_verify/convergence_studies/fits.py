"""One fit of a study: draw the cell's data, tune the penalty, solve, certify, and measure the error."""

import math
import threading
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies import noise, tuning
from mtmk_verify.convergence_studies.design import Design, Sample
from mtmk_verify.convergence_studies.tuning import CONSTANT
from mtmk_verify.errors import InputError
from mtmk_verify.solver.certificate import certify
from mtmk_verify.solver.linear.factors import Lookup
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import ConvergenceWarning, Solution, solve

TASKS_ALONE = 8  # tasks are exchangeable, so this many single-task fits stand for any more
_last = threading.local()  # the fits of one draw come in a row, and share its factors
_outside = threading.Lock()  # a user's solver takes one problem at a time


class FitFailure(Exception):
    """A user's solver gave no usable answer."""


class Draw:
    """One replicate of a cell."""

    def __init__(self, cell: Design, replicate: int | str, seed: int) -> None:
        self.cell, self.key = cell, (cell, replicate, seed)
        self.stream = partial(cell.stream, seed, replicate)
        self.truth = cell.truth(self.stream("truth"))
        self.sample = cell.sample(self.truth, self.stream("train"))
        self.table = cell.kernel().features(cell.points)
        features = [[Lookup(self.table, index) for index in task] for task in self.sample.index]
        self.problem = Problem.from_features(features, list(self.sample.labels))

    @cached_property
    def held_out(self) -> Sample:
        return self.cell.sample(self.truth, self.stream("validation"))

    @cached_property
    def _null_energy(self) -> np.ndarray:
        flips = self.stream("null").choice([-0.5, 0.5], self.sample.labels.shape)
        return noise.energies(self.cell, self.sample.index, flips)

    def null_level(self, lam: float) -> float:
        """The largest score of a kernel against coin flips."""
        return math.sqrt(noise.squared_scores(self._null_energy, self.cell.kernel().eigenvalues, lam).max())

    def validation_loss(self, coef: np.ndarray) -> float:
        """The logistic loss on n fresh points for each task."""
        fitted = np.zeros_like(self.held_out.labels)
        for m in np.flatnonzero(coef.any(axis=(0, 2))):
            fitted += np.take_along_axis(coef[:, m] @ self.table.T, self.held_out.index[:, m], axis=1)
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
            raise FitFailure(f"The solver declined this penalty. {error}".strip()) from error
        except RuntimeError as error:
            raise FitFailure(str(error)) from error
        return np.einsum("tmir,tmi->tmr", features, np.reshape(alpha, self.sample.index.shape)), primal


@dataclass(frozen=True)
class Fit:
    sweep: str
    cell: Design
    replicate: int | str
    model: str  # "single-task" is the l1 model on each task alone
    tuning: str  # theory, validation, or fixed: the theory's penalty at `anchor`, whatever the cell
    seed: int = 0
    constant: float = CONSTANT
    tol: float = 1e-6
    anchor: Design | None = None
    solver: Callable[..., Any] | None = None  # a user's, with the audit's interface

    @property
    def name(self) -> dict[str, Any]:
        method = {"kind": "fit", "sweep": self.sweep, "model": self.model, "tuning": self.tuning}
        return {**method, **self.cell.coordinates, "replicate": self.replicate}

    def run(self) -> dict[str, Any]:
        try:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the row says so
                return self._alone() if self.model == "single-task" else self._measure(self._draw())
        except (FitFailure, InputError) as failure:  # ours raises the latter when memory is short
            return {"certified": False, "failure": str(failure)}

    def _draw(self) -> Draw:
        key = self.cell, self.replicate, self.seed
        if getattr(getattr(_last, "draw", None), "key", None) != key:
            _last.draw = None  # free the old one first
            _last.draw = Draw(*key)
        return _last.draw

    def _alone(self) -> dict[str, Any]:
        """Single-task fits as one row: T times their mean error, their worst gaps, and other means."""
        T, one = self.cell.T, replace(self, anchor=self.anchor and replace(self.anchor, T=1))
        names = [f"{self.replicate}, task {t} of {T}" for t in range(min(T, TASKS_ALONE))]
        rows = [one._measure(Draw(replace(self.cell, T=1), name, self.seed)) for name in names]
        row = {
            key: (np.max if "gap" in key else np.mean)([row[key] for row in rows]).item() for key in rows[0]
        }
        return row | {"error": T * row["error"], "certified": row["certified"] == 1}

    def _measure(self, draw: Draw) -> dict[str, Any]:
        answers: dict[Penalty, tuple[np.ndarray, float]] = {}
        latest: Solution | None = None

        def fit(penalty: Penalty) -> np.ndarray:
            nonlocal latest
            if penalty not in answers:
                latest = solve(
                    draw.problem, penalty, tol=self.tol / (100 if self.solver else 1), start=latest
                )
                coef, gap = np.array(latest.coef), latest.certificate.relative_gap
                if self.solver:  # judged against our dual value, since its own would overstate the gap
                    coef, primal = draw.ask(self.solver, penalty)
                    gap = (primal - latest.certificate.dual) / primal
                answers[penalty] = coef, gap
            return answers[penalty][0]

        cell = draw.cell
        if self.tuning == "validation":
            penalty = tuning.validation(
                self.model, cell.T, draw.null_level, lambda p: draw.validation_loss(fit(p))
            )
        else:
            penalty = tuning.theory(self.model, self.anchor or cell, self.constant)
        coef = fit(penalty)
        used = np.abs(coef).max(axis=(0, 2)) > 0
        worst = float(np.max([gap for _, gap in answers.values()]))
        return {
            "error": cell.error(coef, draw.truth),
            "relative_gap": float(answers[penalty][1]),
            "certified": worst <= self.tol,
            "missed_kernels": int(np.sum(~used[: cell.d])),
            "false_kernels": int(np.sum(used[cell.d :])),
            **asdict(penalty),
            "frequencies": cell.rank // 2,
            "solves": len(answers),
            "worst_gap": worst,
        }
