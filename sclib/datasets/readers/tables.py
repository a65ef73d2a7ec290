"""Read CSV, TSV and xlsx: find the table among the cells, and then its ids, labels and features."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from sclib.datasets.readers.columns import Column, split_columns
from sclib.datasets.readers.numbers import is_number, numbers, rough_values
from sclib.datasets.readers.samples import Options, Samples, require_room, role_of

Line = tuple[int, list[Any]]  # A row's number in the file, and its cells.
# Memory for each byte of text, since every cell is a Python object at first.
_GROWTH = 25
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_text(path: Path, options: Options) -> list[Samples]:
    """Read a file whose cells are separated by tabs, semicolons, bars, commas or spaces."""
    require_room(path.stat().st_size, _GROWTH)
    try:
        text = path.read_text(options.encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"It is not text in {options.encoding} ({error}). Save it as UTF-8, or give "
            "--encoding, such as cp1252 or utf-16."
        ) from None
    if "\0" in text:
        raise ValueError(f"It is not text in {options.encoding}. Try --encoding utf-16-le.")
    # Excel's hint at the separator, and the mark that NumPy puts before a header.
    lines = re.sub(r"\A(?i:sep=.)$|^# +(?=[^\d\s.,+-])", "", text, flags=re.MULTILINE).split("\n")
    separator = _separator([line for line in lines if line.strip()])
    reader = _split(
        [f"{line.strip() if separator == ' ' else line}\n" for line in lines], separator
    )
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise ValueError(f"Row {reader.line_num}: {error}. Is a quote left open?") from None
    return [_table(rows, options)]


def _split(lines: list[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """Return the first that splits most lines. Commas come late, since they may be decimal."""
    sample = lines[:: max(1, len(lines) // 50)]
    for separator in "\t;|, ":
        split = [len(row) > 1 for line in sample for row in islice(_split([line], separator), 1)]
        if 2 * sum(split) > len(split):
            return separator
    return ","


def read_workbook(path: Path, options: Options) -> list[Samples]:
    """Read a workbook's one visible sheet of numbers, or the named sheets."""
    from openpyxl import load_workbook  # Slow to import, and only workbooks need it.

    with ZipFile(path) as archive:
        require_room(sum(item.file_size for item in archive.infolist()), 5)
    with path.open("rb") as file:
        sheets = {}
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.title in options.variable or sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs record them wrongly.
                rows = ([_cell(value) for value in row] for row in sheet.values)
                sheets[sheet.title] = [
                    line for line in enumerate(rows, 1) if any(map(str, line[1]))
                ]
    filled = [name for name, rows in sheets.items() if _has_numbers(rows)]
    chosen = [name for name in options.variable if name in sheets] or filled
    if len(filled) > 1 and not set(options.variable) & set(sheets):
        raise ValueError(f"It has the sheets {', '.join(filled)}. Choose with --variable NAME.")
    tables = [_table(sheets.get(name, []), options) for name in chosen or [""]]
    tables[0].names |= {name.casefold() for name in sheets}
    return tables


def _has_numbers(lines: list[Line]) -> bool:
    """Tell a sheet of data from one of notes."""
    return sum(any(map(is_number, row)) for _, row in lines[:50]) > 1


def _cell(value: Any) -> Any:
    """Keep a sheet's numbers as numbers, whose decimal mark is then never in doubt."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return value if type(value) in (int, float) else "" if value is None else str(value)


def _table(lines: list[Line], options: Options) -> Samples:
    row_numbers, cells, notes = _rectangle(lines)
    columns = np.flatnonzero((cells != "").any(axis=0))
    cells, axes = cells[:, columns], ("row", "column")
    if options.samples == "columns":
        cells, row_numbers, columns, axes = cells.T, columns + 1, row_numbers - 1, axes[::-1]
    names = [""] * len(columns)
    if _has_header(cells, options, f"{axes[0]} {row_numbers[0]}"):
        names, cells, row_numbers = list(map(str, cells[0])), cells[1:], row_numbers[1:]
    if len(cells) < 2:
        raise ValueError(f"It has {len(cells)} {axes[0]}s of data, and clustering needs more.")
    heads = [Column(int(at) + 1, name, axes[1]) for at, name in zip(columns, names, strict=True)]

    def place(row: int, at: int) -> str:
        return f"{axes[0].capitalize()} {row_numbers[row]}, {heads[at]}"

    features, found = split_columns(cells, heads, options, place)
    if found.ids is not None and (last := found.ids[-1]).casefold().strip(":") in _SUMMARIES:
        raise ValueError(
            f"{axes[0].capitalize()} {row_numbers[-1]} is a {last!r}, not a sample. Remove it."
        )
    X = numbers(cells[:, features], options.decimal, lambda row, at: place(row, features[at]))
    found.views, found.notes = [X], notes + found.notes
    return found


def _rectangle(lines: list[Line]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Drop empty rows and any titles above the table. Return the rest, with their numbers."""
    lines = [(at, [c.strip() if isinstance(c, str) else c for c in row]) for at, row in lines]
    lines = [(at, row) for at, row in lines if row.count("") < len(row)]
    if not lines:
        raise ValueError("It is empty of data.")
    filled = [len(row) - row.count("") for _, row in lines]
    usual, start = Counter(filled[::-1]).most_common(1)[0][0], 0
    # A title has few cells. It may hold a number, as "Year: 2020" does, but is mostly words.
    while filled[start] < max(2, usual - 1) and filled[start] < usual:
        if (
            2 * sum(map(is_number, lines[start][1])) > filled[start]
            or 2 * filled[start] > usual + 1
        ):
            break
        start += 1
    notes = [f"row {at} is taken for a title" for at, _ in lines[:start]]
    lines = lines[start:]
    width = max(len(row) for _, row in lines)
    ends = [len(row) - next(i for i, c in enumerate(reversed(row)) if c != "") for _, row in lines]
    common = Counter(ends[::-1]).most_common(1)[0][0]
    if ends[0] == common - 1 and len(lines[0][1]) < common and not any(map(is_number, lines[0][1])):
        lines[0] = lines[0][0], ["", *lines[0][1]]  # R leaves out the name of its ids' column.
    elif (long := int(np.argmax(ends))) and ends[long] > max(common, ends[0]):
        raise ValueError(f"Row {lines[long][0]} has {ends[long]} cells, and most have {common}.")
    cells = np.full((len(lines), max(width, len(lines[0][1]))), "", dtype=object)
    for target, (_, row) in zip(cells, lines, strict=True):
        target[: len(row)] = row
    return np.array([at for at, _ in lines]), cells, notes


def _has_header(cells: np.ndarray, options: Options, first: str) -> bool:
    if options.header:
        return options.header == "yes"
    below = np.vectorize(is_number, otypes=[bool])(cells[1:21])
    numeric = 2 * below.sum(axis=0) > len(below)
    top = cells[0, numeric]
    words = np.array([cell != "" and not is_number(cell) for cell in top], dtype=bool)
    missing = {str(cell).casefold() for cell in top[words]} <= {
        "na",
        "nan",
        "n/a",
        "#n/a",
        "null",
        "?",
        "-",
    }
    if 2 * words.sum() > len(top) and not missing:
        return True
    named = any(role_of(str(cell)) for cell in cells[0])
    corner = cells[0, 0] == "" and (cells[1:, 0] != "").all()
    values = rough_values(top[~words & (top != "")])
    # Years, wavelengths and 0, 1, 2 as names rise in even steps.
    steps = np.diff(values)
    counted = len(values) > 1 and (steps > 0).all() and np.allclose(steps, steps[0], rtol=0.01)
    if len(values) == 2:
        counted = values.tolist() in ([0, 1], [1, 2])
    if named or (corner and counted):
        return True
    # So do other names, unevenly, or they are whole numbers above fractions.
    rest = rough_values(cells[1:21, numeric].ravel()).reshape(len(below), -1)
    rising = len(values) > 5 and (steps > 0).all() and not (np.diff(rest) > 0).all(axis=1).any()
    whole = (
        len(values) > 2 and steps.all() and (values % 1 == 0).all() and np.mean(rest % 1 > 0) > 0.8
    )
    if counted or rising or whole or corner or (words.any() and not missing):
        raise ValueError(
            f"It is unclear whether {first} is a header or data: it begins "
            f"{', '.join(map(repr, cells[0, :4]))}. Say --header yes or --header no."
        )
    return False
