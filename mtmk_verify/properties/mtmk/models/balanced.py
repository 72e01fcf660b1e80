"""A model with any number of tasks and active kernels, in which the minimiser is known on the event E1.

Kernel m is x_m x'_m on {±1}^M, and each task's sample holds every pattern of signs equally often. So E2 holds
with the constant 0, κ = 1 and ρ = 0. In every task f* = β (x_1 + ... + x_d), with β = C/d. The logistic
function has a slope of at most ¼, so on E1 each kernel's gradient at zero is at most √T β/4 + (λ1 + λ2)/4
long. Therefore 3(λ1 + λ2) ≥ √T β makes f̂ = 0. For n large, some u ≥ 1 makes this λ1 the prescribed one.
"""

import math
from dataclasses import dataclass

from hypothesis import strategies as st

from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.theory import COUNTS

HYPOTHESES = (
    "k_m = x_m x'_m on a sample with every pattern of signs equally often, and f* = β (x_1 + ... + x_d) in "
    "each task, with β = C/d. E1 holds and 3(λ1 + λ2) ≥ √T β, so that f̂ = 0. Here c = 1 and R² = dTβ²."
)


@dataclass(frozen=True)
class Balanced:
    T: int
    d: int
    C: float
    lam: float
    slack: float  # λ1 over the least value that makes f̂ = 0

    @property
    def lambda1(self) -> float:
        return self.slack * math.sqrt(self.T) * self.C / self.d / (3 * (1 + math.sqrt(self.lam)))

    @property
    def error(self) -> float:
        """Σ_t |f*_t|² in L2, which is also R²."""
        return self.T * self.C**2 / self.d


BALANCED = st.builds(
    Balanced, COUNTS, COUNTS, some.scales(1e-3, 2), some.scales(1e-8, 1e8), some.scales(1, 10)
)
