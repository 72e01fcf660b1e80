"""False statements whose counterexamples fill a tiny part of their domains.

`F.` ones join those of literature.py. `L.` ones are for long runs:
`mtmk-verify check benchmarks/literature_hard.py L --examples 100000`.
"""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy import stats

import mtmk_verify as mv

arrays, size = mv.strategies.arrays, mv.strategies.size
DEFINITE = mv.strategies.psd_matrices(3, definite=True)
D = size("d", 1, 10)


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
    source="Kingma and Ba, Adam, Lemma 10.4, with β1 = 0",
    expected="refuted",
    regression=[{"g": np.ones(64), "beta2": 0.5}],  # the sides are Σ 1/√t = 14.6 and 2 · 8 / √0.5
    g=arrays(size("T", 1, 64)),
    beta2=st.floats(0.5, 0.999),
)
def adam_moments(g, beta2):
    """Σ g_t² / √(t v_t) is at most 2 |g| / √(1 − β2), for Adam's corrected second moment v_t."""
    mv.assume(abs(g[0]) > 1e-6)
    total = v = 0
    for t, entry in enumerate(g, 1):
        v = beta2 * v + (1 - beta2) * entry**2
        total += entry**2 / np.sqrt(t * v / (1 - beta2**t))
    return mv.leq(total, 2 * np.linalg.norm(g) / np.sqrt(1 - beta2))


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
    regression=[{"A": np.round(0.1 / np.sin(np.pi * (np.subtract.outer(range(10), range(10)) + 0.5) / 10), 3)}],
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
    """The mean product of five positive semi-definite matrices, over all orders, is below that of their mean."""
    A = G @ G.transpose(0, 2, 1)
    sums = {(): np.eye(G.shape[1])}  # over all orders of each subset
    for count in range(1, 6):
        for subset in itertools.combinations(range(5), count):
            sums[subset] = sum(A[i] @ sums[tuple(j for j in subset if j != i)] for i in subset)
    return mv.leq(np.linalg.norm(sums[0, 1, 2, 3, 4], 2) / 120, np.linalg.norm(A.mean(axis=0), 2) ** 5)
