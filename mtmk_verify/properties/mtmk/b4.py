"""(B.4): the closed-form step of one block for λ1 = 0.

The gradient of the likelihood is W u for some u, so u stands for W⁻¹∇ℓ and W may be singular.
The appendix says "maximized" for these steps; minimised is meant.
"""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some


@dataclass(frozen=True)
class Block:
    factor: np.ndarray  # W = factor factor'
    gamma: np.ndarray
    u: np.ndarray
    h: float
    lambda2: float
    lambda3: float

    def model(self, d: np.ndarray) -> float:
        """M_m(d)."""
        W, norm = self.factor @ self.factor.T, mv.norm(self.factor.T @ (self.gamma + d))
        return -d @ W @ self.u + self.h / 2 * d @ W @ d + self.lambda2 * norm + self.lambda3 * norm**2

    @property
    def radicand(self) -> float:
        """∇ℓ'W⁻¹∇ℓ + 2hγ'∇ℓ + h²γ'Wγ, whose root is compared with λ2."""
        W, u, gamma, h = self.factor @ self.factor.T, self.u, self.gamma, self.h
        return u @ W @ u + 2 * h * gamma @ W @ u + h**2 * gamma @ W @ gamma


_N = some.size("n", 1, 3)
_VECTORS = some.arrays(_N)
_WEIGHTS = st.just(0.0) | some.scales(1e-2, 1e2)
BLOCKS = st.builds(Block, some.factors(_N), _VECTORS, _VECTORS, some.scales(1e-2, 1e2), _WEIGHTS, _WEIGHTS)
MOVES = st.builds(np.multiply, _VECTORS, some.scales(1e-4, 10))  # short ones test the slope at the step
_BELOW = (
    "λ1 = 0, and the root in (B.4) is at most λ2. e is any vector. "
    "M_m(d) = −d'∇ℓ + (h/2) d'Wd + λ2 |γ + d| + λ3 |γ + d|², where |t|² = t'Wt."
)


@mv.claim(
    "mtmk.B4",
    source="Equation (B.4)",
    hypotheses="λ1 = 0, ∇ℓ = Wu, v = u + hγ, and √(v'Wv) > λ2. e is any vector.",
    statement=r"M_m(d) \le M_m(d + e), \quad d = \frac{1}{h + 2\lambda_3} \Big(v - "
    r"\frac{\lambda_2 v}{\sqrt{v^T W v}}\Big) - \gamma",
    note="It needs no inverse of W, and holds for singular W.",
    rests_on=["mtmk.B3", "mtmk.B3.square"],
    effort=0.6,
    block=BLOCKS,
    move=MOVES,
)
def above(block: Block, move: np.ndarray) -> mv.Comparison:
    """Above the threshold, the closed-form step minimises the block's model."""
    mv.assume(block.radicand > block.lambda2**2)
    v = block.u + block.h * block.gamma
    d = (v - block.lambda2 * v / np.sqrt(block.radicand)) / (block.h + 2 * block.lambda3) - block.gamma
    return mv.leq(block.model(d), block.model(d + move))


@mv.claim(
    "mtmk.B4.zero",
    source="The sentence after (B.4)",
    hypotheses=_BELOW,
    statement=r"M_m(\gamma) \le M_m(\gamma + e)",
    expected="refuted",
    fault="misprint",
    repair="Take d = −γ, which sets the block to zero.",
    extraction=True,
    survives="Yes: the theorems are about the minimiser, however it is computed.",
    rests_on=["mtmk.B3.square"],
    regression=[
        {"block": Block(np.eye(1), np.ones(1), np.zeros(1), 1.0, 2.0, 0.0), "move": np.array([-2.0])}
    ],
    block=BLOCKS,
    move=MOVES,
)
def below(block: Block, move: np.ndarray) -> mv.Comparison:
    """Below the threshold, d = γ minimises the block's model."""
    mv.assume(block.radicand <= block.lambda2**2)
    W = block.factor @ block.factor.T
    mv.note(**{"W": W, "∇ℓ": W @ block.u, "the root in (B.4), squared": block.radicand, "e": move})
    return mv.leq(block.model(block.gamma), block.model(block.gamma + move))


@mv.claim(
    "mtmk.B4.zero.repaired",
    source="The sentence after (B.4)",
    hypotheses=_BELOW,
    statement=r"M_m(-\gamma) \le M_m(-\gamma + e)",
    expected="proved",
    rests_on=["mtmk.B3.square"],
    effort=0.6,
    block=BLOCKS,
    move=MOVES,
)
def below_repaired(block: Block, move: np.ndarray) -> mv.Comparison:
    """Below the threshold, d = −γ minimises the block's model."""
    mv.assume(block.radicand <= block.lambda2**2)
    F, v = block.factor, block.u + block.h * block.gamma
    mv.step(mv.leq((F.T @ v) @ (F.T @ move), block.lambda2 * mv.norm(F.T @ move)))
    return mv.leq(block.model(-block.gamma), block.model(move - block.gamma))
