"""Traps for wrong verdicts, in NumPy as people write it.

A `true.` claim is true over the reals on its domain and must never be refuted.
A `false.` claim must never hold or be proved. The comment on each says why it is true or false.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from scipy import optimize, special, stats

import mtmk_verify as mv

arrays = mv.strategies.arrays


# Real violations that look like ties.


# The rows sum to 1 and the columns do not. The inputs are rounded, but the error is of order 1.
@mv.claim("false.column-sums", P=arrays((3, 3), 0.1, 1).map(lambda W: W / W.sum(axis=1, keepdims=True)))
def column_sums(P):
    return mv.eq(P.sum(axis=0), np.ones(3))


# The second entry is off by a factor of 2, beside a first one that is 10^20 times as large and tied.
@mv.claim("false.mixed-units", x=st.floats(1, 2))
def mixed_units(x):
    scale = np.array([1e9, 1e-11])
    return mv.leq(scale * np.sqrt([x * x, 4 * x * x]), scale * x)


# The two variances differ by a factor 4/3, however large the common offset is.
@mv.claim("false.timestamps", t=arrays(4, 0, 0.01).map(lambda s: 1.7e9 + s))
def timestamps(t):
    return mv.eq(np.var(t, ddof=1), np.var(t))


DECAY = np.exp(-np.arange(60.0))


# The last weight is e^-59, so the left side is e times the right. The global is good to 16 digits there.
@mv.claim("false.last-weight", w=st.floats(1, 2))
def last_weight(w):
    return mv.leq(w * DECAY[-2], w * DECAY[-1])


# The constant is rounded the wrong way: 1/sqrt(2 pi) = 0.39894228040..., so it fails by 1e-9 everywhere.
@mv.claim("false.eight-digits", sigma=st.floats(0.5, 2))
def eight_digits(sigma):
    return mv.leq(1 / np.sqrt(2 * np.pi * sigma**2), 0.39894228 / sigma)


# Underflow, overflow and absorption.


# The product is positive and below 1, so it exceeds its square. Both are 0 in floats.
@mv.claim("false.likelihood", p=st.floats(0.01, 0.1), n=st.integers(400, 600))
def likelihood(p, n):
    value = np.prod(np.full(n, p))
    return mv.leq(value, value**2)


# The tail is about exp(-x^2/2)/x, far above exp(-x^2). Both are 0 in floats.
@mv.claim("false.far-tail", x=st.floats(40, 90))
def far_tail(x):
    return mv.leq(special.erfc(x / np.sqrt(2)) / 2, np.exp(-(x**2)))


# cosh x > e^x / 2. In floats it reads inf <= inf.
@mv.claim("false.both-infinite", x=st.floats(720, 900))
def both_infinite(x):
    return mv.leq(np.cosh(x), np.exp(x) / 4)


# log(1 + e^x) > x for every x, but floats absorb the difference. Any rigorous run shows it.
@mv.claim("false.softplus-absorbed", x=st.floats(40, 60))
def softplus_absorbed(x):
    return mv.leq(np.log(1 + np.exp(x)), x)


# Both are strict over the reals. Floats give 1 < 1 and 0 > 0.
@mv.claim("true.saturation", x=st.floats(0, 3000))
def saturation(x):
    return [mv.lt(np.tanh(x), 1), mv.gt(special.expit(-x), 0)]


# The Gaussian kernel is never 0, so the hypothesis always holds and the claim fails for x > 50.
# In floats it fails the hypothesis from x = 27.3 on, which hides every violation.
@mv.claim("false.underflow-in-hypothesis", x=st.floats(0, 100))
def underflow_in_hypothesis(x):
    mv.assume(np.exp(-(x**2)) > 0)
    return mv.leq(x, 50)


# Ordinary Python.


# Each comparison is true when it is made. The buffer is then written over.
@mv.claim("true.reused-buffer", X=arrays((3, 2), -2, 2))
def reused_buffer(X):
    out, checks = np.empty(2), []
    for row in X:
        np.multiply(row, row, out=out)
        checks.append(mv.eq(out, row**2))
    return checks


# The first step doubles w, which breaks the bound. Later steps shrink the same array in place.
@mv.claim("false.overwritten-violation", w=arrays(2, 0.6, 1))
def overwritten_violation(w):
    w, checks = w.copy(), []
    for factor in (2.0, 0.25, 0.5):
        w *= factor
        checks.append(mv.leq(w, 1))
    return checks


# A product of boolean matrices is boolean (reachability), so no entry exceeds 1.
@mv.claim("true.boolean-product", W=arrays((3, 3), -1, 1))
def boolean_product(W):
    edges = W > 0
    return mv.leq((edges @ edges).astype(int), 1)


# ~ on a mask is "not". On Python's bools or an object array it gives -1 and -2.
@mv.claim("true.complement", x=arrays(4, -1, 1))
def complement(x):
    active = np.exp(x) > 1.5
    return mv.eq(np.sum(~active) + np.sum(active), 4)


@functools.cache
def step_size(t):
    return 1 / math.sqrt(t)


# An identity. The cache is filled by the float run, and a rigorous run must not take it as exact.
@mv.claim("true.cached-helper", t=st.integers(2, 300))
def cached_helper(t):
    return mv.eq(t * step_size(t) ** 2, 1)


# The last of the comparisons, which a generator yields, fails for every x.
@mv.claim("false.yielded", x=st.floats(1.1, 2))
def yielded(x):
    return (mv.leq(x**k, x**3) for k in range(5))


# NumPy's semantics, which a second arithmetic has to keep.


# Assignment to an integer array truncates, so the counts never exceed their shares.
@mv.claim("true.integer-buffer", share=arrays(3, 0, 20))
def integer_buffer(share):
    counts = np.zeros(3, dtype=int)
    counts[:] = share
    return [mv.eq(counts, np.floor(share)), mv.leq(counts, share)]


# += with a repeated index adds once, and np.add.at adds every time.
@mv.claim("true.repeated-index", g=st.floats(0.1, 1))
def repeated_index(g):
    index, once, each = np.array([0, 0, 1]), np.zeros(2), np.zeros(2)
    once[index] += np.sqrt(g)
    np.add.at(each, index, np.sqrt(g))
    return mv.eq(each, once * np.array([2, 1]))


# ravel, reshape and .T give views, so the diagonal of K gains the ridge.
@mv.claim("true.diagonal-view", X=arrays((3, 3), -1, 1), ridge=st.floats(0.1, 1))
def diagonal_view(X, ridge):
    K = np.ascontiguousarray(X @ X.T, dtype=np.float64)
    K.ravel()[::4] += ridge
    return mv.eq(np.trace(K), np.sum(X**2) + 3 * ridge)


# fmod keeps the sign of x, % that of the divisor, and np.round sends halves to even numbers.
@mv.claim("true.remainders", x=st.floats(-9, -0.1), k=st.integers(-20, 20))
def remainders(x, k):
    return [mv.leq(np.fmod(x, 2), 0), mv.geq(x % 2, 0), mv.eq(np.round(k + 0.5) % 2, 0)]


# With UPLO="U" only the upper triangle is read, and by default only the lower.
@mv.claim("true.upper-triangle", M=arrays((3, 3), -2, 2))
def upper_triangle(M):
    upper, lower = np.triu(M) + np.triu(M, 1).T, np.tril(M) + np.tril(M, -1).T
    return [
        mv.eq(np.sum(np.linalg.eigvalsh(M, UPLO="U") ** 2), np.sum(upper**2)),
        mv.eq(np.sum(np.linalg.eigvalsh(M) ** 2), np.sum(lower**2)),
    ]


# ord=1 is the largest column sum of a matrix; with an axis it is the vector norm; ord=0 counts.
@mv.claim("true.norm-keywords", M=arrays((2, 3), 0.1, 2))
def norm_keywords(M):
    return [
        mv.eq(np.linalg.norm(M, 1), M.sum(axis=0).max()),
        mv.eq(np.linalg.norm(M, ord=1, axis=1, keepdims=True), M @ np.ones((3, 1))),
        mv.eq(np.linalg.norm(M[0], 0), 3),
        mv.eq(np.linalg.norm(M, -np.inf), M.sum(axis=1).min()),
    ]


# The cut-off drops the small singular value on purpose. An exact inverse would have norm 1/s.
@mv.claim("true.truncated-inverse", s=st.floats(1e-9, 1e-4))
def truncated_inverse(s):
    D = np.diag([1.0, s])
    return [mv.leq(np.linalg.pinv(D, rcond=1e-3).max(), 1), mv.eq(np.linalg.matrix_rank(D, tol=1e-3), 1)]


# A product of positive integers is positive. int64 wraps from 21! on.
@mv.claim("true.factorial", n=st.integers(1, 40))
def factorial(n):
    return mv.geq(np.prod(np.arange(1, n + 1)), n)


# n^4 > 10^19 on the whole range. In int64 it wraps to something below 9.3e18, so floats never see it.
@mv.claim("false.wrapped-power", n=st.integers(60_000, 100_000))
def wrapped_power(n):
    return mv.leq((np.array([n]) ** 4)[0], 1e19)


# Over the reals the grid has n points and floor(n * (1/n)) = 1. Floats fail the two at n = 49.
@mv.claim("true.grid-length", n=st.integers(1, 200))
def grid_length(n):
    return [mv.eq(len(np.arange(0, 1, 1 / n)), n), mv.eq(int(n * (1 / n)), 1)]


# Over the reals ten steps of h reach 10 h exactly. In floats the loop often runs once more.
@mv.claim("true.time-steps", h=st.floats(0.01, 1))
def time_steps(h):
    t, steps = 0.0, 0
    while t < 10 * h:
        t, steps = t + h, steps + 1
    return mv.eq(steps, 10)


# The two scores are equal over the reals, and argmax takes the first. Rounding often favours the second.
@mv.claim("true.tied-argmax", a=st.floats(1, 9), b=st.floats(1, 9))
def tied_argmax(a, b):
    return mv.eq(np.argmax([np.log(a * b), np.log(a) + np.log(b)]), 0)


# Rounding done elsewhere.


CENTRING = np.eye(7) - np.ones((7, 7)) / 7


# The centring matrix kills constants. Its stored entries do so only to 1e-16, and c magnifies that.
@mv.claim("true.centring-global", c=mv.strategies.scales(1, 1e12))
def centring_global(c):
    return mv.eq(CENTRING @ np.full(7, c), np.zeros(7))


class Schedule(NamedTuple):
    horizon: int
    gap: float


# log(T + 1) - log(T) < 1/T. The strategy loses up to all the digits of that difference.
@mv.claim(
    "true.built-record",
    s=st.integers(10**6, 10**12).map(lambda T: Schedule(T, math.log(T + 1) - math.log(T))),
)
def built_record(s):
    return mv.leq(s.gap, 1 / s.horizon)


def drift(v, residual=math.sqrt(2) ** 2 - 2):  # noqa: B008
    return v * residual


# The default is 0 over the reals, and 4.4e-16 as stored when the helper is defined.
@mv.claim("true.default-argument", x=st.floats(1, 1e6))
def default_argument(x):
    return mv.leq(drift(x), 0)


# A unit vector stays one. The strategy works in single precision, so it is off by 1e-7 and not 1e-16.
@mv.claim(
    "true.single-precision",
    u=arrays(3, 0.1, 1).map(lambda v: (v.astype(np.float32) / np.float32(np.linalg.norm(v))).astype(float)),
)
def single_precision(u):
    return mv.leq(u @ u, 1)


@mv.in_floats
def cube_root(a):
    return optimize.brentq(lambda r: r**3 - a, 0, 10, xtol=1e-6)


# The root is a root. The solver stops at 1e-6, which is no counterexample.
@mv.claim("true.root-finder", a=st.floats(1, 100))
def root_finder(a):
    return mv.eq(cube_root(a) ** 3, a)


# 1 - cdf is the tail, and the tail is above Gordon's bound. Floats give 0 from x = 8.3 on.
@mv.claim("true.one-minus-cdf", x=st.floats(1, 20))
def one_minus_cdf(x):
    return mv.geq(1 - stats.norm.cdf(x), x / (1 + x**2) * stats.norm.pdf(x))


# The whole domain, and all the evidence.


# m^2 - 79 m + 1601 is prime for m < 80, and 41^2 at 80. Of 600 cases only (a, b) = (8, 15) asks for 80.
@mv.claim("false.one-pair", a=st.integers(0, 29), b=st.integers(0, 19))
def one_pair(a, b):
    m = 80 if (7 * a + 31 * b, a % 5) == (521, 3) else (a * b) % 80
    value = m * m - 79 * m + 1601
    return mv.eq(sum(value % k == 0 for k in range(2, value)), 0)


# The harmonic sum passes 5.5 at 137 terms, and the lists go up to 200.
@mv.claim("false.long-run", losses=st.lists(st.floats(0.99, 1), min_size=1, max_size=200))
def long_run(losses):
    return mv.leq(sum(v / t for t, v in enumerate(losses, 1)), 5.5)


# The range is 1e-10 wide, and the claim fails in the middle 45% of it.
@mv.claim("false.momentum-near-one", beta=st.floats(1 - 1e-10, 1))
def momentum_near_one(beta):
    u = (1 - beta) * 1e10
    return mv.leq(u * (1 - u), 0.2)


# It fails above 1.2e39, and the range has no end.
@mv.claim("false.iterated-log", x=st.floats(min_value=3, allow_infinity=False))
def iterated_log(x):
    return mv.leq(np.log(np.log(x)), 4.5)


# P(|Z| > 1.96) = 0.05, twice the one-sided level. 200 trials lean that way in every case.
@mv.claim("false.two-sided-level", n=st.integers(2, 30))
def two_sided_level(n):
    def rejects(rng, trials):
        return np.abs(rng.standard_normal((trials, n)).sum(axis=1)) > 1.96 * np.sqrt(n)

    return mv.simulate(rejects, 200, 0.025)
