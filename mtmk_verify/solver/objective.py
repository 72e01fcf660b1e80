"""The objective (B.2), in coordinates where f_m = Φ_m β_m:

    P(β) = Σ_ti w_ti log(1 + exp(-y_ti f_ti)) + Σ_m (λ1 |Dβ_m| + λ2 |β_m| + λ3 |β_m|²)

Here t is a task, i one of its n_t rows, and m a kernel. The weights w_ti sum to 1 in each task; in the paper
they are 1/n_t. Φ_m is a factor of the Gram matrices, K_m = Φ_m Φ_m', so |β_m| is the RKHS norm of f_m.
With orthogonal columns, whose lengths are the diagonal of D, |Dβ_m| is the empirical norm.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import expit

from mtmk_verify.errors import InputError
from mtmk_verify.solver.linear.design import Design


@dataclass(frozen=True)
class Penalty:
    """What each kernel's part f_m of the functions costs. One of `lambda2` and `lambda3` must be positive.

    Args:
        lambda1: The weight of the empirical norm |f_m|_n. It sets whole kernels to zero.
        lambda2: The weight of the RKHS norm |f_m|_H. It sets whole kernels to zero, and smooths the others.
        lambda3: The weight of the squared RKHS norm. It only smooths.
    """

    lambda1: float = 0.0
    lambda2: float = 0.0
    lambda3: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{name} must be a finite number of at least 0, not {value!r}.")
            object.__setattr__(self, name, float(value))
        if self.lambda2 == self.lambda3 == 0:
            raise InputError("lambda2 or lambda3 must be positive; else a minimiser need not exist.")

    def value(self, design: Design, beta: np.ndarray, norms: np.ndarray | None = None) -> float:
        """The penalty of β, whose `norms` |β_m| may be known already."""
        empirical = design.norms(np.sqrt(design.spectrum) * beta).sum() if self.lambda1 else 0
        return self.lambda1 * float(empirical) + self.rkhs_terms(
            design.norms(beta) if norms is None else norms
        )

    def rkhs_terms(self, norms: np.ndarray) -> float:
        """Σ_m λ2 |β_m| + λ3 |β_m|²."""
        return float(norms.dot(self.lambda2 + self.lambda3 * norms))


def loss(design: Design, f: np.ndarray) -> float:
    margin = design.y * f
    return float(design.weight.dot(np.log1p(np.exp(-np.abs(margin))) - np.minimum(margin, 0)))


def misses(design: Design, f: np.ndarray) -> np.ndarray:
    """p = sigmoid(-yf), the probability that f gives to the wrong label."""
    return expit(-design.y * f)


def residual(design: Design, f: np.ndarray) -> np.ndarray:
    """u = -∇loss(f) = w y p."""
    return design.weight * design.y * misses(design, f)


def shrink(design: Design, v: np.ndarray, radius: float) -> np.ndarray:
    """The prox of radius · Σ_m |Dβ_m| at v: for each kernel, v less its nearest Dw with |w| ≤ radius."""
    if not radius:
        return v
    D2, kernel = design.spectrum, design.kernel
    # w = Dv/(D² + ν). Newton's method on 1/|w| = 1/radius rises to the root from any ν below it.
    top = np.sqrt(D2) * np.abs(v) / radius
    nu = np.zeros(design.n_kernels)
    np.maximum.at(nu, kernel, top - D2)
    for _ in range(100):
        inverse = 1 / (D2 + nu[kernel])
        squares = (top * inverse) ** 2
        length = np.sqrt(design.sums(squares))  # |w|/radius
        over = np.maximum(length - 1, 0)
        if over.max() < 1e-15:
            break
        nu += over * length**2 / np.maximum(design.sums(squares * inverse), 1e-300)
    # Scaling w into its ball keeps |z| an upper bound on the distance, however the loop ended.
    return v * (nu[kernel] * inverse + over[kernel]) / (1 + over[kernel])


def prox(design: Design, penalty: Penalty, v: np.ndarray, step: float) -> np.ndarray:
    """The β that minimises |β - v|²/2 + step · penalty(β)."""
    z = shrink(design, v, step * penalty.lambda1)
    length = design.norms(z)
    kept = np.maximum(length - step * penalty.lambda2, 0) / np.maximum(length, 1e-300)
    return z * kept[design.kernel] / (1 + 2 * step * penalty.lambda3)
