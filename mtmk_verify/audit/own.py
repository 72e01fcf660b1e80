"""Our own solvers, behind the same interface as anybody's."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtmk_verify.audit.run import TOLERANCE, audit_solver
from mtmk_verify.audit.verdict import Audit
from mtmk_verify.solver.kos.weights import KOSProblem, fit_weights
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import ByTask, Problem
from mtmk_verify.solver.solve import solve


def mtmk(
    grams: Any, labels: ByTask, lambda1: float, lambda2: float, lambda3: float, **options: Any
) -> list[np.ndarray]:
    return solve(Problem(grams, labels), Penalty(lambda1, lambda2, lambda3), **options).alpha


def kos(X: ArrayLike, y: ArrayLike, sigma2: float, gamma: float, lam: float, **options: Any) -> np.ndarray:
    return fit_weights(KOSProblem(X, y, sigma2, gamma, lam), **options).weights


SOLVERS: dict[str, tuple[str, Callable[..., object]]] = {
    "MTMK, Newton": ("mtmk", partial(mtmk, method="newton")),
    "MTMK, block descent (Algorithm 1)": ("mtmk", partial(mtmk, method="bcgd", tol=TOLERANCE / 2)),
    "sparse KOS, L-BFGS-B": ("sparse-kos", partial(kos, method="lbfgs")),
    "sparse KOS, linearised steps": ("sparse-kos", partial(kos, method="linearised")),
}


def audit_own(seed: int = 0) -> Iterator[tuple[str, Audit]]:
    """Each of `SOLVERS` by name, with its audit."""
    for name, (model, solver) in SOLVERS.items():
        yield name, audit_solver(solver, model=model, examples=1, seed=seed)
