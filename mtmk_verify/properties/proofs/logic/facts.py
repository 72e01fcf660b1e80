"""True statements about atoms and pairs of them, which is all that Z3 is told of their meaning."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import arb, fmpq

from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.binders import opened, substitute, total
from mtmk_verify.properties.proofs.logic.factors import base, is_nonnegative, reduced
from mtmk_verify.properties.proofs.logic.formulas import (
    both,
    either,
    eq,
    ge,
    gt,
    implies,
    ne,
    negation,
    truth,
)
from mtmk_verify.properties.proofs.logic.problems import slots
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    ZERO,
    Node,
    Rational,
    Term,
    add,
    index,
    inside,
    monomial,
    role_of,
    size_of,
    term,
    terms_in,
)

ROUNDS = 3  # of applying statements about every entry to the entries that turn up
MOST_INSTANCES = 27  # of one such statement
MOST_POINTS = 9  # on the graph of exp that are compared with each other
_ROUGH, _FINE, _LARGEST = 3, 18, 10**40  # digits of the bounds on unknowns and on constants; their size


def _rounded_down(x: arb, digits: int) -> Rational | None:
    if x.is_zero():
        return 0
    if x < -_LARGEST or abs(x) * _LARGEST < 1:
        return 0 if x > 0 else None
    scale = fmpq(10) ** (digits - math.floor(math.log10(abs(float(x := min(x, arb(_LARGEST)))))))
    return (x.fmpq() * scale).floor() / scale


def bounds(p: Term) -> Iterator[Node]:
    """The range of p, in short numbers."""
    span = known(p)
    if p.atom and p.atom.kind == "var":
        symbol = p.atom.args[0]
        low, high = symbol.low, None if symbol.high is None else -symbol.high
    else:
        digits = _ROUGH if any(atom.kind == "var" for atom in inside(p, binders=True)) else _FINE
        low, high = _rounded_down(span.low, digits), _rounded_down(-span.high, digits)
    for side, least, strict in (p, low, span.positive), (-p, high, span.negated().positive):
        if strict and (least is None or least <= 0):
            yield gt(side)
        elif least is not None:
            yield ge(side, least)
    if span.nonzero and not span.sign:
        yield ne(p)


def definition(atom: Node) -> Iterator[Node]:
    value, args = term(atom), atom.args
    if atom.kind not in ("group", "exp"):
        yield from bounds(value)
    match atom.kind:
        case "abs":
            yield either(both(ge(args[0]), eq(value, args[0])), both(gt(0, args[0]), eq(value, -args[0])))
        case "max":
            yield from (ge(value, p) for p in args)
            yield either(*(eq(value, p) for p in args))
        case "ind":
            yield either(both(args[0], eq(value, 1)), both(negation(args[0]), eq(value)))
        case "floor":
            yield both(ge(args[0], value), gt(value + 1, args[0]))
        case "sin" | "cos":
            x, sine, cosine = args[0], functions.sin(args[0]), functions.cos(args[0])
            yield both(eq(sine**2 + cosine**2, 1), ge(x**2, sine**2), ge(2 * cosine + x**2, 2))
    if functions.is_whole(value):
        yield either(ge(value, 1), eq(value), ge(-1, value))


class GraphPoint(NamedTuple):
    """y = exp(x), wherever y is positive."""

    x: Term
    y: Term

    @property
    def exists(self) -> Node:
        return truth(True) if known(self.y).positive else gt(self.y)

    def above_tangent(self, at: "GraphPoint") -> Term:
        """Never negative, since exp is convex."""
        return self.y - at.y * (1 + self.x - at.x)


def points(roots: Sequence[Node | Term]) -> list[GraphPoint]:
    """The exponentials and logarithms in these, and the products of powers whose logarithm can be written."""
    atoms = list(inside(*roots))
    logs = {atom.args[0]: term(atom) for atom in atoms if atom.kind == "log"}
    found = dict(logs.items())
    for m in dict.fromkeys(m for p in terms_in(*roots) for m, _ in p.items):
        exps = [(atom, e) for atom, e in m if atom.kind == "exp"]
        x = add(atom.args[0] * e for atom, e in exps)
        powers = [(atom, e) for atom, e in m if base(atom) in logs and known(base(atom)).positive]
        if any(atom.kind == "log" for atom in x.atoms) or not exps:
            if exps or not any(atom.kind == "log" for atom, _ in m):
                found[monomial(exps + powers)] = reduced(x + add(logs[base(atom)] * e for atom, e in powers))
        else:
            found[monomial(exps)] = x
    found.pop(ONE, None)
    return [GraphPoint(x, y) for y, x in found.items()]


def orderings(graph: Sequence[GraphPoint]) -> Iterator[Node]:
    """exp is increasing: for the pairs whose order is plain."""
    graph = [GraphPoint(ZERO, ONE), *(point for point in graph[: 2 * MOST_POINTS] if known(point.y).positive)]
    for a, b in itertools.permutations(graph, 2):
        if is_nonnegative(a.x - b.x):
            yield ge(a.y, b.y)


def exponential(graph: Sequence[GraphPoint], convex: bool) -> Iterator[Node]:
    """exp is increasing, and lies above its tangents."""
    for point in graph:
        yield from bounds(point.y)
    origin = GraphPoint(ZERO, ONE)
    for a, b in [*((p, origin) for p in graph), *itertools.combinations(graph[:MOST_POINTS], 2)]:
        facts = [
            either(*(both(r(a.x, b.x), r(a.y, b.y)) for r in (gt, eq)), both(gt(b.x, a.x), gt(b.y, a.y)))
        ]
        if convex:
            facts.append(either(eq(a.x, b.x), both(gt(a.above_tangent(b)), gt(b.above_tangent(a)))))
        yield implies(both(a.exists, b.exists), both(*facts))


def entries(formulas: Sequence[Node]) -> list[Node]:
    """The particular entries that these speak of."""
    return list(dict.fromkeys(i for f in formulas for i in sorted(f.free) if role_of(i) in ("point", "at")))


def placements(indices: Sequence[Node], chosen: Sequence[Node]) -> Iterator[dict[Node, Node]]:
    options = [[j for j in chosen if size_of(j) == size_of(i)] for i in indices]
    return (dict(zip(indices, js)) for js in itertools.islice(itertools.product(*options), MOST_INSTANCES))


def aggregate(atom: Node, chosen: Sequence[Node], present: set[Node]) -> Iterator[Node]:
    """A supremum is attained and bounds every entry. So does a sum of terms that are not negative."""
    body, indices = opened(atom)
    if atom.kind == "sup":
        attained = {i: index(size_of(i), "point", (atom, k)) for k, i in enumerate(indices)}
        yield eq(term(atom), substitute(body, attained))
        yield from (ge(term(atom), substitute(body, at)) for at in placements(indices, chosen))
    elif known(body).nonnegative:
        for fixed in dict.fromkeys([tuple(indices), *((i,) for i in indices)]):
            for at in placements(fixed, chosen):
                part = total(substitute(body, at), [i for i in indices if i not in at])
                if all(a in present or a.kind != "sum" for a in part.atoms):
                    yield ge(term(atom), part)


def instances(formulas: Sequence[Node]) -> list[Node]:
    """Formulas with no slots: those given, and what the others and the binders say of particular entries."""
    general, ground = [f for f in formulas if slots(f)], [f for f in formulas if not slots(f)]
    before: object = None
    for _ in range(ROUNDS):
        chosen = entries([*ground, *general])
        present = {atom for atom in inside(*ground) if atom.kind in ("sum", "sup")}
        if before == (before := (chosen, present)):
            break
        found = [substitute(f, at) for f in general for at in placements(slots(f), chosen)]
        found += [fact for atom in sorted(present) for fact in aggregate(atom, chosen, present)]
        ground = list(dict.fromkeys(ground + found))
    return ground


def definitions(formulas: Sequence[Node]) -> list[Node]:
    """What the atoms of these formulas mean, apart from exp and log."""
    atoms = [node for node in inside(*formulas) if node.kind not in ("and", "or", "ge", "gt", "eq", "ne")]
    facts = [fact for atom in atoms for fact in definition(atom)]
    whole = [term(atom) for atom in atoms if atom.kind != "ind" and functions.is_whole(term(atom))]
    if any(atom.kind == "floor" for atom in atoms):
        facts += [either(ge(a, b + 1), eq(a, b), ge(b, a + 1)) for a, b in itertools.combinations(whole, 2)]
    return facts
