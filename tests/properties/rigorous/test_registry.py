"""Each rigorous routine agrees with the floating-point one that it stands for."""

import math

import numpy as np
import pytest
from flint import ctx
from scipy import linalg, special

import mtmk_verify as mv
from mtmk_verify.properties import arguments as values
from mtmk_verify.properties.comparisons import RIGOROUS, setting
from mtmk_verify.properties.rigorous import hooks as rigorous
from mtmk_verify.properties.rigorous import registry as routines
from mtmk_verify.properties.rigorous.numbers import Real, Undecided, reals

EXPRESSIONS = [
    lambda a: [np.linalg.norm(a, p) for p in (None, "fro", "nuc", 1, 2, np.inf)],
    lambda a: [np.linalg.norm(a[0], p) for p in (0, 1, 2, 3, np.inf, -np.inf)],
    lambda a: np.linalg.norm(a, axis=1, keepdims=True) + np.linalg.norm(a, np.inf, 0) + linalg.norm(a),
    lambda a: np.linalg.solve(a, a[0]) + np.linalg.inv(a) + mv.linsolve(a, a.T),
    lambda a: [np.linalg.det(a), np.linalg.det(a[:1, :1]), np.linalg.det(a[:2, :2]), *np.linalg.slogdet(a)],
    lambda a: np.linalg.pinv(a[:2]) + mv.pinv(np.outer(a[0], np.exp(a[1])), rank=1)[:, :2],
    lambda a: [np.linalg.matrix_rank(a[[0, 0, 1]]), mv.pinv(0 * a).sum()],
    lambda a: np.linalg.eigvalsh(a) + np.linalg.svd(a, compute_uv=False) + np.linalg.cholesky(a @ a.T),
    lambda a: [mv.min_eigenvalue(a, a @ a.T), mv.max_eigenvalue(a), mv.operator_norm(a[:2]), mv.norm(a)],
    lambda a: np.linalg.eigvalsh(np.ones((3, 3)) * np.sqrt(2)) + np.linalg.matrix_power(a, 3),
    lambda a: (
        np.linalg.eigh(a)[0] + np.linalg.svd(a).S + np.linalg.eigvals(a + a.T).min() + np.linalg.cond(a)
    ),
    lambda a: a.max(0) + a.min() + np.max(a, axis=1, initial=0.5) + max(a[0]) + min(a[0, 0], 1, np.inf),
    lambda a: a.clip(min=0) + np.clip(a, -0.5, np.inf) + np.sort(a) + np.sort(a, axis=0) + np.round(a, 1),
    lambda a: [a.std(ddof=1), a.var(), np.median(a), np.mean([1, 2]), (a > 0).mean(), np.average(a)],
    lambda a: np.linspace(0, a[0, 0], 3) + np.arange(0, 0.75, 0.25) + np.full(3, 0.1) + np.eye(3) / 3,
    lambda a: np.where(a > 0, a, 0.5) + np.einsum("ij,kj", a, a) + np.trace(a) + np.cumsum(a, axis=1),
    lambda a: a[np.argmax(a[0]), np.maximum(np.arange(3) - 1, 0)] + np.floor(a) + a // 0.3 + a % 0.3,
    lambda a: [*map(math.exp, a[0]), *sorted(a[1], key=abs), math.fsum(a[2]), math.log(8, 2), round(a[0, 0])],
    lambda a: [*mv.binomial_pmf(5, abs(a[0, 0])), *mv.binomial_pmf(2, 0), special.logsumexp(a)],
    lambda a: np.random.default_rng(1).integers(9, size=3) + isinstance(a[0, 0], float) + a[0, 0].item(),
    lambda a: np.abs(a) ** 1.5 + 2 ** a[0] + a**-2 + a[0, 0] ** 0 + np.diag(a).prod(),
]


def rigorously(function, *arguments):
    with ctx.workprec(192), setting(RIGOROUS, True):
        return reals(rigorous.call(function, *values.convert(arguments, Real.of)))


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=lambda f: f"line {f.__code__.co_firstlineno}")
def test_expression(expression):
    for seed in range(3):
        a = np.random.default_rng(seed).uniform(-1, 1, (3, 3))
        exact = rigorously(expression, a)
        np.testing.assert_allclose(values.to_floats(exact), expression(a), rtol=1e-8, atol=1e-12)
        assert all(entry.is_exact or entry.ball.rad() < 1e-25 for entry in exact.flat)


ENTRYWISE = [f for f, twin in routines.ROUTINES.items() if getattr(twin, "func", None) is routines._scalar]


@pytest.mark.parametrize("function", ENTRYWISE, ids=repr)
def test_entrywise_routine(function):
    count = getattr(function, "nin", 1 + (function in (math.pow, math.atan2, math.hypot)))
    arguments = [1.7] if "cosh" in function.__name__ else [0.3, 0.8][:count]
    assert rigorously(function, *arguments).approximate() == pytest.approx(function(*arguments), rel=1e-13)


def test_eigenvalues_are_enclosed():
    low, high = rigorously(np.linalg.eigvalsh, np.array([[1.0, 1.0], [1.0, 0.0]]))
    with ctx.workprec(1000):
        golden = (1 + Real.of(5).sqrt()) / 2
        assert high.ball.contains(golden.ball) and low.ball.contains((1 - golden).ball)


@pytest.mark.parametrize("method", ["__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"])
def test_undecidable_comparison_is_never_false(method):
    with pytest.raises(Undecided):
        getattr(Real.of(2).sqrt() ** 2, method)(2)
