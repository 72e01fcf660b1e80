"""Our own solution of a CVXPY problem, with a measure of how far it can be trusted.

Clarabel solves min x'Px/2 + c'x subject to Ax + s = b with s in a cone. Its status is not taken on trust.
With z the dual point, the optimum differs from its objective by at most about

    |primal − dual| + |Px + c + A'z|·|x| + |Ax + s − b|·|z|,

where the products are of absolute values. That estimate is numerical, and no proof.
"""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from mtmk_verify.audit.interface import quietly

TIGHT = {"tol_gap_abs": 1e-15, "tol_gap_rel": 1e-10, "tol_feas": 1e-11, "accept_unknown": True}
SETTINGS = {"max_step_fraction": 0.95}, {"max_step_fraction": 0.7}, {"equilibrate_enable": False}
ORDINARY = 1e4  # an objective within this factor of 1 is left as it is


class NoOptimum(Exception):
    """The problem is infeasible or unbounded."""


@dataclass(frozen=True)
class ConicPoint:
    values: list[np.ndarray]  # of `problem.variables()`
    optimum: float  # as the solver has it, in the problem's own sense
    error: float  # of that optimum
    gain: float  # the most that the point may gain by being slightly infeasible


def attempts(problem: cp.Problem) -> Iterator[ConicPoint]:
    """Clarabel's answer under each of `SETTINGS`, for the caller to take until one is accurate enough."""
    unit = 1.0
    for settings in SETTINGS:
        if found := _solve(problem, unit, settings):
            yield found
            # Clarabel's tolerances are partly absolute, so a tiny or huge objective is rescaled.
            size = max(abs(found.optimum), found.error)
            unit = size if size and not 1 / ORDINARY < size < ORDINARY else 1.0


def _solve(problem: cp.Problem, unit: float, settings: Mapping[str, object]) -> ConicPoint | None:
    scaled = problem if unit == 1 else cp.Problem(problem.objective / unit, problem.constraints)
    with quietly(), contextlib.suppress(cp.SolverError):
        data, chain, inverse = scaled.get_problem_data(cp.CLARABEL, ignore_dpp=True, solver_opts=dict(TIGHT))
        raw = chain.solve_via_data(scaled, data, solver_opts={**TIGHT, **settings})
        scaled.unpack_results(raw, chain, inverse)
        if unit == 1 and scaled.status in (cp.INFEASIBLE, cp.UNBOUNDED):
            raise NoOptimum(scaled.status)
        if scaled.status in cp.settings.SOLUTION_PRESENT:
            x, z, s, A = np.array(raw.x), np.array(raw.z), np.array(raw.s), data["A"]
            slope = data["c"] + A.T @ z + (data["P"] @ x if data.get("P") is not None else 0)
            gain = float(np.abs(A @ x + s - data["b"]) @ np.abs(z))
            error = abs(raw.obj_val - raw.obj_val_dual) + float(np.abs(slope) @ np.abs(x)) + gain
            values = [np.array(variable.value, float) for variable in problem.variables()]
            if np.isfinite(error):
                return ConicPoint(values, unit * float(scaled.solution.opt_val), unit * error, unit * gain)
    return None
