"""Which results rest on which, laid out in columns: each result stands to the right of all that it uses."""

import graphlib
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from mtmk_verify.errors import InputError
from mtmk_verify.properties.verdicts import Result

ROW, GAP, LETTER = 28, 44, 6.8  # pixels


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
    edges: list[tuple[Node, Node]]  # from what is used to what uses it
    width: float
    height: float


def layout(results: Sequence[Result], prefix: str = "") -> Graph | None:
    """The results that rest on others or bear them, labelled by their ids less `prefix`."""
    by_id = {result.id: result for result in results}
    uses = {r.id: [id for id in r.rests_on if id in by_id] for r in results}
    try:
        order = list(
            graphlib.TopologicalSorter({id: used for id, used in uses.items() if used}).static_order()
        )
    except graphlib.CycleError as error:
        raise InputError(f"Claims rest on each other in a circle: {', '.join(error.args[1])}.") from error
    if not order:
        return None
    column: dict[str, int] = {}
    for id in order:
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
    edges = [(nodes[used], nodes[id]) for id in order for used in uses[id]]
    return Graph(list(nodes.values()), edges, sum(widths) + GAP * (len(widths) - 1) + 2, max(free) * ROW)
