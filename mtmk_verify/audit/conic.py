"""Our own solution of a CVXPY problem, with a measure of how far it can be trusted.

Clarabel solves min x'Px/2 + c'x subject to Ax + s = b with s in a cone. Its status is not taken on trust.
With z the dual point, the optimum differs from its objective by at most about

    |primal − dual| + |Px + c + A'z|·|x| + |Ax + s − b|·|z|,

where the products are of absolute values. That estimate is numerical, and no proof.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from mtmk_verify.audit.interface import quietly

TIGHT = {"tol_gap_abs": 1e-15, "tol_gap_rel": 1e-10, "tol_feas": 1e-11, "accept_unknown": True}
SETTINGS = {"max_step_fraction": 0.95}, {"max_step_fraction": 0.7}, {"equilibrate_enable": False}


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
    with quietly():
        data, chain, inverse = problem.get_problem_data(cp.CLARABEL, ignore_dpp=True, solver_opts=dict(TIGHT))
    for settings in SETTINGS:
        found = None
        with quietly(), contextlib.suppress(cp.SolverError):
            raw = chain.solve_via_data(problem, data, solver_opts=TIGHT | settings)
            problem.unpack_results(raw, chain, inverse)
            if problem.status in (cp.INFEASIBLE, cp.UNBOUNDED):
                raise NoOptimum(problem.status)
            if problem.status in cp.settings.SOLUTION_PRESENT:
                x, z, s, A = np.array(raw.x), np.array(raw.z), np.array(raw.s), data["A"]
                slope = data["c"] + A.T @ z + (data["P"] @ x if data.get("P") is not None else 0)
                gain = float(np.abs(A @ x + s - data["b"]) @ np.abs(z))
                error = abs(raw.obj_val - raw.obj_val_dual) + float(np.abs(slope) @ np.abs(x)) + gain
                values = [np.array(variable.value, float) for variable in problem.variables()]
                found = ConicPoint(values, float(problem.solution.opt_val), error, gain)
        if found and np.isfinite(found.error):
            yield found
