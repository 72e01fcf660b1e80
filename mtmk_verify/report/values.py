"""The numbers, arrays and records of a witness, typeset so that a reader can check them on paper."""

import re
from collections.abc import Iterator, Mapping
from html.entities import name2codepoint
from typing import Any

from markupsafe import Markup, escape

from mtmk_verify.properties import arguments

DIGITS = 6  # of a value that was computed. Inputs are shown in full
MAX_ROWS, MAX_COLUMNS = 12, 10  # of an array. The witness's file has the rest
_GREEK = {name: chr(code) for name, code in name2codepoint.items() if 0x391 <= code <= 0x3C9}
_GREEK |= {"lam": "λ", "eps": "ε"}
_SCRIPT = re.compile(
    r"(?<=\S)(?:_(?P<sub>∞|[^\W_²³]+)|\^(?:\((?P<group>(?:[^()]|\([^()]*\))*)\)|(?P<sup>−?\d+\.\d+|−?\w+)))"
)
_SYMBOL = re.compile(r"(?<![A-Za-z_])[A-Za-z]{2,}_")  # a word before an underscore is code, not a symbol


def scripts(text: str) -> Markup:
    """Plain notation, such as f_mt and n^(−s), with its subscripts and powers set as such."""

    def lower(found: re.Match[str]) -> str:
        if found["sub"]:
            return f"<sub>{found['sub']}</sub>"
        return f"<sup>{found['group'] or found['sup'] or ''}</sup>"

    words = re.split(r"(\s+)", escape(text))
    return Markup("".join(word if _SYMBOL.search(word) else _SCRIPT.sub(lower, word) for word in words))


def symbol(name: str) -> Markup:
    """The name of a value. One that spells a Greek letter, such as lambda1, gets that letter."""
    letter = name.rstrip("0123456789")
    return scripts(_GREEK[letter] + name[len(letter) :] if letter in _GREEK else name)


def rows(named: Mapping[str, Any], exact: bool) -> Iterator[tuple[Markup, Markup]]:
    """A name and a typeset value for each encoded value, and for each field of a record."""
    for name, encoded in named.items():
        match encoded:
            case {"record": _, "fields": fields}:
                alone = sum(isinstance(x, dict) and "record" in x for x in named.values()) == 1
                owner = Markup() if alone and not named.keys() & fields else escape(f"{name}.")
                yield from ((owner + field, shown) for field, shown in rows(fields, exact))
            case None if not exact:  # a heading with no value
                yield symbol(name), Markup()
            case _:
                yield symbol(name), value(encoded, exact)


def value(encoded: Any, exact: bool = False) -> Markup:
    """A number, a vector or a matrix. Deeper arrays are lists of matrices."""
    x = _unwrapped(encoded)
    if not isinstance(x, list):
        return _math(_entry(x, exact))
    if _is_matrix(x):
        return _math(_matrix(x, exact))
    flat = not any(isinstance(item, list) for item in x)
    most = MAX_ROWS * 2 if flat else MAX_COLUMNS
    items = [value(item, exact) for item in x[:most]]
    items += [Markup("… {:,} more").format(len(x) - most)] * (len(x) > most)
    is_set = isinstance(encoded, dict) and "set" in encoded
    brackets = "{}" if is_set else "()" if flat else "[]"
    return brackets[0] + Markup(", ").join(items) + brackets[1]


def size(encoded: Any) -> int:
    """How many numbers an encoded value holds."""
    x = _unwrapped(encoded)
    if isinstance(x, dict) and "fields" in x:
        x = list(x["fields"].values())
    return sum(map(size, x)) if isinstance(x, list) else 1


def _unwrapped(encoded: Any) -> Any:
    match encoded:
        case {"array": items} | {"tuple": items} | {"set": items} | {"dict": items}:
            return _unwrapped(items)
        case list():
            return [_unwrapped(item) for item in encoded]
    return encoded


def _is_matrix(x: list[Any]) -> bool:
    if not x or not all(isinstance(row, list) and row and len(row) == len(x[0]) for row in x):
        return False
    return not any(isinstance(entry, list) for row in x for entry in row)


def _math(inner: Markup) -> Markup:
    return Markup("<math>{}</math>").format(inner)


def _matrix(x: list[list[Any]], exact: bool) -> Markup:
    cells = [
        [_entry(entry, exact) for entry in row[:MAX_COLUMNS]]
        + [Markup("<mo>⋯</mo>")] * (len(row) > MAX_COLUMNS)
        for row in x[:MAX_ROWS]
    ]
    cells += [[Markup("<mo>⋮</mo>")] * len(cells[0])] * (len(x) > MAX_ROWS)
    lines = (Markup("").join(Markup("<mtd>{}</mtd>").format(cell) for cell in row) for row in cells)
    table = Markup("").join(Markup("<mtr>{}</mtr>").format(line) for line in lines)
    return Markup('<mtable class="matrix">{}</mtable>').format(table)


def _entry(x: Any, exact: bool) -> Markup:
    if isinstance(x, float):
        rounded = f"{x + 0.0:.{DIGITS}g}"
        return number(repr(x).removesuffix(".0") if exact and float(rounded) != x else rounded)
    if isinstance(x, int) and not isinstance(x, bool):
        return number(arguments.describe(x))
    return Markup("<mtext>{}</mtext>").format(arguments.describe(x))


def number(text: str) -> Markup:
    """A decimal number as MathML, with a power of ten for its exponent."""
    digits, _, exponent = text.partition("e")
    shown = Markup("<mn>{}</mn>").format(digits.replace("-", "−").replace("inf", "∞"))
    if not exponent:
        return shown
    power = Markup("<msup><mn>10</mn><mn>{}</mn></msup>").format(str(int(exponent)).replace("-", "−"))
    return power if digits == "1" else shown + Markup("<mo>×</mo>") + power


def side(exact: str, approximate: float | None) -> Markup:
    """One side of a comparison, from its rigorous text: a fraction, or a midpoint with its radius."""
    if ball := re.fullmatch(r"\[(\S+) \+/- (\S+)\]", exact):
        return _math(number(ball[1])) + " " + _math(Markup("<mo>±</mo>") + number(ball[2]))
    if fraction := re.fullmatch(r"(-?\d{1,15})/(\d{1,15})", exact):
        ratio = Markup("<mfrac>{}{}</mfrac>").format(number(fraction[1]), number(fraction[2]))
        sign = "=" if float(f"{approximate or 0:.{DIGITS}g}") == approximate else "≈"
        decimal = Markup("<mo>{}</mo>").format(sign) + _entry(approximate, exact=False)
        return Markup('<math displaystyle="true">{}</math>').format(ratio + decimal)
    if re.fullmatch(r"-?[\d.]{1,30}(e[-+]?\d+)?", exact):
        return _math(number(exact))
    return _math(Markup("<mo>≈</mo>") + _entry(approximate, exact=False)) if approximate else escape(exact)
