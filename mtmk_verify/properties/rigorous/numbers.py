"""Rigorous real numbers: exact rationals for as long as possible, then Arb balls.

An operation gives an enclosure of the true value or raises. A comparison is decided or raises.
"""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

MAX_BITS = 40_000  # a longer rational becomes a ball
Number = int | float | Fraction | Decimal | np.integer | np.floating | np.bool_


class Unconfirmable(BaseException):
    """Rigorous arithmetic cannot go on. Not an `Exception`, so that no claim catches it by accident."""


class Undecided(Unconfirmable):
    """The balls are too wide; more precision may help."""


def few_bits(x: float) -> bool:
    return (math.frexp(x)[0] * 2**32).is_integer()


def is_short(x: float) -> bool:
    """Whether `x` looks written or exactly computed, as 0.1 and 3/1024 do, rather than rounded."""
    return few_bits(x) or float(f"{x:.9g}") == x


def _binary(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Real", other: Any) -> Any:
        if not isinstance(other, Real):
            if not isinstance(other, Number):
                return NotImplemented
            if isinstance(other, float | np.floating) and not is_short(float(other)):
                raise Unconfirmable(f"the float {other} entered the calculation")
            other = Real.of(other)
        return function(other, self) if reflected else function(self, other)

    return method


def _arithmetic(function: Callable[[Any, Any], Any]) -> Any:
    return _binary(function), _binary(function, reflected=True)


def _comparison(test: Callable[[Any, Any], bool], opposite: Callable[[Any, Any], bool]) -> Any:
    @_binary
    def finite(a: "Real", b: "Real") -> bool:
        gap = fmpq(0) if a is b else a.value - b.value
        if (answer := test(gap, 0)) or opposite(gap, 0):
            return answer
        raise Undecided(f"two numbers near {a:.6g} are too close to compare")

    return lambda a, b: test(0, b) if isinstance(b, float) and math.isinf(b) else finite(a, b)


def _divide(a: "Real", b: "Real") -> "Real":
    if b.is_zero:
        raise ZeroDivisionError("division by zero")
    return Real(fmpq(0) if a.is_zero and b != 0 else a.value / b.value)


def _power(a: "Real", b: "Real") -> "Real":
    if isinstance(b.value, fmpq) and b.value.q == 1:
        k = int(b.value.p)
        if k < 0:
            return 1 / _power(a, -b)
        small = isinstance(a.value, fmpq) and a.value.height_bits() * k <= MAX_BITS
        if small or not (a.is_zero or a.ball.contains(0)):
            return Real((a.value if small else a.ball) ** k)
        return Real(arb(0, (a.ball.abs_upper() ** k).upper()))  # Arb has no power of a ball around zero
    if b.is_exact and b.value.q == 2:
        return _power(a.sqrt(), 2 * b)
    if b.is_exact and a.is_exact and b.value.q < 64 and a > 0:
        root = fmpq(a.value.p.root(k := int(b.value.q)), a.value.q.root(k))
        if root**k == a.value:
            return _power(Real(root), k * b)
    return a if a.is_zero and b > 0 else Real(a.ball**b.ball)


class Real:
    __slots__ = ("value",)
    value: Any  # fmpq or arb

    def __init__(self, value: fmpq | arb) -> None:
        if isinstance(value, fmpq):
            value = value if value.height_bits() <= MAX_BITS else arb(value)
        elif not value.is_finite():
            raise Undecided("a value is undefined, or too near a point where it is")
        elif value.is_exact() and (value.is_zero() or abs(value.man_exp()[1]) < MAX_BITS // 2):
            value = value.fmpq()
        self.value = value

    @staticmethod
    def of(x: Any) -> "Real":
        """`x` exactly. A float is the decimal it prints as (0.1 is 1/10), unless it is a short dyadic."""
        if isinstance(x, Real):
            return x
        if isinstance(x, int | np.integer | np.bool_):
            return Real(fmpq(int(x)))
        if isinstance(x, float | np.floating):
            if not math.isfinite(x := float(x)):
                raise Unconfirmable(f"{x} is not a real number")
            x = x if few_bits(x) else Decimal(repr(x))
        return Real(fmpq(*x.as_integer_ratio()))

    @property
    def ball(self) -> arb:
        return arb(self.value)

    @property
    def is_exact(self) -> bool:
        return isinstance(self.value, fmpq)

    @property
    def is_zero(self) -> bool:
        return self.is_exact and self.value == 0

    def widened(self, radius: "Real") -> "Real":
        return self if radius.is_zero else Real(self.ball + arb(0, radius.ball.abs_upper()))

    @ctx.workprec(128)
    def approximate(self) -> float:
        return float(self.ball.mid())

    @ctx.workprec(128)
    def __repr__(self) -> str:
        return str(self.value) if self.is_exact and self.value.height_bits() < 64 else self.ball.str(20)

    def __format__(self, spec: str) -> str:
        return format(self.approximate(), spec)

    __add__, __radd__ = _arithmetic(lambda a, b: Real(a.value + b.value))
    __sub__, __rsub__ = _arithmetic(lambda a, b: Real(fmpq(0) if a is b else a.value - b.value))
    __mul__, __rmul__ = _arithmetic(lambda a, b: Real(a.value * b.value))
    __truediv__, __rtruediv__ = _arithmetic(_divide)
    __floordiv__, __rfloordiv__ = _arithmetic(lambda a, b: Real.of(math.floor(a / b)))
    __mod__, __rmod__ = _arithmetic(lambda a, b: a - b * (a // b))
    __pow__, __rpow__ = _arithmetic(_power)
    __lt__ = _comparison(operator.lt, operator.ge)
    __le__ = _comparison(operator.le, operator.gt)
    __gt__ = _comparison(operator.gt, operator.le)
    __ge__ = _comparison(operator.ge, operator.lt)
    __eq__ = _comparison(operator.eq, operator.ne)
    __ne__ = _comparison(operator.ne, operator.eq)

    def __hash__(self) -> int:
        return hash(self.fraction())

    def __neg__(self) -> "Real":
        return Real(-self.value)

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> "Real":
        return Real(abs(self.value))

    def __bool__(self) -> bool:
        return self != 0

    def __floor__(self) -> int:
        floor = self.value.floor() if self.is_exact else self.value.floor().unique_fmpz()
        if floor is None:
            raise Undecided("a number is too close to an integer to round")
        return int(floor)

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return math.floor(self) if self >= 0 else math.ceil(self)

    __trunc__ = __int__

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None:
            return round(self * Fraction(10) ** digits) / Real.of(Fraction(10) ** digits)
        return round(self.fraction()) if self.is_exact else math.floor(self + 0.5)

    def __float__(self) -> float:
        raise Unconfirmable("it calls a routine that works in floats only")

    def fraction(self) -> Fraction:
        if not self.is_exact:
            raise Unconfirmable(f"the irrational number {self:.6g} is needed exactly")
        return Fraction(int(self.value.p), int(self.value.q))

    def _sympy_(self) -> Any:
        import sympy

        return sympy.Rational(*self.fraction().as_integer_ratio())

    def conjugate(self) -> "Real":
        return self

    real = property(conjugate)

    def sqrt(self) -> "Real":
        x = self.value
        if x < 0:
            raise ValueError("square root of a negative number")
        if self.is_exact and x.p.is_square() and x.q.is_square():
            return Real(fmpq(x.p.isqrt(), x.q.isqrt()))
        return Real(self.ball.nonnegative_part().sqrt())

    def maximum(self, other: "Real") -> "Real":
        """The larger of the two, even where they are too close to compare."""
        try:
            return self if self >= other else other
        except Undecided:
            return Real(self.ball.max(other.ball))

    def minimum(self, other: "Real") -> "Real":
        return -(-self).maximum(-other)


def entrywise(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function` of the entries of broadcast numbers or arrays, each read as a `Real`."""
    each = np.frompyfunc(lambda *entries: function(*map(Real.of, entries)), len(arguments), 1)
    return each(*(np.asarray(argument, dtype=object) for argument in arguments))


def reals(x: Any) -> Any:
    """A number as a `Real`, or an array as an array of them."""
    return entrywise(lambda entry: entry, x)
