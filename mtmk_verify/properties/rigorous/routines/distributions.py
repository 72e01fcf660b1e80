"""Densities, tails and quantiles of scipy.stats."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.rigorous.numbers import Real, Undecided, entrywise
from mtmk_verify.properties.rigorous.registry import original, register
from mtmk_verify.properties.rigorous.routines.elementary import (
    choose,
    erfc,
    exp,
    in_arb,
    lgamma,
    log,
    pi,
    sqrt,
)

NEGLIGIBLE = 2.0**-200  # of a sum of masses
EXACT_TERMS = 300  # a tail with no more terms is summed whole, so that a rational one stays exact
MOST_TERMS = 10**5
HALVINGS = 150  # of the interval around a quantile
METHODS = "pdf", "pmf", "logpdf", "logpmf", "cdf", "sf", "logcdf", "logsf", "ppf", "isf"
Formula = Callable[..., Any]
_lower_gamma = in_arb(lambda x, a: x.gamma_lower(a, regularized=1))
_upper_gamma = in_arb(lambda x, a: x.gamma_upper(a, regularized=1))
_lower_beta = in_arb(lambda x, a, b: x.beta_lower(a, b, regularized=1))


@dataclass(frozen=True)
class Law:
    """In standard form. Each formula takes the point and then the shape parameters."""

    shapes: str
    density: Formula
    sf: Formula | None = None  # None: it is discrete and log-concave, so its tails are summed
    cdf: Formula | None = None  # None: it is symmetric
    support: Formula = lambda *_: (-math.inf, math.inf)

    def tail(self, upper: bool, x: Any, *shapes: Any) -> Any:
        low, high = self.support(*shapes)
        if x < low or x >= high:
            return Real.of((x < low) == upper)
        if self.sf:
            return (
                self.sf(x, *shapes) if upper else self.cdf(x, *shapes) if self.cdf else self.sf(-x, *shapes)
            )
        k = math.floor(x)
        rising = self.mass(Real.of(k + 1), *shapes).ball.mid() > self.mass(Real.of(k), *shapes).ball.mid()
        far = self._falling_sum(k, -1, low, shapes) if rising else self._falling_sum(k + 1, 1, high, shapes)
        return 1 - far if rising == upper else far

    def _falling_sum(self, k: int, step: int, end: Any, shapes: Any) -> Real:
        total, previous = Real.of(0), None
        for j in range(k, k + step * MOST_TERMS, step):
            total += (term := self.mass(Real.of(j), *shapes))
            if j == end or term.is_zero:
                return total
            small = abs(end - k) > EXACT_TERMS if isinstance(end, int | Real) else True
            if small and previous and term.ball < total.ball * NEGLIGIBLE and term.ball < previous.ball:
                return total.widened(term * term / (previous - term))  # the rest falls at least as fast
            previous = term
        raise Unsupported("a tail has too many terms")

    def mass(self, x: Any, *shapes: Any) -> Any:
        low, high = self.support(*shapes)
        outside = x < low or x > high or (not self.sf and x != math.floor(x))
        return Real.of(0) if outside else self.density(x, *shapes)

    def quantile(self, upper: bool, guess: float, q: Real, *shapes: Any) -> Real:
        def before(x: Real) -> bool:
            return self.tail(upper, x, *shapes) > q if upper else self.tail(upper, x, *shapes) < q

        reach = 1e-6 * (abs(guess) or 1) if self.sf else 0
        low, high = Real.of(guess - (reach or 1)), Real.of(guess + reach)
        if not before(low) or before(high):
            raise Unsupported("a quantile is not where floats put it")
        try:
            for _ in range(HALVINGS if self.sf else 0):
                middle = (low + high) / 2
                low, high = (middle, high) if before(middle) else (low, middle)
        except Undecided:
            pass
        return high.widened(high - low) if self.sf else high


def _gamma_density(x: Any, a: Any) -> Any:
    return x ** (a - 1) * exp(-x - lgamma(a))


def _student_sf(x: Any, df: Any) -> Any:
    half = _lower_beta(df / (df + x * x), df / 2, 1 / Real.of(2)) / 2
    return half if x >= 0 else 1 - half


def _from_zero(*_: Any) -> tuple[int, float]:
    return 0, math.inf


LAWS = {
    "norm": Law("", lambda x: exp(-(x**2) / 2) / sqrt(2 * pi()), lambda x: erfc(x / sqrt(2)) / 2),
    "laplace": Law("", lambda x: exp(-abs(x)) / 2, lambda x: exp(-x) / 2 if x >= 0 else 1 - exp(x) / 2),
    "logistic": Law("", lambda x: 1 / (2 + exp(x) + exp(-x)), lambda x: 1 / (1 + exp(x))),
    "cauchy": Law("", lambda x: 1 / (pi() * (1 + x**2)), lambda x: (pi() / 2 - x.apply("atan")) / pi()),
    "t": Law(
        "df",
        lambda x, df: (
            exp(lgamma((df + 1) / 2) - lgamma(df / 2) - log(1 + x**2 / df) * (df + 1) / 2) / sqrt(df * pi())
        ),
        _student_sf,
    ),
    "uniform": Law("", lambda x: Real.of(1), lambda x: 1 - x, lambda x: x, lambda: (0, 1)),
    "expon": Law("", lambda x: exp(-x), lambda x: exp(-x), lambda x: -(-x).apply("expm1"), _from_zero),
    "gamma": Law("a", _gamma_density, _upper_gamma, _lower_gamma, _from_zero),
    "chi2": Law(
        "df",
        lambda x, df: _gamma_density(x / 2, df / 2) / 2,
        lambda x, df: _upper_gamma(x / 2, df / 2),
        lambda x, df: _lower_gamma(x / 2, df / 2),
        _from_zero,
    ),
    "beta": Law(
        "a b",
        lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) * exp(lgamma(a + b) - lgamma(a) - lgamma(b)),
        lambda x, a, b: _lower_beta(1 - x, b, a),
        _lower_beta,
        lambda a, b: (0, 1),
    ),
    "bernoulli": Law("p", lambda k, p: p if k else 1 - p, support=lambda p: (0, 1)),
    "binom": Law(
        "n p", lambda k, n, p: choose(n, k) * p**k * (1 - p) ** (n - k), support=lambda n, p: (0, n)
    ),
    "poisson": Law("mu", lambda k, mu: mu**k * exp(-mu - lgamma(k + 1)), support=_from_zero),
    "hypergeom": Law(
        "M n N",
        lambda k, M, n, N: choose(n, k) * choose(M - n, N - k) / choose(M, N),
        support=lambda M, n, N: (max(N - M + n, 0), min(n, N)),
    ),
}


def _evaluate(name: str, method: str, x: Any, /, *args: Any, **kwargs: Any) -> Any:
    law = LAWS[name]
    given = {"loc": 0, "scale": 1} | dict(zip([*law.shapes.split(), "loc", "scale"], args)) | kwargs
    parameters = [given.pop(key) for key in ["loc", "scale", *law.shapes.split()]]
    if given:
        raise TypeError(f"the keyword {next(iter(given))} is not available")

    def at(x: Any, loc: Real, scale: Real, *shapes: Real) -> Any:
        if method in ("ppf", "isf"):
            guess = original(f"scipy.stats:{name}.{method}")(*(each.approximate() for each in (x, *shapes)))
            return loc + scale * law.quantile(method == "isf", float(guess), x, *shapes)
        x = x if isinstance(x, float) else (x - loc) / scale
        if name == "hypergeom" and x != math.floor(x):
            raise Unsupported("hypergeom is available at integers only")
        if method.endswith(("pdf", "pmf")):
            value = law.mass(x, *shapes) / scale
        else:
            value = law.tail(method.endswith("sf"), x, *shapes)
        return log(value) if method.startswith("log") else value

    return entrywise(at, x, *parameters)


class Frozen:
    """Stands for a distribution with its parameters, such as `stats.norm(0, 2)`."""

    def __init__(self, name: str, /, *args: Any, **kwargs: Any) -> None:
        self.given = name, args, kwargs

    def __getattr__(self, method: str) -> Callable[[Any], Any]:
        name, args, kwargs = self.given
        if method not in METHODS:
            raise Unsupported(f"the method {method} of a distribution is not available")
        return functools.partial(_frozen, original(f"scipy.stats:{name}.{method}"), args, kwargs)


def _frozen(method: Any, args: Any, kwargs: Any, x: Any) -> Any:
    return method(x, *args, **kwargs)


for _name in LAWS:
    register("scipy.stats", _name, functools.partial(Frozen, _name))
    for _method in METHODS:
        register("scipy.stats", f"{_name}.{_method}", functools.partial(_evaluate, _name, _method))


def _binomial_masses(n: int, p: Any) -> Any:
    p, ways, masses = Real.of(p), Real.of(1), []
    for k in range(n + 1):
        masses.append(ways * p**k * (1 - p) ** (n - k))
        ways = ways * (n - k) / (k + 1)
    return np.array(masses)


register("mtmk_verify.properties.probability", "binomial_pmf", _binomial_masses)
