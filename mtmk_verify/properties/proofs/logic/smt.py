"""Z3, asked whether polynomial formulas can all be true. Each atom is an unknown, and each root is named."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from mtmk_verify.properties.proofs.logic import z3_process
from mtmk_verify.properties.proofs.logic.effort import remaining, spend
from mtmk_verify.properties.proofs.logic.factors import base, cleared, fraction, least_powers, shifted
from mtmk_verify.properties.proofs.logic.formulas import conjuncts, ge, ne
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    RELATIONS,
    Exponent,
    Monomial,
    Node,
    Rational,
    Term,
    inside,
    monomial,
    term,
    terms_in,
)

Method = Literal["linear", "fractions", "nlsat", "shuffled", "smt", "integers", "default"]
MOST_DEGREE = 24  # in a root or an exponential. Past it, each power is an unknown of its own
MOST_MONOMIALS = 1200  # in the products that are added to a linear problem
LINEAR = 5  # times the limit, for a linear problem, whose units are cheap
START_COST, UNITS_PER_WORK = 2500, 2  # what a call costs, and how many of Z3's units make one of ours
RUNAWAY_COST = 1_000_000  # of a call that had to be stopped
_SYMBOLS = {"ge": ">=", "gt": ">", "eq": "=", "ne": "distinct"}


class Answer(NamedTuple):
    impossible: bool
    model: dict[Node, Fraction] | None = None  # values of the atoms, if Z3 found any


def _number(c: Rational) -> str:
    text = f"{abs(c.p)}.0" if c.q == 1 else f"(/ {abs(c.p)}.0 {c.q}.0)"
    return f"(- {text})" if c < 0 else text


def _call(name: str, parts: Sequence[str], empty: str) -> str:
    return empty if not parts else parts[0] if len(parts) == 1 else f"({name} {' '.join(parts)})"


def _side(relation: Node) -> Term:
    """A polynomial that has the sign of the relation's term."""
    p = cleared(relation.args[0])
    return shifted(p, {a: -e for a, e in least_powers(p).items() if known(term(a)).positive})


def _invariant(formulas: Sequence[Node]) -> list[Node]:
    """What the powers in these formulas imply."""
    powers = dict.fromkeys(power for p in terms_in(*formulas) for m, _ in p.items for power in m)
    facts = [ne(base(atom)) for atom, e in powers if e < 0 and not known(term(atom)).excludes_zero]
    return facts + [ge(base(atom)) for atom, e in powers if e % 1 and atom.kind != "exp"]


class _Script:
    """SMT-LIB text. A linear one has an unknown for each monomial, and "fractions" keeps the denominators."""

    def __init__(self, formulas: Sequence[Node], method: Method) -> None:
        self.linear, self.names, self.lines = (
            method in ("linear", "fractions"),
            dict[Monomial, str](),
            list[str](),
        )
        self.sides = {
            node: node.args[0] if method == "fractions" else _side(node)
            for node in inside(*formulas)
            if node.kind in RELATIONS
        }
        groups = [atom for atom in inside(*formulas) if atom.kind == "group"]
        self.roots = {atom: fraction(atom.args[0]) for atom in groups}
        polynomials = [*self.sides.values(), *(numerator for numerator, _ in self.roots.values())]
        polynomials += [monomial(below.items()) for _, below in self.roots.values()]
        powers: dict[Node, list[Exponent]] = {}
        for atom, e in (power for p in polynomials for m in p.parts for power in m):
            powers.setdefault(atom, []).append(e)
        self.units = {atom: self._unit(atom, found) for atom, found in powers.items()}
        self.lines += [self._formula(formula) for formula in formulas]

    @staticmethod
    def _unit(atom: Node, powers: list[Exponent]) -> Fraction | None:
        """The power of the atom that is the unknown."""
        top = math.gcd(*(e.numerator for e in powers)) if atom.kind == "exp" else 1
        unit = Fraction(top, math.lcm(*(e.denominator for e in powers)))
        degree = max(*powers, atom.kind != "exp") / unit
        return unit if degree <= MOST_DEGREE or (unit == 1 and atom.kind != "exp") else None

    def _formula(self, formula: Node) -> str:
        if formula.kind in RELATIONS:
            return f"({_SYMBOLS[formula.kind]} {self.polynomial(self.sides[formula])} 0.0)"
        parts = [self._formula(part) for part in formula.args]
        return _call(formula.kind, parts, "true" if formula.kind == "and" else "false")

    def polynomial(self, p: Term) -> str:
        spend(10 * len(p.parts))
        return _call("+", [_call("*", [_number(c), *self._factors(m)], "") for m, c in p.items], "0.0")

    def _factors(self, m: Monomial) -> list[str]:
        if self.linear:
            return [self._unknown(m)] if m else []
        factors = []
        for atom, e in m:
            assert e > 0
            unit = self.units[atom] or e
            factors += [self._unknown(((atom, unit),))] * int(e / unit)
        return factors

    def _unknown(self, m: Monomial) -> str:
        if m not in self.names:
            self.names[m] = name = f"x{len(self.names)}"
            span, (atom, e) = known(Term({m: ONE.offset})), m[0]
            if span.sign:
                self.lines.append(f"({'><'[span.sign < 0]}{'=' * (not span.excludes_zero)} {name} 0.0)")
            if atom.kind == "group" and not self.linear and e.numerator == 1 and e.denominator <= MOST_DEGREE:
                numerator, below = self.roots[atom]
                left = " ".join([name] * e.denominator + [self.polynomial(monomial(below.items()))])
                self.lines.append(f"(= (* {left}) {self.polynomial(numerator)})")
        return self.names[m]

    def multiply(self, goal: Node) -> None:
        """Add the multiples of relations that have a monomial of the goal, or of an earlier multiple."""
        targets = [m for node in inside(goal) if node in self.sides for m, _ in self.sides[node].items]
        written = 0
        for p, q in self._products(targets):
            if (written := written + len(p.parts)) > MOST_MONOMIALS:
                break
            before, after = self.polynomial(p), self.polynomial(product := p * q)
            targets += [m for m, _ in product.items if m not in targets]
            signs = (">", "=", "<") if known(q).positive else (">=", "<=")
            self.lines += [f"(=> ({sign} {before} 0.0) ({sign} {after} 0.0))" for sign in signs]

    def _products(self, targets: list[Monomial]) -> Iterator[tuple[Term, Term]]:
        sides, seen = (
            [p for p in dict.fromkeys(self.sides.values()) if len(p.parts) > 1 and not _is_range(p)],
            set(),
        )
        for target in targets:
            spend(5 * len(sides))
            row = dict(target)
            for p, m in ((q, m) for q in sides for m, _ in q.items if m and m[0][0] in row and m != target):
                if all(row.get(atom, 0) * e >= e * e for atom, e in m):
                    q = monomial((row | {atom: row[atom] - e for atom, e in m}).items())
                    if (p, q) not in seen and known(q).nonnegative:
                        seen.add((p, q))
                        yield p, q

    def text(self, integers: bool) -> str:
        declared = [f"(declare-const {name} Real)" for name in self.names.values()]
        whole = [f"(is_int {name})" for m, name in self.names.items() if integers and _is_integer(m)]
        return "".join(declared + [f"(assert {line})" for line in self.lines + whole])


def _is_range(p: Term) -> bool:
    """Whether p compares one atom with a number other than ±1, which a proof seldom needs to multiply."""
    return len(p.atoms) == 1 and len({abs(c) for c in p.parts.values()}) > 1


def _is_integer(m: Monomial) -> bool:
    atom, e = m[0]
    return e == 1 and (atom.kind == "floor" or (atom.kind == "var" and atom.args[0].integer))


def refute(formulas: Sequence[Node], method: Method, limit: int) -> Answer:
    """Whether the formulas contradict each other. The first is the negated goal."""
    script = _Script(conjuncts(*formulas, *_invariant(formulas)), method)
    if script.linear:
        script.multiply(formulas[0])
        limit *= LINEAR
    spend(START_COST)
    limit = max(min(limit, UNITS_PER_WORK * remaining()), 1)
    answer = z3_process.ask(script.text(integers=method == "integers"), method, limit)
    spend(min(answer["work"], limit) // UNITS_PER_WORK if "work" in answer else RUNAWAY_COST)
    if answer["outcome"] != "sat" or script.linear:
        return Answer(answer["outcome"] == "unsat")
    powers = ((m[0], Fraction(answer["model"].get(name, 0))) for m, name in script.names.items())
    return Answer(False, {atom: x**e.denominator for (atom, e), x in powers if e.numerator == 1})
