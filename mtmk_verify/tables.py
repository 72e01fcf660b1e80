"""The one reader of CSV files, as pandas, NumPy, R and spreadsheets save them.

pandas parses the rows. This module decides, from the first lines, what pandas must be told: the delimiter,
the decimal mark, and where titles and header end. Where two readings are possible it asks, and never guesses.
"""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from mtmk_verify.errors import InputError, unknown
from mtmk_verify.files import MAX_BYTES

HEAD_LINES = 200  # the layout is taken from so many lines
DELIMITERS = (";", "\t", ",", "|", " ")  # a tie goes to the earlier one
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "null", "NULL", "None")
INDEX_NAMES = re.compile(r"|unnamed: ?0|\.\.\.1|index|id|#|no\.?|nr\.?|row(\.?names?|_?id)?", re.IGNORECASE)
SURE_COUNT = 5  # so many whole numbers do not count up by chance

Row = list[str]


def _number(decimal: str) -> re.Pattern[str]:
    """A number with this decimal mark, whose thousands may be grouped by the other mark."""
    point, group = re.escape(decimal), "[,'’\xa0\u202f]" if decimal == "." else "[.'’\xa0\u202f]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?|[iI]nf)")


_NUMBER = {mark: _number(mark) for mark in ".,"}
_WHOLE = re.compile(r"-?\d+")


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    decimal: str
    first_line: int  # of the data, from 0
    names: Row  # one for each column, empty where the file gives none
    has_index: bool  # the header leaves the first column unnamed


def read_table(path: Path) -> pd.DataFrame:
    """The table in a CSV file, which may be gzipped.

    Titles, empty rows and an unnamed index column are left out. Columns of numbers are numeric, and others
    hold text. Without a header the columns are named "0", "1" and so on. The frame's index is each row's line
    in the file, from 1.

    Args:
        path: UTF-8 text with commas, semicolons, tabs, bars or spaces between its cells. In a Windows code
            page only the accented letters of names are lost.
    """
    try:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            if path.stat().st_size > MAX_BYTES or len(text := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text. Save it as CSV in UTF-8")
        return _parse(text, _layout(text.lstrip("\n").split("\n", HEAD_LINES)[:HEAD_LINES]))
    except (OSError, ValueError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {str(error).strip().rstrip('.')}.") from error


def numbers(table: pd.DataFrame, source: object, columns: Sequence[str] | None = None) -> np.ndarray:
    """Columns of a table as a matrix of finite floats, or an error that names the cell at fault.

    Args:
        table: As `read_table` gives it.
        source: The file's name, for messages.
        columns: The names of the columns wanted, in order. By default all.
    """
    for name in columns or ():
        if name not in table.columns:
            raise InputError(f"{source}: {unknown('column', name, table.columns)}")
    chosen = table if columns is None else table[list(columns)]
    matrix = chosen.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        cell = chosen.iat[row, column]
        raise InputError(
            f"Cannot read {source}: line {chosen.index[row]}, column {chosen.columns[column]!r} "
            + ("has no value." if pd.isna(cell) else f"holds {str(cell)!r}, which is not a finite number.")
        )
    return matrix


def read_numbers(path: Path) -> pd.DataFrame:
    """A CSV file in which every column is data, as a frame of finite floats. Row numbers are left out.

    Args:
        path: As for `read_table`.
    """
    table = read_table(path)
    name, first = table.columns[0], table.iloc[:, 0]
    if table.shape[1] > 1 and INDEX_NAMES.fullmatch(name) and first.is_unique:
        table = table.iloc[:, 1:]
    elif table.shape[1] > 1 and len(table) >= SURE_COUNT and counts_rows(first):
        raise InputError(
            f"Cannot read {path}: its first column counts the rows. If it is an index, delete it or name it "
            "'index'. If it is data, move it to another place."
        )
    return pd.DataFrame(numbers(table, path), columns=table.columns)


def counts_rows(column: Sequence[float] | pd.Series) -> bool:
    """Whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    values = np.asarray(column)
    return any(np.array_equal(values, np.arange(len(values)) + start) for start in (0, 1))


def _parse(text: str, layout: _Layout) -> pd.DataFrame:
    skipped = len(text) - len(text.lstrip("\n")) + layout.first_line
    body = "\n" * skipped + text.split("\n", skipped)[-1]  # so that pandas' messages give the file's lines
    table = pd.read_csv(
        io.BytesIO(body.encode()),
        sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
        decimal=layout.decimal,
        skiprows=skipped,
        names=range(len(layout.names)),
        index_col=False,
        na_values=MISSING,
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    table.index += skipped + 1
    for column in table.select_dtypes(exclude="number"):
        table[column] = table[column].astype(object).map(lambda cell: _value(cell, layout.decimal))
    table = table.dropna(how="all").infer_objects()
    kept = [j for j, name in enumerate(layout.names) if name or table[j].notna().any()][layout.has_index :]
    names = [layout.names[j] or str(position) for position, j in enumerate(kept)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two columns are named {twice[0]!r}")
    return table[kept].set_axis(names, axis=1)


def _value(cell: object, decimal: str) -> object:
    """A cell that pandas left as text: a number in a spreadsheet's spelling, a missing value, or text."""
    if not isinstance(cell, str):
        return cell
    if _NUMBER[decimal].fullmatch(cell := cell.strip()):
        plain = re.sub(rf"[^-+\w{decimal}]", "", cell.replace("−", "-"))
        return float(plain.replace(decimal, "."))
    return np.nan if cell in MISSING else cell


def _cells(line: str, delimiter: str) -> Row:
    line = line.strip() if delimiter == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def _layout(lines: list[str]) -> _Layout:
    delimiter = _delimiter(lines)
    rows = {at: row for at, line in enumerate(lines) if any(row := _cells(line, delimiter))}
    width = max(map(len, rows.values()))
    rows = {at: row + [""] * (width - len(row)) for at, row in rows.items()}
    late = list(rows.values())[len(rows) // 2 :]
    used = [j for j in range(width) if any(row[j] for row in late)]
    numeric = [j for j in used if sum(_is_number(row[j]) for row in late) > len(late) / 2]
    if not numeric:
        raise ValueError("it has no column of numbers")
    first = next((at for at, row in rows.items() if all(_is_number(row[j]) for j in numeric)), max(rows))
    above = [at for at in rows if at < first]

    def has_values(row: Row) -> bool:
        return any(_is_number(row[j]) for j in numeric) or all(row[j] in MISSING for j in used)

    def is_wide(row: Row) -> bool:
        return sum(map(bool, row)) >= len(used) - 1

    header = next((at for at in reversed(above) if is_wide(rows[at]) and not has_values(rows[at])), None)
    start = min(at for at in rows if (at > header if header is not None else has_values(rows[at])))
    data = [row for at, row in rows.items() if at >= start]
    names = [""] * width if header is None else _names(rows[header], used, data)
    if not any(names) and _is_numbered_header(data, used, start):
        names, start, data = data[0], start + 1, data[1:]
    has_index = any(names) and not names[used[0]] and len(used) > 1
    return _Layout(delimiter, _decimal(data, numeric, delimiter), start, names, has_index)


def _delimiter(lines: list[str]) -> str:
    """The mark that leaves the largest share of numbers in the later lines. One column gets the first."""
    filled = [line for line in lines if line.strip("".join(DELIMITERS) + '"')]
    if len(filled) < 2:
        raise ValueError("it has fewer than two rows")

    def share(delimiter: str) -> float:
        rows = (_cells(line, delimiter) for line in filled[len(filled) // 2 :][-10:])
        cells = [cell for row in rows for cell in row if cell]
        return sum(map(_is_number, cells)) / len(cells)

    splitting = [mark for mark in DELIMITERS if sum(mark in line for line in filled) > len(filled) / 2]
    best = max(splitting, key=share, default=DELIMITERS[0])
    if best == " " and (others := [mark for mark in splitting if mark != " " and share(mark)]):
        best = max(others, key=share)  # these spaces are within cells, or pad them
    if best == "," and share(DELIMITERS[0]) == share(",") == 1 and _commas_are_decimal(filled):
        return DELIMITERS[0]
    return best if share(best) else DELIMITERS[0]


def _commas_are_decimal(lines: list[str]) -> bool:
    """Whether lines such as 0,637 hold one number each, or two."""
    values = [line.strip() for line in lines if _is_number(line.strip())]
    if not values or any("." in value for value in values):
        return False
    above = lines[: [line.strip() for line in lines].index(values[0])]
    two_names = bool(above) and len(list(filter(None, _cells(above[-1], ",")))) == 2
    one_number = any(re.search(r"^[^,]*$|,0\d|^-0,|[eE]", value) for value in values)
    if two_names == one_number:
        raise ValueError(
            f"{values[0]!r} may be one number with a decimal comma, or two numbers. Save one column with "
            "decimal points, or give two columns a header such as x,y"
        )
    return one_number


def _names(row: Row, used: list[int], data: list[Row]) -> Row:
    """The columns' names in the line above the data. They are all empty if that line is a title."""
    names = [row[0].lstrip("#% "), *row[1:]] if row[0] != "#" else row
    if row[0] == "#" and len(used) < sum(map(bool, row)):  # NumPy's "# a b"
        names = [*row[1:], ""]
    named = [j for j, name in enumerate(names) if name]
    if named == used[:-1]:  # R's write.table gives the row names no heading
        labels = [line[used[0]] for line in data]
        is_index = not any(map(_is_number, labels)) or labels == [str(i + 1) for i in range(len(labels))]
        is_split = any(re.fullmatch(r"0\d+", line[used[-1]]) for line in data)  # as in 1 000
        if is_split or (len(named) > 1 and not is_index):
            raise ValueError(f"its header names {len(named)} columns, and its rows have {len(used)}")
        return ["", *names[:-1]] if is_index else [""] * len(names)
    return names if set(used[1:]) <= set(named) and len(named) <= len(used) + 1 else [""] * len(names)


def _is_numbered_header(rows: list[Row], used: list[int], line: int) -> bool:
    """Whether the first row numbers the columns, as pandas does by default."""
    first, *rest = ([row[j] for j in used] for row in rows)
    indexed = len(used) > 1 and not first[0] and all(row[0] for row in rest)
    if not rest or not all(map(_WHOLE.fullmatch, first[indexed:])):
        return False
    labels = [int(cell) for cell in first[indexed:]]
    stands_out = not any(all(map(_WHOLE.fullmatch, row[indexed:])) for row in rest)
    if len(used) == 1:  # a grid may start at 0 too
        values = [_value(row[0].replace(",", "."), ".") for row in rest]
        return labels == [0] and stands_out and not pd.Series(values).is_monotonic_increasing
    if counts_rows(labels) and (indexed or len(labels) >= SURE_COUNT or (stands_out and labels[0] == 0)):
        return True
    rising = all(a < b for a, b in pairwise(labels))
    if len(rest) >= SURE_COUNT and ((stands_out and rising) or (counts_rows(labels) and labels[0] == 0)):
        raise ValueError(
            f"line {line + 1} may be a header of numbers, or data. Give the columns names with letters"
        )
    return False


def _decimal(rows: list[Row], numeric: list[int], delimiter: str) -> str:
    """The mark under which the most cells are numbers. A cell such as 1,234 is a number under both."""
    cells = {row[j] for row in rows for j in numeric}
    point, comma = ({cell for cell in cells if _NUMBER[mark].fullmatch(cell)} for mark in ".,")
    if point != comma:
        if point - comma and comma - point:
            raise ValueError(f"it mixes decimal marks, as in {min(point - comma)} and {min(comma - point)}")
        return "." if point - comma else ","
    doubtful = sorted(cell for cell in comma if "," in cell)
    if doubtful and not (delimiter == ";" and len(numeric) > 1):
        raise ValueError(
            f"the comma in {doubtful[0]} may mark decimals or thousands. Save the numbers with decimal "
            "points, and with no marks for thousands"
        )
    return "," if doubtful else "."
