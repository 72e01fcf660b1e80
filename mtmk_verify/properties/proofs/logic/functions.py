"""The functions of terms. Each simplifies only by signs that are known, and assumes that it is defined."""

import math
from fractions import Fraction

from flint import fmpq

from mtmk_verify.properties.proofs.logic.factors import Factors, factor, product, raised, reduced
from mtmk_verify.properties.proofs.logic.formulas import negation
from mtmk_verify.properties.proofs.logic.ranges import decided, known
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    ZERO,
    Exponent,
    Node,
    Rational,
    Term,
    add,
    exponent,
    monomial,
    number_power,
    role_of,
    term,
)

HALF = Fraction(1, 2)


def pi() -> Term:
    return term(Node("pi"))


def _primes(c: Rational) -> Factors:
    """A positive rational as powers of whole numbers, the small ones prime."""
    halves = (c.p, 1), (c.q, -1)
    return {term(prime): sign * int(k) for n, sign in halves for prime, k in n.factor_smooth() if n != 1}


def power(p: Term, e: Exponent) -> Term:
    if (e := exponent(e)) >= 0 and isinstance(e, int):
        return p**e
    c, factors = factor(p)
    if not c:
        if e < 0:
            raise ZeroDivisionError("division by zero")
        return ZERO
    if isinstance(e, int):
        return product(number_power(c, e), {f: k * e for f, k in factors.items()})
    signs = {f: 1 if k % 1 or k % 2 == 0 else known(f).sign for f, k in factors.items()}
    if 0 in signs.values() or c * math.prod(signs.values()) < 0:
        # The rest is known to be non-negative only if all that is taken out of it is not zero.
        signs = {f: sign for f, sign in signs.items() if sign and (factors[f] < 0 or known(f).excludes_zero)}
    rest = product(
        (1 if c > 0 else -1) * math.prod(signs.values()), {f: factors[f] for f in factors if f not in signs}
    )
    if rest.is_number and rest.offset < 0:
        raise ArithmeticError("root of a negative number")
    roots = [raised(f if factors[f] % 1 else absolute(f), factors[f] * e) for f in signs]
    roots += [raised(rest, e)] if rest != ONE else []
    return math.prod(roots, start=product(1, {n: k * e for n, k in _primes(abs(c)).items()}))


def sqrt(p: Term) -> Term:
    return power(p, HALF)


def inverse(p: Term) -> Term:
    return power(p, -1)


def absolute(p: Term) -> Term:
    if sign := known(p).sign:
        return p * sign
    c, factors = factor(p)
    result = term(abs(c))
    for f, k in factors.items():
        sign = 1 if k % 1 or k % 2 == 0 else known(f).sign
        result *= raised(f, k) * sign if sign else monomial([(Node("abs", f), k)])
    return result


def exp(p: Term) -> Term:
    result = ONE
    for m, c in reduced(p).items:
        atom = (unit := Term({m: fmpq(1)})).atom
        if atom and atom.kind == "log" and known(atom.args[0]).positive:
            result *= power(atom.args[0], exponent(c))
        else:
            result *= monomial([(Node("exp", unit), exponent(c))])
    return result


def log(p: Term) -> Term:
    """Where p is not positive its value is arbitrary, so that p log p is 0 at 0."""
    c, factors = factor(p)
    if not c or not known(p).positive:
        return term(Node("log", p))
    parts, rest = [], {}
    for f, k in [*factors.items(), *_primes(abs(c)).items()]:
        if f.atom and f.atom.kind == "exp":
            parts.append(f.atom.args[0] * k)
        elif known(f).positive:
            parts.append(term(Node("log", f)) * k)
        else:
            rest[f] = k
    left = product(1 if c > 0 else -1, rest)
    return add(parts) + (ZERO if left == ONE else term(Node("log", left)))


def maximum(*terms: Term) -> Term:
    kept: list[Term] = []
    for p in (
        q for each in terms for q in (each.atom.args if each.atom and each.atom.kind == "max" else [each])
    ):
        if not any(known(q - p).nonnegative for q in kept):
            kept = [q for q in kept if not known(p - q).nonnegative] + [p]
    return kept[0] if len(kept) == 1 else term(Node("max", *sorted(kept, key=lambda p: p.key)))


def minimum(*terms: Term) -> Term:
    return -maximum(*(-p for p in terms))


def indicator(formula: Node) -> Term:
    if (truth := decided(formula)) is not None:
        return term(int(truth))
    if formula.kind in ("ge", "ne", "or"):
        return 1 - term(Node("ind", negation(formula)))
    return term(Node("ind", formula))


def choice(condition: Node, a: Term, b: Term) -> Term:
    return b + indicator(condition) * (a - b)


def delta(i: Node, j: Node) -> Term:
    if i == j:
        return ONE
    if role_of(i) == role_of(j) == "at" and (i.args[2] < 0) == (j.args[2] < 0):
        return ZERO
    return term(Node("delta", *sorted([i, j])))


def is_whole(p: Term) -> bool:
    def whole(atom: Node) -> bool:
        return atom.kind in ("floor", "ind", "delta") or (atom.kind == "var" and atom.args[0].integer)

    return all(c.q == 1 and all(whole(a) and e > 0 and e % 1 == 0 for a, e in m) for m, c in p.items)


def floor(p: Term) -> Term:
    if is_whole(p - p.offset):
        return p - p.offset + p.offset.floor()
    span = known(p)
    if span.bounded and (n := span.low.floor().unique_fmpz()) is not None and span.high < n + 1:
        return term(n)
    return term(Node("floor", p))


def _is_turned(p: Term) -> bool:
    return bool(p.parts) and p.items[-1][1] < 0


def _wave(p: Term, quarters: int) -> Term:
    """sin(p + quarters · π/2)."""
    turns = 2 * p.parts.get(((Node("pi"), 1),), fmpq(0))
    if turns.q == 1:
        p, quarters = p - pi() * (turns / 2), quarters + int(turns.p)
    sign = -1 if quarters % 4 >= 2 else 1
    if not p.parts:
        return term(sign * (quarters % 2))
    if _is_turned(p):
        p, sign = -p, sign if quarters % 2 else -sign
    return term(Node("cos" if quarters % 2 else "sin", p)) * sign


def sin(p: Term) -> Term:
    return _wave(p, 0)


def cos(p: Term) -> Term:
    return _wave(p, 1)


def atan(p: Term) -> Term:
    if _is_turned(p):
        return -atan(-p)
    return ZERO if p == ZERO else pi() * fmpq(1, 4) if p == ONE else term(Node("atan", p))


def erfc(p: Term) -> Term:
    return 2 - erfc(-p) if _is_turned(p) else ONE if p == ZERO else term(Node("erfc", p))
