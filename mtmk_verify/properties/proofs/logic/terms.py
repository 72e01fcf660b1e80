"""Terms in normal form: sums of rational multiples of products of powers of atoms.

An atom is a `Node`. Its kind says what its arguments mean:

    var(symbol, *indices)     a number, or an entry of an array
    group(p)                  p itself, where it has a negative or fractional power
    exp(m), log(p), abs(p), max(p, q, ...), floor(p), sin(p), cos(p), atan(p), erfc(p), pi()
    ind(formula)              1 if the formula is true, and otherwise 0
    delta(i, j)               1 if the indices are equal, and otherwise 0
    sum(m, *indices)          the sum of m over those indices
    sup(p, *indices)          the largest value of p over those indices

Formulas are nodes too: ge(p), gt(p), eq(p) and ne(p) compare p with zero, and `and` and `or` join formulas.

All rules rely on one invariant. Wherever the hypotheses hold, an atom with a negative power is not zero, and
one with a fractional power is not negative. Tracing makes each such condition a goal before it builds the
power.
"""

import functools
import hashlib
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from mtmk_verify.properties.proofs.logic.effort import Exhausted, serial, spend

DIGEST_BITS = 128
MOST_PRODUCTS = 40_000  # of monomials, in one multiplication
MOST_BITS = 20_000  # in a power of a number
BINDERS = "sum", "sup"
RELATIONS = "ge", "gt", "eq", "ne"
Exponent: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple["Node", Exponent], ...]
Rational: TypeAlias = Any  # flint.fmpq, or an int


def _digest(description: Any) -> int:
    return int.from_bytes(hashlib.blake2b(repr(description).encode(), digest_size=DIGEST_BITS // 8).digest())


class Symbol(NamedTuple):
    """A real unknown, or an array of them, with the closed range of its values."""

    name: str
    low: Rational = None
    high: Rational = None
    nonzero: bool = False
    integer: bool = False


class Node(int):
    """An atom, a formula or an index. As an int it is a digest of its structure, which orders and hashes it.

    An index has the arguments (size, role, number). A `slot` stands for an axis of an array, so a hypothesis
    with a slot holds for every entry. A `point` is one entry of which nothing is known, `at` is the entry
    with that number, and `bound` belongs to a sum or supremum.
    """

    kind: str
    args: tuple[Any, ...]
    free: frozenset["Node"]  # the indices that no binder in it binds
    height: int  # of nested binders
    look: int  # a digest that ignores the names of free indices. It leads, so renaming keeps terms in order

    def __new__(cls, kind: str, *args: Any) -> "Node":
        spend(15)
        parts = [x for x in args if isinstance(x, Node | Term)]
        free = frozenset().union(*(x.free for x in parts)).difference(args[1:] if kind in BINDERS else ())
        look = digest = _digest((kind, [x.key if isinstance(x, Term) else x for x in args]))
        if kind == "index":
            look = args[0].key
        elif free:
            look = _digest((kind, sorted(x.look for x in parts), args[0] if kind == "var" else None))
        node = super().__new__(cls, look << DIGEST_BITS | digest)
        node.kind, node.args, node.look = kind, args, look
        node.free = frozenset([node]) if kind == "index" else free
        node.height = max((x.height for x in parts), default=0) + (kind in BINDERS)
        return node


class Term:
    """Immutable. Equal terms are equal functions of their atoms; the converse can fail."""

    def __init__(self, parts: dict[Monomial, Rational]) -> None:
        self.parts = parts

    @functools.cached_property
    def items(self) -> list[tuple[Monomial, Rational]]:
        return sorted(self.parts.items())

    @functools.cached_property
    def key(self) -> int:
        spend(5 + 4 * len(self.parts))
        return _digest(self.items)

    @functools.cached_property
    def look(self) -> int:
        return _digest(sorted((sorted((atom.look, e) for atom, e in m), c) for m, c in self.items))

    @functools.cached_property
    def atoms(self) -> list[Node]:
        return sorted({atom for monomial in self.parts for atom, _ in monomial})

    @functools.cached_property
    def free(self) -> frozenset[Node]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @property
    def height(self) -> int:
        return max((atom.height for atom in self.atoms), default=0)

    @property
    def is_number(self) -> bool:
        return not any(self.parts)

    @property
    def offset(self) -> Rational:
        """The constant part."""
        return self.parts.get((), fmpq(0))

    @property
    def atom(self) -> Node | None:
        """The atom, if the term is nothing more."""
        return self.atoms[0] if len(self.atoms) == 1 and self.parts == {((self.atoms[0], 1),): 1} else None

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.parts == other.parts

    def __add__(self, other: "Term | Rational") -> "Term":
        return add([self, term(other)])

    def __sub__(self, other: "Term | Rational") -> "Term":
        return self + -term(other)

    def __rsub__(self, other: Rational) -> "Term":
        return -self + other

    def __neg__(self) -> "Term":
        return Term({monomial: -c for monomial, c in self.parts.items()})

    def __mul__(self, other: "Term | Rational") -> "Term":
        other = term(other)
        if (count := len(self.parts) * len(other.parts)) > MOST_PRODUCTS:
            raise Exhausted
        spend(3 + 6 * count)
        return add(_product(m, n, a * b) for m, a in self.parts.items() for n, b in other.parts.items())

    def __pow__(self, k: int) -> "Term":
        assert k >= 0
        if self.is_number:
            return term(number_power(self.offset, k))
        return ONE if k == 0 else self if k == 1 else (self * self) ** (k // 2) * self ** (k % 2)

    __radd__, __rmul__ = __add__, __mul__


def term(x: Any) -> Term:
    """An atom or a rational number as a term."""
    if isinstance(x, Term):
        return x
    if isinstance(x, Node):
        return Term({((x, 1),): fmpq(1)})
    return Term({(): rational(x)} if x else {})


def rational(x: Any) -> Rational:
    return fmpq(x.numerator, x.denominator) if isinstance(x, Fraction) else fmpq(x)


def exponent(x: Any) -> Exponent:
    return int(x.numerator) if x.denominator == 1 else Fraction(int(x.numerator), int(x.denominator))


def number_power(c: Rational, k: int) -> Rational:
    if abs(k) * (c.height_bits() - 1) > MOST_BITS:
        raise Exhausted
    return c**k


ZERO, ONE = term(0), term(1)


def add(terms: Iterable[Term]) -> Term:
    parts: dict[Monomial, Rational] = {}
    for each in terms:
        for monomial, c in each.parts.items():
            parts[monomial] = parts[monomial] + c if monomial in parts else c
    return Term({monomial: c for monomial, c in parts.items() if c})


def _product(first: Monomial, second: Monomial, c: Rational) -> Term:
    if not (first and second):
        return Term({first or second: c})
    powers = dict(first)
    for atom, e in second:
        powers[atom] = powers.get(atom, 0) + e
    return monomial(powers.items(), c)


def monomial(powers: Iterable[tuple[Node, Exponent]], c: Rational = 1) -> Term:
    """c times powers of distinct atoms. Whole powers of a group, and even ones of |p|, are multiplied out."""
    kept, expanded = [], []
    for atom, e in powers:
        if atom.kind == "group" and atom.args[0].is_number:
            c, e = c * number_power(atom.args[0].offset, math.floor(e)), e % 1
        elif (atom.kind == "group" and e >= 1) or (atom.kind == "abs" and e >= 2):
            whole = math.floor(e) if atom.kind == "group" else e // 2 * 2
            expanded.append(atom.args[0] ** whole)
            e -= whole
        elif atom.kind in ("ind", "delta") and e:
            e = 1
        if e:
            kept.append((atom, exponent(e)))
    return math.prod(expanded, start=Term({tuple(sorted(kept)): fmpq(c)}))


def variable(symbol: Symbol, *indices: Node) -> Term:
    return term(Node("var", symbol, *indices))


def index(size: Term, role: str, number: Any = None) -> Node:
    """An index into an axis of that size: a new one, unless it has a number."""
    return Node("index", size, role, serial() if number is None else number)


def size_of(i: Node) -> Term:
    return i.args[0]


def role_of(i: Node) -> str:
    return i.args[1]


def inside(*roots: Node | Term, binders: bool = False) -> Iterator[Node]:
    """Every atom and formula in these, once, and after those that it holds. Within `binders` too."""
    seen: set[Node] = set()

    def visit(x: Any) -> Iterator[Node]:
        if isinstance(x, Term):
            for atom in x.atoms:
                yield from visit(atom)
        elif isinstance(x, Node) and x not in seen and x.kind != "index":
            seen.add(x)
            if binders or x.kind not in BINDERS:
                for arg in x.args:
                    yield from visit(arg)
            yield x

    for root in roots:
        yield from visit(root)


def terms_in(*roots: Node | Term) -> list[Term]:
    """Every term in these, outside binders."""
    nested = (arg for node in inside(*roots) if node.kind not in BINDERS for arg in node.args)
    return list(dict.fromkeys(x for x in (*roots, *nested) if isinstance(x, Term)))


def collect(p: Term, chosen: Any) -> dict[Monomial, Term]:
    """p as a polynomial in the atoms for which `chosen` is true: each monomial, with its coefficient."""
    groups: dict[Monomial, dict[Monomial, Rational]] = {}
    for m, c in p.items:
        key = tuple(power for power in m if chosen(power[0]))
        groups.setdefault(key, {})[tuple(power for power in m if power not in key)] = c
    return {key: Term(parts) for key, parts in groups.items()}


def linear(p: Term, x: Node) -> tuple[Term, Term] | None:
    """The a and b with p = ax + b, if there are any that are free of x."""
    groups = collect(p, lambda atom: atom == x)
    a, b = groups.pop(((x, 1),), ZERO), groups.pop((), ZERO)
    return None if groups or x in inside(a, b) else (a, b)
