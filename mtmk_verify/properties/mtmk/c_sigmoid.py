"""Section C: the pool of 22 kernels. An RKHS needs a positive semi-definite kernel."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

_N = some.size("n", 2, 4)
_POINTS = some.arrays(_N)
_GAMMAS = st.sampled_from([1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5])
_OFFSETS = st.sampled_from([0, 1])
_HYPOTHESES = "Points x_i in [−1, 1] and γ from the pool. The appendix gives no offset b; 0 and 1 are usual."


@mv.claim(
    "mtmk.C.sigmoid",
    source="Section C",
    hypotheses=_HYPOTHESES,
    statement=r"\lambda_{\min}\big(\tanh(\gamma x_i x_j + b)\big)_{ij} \ge 0",
    expected="refuted",
    note="The appendix does not say that they are. It uses them in experiments only.",
    fault="remark",
    repair="Leave the six sigmoid kernels out, or drop the negative eigenvalues of their Gram matrices.",
    survives="Yes: the theorem assumes definite kernels. It does not cover the experiments with this pool.",
    regression=[
        {"x": np.array([0.5, 1]), "gamma": 1.0, "offset": 0},
        {"x": np.array([-1.0, 0, 1]), "gamma": 1.0, "offset": 1},
    ],
    x=_POINTS,
    gamma=_GAMMAS,
    offset=_OFFSETS,
)
def sigmoid(x: np.ndarray, gamma: float, offset: int) -> mv.Comparison:
    """The pool's sigmoid kernels are positive semi-definite."""
    K = np.tanh(gamma * np.outer(x, x) + offset)
    mv.note(**{"the kernel matrix": K})
    return mv.geq(mv.min_eigenvalue(K), 0)


@mv.claim(
    "mtmk.C.sigmoid.repaired",
    source="Section C",
    hypotheses=_HYPOTHESES + " v is any vector.",
    statement=r"v^T K v \ge 0, \quad K_{ij} = e^{-\gamma (x_i - x_j)^2} \text{ or } (x_i x_j + b)^p",
    effort=0.5,
    x=_POINTS,
    v=some.arrays(_N),
    gamma=_GAMMAS,
    offset=_OFFSETS,
    degree=st.integers(1, 10),
)
def others(x: np.ndarray, v: np.ndarray, gamma: float, offset: int, degree: int) -> list[mv.Comparison]:
    """The pool's Gaussian and polynomial kernels are positive semi-definite."""
    grams = np.exp(-gamma * (x[:, None] - x) ** 2), (np.outer(x, x) + offset) ** degree
    plus, minus = np.maximum(v, 0), np.maximum(-v, 0)  # v'Kv ≥ 0, with a term on each side
    return [mv.geq(plus @ K @ plus + minus @ K @ minus, 2 * plus @ K @ minus) for K in grams]
