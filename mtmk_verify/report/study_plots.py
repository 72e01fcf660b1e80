"""The pictures of a rate study."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from mtmk_verify.convergence_studies.summary import Curve, scale
from mtmk_verify.report.plots import COLOURS, panels

MODELS = {
    "l1": "L1",
    "elastic-net": "elastic net",
    "single-task": "single-task",
    "group-lasso": "group lasso",
}
QUANTITIES = {"excess": "excess risk", "gap": "generalisation gap"}
_LINES = {"theory": "o-", "validation": "s--", "fixed": "x:"}
_ERROR = r"$\sum_t \|\hat f_t - f^*_t\|^2_{L_2}$"
_REFERENCE = {"color": "black", "linewidth": 1.0, "linestyle": (0, (6, 2, 1, 2))}


def method(curve: Curve) -> str:
    return f"{MODELS[curve.group['model']]}, {curve.group['tuning']}"


def _style(curve: Curve) -> dict[str, Any]:
    colour = COLOURS[list(MODELS).index(curve.group["model"])]
    return {"line": _LINES[curve.group["tuning"]], "colour": colour, "label": method(curve)}


def _means(curve: Curve) -> np.ndarray:
    return np.array([mean.value for mean in curve.mean])


def _positions(curve: Curve) -> np.ndarray:
    values = np.array(curve.values)
    return scale(curve.axis)[1](values) if curve.axis == "correlation" else values


def _band(ax: Any, curve: Curve, line: str, colour: str, label: str, over: Any = 1.0) -> None:
    x = _positions(curve)
    value, low, high = np.array([(mean.value, mean.low, mean.high) for mean in curve.mean]).T / over
    ax.plot(x, value, line, color=colour, label=label, markersize=3, linewidth=1.1)
    ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)


def _log_scale(ax: Any, name: str) -> None:
    """Plain numbers on a logarithmic axis, at 1, 2 and 5 where the range is short."""
    getattr(ax, f"set_{name}scale")("log")
    low, high = getattr(ax, f"get_{name}lim")()
    ticks = getattr(ax, f"{name}axis")
    steps = (1,) if high > 200 * low else (1, 2, 5) if high > 5 * low else (1, 1.5, 2, 3, 4, 5, 7)
    ticks.set_major_locator(LogLocator(subs=steps))
    ticks.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ticks.set_minor_formatter(NullFormatter())


def _frame(ax: Any, curve: Curve, ylabel: str, title: str = "") -> None:
    """Logarithmic axes, ticks at the swept values, and grey over those left out of the exponent."""
    x = _positions(curve)
    ax.update_datalim([(x[0], curve.rate[0])], updatey=False)
    if ax.dataLim.y1 <= 0:  # no fit has an error to show
        ax.set_ylim(0.1, 10)
    _log_scale(ax, "y")
    ax.set(xscale="log", xlabel=curve.axis, ylabel=ylabel, title=title)
    step = math.ceil(len(x) / 6)
    ax.set_xticks(x[::-step], [f"{value:,g}" for value in curve.values[::-step]])
    ax.set_xticks([], minor=True)
    ax.tick_params(labelsize=8.5)
    if first := curve.values.index(curve.fit_from):
        ax.axvspan(x[0], x[first], color="0.93", zorder=0, linewidth=0)


def _legend(figure: Figure) -> Figure:
    entries = {label: line for ax in figure.axes for line, label in zip(*ax.get_legend_handles_labels())}
    columns = min(len(entries), max(2, round(figure.get_figwidth() / 2.2)))
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5
    )
    return figure


def _grid(count: int) -> tuple[Figure, list[Any]]:
    columns = min(count, 3)
    figure, axes = panels(math.ceil(count / columns), columns, size=(3.5 if count > 1 else 4.6, 3.4))
    for ax in axes[count:]:
        ax.remove()
    return figure, axes


def _by(curves: Sequence[Curve], *keys: str) -> dict[tuple[Any, ...], list[Curve]]:
    groups = defaultdict(list)
    for curve in curves:
        groups[tuple(curve.axis if key == "axis" else curve.group[key] for key in keys)].append(curve)
    return groups


def figures(curves: Sequence[Curve]) -> dict[str, list[Curve]]:
    """The curves of each figure, by name. An axis swept at several s has its own; the rest share one."""
    axes = {axis: group for (axis,), group in _by(curves, "axis").items()}
    own = {axis: group for axis, group in axes.items() if len(_by(group, "s")) > 1}
    if rest := [axis for axis in axes if axis not in own]:
        own["_".join(rest)] = [curve for axis in rest for curve in axes[axis]]
    return own


def _level(curves: Sequence[Curve]) -> float:
    """The constant that lays the rate over the curves, in the fitting range."""
    ratios = np.concatenate([(_means(c) / c.rate)[c.values.index(c.fit_from) :] for c in curves])
    known = ratios[np.isfinite(ratios)]
    return float(np.exp(np.log(known).mean())) if len(known) else 1.0


def errors(curves: Sequence[Curve], *, over_rate: bool) -> Figure:
    """The error along each axis beside the rate, or the error divided by the rate."""
    groups = _by(curves, "axis", "s")
    figure, axes = _grid(len(groups))
    for ax, ((_, s), group) in zip(axes, groups.items()):
        joint = [curve for curve in group if curve.group["model"] != "single-task"]
        rate = np.array(joint[0].rate)
        over = rate if over_rate else 1.0
        for curve in group:
            _band(ax, curve, over=over, **_style(curve))
        ax.plot(_positions(joint[0]), _level(joint) * rate / over, label="constant × rate", **_REFERENCE)
        _frame(ax, joint[0], "error / rate" if over_rate else _ERROR, f"s = {s:.3g}")
    return _legend(figure)


def collapse(curves: Sequence[Curve]) -> Figure:
    """Every cell of the joint models as error against rate, with a panel for each tuning."""
    groups = _by([curve for curve in curves if curve.group["model"] != "single-task"], "tuning")
    figure, axes = panels(1, len(groups), size=(4.4, 4.0))
    swept = list(dict.fromkeys(curve.axis for curve in curves))
    for ax, ((tuning,), group) in zip(axes, groups.items()):
        for curve in group:
            colour, marker = COLOURS[swept.index(curve.axis)], "o" if curve.group["model"] == "l1" else "+"
            label = f"{curve.axis} sweep, {MODELS[curve.group['model']]}"
            ax.plot(curve.rate, _means(curve), marker, color=colour, markersize=4, mfc="none", label=label)
        ends = np.array([min(min(curve.rate) for curve in group), max(max(curve.rate) for curve in group)])
        ax.plot(ends, _level(group) * ends, label="constant × rate", **_REFERENCE)
        ax.set(xlabel="rate", ylabel=_ERROR, title=f"{tuning} tuning")
        _log_scale(ax, "x")
        _log_scale(ax, "y")
    return _legend(figure)


def noise(curves: Sequence[Curve]) -> Figure:
    """The largest squared score and its excess over the mean score, against T and M."""
    groups = _by(curves, "quantity", "axis")
    figure, axes = panels(2, 2, size=(4.4, 3.1))
    for ax, ((quantity, axis), group) in zip(axes, groups.items()):
        other = "M" if axis == "T" else "T"
        for index, curve in enumerate(group):
            colour = COLOURS[index % len(COLOURS)]
            _band(ax, curve, "o-", colour, f"{other} = {curve.group[other]:,}")
            start = curve.mean[0].value / curve.rate[0]
            ax.plot(
                curve.values, start * np.array(curve.rate), **_REFERENCE | {"color": colour, "linewidth": 0.7}
            )
        _frame(ax, group[0], "largest squared score" if quantity == "largest" else "largest less the mean")
        ax.legend(fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def kos(curves: Sequence[Curve]) -> Figure:
    figure, (ax,) = panels(size=(5.2, 3.8))
    for curve, colour in zip(curves, COLOURS):
        _band(ax, curve, "o-", colour, QUANTITIES[curve.group["quantity"]])
    ax.plot(curves[0].values, curves[0].rate, label="bound of Theorems 1 and 2", **_REFERENCE)
    _frame(ax, curves[0], "risk")
    return _legend(figure)
