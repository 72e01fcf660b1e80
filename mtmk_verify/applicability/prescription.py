"""The penalty that the MTMK theorem prescribes, and the sample size that it needs."""

from dataclasses import dataclass

import numpy as np

from mtmk_verify.properties.mtmk.models.theory import Setting
from mtmk_verify.solver.objective import Penalty


@dataclass(frozen=True)
class Prescription:
    """What Theorems 6.1 and E.5 ask for, with each unspecified constant at its most favourable value."""

    s: float
    lam: float  # λ = n^(−1/(1+s)); λ3 is this or zero
    penalty: Penalty
    n_any_lambda: float  # below this n, no λ meets the condition of Theorem E.5
    n_condition: float  # the same for the λ of Theorem 6.1
    n_probability: float  # up to this n, the theorem's probability is negative for every u

    @property
    def smallest_n(self) -> float:
        return max(self.n_condition, self.n_probability)


def prescribe(setting: Setting, d: int, constant: float) -> Prescription:
    """The theorem's penalty, and the n at which 256 c_s √n ξ_n² d / `constant` can fall to 1/8.

    For every λ, √n ξ_n² ≥ log M/√n. For λ = n^(−1/(1+s)) it is the larger of that and n^(−(1−s)/(2(1+s))).
    """
    s, T, M = setting.s, setting.T, setting.M
    with np.errstate(over="ignore", divide="ignore"):
        factor = np.float64(2048 * setting.c_s * d) / constant
        any_lambda = (factor * np.log(M)) ** 2 if constant else np.inf
        condition = max(any_lambda, factor ** (2 * (1 + s) / (1 - s)))
        probability = (M * np.exp(-np.sqrt(T) / 2)) ** ((1 + s) / s)  # for n ≥ √T, as `condition` ensures
    penalty = Penalty(setting.lambda1, setting.lambda2, setting.lam)
    return Prescription(s, setting.lam, penalty, float(any_lambda), float(condition), float(probability))
