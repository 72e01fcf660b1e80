"""The default solver: Newton's method on the sizes of the kernels.

A norm is the least of many quadratics: λ|x| = min over η ≥ 0 of λ(|x|²/η + η)/2. So with a size η for
each norm of each kernel, the problem is a ridge logistic regression for each task,

    J(η) = min over β of loss(Φβ) + β'Rβ/2 + Σ λη/2,    R = λ1 D²/η1 + λ2/η2 + 2 λ3.

J is convex, has at most 2M variables, and does not mind collinear kernels. Each step minimises a
quadratic model of J over η ≥ 0, so kernels enter and leave exactly, and then refits β.
"""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import nnls

from mtmk_verify.solver import systems
from mtmk_verify.solver.certificate import Point
from mtmk_verify.solver.design import Design
from mtmk_verify.solver.objective import Penalty, loss, residual

ROUNDING = 1e-13  # of the objective


@dataclass(frozen=True)
class Fit:
    """The ridge regression at sizes η, on a design of the kernels in play."""

    sizes: np.ndarray  # (norms, M)
    beta: np.ndarray
    value: float  # J(η), from above
    W: np.ndarray
    solvers: list[systems.System]


class Ridge:
    """J and its quadratic model, for a working set of kernels."""

    def __init__(self, design: Design, penalty: Penalty, iterative: bool) -> None:
        self.design, self.penalty, self.iterative = design, penalty, iterative
        metrics = [(penalty.lambda2, np.ones(len(design.kernel)))] if penalty.lambda2 else []
        metrics += [(penalty.lambda1, design.spectrum)] if penalty.lambda1 else []
        self.lambdas = np.array([weight for weight, _ in metrics]).reshape(-1, 1)
        self.metrics = np.array([metric for _, metric in metrics]).reshape(len(metrics), len(design.kernel))

    def norms(self, beta: np.ndarray) -> np.ndarray:
        squares = [self.design.sums(row) for row in self.metrics * (beta * beta)]
        return np.sqrt(squares).reshape(-1, self.design.n_kernels)

    def terms(self, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each norm's term of R, then R and its inverse C. All are 0 for a kernel of size 0."""
        used, kernel = (sizes > 0).all(axis=0), self.design.kernel
        terms = (used * self.lambdas / np.where(used, sizes, 1)).take(kernel, axis=1) * self.metrics
        R = terms.sum(axis=0) + (2 * self.penalty.lambda3 * used).take(kernel)
        return terms, R, np.divide(1, R, out=np.zeros_like(R), where=R > 0)

    def factor(self, W: np.ndarray, C: np.ndarray) -> list[systems.System]:
        design = self.design
        return [
            systems.Iterative(task, W[rows], C[at], design.spectrum[at])
            if self.iterative
            else systems.direct(task, W[rows], C[at], uniform=not self.penalty.lambda1)
            for task, rows, at in zip(design.tasks, design.rows, design.coordinates)
        ]

    def fit(self, sizes: np.ndarray, beta: np.ndarray, f: np.ndarray, to_beat: float) -> Fit:
        """Damped Newton steps in β, until it is clear how J(η) compares with `to_beat`."""
        design, (_, R, C) = self.design, self.terms(sizes)
        fixed = float((self.lambdas * sizes).sum()) / 2

        def objective(beta: np.ndarray, f: np.ndarray) -> float:
            return loss(design, f) + float((R * beta).dot(beta)) / 2 + fixed

        centre = f  # where the loss is expanded: a better guess than f without the kernels that just left
        if beta[C == 0].any():
            beta = beta * (C > 0)
            f = design.apply(beta)
        value, u = objective(beta, f), residual(design, centre)
        for _ in range(50):
            W = np.maximum(np.abs(u) * (1 - np.abs(u) / design.weight), 1e-12 * np.abs(u) + 1e-300)
            solvers = self.factor(W, C)
            g = design.adjoint(u - W * (f - centre)) - R * beta
            step = np.concatenate([s.solve(g[at]) for s, at in zip(solvers, design.coordinates)])
            change, t = design.apply(step), 1.0
            while not (trial := objective(beta + t * step, f + t * change)) <= value * (1 + ROUNDING):
                if (t := t / 4) < 1e-30:
                    return Fit(sizes, beta, value, W, solvers)
            beta, f, value = beta + t * step, f + t * change, trial
            expected, centre, u = u - W * (f - centre), f, residual(design, f)
            # About what further steps could gain, from how far the expansion missed.
            left = float(((u - expected) ** 2 / (W + np.abs(u - expected))).sum()) / 2
            if t == 1 and left <= max(0.1 * abs(to_beat - value), 1e-20 * value):
                break
        return Fit(sizes, beta, value, W, solvers)

    def direction(self, fit: Fit, z: np.ndarray, delta: np.ndarray) -> np.ndarray:
        """The change of sizes that minimises the model. Unused kernels may enter along z."""
        design, (norms, M) = self.design, fit.sizes.shape
        terms, R, C = self.terms(fit.sizes)
        new = ~(fit.sizes > 0).all(axis=0)
        ray = z * (new / np.maximum(delta, 1e-300))[design.kernel]
        lengths, shares = np.maximum(self.norms(fit.beta), 1e-150), terms * C

        # Variable (k, m) moves η_km, scaled by η/|β|, which makes the model exact for kernels of rank
        # one. A new kernel has one variable, its length along the ray.
        moves = shares * fit.beta / lengths.take(design.kernel, axis=1)
        moves[0] += ray
        H = sum(s.curvature(moves[:, at]) for s, at in zip(fit.solvers, design.coordinates))
        assert isinstance(H, np.ndarray)
        blocks, m, energy = H.reshape(norms, M, norms, M), np.arange(M), R * fit.beta**2
        for k, j in np.ndindex(norms, norms):
            others = shares[1 - k] if norms == 2 else 0
            share = 2 * self.penalty.lambda3 * C + others if k == j else -others
            blocks[k, m, j, m] += design.sums(energy * shares[k] * share) / (lengths[k] * lengths[j])
        blocks[0, m, 0, m] += 2 * self.penalty.lambda3 * new
        ratio = np.where(new, 1, lengths / np.where(new, 1, fit.sizes))
        g = self.lambdas * (1 - ratio)
        g[0, new] = self.penalty.lambda2 - delta[new]

        slope = g * (1 + ratio) / 2  # of J itself
        x = _bounded_minimum(H, g.ravel(), fit.sizes.ravel()).reshape(norms, M)
        if (slope * x).sum() > 0.1 * (g * x).sum():  # the scaling spoilt the descent
            H = H * np.outer(ratio, ratio)
            x = _bounded_minimum(H, slope.ravel(), fit.sizes.ravel()).reshape(norms, M)
        return np.where(new, x[0] * self.norms(ray), x) if new.any() else x


def _bounded_minimum(H: np.ndarray, g: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The x ≥ -sizes that minimises g'x + x'Hx/2."""
    scale = np.sqrt(np.maximum(H.diagonal(), 1e-100))
    H = H / np.outer(scale, scale)
    H.ravel()[:: len(g) + 1] = 1 + 1e-10
    upper = lapack.dpotrf(H)[0]
    pull = blas.dtrsv(upper, g / scale, trans=True)
    x = -blas.dtrsv(upper, pull) / scale
    if (x >= -sizes).all():
        return x
    return nnls(upper, upper.dot(scale * sizes) - pull, maxiter=50 * len(g))[0] / scale - sizes


def is_large(design: Design) -> bool:
    """Whether conjugate gradients are worth a try: the tasks are tall, and factoring them is costly."""
    return all(task.n >= 256 and task.width >= 256 and 2 * max(task.ranks) <= task.n for task in design.tasks)


def steps(
    design: Design, penalty: Penalty, point: Point, iterative: bool = False
) -> Generator[np.ndarray, Point, None]:
    """Yield the coefficients after each Newton step."""
    work = np.zeros(design.n_kernels, dtype=bool)
    sizes, value = Ridge(design, penalty, False).norms(point.beta), point.certificate.primal
    fit, ridge, count = None, None, 0
    while True:
        count += 1
        used = (sizes > 0).all(axis=0)
        entering = np.argsort(-point.delta * point.wanted)[: max(8, used.sum())]
        wanted = used.copy()
        wanted[entering] |= point.wanted[entering]
        if not wanted.any():
            return
        stale = iterative and fit is not None and (count > 20 or not all(s.accurate for s in fit.solvers))
        iterative = iterative and not stale
        if ridge is None or stale or (wanted != work).any():
            work = wanted
            at = work[design.kernel]
            ridge = Ridge(design.select(work), penalty, iterative)
            if fit is not None:
                solvers = ridge.factor(fit.W, ridge.terms(sizes[:, work])[2])
                fit = Fit(sizes[:, work], point.beta[at], fit.value, fit.W, solvers)
        refit = partial(ridge.fit, beta=point.beta[at], f=point.f, to_beat=value)
        if fit is None or not len(sizes):
            fit = refit(sizes[:, work])
        else:
            move = ridge.direction(fit, point.z[at], point.delta[work])
            for t in (1, 0.5, 0.1, 1e-2, 1e-4, 1e-7, 0):
                trial = fit.sizes + t * move
                if (better := refit(trial * (trial > 0).all(axis=0))).value <= value * (1 + ROUNDING):
                    break
            fit = better
        beta, value = np.zeros_like(point.beta), fit.value
        beta[at], sizes[:, work] = fit.beta, fit.sizes
        point = yield beta
