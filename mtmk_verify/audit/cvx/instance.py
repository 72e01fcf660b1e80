"""Judging an answer to a CVXPY problem: its feasibility, its objective, and the scale of the tolerance."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression

from mtmk_verify.audit.cvx import conic
from mtmk_verify.audit.cvx.variables import Variables
from mtmk_verify.audit.interface import (
    Infeasible,
    Instance,
    Malformed,
    Obstacle,
    Unknowns,
    entries,
    quietly,
)
from mtmk_verify.audit.problems.families import Supply, Values
from mtmk_verify.audit.rule import EPS, Weighing
from mtmk_verify.errors import InputError

Builder = Callable[..., cp.Problem]
Assignment = Sequence[np.ndarray]  # a value for each variable
ACCURATE = 1e-7  # an error of our own optimum, relative to the scale, that needs no second attempt
FEASIBLE = 1e-6  # the relative violation up to which our own point counts as feasible
TRUSTED = 0.1  # a search uses a problem only if our error is below this share of the tolerance
FLOOR = 0.01  # near an optimum of zero, the tolerance is relative to this share of the objective's spread
STEP = 0.1  # of the optimum's largest entry
UNRESOLVED = 100  # a difference within this many times our own error may be none
GROSS = 0.01  # a violation this large beside the constraint's own numbers is never rounding
MOST_NUMBERS = 30_000  # a diagnosis solves a problem some hundred times, so larger ones get none
NAN = float("nan")


@dataclass(frozen=True)
class _Optimum:
    """Our solution, with the objective as one to minimise."""

    point: Assignment
    value: float
    bound: float
    rival: float  # `value`, plus what a slight infeasibility may have gained
    scale: float

    @property
    def error(self) -> float:
        return (self.rival - self.bound) / self.scale


class ConvexInstance(Instance):
    def __init__(self, name: str, function: Builder, supply: Supply, values: Values) -> None:
        self.values, self._measure = values, supply.measure
        self._pose = partial(ConvexInstance, name, function, supply)
        try:
            with quietly():
                self.problem = _checked(function(**deepcopy(dict(values))))
            self.variables = Variables(self.problem.variables())
        except InputError as error:
            raise InputError(f"Model {name}: {error}") from error
        except Exception as error:
            raise InputError(f"Model {name}: its function raised {type(error).__name__}: {error}") from error
        self.keys = self.variables.keys
        self.sign = -1 if isinstance(self.problem.objective, cp.Maximize) else 1
        self._status: str | None = None  # "infeasible" or "unbounded", if Clarabel says so

    @cached_property
    def sizes(self) -> Mapping[str, int]:  # type: ignore[override]
        return self._measure(self.values)

    def read(self, table: Mapping[str, Any]) -> Unknowns:
        return self.variables.read(table)

    def best(self, unknowns: Unknowns | None = None) -> Unknowns:
        return self.variables.answer(self._optimum.point) if self._optimum else {}

    def obstacle(self, tol: float) -> Obstacle | None:
        if self._optimum:
            return None if self._optimum.error <= TRUSTED * tol else Obstacle.DOUBTFUL
        return Obstacle.NO_OPTIMUM if self._status else Obstacle.DOUBTFUL

    def weigh(self, unknowns: Unknowns, tol: float) -> Weighing:
        point, ours = self.variables.values(unknowns), self._optimum
        value = self._value(point)
        if ours is None:
            lack = f"The problem is {self._status}" if self._status else "Clarabel found no solution"
            doubt = f"{lack}, so there is nothing to compare with."
            return Weighing(
                objective=value, least=value, most=value, best=NAN, rival=NAN, bound=NAN, scale=1, doubt=doubt
            )
        gains = value < ours.bound - tol * ours.scale
        for what, amount, size in self._violations(point, ours.point):
            if amount > tol * max(size, 1) or (gains and amount > GROSS * size):
                raise Infeasible(f"The answer is infeasible: it breaks {what} by {amount:.3g}.")
        # At the edge of a domain, rounding can leave no objective. A step towards our point only lowers it.
        for step in 1e-12, 1e-9, 1e-6, tol:
            if not np.isfinite(value):
                value = self._value([x + step * (best - x) for x, best in zip(point, ours.point)])
        drift = np.inf if self.variables.drift(unknowns) else 0
        return Weighing(
            objective=value,
            least=-np.inf if drift else value,
            most=value + drift,
            best=ours.value,
            rival=ours.rival,
            bound=ours.bound,
            scale=ours.scale,
            sign=self.sign,
            doubt="Its coefficients are so large that rounding in the Gram matrix changes its function."
            if drift
            else f"Our optimum is known only to a relative {ours.error:.1e}. Rescale, or raise --tol.",
        )

    def misfit(self, unknowns: Unknowns, changes: Values) -> float:
        """The square root of the relative excess, since an objective is about quadratic at its minimum."""
        if changes and self.bulk > MOST_NUMBERS:
            return np.inf
        other = self._pose({**self.values, **changes}) if changes else self
        try:
            e = other.weigh(other.read(unknowns), FEASIBLE * 10)
        except (Infeasible, Malformed):
            return np.inf
        return float(np.sqrt(max(abs(e.objective - e.best), e.rival - e.bound) / e.scale))

    @np.errstate(all="ignore")
    def _value(self, point: Assignment) -> float:
        """The objective to minimise, at the nearest point that each variable's own attributes allow."""
        for variable, x in zip(self.variables.all, point):
            variable.save_value(np.asarray(variable.project(x), float))
        return float(
            np.nan_to_num(
                self.sign * np.asarray(self.problem.objective.value), nan=np.inf, posinf=np.inf, neginf=np.inf
            )
        )

    @cached_property
    def _constraints(self) -> list[tuple[str, cp.Constraint]]:
        """The constraints, and those that the domains of the functions imply."""
        given = self.problem.constraints
        expressions = [self.problem.objective.expr, *(side for each in given for side in each.args)]
        implied = [each for expression in expressions for each in expression.domain]
        named = [(f"constraint {k} of {len(given)}", each) for k, each in enumerate(given, 1)]
        return named + [("the domain of a function or a variable", each) for each in implied]

    @np.errstate(all="ignore")
    def _violations(self, point: Assignment, ours: Assignment) -> list[tuple[str, float, float]]:
        """For each constraint its name, the amount by which it is broken, and the size of its numbers."""

        def largest(values: Sequence[Any]) -> float:
            sizes = np.abs(
                np.concatenate([np.ravel(x.toarray() if hasattr(x, "toarray") else x) for x in values])
            )
            return float(sizes[np.isfinite(sizes)].max(initial=0))

        self._value(ours)
        sizes = [largest([side.value for side in each.args]) for _, each in self._constraints]
        self._value(point)
        found = [
            (f"what {variable.name()} is declared to be", largest([x - variable.value]), largest([best]))
            for variable, x, best in zip(self.variables.all, point, ours)
        ]
        with quietly():
            for (name, each), size in zip(self._constraints, sizes):
                if amount := float(np.max(np.nan_to_num(each.violation()), initial=0)):
                    text = re.sub(r"\bvar\d+", "x", " ".join(str(each).split()))
                    found.append((f"{name} ({text:.60})", amount, size))
        return found

    @cached_property
    def _optimum(self) -> _Optimum | None:
        best = None
        try:
            for found in conic.attempts(self.problem):
                value = self._value(point := found.values)
                if np.isfinite(value) and all(
                    x <= FEASIBLE * max(s, 1) for _, x, s in self._violations(point, point)
                ):
                    rounding = 4 * EPS * abs(value)  # a large constant term can swamp the rest
                    bound = min(value, self.sign * found.optimum - found.error) - rounding
                    rival = value + found.gain * bool(self._constraints) + rounding
                    ours = _Optimum(point, value, bound, rival, self._scale(point, value, rival - bound))
                    best = ours if best is None or ours.error < best.error else best
                    if best.error <= ACCURATE:
                        break
        except conic.NoOptimum as error:
            self._status = str(error)
        return best

    def _scale(self, point: Assignment, value: float, error: float) -> float:
        """The size of the optimum, less any constant term. If that is near zero, a share of the spread.

        The spread is the rise in the objective from the optimum to the origin. If the origin is not
        allowed, it is the rise over a short step. So it is if the optimum is zero and lies at the origin, and
        the step is then measured by the data.
        """
        total = self.problem.objective.expr
        terms = total.args if isinstance(total, AddExpression) else [total]
        constant = self.sign * sum(np.asarray(term.value).sum() for term in terms if term.is_constant())
        origin = [0 * x for x in point]
        at_origin = self._value(origin)
        size = min(abs(value), abs(value - constant))
        spread, length = abs(at_origin - value), float(np.abs(entries(point)).max())
        allowed = np.isfinite(spread) and not any(x for _, x, _ in self._violations(origin, point))
        if allowed and at_origin == constant and spread <= UNRESOLVED * error:
            data = [np.abs(entries(x)).max(initial=0) for x in self.values.values() if not np.isscalar(x)]
            allowed, length = False, min([1.0, *filter(None, data)])
        if not allowed:
            rng = np.random.default_rng(0)
            steps = ([x + STEP * length * rng.random(x.shape) for x in point] for _ in range(3))
            spread = float(np.median([abs(self._value(step) - value) for step in steps]))
        return max(size, FLOOR * spread if np.isfinite(spread) else 0) or 1.0


def _checked(problem: object) -> cp.Problem:
    if not isinstance(problem, cp.Problem):
        raise InputError(f"its function must return a cvxpy.Problem, not {type(problem).__name__}.")
    if not problem.is_dcp() or problem.is_mixed_integer():
        raise InputError("the problem must be convex by CVXPY's rules (DCP), with no integer variables.")
    if any(variable.is_complex() for variable in problem.variables()):
        raise InputError("its variables must be real.")
    if any(parameter.value is None for parameter in problem.parameters()):
        raise InputError("each cp.Parameter needs a value. Use the function's arguments.")
    return problem
