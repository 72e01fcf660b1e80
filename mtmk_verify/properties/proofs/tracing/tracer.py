"""The interpreter that runs a claim on symbols."""

import dataclasses
import enum
import functools
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from typing import Any

import hypothesis
import numpy as np

from mtmk_verify.properties import comparisons, probability, recompile
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.interpreter import Callback, Interpreter, Unsupported, is_interpreted
from mtmk_verify.properties.proofs import hints, theorems
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.effort import spend
from mtmk_verify.properties.proofs.logic.formulas import both, either, eq, negation
from mtmk_verify.properties.proofs.logic.terms import Node, term
from mtmk_verify.properties.proofs.tracing import domains, linear, routines, scalars, values
from mtmk_verify.properties.proofs.tracing.paths import current_line, path
from mtmk_verify.properties.proofs.tracing.values import StandIn, Value, lift, number
from mtmk_verify.properties.search.domains import Integers, Named, Shared

RELATIONS = {"≤": "le", "≥": "ge", "<": "lt", ">": "gt", "=": "eq"}
# These only move values about, or use their operators, so they may be given symbols.
# The callers also call the functions that they are given.
_CALLERS: set[Any] = {map, filter, sorted, iter, functools.reduce}
_CALLERS |= {getattr(itertools, name) for name in dir(itertools) if not name.startswith("_")}
_TRANSPARENT = _CALLERS | {range, zip, enumerate, reversed, list, tuple, dict, next, bool, slice, Fraction}
_TRANSPARENT |= {functools.partial, operator.itemgetter, math.comb, math.factorial, math.perm}
# The special methods that an author's class may have. Python would call any other without hooks.
_FOLLOWED = {"__init__", "__post_init__", "__call__", "__getitem__", "__repr__", "__str__", "__neg__"}
_FOLLOWED |= {f"__{side}{name}__" for name in (*values.OPERATORS, "matmul") for side in ("", "r", "i")}
_CONTAINERS = list, tuple, dict, set, str, range, domains.Built


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Statement(StandIn):
    """A comparison, as a formula. It is made at once, so later changes to an array do not reach it."""

    formula: Node
    line: str
    fits: bool = True  # whether at most one side is broadcast, as the search requires of what is returned


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Selection(StandIn):
    """The entries of a vector of unknown length that a mask picks. They can only be added up."""

    total: Value


def statements(returned: Any) -> list[Statement]:
    if isinstance(returned, Statement):
        if not returned.fits:
            raise Unsupported("the two sides of a comparison have different shapes")
        return [returned]
    if isinstance(returned, list | tuple | Iterator):
        return [each for part in returned for each in statements(part)]
    raise Unsupported("it returns something that is not a comparison")


class Tracer(Interpreter):
    """One run of a claim, along the current path.

    Args:
        lemma: Proves a claim that this one uses, and says whether only the signs of its ranges were needed.
    """

    def __init__(self, lemma: Callable[[Claim], bool]) -> None:
        super().__init__()
        self.lemma = lemma
        self.special: dict[Any, Callable[..., Any]] = routines.ROUTINES | domains.BUILDERS
        for function, name in zip(("leq", "geq", "lt", "gt", "eq"), RELATIONS.values()):
            self.special[getattr(comparisons, function)] = functools.partial(self.state, name)
        self.special |= {
            comparisons.psd_leq: self.semidefinite,
            comparisons.assume: lambda condition: path().suppose(self.condition(condition)),
            hypothesis.assume: self.suppose_true,
            comparisons.vacuous: lambda condition: path().suppose(
                negation(routines.all_of(condition).formula())
            ),
            comparisons.require: lambda condition, reason: path().need(
                self.condition(condition), "definedness", reason
            ),
            comparisons.note: lambda **_: None,
            print: lambda *_, **__: None,
            probability.tail: self.tail,
            probability.binomial_pmf: routines.binomial_pmf,
            hints.step: self.step,
            hints.use: self.use,
            hints.cite: self.cite,
            dataclasses.replace: self.replace,
            itertools.accumulate: lambda items, func=operator.add, **kwargs: itertools.accumulate(
                items, Callback(self.call, func), **kwargs
            ),
        }
        for name in "add", "sub", "mul":
            self.special[getattr(operator, name)] = functools.partial(self.operate, name)

    def run(self, claim: Claim) -> domains.Drawer:
        """Draw symbols, run the claim on them, and leave its comparisons as goals of the path."""
        drawer = domains.Drawer(self)
        inputs = {name: drawer.draw(strategy, name) for name, strategy in claim.strategies.items()}
        path().inputs = {
            name: linear.snapshot(x) if isinstance(x, Value) else x for name, x in inputs.items()
        }
        path().domain = path().context.hypotheses if drawer.exact else None
        for statement in statements(self.call(claim.body, **inputs)):
            path().need(statement.formula, "statement", line=statement.line)
        return drawer

    # What a claim says.

    def state(self, name: str, lhs: Any, rhs: Any) -> Statement:
        lhs, rhs = lift(lhs), lift(rhs)
        if name == "eq" and (common := linear.common_function(lhs, rhs)) and common[0] in path().plan.spectra:
            return Statement(eq(*common[1]), current_line())
        says = values.compare(name, lhs, rhs)
        return Statement(says.formula(), current_line(), says.axes in (lhs.axes, rhs.axes))

    def semidefinite(self, lhs: Any, rhs: Any) -> Statement:
        shapes = {x.axes for x in map(lift, (lhs, rhs)) if x.ndim or x.cell != term(0)}
        if len(shapes) != 1 or len(axes := shapes.pop()) != 2 or axes[0] != axes[1]:
            raise Unsupported("psd_leq takes square matrices of one size, or 0")
        return self.state("ge", routines.least_eigenvalue(linear.combined("subtract", rhs, lhs)), 0)

    def tail(self, chance: Any, bound: Any) -> Statement:
        says = values.compare("le", chance, bound), values.compare("ge", bound, 1)
        fits = says[0].axes in (lift(chance).axes, lift(bound).axes)
        return Statement(values.logical(either, *says).formula(), current_line(), fits)

    def condition(self, condition: Any, step: bool = False) -> Node:
        if step and isinstance(condition, Statement):
            return condition.formula
        if isinstance(condition, list | tuple | Iterator):
            return both(*(self.condition(part, step) for part in condition))
        return domains.holding(condition)

    def suppose_true(self, condition: Any) -> bool:
        path().suppose(domains.is_true(condition))
        return True

    def step(self, *steps: Any) -> None:
        if not path().in_lemma:
            for each in steps:
                path().need(self.condition(each, step=True), "step", line=getattr(each, "line", ""))

    def use(self, claim: Claim, /, **arguments: Any) -> None:
        if not path().in_lemma:
            loose, sizes = self.lemma(claim), dict[Hashable, Any]()
            arguments = {name: linear.snapshot(lift(x)) for name, x in arguments.items()}
            for name, strategy in claim.strategies.items():
                self._admit(strategy, arguments[name], loose, sizes)
            self._instantiate(claim.body, arguments, f"the claim {claim.id}")

    def _admit(self, strategy: Any, x: Value, loose: bool, sizes: dict[Hashable, Any]) -> None:
        """Make it a goal that x is among the inputs for which a lemma was proved."""
        domain = domains.described(strategy)
        numbers = domains.numbers_of(domain)
        shape = domains.shape_of(domain) if numbers and isinstance(domain, Named) else ()
        if not numbers or len(shape) != x.ndim or x.is_boolean:
            raise Unsupported("a lemma's argument is not a number or a plain array of its shape")
        for size, axis in zip(shape, x.axes):
            size = size if isinstance(size, int) else domains.described(size)
            if not isinstance(
                domains.described(size.base) if isinstance(size, Shared) else size, int | Integers
            ):
                raise Unsupported("a lemma's size is not a plain integer")
            key = size.key if isinstance(size, Shared) else size if isinstance(size, int) else object()
            if sizes.setdefault(key, size if size in (0, 1) else axis) != axis:
                raise Unsupported("a lemma is used with sizes that differ where its own agree")
        if not x.cells.size or (numbers.integer and not functions.is_whole(x.cell)):
            raise Unsupported("a lemma is used with an empty array, or with a fraction for a whole number")
        inside = values.entrywise((numbers.loosened() if loose else numbers).contains, x)
        path().need(inside.formula(), "premise")

    def cite(self, name: str, /, **arguments: Any) -> None:
        if not path().in_lemma:
            theorem = theorems.THEOREMS[name]
            shapes = {key: lift(x).axes for key, x in arguments.items()}
            vectors = {shapes.pop(key) for key in theorem.vectors}
            if any(shapes.values()) or [len(axes) for axes in vectors] != [1]:
                raise Unsupported(f"the arguments of {theorem.title} do not have its shapes")
            self._instantiate(theorem.body, arguments, theorem.title)

    def _instantiate(self, body: Any, arguments: dict[str, Any], name: str) -> None:
        path().in_lemma = True
        for statement in statements(self.call(body, **arguments)):
            path().know(statement.formula)
        path().in_lemma = False
        path().trusts.append(name)

    # The hooks of the interpreter.

    def literal(self, x: float | complex) -> Any:
        if isinstance(x, complex):
            raise Unsupported("it uses complex numbers")
        return values.python_number(scalars.decimal(x), floating=True)

    def value(self, x: Any) -> Any:
        if (isinstance(x, float) and math.isfinite(x)) or (isinstance(x, np.ndarray) and x.dtype.kind == "f"):
            made = lift(x)
            made.shared = isinstance(x, np.ndarray)
            return made
        _require_hooks(x if isinstance(x, type) else type(x))
        return x

    def identified(self, x: Any) -> Any:
        if isinstance(x, StandIn):
            raise Unsupported("it applies `is` to a number or an array")
        return x

    def matched(self, x: Any) -> Any:
        if not isinstance(x, str | int | enum.Enum | None):
            raise Unsupported("it applies `match` to something that may hold a symbol")
        return x

    def guarded(self) -> None:
        raise Unsupported("it uses `with` or `finally`")

    def replace(self, record: Any, /, **changes: Any) -> Any:
        kept = (field.name for field in dataclasses.fields(record) if field.init)
        return self.call(type(record), **{name: self.attribute(record, name) for name in kept} | changes)

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Selection) and name == "sum":
            return Method(lambda total: total, owner.total)
        if not isinstance(owner, StandIn):
            exact = scalars.constant(owner, name)
            return super().attribute(owner, name) if exact is None else number(exact)
        if not isinstance(owner, Value) or owner.listed:
            raise Unsupported(f"it uses .{name} of something that is not an array")
        if name in ("T", "shape", "size", "ndim"):
            return routines.ROUTINES[getattr(np, "transpose" if name == "T" else name)](owner)
        if name in routines.METHODS:
            return Method(routines.METHODS[name], owner)
        raise Unsupported(f"it uses .{name} of an array")

    def item(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, np.ndarray):
            owner = lift(owner)
            owner.shared = True
        if not isinstance(owner, Value):
            return super().item(owner, index)
        if "ends" in owner.notes and isinstance(index, int) and index in (0, -1):
            return number(owner.notes["ends"][index])
        if (
            isinstance(index, Value)
            and index.is_boolean
            and owner.ndim == index.ndim == 1
            and not index.is_explicit
            and not owner.listed
        ):
            return Selection(linear.matmul(values.entrywise(values.as_term, index), owner))
        return owner[index]

    def store(self, owner: Any, index: Any, x: Any) -> None:
        if isinstance(owner, list | dict):
            owner[index] = x
        elif isinstance(owner, Value) and owner.is_explicit and lift(x).is_explicit:
            self._changing(owner).cells[values.explicit(index)] = values.entrywise(values.as_term, x).cells[
                ()
            ]
        else:
            raise Unsupported("it assigns to entries of an array of unknown length, or of whole numbers")

    @staticmethod
    def _changing(x: Value) -> Value:
        if x.shared or x.listed or not x.floating or not x.ndim:
            raise Unsupported("it changes in place an array that has a view, or that may hold whole numbers")
        x.notes = {}
        return x

    def operate(self, name: str, *operands: Any) -> Any:
        spend(10)
        ours = any(isinstance(x, Value) for x in operands)
        if not ours and (result := self.overloaded(name, *operands)) is not NotImplemented:
            return result
        plain = name[1:] if name.startswith("i") and name != "invert" else name
        if any(isinstance(x, list | tuple) for x in operands) and plain == "mul":
            operands = tuple(
                values.explicit(x) if isinstance(x, Value) and not x.ndim else x for x in operands
            )
        exact = plain == "truediv" or (
            plain == "pow" and not (isinstance(operands[1], int) and operands[1] >= 0)
        )
        if not exact and not any(isinstance(x, Value | float | np.ndarray) for x in operands):
            return super().operate(name, *operands)
        if isinstance(operands[0], np.ndarray | list) and plain != name:
            raise Unsupported("it changes a list, or an array of whole numbers, in place")
        if any(getattr(x, "listed", False) for x in operands) or (
            any(isinstance(x, list | tuple) for x in operands)
            and not any(getattr(x, "ndim", 0) for x in operands)
        ):
            raise Unsupported("it applies an operator to a list")
        if plain == "matmul":
            result = linear.matmul(*operands)
        elif plain in values.OPERATORS or plain == "neg":
            if plain == "neg" and isinstance(operands[0], float) and math.isinf(operands[0]):
                return -operands[0]
            native = all(x.native for x in map(lift, operands))
            routine = "pow" if native and plain == "pow" else values.OPERATORS.get(plain, "negative")
            result = linear.combined(routine, *operands)
            result.native = native
        else:
            result = getattr(operator, plain)(*map(lift, operands))
        if plain != name and isinstance(target := operands[0], Value) and (target.ndim or target.shared):
            if self._changing(target).axes != result.axes:
                raise Unsupported("an update in place changes a shape")
            target.cells, target.notes = result.cells, result.notes
            return target
        return result

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        spend(20)
        if isinstance(function, type):
            _require_hooks(function)
        if isinstance(function, Method):
            return function.routine(function.owner, *args, **kwargs)
        if isinstance(function, domains.SymbolicDraw):
            return function.drawer.draw(args[0], function.name)
        if isinstance(function, Claim):
            return self.call(function.body, *args, **kwargs)
        if function is np.sum and len(args) == 1 and isinstance(args[0], Selection) and not kwargs:
            return args[0].total
        if (
            isinstance(function, Hashable)
            and not dataclasses.is_dataclass(function)
            and function in self.special
        ):
            try:
                return self.special[function](*args, **kwargs)
            except TypeError as error:
                raise Unsupported(f"it calls {_name(function)} in a way that is not traced") from error
        return super().call(function, *args, **kwargs)

    def routine(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        record = isinstance(function, type) and (
            dataclasses.is_dataclass(function) or issubclass(function, tuple)
        )
        method = isinstance(getattr(function, "__self__", None), _CONTAINERS)
        if not (record or method or function in _TRANSPARENT or isinstance(function, operator.itemgetter)):
            raise Unsupported(f"it calls {_name(function)}, of which the prover knows nothing")
        if function in _CALLERS or (method and _name(function) == "sort"):
            args, kwargs = tuple(map(self._hooked, args)), {key: self._hooked(x) for key, x in kwargs.items()}
        return function(*args, **kwargs)

    def _hooked(self, x: Any) -> Any:
        return Callback(self.call, x) if callable(x) else x

    def caught(self) -> None:
        raise Unsupported("it catches an exception")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Method(StandIn):
    routine: Callable[..., Any]
    owner: Value


def _require_hooks(kind: type) -> None:
    for base in () if issubclass(kind, StandIn) else kind.__mro__:
        for name, member in vars(base).items():
            method: Any = member.__func__ if isinstance(member, staticmethod) else member
            special = name.startswith("__") and name.endswith("__") and name not in _FOLLOWED
            special &= not name.startswith("__annotate")  # since Python 3.14, annotations are a function
            if special and is_interpreted(method) and recompile.recompiled(method):
                raise Unsupported(f"it uses {kind.__name__}, whose {name} is not traced")


def _name(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)
