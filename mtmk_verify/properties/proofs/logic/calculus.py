"""Derivatives: a function that vanishes at a point, and does not fall away from it, is not negative."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from flint import arb, fmpq

from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.binders import Substitution
from mtmk_verify.properties.proofs.logic.effort import serial
from mtmk_verify.properties.proofs.logic.factors import base, is_zero, stripped
from mtmk_verify.properties.proofs.logic.formulas import both, ge, gt, ne, relation
from mtmk_verify.properties.proofs.logic.problems import Context, Proof, Show, Step, show_all, slots
from mtmk_verify.properties.proofs.logic.ranges import Bounds, Range, assuming, known, unconditional
from mtmk_verify.properties.proofs.logic.terms import (
    BINDERS,
    ONE,
    ZERO,
    Node,
    Symbol,
    Term,
    add,
    collect,
    inside,
    linear,
    monomial,
    term,
    terms_in,
    variable,
)

LEAVES = "var", "sum", "sup"  # the atoms that are taken as independent variables
SMOOTH = "exp", "log", "group", "sin", "cos", "atan", "erfc"
PROBES = 8  # points at which a goal is tried before any work is spent on it


class NotSmooth(Exception):
    pass


def leaves(*roots: Node | Term) -> list[Node]:
    return [atom for atom in inside(*roots) if atom.kind in LEAVES]


@unconditional
def derivative(p: Term, x: Node) -> Term:
    parts = []
    for m, c in p.items:
        for atom, e in m:
            if x in inside(atom):
                lowered = monomial(((a, k - (a == atom)) for a, k in m), c)
                parts.append(lowered * _slope(atom, x) * e)
    return add(parts)


def _slope(atom: Node, x: Node) -> Term:
    if atom == x:
        return ONE
    if atom.kind not in SMOOTH:
        raise NotSmooth
    u = atom.args[0]
    outer = {
        "group": lambda: ONE,
        "exp": lambda: term(atom),
        "log": lambda: functions.inverse(u),
        "sin": lambda: functions.cos(u),
        "cos": lambda: -functions.sin(u),
        "atan": lambda: functions.inverse(1 + u * u),
        "erfc": lambda: -2 * functions.exp(-u * u) * functions.power(functions.pi(), -functions.HALF),
    }
    return outer[atom.kind]() * derivative(u, x)


@unconditional
def smoothness(p: Term, x: Node) -> list[Node]:
    """What makes p smooth in x. Each condition speaks only of terms that the earlier ones make smooth."""
    conditions = []
    for m, _ in p.items:
        for atom, e in (power for power in m if x in inside(power[0])):
            if atom != x and atom.kind not in SMOOTH:
                raise NotSmooth
            conditions += smoothness(atom.args[0], x) if atom != x else []
            conditions += [gt(atom.args[0])] if atom.kind == "log" else []
            if atom.kind != "exp" and (e % 1 or e < 0):
                conditions.append(gt(base(atom)) if e % 1 else ne(base(atom)))
    return list(dict.fromkeys(conditions))


def at(p: Term, x: Node, value: Term) -> Term | None:
    """p where x has that value, unless it is plainly undefined there."""
    try:
        return Substitution({x: value}, binders=False)(p)
    except ArithmeticError:
        return None


def ends(x: Node) -> list[Term]:
    """The ends of the range of x that are simple numbers."""
    if x.kind == "var":
        return [term(end) for end in x.args[0][1:3] if end is not None]
    return [ZERO] if known(term(x)).sign else []


def anchors(p: Term, x: Node, hypotheses: Sequence[Node]) -> list[Term]:
    """Values of x, perhaps in terms of the other variables, at which p vanishes."""
    others = [term(y) for y in leaves(p) if y != x]
    guesses = [ZERO, ONE, *ends(x), term(fmpq(1, 2)), -ONE, term(2), *others, *(-y for y in others)]
    arguments = [atom.args[0] - (atom.kind == "log") for atom in inside(p) if atom.kind in ("log", "group")]
    for q in [*(h.args[0] for h in hypotheses if h.kind in ("ge", "gt")), *arguments]:
        if (line := linear(q, x)) and known(line[0]).excludes_zero:
            guesses.append(-line[1] * functions.inverse(line[0]))
    span, found = known(term(x)), []
    for guess in dict.fromkeys(guesses):
        outside = known(guess).high < span.low or known(guess).low > span.high
        if not outside and (value := at(p, x, guess)) is not None and is_zero(value):
            found.append(guess)
    return found


def probe(hypotheses: Sequence[Node], goal: Node) -> Mapping[Node, Range] | None:
    """A point at which the hypotheses hold and the goal fails, if one of a few fixed points is such."""
    variables = leaves(goal, *hypotheses)
    for k in range(1, PROBES + 1):
        box = {}
        for number, x in enumerate(variables):
            span, share = known(term(x)), (k * math.sqrt(2 + 3 * number + 0.5)) % 1
            reach = 4 if k % 3 else 40
            low = max(float(span.low), min(float(span.high), 0.0) - reach)
            high = min(float(span.high), max(low, 0.0) + reach + (low if low > reach else 0))
            value = low + share * (high - low)
            value = round(value) if functions.is_whole(term(x)) and math.isfinite(value) else value
            box[x] = Range(arb(value), arb(value))
        bounds = Bounds(box=box)
        if bounds.decide(goal) is False and all(bounds.decide(h) for h in hypotheses):
            return box
    return None


def variants(p: Term, x: Node, strict: bool, holds: Callable[[Node], bool]) -> Iterator[tuple[Term, Proof]]:
    """Terms whose sign decides that of p, first those from which differentiating removes a function."""
    core = stripped(p, strict)
    for atom in core.atoms:
        line = linear(core, atom) if atom.kind in ("log", "atan", "erfc") and x in inside(atom) else None
        if line and x in inside(line[0]) and (span := known(line[0])).sign and span.excludes_zero:
            yield term(atom) * span.sign + line[1] * functions.inverse(line[0] * span.sign), []
            break
    groups = collect(core, lambda atom: atom.kind == "exp" and x in inside(atom) and atom.args[0] != term(x))
    arguments = [atom.args[0] for atom in core.atoms if atom.kind == "exp" and x in inside(atom)]
    if len(groups) == 2 and not all(linear(u, x) for u in arguments):
        for (m, a), (n, b) in itertools.permutations(groups.items()):
            if known(a).sign >= 0 and known(b).sign <= 0 and holds(both(gt(a), gt(-b))):
                ratio = monomial(m) * functions.inverse(monomial(n))
                yield (
                    functions.log(ratio) + functions.log(a) - functions.log(-b),
                    [Step("calculus", "Take logarithms.")],
                )
    yield p, []
    yield core, []


def monotone(context: Context, goal: Node, show: Show, direct: Show) -> Proof | None:
    """From an anchor and the sign of a derivative. `direct` proves the side conditions."""
    if goal.kind not in ("ge", "gt"):
        return None
    p, strict, ground = goal.args[0], goal.kind == "gt", [h for h in context.hypotheses if not slots(h)]
    moves = [(x, a) for x in leaves(p) for a in anchors(p, x, ground)]
    for x, anchor in sorted(moves, key=lambda move: (move[1].is_number, _tangle(p, move[0]))):
        tried = set()
        for q, preface in variants(p, x, strict, lambda condition: direct(context, condition) is not None):
            if q not in tried and (proof := _from_anchor(context, q, strict, x, anchor, show, direct)):
                return preface + proof
            tried.add(q)
    return None


def _tangle(p: Term, x: Node) -> int:
    return sum(x in inside(atom) for atom in inside(p))


def _from_anchor(
    context: Context, p: Term, strict: bool, x: Node, anchor: Term, show: Show, direct: Show
) -> Proof | None:
    """t runs between the anchor and x. Whatever is linear in x, and true at both, is true of t."""
    name = x.args[0].name.partition("#")[0] if x.kind == "var" and len(x.args) == 1 else "t"
    stated = [h for h in [*_range_of(x), *context.hypotheses] if h.kind in ("ge", "gt") and not slots(h)]
    stated = [h for h in stated if x in inside(h) and linear(h.args[0], x)]
    stated += [ge(h.args[0]) for h in stated if h.kind == "gt"]
    t = variable(Symbol(f"{name}#{serial()}"))
    move, start = Substitution({x: t}, binders=False), Substitution({x: anchor}, binders=False)
    try:
        g = move(p)
        slope, conditions = derivative(g, t.atoms[0]), smoothness(g, t.atoms[0])
    except NotSmooth:
        return None
    if (value := at(g, t.atoms[0], anchor)) is None or not is_zero(value):
        return None
    kept = [move(h) for h in stated if direct(context, start(h)) is not None]
    region = Context(tuple(h for h in context.hypotheses if x not in inside(h))).given(*kept)
    sides = [s for s in (1, -1) if direct(context, ge(anchor * s, term(x) * s)) is None]
    goals = [
        (region.given(gt(t * s, anchor * s), *conditions), relation("gt" if strict else "ge", slope * s))
        for s in sides
    ]
    checks = [(region.given(ge(t * s, anchor * s)), condition) for s in sides for condition in conditions]
    checks += [(context, ne(term(x), anchor))] if strict else []
    if any(is_plainly_false(*goal) for goal in goals) or any(direct(*check) is None for check in checks):
        return None
    text = "{} vanishes at {} = {}, and the sign of its derivative keeps it from falling below that."
    return show_all(show, Step("calculus", text, (p, term(x), anchor)), goals)


def _range_of(x: Node) -> list[Node]:
    span = known(term(x))
    found = [(gt if span.excludes_zero else ge)(term(x) * span.sign)] if span.sign else []
    if x.kind == "var":
        low, high = x.args[0][1:3]
        found += [ge(term(x), low)] if low else []
        found += [ge(high, term(x))] if high else []
    return found


def is_plainly_false(context: Context, goal: Node) -> bool:
    with assuming(context.hypotheses):
        return (
            not any(atom.kind in BINDERS for atom in inside(goal))
            and probe([h for h in context.hypotheses if not slots(h)], goal) is not None
        )


def is_transcendental(*roots: Node | Term) -> bool:
    return any(atom.kind in SMOOTH and atom.kind != "group" for atom in inside(*roots)) or any(
        e.denominator > 4 for p in terms_in(*roots) for m in p.parts for _, e in m
    )


def tangent(context: Context, goal: Node, show: Show) -> Proof | None:
    """The inequality of the means: put each positive exponential on its tangent at the negative one."""
    if goal.kind != "ge":
        return None
    p = goal.args[0]
    logged = {atom.args[0] for atom in inside(p) if atom.kind == "log"}
    groups = collect(
        p, lambda atom: atom.kind == "exp" or (base(atom) in logged and known(base(atom)).positive)
    )
    for pivot, weight in groups.items():
        others = [c for m, c in groups.items() if m != pivot]
        if others and known(weight).sign < 0 and any(atom.kind == "exp" for atom in p.atoms):
            if any(known(c).sign < 0 for c in others):
                return None
            exponents = {m: functions.log(monomial(m)) for m in groups}
            lower = add(c * (1 + exponents[m] - exponents[pivot]) for m, c in groups.items())
            step = Step("calculus", "Bound each exponential by its tangent at {}.", (monomial(pivot),))
            return show_all(show, step, [*((context, ge(c)) for c in others), (context, ge(lower))])
    return None
