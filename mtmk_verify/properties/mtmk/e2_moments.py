"""The proof of Theorem E.2: the moments of X = sup_f mean_i ε_i f(x_i) / (|f|_L2 + √λ |f|_H).

The proof takes expectations inside the supremum. For the delta kernel on p uniform points the supremum is
explicit: |f|_L2 = |f|_H/√p, so X = |S| / (n (1/√p + √λ)), where S_j sums the ε_i that fall on point j.
That kernel meets every assumption, for any s, with k(x, x) = 1 and C₁ = p^((1−s)/2).
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.models.theory import EXPONENTS


@dataclass(frozen=True)
class Delta:
    """A constant f* with P(y = 1) = q, so that ε is q − 1 with probability q, and otherwise q."""

    points: int
    n: int
    lam: float
    s: float = 0.5
    q: float = 0.5

    @property
    def C1(self) -> float:
        return self.points ** ((1 - self.s) / 2)

    @property
    def dimension(self) -> float:
        """N(λ) = Σ μ/(μ + λ), for p eigenvalues of 1/p."""
        return 1 / (1 / self.points + self.lam)

    @property
    def scale(self) -> float:
        """X / |S|."""
        return 1 / (self.n * (1 / math.sqrt(self.points) + math.sqrt(self.lam)))

    @property
    def second_moment(self) -> float:
        square = self.n * self.q * (1 - self.q)
        mv.note(**{"a": self.scale, "E|S|² = nq(1 − q)": square})
        return square * self.scale**2

    @property
    def fourth_moment(self) -> float:
        n, variance = self.n, self.q * (1 - self.q)
        singles, pairs = variance * (1 - 3 * variance), variance**2 * (1 + 2 / self.points)
        fourth = n * singles + n * (n - 1) * pairs
        mv.note(**{"a": self.scale, "v = q(1 − q)": variance, "C₁ = p^((1 − s)/2)": self.C1})
        mv.note(**{"E|S|⁴ = nv(1 − 3v) + n(n − 1)v²(1 + 2/p)": fourth})
        return fourth * self.scale**4

    def enumerated(self, power: int) -> float:
        """E X^power, summed over every sample up to a renaming of the points. For small n."""
        total = 0.0
        for places in itertools.product(*(range(i + 1) for i in range(self.n))):
            if all(place <= max(places[:i], default=-1) + 1 for i, place in enumerate(places)):
                chance = math.perm(self.points, max(places) + 1) / self.points**self.n
                for ones in itertools.product((0, 1), repeat=self.n):
                    S = [sum(self.q - y for y, at in zip(ones, places) if at == j) for j in set(places)]
                    labels = self.q ** sum(ones) * (1 - self.q) ** (self.n - sum(ones))
                    total += chance * labels * (self.scale * math.hypot(*S)) ** power
        return total

    def largest_noise(self, rng: np.random.Generator, trials: int, T: int, M: int) -> np.ndarray:
        """Draws of the least constant with which E1 holds, for M such kernels on independent coordinates."""
        ones = rng.binomial(self.n, self.q, (trials, 1, T))
        uniform = np.full(self.points, 1 / self.points)
        plus, minus = (rng.multinomial(count, uniform, (trials, M, T)) for count in (ones, self.n - ones))
        S = (self.q - 1) * plus + self.q * minus
        return self.scale * np.linalg.norm(S, axis=(2, 3)).max(axis=1)


def models(most_points: int, most_n: int) -> st.SearchStrategy[Delta]:
    points, n = (some.scales(1, most, integers=True) for most in (most_points, most_n))
    return st.builds(Delta, points, n, some.scales(1e-8, 1e2), EXPONENTS, st.floats(0.01, 0.99))


MODELS, WIDE, _SMALL = models(32, 10**9), models(10**4, 10**9), models(10**4, 3)
_ABOUT: dict[str, Any] = {
    "source": "Proof of Theorem E.2",
    "hypotheses": "The delta kernel on p equally likely points, and a constant f* with P(y = 1) = q. "
    "Then X = a|S|, where S_j sums the ε_i that fall on point j, and a = 1/(n (1/√p + √λ)). "
    "N = Σ μ/(μ + λ) is the effective dimension.",
}
_SURVIVES = (
    "Yes, up to constants: X is bounded, so Proposition G.1 makes X²/Ξ_n² sub-exponential. Bernstein's "
    "inequality for the sum over tasks then gives the level of E1."
)


@mv.claim(
    "mtmk.E2.mean",
    statement=r"E X = 0",
    expected="refuted",
    fault="error",
    repair="X is never negative. Its mean is at most √(N/(4n)).",
    survives="Yes: no later step uses the mean.",
    regression=[{"model": Delta(9, 1, 1 / 144)}],
    model=_SMALL,
    **_ABOUT,
)
def mean(model: Delta) -> mv.Comparison:
    """The supremum X has mean zero."""
    expected = model.enumerated(1)
    mv.note(**{"a": model.scale, "E|S|": expected / model.scale})
    return mv.eq(expected, 0)


@mv.claim(
    "mtmk.E2.mean.repaired",
    statement=r"E X \le \sqrt{N / (4n)}",
    sharp=1.0,
    effort=0.5,
    model=_SMALL,
    **_ABOUT,
)
def mean_repaired(model: Delta) -> mv.Comparison:
    """The mean of X is bounded through the effective dimension."""
    return mv.leq(model.enumerated(1), math.sqrt(model.dimension / (4 * model.n)))


@mv.claim(
    "mtmk.E2.second-moment",
    statement=r"E X^2 \le 1 / n",
    expected="refuted",
    fault="error",
    repair="N/(4n), which is of order λ^(−s)/n and so at most a constant times ω_n.",
    survives=_SURVIVES,
    regression=[{"model": Delta(9, 1, 1 / 144)}],
    model=WIDE,
    **_ABOUT,
)
def second_moment(model: Delta) -> mv.Comparison:
    """The second moment of X is at most 1/n."""
    return mv.leq(model.second_moment, 1 / model.n)


@mv.claim(
    "mtmk.E2.second-moment.repaired",
    statement=r"E X^2 \le N / (4n)",
    expected="proved",
    sharp=1.0,
    model=WIDE,
    **_ABOUT,
)
def second_moment_repaired(model: Delta) -> mv.Comparison:
    """The second moment of X is bounded through the effective dimension."""
    return mv.leq(model.second_moment, model.dimension / (4 * model.n))


@mv.claim(
    "mtmk.E2.fourth-moment",
    statement=r"E X^4 \le \psi = \frac{6}{n^2} + \frac{C_1^4}{n^3 \lambda^{2s}}",
    expected="refuted",
    fault="error",
    repair="3N²/(16n²) + N/(12n³λ).",
    survives=_SURVIVES,
    rests_on=["mtmk.G1.sup-norm"],
    regression=[{"model": Delta(16, 10**4, 1 / 400)}],
    model=WIDE,
    **_ABOUT,
)
def fourth_moment(model: Delta) -> mv.Comparison:
    """The fourth moment of X is at most ψ."""
    n = model.n
    return mv.leq(model.fourth_moment, 6 / n**2 + model.C1**4 / (n**3 * model.lam ** (2 * model.s)))


@mv.claim(
    "mtmk.E2.fourth-moment.repaired",
    statement=r"E X^4 \le \frac{3 N^2}{16 n^2} + \frac{N}{12 n^3 \lambda}",
    expected="proved",
    sharp=1.0,
    effort=2,
    model=WIDE,
    **_ABOUT,
)
def fourth_moment_repaired(model: Delta) -> mv.Comparison:
    """The fourth moment of X is bounded through the effective dimension."""
    n, N = model.n, model.dimension
    return mv.leq(model.fourth_moment, 3 * N**2 / (16 * n**2) + N / (12 * n**3 * model.lam))
