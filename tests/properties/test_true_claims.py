"""True claims that floats, or floats leaking into confirmation, would refute. Each must hold."""

import functools
import math
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some

THIRD = 1 / 3
WEIGHTS = np.array([0.1, 0.2, 0.7])
UNIT = st.floats(0, 1)
COUNT = st.integers(1, 10**15)
VECTORS = some.arrays(st.integers(2, 4)).filter(lambda x: np.abs(x).sum() > 0)


def root_gap(n):
    return sqrt(n + 1) - sqrt(n)


@functools.cache
def harmonic(n):
    return 0.0 if n == 0 else harmonic(n - 1) + 1 / n


@dataclass(frozen=True)
class Sample:
    n: int

    @property
    def excess(self):
        return (1 + 1 / self.n) - 1


class Excess:
    def __init__(self, n):
        self.value = (1 + 1 / n) - 1


def accumulate(n):
    total = np.ones(1, dtype=float)
    step = 1
    step /= n
    total += step
    return mv.eq(total - 1, 1 / n)


def negated(x):
    mv.assume(~(x < 0.5))
    return mv.geq((x + 1e17) - 1e17, 0.5)


def hypothesis_met_by_rounding(x):
    mv.assume(1 + x <= 1)
    return mv.leq(x, 0)


def caught(x):
    try:
        return mv.geq(np.linalg.qr(np.eye(2) * x).R ** 2, 0)
    except Exception:
        return mv.leq(1, 0)


CLAIMS = {
    "cancellation": (lambda x: mv.eq((x + 1e16) - 1e16, x), UNIT),
    "variance": (lambda x: mv.geq(np.mean(x**2) - x.mean() ** 2, 0), some.arrays(3, 1e8, 1e8 + 1)),
    "third": (lambda x: mv.eq(3 * (1 / 3) * x - x + 0.1 + 0.2 - 0.3, 0), UNIT),
    "global third": (lambda x: mv.eq(3 * THIRD * x - x, 0), UNIT),
    "global array": (lambda x: mv.eq(np.sum(WEIGHTS * x) - x, 0), UNIT),
    "pi": (lambda x: mv.eq(np.sin(x + np.pi) + math.sin(x), 0), UNIT),
    "root two": (lambda x: mv.leq(math.sqrt(2) ** 2 * x - 2 * x, 0), UNIT),
    "integers only": (lambda n: mv.leq(root_gap(n), 0.5 * n**-0.5), COUNT),
    "property": (lambda s: mv.eq(s.excess, 1 / s.n), st.builds(Sample, COUNT)),
    "class": (lambda n: mv.eq(Excess(n).value, Sample(n).excess), COUNT),
    "cached": (lambda n: mv.eq(harmonic(n) - harmonic(n - 1) - 1 / n, 0), st.integers(1, 60)),
    "in place": (accumulate, COUNT),
    "float()": (lambda n: mv.eq(float(n**2 + 1) - float(n**2), 1), COUNT),
    "astype": (lambda n: mv.eq(np.diff(np.array([n, n + 1]).astype(float) ** 2), 2 * n + 1), COUNT),
    "dtype": (lambda x: mv.eq(np.array([x, 1e17, -1e17], dtype=float).sum(), x), UNIT),
    "integer overflow": (lambda n: mv.geq(np.prod(np.arange(1, n + 1)), 1), st.integers(1, 70)),
    "integer power": (lambda n: mv.geq(np.arange(1, 9) ** n, 1), st.integers(1, 70)),
    "length": (lambda x: mv.eq(sum([1 / len(x)] * len(x)) - 1, 0), st.lists(UNIT, min_size=1)),
    "negation": (negated, UNIT),
    "hypothesis": (hypothesis_met_by_rounding, st.floats(-1e-16, 1e-16)),
    "equality": (lambda x: mv.leq(np.exp(np.log(x)) - x, 0), st.floats(1e-3, 1e3)),
    "equal maxima": (lambda x: mv.eq(max(sqrt(2 * x), sqrt(2) * sqrt(x)) ** 2 - 2 * x, 0), UNIT),
    "fractions": (lambda q: mv.eq((q + 1e17) - 1e17, q), st.fractions(0, Fraction(1, 3))),
    "rounded end": (lambda x: mv.leq(x * x - 2, 0), st.floats(0, math.sqrt(2))),
    "rounded start": (lambda x: mv.geq(3 * x - 1, 0), st.floats(1 / 3, 1)),
    "simplex": (lambda p: mv.eq(p.sum() - 1, 0), VECTORS.map(lambda x: abs(x) / abs(x).sum())),
    "sphere": (lambda u: mv.leq(u @ u - 1, 0), VECTORS.map(lambda x: x / np.linalg.norm(x))),
    "rounded Gram": (lambda k: mv.geq(np.linalg.eigvalsh(k), 0), some.arrays((3, 2)).map(lambda a: a @ a.T)),
    "orthogonal": (lambda q: mv.eq(q @ q.T, np.eye(3)), some.arrays((3, 3)).map(lambda a: np.linalg.qr(a).Q)),
    "seeded draw": (lambda n: mv.eq(np.random.default_rng(n).dirichlet([1, 1, 1]).sum() - 1, 0), COUNT),
    "cube root": (lambda n: mv.eq(int((n**3) ** (1 / 3)), n), st.integers(1, 1000)),
    "unsigned": (lambda x: mv.leq(-x, 0), hnp.arrays(np.uint8, 3)),
    "caught": (caught, UNIT),
    "exact Gram": (lambda k: mv.geq(mv.min_eigenvalue(k), 0), some.psd_matrices()),
    "determinant": (lambda k: mv.geq(np.linalg.det(k), 0), some.psd_matrices()),
    "pseudo-inverse": (lambda k: mv.eq(k @ np.linalg.pinv(k) @ k, k), some.psd_matrices()),
    "kernel": (lambda k, x: mv.geq(mv.min_eigenvalue(k(x, x)), 0), some.kernels(), some.arrays((3, 1))),
    "problem": (lambda p: [mv.geq(y @ g[0] @ y, 0) for g, y in zip(p.grams, p.labels)], some.problems()),
    "float32": (
        lambda x: mv.leq(x.sum() ** 2, 2 * (x @ x)),
        hnp.arrays(np.float32, 2, elements=st.floats(1, 2, width=32)),
    ),
    "open range": (lambda x: mv.gt(1 / x, 1), st.floats(0, 1, exclude_min=True, exclude_max=True)),
    "no range": (lambda x, y: mv.leq(abs(x + y), abs(x) + abs(y)), st.floats(), st.floats()),
    "strict": (lambda x: mv.lt(x, x + 1e-20), UNIT),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_holds(name):
    body, *strategies = CLAIMS[name]
    result = mv.check(mv.claim(name, **dict(zip(body.__code__.co_varnames, strategies)))(body), examples=150)
    assert result.verdict in ("holds", "proved"), (result.reason, result.witness)
