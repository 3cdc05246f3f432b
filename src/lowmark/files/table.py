"""One way in for every table: a file of any supported format, or data in memory."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from lowmark.core.errors import InputError, Place, excerpt, listed
from lowmark.core.text import fold
from lowmark.files.cells import FormattedNumber
from lowmark.files.encoding import code_page, open_text
from lowmark.files.grid import IsKnown, delimited_lines, grid_rows
from lowmark.files.records import Row, json_rows, memory_rows


class Frame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...


Table = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Frame


@dataclass(frozen=True)
class TableFile:
    """A path, with what the user says of how to read it."""

    path: str
    encoding: str | None = None
    """Of a CSV or TSV file that is not Unicode."""
    footer: str | None = None
    """Whether to skip or keep rows that look like totals or notes."""

    def __post_init__(self) -> None:
        if self.footer not in (None, "skip", "keep"):
            raise InputError(f"--footer cannot be {excerpt(self.footer)}", "Write skip or keep.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"there is no encoding {excerpt(self.encoding)}", "Write, say, windows-1251.") from None

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path


def read_as(table: Any, encoding: str | None, footer: str | None) -> Any:
    """A table, several files or None, with these options on each file."""
    if isinstance(table, (str, os.PathLike)):
        return TableFile(os.fspath(table), encoding, footer) if encoding or footer else table
    is_files = isinstance(table, (list, tuple)) and all(isinstance(item, (str, os.PathLike)) for item in table)
    return [read_as(item, encoding, footer) for item in table] if is_files else table


def read_table(
    table: Table,
    name: str,
    known: Iterable[str],
    notes: list[str],
    texts: Mapping[str, Callable[[Any], Any] | None] = {},
) -> Iterator[Row]:
    """Each row with its place, one at a time. `name` stands for data in memory in messages.

    A column that differs from one of `known` only in letter case or spacing takes that spelling. In the columns
    `texts`, a spreadsheet's cell is the text that it shows, or what that column's function makes of the text.
    """
    exact = list(known)
    spelling = {column_key(column): column for column in reversed(exact)}
    if isinstance(table, (str, os.PathLike)):
        file = table if isinstance(table, TableFile) else TableFile(os.fspath(table))
        readers = {column_key(column): reader for column, reader in {"id": None, **texts}.items()}
        rows = _file_rows(file, lambda column: column_key(column) in spelling, readers, notes)
    else:
        rows = memory_rows(table, name)
    names: dict[str, str] = {column: column for column in exact}
    as_written: set[str] = set()
    for place, cells in rows:
        if cells.keys() <= as_written:
            yield place, cells
            continue
        row: dict[str, Any] = {}
        for column, value in cells.items():
            if column not in names:
                names[column] = spelling.get(column_key(column), column)
            if names[column] in row:
                raise InputError(f"two columns are read as {excerpt(names[column])}", "Rename or remove one.", place)
            row[names[column]] = value
        as_written.update(column for column in cells if names[column] == column)
        yield place, row


def tables_in(given: Any) -> list[Table]:
    """One table, several files, or none."""
    if isinstance(given, (list, tuple)) and all(isinstance(item, (str, os.PathLike)) for item in given):
        return list(given)
    return [] if given is None else [given]


def names_in(given: str | Sequence[str]) -> list[str]:
    """From a list, or from names parted by commas."""
    return [name.strip() for each in ([given] if isinstance(given, str) else given) for name in each.split(",")]


def place_of(table: Table, name: str) -> Place:
    return Place(str(table) if isinstance(table, (str, os.PathLike)) else name)


def name_in(value: Any) -> str:
    """An id or another name in a cell, as text. `007` keeps its zeros, and the number 7.0 is `7`."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value.strip() if value.isascii() else unicodedata.normalize("NFC", value.strip())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def column_key(column: str) -> str:
    """What is left of a column's name without letter case and spacing."""
    return re.sub(r"[ _-]", "", fold(column))


def _file_rows(
    table: TableFile, is_known: IsKnown, texts: Mapping[str, Callable[[Any], Any] | None], notes: list[str]
) -> Iterator[Row]:
    path = Path(table.path)
    suffix = path.suffix.lower()
    if not path.is_file():
        cause = "this is not a regular file" if path.exists() else "there is no such file"
        raise InputError(cause, "Give the path of a JSONL, JSON, CSV, TSV, XLSX or Parquet file.", Place(str(path)))
    if suffix in (".xlsx", ".xlsm"):
        from lowmark.files.workbook import workbook_lines

        rows = grid_rows(workbook_lines(path, is_known, notes), is_known, table.footer, notes)
        yield from _read_cells(((place, _unformatted(cells, texts, place)) for place, cells in rows), texts)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        with open_text(path) as file:
            yield from _unwrapped(json_rows(file, str(path)), is_known)
    elif suffix in (".parquet", ".pq"):
        yield from memory_rows(_parquet_rows(path), str(path))
    elif suffix in (".csv", ".tsv", ".txt"):
        if (encoding := code_page(path)) and not table.encoding:
            notes.append(f"{path} is not UTF-8, and was read as {encoding}. If that is wrong, add --encoding.")
        encoding = encoding and (table.encoding or encoding)
        with open_text(path, encoding, "Save it as UTF-8, or name its encoding with --encoding.") as file:
            if file.encoding.startswith(("utf-16", "utf-32")) or (encoding and table.encoding):
                notes.append(f"{path} was read as {file.encoding}.")
            lines = delimited_lines(file, str(path), is_known)
            yield from _read_cells(grid_rows(lines, is_known, table.footer, notes), texts)
    else:
        remedy = "Save the table as .jsonl, .json, .csv, .tsv, .xlsx or .parquet."
        raise InputError(f"the extension '{suffix}' is not a known format", remedy, Place(str(path)))


def _unwrapped(rows: Iterator[Row], is_known: IsKnown) -> Iterator[Row]:
    """A file of one object that is no row itself, such as `{"data": [...]}`, stands for its one list of objects."""
    first = list(islice(rows, 2))
    if len(first) == 1:
        place, cells = first[0]
        lists = [key for key, cell in cells.items() if isinstance(cell, list) and cell and isinstance(cell[0], dict)]
        is_a_row = any(is_known(key) and (key in lists or column_key(key) != "id") for key in cells)
        if len(lists) > 1 and not is_a_row:
            raise InputError(f"this object has several lists of rows: {listed(lists)}", "Save one by itself.", place)
        if lists and not is_a_row:
            return memory_rows(cells[lists[0]], place.source)
    return chain(first, rows)


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError("Parquet needs pyarrow", "Install lowmark[parquet].", Place(str(path))) from None
    try:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            for batch in file.iter_batches(batch_size=32):
                yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"this is not a readable Parquet file: {error}", "Save it again.", Place(str(path))) from None


def _unformatted(cells: Mapping[str, Any], texts: Collection[str], place: Place) -> dict[str, Any]:
    row = dict(cells)
    for column, cell in cells.items():
        if isinstance(cell, FormattedNumber):
            row[column] = cell.text if column_key(column) in texts else cell.value
            if row[column] is None:
                cause = f"the number in {excerpt(column)} has a format whose text cannot be worked out"
                raise InputError(cause, "Format the cell as text, or save the sheet as CSV.", place)
    return row


def _read_cells(rows: Iterable[Row], texts: Mapping[str, Callable[[Any], Any] | None]) -> Iterator[Row]:
    readers = None
    for place, cells in rows:
        if readers is None:
            readers = {column: reader for column in cells if (reader := texts.get(column_key(column)))}
        for column, reader in readers.items():
            cells[column] = reader(cells[column])
        yield place, cells
