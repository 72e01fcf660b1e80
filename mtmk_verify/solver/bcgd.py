"""Algorithm 1 of the MTMK appendix: block coordinate gradient descent with a line search.

Our coordinates are the paper's β_m = √W_m γ_m, so its metric hW_m is h times the identity, and the
minimiser of (B.3) is a prox. For λ1 = 0 that prox is (B.4), with d = -γ below the threshold.
"""

import numpy as np

from mtmk_verify.solver.certificate import Candidate
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.objective import Penalty, loss, prox, residual

ARMIJO = 0.1  # the share of the promised decrease that a step must deliver
ROUNDING = 1e-15  # of the objective


class BCGD:
    """The method on one problem and penalty. It needs nothing of the start, or of an earlier solver."""

    max_iter, patience = 50_000, 1000

    def __init__(self, design: Design, penalty: Penalty, start: Candidate, earlier: object = None) -> None:
        kernels = np.arange(design.n_kernels)
        self.design, self.penalty = design, penalty
        self.blocks = [(design.select(kernels == m), np.flatnonzero(design.kernel == m)) for m in kernels]
        # The first h is a bound on the loss's curvature. A kernel that is all zero can have any.
        self.h = [sum(task.factors[m].peak for task in design.tasks) / 4 or 1.0 for m in kernels.tolist()]

    def step(self, point: Candidate, tol: float) -> np.ndarray:
        """One sweep over the kernels, whatever the tolerance."""
        beta, f, penalty, h = point.beta.copy(), point.f, self.penalty, self.h
        for m, (block, at) in enumerate(self.blocks):
            old, u = beta[at], residual(block, f)
            score = block.adjoint(u)  # minus the loss's gradient in β_m
            d = prox(block, penalty, old + score / h[m], step=1 / h[m]) - old  # minimises (B.3)
            if not d.any():
                continue

            # Armijo's rule, on the decrease that the linearised loss promises.
            change, cost = block.apply(d), penalty.value(block, old)
            promised = penalty.value(block, old + d) - cost - score @ d
            before = (loss(block, f) + cost) * (1 + ROUNDING)
            for tau in 0.5 ** np.arange(100):
                after = loss(block, f + tau * change) + penalty.value(block, old + tau * d)
                if after <= before + ARMIJO * tau * promised:
                    break
            beta[at], f = old + tau * d, f + tau * change

            # The paper leaves h open. The curvature just met suits kernels of any scale.
            curvature = (u - residual(block, f)) @ change / (tau * d @ d + 1e-300)
            h[m] = curvature if curvature > 0 else h[m]
        return beta
