"""One self-contained HTML page: findings first, then sections, then seed and versions."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mtmk_verify import files

_LIBRARIES = "mtmk-verify", "numpy", "scipy", "sympy", "hypothesis", "python-flint", "scikit-learn"
_templates = Environment(
    loader=PackageLoader("mtmk_verify.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[str]  # plain sentences, computed from the results; they lead the page
    body: Markup


def render(template: str, **values: Any) -> Markup:
    return Markup(_templates.get_template(template).render(values))


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def write(path: Path, title: str, sections: Sequence[Section], seed: int) -> None:
    files.write(path, render("page.html", title=title, sections=sections, seed=seed, versions=versions()))
