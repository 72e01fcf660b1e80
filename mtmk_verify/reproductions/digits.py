"""Both solvers on real data: scikit-learn's digits, as ten one-against-rest tasks on shared inputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from sklearn.datasets import load_digits

from mtmk_verify import parallel
from mtmk_verify.solver.certificate import Certificate, certify, zero_threshold
from mtmk_verify.solver.kernels import Constant, Gaussian, Linear
from mtmk_verify.solver.objective import Penalty
from mtmk_verify.solver.problem import Problem
from mtmk_verify.solver.solve import METHODS, Method, solve

TRAIN, TOL = 300, 1e-6
POOL = [Constant(), Linear(), *(Gaussian(0.5, columns=range(8 * i, 8 * i + 8)) for i in range(8))]
REGIMES = {  # λ1, λ2 and λ3, as shares of the zero threshold
    "λ2 alone": (0, 0.01, 0),
    "λ2 and λ3": (0, 0.01, 0.0001),
    "λ1, λ2 and λ3": (0.02, 0.01, 0.0001),
}
CASES = list(product(REGIMES, METHODS))


@dataclass(frozen=True)
class Run:
    regime: str
    method: str
    penalty: Penalty
    certificate: Certificate  # computed afresh from the coefficients
    history: list[float]
    kernels_used: int
    accuracy: float  # on the images held out

    @property
    def certified(self) -> bool:
        return self.certificate.relative_gap <= TOL


def _run(seed: int, case: tuple[str, Method]) -> Run:
    regime, method = case
    X, digit = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(seed).permutation(len(X)), [TRAIN])
    problem = Problem.from_data([X[train] / 16] * 10, [digit[train] == t for t in range(10)], POOL)
    top = zero_threshold(problem)
    penalty = Penalty(*(share * top for share in REGIMES[regime]))
    solution = solve(problem, penalty, TOL, method=method)
    accuracy = np.mean(np.argmax(solution.predict([X[test] / 16] * 10), axis=0) == digit[test])
    certificate = certify(problem, penalty, solution.alpha)
    return Run(regime, method, penalty, certificate, solution.history, len(solution.active), accuracy)


def runs(seed: int, workers: int = -1) -> Iterator[Run]:
    return parallel.run(partial(_run, seed), CASES, workers)
