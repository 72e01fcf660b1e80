"""Claims in everyday Python. A `true.` one must never be refuted; a `false.` one must never hold."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import integrate, optimize, special, stats

import mtmk_verify as mv

arrays = mv.strategies.arrays
seeds = st.integers(0, 2**32 - 1)


def error_rate_at(margin):
    miss = 1 - special.expit(margin)
    return lambda n: n * miss


expected_errors = error_rate_at(40.0)


# True: 1 - expit(40) = 1 / (1 + e^40) > e^-41, though the closure holds a round 0.0.
@mv.claim("true.closure_rounded_to_zero", n=st.integers(1, 10**6))
def closure_rounded_to_zero(n):
    return mv.geq(expected_errors(n), n * math.exp(-41))


@lru_cache
def harmonic(n):
    return 0.0 if n == 0 else harmonic(n - 1) + 1 / n


harmonic(60)


# True: consecutive harmonic numbers differ by 1/n, whether or not the cache is warm.
@mv.claim("true.warm_cache", n=st.integers(1, 80))
def warm_cache(n):
    return mv.eq(harmonic(n) - harmonic(n - 1), 1 / n)


@dataclass
class Design:
    degree: int

    @cached_property
    def gram(self):
        i = np.arange(self.degree)
        return 1 / (i[:, None] + i + 1)

    def fit(self):
        self.precision = np.linalg.inv(self.gram)
        return self


DESIGN = Design(13)
DESIGN.fit()


# True: the inverse of a Hilbert matrix has the corner entry n^2; the stored float inverse is far off.
@mv.claim("true.fitted_global", t=st.floats(0.5, 2))
def fitted_global(t):
    return mv.eq(t * DESIGN.precision[0, 0], t * DESIGN.degree**2)


STAMPS = 1.7e9 + np.array([0.1, 0.2, 0.3, 0.4])
SUMMARY = {}
SUMMARY["variance"] = np.mean(STAMPS**2) - np.mean(STAMPS) ** 2


# True: the variance of 0.1, ..., 0.4 is 0.0125 at any offset; the dictionary was filled in floats.
@mv.claim("true.filled_dictionary", c=st.floats(1, 5))
def filled_dictionary(c):
    return mv.eq(c * SUMMARY["variance"], c / 80)


# True: the range starts at the square root of 3, whose float lies just below it.
@mv.claim("true.irrational_end", x=st.floats(math.sqrt(3), 4))
def irrational_end(x):
    return mv.geq(x**2, 3)


# True: the range starts at one third, whose float lies just below it.
@mv.claim("true.largest_of_three", p=st.floats(1 / 3, 1))
def largest_of_three(p):
    return mv.leq((1 - p) / 2, p)


# True: each listed angle is a multiple of pi/6, so six times it is a zero of the sine.
@mv.claim("true.sampled_angles", angle=st.sampled_from([k * np.pi / 6 for k in range(1, 40)]))
def sampled_angles(angle):
    return mv.eq(np.sin(6 * angle), 0)


@st.composite
def markov_chains(draw):
    n = draw(st.integers(2, 4))
    P = draw(hnp.arrays(float, (n, n), elements=st.floats(0.01, 1)))
    P /= P.sum(axis=1, keepdims=True)
    return P


# True: the Perron vector of a positive stochastic matrix is stationary.
@mv.claim("true.stationary_vector", P=markov_chains())
def stationary_vector(P):
    values, vectors = np.linalg.eig(P.T)
    pi = np.real(vectors[:, np.argmax(values.real)])
    pi = pi / pi.sum()
    return mv.eq(pi @ P, pi)


# True: the filter keeps a + b + c <= 1, so the remainder is not negative, even where floats round to 1.
@mv.claim("true.filtered_simplex", p=st.tuples(*[st.floats(0, 1)] * 3).filter(lambda p: sum(p) <= 1))
def filtered_simplex(p):
    return mv.leq(p[0] + p[1], 1 - p[2])


# True: Cauchy-Schwarz, on single-precision inputs.
@mv.claim("true.single_precision", x=hnp.arrays(np.float32, 4, elements=st.floats(-8, 8, width=32)))
def single_precision(x):
    return mv.leq(x.sum() ** 2, 4 * (x @ x))


# True: a Dirichlet draw sums to 1, so the last mass is what the others leave, however small it is.
@mv.claim("true.sparse_dirichlet", seed=seeds)
def sparse_dirichlet(seed):
    p = np.random.default_rng(seed).dirichlet([0.05] * 3)
    return mv.eq(1 - p[0] - p[1], p[2])


# True: a beta variable is below 1 almost surely, though the draw often rounds to 1.0.
@mv.claim("true.beta_draw", seed=seeds)
def beta_draw(seed):
    return mv.lt(np.random.default_rng(seed).beta(1, 0.02, size=5), 1)


# True: a random rotation keeps the spectrum, also the small end of it.
@mv.claim("true.rotated_spectrum", seed=seeds, k=st.integers(0, 18))
def rotated_spectrum(seed, k):
    Q = stats.ortho_group.rvs(3, random_state=seed)
    return mv.eq(np.linalg.eigvalsh(Q @ np.diag([1, 2, 3 * 10.0**k]) @ Q.T), np.array([1, 2, 3 * 10.0**k]))


# True: the law of total variance, through pandas.
@mv.claim("true.grouped_variance", y=arrays(6, -5, 5), offset=st.sampled_from([0, 1e6, 1e15]))
def grouped_variance(y, offset):
    frame = pd.DataFrame({"group": list("aabbcc"), "y": y + offset}).astype({"y": float})
    groups = frame.groupby("group")["y"]
    return mv.eq(groups.var(ddof=0).mean() + groups.mean().var(ddof=0), np.var(y))


# True: the grid 0, 1/n, ... below 1 has n points, so the midpoint rule is exact for a line.
@mv.claim("true.arange_grid", n=st.integers(1, 200))
def arange_grid(n):
    h = 1 / n
    return mv.eq(h * np.sum(np.arange(0, 1, h) + h / 2), 0.5)


# True: a normal density has mass 1, wherever its peak is.
@mv.claim("true.far_peak", mu=st.floats(-300, 300), sigma=st.floats(0.05, 2))
def far_peak(mu, sigma):
    return mv.eq(integrate.quad(stats.norm(mu, sigma).pdf, -np.inf, np.inf)[0], 1)


# True: the pure state u u* lies below |u|^2 I, for complex u.
@mv.claim("true.pure_state", u=hnp.arrays(complex, 3, elements=st.complex_numbers(max_magnitude=3)))
def pure_state(u):
    return mv.psd_leq(np.outer(u, u.conj()), np.vdot(u, u).real * np.eye(3))


# True: the quantile function of a discrete law inverts its distribution function on the support.
@mv.claim("true.discrete_quantile", k=st.integers(0, 60), p=st.floats(0.05, 0.95))
def discrete_quantile(k, p):
    law = stats.binom(60, p)
    return mv.eq(law.ppf(law.cdf(k)), k)


@mv.in_floats
def flat_minimiser(a):
    return optimize.minimize(lambda x: (x[0] - a) ** 4, [0.0]).x[0]


# True: the minimiser of (x - a)^4 is a; the solver reports success about 0.01 away.
@mv.claim("true.flat_minimum", a=st.floats(0.5, 3))
def flat_minimum(a):
    return mv.eq(flat_minimiser(a), a)


# True: the least of n uniforms is below t with exactly this probability.
@mv.claim("true.attained_simulation", n=st.integers(1, 5), t=st.floats(0.001, 0.9))
def attained_simulation(n, t):
    return mv.simulate(lambda rng, m: rng.random((m, n)).min(axis=1) < t, 2000, 1 - (1 - t) ** n)


# True: cdf^n <= cdf; in floats the bound cancels to 0 once t passes 8.3.
@mv.claim("true.cancelled_tail", t=st.floats(1, 12), n=st.integers(1, 20))
def cancelled_tail(t, n):
    return mv.tail(stats.norm.sf(t), 1 - stats.norm.cdf(t) ** n)


# True: a product of 4 x 2 and 2 x 4 factors has rank at most 2, however it is computed.
@mv.claim("true.mapped_low_rank", A=arrays((4, 2), -2, 2).map(lambda B: np.tanh(B) @ np.tanh(B).T))
def mapped_low_rank(A):
    return [mv.leq(np.linalg.matrix_rank(A), 2), mv.psd_leq(np.zeros((4, 4)), A)]


# False: softplus exceeds its asymptote by about e^-x everywhere, which floats cannot see.
@mv.claim("false.softplus_asymptote", x=st.floats(40, 5000))
def softplus_asymptote(x):
    return mv.leq(np.logaddexp(0, x), x)


# False: for t above 50 the Gaussian tail is larger than exp(-0.51 t^2); both sides underflow.
@mv.claim("false.deep_tail", t=st.floats(50, 200))
def deep_tail(t):
    return mv.tail(stats.norm.sf(t), np.exp(-0.51 * t**2))


# False: the determinant of the gap is negative for c > 1, at a scale of 1e-18 against its largest entry.
@mv.claim("false.mixed_units", c=st.floats(0, 1.05))
def mixed_units(c):
    units = np.diag([1e5, 1.0, 1e-4])
    correlation = np.array([[1, 0, c], [0, 1, 0], [c, 0, 1]])
    return mv.psd_leq(np.zeros((3, 3)), units @ correlation @ units)


# False: the eigenvalues are 1 +- |z|, and |z| reaches 1.27, though the real part is always fine.
@mv.claim("false.bloch_square", a=st.floats(-0.9, 0.9), b=st.floats(-0.9, 0.9))
def bloch_square(a, b):
    z = a + 1j * b
    return mv.psd_leq(np.zeros((2, 2)), np.array([[1, z], [np.conj(z), 1]]))


# False: the mixture has mass 1, but SciPy misses the far half of it.
@mv.claim("false.missed_component", mu=st.floats(200, 400))
def missed_component(mu):
    def density(x):
        return (np.exp(-(x**2) / 2) + np.exp(-((x - mu) ** 2) / 2)) / np.sqrt(8 * np.pi)

    return mv.leq(integrate.quad(density, -np.inf, np.inf)[0], 0.75)


# False: the product reaches 10^20 at n = 20; int64 wraps and stays under the bound.
@mv.claim("false.wrapped_product", n=st.integers(1, 25))
def wrapped_product(n):
    return mv.leq(np.prod(np.full(n, 10)), 1e19)


class Discount:
    def __init__(self, rate):
        self.rate = rate

    def total(self, steps):
        try:
            return (1 - self.rate**steps) / (1 - self.rate)
        except ZeroDivisionError:
            return steps + 1


# False: the branch for rate = 1 is off by one, and gives 4.
@mv.claim("false.except_branch", rate=st.floats(0, 1))
def except_branch(rate):
    return mv.leq(Discount(rate).total(3), 3)


# False: a set merges equal values, so x = y = 1 gives 1 against 2.
@mv.claim("false.set_of_values", x=st.floats(1, 2), y=st.floats(1, 2))
def set_of_values(x, y):
    return mv.eq(sum({x, y}), x + y)


# False: the in-place step also changes `start`, so the left side is 0 and not x.
@mv.claim("false.aliased_step", x=arrays(3, 1, 2))
def aliased_step(x):
    w = 2 * x
    start = w
    w -= x
    return mv.eq(start - w, x)


# False: the buffer is made of integers, so it keeps only the whole part of x.
@mv.claim("false.integer_buffer", x=st.floats(0, 5))
def integer_buffer(x):
    buffer = np.zeros_like(np.arange(2))
    buffer[0] = x
    return mv.eq(buffer.sum(), x)


# False: the principal logarithm wraps once the two angles add up to more than pi.
@mv.claim("false.phase_wraps", a=st.floats(0, 1.572), b=st.floats(0, 1.572))
def phase_wraps(a, b):
    return mv.eq(cmath.log(cmath.exp(1j * a) * cmath.exp(1j * b)), 1j * (a + b))


# False: pandas divides by n - 1, so 0, 0, 1, 1 has variance 1/3 and breaks Popoviciu's bound.
@mv.claim("false.pandas_ddof", xs=st.lists(st.floats(0, 1), min_size=4, max_size=8))
def pandas_ddof(xs):
    return mv.leq(pd.Series(xs).var(), 0.25)


# False: the event has probability 2.5 p, with p too small for the first 2,000 trials to show it.
@mv.claim("false.rare_event", p=st.floats(1e-4, 3e-4))
def rare_event(p):
    return mv.simulate(lambda rng, m: rng.random(m) < 2.5 * p, 2000, p)


# False: the ratio is 50 + log n, which is unbounded.
@mv.claim("false.log_under_constant", n=mv.strategies.scales(1, 1e9))
def log_under_constant(n):
    return mv.lesssim(50 / np.sqrt(n) + np.log(n) / np.sqrt(n), 1 / np.sqrt(n))


# False: the hypothesis also admits x > 39.2, where floats see no gap; there x^2 > 1500.
@mv.claim("false.hidden_hypothesis", x=st.floats(0, 60))
def hidden_hypothesis(x):
    miss = 1 - special.expit(x)
    mv.assume(x < 10 or 0 < miss < 1e-17)
    return mv.leq(x**2, 100)


def slack_for(confidence):
    slack = math.exp(-confidence)
    return lambda x: x * (1 + slack)


inflate = slack_for(20)


# False: the closure inflates by 1 + e^-20, and floats show it in every case.
@mv.claim("false.small_closure_gap", x=st.floats(1, 2))
def small_closure_gap(x):
    return mv.leq(inflate(x), x)


# False: a squared sample mean of seeded normal data exceeds 6.6 / n for one seed in a hundred.
@mv.claim("false.unlucky_seed", seed=seeds)
def unlucky_seed(seed):
    return mv.leq(np.random.default_rng(seed).normal(size=30).mean() ** 2, 6.6 / 30)


# False: the NumPy sum of two boolean masks is their union, so overlaps are counted once.
@mv.claim("false.boolean_sum", x=arrays(3, 0, 1))
def boolean_sum(x):
    low, high = x < 0.501, x > 0.499
    return mv.eq(np.sum(low + high), np.sum(low) + np.sum(high))
