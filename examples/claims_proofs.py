"""Claims that are proved: with no help, by a step, by a lemma, and by a cited theorem. See docs/proofs.md."""

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv

some = mv.strategies
N = some.size("n", 1, 4)
VECTOR, DESIGN = some.arrays(N, -5, 5), some.arrays((N, some.size("p", 1, 3)), -5, 5)


@mv.claim("bennett", expected="proved", u=st.floats(min_value=0))
def bennett(u):
    """Bennett's function is at least Bernstein's."""
    return mv.geq((1 + u) * np.log1p(u) - u, u**2 / (2 + 2 * u / 3))


@mv.claim("ridge", expected="proved", X=DESIGN, y=VECTOR, lam=some.scales())
def ridge(X, y, lam):
    """The ridge solution has norm at most |y| / 2√λ."""
    w = np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)
    return mv.leq(mv.norm(w), mv.norm(y) / (2 * np.sqrt(lam)))


@mv.claim("ridge.labels", expected="proved", X=DESIGN, y=some.labels(N), lam=some.scales())
def on_labels(X, y, lam):
    """On labels of ±1 and with the penalty nλ, it has norm at most 1 / 2√λ."""
    n, p = X.shape
    mv.use(ridge, X=X, y=y, lam=n * lam)
    return mv.leq(mv.norm(np.linalg.solve(X.T @ X + n * lam * np.eye(p), X.T @ y)), 1 / (2 * np.sqrt(lam)))


@mv.claim("lipschitz", expected="proved", x=VECTOR, y=VECTOR)
def lipschitz(x, y):
    """tanh, entry by entry, brings no two vectors further apart in ℓ1."""
    change = np.tanh(x) - np.tanh(y)
    mv.step(mv.leq(abs(change), abs(x - y)))
    return mv.leq(np.sum(abs(change)), np.sum(abs(x - y)))


@mv.claim("coin", expected="proved", n=st.integers(1, 200), t=st.floats(0, 0.5))
def coin(n, t):
    """The share of heads of a fair coin concentrates."""
    far = abs(np.arange(n + 1) / n - 1 / 2) >= t
    mv.cite("hoeffding", n=n, p=1 / 2, t=t, event=far)
    return mv.tail(mv.binomial_pmf(n, 1 / 2)[far].sum(), 2 * np.exp(-2 * n * t**2))


@mv.claim("small", expected="proved", x=VECTOR)
def small(x):
    """|x|₁ ≤ 2|x|₂ for the sizes that are drawn, and for no larger one."""
    return mv.leq(np.linalg.norm(x, 1), 2 * np.linalg.norm(x))
