"""Curves in words, and rates as TeX."""

import ast
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from mtmk_verify.convergence_studies import formula
from mtmk_verify.convergence_studies.curves import Curve
from mtmk_verify.convergence_studies.exponents import Estimate
from mtmk_verify.convergence_studies.rule import BETWEEN, RateVerdict

HEADER = "Exponent of", "Curve", "Measured (95%)", "Rate's", "Verdict"
CAPTIONS = {
    "error": "Mean error, with 95% bands. Grey marks any values that are left out of the exponent.",
    "ratio": "Error divided by the rate. Level means that it follows the rate, and falling a loose bound.",
}
SEPARATELY = 4  # so many curves on one axis each get a sentence; more are counted
_GREEK = re.compile("alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|mu|nu|rho|sigma|tau|omega")
Key = TypeVar("Key", bound=Hashable)


def grouped(curves: Iterable[Curve], key: Callable[[Curve], Key]) -> dict[Key, list[Curve]]:
    groups = defaultdict(list)
    for curve in curves:
        groups[key(curve)].append(curve)
    return dict(groups)


def number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−") if math.isfinite(value) else "unknown"


def interval(estimate: Estimate) -> str:
    ends = f" ({number(estimate.low)}, {number(estimate.high)})" if math.isfinite(estimate.low) else ""
    return number(estimate.value) + ends


def span(values: Iterable[float]) -> str:
    known = [value for value in values if math.isfinite(value)] or [math.nan]
    return " to ".join(dict.fromkeys(number(end(known)) for end in (min, max)))


def group_name(curve: Curve) -> str:
    return ", ".join(
        f"{name} = {value:.3g}"
        if isinstance(value, float)
        else value
        if isinstance(value, str)
        else f"{name} = {value}"
        for name, value in curve.group.items()
    )


def label(curve: Curve) -> str:
    return ", ".join(filter(None, [curve.experiment, group_name(curve)])) or "all rows"


def verdict(curve: Curve) -> str:
    match curve.verdict:
        case RateVerdict.MATCHES:
            return f"matches the term {curve.matched}" if curve.matched in curve.terms else "matches the rate"
        case RateVerdict.BELOW:
            return "below the bound (loose)"
        case RateVerdict.EXCEEDS:
            return "exceeds the bound"
    return "inconclusive"


def row(curve: Curve, name: Callable[[Curve], str] = label) -> list[str]:
    """The curve's line in a table under `HEADER`."""
    return [curve.scale, name(curve), interval(curve.exponent), number(curve.rate_exponent), verdict(curve)]


def _outcome(curve: Curve) -> str:
    match curve.verdict:
        case RateVerdict.MATCHES if curve.matched in curve.terms:
            return f"follows the rate's term {curve.matched}"
        case RateVerdict.MATCHES:
            return "follows the rate"
        case RateVerdict.BELOW:
            return "has a smaller exponent than the bound"
        case RateVerdict.EXCEEDS:
            return "exceeds the bound"
    return (
        "is undecided, between the rate's exponent and its steepest term's"
        if str(curve.reason).startswith(BETWEEN)
        else "is undecided"
    )


def conclusion(curves: Sequence[Curve], subject: str = "the error", axis: str | None = None) -> str:
    """One sentence on curves along the same axis, which `axis` may describe."""
    first, counts = curves[0], Counter(map(_outcome, curves)).most_common()
    if len(counts) > 1:
        parts = [f"{outcome} in {count}" for outcome, count in counts]
        parts[0] += f" of {len(curves)} curves"
        outcome = f"{', '.join(parts[:-1])}, and {parts[-1]}"
    else:
        outcome = counts[0][0]
    measured, whose, claimed = (
        span(c.exponent.value for c in curves),
        "the rate",
        span(c.rate_exponent for c in curves),
    )
    if len(counts) == 1 and first.matched in first.terms:
        whose, claimed = "that term", span(c.terms[str(c.matched)] for c in curves)
    moves = (
        "grows"
        if first.fit_from != max(v for v, used in zip(first.values, first.fitted) if used)
        else "falls"
    )
    return (
        f"As {axis or first.axis} {moves}, {subject} {outcome}: its exponent of {first.scale} is {measured}, "
        f"where {whose} has {claimed}."
    )


def conclusions(curves: Sequence[Curve]) -> list[str]:
    """A sentence or a few for each experiment and axis. Those where the bound is exceeded come first."""
    found, curves = [], sorted(curves, key=lambda curve: curve.verdict != RateVerdict.EXCEEDS)
    for (experiment, _), along in grouped(curves, lambda curve: (curve.experiment, curve.axis)).items():
        for part in [[curve] for curve in along] if len(along) <= SEPARATELY else [along]:
            name = label(part[0]) if len(part) == 1 and len(along) > 1 else experiment
            found.append(conclusion(part, f"the error ({name})" if name else "the error") + why(part))
    return found


def why(curves: Sequence[Curve]) -> str:
    reason = curves[0].reason if len(curves) == 1 else None
    return f" {reason[0].upper()}{reason[1:]}." if reason else ""


def tex(rate: str) -> str:
    """A formula as TeX, with its factors in the order in which they were typed."""
    return _tex(formula.parse(rate))


def _tex(node: ast.expr, inline: bool = False) -> str:
    """`inline` writes a fraction with a slash, as suits an exponent."""

    def tight(part: ast.expr, *loose: type) -> str:
        binds_less = isinstance(part, ast.UnaryOp) or isinstance(
            getattr(part, "op", None), (ast.Add, ast.Sub, *loose)
        )
        return rf"\left({_tex(part, inline)}\right)" if binds_less else _tex(part, inline)

    match node:
        case ast.Name(name):
            return (
                rf"\{name}"
                if _GREEK.fullmatch(name)
                else name
                if len(name) == 1
                else r"\mathrm{" + name.replace("_", r"\_") + "}"
            )
        case ast.UnaryOp(op, operand):
            return ("-" if isinstance(op, ast.USub) else "+") + tight(operand)
        case ast.Call(ast.Name("sqrt"), [argument]):
            return rf"\sqrt{{{_tex(argument, inline)}}}"
        case ast.Call(ast.Name(name), arguments):
            inside = ", ".join(_tex(argument, inline) for argument in arguments)
            function = "\\" + re.sub(r"(\d+)", r"_{\1}", name)
            return (
                rf"{function}\,{inside}"
                if isinstance(arguments[-1], ast.Name) and len(arguments) == 1
                else rf"{function}\left({inside}\right)"
            )
        case ast.BinOp(left, ast.Add(), right):
            return f"{_tex(left, inline)} + {_tex(right, inline)}"
        case ast.BinOp(left, ast.Sub(), right):
            return f"{_tex(left, inline)} - {tight(right)}"
        case ast.BinOp(left, ast.Mult(), right):
            second = tight(right)
            return (
                tight(left)
                + (r" \cdot " if second[0].isdigit() or isinstance(left, ast.Call) else r"\, ")
                + second
            )
        case ast.BinOp(left, ast.Div(), right) if inline:
            top = _tex(left, inline) if isinstance(left, ast.UnaryOp) else tight(left)
            return f"{top}/{tight(right, ast.Mult, ast.Div)}"
        case ast.BinOp(left, ast.Div(), right):
            return rf"\frac{{{_tex(left)}}}{{{_tex(right)}}}"
        case ast.BinOp(left, ast.Pow(), right):
            base = (
                _tex(left, inline)
                if isinstance(left, ast.Name | ast.Constant)
                else rf"\left({_tex(left, inline)}\right)"
            )
            return f"{{{base}}}^{{{_tex(right, inline=True)}}}"
    return re.sub(r"e([-+]\d+)", lambda power: rf" \cdot 10^{{{int(power[1])}}}", ast.unparse(node))
