"""A model in which the minimiser is known for every sample, at any n.

x is uniform on {±1}^M, kernel m is x_m x'_m, and f* = β x_1 in one task. Then κ = C₁ = d = 1, ρ = 0, C = β,
and the spectral assumption holds for every s. Every norm of w x_m is |w|, and the slope of the loss at zero
is at most ½. So λ1 + λ2 ≥ ½ makes f̂ = 0 surely, with an error of β².
"""

from dataclasses import dataclass

from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.theory import EXPONENTS, POOL_SIZES, Setting, c_alpha

OMEGA = "ω_n = max(1/n, λ^−s/n, n^(−2/(1+s))/λ, √(6n^(−2/(1+s)) + n^(−(3+s)/(1+s)) λ^−2s))"
HYPOTHESES = (
    "x is uniform on {±1}^M, k_m = x_m x'_m, and f* = β x_1 in one task. So d = c = C₁ = 1 and C = R = β. "
    "λ1 + λ2 ≥ ½ makes f̂ = 0 on every sample, with the error β²."
)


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
        failure = setting.e1_failure + setting.e2_failure(r)
        mv.vacuous(failure >= 1)
        mv.note(**{"λ": setting.lam, OMEGA: setting.omega, "c_ν = 2(3 + √2 + ⅔ c_s²)": setting.c_nu})
        mv.note(**{"C_α": c_alpha(self.beta)})
        mv.note(**{"λ1 = 4√(c_ν ω_n (1 + log M) u)": setting.lambda1, "λ2 = √λ λ1": setting.lambda2})
        mv.note(**{"c_s √n ξ_n²": setting.norm_level, "the promised probability": 1 - failure})
        return self.beta**2


def signs(most: float) -> st.SearchStrategy[Signs]:
    """Models with n and u up to `most`."""
    n, u = some.scales(1, most, integers=True), some.scales(1, most)
    return st.builds(Signs, n, POOL_SIZES, EXPONENTS, u, some.scales(1, 100), st.floats(0.1, 2))


SIGNS = signs(1e40)
