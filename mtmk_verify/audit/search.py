"""Hypothesis looks for a problem on which a solver fails, and shrinks it."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from hypothesis import Phase, Verbosity, find, reject, settings
from hypothesis.errors import NoSuchExample

from mtmk_verify.audit.problems import RECIPES, Cell, Recipe
from mtmk_verify.audit.verdict import Case, Trial, attempt
from mtmk_verify.external.worker import plain

SHRINK_CALLS = 40  # most solver calls spent on making a failure smaller
HANGS = 2  # each costs the whole time limit, so the search ends after this many


class _Escape(BaseException):
    """Carries an error, such as a file that cannot be imported, past Hypothesis, which would shrink it."""


class Search:
    """The trials of one solver, a cell at a time, and the smallest form of its first failure."""

    def __init__(self, solver: Callable[..., Any], tol: float, examples: int, seed: int) -> None:
        self.solver, self.tol, self.examples, self.seed = solver, tol, examples, seed
        self.trials: list[Trial] = []
        self.smallest: Trial | None = None
        self._hangs = 0

    @property
    def given_up(self) -> bool:
        return self._hangs >= HANGS

    def explore(self, cell: Cell) -> None:
        """Try the cell's problems. If the first failure of all is among them, shrink it."""
        seen: dict[str, Trial | None] = {}  # one call a problem, so a flaky solver cannot confuse Hypothesis
        failures: dict[Recipe, Trial] = {}
        budget = math.inf

        def fails(recipe: Recipe) -> bool:
            nonlocal budget
            # Hypothesis starts with the simplest recipe, which would be the same problem for every seed.
            if not any(recipe.seed):
                reject()
            first = next(iter(failures), None)
            case = cell.build(replace(recipe, seed=(first or recipe).seed))  # shrinking keeps the data
            key = json.dumps(plain(case.arguments))
            if key not in seen and len(seen) < budget and not self.given_up:
                seen[key] = self._try(cell, case, shrinking=bool(first)) if case.is_fair() else None
            if (trial := seen.get(key)) is None:
                reject()
            if self.smallest or trial.judgement.verdict != "fail":
                return False
            if first and trial.judgement.fault != failures[first].judgement.fault:
                return False
            failures[recipe], budget = trial, min(budget, len(seen) + SHRINK_CALLS)
            return True

        options = settings(
            settings.get_profile("default"),  # never the caller's profile, nor the one that CI selects
            max_examples=self.examples * cell.weight,
            database=None,
            deadline=None,
            phases=[Phase.generate, Phase.shrink],
            verbosity=Verbosity.quiet,
        )
        random = Random(f"{self.seed} {cell.kind} {cell.regime}")
        try:
            self.smallest = failures[find(RECIPES, fails, settings=options, random=random)]
        except NoSuchExample:
            pass
        except _Escape as escape:
            raise escape.args[0] from None

    def _try(self, cell: Cell, case: Case, shrinking: bool) -> Trial:
        try:
            trial = Trial(case, *attempt(self.solver, case, self.tol), cell.kind, cell.regime)
        except Exception as error:
            raise _Escape(error) from None
        self._hangs += trial.judgement.fault == "hang"
        if not shrinking:
            self.trials.append(trial)
        return trial
