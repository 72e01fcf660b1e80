"""Everyday lemmas, written with no hints. Each is true for c = 1, and false for c = 0.999."""

import math

import numpy as np
from hypothesis import strategies as st
from numpy import exp, log, sqrt
from numpy.linalg import eigvalsh, inv, norm, solve
from scipy import special

import mtmk_verify as mv
from mtmk_verify import eq, geq, leq

some, F = mv.strategies, st.floats
N, D = some.size("n", 1, 5), some.size("d", 1, 4)
REAL, PLUS, UNIT, OPEN = F(-50, 50), F(0, 100), F(0, 1), F(0.001, 0.999)
POSITIVE, SCALE = F(0.001, 100), some.scales()
V, W, X, PSD = (
    some.arrays(N, -5, 5),
    some.arrays(N, 0.01, 5),
    some.arrays((N, D), -3, 3),
    some.psd_matrices(N),
)
SIMPLEX = W.map(lambda w: w / w.sum())
TRUE, FALSE, SIZED = {}, {}, set()


def lemma(name, body, **strategies):
    if any(strategy in (V, W, X, PSD, SIMPLEX) for strategy in strategies.values()):
        SIZED.add(name)
    for table, c in (TRUE, 1), (FALSE, 0.999):
        table[name] = mv.claim(f"{name}.{c}", c=st.just(c), **strategies)(body)


def softplus(x):
    return np.logaddexp(0, x)


def binary_kl(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))


def gradient_step(c, x, y, g, h, L, share):
    mv.assume((g - h) @ (x - y) >= (g - h) @ (g - h) / L)
    return leq(norm((x - 2 * share / L * g) - (y - 2 * share / L * h)), c * norm(x - y))


def strong_step(c, x, g, mu, extra):
    L = mu + extra
    mv.assume(g @ x >= mu * x @ x)
    mv.assume(norm(g) <= L * norm(x))
    return leq(norm(x - mu / L**2 * g) ** 2, c * (1 - mu**2 / L**2) * x @ x)


def ridge(c, X, y, lam):
    return leq(norm(solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)), c * norm(y) / (2 * sqrt(lam)))


def kernel_ridge(c, K, y, lam):
    alpha = solve(K + lam * np.eye(len(y)), y)
    return leq(alpha @ K @ alpha, c * y @ y / (4 * lam))


def shrink(x, t):
    return np.sign(x) * np.maximum(abs(x) - t, 0)


def project(x):
    return x / max(1, norm(x))


def smoother(K, lam):
    return K @ inv(K + lam * np.eye(len(K)))


# Algebra
lemma(
    "squares",
    lambda c, x, y, z: leq(x * y + y * z + z * x, c * (x * x + y * y + z * z)),
    x=REAL,
    y=REAL,
    z=REAL,
)
lemma(
    "peter-paul", lambda c, a, b, e: leq(a * b, c * (a**2 / (2 * e) + e * b**2 / 2)), a=REAL, b=REAL, e=SCALE
)
lemma("subadditive-root", lambda c, a, b: leq(sqrt(a + b), c * (sqrt(a) + sqrt(b))), a=PLUS, b=PLUS)
lemma(
    "nesbitt",
    lambda c, x, y, z: leq(1.5, c * (x / (y + z) + y / (x + z) + z / (x + y))),
    x=POSITIVE,
    y=POSITIVE,
    z=POSITIVE,
)
lemma(
    "three-means", lambda c, x, y, z: leq((x * y * z) ** (1 / 3), c * (x + y + z) / 3), x=PLUS, y=PLUS, z=PLUS
)
lemma(
    "soft-threshold",
    lambda c, x, y, t: leq(abs(shrink(x, t) - shrink(y, t)), c * abs(x - y)),
    x=REAL,
    y=REAL,
    t=PLUS,
)
# Calculus
lemma(
    "young",
    lambda c, a, b, p: leq(a * b, c * (a**p / p + b ** (p / (p - 1)) * (p - 1) / p)),
    a=PLUS,
    b=PLUS,
    p=F(1.1, 10),
)
lemma("bennett", lambda c, u: leq(u**2 / (2 + 2 * u / 3), c * ((1 + u) * np.log1p(u) - u)), u=F(min_value=0))
lemma("cosh", lambda c, x: leq(np.cosh(x), c * exp(x**2 / 2)), x=F(-20, 20))
lemma("log-pade", lambda c, x: leq(2 * x / (2 + x), c * np.log1p(x)), x=PLUS)
lemma("exp-quadratic", lambda c, x: leq(exp(x), c * (1 + x + x * x)), x=F(-10, 1))
lemma("bernstein-mgf", lambda c, x: leq(exp(x) - 1 - x, c * x * x / (2 * (1 - x / 3))), x=F(0, 2.9))
lemma(
    "hoeffding-lemma",
    lambda c, p, t: leq(1 - p + p * exp(t), c * exp(p * t + t * t / 8)),
    p=UNIT,
    t=F(-10, 10),
)
lemma("binary-pinsker", lambda c, p, q: leq(2 * (p - q) ** 2, c * binary_kl(p, q)), p=OPEN, q=OPEN)
lemma("bernoulli", lambda c, x, r: leq(1 + r * x, c * (1 + x) ** r), x=F(-0.99, 10), r=F(1, 20))
lemma("union", lambda c, x, n: leq((1 - x) ** n, c * exp(-n * x)), x=UNIT, n=st.integers(1, 1000))
lemma(
    "sigmoid",
    lambda c, x, y: leq(abs(special.expit(x) - special.expit(y)), c * abs(x - y) / 4),
    x=REAL,
    y=REAL,
)
lemma("softplus", lambda c, x: leq(softplus(x), c * (max(x, 0) + log(2))), x=REAL)
lemma(
    "logistic-smooth",
    lambda c, x, y: leq(softplus(y), softplus(x) + special.expit(x) * (y - x) + c * (y - x) ** 2 / 8),
    x=REAL,
    y=REAL,
)
lemma("tanh", lambda c, x: leq(abs(np.tanh(x)), c * abs(x)), x=REAL)
lemma("jordan", lambda c, x: leq(2 * x / np.pi, c * np.sin(x)), x=F(0, math.pi / 2))
lemma("cosine", lambda c, x: leq(np.cos(x), c * (1 - x**2 / 2 + x**4 / 24)), x=REAL)
lemma("gaussian-tail", lambda c, x: leq(special.erfc(x / sqrt(2)), c * exp(-x * x / 2)), x=F(0, 8))
lemma("entropy", lambda c, p: leq(special.entr(p) + special.entr(1 - p), c * log(2)), p=UNIT)
lemma("x-exp", lambda c, x, a: leq(x * exp(-a * x), c / (np.e * a)), x=PLUS, a=SCALE)
lemma("log-root", lambda c, x: leq(log(x), c * 2 * (sqrt(x) - 1)), x=SCALE)
lemma(
    "power-subadditive",
    lambda c, a, b, p: leq((a + b) ** p, c * (a**p + b**p)),
    a=POSITIVE,
    b=POSITIVE,
    p=OPEN,
)
# Vectors
lemma("cauchy-schwarz", lambda c, x, y: leq(abs(x @ y), c * norm(x) * norm(y)), x=V, y=V)
lemma("triangle", lambda c, x, y, z: leq(norm(x - z), c * (norm(x - y) + norm(y - z))), x=V, y=V, z=V)
lemma("reverse-triangle", lambda c, x, y: leq(abs(norm(x) - norm(y)), c * norm(x - y)), x=V, y=V)
lemma(
    "parallelogram",
    lambda c, x, y: eq(norm(x + y) ** 2 + norm(x - y) ** 2, 2 * c * (x @ x + y @ y)),
    x=V,
    y=V,
)
lemma("l1-l2", lambda c, x: leq(norm(x, 1), c * sqrt(len(x)) * norm(x)), x=V)
lemma("l2-l1", lambda c, x: leq(norm(x), c * norm(x, 1)), x=V)
lemma("sup-l2", lambda c, x: leq(norm(x, np.inf), c * norm(x)), x=V)
lemma("interpolation", lambda c, x: leq(x @ x, c * norm(x, 1) * norm(x, np.inf)), x=V)
lemma("holder", lambda c, x, y: leq(abs(x @ y), c * norm(x, 1) * norm(y, np.inf)), x=V, y=V)
lemma("l1-triangle", lambda c, x, y: leq(norm(x + y, 1), c * (norm(x, 1) + norm(y, 1))), x=V, y=V)
lemma("gradient-step", gradient_step, x=V, y=V, g=V, h=V, L=SCALE, share=UNIT)
lemma("strong-step", strong_step, x=V, g=V, mu=F(0.1, 1), extra=PLUS)
lemma("projection", lambda c, x, y: leq(norm(project(x) - project(y)), c * norm(x - y)), x=V, y=V)
lemma("prox", lambda c, x, y, t: leq(norm(shrink(x, t) - shrink(y, t)), c * norm(x - y)), x=V, y=V, t=UNIT)
lemma(
    "kernel-distance",
    lambda c, x, y, g: leq(1 - exp(-g * norm(x - y) ** 2), c * g * norm(x - y) ** 2),
    x=V,
    y=V,
    g=SCALE,
)
# Means
lemma("variance", lambda c, x, a: leq(np.var(x), c * np.mean((x - a) ** 2)), x=V, a=REAL)
lemma("popoviciu", lambda c, x: leq(np.var(x), c * (x.max() - x.min()) ** 2 / 4), x=V)
lemma("jensen", lambda c, x, p: leq(exp(p @ x), c * p @ exp(x)), x=V, p=SIMPLEX)
lemma("am-gm", lambda c, x: leq(np.prod(x) ** (1 / len(x)), c * x.mean()), x=W)
lemma("am-hm", lambda c, x: leq(len(x) ** 2, c * x.sum() * (1 / x).sum()), x=W)
lemma("titu", lambda c, x, w: leq(x.sum() ** 2 / w.sum(), c * np.sum(x**2 / w)), x=V, w=W)
lemma("gibbs", lambda c, p, q: geq(p @ log(p / q), 1 - c), p=SIMPLEX, q=SIMPLEX)
lemma("uniform-entropy", lambda c, p: leq(-p @ log(p), c * log(len(p))), p=SIMPLEX)
lemma(
    "log-sum-exp",
    lambda c, x: [leq(x.max(), special.logsumexp(x)), leq(special.logsumexp(x), x.max() + c * log(len(x)))],
    x=V,
)
lemma("markov", lambda c, x, t: leq(np.mean(x >= t), c * x.mean() / t), x=W, t=POSITIVE)
# Matrices
lemma("ridge", ridge, X=X, y=V, lam=SCALE)
lemma("kernel-ridge", kernel_ridge, K=PSD, y=V, lam=SCALE)
lemma("smoother", lambda c, K, y, lam: leq(norm(smoother(K, lam) @ y), c * norm(y)), K=PSD, y=V, lam=SCALE)
lemma(
    "effective-dimension",
    lambda c, K, lam: leq(np.trace(smoother(K, lam)), c * np.trace(K) / lam),
    K=PSD,
    lam=SCALE,
)
lemma("log-det", lambda c, K: leq(np.linalg.slogdet(np.eye(len(K)) + K)[1], c * np.trace(K)), K=PSD)
lemma("rayleigh", lambda c, K, x: leq(x @ K @ x, c * eigvalsh(K)[-1] * x @ x), K=PSD, x=V)
lemma("frobenius", lambda c, X, x: leq(norm(x @ X), c * norm(X) * norm(x)), X=X, x=V)
lemma("operator", lambda c, X: leq(norm(X, 2), c * norm(X)), X=X)
lemma("submultiplicative", lambda c, X, Y: leq(norm(X.T @ Y, 2), c * norm(X, 2) * norm(Y, 2)), X=X, Y=X)
lemma("trace-product", lambda c, A, B: leq(np.trace(A @ B), c * np.trace(A) * np.trace(B)), A=PSD, B=PSD)
lemma("weyl", lambda c, A, B: leq(eigvalsh(A + B)[-1], c * (eigvalsh(A)[-1] + eigvalsh(B)[-1])), A=PSD, B=PSD)
lemma(
    "kernel-cauchy", lambda c, K, x, y: leq((x @ K @ y) ** 2, c * (x @ K @ x) * (y @ K @ y)), K=PSD, x=V, y=V
)
