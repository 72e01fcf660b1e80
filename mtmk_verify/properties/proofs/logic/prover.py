"""The search for a proof: which rule is tried when, and with how much work."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mtmk_verify.properties.proofs.logic import calculus, facts, functions, gram, smt, subdivision, sums
from mtmk_verify.properties.proofs.logic.binders import Substitution, renamed
from mtmk_verify.properties.proofs.logic.effort import grant, within
from mtmk_verify.properties.proofs.logic.factors import cleared, factor, is_nonnegative, is_zero, stripped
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
    linear,
    monomial,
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


def _has(kinds: Sequence[str], *roots: Node) -> bool:
    return any(atom.kind in kinds for atom in inside(*roots))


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
        if decided(goal) or (goal.kind in ("ge", "gt") and _by_signs(goal)):
            return [Step("intervals", "The ranges of its factors show {}.", (goal,))]
        related = _related(context.hypotheses + context.lemmas, goal)
        hypotheses, lemmas = (
            tuple(f for f in each if f in related) for each in (context.hypotheses, context.lemmas)
        )
        context = Context(hypotheses, lemmas, context.forms, context.vectors)
        if _has(["sum"], goal, *hypotheses) and depth > 0:
            for change in sums.rename_vectors, sums.normalise_weights:
                new_context, new_goal, steps = change(context, goal)
                if steps and (proof := same(new_context, new_goal)) is not None:
                    return steps + proof
        return next((proof for proof in self._tries(context, goal, depth) if proof is not None), None)

    def _tries(self, context: Context, goal: Node, depth: int) -> Iterator[Proof | None]:
        """The cheap and likely ways come first."""
        deeper, top = functools.partial(self.show, depth=depth - 1), depth == DEPTH
        analytic = calculus.is_transcendental(goal) and not _has(BINDERS, goal)
        plain = not (
            context.lemmas
            or _has(BINDERS, goal, *context.hypotheses)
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
            yield _by_domination(goal)
            yield within(EXTREMES, _by_extremes, context, goal, deeper) if depth > 0 else None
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
            yield _by_factors(context, goal, direct)
        if goal.kind != "eq" and not analytic:
            yield within(EXTREMES, _by_extremes, context, goal, deeper)
        if (cases := _cases(goal)) is not None:
            yield show_all(deeper if depth == DEPTH else same, cases[0], _split(context, goal, cases[1]))
            return
        if goal.kind == "eq":
            yield deeper(context, both(ge(p), ge(-p)))
            return
        if _has(["sum"], goal):
            yield _by_exponentials(context, goal, deeper)
            yield _by_squares(context, goal, deeper)
            if depth >= DEPTH - 3:
                shallow = functools.partial(self.show, depth=min(depth - 2, DEPTH - 3))
                yield within(
                    TERMS if depth > DEPTH - 3 else TERMS // 4, sums.term_by_term, context, goal, shallow
                )
        elif calculus.is_transcendental(goal) and depth >= DEPTH - 1:
            yield within(EXTREMES, _by_squares, context, goal, deeper)
        if calculus.is_transcendental(goal) or (depth >= DEPTH - 1 and not _has(BINDERS, goal)):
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
                    if fractional and thorough and not _has(BINDERS, *given):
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
        if _has(["sum"], *ground):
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


def _by_signs(goal: Node) -> bool:
    return bool(decided(relation(goal.kind, stripped(goal.args[0], strict=goal.kind == "gt"))))


def _cases(goal: Node) -> tuple[Step, list[tuple[Node, dict[Node, Term]]]] | None:
    """The branches of an absolute value, a maximum, an indicator, or a logarithm of what may be 0."""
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
            root = (
                {x: term(-args[0].offset / args[0].parts[(x, 1),])}
                if set(args[0].parts) <= {(), ((x, 1),)}
                else {}
            )
            if not root or args[0].is_number:
                continue
            found = [(eq(args[0]), root), (gt(args[0]), {})]
        else:
            continue
        return Step("cases", "Take the cases of {}.", (term(atom),)), found
    return None


def _split(
    context: Context, goal: Node, cases: list[tuple[Node, dict[Node, Term]]]
) -> Iterator[tuple[Context, Node]]:
    for condition, images in cases:
        if decided(condition) is not False:
            narrower, change = context.given(condition), Substitution(images, binders=False)
            with assuming(narrower.hypotheses):
                try:
                    smaller = change(goal)
                except ArithmeticError:  # by the invariant of terms, this case cannot occur
                    smaller = negation(both())
            yield narrower, smaller


def _by_factors(context: Context, goal: Node, show: Show) -> Proof | None:
    """The sign of a product, from the sign of each factor."""
    sign, factors = factor(stripped(goal.args[0], strict=goal.kind == "gt"))
    proof = [Step("algebra", "Find the sign of each factor of {}.", (goal.args[0],))]
    if len(factors) < 2 or not sign:
        return None
    for f, k in factors.items():
        for side in 1, -1:
            if (part := show(context, relation(goal.kind, f * side))) is not None:
                sign, proof = sign * (side if k % 2 == 1 else 1), proof + part
                break
        else:
            return None
    return proof if sign > 0 else None


def _by_domination(goal: Node) -> Proof | None:
    """Each negative monomial is outweighed by a positive one of its own."""
    p = goal.args[0]
    monomials = [Term({m: c}) for m, c in p.items]
    spare = [q for q in monomials if known(q).nonnegative]
    if goal.kind != "ge" or not spare:
        return None
    for q in [q for q in monomials if q not in spare]:
        if not known(-q).positive:
            return None
        scale = functions.inverse(-q)
        if not (winners := [a for a in spare if any(_at_least_one(b * scale) for b in _lower_bounds(a))]):
            return None
        spare.remove(winners[0])
    return [Step("intervals", "In {}, each term on the right has a larger one on the left.", (goal,))]


def _lower_bounds(q: Term) -> Iterator[Term]:
    """A monomial with each of its maxima, if they and it are positive, replaced by one argument."""
    ((m, c),) = q.items
    maxima = [(a, e) for a, e in m if a.kind == "max" and e > 0 and all(known(x).positive for x in a.args)]
    rest = monomial((power for power in m if power not in maxima), c)
    for args in itertools.product(*([term(atom), *atom.args] for atom, _ in maxima)):
        yield math.prod((functions.power(x, e) for x, (_, e) in zip(args, maxima)), start=rest)


def _at_least_one(q: Term) -> bool:
    return known(q - 1).nonnegative or (known(q).positive and is_nonnegative(functions.log(q)))


def _by_extremes(context: Context, goal: Node, show: Show) -> Proof | None:
    """A maximum on the smaller side may be each of its arguments, and one on the larger side any of them."""
    p, found = goal.args[0], []
    for atom in (atom for atom in p.atoms if atom.kind == "max"):
        if (line := linear(p, atom)) and (sign := known(line[0]).sign):
            found.append((sign, atom, [relation(goal.kind, line[0] * arg + line[1]) for arg in atom.args]))
    if not found:
        return None
    sign, atom, goals = min(found, key=lambda each: each[:2])
    if sign < 0:
        step = Step("cases", "Take each argument of {}.", (term(atom),))
        return show_all(show, step, ((context, each) for each in goals))
    for each in sorted(goals, key=lambda each: len(list(inside(each)))):
        if not calculus.is_plainly_false(context, each) and (proof := show(context, each)) is not None:
            return [Step("cases", "One argument of {} is enough.", (term(atom),)), *proof]
    return None


def _by_exponentials(context: Context, goal: Node, show: Show) -> Proof | None:
    """p ≥ 0 is exp(p) ≥ 1, in which the logarithm of a sum is that sum."""
    p = stripped(goal.args[0], strict=goal.kind == "gt")
    for atom in (atom for atom in p.atoms if atom.kind == "log" and _has(["sum"], atom)):
        if (line := linear(p, atom)) and line[0].is_number and known(atom.args[0]).positive:
            raised = relation(goal.kind, functions.exp(p * (1 / abs(line[0].offset))) - 1)
            return show_all(show, Step("calculus", "Take exponentials."), [(context, raised)])
    return None


def _by_squares(context: Context, goal: Node, show: Show) -> Proof | None:
    """a ≥ b follows from a ≥ 0 and a² ≥ b², which has fewer roots."""

    def roots(p: Term) -> int:
        return len({part for m in p.parts if (part := tuple(a for a, e in m if e % 1 and a.kind != "exp"))})

    p = stripped(goal.args[0], strict=goal.kind == "gt")
    a = Term({m: c for m, c in p.items if known(Term({m: c})).nonnegative})
    if roots(p) and roots(squared := a * a - (a - p) ** 2) < roots(p):
        return show_all(
            show, Step("algebra", "Square both sides."), [(context, relation(goal.kind, squared))]
        )
    return None
