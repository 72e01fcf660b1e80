"""Lemma 6: the ratio of the class sizes, and its square root, concentrate."""

from typing import Any

import numpy as np
import sympy as sp

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    ANY_LAW,
    PRIORS,
    every_tail,
    noted_tail,
    shares,
    theta,
    theta_norm,
)

RATIO = r"P\left(\max(|n_1/n_2 - \pi_1/\pi_2|, |n_2/n_1 - \pi_2/\pi_1|) > \varepsilon\right) \le "
ROOT = (
    r"P\left(\max(|\sqrt{n_1/n_2} - \sqrt{\pi_1/\pi_2}|, |\sqrt{n_2/n_1} - \sqrt{\pi_2/\pi_1}|)"
    r" > \varepsilon\right) \le "
)
PRINTED: dict[str, Any] = {
    "source": "Lemma 6",
    "hypotheses": "π = ½, C1 = 10 and C2 = 1/100. Samples that lack a class do not count against the bound.",
    "expected": "refuted",
    "fault": "error",
    "survives": "Yes: Theorem S.4 needs only small ε, where the repair has the printed form.",
    "n": some.scales(2, 1000, integers=True),
    "eps": some.scales(0.1, 100),
}
REPAIRED: dict[str, Any] = {
    "source": "Lemma 6",
    "hypotheses": "Both classes are present, and m = min(π1, π2). The tail is exact, for every ε > 0.",
    "n": ANY_LAW["n"],
    "pi": PRIORS,
    "effort": 0.4,
}


def ratio_error(share: Any, pi: float) -> np.ndarray:
    """The larger error of n1/n2 and n2/n1, at n1/n = share."""
    return np.maximum(*(abs(a**2 - b**2) for a, b in zip(theta(share), theta(pi))))


def root_error(share: Any, pi: float) -> np.ndarray:
    """The larger error of their square roots, which is |θ̂ − θ*|∞."""
    return np.maximum(*(abs(a - b) for a, b in zip(theta(share), theta(pi))))


def printed(error: Any, n: int, eps: float) -> mv.Comparison:
    share, masses = shares(n, 1 / 2, both_classes=True)
    errors = error(share, 1 / 2)
    mv.note(**{"the values of n1 in the event": np.arange(1, n)[errors > eps]})
    return mv.tail(noted_tail(eps, "the error", errors, masses), 10 * np.exp(-n * eps**2 / 100))


def repaired_bound(n: Any, pi: float, eps: float) -> float:
    m = min(pi, 1 - pi)
    return 2 * np.exp(-2 * n * (eps * m**2 / (1 + eps * m)) ** 2)


@mv.claim(
    "kos.L6",
    statement=RATIO + r"C_1 e^{-C_2 n\varepsilon^2}",
    repair="The bound 2exp(−2n[εm²/(1 + εm)]²), with m = min(π1, π2). For ε ≤ 1 it has the printed form.",
    regression=[{"n": 20, "eps": 17.0}],
    **PRINTED,
)
def ratio(n: int, eps: float) -> mv.Comparison:
    """n1/n2 has a Gaussian tail for all ε > 0, at sample constants.

    The lemma says only that constants exist, and this witness refutes one choice of them. Every other choice
    fails too, at π = ½ and ε = n − 3 for large n, as kos.L6.any-constants proves.
    """
    return printed(ratio_error, n, eps)


@mv.proof(
    "kos.L6.any-constants",
    source="Lemma 6",
    hypotheses="π = ½, ε = n − 3, and n ≥ 4 + (1 + C1)/C2.",
    statement=r"C_2 n (n-3)^2 > n + C_1, \text{ so } C_1 e^{-C_2 n \varepsilon^2} < e^{-n} < 2n/2^n",
)
def any_constants() -> mv.Comparison:
    """The inequality by which no constants make the bound on n1/n2 true for all ε.

    The machine proves the inequality. The rest is a count: with probability 2n/2ⁿ one class has a single
    member, and then the error is n − 2.
    """
    (C1, C2), more = sp.symbols("C1 C2", positive=True), sp.Symbol("more", nonnegative=True)
    n = 4 + (1 + C1) / C2 + more
    return mv.gt(C2 * n * (n - 3) ** 2, n + C1)


@mv.claim(
    "kos.L6.repaired",
    statement=RATIO + r"2 e^{-2n [\varepsilon m^2/(1 + \varepsilon m)]^2}",
    bites=mv.Bites(lambda n: repaired_bound(n, 0.5, 0.1), "π = ½, ε = 0.1"),
    **REPAIRED,
)
def ratio_repaired(n: int, pi: float) -> mv.Comparison:
    """n1/n2 has a Gaussian tail for small ε, which levels off for large ε."""
    share, masses = shares(n, pi, both_classes=True)
    return every_tail(ratio_error(share, pi), masses, lambda eps: repaired_bound(n, pi, eps))


@mv.claim(
    "kos.L6.root",
    statement=ROOT + r"C_1 e^{-C_2 n\varepsilon^2}",
    repair="The repaired bound for n1/n2, at ε/|θ*|∞.",
    regression=[{"n": 101, "eps": 8.9}],
    **PRINTED,
)
def root(n: int, eps: float) -> mv.Comparison:
    """√(n1/n2) has a Gaussian tail for all ε > 0, at sample constants.

    The lemma says only that constants exist, so this witness alone does not refute it.
    kos.L6.root.any-constants shows that all others fail too, at large ε.
    """
    return printed(root_error, n, eps)


@mv.claim(
    "kos.L6.root.repaired",
    rests_on=["kos.L6.repaired", "kos.L6.taylor"],
    weak="The exponent is loose by a constant factor, so at n ≤ 200 it also passes with n^1.1 for n.",
    statement=ROOT
    + r"2 e^{-2n [\delta m^2/(1 + \delta m)]^2}, \quad \delta = \varepsilon/\|\theta^*\|_\infty",
    bites=mv.Bites(lambda n: repaired_bound(n, 0.5, 0.1), "π = ½, ε = 0.1"),
    **REPAIRED,
)
def root_repaired(n: int, pi: float) -> mv.Comparison:
    """√(n1/n2) has a Gaussian tail for small ε, which levels off for large ε."""
    share, masses = shares(n, pi, both_classes=True)
    return every_tail(root_error(share, pi), masses, lambda eps: repaired_bound(n, pi, eps / theta_norm(pi)))


@mv.proof(
    "kos.L6.root.any-constants",
    source="Lemma 6",
    hypotheses="π = ½, ε = √(n − 1) − 2, and ε ≥ 1 + (1 + C1)/C2.",
    statement=r"C_2 n \varepsilon^2 > n + C_1, \text{ so } C_1 e^{-C_2 n \varepsilon^2} < e^{-n} < 2n/2^n",
)
def root_any_constants() -> mv.Comparison:
    """The inequality by which no constants make the bound on √(n1/n2) true for all ε.

    The machine proves the inequality. The rest is a count: with probability 2n/2ⁿ one class has a single
    member, and then the error is √(n − 1) − 1.
    """
    (C1, C2), more = sp.symbols("C1 C2", positive=True), sp.Symbol("more", nonnegative=True)
    eps = 1 + (1 + C1) / C2 + more
    n = (eps + 2) ** 2 + 1
    return mv.gt(C2 * n * eps**2, n + C1)


@mv.claim(
    "kos.L6.taylor",
    source="Proof of Lemma 6",
    hypotheses="a = n1/n2 and b = π1/π2 are any positive numbers. The explicit bounds are ours.",
    statement=r"\Big|\sqrt{a} - \sqrt{b} - \frac{a - b}{2\sqrt{b}}\Big| \le \frac{(a - b)^2}{2 b^{3/2}},"
    r" \quad |\sqrt{a} - \sqrt{b}| \le \frac{|a - b|}{\sqrt{b}}",
    expected="proved",
    sharp=1.0,
    effort=0.3,
    a=some.scales(),
    b=some.scales(),
)
def taylor(a: float, b: float) -> list[mv.Comparison]:
    """The Taylor step: the error of the ratio bounds the error of its root."""
    error, root = np.sqrt(a) - np.sqrt(b), np.sqrt(b)
    return [
        mv.leq(abs(error - (a - b) / (2 * root)), (a - b) ** 2 / (2 * b * root)),
        mv.leq(abs(error), abs(a - b) / root),
    ]
