"""The search for a proof: which rule is tried when, and with how much work."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mtmk_verify.properties.proofs.logic import (
    calculus,
    facts,
    functions,
    gram,
    smt,
    splitting,
    subdivision,
    sums,
)
from mtmk_verify.properties.proofs.logic.binders import renamed
from mtmk_verify.properties.proofs.logic.effort import grant, within
from mtmk_verify.properties.proofs.logic.factors import cleared, factor, is_zero
from mtmk_verify.properties.proofs.logic.formulas import both, conjuncts, ge, gt, negation
from mtmk_verify.properties.proofs.logic.problems import Context, Proof, Step, show_all, slots
from mtmk_verify.properties.proofs.logic.ranges import assuming, decided
from mtmk_verify.properties.proofs.logic.terms import (
    BINDERS,
    RELATIONS,
    Node,
    index,
    inside,
    size_of,
    term,
    terms_in,
)

MOST_FORMULAS = 90  # past this, a quick try is by one method only
DEPTH = 6  # of rules within rules
QUICK, MEDIUM, SLOW, LAST = (
    30_000,
    150_000,
    400_000,
    15_000_000,
)  # Z3's work: on any goal, on the claim's own, on a polynomial one
MONOTONE, BOXES, EXTREMES, TERMS = 1_200_000, 600_000, 1_200_000, 900_000  # the work of one rule on one goal
_EXACT = "var", "group", "abs", "max", "ind", "and", "or", *RELATIONS  # Z3 is told all there is to these


class Disproved(Exception):
    """Z3 has a model, and was told everything, so no rule can succeed."""


def _symbols(x: Node) -> set[object]:
    return {atom.args[0] for atom in inside(x, binders=True) if atom.kind == "var"}


def _related(formulas: Sequence[Node], goal: Node) -> set[Node]:
    """The formulas that a chain of shared symbols ties to the goal."""
    reached, left = _symbols(goal), {formula: _symbols(formula) for formula in formulas}
    if not reached:
        return set(formulas)
    while joined := [formula for formula, symbols in left.items() if not symbols or symbols & reached]:
        reached = reached.union(*map(left.pop, joined))
    return set(formulas) - set(left)


@dataclass
class Prover:
    """Proves goals, and keeps the points at which a back end found one of them false."""

    patient: bool = False  # whether one polynomial goal may get far more work than the limit allows
    models: list[dict[Node, Any]] = field(default_factory=list)
    _answers: dict[Any, Proof | None] = field(default_factory=dict)
    _satisfiable: set[frozenset[Node]] = field(default_factory=set)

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
        same = functools.partial(self.show, depth=depth)
        if goal.kind == "and":
            proof = show_all(same, Step("algebra", ""), ((context, part) for part in goal.args))
            return proof and proof[1:]
        if goal in context.hypotheses:
            return []
        if goal.kind in ("eq", "ge") and is_zero(goal.args[0]):
            return [Step("algebra", "The two sides have the same normal form.")]
        if decided(goal) or (goal.kind in ("ge", "gt") and splitting.by_signs(goal)):
            return [Step("intervals", "The ranges of its factors show {}.", (goal,))]
        related = _related(context.hypotheses + context.lemmas, goal)
        hypotheses, lemmas = (
            tuple(f for f in each if f in related) for each in (context.hypotheses, context.lemmas)
        )
        context = Context(hypotheses, lemmas, context.forms, context.vectors)
        if splitting.has(["sum"], goal, *hypotheses) and depth > 0:
            for change in sums.rename_vectors, sums.normalise_weights:
                new_context, new_goal, steps = change(context, goal)
                if steps and (proof := same(new_context, new_goal)) is not None:
                    return steps + proof
        return next((proof for proof in self._tries(context, goal, depth) if proof is not None), None)

    def _tries(self, context: Context, goal: Node, depth: int) -> Iterator[Proof | None]:
        """The cheap and likely ways come first."""
        deeper, top = functools.partial(self.show, depth=depth - 1), depth == DEPTH
        analytic = calculus.is_transcendental(goal) and not splitting.has(BINDERS, goal)
        plain = not (
            context.lemmas
            or splitting.has(BINDERS, goal, *context.hypotheses)
            or any(h.free for h in context.hypotheses)
        )
        if plain and (box := calculus.probe(context.hypotheses, goal)) is not None:
            self.models.append({x: span.low.fmpq() for x, span in box.items()})
            return
        if (
            top
            and goal.kind in RELATIONS
            and any(h.kind in ("ge", "gt") and len(h.args[0].atoms) > 1 for h in context.hypotheses)
        ):
            given = [negation(goal), *(h for h in context.hypotheses if not slots(h))]
            given += [fact for atom in goal.args[0].atoms for fact in facts.bounds(term(atom))]
            if smt.refute(given, "fractions", QUICK).impossible:
                yield [Step("z3", "Z3 shows that multiples of what is known add up to {}.", (goal,))]
        if analytic and goal.kind in ("ge", "gt"):
            yield splitting.by_domination(goal)
            yield within(EXTREMES, splitting.by_extremes, context, goal, deeper) if depth > 0 else None
        yield self._by_z3(context, goal, QUICK, thorough=depth > 0 and not analytic)
        if depth <= 0:
            return
        if top and not analytic:
            yield self._by_z3(context, goal, MEDIUM)
        yield from self._by_rules(context, goal, depth, analytic)
        if analytic:
            yield self._by_z3(context, goal, QUICK)
        if top:
            yield self._by_z3(context, goal, SLOW)

    def _by_rules(self, context: Context, goal: Node, depth: int, analytic: bool) -> Iterator[Proof | None]:
        same, deeper, direct = (functools.partial(self.show, depth=d) for d in (depth, depth - 1, 0))
        if goal.kind == "or":
            for part in goal.args:
                others = (negation(other) for other in goal.args if other != part)
                yield deeper(context.given(*others), part) if part.args else None
            return
        p = goal.args[0]
        if goal.kind == "ne":
            yield from (deeper(context, gt(p * sign)) for sign in (1, -1))
            return
        if goal.kind != "eq":
            yield splitting.by_factors(context, goal, direct)
        if goal.kind != "eq" and not analytic:
            yield within(EXTREMES, splitting.by_extremes, context, goal, deeper)
        if (cases := splitting.cases_of(goal)) is not None:
            yield show_all(
                deeper if depth == DEPTH else same, cases[0], splitting.split(context, goal, cases[1])
            )
            return
        if goal.kind == "eq":
            yield deeper(context, both(ge(p), ge(-p)))
            return
        if splitting.has(["sum"], goal):
            yield splitting.by_exponentials(context, goal, deeper)
            yield splitting.by_squares(context, goal, deeper)
            if depth >= DEPTH - 3:
                shallow = functools.partial(self.show, depth=min(depth - 2, DEPTH - 3))
                yield within(
                    TERMS if depth > DEPTH - 3 else TERMS // 4, sums.term_by_term, context, goal, shallow
                )
        elif calculus.is_transcendental(goal) and depth >= DEPTH - 1:
            yield within(EXTREMES, splitting.by_squares, context, goal, deeper)
        if calculus.is_transcendental(goal) or (depth >= DEPTH - 1 and not splitting.has(BINDERS, goal)):
            if calculus.is_transcendental(goal):
                yield calculus.tangent(context, goal, direct)
                yield within(MONOTONE, calculus.monotone, context, goal, deeper, direct)
            boxes = BOXES if depth >= DEPTH - 2 else BOXES // 10
            yield within(boxes, subdivision.subdivide, context, goal, direct, self.models)

    def _by_z3(self, context: Context, goal: Node, limit: int, thorough: bool = True) -> Proof | None:
        given = [negation(goal), *context.hypotheses]
        atoms = list(inside(*given))
        exact = all(a.kind in _EXACT and not a.free for a in atoms) and not context.lemmas
        whole = [a for a in atoms if a.kind in ("var", "floor") and functions.is_whole(term(a))]
        methods: list[tuple[smt.Method, int]] = [("nlsat", limit), ("linear", limit), ("smt", limit)]
        if any(e < 0 for p in terms_in(goal) for m in p.parts for _, e in m):
            methods.insert(1, ("fractions", limit))
        if limit == MEDIUM:
            methods = [("nlsat", limit), ("shuffled", limit)]
        if limit == SLOW:
            methods = [("smt", limit), ("nlsat", limit), ("shuffled", limit)]
            methods += [("default", LAST)] if exact and self.patient else []
        for formulas, steps in _tiers(context, given, thorough):
            for method, allowed in methods if frozenset(formulas) not in self._satisfiable else []:
                if method != "nlsat" and len(formulas) > MOST_FORMULAS and limit == QUICK:
                    break
                if allowed == LAST:
                    self.patient = False
                    grant(LAST + SLOW)
                answer = smt.refute(formulas, method, allowed)
                if model := answer.model:
                    fractional = any(model.get(atom, 0) % 1 for atom in whole)
                    if fractional and thorough and not splitting.has(BINDERS, *given):
                        answer = smt.refute(formulas, "integers", limit)
                if answer.impossible:
                    return [*steps, Step("z3", "Z3 shows {}.", (goal,))]
                if model is not None:
                    self.models.append(answer.model or model)
                    if exact and thorough and answer.model is not None:
                        raise Disproved
                    self._satisfiable |= {frozenset(formulas)} if thorough else set()
                    break
        return None


def _tiers(context: Context, given: list[Node], thorough: bool) -> Iterator[tuple[list[Node], Proof]]:
    """Ever longer lists of true formulas, after the negated goal, each with the steps that add to it."""
    seen: list[set[Node]] = []
    for formulas, steps in _aggregate_tiers(context, given, thorough):
        formulas = [formulas[0], *conjuncts(*formulas[1:], *facts.definitions(formulas))]
        graph = facts.points(formulas)
        if graph and formulas[0].kind in RELATIONS:
            side = formulas[0].args[0]
            graph += [p for p in facts.points([*factor(side)[1], cleared(side)]) if p not in graph]
        increasing, convex = "exp is increasing.", "exp is increasing, and lies above its tangents."
        options = [(increasing, facts.orderings(graph))] if graph else [("", iter(()))]
        options += [(increasing, facts.exponential(graph, convex=False))] * (thorough and bool(graph))
        options += [(convex, facts.exponential(graph, convex=True))] * bool(graph)
        for text, found in options:
            more = conjuncts(*found)
            more += facts.definitions(more)
            if set(formulas + more) not in seen:
                seen.append(set(formulas + more))
                yield formulas + more, steps + [Step("calculus", text)] * bool(text and more)


def _aggregate_tiers(
    context: Context, given: list[Node], thorough: bool
) -> Iterator[tuple[list[Node], Proof]]:
    for last, forms in [(False, True), (True, False), (True, True)][: 1 + 2 * thorough]:
        stated = given + list(context.lemmas) * last
        ground, steps = facts.instances(stated), []
        if splitting.has(["sum"], *ground):
            general = [f for f in stated if slots(f)]
            summed = list(sums.summed_hypotheses(general, gram.pool(context, ground), ground))
            summed += sums.summed_facts(ground + summed) if last else []
            ground += summed
            ground += gram.quadratic_forms(context.forms * forms, gram.pool(context, ground), ground)
            minors = list(gram.inner_products(gram.pool(context, ground), ground, triples=last))
            ground += minors
            steps += [Step("sums", "Add up what holds for every entry.")] * bool(summed)
            steps += [Step("gram", "Take the sums as inner products, which obey Cauchy-Schwarz.")] * bool(
                minors
            )
        yield ground, steps
