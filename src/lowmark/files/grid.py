"""Rows from a grid of cells, such as CSV: finds the delimiter and the header, and holds every row to the header."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TextIO

from lowmark.core.errors import InputError, Place, excerpt
from lowmark.core.text import is_blank
from lowmark.files.footers import without_footer
from lowmark.files.records import MAX_ROW, TOO_LONG, Row

GridLine = tuple[Place, Sequence[Any]]
IsKnown = Callable[[str], bool]

HEADER_WITHIN = 20
_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"})
_QUOTING = 'Put text that holds the delimiter, a quote or a line break in "double quotes", and double each quote in it.'


def delimited_lines(file: TextIO, name: str, is_known: IsKnown) -> Iterator[GridLine]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    sample = file.read(1 << 16)
    file.seek(0)
    if "\0" in sample:
        raise InputError("this is not a text file", "Save it as CSV, or give it its real extension.", Place(name))
    skipped = 0
    if declared := re.match(r"sep=(.)\n", sample):
        skipped, dialect = 1, (declared[1], False)
        file.readline()
    else:
        delimiters = "\t,;|" if name.lower().endswith(".tsv") else ",;\t|"
        dialect = _dialect(sample, delimiters, is_known)
    return _lines(file, name, dialect, skipped)


def _dialect(sample: str, delimiters: str, is_known: IsKnown) -> tuple[str, bool]:
    """The delimiter that gives the best header, and whether that header has a space after each one."""
    headers = {}
    for delimiter in delimiters:
        rows = list(islice(csv.reader(io.StringIO(sample), delimiter=delimiter), HEADER_WITHIN))
        index, fit = best_header([[cell.strip(' "') for cell in row] for row in rows], is_known)
        headers[delimiter] = (fit, rows[index] if rows else [])
    best = max(headers, key=lambda delimiter: headers[delimiter][0])
    return best, any(cell.startswith(" ") for cell in headers[best][1][1:])


def _lines(file: TextIO, name: str, dialect: tuple[str, bool], skipped: int) -> Iterator[GridLine]:
    place, room = Place(name, skipped + 1), MAX_ROW

    def bounded() -> Iterator[str]:
        nonlocal room
        while line := file.readline(room + 1):
            if (room := room - len(line)) < 0:
                raise InputError(TOO_LONG, "Look for a quote that is not closed.", place)
            yield line

    reader = csv.reader(bounded(), delimiter=dialect[0], skipinitialspace=dialect[1], strict=True)
    try:
        for cells in reader:
            yield place, cells
            place, room = Place(name, skipped + reader.line_num + 1), MAX_ROW
    except csv.Error:
        raise InputError("a quote in this row is not closed where its field ends", _QUOTING, place) from None


def best_header(rows: Sequence[Sequence[Any]], is_known: IsKnown) -> tuple[int, tuple[int, int]]:
    """The index of the header, and its fit: how many columns it names that are known, and how many in all.

    Only a title may stand above it: rows with fewer cells than it has, or that name no known column.
    """
    best, fit, widest = 0, (0, 0), 0
    for index, row in enumerate(rows):
        cells = [str(cell) for cell in row if not is_blank(cell)]
        known = sum(map(is_known, cells))
        is_wider = len(cells) > widest
        is_plain = known > 1 or (known and _spelt(cells[0]) == "id")
        if (is_wider and known > fit[0]) or (not fit[0] and (is_plain or (is_wider and widest < 2))):
            best, fit = index, (known, len(cells))
        widest = max(widest, len(cells))
    return best, fit


def _spelt(cell: Any) -> str:
    return str(cell).strip().lower()


def _is_empty(cells: Sequence[Any]) -> bool:
    return not cells or (is_blank(cells[0]) and all(map(is_blank, cells)))


def _repeats(cells: Sequence[Any], header: Sequence[str]) -> bool:
    return _spelt(cells[0]) == header[0] and list(map(_spelt, cells)) == header


def grid_rows(lines: Iterable[GridLine], is_known: IsKnown, footer: str | None, notes: list[str]) -> Iterator[Row]:
    lines = iter(lines)
    top = list(islice(lines, HEADER_WITHIN))
    while top and all(_is_empty(cells) for _, cells in top):
        top = list(islice(lines, HEADER_WITHIN))
    if not top:
        return
    index, _ = best_header([cells for _, cells in top], is_known)
    at, written = top[index]
    if not all(_is_empty(cells) for _, cells in top[:index]):
        notes.append(f"{at} is the header; what stands above it was not read.")
    header = ["" if cell is None else str(cell).strip() for cell in written]
    while not header[-1]:
        header.pop()
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise InputError(f"the column {excerpt(repeated)} is named twice", "Rename or remove one.", at)
    # Unnamed columns at the left are a margin, or the index that pandas and R write.
    margin = next(i for i, name in enumerate(header) if name)
    gaps = [i for i in range(margin, len(header)) if not header[i]]
    again = [_spelt(cell) for cell in written]
    # In a table of one column, an empty cell is a missing value, and a cell that repeats the header is a value.
    data = (
        (place, cells)
        for place, cells in chain(top[index + 1 :], lines)
        if cells and (len(header) == 1 or not (_is_empty(cells) or _repeats(cells, again)))
    )
    read = [name for name in header if name and is_known(name)]
    key = next((i for i, name in enumerate(header) if re.fullmatch(r"(?:.*[ _-])?id", name, re.I)), None)
    for place, cells in without_footer(data, header, key, footer, notes):
        if place.unit == "row":  # a workbook does not store the empty cells at a row's end
            cells = [*cells, *[""] * (len(header) - len(cells))]
        if len(cells) < len(header):
            raise InputError(
                f"{len(cells)} fields, expected {len(header)}", "Give every column a cell, even if empty.", place
            )
        if len(cells) > len(header) and not _is_empty(cells[len(header) :]):
            remedy = _QUOTING if place.unit == "line" else "Name every column in the header."
            raise InputError(f"{len(cells)} fields, expected {len(header)}", remedy, place)
        for gap in gaps:
            if not is_blank(cells[gap]):
                raise InputError(f"column {gap + 1} has a value but no name", "Name it in the header.", place)
        row = dict(zip(header, cells, strict=False))
        row.pop("", None)
        for column in (column for column in read if row[column] in _ERRORS):
            remedy = "Correct the formula, or empty the cell. If this text is meant, give the table as JSONL."
            raise InputError(f"{excerpt(column)} holds a spreadsheet's error value", remedy, place)
        yield place, row
