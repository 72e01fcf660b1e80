"""The search for a proof: which rule is tried when, and with how much work."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mtmk_verify.properties.proofs.logic import calculus, facts, functions, gram, smt, subdivision, sums
from mtmk_verify.properties.proofs.logic.binders import Substitution, renamed
from mtmk_verify.properties.proofs.logic.effort import within
from mtmk_verify.properties.proofs.logic.factors import is_zero, stripped
from mtmk_verify.properties.proofs.logic.formulas import both, conjuncts, eq, ge, gt, negation, relation
from mtmk_verify.properties.proofs.logic.problems import Context, Proof, Show, Step, show_all, slots
from mtmk_verify.properties.proofs.logic.ranges import assuming, decided, known
from mtmk_verify.properties.proofs.logic.terms import (
    BINDERS,
    RELATIONS,
    ZERO,
    Node,
    Term,
    index,
    inside,
    size_of,
    term,
)

DEPTH = 6  # of rules within rules
QUICK, SLOW, LAST = 30_000, 300_000, 6_000_000  # Z3's work: on any goal, on the claim's own, on a polynomial one
MONOTONE, BOXES = 600_000, 1_000_000  # the work of calculus on one goal
_EXACT = "var", "group", "abs", "max", "ind", "and", "or", *RELATIONS  # Z3 is told all there is to these


class Disproved(Exception):
    """Z3 has a model, and was told everything, so no rule can succeed."""


def _symbols(x: Node) -> set[object]:
    return {atom.args[0] for atom in inside(x, binders=True) if atom.kind == "var"}


def _related(formulas: Sequence[Node], goal: Node) -> tuple[Node, ...]:
    """The formulas that a chain of shared symbols ties to the goal."""
    reached, left = _symbols(goal), {formula: _symbols(formula) for formula in formulas}
    if not reached:
        return tuple(formulas)
    while joined := [formula for formula, symbols in left.items() if not symbols or symbols & reached]:
        reached = reached.union(*map(left.pop, joined))
    return tuple(formula for formula in formulas if formula not in left)


def _has(kinds: Sequence[str], *roots: Node) -> bool:
    return any(atom.kind in kinds for atom in inside(*roots))


@dataclass
class Prover:
    """Proves goals, and keeps the points at which a back end found one of them false."""

    models: list[dict[Node, Any]] = field(default_factory=list)
    _answers: dict[Any, Proof | None] = field(default_factory=dict)

    def prove(self, context: Context, goal: Node) -> Proof | None:
        """A proof of the goal for every entry."""
        return self.show(context, self._at_one_entry(goal), DEPTH)

    def holds(self, context: Context, goal: Node) -> bool:
        """Whether the goal follows with little work."""
        return self.show(context, self._at_one_entry(goal), 0) is not None

    @staticmethod
    def _at_one_entry(goal: Node) -> Node:
        return renamed(goal, {i: index(size_of(i), "point", ("goal", i)) for i in slots(goal)})

    def show(self, context: Context, goal: Node, depth: int) -> Proof | None:
        if (context, goal, depth) not in self._answers:
            with assuming(context.hypotheses):
                try:
                    self._answers[context, goal, depth] = self._show(context, goal, depth)
                except Disproved:
                    self._answers[context, goal, depth] = None
        return self._answers[context, goal, depth]

    def _show(self, context: Context, goal: Node, depth: int) -> Proof | None:
        same, deeper, direct = (functools.partial(self.show, depth=d) for d in (depth, depth - 1, 0))
        if goal.kind == "and":
            proof = show_all(same, Step("algebra", ""), ((context, part) for part in goal.args))
            return proof and proof[1:]
        if goal in context.hypotheses:
            return []
        if goal.kind in ("eq", "ge") and is_zero(goal.args[0]):
            return [Step("algebra", "The two sides have the same normal form.")]
        if decided(goal) or (goal.kind in ("ge", "gt") and _by_signs(goal)):
            return [Step("intervals", "The ranges of its factors show {}.", (goal,))]
        hypotheses = _related(context.hypotheses, goal)
        context = Context(hypotheses, context.lemmas, context.forms, context.vectors)
        if _has(["sum"], goal, *hypotheses) and depth > 0:
            for change in sums.rename_vectors, sums.normalise_weights:
                new_context, new_goal, steps = change(context, goal)
                if steps and (proof := same(new_context, new_goal)) is not None:
                    return steps + proof
        if (proof := self._by_z3(context, goal, QUICK, depth)) is not None or depth <= 0:
            return proof
        for proof in self._by_rules(context, goal, depth, same, deeper, direct):
            if proof is not None:
                return proof
        return self._by_z3(context, goal, SLOW, depth) if depth == DEPTH else None

    def _by_rules(
        self, context: Context, goal: Node, depth: int, same: Show, deeper: Show, direct: Show
    ) -> Iterator[Proof | None]:
        if goal.kind == "or":
            for part in goal.args:
                others = (negation(other) for other in goal.args if other != part)
                yield deeper(context.given(*others), part) if part.args else None
            return
        p = goal.args[0]
        if goal.kind == "ne":
            yield from (deeper(context, gt(p * sign)) for sign in (1, -1))
            return
        if (cases := _cases(goal)) is not None:
            yield show_all(deeper if depth == DEPTH else same, cases[0], _split(context, goal, cases[1]))
            return
        if goal.kind == "eq":
            yield deeper(context, both(ge(p), ge(-p)))
            return
        if _has(["sum"], goal):
            yield _by_squares(context, goal, deeper, direct)
            if depth >= DEPTH - 3:
                shallow = functools.partial(self.show, depth=min(depth - 2, DEPTH - 3))
                yield sums.term_by_term(context, goal, shallow)
        if calculus.is_transcendental(goal) or (depth >= DEPTH - 1 and not _has(BINDERS, goal)):
            ground = [h for h in context.hypotheses if not slots(h)]
            if not _has(BINDERS, goal, *ground) and len(ground) == len(context.hypotheses):
                if (box := calculus.probe(ground, goal)) is not None:
                    self.models.append({x: span.low.fmpq() for x, span in box.items()})
                    raise Disproved
            if calculus.is_transcendental(goal):
                yield calculus.tangent(context, goal, direct)
                yield within(MONOTONE, calculus.monotone, context, goal, deeper, direct)
            boxes = BOXES if depth >= DEPTH - 2 else BOXES // 10
            yield within(boxes, subdivision.subdivide, context, goal, direct, self.models)

    def _by_z3(self, context: Context, goal: Node, limit: int, depth: int) -> Proof | None:
        given = [negation(goal), *context.hypotheses]
        exact = all(a.kind in _EXACT for a in inside(*given)) and not any(f.free for f in given)
        whole = any(a.kind == "floor" or functions.is_whole(term(a)) for a in inside(*given) if a.kind in ("var", "floor"))
        for formulas, steps in _tiers(context, given, thorough=depth > 0):
            methods: list[tuple[smt.Method, int]] = [("nlsat", limit), ("linear", limit), ("smt", limit)]
            if limit > QUICK:
                methods = [("smt", limit), ("nlsat", limit), ("shuffled", limit)]
                methods += [("default", LAST)] if exact else []
            for method, allowed in methods:
                answer = smt.refute(formulas, method, allowed)
                if answer.model is not None and whole:
                    answer = smt.refute(formulas, "integers", limit) if depth > 0 else answer
                    method = "integers"
                if answer.impossible:
                    return [*steps, Step("z3", "Z3 shows {}.", (goal,))]
                if answer.model is not None:
                    self.models.append(answer.model)
                    if exact and depth > 0:
                        raise Disproved
                if answer.model is not None or method == "integers":
                    break
        return None


def _tiers(context: Context, given: list[Node], thorough: bool) -> Iterator[tuple[list[Node], Proof]]:
    """Ever longer lists of true formulas, after the negated goal, each with the steps that add to it."""
    seen: list[set[Node]] = []
    for formulas, steps in _aggregate_tiers(context, given, thorough):
        formulas = [formulas[0], *conjuncts(*formulas[1:], *facts.definitions(formulas))]
        graph = facts.points(formulas)
        for convex in (False, True) if graph and thorough else (bool(graph),):
            more = conjuncts(*facts.exponential(graph, convex))
            more += facts.definitions(more)
            if set(formulas + more) not in seen:
                seen.append(set(formulas + more))
                text = "exp is increasing" + (", and lies above its tangents." if convex else ".")
                yield formulas + more, steps + [Step("calculus", text)] * bool(graph)


def _aggregate_tiers(context: Context, given: list[Node], thorough: bool) -> Iterator[tuple[list[Node], Proof]]:
    for last in (False, True)[: 1 + thorough]:
        stated = given + [f for f in _related([*given[1:], *context.lemmas], given[0]) if last and f not in given]
        ground, steps = facts.instances(stated), []
        if _has(["sum"], *ground):
            general = [f for f in stated if slots(f)]
            summed = list(sums.summed_hypotheses(general, gram.pool(context, ground), ground))
            summed += sums.summed_facts(ground + summed) if last else []
            ground += summed
            ground += gram.quadratic_forms(context.forms, gram.pool(context, ground), ground)
            minors = list(gram.inner_products(gram.pool(context, ground), ground, triples=last))
            ground += minors
            steps += [Step("sums", "Add up what holds for every entry.")] * bool(summed)
            steps += [Step("gram", "Take the sums as inner products, which obey Cauchy-Schwarz.")] * bool(minors)
        yield ground, steps


def _by_signs(goal: Node) -> bool:
    return bool(decided(relation(goal.kind, stripped(goal.args[0], strict=goal.kind == "gt"))))


def _cases(goal: Node) -> tuple[Step, list[tuple[Node, dict[Node, Term]]]] | None:
    """The branches of an absolute value, a maximum or an indicator, or of a logarithm whose argument may be 0."""
    for atom in reversed(list(inside(goal))):
        args = atom.args
        if atom.kind == "abs":
            found = [(ge(args[0]), {atom: args[0]}), (ge(0, args[0]), {atom: -args[0]})]
        elif atom.kind == "max":
            found = [(both(*(ge(p, q) for q in args)), {atom: p}) for p in args]
        elif atom.kind == "ind":
            found = [(args[0], {atom: term(1)}), (negation(args[0]), {atom: ZERO})]
        elif atom.kind == "log" and known(args[0]).nonnegative and not known(args[0]).positive:
            x = args[0].atoms[0]
            root = {x: term(-args[0].offset / args[0].parts[(x, 1),])} if set(args[0].parts) <= {(), ((x, 1),)} else {}
            if not root or args[0].is_number:
                continue
            found = [(eq(args[0]), root), (gt(args[0]), {})]
        else:
            continue
        return Step("cases", "Take the cases of {}.", (term(atom),)), found
    return None


def _split(context: Context, goal: Node, cases: list[tuple[Node, dict[Node, Term]]]) -> Iterator[tuple[Context, Node]]:
    for condition, images in cases:
        if decided(condition) is not False:
            narrower, change = context.given(condition), Substitution(images, binders=False)
            with assuming(narrower.hypotheses):
                try:
                    smaller = change(goal)
                except ArithmeticError:  # by the invariant of terms, this case cannot occur
                    smaller = negation(both())
            yield narrower, smaller


def _by_squares(context: Context, goal: Node, show: Show, direct: Show) -> Proof | None:
    """a ≥ b follows from a ≥ 0 and a² ≥ b², which has fewer roots."""

    def roots(p: Term) -> int:
        return len({part for m in p.parts if (part := tuple(a for a, e in m if e % 1 and a.kind != "exp"))})

    p = stripped(goal.args[0], strict=goal.kind == "gt")
    a = Term({m: c for m, c in p.items if known(Term({m: c})).nonnegative})
    if roots(p) and roots(squared := a * a - (a - p) ** 2) < roots(p):
        return show_all(show, Step("algebra", "Square both sides."), [(context, relation(goal.kind, squared))])
    return None
