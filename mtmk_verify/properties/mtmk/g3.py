"""Proposition G.3, cited from Suzuki and Sugiyama."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties.mtmk.models import spike

NORMS: dict[str, Any] = spike.SPIKE | {"M": st.sampled_from([2, 22, 1000])}


@mv.claim(
    "mtmk.G3",
    source="Proposition G.3",
    hypotheses=spike.HYPOTHESES
    + " All M kernels are this one. r is the level at which the bound is 1 − e^(−h), "
    "and c_s is the unspecified constant times C₁².",
    statement=r"P(\mathcal{E}(r)) \ge 1 - \exp\Big(-\min\Big(\frac{r^2 \log M}{n \xi_n^4 c_s^2}, "
    r"\frac{r}{\xi_n^2 c_s}\Big)\Big)",
    note="It is cited for r ≥ 1 and used at r ≤ 1/8. This check includes small r.",
    **NORMS,
)
def one_task(n: int, M: int, h: float, p: float, s: float, lam: float) -> mv.Comparison:
    """With high probability, empirical and population norms agree in one task, for some constant c_s."""
    return mv.lesssim(spike.norm_deviation(n, p, lam, np.exp(-h)), spike.norm_level(n, M, p, s, lam, h))
