"""Interval arithmetic on terms. Arb rounds every end outwards."""

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, cast

from flint import arb

from mtmk_verify.properties.proofs.logic.effort import Function, remembered, spend
from mtmk_verify.properties.proofs.logic.terms import (
    Exponent,
    Monomial,
    Node,
    Rational,
    Term,
    add,
    rational,
    role_of,
    size_of,
)

INFINITY, _ZERO, _ONE = arb("inf"), arb(0), arb(1)
_LARGEST_ARGUMENT = 2**30  # of exp and erfc: beyond it the result is bounded on one side only


def _down(x: arb) -> arb:
    return x.lower() if x.is_finite() or x == INFINITY else -INFINITY


def _up(x: arb) -> arb:
    return x.upper() if x.is_finite() or x == -INFINITY else INFINITY


class Range(NamedTuple):
    """Real numbers between two exact ends, which may be infinite."""

    low: arb
    high: arb
    nonzero: bool = False

    @staticmethod
    def of(low: Rational, high: Rational, nonzero: bool = False) -> "Range":
        ends = -INFINITY if low is None else _down(arb(low)), INFINITY if high is None else _up(arb(high))
        return Range(*ends, nonzero)

    @property
    def nonnegative(self) -> bool:
        return self.low >= 0

    @property
    def positive(self) -> bool:
        return self.low > 0 or (self.nonzero and self.low >= 0)

    @property
    def excludes_zero(self) -> bool:
        return self.nonzero or self.low > 0 or self.high < 0

    @property
    def bounded(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    @property
    def sign(self) -> int:
        """1 if no member is negative, else −1 if none is positive, else 0."""
        return 1 if self.low >= 0 else -1 if self.high <= 0 else 0

    def negated(self) -> "Range":
        return Range(-self.high, -self.low, self.nonzero)

    def plus(self, other: "Range") -> "Range":
        nonzero = (self.nonzero or other.nonzero) and self.sign == other.sign != 0
        return Range(_down(self.low + other.low), _up(self.high + other.high), nonzero)

    def times(self, other: "Range") -> "Range":
        ends = [_ZERO if a.is_zero() or b.is_zero() else a * b for a in self[:2] for b in other[:2]]
        return Range(min(map(_down, ends)), max(map(_up, ends)), self.excludes_zero and other.excludes_zero)

    def meet(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high), self.nonzero or other.nonzero)

    def magnitude(self) -> "Range":
        return Range(max(self.low, -self.high, _ZERO), max(self.high, -self.low), self.nonzero)

    def power(self, e: Exponent) -> "Range":
        """By the invariant of terms, only the members at which the power is defined count."""
        if e == 1:
            return self
        if e < 0:
            low, high, _ = base = self.power(-e)
            if not base.sign:
                return Range(-INFINITY, INFINITY, True)
            return Range(
                -INFINITY if high.is_zero() else _down(1 / high),
                INFINITY if low.is_zero() else _up(1 / low),
                True,
            )
        low, high, _ = self.magnitude() if e % 2 == 0 else self
        if e % 1:
            low, high = max(low, _ZERO), max(high, _ZERO)
        low, high = (x ** rational(e) if x.is_finite() else x for x in (low, high))
        return Range(_down(low), _up(high), self.nonzero)


EVERYTHING, UNIT = Range(-INFINITY, INFINITY), Range(_ZERO, _ONE)
_AGAINST_ZERO = {
    "ge": Range(_ZERO, INFINITY),
    "gt": Range(_ZERO, INFINITY, True),
    "eq": Range(_ZERO, _ZERO),
    "ne": Range(-INFINITY, INFINITY, True),
}


def _exp(x: Range) -> Range:
    low = _ZERO if x.low < -_LARGEST_ARGUMENT else _down(min(x.low, arb(_LARGEST_ARGUMENT)).exp())
    high = INFINITY if x.high > _LARGEST_ARGUMENT else _up(max(x.high, arb(-_LARGEST_ARGUMENT)).exp())
    return Range(low, high, True)


def _wave(x: Range, name: str) -> Range:
    """Monotone if the slope keeps its sign; if not, whatever Arb gives."""
    whole = Range(-_ONE, _ONE)
    if not x.bounded:
        return whole
    ball, value = x.low.union(x.high), getattr(arb, name)
    slope = ball.cos() if name == "sin" else ball.sin()
    ends = [value(ball)] if slope.contains(0) else [value(x.low), value(x.high)]
    return whole.meet(Range(min(map(_down, ends)), max(map(_up, ends))))


def _shape(p: Term) -> tuple[Term, Rational, Rational]:
    """p as a·shape + b, where terms that differ by such a and b have one shape."""
    rest = p - p.offset
    a = rest.items[0][1]
    return rest * (1 / a), a, p.offset


def _number(c: Rational) -> Range:
    return Range(_down(ball := arb(c)), _up(ball))


class Bounds:
    """Encloses terms, given the ranges of symbols, hypotheses, and a box for some atoms."""

    def __init__(self, hypotheses: Iterable[Node] = (), box: Mapping[Node, Range] | None = None) -> None:
        self.cache: dict[Node | Term, Range] = {}
        self.box = box or {}
        self.stated: dict[Term, Range] = {}
        self.shapes: dict[object, Range] = {}
        for hypothesis in hypotheses:
            self.learn(hypothesis)

    def learn(self, formula: Node) -> None:
        self.cache.clear()
        if formula.kind == "and":
            for part in formula.args:
                self.learn(part)
        elif (span := _AGAINST_ZERO.get(formula.kind)) and not (p := formula.args[0]).is_number:
            self.stated[p] = self.stated.get(p, EVERYTHING).meet(span)
            self.stated[-p] = self.stated[p].negated()
            shape, a, b = _shape(p)
            key: object = shape.atom or shape
            if shape.atom and shape.atom.kind == "var" and _is_generic(shape.atom):
                key = shape.atom.args[0]
            span = (span.plus(_number(-b)) if b else span).times(_number(1 / a))
            self.shapes[key] = self.shapes.get(key, EVERYTHING).meet(span)

    def __call__(self, p: Term) -> Range:
        if p not in self.cache:
            parts = [self._monomial(m).times(_number(c)) if m else _number(c) for m, c in p.items]
            span = functools.reduce(Range.plus, parts) if parts else Range(_ZERO, _ZERO)
            if self.stated and not p.is_number:
                shape, a, b = _shape(p)
                if shape in self.shapes:
                    span = span.meet(self.shapes[shape].times(_number(a)).plus(_number(b)))
                span = span.meet(self.stated.get(p * (1 / abs(a)), EVERYTHING))
            self.cache[p] = span
        return self.cache[p]

    def _monomial(self, m: Monomial) -> Range:
        spend(12 * len(m))
        exponents = [atom.args[0] * e for atom, e in m if atom.kind == "exp"]
        if len(exponents) < 2:
            return functools.reduce(Range.times, (self.atom(atom).power(e) for atom, e in m))
        others = (self.atom(atom).power(e) for atom, e in m if atom.kind != "exp")
        return functools.reduce(Range.times, others, _exp(self(add(exponents))))

    def atom(self, atom: Node) -> Range:
        if atom not in self.cache:
            span = self.box.get(atom) or self._atom(atom)
            self.cache[atom] = span.meet(self.shapes[atom]) if atom in self.shapes else span
        return self.cache[atom]

    def _atom(self, atom: Node) -> Range:
        kind, args = atom.kind, atom.args
        if kind == "var":
            return Range.of(*args[0][1:4]).meet(self.shapes.get(args[0], EVERYTHING))
        if kind == "pi":
            return Range(arb.pi().lower(), arb.pi().upper())
        if kind == "ind" and (truth := self.decide(args[0])) is not None:
            return _number(int(truth))
        if kind in ("ind", "delta"):
            return UNIT
        x = self(args[0])
        match kind:
            case "sum":
                x = x._replace(nonzero=x.nonzero and x.sign != 0)
                return functools.reduce(Range.times, (self(size_of(i)) for i in args[1:]), x)
            case "group" | "sup":
                return x
            case "abs":
                return x.magnitude()
            case "max":
                spans = [self(arg) for arg in args]
                return Range(
                    max(s.low for s in spans), max(s.high for s in spans), any(s.positive for s in spans)
                )
            case "floor":
                return Range(_down(x.low.floor()), _up(x.high.floor()))
            case "exp":
                return _exp(x)
            case "log" if x.positive:  # elsewhere its value is arbitrary
                return Range(_down(x.low.log()), _up(x.high.log()))
            case "atan":
                return Range(_down(x.low.atan()), _up(x.high.atan()))
            case "erfc":
                low = _down(x.high.erfc()) if abs(x.high) < _LARGEST_ARGUMENT else _ZERO
                high = _up(x.low.erfc()) if abs(x.low) < _LARGEST_ARGUMENT else INFINITY
                return Range(low, high, True).meet(Range(_ZERO, arb(2)))
            case "sin" | "cos":
                return _wave(x, kind)
        return EVERYTHING

    def decide(self, formula: Node) -> bool | None:
        """The truth of a formula, if intervals show it."""
        if formula.kind in ("and", "or"):
            decisive, truths = formula.kind == "or", [self.decide(part) for part in formula.args]
            return decisive if decisive in truths else None if None in truths else not decisive
        x = self(formula.args[0])
        if formula.kind == "ge":
            return True if x.nonnegative else False if x.negated().positive else None
        if formula.kind == "gt":
            return True if x.positive else False if x.high <= 0 else None
        zero = False if x.excludes_zero else True if x.low.is_zero() and x.high.is_zero() else None
        return zero if zero is None or formula.kind == "eq" else not zero


def _is_generic(entry: Node) -> bool:
    """Whether a hypothesis about this entry is about all entries of its array."""
    return len(entry.free) == len(entry.args) - 1 and all(role_of(i) == "slot" for i in entry.free)


_KNOWN: ContextVar[Bounds] = ContextVar("known")


@contextlib.contextmanager
def assuming(hypotheses: Iterable[Node]) -> Iterator[Bounds]:
    """Within the block, terms are simplified by the signs that these hypotheses, and no others, imply."""
    token = _KNOWN.set(Bounds(hypotheses))
    try:
        yield _KNOWN.get()
    finally:
        _KNOWN.reset(token)


def unconditional(function: Function) -> Function:
    """Run a function of terms under no hypotheses, so that its result may be cached."""

    @functools.wraps(function)
    def run(*args: Any) -> Any:
        with assuming(()):
            return function(*args)

    return cast(Function, remembered(run))


def known(p: Term) -> Range:
    return _KNOWN.get()(p)


def decided(formula: Node) -> bool | None:
    return _KNOWN.get().decide(formula)
