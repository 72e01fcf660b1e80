"""Terminal output. Markup is off, so users' text stays text."""

from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

Item = TypeVar("Item")
console = Console(markup=False, highlight=False, emoji=False)
_status = Console(markup=False, highlight=False, emoji=False, stderr=True)
_COLOURS = {
    **dict.fromkeys(["proved", "holds", "pass"], "green"),
    **dict.fromkeys(["refuted", "fail"], "red"),
    **dict.fromkeys(["suspect", "inconclusive"], "yellow"),
}
_CONTROL = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd")


def text(value: object) -> Text:
    """`value` with no control characters, coloured if it is a verdict."""
    return Text(str(value).translate(_CONTROL), style=_COLOURS.get(str(value), ""))


def say(*parts: object) -> None:
    console.print(*map(text, parts), soft_wrap=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        grid.add_column(text(name), overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    console.print(grid)


def track(items: Iterable[Item], title: str, total: int | None = None) -> Generator[Item, None, None]:
    """Yield `items` under a progress bar on standard error."""
    name = progress.TextColumn("{task.description}", markup=False)
    columns = name, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=_status) as bar:
        yield from bar.track(items, total=total, description=title)
