"""Functions of numbers, applied entry by entry."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import acb, arb

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import Complex, Real, entrywise, maximum, minimum, number
from mtmk_verify.properties.rigorous.registry import counterpart, register


def _applied(name: str) -> Callable[..., Any]:
    return lambda x: entrywise(lambda entry: entry.apply(name), x)


exp, log, log1p, sqrt, erfc, lgamma = map(_applied, ["exp", "log", "log1p", "sqrt", "erfc", "lgamma"])


def pi() -> Real:
    return Real(arb.pi())


def in_arb(function: Callable[..., arb]) -> Callable[..., Real]:
    """A function of Arb's balls as one of real numbers."""
    return lambda *arguments: Real(function(*(Real.of(x).ball for x in arguments)))


def xlogy(x: Any, y: Any) -> Any:
    if isinstance(x, Real) and x is y and x.ball.contains(0) and abs(x.ball) < 0.1 and not x.is_zero:
        return Real(arb(0, 2 * x.ball.abs_upper().sqrt()))  # |x log x| ≤ √x
    return x if getattr(x, "is_zero", False) else x * log(y)


def relative_entropy(p: Real, q: Real) -> Any:
    return p if p.is_zero and q >= 0 else math.inf if q.is_zero else p * log(p / q)


def choose(n: Any, k: Any) -> Real:
    n, k = Real.of(n), Real.of(k)
    if n >= 0 and n == math.floor(n) and k == math.floor(k):
        if k < 0 or k > n:
            return Real.of(0)
        return Real.of(math.comb(int(n), int(k))) if n < 5000 else Real(arb.bin_uiui(int(n), int(k)))
    if not 0 <= k <= n:
        raise Unsupported("a binomial coefficient is outside 0 ≤ k ≤ n")
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1))


def _integer_log(base: int, x: Any) -> Any:
    """Exact at a power of the base, so that its floor and ceiling are decided."""
    if not isinstance(x, Real):
        return log(x) / log(base)
    nearest = round(float((value := x.ball.log_base(base)).mid())) if x > 0 else 0
    return Real.of(nearest) if x.is_exact and x == Real.of(base) ** nearest else Real(value)


def _close(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return np.asarray(entrywise(lambda x, y: abs(x - y) <= atol + rtol * abs(y), a, b), bool)[()]


def real_part(z: Any) -> Any:
    """That of a real array is the array itself, and not a copy."""
    if isinstance(z, np.ndarray) and not any(isinstance(entry, Complex) for entry in z.flat):
        return z
    return entrywise(lambda entry: entry.real, z)


def _sign(x: Any) -> Real:
    return Real.of((x > 0) - (x < 0))


_IN_ARB = """
    exp expm1 log1p sqrt sin cos tan sinh cosh tanh erf erfc erfinv erfcinv gamma lgamma digamma
    asin acos atan asinh acosh atanh arcsin arccos arctan arcsinh arccosh arctanh
"""
_ENTRYWISE: dict[str, Callable[..., Any]] = {
    name: _applied(name.replace("arc", "a")) for name in _IN_ARB.split()
} | {
    "cbrt": lambda x: abs(x) ** (1 / Real.of(3)) * _sign(x),
    "log2": functools.partial(_integer_log, 2),
    "log10": functools.partial(_integer_log, 10),
    "exp2": lambda x: 2**x,
    "sinc": _applied("sinc_pi"),
    "atan2": in_arb(arb.atan2),
    "arctan2": in_arb(arb.atan2),
    "hypot": lambda *sides: sqrt(sum(side**2 for side in sides)),
    "logaddexp": lambda x, y: maximum(x, y) + log1p(exp(-abs(x - y))),
    "maximum": maximum,
    "minimum": minimum,
    "fmax": maximum,
    "fmin": minimum,
    "fabs": abs,
    "sign": _sign,
    "copysign": lambda x, y: abs(x) * (1 if y >= 0 else -1),
    "heaviside": lambda x, middle: middle if x == 0 else Real.of(x > 0),
    "rint": round,
    "divide": operator.truediv,
    "reciprocal": lambda x: 1 / x,
    "pow": operator.pow,
    "float_power": operator.pow,
    "radians": lambda x: x * pi() / 180,
    "deg2rad": lambda x: x * pi() / 180,
    "degrees": lambda x: x * 180 / pi(),
    "angle": lambda z: Real(Complex.of(z).value.arg()),
    "isfinite": lambda x: not isinstance(x, float),
    "isinf": lambda x: isinstance(x, float),
    "isnan": lambda x: False,
    "expit": lambda x: 1 / (1 + exp(-x)),
    "logit": lambda p: log(p / (1 - p)),
    "log_expit": lambda x: -log1p(exp(-x)),
    "softplus": lambda x: log1p(exp(x)),
    "xlogy": xlogy,
    "xlog1py": lambda x, y: xlogy(x, 1 + y),
    "entr": lambda p: -xlogy(p, p),
    "rel_entr": relative_entropy,
    "kl_div": lambda p, q: relative_entropy(p, q) - p + q,
    "huber": lambda delta, r: r * r / 2 if abs(r) <= delta else delta * (abs(r) - delta / 2),
    "ndtr": lambda x: erfc(-x / sqrt(2)) / 2,
    "log_ndtr": lambda x: log(erfc(-x / sqrt(2)) / 2),
    "ndtri": lambda p: -sqrt(2) * (2 * p).apply("erfcinv"),
    "erfcx": lambda x: exp(x * x) * erfc(x),
    "gammaln": lgamma,
    "beta": lambda a, b: exp(lgamma(a) + lgamma(b) - lgamma(a + b)),
    "betaln": lambda a, b: lgamma(a) + lgamma(b) - lgamma(a + b),
    "binom": choose,
    "polygamma": lambda n, x: Real(acb(x.ball).polygamma(n.ball).real),
    "zeta": in_arb(arb.zeta),
    "exp1": in_arb(lambda x: x.expint(1)),
    "gammainc": in_arb(lambda a, x: x.gamma_lower(a, regularized=1)),
    "gammaincc": in_arb(lambda a, x: x.gamma_upper(a, regularized=1)),
    "betainc": in_arb(lambda a, b, x: x.beta_lower(a, b, regularized=1)),
    "i0": in_arb(lambda x: x.bessel_i(0)),
    "i1": in_arb(lambda x: x.bessel_i(1)),
    "j0": in_arb(lambda x: x.bessel_j(0)),
    "iv": in_arb(lambda order, x: x.bessel_i(order)),
    "jv": in_arb(lambda order, x: x.bessel_j(order)),
    "kv": in_arb(lambda order, x: x.bessel_k(order)),
    "lambertw": lambda x: Complex(Complex.of(x).value.lambertw()),
}
for _name, _function in _ENTRYWISE.items():
    register("math numpy scipy.special", _name, functools.partial(entrywise, _function))
for _name in "exp", "log", "sqrt", "sin", "cos":
    register("cmath", _name, lambda z, name=_name: Complex.of(z).apply(name))

register("numpy", "log", log)
register("math", "log", lambda x, base=None: log(x) if base is None else _logarithm(x, base))
register("math", "floor ceil trunc prod")
register("math", "fsum", lambda terms: sum(terms, Real.of(0)))
register("math", "dist", lambda x, y: sqrt(sum((a - b) ** 2 for a, b in zip(x, y, strict=True))))
register("numpy", "isclose", _close)
register("numpy", "allclose", lambda *args, **kwargs: bool(np.all(_close(*args, **kwargs))))
register("numpy", "round around", lambda x, decimals=0: entrywise(lambda entry: round(entry, decimals), x))
register("numpy", "real", real_part)
register("numpy", "imag", lambda z: entrywise(lambda entry: entry.imag, z))
register("numpy", "isscalar", lambda x: isinstance(x, Real | Complex) or np.isscalar(x))
register("builtins", "complex", lambda real=0, imag=0: Complex.of(real) + Complex.of(imag) * 1j)
register("builtins", "isinstance", lambda x, kind: isinstance(0.0 if isinstance(x, Real) else x, kind))


def _logarithm(x: Any, base: Any) -> Any:
    return _integer_log(base, number(x)) if isinstance(base, int) and base > 1 else log(x) / log(base)


@counterpart("builtins", "float")
@counterpart("numpy", "float64")
def _float(x: Any = 0) -> Any:
    return entrywise(number, float(x) if isinstance(x, str) else x)


@counterpart("math", "isclose")
def _symmetrically_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0) -> bool:
    a, b = number(a), number(b)
    return abs(a - b) <= maximum(rel_tol * maximum(abs(a), abs(b)), number(abs_tol))


@counterpart("scipy.special", "comb")
def _combinations(N: Any, k: Any, *, exact: bool = False) -> Any:
    return int(choose(N, k)) if exact and N < 5000 else math.comb(N, k) if exact else entrywise(choose, N, k)


@counterpart("scipy.special", "factorial")
def _factorial(n: Any, exact: bool = False) -> Any:
    if exact:
        return np.frompyfunc(math.factorial, 1, 1)(n)
    return entrywise(lambda x: (x + 1).apply("gamma") if x >= 0 else 0 * x, n)


@counterpart("numpy", "nan_to_num")
def _finite(x: Any, **_: Any) -> Any:
    if np.any(entrywise(lambda entry: isinstance(entry, float), x)):
        raise Unsupported("it replaces an infinity")
    return entrywise(number, x)
