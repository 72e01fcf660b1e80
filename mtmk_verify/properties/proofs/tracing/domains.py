"""From strategies to symbols. The symbols stand for all that a strategy can draw, and perhaps for more."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import hypothesis.extra.numpy
import numpy as np
from hypothesis import strategies as st

from mtmk_verify.properties import strategies as some
from mtmk_verify.properties.interpreter import Interpreter, Unsupported, primitive
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.formulas import both, ge, gt, implies, truth
from mtmk_verify.properties.proofs.logic.ranges import decided
from mtmk_verify.properties.proofs.logic.terms import Node, Rational, Term, inside, term
from mtmk_verify.properties.proofs.tracing import linear, scalars
from mtmk_verify.properties.proofs.tracing.paths import Excluded, path
from mtmk_verify.properties.proofs.tracing.values import (
    Axis,
    Value,
    arithmetic,
    axis_of,
    boxed,
    entrywise,
    filled,
    lift,
    number,
    summed,
    transposed,
    unknowns,
)
from mtmk_verify.properties.search import domains
from mtmk_verify.properties.search.adapter import describe

MOST_VALUES = 256  # of an integer that is enumerated
_NAMED = "arrays", "factors", "psd_matrices", "labels", "scales"


@dataclass(frozen=True)
class Numbers:
    """A range. An end is a term, or None."""

    low: Term | None
    high: Term | None
    open_low: bool = False
    open_high: bool = False
    integer: bool = False

    def loosened(self) -> "Numbers":
        low, high = (
            end.offset if end is not None and end.is_number else None for end in (self.low, self.high)
        )
        if low is not None and low >= 1 and self.integer:
            return Numbers(term(1), None, integer=True)
        if low is not None and low >= 0:
            return Numbers(term(0), None, self.open_low or low > 0, False, self.integer)
        if high is not None and high <= 0:
            return Numbers(None, term(0), False, self.open_high or high < 0, self.integer)
        return Numbers(None, None, integer=self.integer)

    def contains(self, x: Term) -> Node:
        sides = (self.low, self.open_low, 1), (self.high, self.open_high, -1)
        return both(*((gt if strict else ge)((x - end) * s) for end, strict, s in sides if end is not None))

    def symbols(self, name: str, axes: list[Axis]) -> Value:
        low, high = self.low, self.high
        if low is not None and high is not None and not self.integer and _is_irrational(low, high):
            share = Numbers(term(0), term(1), self.open_low, self.open_high).symbols(name, axes)
            return entrywise(lambda t: low + (high - low) * t, share)
        ends: list[Rational] = [
            end.offset if end is not None and end.is_number else None for end in (low, high)
        ]
        nonzero = (self.open_low and ends[0] == 0) or (self.open_high and ends[1] == 0)
        made = unknowns(name, axes, *ends, nonzero=nonzero, integer=self.integer)
        made.floating, made.native = not self.integer, not axes
        # What the symbol's own range does not say: an end that is a term, or an open one other than 0.
        unsaid = dataclasses.replace(
            self,
            low=low if ends[0] is None or (self.open_low and ends[0] != 0) else None,
            high=high if ends[1] is None or (self.open_high and ends[1] != 0) else None,
        )
        path().know(entrywise(unsaid.contains, made).formula())
        return made


def _is_irrational(*ends: Term) -> bool:
    return not all(end.is_number for end in ends) and not any("var" in _kinds(end) for end in ends)


def _kinds(p: Term) -> set[str]:
    return {atom.kind for atom in inside(p, binders=True)}


def _end(x: Any, outward: int) -> Term | None:
    """A rounded bound is the constant that it stands for, or else is moved outwards."""
    if x is None or (isinstance(x, float) and math.isinf(x)):
        return None
    if not isinstance(x, float) or scalars.is_exact(x):
        return lift(x).cell
    return scalars.recognised(x) or term(
        scalars.decimal(x) + abs(scalars.decimal(x)) * scalars.ROUNDING * outward
    )


def numbers_of(domain: Any) -> Numbers | None:
    match domain:
        case domains.Floats(low, high, open_low, open_high):
            found = Numbers(_end(low, -1), _end(high, 1), open_low, open_high)
        case domains.Integers(low, high):
            found = Numbers(_end(low, -1), _end(high, 1), integer=True)
        case domains.Named("scales", given) if given["integers"]:
            ends = some.scale_range(given["low"], given["high"], True)
            found = Numbers(term(ends[0]), term(ends[1]), integer=True)
        case domains.Named("scales" | "arrays", given):
            found = Numbers(_end(given["low"], -1), _end(given["high"], 1))
        case domains.Named("factors"):
            found = Numbers(None, None)
        case _:
            return None
    return found


@dataclass(frozen=True, eq=False)
class Built:
    """A strategy that is made while a case is drawn, as in `flatmap`, and whose arguments may be symbols."""

    domain: Any

    @primitive
    def map(self, function: Any) -> "Built":
        return Built(domains.Mapped(self, function))  # type: ignore[arg-type]

    @primitive
    def filter(self, condition: Any) -> "Built":
        return Built(domains.Filtered(self, [condition]))  # type: ignore[arg-type]


def described(strategy: Any) -> Any:
    return strategy.domain if isinstance(strategy, Built) else describe(strategy)


def shape_of(domain: domains.Named) -> tuple[Any, ...]:
    given = domain.arguments
    if domain.name == "factors":
        return given["rows"], given["columns"]
    return (
        ()
        if domain.name == "scales"
        else given["shape"]
        if isinstance(given["shape"], tuple)
        else (given["shape"],)
    )


@dataclass
class Drawer:
    """Draws the arguments of one case."""

    interpreter: Interpreter
    shared: dict[Hashable, Any] = field(default_factory=dict)
    exact: bool = True  # whether every value of the symbols is one that the strategies can draw
    explicit: bool = False  # whether an array has an axis that does not take every length from 1 up

    def draw(self, strategy: Any, name: str) -> Any:
        call, outer, domain = self.interpreter.call, self.interpreter.outer, described(strategy)
        match domain:
            case domains.Named("psd_matrices", given):
                return self._semidefinite(name, self._axis(given["n"]), given["definite"])
            case domains.Named("labels", given):
                return self._labels(name, self._axis(given["n"]))
            case _ if numbers := numbers_of(domain):
                self.exact &= not isinstance(domain, domains.Named) or domain.name != "factors"
                axes = [self._axis(n) for n in shape_of(domain)] if isinstance(domain, domains.Named) else []
                made = self._numbers(numbers, name, axes)
                return boxed(made) if isinstance(domain, domains.Named) and domain.name == "arrays" else made
            case domains.Booleans():
                return bool(path().choose(2))
            case domains.Sampled(elements):
                return outer(elements[path().choose(len(elements))])
            case domains.OneOf(options):
                return self.draw(options[path().choose(len(options))], name)
            case domains.Tuples(parts):
                return tuple(self.draw(part, f"{name}[{k}]") for k, part in enumerate(parts))
            case domains.Lists():
                return self._list(domain, name)
            case domains.Arrays(element, shape, dtype) if dtype == np.float64:
                numbers = numbers_of(described(element))
                if numbers and not numbers.integer:
                    return boxed(self._numbers(numbers, name, [self._axis(n) for n in shape]))
            case domains.Shared(base, key):
                if key not in self.shared:
                    self.shared[key] = self.draw(base, key if isinstance(key, str) else name)
                return self.shared[key]
            case domains.Mapped(base, function):
                return call(function, self.draw(base, name))
            case domains.Filtered(base, conditions):
                value = self.draw(base, name)
                for condition in conditions:
                    path().know(is_true(call(condition, value)))
                return value
            case domains.FlatMapped(base, function):
                return self.draw(call(function, self.draw(base, f"{name}₀")), name)
            case domains.Builds(target, args, kwargs):
                names = [*getattr(target, "__dataclass_fields__", []), *[name] * len(args)]
                drawn = [self.draw(part, each) for part, each in zip(args, names)]
                return call(target, *drawn, **{key: self.draw(part, key) for key, part in kwargs.items()})
            case domains.Composite(function, args, kwargs):
                return call(function, SymbolicDraw(self, name), *outer(tuple(args)), **outer(dict(kwargs)))
        raise Unsupported(f"the strategy of {name} has no description that a proof can use")

    def _axis(self, size: Any) -> Axis:
        varies = isinstance(size, st.SearchStrategy | Built)
        axis = axis_of(self.draw(size, "n") if varies else size, drawn=True)
        if isinstance(axis, int):
            self.explicit |= varies or axis != 1
        else:
            self.explicit |= axis.atom is None or axis.atom.kind != "var"
        return axis

    def _numbers(self, numbers: Numbers, name: str, axes: list[Axis]) -> Any:
        plan = path().plan
        if numbers.integer and not axes:
            label = path().label(name)
            if label in plan.enumerated:
                path().symbol(name)
                return self._enumerate(numbers.loosened() if plan.loose else numbers, name)
            if label in plan.axes and plan.sizes == "any":
                if decided(empty := numbers.contains(term(0))) is not False and path().choose(2):
                    path().symbol(name)
                    path().know(empty)
                    return 0
                path().need(ge(numbers.low or term(-1)), "definedness", "a size is not negative")
                return Numbers(term(1), None, integer=True).symbols(name, [])
        return (numbers.loosened() if plan.loose else numbers).symbols(name, axes)

    @staticmethod
    def _enumerate(numbers: Numbers, name: str) -> int:
        if numbers.low is None or numbers.high is None:
            raise Unsupported(f"it needs each value of {name}, which is unbounded")
        low, high = scalars.whole(numbers.low), scalars.whole(numbers.high)
        if high - low >= MOST_VALUES:
            raise Unsupported(f"it needs each value of {name}, which has too many")
        if high < low:
            raise Excluded
        return high - path().choose(high - low + 1)

    def _list(self, domain: domains.Lists, name: str) -> Any:
        low, high = _end(domain.min_size, -1), _end(domain.max_size, 1)
        count = number(low) if low == high else self._numbers(Numbers(low, high, integer=True), "n", [])
        numbers = numbers_of(described(domain.element))
        if numbers is None or isinstance(described(domain.element), domains.Named):
            count = lift(count).__index__()
        elif isinstance(axis := self._axis(count), Term):
            made = self._numbers(numbers, name, [axis])
            made.listed = True
            return made
        self.explicit |= lift(count).__index__() > 0
        return [self.draw(domain.element, f"{name}[{k}]") for k in range(count)]

    def _labels(self, name: str, axis: Axis) -> Value:
        signs = entrywise(lambda x: 2 * functions.indicator(gt(x)) - 1, unknowns(name, [axis]))
        n, balance = term(axis), summed(signs).cell
        path().know(implies(ge(n, 2), both(ge(n - 2, balance), ge(n - 2, -balance))))
        return signs

    def _semidefinite(self, name: str, axis: Axis, definite: bool) -> Value:
        """FF', and for a definite matrix FF' + εI."""
        if isinstance(axis, Term):
            root = unknowns(f"√{name}", [axis, path().number(f"rank({name})", 1, integer=True)])
        else:
            root = filled(
                [axis, axis], lambda i, j: path().number(f"√{name}[{i},{j}]") if j <= i else term(0)
            )
        made = linear.matmul(root, transposed(root))
        if definite:
            least = number(path().number("ε", 0, nonzero=True))
            made = arithmetic("add", made, arithmetic("multiply", least, linear.identity(axis)))
        self.exact = False
        return made


@dataclass
class SymbolicDraw:
    """The first argument of a composite strategy."""

    drawer: Drawer
    name: str


def holding(condition: Any) -> Node:
    """That a condition is true, of every entry if it has several."""
    value = lift(condition)
    return value.notes.get("every") or value.formula()


def is_true(condition: Any) -> Node:
    """What `bool` says, which is how Hypothesis reads a condition: any list that is not empty is true."""
    return (
        holding(condition) if isinstance(condition, Value) and not condition.ndim else truth(bool(condition))
    )


def _floats(
    min_value: Any = None,
    max_value: Any = None,
    *,
    exclude_min: bool = False,
    exclude_max: bool = False,
    **_: Any,
) -> Any:
    return domains.Floats(min_value, max_value, exclude_min, exclude_max)


def _named(name: str) -> Callable[..., Any]:
    def build(*args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(getattr(some, name)).bind(*args, **kwargs)
        bound.apply_defaults()
        return domains.Named(name, bound.arguments, build)

    return build


def _arrays(dtype: Any, shape: Any, *, elements: Any) -> Any:
    return domains.Arrays(elements, shape if isinstance(shape, tuple) else (shape,), np.dtype(dtype))


_RECORDS: dict[Any, Callable[..., Any]] = {getattr(some, name): _named(name) for name in _NAMED} | {
    st.floats: _floats,
    st.integers: lambda min_value=None, max_value=None: domains.Integers(min_value, max_value),
    st.lists: lambda elements, *, min_size=0, max_size=None: domains.Lists(elements, min_size, max_size),
    st.tuples: lambda *parts: domains.Tuples(parts),
    st.just: lambda value: domains.Sampled([value]),
    st.sampled_from: lambda elements: domains.Sampled(list(elements)),
    st.booleans: domains.Booleans,
    hypothesis.extra.numpy.arrays: _arrays,
}
BUILDERS = {
    constructor: lambda *args, _record=record, **kwargs: Built(_record(*args, **kwargs))
    for constructor, record in _RECORDS.items()
}
