"""Theorem S.1: the modified empirical risk is close to the risk, uniformly over H_τ × I_τ."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.kos.models.setting import (
    ANY_LAW,
    PRIORS,
    RADII,
    ScoredSample,
    every_tail,
    radius,
    shares,
    tail_at,
    theta,
)

EVENT = r"P\left(\sup_{f,\beta} \{R - \tilde R_{emp}\} > \varepsilon\right) \le "
MODEL: dict[str, Any] = {"pi": PRIORS, "tau": RADII, "effort": 0.3}
ON_MODEL = "The linear kernel with x = ±1 by class. The supremum and the tail are exact."


def corner_risks(pi: float, tau: float, share: Any) -> np.ndarray:
    """R̃_emp for each n1/n (rows), at the four corners of H_τ × I_τ (columns).

    In this model the difference of two risks is bilinear in f and β, so its supremum lies at a corner.
    """
    sample, B = ScoredSample.on_two_points(pi, np.array([1, -1]), share), radius(pi, tau)
    return np.hstack([sample.modified_risk(f, beta) for f in (-tau, tau) for beta in (-B, B)])


def uniform_gap(n: int, pi: float, tau: float) -> tuple[np.ndarray, np.ndarray]:
    """The values of sup {R − R̃_emp}, and their probabilities."""
    share, masses = shares(n, pi)
    return np.max(corner_risks(pi, tau, pi) - corner_risks(pi, tau, share), axis=1), masses


def explicit_bound(n: Any, B: float, eps: float) -> float:
    return np.exp(-(np.maximum(np.sqrt(n) * eps / B**2 - 3, 0) ** 2) / 8)


def printed_bound(n: Any, B: float, eps: float) -> float:
    """The printed bound at its smallest, with C2 = 0."""
    return 2 * (1 + 2 * B / eps) * np.exp(-n * eps**2 / (128 * B**4))


@mv.claim(
    "kos.S1",
    source="Theorem S.1",
    hypotheses=ON_MODEL,
    statement=EVENT + r"e^{-(\sqrt{n}\,\varepsilon/B^2 - 3)_+^2/8}",
    rests_on=["kos.S1.symmetrisation", "kos.L4", "kos.L5"],
    bites=mv.Bites(lambda n: explicit_bound(n, 2, 0.1), "B = 2, ε = 0.1"),
    n=ANY_LAW["n"],
    **MODEL,
)
def explicit(n: int, pi: float, tau: float) -> mv.Comparison:
    """Theorem S.1, with explicit constants in place of the covering number."""
    return every_tail(*uniform_gap(n, pi, tau), lambda eps: explicit_bound(n, radius(pi, tau), eps))


@mv.claim(
    "kos.S1.printed",
    weak="On this model the bound is so loose that, at n ≤ 200, it also passes with n^1.5 for n.",
    source="Theorem S.1",
    hypotheses=ON_MODEL,
    statement=EVENT + r"2 (1 + 2B/\varepsilon)\, e^{-n\varepsilon^2/(128 B^4)}",
    bites=mv.Bites(lambda n: printed_bound(n, 2, 0.1), "B = 2, ε = 0.1"),
    n=ANY_LAW["n"],
    **MODEL,
)
def printed(n: int, pi: float, tau: float) -> mv.Comparison:
    """Theorem S.1 as printed, with its unspecified constant at the least favourable value C2 = 0."""
    gaps, masses = uniform_gap(n, pi, tau)
    return every_tail(gaps[gaps > 0], masses[gaps > 0], lambda eps: printed_bound(n, radius(pi, tau), eps))


SYMMETRISED: dict[str, Any] = MODEL | {
    "effort": 0.5,
    "source": "Proof of Theorem S.1",
    "statement": EVENT
    + r"2 P\left(\sup_{f,\beta} \{\tilde R'_{emp} - \tilde R_{emp}\} > \varepsilon/2\right)",
    "n": st.integers(1, 12),
    "stretch": some.scales(1, 100),
}


def symmetrised(n: int, pi: float, tau: float, eps: float) -> mv.Comparison:
    share, masses = shares(n, pi)
    risks, gaps = corner_risks(pi, tau, share), uniform_gap(n, pi, tau)[0]
    single, between = tail_at(eps, gaps, masses), np.max(risks[:, None] - risks, axis=2)
    mv.vacuous(single == 0)
    mv.note(**{"ε": eps, "θ*": list(theta(pi)), "B": radius(pi, tau), "P(n1 = 0), P(n1 = 1), ...": masses})
    mv.note(**{"R̃_emp by n1 (rows), at (f, β) = (−τ, −B), (−τ, B), (τ, −B), (τ, B)": risks})
    mv.note(**{"sup {R − R̃_emp}, by n1": gaps, "sup {R̃'_emp − R̃_emp}, by n1' (rows) and n1": between})
    return mv.tail(single, 2 * tail_at(eps / 2, between, np.outer(masses, masses)))


@mv.claim(
    "kos.S1.symmetrisation",
    hypotheses=f"nε² = 2 · stretch ≥ 2. {ON_MODEL}",
    expected="refuted",
    fault="error",
    repair="Ask for nε² ≥ 32B⁴. The condition nε² ≥ 2 is for losses in [0, 1], and these reach 4B².",
    survives="Yes: for nε² < 32B⁴ the bound of Theorem S.1 is above 1.",
    rests_on=["kos.S3.range"],
    regression=[{"n": 1, "pi": 0.2, "tau": 1.0, "stretch": 1.0}],
    **SYMMETRISED,
)
def symmetrisation(n: int, pi: float, tau: float, stretch: float) -> mv.Comparison:
    """The symmetrisation step holds once nε² ≥ 2."""
    return symmetrised(n, pi, tau, np.sqrt(2 * stretch / n))


@mv.claim(
    "kos.S1.symmetrisation.repaired", hypotheses=f"nε² = 32B⁴ · stretch ≥ 32B⁴. {ON_MODEL}", **SYMMETRISED
)
def symmetrisation_repaired(n: int, pi: float, tau: float, stretch: float) -> mv.Comparison:
    """The symmetrisation step holds once nε² ≥ 32B⁴."""
    return symmetrised(n, pi, tau, np.sqrt(32 * radius(pi, tau) ** 4 * stretch / n))
