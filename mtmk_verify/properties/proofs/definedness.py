"""Where a SymPy expression is defined, and which values may stand for a symbol.

SymPy simplifies as it builds: it cancels divisors, and uses the assumptions on each symbol. What it did
is right only under the conditions that are given here.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import sympy

from mtmk_verify.errors import InputError

BINDERS = sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit
Domains = dict[str, Callable[..., list[Any]]]
# Defined for all real arguments.
TOTAL = {
    *("exp", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh", "erf", "erfc", "Abs", "sign", "floor"),
    *("ceiling", "Max", "Min", "re", "im", "conjugate"),
}
# Defined exactly under these conditions.
DOMAINS: Domains = {
    "log": lambda x, base=sympy.E: [x > 0, base > 0, sympy.Ne(base, 1)],
    "Mod": lambda _, divisor: [sympy.Ne(divisor, 0)],
    "atanh": lambda x: [x**2 < 1],
    **dict.fromkeys(["tan", "sec"], lambda x: [sympy.Ne(sympy.cos(x), 0)]),
    **dict.fromkeys(["cot", "csc"], lambda x: [sympy.Ne(sympy.sin(x), 0)]),
    **dict.fromkeys(["asin", "acos"], lambda x: [x**2 <= 1]),
}
# Defined at least under these.
SAFE_RANGES: Domains = {
    **dict.fromkeys(["gamma", "loggamma", "beta"], lambda *xs: [x > 0 for x in xs]),
    **dict.fromkeys(["factorial", "binomial", "harmonic", "fibonacci"], lambda *xs: [x >= 0 for x in xs]),
    "Piecewise": lambda *cases: [sympy.Or(*(case[1] for case in cases))],
}
_SMOOTH = {
    *("exp", "log", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "atan", "asinh"),
    *("atanh", "erf", "erfc", "asin", "acos"),
}


def leaves(x: Any) -> Iterator[Any]:
    """What is in x, through any containers and matrices."""
    if isinstance(x, dict):
        x = list(x.items())
    if isinstance(x, list | tuple | set | sympy.MatrixBase) or (
        isinstance(x, np.ndarray) and x.dtype == object
    ):
        for each in x.flat if isinstance(x, np.ndarray) else x:
            yield from leaves(each)
    else:
        yield x


def gathered(x: Any) -> Any:
    """All the SymPy objects in x, as one."""
    return sympy.Tuple(*(each for each in leaves(x) if isinstance(each, sympy.Basic)))


def of_power(base: Any, exponent: Any) -> list[Any]:
    if exponent.is_integer:
        return [] if exponent.is_nonnegative else [sympy.Ne(base, 0)]
    return [base >= 0 if exponent.is_nonnegative else base > 0]


def of_derivative(x: Any) -> list[Any] | None:
    """What makes x smooth where it is defined, or None if it may have kinks."""
    if x.has(*BINDERS) or any(
        type(f).__name__ not in _SMOOTH for f in x.atoms(sympy.core.function.Application)
    ):
        return None
    roots = [power.base > 0 for power in x.atoms(sympy.Pow) if not power.exp.is_integer]
    return sorted([*roots, *(f.args[0] ** 2 < 1 for f in x.atoms(sympy.asin, sympy.acos))], key=str)


def variables(binder: Any) -> list[Any]:
    return [binder.args[1]] if isinstance(binder, sympy.Limit) else list(binder.variables)


def _meets(value: Any, symbol: Any) -> bool:
    return all(getattr(value, f"is_{fact}", None) == truth for fact, truth in symbol.assumptions0.items())


def _any_number(**facts: Any) -> Any:
    return sympy.Dummy(**{fact: True for fact, known in facts.items() if known})


def _typical_values(binder: Any) -> Iterator[tuple[Any, Any]]:
    """Each variable, and a symbol of which just as much is known as of the values that it takes."""
    if isinstance(binder, sympy.Limit):
        _, x, point, side = binder.args
        yield (
            x,
            _any_number(
                real=point.is_extended_real,
                integer=point.is_infinite and x.is_integer,  # the limit of a sequence
                positive=point.is_extended_positive or (point.is_nonnegative and str(side) == "+"),
                negative=point.is_extended_negative or (point.is_nonpositive and str(side) == "-"),
            ),
        )
        return
    for x, *ends in binder.limits:
        if len(ends) != 2:
            raise InputError(f"{binder} has no range: give both of its ends")
        a, b = ends
        if isinstance(binder, sympy.Integral):  # the ends themselves do not count
            positive = a.is_extended_nonnegative and b.is_extended_nonnegative
            negative = a.is_extended_nonpositive and b.is_extended_nonpositive and not positive
            yield (
                x,
                _any_number(
                    real=a.is_extended_real and b.is_extended_real, positive=positive, negative=negative
                ),
            )
        else:
            whole = a.is_integer or (a.is_infinite and (b.is_integer or b.is_infinite))
            signs = {"positive": a.is_positive, "nonnegative": a.is_nonnegative}
            if not a.is_nonnegative:
                signs = {"negative": b.is_negative, "nonpositive": b.is_nonpositive}
            yield x, _any_number(real=a.is_extended_real, integer=whole, **signs)


def require_fitting_range(binder: Any) -> None:
    """Refuse a sum, an integral or a limit whose variable may leave its own assumptions."""
    for x, value in _typical_values(binder):
        if not (x.is_Symbol and _meets(value, x)):
            plain = "real" if isinstance(binder, sympy.Integral | sympy.Limit) else "integer"
            raise InputError(
                f"SymPy simplifies by the assumptions on {x}, which its range in {binder} may not meet: "
                f"give {x} only {plain}=True, and make the ends {plain} too"
            )
    inner = (x for each in binder.args[0].atoms(*BINDERS) for x in set(variables(each)))
    if len(own := set(variables(binder))) < len(variables(binder)) or own.intersection(inner):
        raise InputError(f"{binder} runs over one symbol twice: give each range a symbol of its own")


def require_fitting_value(symbol: Any, value: Any) -> None:
    if not _meets(value, symbol):
        raise InputError(
            f"SymPy simplifies by the assumptions on {symbol}, which {value} may not meet: "
            f"give {symbol} fewer, or write a Python function in place of subs"
        )


def require_continuous(symbol: Any) -> None:
    if not any(_meets(_any_number(**{sign: True}), symbol) for sign in ("positive", "negative")):
        raise InputError(f"a derivative needs {symbol} to range over an interval: give it only real=True")


def require_commutative(x: Any) -> None:
    for symbol in x.free_symbols:
        if not symbol.is_commutative:
            raise InputError(f"the symbol {symbol} does not commute: use a sympy.Matrix of real symbols")
