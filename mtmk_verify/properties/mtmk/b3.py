"""(B.3): the quadratic model of one block."""

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

_N = some.size("n", 1, 3)


@mv.claim(
    "mtmk.B3",
    source="The display before (B.3)",
    hypotheses="H = −hW, with h > 0 and W positive semi-definite.",
    statement=r"d^T H d = \frac{h}{2} d^T W d",
    expected="refuted",
    fault="misprint",
    repair="Write −½ d'Hd for d'Hd in M(d).",
    survives="Yes: (B.3) itself, which the algorithm minimises, has the right term.",
    regression=[{"W": np.eye(1), "d": np.ones(1), "h": 1.0}],
    W=some.psd_matrices(_N),
    d=some.arrays(_N),
    h=some.scales(),
)
def as_printed(W: np.ndarray, d: np.ndarray, h: float) -> mv.Comparison:
    """The term d'Hd of the quadratic model gives the quadratic term of (B.3)."""
    mv.note(**{"H": -h * W, "d'Wd": d @ W @ d})
    return mv.eq(d @ (-h * W) @ d, h / 2 * d @ W @ d)


@mv.proof(
    "mtmk.B3.repaired",
    source="The display before (B.3)",
    hypotheses="H = −hW.",
    statement=r"-\frac{1}{2} d^T H d = \frac{h}{2} d^T W d",
    fixed="nT = 3",
)
def repaired() -> mv.Comparison:
    """The term −½ d'Hd gives the quadratic term of (B.3)."""
    h = sp.Symbol("h", positive=True)
    W, d = sp.Matrix(3, 3, sp.symbols("w:9", real=True)), sp.Matrix(sp.symbols("d:3", real=True))
    return mv.eq(-d.dot(-h * W * d) / 2, h / 2 * d.dot(W * d))


@mv.proof(
    "mtmk.B3.square",
    source="Between (B.3) and (B.4)",
    hypotheses="t = γ + d, and W is symmetric. The constant is the value of the left side at t = 0.",
    statement=r"-d^T \nabla\ell + \frac{h}{2} d^T W d = -t^T (\nabla\ell + h W \gamma) + \frac{h}{2} t^T W t"
    r" + \text{const}",
    fixed="nT = 3",
)
def square() -> mv.Comparison:
    """Completing the square in t = γ + d."""
    h = sp.Symbol("h", positive=True)
    half = sp.Matrix(3, 3, sp.symbols("w:9", real=True))
    t, gamma, gradient = (sp.Matrix(sp.symbols(f"{name}:3", real=True)) for name in "tcg")
    W = half + half.T
    at_t, at_zero = (-d.dot(gradient) + h / 2 * d.dot(W * d) for d in (t - gamma, -gamma))
    return mv.eq(at_t - at_zero, -t.dot(gradient + h * W * gamma) + h / 2 * t.dot(W * t))
