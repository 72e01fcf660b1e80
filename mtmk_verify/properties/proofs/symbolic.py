"""Claims in SymPy: what one states, and the same as a claim to search.

SymPy's answer for an integral, a sum, a limit, a rank or an inverse holds only in general position. So the
claim runs with those left as they are written, and with a record of every division, root and logarithm.
"""

import dataclasses
import linecache
import math
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import mpmath
import numpy as np
import scipy
import sympy
from hypothesis import strategies as st
from sympy.printing.numpy import SciPyPrinter

from mtmk_verify.errors import InputError
from mtmk_verify.properties import comparisons as said
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.comparisons import Comparison
from mtmk_verify.properties.interpreter import Callback, Interpreter
from mtmk_verify.properties.proofs import definedness, hints
from mtmk_verify.properties.proofs.definedness import BINDERS, gathered, leaves
from mtmk_verify.properties.proofs.tracing.scalars import is_exact

MOST_TERMS = 1000  # of a sum in one case of the search
FAR_TERMS = 10**6, 10**12  # the places at which the terms of a series must be seen to fall
_RELATIONS = {"≤": sympy.Le, "≥": sympy.Ge, "<": sympy.Lt, ">": sympy.Gt, "=": sympy.Eq}
_CALLS = {"≤": "leq", "≥": "geq", "<": "lt", ">": "gt", "=": "eq"}
_UNEVALUATED = {
    **dict.fromkeys(["integrate", "Integral"], sympy.Integral),
    **dict.fromkeys(["summation", "Sum"], sympy.Sum),
    **dict.fromkeys(["product", "Product"], sympy.Product),
    **dict.fromkeys(["limit", "Limit"], sympy.Limit),
}
_TIDYING = {
    *("simplify", "expand", "factor", "together", "cancel", "apart", "collect", "trigsimp", "expand_trig"),
    *("powsimp", "radsimp", "ratsimp", "logcombine", "expand_log", "rewrite"),
}
_NAMING = {"symbols", "Symbol", "Dummy"}
# What holds for every value of the symbols.
_EXACT = {
    *("sympify", "S", "Integer", "Rational", "Add", "Mul", "Tuple", "And", "Or", "Not", "Equality"),
    *("Unequality", "LessThan", "StrictLessThan", "GreaterThan", "StrictGreaterThan", "MutableDenseMatrix"),
    *("ImmutableDenseMatrix", "eye", "ones", "zeros", "diag", "dot", "cross", "det", "trace", "transpose"),
    *("adjugate", "row", "col", "reshape", "hstack", "vstack", "row_join", "col_join", "applyfunc"),
    *("multiply_elementwise", "tolist", "copy", "as_explicit", "prod", "Trace", "Determinant", "Identity"),
    *_NAMING,
    *definedness.TOTAL,
}
# The same in Python and NumPy: these only move, add and multiply what they are given.
_PLAIN = {
    *(
        "sum",
        "prod",
        "abs",
        "max",
        "min",
        "len",
        "list",
        "tuple",
        "dict",
        "zip",
        "enumerate",
        "reversed",
        "map",
    ),
    *("range", "print", "append", "extend", "reduce", "product", "combinations", "permutations", "pairwise"),
    *(
        "array",
        "asarray",
        "dot",
        "outer",
        "trace",
        "diag",
        "transpose",
        "reshape",
        "ravel",
        "stack",
        "cumsum",
    ),
    *("concatenate", "mean", "iter", "next"),
}
_PARTS = {
    "T",
    "H",
    "shape",
    "rows",
    "cols",
    "name",
    "lhs",
    "rhs",
}  # the attributes that do not depend on form
_BY_FORM = "bool", "all", "any", "set", "frozenset", "count", "index", "remove", "unique", "count_nonzero"
_DERIVATIVES = "diff", "jacobian", "hessian", "Derivative"
_ROOTS = {"sqrt": 2, "cbrt": 3}
_FRACTION = re.compile(r"-?\d+(/[1-9]\d*)?")


class Rank(sympy.Function):
    """The rank of the matrix with these rows, whose entries follow."""


@dataclass
class Stated:
    """What a claim in SymPy says.

    Its expressions are undefined unless the `conditions` hold. A proof also needs the `precautions`, and
    needs those `in_ranges` wherever a sum, an integral or a limit runs over one of their symbols.
    """

    goals: list[Comparison] = field(default_factory=list)
    steps: list[Comparison] = field(default_factory=list)
    hypotheses: list[Any] = field(default_factory=list)
    conditions: list[Any] = field(default_factory=list)
    precautions: list[Any] = field(default_factory=list)
    in_ranges: list[Any] = field(default_factory=list)
    bound: set[Any] = field(default_factory=set)  # the symbols that something runs over
    unchecked: str = ""  # a call whose answer may hold in general position only

    @property
    def sides(self) -> list[Any]:
        return [side for goal in self.goals + self.steps for side in (goal.lhs, goal.rhs)]

    @property
    def symbols(self) -> list[sympy.Symbol]:
        free = gathered([self.sides, self.hypotheses, self.conditions, self.precautions]).free_symbols
        found = sorted(free | (gathered(self.in_ranges).free_symbols - self.bound), key=str)
        if len({symbol.name for symbol in found}) < len(found):
            raise InputError("two different symbols have the same name")
        return found


def _scalar_comparisons(returned: Any) -> list[Comparison]:
    found = []
    for each in said.comparisons(returned):
        explicit = (getattr(side, "as_explicit", lambda x=side: x)() for side in (each.lhs, each.rhs))
        sides = np.broadcast_arrays(*(np.array(side, object) for side in explicit))
        for pair in zip(sides[0].flat, sides[1].flat):
            lhs, rhs = (sympy.sympify(side, strict=True) for side in pair)
            found.append(Comparison(lhs, each.relation, rhs))
    return found


def _entries(x: Any) -> list[Any]:
    return [entry for entry in np.ravel(np.array(x, object)) if isinstance(entry, sympy.Expr)]


class _Reader(Interpreter):
    def __init__(self) -> None:
        super().__init__()
        self.stated = Stated()
        self.cancelled: set[Any] = set()  # the symbols that went into a step, and did not come out

    def literal(self, x: float | complex) -> Any:
        return sympy.Rational(repr(x.real)) + sympy.I * sympy.Rational(repr(x.imag))

    def value(self, x: Any) -> Any:
        return self.literal(float(x)) if isinstance(x, float) and math.isfinite(x) and is_exact(x) else x

    def outer(self, x: Any, name: str = "", module: dict[str, Any] | None = None) -> Any:
        self.examine(x, self.stated.conditions)
        return self.value(x)

    def attribute(self, owner: Any, name: str) -> Any:
        if (owner is math or owner is np) and name in ("pi", "e"):
            return sympy.pi if name == "pi" else sympy.E
        found = super().attribute(owner, name)
        if not isinstance(owner, sympy.Basic | sympy.MatrixBase):
            self.examine(found, self.stated.conditions)
        elif not (callable(found) or name in _PARTS):
            self.stated.unchecked = name
        return found

    def identified(self, x: Any) -> Any:
        if gathered(x).free_symbols:
            raise InputError(
                f"`is`, `in`, `match` and sets test the form of {x}, and not its value: use sympy.Piecewise"
            )
        return x

    matched = identified

    def equated(self, x: Any) -> Any:
        self.identified(list(x) if isinstance(x, set) else x)
        return x

    def tested(self, x: Any) -> Any:
        if isinstance(x, sympy.Expr) and not x.is_Number:
            raise InputError(f"Python takes {x} as true, whatever its value: use sympy.Piecewise")
        return x

    def guarded(self) -> None:
        self.stated.unchecked = "a step inside `try` or `with`"  # it may have hidden a branch on a symbol

    def caught(self) -> None:
        super().caught()
        self.guarded()

    def examine(self, x: Any, conditions: list[Any]) -> None:
        """Record where x is defined. It was built out of sight."""
        for node in sympy.preorder_traversal(gathered(x)):
            if isinstance(node, BINDERS):
                self.bind(node)
            elif isinstance(node, sympy.Pow):
                conditions += definedness.of_power(*node.args)
            elif isinstance(node, sympy.core.function.Application):
                self.applied(type(node).__name__, node.args, conditions)

    def applied(self, name: str, args: tuple[Any, ...], conditions: list[Any]) -> None:
        if name in definedness.DOMAINS:
            conditions += definedness.DOMAINS[name](*map(sympy.sympify, args))
        elif name in definedness.SAFE_RANGES:
            self.stated.precautions += definedness.SAFE_RANGES[name](*map(sympy.sympify, args))
        elif name not in _EXACT:
            self.stated.unchecked = name

    def bind(self, binder: Any) -> Any:
        definedness.require_fitting_range(binder)
        self.stated.bound.update(definedness.variables(binder))
        return binder

    def kept(self, given: Any, made: Any) -> Any:
        """`made`, after a look at what of `given` is gone from it."""
        before, after = gathered(given), gathered(made)
        definedness.require_commutative(before)
        if any(isinstance(x, float | sympy.Float) for x in leaves(given)):
            self.stated.unchecked = "arithmetic on a rounded float"
        if after.has(sympy.nan, sympy.zoo) or (
            {sympy.oo, -sympy.oo} & set(before) and not {sympy.oo, -sympy.oo} & set(after)
        ):
            self.stated.unchecked = "arithmetic on infinity"
        if after:
            self.cancelled |= before.free_symbols - after.free_symbols
            if self.stated.bound and (gone := before.atoms(*BINDERS) - after.atoms(*BINDERS)):
                raise InputError(
                    f"{min(gone, key=str)} cancels, so nothing shows that it exists: "
                    "leave it out, or keep it on both sides"
                )
        return made

    def operate(self, name: str, *operands: Any) -> Any:
        a, b = operands[0], operands[-1]
        if name in ("eq", "ne") and any(
            getattr(x, "free_symbols", None) or (isinstance(x, sympy.Expr) and x.args) for x in operands
        ):  # a branch on it raises, unless it is decided
            return self.kept(operands, (sympy.Eq if name == "eq" else sympy.Ne)(a, b))
        if name in ("eq", "ne") and gathered(operands).free_symbols:
            raise InputError(f"== compares the form of {a} and {b}, and not their values: use mv.eq")
        if name.endswith(("truediv", "pow")) and any(isinstance(x, np.ndarray) for x in operands):
            entrywise = np.frompyfunc(lambda *each: self.operate(name.removeprefix("i"), *each), 2, 1)
            return entrywise(a, b, out=a if name.startswith("i") and isinstance(a, np.ndarray) else None)
        if name.endswith(("truediv", "floordiv", "mod")):
            self.stated.conditions += [sympy.Ne(x, 0) for x in _entries(b)]
            if isinstance(b, sympy.MatrixBase):
                self.stated.unchecked = "a division by a matrix"
        if name.endswith("pow") and isinstance(a, sympy.MatrixBase):
            if not sympy.S(b).is_Integer:
                self.stated.unchecked = "a power of a matrix"
            return self.kept(a, self.inverse(a) ** -b if b < 0 else a**b)
        if name.endswith("pow") and any(isinstance(x, sympy.Expr) for x in operands):
            self.stated.conditions += definedness.of_power(sympy.S(a), sympy.S(b))
        if isinstance(a, int) and (
            name.endswith("truediv") or (name.endswith("pow") and isinstance(b, int) and b < 0)
        ):
            operands = sympy.Integer(a), b
        return self.kept(list(leaves(operands)), super().operate(name, *operands))

    def inverse(self, M: Any) -> Any:
        self.stated.conditions.append(sympy.Ne(determinant := M.det(method="berkowitz"), 0))
        return self.kept(M, M.adjugate() / determinant)

    def substituted(self, subject: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given = [args] if len(args) == 2 else args[0].items() if isinstance(args[0], dict) else args[0]
        pairs = [(sympy.sympify(old), sympy.sympify(new)) for old, new in given]
        args = (dict(pairs) if isinstance(args[0], dict | set) else pairs,)
        binders = gathered(subject).atoms(*BINDERS)
        bound = {x for binder in binders for x in definedness.variables(binder)}
        for old, new in pairs:
            if captured := bound & new.free_symbols:
                raise InputError(
                    f"subs puts {min(captured, key=str)} under a range of its own: use a new symbol"
                )
            if old.is_Symbol:
                definedness.require_fitting_value(old, new)
            if not old.is_Symbol or new.has(sympy.oo, -sympy.oo, sympy.Float):
                self.stated.unchecked = f"subs of {new} for {old}"
            self.cancelled |= old.free_symbols
        earlier = dict.fromkeys(self.stated.conditions + self.stated.precautions)
        self.stated.precautions += [condition.subs(*args, **kwargs) for condition in earlier]
        carried = [binder.subs(*args, **kwargs) for binder in binders] + [
            new for _, new in pairs if subject.has(_)
        ]
        return self.kept(carried, subject.subs(*args, **kwargs))

    def differentiated(self, name: str, subject: Any, by: Any, made: Any) -> Any:
        for symbol in gathered(by).free_symbols or gathered(subject).free_symbols:
            definedness.require_continuous(symbol)
        smooth = definedness.of_derivative(gathered(subject))
        if smooth is None or not all(x.is_Symbol or x.is_Integer for x in gathered(by)):
            self.stated.unchecked = f"{name} of a function with kinks, sums or integrals"
            return made
        self.stated.precautions += smooth
        self.examine(made := made.doit(deep=False) if name == "Derivative" else made, self.stated.conditions)
        return self.kept(subject, made)

    def routine(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        if function is said.assume:
            return self.stated.hypotheses.extend(
                map(_condition, args[0] if isinstance(args[0], list) else args)
            )
        if function is hints.step:
            return self.stated.steps.extend(_scalar_comparisons(list(args)))
        if isinstance(function, np.ufunc) and any(isinstance(x, np.ndarray) for x in args):
            return np.frompyfunc(lambda *each: self.routine(function, each, kwargs), len(args), 1)(*args)
        if isinstance(function, np.ufunc) or owner is math:
            name = {"absolute": "Abs", "fabs": "Abs", "maximum": "Max", "minimum": "Min"}.get(name, name)
            function, owner = getattr(sympy, name := name.replace("arc", "a"), function), None
        package = (getattr(function, "__module__", None) or "").partition(".")[0]
        if package == "mtmk_verify":
            return function(*args, **kwargs)
        if package == "_operator" and name in ("add", "sub", "mul", "neg", "truediv", "pow"):
            return self.operate(name, *args)
        if name in ("map", "reduce", "applyfunc", "MutableDenseMatrix", "ImmutableDenseMatrix"):
            args = tuple(self.watched(x) for x in args)
        if name in ("sum", "prod"):
            args = tuple(list(x) if isinstance(x, Iterator) else x for x in args)
        if package == "sympy":
            if isinstance(owner, sympy.Basic | sympy.MatrixBase):
                function, args = getattr(type(owner), name), (owner, *args)
            return self.in_sympy("S" if function is sympy.S else name, function, args, kwargs)
        if name in _BY_FORM:
            args = tuple(list(x) if isinstance(x, Iterator) else x for x in args)
            self.identified([x for x in leaves([owner, args]) if isinstance(x, sympy.Expr)])
        made = function(*args, **kwargs)
        if name not in _PLAIN and gathered([owner, args, kwargs, made]).free_symbols:
            self.stated.unchecked = name or repr(function)
        return made if isinstance(owner, list | dict) else self.kept([owner, args], made)

    def watched(self, x: Any) -> Any:
        """A function that a library will call, so that the call is seen."""
        is_function = isinstance(x, FunctionType | np.ufunc | sympy.FunctionClass | type(abs))
        return Callback(self.call, x) if is_function else x

    def in_sympy(self, name: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A call to SymPy. The owner of a method is the first argument."""
        subject = args[0] if args else None
        texts = [x for x in leaves(args[:3] if name in _UNEVALUATED else args) if isinstance(x, str)]
        if name not in {*_NAMING, "Rational", "rewrite"} and not all(map(_FRACTION.fullmatch, texts)):
            self.stated.unchecked = "a formula in a string"
        if name in _UNEVALUATED:
            return self.bind(_UNEVALUATED[name](*args, **kwargs))
        if name == "doit" or (name in _TIDYING and sympy.sympify(subject).has(*BINDERS, Rank)):
            return subject
        if name == "subs":
            return self.substituted(subject, args[1:], kwargs)
        if isinstance(subject, sympy.MatrixBase) and name in ("rank", "inv", "solve", "LUsolve"):
            if name == "rank":
                return Rank(subject.rows, *subject)
            return (
                self.inverse(subject)
                if name == "inv"
                else self.operate("mul", self.inverse(subject), args[1])
            )
        made = function(*args, **kwargs)
        if name in _DERIVATIVES:
            return self.differentiated(name, subject, [args[1:], kwargs], made)
        if name in _ROOTS or (name in ("root", "Pow") and len(args) == 2 and "k" not in kwargs):
            order = sympy.S(_ROOTS.get(name) or args[1])
            exponent = order if name == "Pow" else self.operate("truediv", 1, order)
            self.stated.conditions += definedness.of_power(sympy.S(subject), exponent)
        elif name in _TIDYING and not (kwargs.get("force") or kwargs.get("inverse")):
            self.examine(made, self.stated.precautions)  # it may have brought in a divisor
        elif not (name == "norm" and not kwargs and args[1:] in [(), (1,), *[(2,)] * (1 in args[0].shape)]):
            self.applied(name or repr(function), args, self.stated.conditions)
        return self.kept(args, made)


def _condition(condition: Any) -> Any:
    if isinstance(condition, Comparison):
        return sympy.And(*(_RELATIONS[c.relation](c.lhs, c.rhs) for c in _scalar_comparisons(condition)))
    return sympy.sympify(condition, strict=True)


def _set_ranges_apart(stated: Stated, free: set[Any]) -> None:
    """Move the conditions on bound symbols to `in_ranges`. The symbols `free` are used outside of ranges."""
    for conditions in stated.conditions, stated.precautions:
        found = [c for c in dict.fromkeys(conditions) if c != sympy.true]
        conditions[:] = [c for c in found if not c.free_symbols & stated.bound]
        for condition in (c for c in found if c not in conditions):
            stated.in_ranges.append(condition)
            for x in condition.free_symbols & stated.bound & free:
                if conditions is stated.conditions:
                    raise InputError(
                        f"it is undefined unless {condition}, and {x} cancels or is also free: "
                        "give the sum, integral or limit a symbol of its own, and cancel by hand"
                    )
                stated.unchecked = f"a formula in which {x} is both bound and free"


def _require_defined_terms(stated: Stated, binders: set[Any]) -> None:
    """Refuse a sum with a plainly undefined term, which the search misses if the divisor cancelled."""
    for binder in binders:
        for k, a, b in binder.limits if isinstance(binder, sympy.Sum | sympy.Product) else ():
            shared = sum(k in definedness.variables(other) for other in binders) > 1
            if shared or not (a.is_Integer and (b.is_Integer or b == sympy.oo)):
                continue
            for condition in (c for c in stated.conditions if c.free_symbols == {k}):
                for value in range(a, min(b + 1, a + MOST_TERMS)):
                    if condition.xreplace({k: sympy.Integer(value)}) == sympy.false:
                        raise InputError(f"a term of {binder} is undefined, at {k} = {value}")


def read(claim: Claim) -> Stated:
    """Run the claim's source, in which 1 / 3 is exact."""
    reader = _Reader()
    stated = reader.stated
    stated.goals = _scalar_comparisons(reader.call(claim.body))
    if not stated.goals:
        raise InputError("it compares nothing")
    definedness.require_commutative(whole := gathered([stated.sides, stated.hypotheses]))
    for binder in (binders := whole.atoms(*BINDERS)):
        reader.bind(binder)
    _require_defined_terms(stated, binders)
    _set_ranges_apart(stated, whole.free_symbols | reader.cancelled)
    for goal in stated.goals:
        for symbol in (goal.lhs - goal.rhs).free_symbols if goal.relation != "=" else ():
            if not symbol.is_real:
                raise InputError(f"the symbol {symbol} is complex, and has no order: give it real=True")
    return stated


def _strategy(symbol: Any) -> st.SearchStrategy[Any]:
    """The values that the assumptions on `symbol` allow."""
    if not symbol.is_real:
        return st.builds(complex, st.floats(), st.floats())
    low, high = 0 if symbol.is_nonnegative else None, 0 if symbol.is_nonpositive else None
    numbers: st.SearchStrategy[Any]
    if symbol.is_integer:
        numbers = st.integers(1 if symbol.is_positive else low, -1 if symbol.is_negative else high)
    else:
        numbers = st.floats(
            low, high, exclude_min=bool(symbol.is_positive), exclude_max=bool(symbol.is_negative)
        )
    facts = {
        "nonzero": lambda x: x != 0,
        "even": lambda x: x % 2 == 0,
        "odd": lambda x: x % 2 == 1,
        "prime": lambda x: sympy.isprime(x),
        "composite": lambda x: x > 1 and not sympy.isprime(x),
        "noninteger": lambda x: x % 1 != 0,
    }
    for fact, allowed in facts.items():
        if getattr(symbol, f"is_{fact}") and not (fact == "nonzero" and 0 in (low, high)):
            numbers = numbers.filter(allowed)
    return numbers


def _tail(f: Callable[[Any], Any], k: Any) -> Any:
    """About the size of what a series has left from its term k on, also if its signs alternate."""
    return max(abs(f(k)), k * abs(f(k) + f(k + 1)))


def _far_value(node: Any) -> Callable[..., Any]:
    """A limit or an infinite sum, by two evaluations in high precision that must agree."""
    parameters = sorted(node.free_symbols, key=str)
    x = node.args[1] if isinstance(node, sympy.Limit) else node.variables[-1]
    inner = (
        node.args[0]
        if isinstance(node, sympy.Limit)
        else node.func(node.function, *node.limits[:-1])
        if node.limits[1:]
        else node.function
    )
    ends = (node.args[2],) if isinstance(node, sympy.Limit) else node.limits[-1][1:]
    f, at = (sympy.lambdify(a, b, "mpmath") for a, b in (([x, *parameters], inner), (parameters, ends)))

    def evaluate(*point: Any) -> float:
        with mpmath.workdps(400 if isinstance(node, sympy.Limit) else 30):
            given = [mpmath.mpf(float(value)) for value in point]
            if isinstance(node, sympy.Limit):
                (end,), sides = at(*given), {"+": (1, 1), "-": (-1, -1)}.get(str(node.args[3]), (1, -1))
                near = [side * mpmath.mpf(10) ** -digits for side, digits in zip(sides, (80, 120))]
                a, b = (f(mpmath.sign(end) / abs(h) if mpmath.isinf(end) else end + h, *given) for h in near)
            else:
                if not inner.has(*BINDERS):  # extrapolation also gives a value to a divergent series
                    far, farther = (_tail(lambda k: f(k, *given), mpmath.mpf(k)) for k in FAR_TERMS)
                    said.vacuous(not farther <= far / 2)
                a, b = (mpmath.nsum(lambda k: f(k, *given), at(*given), method=m) for m in ("r+s", "levin"))
            said.vacuous(not mpmath.almosteq(a, b, 1e-13, 1e-30))
            return float(mpmath.chop(b, 1e-30))

    return said.in_floats(evaluate)


class _Printer(SciPyPrinter):
    """Python source that shares no result with SymPy."""

    def __init__(self) -> None:
        super().__init__({"fully_qualified_modules": True})
        self.helpers: dict[str, Any] = {}
        self.names: dict[Any, str] = {}

    def _print_Symbol(self, symbol: Any) -> str:
        return self.names.setdefault(symbol, f"x{len(self.names)}")

    _print_Dummy = _print_Symbol

    def _print_Limit(self, node: Any) -> str:
        self.helpers[name := f"far{len(self.helpers)}"] = _far_value(node)
        return f"{name}({', '.join(map(self._print, sorted(node.free_symbols, key=str)))})"

    def _print_Sum(self, node: Any, join: str = "sum") -> str:
        if join == "sum" and sympy.Tuple(*node.limits[-1]).has(sympy.oo, -sympy.oo):
            return self._print_Limit(node)
        loops = (
            f"for {self._print(k)} in terms({self._print(a)}, {self._print(b)})"
            for k, a, b in node.limits[::-1]
        )
        return f"{join}([{self._print(node.function)} {' '.join(loops)}])"

    def _print_Product(self, node: Any) -> str:
        if sympy.Tuple(*node.limits).has(sympy.oo, -sympy.oo):
            raise InputError("an infinite product cannot be searched: state it for the sum of the logarithms")
        return self._print_Sum(node, "math.prod")

    def _print_Integral(self, node: Any) -> str:
        text = self._print(node.function)
        for x, a, b in node.limits:
            variable, low, high = map(self._print, (x, a, b))
            text = f"scipy.integrate.quad(lambda {variable}: {text}, {low}, {high})[0]"
        return text

    def _print_harmonic(self, node: Any) -> str:
        k = sympy.Dummy()
        return self._print(sympy.Sum(1 / k ** (*node.args, 1)[1], (k, 1, node.args[0])))

    def _print_Rank(self, node: Any) -> str:
        rows, *entries = map(self._print, node.args)
        return f"numpy.linalg.matrix_rank(numpy.array([{', '.join(entries)}]).reshape({rows}, -1))"

    def _print_Max(self, node: Any) -> str:
        return f"{type(node).__name__.lower()}({', '.join(map(self._print, node.args))})"

    _print_Min = _print_Max

    def _print_Piecewise(self, node: Any) -> str:
        return (
            "(" + "".join(f"{self._print(x)} if {self._print(c)} else " for x, c in node.args) + "math.nan)"
        )

    def _print_And(self, node: Any) -> str:
        return "(" + f" {type(node).__name__.lower()} ".join(map(self._print, node.args)) + ")"

    _print_Or = _print_And

    def _print_Relational(self, node: Any) -> str:
        return f"({self._print(node.lhs)} {node.rel_op} {self._print(node.rhs)})"

    def _print_Pow(self, node: Any, rational: bool = False) -> str:
        return f"({self._print(node.base)}) ** ({self._print(node.exp)})"


def terms(first: int, last: int) -> range:
    said.assume(last - first < MOST_TERMS)
    return range(first, last + 1)


def numerical(claim: Claim) -> Claim:
    """The same comparisons as a claim to search, with one argument for each symbol."""
    stated, printer = read(claim), _Printer()

    def code(x: Any) -> str:
        try:
            return printer.doprint(x)
        except NotImplementedError as error:
            reason = str(error).splitlines()[0].rpartition(":")[2].strip()
            raise InputError(f"it cannot be searched, since NumPy lacks {reason}: write it out") from error

    lines = [f"{code(symbol)} = point[{symbol.name!r}]" for symbol in stated.symbols]
    lines += [f"said.assume({code(hypothesis)})" for hypothesis in stated.hypotheses]
    lines += [f"said.require({code(c)}, {f'it is undefined unless {c}'!r})" for c in stated.conditions]
    calls = (f"said.{_CALLS[goal.relation]}({code(goal.lhs)}, {code(goal.rhs)})" for goal in stated.goals)
    source = "def body(**point):\n" + "".join(
        f"    {line}\n" for line in [*lines, f"return [{', '.join(calls)}]"]
    )
    filename = f"<{claim.id} in numbers, {zlib.crc32(source.encode()):x}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    scope = {"math": math, "numpy": np, "scipy": scipy, "said": said, "terms": terms, **printer.helpers}
    exec(compile(source, filename, "exec"), scope)
    strategies = {symbol.name: _strategy(symbol) for symbol in stated.symbols}
    return dataclasses.replace(claim, body=scope["body"], symbolic=False, strategies=strategies)
