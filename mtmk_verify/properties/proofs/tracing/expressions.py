"""From a claim in SymPy to goals.

SymPy may suggest an antiderivative or a partial sum. That it is one, over the whole range, becomes a goal.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import sympy
from flint import fmpq

from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.comparisons import Comparison
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.proofs import symbolic
from mtmk_verify.properties.proofs.definedness import BINDERS, gathered
from mtmk_verify.properties.proofs.logic import calculus, functions, limits
from mtmk_verify.properties.proofs.logic.binders import substitute
from mtmk_verify.properties.proofs.logic.factors import is_zero
from mtmk_verify.properties.proofs.logic.formulas import both, either, eq, ge, gt, ne, negation, truth
from mtmk_verify.properties.proofs.logic.terms import ONE, ZERO, Node, Term, add, inside, term
from mtmk_verify.properties.proofs.tracing import scalars
from mtmk_verify.properties.proofs.tracing.paths import path
from mtmk_verify.properties.proofs.tracing.tracer import RELATIONS
from mtmk_verify.properties.proofs.tracing.values import COMPARISONS, number

MOST_TERMS = 200  # of a sum that is written out
MOST_ORDER = 6  # of a zero in a limit
NEAR = fmpq(1, 1000)  # the radius within which the parts of a limit must be smooth
_NAMES = {"Abs": "abs", "ceiling": "ceil", "Mod": "mod"}
_OPERATORS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "==": "eq", "!=": "ne"}
_ENTIRE = sympy.exp, sympy.sin, sympy.cos, sympy.sinh, sympy.cosh
# Functions of which the rules know nothing, with a range in which each is defined.
_OPAQUE: dict[Any, Callable[[Term], Node]] = {
    **dict.fromkeys([sympy.gamma, sympy.loggamma, sympy.beta], gt),
    **dict.fromkeys([sympy.factorial, sympy.binomial, sympy.harmonic, sympy.fibonacci], ge),
    **dict.fromkeys([sympy.asin, sympy.acos], lambda x: ge(1, x * x)),
}
_FORMS = (
    lambda gap: gap,
    lambda gap: sympy.expand(gap, trig=True, func=True),
    sympy.simplify,
    lambda gap: sympy.simplify(gap.rewrite(sympy.exp)),
)
_VARYING, _IN_RANGES = "bound variables", "conditions in ranges"  # keys of what the path has made
Scope = dict[Any, Term]


def _running(name: str, *ranges: Any, integer: bool = False) -> Term:
    """A new symbol that stands for every value of a bound variable at once."""
    t = path().number(name, *ranges, integer=integer)
    path().made[_VARYING].add(t.atoms[0])
    return t


def _varies(x: Term | Node) -> bool:
    return not path().made[_VARYING].isdisjoint(inside(x, binders=True))


def _branch(condition: Node) -> bool:
    """Cases are taken for parameters only. One formula must serve over the whole of a range."""
    if not _varies(condition):
        return path().branch(condition)
    for value, formula in (True, condition), (False, negation(condition)):
        if path().holds(formula):
            return value
    raise Unsupported("a case changes within a sum, an integral or a limit: split the range there")


def _conditions_on(x: Any, scope: Scope) -> list[Any]:
    """Those that can be stated once x is bound. The others wait for a range further in."""
    return [c for c in path().made[_IN_RANGES] if x in c.free_symbols and c.free_symbols <= {x, *scope}]


def _bind(x: Any, value: Term, scope: Scope) -> Scope:
    """The scope in which x has that value, at which all that was done with x must be defined."""
    for condition in _conditions_on(x, scope):
        _need_in_range(condition, x, scope | {x: value})
    return scope | {x: value}


def _need_in_range(condition: Any, x: Any, scope: Scope) -> None:
    path().need(_formula(condition, scope), "definedness", f"{_in_signs(condition)} in every range of {x}")


def _formula(x: Any, scope: Scope) -> Node:
    if x in (sympy.true, sympy.false):
        return truth(bool(x))
    if isinstance(x, sympy.And | sympy.Or | sympy.Not):
        join = {sympy.And: both, sympy.Or: either, sympy.Not: negation}[type(x)]
        return join(*(_formula(part, scope) for part in x.args))  # type: ignore[operator]
    return COMPARISONS[_OPERATORS[x.rel_op]](_term(x.lhs, scope), _term(x.rhs, scope))


def _term(x: Any, scope: Scope) -> Term:
    if x in scope:
        return scope[x]
    if x.is_Rational:
        return term(fmpq(x.p, x.q))
    if x in (sympy.pi, sympy.E):
        return functions.pi() if x == sympy.pi else functions.exp(ONE)
    if isinstance(x, sympy.Piecewise):
        for value, condition in x.args:
            if _branch(_formula(condition, scope)):
                return _term(value, scope)
    if isinstance(x, sympy.Integral | sympy.Sum):
        *earlier, (variable, a, b) = x.limits
        body = x.func(x.function, *earlier) if earlier else x.function
        return (_integral if isinstance(x, sympy.Integral) else _sum)(body, variable, a, b, scope)
    if isinstance(x, sympy.Limit):
        return _limit(x.args[0], x.args[1], x.args[2], scope)
    name = _NAMES.get(type(x).__name__, type(x).__name__)
    joins: dict[str, Callable[..., Term]] = {
        "Add": lambda *parts: add(parts),
        "Mul": lambda *parts: math.prod(parts, start=ONE),
        "Pow": _power,
        "Max": functions.maximum,
        "Min": functions.minimum,
    }
    if function := (scalars.FUNCTIONS | joins).get(name):
        return function(*(_term(arg, scope) for arg in x.args))
    if type(x) in _OPAQUE:
        args = tuple(_term(arg, scope) for arg in x.args)
        if any(map(_varies, args)):
            raise Unsupported(f"the prover does not know how {x} varies")
        path().need(both(*map(_OPAQUE[type(x)], args)), "definedness", f"{x} is defined")
        return path().made.setdefault((name, args), path().number(str(x)))
    raise Unsupported(f"the prover knows nothing of {'a rounded float' if x.is_Float else name}")


def _power(base: Term, exponent: Term) -> Term:
    if _varies(base) and not exponent.is_number:  # or else zero would be a case of its own
        path().need(gt(base), "definedness", "the base of a real power is positive")
    return scalars.power(base, exponent)


def _end(x: Any, scope: Scope) -> Term | None:
    return None if x.is_infinite else _term(x, scope)


def _between(name: str, a: Term | None, b: Term | None, integer: bool) -> Term:
    """A new symbol in a range that is not empty. A goal about it is about the whole range."""
    t = _running(name, integer=integer)
    path().know(*([] if a is None else [ge(t, a)]), *([] if b is None else [ge(b, t)]))
    return t


def _at(p: Term, t: Term, end: Term | None, side: int) -> Term:
    if end is not None:
        return substitute(p, {t.atom: end})
    if (value := limits.at_infinity(p, t.atoms[0], side, path().holds)) is None:
        raise Unsupported("no rule gives a limit at infinity")
    return value


def _dummy(x: Any, body: Any, integer: bool) -> tuple[Any, Any]:
    """The bound variable without its assumptions, which the range need not meet."""
    t = sympy.Dummy(x.name, real=True, **({"integer": True} if integer else {}))
    return t, body.xreplace({x: t})


def _integral(body: Any, x: Any, a: Any, b: Any, scope: Scope) -> Term:
    low, high = _end(a, scope), _end(b, scope)
    if a == sympy.oo or b == -sympy.oo or (low is not None and high is not None and _branch(gt(low, high))):
        return -_integral(body, x, b, a, scope)
    scope = _bind(x, t := _between(x.name, low, high, False), scope)
    x, body = _dummy(x, body, False)
    if (guess := sympy.integrate(body, x, conds="none")).has(sympy.Integral):
        raise Unsupported(f"SymPy finds no antiderivative of {body}")
    f, F = (_term(each, scope | {x: t}) for each in (body, guess))
    try:
        for condition in calculus.smoothness(F, t.atoms[0]):
            path().need(condition, "definedness", f"{guess} is smooth over the range of the integral")
        path().need(eq(calculus.derivative(F, t.atoms[0]), f), "step", line=f"d({guess})/d{x.name} = {body}")
    except calculus.NotSmooth:
        raise Unsupported(f"the antiderivative {guess} is not smooth") from None
    return _at(F, t, high, 1) - _at(F, t, low, -1)


def _sum(body: Any, k: Any, a: Any, b: Any, scope: Scope) -> Term:
    if not (a.is_integer and (b.is_integer or b == sympy.oo)):
        raise Unsupported("the ends of a sum are not whole numbers")
    low, high = _term(a, scope), _end(b, scope)
    if high is not None and (high - low).is_number and (high - low).offset < MOST_TERMS:
        steps = range(int((high - low).offset.p) + 1)
        if body.has(*BINDERS) or not a.is_Integer:
            return add(_term(body, _bind(k, low + step, scope)) for step in steps)
        return add(_term(body.xreplace({k: a + step}), _bind(k, low + step, scope)) for step in steps)
    if high is not None and _branch(gt(low, high)):
        return ZERO
    within = _bind(k, t := _between(k.name, low, high, True), scope)
    (k, body), last = _dummy(k, body, True), sympy.Dummy("m", integer=True)
    guess = sympy.summation(body, (k, a, last)).replace(sympy.Piecewise, lambda *cases: cases[-1][0])
    if guess.has(sympy.Sum):
        raise Unsupported(f"SymPy finds no closed form for the sum of {body}")
    now, before, start = (_term(guess, scope | {last: end}) for end in (t, t - 1, low - 1))
    grows = both(eq(start), eq(now - before, _term(body, within | {k: t})))
    path().need(grows, "step", line=f"by induction, the sum up to m is {guess}")
    return _at(now, t, None, 1) if high is None else _term(guess, scope | {last: high})


def _limit(body: Any, x: Any, point: Any, scope: Scope) -> Term:
    if point.is_infinite:
        side = 1 if point > 0 else -1
        t = _running(x.name, 1)
        return _at(_term(body, _bind(x, t * side, scope)), t, None, 1)
    at = _term(point, scope)
    for condition in _conditions_on(x, scope):
        if isinstance(condition, sympy.Ne):  # a zero of finite order is isolated
            above, _ = sympy.fraction(sympy.together(condition.lhs - condition.rhs))
            (leading,) = _leading([above], x, at, scope)
            path().need(ne(leading), "definedness", f"{_in_signs(condition)} near {x} = {point}")
        else:
            _need_in_range(condition, x, scope | {x: _between(x.name, at - NEAR, at + NEAR, False)})
    return scalars.divide(*_leading(sympy.fraction(sympy.together(body)), x, at, scope))  # L'Hôpital's rule


def _leading(parts: Sequence[Any], x: Any, at: Term, scope: Scope) -> list[Term]:
    """The derivatives of the parts at a point, of the first order at which they are not all zero."""
    entire = all(map(_is_entire, parts))
    t = _running(x.name) if entire else _between(x.name, at - NEAR, at + NEAR, False)
    terms = [_term(part, scope | {x: t}) for part in parts]
    try:
        for part, p in zip(parts, terms):
            for condition in calculus.smoothness(p, t.atoms[0]):
                path().need(condition, "definedness", f"{part} is smooth near the point of the limit")
    except calculus.NotSmooth:
        raise Unsupported(f"{part} is not smooth near the point of the limit") from None
    for _ in range(MOST_ORDER):
        if not all(map(is_zero, values := [_at(p, t, at, 1) for p in terms])):
            break
        terms = [calculus.derivative(p, t.atoms[0]) for p in terms]
    return values


def _is_entire(x: Any) -> bool:
    if x.is_Pow:
        return bool(x.exp.is_Integer and x.exp >= 0 and _is_entire(x.base))
    if isinstance(x, (sympy.Add, sympy.Mul, *_ENTIRE)):
        return all(map(_is_entire, x.args))
    return bool(x.is_Symbol or x.is_Rational or x in (sympy.I, sympy.pi, sympy.E))


def _simplifies(goal: Comparison) -> bool:
    """Whether SymPy brings the two sides of an equation, which are defined, to one form."""
    gap = goal.lhs - goal.rhs
    return goal.relation == "=" and not gap.has(*BINDERS) and any(form(gap) == 0 for form in _FORMS)


def _in_signs(condition: Any) -> str:
    return f"{condition.lhs} ≠ {condition.rhs}" if isinstance(condition, sympy.Ne) else str(condition)


def _symbol(x: Any) -> Term:
    low = (1 if x.is_integer and x.is_positive else 0) if x.is_nonnegative else None
    high = (-1 if x.is_integer and x.is_negative else 0) if x.is_nonpositive else None
    return path().number(x.name, low, high, nonzero=bool(x.is_nonzero), integer=bool(x.is_integer))


def trace(claim: Claim) -> None:
    """Leave the comparisons of a claim in SymPy as goals of the path."""
    stated = symbolic.read(claim)
    if stated.unchecked:
        raise Unsupported(
            f"SymPy's answer to {stated.unchecked} may fail at special values, and is not checked"
        )
    scope = {x: _symbol(x) for x in stated.symbols}
    path().inputs, path().domain = {x.name: number(p) for x, p in scope.items()}, ()
    path().made.update({_VARYING: set(), _IN_RANGES: stated.in_ranges})
    conditions = stated.conditions + stated.precautions
    parameters = gathered(stated.in_ranges).free_symbols - stated.bound
    if any(not x.is_real for x in gathered([stated.hypotheses, conditions]).free_symbols | parameters):
        raise Unsupported("a hypothesis, a divisor or a root has a complex symbol: give it real=True")
    for hypothesis in stated.hypotheses:
        path().know(_formula(hypothesis, scope))
    for condition in conditions:
        path().need(_formula(condition, scope), "definedness", _in_signs(condition))
    for role, goal in [
        *(("step", step) for step in stated.steps),
        *(("statement", goal) for goal in stated.goals),
    ]:
        line, gap = f"{goal.lhs} {goal.relation} {goal.rhs}"[:200], sympy.Tuple(goal.lhs, goal.rhs)
        if goal.relation not in RELATIONS:
            raise Unsupported("it has an unnamed constant")
        # An identity between entire functions holds for complex values if it does for real ones.
        is_complex = gap.has(sympy.I) or not all(x.is_real for x in gap.free_symbols)
        if is_complex and not (goal.relation == "=" and all(map(_is_entire, gap))):
            raise Unsupported("it has complex numbers: give its symbols real=True")
        formula = truth(False)
        if not gap.has(sympy.I):
            formula = COMPARISONS[RELATIONS[goal.relation]](_term(goal.lhs, scope), _term(goal.rhs, scope))
        if gap.has(sympy.I, sympy.sin, sympy.cos, sympy.tan, sympy.atan, *_OPAQUE) and _simplifies(goal):
            formula = truth(True)
            path().trusts.append("sympy")
        path().need(formula, role, line=line)  # type: ignore[arg-type]
