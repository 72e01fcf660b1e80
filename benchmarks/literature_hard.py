"""False statements whose counterexamples fill a tiny part of their domains.

`F.` ones join those of literature.py. `L.` ones are for long runs:
`mtmk-verify check benchmarks/literature_hard.py L --examples 60000`.
"""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy import stats

import mtmk_verify as mv

arrays, size = mv.strategies.arrays, mv.strategies.size
DEFINITE = mv.strategies.psd_matrices(3, definite=True)
D = size("d", 1, 10)
HUNDREDTHS = [
    [87, 72, 20, -7, 9, 2, -7, 9, -4, -4],
    [-44, 75, -72, 18, -12, 13, 1, 2, 5, 0],
    [-34, 31, 75, 69, -27, 4, 14, 6, -2, 3],
    [23, -18, -30, 80, 64, -33, -7, -8, -9, -1],
    [20, -2, -16, 7, -70, -80, -1, -38, 0, 11],
    [-21, 21, 13, -31, 43, -55, 77, 16, 15, 14],
    [-23, 9, 12, -13, 10, -47, -74, 65, 18, 14],
    [14, -17, -19, 11, -30, -2, 31, 75, -69, -18],
    [16, -14, -11, 17, -19, 1, 19, 31, 80, -68],
    [25, -16, -17, 18, -19, 25, 20, 30, 41, 89],
]


@mv.claim(
    "F.adam_10_3",
    source="Kingma and Ba, Adam, Lemma 10.3, for gradients bounded by 1",
    expected="refuted",
    regression=[{"g": np.round(np.arange(1, 65) ** -0.5, 2)}],  # the sides are about H_64 and 2 √H_64
    g=arrays(size("T", 1, 64)),
)
def adam_sum(g):
    """Σ |g_t| / √t is at most 2 |g|."""
    return mv.leq(np.sum(np.abs(g) / np.sqrt(np.arange(1, len(g) + 1))), 2 * np.linalg.norm(g))


@mv.claim(
    "F.adam_10_4",
    source="Kingma and Ba, Adam, Lemma 10.4, for gradients bounded by 1",
    expected="refuted",
    # With little memory in either moment, this is Lemma 10.3.
    regression=[{"g": np.round(np.arange(1, 65) ** -0.5, 2), "beta1": 0.0, "beta2": 0.01}],
    g=arrays(size("T", 1, 64)),
    beta1=st.floats(0, 0.99),
    beta2=st.floats(0.01, 0.999),
)
def adam_moments(g, beta1, beta2):
    """Σ m_t² / √(t v_t) is at most 2 |g| / ((1 − γ) √(1 − β2)), for Adam's corrected moments."""
    gamma = beta1**2 / np.sqrt(beta2)
    mv.assume(gamma < 1 and abs(g[0]) > 1e-6)
    total = m = v = 0
    for t, entry in enumerate(g, 1):
        m, v = beta1 * m + (1 - beta1) * entry, beta2 * v + (1 - beta2) * entry**2
        total += (m / (1 - beta1**t)) ** 2 / np.sqrt(t * v / (1 - beta2**t))
    return mv.leq(total, 2 * np.linalg.norm(g) / ((1 - gamma) * np.sqrt(1 - beta2)))


@mv.claim(
    "F.word_trace",
    source="Hillar and Johnson's word BABAAB, against the positivity of every term in the BMV conjecture",
    expected="refuted",
    regression=[  # in integers, the trace is −3164
        {
            "A": np.array([[1.0, 20, 210], [20, 402, 4240], [210, 4240, 44903]]),
            "B": np.array([[36501.0, -3820, 190], [-3820, 401, -20], [190, -20, 1]]),
        }
    ],
    A=DEFINITE,
    B=DEFINITE,
)
def word_trace(A, B):
    """A word in two positive definite matrices has a positive trace."""
    return mv.geq(np.trace(B @ A @ B @ A @ A @ B), 0)


@mv.claim(
    "F.rademacher_tail",
    source="Variant of Bentkus and Dzindzalieva's bound, whose best constant is 3.1787",
    expected="refuted",
    regression=[{"a": np.ones(2), "x": 1.414}],  # 1/4 against 3.17 · 0.07868
    a=arrays(size("n", 1, 6), 0, 1),
    x=st.floats(0, 4),
)
def rademacher_tail(a, x):
    """A normalised sum of signs has at most 3.17 times the Gaussian tail."""
    mv.assume(a @ a > 1e-6)
    sums = np.array(list(itertools.product([-1, 1], repeat=len(a)))) @ a
    return mv.leq(np.mean(sums >= x * np.linalg.norm(a)), 3.17 * stats.norm.sf(x))


@mv.claim(
    "F.triangular_truncation",
    source="Variant of Angelos, Cowen and Narayan's norm of triangular truncation, which grows like log d",
    expected="refuted",
    regression=[{"A": np.array(HUNDREDTHS) / 100}],  # the ratio is 1.5444 in mpmath
    A=arrays((D, D)),
)
def triangular_truncation(A):
    """The lower triangle of a matrix has at most 1.49 times its norm."""
    return mv.leq(np.linalg.norm(np.tril(A), 2), 1.49 * np.linalg.norm(A, 2))


for n in 14, 20:

    @mv.claim(f"L.shapiro_{n}", source="Shapiro's cyclic inequality", expected="refuted", x=arrays(n, 0, 1))
    def shapiro(x):
        """Σ x_i / (x_{i+1} + x_{i+2}) is at least n / 2."""
        below = np.roll(x, -1) + np.roll(x, -2)
        mv.assume(below > 0)
        return mv.geq(np.sum(x / below), len(x) / 2)


@mv.claim(
    "L.recht_re",
    source="Recht and Ré's conjecture, which Lai and Lim showed false for five matrices",
    expected="refuted",
    effort=0.3,
    G=arrays((5, size("d", 2, 6), size("rank", 1, 3))),
)
def recht_re(G):
    """The mean product of five semi-definite matrices, over all orders, is below that of their mean."""
    A = G @ G.transpose(0, 2, 1)
    sums = {(): np.eye(G.shape[1])}  # over all orders of each subset
    for count in range(1, 6):
        for subset in itertools.combinations(range(5), count):
            sums[subset] = sum(A[i] @ sums[tuple(j for j in subset if j != i)] for i in subset)
    return mv.leq(np.linalg.norm(sums[0, 1, 2, 3, 4], 2) / 120, np.linalg.norm(A.mean(axis=0), 2) ** 5)
