"""One true claim for each way of checking: search, proof, certified fit, exact tail and simulation."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import mtmk_verify as mv

some = mv.strategies
N = some.size("n", 1, 4)


@mv.claim("ridge", K=some.psd_matrices(N), y=some.labels(N), lam=some.scales(), sharp=1)
def ridge(K, y, lam):
    """The squared RKHS norm of kernel ridge regression is at most |y|² / 4λ."""
    alpha = mv.linsolve(K + lam * np.eye(len(y)), y)
    return mv.leq(alpha @ K @ alpha, y @ y / (4 * lam))


@mv.proof("ridge.scalar", fixed="n = 1")
def ridge_scalar():
    """The same bound for one eigenvalue."""
    mu, lam = sp.symbols("mu lambda", positive=True)
    return mv.leq(mu / (mu + lam) ** 2, 1 / (4 * lam))


@mv.in_floats
def least_objective(tasks, lam):
    """The objective at the solver's answer, and how far above the minimum that can be."""
    solution = mv.solve(mv.Problem(tasks.grams, tasks.labels), mv.Penalty(lambda3=lam), tol=1e-9)
    return solution.certificate.primal, abs(solution.certificate.gap) + 1e-12


@mv.claim("fit", tasks=some.problems(), lam=some.scales(0.01, 100), effort=0.1)
def fit(tasks, lam):
    """The minimum of the MTMK objective is at most its value at zero, T log 2."""
    return mv.leq(mv.within(*least_objective(tasks, lam)), len(tasks.labels) * np.log(2))


@mv.claim(
    "hoeffding",
    n=st.integers(1, 200),
    eps=st.floats(0, 0.5),
    bites=mv.Bites(lambda n: 2 * np.exp(-2 * n * 0.05**2), "ε = 0.05"),
)
def hoeffding(n, eps):
    """Hoeffding's inequality for a fair coin, from the exact tail."""
    far = abs(np.arange(n + 1) / n - 1 / 2) >= eps
    return mv.tail(mv.binomial_pmf(n, 1 / 2)[far].sum(), 2 * np.exp(-2 * n * eps**2))


@mv.claim("maximum", m=st.integers(1, 20), t=st.floats(0, 4), effort=0.05)
def maximum(m, t):
    """The union bound for the largest of m Gaussians, by simulation."""

    def exceeds(rng, trials):
        return rng.normal(size=(trials, m)).max(axis=1) > t

    return mv.simulate(exceeds, 5000, m * np.exp(-(t**2) / 2) / 2)
