"""The default solver: Newton's method on the sizes η of the kernels.

J(η) of `ridge` is convex, has at most 2M variables, and does not mind collinear kernels. Each step
minimises a quadratic model of J over η ≥ 0, so that kernels enter and leave exactly, and then refits β.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import nnls

from mtmk_verify.solver.certificate import Candidate
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.newton.ridge import ROUNDING, Ridge, RidgeFit, in_use, lambdas
from mtmk_verify.solver.objective import Penalty


class Newton:
    max_iter, patience = 300, 10

    def __init__(self, design: Design, penalty: Penalty, point: Candidate, earlier: object = None) -> None:
        self.design, self.penalty, self.iterative, self.gaps = design, penalty, design.tall, list[float]()
        self.sizes = self._norms(design, point.beta)
        self.fit = RidgeFit(point.beta, point.certificate.primal, [])
        if isinstance(earlier, Newton):
            self.iterative = earlier.iterative
            if earlier.fit.beta is point.beta and _same_form(earlier.penalty, penalty):
                # Sizes in proportion to λ leave R as it is, so the last fit and its factors still hold.
                before, now = lambdas(earlier.penalty), lambdas(penalty)
                self.sizes = earlier.sizes * now / before
                change = (now * self.sizes - before * earlier.sizes).sum() / 2
                self.fit = replace(earlier.fit, value=earlier.fit.value + change)

    def step(self, point: Candidate) -> np.ndarray:
        # Conjugate gradients take the kernels to be nearly orthogonal. Slow progress says they are not.
        self.gaps.append(point.certificate.gap)
        grace = max([6, *(system.budget // 6 for system in self.fit.systems)])
        slow = len(self.gaps) > grace and min(self.gaps[-3:]) > 0.4 * min(self.gaps[:-3])
        self.iterative &= not slow and all(system.accurate for system in self.fit.systems)
        if not self.fit.systems:
            self.fit = self._refit(self.sizes, point, point.f)
            if point.active.any() or not len(self.sizes):
                return self.fit.beta
        work = in_use(self.sizes)
        entering = np.argsort(-point.delta * point.wanted)[: max(8, 2 * work.sum())]
        work[entering] |= point.wanted[entering]
        move, change = np.zeros_like(self.sizes), np.zeros_like(point.f)
        if move.size and work.any():
            move[:, work], change = self._direction(work, point)
        for t in (1, 0.5, 0.1, 1e-2, 1e-4, 1e-7, 0):
            sizes = self.sizes + t * move
            sizes *= in_use(sizes)
            fit = self._refit(sizes, point, point.f + (t == 1) * np.clip(change, -1, 1))
            if fit.value <= self.fit.value * (1 + ROUNDING):
                break
        self.sizes, self.fit = sizes, fit
        return fit.beta

    def _norms(self, design: Design, beta: np.ndarray) -> np.ndarray:
        """The sizes at which the quadratics touch the norms of β."""
        norms = [design.norms(beta)] if self.penalty.lambda2 else []
        norms += [design.norms(np.sqrt(design.spectrum) * beta)] if self.penalty.lambda1 else []
        return np.array(norms).reshape(len(norms), design.n_kernels)

    def _refit(self, sizes: np.ndarray, start: Candidate, centre: np.ndarray) -> RidgeFit:
        used = in_use(sizes)
        at, beta = used[self.design.kernel], np.zeros_like(start.beta)
        ridge = Ridge(self.design.select(used), self.penalty, sizes[:, used])
        f = ridge.design.apply(start.beta[at]) if (start.active > used).any() else start.f
        fit = ridge.fit(start.beta[at], f, centre, self.fit.value, self.iterative)
        beta[at] = fit.beta
        return RidgeFit(beta, fit.value, fit.systems)

    def _direction(self, work: np.ndarray, point: Candidate) -> tuple[np.ndarray, np.ndarray]:
        """The change in the sizes of the kernels `work` that minimises the model of J, and that in f."""
        design, sizes, penalty = self.design.select(work), self.sizes[:, work], self.penalty
        at, delta, (norms, M) = work[self.design.kernel], point.delta[work], sizes.shape
        ridge, beta = Ridge(design, penalty, sizes), point.beta[at]
        new, lengths = ~ridge.used, np.maximum(self._norms(design, beta), 1e-150)
        shares = ridge.terms * ridge.C  # each norm's share of R

        # Variable (k, m) is η_km. A new kernel has one variable instead: its length along the ray z_m.
        ray = point.z[at] * (new / np.maximum(delta, 1e-300))[design.kernel]
        moves = shares * beta / lengths.take(design.kernel, axis=1)
        moves[0] += ray
        tasks = zip(self.fit.systems, design.tasks, design.coordinates)
        parts, responses = zip(*(s.curvature(task, moves[:, own], ridge.C[own]) for s, task, own in tasks))
        H = sum(parts[1:], parts[0])
        blocks, m, energy = H.reshape(norms, M, norms, M), np.arange(M), ridge.R * beta**2
        for k, j in np.ndindex(norms, norms) if norms == 2 or penalty.lambda3 else ():
            other = shares[1 - k] if norms == 2 else 0
            rest = other + 2 * penalty.lambda3 * ridge.C if k == j else -other
            blocks[k, m, j, m] += design.sums(energy * shares[k] * rest) / (lengths[k] * lengths[j])
        blocks[0, m, 0, m] += 2 * penalty.lambda3 * new

        # With r = |β|/η, J has gradient λ(1 - r²)/2 and Hessian rHr. The model with λ(1 - r) and H agrees
        # with it at the solution and is far better elsewhere: for kernels of rank one it is exact.
        r = np.where(new, 1, lengths / np.where(new, 1, sizes))
        g = lambdas(penalty) * (1 - r)
        g[0, new] = penalty.lambda2 - delta[new]
        gradient = g * (1 + r) / 2
        x = _bounded_minimum(H, g, sizes)
        if np.vdot(gradient, x) > 0.1 * np.vdot(g, x):
            x = _bounded_minimum(H * np.outer(r, r), gradient, sizes)
        change = np.concatenate([respond(x.ravel()) for respond in responses])
        return np.where(new, x[0] * self._norms(design, ray), x) if new.any() else x, change


def _same_form(a: Penalty, b: Penalty) -> bool:
    return (a.lambda3, a.lambda1 > 0, a.lambda2 > 0) == (b.lambda3, b.lambda1 > 0, b.lambda2 > 0)


def _bounded_minimum(H: np.ndarray, g: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The x ≥ -sizes that minimises g'x + x'Hx/2."""
    scale = np.sqrt(np.maximum(H.diagonal(), 1e-100 * g.ravel() ** 2 + 1e-300))
    H = H / scale / scale[:, None]
    np.fill_diagonal(H, 1 + 1e-10)  # copies of a kernel make H singular
    upper, floor = lapack.dpotrf(H)[0], scale * sizes.ravel()
    pull = blas.dtrsv(upper, g.ravel() / scale, trans=True)
    x = -blas.dtrsv(upper, pull)
    if (x < -floor).any():
        above = nnls(upper, upper.dot(floor) - pull, maxiter=50 * len(x))[0]
        return (above / scale).reshape(sizes.shape) - sizes
    return (x / scale).reshape(sizes.shape)
