"""(H.1) and (H.2): on the event E2(r), the empirical penalty is within a half of the population penalty.

Both are sums over kernels, so one kernel decides them. After division by λ1 they concern three numbers for
each task: e = |f|_n, a = |f|_L2 and b = √λ |f|_H, of which the event says |e² − a²| ≤ (a + b)²/8.
"""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

_NORMS: dict[str, Any] = dict.fromkeys(["empirical", "l2", "slack"], some.arrays(some.size("T", 1, 3), 0, 1))
_ABOUT: dict[str, Any] = {
    "hypotheses": "λ2 = √λ λ1, and E2(r) holds with a constant of at most 1/8. "
    "√λ |f|_H exceeds the least value that the event allows by `slack`.",
    "effort": 0.6,
}
_EMPIRICAL = r"\lambda_1 \|f\|_n + \lambda_2 \|f\|_H"
_POPULATION = r"\big(\lambda_1 \|f\|_{L_2} + \lambda_2 \|f\|_H\big)"


@mv.claim(
    "mtmk.H1.norms",
    source="Equations (H.1) and (H.2)",
    hypotheses="In each task |e² − a²| ≤ (a + b)²/8, where e = |f|_n, a = |f|_L2 and b = √λ |f|_H.",
    statement=r"\big|\|e\| - \|a\|\big| \le (\|a\| + \|b\|) / \sqrt{8}",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    **dict.fromkeys(["empirical", "l2", "rkhs"], _NORMS["l2"]),
)
def norms(empirical: np.ndarray, l2: np.ndarray, rkhs: np.ndarray) -> mv.Comparison:
    """The event, which is about each task, bounds the difference of the norms over all tasks."""
    mv.assume(np.abs(empirical**2 - l2**2) <= (l2 + rkhs) ** 2 / 8)
    mv.step(
        mv.leq(empirical**2, l2**2 + (l2 + rkhs) ** 2 / 8), mv.geq(empirical**2, l2**2 - (l2 + rkhs) ** 2 / 8)
    )
    return mv.leq(abs(mv.norm(empirical) - mv.norm(l2)), (mv.norm(l2) + mv.norm(rkhs)) / np.sqrt(8))


def penalties(empirical: np.ndarray, l2: np.ndarray, slack: np.ndarray) -> tuple[float, float]:
    """The empirical and the population penalty, over λ1."""
    rkhs = np.maximum(np.sqrt(8 * np.abs(empirical**2 - l2**2)) - l2, 0) + slack
    mv.step(mv.leq(np.abs(empirical**2 - l2**2), (l2 + rkhs) ** 2 / 8))
    mv.use(norms, empirical=empirical, l2=l2, rkhs=rkhs)
    return mv.norm(empirical) + mv.norm(rkhs), mv.norm(l2) + mv.norm(rkhs)


@mv.claim(
    "mtmk.H1",
    source="Equation (H.1)",
    statement=rf"{_EMPIRICAL} \le \tfrac{{3}}{{2}} {_POPULATION}",
    note="The sharp constant is 1 + 1/√8.",
    expected="proved",
    sharp=(1 + 8**-0.5) / 1.5,
    **_ABOUT,
    **_NORMS,
)
def upper(empirical: np.ndarray, l2: np.ndarray, slack: np.ndarray) -> mv.Comparison:
    """The empirical penalty is at most 3/2 of the population penalty."""
    sample, population = penalties(empirical, l2, slack)
    return mv.leq(sample, 3 / 2 * population)


@mv.claim(
    "mtmk.H2",
    source="Equation (H.2)",
    statement=rf"{_EMPIRICAL} \ge \tfrac{{1}}{{2}} {_POPULATION}",
    note="The sharp constant is 1 − 1/√8.",
    expected="proved",
    rests_on=["mtmk.H2.root"],
    sharp=0.5 / (1 - 8**-0.5),
    **_ABOUT,
    **_NORMS,
)
def lower(empirical: np.ndarray, l2: np.ndarray, slack: np.ndarray) -> mv.Comparison:
    """The empirical penalty is at least half of the population penalty."""
    sample, population = penalties(empirical, l2, slack)
    return mv.geq(sample, population / 2)


@mv.claim(
    "mtmk.H2.root",
    source="Proof of Lemma E.4",
    hypotheses="x, y ≥ 0.",
    statement=r"\sqrt{\max(\tfrac{3}{4} x^2 - \tfrac{1}{4} y^2, 0)} + \tfrac{y}{2} \ge \tfrac{x}{2}",
    expected="proved",
    sharp=3**-0.5,
    effort=0.3,
    x=st.floats(0, 1),
    y=st.floats(0, 1),
)
def root(x: float, y: float) -> mv.Comparison:
    """The scalar inequality behind (H.2)."""
    return mv.geq(np.sqrt(np.maximum(3 / 4 * x**2 - y**2 / 4, 0)) + y / 2, x / 2)
