"""Lemma 9: an ε-net on 2n points is a √2 ε-net on the first n."""

import numpy as np

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    rms,
)

HALF = some.arrays(some.size("n", 1, 5))


@mv.claim(
    "kos.L9",
    source="Lemma 9",
    hypotheses="`first` and `second` hold the values of f − f_j on the two halves of the data.",
    statement=r"\|f - f_j\|_{n} \le \sqrt{2}\, \|f - f_j\|_{2n}",
    expected="proved",
    sharp=1.0,
    effort=0.5,
    first=HALF,
    second=HALF,
)
def half_of_the_data(first: np.ndarray, second: np.ndarray) -> mv.Comparison:
    """The distance on half of the data is at most √2 times that on all of it."""
    return mv.leq(rms(first), np.sqrt(2) * np.sqrt((first @ first + second @ second) / (2 * len(first))))
