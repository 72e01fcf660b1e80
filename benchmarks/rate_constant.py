"""Choose the one constant c of the theory tuning: `python benchmarks/rate_constant.py`.

For each cell and model, a constant's regret is its error over that of the best constant there. c has the
least worst regret. No slope is looked at, and no study of any seed sees the same data.
"""

from itertools import product

import numpy as np

from mtmk_verify.convergence_studies.builtin.design import AdditiveDesign
from mtmk_verify.convergence_studies.builtin.fits import Fitter
from mtmk_verify.convergence_studies.jobs import generator

CONSTANTS = 0.15, 0.2, 0.25, 0.3, 0.4
UNUSED = 10**9  # a replicate that no study reaches


def main():
    regrets = []
    cells = product((1 / 4, 1 / 3, 1 / 2), (1024,), (1, 32), (4, 32))
    for cell, model in product([AdditiveDesign(*sizes, grid=384) for sizes in cells], ("l1", "elastic-net")):
        fits = [Fitter(cell, c)(generator(0, UNUSED), model=model, tuning="theory") for c in CONSTANTS]
        assert all(fit["certified"] for fit in fits)
        errors = np.array([fit["error"] for fit in fits])
        regrets.append(errors / errors.min())
    worst = np.max(regrets, axis=0)
    for c, most, median in zip(CONSTANTS, worst, np.median(regrets, axis=0)):
        print(f"c = {c}: worst regret {most:.2f}, median {median:.2f}")
    print("Best:", CONSTANTS[worst.argmin()])


if __name__ == "__main__":
    main()
