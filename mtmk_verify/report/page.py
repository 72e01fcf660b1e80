"""One self-contained HTML page: answers first, then sections, then seed and versions."""

import base64
import hashlib
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mtmk_verify import files
from mtmk_verify.report.mathml import typeset

_LIBRARIES = (
    "mtmk-verify", "numpy", "scipy", "sympy", "hypothesis", "python-flint", "z3-solver", "scikit-learn",
)  # fmt: skip
_templates = Environment(
    loader=PackageLoader("mtmk_verify.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["typeset"] = typeset


@dataclass(frozen=True)
class Section:
    """One subject on a page.

    Args:
        title: Its heading.
        findings: Plain sentences, computed from the results. They stand under the heading.
        body: The evidence.
        answer: The conclusion in one to three sentences, for a reader who reads nothing else.
        data: The files behind it, relative to the page. They become links.
        menu: The anchor for each of its entries in the page's menu. By default it has one, the title.
    """

    title: str
    findings: Sequence[str]
    body: Markup
    answer: str = ""
    data: Sequence[str] = ()
    menu: Mapping[str, str] = field(default_factory=dict)

    @property
    def anchor(self) -> str:
        return "-".join(["on", *re.findall(r"\w+", self.title.lower())])


def render(template: str, **values: object) -> Markup:
    """Fill a file of templates/. Text is escaped, unless it is `Markup`."""
    return Markup(_templates.get_template(template).render(values))


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def write(
    path: Path,
    title: str,
    sections: Sequence[Section],
    seed: int | None,
    *,
    opening: Markup | None = None,
    home: str = "",
) -> None:
    """Write a page that fetches nothing, and that runs no script but its own.

    Args:
        path: The HTML file.
        title: Its heading.
        sections: What it shows, in order.
        seed: That of the run, if it had one.
        opening: What stands before the sections.
        home: The page that this one is a part of, relative to it.
    """
    script = (resources.files(__package__) / "templates/page.js").read_text(encoding="utf-8")
    html = render(
        "page.html",
        title=title,
        sections=sections,
        seed=seed,
        opening=opening,
        home=home,
        menu=[link for each in sections for link in (each.menu or {each.title: each.anchor}).items()],
        versions=versions(),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files.write(path, html)
