"""Bounds up to an unnamed constant.

The ratio of a `true.` one stays bounded as the ranges are widened, and that of a `false.` one does not.
"""

import numpy as np
from hypothesis import strategies as st
from scipy import special, stats

import mtmk_verify as mv

arrays, scales, size = mv.strategies.arrays, mv.strategies.scales, mv.strategies.size


def binary_entropy(p):
    return -p * np.log(p) - (1 - p) * np.log1p(-p)


def effective_dimension(ridge):
    """The sum over j ≥ 1 of 1 / (1 + ridge j²), in closed form."""
    c = np.pi / np.sqrt(ridge)
    return (c / np.tanh(c) - 1) / 2


# The ratio rises to 2, as 2 - 1.46 / √T.
@mv.claim("true.step-sizes", T=scales(1, 10**4, integers=True))
def step_sizes(T):
    return mv.lesssim(np.sum(1 / np.sqrt(np.arange(1, T + 1))), np.sqrt(T))


# The integral of t^-1.15 from 1 to n rises to 1/0.15, slowly: it looks like log n for three decades.
@mv.claim("true.slow-integral", n=scales(2, 1e15))
def slow_integral(n):
    return mv.lesssim((1 - n**-0.15) / 0.15, 1)


# The ratio rises to 1, as slowly as 1 - 1 / log(1/p), towards zero.
@mv.claim("true.rare-event-entropy", p=scales(1e-14, 0.5))
def rare_event_entropy(p):
    return mv.lesssim(p * np.log(1 / p), binary_entropy(p))


# The ratio rises to 1: a union bound costs no more than its logarithm, whatever the confidence.
@mv.claim("true.gaussian-quantile", n=scales(10, 1e15), delta=st.floats(0.01, 0.5))
def gaussian_quantile(n, delta):
    return mv.lesssim(stats.norm.isf(delta / n), np.sqrt(2 * np.log(n / delta)))


# The ratio rises to π/2 as the ridge tends to zero.
@mv.claim("true.effective-dimension", ridge=scales(1e-12, 1))
def sobolev_dimension(ridge):
    return mv.lesssim(effective_dimension(ridge), ridge**-0.5)


# The ratio rises for almost nine decades, to (20/e)² at n = e^20, and then falls.
@mv.claim("true.logs-against-power", n=scales(2, 1e16))
def logs_against_power(n):
    return mv.lesssim(np.log(n) ** 2, n**0.1)


# Hardy's inequality: the best constant rises with the length, very slowly, and stays below 4.
@mv.claim("true.hardy", a=arrays(size("d", 1, 48), 0, 1))
def hardy(a):
    means = np.cumsum(a) / np.arange(1, len(a) + 1)
    return mv.lesssim(means @ means, a @ a)


# By AM-GM the ratio is at most (1 + √2) / 2, which is reached along a ridge through all the scales.
@mv.claim("true.bernstein", variance=scales(1e-9, 1e3), n=scales(1, 1e9), delta=scales(1e-12, 0.5))
def bernstein(variance, n, delta):
    rate = np.log(1 / delta) / n
    return mv.lesssim(np.sqrt(variance * rate) + rate, variance + rate)


# The regret of steps 1/t is not bounded: the ratio grows as log T.
@mv.claim("false.harmonic", T=scales(1, 10**4, integers=True))
def harmonic(T):
    return mv.lesssim(np.sum(1 / np.arange(1, T + 1)), 1)


# The ratio grows as log(1/p) towards zero.
@mv.claim("false.entropy-linear", p=scales(1e-14, 0.5))
def entropy_linear(p):
    return mv.lesssim(binary_entropy(p), p)


# The ratio grows as √d, at vectors of equal entries.
@mv.claim("false.l1-against-l2", x=arrays(size("d", 1, 64), -1, 1))
def l1_against_l2(x):
    return mv.lesssim(np.abs(x).sum(), np.linalg.norm(x))


# The ratio grows as log d, at vectors of equal entries.
@mv.claim("false.soft-maximum", x=arrays(size("d", 2, 64), 1, 2))
def soft_maximum(x):
    return mv.lesssim(special.logsumexp(x), x.max())


# The union bound is forgotten: the ratio grows as √(log n).
@mv.claim("false.no-union-bound", n=scales(10, 1e15), delta=st.floats(0.01, 0.5))
def no_union_bound(n, delta):
    return mv.lesssim(stats.norm.isf(delta / n), np.sqrt(np.log(1 / delta)))


# The exponent is slightly off: the ratio grows as ridge^-0.03 towards zero.
@mv.claim("false.wrong-exponent", ridge=scales(1e-12, 1))
def wrong_exponent(ridge):
    return mv.lesssim(effective_dimension(ridge), ridge**-0.47)


# Relative entropy against the squared Hellinger distance: the ratio grows as log(1/q) towards zero.
@mv.claim("false.kl-against-hellinger", p=st.floats(0.2, 0.8), q=scales(1e-14, 0.1))
def kl_against_hellinger(p, q):
    P, Q = np.array([p, 1 - p]), np.array([q, 1 - q])
    return mv.lesssim(np.sum(P * np.log(P / Q)), np.sum((np.sqrt(P) - np.sqrt(Q)) ** 2))


# The second term of covariance estimation is dropped. The ratio is 1 + √(d/n), flat wherever n is above d.
@mv.claim("false.dropped-term", d=scales(1, 10**6, integers=True), n=scales(100, 10**9, integers=True))
def dropped_term(d, n):
    return mv.lesssim(np.sqrt(d / n) + d / n, np.sqrt(d / n))
