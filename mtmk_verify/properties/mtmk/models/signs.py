"""A model in which the minimiser is known for every sample, at any n.

x is uniform on {±1}^M, kernel m is x_m x'_m, and f* = β x_1 in one task. Then κ = C₁ = d = 1, ρ = 0, C = β,
and the spectral assumption holds for every s. Every norm of w x_m is |w|, and the slope of the loss at zero
is at most ½. So λ1 + λ2 ≥ ½ makes f̂ = 0 surely, with an error of β².
"""

from dataclasses import dataclass

from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.theory import EXPONENTS, POOL_SIZES, SAMPLE_SIZES, Setting

HYPOTHESES = "x uniform on {±1}^M, k_m = x_m x'_m, f* = β x_1, T = 1, and λ1 + λ2 ≥ ½, so that f̂ = 0 surely."


@dataclass(frozen=True)
class Signs:
    n: int
    M: int
    s: float
    u: float
    c_s: float
    beta: float

    def setting(self, lam: float) -> Setting:
        return Setting(self.n, 1, self.M, self.s, lam, self.u, 1, self.c_s)

    def sure_error(self, setting: Setting, r: float) -> float:
        """The error, where it is sure. A bound below it fails at any probability that is promised."""
        mv.assume(setting.lambda1 + setting.lambda2 >= 1 / 2)
        mv.vacuous(setting.e1_failure + setting.e2_failure(r) >= 1)
        return self.beta**2


SIGNS = st.builds(
    Signs, SAMPLE_SIZES, POOL_SIZES, EXPONENTS, some.scales(1, 1e40), some.scales(1, 100), st.floats(0.1, 2)
)
