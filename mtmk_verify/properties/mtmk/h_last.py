"""The last step of section H, from a bound on the inactive kernels to (E.2)."""

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

_VALUES = some.arrays(some.size("points", 1, 3))


@mv.claim(
    "mtmk.H.last",
    source="Proof of Lemma E.4",
    hypotheses="Two functions on equally likely points, which are also the sample. So |f|² is a mean square.",
    statement=r"\|f^*\|_n^2 \ge \|f^* - \hat f\|_n^2, \quad \|\hat f\|_{L_2}^2 \ge \|\hat f - f^*\|_{L_2}^2",
    expected="refuted",
    note="This is the last sentence of section H.",
    fault="error",
    repair="Neither is needed. Add a quarter of the active kernels' errors to both sides.",
    survives="Yes: (E.2) follows without these comparisons.",
    regression=[{"truth": np.ones(1), "fit": -np.ones(1)}],
    truth=_VALUES,
    fit=_VALUES,
)
def as_printed(truth: np.ndarray, fit: np.ndarray) -> list[mv.Comparison]:
    """The truth and the fit are each at least as long as their difference."""
    mv.note(**{"|f*|²": np.mean(truth**2), "|f̂|²": np.mean(fit**2), "|f̂ − f*|²": np.mean((fit - truth) ** 2)})
    return [mv.geq(np.mean(f**2), np.mean((fit - truth) ** 2)) for f in (truth, fit)]


@mv.proof(
    "mtmk.H.last.repaired",
    source="Proof of Lemma E.4",
    hypotheses="A and B are the penalties of f̂ − f* on and off I_0, and Z is the λ3 term of (E.2).",
    statement=r"\tfrac{1}{4} B \le \tfrac{7}{4} A + 2 Z \implies A + B \le 8 (A + Z)",
)
def repaired() -> mv.Comparison:
    """(E.2) follows from the display before it."""
    A, Z, slack = sp.symbols("A Z slack", nonnegative=True)
    B = 4 * (7 * A / 4 + 2 * Z - slack)
    return mv.leq(A + B, 8 * (A + Z))
