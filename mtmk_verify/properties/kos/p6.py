"""Section S1: the projection formula (6)."""

import sympy as sp

import mtmk_verify as mv


@mv.proof(
    "kos.P6",
    source="Formula (6)",
    fixed="n = 4",
    hypotheses="Any kernel, and f̂ = Σ α_i (Φ(x_i) − Φ̄).",
    statement=r"\langle \Phi(x) - \bar\Phi, \hat f \rangle = (K(X,x)^\top - n^{-1} 1^\top K) C \hat\alpha",
)
def projection(n: int = 4) -> mv.Comparison:
    """The projection formula (6).

    Vectors are written in the basis Φ(x_1), ..., Φ(x_n), Φ(x), whose Gram matrix is symbolic.
    """
    gram = sp.Matrix(n + 1, n + 1, lambda i, j: sp.Symbol(f"k{min(i, j)}{max(i, j)}", real=True))
    alpha, phi = sp.Matrix(sp.symbols(f"alpha:{n}", real=True)), sp.eye(n + 1)
    mean = phi[:, :n] * sp.ones(n, 1) / n
    f = (phi[:, :n] - mean * sp.ones(1, n)) * alpha
    K, C = gram[:n, :n], sp.eye(n) - sp.ones(n) / n
    return mv.eq((phi[:, n] - mean).T * gram * f, (gram[n, :n] - sp.ones(1, n) * K / n) * C * alpha)
