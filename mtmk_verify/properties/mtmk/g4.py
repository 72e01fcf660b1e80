"""Lemma G.4: moving the sum over tasks inside the sum over kernels."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

NORMS = some.arrays((some.size("M", 1, 5), some.size("T", 1, 5)), 0, 1e3)


@mv.claim(
    "mtmk.G4",
    source="Lemma G.4",
    hypotheses="λ ≥ 0. The norms of the functions are any non-negative numbers.",
    statement=r"\sum_t \Big[\sum_m \big(\|f_{mt}\|_{L_2} + \sqrt{\lambda}\,\|f_{mt}\|_{H_m}\big)\Big]^2 \le "
    r"\Big[\sum_m \Big(\sqrt{\sum_t \|f_{mt}\|_{L_2}^2} "
    r"+ \sqrt{\lambda}\sqrt{\sum_t \|f_{mt}\|_{H_m}^2}\Big)\Big]^2",
    note="Equality holds at T = 1.",
    expected="proved",
    sharp=1.0,
    l2=NORMS,
    rkhs=NORMS,
    lam=st.floats(0, 1e6),
)
def g4(l2: np.ndarray, rkhs: np.ndarray, lam: float) -> mv.Comparison:
    """The penalties of single tasks are bounded by the group penalty."""
    by_task = np.sum(l2 + np.sqrt(lam) * rkhs, axis=0)
    by_kernel = np.linalg.norm(l2, axis=1) + np.sqrt(lam) * np.linalg.norm(rkhs, axis=1)
    return mv.leq(np.sum(by_task**2), np.sum(by_kernel) ** 2)
