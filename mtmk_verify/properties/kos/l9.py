"""Lemma 9: an ε-net on 2n points is a √2 ε-net on the first n."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    rms,
)


@mv.claim(
    "kos.L9",
    source="Lemma 9",
    hypotheses="d holds the values of f − f_j, with one row for each half of the data.",
    statement=r"\|f - f_j\|_{n} \le \sqrt{2}\, \|f - f_j\|_{2n}",
    sharp=1.0,
    effort=0.5,
    d=some.factors(2, st.integers(1, 5)),
)
def half_of_the_data(d: np.ndarray) -> mv.Comparison:
    """The distance on half of the data is at most √2 times that on all of it."""
    return mv.leq(rms(d[0]), np.sqrt(2) * rms(d))
