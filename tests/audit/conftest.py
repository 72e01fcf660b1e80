import sys
from pathlib import Path

import numpy as np
import pytest

from mtmk_verify.audit.models.mtmk.instance import MTMKInstance

sys.path.append(str(Path(__file__).parents[2] / "examples"))


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def make_case():
    """Problems with Gaussian kernels, or with linear ones of the given rank."""

    def make(lambdas=(0.02, 0.03, 0.004), sizes=(14, 9, 11), rank=None, scales=(1, 1, 1), seed=0):
        rng = np.random.default_rng(seed)
        grams, labels = [], []
        for n in sizes:
            x = rng.normal(size=(3, n, rank or 2))
            labels.append(np.where(x[0, :, 0] + x[1, :, 0] + rng.normal(size=n) > 0, 1, -1))
            kernels = [u @ u.T if rank else np.exp(-((u[:, None] - u) ** 2).sum(axis=2)) for u in x]
            grams.append([scale * kernel for scale, kernel in zip(scales, kernels)])
        return MTMKInstance(grams, labels, *lambdas)

    return make
