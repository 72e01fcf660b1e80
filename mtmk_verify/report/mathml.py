"""TeX as MathML, which browsers typeset with no script or font to fetch."""

import html
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_ATTRIBUTES = {"mathvariant", "stretchy", "fence", "form", "minsize", "maxsize", "width", "linethickness"}
_ATTRIBUTES |= {"accent", "columnalign", "lspace", "rspace", "movablelimits"}
_RELATIONS = set("=≤≥<>≲⇒⟹⟺")
_PIECE = 14  # symbols, after which a line may also break at a sum


def _markup(element: Element) -> Markup:
    """The converter passes text and links through as they are, so only known attributes are kept."""
    attributes = Markup("").join(
        Markup(' {}="{}"').format(name, value) for name, value in element.items() if name in _ATTRIBUTES
    )
    if element.tag == "mo" and "stretchy" not in element.attrib and _text(element) in "()[]{}|‖":
        attributes += Markup(' stretchy="false"')
    inner = Markup("").join([_text(element), *map(_markup, element)])
    return Markup("<{0}{1}>{2}</{0}>").format(element.tag, attributes, inner)


def _text(element: Element) -> str:
    return html.unescape(element.text or "")


def typeset(tex: str) -> Markup:
    """The formula in pieces that wrap on a narrow page, or its source if it is not TeX."""
    try:
        (row,) = convert_to_element(tex, display="block")
    except Exception:  # the converter's errors have no common base
        return Markup("<code>{}</code>").format(tex)
    pieces: list[list[Element]] = [[]]
    for element in row:
        long = sum(len(list(each.itertext())) for each in pieces[-1]) > _PIECE
        gap = element.tag == "mspace" and element.get("width") in ("1em", "2em")
        if gap or _text(element) in _RELATIONS or (long and _text(element) in ("+", "−")):
            pieces.append([Element("mspace")])
        pieces[-1].append(element)
    math = Markup('<math displaystyle="true">{}</math>')
    return Markup("").join(math.format(Markup("").join(map(_markup, piece))) for piece in pieces)
