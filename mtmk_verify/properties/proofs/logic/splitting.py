"""Rules that replace a goal by simpler ones: cases, factors, squares and exponentials."""

import itertools
import math
from collections.abc import Iterator, Sequence

from mtmk_verify.properties.proofs.logic import calculus, functions
from mtmk_verify.properties.proofs.logic.binders import Substitution
from mtmk_verify.properties.proofs.logic.factors import factor, is_nonnegative, stripped
from mtmk_verify.properties.proofs.logic.formulas import both, eq, ge, gt, negation, relation
from mtmk_verify.properties.proofs.logic.problems import Context, Proof, Show, Step, show_all
from mtmk_verify.properties.proofs.logic.ranges import assuming, decided, known
from mtmk_verify.properties.proofs.logic.terms import (
    ZERO,
    Node,
    Term,
    inside,
    linear,
    monomial,
    term,
)


def has(kinds: Sequence[str], *roots: Node) -> bool:
    return any(atom.kind in kinds for atom in inside(*roots))


def by_signs(goal: Node) -> bool:
    return bool(decided(relation(goal.kind, stripped(goal.args[0], strict=goal.kind == "gt"))))


def cases_of(goal: Node) -> tuple[Step, list[tuple[Node, dict[Node, Term]]]] | None:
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


def split(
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


def by_factors(context: Context, goal: Node, show: Show) -> Proof | None:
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


def by_domination(goal: Node) -> Proof | None:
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


def by_extremes(context: Context, goal: Node, show: Show) -> Proof | None:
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


def by_exponentials(context: Context, goal: Node, show: Show) -> Proof | None:
    """p ≥ 0 is exp(p) ≥ 1, in which the logarithm of a sum is that sum."""
    p = stripped(goal.args[0], strict=goal.kind == "gt")
    for atom in (atom for atom in p.atoms if atom.kind == "log" and has(["sum"], atom)):
        if (line := linear(p, atom)) and line[0].is_number and known(atom.args[0]).positive:
            raised = relation(goal.kind, functions.exp(p * (1 / abs(line[0].offset))) - 1)
            return show_all(show, Step("calculus", "Take exponentials."), [(context, raised)])
    return None


def by_squares(context: Context, goal: Node, show: Show) -> Proof | None:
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
