"""What all plots share: their look, and how they reach a file or a page."""

import base64
import io
from pathlib import Path
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from mtmk_verify import files

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]  # Okabe and Ito


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.6, 3.0), **shared: Any) -> Any:
    """A figure and its flat list of axes, each `size` inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for ax in axes:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25, linewidth=0.5)
    return figure, axes


def literal(text: str) -> str:
    """Users' text, safe from Matplotlib's maths parser."""
    return text.replace("$", r"\$")


def _encode(figure: Figure, kind: str, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()


def publish(figure: Figure, caption: str, stem: Path | None = None) -> Markup:
    """The figure as self-contained HTML. With `stem`, also write it there as PNG and PDF."""
    png = _encode(figure, "png", 160)
    if stem:
        files.write(stem.with_name(stem.name + ".png"), png)
        files.write(stem.with_name(stem.name + ".pdf"), _encode(figure, "pdf", 300))
    return Markup(
        '<figure><div class="scroll"><img src="data:image/png;base64,{0}" alt="{1}" style="--inches:{2:.1f}">'
        "</div><figcaption>{1}</figcaption></figure>"
    ).format(base64.b64encode(png).decode(), caption, figure.get_figwidth())
