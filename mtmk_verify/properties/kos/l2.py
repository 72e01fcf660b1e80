"""Lemma 2: M = (A² + nγA)⁻A has norm at most 1/(nγ), where A = CKC."""

from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.solver.kos.weights import centre

N = some.size("n", 2, 4)
GAMMAS = some.scales(1e-4, 1e4)
BOUND = r"\|\{(CKC)^2 + n\gamma\, CKC\}^{%s}\, CKC\|_{op} \le (n\gamma)^{-1}"


def moore_penrose_bound(K: np.ndarray, gamma: float, rank: int | None = None) -> mv.Comparison:
    A, n = centre(K), len(K)
    return mv.leq(mv.operator_norm(mv.pinv(A @ A + n * gamma * A, rank) @ A), 1 / (n * gamma))


@mv.claim(
    "kos.L2",
    source="Lemma 2",
    hypotheses="K is positive semi-definite, of any rank, and γ > 0.",
    statement=BOUND % "+",
    expected="proved",
    rests_on=["kos.L2.eigenvalues"],
    sharp=1.0,
    effort=0.5,
    K=some.psd_matrices(N),
    gamma=GAMMAS,
)
def moore_penrose(K: np.ndarray, gamma: float) -> mv.Comparison:
    """Lemma 2, with the Moore-Penrose inverse."""
    return moore_penrose_bound(K, gamma)


@mv.claim(
    "kos.L2.gaussian",
    source="Lemma 2",
    hypotheses="K is the Gaussian kernel matrix of distinct points on a line, so CKC has rank n − 1.",
    statement=BOUND % "+",
    sharp=1.0,
    effort=0.15,
    regression=[{"x": list(range(10)), "sigma2": 100.0, "gamma": 0.1}],
    x=st.lists(st.integers(0, 12), min_size=2, max_size=7, unique=True),
    sigma2=some.scales(0.1, 1e3),
    gamma=GAMMAS,
)
def gaussian(x: list[int], sigma2: float, gamma: float) -> mv.Comparison:
    """Lemma 2 on nearly singular Gaussian kernel matrices.

    Here a pseudo-inverse in floats can break the bound by rounding alone. Ball arithmetic clears such cases.
    """
    points = np.array(x)
    return moore_penrose_bound(np.exp(-((points[:, None] - points) ** 2) / sigma2), gamma, len(x) - 1)


@mv.proof(
    "kos.L2.eigenvalues",
    source="Proof of Lemma 2",
    statement=r"\frac{t}{t^2 + n\gamma t} = \frac{1}{t + n\gamma} < \frac{1}{n\gamma}",
)
def eigenvalues() -> tuple[mv.Comparison, ...]:
    """An eigenvalue t > 0 of CKC gives M the eigenvalue 1/(t + nγ), so the least such t sets its norm."""
    t, n, gamma = sp.symbols("t n gamma", positive=True)
    image = t / (t**2 + n * gamma * t)
    return mv.eq(image, 1 / (t + n * gamma)), mv.lt(image, 1 / (n * gamma))


def with_any_inverse(K: np.ndarray, gamma: float, Z: np.ndarray) -> tuple[Any, Any]:
    """M and the projector P onto the range of A. The generalised inverses of S are S⁺ + Z − PZP."""
    A = centre(K)
    P = A @ mv.pinv(A)
    S = A @ A + len(K) * gamma * A
    G = mv.pinv(S) + Z - P @ Z @ P
    mv.note(**{"A = CKC": A, "S = A² + nγA": S, "G, with SGS = S": G, "M = GA": G @ A})
    return G @ A, P


ANY_INVERSE: dict[str, Any] = {
    "source": "Lemma 2",
    "hypotheses": "K is positive semi-definite, γ > 0, and Z picks the generalised inverse.",
    "K": some.psd_matrices(N),
    "gamma": GAMMAS,
    "Z": some.arrays((N, N)),
    "effort": 0.3,
}


@mv.claim(
    "kos.L2.any-inverse",
    statement=BOUND % "-",
    expected="refuted",
    fault="remark",
    repair="Take the Moore-Penrose inverse, or project M onto the range of CKC.",
    survives="Yes: every generalised inverse gives the same f̂, so Lemma 3 may use the Moore-Penrose one.",
    regression=[{"K": np.eye(2), "gamma": 2.0, "Z": np.diag([0.4, 0])}],
    **ANY_INVERSE,
)
def any_inverse(K: np.ndarray, gamma: float, Z: np.ndarray) -> mv.Comparison:
    """Lemma 2 with any generalised inverse.

    The printed superscript allows this reading, but the proof plainly means the Moore-Penrose inverse.
    """
    M, _ = with_any_inverse(K, gamma, Z)
    return mv.leq(mv.operator_norm(M), 1 / (len(K) * gamma))


@mv.claim(
    "kos.L2.any-inverse.repaired",
    statement=r"\|P \{(CKC)^2 + n\gamma\, CKC\}^{-}\, CKC\|_{op} \le (n\gamma)^{-1}",
    sharp=1.0,
    **ANY_INVERSE,
)
def any_inverse_repaired(K: np.ndarray, gamma: float, Z: np.ndarray) -> mv.Comparison:
    """With any generalised inverse, the bound holds for the part of M that f̂ depends on.

    P projects onto the range of CKC.
    """
    M, P = with_any_inverse(K, gamma, Z)
    return mv.leq(mv.operator_norm(P @ M), 1 / (len(K) * gamma))
