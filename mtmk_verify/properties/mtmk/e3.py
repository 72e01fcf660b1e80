"""Theorem E.3: the event E2(r), on which empirical and population norms agree."""

import numpy as np

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

mv.unchecked(
    "mtmk.E3",
    "Its constant c_s is unspecified. It is stated for all r > 0, and Proposition G.3 only for r ≥ 1.",
    title="With high probability, empirical and population norms agree in all tasks.",
    source="Theorem E.3",
    statement=r"P(\mathcal{E}_2(r)) \ge 1 - \exp(-\zeta_{nT}(r, \lambda))",
    rests_on=["mtmk.G3", "mtmk.G4", "mtmk.E3.mediant"],
)

_T = some.size("T", 1, 4)


@mv.claim(
    "mtmk.E3.mediant",
    source="Proof of Theorem E.3",
    hypotheses="x_t ≥ 0 and y_t > 0.",
    statement=r"\frac{\sum_t x_t}{\sum_t y_t} \le \max_t \frac{x_t}{y_t}",
    sharp=1.0,
    effort=0.3,
    x=some.arrays(_T, 0, 1),
    y=some.arrays(_T, 1e-6, 1),
)
def mediant(x: np.ndarray, y: np.ndarray) -> mv.Comparison:
    """A ratio of sums is at most the largest ratio."""
    return mv.leq(np.sum(x) / np.sum(y), np.max(x / y))
