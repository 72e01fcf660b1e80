"""Factoring terms, and clearing their denominators."""

import math
from fractions import Fraction

from flint import fmpq, fmpq_mpoly_ctx

from mtmk_verify.properties.proofs.logic.effort import remembered, spend
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import (
    Exponent,
    Node,
    Rational,
    Term,
    add,
    exponent,
    monomial,
    term,
)

MOST_TERMS, MOST_DEGREE = 400, 24  # a larger polynomial is left whole
Factors = dict[Term, Exponent]


def least_powers(p: Term) -> dict[Node, Exponent]:
    rows = [dict(m) for m in p.parts]
    return {atom: least for atom in p.atoms if (least := min(row.get(atom, 0) for row in rows))}


def shifted(p: Term, powers: dict[Node, Exponent]) -> Term:
    """p times powers of atoms. Unlike a product of terms, this lets a group cancel with its inverse."""
    spend(8 * len(p.parts))
    rows = ((dict(m), c) for m, c in p.items)
    return add(
        monomial((row | {a: row.get(a, 0) + e for a, e in powers.items()}).items(), c) for row, c in rows
    )


@remembered
def fraction(p: Term) -> tuple[Term, dict[Node, Exponent]]:
    """p as a numerator with no negative powers, over whole powers of atoms."""
    below: dict[Node, Exponent] = {}
    while powers := {atom: -math.floor(e) for atom, e in least_powers(p).items() if e < 0}:
        p = shifted(p, dict(powers))
        below |= {atom: below.get(atom, 0) + e for atom, e in powers.items()}
    return p, below


def is_zero(p: Term) -> bool:
    return not fraction(p)[0].parts


def base(atom: Node) -> Term:
    return atom.args[0] if atom.kind == "group" else term(atom)


@remembered
def _irreducible(p: Term) -> tuple[Rational, list[tuple[Term, int]]]:
    """The factors of a polynomial whose monomials have no atom in common."""
    rows = [dict(m) for m, _ in p.items]
    units = [math.lcm(*(row.get(atom, 0).denominator for row in rows)) for atom in p.atoms]
    degrees = [tuple(int(row.get(atom, 0) * unit) for atom, unit in zip(p.atoms, units)) for row in rows]
    if len(rows) > MOST_TERMS or not 1 < max(map(sum, degrees)) <= MOST_DEGREE:
        return p.items[-1][1], [] if p.is_number else [(p * (1 / p.items[-1][1]), 1)]
    spend(100 + 20 * len(rows))
    ring = fmpq_mpoly_ctx.get(("x", len(p.atoms)), "lex")
    c, found = ring.from_dict(dict(zip(degrees, (c for _, c in p.items)))).factor()
    factors = []
    for f, k in found:
        powers = ([Fraction(int(d), unit) for d, unit in zip(ds, units)] for ds in f.monoms())
        whole = add(monomial(zip(p.atoms, es), a) for es, a in zip(powers, f.coeffs()))
        c *= whole.items[-1][1] ** k
        factors.append((whole * (1 / whole.items[-1][1]), k))
    return c, sorted(factors, key=lambda pair: pair[0].key)


def factor(p: Term) -> tuple[Rational, Factors]:
    """p as a number times powers of terms. A sum of known sign is turned so that it is not negative."""
    numerator, below = fraction(p)
    if not numerator.parts:
        return fmpq(0), {}
    common = least_powers(numerator)
    c, sums = _irreducible(shifted(numerator, {atom: -e for atom, e in common.items()}))
    factors: Factors = {}
    for atom in sorted(common | below):
        factors[base(atom)] = factors.get(base(atom), 0) + common.get(atom, 0) - below.get(atom, 0)
    for f, k in sums:
        if -f in factors or (f not in factors and known(f).sign < 0):
            c, f = c * (-1) ** k, -f
        factors[f] = factors.get(f, 0) + k
    return c, {f: exponent(k) for f, k in factors.items() if k}


def raised(f: Term, e: Exponent) -> Term:
    """A power of one factor, as it stands."""
    return monomial([(f.atom or Node("group", f), e)])


def product(c: Rational, factors: Factors) -> Term:
    return math.prod((raised(f, k) for f, k in factors.items()), start=term(c))


def reduced(p: Term) -> Term:
    """p with s/(1 + s) written as 1 − 1/(1 + s), and so on, so that more equal terms look the same."""
    for group in p.atoms:
        if group.kind != "group" or any(e % 1 or e < 0 for m in group.args[0].parts for _, e in m):
            continue
        lead, a = max(group.args[0].items, key=lambda item: (sum(e for _, e in item[0]), item[0][::-1]))
        for m, c in p.items:
            row = dict(m)
            if lead and row.get(group, 0) <= -1 and all(row.get(atom, 0) >= e for atom, e in lead):
                spend(50)
                quotient = shifted(Term({m: c / a}), {atom: -e for atom, e in lead})
                return reduced(p - quotient * group.args[0] + shifted(quotient, {group: 1}))
    return p


def cleared(p: Term) -> Term:
    """A term with no denominators that has the sign of p."""
    numerator, below = fraction(p)
    for atom, e in below.items():
        if e % 2:
            sign = known(term(atom)).sign
            numerator = numerator * sign if sign else cleared(numerator * base(atom))
    return numerator


def stripped(p: Term, strict: bool) -> Term:
    """p without its factors of known sign. If this is at least zero, or `strict`ly above it, then so is p."""
    c, factors = factor(cleared(p))
    kept: Factors = {}
    for f, k in factors.items():
        sign = 1 if k % 1 or k % 2 == 0 else known(f).sign
        if sign and (not strict or known(f).excludes_zero):
            c *= sign
        else:
            kept[f] = k
    return product((c > 0) - (c < 0), kept)


def is_nonnegative(p: Term) -> bool:
    """Whether the range of p, or the ranges of its factors, show that."""
    return known(p).nonnegative or known(stripped(p, strict=False)).nonnegative
