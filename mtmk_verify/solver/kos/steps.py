"""The pieces of sparse kernel optimal scoring that Lemmas 1 to 3 speak of: scores, ridge and lasso step."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve

from mtmk_verify.arrays import finite
from mtmk_verify.errors import ConvergenceWarning, InputError

EPS = np.finfo(float).eps


def parameter(name: str, value: float, *, zero: bool = False) -> float:
    """`value` as a positive float, or a non-negative one if `zero` is allowed."""
    number = float(finite(value, name, ()))
    if number < 0 or (number == 0 and not zero):
        raise InputError(f"{name} must be {'non-negative' if zero else 'positive'}, not {number:g}.")
    return number


def scores(y: ArrayLike) -> np.ndarray:
    """The scores Yθ̂: √(n2/n1) in class 1, the larger label in sort order, and −√(n1/n2) in class 2.

    Args:
        y: A label for each row, of exactly two classes. They have n1 and n2 rows.
    """
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise InputError(f"y must be a vector of labels, but has shape {labels.shape}.")
    if any(isinstance(label, float) and not np.isfinite(label) for label in labels.tolist()):
        raise InputError("y holds NaN or inf.")
    try:
        _, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    except TypeError as error:
        raise InputError("The labels in y cannot be sorted: some are missing, or of another type.") from error
    if len(counts) != 2:
        raise InputError(f"Optimal scoring needs two classes, but y has {len(counts)} class(es).")
    n2, n1 = counts
    return np.where(index == 1, np.sqrt(n2 / n1), -np.sqrt(n1 / n2))


def centre(K: np.ndarray) -> np.ndarray:
    """CKC for a symmetric K, with C = I − 11'/n."""
    shift = K.mean(axis=0)
    shift = shift - shift.mean() / 2
    A = K - shift
    A -= shift[:, None]
    return A


def ridge(K: np.ndarray, z: np.ndarray, gamma: float) -> np.ndarray:
    """α = (A + nγI)⁻¹z, which minimises |z − Aα|²/n + γ α'Aα for A = CKC and a positive semi-definite K.

    The paper's {A² + nγA}⁻Az differs by a null vector of A, so both give the same function.

    Args:
        K: The n x n kernel matrix, not centred.
        z: The scores.
        gamma: The ridge penalty γ > 0.
    """
    return _solve_shifted(centre(K), len(z) * parameter("gamma", gamma), z)


def _solve_shifted(A: np.ndarray, shift: float, b: np.ndarray) -> np.ndarray:
    """(A + shift I)⁻¹b for a positive semi-definite A."""
    shifted = A.copy()
    shifted.flat[:: len(A) + 1] += shift
    try:
        return cho_solve(cho_factor(shifted.T, True, True, check_finite=False), b, check_finite=False)
    except np.linalg.LinAlgError:  # the shift is below the rounding of A
        values, vectors = np.linalg.eigh(A)
        return vectors @ (b @ vectors / (values.clip(0) + shift))


def shrink(v: np.ndarray, threshold: float) -> np.ndarray:
    """Soft thresholding."""
    return np.sign(v) * np.maximum(np.abs(v) - threshold, 0)


def lasso_step(Q: ArrayLike, beta: ArrayLike, lam: float) -> np.ndarray:
    """The minimiser of ½ w'Qw − β'w + (λ/2)|w|₁ on [−1, 1]^p, for a positive semi-definite Q (Lemma 1).

    Each sweep of coordinate descent is followed by Newton steps on the face that it found, so a singular or
    badly scaled Q costs no accuracy. It stops when the optimality conditions hold to rounding.

    Args:
        Q: A p x p matrix.
        beta: A vector of length p.
        lam: The lasso penalty λ ≥ 0.
    """
    beta, half = finite(beta, "beta", [None]), parameter("lambda", lam, zero=True) / 2
    p = len(beta)
    Q, w = finite(Q, "Q", (p, p)), np.zeros(p)
    for _ in range(100 + 10 * p):
        for k in range(p):
            pull = shrink(beta[k] - Q[k] @ w + Q[k, k] * w[k], half)
            w[k] = pull / Q[k, k] if abs(pull) < Q[k, k] else np.sign(pull)
        _descend_on_face(Q, beta, half, w)
        g = Q @ w - beta
        duality_gaps = g * w + half * np.abs(w) + np.abs(shrink(g, half))
        if np.all(duality_gaps <= 1e-12 * (np.abs(Q) @ np.abs(w) + np.abs(beta))):
            break
    else:
        warnings.warn("The lasso step did not converge. Is Q semi-definite?", ConvergenceWarning, 2)
    return w


def _descend_on_face(Q: np.ndarray, beta: np.ndarray, half: float, w: np.ndarray) -> None:
    """Move the weights with 0 < |w| < 1 towards their joint minimiser, fixing each that reaches 0 or ±1."""
    while (free := np.flatnonzero((w != 0) & (np.abs(w) < 1))).size:
        sign, unit = np.sign(w[free]), 1 / np.sqrt(Q[free, free])
        slope = Q[free] @ w - beta[free] + half * sign
        correlation = unit[:, None] * Q[np.ix_(free, free)] * unit
        step = -unit * _solve_shifted(correlation, 16 * free.size * EPS, unit * slope)
        edge = np.where(step * sign > 0, sign, 0)
        distance = np.abs(edge - w[free])
        overshoot = np.abs(step) / np.maximum(distance, EPS * np.abs(step) + 1e-300)
        first = overshoot.argmax()
        w[free] = (w[free] + step / max(1, overshoot[first])).clip(sign.clip(-1, 0), sign.clip(0, 1))
        if overshoot[first] <= 1:
            return
        w[free[first]] = edge[first]
