"""How fast can a Gaussian kernel change? One lemma: false, repaired and tight. See docs/tutorial.md."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv

POINT = mv.strategies.arrays(mv.strategies.size("dimension", 1, 3), -5, 5)
CASES = {"x": POINT, "y": POINT, "gamma": st.floats(0.01, 100)}


def lipschitz(constant, x, y, gamma):
    change = abs(np.exp(-gamma * x @ x) - np.exp(-gamma * y @ y))
    return mv.leq(change, constant * np.sqrt(gamma) * np.linalg.norm(x - y))


@mv.claim("gaussian", repair="Use 1 for 1/2.", **CASES)
def first_try(x, y, gamma):
    """exp(-γ|x|²) is Lipschitz with constant √γ / 2."""
    return lipschitz(1 / 2, x, y, gamma)


@mv.claim("gaussian.repaired", **CASES)
def repaired(x, y, gamma):
    """exp(-γ|x|²) is Lipschitz with constant √γ."""
    return lipschitz(1, x, y, gamma)


@mv.claim(
    "gaussian.tight",
    statement=r"|e^{-\gamma\|x\|^2} - e^{-\gamma\|y\|^2}| \le \sqrt{2\gamma/e}\,\|x - y\|",
    sharp=1,
    **CASES,
)
def tight(x, y, gamma):
    """exp(-γ|x|²) is Lipschitz with constant √(2γ/e), and with no smaller one."""
    return lipschitz(np.sqrt(2 / np.e), x, y, gamma)
