"""Theorem E.3: the event E2(r), on which empirical and population norms agree."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.mtmk.g3 import NORMS
from mtmk_verify.properties.mtmk.models import spike


@mv.claim(
    "mtmk.E3",
    source="Theorem E.3",
    hypotheses=spike.HYPOTHESES
    + " All M kernels are this one, in T independent tasks. r is the level at which "
    "the bound is 1 − e^(−h), and c_s is the unspecified constant times C₁².",
    statement=r"P(\mathcal{E}_2(r)) \ge 1 - \exp(-\zeta_{nT}(r, \lambda))",
    note="It is stated for all r > 0, and Proposition G.3 only for r ≥ 1.",
    rests_on=["mtmk.G3", "mtmk.G4", "mtmk.E3.mediant"],
    T=st.sampled_from([1, 6, 1000]),
    **NORMS,
)
def all_tasks(n: int, T: int, M: int, h: float, p: float, s: float, lam: float) -> mv.Comparison:
    """With high probability, empirical and population norms agree in all tasks, for some constant c_s."""
    chance = -np.expm1(np.log1p(-np.exp(-h)) / T)  # in each task
    return mv.lesssim(
        spike.norm_deviation(n, p, lam, chance), spike.norm_level(n, M, p, s, lam, h + np.log(T))
    )


_T = some.size("T", 1, 4)


@mv.claim(
    "mtmk.E3.mediant",
    source="Proof of Theorem E.3",
    hypotheses="x_t ≥ 0 and y_t > 0.",
    statement=r"\frac{\sum_t x_t}{\sum_t y_t} \le \max_t \frac{x_t}{y_t}",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    x=some.arrays(_T, 0, 1),
    y=some.arrays(_T, 1e-6, 1),
)
def mediant(x: np.ndarray, y: np.ndarray) -> mv.Comparison:
    """A ratio of sums is at most the largest ratio."""
    return mv.leq(np.sum(x) / np.sum(y), np.max(x / y))
