"""(H.4): the cross term of the ridge penalty. Each row holds one task's coordinates in the RKHS."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

_T = some.size("T", 1, 3)
_FUNCTIONS = some.arrays((_T, some.size("rank", 1, 2)))
_CASES: dict[str, Any] = {
    "truth": _FUNCTIONS,
    "error": _FUNCTIONS,
    "l2": some.arrays(_T, 0, 1),
    "lambda3": some.scales(),
}
_HYPOTHESES = (
    "Row t of `truth` and of `error` holds the coordinates in H of f*_t and of Δ_t = f*_t − f̂_t. "
    "The L2 norms of the Δ_t are any non-negative numbers, and λ3 > 0."
)
_CROSS = r"\lambda_3 \sum_t \langle f^*_t, \Delta_t \rangle_H"
_END = r"\sqrt{\lambda_3} \|f^*\|_H \big(\|\Delta\|_{L_2} + \sqrt{\lambda_3} \|\Delta\|_H\big)"


def _end(truth: np.ndarray, error: np.ndarray, l2: np.ndarray, lambda3: float) -> float:
    return np.sqrt(lambda3) * mv.norm(truth) * (mv.norm(l2) + np.sqrt(lambda3) * mv.norm(error))


@mv.claim(
    "mtmk.H4",
    source="Equation (H.4)",
    hypotheses=_HYPOTHESES,
    statement=rf"{_CROSS} \le {_END}",
    expected="proved",
    sharp=1.0,
    **_CASES,
)
def end_to_end(truth: np.ndarray, error: np.ndarray, l2: np.ndarray, lambda3: float) -> mv.Comparison:
    """The first and last members of (H.4)."""
    return mv.leq(lambda3 * np.sum(truth * error), _end(truth, error, l2, lambda3))


@mv.claim(
    "mtmk.H4.middle",
    source="Equation (H.4)",
    hypotheses=_HYPOTHESES,
    statement=rf"{_CROSS} \le \sqrt{{\lambda_3}} \|f^*\|_H \|\Delta\|_{{L_2}} "
    rf"+ \lambda_3 \|\Delta\|_H^2 \le {_END}",
    expected="refuted",
    fault="misprint",
    repair="Let the root cover both terms: √(|Δ|²_L2 + λ3 |Δ|²_H).",
    extraction=True,
    survives="Yes: (H.4) holds from end to end.",
    **_CASES,
)
def middle(truth: np.ndarray, error: np.ndarray, l2: np.ndarray, lambda3: float) -> list[mv.Comparison]:
    """The middle member of (H.4) lies between its ends."""
    member = np.sqrt(lambda3) * mv.norm(truth) * mv.norm(l2) + lambda3 * np.sum(error**2)
    mv.note(
        **{"|f*|_H": mv.norm(truth), "|Δ|_H": mv.norm(error), "|Δ|_L2": mv.norm(l2), "the middle": member}
    )
    return [mv.leq(lambda3 * np.sum(truth * error), member), mv.leq(member, _end(truth, error, l2, lambda3))]


@mv.claim(
    "mtmk.H4.middle.repaired",
    source="Equation (H.4)",
    hypotheses=_HYPOTHESES,
    statement=rf"{_CROSS} \le \sqrt{{\lambda_3}} \|f^*\|_H "
    rf"\sqrt{{\|\Delta\|_{{L_2}}^2 + \lambda_3 \|\Delta\|_H^2}} \le {_END}",
    expected="proved",
    sharp=1.0,
    effort=0.5,
    **_CASES,
)
def repaired(truth: np.ndarray, error: np.ndarray, l2: np.ndarray, lambda3: float) -> list[mv.Comparison]:
    """With the root over both terms, the middle member of (H.4) lies between its ends."""
    member = np.sqrt(lambda3) * mv.norm(truth) * np.sqrt(np.sum(l2**2) + lambda3 * np.sum(error**2))
    return [mv.leq(lambda3 * np.sum(truth * error), member), mv.leq(member, _end(truth, error, l2, lambda3))]


@mv.proof(
    "mtmk.H4.ridge",
    source="Proof of Lemma E.4",
    statement=r"\|f^*\|^2 - \|\hat f\|^2 = 2 \langle f^*, f^* - \hat f \rangle - \|\hat f - f^*\|^2",
    fixed="two dimensions, which hold any two functions",
)
def ridge() -> mv.Comparison:
    """The identity that gives the cross term."""
    truth, fit = (sp.Matrix(sp.symbols(f"{name}:2", real=True)) for name in "fg")
    return mv.eq(truth.dot(truth) - fit.dot(fit), 2 * truth.dot(truth - fit) - (fit - truth).dot(fit - truth))
