"""What SymPy simplifies away, as it builds an expression, still counts."""

import operator

import numpy as np
import pytest
import sympy as sp
from sympy import Integral, Limit, Matrix, Piecewise, Sum, oo

import mtmk_verify as mv
from mtmk_verify.properties.proofs.attempt import prove

x, y = sp.symbols("x y", real=True)
j, k = sp.symbols("j k", integer=True)
p, u = sp.Symbol("p", positive=True), sp.Symbol("u", nonnegative=True)
m, n = sp.symbols("m n", integer=True, positive=True)
A, B = sp.symbols("A B", commutative=False)
RECIPROCAL, OUT_OF_RANGE = 1 / x, Integral(sp.sqrt(p**2), (p, -1, 1))


def substituted_past_a_hypothesis():
    mv.assume(x > 1)
    return mv.eq(((x - 1) / (x - 1)).subs(x, 1), 1)


def hidden_branch():
    try:
        return mv.eq(1 if x > 0 else 0, 0)
    except TypeError:
        return mv.eq(0, 0)


UNPROVED = {
    "hidden branch": hidden_branch,
    "cases in an integral": lambda: mv.eq(Integral(Piecewise((x, x > 0), (-x, True)), (x, -1, 1)), 0),
    "abs in an integral": lambda: mv.eq(sp.integrate(sp.Abs(x), (x, -1, 1)), 0),
    "inner range turns": lambda: mv.eq(Sum(Sum(1, (j, 3, k)), (k, 0, n)), (n + 1) * (n - 4) / 2),
    "gamma in a limit": lambda: mv.eq(Limit(sp.gamma(p) / p, p, oo), 0),
    "captured index": lambda: mv.eq(Sum(Sum(k, (j, 0, 1)), (k, j, j)), 1),
    "root in an integral": lambda: mv.eq(Integral(sp.sqrt(x) ** 2, (x, -1, 1)), 0),
    "root in a limit": lambda: mv.eq(Limit(sp.sqrt(x) ** 2, x, -1), -1),
    "divisor in a limit": lambda: mv.eq(Limit(1 / (1 + 1 / (x * y)), x, 0), 0),
    "divisor in a long sum": lambda: mv.eq(Sum(k * k / k, (k, -n, n)), 0),
    "base of a logarithm": lambda: mv.eq(p * sp.log(p, p), p),
    "Pow": lambda: mv.eq(x**2 * sp.Pow(x, -1), x),
    "root of order zero": lambda: mv.eq(sp.root(p, x) ** x, p),
    "negative base": lambda: mv.eq((-1) ** x * (-1) ** -x, 1),
    "cot": lambda: mv.eq(sp.cot(x) - sp.cot(x), 0),
    "Mod": lambda: mv.eq(sp.Mod(x, x), 0),
    "gamma": lambda: mv.eq(sp.gamma(x) - sp.gamma(x), 0),
    "unknown function": lambda: mv.eq(sp.zeta(x) - sp.zeta(x), 0),
    "missing case": lambda: mv.eq(0 * Piecewise((1, x > 0)), 0),
    "derivative of a root": lambda: mv.eq(2 * u * sp.diff(sp.sqrt(u), u), sp.sqrt(u)),
    "string": lambda: mv.eq(sp.sympify("t / t"), 1),
    "global": lambda: mv.eq(RECIPROCAL * x, 1),
    "applyfunc": lambda: mv.eq(Matrix([x]).applyfunc(sp.sqrt)[0] ** 2, x),
    "map": lambda: mv.eq(sp.exp(*map(sp.log, [x])), x),
    "operator": lambda: mv.eq(operator.truediv(x, x), 1),
    "pow": lambda: mv.eq(pow(x, -1) * x, 1),
    "NumPy's divide": lambda: mv.eq(np.divide(x, x), 1),
    "Float": lambda: mv.eq(sp.sign(sp.Float(1) + 1e-30 - 1), 0),
    "partial fractions": lambda: mv.eq(0 * sp.apart(1 / ((p + 1) * (p + u)), p), 0),
    "subs past a hypothesis": substituted_past_a_hypothesis,
}
# The search would share these faults. With each is a part of its remedy.
REFUSED = {
    "positive variable": (lambda: mv.eq(Integral(sp.sqrt(p**2), (p, -1, 1)), 0), "only real=True"),
    "whole variable": (lambda: mv.eq(Integral(sp.sin(sp.pi * k) ** 2, (k, 0, 1)), 0), "only real=True"),
    "positive index": (lambda: mv.eq(Sum(sp.sign(m), (m, 0, 2)), 3), "only integer=True"),
    "side of a limit": (lambda: mv.eq(sp.limit(abs(p) / p, p, 0, "-"), 1), "only real=True"),
    "global integral": (lambda: mv.eq(OUT_OF_RANGE, 0), "only real=True"),
    "derivative by an integer": (lambda: mv.eq(sp.diff(sp.sin(sp.pi * k), k), 0), "only real=True"),
    "subs": (lambda: mv.eq(sp.sqrt(p**2).subs(p, y), y), "in place of subs"),
    "subs of a fraction": (lambda: mv.eq(sp.sin(sp.pi * k).subs({k: 1 / 2}), 0), "in place of subs"),
    "subs captures": (lambda: mv.eq(Sum(j, (k, 0, 2)).subs(j, k), 3), "a new symbol"),
    "bound and free": (lambda: mv.eq(x / x + Integral(2 * x, (x, 0, 1)) + x, 2 + x), "of its own"),
    "bound and cancelled": (lambda: mv.eq(x / x + Integral(2 * x, (x, 1, 2)), 4), "of its own"),
    "undefined term": (lambda: mv.eq(Sum(k * k / k, (k, 0, 3)), 6), "k = 0"),
    "equal lists": (lambda: mv.eq(1 if [x] == [y] else 0, 0), "mv.eq"),
    "is": (lambda: mv.eq(1 if (x > 0) is sp.true else 0, 0), "Piecewise"),
    "product": (lambda: mv.eq(A * B, B * A), "Matrix"),
    "series cancels": (lambda: mv.eq((S := Sum(2**k, (k, 0, oo))) + y - S, y), "cancels"),
    "integral cancels": (lambda: mv.eq(0 * Integral(1 / p, (p, 0, 1)), 0), "cancels"),
    "limit cancels": (lambda: mv.eq(sum(s * Limit(sp.sin(x), x, oo) for s in (1, -1)), 0), "cancels"),
    "cancels in subs": (lambda: mv.eq((y * Sum(2**k, (k, 0, oo))).subs(y, 0), 0), "cancels"),
    "infinite product": (lambda: mv.eq(sp.Product(2**-k, (k, 0, oo)), 2), "logarithms"),
    "divergent series": (lambda: mv.eq(Sum(2**k, (k, 0, oo)), -1), ""),
    "oscillating series": (lambda: mv.eq(Sum((-1) ** k, (k, 0, oo)), 1 / 2), ""),
}
PROVED = {
    "positive variable": lambda: mv.eq(Integral(sp.exp(-p), (p, 0, oo)), 1),
    "divisor in its range": lambda: mv.eq(Integral(1 / x, (x, 1, 2)), sp.log(2)),
    "one case": lambda: mv.eq(Integral(Piecewise((x, x > 0), (0, True)), (x, 1, 3)), 4),
    "triangle": lambda: mv.eq(Integral(1, (y, 0, x), (x, 0, 1)), 1 / 2),
    "nested sums": lambda: mv.eq(Sum(Sum(k, (j, 0, 1)), (k, j, j)), 2 * j),
    "binomials": lambda: mv.eq(Sum(sp.binomial(3, k), (k, 0, 3)), 8),
    "telescope": lambda: mv.eq(Sum(1 / (k * (k + 1)), (k, 1, n)), n / (n + 1)),
    "isolated zero": lambda: mv.eq(Limit(x / sp.sin(x), x, 0), 1),
    "sequence": lambda: mv.eq(Limit(1 / n, n, oo), 0),
    "subs": lambda: mv.eq(sp.sqrt(p**2).subs(p, n + 1), n + 1),
    "subs in a sum": lambda: mv.eq((S := Sum(k, (k, 1, n))).subs(n, n + 1) - S, n + 1),
    "derivative": lambda: mv.eq(2 * p * sp.diff(sp.sqrt(p), p), sp.sqrt(p)),
    "base of a logarithm": lambda: mv.eq(sp.log(p**2, 2), 2 * sp.log(p, 2)),
    "applyfunc": lambda: mv.eq(Matrix([p, 4]).applyfunc(sp.sqrt).norm() ** 2, p + 4),
}


@pytest.mark.parametrize("name", UNPROVED)
def test_a_false_or_undefined_statement_is_not_proved(name, brief):
    attempt = prove(mv.proof(name)(UNPROVED[name]))
    assert not attempt.proved and "Error" not in attempt.failure


@pytest.mark.parametrize("name", REFUSED)
def test_a_fault_that_the_search_would_share_is_inconclusive(name, brief):
    body, remedy = REFUSED[name]
    claim = mv.proof(name)(body)
    assert not prove(claim).proved
    result = mv.check(claim, examples=10)
    assert result.verdict == "inconclusive" and remedy in result.reason


@pytest.mark.parametrize("name", PROVED)
def test_its_true_neighbour_is_proved(name):
    result = mv.check(mv.proof(name)(PROVED[name]), examples=10)
    assert result.verdict == "proved", (result.reason, result.proof)


u, v = sp.symbols("u v", real=True)
BY_FORM = {
    "if": lambda: mv.eq(1 if u else 0, 1),
    "not": lambda: mv.eq(int(not u), 0),
    "or": lambda: mv.eq(u or 1, u),
    "filter": lambda: mv.eq(len([each for each in (u, v) if each]), 2),
    "in": lambda: mv.eq(int(u in [v]), 0),
    "set": lambda: mv.eq(len({u, v}), 2),
    "chain": lambda: mv.eq(int(u == v == 1), 0),
}
BY_FORM_IN_A_CALL = {
    "bool": lambda: mv.eq(int(bool(u)), 1),
    "set": lambda: mv.eq(len(set((u, v))), 2),  # noqa: C405
    "count": lambda: mv.eq([u, v].count(u), 1),
    "all": lambda: mv.eq(int(all([u, v])), 1),
}


@pytest.mark.parametrize("body", [*BY_FORM.values(), *BY_FORM_IN_A_CALL.values()])
def test_a_decision_by_the_form_of_an_expression_does_not_pass(body, brief):
    result = mv.check(mv.proof("form")(body), examples=10)
    assert result.verdict == "inconclusive" and "Piecewise" in result.reason
