"""What a proof starts from, and what it consists of."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from mtmk_verify.properties.proofs.logic.binders import Substitution, renamed
from mtmk_verify.properties.proofs.logic.formulas import conjuncts
from mtmk_verify.properties.proofs.logic.terms import Node, Term, index, role_of, size_of

Rule = Literal["algebra", "intervals", "z3", "gram", "sums", "spectral", "calculus", "subdivision", "cases"]


class Step(NamedTuple):
    rule: Rule
    text: str  # with a pair of braces for each of `parts`
    parts: tuple[Term | Node, ...] = ()


Proof: TypeAlias = list[Step]


class Vector(NamedTuple):
    """An array whose inner product with another is the sum of their product over `lanes`."""

    entry: Term
    lanes: tuple[Node, ...]

    @staticmethod
    def of(entry: Term, indices: Iterable[Node]) -> "Vector":
        names = lanes_for(indices)
        return Vector(renamed(entry, names), tuple(names.values()))


def lanes_for(indices: Iterable[Node]) -> dict[Node, Node]:
    """Standard names for these indices, so that arrays of one shape have the same."""
    ordered = sorted(indices, key=lambda i: size_of(i).key)
    sizes = [size_of(i) for i in ordered]
    return {i: index(sizes[k], "lane", sizes[:k].count(sizes[k])) for k, i in enumerate(ordered)}


class Form(NamedTuple):
    """A symmetric positive semi-definite matrix."""

    entry: Term
    row: Node
    column: Node


@dataclass(frozen=True)
class Context:
    hypotheses: tuple[Node, ...] = ()
    lemmas: tuple[Node, ...] = ()  # hypotheses that are seldom needed, and are tried last
    forms: tuple[Form, ...] = ()
    vectors: tuple[Vector, ...] = ()  # those that the claim multiplies. They only guide the search

    def given(self, *formulas: Node) -> "Context":
        return dataclasses.replace(self, hypotheses=tuple(conjuncts(*self.hypotheses, *formulas)))

    def rewritten(self, change: Substitution) -> "Context":
        return Context(
            tuple(conjuncts(*map(change, self.hypotheses))),
            tuple(map(change, self.lemmas)),
            tuple(form._replace(entry=change(form.entry)) for form in self.forms),
            tuple(vector._replace(entry=change(vector.entry)) for vector in self.vectors),
        )


Show: TypeAlias = Callable[[Context, Node], Proof | None]  # how a rule asks for a smaller goal to be proved


def show_all(show: Show, step: Step, goals: Iterable[tuple[Context, Node]]) -> Proof | None:
    """The step, followed by the proofs of all the goals that it leaves."""
    proof = [step]
    for context, goal in goals:
        if (part := show(context, goal)) is None:
            return None
        proof += part
    return proof


def slots(x: Node | Term) -> list[Node]:
    return sorted(i for i in x.free if role_of(i) == "slot")
