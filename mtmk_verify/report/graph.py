"""Which results rest on which, laid out in columns: each result stands to the right of all that it uses."""

import graphlib
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from mtmk_verify.errors import InputError
from mtmk_verify.properties.verdicts import Result

ROW, GAP, LETTER = 30, 34, 6.7  # pixels


@dataclass(frozen=True)
class Node:
    result: Result
    label: str
    x: float
    y: float
    width: float


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[tuple[str, str]]  # the verdict on what is used, and an SVG path to its user
    width: float
    height: float


def _path(used: Node, user: Node) -> str:
    """An edge that skips columns runs between two rows, so that it crosses no node."""
    start = used.x + used.width

    def bend(x: float, y0: float, y1: float) -> str:
        return f"C{x + GAP / 2:.0f} {y0} {x + GAP / 2:.0f} {y1} {x + GAP:.0f} {y1}"

    if user.x - start < GAP + 1:
        return f"M{start:.0f} {used.y} {bend(start, used.y, user.y)}"
    lane, end = used.y + ROW / 2 - 1, user.x - GAP
    return f"M{start:.0f} {used.y} {bend(start, used.y, lane)} H{end:.0f} {bend(end, lane, user.y)}"


def layout(results: Sequence[Result], prefix: str = "") -> Graph | None:
    """The results that rest on others or bear them, labelled by their ids less `prefix`."""
    by_id = {result.id: result for result in results}
    borne = {id for result in results for id in result.rests_on}
    shown = [r for r in results if r.id in borne or not r.id.endswith(".repaired")]
    uses = {r.id: [id for id in r.rests_on if id in by_id] for r in shown}
    try:
        order = list(
            graphlib.TopologicalSorter({id: used for id, used in uses.items() if used}).static_order()
        )
    except graphlib.CycleError as error:
        raise InputError(f"Claims rest on each other in a circle: {', '.join(error.args[1])}.") from error
    if not order:
        return None
    column: dict[str, int] = {}
    beneath: dict[str, set[str]] = {}
    for id in order:
        indirect = {each for used in uses[id] for each in beneath[used]}
        beneath[id], uses[id] = indirect | set(uses[id]), [used for used in uses[id] if used not in indirect]
        column[id] = max((column[used] + 1 for used in uses[id]), default=0)
    for id in reversed(order):  # move each as near to its users as it can go
        column[id] = min((column[user] - 1 for user in order if id in uses[user]), default=column[id])

    # Rows follow a depth-first walk from the final results, so that a result sits beside what it uses.
    row: dict[str, float] = {}
    free = [0.0] * (max(column.values()) + 1)

    def place(id: str) -> None:
        fresh = [used for used in uses[id] if used not in row]
        for used in fresh:
            if used not in row:
                place(used)
        beside = statistics.median_low(row[used] for used in fresh) if fresh else max(free[column[id] :][:2])
        row[id] = max(beside, free[column[id]])
        free[column[id]] = row[id] + 1

    for id in sorted(order, key=lambda id: -column[id]):
        if id not in row:
            place(id)
    labels = {id: id.removeprefix(prefix) for id in order}
    widths = [max(len(labels[id]) for id in order if column[id] == k) * LETTER + 14 for k in range(len(free))]
    nodes = {
        id: Node(by_id[id], labels[id], sum(widths[:k]) + k * GAP + 1, row[id] * ROW + ROW / 2, widths[k])
        for id, k in column.items()
    }
    edges = [(by_id[used].verdict, _path(nodes[used], nodes[id])) for id in order for used in uses[id]]
    return Graph(list(nodes.values()), edges, sum(widths) + GAP * (len(widths) - 1) + 2, max(free) * ROW)
