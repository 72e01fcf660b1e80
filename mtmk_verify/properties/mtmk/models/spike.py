"""A kernel with one feature, for the cited bounds whose constants are unspecified.

The feature is 1 with probability p, and otherwise 0. Its multiple w has |f|_∞ = |f|_H = |w| and
|f|_L2 = √p |w|, so every assumption holds for any s, with C₁ = p^(−(1−s)/2). Each supremum over f is then a
function of binomial counts.
"""

from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import stats

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.interpreter import primitive
from mtmk_verify.properties.mtmk.models.theory import Setting

HYPOTHESES = (
    "The kernel has one feature, which is 1 with probability p and otherwise 0. So C₁ = p^(−(1−s)/2)."
)
SPIKE: dict[str, Any] = {
    "weak": "It is checked only on kernels with a single feature.",
    "effort": 0.3,
    "n": some.scales(1, 1e9, integers=True),
    "h": st.sampled_from([1.0, 5.0, 20.0]),
    "p": st.sampled_from([0.5, 0.1, 0.001]),
    "s": st.sampled_from([0.1, 0.5, 0.9]),
    "lam": some.scales(1e-12, 1e4),
}


@mv.in_floats
@primitive  # thousands of terms: too many to redo in balls
def deviation(n: int, p: float, chance: float) -> float:
    """A level that |K/n − p| exceeds with at most that chance, for a binomial count K."""
    low, high = stats.binom.ppf([chance / 2, 1 - chance / 2], n, p) / n
    return max(high - p, p - low)


def norm_deviation(n: int, p: float, lam: float, chance: float) -> float:
    """The same for sup |(|f|_n² − |f|_L2²)| / (|f|_L2 + √λ |f|_H)²."""
    return deviation(n, p, chance) / (np.sqrt(p) + np.sqrt(lam)) ** 2


def norm_level(n: int, M: int, p: float, s: float, lam: float, zeta: float) -> float:
    """max(c_s √n ξ_n², r) at c_s = C₁², for the r at which ζ_n(r, λ) = zeta."""
    multiple = max(np.sqrt(n), zeta, np.sqrt(n * zeta / np.log(M)))
    return p ** (s - 1) * Setting(n, 1, M, s, lam).xi_squared * multiple
