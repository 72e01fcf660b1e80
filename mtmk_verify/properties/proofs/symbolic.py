"""Claims in SymPy: what one states, and the same as a claim to search.

SymPy's answer for an integral, a sum, a limit, a rank or an inverse holds only in general position. So the
claim runs with those left as they are written, and with a record of every division, root and logarithm.
"""

import dataclasses
import linecache
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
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
from mtmk_verify.properties.interpreter import Interpreter
from mtmk_verify.properties.proofs import hints
from mtmk_verify.properties.proofs.tracing.scalars import is_exact

MOST_TERMS = 1000  # of a sum in one case of the search
BINDERS = sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit
_RELATIONS = {"≤": sympy.Le, "≥": sympy.Ge, "<": sympy.Lt, ">": sympy.Gt, "=": sympy.Eq}
_CALLS = {"≤": "leq", "≥": "geq", "<": "lt", ">": "gt", "=": "eq"}
_UNEVALUATED = {
    sympy.integrate: sympy.Integral,
    sympy.summation: sympy.Sum,
    sympy.product: sympy.Product,
    sympy.limit: sympy.Limit,
}
_TIDYING = {
    *("simplify", "expand", "factor", "together", "cancel", "apart", "collect", "trigsimp", "expand_trig"),
    *("powsimp", "radsimp", "ratsimp", "logcombine", "expand_log", "rewrite"),
}
# What holds for every value of the symbols, besides the above and SymPy's classes.
_EXACT = {
    *(
        "symbols",
        "sympify",
        "eye",
        "ones",
        "zeros",
        "diag",
        "subs",
        "dot",
        "cross",
        "det",
        "trace",
        "transpose",
    ),
    *("adjugate", "norm", "row", "col", "reshape", "hstack", "vstack", "row_join", "col_join", "applyfunc"),
    *("multiply_elementwise", "tolist", "copy", "as_explicit", "prod", "sqrt", "cbrt", "root", "S"),
}
_DERIVATIVES = "diff", "jacobian", "hessian", "Derivative"
_KINKED = sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise, sympy.sign, sympy.floor, sympy.ceiling
_DOMAINS: dict[str, Callable[[Any], Any]] = {
    "sqrt": lambda x: x >= 0,
    "cbrt": lambda x: x >= 0,
    "root": lambda x: x >= 0,
    "log": lambda x: x > 0,
    "tan": lambda x: sympy.Ne(sympy.cos(x), 0),
    "asin": lambda x: x**2 <= 1,
    "acos": lambda x: x**2 <= 1,
}


class Rank(sympy.Function):
    """The rank of the matrix with these rows, whose entries follow."""


@dataclass
class Stated:
    """What a claim in SymPy says. `conditions` are those under which its expressions are defined."""

    goals: list[Comparison] = field(default_factory=list)
    steps: list[Comparison] = field(default_factory=list)
    hypotheses: list[Any] = field(default_factory=list)
    conditions: list[Any] = field(default_factory=list)
    unchecked: str = ""  # a call whose answer may hold in general position only

    @property
    def symbols(self) -> list[sympy.Symbol]:
        sides = [side for goal in self.goals + self.steps for side in (goal.lhs, goal.rhs)]
        found = sorted(
            set().union(*(x.free_symbols for x in sides + self.hypotheses + self.conditions)), key=str
        )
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

    def literal(self, x: float | complex) -> Any:
        return sympy.Rational(repr(x.real)) + sympy.I * sympy.Rational(repr(x.imag))

    def value(self, x: Any) -> Any:
        return self.literal(float(x)) if isinstance(x, float) and math.isfinite(x) and is_exact(x) else x

    def attribute(self, owner: Any, name: str) -> Any:
        if (owner is math or owner is np) and name in ("pi", "e"):
            return sympy.pi if name == "pi" else sympy.E
        if isinstance(owner, sympy.Basic | sympy.MatrixBase) and name.startswith("is_"):
            self.stated.unchecked = name
        return super().attribute(owner, name)

    def needs(self, condition: Callable[[Any], Any], x: Any) -> None:
        self.stated.conditions += [condition(entry) for entry in _entries(x)]

    def operate(self, name: str, *operands: Any) -> Any:
        a, b = operands[0], operands[-1]
        if name in ("eq", "ne") and any(getattr(x, "free_symbols", None) for x in operands):
            return (sympy.Eq if name == "eq" else sympy.Ne)(
                a, b
            )  # a branch on it raises, unless it is decided
        if name in ("truediv", "pow") and isinstance(a, np.ndarray):
            return np.frompyfunc(lambda *each: self.operate(name, *each), 2, 1)(a, b)
        if name.endswith(("truediv", "floordiv", "mod")):
            self.needs(lambda x: sympy.Ne(x, 0), b)
        if name.endswith("pow") and isinstance(a, sympy.MatrixBase):
            return self.inverse(a) ** -b if b < 0 else a**b
        if (
            name.endswith("pow")
            and isinstance(a, sympy.Expr)
            and not ((e := sympy.S(b)).is_integer and e.is_nonnegative)
        ):
            self.needs(lambda x: sympy.Ne(x, 0) if e.is_integer else x >= 0 if e.is_nonnegative else x > 0, a)
        if isinstance(a, int) and (
            name.endswith("truediv") or (name.endswith("pow") and isinstance(b, int) and b < 0)
        ):
            operands = sympy.Integer(a), b
        return super().operate(name, *operands)

    def inverse(self, M: Any) -> Any:
        self.needs(lambda x: sympy.Ne(x, 0), determinant := M.det(method="berkowitz"))
        return M.adjugate() / determinant

    def routine(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name, owner = getattr(function, "__name__", "S"), getattr(function, "__self__", None)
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
            function, owner = getattr(sympy, name.replace("arc", "a"), function), None
        if not (getattr(function, "__module__", None) or "").startswith("sympy"):
            return function(*args, **kwargs)
        subject = owner if isinstance(owner, sympy.Basic | sympy.MatrixBase) else args[0] if args else None
        if name in ("integrate", "limit", "summation", "product"):
            return _UNEVALUATED[getattr(sympy, name)](*(args if owner is None else (owner, *args)), **kwargs)
        if name == "doit" or (name in _TIDYING and sympy.sympify(subject).has(*BINDERS, Rank)):
            return subject
        if isinstance(owner, sympy.MatrixBase) and name in ("rank", "inv", "solve", "LUsolve"):
            if name == "rank":
                return Rank(owner.rows, *owner)
            return self.inverse(owner) if name == "inv" else self.inverse(owner) * args[0]
        if name in _DOMAINS:
            self.needs(_DOMAINS[name], args[0])
        if name in _DERIVATIVES:
            if sympy.sympify(subject).has(*_KINKED, *BINDERS):
                self.stated.unchecked = f"{name} of a function with kinks, sums or integrals"
        elif not (isinstance(function, type) or name in _EXACT | _TIDYING) or kwargs.get("force"):
            self.stated.unchecked = name
        made = function(*args, **kwargs)
        return made.doit(deep=False) if name == "Derivative" else made


def _condition(condition: Any) -> Any:
    if isinstance(condition, Comparison):
        return sympy.And(*(_RELATIONS[c.relation](c.lhs, c.rhs) for c in _scalar_comparisons(condition)))
    return sympy.sympify(condition, strict=True)


def read(claim: Claim) -> Stated:
    """Run the claim's source, in which 1 / 3 is exact."""
    reader = _Reader()
    stated = reader.stated
    stated.goals = _scalar_comparisons(reader.call(claim.body))
    if not stated.goals:
        raise InputError("it compares nothing")
    sides = sympy.Tuple(*(side for goal in stated.goals + stated.steps for side in (goal.lhs, goal.rhs)))
    bound = set().union(*(each.args[0].free_symbols - each.free_symbols for each in sides.atoms(*BINDERS)))
    # What stands under an integral or a sum is checked there, over its own range.
    stated.conditions = [
        c for c in dict.fromkeys(stated.conditions) if c != sympy.true and not c.free_symbols & bound
    ]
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
