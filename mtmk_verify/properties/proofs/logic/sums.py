"""The reductions for sums: add up an inequality that holds for every entry."""

import itertools
import math
from collections.abc import Iterator, Sequence

from mtmk_verify.properties.proofs.logic import facts, functions, gram
from mtmk_verify.properties.proofs.logic.binders import Substitution, opened, renamed, substitute, total
from mtmk_verify.properties.proofs.logic.effort import serial
from mtmk_verify.properties.proofs.logic.factors import is_zero, stripped
from mtmk_verify.properties.proofs.logic.formulas import eq, ge, gt, relation
from mtmk_verify.properties.proofs.logic.problems import (
    Context,
    Proof,
    Show,
    Step,
    Vector,
    lanes_for,
    slots,
)
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    ZERO,
    Monomial,
    Node,
    Symbol,
    Term,
    add,
    collect,
    index,
    inside,
    monomial,
    size_of,
    term,
    terms_in,
    variable,
)

MOST_EDGES = 6  # bounds on entries whose products are added up
MOST_NEW = 3  # sums that a summed hypothesis may bring in


def summed_hypotheses(
    general: Sequence[Node], vectors: Sequence[Vector], ground: Sequence[Node]
) -> Iterator[Node]:
    """Each relation that holds for every entry, times weights, added up."""
    present, chosen = gram.sums_in(*ground), facts.entries(ground)
    for formula in (f for f in general if f.kind in ("ge", "gt", "eq")):
        every = slots(formula)
        for summed in dict.fromkeys([tuple(every), *((i,) for i in every)]):
            for at in facts.placements([i for i in every if i not in summed], chosen):
                entry, lanes = Vector.of(substitute(formula.args[0], at), summed)
                for weight in dict.fromkeys([ONE, *(u.entry for u in vectors if u.lanes == lanes)]):
                    if formula.kind == "eq" or known(weight).nonnegative:
                        atoms = gram.sums_in(value := total(entry * weight, lanes))
                        new = MOST_NEW if weight == ONE else int(formula.kind == "eq")
                        if atoms & present and len(atoms - present) <= new:
                            yield relation(
                                "ge" if formula.kind == "gt" and weight != ONE else formula.kind, value
                            )


def _below(sup: Node, lanes: tuple[Node, ...]) -> list[Term]:
    vector = Vector.of(*opened(sup))
    return [term(sup) - vector.entry] if vector.lanes == lanes else []


def summed_facts(ground: Sequence[Node]) -> Iterator[Node]:
    """The ranges of entries, |x| ≥ ±x, and the tangents of exp and log (Jensen's inequality), added up."""
    present = gram.sums_in(*ground)
    fixed = [facts.GraphPoint(ZERO, ONE), *(p for p in facts.points(ground) if known(p.y).positive)]
    fixed += [facts.GraphPoint(-x, functions.inverse(y)) for x, y in fixed[1:]]
    sups = [atom for atom in inside(*ground) if atom.kind == "sup"]
    bodies: dict[tuple[Node, ...], list[Term]] = {}
    for atom in sorted(present):
        entry, lanes = Vector.of(*opened(atom))
        bodies.setdefault(lanes, []).append(entry)
    for lanes, found in bodies.items():
        moving = [p for p in facts.points(found) if p.x.free.intersection(lanes) and known(p.y).positive]
        gaps = [p.above_tangent(at) for p in moving for at in fixed]
        gaps += [at.above_tangent(p) for p in moving for at in fixed]
        gaps += [p.above_tangent(at) for p, at in itertools.permutations(moving, 2)]
        for body in found:
            if body.atom and body.atom.kind == "abs":
                gaps += [body + body.atom.args[0], body - body.atom.args[0]]
            gaps += [f.args[0] for f in facts.bounds(body) if f.kind in ("ge", "gt")]
        edges = [gap for atom in sups for gap in _below(atom, lanes)]
        edges += [
            f.args[0]
            for body in found
            if _is_plain(body.atom, lanes)
            for f in facts.bounds(body)
            if f.kind != "ne"
        ]
        gaps += edges + [a * b for a, b in itertools.combinations(edges[:MOST_EDGES], 2)]
        weights = [ONE, *(w for w in found if w.atom and known(w).nonnegative)]
        for gap, weight in itertools.product(dict.fromkeys(gaps), weights):
            value = total(gap * weight, lanes)
            if present.issuperset(atom for atom in value.atoms if atom.kind == "sum"):
                yield ge(value)


def _peeled(m: Monomial, points: Sequence[Node], padding: Term, pick: int) -> Term:
    """A term whose sum over `points` is m. The sum of `padding` over the first point is 1."""
    size, rest, body, indices = size_of(points[0]), dict(m), ONE, list[Node]()
    for atom, e in m:
        if atom.kind == "sum" and size in map(size_of, atom.args[1:]):
            for _ in range(math.floor(e)):
                part, more = opened(atom)
                rest[atom], body, indices = rest[atom] - 1, body * part, indices + more
    ours = [i for i in indices if size_of(i) == size]
    ours = ours[pick % len(ours) :] + ours[: pick % len(ours)] if ours else []
    names = dict(zip(ours, points))
    pads = (renamed(padding, {points[0]: j}) for j in points[len(names) :])
    inner = total(renamed(body, names), [i for i in indices if i not in names])
    return math.prod(pads, start=inner * monomial(rest.items()))


def _paddings(context: Context, p: Term, j: Node) -> Iterator[Term]:
    """Weights that add up to 1: those that a hypothesis or a denominator normalises, and equal ones."""
    equations = [h.args[0] for h in context.hypotheses if h.kind == "eq" and len(h.args[0].atoms) == 1]
    for atom in sorted(gram.sums_in(*equations)) + [a for a in p.atoms if a.kind == "sum" and _divides(a, p)]:
        body, indices = opened(atom)
        if [size_of(i) for i in indices] == [size_of(j)] and known(term(atom)).positive:
            yield renamed(body, {indices[0]: j}) * functions.inverse(term(atom))
    yield functions.inverse(size_of(j))


def _divides(atom: Node, p: Term) -> bool:
    return any(a == atom and e < 0 for m in p.parts for a, e in m)


def term_by_term(context: Context, goal: Node, show: Show) -> Proof | None:
    """Write the goal as a sum over one entry, or over pairs of entries, and prove each term."""
    if goal.kind not in ("ge", "gt"):
        return None
    p = stripped(goal.args[0], strict=goal.kind == "gt")
    sizes = dict.fromkeys(size_of(i) for atom in p.atoms if atom.kind == "sum" for i in atom.args[1:])
    tried = set()
    for (count, pick), size in itertools.product([(1, 0), (2, 0), (1, 1)], sizes):
        orders = [
            sum(e * [*map(size_of, a.args[1:])].count(size) for a, e in m if a.kind == "sum") for m in p.parts
        ]
        if (count == 2 and max(orders) != 2) or (pick and max(orders) < 2):
            continue
        depth = len(facts.entries([goal, *context.hypotheses]))
        points = [index(size, "point", ("term", goal, depth, k)) for k in range(count)]
        for padding in _paddings(context, goal.args[0], points[0]):
            entry = add(_peeled(m, points, padding, pick) * c for m, c in p.items)
            entry = add([entry, renamed(entry, dict(zip(points, points[::-1])))])
            if entry in tried or entry.free.isdisjoint(points) or not is_zero(total(entry, points) - 2 * p):
                continue
            tried.add(entry)
            text = "Sum {} over " + ("every entry" if count == 1 else "every pair of entries")
            if (proof := show(context, relation(goal.kind, entry))) is not None:
                return [Step("sums", text + ".", (relation(goal.kind, entry),)), *proof]
            if goal.kind == "gt" and count == 1 and (proof := show(context, ge(entry))) is not None:
                for at in facts.placements(
                    points, facts.entries(facts.instances([goal, *context.hypotheses]))
                ):
                    if (strict := show(context, gt(substitute(entry, at)))) is not None:
                        return [
                            Step("sums", text + ", of which one is strict.", (ge(entry),)),
                            *proof,
                            *strict,
                        ]
    return None


def _is_plain(atom: Node | None, lanes: Sequence[Node]) -> bool:
    """Whether this is an array's entry at those indices, each used once."""
    return atom is not None and atom.kind == "var" and sorted(atom.args[1:]) == sorted(lanes)


def _at(p: Term, lanes: Sequence[Node]) -> object:
    return lambda *indices: substitute(p, dict(zip(lanes, indices)))


def rename_vectors(context: Context, goal: Node) -> tuple[Context, Node, Proof]:
    """Give a name to x − y and the like, where that leaves fewer sums. This only changes variables."""
    proof, count = list[Step](), len(gram.sums_in(goal, *context.hypotheses))
    for k in range(len(context.vectors)):
        entry, lanes = context.vectors[k]
        for part in _combinations(entry, lanes):
            (((pivot, _),), c), name = part.items[0], f"v{len(proof) + 1}"
            new = variable(Symbol(f"{name}#{serial()}"), *lanes)
            change = Substitution({pivot.args[0]: _at((new - part) * (1 / c) + term(pivot), pivot.args[1:])})
            if (fewer := len(gram.sums_in(*map(change, (goal, *context.hypotheses))))) < count:
                proof.append(Step("gram", "Write {} for {}.", (new, part)))
                context, goal, count = context.rewritten(change), change(goal), fewer
                break
    return context, goal, proof


def _combinations(entry: Term, lanes: Sequence[Node]) -> Iterator[Term]:
    for part in collect(entry, lambda atom: not atom.free).values():
        plain = all(len(m) == 1 and m[0][1] == 1 and _is_plain(m[0][0], lanes) for m in part.parts)
        if plain and len({atom.args[0] for atom in part.atoms}) == len(part.parts) > 1:
            yield part


def normalise_weights(context: Context, goal: Node) -> tuple[Context, Node, Proof]:
    """Write an array of weights that is divided by its sum as that sum times weights that add up to 1."""
    proof = []
    for atom in sorted(gram.sums_in(goal)):
        body, indices = opened(atom)
        divided = any(_divides(atom, p) for p in terms_in(goal))
        logged = any(node.kind == "log" and node.args[0] == term(atom) for node in inside(goal))
        plain = body.atom and _is_plain(body.atom, indices) and known(body).nonnegative
        if (divided or logged) and plain and known(term(atom)).positive and body.atom:
            symbol = body.atom.args[0]
            scale = variable(Symbol(f"Σ{symbol.name}#{serial()}", 0, None, True))
            share = Symbol(f"{symbol.name}′#{serial()}", 0, 1, known(body).positive)
            change = Substitution({atom: scale, symbol: lambda *at, s=share, k=scale: k * variable(s, *at)})
            lanes = lanes_for(body.atom.args[1:])
            weight = variable(share, *(lanes[i] for i in body.atom.args[1:]))
            whole = eq(total(weight, lanes.values()), 1)
            context, goal = context.rewritten(change).given(whole), change(goal)
            proof.append(Step("sums", "Divide by {}, so that {}.", (term(atom), whole)))
    return context, goal, proof
