"""scipy.integrate.quad, as an enclosure of the true integral.

Arb integrates wherever the integrand extends to complex numbers. Far tails and singular ends are bounded by
interval arithmetic. As for floats, the line ends at 2^1024, and a singular end of the range is
approached to 2^−1024 of its length: the integrand must be seen to have died out by then.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from flint import acb, arb, ctx
from mpmath import iv, mp

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import (
    ROUNDING_BITS,
    Complex,
    Number,
    Real,
    Scalar,
    Undecided,
    number,
)
from mtmk_verify.properties.rigorous.registry import counterpart

BITS = 50  # of accuracy
EVALUATIONS = 20_000  # of the integrand, in all
OCTAVES = 1024


def _undecided(*_: Any) -> Any:
    raise Undecided("the integrand branches inside a piece of its range")


def _order(test: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: test(self.real, other if isinstance(other, float) else number(other).real)


class Analytic(Complex):
    """The variable of integration, in a box of the plane. What is not analytic on the box is undecided."""

    __slots__ = ()
    __lt__, __le__, __gt__, __ge__ = map(_order, (operator.lt, operator.le, operator.gt, operator.ge))

    def apply(self, name: str) -> "Analytic":
        if name in ("sqrt", "log", "log1p"):
            z = self.value + (name == "log1p")
            return Analytic(z.sqrt(analytic=True) if name == "sqrt" else z.log(analytic=True))
        if name not in ("exp", "expm1", "sin", "cos", "sinh", "cosh", "tanh", "erf", "erfc", "sinc_pi"):
            raise Unsupported(f"{name} is not available in an integrand")
        return Analytic(getattr(self.value, name)())

    def power(self, exponent: Complex) -> "Analytic":
        whole = exponent.value.is_exact() and exponent.value.unique_fmpz()
        return Analytic(self.value**whole if whole else self.value.pow(exponent.value, analytic=True))

    def maximum(self, other: Any) -> Any:
        return self if self >= other else other

    def __abs__(self) -> "Analytic":
        return self if self >= 0 else -self  # type: ignore[return-value]

    def conjugate(self) -> "Analytic":
        raise Unsupported("an integrand must be real throughout")


def _interval(x: Any) -> Any:
    if isinstance(x, Span):
        return x.value
    ball = Real.of(x).ball
    return iv.mpf([mp.ldexp(*map(int, end.man_exp())) for end in (ball.lower(), ball.upper())])


def _span_arithmetic(function: Callable[[Any, Any], Any]) -> Any:
    def forward(a: Any, b: Any) -> Any:
        known = all(isinstance(x, Span | Real | Number) for x in (a, b))
        return Span(function(_interval(a), _interval(b))) if known else NotImplemented

    return forward, lambda a, b: forward(b, a)


def _span_order(test: Callable[[Any, Any], Any]) -> Any:
    def method(self: "Span", other: Any) -> bool:
        answer = test(self.value, other if isinstance(other, float) else _interval(other))
        return _undecided() if answer is None else answer

    return method


class Span(Scalar):
    """The variable of integration on a long interval. A ball would lose its lower end."""

    __slots__ = ()

    def __init__(self, value: Any) -> None:
        self.value = value if isinstance(value, iv.mpf) else _undecided()

    __add__, __radd__ = _span_arithmetic(operator.add)
    __sub__, __rsub__ = _span_arithmetic(operator.sub)
    __mul__, __rmul__ = _span_arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _span_arithmetic(operator.truediv)
    __pow__, __rpow__ = _span_arithmetic(operator.pow)
    __lt__, __le__, __gt__, __ge__ = map(_span_order, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__ = __bool__ = _undecided

    def __neg__(self) -> "Span":
        return Span(-self.value)

    def __abs__(self) -> "Span":
        return Span(abs(self.value))

    def maximum(self, other: Any) -> "Span":
        x, y = self.value, _interval(other)
        return Span(iv.mpf([max(x.a, y.a), max(x.b, y.b)]))

    def apply(self, name: str) -> "Span":
        x = self.value
        if name in ("sin", "cos", "tanh", "erf", "sinc_pi"):
            return Span(iv.mpf([-1, 1]))
        if name == "erfc":
            return Span(iv.mpf([0, iv.exp(-(x.a**2)).b if x.a > 0 else 2]))
        if name in ("cosh", "sinh"):
            return Span((iv.exp(x) + iv.exp(-x) * (1 if name == "cosh" else -1)) / 2)
        if name in ("sqrt", "log", "log1p") and (x := x + (name == "log1p")).a < 0:
            _undecided()
        if name.startswith("exp") and abs(x).b > iv.mpf(2) ** (4 * OCTAVES):
            _undecided()
        return Span(iv.exp(x) - 1 if name == "expm1" else getattr(iv, name.removesuffix("1p"))(x))


class _Integral:
    def __init__(self, integrand: Callable[[Any], Any]) -> None:
        self.integrand, self.left = integrand, EVALUATIONS
        self.failure: BaseException | None = None

    def at(self, x: Any) -> Any:
        self.left -= 1
        if self.left < 0:
            raise Unsupported("the integral needs too many evaluations")
        return number(self.integrand(x))

    def between(self, a: Real, b: Real, tolerance: arb) -> Real:
        def box(z: acb, analytic: bool) -> acb:
            try:
                return (
                    acb("nan")
                    if self.failure
                    else Complex.of(self.at(Analytic(z) if analytic else Real(z.real))).value
                )
            except (Undecided, ZeroDivisionError):
                return acb("nan")
            except BaseException as error:  # Arb cannot pass it on
                self.failure = error
                return acb(0)

        value = acb.integral(box, a.ball, b.ball, 2.0**-BITS, tolerance, eval_limit=EVALUATIONS // 4)
        if self.failure:
            raise self.failure
        return Real(value.real)

    def bound(self, a: Real, b: Real) -> arb:
        """At least the integral of the absolute value from a to b, or infinity."""
        try:
            ends = _interval(a), _interval(b)
            piece = Span(iv.mpf([min(ends[0].a, ends[1].a), max(ends[0].b, ends[1].b)]))
            top = (abs(_interval(self.at(piece))) * _interval(abs(b - a))).b
        except (Undecided, ZeroDivisionError):
            return arb("inf")
        return arb("inf") if top == iv.inf else arb(mp.mpf(top))

    def outwards(self, point: Callable[[int], Real], first: int, last: int, tolerance: arb) -> Real:
        """The integral from point(first) to point(last), where each step doubles or halves a distance."""
        a, b = point(first), point(last)
        if (bound := self.bound(a, b)) < tolerance:
            return Real(arb(0, bound))
        if last - first > 1:
            middle = first + (last - first + 3) // 4
            return self.outwards(point, first, middle, tolerance) + self.outwards(
                point, middle, last, tolerance
            )
        if last == OCTAVES:
            raise Unsupported("the integrand does not die out at an end of its range")
        return self.between(a, b, tolerance)

    def to_end(self, start: Real, end: Any, tolerance: arb) -> Real:
        if isinstance(end, float):
            sign = 1 if end > 0 else -1
            return self.outwards(lambda k: start + sign * (2**k - 1), 0, OCTAVES, tolerance)
        try:
            Real.of(self.at(end))
            return self.between(start, end, tolerance)
        except (Undecided, ZeroDivisionError, ValueError):  # it is singular there
            return self.outwards(lambda k: end + (start - end) / 2**k, 0, OCTAVES, tolerance)


@counterpart("scipy.integrate", "quad")
def _quad(
    func: Any, a: Any, b: Any, args: Any = (), *, points: Sequence[Any] | None = None, **accuracy: Any
) -> Any:
    if accuracy.keys() - {"epsabs", "epsrel", "limit"}:
        raise Unsupported("quad is available without weights only")
    if ctx.prec == ROUNDING_BITS:
        raise Undecided("the error of quad is not that of rounding")
    extra = args if isinstance(args, tuple) else (args,)
    integral, ends = _Integral(lambda x: func(x, *extra)), (number(a), number(b))
    finite = [end for end in ends if not isinstance(end, float)]
    middle = sum(finite, Real.of(0)) / max(len(finite), 1)
    if len(finite) == 1:
        middle += 1 if math.inf in ends else -1
    with ctx.workprec(min(ctx.prec, 2 * BITS + 28)):
        tolerance = arb(2) ** -BITS
        value = integral.to_end(middle, ends[1], tolerance) - integral.to_end(middle, ends[0], tolerance)
    return value, Real(value.ball.rad())
