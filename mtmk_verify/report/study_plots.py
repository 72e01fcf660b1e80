"""The pictures of a rate study."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from mtmk_verify.convergence_studies.curves import Curve
from mtmk_verify.report import study_text
from mtmk_verify.report.plots import COLOURS, literal, panels

REFERENCE = "constant × rate"
MOST_TICKS = 5


class Line(NamedTuple):
    """How a curve is drawn."""

    label: str
    colour: str
    format: str = "o-"


Styler = Callable[[Curve, int], Line]  # from a curve and its place in the panel


def by_group(curve: Curve, place: int) -> Line:
    return Line(study_text.group_name(curve) or "measured", COLOURS[place % len(COLOURS)])


def means(curve: Curve) -> np.ndarray:
    return np.array([mean.value for mean in curve.mean])


def _places(curve: Curve) -> np.ndarray:
    """Along the scale whose exponent is measured, so that a power law is straight."""
    return np.array(curve.positions)


def band(ax: Axes, curve: Curve, line: Line, over: np.ndarray | float = 1.0) -> None:
    value, low, high = np.array([(mean.value, mean.low, mean.high) for mean in curve.mean]).T / over
    label = literal(line.label).lstrip("_")
    ax.plot(_places(curve), value, line.format, color=line.colour, label=label, markersize=3, linewidth=1.1)
    ax.fill_between(_places(curve), low, high, color=line.colour, alpha=0.15, linewidth=0)


def reference(
    ax: Axes, x: Sequence[float] | np.ndarray, y: Sequence[float] | np.ndarray, label: str = REFERENCE
) -> None:
    ax.plot(x, y, label=label, color="black", linewidth=0.9, linestyle=(0, (6, 2, 1, 2)))


def level(curves: Sequence[Curve]) -> float:
    """The constant that lays the rate over the curves, in the fitting range."""
    ratios = np.concatenate([(means(curve) / curve.rate)[curve.fitted] for curve in curves])
    known = ratios[np.isfinite(ratios)]
    return float(np.exp(np.log(known).mean())) if len(known) else 1.0


def log_scale(ax: Axes, name: str) -> None:
    """Plain numbers on a logarithmic axis, at 1, 2 and 5 where the range is short."""
    getattr(ax, f"set_{name}scale")("log")
    low, high = getattr(ax, f"get_{name}lim")()
    ticks = getattr(ax, f"{name}axis")
    if high < 2 * low:  # a flat curve should look flat
        getattr(ax, f"set_{name}lim")(math.sqrt(low * high / 2), math.sqrt(low * high * 2))
    steps = (1,) if high > 200 * low else (1, 2, 5) if high > 5 * low else (1, 1.5, 2, 3, 4, 5, 7)
    ticks.set_major_locator(LogLocator(subs=steps))
    ticks.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ticks.set_minor_formatter(NullFormatter())


def frame(ax: Axes, curves: Sequence[Curve], ylabel: str, title: str = "") -> None:
    """Logarithmic axes, ticks at the swept values, and grey over those left out of the exponent."""
    curve = max(curves, key=lambda each: len(each.values))
    x = _places(curve)
    log_scale(ax, "y")
    xlabel = curve.axis if curve.scale == curve.axis else f"{curve.axis}, spaced as {curve.scale}"
    ax.set(xscale="log", xlabel=literal(xlabel), ylabel=ylabel, title=literal(title))
    ticks, room = [len(x) - 1], np.ptp(np.log(x)) / (MOST_TICKS + 1)
    for index in reversed(range(len(x))):
        ticks += [index] * bool(abs(np.log(x[index] / x[ticks[-1]])) >= room)
    ax.set_xticks(x[ticks], [f"{curve.values[index]:,g}" for index in ticks])
    ax.set_xticks([], minor=True)
    ax.tick_params(labelsize=8.5)
    if not all(curve.fitted):
        left_out = [*x[~np.array(curve.fitted)], x[curve.values.index(curve.fit_from)]]
        ax.axvspan(min(left_out), max(left_out), color="0.93", zorder=0, linewidth=0)


def legend(figure: Figure) -> Figure:
    """One for the figure, unless its panels use a label or a style in different ways."""
    lines: list[tuple[Any, str]] = [
        pair for ax in figure.axes for pair in zip(*ax.get_legend_handles_labels())
    ]
    styles = {
        (label, str(line.get_color()), line.get_linestyle(), line.get_marker()) for line, label in lines
    }
    entries = {label: line for line, label in lines}
    if len(styles) == len(entries) == len({style[1:] for style in styles}):
        columns = min(len(entries), max(2, round(figure.get_figwidth() / 2.4)))
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5
        )
    else:
        for ax in figure.axes:
            own = dict(zip(*ax.get_legend_handles_labels()[::-1]))
            under: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.22), "ncols": 2}
            ax.legend(own.values(), own, fontsize=7.5, frameon=False, **under)
    return figure


def errors(
    groups: Mapping[tuple[str, str], Sequence[Curve]],
    ylabel: str,
    style: Styler = by_group,
    *,
    over_rate: bool = False,
) -> Figure:
    """A panel for each title and axis: the mean error beside the rate, or divided by it."""
    columns = 2 if len(groups) == 4 else min(len(groups), 3)
    figure, axes = panels(
        math.ceil(len(groups) / columns), columns, size=(3.5 if len(groups) > 1 else 4.6, 3.4)
    )
    for ax in axes[len(groups) :]:
        ax.remove()
    for ax, ((title, _), curves) in zip(axes, groups.items()):
        for place, curve in enumerate(curves):
            band(ax, curve, style(curve, place), np.array(curve.rate) if over_rate else 1.0)
        for alike in study_text.grouped(curves, lambda curve: tuple(curve.rate)).values():
            rate = np.array(alike[0].rate)
            reference(ax, _places(alike[0]), level(alike) * rate / (rate if over_rate else 1))
        frame(ax, curves, "error / rate" if over_rate else ylabel, title)
    return legend(figure)
