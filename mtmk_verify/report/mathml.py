"""TeX as MathML, which browsers typeset with no script or font to fetch.

Browsers do not wrap MathML. So a long formula is cut into nested pieces, and the page wraps those.
"""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_ATTRIBUTES = {"mathvariant", "stretchy", "fence", "form", "minsize", "maxsize", "width", "linethickness"}
_ATTRIBUTES |= {"accent", "columnalign", "lspace", "rspace", "movablelimits", "displaystyle"}
_OPENING, _CLOSING, _BARS = set("([{⟨⌊⌈"), set(")]}⟩⌋⌉"), set("|‖")
_RELATIONS, _SUMS = set("=≤≥<>≲≳⪯⪰≈⇒⟹⟺"), set("+−∨∧±")
_PIECE = 12  # symbols that fit on any line
_DEPTH = 10  # a break inside brackets costs this much more than one outside them
_REWRITES = {  # what the converter does not know, as what it does
    r"(?s)\A\s*(?:\$\$?|\\\[|\\\()([^$]*?)(?:\$\$?|\\\]|\\\))\s*\Z": r"\1",
    r"\\(?:begin|end)\{equation\*?\}|\\(?:label|tag)\*?\{[^{}]*\}|\\no(?:number|tag)\b": "",
    r"\\begin\{(?:aligned(?:\}\[[tcb]\]|\})|(?:align|eqnarray)\*?\}|align(?:ed)?at\*?\}\{\d+\})": (
        r"\\begin{align*}"
    ),
    r"\\end\{(?:align(?:ed)?(?:at)?|eqnarray)\*?\}": r"\\end{align*}",
    r"\\(begin|end)\{(?:gather|multline)(?:ed|\*)?\}": r"\\\1{matrix}",
    r"(?s)\A(?!.*\\begin)(.*(?:(?<!\\)&|\\\\).*)\Z": r"\\begin{align*}\1\\end{align*}",
}


def typeset(tex: str) -> Markup:
    """The formula in pieces that wrap on a narrow page, or its source if it is not TeX."""
    known = tex
    for pattern, replacement in _REWRITES.items():
        known = re.sub(pattern, replacement, known)
    try:
        (row,) = convert_to_element(known, display="block")
        _mark_signs(row)
        return Markup('<span class="tex">{}</span>').format(_wrapped(list(_flattened(row))))
    except Exception:  # the converter's errors have no common base
        return Markup("<code>{}</code>").format(tex)


def _text(element: Element) -> str:
    return html.unescape(element.text or "")


def _size(elements: Iterable[Element]) -> int:
    return sum(len(_text(part)) for element in elements for part in element.iter())


def _mark_signs(row: Element) -> None:
    """Tell a minus that negates from one that subtracts, as TeX does."""
    for group in row.iter():
        for before, sign in zip([None, *group], group):
            if _text(sign) == "−" and (before is None or _text(before) in _OPENING | _RELATIONS | {","}):
                sign.attrib |= {"lspace": "0", "rspace": "0"}


def _flattened(row: Element) -> Iterator[Element]:
    """The row, with its long groups opened. Their brackets can no longer stretch, so they get one size."""
    for element in row:
        if element.tag != "mrow" or _size(element) <= _PIECE or element.find(".//mtable") is not None:
            yield element
            continue
        tall = any(part.tag in ("mfrac", "munder", "munderover") for part in element.iter())
        for fence in element.findall("mo[@form]"):
            fence.attrib |= dict.fromkeys(("minsize", "maxsize"), "2em" if tall else "1.2em")
        yield from _flattened(element)


def _costs(row: list[Element]) -> dict[int, int]:
    """For each element before which a line may break, how bad that break is."""
    costs, depth = {}, 0
    for place, (before, element) in enumerate(pairwise(row), 1):
        last = _text(before[0] if before.tag in ("msub", "msup", "msubsup") else before)
        depth += (last in _OPENING) - (last in _CLOSING)
        symbol = _text(element)
        if last in _OPENING | _RELATIONS | _SUMS or (symbol in _CLOSING | _BARS | {","} and last != ","):
            continue
        choices = [
            before.get("width") in ("1em", "2em") or (element.tag == "mtext" and symbol[:1].isspace()),
            before.tag != "mspace" and symbol in _RELATIONS,
            element.tag == "mtext" or (last == "," and element.tag != "mspace"),
            symbol in _SUMS,
            symbol in _OPENING and last in _CLOSING,
            element.tag in ("mfrac", "msqrt", "munder", "munderover"),
            last in _CLOSING or before.tag in ("mfrac", "msqrt"),
        ]
        if any(choices):
            costs[place] = depth * _DEPTH + choices.index(True)
        elif symbol in _OPENING:  # last of all, a function is parted from its argument
            costs[place] = (depth + 3) * _DEPTH
    return costs


def _wrapped(row: list[Element]) -> Markup:
    costs = _costs(row) if _size(row) > _PIECE else {}
    if not costs:  # between the empty names, an operator at either end is still infix
        inner = Markup("").join(map(_markup, row))
        return Markup('<math displaystyle="true"><mrow><mi></mi>{}<mi></mi></mrow></math>').format(inner)
    least = min(costs.values())
    cuts = [0, *(place for place, cost in costs.items() if cost == least), len(row)]
    pieces = (_wrapped(row[start:end]) for start, end in pairwise(cuts))
    return Markup("").join(Markup("<span>{}</span>").format(piece) for piece in pieces)


def _markup(element: Element) -> Markup:
    """The converter passes text and links through as they are, so only known attributes are kept."""
    kept = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    text = _text(element)
    if element.tag == "mo" and text in _OPENING | _CLOSING | _BARS | {"/"}:
        kept = {"stretchy": str("minsize" in kept).lower(), "lspace": "0", "rspace": "0"} | kept
    if element.tag == "mi" and len(text) > 1:
        kept["class"] = "word"
    attributes = Markup("").join(Markup(' {}="{}"').format(*pair) for pair in kept.items())
    inner = Markup("").join([text, *map(_markup, element)])
    return Markup("<{0}{1}>{2}</{0}>").format(element.tag, attributes, inner)
