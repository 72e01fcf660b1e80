"""Ways in which floats, or a careless rigorous run, would give the wrong verdict."""

import dataclasses
import math

import numpy as np
import sympy
from hypothesis import strategies as st
from scipy import integrate, linalg, special, stats

import mtmk_verify as mv

arrays = mv.strategies.arrays
ROOT = np.sqrt(3)
BASIS = np.cos(np.pi * np.outer(np.arange(6) + 0.5, np.arange(3)) / 6)
PRODUCTS = BASIS.T @ BASIS
JITTERED = np.ones((2, 2)) / 3
JITTERED += 1e-10 * np.eye(2)
MEMO = {}
WEIGHTS = arrays(3, -20, 20).map(special.softmax)
exponential = mv.in_floats(lambda M: linalg.expm(M + M.T))


@dataclasses.dataclass
class Gap:
    n: int

    def __post_init__(self):
        self.width = math.sqrt(self.n + 1) - math.sqrt(self.n)


@st.composite
def parts_of_one(draw):
    first = draw(st.floats(0, 1))
    return first, draw(st.floats(0, 1 - first))


@mv.claim("false.orthogonal", Q=arrays((3, 3), 0.1, 1).map(lambda X: np.linalg.qr(X).Q))
def orthogonal(Q):
    return mv.eq(Q.T @ Q, 3 * np.eye(3))


@mv.claim("false.small-beside-a-global", x=st.floats(1e-15, 1e-14))
def small(x):
    return mv.leq((ROOT + 3 * x) - ROOT, x)


@mv.claim("false.binomial-tail", n=st.integers(10**4, 3 * 10**4))
def binomial_tail(n):
    return mv.tail(stats.binom.sf(0.9 * n, n, 0.5), np.exp(-n))


@mv.claim("false.count", a=st.floats(0, 1), b=st.floats(0, 1))
def count(a, b):
    return mv.leq((a > 0.8) + (b > 0.8), 1)


@mv.claim("false.pseudoprime", n=st.integers(3, 10**6))
def pseudoprime(n):
    return mv.leq(pow(3, n - 1, n) == 1 and pow(2, n - 1, n) == 1, sympy.isprime(n))


@mv.claim("false.large-array", X=mv.strategies.size("n", 2, 60).flatmap(lambda n: arrays((n, n))), effort=0.3)
def large_array(X):
    return mv.leq(len(X), 55)


@mv.claim("false.huge-integer", n=st.integers(min_value=1))
def huge_integer(n):
    return mv.leq(math.log(n), 50)


@mv.claim("false.few-trials", n=st.integers(1, 50))
def few_trials(n):
    return mv.simulate(lambda rng, trials: rng.random(trials) < 0.03, 100, 0.02)


@mv.claim("true.generator", x=st.lists(st.floats(-1, 1), min_size=1, max_size=3))
def generator(x):
    mv.assume(entry <= 0 for entry in x)
    return mv.leq(sum(x), 0)


@mv.claim("true.order", d=arrays(3, -5, 5))
def order(d):
    return mv.eq(np.linalg.eigvals(np.diag(d)) + 1e9 - 1e9, d)


@mv.claim("true.wrapped-in-place", n=st.integers(1, 75))
def wrapped_in_place(n):
    row = np.zeros(n + 1, dtype=int)
    row[0] = 1
    for _ in range(n):
        row[1:] += row[:-1].copy()
    return mv.eq(row.sum(), 2**n)


@mv.claim("true.global", w=arrays(3))
def rounded_global(w):
    return mv.eq(PRODUCTS @ w, np.array([6, 3, 3]) * w)


@mv.claim("true.changed-global", x=st.floats(1, 2))
def changed_global(x):
    return mv.gt(np.linalg.det(x * JITTERED), 0)


@mv.claim("true.memo", n=st.integers(1, 300))
def memo(n):
    if n not in MEMO:
        MEMO[n] = 1 / n
    return mv.eq(MEMO[n] * n - 1, 0)


@mv.claim("true.divergence", p=WEIGHTS, q=WEIGHTS)
def divergence(p, q):
    return mv.geq(np.sum(p * np.log(p / q)), 0)


@mv.claim("true.dependent-range", pair=parts_of_one())
def dependent_range(pair):
    return mv.leq(pair[0] + pair[1] - 1, 0)


@mv.claim("true.rank", K=arrays((4, 2)).map(lambda X: X @ X.T))
def rank(K):
    return mv.leq(np.trace(K @ np.linalg.pinv(K)), 2)


@mv.claim("true.post-init", n=st.integers(1, 10**9))
def post_init(n):
    return mv.leq(Gap(n).width, 0.5 / math.sqrt(n))


@mv.claim("true.in-floats", X=arrays((2, 2), -2, 2), Y=arrays((2, 2), -2, 2), effort=0.3)
def golden_thompson(X, Y):
    return mv.leq(np.trace(exponential(X + Y)), np.trace(exponential(X) @ exponential(Y)))


@mv.claim("true.missed-peak", centre=st.floats(0, 500), effort=0.03)
def missed_peak(centre):
    mass, _ = integrate.quad(lambda z: np.exp(-((z - centre) ** 2)), -np.inf, np.inf)
    return mv.eq(mass, np.sqrt(np.pi))


@mv.claim("true.masked-logarithm", p=arrays(3, 0, 1))
def masked_logarithm(p):
    return mv.leq(np.where(p > 0, p * np.log(p), 0), 0)
