"""The quantities that section E defines, and the ranges over which its statements are searched."""

import math
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from mtmk_verify.properties import strategies as some

EXPONENTS = st.floats(0.01, 0.99)  # s
SAMPLE_SIZES = some.scales(1, 1e40, integers=True)  # the theorems' conditions start in the millions
COUNTS = some.scales(1, 1e4, integers=True)  # T or d
POOL_SIZES = some.scales(2, 1e6, integers=True)  # M


@dataclass(frozen=True)
class Setting:
    """The symbols of section E. C₁ = c_s = u = 1 are the least values that the appendix allows."""

    n: int
    T: int
    M: int
    s: float
    lam: float
    u: float = 1
    C1: float = 1
    c_s: float = 1

    @property
    def xi_squared(self) -> float:
        n, s, lam = self.n, self.s, self.lam
        return max(lam**-s / n, 1 / (lam * n ** (2 / (1 + s))), math.log(self.M) / n)

    @property
    def omega(self) -> float:
        n, s, lam = self.n, self.s, self.lam
        root = math.sqrt(6 / n ** (2 / (1 + s)) + self.C1**4 / (n ** ((3 + s) / (1 + s)) * lam ** (2 * s)))
        return max(1 / n, root, lam**-s / n, 1 / (lam * n ** (2 / (1 + s))))

    @property
    def c_nu(self) -> float:
        return 2 * (3 + math.sqrt(2) + 2 / 3 * self.c_s**2)

    @property
    def complexity(self) -> float:
        """T + √T log M."""
        return self.T + math.sqrt(self.T) * math.log(self.M)

    @property
    def noise_level(self) -> float:
        """The constant of the event E1(u)."""
        return math.sqrt(self.c_nu * self.omega * self.complexity * self.u)

    @property
    def lambda1(self) -> float:
        return 4 * self.noise_level

    @property
    def lambda2(self) -> float:
        return math.sqrt(self.lam) * self.lambda1

    @property
    def norm_level(self) -> float:
        """c_s √n ξ_n², the least constant of the event E2(r)."""
        return self.c_s * math.sqrt(self.n) * self.xi_squared

    @property
    def e1_failure(self) -> float:
        """The bound of Theorem E.2 on the probability that E1(u) fails."""
        h = min(math.sqrt(self.T), math.sqrt(self.n) * self.T**0.25)
        return math.exp(-self.u) + self.M / self.n ** (self.s / (1 + self.s)) * math.exp(-h / 2)

    def e2_failure(self, r: float) -> float:
        """exp(−ζ_nT(r, λ)), the bound of Theorem E.3 on the probability that E2(r) fails."""
        scaled = r / (self.xi_squared * self.c_s)
        return self.T * math.exp(-min(scaled**2 * math.log(self.M) / self.n, scaled))


def c_alpha(C: float) -> float:
    """The curvature constant of Lemma E.1."""
    return math.exp(-C) / (2 * (1 + math.exp(C)) ** 2)


def corollary_lambda(n: Any, T: Any, d: Any, R2: Any, s: Any) -> Any:
    """The λ of Corollary E.6, for numbers or symbols. R2 is R² = Σ_m Σ_t |f*_mt|_H²."""
    return (d / n) ** (1 / (1 + s)) * (R2 / T) ** (-1 / (1 + s))


def corollary_terms(n: Any, T: Any, d: Any, R2: Any, s: Any) -> list[Any]:
    """The three terms in the bracket of (E.11), for numbers or symbols."""
    return [
        d / n ** (1 / (1 + s)),
        (d / n) ** (1 / (1 + s)) * (R2 / T) ** (s / (1 + s)),
        (d**s / n) ** (1 / (1 + s)) * (R2 / T) ** (1 / (1 + s)),
    ]
