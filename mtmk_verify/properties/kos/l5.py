"""Lemma 5: the union bound over the nets, with Hoeffding's inequality for each member."""

import itertools
import math
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import special

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    every_tail,
    noted_tail,
    shares,
)

SIZES: dict[str, Any] = {"B": some.scales(1, 10), "eps": some.scales(1e-2, 1e4)}
SIGNS: dict[str, Any] = {
    "source": "Proof of Lemma 5",
    "hypotheses": "ψ_i = σ_i · 4B² · gaps_i, with fair signs σ_i and |gaps_i| ≤ 1. All signs are enumerated.",
    "gaps": some.arrays(st.integers(1, 6)),
}
HOEFFDING = r"P_\sigma\left(n^{-1} \sum_i \psi_i > \varepsilon/4\right) \le e^{-n\varepsilon^2/(%d B^4)}"

LEMMA = (
    r"P\left(\max_{j,l} \{\tilde R_{emp} - \tilde R'_{emp}\}(f_j, \beta_l) > \varepsilon/4\right)"
    r" \le N_\varepsilon\, e^{-n\varepsilon^2/(%d B^4)}"
)
TWO_POINTS: dict[str, Any] = {
    "source": "Lemma 5",
    "hypotheses": "The linear kernel with x = ±1 by class, π = ½ and κ = τ = ε = 1. So B = 2 and "
    "N_ε = 5 exp(C1). At f(x) = wx the two risks differ by g (n1 − n1')/n, with the loss gap g = −4β(1 − w).",
    "effort": 0.2,
    "n": some.scales(1, 1e6, integers=True),
}


@mv.in_floats
def gap_tail(n: int, gap: float) -> float:
    """P(gap · (n1 − n1')/n > ¼). n1 − n1' + n counts the heads in 2n fair tosses."""
    heads = math.floor(n + n / (4 * gap)) + 1
    return special.betainc(heads, 2 * n - heads + 1, 1 / 2)


@mv.claim(
    "kos.L5",
    statement=LEMMA % 128,
    expected="suspect",
    fault="error",
    repair="Put 512 for 128.",
    survives="Yes: Theorems 1 and 2 leave the constant in the exponent unspecified.",
    rests_on=["kos.L5.hoeffding", "kos.L5.net", "kos.L10"],
    **TWO_POINTS,
)
def lemma(n: int) -> mv.Comparison:
    """The largest gap over the nets has a Gaussian tail with the constant 128, for some C1.

    Any nets have a member near w = −1 and β = −2, where g is nearly 16. Its tail alone falls about as
    exp(−n/4096), and the bound as exp(−n/2048). So the C1 that is needed grows in proportion to n.
    No single case can refute a bound with a free constant, but the step behind it is refuted in
    kos.L5.hoeffding.
    """
    gap = 4 * (2 - 1 / 128) * (2 - 1 / (128 * np.sqrt(2)))  # c = 128
    probability, bound = gap_tail(n, gap), 5 * np.exp(-n / 2048)
    mv.note(**{"g, at least": gap, "the C1 that is needed": np.log(probability / bound)})
    return mv.lesssim(probability, bound)


@mv.claim("kos.L5.repaired", statement=LEMMA % 512, rests_on=["kos.L5.hoeffding.repaired"], **TWO_POINTS)
def lemma_repaired(n: int) -> mv.Comparison:
    """The largest gap over the nets has a Gaussian tail with the constant 512, even at C1 = 0.

    On any nets |g| is at most 16.
    """
    return mv.tail(2 * gap_tail(n, 16), 5 * np.exp(-n / (512 * 2**4)))


def signed_means(B: float, gaps: np.ndarray) -> tuple[Any, Any]:
    """The mean of the ψ_i for each choice of signs, and the probabilities of those choices."""
    signs = np.array(list(itertools.product([1, -1], repeat=len(gaps))))
    return signs @ (4 * B**2 * gaps) / len(gaps), np.ones(len(signs)) / len(signs)


@mv.claim(
    "kos.L5.hoeffding",
    statement=HOEFFDING % 128,
    expected="refuted",
    fault="error",
    repair="Put 512 for 128: each ψ_i ranges over an interval of length 8B², not 4B².",
    survives="Yes: Theorems 1 and 2 leave the constant in the exponent unspecified.",
    rests_on=["kos.S3.range"],
    regression=[{"B": 2.0, "gaps": np.ones(1), "eps": 48.0}],
    **SIGNS | SIZES,
)
def hoeffding(B: float, gaps: np.ndarray, eps: float) -> mv.Comparison:
    """The Hoeffding step, with the printed constant 128."""
    mv.note(**{"n": len(gaps), "|ψ_i|": abs(4 * B**2 * gaps), "ε/4": eps / 4})
    probability = noted_tail(eps / 4, "mean ψ_i", *signed_means(B, gaps))
    return mv.tail(probability, np.exp(-len(gaps) * eps**2 / (128 * B**4)))


@mv.claim(
    "kos.L5.hoeffding.repaired",
    statement=HOEFFDING % 512,
    effort=0.3,
    B=SIZES["B"],
    n=some.scales(1, 200, integers=True),
    **SIGNS,
)
def hoeffding_repaired(B: float, gaps: np.ndarray, n: int) -> list[mv.Comparison]:
    """The Hoeffding step with 512, for every ε > 0.

    It is checked on the given gaps, and on n gaps of 1. As n grows, those need the full 512.
    """
    share, binomial = shares(n, 1 / 2)
    return [
        _with_512(len(gaps), B, *signed_means(B, gaps)),
        _with_512(n, B, 4 * B**2 * (2 * share - 1), binomial),
    ]


def _with_512(n: int, B: float, means: np.ndarray, masses: np.ndarray) -> mv.Comparison:
    return every_tail(4 * means, masses, lambda eps: np.exp(-n * eps**2 / (512 * B**4)))


@mv.claim(
    "kos.L5.net",
    source="Proof of Lemma 5",
    hypotheses="K is the size of the smallest ε/c-net of I_τ = [−B, B], with c = 64B.",
    statement=r"K \le 1 + 2B/\varepsilon",
    expected="refuted",
    fault="error",
    repair="The count is for radius ε, but the net has radius ε/c. It takes ⌊64B²/ε⌋ + 1 points.",
    survives="Yes: N_ε grows by a factor of at most 32B, which the constants of Theorems 1 and 2 absorb.",
    regression=[{"B": 2.0, "eps": 1.0}],
    **SIZES,
)
def net(B: float, eps: float) -> mv.Comparison:
    """The net of the intercepts has at most 1 + 2B/ε points.

    K open intervals of length 2ε/c cover [−B, B] only if their total length is above 2B.
    """
    c = 64 * B
    mv.note(**{"c": c, "the radius ε/c": eps / c, "the length of I_τ": 2 * B})
    return mv.leq(math.floor(2 * B / (2 * eps / c)) + 1, 1 + 2 * B / eps)


@mv.claim(
    "kos.L5.net.repaired",
    source="Proof of Lemma 5",
    hypotheses="β = position · B, and the β_l are the midpoints of K equal cells of [−B, B].",
    statement=r"K = \lfloor 64B^2/\varepsilon \rfloor + 1 \implies \min_l |\beta - \beta_l| < \varepsilon/c",
    expected="proved",
    sharp=1.0,
    effort=0.5,
    position=st.floats(-1, 1),
    **SIZES,
)
def net_repaired(B: float, eps: float, position: float) -> mv.Comparison:
    """⌊64B²/ε⌋ + 1 evenly spaced points are an ε/c-net of the intercepts."""
    K, beta = math.floor(64 * B**2 / eps) + 1, position * B
    width = 2 * B / K
    cell = min(math.floor((beta + B) / width), K - 1)
    return mv.lt(abs(beta - (-B + (cell + 1 / 2) * width)), eps / (64 * B))
