"""Every entry of the registry agrees with its library: in values, types, shapes and order."""

import cmath  # noqa: F401 (a routine is registered only once its library is imported)
import copy
import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.integrate
import scipy.linalg
import scipy.spatial.distance
import scipy.special
import scipy.stats
import sklearn.metrics.pairwise  # noqa: F401
from flint import ctx
from scipy.integrate import quad

import mtmk_verify as mv
from mtmk_verify.properties import arguments
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous import foreign, registry
from mtmk_verify.properties.rigorous.numbers import Real, Scalar, Undecided, numbers
from mtmk_verify.properties.rigorous.run import Rigorous

assert mv.pinv and mv.binomial_pmf
rng = np.random.default_rng(0)
A, B, W = rng.uniform(-1, 1, (3, 3)), rng.uniform(0.1, 0.9, (3, 3)), rng.uniform(-1, 1, (2, 3))
x, p, S, Z = A[0], B[0], A @ A.T + np.eye(3), A + 1j * B
I = np.array([2, 0, 1])


def call(*args, **kwargs):
    return args, kwargs


# Each routine meets every one of these calls that its library accepts.
CALLS = [
    *map(call, [0.3, 1.7, -0.6, 3, 0.3 + 0.4j, x, p, A, S, W, W.T, Z, Z + Z.conj().T, I, A > 0, [0.5, 2]]),
    *(call(a, b) for a, b in [(0.3, 0.8), (5, 2), (5, 0.3), (2, 1.5), (1.5, 2), (0.3, 2), (x, p), (p, B[1])]),
    *(
        call(a, b)
        for a, b in [(A, B), (S, x), (S, B @ B.T), (A, 2), (A, -1), (S, 0.3), (W, A), (W.T, x), (x, I)]
    ),
    *(
        call(a, b)
        for a, b in [(x, 0.3), (x, 1), (A, 1), (A, np.inf), (A, "nuc"), (A, (9,)), (I, I.copy()), (Z, x)]
    ),
    *(call(a, b) for a, b in [(x, (2, 3)), ((2, 2), 0.3), (A, float), (3 * A, int), (0.5, float), (x, 8)]),
    *(
        call(*args)
        for args in [(0.3, 2, 3), (2, 7, 0.4), (0.6, 7, 0.4), (0.3, 0.8, 0.1), (A, 0, 1), (x, 1, 0.3)]
    ),
    *(call(*args) for args in [(A > 0, A, 0.5), (x, -0.2, 0.3), (p, np.sort(x), B[1]), (x, I, p), (x, I, 0)]),
    *(
        call(*args)
        for args in [(2, 20, 7, 5), (0.6, 20, 7, 5), ("ij,kj", A, B), ([A, B],), (A, B, "cityblock")]
    ),
    *(
        call(*args)
        for args in [
            (np.sort, 0, A),
            ([x > 0], [p]),
            ((np.linalg.cholesky(S), True), x),
            (W / 3 @ W.T / 3, np.eye(2)),
        ]
    ),
    call(np.cos, 0, 1.5),
    call(20, 7, 5),
    call(A, axis=0),
    call(A, axis=1, keepdims=True),
    call(A, ddof=1),
    call(x, dtype=float),
    call(I, dtype=float),
    call(W, full_matrices=False),
    call(W, compute_uv=False),
    call(A, UPLO="U"),
    call(S, lower=True),
    call(S, subset_by_index=[1, 2]),
    call(W.T, mode="economic"),
    call(W, A, gamma=0.7),
    call(W, A, metric="rbf"),
    call(W, metric="sqeuclidean"),
    call(x, norm="ortho"),
    call(p, B[1], base=2),
    call(0.3, loc=0.1, scale=2.0),
    call(5, 2, exact=True),
    call(np.stack([S, B @ B.T])),
]
NAMES = [name for name in registry.ROUTINES if registry.original(name) is not None]
UNSET = "empty", "empty_like"  # their entries are arbitrary


def rigorously(function, *args, **kwargs):
    args, kwargs = arguments.convert((args, kwargs), Real.of)
    with ctx.workprec(256):
        args = [numbers(a) if foreign.is_inexact(a) else a for a in args]
        return Rigorous().call(function, *args, **kwargs), args


def flat(result):
    return [np.asarray(leaf) for leaf in arguments.leaves(arguments.to_floats(result)) if leaf is not None]


def is_narrow(result):
    entries = [e for leaf in arguments.leaves(result) for e in np.ravel(leaf) if isinstance(e, Scalar)]
    return all(entry.ball.rad() < 1e-12 * (1 + abs(entry.ball)) for entry in entries)


@pytest.mark.parametrize("name", NAMES)
def test_routine_agrees_with_its_library(name):
    function, agreed = registry.original(name), 0
    for args, kwargs in CALLS:
        if args[0] is np.cos and "quad" not in name:
            continue
        changed = copy.deepcopy(args)
        try:
            with warnings.catch_warnings(action="error"):
                warnings.simplefilter("ignore", DeprecationWarning)
                expected = function(*changed, **kwargs)
                is_frozen = isinstance(expected, scipy.stats.distributions.rv_frozen)
                expected = expected.cdf(1) if is_frozen else expected
        except Exception:
            continue
        if any(getattr(e, "dtype", None) in ("f2", "f4", "c8") for e in arguments.leaves(expected)):
            continue  # as for the sine of booleans
        expected = flat([expected, [a for a in changed if isinstance(a, np.ndarray)]])
        if not all(e.dtype.kind in "biufc" and np.isfinite(e).all() for e in expected):
            continue
        try:
            result, after = rigorously(function, *args, **kwargs)
            result = rigorously(result.cdf, 1)[0] if is_frozen else result
        except (Unsupported, ValueError, TypeError, ArithmeticError, IndexError):
            continue  # to refuse is sound
        if not is_narrow(result):
            continue
        got = flat([result, [a for a in after if isinstance(a, np.ndarray)]])
        assert [(g.shape, g.dtype.kind) for g in got] == [(e.shape, e.dtype.kind) for e in expected], (
            args,
            kwargs,
        )
        for g, e in zip(got, expected) if not name.endswith(UNSET) else ():
            if "cho_factor" in name:  # the other triangle is arbitrary
                g, e = np.diag(np.atleast_2d(g)), np.diag(np.atleast_2d(e))
            np.testing.assert_allclose(g * 1, e * 1, rtol=1e-7, atol=1e-9, err_msg=f"{args} {kwargs}")
        agreed += 1
    assert agreed


def test_an_unregistered_routine_is_named():
    with pytest.raises(Unsupported, match="struve has no rigorous counterpart"):
        rigorously(scipy.special.struve, 1, 0.5)


INTEGRALS = {
    "a peak that quad misses": (
        lambda: quad(lambda z: np.exp(-((z - 1e3) ** 2)), -np.inf, np.inf)[0],
        np.pi**0.5,
    ),
    "a heavy tail": (lambda: quad(lambda z: 1 / (1 + z * z), 0, np.inf)[0], np.pi / 2),
    "a singular end": (lambda: quad(lambda z: z**-0.5, 0, 1)[0], 2),
    "a kink": (lambda: quad(lambda z: abs(z - 0.3), 0, 1)[0], 0.29),
    "backwards": (lambda: quad(lambda z, c: c * z, 1, 0, args=(2,))[0], -1),
    "a density": (lambda: quad(lambda z: z * z * scipy.stats.norm.pdf(z), -np.inf, np.inf)[0], 1),
}


@pytest.mark.parametrize("name", INTEGRALS)
def test_integral(name):
    function, expected = INTEGRALS[name]
    value = rigorously(function)[0]
    assert value.approximate() == pytest.approx(expected, rel=1e-10) and value.ball.rad() < 1e-10


def test_a_divergent_integral_is_refused():
    with pytest.raises(Unsupported):
        rigorously(lambda: quad(lambda z: 1 / z, 1, np.inf))


def test_a_far_binomial_tail_is_enclosed():
    tail = rigorously(scipy.stats.binom.sf, 9998, 10**4, 0.5)[0]
    with ctx.workprec(256):
        assert tail.ball.overlaps((10001 / Real.of(2) ** 10**4).ball) and tail.ball.rel_accuracy_bits() > 100


@pytest.mark.parametrize("matrix", [np.ones((3, 3)), np.eye(3) + 1, np.diag([2.0, 0, 2])])
def test_a_square_root_needs_no_distinct_eigenvalues(matrix):
    root = rigorously(scipy.linalg.sqrtm, matrix)[0]
    with ctx.workprec(256):
        assert all(
            (e.ball.contains(0) and e.ball.rad() < 1e-12) for e in (root @ root - numbers(matrix)).flat
        )


def test_eigenvalues_are_enclosed():
    low, high = rigorously(np.linalg.eigvalsh, np.array([[1.0, 1.0], [1.0, 0.0]]))[0]
    with ctx.workprec(1000):
        golden = (1 + Real.of(5).sqrt()) / 2
        assert high.ball.contains(golden.ball) and low.ball.contains((1 - golden).ball)


@pytest.mark.parametrize("method", ["__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"])
def test_undecidable_comparison_is_never_false(method):
    with pytest.raises(Undecided):
        getattr(Real.of(2).sqrt() ** 2, method)(2)
