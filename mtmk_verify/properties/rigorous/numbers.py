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
from flint import acb, arb, ctx, fmpq

from mtmk_verify.properties.interpreter import Unsupported

MAX_BITS = 12_000  # a longer rational becomes a ball
ROUNDING_BITS = 50  # at this precision every step rounds, a little more coarsely than floats do
UNDERFLOW = arb(0, 2.0**-1022)
Number = int | float | Fraction | Decimal | np.integer | np.floating | np.bool_


class Undecided(Unsupported):
    """The balls are too wide; more precision may help."""


def is_short(x: float) -> bool:
    """Whether `x` has so few digits or bits that it is unlikely to be rounded, as 0.1 and 3/1024."""
    return _few_bits(x) or float(f"{x:.9g}") == x


def _few_bits(x: float) -> bool:
    return (math.frexp(x)[0] * 2**32).is_integer()


class Scalar:
    """What stands for a float or a complex number in a rigorous run."""

    __slots__ = ("value",)
    value: Any

    def apply(self, name: str) -> Any:
        """The function that Arb knows by this name."""
        raise NotImplementedError

    def approximate(self) -> Any:
        raise Unsupported("a range of numbers is needed as a float")

    def __float__(self) -> float:
        raise Unsupported("it works in floats only")

    def __format__(self, spec: str) -> str:
        return format(self.approximate(), spec)

    def __pos__(self) -> Any:
        return self

    def __copy__(self, memo: Any = None) -> Any:
        return self

    __deepcopy__ = __copy__


def _binary(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Real", other: Any) -> Any:
        if not isinstance(other, Real):
            if not isinstance(other, Number):
                return NotImplemented
            if isinstance(other, float | np.floating) and not is_short(float(other)):
                raise Unsupported(f"the float {other} entered the calculation")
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
    if a.ball.contains(0) and b > 0:
        return a if a.is_zero else Real(arb(0, (a.ball.abs_upper() ** b.ball).abs_upper()))
    return Real(a.ball**b.ball)


class Real(Scalar):
    __slots__ = ()

    def __init__(self, value: fmpq | arb) -> None:
        if ctx.prec == ROUNDING_BITS:
            value = +arb(value)
            value = value if value.is_exact() else value + UNDERFLOW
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
                raise Unsupported(f"{x} is not a real number")
            x = x if _few_bits(x) else Decimal(repr(x))
        elif not isinstance(x, Fraction | Decimal):
            raise TypeError(f"{x!r} is not a real number")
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

    def approximate(self) -> float:
        if self.is_exact and self.value.height_bits() < 1000:
            return int(self.value.p) / int(self.value.q)
        with ctx.workprec(128):
            return float(self.ball.mid())

    @ctx.workprec(128)
    def __repr__(self) -> str:
        return str(self.value) if self.is_exact and self.value.height_bits() < 64 else self.ball.str(20)

    def apply(self, name: str) -> "Real":
        if name in ("acos", "asin", "acosh") and abs(self.ball).contains(1) and not self.is_exact:
            if name == "acosh":  # as for a square root, a ball may reach past the end of the domain
                return (self + (self * self - 1).sqrt()).apply("log")
            sides = self.ball, (1 - self * self).sqrt().ball
            if name == "acos" and self.ball < 0:
                return Real(arb.pi()) - (-self).apply(name)
            return Real(arb.atan2(*(sides if name == "asin" else sides[::-1])))
        return self.sqrt() if name == "sqrt" else Real(getattr(self.ball, name)())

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

    def __divmod__(self, other: Any) -> tuple["Real", "Real"]:
        return self // other, self % other

    def fraction(self) -> Fraction:
        if not self.is_exact:
            raise Unsupported(f"the irrational number {self:.6g} is needed exactly")
        return Fraction(int(self.value.p), int(self.value.q))

    def _sympy_(self) -> Any:
        import sympy

        return sympy.Rational(*self.fraction().as_integer_ratio())

    def conjugate(self) -> "Real":
        return self

    real = property(conjugate)
    imag = property(lambda self: Real.of(0))

    def sqrt(self) -> "Real":
        x = self.value
        if x < 0:
            raise ValueError("square root of a negative number")
        if self.is_exact and x.p.is_square() and x.q.is_square():
            return Real(fmpq(x.p.isqrt(), x.q.isqrt()))
        return Real(self.ball.nonnegative_part().sqrt())

    def maximum(self, other: Any) -> Any:
        """The larger of the two, even where they are too close to compare."""
        try:
            return self if self >= other else other
        except Undecided:
            return Real(self.ball.max(other.ball)) if isinstance(other, Real) else other.maximum(self)


def _complex_arithmetic(function: Callable[[Any, Any, Any], Any]) -> Any:
    def forward(self: "Complex", other: Any, reflected: bool = False) -> Any:
        if not isinstance(other, Real | Complex | Number | complex):
            return NotImplemented
        other = other if isinstance(other, Complex) else Complex.of(other)
        kind = type(other) if type(self) is Complex else type(self)
        return function(kind, other, self) if reflected else function(kind, self, other)

    return forward, lambda self, other: forward(self, other, True)


class Complex(Scalar):
    __slots__ = ()

    def __init__(self, value: acb) -> None:
        if not value.is_finite():
            raise Undecided("a value is undefined, or too near a point where it is")
        self.value = value

    @staticmethod
    def of(x: Any) -> "Complex":
        return x if isinstance(x, Complex) else Complex(acb(Real.of(x.real).ball, Real.of(x.imag).ball))

    ball = property(lambda self: self.value)
    real = property(lambda self: Real(self.value.real))
    imag = property(lambda self: Real(self.value.imag))
    is_zero = property(lambda self: self.value.is_zero())
    is_exact = False

    def approximate(self) -> complex:
        return complex(self.value.mid())

    def apply(self, name: str) -> "Complex":
        if name.startswith("a"):  # libraries take different sides of the cuts
            raise Unsupported(f"{name} is not available for complex numbers")
        return Complex(getattr(self.value, name)())

    def power(self, exponent: "Complex") -> "Complex":
        return Complex(self.value**exponent.value)

    def conjugate(self) -> "Complex":
        return Complex(self.value.conjugate())

    def widened(self, radius: Real) -> "Complex":
        return Complex(acb(self.real.widened(radius).ball, self.imag.widened(radius).ball))

    __add__, __radd__ = _complex_arithmetic(lambda kind, a, b: kind(a.value + b.value))
    __sub__, __rsub__ = _complex_arithmetic(lambda kind, a, b: kind(a.value - b.value))
    __mul__, __rmul__ = _complex_arithmetic(lambda kind, a, b: kind(a.value * b.value))
    __truediv__, __rtruediv__ = _complex_arithmetic(lambda kind, a, b: kind(a.value / b.value))
    __pow__, __rpow__ = _complex_arithmetic(lambda kind, a, b: kind(a.value).power(b))
    __eq__, _ = _complex_arithmetic(lambda _, a, b: a.real == b.real and a.imag == b.imag)

    def __neg__(self) -> "Complex":
        return type(self)(-self.value)

    def __abs__(self) -> Any:
        return Real(abs(self.value))

    def __bool__(self) -> bool:
        return self != 0


def number(x: Any) -> Any:
    """Any number as a `Scalar`. An infinity stays as it is, since it can still be compared."""
    if isinstance(x, Scalar) or (isinstance(x, float) and math.isinf(x)):
        return x
    return Complex.of(x) if isinstance(x, complex | np.complexfloating) else Real.of(x)


def maximum(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):  # an infinity
        return max(a, b)
    return a.maximum(b)


def minimum(a: Any, b: Any) -> Any:
    return -maximum(-a, -b)


def entrywise(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function` of the entries of broadcast numbers or arrays, each read as a `Scalar`."""
    if all(isinstance(argument, Scalar) for argument in arguments):
        return function(*arguments)
    each = np.frompyfunc(lambda *entries: function(*map(number, entries)), len(arguments), 1)
    return each(*(np.asarray(argument, dtype=object) for argument in arguments))


def numbers(x: Any) -> Any:
    """A number as a `Scalar`, or a new array of them."""
    return entrywise(lambda entry: entry, x)


def holds_scalars(x: Any) -> bool:
    """Whether `x` stands for a float, or for an array of them."""
    if isinstance(x, np.ndarray):
        return x.dtype == object and (not x.size or any(isinstance(entry, Scalar) for entry in x.flat))
    return isinstance(x, Scalar)
