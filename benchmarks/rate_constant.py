"""Choose the one constant c of the theory tuning: `python benchmarks/rate_constant.py`.

It is the c of least geometric-mean error over a spread of cells and both models. No slope is looked at,
and the replicate has a name, so no study of any seed sees the same data.
"""

from itertools import product

import numpy as np

from mtmk_verify.convergence_studies.design import Design
from mtmk_verify.convergence_studies.fits import Fit

CONSTANTS = 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3
MODELS = "l1", "elastic-net"


def main():
    errors = []
    for s, n, T, M in product((1 / 4, 1 / 3, 1 / 2), (512, 4096), (1, 8), (4, 32)):
        cell, name = Design(s, n, T, M, grid=256), "calibration"
        fits = [
            [Fit("c", cell, name, model, "theory", constant=c).run() for model in MODELS] for c in CONSTANTS
        ]
        assert all(fit["certified"] for pair in fits for fit in pair)
        errors.append([[fit["error"] for fit in pair] for pair in fits])
    means = np.exp(np.log(errors).mean(axis=0))
    print("c", *MODELS, sep="\t")
    for c, pair in zip(CONSTANTS, means):
        print(c, *pair.round(3), sep="\t")
    print("Best:", CONSTANTS[means.prod(axis=1).argmin()])


if __name__ == "__main__":
    main()
