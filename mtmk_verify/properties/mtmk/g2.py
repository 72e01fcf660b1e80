"""Proposition G.2: Bernstein's inequality, on variables with two values, whose tails are binomial sums."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some


@dataclass(frozen=True)
class Mean:
    """The mean of n independent variables, each 1 with probability p and otherwise `other`. So c = 1."""

    n: int
    p: float
    other: float

    def tail(self, log: float) -> float:
        """P(|mean − μ| > √(2σ² log / n) + 2 log / (3n))."""
        n, p, width = self.n, self.p, 1 - self.other
        radius = np.sqrt(2 * p * (1 - p) * width**2 * log / n) + 2 * log / (3 * n)
        deviations, masses = np.abs(np.arange(n + 1) / n - p) * width, mv.binomial_pmf(n, p)
        mv.note(**{"σ²": p * (1 - p) * width**2, "the radius": radius})
        mv.note(**{"the values of |mean − μ|": deviations, "their probabilities": masses})
        return np.sum(masses[deviations > radius])


_MEANS = st.builds(Mean, some.scales(1, 200, integers=True), st.floats(0, 1), st.floats(-1, 1))
_HYPOTHESES = "The X_i are independent, and each is 1 with probability p and otherwise `other`. So c = 1."


def _statement(numerator: int) -> str:
    log = rf"\log({numerator}/\delta)"
    return rf"P\Big(|\bar X_n - \mu| > \sqrt{{2\sigma^2 {log} / n}} + \frac{{2c {log}}}{{3n}}\Big) \le \delta"


@mv.claim(
    "mtmk.G2",
    source="Proposition G.2",
    hypotheses=_HYPOTHESES,
    statement=_statement(1),
    expected="refuted",
    fault="corner case",
    repair="Write log(2/δ) for log(1/δ), since the bound is two-sided.",
    survives="Yes: the proof needs only the upper tail, and uses δ ≤ 1/e, where no failure is seen.",
    regression=[{"mean": Mean(1, 0.5, -1.0), "delta": 0.75}],
    mean=_MEANS,
    delta=st.floats(1e-6, 1),
)
def as_printed(mean: Mean, delta: float) -> mv.Comparison:
    """Two-sided Bernstein with log(1/δ)."""
    return mv.tail(mean.tail(np.log(1 / delta)), delta)


@mv.claim(
    "mtmk.G2.repaired",
    source="Proposition G.2",
    hypotheses=_HYPOTHESES,
    statement=_statement(2),
    mean=_MEANS,
    effort=0.5,
    delta=st.floats(1e-6, 1),
)
def repaired(mean: Mean, delta: float) -> mv.Comparison:
    """Two-sided Bernstein with log(2/δ)."""
    return mv.tail(mean.tail(np.log(2 / delta)), delta)


mv.claim(
    "mtmk.G2.used",
    effort=0.5,
    title="Two-sided Bernstein with log(1/δ), in the range that the proof uses.",
    source="Proposition G.2",
    hypotheses=_HYPOTHESES + " δ = exp(−u) ≤ 1/e.",
    statement=_statement(1),
    mean=_MEANS,
    delta=st.floats(1, 14).map(lambda u: float(np.exp(-u))),
)(as_printed)
