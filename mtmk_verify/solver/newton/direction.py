"""The Newton step for the sizes η: minimise a quadratic model of J(η) over η ≥ 0.

Variable (k, m) is the size of norm k of kernel m. Write ℓ for that norm of β, r = ℓ/η, and s_k for the share
of norm k in the diagonal matrix R. With W the loss's curvature and C = R⁻¹,

    gradient of J = λ(1 - r²)/2,        Hessian of J = rHr,

    H[km, jl] = F_km' (W⁻¹ + ΦCΦ')⁻¹ F_jl  +  [m = l] β_m' R s_k ([k = j] - s_j) β_m / (ℓ_km ℓ_jm),

where F_km = Φ_m s_k β_m/ℓ_km is the function that grows with the size. The first term is the loss's curvature
along F once the coefficients have adjusted. The second vanishes when λ2 is the only penalty.

A kernel that enters has one variable instead: its length along z_m, its direction of steepest descent.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import nnls

from mtmk_verify.solver.certificate import Candidate
from mtmk_verify.solver.newton.ridge import Ridge, lambdas, touching_sizes
from mtmk_verify.solver.newton.systems import System

DESCENT = 0.1  # the share of its promised slope that the better model must have on J itself
DAMPING = 1e-10  # added to the unit diagonal of H, which copies of a kernel make singular
TINY = 1e-150  # stands for a zero that is to be divided by


def direction(ridge: Ridge, point: Candidate, systems: Sequence[System]) -> tuple[np.ndarray, np.ndarray]:
    """The change in the sizes of `ridge` that minimises the model, and the change in f that it predicts."""
    design, penalty, sizes, new = ridge.design, ridge.penalty, ridge.sizes, ~ridge.used
    lengths = np.maximum(touching_sizes(design, penalty, point.beta), TINY)
    ray = point.z * (new / np.maximum(point.delta, TINY))[design.kernel]
    H, responses = _hessian(ridge, point.beta, lengths, ray, systems)

    # The model with λ(1 - r) and H agrees with J's own at the solution, where r = 1, and is far better
    # elsewhere: for kernels of rank one it is exact.
    r = np.where(new, 1, lengths / np.where(new, 1, sizes))
    g = lambdas(penalty) * (1 - r)
    g[0, new] = penalty.lambda2 - point.delta[new]
    gradient = g * (1 + r) / 2
    x = _bounded_minimum(H, g, sizes)
    if np.vdot(gradient, x) > DESCENT * np.vdot(g, x):
        x = _bounded_minimum(H * np.outer(r, r), gradient, sizes)
    change = np.concatenate([respond(x.ravel()) for respond in responses])
    return np.where(new, x[0] * touching_sizes(design, penalty, ray), x) if new.any() else x, change


def _hessian(
    ridge: Ridge, beta: np.ndarray, lengths: np.ndarray, ray: np.ndarray, systems: Sequence[System]
) -> tuple[np.ndarray, Sequence[Callable[[np.ndarray], np.ndarray]]]:
    """H, and for each task the map from a step to the change in f."""
    design, lambda3, (norms, M) = ridge.design, ridge.penalty.lambda3, lengths.shape
    shares = ridge.terms * ridge.C
    moves = shares * beta / lengths.take(design.kernel, axis=1)  # F = Φ·moves
    moves[0] += ray
    tasks = zip(systems, design.tasks, design.coordinates)
    parts, responses = zip(*(s.curvature(task, moves[:, own], ridge.C[own]) for s, task, own in tasks))
    H = sum(parts[1:], parts[0])
    if norms == 2 or lambda3:
        blocks, m, energy = H.reshape(norms, M, norms, M), np.arange(M), ridge.R * beta**2
        for k, j in np.ndindex(norms, norms):
            other = shares[1 - k] if norms == 2 else 0
            rest = other + 2 * lambda3 * ridge.C if k == j else -other  # [k = j] - s_j, without cancellation
            blocks[k, m, j, m] += design.sums(energy * shares[k] * rest) / (lengths[k] * lengths[j])
        blocks[0, m, 0, m] += 2 * lambda3 * ~ridge.used
    return H, responses


def _bounded_minimum(H: np.ndarray, g: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The x ≥ -sizes that minimises g'x + x'Hx/2."""
    scale = np.sqrt(np.maximum(H.diagonal(), TINY * (g.ravel() ** 2 + TINY)))
    H = H / scale / scale[:, None]
    np.fill_diagonal(H, 1 + DAMPING)
    upper, floor = lapack.dpotrf(H)[0], scale * sizes.ravel()
    pull = blas.dtrsv(upper, g.ravel() / scale, trans=True)
    x = -blas.dtrsv(upper, pull)
    if (x < -floor).any():
        above = nnls(upper, upper.dot(floor) - pull, maxiter=50 * len(x))[0]
        return (above / scale).reshape(sizes.shape) - sizes
    return (x / scale).reshape(sizes.shape)
