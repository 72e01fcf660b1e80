"""SymPy's answers in general position are not trusted."""

import pytest
import sympy as sp
from sympy import Integral, Matrix, Sum, oo

import mtmk_verify as mv
from mtmk_verify.properties.proofs.attempt import prove

x, a, b, c, d = sp.symbols("x a b c d", real=True)
k, n, p, z = (
    sp.Symbol("k", integer=True),
    sp.Symbol("n", integer=True, positive=True),
    sp.Symbol("p", positive=True),
    sp.Symbol("z"),
)


def with_hypothesis():
    mv.assume(a > b)
    return mv.gt(1 / (a - b), 0)


TRUE = {
    "hypothesis": with_hypothesis,
    "three squares": lambda: mv.geq(a**2 + b**2 + c**2, a * b + b * c + c * a),
    "sum": lambda: mv.eq(Sum(k, (k, 1, n)), n * (n + 1) / 2),
    "empty sum": lambda: mv.geq(Sum(k**2, (k, 5, n)), 0),
    "series": lambda: mv.eq(Sum(2**-k, (k, 0, oo)), 2),
    "integral": lambda: mv.eq(sp.integrate(x**2, (x, 0, a)), a**3 / 3),
    "gaussian": lambda: mv.eq(Integral(sp.exp(-(x**2)), (x, -oo, oo)), sp.sqrt(sp.pi)),
    "limit": lambda: mv.eq(sp.limit(sp.sin(a * x) / x, x, 0), a),
    "inverse": lambda: mv.eq((M := Matrix([[1 + p, 1], [1, 1 + p]])) * M.inv(), sp.eye(2)),
    "trigonometry": lambda: mv.eq(sp.sin(2 * x), 2 * sp.sin(x) * sp.cos(x)),
    "complex identity": lambda: mv.eq((z + 1) ** 2, z**2 + 2 * z + 1),
    "harmonic": lambda: mv.eq(sp.harmonic(n + 1) - sp.harmonic(n), 1 / (n + 1)),
}
FALSE = {
    "pole": lambda: mv.leq(Integral(1 / (x - 1 / (n + 1)) ** 2, (x, 0, 1)), 0),
    "area": lambda: mv.leq(Integral(abs(sp.sin(x)), (x, 0, 4 * sp.pi)), 4),
    "special value": lambda: mv.eq(a * sp.integrate(sp.exp(a * x), (x, 0, 1)) / (sp.exp(a) - 1), 1),
    "reversed sum": lambda: mv.eq(sp.summation(k, (k, 5, n)), n * (n + 1) / 2 - 10),
    "divergent": lambda: mv.eq(Sum(p**k, (k, 0, oo)) * (1 - p), 1),
    "rank": lambda: mv.eq(Matrix([[a, b], [c, d]]).rank(), 2),
    "singular": lambda: mv.eq((M := Matrix([[a, b], [c, d]])) * M.inv(), sp.eye(2)),
    "cancelled": lambda: mv.eq(x / x, 1),
    "root": lambda: mv.eq(sp.sqrt(x) ** 2, x),
    "branch": lambda: mv.eq(1 if a == b else 0, 0),
    "complex": lambda: mv.eq(sp.Abs(z) ** 2, z**2),
    "solve": lambda: mv.eq(len(sp.solve(a * x - 1, x)), 1),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_statement_is_proved_and_searched(name):
    result = mv.check(mv.proof(name)(TRUE[name]), examples=10)
    assert result.verdict == "proved", (result.reason, result.proof)


@pytest.mark.parametrize("name", FALSE)
def test_a_false_or_undefined_one_is_not_proved(name, brief):
    assert not prove(mv.proof(name)(FALSE[name])).proved


@pytest.mark.parametrize("name", ["area", "reversed sum", "rank", "complex"])
def test_the_search_does_not_share_sympy_s_answer(name):
    assert mv.check(mv.proof(name)(FALSE[name]), examples=200).verdict == "refuted"


def test_the_point_where_it_is_undefined_is_named():
    result = mv.check(mv.proof("undefined")(lambda: mv.eq((x - 7) / (x - 7), 1)), examples=10)
    assert result.verdict == "inconclusive" and "x = 7" in result.reason


def test_an_order_on_a_complex_symbol_is_refused_with_the_remedy():
    assert "real=True" in mv.check(mv.proof("complex")(lambda: mv.geq(z**2, 0))).reason
