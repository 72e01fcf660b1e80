"""Formulas about terms."""

from collections.abc import Iterable

from mtmk_verify.properties.proofs.logic.terms import Node, Rational, Term, term


def _join(kind: str, formulas: Iterable[Node]) -> Node:
    parts = {part for each in formulas for part in (each.args if each.kind == kind else [each])}
    for part in parts:
        if not part.args:  # false within `and`, or true within `or`
            return part
    return parts.pop() if len(parts) == 1 else Node(kind, *sorted(parts))


def both(*formulas: Node) -> Node:
    return _join("and", formulas)


def either(*formulas: Node) -> Node:
    return _join("or", formulas)


def truth(value: bool) -> Node:
    return both() if value else either()


def relation(kind: str, p: Term) -> Node:
    """p ≥ 0, p > 0, p = 0 or p ≠ 0, scaled so that its first coefficient is ±1."""
    if p.is_number:
        return truth({"ge": p.offset >= 0, "gt": p.offset > 0, "eq": not p.parts, "ne": bool(p.parts)}[kind])
    first = next(c for m, c in p.items if m)
    return Node(kind, p * (1 / (first if kind in ("eq", "ne") else abs(first))))


def ge(a: Term | Rational, b: Term | Rational = 0) -> Node:
    return relation("ge", term(a) - b)


def gt(a: Term | Rational, b: Term | Rational = 0) -> Node:
    return relation("gt", term(a) - b)


def eq(a: Term | Rational, b: Term | Rational = 0) -> Node:
    return relation("eq", term(a) - b)


def ne(a: Term | Rational, b: Term | Rational = 0) -> Node:
    return relation("ne", term(a) - b)


def negation(formula: Node) -> Node:
    if formula.kind in ("and", "or"):
        return _join("or" if formula.kind == "and" else "and", map(negation, formula.args))
    if formula.kind in ("eq", "ne"):
        return Node("ne" if formula.kind == "eq" else "eq", formula.args[0])
    return Node("gt" if formula.kind == "ge" else "ge", -formula.args[0])


def implies(premise: Node, conclusion: Node) -> Node:
    return either(negation(premise), conclusion)


def conjuncts(*formulas: Node) -> list[Node]:
    return list(dict.fromkeys(p for each in formulas for p in (each.args if each.kind == "and" else [each])))
