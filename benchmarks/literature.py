"""Statements from the literature, in ordinary NumPy and SciPy. `F.` ones are false, and `T.` ones true.

Each false one has a witness in `regression`, checked in mpmath at 50 digits. Those in `HARD` showed no
violation in 3,000 uniform samples. Each true one has in `sharp` the supremum, over its domain,
of the small side divided by the large one, with the reason in a comment.
"""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy import integrate, linalg, special, stats
from scipy.spatial.distance import cdist, jensenshannon, pdist
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel, sigmoid_kernel

import mtmk_verify as mv

arrays, size = mv.strategies.arrays, mv.strategies.size
N = size("n", 2, 4)
SQUARE = arrays((N, N), -1, 1)

HARD = [
    "F.araki_yamagami",
    "F.boettcher_wenzel",
    "F.maximal_determinant",
    "F.schoenberg_exponent",
    "F.max_norm_kernel",
    "F.kriging_overshoot",
    "F.entropic_uncertainty",
    "F.bernstein_derivative",
    "F.thomson_six",
    "F.off_policy_td",
    "F.softmax_lipschitz",
    "F.hardy_constant",
    "F.renyi_subadditive",
    "F.pinsker_constant",
    "F.khintchine_constant",
    "F.binomial_above_mean",
]


def square(n, bound=1):
    return arrays((n, n), -bound, bound)


def symmetric(M):
    return (M + M.T) / 2


def definite(G):
    return G @ G.T + 0.01 * np.eye(len(G))


def modulus(A):
    """The square root of AᵀA."""
    _, s, Vt = np.linalg.svd(A)
    return (Vt.T * s) @ Vt


def normalised(weights):
    mv.assume(weights.sum() > 0.01)
    return weights / weights.sum()


def signs(n):
    return np.array(list(itertools.product([-1, 1], repeat=n)))


def entropy(joint, *kept):
    """The entropy of the variables on the kept axes."""
    others = tuple(axis for axis in range(joint.ndim) if axis not in kept)
    return stats.entropy(joint.sum(axis=others).ravel())


def information(joint, a, b, *given):
    """The mutual information of two variables, given some others."""
    apart = entropy(joint, a, *given) + entropy(joint, b, *given)
    return apart - entropy(joint, a, b, *given) - entropy(joint, *given)


def huber(x, delta):
    """A convex function whose derivative, clip(x, -delta, delta), is 1-Lipschitz."""
    return np.where(np.abs(x) <= delta, x**2 / 2, delta * (np.abs(x) - delta / 2))


def gaussian_mean(f):
    return integrate.quad(lambda z: f(z) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi), -np.inf, np.inf)[0]


# False: matrix analysis.


@mv.claim(
    "F.loewner_heinz",
    source="variant of the Löwner-Heinz inequality, with an exponent above 1",
    expected="refuted",
    regression=[{"G": np.array([[-1.0, 1.0], [1.0, -1.0]]), "H": np.array([[1.0, -1.0], [0.0, 0.0]])}],
    G=square(2),
    H=square(2),
)
def loewner_heinz(G, H):
    """The power 1.2 is operator monotone."""
    A = definite(G)
    B = A + H @ H.T
    gap = linalg.fractional_matrix_power(B, 1.2) - linalg.fractional_matrix_power(A, 1.2)
    return mv.geq(np.linalg.eigvalsh(gap).min(), 0)


@mv.claim(
    "F.three_exponentials",
    source="Thompson: the Golden-Thompson inequality fails for three matrices",
    expected="refuted",
    regression=[
        {
            "A": np.array([[1.7, 0.5], [-1.5, -1.5]]),
            "B": np.array([[-0.1, -1.6], [0.5, 0.5]]),
            "C": np.array([[-1.9, 1.2], [1.1, 1.7]]),
        }
    ],
    A=square(2, 2),
    B=square(2, 2),
    C=square(2, 2),
)
def three_exponentials(A, B, C):
    """tr exp(A + B + C) ≤ |tr exp(A) exp(B) exp(C)| for symmetric matrices."""
    A, B, C = symmetric(A), symmetric(B), symmetric(C)
    product = linalg.expm(A) @ linalg.expm(B) @ linalg.expm(C)
    return mv.leq(np.trace(linalg.expm(A + B + C)), abs(np.trace(product)))


@mv.claim(
    "F.modulus_lipschitz",
    source="variant of Kato's theorem that the operator absolute value is not Lipschitz",
    expected="refuted",
    regression=[
        {
            "A": np.array([[0.36, 0.11, -0.22], [0.23, 0.0, -0.73], [-0.74, 1.0, -0.89]]),
            "B": np.array([[0.51, -0.04, -0.25], [0.51, 0.07, 0.72], [-0.9, -0.15, -0.92]]),
        }
    ],
    A=square(3),
    B=square(3),
)
def modulus_lipschitz(A, B):
    """The absolute value of symmetric matrices is 1.1-Lipschitz in the operator norm."""

    def absolute(M):
        w, V = np.linalg.eigh(M)
        return V @ np.diag(np.abs(w)) @ V.T

    A, B = symmetric(A), symmetric(B)
    return mv.leq(np.linalg.norm(absolute(A) - absolute(B), 2), 1.1 * np.linalg.norm(A - B, 2))


@mv.claim(
    "F.araki_yamagami",
    source="variant of the Araki-Yamagami inequality, with 1.3 for √2",
    expected="refuted",
    regression=[
        {
            "A": np.array([[0.9, 0.22, 0.96], [-0.8, -0.18, -0.44], [0.59, 0.1, -0.46]]),
            "B": np.array([[0.91, 0.2, 0.96], [-0.8, -0.17, -0.44], [0.58, 0.12, -0.46]]),
        }
    ],
    A=square(3),
    B=square(3),
)
def araki_yamagami(A, B):
    """The modulus of matrices is 1.3-Lipschitz in the Frobenius norm."""
    return mv.leq(np.linalg.norm(modulus(A) - modulus(B)), 1.3 * np.linalg.norm(A - B))


@mv.claim(
    "F.boettcher_wenzel",
    source="variant of the Böttcher-Wenzel inequality, with 1.39 for √2",
    expected="refuted",
    regression=[
        {
            "A": np.array(
                [
                    [-0.2, -0.2, -0.3, -0.3],
                    [-0.9, -0.8, -0.9, -1.0],
                    [1.0, 0.9, 0.8, 1.0],
                    [0.2, 0.2, 0.1, 0.2],
                ]
            ),
            "B": np.array(
                [[0.3, 0.2, 0.5, 0.4], [0.2, -0.3, 0.9, 0.5], [0.5, 1.0, -0.4, 0.2], [0.4, 0.5, 0.2, 0.4]]
            ),
        }
    ],
    A=square(4),
    B=square(4),
)
def boettcher_wenzel(A, B):
    """A commutator has Frobenius norm at most 1.39 |A| |B|."""
    return mv.leq(np.linalg.norm(A @ B - B @ A), 1.39 * np.linalg.norm(A) * np.linalg.norm(B))


@mv.claim(
    "F.transient_growth",
    source="variant of Moler and Van Loan's hump of the matrix exponential",
    expected="refuted",
    regression=[{"A": np.array([[0.0, 0.6, -0.8], [-0.2, -0.9, 1.0], [-0.6, -0.7, 0.1]]), "t": 2.8}],
    A=square(3),
    t=st.floats(0, 5),
)
def transient_growth(A, t):
    """If every eigenvalue of A has real part below -0.2, then |exp(tA)| ≤ 3."""
    mv.assume(np.linalg.eigvals(A).real.max() < -0.2)
    return mv.leq(np.linalg.norm(linalg.expm(t * A), 2), 3)


@mv.claim(
    "F.log_product",
    source="variant of the Gelfand-Naimark majorisation, with log(AB) for its eigenvalues",
    expected="refuted",
    regression=[{"G": np.array([[-0.7, 0.7], [1.0, -1.0]]), "H": np.array([[1.0, -1.0], [1.0, -1.0]])}],
    G=square(2),
    H=square(2),
)
def log_product(G, H):
    """|log(AB)| ≤ |log A| + |log B| in the Frobenius norm, for positive definite A and B."""
    A, B = definite(G), definite(H)
    apart = np.linalg.norm(linalg.logm(A)) + np.linalg.norm(linalg.logm(B))
    return mv.leq(np.linalg.norm(linalg.logm(A @ B)), apart)


@mv.claim(
    "F.maximal_determinant",
    source="variant of Hadamard's maximal determinant problem, with 150 for 160",
    expected="refuted",
    regression=[
        {
            "A": np.array(
                [
                    [1.0, 1.0, -1.0, -1.0, -1.0, -1.0],
                    [1.0, -1.0, 1.0, 1.0, -1.0, -1.0],
                    [-1.0, 1.0, 1.0, -1.0, -1.0, 1.0],
                    [-1.0, -1.0, 1.0, -1.0, 1.0, -1.0],
                    [-1.0, -1.0, -1.0, -1.0, -1.0, 1.0],
                    [-1.0, 1.0, -1.0, 1.0, -1.0, -1.0],
                ]
            )
        }
    ],
    A=square(6),
)
def maximal_determinant(A):
    """A 6 by 6 matrix with entries in [-1, 1] has determinant at most 150."""
    return mv.leq(abs(np.linalg.det(A)), 150)


@mv.claim(
    "F.hlawka_max_norm",
    source="variant of Hlawka's inequality, in the maximum norm",
    expected="refuted",
    regression=[{"X": np.array([[-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0], [1.0, 1.0, 1.0]])}],
    X=square(3),
)
def hlawka_max_norm(X):
    """Hlawka's inequality holds in the maximum norm, with 10% to spare."""
    x, y, z = X
    pairs = sum(np.linalg.norm(v, np.inf) for v in (x + y, y + z, z + x))
    return mv.leq(pairs, 1.1 * sum(np.linalg.norm(v, np.inf) for v in (x, y, z, x + y + z)))


# False: kernels and Fourier analysis.


@mv.claim(
    "F.sigmoid_kernel_psd",
    source="Lin and Lin: sigmoid kernels are not positive semi-definite",
    expected="refuted",
    regression=[{"X": np.array([[-0.5, 0.3], [1.7, -2.0], [0.5, 0.3], [-2.0, -2.0]]), "gamma": 2.0}],
    X=arrays((N, 2), -2, 2),
    gamma=st.floats(0.1, 2),
)
def sigmoid_kernel_psd(X, gamma):
    """The kernel tanh(γ x·y + 1) is positive semi-definite."""
    return mv.geq(np.linalg.eigvalsh(sigmoid_kernel(X, gamma=gamma, coef0=1)).min(), 0)


@mv.claim(
    "F.schoenberg_exponent",
    source="variant of Schoenberg's theorem on exp(-|x|^p), with p above 2",
    expected="refuted",
    regression=[
        {
            "X": np.array(
                [
                    [-0.15, 0.0, 0.0, 0.0, 0.0, 0.0],
                    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
                    [0.15, 0.0, 0.0, 0.0, 0.0, 0.0],
                ]
            )
        }
    ],
    X=arrays((3, 6), -2, 2),
)
def schoenberg_exponent(X):
    """The kernel exp(-|x - y|^2.1) is positive semi-definite."""
    return mv.geq(np.linalg.eigvalsh(np.exp(-(cdist(X, X) ** 2.1))).min(), 0)


@mv.claim(
    "F.max_norm_kernel",
    source="Misiewicz: the maximum norm in three dimensions gives no positive definite function",
    expected="refuted",
    regression=[
        {
            "X": np.array(
                [[0.0, 0.0, 0.5], [0.0, 0.0, -0.5], [0.5, 0.5, 0.0], [0.5, -0.5, 0.0], [-0.5, 0.5, 0.0]]
            )
        }
    ],
    X=arrays((5, 3), -1, 1),
)
def max_norm_kernel(X):
    """The kernel exp(-|x - y|∞ / 10) is positive semi-definite in three dimensions."""
    return mv.geq(np.linalg.eigvalsh(np.exp(-cdist(X, X, "chebyshev") / 10)).min(), 0)


@mv.claim(
    "F.kriging_overshoot",
    source="variant of Platte and Driscoll's Runge phenomenon in Gaussian interpolation",
    expected="refuted",
    regression=[
        {
            "x": np.array([[-0.3], [0.8], [-0.2], [-0.3], [-0.2]]),
            "y": np.array([1.0, 1.0, -1.0, 1.0, -1.0]),
            "t": -1.0,
        }
    ],
    x=arrays((5, 1), -1, 1),
    y=arrays(5, -1, 1),
    t=st.floats(-1, 1),
)
def kriging_overshoot(x, y, t):
    """Gaussian kernel ridge regression on five labels in [-1, 1] predicts at most 4.5 in size."""
    weights = linalg.solve(rbf_kernel(x, gamma=1) + 0.01 * np.eye(5), y, assume_a="pos")
    return mv.leq(abs(rbf_kernel(np.array([[t]]), x, gamma=1)[0] @ weights), 4.5)


@mv.claim(
    "F.entropic_uncertainty",
    source="variant of the Maassen-Uffink uncertainty relation, with 1.1 log n for log n",
    expected="refuted",
    regression=[
        {"re": np.array([0.8, 0.0, 0.8, 0.0, 0.8, 0.0]), "im": np.array([-1.0, 0.0, -1.0, 0.0, -1.0, 0.0])}
    ],
    re=arrays(6, -1, 1),
    im=arrays(6, -1, 1),
)
def entropic_uncertainty(re, im):
    """The entropies of a signal and of its spectrum sum to at least 1.1 log n."""
    z = re + 1j * im
    p, q = normalised(np.abs(z) ** 2), normalised(np.abs(np.fft.fft(z)) ** 2)
    return mv.geq(stats.entropy(p) + stats.entropy(q), 1.1 * np.log(6))


@mv.claim(
    "F.bernstein_derivative",
    source="variant of Bernstein's inequality for trigonometric polynomials, with 3.8 for 4",
    expected="refuted",
    regression=[{"re": np.array([0.0, 0.0, 0.0, 0.0, 1.0]), "im": np.array([0.0, 0.0, 0.0, 0.0, 0.0])}],
    re=arrays(5, -1, 1),
    im=arrays(5, -1, 1),
)
def bernstein_derivative(re, im):
    """On 32 equally spaced points, a trigonometric polynomial of degree 4 has max |p'| ≤ 3.8 max |p|."""
    c = re + 1j * im
    values, slopes = np.fft.irfft(c, n=32), np.fft.irfft(1j * np.arange(5) * c, n=32)
    return mv.leq(np.abs(slopes).max(), 3.8 * np.abs(values).max())


@mv.claim(
    "F.thomson_six",
    source="variant of Thomson's problem, with 10.03 for the octahedron's 9.985 (Yudin)",
    expected="refuted",
    regression=[
        {
            "X": np.array(
                [
                    [-0.6, 0.7, 1.0],
                    [0.5, -0.6, -0.9],
                    [-0.1, 0.8, -0.6],
                    [1.0, 0.3, 0.3],
                    [0.0, -0.7, 0.5],
                    [-1.0, -0.3, -0.3],
                ]
            )
        }
    ],
    X=arrays((6, 3), -1, 1),
)
def thomson_six(X):
    """Six unit charges on the sphere have energy at least 10.03."""
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    mv.assume(lengths.min() > 0.01)
    distances = pdist(X / lengths)
    mv.assume(distances.min() > 0.01)
    return mv.geq(np.sum(1 / distances), 10.03)


# False: optimisation and learning.


@mv.claim(
    "F.nesterov_monotone",
    source="O'Donoghue and Candès: the ripples of accelerated gradient descent",
    expected="refuted",
    regression=[{"curvature": np.array([0.3, 0.4]), "start": np.array([0.7, -0.2])}],
    curvature=arrays(2, 0.01, 1),
    start=arrays(2, -1, 1),
)
def nesterov_monotone(curvature, start):
    """Nesterov's method lowers a convex quadratic at every step."""
    x, y, values = start, start, []
    for k in range(12):
        new = y - curvature * y
        x, y = new, new + k / (k + 3) * (new - x)
        values.append(curvature @ x**2 / 2)
    return mv.leq(values[1:], values[:-1])


@mv.claim(
    "F.heavy_ball",
    source="Lessard, Recht and Packard: the heavy ball can cycle on a strongly convex function",
    expected="refuted",
    regression=[{"start": 3.3}],
    start=st.floats(-5, 5),
)
def heavy_ball(start):
    """With Polyak's tuning for curvatures in [1, 25], 60 heavy-ball steps end within 0.01 of the minimum."""

    def gradient(x):
        if x < 1:
            return 25 * x
        return x + 24 if x < 2 else 25 * x - 24

    previous = x = start
    for _ in range(60):
        previous, x = x, x - gradient(x) / 9 + 4 / 9 * (x - previous)
    return mv.leq(abs(x), 0.01)


@mv.claim(
    "F.three_block_admm",
    source="variant of Chen, He, Ye and Yuan's divergent three-block ADMM",
    expected="refuted",
    regression=[{"A": np.array([[0.0, 0.2, -0.1], [-2.0, 0.9, 2.0], [0.0, -0.2, -0.6]])}],
    A=square(3, 2),
)
def three_block_admm(A):
    """Three-block ADMM on Ax = 0 has an iteration matrix of spectral radius at most 1.02."""
    mv.assume(abs(np.linalg.det(A)) > 0.1)
    gram, zero, identity = A.T @ A, np.zeros((3, 3)), np.eye(3)
    left = np.block([[np.tril(gram), zero], [A, identity]])
    right = np.block([[-np.triu(gram, 1), A.T], [zero, identity]])
    return mv.leq(np.abs(np.linalg.eigvals(np.linalg.solve(left, right))).max(), 1.02)


@mv.claim(
    "F.gradient_descent_rate",
    source="variant of the Drori-Teboulle bound, with 4N + 3 for 4N + 2",
    expected="refuted",
    regression=[{"start": np.array([-1.45, 0.0, 0.0, 0.0]), "delta": np.array([0.13, 1.0, 1.24, 0.58])}],
    start=arrays(4, -2, 2),
    delta=arrays(4, 0.01, 2),
)
def gradient_descent_rate(start, delta):
    """Five gradient steps on a 1-smooth convex function leave a gap of at most R² / 23."""
    x = start
    for _ in range(5):
        x = x - np.clip(x, -delta, delta)
    return mv.leq(huber(x, delta).sum(), start @ start / 23)


@mv.claim(
    "F.off_policy_td",
    source="variant of Tsitsiklis and Van Roy's divergence of off-policy temporal differences",
    expected="refuted",
    regression=[
        {
            "logits": np.array(
                [
                    [3.0, -3.0, -3.0, -3.0],
                    [3.0, -3.0, -3.0, -3.0],
                    [3.0, -3.0, -3.0, -3.0],
                    [3.0, -3.0, -3.0, -3.0],
                ]
            ),
            "features": np.array([-0.9, -0.3, -0.3, -0.3]),
        }
    ],
    logits=square(4, 3),
    features=arrays(4, -1, 1),
)
def off_policy_td(logits, features):
    """With states sampled evenly and discount 0.7, expected TD(0) with one feature is stable."""
    P = special.softmax(logits, axis=1)
    return mv.leq(0.7 * features @ P @ features, features @ features)


@mv.claim(
    "F.more_data",
    source="variant of Nakkiran's result that more data can hurt linear regression",
    expected="refuted",
    regression=[
        {
            "X": np.array([[-0.1, -0.7, 0.3, -0.7], [0.4, 0.2, -0.5, -0.9], [0.2, 0.2, -0.4, -0.5]]),
            "w": np.array([0.5, 0.1, -0.1, -0.1]),
            "noise": np.array([0.1, -0.1, 0.1]),
        }
    ],
    X=arrays((3, 4), -1, 1),
    w=arrays(4, -1, 1),
    noise=arrays(3, -0.1, 0.1),
)
def more_data(X, w, noise):
    """A third noisy sample at most doubles the error of the least-norm fit."""
    mv.assume(np.linalg.svd(X, compute_uv=False).min() > 0.01)
    y = X @ w + noise
    fewer, more = np.linalg.lstsq(X[:2], y[:2], rcond=None)[0], np.linalg.lstsq(X, y, rcond=None)[0]
    return mv.leq(np.linalg.norm(more - w), 2 * np.linalg.norm(fewer - w))


@mv.claim(
    "F.softmax_lipschitz",
    source="variant of Gao and Pavel's Lipschitz bound for softmax, with 0.48 for 1",
    expected="refuted",
    regression=[
        {
            "x": np.array([-5.98, -4.21, 5.66, 5.67, -4.71, -4.51]),
            "y": np.array([-5.98, -4.21, 5.67, 5.66, -4.71, -4.51]),
        }
    ],
    x=arrays(6, -6, 6),
    y=arrays(6, -6, 6),
)
def softmax_lipschitz(x, y):
    """Softmax is 0.48-Lipschitz."""
    return mv.leq(np.linalg.norm(special.softmax(x) - special.softmax(y)), 0.48 * np.linalg.norm(x - y))


@mv.claim(
    "F.hardy_constant",
    source="variant of Hardy's inequality, with 2.2 for 4",
    expected="refuted",
    regression=[
        {
            "a": np.array(
                [
                    1.0,
                    0.6,
                    0.4,
                    0.3,
                    0.2,
                    0.2,
                    0.2,
                    0.1,
                    0.1,
                    0.1,
                    0.1,
                    0.1,
                    0.1,
                    0.1,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                ]
            )
        }
    ],
    a=arrays(24, 0, 1),
)
def hardy_constant(a):
    """The running means of 24 numbers have at most 2.2 times their sum of squares."""
    means = np.cumsum(a) / np.arange(1, len(a) + 1)
    return mv.leq(means @ means, 2.2 * a @ a)


# False: probability and information.


@mv.claim(
    "F.ingleton",
    source="Matúš and Studený: entropies can violate Ingleton's inequality",
    expected="refuted",
    regression=[
        {
            "amplitudes": np.array(
                [
                    [[[0.559, 0.043], [0.823, 0.623]], [[0.12, 0.573], [0.496, 0.142]]],
                    [[[0.728, 0.6], [0.311, 0.917]], [[0.409, 0.9], [0.009, 0.483]]],
                ]
            )
        }
    ],
    amplitudes=arrays((2, 2, 2, 2), 0, 1),
)
def ingleton(amplitudes):
    """Four bits satisfy I(A; B) ≤ I(A; B | C) + I(A; B | D) + I(C; D)."""
    p = normalised(amplitudes**2)
    bound = information(p, 0, 1, 2) + information(p, 0, 1, 3) + information(p, 2, 3)
    return mv.leq(information(p, 0, 1), bound)


@mv.claim(
    "F.renyi_subadditive",
    source="variant of Aczél, Forte and Ng's result that only Shannon and Hartley are subadditive",
    expected="refuted",
    regression=[{"weights": np.array([[0.0, 0.3, 0.0], [0.0, 0.3, 0.0], [0.3, 1.0, 0.3]])}],
    weights=arrays((3, 3), 0, 1),
)
def renyi_subadditive(weights):
    """The collision entropy of a pair is at most 1.08 times the sum of those of its parts."""
    p = normalised(weights)
    joint, first, second = (-np.log(np.sum(q**2)) for q in (p, p.sum(axis=0), p.sum(axis=1)))
    return mv.leq(joint, 1.08 * (first + second))


@mv.claim(
    "F.jensen_shannon_metric",
    source="Endres and Schindelin: the metric is the square root of the divergence",
    expected="refuted",
    regression=[{"weights": np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])}],
    weights=arrays((3, N), 0.01, 1),
)
def jensen_shannon_metric(weights):
    """The Jensen-Shannon divergence satisfies the triangle inequality."""
    p, q, r = weights
    return mv.leq(jensenshannon(p, r) ** 2, jensenshannon(p, q) ** 2 + jensenshannon(q, r) ** 2)


@mv.claim(
    "F.pinsker_constant",
    source="variant of Pinsker's inequality, with 2.01 for 2",
    expected="refuted",
    regression=[
        {
            "u": np.array([0.5564, 0.5219, 0.6371, 0.8874, 0.5343, 0.3538, 0.8366, 0.8578]),
            "v": np.array([0.4465, 0.4188, 0.5112, 0.7214, 0.4288, 0.2839, 0.68, 0.6973]),
        }
    ],
    u=arrays(8, 0.01, 1),
    v=arrays(8, 0.01, 1),
)
def pinsker_constant(u, v):
    """KL(p, q) ≥ 2.01 TV(p, q)²."""
    p, q = normalised(u), normalised(v)
    return mv.geq(stats.entropy(p, q), 2.01 * (np.abs(p - q).sum() / 2) ** 2)


@mv.claim(
    "F.khintchine_constant",
    source="variant of Szarek's constant in Khintchine's inequality, with 0.73 for 1/√2",
    expected="refuted",
    regression=[{"a": np.array([1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0])}],
    a=arrays(7, -1, 1),
)
def khintchine_constant(a):
    """A Rademacher sum has mean absolute value at least 0.73 |a|."""
    return mv.geq(np.abs(signs(7) @ a).mean(), 0.73 * np.linalg.norm(a))


@mv.claim(
    "F.binomial_above_mean",
    source="variant of the Greenberg-Mohri bound, with 0.255 for 1/4",
    expected="refuted",
    regression=[{"n": 2, "p": 0.502}],
    n=st.integers(2, 200),
    p=st.floats(0.001, 0.999),
)
def binomial_above_mean(n, p):
    """If np > 1, a binomial variable reaches its mean with probability at least 0.255."""
    mv.assume(n * p > 1)
    return mv.geq(stats.binom.sf(np.ceil(n * p) - 1, n, p), 0.255)


@mv.claim(
    "F.berry_esseen",
    source="variant of the Berry-Esseen theorem, with 0.405, below Esseen's 0.4097",
    expected="refuted",
    regression=[{"n": 34, "p": 0.4}],
    n=st.integers(1, 40),
    p=st.floats(0.01, 0.99),
)
def berry_esseen(n, p):
    """The Berry-Esseen inequality holds for binomial variables with the constant 0.405."""
    k, q = np.arange(n + 1), 1 - p
    normal = stats.norm.cdf(k, loc=n * p, scale=np.sqrt(n * p * q))
    distance = np.abs(stats.binom.cdf(k, n, p) - normal).max()
    return mv.leq(distance, 0.405 * (p**2 + q**2) / np.sqrt(n * p * q))


@mv.claim(
    "F.log_sobolev",
    source="variant of Gross's logarithmic Sobolev inequality, with 1.95 for 2",
    expected="refuted",
    regression=[{"a": 0.2, "b": 0.0}],
    a=st.floats(-2, 2),
    b=st.floats(-2, 2),
)
def log_sobolev(a, b):
    """Ent f² ≤ 1.95 E f'² under the Gaussian, for f(z) = 3 + a z + b z² and |a| + |b| ≥ 0.1."""
    mv.assume(abs(a) + abs(b) >= 0.1)

    def squared(z):
        return (3 + a * z + b * z * z) ** 2

    mass = gaussian_mean(squared)
    spread = gaussian_mean(lambda z: special.xlogy(squared(z), squared(z))) - mass * np.log(mass)
    return mv.leq(spread, 1.95 * (a**2 + 4 * b**2))


# True: matrix analysis.


@mv.claim(
    "T.powers_stormer",
    source="Powers-Størmer inequality",
    sharp=1,  # Equality at B = 0.
    G=SQUARE,
    H=SQUARE,
)
def powers_stormer(G, H):
    """|√A - √B|² in the Frobenius norm is at most |A - B| in the trace norm."""
    return mv.leq(np.linalg.norm(modulus(G) - modulus(H)) ** 2, np.linalg.norm(G.T @ G - H.T @ H, "nuc"))


@mv.claim(
    "T.fidelity",
    source="Araki-Lieb-Thirring inequality, with exponent 1/2",
    sharp=1,  # Equality when A and B commute.
    G=SQUARE,
    H=SQUARE,
)
def fidelity(G, H):
    """tr √A √B ≤ tr √(√A B √A)."""
    A, B = definite(G), definite(H)
    root = linalg.sqrtm(A)
    return mv.leq(np.trace(root @ linalg.sqrtm(B)), np.trace(linalg.sqrtm(root @ B @ root)))


@mv.claim(
    "T.procrustes",
    source="Schönemann's solution of the orthogonal Procrustes problem",
    sharp=1,  # Equality at a positive definite A and K = 0.
    A=SQUARE,
    K=SQUARE,
)
def procrustes(A, K):
    """The polar factor of A is at least as near to A as any rotation."""
    mv.assume(abs(np.linalg.det(A)) > 1e-3)
    U, _, Vt = np.linalg.svd(A)
    return mv.leq(np.linalg.norm(A - U @ Vt), np.linalg.norm(A - linalg.expm(K - K.T)))


@mv.claim(
    "T.ky_fan",
    source="Ky Fan's maximum principle",
    sharp=1,  # Equality at H = G.
    G=square(4),
    H=square(4),
)
def ky_fan(G, H):
    """The top two eigenvectors of another matrix capture at most the top two eigenvalues of A."""
    A = definite(G)
    w, V = np.linalg.eigh(definite(H))
    mv.assume(w[2] - w[1] > 1e-3)
    return mv.leq(np.trace(V[:, 2:].T @ A @ V[:, 2:]), np.linalg.eigvalsh(A)[2:].sum())


@mv.claim(
    "T.exponential_metric",
    source="Bhatia's exponential metric increasing property",
    sharp=1,  # Equality when A and B commute.
    G=SQUARE,
    H=SQUARE,
)
def exponential_metric(G, H):
    """The log-Euclidean distance is at most the affine-invariant one."""
    A, B = definite(G), definite(H)
    geodesic = np.linalg.norm(np.log(linalg.eigh(A, B, eigvals_only=True)))
    return mv.leq(np.linalg.norm(linalg.logm(A) - linalg.logm(B)), geodesic)


@mv.claim(
    "T.logarithmic_norm",
    source="Dahlquist's bound by the logarithmic norm",
    sharp=1,  # Equality when A is normal.
    A=SQUARE,
    t=st.floats(0.5, 3),
)
def logarithmic_norm(A, t):
    """|exp(tA)| ≤ exp(t μ), where μ is the top eigenvalue of the symmetric part of A."""
    return mv.leq(np.linalg.norm(linalg.expm(t * A), 2), np.exp(t * np.linalg.eigvalsh(symmetric(A))[-1]))


@mv.claim(
    "T.schur_eigenvalues",
    source="Schur's inequality for eigenvalues",
    sharp=1,  # Equality when A is normal.
    re=SQUARE,
    im=SQUARE,
)
def schur_eigenvalues(re, im):
    """The squared moduli of the eigenvalues sum to at most the squared Frobenius norm."""
    A = re + 1j * im
    return mv.leq(np.sum(np.abs(np.linalg.eigvals(A)) ** 2), np.trace(A.conj().T @ A).real)


@mv.claim(
    "T.hilbert",
    source="Hilbert's inequality, with Schur's constant",
    sharp=0.515312,  # The top eigenvalue of the Hilbert matrix of order 6, over π.
    a=arrays(6, -1, 1),
)
def hilbert(a):
    """The Hilbert matrix has norm at most π."""
    return mv.leq(a @ linalg.hilbert(6) @ a, np.pi * a @ a)


@mv.claim(
    "T.hadamard_five",
    source="Hadamard's determinant inequality",
    sharp=0.858650,  # The largest determinant of order 5 is 48.
    A=square(5),
)
def hadamard_five(A):
    """A 5 by 5 matrix with entries in [-1, 1] has determinant at most 5^(5/2)."""
    return mv.leq(abs(np.linalg.det(A)), 5**2.5)


# True: kernels and Fourier analysis.


@mv.claim(
    "T.energy_distance",
    source="Székely and Rizzo: the energy distance is non-negative",
    sharp=1,  # Equality at Y = X.
    X=arrays((3, 2), -1, 1),
    Y=arrays((3, 2), -1, 1),
)
def energy_distance(X, Y):
    """E|X - X'| + E|Y - Y'| ≤ 2 E|X - Y|."""
    return mv.leq(cdist(X, X).mean() + cdist(Y, Y).mean(), 2 * cdist(X, Y).mean())


@mv.claim(
    "T.posterior_variance",
    source="Williams and Vivarelli's one-point bound on the variance of a Gaussian process",
    sharp=1,  # Approached as the other points move away.
    X=arrays((3, 2), -3, 3),
    z=arrays((1, 2), -3, 3),
    noise=st.floats(0.01, 1),
)
def posterior_variance(X, z, noise):
    """Three points explain at least as much variance as the nearest one alone."""
    k = rbf_kernel(X, z, gamma=0.5)[:, 0]
    factor = linalg.cho_factor(rbf_kernel(X, gamma=0.5) + noise * np.eye(3))
    return mv.leq(k.max() ** 2 / (1 + noise), k @ linalg.cho_solve(factor, k))


@mv.claim(
    "T.oppenheim",
    source="Oppenheim's inequality for Schur products",
    sharp=1,  # Approached as the points move apart.
    X=arrays((3, 2), -1, 1),
    gamma=st.floats(0.1, 5),
)
def oppenheim(X, gamma):
    """Multiplying a kernel matrix entry by entry by a correlation matrix does not lower its determinant."""
    K = laplacian_kernel(X, gamma=gamma)
    return mv.leq(np.linalg.det(K), np.linalg.det(K * rbf_kernel(X, gamma=gamma)))


@mv.claim(
    "T.welch",
    source="Welch's bound on coherence",
    sharp=1,  # Equality at four equiangular lines in C².
    re=arrays((4, 2), -1, 1),
    im=arrays((4, 2), -1, 1),
)
def welch(re, im):
    """Among four unit vectors of C², two have a squared inner product of at least 1/3."""
    Z = re + 1j * im
    lengths = np.linalg.norm(Z, axis=1, keepdims=True)
    mv.assume(lengths.min() > 0.01)
    gram = (Z / lengths) @ (Z / lengths).conj().T
    return mv.geq(np.abs(gram[np.triu_indices(4, 1)]).max() ** 2, 1 / 3)


@mv.claim(
    "T.hausdorff_young",
    source="Hausdorff-Young inequality on a cyclic group",
    sharp=1,  # Equality at a single spike.
    x=arrays(6, -1, 1),
)
def hausdorff_young(x):
    """The 4-norm of the spectrum is at most n^(1/4) times the 4/3-norm of the signal."""
    return mv.leq(np.linalg.norm(np.fft.fft(x), 4), 6**0.25 * np.linalg.norm(x, 4 / 3))


@mv.claim(
    "T.wirtinger",
    source="Fan, Taussky and Todd's discrete Wirtinger inequality",
    sharp=1,  # Equality at a sampled sine wave.
    x=arrays(10, -1, 1),
)
def wirtinger(x):
    """A periodic sequence of mean zero has 4 sin²(π/n) |x|² ≤ |Δx|²."""
    x = x - x.mean()
    return mv.leq(4 * np.sin(np.pi / 10) ** 2 * x @ x, np.sum((np.roll(x, 1) - x) ** 2))


# True: optimisation and learning.


@mv.claim(
    "T.kantorovich",
    source="Kantorovich inequality",
    sharp=1,  # Equality at the sum of the two extreme eigenvectors.
    G=square(3),
    x=arrays(3, -1, 1),
)
def kantorovich(G, x):
    """(xᵀAx)(xᵀA⁻¹x) ≤ (m + M)² |x|⁴ / (4mM)."""
    A = definite(G)
    low, _, high = np.linalg.eigvalsh(A)
    bound = (low + high) ** 2 / (4 * low * high) * (x @ x) ** 2
    return mv.leq((x @ A @ x) * (x @ np.linalg.solve(A, x)), bound)


@mv.claim(
    "T.drori_teboulle",
    source="Drori and Teboulle's tight bound for gradient descent",
    sharp=1,  # Equality at delta = |start| / (2N + 1).
    start=st.floats(-3, 3),
    delta=st.floats(0.01, 1),
    steps=st.integers(1, 8),
)
def drori_teboulle(start, delta, steps):
    """N gradient steps on a 1-smooth convex function leave a gap of at most R² / (4N + 2)."""
    x = start
    for _ in range(steps):
        x = x - np.clip(x, -delta, delta)
    return mv.leq(huber(x, delta), start**2 / (4 * steps + 2))


@mv.claim(
    "T.fista",
    source="Beck and Teboulle's rate for FISTA",
    sharp=0.243065,  # The coordinates decouple, which leaves a polynomial in one curvature.
    curvature=arrays(3, 0, 1),
    start=arrays(3, -1, 1),
)
def fista(curvature, start):
    """Six FISTA steps on a 1-smooth quadratic leave a gap of at most 2R² / 49."""
    x, y, t = start, start, 1
    for _ in range(6):
        new, following = y - curvature * y, (1 + np.sqrt(1 + 4 * t**2)) / 2
        x, y, t = new, new + (t - 1) / following * (new - x), following
    return mv.leq(curvature @ x**2 / 2, 2 * (start @ start) / 49)


@mv.claim(
    "T.tikhonov",
    source="Engl, Hanke and Neubauer's stability estimate for Tikhonov regularisation",
    sharp=1,  # Equality when y is a singular vector with singular value √λ.
    X=arrays((3, 2), -1, 1),
    y=arrays(3, -1, 1),
    ridge=st.floats(0.01, 1),
)
def tikhonov(X, y, ridge):
    """The ridge solution has norm at most |y| / (2√λ)."""
    stacked = np.vstack([X, np.sqrt(ridge) * np.eye(2)])
    w = np.linalg.lstsq(stacked, np.concatenate([y, np.zeros(2)]), rcond=None)[0]
    return mv.leq(np.linalg.norm(w), np.linalg.norm(y) / (2 * np.sqrt(ridge)))


@mv.claim(
    "T.elliptical_potential",
    source="Abbasi-Yadkori, Pál and Szepesvári's elliptical potential lemma",
    sharp=0.721348,  # 1 / (2 log 2), when every term is 0 or 1.
    X=arrays((4, 2), -1, 1),
)
def elliptical_potential(X):
    """The sum of min(1, xᵀV⁻¹x) along a sequence is at most 2 log det V at its end."""
    V, total = np.eye(2), 0
    for x in X:
        total += min(1, x @ np.linalg.solve(V, x))
        V = V + np.outer(x, x)
    return mv.leq(total, 2 * np.linalg.slogdet(V)[1])


@mv.claim(
    "T.adagrad_sum",
    source="Auer, Cesa-Bianchi and Gentile's lemma on self-normalised sums",
    sharp=0.775082,  # Half of c(5), where c(1) = 1 and c(t + 1) = 1 + c(t)² / 4.
    g=arrays(5, 0.001, 1),
)
def adagrad_sum(g):
    """The sum of g(t) / √(g(1) + ... + g(t)) is at most twice the root of the total."""
    return mv.leq(np.sum(g / np.sqrt(np.cumsum(g))), 2 * np.sqrt(g.sum()))


@mv.claim(
    "T.softmax_contraction",
    source="Gao and Pavel: softmax is 1-Lipschitz",
    sharp=0.5,  # The Jacobian has norm at most 1/2, reached at two equal scores.
    x=arrays(N, -4, 4),
    y=arrays(N, -4, 4),
)
def softmax_contraction(x, y):
    """Softmax does not increase distances."""
    return mv.leq(np.linalg.norm(special.softmax(x) - special.softmax(y)), np.linalg.norm(x - y))


@mv.claim(
    "T.massart",
    source="Massart's finite class lemma",
    sharp=0.849322,  # 1 / √(2 log 2), at two opposite vectors along an axis.
    A=arrays((2, 4), -1, 1),
)
def massart(A):
    """Two vectors of length at most r have a Rademacher average of at most r √(2 log 2)."""
    average = (signs(4) @ A.T).max(axis=1).mean()
    return mv.leq(average, np.linalg.norm(A, axis=1).max() * np.sqrt(2 * np.log(2)))


# True: probability and information.


@mv.claim(
    "T.gordon",
    source="Gordon's lower bound on Mills' ratio",
    sharp=0.949286,  # The ratio increases, so this is its value at 2.
    x=st.floats(0, 2),
)
def gordon(x):
    """The Gaussian tail is at least x φ(x) / (1 + x²)."""
    return mv.geq(stats.norm.sf(x), x / (1 + x**2) * stats.norm.pdf(x))


@mv.claim(
    "T.laurent_massart",
    source="Laurent and Massart's tail bound for chi-squared variables",
    sharp=0.216844,  # The value at d = 30 and x = 1/2.
    d=st.integers(1, 30),
    x=st.floats(0.5, 20),
)
def laurent_massart(d, x):
    """A chi-squared variable exceeds d + 2√(dx) + 2x with probability at most exp(-x)."""
    return mv.leq(stats.chi2.sf(d + 2 * np.sqrt(d * x) + 2 * x, d), np.exp(-x))


@mv.claim(
    "T.poisson_chernoff",
    source="Chernoff's bound for Poisson variables",
    sharp=0.593994,  # 1 - 3/e², at k = 2 and mean 2.
    k=st.integers(2, 40),
    share=st.floats(0.05, 1),
)
def poisson_chernoff(k, share):
    """A Poisson variable of mean m ≤ k reaches k with probability at most exp(-m) (em/k)^k."""
    mean = share * k
    return mv.leq(stats.poisson.sf(k - 1, mean), np.exp(-mean) * (np.e * share) ** k)


@mv.claim(
    "T.gaussian_poincare",
    source="Chernoff's variance inequality for the Gaussian",
    sharp=0.761594,  # tanh(a²) / a² at b = 0, which is largest at a = 1.
    a=st.floats(1, 3),
    b=st.floats(-2, 2),
)
def gaussian_poincare(a, b):
    """Var f(Z) ≤ E f'(Z)², for f(z) = sin(az + b)."""
    mean, second = gaussian_mean(lambda z: np.sin(a * z + b)), gaussian_mean(lambda z: np.sin(a * z + b) ** 2)
    return mv.leq(second - mean**2, a**2 * (1 - second))


@mv.claim(
    "T.kearns_saul",
    source="Kearns-Saul inequality",
    sharp=1,  # Equality at t = 2 log((1 - p) / p).
    p=st.floats(0.01, 0.4),
    t=st.floats(0.5, 10),
)
def kearns_saul(p, t):
    """A centred Bernoulli variable is sub-Gaussian with variance (1 - 2p) / (2 log((1 - p) / p))."""
    cumulant = special.logsumexp([t * (1 - p), -t * p], b=[p, 1 - p])
    return mv.leq(cumulant, (1 - 2 * p) * t**2 / (4 * np.log((1 - p) / p)))


@mv.claim(
    "T.lin_divergence",
    source="Lin's bound on the Jensen-Shannon divergence",
    sharp=1,  # Equality at disjoint supports.
    u=arrays(N, 0, 1),
    v=arrays(N, 0, 1),
)
def lin_divergence(u, v):
    """The Jensen-Shannon divergence in bits is at most the total variation distance."""
    p, q = normalised(u), normalised(v)
    middle = (p + q) / 2
    divergence = (stats.entropy(p, middle, base=2) + stats.entropy(q, middle, base=2)) / 2
    return mv.leq(divergence, np.abs(p - q).sum() / 2)


@mv.claim(
    "T.fano",
    source="Fano's inequality",
    sharp=1,  # Equality for a symmetric channel with an even input.
    weights=arrays((3, 3), 0.01, 1),
)
def fano(weights):
    """H(X | Y) ≤ h(e) + e log 2 for three symbols, where e = P(X ≠ Y)."""
    p = normalised(weights)
    error = 1 - np.trace(p)
    return mv.leq(entropy(p, 0, 1) - entropy(p, 1), stats.entropy([error, 1 - error]) + error * np.log(2))


@mv.claim(
    "T.strong_data_processing",
    source="Ahlswede and Gács: the contraction coefficient of the binary symmetric channel",
    sharp=1,  # Approached as p and q tend to 1/2.
    p=st.floats(0.01, 0.99),
    q=st.floats(0.01, 0.99),
    flip=st.floats(0.1, 0.4),
)
def strong_data_processing(p, q, flip):
    """A channel that flips a bit with probability e shrinks relative entropy by (1 - 2e)²."""
    channel = np.array([[1 - flip, flip], [flip, 1 - flip]])
    P, Q = np.array([p, 1 - p]), np.array([q, 1 - q])
    after = special.rel_entr(P @ channel, Q @ channel).sum()
    return mv.leq(after, (1 - 2 * flip) ** 2 * special.rel_entr(P, Q).sum())


@mv.claim(
    "T.quantum_pinsker",
    source="Hiai, Ohya and Tsukada's quantum Pinsker inequality",
    sharp=1,  # Approached as both states tend to I/2.
    G=square(2),
    H=square(2),
)
def quantum_pinsker(G, H):
    """Half the squared trace distance of two states is at most their relative entropy."""
    rho, sigma = (A / np.trace(A) for A in (definite(G), definite(H)))
    divergence = np.trace(rho @ (linalg.logm(rho) - linalg.logm(sigma)))
    return mv.leq(np.linalg.norm(rho - sigma, "nuc") ** 2 / 2, divergence)
