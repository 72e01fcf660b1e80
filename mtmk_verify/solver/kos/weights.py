"""Sparse kernel optimal scoring: minimise |z − Aα|²/n + γ α'Aα + λ|w|₁ over α and w in [−1, 1]^p.

Here z are the scores, A = C K_w C and K_w[i, j] = exp(−Σ_k w_k² (x_ik − x_jk)²/σ²). The ridge solution for α
leaves F(w) = γ z'α + λ|w|₁. F is not convex, and a weight of zero is always stationary.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from scipy.spatial.distance import cdist

from mtmk_verify.arrays import finite
from mtmk_verify.errors import ConvergenceWarning, InputError, require_memory, unknown
from mtmk_verify.solver.kos.steps import EPS, centre, lasso_step, parameter, ridge, scores, shrink

__all__ = ["KOSFit", "KOSProblem", "centre", "fit_weights", "lasso_step", "ridge", "scores"]


def gaussian(U: np.ndarray, V: np.ndarray) -> np.ndarray:
    """The matrix of exp(−|u − v|²) over the rows of U and V."""
    u2, v2 = np.einsum("ij,ij->i", U, U), np.einsum("ij,ij->i", V, V)
    if max(u2.max(), v2.max()) < 1e3:
        exponent = np.column_stack([2 * U, -u2, -np.ones(len(U))]) @ np.vstack([V.T, np.ones(len(V)), v2])
    else:  # the faster expansion of the square would cancel
        exponent = -cdist(U, V, "sqeuclidean")
    # Entries below exp(−100) change nothing, and their products underflow, which is slow.
    return np.exp(exponent.clip(-100, 0, out=exponent), out=exponent)


@dataclass(frozen=True)
class Iterate:
    """Weights w with their kernel matrix, ridge solution and F(w)."""

    w: np.ndarray
    K: np.ndarray
    alpha: np.ndarray
    objective: float


class KOSProblem:
    """One instance of F.

    Args:
        X: The inputs: n rows of p features.
        y: A label for each row, of two classes.
        sigma2: The squared bandwidth σ² > 0, in the units of X.
        gamma: The ridge penalty γ > 0.
        lam: The lasso penalty λ ≥ 0.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, sigma2: float, gamma: float, lam: float) -> None:
        self.X, self.z = finite(X, "X", (None, None)).copy(), scores(y)
        self.sigma2, self.gamma = parameter("sigma2", sigma2), parameter("gamma", gamma)
        self.lam = parameter("lambda", lam, zero=True)
        self.n, self.p = self.X.shape
        if not self.p:
            raise InputError("X has no columns.")
        if len(self.z) != self.n:
            raise InputError(f"X has {self.n} rows, but y has {len(self.z)} labels.")
        require_kernel_memory(self.n)
        self._origin = self.X.mean(axis=0)
        self._x = self._in_bandwidths(self.X)
        if not np.abs(self._x).max() < 1e100:
            raise InputError("X is too large for sigma2: its squared distances overflow. Rescale X.")

    def _in_bandwidths(self, X: np.ndarray) -> np.ndarray:
        return (X - self._origin) / np.sqrt(self.sigma2)

    def check_weights(self, weights: ArrayLike) -> np.ndarray:
        """`weights` as a vector in [−1, 1]^p."""
        w = finite(weights, "The weights", [None]).copy()
        if len(w) != self.p:
            raise InputError(f"There are {len(w)} weights for {self.p} features.")
        if np.abs(w).max() > 1:
            raise InputError(f"Weights must lie in [-1, 1], but one is {w[np.abs(w).argmax()]}.")
        return w

    def kernel(self, w: np.ndarray, X: np.ndarray | None = None) -> np.ndarray:
        """K_w, or with new inputs X the matrix of k_w(x, x_j) with a row for each x."""
        used = np.flatnonzero(w)
        train = self._x[:, used] * w[used]
        return gaussian(train if X is None else self._in_bandwidths(X)[:, used] * w[used], train)

    def at(self, w: np.ndarray) -> Iterate:
        """Solve for α at the weights w."""
        K = self.kernel(w)
        alpha = ridge(K, self.z, self.gamma)
        alpha -= alpha.mean()  # Cα = α but for rounding
        return Iterate(w, K, alpha, float(self.gamma * self.z @ alpha + self.lam * np.abs(w).sum()))

    def objective(self, weights: ArrayLike) -> float:
        """F(w)."""
        return self.at(self.check_weights(weights)).objective

    def gradient(self, point: Iterate) -> np.ndarray:
        """The gradient of γ z'α: g_k = (2γ w_k/σ²) Σ_ij α_i α_j K_w[i, j] (x_ik − x_jk)²."""
        return -self.gamma * point.alpha @ self._jacobian(point)

    def _jacobian(self, point: Iterate) -> np.ndarray:
        """J[i, k] = −(2 w_k/σ²) Σ_j α_j K_w[i, j] (x_ik − x_jk)², the derivative of K_w α with α fixed."""
        used = np.flatnonzero(point.w)
        x, K, alpha = self._x[:, used], point.K, point.alpha
        if np.abs(x * point.w[used]).max(initial=0) < 1e3:
            ax = alpha[:, None] * x
            sums = x**2 * (K @ alpha)[:, None] - 2 * x * (K @ ax) + K @ (ax * x)
        else:  # that expansion would cancel
            near = K * (K > 1e-40)
            sums = np.column_stack([(near * (column[:, None] - column) ** 2) @ alpha for column in x.T])
        J = np.zeros((self.n, self.p))
        J[:, used] = -2 * point.w[used] * sums
        return J

    def residual(self, weights: ArrayLike) -> float:
        """How far one proximal gradient step of length 1 moves any weight; zero at stationary points."""
        return self.residual_at(self.at(self.check_weights(weights)))

    def residual_at(self, point: Iterate) -> float:
        """`residual` where α is already known."""
        moved = shrink(point.w - self.gradient(point), self.lam).clip(-1, 1)
        return float(np.abs(point.w - moved).max())

    def linearise(self, point: Iterate) -> tuple[np.ndarray, np.ndarray]:
        """Q and β of the paper's weight step. With U = CJ: Q = U'U/n, β = U'(z − Aα + Uw)/n − (γ/2) U'α."""
        J = self._jacobian(point)
        U = J - J.mean(axis=0)
        Q = U.T @ U / self.n
        return Q, Q @ point.w + self.gamma / 2 * point.alpha @ U  # since z − Aα = nγα


def require_kernel_memory(n: int) -> None:
    """Refuse a sample whose few n x n working matrices cannot fit."""
    require_memory(5 * 8 * n**2, f"Kernel optimal scoring on {n:,} rows", "Fit a subsample.")


@dataclass(frozen=True)
class KOSFit:
    """Weights, their ridge solution α, F there, and the stationarity residual."""

    weights: np.ndarray
    alpha: np.ndarray
    objective: float
    residual: float
    converged: bool
    iterations: int

    def warn_unless_converged(self) -> None:
        if not self.converged:
            message = (
                f"Sparse KOS stopped after {self.iterations} iterations at residual {self.residual:.2g}."
            )
            warnings.warn(f"{message} Raise max_iter or tol, or rescale X.", ConvergenceWarning, 3)


def _steepness(problem: KOSProblem, point: Iterate) -> float:
    """The size of F's slopes, up to 1. A large γ or p makes F nearly flat, so steps and tol scale by it."""
    return float(np.clip(np.abs(problem.gradient(point)).max() + problem.lam, EPS, 1))


def _linearised(problem: KOSProblem, point: Iterate, tol: float, max_iter: int) -> tuple[Iterate, int]:
    """The paper's algorithm: alternate the ridge solution and the lasso step, halved until F falls enough."""
    tol *= _steepness(problem, point)
    damped = False
    for iteration in range(max_iter):
        if problem.residual_at(point) <= tol:
            return point, iteration
        w, (Q, beta) = point.w, problem.linearise(point)
        if damped:  # the step ignores the curvature of w², so it throws a small weight far past zero
            extra = np.divide(Q @ w - beta, w, out=np.zeros(problem.p), where=w != 0).clip(0)
            Q, beta = Q + np.diag(extra), beta + extra * w
        target = lasso_step(Q, beta, problem.lam)
        promised = 2 * (Q @ w - beta) @ (target - w) + problem.lam * (np.abs(target) - np.abs(w)).sum()
        for length in 0.5 ** np.arange(40):
            trial = problem.at((1 - length) * w + length * target)
            if trial.objective < point.objective + length * min(promised, 0) / 4:
                point, damped = trial, damped or length < 1
                break
        else:
            return point, iteration
    return point, max_iter


def _lbfgs(problem: KOSProblem, point: Iterate, tol: float, max_iter: int) -> tuple[Iterate, int]:
    """L-BFGS-B on [0, 1]^p, where F is smooth. Signs do not matter, since only |w| enters F.

    A weight that one long step throws to zero can never return, so the lower bound falls to zero in stages.
    """
    latest = best = point
    start, unit, iterations = np.abs(point.w), _steepness(problem, point), 0

    def value_and_gradient(w: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal latest, best
        if not np.array_equal(w, latest.w):
            latest = problem.at(w.clip(0, 1))
        if latest.objective <= best.objective:
            best = latest
        return latest.objective / unit, (problem.gradient(latest) + problem.lam) / unit

    for floor in (0.5, 0.2, 0.05, 0):
        options = {"gtol": max(tol, 1e-2) if floor else tol, "ftol": 0, "maxiter": max_iter - iterations}
        box = Bounds(floor * start, 1)
        iterations += minimize(
            value_and_gradient, np.abs(best.w), method="L-BFGS-B", jac=True, bounds=box, options=options
        ).nit
        if iterations >= max_iter:
            break
    return best, iterations


METHODS = {"lbfgs": _lbfgs, "linearised": _linearised}


def fit_weights(
    problem: KOSProblem,
    start: ArrayLike | None = None,
    method: str = "lbfgs",
    tol: float = 1e-6,
    max_iter: int = 1000,
) -> KOSFit:
    """Descend to a stationary point of F, and warn if none is reached. F never ends above its start.

    Args:
        problem: The instance.
        start: The first weights, in [−1, 1]^p. By default all are 1.
        method: "lbfgs", or "linearised" for the paper's algorithm.
        tol: The stationarity residual to reach.
        max_iter: The most iterations to spend on it.
    """
    fit = descend(problem, start, method, tol, max_iter)
    fit.warn_unless_converged()
    return fit


def descend(problem: KOSProblem, start: ArrayLike | None, method: str, tol: float, max_iter: int) -> KOSFit:
    """`fit_weights` without its warning, for fits that may be thrown away."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    tol, max_iter = parameter("tol", tol), int(parameter("max_iter", max_iter))
    w = np.ones(problem.p) if start is None else problem.check_weights(start)
    point, iterations = METHODS[method](problem, problem.at(w), tol, max_iter)
    if (remnants := (point.w != 0) & (np.abs(point.w) <= tol)).any():  # halved steps never quite reach zero
        point = min(problem.at(np.where(remnants, 0, point.w)), point, key=lambda each: each.objective)
    residual = problem.residual_at(point)
    return KOSFit(point.w, point.alpha, point.objective, residual, residual <= tol, iterations)
