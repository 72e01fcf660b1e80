"""Lemma A.1: the error of the whole function controls the errors of its active parts.

With c(I) = (1 − ρ(I)²) κ(I) and I_0 the union of the tasks' active sets I_t,

    Σ_t |f_t|² ≥ c Σ_t Σ_{m∈I_0} |f_mt|².

The appendix defines c as max_t c(I_t). Section F proves a bound for each task on its own I_t only.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.incoherence import Incoherence, incoherence


@dataclass(frozen=True)
class Functions:
    """f_mt = bases[m] @ weights[m][:, t], in coordinates where the L2 inner product is the dot product."""

    bases: list[np.ndarray]
    weights: list[np.ndarray]
    active: list[list[int]]  # I_t

    @property
    def union(self) -> set[int]:
        return set().union(*self.active)

    def of(self, I: Collection[int]) -> Incoherence:
        return incoherence(self.bases, I)

    def whole(self, kernels: Collection[int] | None = None) -> np.ndarray:
        """The vectors f_t, or their parts in `kernels`, as columns."""
        kernels = range(len(self.bases)) if kernels is None else kernels
        return sum((self.bases[m] @ self.weights[m] for m in kernels), 0 * self.bases[0] @ self.weights[0])

    def parts(self, I: Collection[int]) -> np.ndarray:
        """Σ_{m∈I} |f_mt|² for each t."""
        return np.sum([np.sum(self.whole([m]) ** 2, axis=0) for m in I], axis=0)


@st.composite
def functions(draw: st.DrawFn, tasks: int = 3, shared: bool = False, supported: bool = False) -> Functions:
    """Up to four spaces, each of one or two vectors that may be repeated, collinear or badly scaled."""
    M, T = draw(st.integers(2, 4)), draw(st.integers(1, tasks))
    ranks = [draw(st.integers(1, 2)) for _ in range(M)]
    subsets = st.integers(1, 2**M - 1).map(lambda bits: [m for m in range(M) if bits >> m & 1])
    active = [draw(subsets)] * T if shared else [draw(subsets) for _ in range(T)]
    vectors = draw(some.factors(sum(ranks), st.integers(max(2, sum(ranks) - 1), sum(ranks))))
    vectors[~vectors.any(axis=1), 0] = 1  # κ and ρ are not defined for a space of dimension zero
    weights, kernel = draw(some.arrays((T, sum(ranks)))), np.repeat(range(M), ranks)
    for I, w in zip(active, weights):
        used = np.isin(kernel, I) | (not supported)
        w[~used] = 0
        if draw(st.booleans()):  # the hardest functions are those whose other parts cancel one part
            free = used & (kernel != draw(st.integers(0, M - 1)))
            w[free] = np.linalg.lstsq(vectors[free].T, -w[~free] @ vectors[~free])[0].round(6)
    cuts = np.cumsum(ranks)[:-1]
    return Functions(np.split(vectors.T, cuts, axis=1), np.split(weights.T, cuts), active)


def _lemma(f: Functions, constant: float) -> mv.Comparison:
    wholes, parts = np.sum(f.whole() ** 2, axis=0), f.parts(f.union)
    mv.note(**{"|f_t|², by task": wholes, "Σ |f_mt|² over I_0, by task": parts, "the constant": constant})
    return mv.geq(np.sum(wholes), constant * np.sum(parts))


def _constants(f: Functions) -> list[float]:
    """c(I_t) for each task. A witness shows what they come from, with tasks and kernels counted from 1."""
    found = [f.of(I) for I in f.active]
    mv.note(**{f"H_{m + 1}, spanned by the columns": basis for m, basis in enumerate(f.bases)})
    for t, (I, each) in enumerate(zip(f.active, found), 1):
        parts = np.array([basis @ w[:, t - 1] for basis, w in zip(f.bases, f.weights)])
        mv.note(**{f"I_{t}": [m + 1 for m in I], f"f_m{t}, one row for each m": parts})
        mv.note(**{f"κ(I_{t})": each.kappa, f"ρ(I_{t})": each.rho, f"c(I_{t})": each.constant})
    return [each.constant for each in found]


def _statement(constant: str, kernels: str = "I_0") -> str:
    return rf"\sum_t \|f_t\|^2 \ge {constant} \sum_t \sum_{{m \in {kernels}}} \|f_{{mt}}\|^2"


_HYPOTHESES = (
    "f_t = Σ_m f_mt with any f_mt in H_m. Task t has the active set I_t, and I_0 is their union. "
    "Norms are in L2: functions are written as vectors, and the norm is their length. "
    "κ(I) is the least value of |Σ f_m|² / Σ |f_m|² over m in I. ρ(I) is the largest cosine between a sum "
    "of functions inside I and a sum outside it, or 0 if none is outside. c(I) = (1 − ρ(I)²) κ(I)."
)
_REPAIR = "Use c(I_0) as κ and ρ define it for the union I_0, and assume that it is positive."
_SURVIVES = "Yes: Theorem E.5 needs only the repaired lemma, and in Theorem 6.1 all tasks share one I_t."
_SUPPORTED = functions(supported=True)
_PAIR = [np.array([[0.5], [0.5], [0.5], [sign * 0.5]]) for sign in (1, -1)]  # unit, with inner product ½


@mv.claim(
    "mtmk.A1",
    source="Lemma A.1",
    hypotheses=_HYPOTHESES,
    statement=_statement(r"\max_t c(I_t)"),
    expected="refuted",
    fault="error",
    repair=_REPAIR,
    survives=_SURVIVES,
    note="The appendix defines the constant of I_0 as this maximum. Section F proves a bound for each task "
    "with that task's own constant, and then sums over tasks.",
    rests_on=["mtmk.A1.task"],
    regression=[{"f": Functions(_PAIR, [np.array([[1.0, 1]]), np.array([[0.0, -1]])], [[0], [0, 1]])}],
    effort=10,  # the search stops at its first witness
    f=functions(),
)
def as_printed(f: Functions) -> mv.Comparison:
    """The incoherence bound, with its constant taken as the maximum over tasks."""
    return _lemma(f, max(_constants(f)))


@mv.claim(
    "mtmk.A1.min",
    source="Lemma A.1",
    hypotheses=_HYPOTHESES,
    statement=_statement(r"\min_t c(I_t)"),
    expected="refuted",
    fault="remark",
    repair=_REPAIR,
    survives=_SURVIVES,
    note="The appendix does not claim this. It shows that the fault is more than a misprint of max for min.",
    regression=[{"f": Functions(_PAIR, [np.array([[1.0, 1]]), np.array([[-1.0, -1]])], [[0], [1]])}],
    effort=10,
    f=functions(),
)
def with_minimum(f: Functions) -> mv.Comparison:
    """The incoherence bound, with its constant taken as the minimum over tasks."""
    return _lemma(f, min(_constants(f)))


_T, _DIMENSION = some.size("T", 1, 2), some.size("dimension", 1, 2)


def union(inside: np.ndarray, outside: np.ndarray, kappa: float, rho: float) -> mv.Comparison:
    f_I, f_J, parts = np.sum(inside, axis=1), np.sum(outside, axis=1), np.sum(inside**2, axis=(1, 2))
    active, others, wholes = (np.sum(f**2, axis=1) for f in (f_I, f_J, f_I + f_J))
    mv.assume(active >= kappa * parts)
    mv.assume(abs(np.sum(f_I * f_J, axis=1)) <= rho * np.sqrt(active) * np.sqrt(others))
    mv.step(mv.geq(wholes, (1 - rho**2) * active))
    return mv.geq(np.sum(wholes), (1 - rho**2) * kappa * np.sum(parts))


for _id, _title in [
    ("mtmk.A1.repaired", "with the constant of the union of the active sets"),
    ("mtmk.A1.min.repaired", "with the union's constant in place of the minimum"),
    ("mtmk.A1.supported.repaired", "with the union's constant, which serves on active kernels too"),
]:
    mv.claim(
        _id,
        title=f"The incoherence bound, {_title}.",
        source="Lemma A.1",
        hypotheses="f_t = Σ_m f_mt. Functions are written as vectors, whose length is their norm in L2. "
        "`inside` holds the f_mt with m in I_0, and `outside` the others. κ and ρ ≤ 1 are any numbers that "
        "meet, at these functions, the inequalities which define κ(I_0) and ρ(I_0). c(I_0) = (1 − ρ²) κ.",
        statement=_statement("c(I_0)"),
        note="κ(I_0) and ρ(I_0) meet those inequalities at all functions. mtmk.A1.computed computes them.",
        expected="proved",
        rests_on=["mtmk.A1.task"],
        sharp=1.0,
        inside=some.arrays((_T, st.integers(1, 2), _DIMENSION)),
        outside=some.arrays((_T, st.integers(1, 2), _DIMENSION)),
        kappa=st.floats(0, 1),
        rho=st.floats(0, 1),
    )(union)


@mv.claim(
    "mtmk.A1.computed",
    source="Lemma A.1",
    hypotheses=_HYPOTHESES,
    statement=_statement("c(I_0)"),
    rests_on=["mtmk.A1.repaired"],
    sharp=1.0,
    effort=0.25,
    f=functions(),
)
def computed(f: Functions) -> mv.Comparison:
    """The repaired bound on the spaces that refute the printed one, with κ and ρ computed from them."""
    return _lemma(f, f.of(f.union).constant)


@mv.claim(
    "mtmk.A1.task",
    source="Proof of Lemma A.1",
    hypotheses=_HYPOTHESES + " J is the complement of I.",
    statement=r"\|f\|^2 \ge \|f_I\|^2 - 2\rho\|f_I\|\|f_J\| + \|f_J\|^2 \ge (1-\rho^2)\|f_I\|^2 "
    r"\ge c(I) \sum_{m \in I} \|f_m\|^2",
    sharp=1.0,
    effort=0.25,
    f=functions(tasks=1),
)
def one_task(f: Functions) -> list[mv.Comparison]:
    """The chain of inequalities for one task."""
    I, found = f.union, f.of(f.union)
    inside, outside = mv.norm(f.whole(I)), mv.norm(f.whole() - f.whole(I))
    middle = inside**2 - 2 * found.rho * inside * outside + outside**2
    return [
        mv.geq(np.sum(f.whole() ** 2), middle),
        mv.geq(middle, (1 - found.rho**2) * inside**2),
        mv.geq(inside**2, found.kappa * np.sum(f.parts(I))),
    ]


@mv.claim(
    "mtmk.A1.own-sets",
    source="Proof of Lemma A.1",
    hypotheses=_HYPOTHESES,
    statement=_statement(r"\min_t c(I_t)", "I_t"),
    note="This is what section F proves. It is too weak for Theorem E.5, which sums over I_0 in every task.",
    rests_on=["mtmk.A1.task"],
    sharp=1.0,
    effort=0.25,
    f=functions(),
)
def own_sets(f: Functions) -> mv.Comparison:
    """The incoherence bound, with each task summed over its own active set."""
    constant = min(f.of(I).constant for I in f.active)
    return mv.geq(np.sum(f.whole() ** 2), constant * sum(f.parts(I)[t] for t, I in enumerate(f.active)))


mv.claim(
    "mtmk.A1.shared",
    title="The incoherence bound as printed, when all tasks have one active set.",
    source="Lemma A.1",
    hypotheses=_HYPOTHESES + " All I_t are equal, as in Theorem 6.1.",
    statement=_statement(r"\max_t c(I_t)"),
    rests_on=["mtmk.A1.task"],
    sharp=1.0,
    effort=0.25,
    f=functions(shared=True),
)(as_printed)


mv.claim(
    "mtmk.A1.supported",
    title="The incoherence bound as printed, when each task uses its own active kernels only.",
    source="Lemma A.1",
    hypotheses=_HYPOTHESES + " f_mt = 0 unless m is in I_t.",
    statement=_statement(r"\max_t c(I_t)"),
    expected="refuted",
    fault="error",
    repair=_REPAIR,
    survives=_SURVIVES,
    note="On these functions the lemma is true with min for max, or with κ and ρ of I_0.",
    effort=10,
    f=_SUPPORTED,
)(as_printed)


@mv.claim(
    "mtmk.A1.sharp",
    source="Lemma A.1",
    hypotheses="I = I_0, G is the L2 Gram matrix, Q = G_IJ G_JJ⁺ G_JI, and D_I is G_II's block diagonal.",
    statement=_statement(r"\lambda_{\min}(G_{II} - Q, D_I)"),
    note="The eigenvector of that eigenvalue attains it.",
    sharp=1.0,
    effort=0.25,
    f=functions(),
)
def sharp(f: Functions) -> mv.Comparison:
    """The incoherence bound, with the best possible constant."""
    return _lemma(f, f.of(f.union).sharp)
