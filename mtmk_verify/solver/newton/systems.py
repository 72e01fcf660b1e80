"""The ways to solve one task's Newton system (Φ'WΦ + C⁻¹) x = g, with W and C diagonal and Z = W^½ Φ C^½.

Each has `solve(g)`, and says whether it was `accurate`. Its `curvature` is F'(W⁻¹ + ΦCΦ')⁻¹F, which is left
along functions F = Φ_m d_m once the coefficients have adjusted. With that comes the map from a step along F
to the change in f that is left. Its `budget` is the most iterations that it takes.
"""

import numpy as np

from mtmk_verify.solver.linear.tasks import Task
from mtmk_verify.solver.newton.direct import ByColumns, ByRows
from mtmk_verify.solver.newton.iterative import ByDiagonal, BySample

NARROW = 64  # fewer features than this are factored at once
WIDE = 0.8  # with this many features for each row, the n x n matrix is the cheaper

System = ByRows | ByColumns | ByDiagonal | BySample


def choose(task: Task, W: np.ndarray, C: np.ndarray, uniform: bool, barred: set[type]) -> System:
    """The cheapest way that is accurate and not `barred`. `uniform` says that C is constant by kernel."""
    system: System
    if ByDiagonal not in barred and task.width >= NARROW and (system := ByDiagonal(task, W, C)).accurate:
        return system
    if BySample not in barred and task.towering and (system := BySample(task, W, C)).accurate:
        return system
    if task.width > WIDE * task.n and (system := ByRows(task, W, C, uniform)).accurate:
        return system
    return ByColumns(task, W, C)
