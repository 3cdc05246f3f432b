"""Rows from JSONL and JSON files, and from data in memory."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, TextIO

from lowmark.core.errors import InputError, Place
from lowmark.files import strict_json

Row = tuple[Place, dict[str, Any]]

MAX_DEPTH = 100
MAX_ROW = 64_000_000
TOO_LONG = f"this row has more than {MAX_ROW // 10**6} million characters"
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_SHAPE = 'Write one JSON object for each row, such as {"id": "1", "output": "..."}: one a line, or all in one list.'


def json_rows(file: TextIO, name: str) -> Iterator[Row]:
    """The objects of a file, whether they follow one another or stand in a list. One is held at a time."""
    stream = _Stream(file, name)
    if stream.peek() != "[":
        while stream.peek():
            yield stream.row()
        return
    stream.skip()
    while stream.peek() not in ("]", ""):
        yield stream.row()
        if stream.peek() != ",":
            break
        stream.skip()
    if stream.peek() != "]":
        raise InputError("expected ',' or ']' after the row", "Check that the file is whole.", stream.place)
    stream.skip()
    if stream.peek():
        raise InputError("there is more after the list of rows", _SHAPE, stream.place)


class _Stream:
    """JSON values from a file that is read in pieces."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at, self._line = "", 0, 1

    @property
    def place(self) -> Place:
        return Place(self._name, self._line)

    def peek(self) -> str:
        """The next character that is not space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def skip(self) -> None:
        self._at += 1

    def row(self) -> Row:
        place = self.place
        if self.peek() != "{":
            raise InputError("this is not a JSON object", _SHAPE, place)
        while True:
            try:
                cells, end = strict_json.row_decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if len(self._text) - self._at > MAX_ROW and self._text.find("\n", error.pos) < 0:
                    raise InputError(TOO_LONG, _SHAPE, place) from None
                # No JSON token spans lines, so a fault with a line break after it is not just the end of this piece.
                if self._text.find("\n", error.pos) < 0 and self._read_more():
                    continue
                raise self._invalid(error) from None
            except (ValueError, RecursionError) as error:
                cause = _TOO_DEEP if isinstance(error, RecursionError) else str(error)
                raise InputError(cause, "Correct this row.", place) from None
            if self._text.count("{", self._at, end) + self._text.count("[", self._at, end) > MAX_DEPTH:
                cells = _plain_row(cells, place)
            self._advance(end)
            return place, cells

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        lines = self._text.count("\n", self._at, error.pos)
        where = f" on line {self._line + lines}" if lines else ""
        return InputError(f"this row is not valid JSON: {error.msg.removesuffix(' at')}{where}", _SHAPE, self.place)

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        more = self._file.read(max(1 << 16, min(held, MAX_ROW - held)))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def memory_rows(data: Any, name: str) -> Iterator[Row]:
    """The rows of an iterable of mappings or of a DataFrame, as plain JSON values. NaN is missing."""
    if hasattr(data, "itertuples"):
        if "id" in data.index.names and "id" not in data.columns:
            data = data.reset_index()
        if data.columns.has_duplicates:
            raise InputError("two columns have the same name", "Rename or drop one.", Place(name))
        columns = list(data.columns)
        data = (dict(zip(columns, values, strict=True)) for values in data.itertuples(index=False, name=None))
    elif hasattr(data, "iter_rows"):
        data = data.iter_rows(named=True)
    elif isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise InputError(
            f"a {type(data).__name__} is not a table", "Give a path, a list of dicts or a DataFrame.", Place(name)
        )
    for number, row in enumerate(data, 1):
        place = Place(name, number, "row")
        if not isinstance(row, Mapping):
            raise InputError(f"this row is a {type(row).__name__}", "Give a dict for each row.", place)
        yield place, _plain_row(row, place)


def _plain_row(row: Mapping[Any, Any], place: Place) -> dict[str, Any]:
    try:
        return {str(key): plain(value) for key, value in row.items()}
    except ValueError as error:
        raise InputError(str(error), "Use text, numbers, lists and dicts.", place) from None


def plain(value: Any, depth: int = 0) -> Any:
    """A Python, numpy or pandas value as a JSON value."""
    if depth > MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, (float, Decimal)):
        if math.isinf(value):
            raise ValueError("a number is infinite")
        return None if math.isnan(value) else float(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item, depth + 1) for item in value]
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, (date, time, timedelta)):
        return str(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    raise ValueError(f"a {type(value).__name__} cannot be stored as JSON")
