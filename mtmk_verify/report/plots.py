"""What all plots share: their look, and how they reach a file or a page."""

import base64
import io
from pathlib import Path
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from mtmk_verify import files

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]  # Okabe and Ito
DPI = 160
PHONE, _PHONE_PANEL, _LEGEND_LINE = 4.0, 2.9, 0.2  # inches: the width, and the heights of these parts
_LEGIBLE = 5.3  # inches of figure that can still be read when shrunk to a phone
_SHORT_LABEL = 22  # characters, of which two labels fit side by side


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


def _stack(figure: Figure) -> None:
    """Rearrange the figure for a phone: its panels in one column, and its legend under them."""
    shown = [ax for ax in figure.axes if ax.get_subplotspec()]
    height = figure.get_figheight() / shown[0].get_gridspec().nrows  # type: ignore[union-attr]
    grid = figure.add_gridspec(len(shown), 1)
    for row, ax in enumerate(shown):
        ax.set_subplotspec(grid[row])
        ax.tick_params(labelleft=True, labelbottom=True)
        ax.set_ylabel(ax.get_ylabel() or shown[0].get_ylabel())
    extra = 0.0
    for legend in list(figure.legends):
        labels = [text.get_text() for text in legend.get_texts()]
        columns = 1 if max(map(len, labels), default=0) > _SHORT_LABEL else 2
        legend.remove()
        handles = [handle for handle in legend.legend_handles if handle]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5)
        extra += _LEGEND_LINE * len(labels) / columns
    figure.set_size_inches(PHONE, min(height, _PHONE_PANEL) * len(shown) + extra)


def _embed(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def publish(figure: Figure, caption: str, stem: Path | None = None) -> Markup:
    """The figure as self-contained HTML. A wide one is drawn again for phones, and left in that shape.

    Args:
        figure: One from `panels`.
        caption: What it shows. This also stands for the picture where that cannot be seen.
        stem: If given, the figure is also written there as PNG and PDF.
    """
    png, inches = _encode(figure, "png", DPI), figure.get_figwidth()
    if stem:
        files.write(stem.with_name(stem.name + ".png"), png)
        files.write(stem.with_name(stem.name + ".pdf"), _encode(figure, "pdf", 300))
    narrow = Markup("")
    if inches > _LEGIBLE:
        _stack(figure)
        source = Markup('<source media="screen and (max-width: 50rem)" srcset="{}">')
        narrow = source.format(_embed(_encode(figure, "png", DPI)))
    return Markup(
        '<figure><picture>{0}<img src="{1}" alt="{2}" style="--inches:{3:.1f}"></picture>'
        "<figcaption>{2}</figcaption></figure>"
    ).format(narrow, _embed(png), caption, inches)
