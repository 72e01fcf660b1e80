"""Substitution, and sums and suprema over indices.

A sum is multiplied out, nested sums are merged, and the indices of each connected product get canonical
names. So x'(A'Ax) and |Ax|² are one atom, and so are tr(AB) and tr(BA).
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from flint import fmpq

from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.effort import remembered, spend
from mtmk_verify.properties.proofs.logic.factors import factor, product
from mtmk_verify.properties.proofs.logic.formulas import both, either, relation
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import (
    BINDERS,
    ONE,
    RELATIONS,
    Monomial,
    Node,
    Symbol,
    Term,
    add,
    collect,
    index,
    monomial,
    size_of,
    term,
)

MOST_NAMINGS = (
    48  # that are compared. Past it, two equal sums may get different names, which loses only proofs
)
Syntax = TypeVar("Syntax", Term, Node)
_BUILDERS: dict[str, Any] = {
    "group": lambda p: p,
    "abs": functions.absolute,
    "max": functions.maximum,
    "ind": functions.indicator,
    "and": both,
    "or": either,
} | {
    name: getattr(functions, name) for name in ("exp", "log", "floor", "sin", "cos", "atan", "erfc", "delta")
}


class Substitution:
    """Replaces indices by indices, atoms by terms, and symbols by functions of their indices."""

    def __init__(self, images: Mapping[Any, Any], binders: bool = True) -> None:
        self.images, self.binders, self.done = images, binders, dict(images)
        self.indices_only = all(isinstance(key, Node) and key.kind == "index" for key in images)

    def __call__(self, x: Syntax) -> Syntax:
        if self.indices_only and x.free.isdisjoint(self.images):
            return x
        if isinstance(x, Node):
            return self._image(x)
        changed = {atom: new for atom in x.atoms if (new := self._image(atom)) is not atom}
        if not changed:
            return x
        groups = collect(x, changed.__contains__).items()
        return add(math.prod((_raise(changed[atom], e) for atom, e in m), start=rest) for m, rest in groups)

    def _image(self, node: Node) -> Any:
        """The node itself if nothing in it changes; otherwise a term for an atom, and a node for the rest."""
        if node.kind == "index" or (self.indices_only and node.free.isdisjoint(self.images)):
            return self.images.get(node, node)
        if node not in self.done:
            self.done[node] = self._rebuilt(node)
        return node if self.done[node] is None else self.done[node]

    def _rebuilt(self, node: Node) -> Any:
        kind = node.kind
        if kind in BINDERS:
            if not self.binders:
                return None
            body, indices = opened(node)
            return (
                None if (new := self(body)) is body else (total if kind == "sum" else largest)(new, indices)
            )
        args: list[Any] = [arg if isinstance(arg, Symbol) else self(arg) for arg in node.args]
        if kind == "var" and args[0] in self.images:
            return self.images[args[0]](*args[1:])
        if all(new is old for new, old in zip(args, node.args)):
            return None
        if kind == "var":
            return term(Node(kind, *args))
        return relation(kind, *args) if kind in RELATIONS else _BUILDERS[kind](*args)


def _raise(p: Term, e: Any) -> Term:
    return monomial([(p.atom, e)]) if p.atom else functions.power(p, e)


def substitute(x: Syntax, images: Mapping[Any, Any]) -> Syntax:
    return Substitution(images)(x)


def opened(binder: Node) -> tuple[Term, list[Node]]:
    """The body of a sum or supremum, with new names for its indices."""
    names = {i: index(size_of(i), "point") for i in binder.args[1:]}
    return renamed(binder.args[0], names), list(names.values())


def renamed(x: Any, names: Mapping[Node, Node]) -> Any:
    """Give distinct free indices distinct names that do not occur, which needs no simplifying."""
    if not isinstance(x, Node | Term) or x.free.isdisjoint(names):
        return x
    if isinstance(x, Term):
        spend(4 * len(x.parts))
        atoms = {atom: renamed(atom, names) for atom in x.atoms}
        return add(Term({tuple(sorted((atoms[a], e) for a, e in m)): c}) for m, c in x.items)
    return (
        names[x]
        if x.kind == "index"
        else _renamed(x, tuple((i, names[i]) for i in sorted(x.free) if i in names))
    )


@remembered
def _renamed(node: Node, pairs: tuple[tuple[Node, Node], ...]) -> Node:
    if node.kind in BINDERS:
        body, indices = opened(node)
        return _bind(node.kind, renamed(body, dict(pairs)), tuple(indices))
    args = [renamed(arg, dict(pairs)) for arg in node.args]
    if node.kind in ("max", "delta", "and", "or"):
        args.sort(key=lambda arg: arg.key if isinstance(arg, Term) else arg)
    return Node(node.kind, *args)


def _bind(kind: str, body: Term, indices: tuple[Node, ...]) -> Node:
    """The binder, with the names for its indices that give the least digest."""

    def colour(i: Node) -> tuple[int, int]:
        return size_of(i).key, hash(
            tuple(sorted(mark(a, e, i) for m in body.parts for a, e in m if i in a.free))
        )

    def mark(atom: Node, e: Any, i: Node) -> int:
        """What the atom is, where i stands in it, and the colours of the other indices there."""
        places = [k for k, arg in enumerate(atom.args) if arg == i] if atom.kind == "var" else []
        return hash((atom.look, e, *places, *sorted(colours.get(j, (0, j)) for j in atom.free)))

    colours = dict.fromkeys(indices, (0, 0))
    for _ in range(min(len(indices) - 1, 3)):
        colours = {i: colour(i) for i in indices}
    classes = [[i for i in indices if colours[i] == each] for each in sorted(set(colours.values()))]
    found = []
    for order in itertools.islice(itertools.product(*map(itertools.permutations, classes)), MOST_NAMINGS):
        names = {i: _bound(size_of(i), body.height, k) for k, i in enumerate(itertools.chain(*order))}
        found.append(Node(kind, renamed(body, names), *names.values()))
    return min(found)


@remembered
def _bound(size: Term, height: int, k: int) -> Node:
    return index(size, "bound", (height, k))


def total(p: Term, indices: Iterable[Node]) -> Term:
    """The sum of p over those indices."""
    indices = tuple(indices)
    groups = collect(p, lambda atom: not atom.free.isdisjoint(indices))
    return add(rest * _total(m, indices) for m, rest in groups.items())


def _total(m: Monomial, indices: Sequence[Node]) -> Term:
    for atom, e in m:
        if atom.kind == "delta" and (ours := [i for i in atom.args if i in indices]):
            (other,) = set(atom.args) - {ours[0]}
            return total(substitute(monomial(m), {ours[0]: other}), [i for i in indices if i != ours[0]])
        if atom.kind == "sum" and e >= 1 and e % 1 == 0:
            body, more = opened(atom)
            return total(monomial((a, k - (a == atom)) for a, k in m) * body, [*indices, *more])
    result, left = ONE, list(m)
    for i in indices:
        if not any(i in atom.free for atom, _ in m):
            result *= size_of(i)
    while left:
        part, reached = left[:0], left[0][0].free.intersection(indices)
        while joined := [power for power in left if not power[0].free.isdisjoint(reached)]:
            part, left = part + joined, [power for power in left if power not in joined]
            reached = reached.union(*(atom.free for atom, _ in joined)).intersection(indices)
        result *= term(_bind("sum", Term({tuple(sorted(part)): fmpq(1)}), tuple(sorted(reached))))
    return result


def largest(p: Term, indices: Iterable[Node]) -> Term:
    """The largest value of p over those indices. No axis is empty."""
    if not (used := tuple(i for i in indices if i in p.free)):
        return p
    fixed = collect(p, lambda atom: not atom.free.isdisjoint(used)).get((), term(0))
    c, factors = factor(p - fixed)
    outside = {f: k for f, k in factors.items() if f.free.isdisjoint(used) and known(f).nonnegative}
    body = product(1 if c > 0 else -1, {f: k for f, k in factors.items() if f not in outside})
    return fixed + product(abs(c), outside) * term(_bind("sup", body, used))
