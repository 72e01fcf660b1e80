"""Algorithm 1 of the MTMK appendix: block coordinate gradient descent with a line search.

The paper's β_m = √W_m γ_m is our coordinate, so its metric hW_m is h times the identity, and the
minimiser of (B.3) is a prox. For λ1 = 0 that prox is (B.4), and d = -γ below the threshold.
"""

from collections.abc import Generator

import numpy as np

from mtmk_verify.solver.certificate import Point
from mtmk_verify.solver.design import Design
from mtmk_verify.solver.objective import Penalty, loss, prox, residual


def steps(design: Design, penalty: Penalty, point: Point) -> Generator[np.ndarray, Point, None]:
    """Yield the coefficients after each sweep over the kernels."""
    blocks = [design.select(np.arange(design.n_kernels) == m) for m in range(design.n_kernels)]
    coordinates = [np.flatnonzero(design.kernel == m) for m in range(design.n_kernels)]
    h = np.ones(design.n_kernels)
    while True:
        beta, f = point.beta.copy(), point.f
        for m, (block, at) in enumerate(zip(blocks, coordinates)):
            old, score = beta[at], block.adjoint(residual(block, f))
            d = prox(block, penalty, old + score / h[m], 1 / h[m]) - old
            if not d.any():
                continue

            # Armijo's rule, on the decrease that the linearised loss promises.
            change, cost = block.apply(d), penalty.value(block, old)
            promised = penalty.value(block, old + d) - cost - score @ d
            ceiling = (loss(block, f) + cost) * (1 + 1e-15)
            for tau in 0.5 ** np.arange(100):
                value = loss(block, f + tau * change) + penalty.value(block, old + tau * d)
                if value <= ceiling + 0.1 * tau * promised:
                    break
            beta[at] = old + tau * d

            # The paper leaves h open. The curvature just met suits kernels of any scale.
            before, f = f, f + tau * change
            curvature = (residual(block, before) - residual(block, f)) @ change / (tau * d @ d)
            h[m] = curvature if 0 < curvature < np.inf else h[m]
        point = yield beta
