"""Numbers as terms, and the functions that are defined only in places."""

import functools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from flint import fmpq

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.proofs.logic import functions
from mtmk_verify.properties.proofs.logic.formulas import both, either, eq, ge, gt, ne
from mtmk_verify.properties.proofs.logic.ranges import known
from mtmk_verify.properties.proofs.logic.terms import (
    ONE,
    ZERO,
    Rational,
    Term,
    exponent,
    inside,
    rational,
    term,
)
from mtmk_verify.properties.proofs.tracing.paths import path

EXACT_DIGITS = 12  # a float with more was probably rounded
ROUNDING = fmpq(1, 10**12)  # the relative error that is allowed for in such a float
MOST_POWER = 64  # a larger whole power of a positive base goes through exp and log


def decimal(x: float) -> Rational:
    """The shortest decimal that rounds to x."""
    if not math.isfinite(x):
        raise Unsupported("a number is infinite or NaN")
    return rational(Fraction(repr(float(x))))


def is_exact(x: float) -> bool:
    return float(f"{x:.{EXACT_DIGITS}g}") == x or (float(x).is_integer() and abs(x) < 2**53)


def rounded(x: float) -> Term:
    """A float that was made out of sight: exact if it is short, and otherwise an unknown close to it."""
    if is_exact(x):
        return term(decimal(x))
    if ("rounded", x) not in path().made:
        middle = decimal(x)
        error = abs(middle) * ROUNDING
        path().made["rounded", x] = path().number(f"≈{x:.6g}", middle - error, middle + error)
    return path().made["rounded", x]


def recognised(x: float) -> Term | None:
    """The simple constant, such as 1/3 or π/2, of which x is the rounding."""

    def multiples() -> Iterator[tuple[float, Callable[[Term], Term]]]:
        yield x, lambda c: c
        yield x / math.pi, lambda c: c * functions.pi()
        yield x / math.e, lambda c: c * functions.exp(ONE)
        yield x * math.e, lambda c: c * functions.exp(-ONE)
        yield x / math.log(2), lambda c: c * functions.log(term(2))
        yield x * x, lambda c: functions.sqrt(c) * int(math.copysign(1, x))

    for value, build in multiples() if 1e-3 < abs(x) < 1e3 else []:
        simple = Fraction(value).limit_denominator(100)
        if abs(simple - Fraction(value)) <= 4 * math.ulp(value):
            return build(term(simple))
    return None


def divide(a: Term, b: Term) -> Term:
    path().need(ne(b), "definedness", "a divisor is not zero")
    return a * functions.inverse(b)


def log(x: Term) -> Term:
    path().need(gt(x), "definedness", "the argument of a logarithm is positive")
    return functions.log(x)


def power(x: Term, y: Term) -> Term:
    if y.is_number and (
        y.offset.q > 1 or abs(y.offset) <= MOST_POWER or x.is_number or not known(x).positive
    ):
        e = exponent(y.offset)
        if e % 1:
            path().need(gt(x) if e < 0 else ge(x), "definedness", "a root is not of a negative number")
        elif e < 0:
            path().need(ne(x), "definedness", "a divisor is not zero")
        return functions.power(x, e)
    if not known(x).positive and not path().holds(gt(x)):
        if functions.is_whole(y) and not path().holds(ge(x)):
            return power(x, term(whole(y)))
        if not (x.free or y.free) and path().branch(eq(x)):
            path().need(ge(y), "definedness", "zero is not raised to a negative power")
            return functions.indicator(eq(y))
    path().need(gt(x), "definedness", "the base of a real power is positive")
    return functions.exp(y * functions.log(x))


def whole(x: Term) -> int:
    """x as a Python int. The integers in it then take each of their values in turn."""
    if x.is_number and x.offset.q == 1:
        return int(x.offset.p)
    plan, symbols = path().plan, [atom.args[0] for atom in inside(x, binders=True) if atom.kind == "var"]
    names = {symbol.name for symbol in symbols}
    if all(s.integer for s in symbols) and (plan.sizes == "each" or not names & plan.axes):
        plan.learn(plan.enumerated, names)
    raise Unsupported("it needs the value of a size or of a whole number, as in a loop")


def xlogy(x: Term, y: Term) -> Term:
    if not known(y).positive and path().holds(gt(y)):
        path().know(gt(y))
    path().need(either(gt(y), both(eq(x), eq(y))), "definedness", "the argument of a logarithm is positive")
    return x * functions.log(y)


def relative_entropy(x: Term, y: Term) -> Term:
    path().need(both(ge(x), ge(y)), "definedness", "a probability is not negative")
    path().need(either(gt(y), eq(x)), "definedness", "a relative entropy is finite")
    return x * (functions.log(x) - functions.log(y))


def sigmoid(x: Term) -> Term:
    return functions.inverse(1 + functions.exp(-x))


def sign(x: Term) -> Term:
    return functions.indicator(gt(x)) - functions.indicator(gt(0, x))


def truncated(x: Term) -> Term:
    return x if functions.is_whole(x) else sign(x) * functions.floor(functions.absolute(x))


def _cosh(x: Term, sign: int = 1) -> Term:
    return (functions.exp(x) + functions.exp(-x) * sign) * fmpq(1, 2)


def _quotient(a: Term, b: Term) -> Term:
    return functions.floor(divide(a, b))


def _normal(x: Term) -> Term:
    return functions.erfc(-x * functions.sqrt(term(fmpq(1, 2)))) * fmpq(1, 2)


_HALF = term(fmpq(1, 2))
sqrt = functools.partial(power, y=_HALF)
# By their names in NumPy, math or scipy.special.
FUNCTIONS: dict[str, Callable[..., Term]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "negative": lambda a: -a,
    "positive": lambda a: a,
    "square": lambda a: a * a,
    "divide": divide,
    "floor_divide": _quotient,
    "mod": lambda a, b: a - b * _quotient(a, b),
    "power": power,
    "pow": power,
    "float_power": power,
    "sqrt": sqrt,
    "cbrt": lambda x: sign(x) * functions.power(functions.absolute(x), Fraction(1, 3)),
    "hypot": lambda a, b: functions.sqrt(a * a + b * b),
    "abs": functions.absolute,
    "fabs": functions.absolute,
    "sign": sign,
    "maximum": lambda a, b: functions.maximum(a, b),
    "minimum": lambda a, b: functions.minimum(a, b),
    "floor": functions.floor,
    "ceil": lambda x: -functions.floor(-x),
    "trunc": truncated,
    "exp": functions.exp,
    "exp2": lambda x: power(term(2), x),
    "expm1": lambda x: functions.exp(x) - 1,
    "log": log,
    "log1p": lambda x: log(1 + x),
    "log2": lambda x: divide(log(x), log(term(2))),
    "log10": lambda x: divide(log(x), log(term(10))),
    "logaddexp": lambda a, b: functions.log(functions.exp(a) + functions.exp(b)),
    "cosh": lambda x: _cosh(x),
    "sinh": lambda x: _cosh(x, -1),
    "tanh": lambda x: 2 * sigmoid(2 * x) - 1,
    "sin": functions.sin,
    "cos": functions.cos,
    "tan": lambda x: divide(functions.sin(x), functions.cos(x)),
    "atan": functions.atan,
    "asinh": lambda x: log(x + sqrt(x * x + 1)),
    "atanh": lambda x: (log(1 + x) - log(1 - x)) * _HALF,
    "erf": lambda x: 1 - functions.erfc(x),
    "erfc": functions.erfc,
    "ndtr": _normal,
    "expit": sigmoid,
    "log_expit": lambda x: functions.log(sigmoid(x)),
    "softplus": lambda x: functions.log(1 + functions.exp(x)),
    "logit": lambda p: log(p) - log(1 - p),
    "xlogy": xlogy,
    "xlog1py": lambda x, y: xlogy(x, 1 + y),
    "entr": lambda x: -xlogy(x, x) if x != ZERO else ZERO,
    "rel_entr": relative_entropy,
    "kl_div": lambda x, y: relative_entropy(x, y) - x + y,
}


def constant(owner: Any, name: str) -> Term | None:
    """np.pi, math.e and their kin."""
    if getattr(owner, "__name__", "") in ("math", "numpy") and name in ("pi", "e", "tau"):
        return functions.exp(ONE) if name == "e" else functions.pi() * (2 if name == "tau" else 1)
    return None
