"""The Gram reduction: sums that are inner products obey Cauchy-Schwarz, whatever the dimension."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction

from mtmk_verify.properties.proofs.logic import facts, functions
from mtmk_verify.properties.proofs.logic.binders import opened, renamed, substitute, total
from mtmk_verify.properties.proofs.logic.effort import remembered
from mtmk_verify.properties.proofs.logic.formulas import both, ge
from mtmk_verify.properties.proofs.logic.problems import Context, Form, Vector, slots
from mtmk_verify.properties.proofs.logic.ranges import known, unconditional
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    Node,
    Term,
    index,
    inside,
    monomial,
    size_of,
    term,
)

MOST_FACTORS = 8  # in a product that is cut in two
MOST_VECTORS = 10  # of one shape


def sums_in(*roots: Node | Term) -> set[Node]:
    return {atom for atom in inside(*roots) if atom.kind == "sum"}


@remembered
def _degree(x: Node | Term) -> int:
    """The most entries of arrays that are multiplied in one connected product. It only saves work."""
    if isinstance(x, Term):
        return max(
            (sum(_degree(atom) * max(int(e), 1) for atom, e in m if atom.free) for m in x.parts), default=0
        )
    return _degree(x.args[0]) if x.kind == "sum" else int(x.kind != "delta")


def _highest(atoms: set[Node]) -> int:
    return max(map(_degree, atoms), default=0)


@unconditional
def inner(u: Vector, v: Vector) -> Term:
    return total(u.entry * v.entry, u.lanes)


@unconditional
def halves(atom: Node) -> list[Vector]:
    """The arrays u for which this sum is ⟨u, v⟩."""
    body, indices = opened(atom)
    ((m, _),) = body.items
    found = [Vector.of(body, indices), Vector.of(ONE, indices)] if len(indices) <= 2 else []
    if len(indices) == 2:
        for i, j in indices, indices[::-1]:
            found += [Vector.of(total(body, [j]), [i]), Vector.of(ONE, [i])]
    shares = [range(e + 1) if isinstance(e, int) and 0 < e <= 4 else (0, e) for _, e in m]
    for taken in itertools.product(*shares) if len(m) <= MOST_FACTORS else []:
        u = monomial((atom, k) for (atom, _), k in zip(m, taken))
        v = monomial((atom, e - k) for (atom, e), k in zip(m, taken))
        if 0 < len(shared := [i for i in indices if i in u.free & v.free]) <= 2:
            rest = total(u, [i for i in indices if i in u.free - v.free])
            if len(rest.atoms) == 1 or len(indices) == len(shared):
                found += [Vector.of(rest, order) for order in (shared, shared[::-1])]
    return list(dict.fromkeys(found))


def _root(atom: Node) -> Iterator[Vector]:
    """√w for a sum of w, if w is a square times weights that are not negative."""
    body, indices = opened(atom)
    ((m, _),) = body.items
    if (
        len(indices) == 1
        and any(e % 2 for _, e in m)
        and all(e % 2 == 0 or known(term(a)).nonnegative for a, e in m)
    ) and not any(a.kind in ("ind", "delta") for a, _ in m):
        yield Vector.of(monomial((a, Fraction(e) / 2) for a, e in m), indices)


def pool(context: Context, formulas: Sequence[Node]) -> list[Vector]:
    """The arrays that these formulas might be about."""
    chosen, atoms = facts.entries(formulas), sorted(sums_in(*formulas))
    found = [
        vector._replace(entry=substitute(vector.entry, at))
        for vector in context.vectors
        for at in facts.placements(slots(vector.entry), chosen)
    ]
    found += [vector for atom in atoms for vector in halves(atom)]
    found += [vector for atom in atoms for vector in _root(atom)]
    return list(dict.fromkeys(found))


def _cauchy_schwarz(uu: Term, uv: Term, vv: Term, roots: set[Node]) -> Node:
    product = functions.sqrt(uu) * functions.sqrt(vv) if roots else ONE
    if roots and roots.issuperset(_rooted(product)):
        return both(ge(product, uv), ge(product, -uv))
    return ge(uu * vv, uv * uv)


def _rooted(*roots: Node | Term) -> set[Node]:
    terms = [x for x in roots if isinstance(x, Term)]
    terms += [x for node in inside(*roots) if node.kind != "sum" for x in node.args if isinstance(x, Term)]
    return {atom for p in terms for m in p.parts for atom, e in m if e % 1 and atom.args[0] != term(2)}


def inner_products(vectors: Sequence[Vector], formulas: Sequence[Node], triples: bool) -> Iterator[Node]:
    """Minors of the Gram matrix of those vectors whose products the formulas mention."""
    present, roots, chosen = sums_in(*formulas), _rooted(*formulas), facts.entries(formulas)

    def mentioned(u: Vector, v: Vector) -> bool:
        return present.issuperset(atom for atom in inner(u, v).atoms if atom.kind == "sum")

    families: dict[tuple[Node, ...], list[Vector]] = {}
    for u in vectors:
        if (2 * _degree(u.entry) <= _highest(present) or _rooted(u.entry)) and mentioned(u, u):
            families.setdefault(u.lanes, []).append(u)
            yield ge(inner(u, u))
            if len(u.entry.parts) > 1:
                yield from (
                    ge(inner(u, u), substitute(u.entry, at) ** 2) for at in facts.placements(u.lanes, chosen)
                )
    for family in families.values():
        family = family[:MOST_VECTORS]
        for u, v in itertools.combinations(family, 2):
            if mentioned(u, v) and not (u.entry - v.entry).is_number:
                uu, uv, vv = inner(u, u), inner(u, v), inner(v, v)
                yield _cauchy_schwarz(uu, uv, vv, roots)
                if roots:
                    yield from _triangle(u, v, family, roots)
        single = [u for u in family if len(u.entry.parts) == 1]
        for triple in itertools.combinations(single, 3) if triples and len(single) <= 4 else []:
            if all(mentioned(u, v) for u, v in itertools.combinations(triple, 2)):
                (a, b, c), (_, d, e), (_, _, f) = ([inner(u, v) for v in triple] for u in triple)
                yield ge(a * d * f + 2 * b * c * e, a * e * e + d * c * c + f * b * b)


def _triangle(u: Vector, v: Vector, family: Sequence[Vector], roots: set[Node]) -> Iterator[Node]:
    sides = {(u.entry + v.entry * a) * b for a in (1, -1) for b in (1, -1)}
    for w in family:
        if w.entry in sides:
            a, b, c = (functions.sqrt(inner(x, x)) for x in (u, v, w))
            if roots.issuperset(_rooted(a, b, c)):
                yield ge(a + b, c)


@unconditional
def _bilinear(form: Form, u: Vector, v: Vector, lane: Node) -> Term:
    row, column = (index(size_of(lane), "point") for _ in range(2))
    left, right = renamed(u.entry, {lane: row}), renamed(v.entry, {lane: column})
    matrix = renamed(form.entry, {form.row: row, form.column: column})
    return total(left * matrix * right, [row, column, *(i for i in u.lanes if i != lane)])


def quadratic_forms(
    forms: Sequence[Form], vectors: Sequence[Vector], formulas: Sequence[Node]
) -> Iterator[Node]:
    """u'Qu ≥ 0 for each semi-definite Q, where that speaks only of sums and lengths that are at hand."""
    if not forms:
        return
    present = sums_in(*formulas)
    vectors = [u for u in vectors if 2 * _degree(u.entry) <= _highest(present) + 1]
    reached = present | sums_in(*(inner(u, u) for u in vectors))
    for form in forms:
        size = size_of(form.row)
        for u in (u for u in vectors if 2 * _degree(u.entry) + _degree(form.entry) <= _highest(reached)):
            for lane in (i for i in u.lanes if size_of(i) == size):
                value = _bilinear(form, u, u, lane)
                if reached.issuperset(sums_in(value) - sums_in(*_scalars(form))) and present & sums_in(value):
                    yield ge(value)
        for i, j in itertools.product(facts.placements([form.row], facts.entries(formulas)), repeat=2):
            if i == j:
                yield ge(substitute(form.entry, i | {form.column: j[form.row]}))


def _scalars(form: Form) -> list[Node]:
    return [atom for atom in form.entry.atoms if not atom.free]
