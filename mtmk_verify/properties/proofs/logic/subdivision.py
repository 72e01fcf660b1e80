"""Subdivision with Arb. At a point of equality, the first derivative that does not vanish decides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from flint import fmpq

from mtmk_verify.properties.proofs.logic.calculus import (
    NotSmooth,
    anchors,
    at,
    derivative,
    leaves,
    smoothness,
)
from mtmk_verify.properties.proofs.logic.effort import spend
from mtmk_verify.properties.proofs.logic.factors import is_zero
from mtmk_verify.properties.proofs.logic.formulas import ne, relation
from mtmk_verify.properties.proofs.logic.problems import Context, Proof, Show, Step, slots
from mtmk_verify.properties.proofs.logic.ranges import Bounds, Range, known
from mtmk_verify.properties.proofs.logic.terms import Node, Rational, Term, term

MOST_VARIABLES = 4
MOST_ORDER = 8  # of a point of equality
MOST_DEPTH = 90
WIDE = 16  # an interval is cut at its geometric middle if one end is this many times the other
Box = dict[Node, tuple[Rational, Rational]]


def _bounds(box: Box) -> Bounds:
    return Bounds(box={x: Range.of(low, high) for x, (low, high) in box.items()})


def _middle(low: Rational, high: Rational) -> Rational:
    if low < 0 < high:
        return fmpq(0)
    if high <= 0:
        return -_middle(-high, -low)
    if high > WIDE * max(low, 1) or high > WIDE * low > 0:
        bits = [x.p.bit_length() - x.q.bit_length() for x in (low or fmpq(1), high)]
        return fmpq(2) ** (sum(bits) // 2)
    return (low + high) / 2


@dataclass
class Subdivision:
    p: Term
    strict: bool
    hypotheses: Sequence[Node]
    zeros: dict[Node, list[Rational]]  # where p vanishes, whatever the other variables are
    boxes: int = 0
    counterexample: Box | None = None
    _orders: dict[tuple[Node, Rational], list[Term]] = field(default_factory=dict)

    def covers(self, whole: Box) -> bool:
        stack = [(whole, 0)]
        while stack:
            box, depth = stack.pop()
            self.boxes += 1
            spend(100)
            if (parts := self._parts(box)) is None or depth > MOST_DEPTH * len(box):
                return False
            stack += [(part, depth + 1) for part in parts]
        return True

    def _holds(self, span: Range) -> bool:
        return span.positive if self.strict else span.nonnegative

    def _parts(self, box: Box) -> list[Box] | None:
        """The boxes that are left to do, or None if the goal cannot be shown here."""
        bounds, moving = _bounds(box), [x for x, (low, high) in box.items() if low < high]
        if self._holds(bounds(self.p)) or any(bounds.decide(h) is False for h in self.hypotheses):
            return []
        for x in moving:
            for zero in self.zeros[x]:
                if box[x][0] < zero < box[x][1]:
                    return [box | {x: (box[x][0], zero)}, box | {x: (zero, box[x][1])}]
        centre = {x: (_middle(*ends),) * 2 if ends[0] < ends[1] else ends for x, ends in box.items()}
        there = _bounds(centre)
        if there(self.p).high < 0 and all(there.decide(h) for h in self.hypotheses):
            self.counterexample = centre
            return None
        if not moving:
            return [] if not self.strict and self._vanishes(box) else None
        weights = {
            x: float(box[x][1] - box[x][0]) / (1 + min(abs(float(end)) for end in box[x])) for x in moving
        }
        if self._is_smooth(bounds, moving):
            if any(self._rises_from_zero(box, bounds, x) for x in moving):
                return []
            slopes = {x: bounds(derivative(self.p, x)) for x in moving}
            span = there(self.p)
            for x, slope in slopes.items():
                span = span.plus(slope.times(Range.of(box[x][0] - centre[x][0], box[x][1] - centre[x][0])))
            if self._holds(span):
                return []
            if all(bounds.decide(h) for h in self.hypotheses) and not (
                self.strict and any(self.zeros.values())
            ):
                for x, slope in slopes.items():
                    if slope.sign:
                        return [box | {x: (box[x][slope.sign < 0],) * 2}]
            if all(slope.bounded for slope in slopes.values()) and self.boxes % 3:
                weights = {
                    x: float(box[x][1] - box[x][0]) * float(slopes[x].magnitude().high) for x in moving
                }
        x = max(moving, key=weights.__getitem__)
        return [box | {x: (box[x][0], centre[x][0])}, box | {x: (centre[x][0], box[x][1])}]

    def _vanishes(self, point: Box) -> bool:
        value: Term | None = self.p
        for x, (a, _) in point.items():
            value = value and at(value, x, term(a))
        return value is not None and is_zero(value)

    def _is_smooth(self, bounds: Bounds, moving: Sequence[Node]) -> bool:
        try:
            return all(bounds.decide(condition) for x in moving for condition in smoothness(self.p, x))
        except NotSmooth:
            return False

    def _rises_from_zero(self, box: Box, bounds: Bounds, x: Node) -> bool:
        """Taylor's theorem, at an end of the box where p and its first derivatives vanish."""
        for zero, side in ((zero, side) for zero, side in zip(box[x], (1, -1)) if zero in self.zeros[x]):
            if (x, zero) not in self._orders:
                self._orders[x, zero] = list(self._derivatives(x, zero))
            for order, q in enumerate(self._orders[x, zero], 1):
                if self._holds(bounds(q * side**order)):
                    return True
        return False

    def _derivatives(self, x: Node, zero: Rational) -> Iterator[Term]:
        q = self.p
        for _ in range(MOST_ORDER):
            yield (q := derivative(q, x))
            if (value := at(q, x, term(zero))) is None or not is_zero(value):
                return


def _interval(x: Node) -> tuple[Rational, Rational] | None:
    span = known(term(x))
    if not span.bounded or max(abs(span.low), abs(span.high)) > 1e300 or 0 < abs(span.low) < 1e-300:
        return None
    low, high = span.low.fmpq(), span.high.fmpq()
    if x.kind == "var":  # its own ends are exact
        stated = x.args[0]
        low, high = (
            max(low, low if stated.low is None else stated.low),
            min(high, high if stated.high is None else stated.high),
        )
    return fmpq(low), fmpq(high)


def subdivide(context: Context, goal: Node, direct: Show, found: list[dict[Node, Rational]]) -> Proof | None:
    """Cover the box of the goal's variables. A point at which it is false is added to `found`."""
    if goal.kind not in ("ge", "gt"):
        return None
    p, strict = goal.args[0], goal.kind == "gt"
    intervals = {x: _interval(x) for x in leaves(p)}
    box = {x: ends for x, ends in intervals.items() if ends}
    if len(box) < len(intervals) or len(box) > MOST_VARIABLES:
        return None
    hypotheses = [h for h in context.hypotheses if not slots(h) and box.keys() >= set(leaves(h))]
    zeros = {x: [a.offset for a in anchors(p, x, hypotheses) if a.is_number] for x in box}
    if strict:
        zeros = {
            x: [a for a in each if direct(context, ne(term(x), a)) is not None] for x, each in zeros.items()
        }
    search = Subdivision(p, strict, hypotheses, zeros)
    if search.covers(box):
        text = f"Subdivision into {search.boxes:,} boxes shows {{}}."
        return [Step("subdivision", text, (relation(goal.kind, p),))]
    if search.counterexample:
        found.append({x: ends[0] for x, ends in search.counterexample.items()})
    return None
