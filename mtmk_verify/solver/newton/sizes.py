"""The default solver: Newton's method on the sizes η of the kernels.

J(η) of `ridge` is convex, has at most 2M variables, and does not mind collinear kernels. Each step follows
`direction`, in which kernels enter and leave exactly, and then refits β.
"""

from dataclasses import replace

import numpy as np

from mtmk_verify.solver.certificate import Candidate, evaluate
from mtmk_verify.solver.linear.design import Design
from mtmk_verify.solver.newton.direction import direction
from mtmk_verify.solver.newton.iterative import ByDiagonal
from mtmk_verify.solver.newton.ridge import ROUNDING, Ridge, RidgeFit, in_use, lambdas, touching_sizes
from mtmk_verify.solver.objective import Penalty

STEP_LENGTHS = (1, 0.5, 0.1, 1e-2, 1e-4, 1e-7, 0)
ENTERING = 8  # kernels in one step, or twice as many as are in use
UNUSED = 2**20, 4  # entries, and times those in use: unused kernels this large are checked less often
POLISHING = 3  # the most steps between two such checks
GRACE, SLOW = 6, 0.4  # from this step on, three steps of conjugate gradients must cut the gap to this share


class Newton:
    """The method on one problem and penalty. It takes over what it can from an `earlier` solver."""

    max_iter, patience = 300, 10

    def __init__(self, design: Design, penalty: Penalty, start: Candidate, earlier: object = None) -> None:
        self.design, self.penalty, self.gaps = design, penalty, list[float]()
        self.barred: set[type] = set() if design.suits_diagonal(penalty.lambda1 > 0) else {ByDiagonal}
        self.sizes, self.beta = touching_sizes(design, penalty, start.beta), start.beta
        self.fit = RidgeFit(start.beta, start.certificate.primal, [])
        if isinstance(earlier, Newton):
            self.barred |= earlier.barred
            if earlier.beta is start.beta and _same_form(earlier.penalty, penalty):
                # Sizes in proportion to λ leave R as it is, so the last fit and its factors still hold.
                before, now = lambdas(earlier.penalty), lambdas(penalty)
                self.sizes = earlier.sizes * now / before
                change = (now * self.sizes - before * earlier.sizes).sum() / 2
                self.fit = replace(earlier.fit, value=earlier.fit.value + change)

    def step(self, point: Candidate, tol: float) -> np.ndarray:
        """The next β."""
        design = self.design
        self._watch_progress(point.certificate.gap)
        work = in_use(self.sizes)
        if self.fit.systems or (len(self.sizes) and not point.active.any()):
            entering = np.argsort(-point.delta * point.wanted)[: max(ENTERING, 2 * work.sum())]
            work[entering] |= point.wanted[entering]
        self._advance(work, point.only(design, work))

        # Where the certificate would spend most of the time on unused kernels, first settle those in use.
        for _ in range(POLISHING):
            used = in_use(self.sizes)
            if not used.any() or design.entries(~used) < max(UNUSED[0], UNUSED[1] * design.entries(used)):
                break
            part = evaluate(design.select(used), self.penalty, self.fit.beta)
            if part.certificate.relative_gap <= tol:
                break
            self._advance(used, part)
        self.beta = np.zeros_like(point.beta)
        self.beta[in_use(self.sizes)[design.kernel]] = self.fit.beta
        return self.beta

    def _advance(self, work: np.ndarray, point: Candidate) -> None:
        """One step on the kernels marked in `work`, to which `point` is confined."""
        design, sizes = self.design.select(work), self.sizes[:, work]
        if not self.fit.systems:  # a direction needs the systems of a fit
            self.fit = self._refit(work, sizes, point, point.f)
            if point.active.any():
                return
        move, change = np.zeros_like(sizes), np.zeros_like(point.f)
        if move.size:
            move, change = direction(Ridge(design, self.penalty, sizes), point, self.fit.systems)
        for t in STEP_LENGTHS:
            trial = sizes + t * move
            trial *= in_use(trial)
            fit = self._refit(work, trial, point, point.f + (t == 1) * np.clip(change, -1, 1))
            if fit.value <= self.fit.value * (1 + ROUNDING):
                break
        self.sizes[:, work], self.fit = trial, fit

    def _refit(self, work: np.ndarray, sizes: np.ndarray, start: Candidate, centre: np.ndarray) -> RidgeFit:
        """The ridge fit at these sizes of the kernels `work`. Its β has only the kernels of positive size."""
        used, kept = in_use(sizes), work.copy()
        kept[work] = used
        ridge = Ridge(self.design.select(kept), self.penalty, sizes[:, used])
        beta = start.beta[used[self.design.select(work).kernel]]
        f = ridge.design.apply(beta) if (start.active > used).any() else start.f
        return ridge.fit(beta, f, centre, self.fit.value, self.barred)

    def _watch_progress(self, gap: float) -> None:
        """Bar a preconditioner that is inaccurate, or that slows the steps."""
        self.gaps.append(gap)
        grace = max([GRACE, *(system.budget // GRACE for system in self.fit.systems)])
        slow = len(self.gaps) > grace and min(self.gaps[-3:]) > SLOW * min(self.gaps[:-3])
        if failing := {type(s) for s in self.fit.systems if s.budget and (slow or not s.accurate)}:
            self.barred, self.gaps = self.barred | failing, []


def _same_form(a: Penalty, b: Penalty) -> bool:
    return (a.lambda3, a.lambda1 > 0, a.lambda2 > 0) == (b.lambda3, b.lambda1 > 0, b.lambda2 > 0)
