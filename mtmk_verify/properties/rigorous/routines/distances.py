"""Distances between points and between samples, entropies, and scikit-learn's kernels."""

import functools
import math
from typing import Any

import numpy as np

from mtmk_verify.properties.rigorous.numbers import Real, entrywise, numbers
from mtmk_verify.properties.rigorous.registry import counterpart, register
from mtmk_verify.properties.rigorous.routines.arrays import ascending
from mtmk_verify.properties.rigorous.routines.elementary import exp, log, relative_entropy, sqrt, xlogy
from mtmk_verify.properties.rigorous.routines.spectra import norm

SCIPY, SKLEARN = "scipy.spatial.distance", "sklearn.metrics.pairwise"
_ORDERS = {"euclidean": 2, "l2": 2, "cityblock": 1, "manhattan": 1, "l1": 1, "chebyshev": math.inf}


def _inner(X: Any, Y: Any = None) -> Any:
    return numbers(X) @ numbers(X if Y is None else Y).T


@counterpart(SKLEARN, "cosine_similarity")
def _cosines(X: Any, Y: Any = None) -> Any:
    return _inner(X, Y) / np.outer(norm(X, axis=1), norm(X if Y is None else Y, axis=1))


@counterpart(SCIPY, "cdist")
@counterpart(SKLEARN, "pairwise_distances")
def _distances(X: Any, Y: Any = None, metric: str = "euclidean", p: Any = 2) -> Any:
    if metric == "cosine":
        return 1 - _cosines(X, Y)
    differences = numbers(X)[:, None] - numbers(X if Y is None else Y)
    if metric == "sqeuclidean":
        return np.sum(differences**2, axis=2)
    return norm(differences, p if metric == "minkowski" else _ORDERS[metric], axis=2)


@counterpart(SCIPY, "pdist")
def _pairs(X: Any, metric: str = "euclidean", **options: Any) -> Any:
    return _distances(X, X, metric, **options)[np.triu_indices(len(X), 1)]


@counterpart(SCIPY, "squareform")
def _square(pairs: Any) -> Any:
    n = (1 + math.isqrt(1 + 8 * len(pairs))) // 2
    upper = numbers(np.zeros((n, n), int))
    upper[np.triu_indices(n, 1)] = pairs
    return upper + upper.T


def _between(metric: str, u: Any, v: Any) -> Any:
    if np.ndim(u) != 1 or np.ndim(v) != 1:
        raise TypeError("it is available for two vectors")
    return _distances([u], [v], metric)[0, 0]


for _name in "euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine":
    register(SCIPY, _name, functools.partial(_between, _name))


def _gamma(X: Any, gamma: Any) -> Any:
    return 1 / Real.of(np.shape(X)[1]) if gamma is None else gamma


_KERNELS: dict[str, Any] = {
    "linear_kernel": _inner,
    "rbf_kernel": lambda X, Y=None, gamma=None: exp(-_gamma(X, gamma) * _distances(X, Y, "sqeuclidean")),
    "laplacian_kernel": lambda X, Y=None, gamma=None: exp(-_gamma(X, gamma) * _distances(X, Y, "l1")),
    "polynomial_kernel": lambda X, Y=None, degree=3, gamma=None, coef0=1: (
        (_gamma(X, gamma) * _inner(X, Y) + coef0) ** degree
    ),
    "sigmoid_kernel": lambda X, Y=None, gamma=None, coef0=1: entrywise(
        lambda entry: entry.apply("tanh"), _gamma(X, gamma) * _inner(X, Y) + coef0
    ),
    "euclidean_distances": lambda X, Y=None, *, squared=False: _distances(X, Y, "sq" * squared + "euclidean"),
    "manhattan_distances": lambda X, Y=None: _distances(X, Y, "l1"),
}
for _name, _kernel in _KERNELS.items():
    register(SKLEARN, _name, _kernel)


@counterpart(SKLEARN, "pairwise_kernels")
def _kernel_by_name(X: Any, Y: Any = None, metric: str = "linear", **parameters: Any) -> Any:
    return _KERNELS[f"{'polynomial' if metric == 'poly' else metric}_kernel"](X, Y, **parameters)


def _shares(weights: Any, axis: int = 0) -> Any:
    return numbers(weights) / np.sum(numbers(weights), axis, keepdims=True)


@counterpart("scipy.stats", "entropy")
def _entropy(pk: Any, qk: Any = None, base: Any = None, axis: int = 0) -> Any:
    pk, qk = (pk, None) if qk is None else np.broadcast_arrays(numbers(pk), numbers(qk))
    p = _shares(pk, axis)
    terms = -entrywise(xlogy, p, p) if qk is None else entrywise(relative_entropy, p, _shares(qk, axis))
    return np.sum(terms, axis) / (1 if base is None else log(base))


@counterpart(SCIPY, "jensenshannon")
def _jensen_shannon(p: Any, q: Any, base: Any = None) -> Any:
    if np.shape(p) != np.shape(q):
        raise ValueError("the two distributions differ in length")
    mixture = _shares(p) + _shares(q)
    return sqrt((_entropy(p, mixture, base) + _entropy(q, mixture, base)) / 2)


@counterpart("scipy.stats", "wasserstein_distance")
def _wasserstein(u_values: Any, v_values: Any, u_weights: Any = None, v_weights: Any = None) -> Any:
    """The area between the two distribution functions."""
    points = ascending(np.concatenate([u_values, v_values]))

    def below(values: Any, weights: Any) -> Any:
        shares = _shares([1] * len(values) if weights is None else weights)
        return (numbers(values) <= points[:-1, None]).astype(int) @ shares

    return abs(below(u_values, u_weights) - below(v_values, v_weights)) @ np.diff(points)


register("scipy.stats", "gmean", lambda a: exp(np.mean(log(a), axis=0)))
register("scipy.stats", "hmean", lambda a: 1 / np.mean(1 / numbers(a), axis=0))
