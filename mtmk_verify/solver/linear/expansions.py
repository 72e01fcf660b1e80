"""The exact features of linear and polynomial kernels.

A Gram matrix squares the scales of the columns, so it keeps half as many digits of a small column beside a
large one. Features keep them all.
"""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np

from mtmk_verify.solver.kernels import Constant, KernelFunction, Linear, Polynomial

MOST_COLUMNS = 2048  # of a linear kernel, or as many as the task has rows
MOST_MONOMIALS = 300  # of a polynomial kernel; with more, the Gram matrix is cheaper


def exact_features(kernel: KernelFunction, X: np.ndarray, n: int) -> np.ndarray | None:
    """F with FF' = kernel(X, X), if there is one that is narrow enough for a task of n rows."""
    if type(kernel) is Constant:  # a subclass may be another kernel
        return np.ones((len(X), 1))
    if type(kernel) is Linear:
        X, degree = kernel._select(X), 1
    elif type(kernel) is Polynomial and kernel.definite:
        # γ x'y + offset is the inner product of two longer points.
        X, degree = kernel.gamma**0.5 * kernel._select(X), int(kernel.degree)
        X = np.c_[X, np.full(len(X), kernel.offset**0.5)] if kernel.offset else X
    else:
        return None
    if degree == 1:
        return X if X.shape[1] <= max(n, MOST_COLUMNS) else None
    if not X.shape[1] or max(degree, math.comb(X.shape[1] + degree - 1, degree)) > MOST_MONOMIALS:
        return None
    with np.errstate(over="ignore", invalid="ignore"):  # the caller names an infinite kernel
        terms = combinations_with_replacement(range(X.shape[1]), degree)
        return np.array([_monomial(X, term) for term in terms]).T


def _monomial(X: np.ndarray, columns: tuple[int, ...]) -> np.ndarray:
    """The product of these columns, times the root of its multinomial coefficient."""
    orders = math.factorial(len(columns)) // math.prod(map(math.factorial, Counter(columns).values()))
    return math.exp(math.log(orders) / 2) * X[:, list(columns)].prod(axis=1)
