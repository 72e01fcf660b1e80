"""Statements that the literature knows to be false, each with a counterexample."""

import itertools
from functools import reduce

import numpy as np
from hypothesis import strategies as st
from scipy import special, stats

import mtmk_verify as mv

arrays = mv.strategies.arrays


def radius(M):
    return np.max(np.abs(np.linalg.eigvals(M)))


def permanent(M):
    n = len(M)
    signs = np.array([(1, *s) for s in itertools.product([1, -1], repeat=n - 1)])
    return np.sum(np.prod(signs, axis=1) * np.prod(signs @ M, axis=1)) / 2 ** (n - 1)


# Drury (2016) found this correlation matrix of order 7 and rank 2.
@mv.claim(
    "F.bapat_sunder",
    tilt=arrays(7, 0, 1.6),
    phase=arrays(7, 0, 6.3),
    expected="refuted",
    regression=[
        {"tilt": np.array([0, 1.571] + [0.785] * 5), "phase": np.array([0, 0, 0, 1.257, 2.513, 3.77, 5.027])}
    ],
)
def bapat_sunder(tilt, phase):
    """For correlation matrices, per(A o B) is at most per(A); here B is the transpose of A."""
    V = np.stack([np.cos(tilt), np.sin(tilt) * np.exp(1j * phase)], axis=1)
    A = V @ V.conj().T
    return mv.leq(np.real(permanent(A * A.T)), np.real(permanent(A)))


# Chen, He, Ye and Yuan (2016).
@mv.claim(
    "F.three_block_admm_2",
    A=arrays((3, 3), -2, 2),
    expected="refuted",
    regression=[{"A": np.array([[1.0, 1, 1], [1, 1, 2], [1, 2, 2]])}],
)
def three_block_admm(A):
    """ADMM with three scalar blocks does not diverge on the feasibility problem Ax = 0."""
    mv.assume(abs(np.linalg.det(A)) > 0.1)
    G = A.T @ A
    left = np.block([[np.tril(G), np.zeros((3, 3))], [A, np.eye(3)]])
    right = np.block([[-np.triu(G, 1), A.T], [np.zeros((3, 3)), np.eye(3)]])
    return mv.leq(radius(np.linalg.solve(left, right)), 1)


# Lessard, Recht and Packard (2016): the iterates fall into a cycle of period three.
@mv.claim(
    "F.heavy_ball_2",
    x0=st.floats(-5, 5),
    a=st.floats(0.5, 3),
    width=st.floats(0, 2),
    expected="refuted",
    regression=[{"x0": 3.3, "a": 1.0, "width": 1.0}],
)
def heavy_ball(x0, a, width):
    """Polyak's tuning converges on strongly convex functions with curvature between 1 and 25."""
    x = before = x0
    for _ in range(60):
        gradient = 25 * x - 24 * min(max(x - a, 0), width)
        x, before = x - gradient / 9 + 4 / 9 * (x - before), x
    return mv.leq(abs(x), 0.1)


def de_sa_factors():
    basis = np.linalg.svd(np.eye(5) - 0.2)[0][:, :4]
    directions = basis / np.linalg.norm(basis, axis=1, keepdims=True)
    return np.round(0.99 * directions, 3)


# Conjectured by Recht and Re (2012); refuted by Lai and Lim, and explicitly by De Sa (2020).
@mv.claim("F.recht_re", Y=arrays((5, 4), -1, 1), expected="refuted", regression=[{"Y": de_sa_factors()}])
def recht_re(Y):
    """Products of five PSD matrices drawn without replacement have the smaller mean, in norm."""
    matrices = []
    for y in Y:
        y = y / max(1, np.linalg.norm(y))
        A = np.eye(5)
        A[0, 1:] = A[1:, 0] = y
        matrices.append(A)
    without = sum(reduce(np.matmul, order) for order in itertools.permutations(matrices)) / 120
    return mv.leq(np.linalg.norm(without, 2), np.linalg.norm(sum(matrices) / 5, 2) ** 5)


FOUR_ATOMS = np.zeros(16)
FOUR_ATOMS[[0b0000, 0b1111, 0b0101, 0b0110]] = [0.7, 0.7, 0.3, 0.3]


# True of ranks, but not of entropies: Matus and Studeny (1995).
@mv.claim("F.ingleton_2", w=arrays(16, 0, 1), expected="refuted", regression=[{"w": FOUR_ATOMS}])
def ingleton(w):
    """The entropies of four binary variables satisfy Ingleton's inequality."""
    mv.assume(w.sum() > 0.1)
    p = (w / w.sum()).reshape(2, 2, 2, 2)

    def H(*kept):
        return special.entr(p.sum(axis=tuple(i for i in range(4) if i not in kept))).sum()

    return mv.leq(
        H(0) + H(1) + H(2, 3) + H(0, 1, 2) + H(0, 1, 3), H(0, 1) + H(0, 2) + H(0, 3) + H(1, 2) + H(1, 3)
    )


# Barzilai, Shamir and Zamani (2025): true for steps up to 1.75 / L only.
@mv.claim(
    "F.convex_loss_curve",
    x=st.floats(-20, 20),
    step=st.floats(0, 1.76),
    expected="refuted",
    regression=[{"x": -1.8, "step": 1.76}],
)
def convex_loss_curve(x, step):
    """Gradient descent on a convex 1-smooth function, with a stable step, has a convex loss curve."""
    losses = []
    for _ in range(3):
        losses.append(x**2 / 2 if x <= 1 else x - 0.5)
        x = x - step * min(x, 1)
    return mv.leq(2 * losses[1], losses[0] + losses[2])


def modulus(A):
    _, s, Vt = np.linalg.svd(A)
    return Vt.T @ np.diag(s) @ Vt


# Araki and Yamagami (1981): the best constant is the square root of 2.
@mv.claim(
    "F.modulus_is_a_contraction",
    A=arrays((2, 2), -1, 1),
    B=arrays((2, 2), -1, 1),
    expected="refuted",
    regression=[{"A": np.array([[1, 0], [0, 0.01]]), "B": np.array([[1, 0.3], [0, 0.01]])}],
)
def modulus_is_a_contraction(A, B):
    """The matrix absolute value is 1-Lipschitz in the Frobenius norm."""
    return mv.leq(np.linalg.norm(modulus(A) - modulus(B)), np.linalg.norm(A - B))


# True up to order 3; Thompson's example of order 4 is in Marcus and Watkins (1971).
@mv.claim(
    "F.entrywise_modulus",
    X=arrays((4, 4), -1, 1),
    expected="refuted",
    regression=[{"X": np.array([[1, 0, 0, 0], [0.7, 0.7, 0, 0], [0, 1, 0, 0], [-0.7, 0.7, 0, 0]])}],
)
def entrywise_modulus(X):
    """The absolute values of the entries of a Gram matrix form a PSD matrix."""
    return mv.psd_leq(np.zeros((4, 4)), np.abs(X @ X.T))


# FitzGerald and Horn (1977): a fractional power must be at least n - 2.
@mv.claim(
    "F.fractional_schur_power",
    X=arrays((5, 5), 0, 1),
    power=st.floats(2, 4),
    expected="refuted",
    regression=[{"X": np.array([[1, t, 0, 0, 0] for t in (0, 0.25, 0.5, 0.75, 1)]), "power": 2.5}],
)
def fractional_schur_power(X, power):
    """Entrywise powers of at least 2 keep a non-negative PSD matrix PSD."""
    return mv.psd_leq(np.zeros((5, 5)), (X @ X.T) ** power)


# In exact fractions, the trace for these factors is -3.93e+15.
WORD_X = np.array([[94.0, -41.0, 177.0], [130.0, -60.0, 245.0], [-20.0, 7.0, 6.0]])
WORD_Y = np.array([[0.0, 61.0, 0.0], [1.0, -44.0, 0.0], [8.0, 4.0, 0.0]])


# Johnson and Hillar (2002): one term of a Bessis-Moussa-Villani coefficient can be negative.
@mv.claim(
    "F.word_trace_2",
    X=arrays((3, 3), -250, 250),
    Y=arrays((3, 3), -250, 250),
    expected="refuted",
    regression=[{"X": WORD_X, "Y": WORD_Y}],
)
def word_trace(X, Y):
    """The word BABAAB in two PSD matrices has a non-negative trace."""
    A, B = X @ X.T, Y @ Y.T
    return mv.geq(np.trace(B @ A @ B @ A @ A @ B), 0)


# Conjectured in 1965; refuted at order 5 by Mashreghi and Rivard (2007).
@mv.claim(
    "F.perfect_mirsky",
    first=st.permutations(range(5)),
    second=st.permutations(range(5)),
    t=st.floats(0, 1),
    expected="refuted",
    regression=[{"first": [3, 2, 1, 4, 0], "second": [3, 4, 2, 1, 0], "t": 0.5}],
)
def perfect_mirsky(first, second, t):
    """Eigenvalues of a doubly stochastic 5 x 5 matrix lie in the polygons of the k-th roots of 1, k <= 5."""
    M = t * np.eye(5)[list(first)] + (1 - t) * np.eye(5)[list(second)]

    def gauge(z, k):
        return np.max(np.real(z * np.exp(-1j * np.pi * (2 * np.arange(k) + 1) / k))) / np.cos(np.pi / k)

    return mv.leq(max(min(gauge(z, k) for k in (3, 4, 5)) for z in np.linalg.eigvals(M)), 1)


# Loog, Viering and Mey (2019): empirical risk minimisers need not improve with more data.
@mv.claim(
    "F.monotone_learning_curve",
    x=st.floats(0.05, 1),
    p=st.floats(0.001, 0.999),
    n=st.integers(1, 20),
    expected="refuted",
    regression=[{"x": 0.2, "p": 0.99, "n": 1}],
)
def monotone_learning_curve(x, p, n):
    """One more example never raises the expected risk of least squares on the points (1, 1) and (x, 1)."""

    def risk(m):
        k = np.arange(m + 1)
        slope = (m - k + k * x) / (m - k + k * x**2)
        return np.sum(stats.binom.pmf(k, m, p) * ((1 - p) * (slope - 1) ** 2 + p * (slope * x - 1) ** 2))

    return mv.leq(risk(n + 1), risk(n))


WILKINSON = np.eye(6) - 0.9 * np.tril(np.ones((6, 6)), -1)
WILKINSON[:, -1] = 1


# Wilkinson (1961): the growth can be 2^(n - 1), though random matrices never show it.
@mv.claim("F.pivot_growth", A=arrays((6, 6), -1, 1), expected="refuted", regression=[{"A": WILKINSON}])
def pivot_growth(A):
    """Partial pivoting lets the entries grow by a factor of at most 2n."""
    U = A.copy()
    for k in range(5):
        pivot = k + np.argmax(np.abs(U[k:, k]))
        U[[k, pivot]] = U[[pivot, k]]
        mv.assume(U[k, k] != 0)
        U[k + 1 :] -= np.outer(U[k + 1 :, k] / U[k, k], U[k])
    return mv.leq(np.abs(U).max(), 12 * np.abs(A).max())


# True for p in [1, 2] and in the plane (Witsenhausen, 1973), but not for p = 3 in space.
@mv.claim("F.hlawka", V=arrays((3, 3), -1, 1), expected="refuted", regression=[{"V": 1 - 2 * np.eye(3)}])
def hlawka(V):
    """Hlawka's inequality holds in the 3-norm."""
    x, y, z = V

    def total(*vectors):
        return sum(np.linalg.norm(v, 3) for v in vectors)

    return mv.leq(total(x + y, y + z, z + x), total(x, y, z, x + y + z))


# Schoenberg's problem for the cube: Misiewicz (1989) showed that it fails from dimension 3.
@mv.claim(
    "F.chebyshev_laplace_kernel",
    X=arrays((5, 3), -1, 1),
    expected="refuted",
    regression=[{"X": 0.1 * np.array([[0, 0, 1], [0, 0, -1], [1, 1, 0], [1, -1, 0], [-1, 1, 0]])}],
)
def chebyshev_laplace_kernel(X):
    """The Laplace kernel of the maximum norm is positive semi-definite."""
    return mv.psd_leq(np.zeros((5, 5)), np.exp(-np.abs(X[:, None] - X[None]).max(axis=2)))


SIGNS = np.array(list(itertools.product([-1, 1], repeat=6)))


# Hitczenko and Kwapien (1994): six equal weights give 7/32.
@mv.claim("F.rademacher_quarter", a=arrays(6, -1, 1), expected="refuted", regression=[{"a": np.ones(6)}])
def rademacher_quarter(a):
    """A Rademacher sum reaches its standard deviation in size with probability at least 1/4."""
    return mv.geq(np.mean((SIGNS @ a) ** 2 >= a @ a), 0.25)


# Stated by Bapat and by Fiedler; refuted by Altenberg and Cohen (2020).
@mv.claim(
    "F.levinger_concavity",
    A=arrays((3, 3), 0, 1),
    s=st.floats(0, 1),
    t=st.floats(0, 1),
    expected="refuted",
    regression=[{"A": np.array([[0, 1, 0], [0, 0, 0], [0, 0, 0.4]]), "s": 0.05, "t": 0.35}],
)
def levinger_concavity(A, s, t):
    """The Perron root is concave on the segment from a non-negative matrix to its transpose."""

    def root(u):
        return radius((1 - u) * A + u * A.T)

    return mv.geq(root((s + t) / 2), (root(s) + root(t)) / 2)


# Gutman's conjecture of 1978; the smallest exceptions have eight vertices.
@mv.claim(
    "F.graph_energy",
    edges=st.lists(st.booleans(), min_size=28, max_size=28),
    expected="refuted",
    regression=[{"edges": [bit == "1" for bit in "1100111111111011011011001111"]}],
)
def graph_energy(edges):
    """No adjacency matrix on eight vertices has a larger nuclear norm than the complete graph's."""
    A = np.zeros((8, 8))
    A[np.triu_indices(8, 1)] = edges
    return mv.leq(np.abs(np.linalg.eigvalsh(A + A.T)).sum(), 14)


# Holbrook's question; refuted by Muller, and with the shift of order 9 by Davidson and Holbrook (1988).
@mv.claim(
    "F.commuting_numerical_radius",
    c=arrays(8, 0, 1),
    expected="refuted",
    regression=[{"c": np.array([0, 0, 1.0, 0, 0, 0, 1, 0])}],
)
def commuting_numerical_radius(c):
    """A commuting contraction cannot raise the numerical radius."""
    A = sum(c[k] * np.eye(9, k=k + 1) for k in range(8))

    def numerical_radius(M):  # Valid for non-negative entries.
        return np.linalg.eigvalsh((M + M.T) / 2)[-1]

    return mv.leq(numerical_radius(A @ np.eye(9, k=1)), numerical_radius(A))


# Brown, Cai and DasGupta (2001): the coverage dips to 0.838 near p = 0.1765 / n, for every n.
@mv.claim(
    "F.wilson_coverage",
    n=st.integers(100, 300),
    p=st.floats(0, 1),
    expected="refuted",
    regression=[{"n": 100, "p": 0.00175}],
)
def wilson_coverage(n, p):
    """From 100 trials on, Wilson's 95% interval covers with probability at least 0.85."""
    k = np.arange(n + 1)
    covered = (k - n * p) ** 2 <= 1.96**2 * n * p * (1 - p)
    return mv.geq(stats.binom.pmf(k[covered], n, p).sum(), 0.85)
