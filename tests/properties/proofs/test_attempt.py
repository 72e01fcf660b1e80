"""True lemmas are proved, and their false twins and other traps are not."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties import ledger
from mtmk_verify.properties.proofs import attempt, theorems
from mtmk_verify.properties.proofs.attempt import prove
from mtmk_verify.properties.proofs.logic import z3_process
from mtmk_verify.properties.proofs.tracing.paths import SizePlan

ROOT = Path(__file__).parents[3]
LEMMAS = runpy.run_path(str(ROOT / "benchmarks" / "lemmas.py"))
UNPROVED, SLOW = (
    {"power-subadditive", "prox", "weyl"},
    {"submultiplicative", "projection", "nesbitt", "smoother"},
)
some, F, norm = mv.strategies, st.floats, np.linalg.norm
N = some.size("n", 1, 4)
V, THIRD = some.arrays(N), 1 / 3


def claim(body, **strategies):
    return mv.claim("test", **strategies)(body)


@pytest.mark.parametrize("name", sorted(set(LEMMAS["TRUE"]) - UNPROVED))
def test_an_everyday_lemma_is_proved_for_every_size(name):
    lemma = LEMMAS["TRUE"][name]
    found = prove(lemma)
    assert found.proved, found.failure
    assert found.steps and found.every_size == (name in LEMMAS["SIZED"])


@pytest.mark.parametrize("name", sorted(set(LEMMAS["FALSE"]) - UNPROVED - SLOW))
def test_its_false_twin_is_not(name, brief):
    assert not prove(LEMMAS["FALSE"][name]).proved


def viewed(x):
    y = np.asarray(x)
    y -= x.mean()
    return mv.leq(x.sum(), x.sum() - y.sum() - 1e-30 * (x @ x > 100))


def caught(x):
    try:
        y = math.gamma(x)
    except TypeError:
        y = 0
    return mv.leq(y, 0)


def truncated(x):
    a = np.zeros(2, int)
    a[0] = x
    return mv.eq(a[0], x)


def changed_later(x):
    y = x.copy()
    first = mv.leq(y, -2)
    y -= 5
    return first


def circular(x):
    mv.assume(np.sqrt(x) >= 0)
    return mv.geq(x, 0)


def false_step(x):
    mv.step(mv.leq(x, 0))
    return mv.leq(x, 0.5)


def empty(x):
    mv.assume(x > 2)
    return mv.leq(1, 0)


TRAPS = {
    "dip": claim(lambda x: mv.geq((x * x - 2) ** 2, 1e-40), x=F(0, 2)),
    "bump": claim(lambda x: mv.leq(np.exp(-1e24 * (x - np.log(3)) ** 2), 0.5), x=F(0, 2)),
    "pole": claim(lambda x: mv.geq(1 / (x * x - 2) ** 2, 0), x=F(0, 2)),
    "cancelled pole": claim(lambda x: mv.eq((x - 0.3) / (x - 0.3), 1), x=F(0, 1)),
    "tangent": claim(lambda x: mv.geq(np.tan(x) ** 2, 0), x=F(0, 2)),
    "tie": claim(lambda x: mv.gt(np.exp(x - 0.37), x + 0.63), x=F(0, 1)),
    "tie of vectors": claim(lambda x, y: mv.lt(x @ y, norm(x) * norm(y) + norm(x - y)), x=V, y=V),
    "zero vector": claim(lambda x: mv.leq(norm(x / norm(x)), 1), x=V),
    "singular": claim(lambda K, y: mv.geq(y @ np.linalg.solve(K, y), 0), K=some.psd_matrices(N), y=V),
    "far out": claim(lambda x: mv.leq(np.log(x), 800), x=F(min_value=1)),
    "rounded global": claim(lambda x: mv.lt(3 * THIRD, 1 + x), x=F(0, 1)),
    "rounded end": claim(lambda x: mv.gt(np.sin(x), 0), x=F(1, math.pi)),
    "sizes that differ": claim(
        lambda x, y: mv.leq(x.sum(), len(y)), x=V, y=some.arrays(some.size("m", 1, 4))
    ),
    "empty list": claim(lambda x: mv.gt(sum(x), 0), x=st.lists(F(1, 2), max_size=3)),
    "doubled list": claim(lambda x: mv.eq(len(x + x), len(x)), x=st.lists(F(1, 2), min_size=1, max_size=3)),
    "order of eigenvalues": claim(
        lambda K: mv.eq(np.linalg.eigvalsh(-K), -np.linalg.eigvalsh(K)), K=some.psd_matrices(N)
    ),
    "commuting": claim(lambda A, B: mv.eq(A @ B, B @ A), A=some.psd_matrices(N), B=some.psd_matrices(N)),
    "random": claim(lambda x: mv.leq(np.random.default_rng().integers(10**9), 10**9 - 2), x=F(0, 1)),
    "view": claim(viewed, x=V),
    "exception": claim(caught, x=F(1, 2)),
    "whole numbers": claim(truncated, x=F(0, 1)),
    "changed later": claim(changed_later, x=V),
    "circular": claim(circular, x=F(-1, 1)),
    "false step": claim(false_step, x=F(0, 1)),
    "no case": claim(empty, x=F(0, 1)),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_is_not_proved(name, brief):
    found = prove(TRAPS[name])
    assert not found.proved and found.failure


def test_a_bound_for_small_sizes_does_not_get_every_size():
    def capped(x):
        mv.assume(len(x) <= 4)
        return mv.leq(norm(x, 1), 2 * norm(x))

    for body in lambda x: mv.leq(norm(x, 1), 2 * norm(x)), capped, lambda x: mv.leq(sum(v for v in x), 4):
        found = prove(claim(body, x=V))
        assert found.proved and not found.every_size
    assert not prove(
        claim(lambda x: mv.leq(norm(x, 1), 2 * norm(x)), x=some.arrays(some.size("n", 1, 5)))
    ).proved


def test_a_dip_that_no_search_finds_is_refuted_and_a_pole_is_named():
    dip = claim(lambda x: mv.leq(1 / (1e-20 + (x - 0.3718281) ** 2) ** 4 * 1e-80, 0.99), x=F(0, 1))
    assert mv.check(dip, examples=50).verdict == "refuted"
    assert "x = 0.3" in prove(TRAPS["cancelled pole"]).failure


def test_strategies_keep_their_meaning():
    @st.composite
    def ordered(draw):
        low = draw(F(0, 1))
        return low, draw(F(low, 2))

    pair = st.integers(1, 5).flatmap(lambda n: st.tuples(some.arrays(n), some.arrays(n)))
    assert prove(claim(lambda p: mv.leq(p[0], p[1]), p=ordered())).proved
    assert not prove(claim(lambda p: mv.lt(p[0], p[1]), p=ordered())).proved
    assert prove(claim(lambda p: mv.leq(p[0] @ p[1], len(p[0])), p=pair)).every_size
    assert prove(
        claim(lambda x: mv.gt(x, 0), x=F(0, 1, exclude_min=True) | F(-9, 9).filter(lambda x: x > 3))
    ).proved
    assert prove(claim(lambda n: mv.geq(n * n, n), n=st.integers())).proved
    assert prove(
        claim(lambda x, k: mv.leq(sum(x**i for i in range(k)), k), x=F(0, 1), k=st.integers(1, 6))
    ).proved


@mv.claim("small", x=some.arrays(N, 0, 1), y=some.arrays(N, 0, 1))
def small(x, y):
    mv.assume(x <= y)
    return mv.leq(x.sum(), len(y))


@pytest.mark.parametrize(("scale", "other", "proved"), [(1, 1, True), (2, 2, False), (1, 0, False)])
def test_a_lemma_is_used_only_within_its_domain_and_hypotheses(scale, other, proved, brief):
    def body(x):
        mv.use(small, x=scale * x, y=other * x)
        return mv.leq(scale * x.sum(), len(x))

    found = prove(claim(body, x=some.arrays(N, 0, 1)))
    assert found.proved == proved and ("the claim small" in found.trusts) == proved


def test_a_false_lemma_cannot_be_used(brief):
    wrong = claim(lambda x: mv.leq(x, 0.5), x=F(0, 1))

    def body(x):
        mv.use(wrong, x=x)
        return mv.leq(x, 0.5)

    assert "is not proved" in prove(claim(body, x=F(0, 1))).failure


@pytest.mark.parametrize(("share", "proved"), [(1, True), (0.5, False)])
def test_a_cited_theorem_is_named_and_its_hypotheses_are_checked(share, proved, brief):
    def body(n, p, t):
        far = abs(np.arange(n + 1) / n - p) >= share * t
        mv.cite("hoeffding", n=n, p=p, t=t, event=far)
        return mv.tail(mv.binomial_pmf(n, p)[far].sum(), 2 * np.exp(-2 * n * t**2))

    found = prove(claim(body, n=st.integers(1, 300), p=F(0, 1), t=F(0, 1)))
    assert found.proved == proved and ("Hoeffding's inequality" in found.trusts) == proved


@pytest.mark.parametrize("name", theorems.THEOREMS)
def test_the_theorems_that_may_be_cited_survive_a_search(name):
    def tail(n, p, t):
        return body(n, p, t, abs(np.arange(n + 1) / n - p) >= t)

    def pinsker(p, q):
        return body(*(np.append(x, 64 - x.sum()) / 64 for x in (np.array(p), np.array(q))))

    body, counts = theorems.THEOREMS[name].body, st.lists(st.integers(1, 31), min_size=2, max_size=2)
    searched = {
        "holder": claim(body, x=V, y=V, p=F(1.1, 5)) if name == "holder" else None,
        "pinsker": claim(pinsker, p=counts, q=counts),
    }.get(name) or claim(tail, n=st.integers(1, 40), p=F(0, 1), t=F(0.01, 1))
    assert mv.check(mv.claim("theorem", effort=0.1, **searched.strategies)(searched)).verdict == "holds"


@pytest.mark.parametrize(
    "id", ["mtmk.A1.repaired", "mtmk.G4", "mtmk.E5.events", "kos.L1", "kos.L2", "kos.L3", "kos.L3.kappa"]
)
def test_the_main_lemmas_are_proved_for_every_size(id):
    assert prove(ledger.find(id).claim).every_size


@pytest.mark.parametrize("id", ["mtmk.G4", "kos.L2", "kos.L3", "kos.L3.kappa"])
def test_their_proofs_need_only_the_signs_of_their_ranges(id):
    assert attempt._Run(ledger.find(id).claim, SizePlan(loose=True), ()).attempt().every_size


def test_a_proof_does_not_depend_on_earlier_ones_or_on_a_crash_of_z3():
    first = prove(LEMMAS["TRUE"]["triangle"])
    prove(LEMMAS["TRUE"]["cosh"])
    assert z3_process.ask("(not a script", "smt", 1000) == z3_process.UNKNOWN
    assert prove(LEMMAS["TRUE"]["triangle"]) == first
