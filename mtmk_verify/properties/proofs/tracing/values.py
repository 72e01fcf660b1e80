"""Numbers and arrays of terms. An axis of unknown length is stored as one cell, whose term has a slot."""

import functools
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from mtmk_verify.properties.interpreter import Unsupported, primitive
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.binders import renamed, substitute, total
from mtmk_verify.properties.proofs.logic.effort import spend
from mtmk_verify.properties.proofs.logic.factors import factor
from mtmk_verify.properties.proofs.logic.formulas import both, either, eq, ge, gt, ne, negation, truth
from mtmk_verify.properties.proofs.logic.problems import Vector
from mtmk_verify.properties.proofs.logic.terms import Node, Symbol, Term, add, index, inside, term, variable
from mtmk_verify.properties.proofs.tracing import scalars
from mtmk_verify.properties.proofs.tracing.paths import path

MOST_CELLS = 2000
Size = Term | None  # None for an axis that has all of its cells
Axis = Term | int


def slot(size: Term, from_right: int) -> Node:
    return index(size, "slot", from_right)


def _cells(x: Any) -> np.ndarray:
    return x if isinstance(x, np.ndarray) else np.array(x, object)


def _each(function: Callable[..., Any], *cells: np.ndarray) -> np.ndarray:
    spend(20 * (count := np.broadcast(*cells).size))
    if count > MOST_CELLS:
        raise Unsupported("an array has too many entries")
    return _cells(np.frompyfunc(function, len(cells), 1)(*cells))


def as_term(cell: Term | Node) -> Term:
    return functions.indicator(cell) if isinstance(cell, Node) else cell


def as_formula(cell: Term | Node) -> Node:
    return cell if isinstance(cell, Node) else ne(cell)


class StandIn:
    """What a claim holds in place of a real object. Python must not answer for it by its defaults."""

    @primitive
    def _refuse(self, *_: Any) -> Any:
        raise Unsupported("it compares, tests or formats something that the prover only stands in for")

    __eq__ = __ne__ = __bool__ = __repr__ = __str__ = __format__ = _refuse


class Value(StandIn):
    """What stands for a float, a boolean or an array while a claim is traced. Cells are terms or formulas."""

    __array_ufunc__ = None

    def __init__(self, cells: Any, sizes: Sequence[Size] | None = None) -> None:
        self.cells = _cells(cells)
        self.sizes: tuple[Size, ...] = (None,) * self.cells.ndim if sizes is None else tuple(sizes)
        self.shared = (
            False  # NumPy may have given another array the same memory, or it is an array with no axes
        )
        self.listed = False  # it is a Python list, on which + and * mean something else
        self.floating = False  # its dtype is known to be float
        self.native = False  # it is known to be a number of Python's, and not of NumPy's
        self.notes: dict[str, Any] = {}  # what is known of it beyond its entries

    @property
    def ndim(self) -> int:
        return self.cells.ndim

    @property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(size or length for size, length in zip(self.sizes, self.cells.shape))

    @property
    def slots(self) -> list[Node | None]:
        return [slot(size, self.ndim - k) if size else None for k, size in enumerate(self.sizes)]

    @property
    def is_explicit(self) -> bool:
        return not any(self.sizes)

    @property
    def is_boolean(self) -> bool:
        return any(isinstance(cell, Node) for cell in self.cells.flat)

    @property
    def cell(self) -> Term:
        """The term of a number, or of any entry of an array whose lengths are all unknown."""
        return as_term(self.cells.item())

    def formula(self) -> Node:
        """That every entry is true."""
        return both(*map(as_formula, self.cells.flat))

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise Unsupported("a symbol was passed to code that needs numbers")

    def __bool__(self) -> bool:
        if self.ndim:
            raise Unsupported("it takes the truth value of an array")
        return path().branch(self.formula())

    def __index__(self) -> int:
        if self.ndim:
            raise Unsupported("it takes an array as a whole number")
        return scalars.whole(self.cell)

    def __float__(self) -> float:
        raise Unsupported("a symbol was passed to code that needs a float")

    def __len__(self) -> int:
        return self.cells.shape[0] if self.sizes[0] is None else scalars.whole(self.sizes[0])

    def __iter__(self) -> Iterator["Value"]:
        return (self[k] for k in range(len(self)))

    def __getitem__(self, key: Any) -> "Value":
        return entries(self, key)

    def __invert__(self) -> "Value":
        if not self.ndim:
            raise Unsupported("it applies ~ to one boolean, which NumPy and Python do differently")
        return logical(negation, self)

    def __neg__(self) -> "Value":
        return arithmetic("negative", self)

    def __pos__(self) -> "Value":
        return arithmetic("positive", self)

    def __abs__(self) -> "Value":
        return arithmetic("abs", self)

    __hash__ = None  # type: ignore[assignment]


def number(p: Any) -> Value:
    return Value(term(p))


def python_number(p: Any, floating: bool = False) -> Value:
    made = number(p)
    made.native, made.floating = True, floating
    return made


def boxed(made: Value) -> Value:
    """An array even if it has no axes, so that `+=` would change it in place."""
    made.shared |= not made.ndim
    return made


def lift(x: Any) -> Value:
    if isinstance(x, Value):
        return x
    if isinstance(x, bool | np.bool_):
        return Value(truth(bool(x)))
    if isinstance(x, numbers.Integral | Fraction):
        made = number(x if isinstance(x, Fraction) else int(x))
        made.native = isinstance(x, int | Fraction)
        return made
    if isinstance(x, float):
        return python_number(scalars.rounded(x), floating=True)
    if type(x) is np.ndarray and (x.dtype.kind in "biO" or x.dtype == np.float64):
        return Value(_each(lambda entry: lift(entry).cells.item(), x))
    if isinstance(x, list | tuple | range):
        return stack([lift(item) for item in x])
    raise Unsupported(f"it computes with a {type(x).__name__}")


def stack(rows: Sequence[Value]) -> Value:
    if not rows:
        return Value(np.empty(0, object))
    if any(row.axes != rows[0].axes for row in rows):
        raise Unsupported("it stacks arrays of different shapes")
    mixed = len({row.is_boolean for row in rows}) > 1
    cells = np.stack([_each(as_term, row.cells) if mixed else row.cells for row in rows])
    return Value(cells, (None, *rows[0].sizes))


def axis_of(length: Any, drawn: bool = False) -> Axis:
    """A length as an axis, explicit or not as the plan has it. `drawn` is for the axes of inputs."""
    plan, size = path().plan, lift(length).cell
    if size.is_number:
        n = scalars.whole(size)
        if drawn and n > 1 and not plan.enumerated:
            plan.lengths.add(n)
        if n not in plan.lengths or plan.constants == "each" or (plan.constants == "any" and not drawn):
            return n
        return size if plan.constants == "range" else variable(Symbol(f"n{n}#fixed", 1, integer=True))
    if plan.sizes == "each" or not functions.is_whole(size):
        return scalars.whole(size)
    plan.learn(plan.axes, {atom.args[0].name for atom in inside(size) if atom.kind == "var"})
    path().need(ge(size, 1), "definedness", "an array is not empty")
    return size


def filled(axes: Sequence[Axis], entry: Callable[..., Term | Node]) -> Value:
    """The array of entry(*position), where a position is made of ints and slots."""
    sizes = [axis if isinstance(axis, Term) else None for axis in axes]
    shape = [1 if isinstance(axis, Term) else axis for axis in axes]
    if math.prod(shape) > MOST_CELLS:
        raise Unsupported("an array has too many entries")
    made = Value(np.empty(shape, object), sizes)
    for position in np.ndindex(*shape):
        made.cells[position] = entry(*(k if i is None else i for k, i in zip(position, made.slots)))
    made.floating = True
    return made


def unknowns(name: str, axes: Sequence[Axis], *ranges: Any, **flags: bool) -> Value:
    """An array of new symbols."""

    def entry(*position: Any) -> Term:
        explicit = ",".join(str(k) for k in position if not isinstance(k, Node))
        symbol = path().symbol(f"{name}[{explicit}]" if explicit else name, *ranges, **flags)
        return variable(symbol, *(i for i in position if isinstance(i, Node)))

    return filled(axes, entry)


def entrywise(function: Callable[..., Any], *operands: Any) -> Value:
    values = [lift(x) for x in operands]
    sizes: list[Size] = []
    for k in range(-max(x.ndim for x in values), 0):
        axes = {x.axes[k] for x in values if x.ndim >= -k} - {1}
        if len(axes) > 1:
            raise Unsupported("it combines axes whose lengths may differ")
        sizes.append(next((axis for axis in axes if isinstance(axis, Term)), None))
    made = Value(_each(function, *(x.cells for x in values)), sizes)
    made.floating = any(x.floating for x in values) and not made.is_boolean
    return made


def arithmetic(name: str, *operands: Any) -> Value:
    values = [lift(x) for x in operands]
    if name != "multiply" and all(x.is_boolean for x in values):
        raise Unsupported("it does arithmetic on booleans, which NumPy and Python do differently")
    if name == "multiply" and all(x.is_boolean for x in values):
        return logical(both, *values)
    if name == "power" and not any(x.floating for x in values):
        entrywise(_admit_power, *values)
    made = entrywise(lambda *cells: scalars.FUNCTIONS[name](*map(as_term, cells)), *values)
    made.floating |= name == "divide"
    return made


def _may_be_int(p: Term) -> bool:
    """False only if a float went into p."""

    def whole(atom: Node) -> bool:
        if atom.kind in ("abs", "max", "sum", "sup", "group"):
            return all(_may_be_int(part) for part in atom.args if isinstance(part, Term))
        return functions.is_whole(term(atom))

    if p.is_number:
        return functions.is_whole(p)
    return all(whole(atom) and e > 0 and e % 1 == 0 for monomial in p.parts for atom, e in monomial)


def _admit_power(base: Term | Node, exponent: Term | Node) -> None:
    if _may_be_int(as_term(base)) and _may_be_int(as_term(exponent)):
        path().need(ge(as_term(exponent)), "definedness", "NumPy's integers have no negative power")


def logical(connective: Callable[..., Node], *operands: Any) -> Value:
    if not all(lift(x).is_boolean for x in operands):
        raise Unsupported("it applies a logical operator to numbers")
    return entrywise(connective, *operands)


COMPARISONS: dict[str, Callable[[Term, Term], Node]] = {
    "ge": ge,
    "gt": gt,
    "eq": eq,
    "ne": ne,
    "le": lambda a, b: ge(b, a),
    "lt": lambda a, b: gt(b, a),
}
OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "mod",
    "pow": "power",
}


def compare(name: str, a: Any, b: Any) -> Value:
    return entrywise(lambda p, q: COMPARISONS[name](as_term(p), as_term(q)), a, b)


def _operator(
    function: Callable[[Any, Any], Value], reflected: bool = False
) -> Callable[[Value, Any], Value]:
    def method(self: Value, other: Any) -> Value:
        if self.listed or getattr(other, "listed", False):
            raise Unsupported("it applies an operator to a list of unknown length")
        if not self.ndim and isinstance(other, list | tuple):
            raise Unsupported("it combines a number with a list")
        return function(other, self) if reflected else function(self, other)

    return method


for _name in COMPARISONS:
    setattr(Value, f"__{_name}__", _operator(functools.partial(compare, _name)))
for _name, _function in [
    *((name, functools.partial(arithmetic, routine)) for name, routine in OPERATORS.items()),
    ("and", functools.partial(logical, both)),
    ("or", functools.partial(logical, either)),
]:
    setattr(Value, f"__{_name}__", _operator(_function))
    setattr(Value, f"__r{_name}__", _operator(_function, reflected=True))


def _in_place(self: Value, _: Any) -> Any:
    """An update that `Tracer.operate` did not see. A number is rebound, but an array is written to."""
    if self.ndim or self.shared:
        raise Unsupported("it changes an array in place in a way that is not traced")
    return NotImplemented


for _name in *OPERATORS, "and", "or":
    setattr(Value, f"__i{_name}__", _in_place)


def _relabelled(cells: np.ndarray, old: Sequence[Node | None]) -> Value:
    """The array whose axes stood for the slots `old`."""
    made = Value(cells, [i.args[0] if i else None for i in old])
    if names := {i: new for i, new in zip(old, made.slots) if i and new and i != new}:
        made.cells = _each(lambda cell: renamed(cell, names), made.cells)
    return made


def view(x: Value, made: Value) -> Value:
    made.floating, made.shared = x.floating, True
    x.shared |= x.ndim > 0
    return made


def transposed(x: Value, order: Sequence[int] | None = None) -> Value:
    order = range(x.ndim)[::-1] if order is None else order
    return view(x, _relabelled(x.cells.transpose(order), [x.slots[k] for k in order]))


def explicit(key: Any) -> Any:
    """An index in plain numbers. Each entry of a mask is a branch."""
    if isinstance(key, Value):
        if not key.is_explicit:
            raise Unsupported("it indexes by an array of unknown length")
        read = path().branch if key.is_boolean else scalars.whole
        return np.array([read(cell) for cell in key.cells.flat]).reshape(key.cells.shape)[()]
    if isinstance(key, slice):
        return slice(*map(explicit, (key.start, key.stop, key.step)))
    return type(key)(map(explicit, key)) if isinstance(key, tuple | list) else key


def entries(x: Value, key: Any) -> Value:
    key = explicit(key)
    if x.listed and not isinstance(key, numbers.Integral):
        raise Unsupported("it slices a list of unknown length")
    parts = list(key) if isinstance(key, tuple) else [key]
    made = Value(x.cells[key]) if x.is_explicit else _picked(x, list(parts))
    if made.ndim or any(part is ... for part in parts):
        return view(x, made)
    made.floating = x.floating
    return made


def _picked(x: Value, parts: list[Any]) -> Value:
    if not all(part is None or part is ... or type(part) in (int, slice, np.int64) for part in parts):
        raise Unsupported("it picks entries from an array of unknown length")
    at = parts.index(...) if ... in parts else len(parts)
    parts[at : at + 1] = [slice(None)] * (
        x.ndim - sum(part is not None and part is not ... for part in parts)
    )
    old, kept, fixed = iter(x.slots), list[Node | None](), {}
    for k, part in enumerate(parts):
        i = None if part is None else next(old)
        if part is None or isinstance(part, slice):
            if i and part != slice(None):
                raise Unsupported("it slices an axis of unknown length")
            kept.append(i)
        elif i:
            path().need(ge(i.args[0], max(int(part) + 1, -int(part))), "definedness", "an index is in range")
            fixed[i], parts[k] = index(i.args[0], "at", int(part)), 0
    return _relabelled(_each(lambda cell: substitute(cell, fixed), _cells(x.cells[tuple(parts)])), kept)


def reduce(
    x: Value, axis: Any, keepdims: bool, bind: Callable[[Term, list[Node]], Term], join: Callable[..., Term]
) -> Value:
    """Combine along axes: by `bind` along those of unknown length, and by `join` along the others."""
    axes = (
        tuple(range(x.ndim))
        if axis is None
        else np.lib.array_utils.normalize_axis_tuple(explicit(axis), x.ndim)
    )
    others, indices = [k for k in range(x.ndim) if k not in axes], [i for k in axes if (i := x.slots[k])]
    cells = _each(lambda cell: bind(as_term(cell), indices) if indices else as_term(cell), x.cells)
    cells, result = cells.transpose([*others, *axes]), np.empty([x.cells.shape[k] for k in others], object)
    for position in np.ndindex(result.shape):
        result[position] = join(*_cells(cells[position]).flat)
    if keepdims:
        made = _relabelled(
            np.expand_dims(result, axes), [None if k in axes else i for k, i in enumerate(x.slots)]
        )
    else:
        made = _relabelled(result, [x.slots[k] for k in others])
    made.floating = x.floating
    return made


def _noted_total(cell: Term, indices: list[Node]) -> Term:
    """The sum. Its factors are kept as vectors that a proof may use."""
    if len(cell.parts) > 1:
        factors = {f: k for f, k in factor(cell)[1].items() if k > 0 and not f.free.isdisjoint(indices)}
        found = [f for f in factors if len(f.parts) > 1]
        if len(factors) > 1 and all(k % 2 == 0 for k in factors.values()):
            found.append(math.prod((f ** int(k // 2) for f, k in factors.items()), start=term(1)))
        path().add(vectors=tuple(Vector.of(f, indices) for f in found))
    return total(cell, indices)


def summed(x: Any, axis: Any = None, *, keepdims: bool = False) -> Value:
    return reduce(lift(x), axis, keepdims, _noted_total, lambda *cells: add(cells))
