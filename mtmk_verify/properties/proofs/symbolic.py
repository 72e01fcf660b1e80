"""Proofs: SymPy must close every comparison for all values of its symbols."""

from dataclasses import replace
from typing import Any

import numpy as np
import sympy
from hypothesis import strategies as st

from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.comparisons import Comparison, comparisons
from mtmk_verify.properties.interpreter import Interpreter


class _Exact(Interpreter):
    def literal(self, x: Any) -> Any:
        return sympy.Rational(repr(x))

    def operate(self, name: str, *operands: Any) -> Any:
        if name in ("truediv", "pow") and isinstance(operands[0], int):
            return super().operate(name, sympy.Integer(operands[0]), operands[1])
        return super().operate(name, *operands)

    def routine(self, function: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.sqrt, np.exp, np.log):
            return np.frompyfunc(getattr(sympy, function.__name__), 1, 1)(*args)
        return super().routine(function, args, kwargs)



_FORMS = (
    lambda gap: gap,
    sympy.expand,
    lambda gap: sympy.factor(sympy.together(gap)),
    sympy.simplify,
    lambda gap: sympy.simplify(gap.rewrite(sympy.exp)),
)


def goals(claim: Claim) -> list[Comparison]:
    """The scalar comparisons that a proof states. Its source runs with hooks, so that 1 / 3 is exact."""
    stated = []
    for comparison in comparisons(_Exact().call(claim.body)):
        sides = np.broadcast_arrays(np.array(comparison.lhs, object), np.array(comparison.rhs, object))
        for pair in zip(sides[0].flat, sides[1].flat):
            lhs, rhs = (sympy.sympify(side, strict=True).doit() for side in pair)
            if any(side.has(sympy.Float, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo) for side in (lhs, rhs)):
                raise ValueError("a side holds a float, an infinity or NaN")
            stated.append(Comparison(lhs, comparison.relation, rhs))
    if not stated:
        raise ValueError("it compares nothing")
    return stated


def closes(goal: Comparison) -> bool:
    gap = goal.lhs - goal.rhs if goal.relation in "≥>" else goal.rhs - goal.lhs
    wanted = (
        "is_zero" if goal.relation == "=" else "is_positive" if goal.relation in "<>" else "is_nonnegative"
    )
    return any(getattr(form(gap), wanted) for form in _FORMS)


def _domain(symbol: Any) -> st.SearchStrategy[Any]:
    """A strategy for the values that the assumptions on `symbol` allow."""
    low, high = 0 if symbol.is_nonnegative else None, 0 if symbol.is_nonpositive else None
    numbers = st.integers(low, high) if symbol.is_integer else st.floats(low, high)

    def allowed(x: float) -> bool:
        number = sympy.Rational(x)
        return all(getattr(number, f"is_{fact}") == truth for fact, truth in symbol.assumptions0.items())

    return numbers.filter(allowed)


def numerical(claim: Claim) -> Claim:
    """The same comparisons as a claim to search, with one argument for each symbol."""
    stated = goals(claim)
    symbols = sorted(set().union(*(g.lhs.free_symbols | g.rhs.free_symbols for g in stated)), key=str)
    if len({symbol.name for symbol in symbols}) < len(symbols):
        raise ValueError("two different symbols have the same name")
    sides = sympy.lambdify(symbols, [(goal.lhs, goal.rhs) for goal in stated], "math", dummify=True)
    names, relations = [symbol.name for symbol in symbols], [goal.relation for goal in stated]

    def body(**point: Any) -> list[Comparison]:
        pairs = sides(*[point[name] for name in names])
        return [Comparison(lhs, relation, rhs) for (lhs, rhs), relation in zip(pairs, relations)]

    return replace(claim, body=body, symbolic=False, strategies={s.name: _domain(s) for s in symbols})
