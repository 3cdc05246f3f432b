"""Rows from an XLSX workbook, as the person who opens it sees them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils import range_boundaries

from lowmark.core.errors import InputError, Place, listed
from lowmark.core.text import is_blank
from lowmark.files.cells import FormattedNumber
from lowmark.files.grid import HEADER_WITHIN, GridLine, IsKnown, best_header
from lowmark.files.records import plain

_MOST_BYTES = 10**9
_LAST_ROW = 1_048_576
_MOST_MERGED = 1_000_000
_LITERAL = r"""(?:"[^"]*"|\\.|[_*].|\[[^]]*]|[^\w"\\#?,./@[])*"""
_NUMBER_FORMAT = re.compile(rf"({_LITERAL})([#,]*0[0,]*|[#,]*#)(?:\.(0*)(#*))?({_LITERAL})")
_LITERAL_PART = re.compile(r""""([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*]|[_*].|\[[^]]*]""")


def workbook_lines(path: Path, is_known: IsKnown, notes: list[str]) -> list[GridLine]:
    """The rows of the visible sheet whose header fits best."""
    place = Place(str(path))
    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                cause = f"this workbook unpacks to more than {_MOST_BYTES // 10**9} GB"
                raise InputError(cause, "Save the sheet as CSV, which streams.", place)
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                if not (sheet := _chosen(visible, is_known, place, notes)):
                    return []
                with archive.open(sheet._worksheet_path) as source:
                    layout = _layout_of(source)
                return list(_lines(sheet, place, layout))
    except InputError:
        raise
    except Exception as error:  # a damaged file raises whatever its first bad part makes the reader meet
        raise InputError(f"cannot be read as a workbook: {error}", "Save it again as .xlsx or CSV.", place) from None


def _chosen(sheets: list[Any], is_known: IsKnown, place: Place, notes: list[str]) -> Any:
    tops = {
        sheet: [cells for _, cells in islice(_lines(sheet, place, _Layout([], [])), HEADER_WITHIN)] for sheet in sheets
    }
    fits = {sheet: best_header(top, is_known)[1][0] for sheet, top in tops.items() if top}
    best = [sheet for sheet, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        cause = f"it is not clear which sheet to read: {listed(sheet.title for sheet in best)}"
        raise InputError(cause, "Hide the others, or save the one as CSV.", place)
    if len(fits) > 1:
        notes.append(f"{place} has {len(fits)} sheets; only '{best[0].title}' was read.")
    return best[0] if best else None


@dataclass(frozen=True)
class _Layout:
    """What openpyxl's streaming reader leaves out."""

    merged: list[tuple[int, int, int, int]]
    uncomputed: list[str]


def _layout_of(source: IO[bytes]) -> _Layout:
    layout = _Layout([], [])
    for _, node in iterparse(source):
        tag = node.tag.rpartition("}")[2]
        if tag == "mergeCell":
            layout.merged.append(range_boundaries(node.attrib["ref"]))
        elif tag == "c" and len(node) and node.find("{*}f") is not None:
            # A formula that gives an empty text has been computed, and says that it is a text.
            layout.uncomputed.extend([] if node.findtext("{*}v") or node.get("t") == "str" else [node.get("r", "")])
        elif tag == "row":
            node.clear()
    return layout


def _lines(sheet: Any, place: Place, layout: _Layout) -> Iterator[GridLine]:
    if layout.uncomputed:
        remedy = "Open the workbook in a spreadsheet program and save it, or paste the values."
        raise InputError(f"the formula in {layout.uncomputed[0]} has not been computed", remedy, place)
    if sum(last - first for _, first, _, last in layout.merged) > _MOST_MERGED:
        raise InputError(f"over {_MOST_MERGED:,} cells are merged", "Unmerge them.", place)
    # A cell that is merged down over several rows belongs to each of them.
    from_above: dict[int, list[int]] = {}
    for column, first, _, last in layout.merged:
        for number in range(first + 1, last + 1):
            from_above.setdefault(number, []).append(column - 1)
    sheet.reset_dimensions()  # or every row would be as wide as the furthest stray cell
    above: list[Any] = []
    for number, row in enumerate(islice(sheet.rows, _LAST_ROW), 1):
        cells = [_value(cell) for cell in row] if row else []
        is_filled = not all(map(is_blank, cells))
        for column in from_above.get(number, ()):
            cells += [None] * (column + 1 - len(cells))
            cells[column] = above[column] if column < len(above) else None
        above = cells
        if is_filled:
            yield Place(place.source, number, "row"), cells


def _value(cell: Any) -> Any:
    value: Any = "" if cell.value is None else cell.value
    if isinstance(value, bool):
        return FormattedNumber(value, str(value).upper())
    if isinstance(value, time):
        pattern = cell.number_format.lower()
        shown = value.strftime(
            ("%I" if "am/pm" in pattern else "%H") + ":%M" + ":%S" * ("s" in pattern) + " %p" * ("am/pm" in pattern)
        )
        return shown if "hh" in pattern else shown.removeprefix("0")
    if type(value) not in (int, float):
        return plain(value.date() if isinstance(value, datetime) and value.time() == time() else value)
    # A sheet stores every number as a float, so the id 7 would otherwise be 7.0.
    number = int(value) if value == int(value) else value
    if cell.number_format.lower() in ("general", "@"):
        return FormattedNumber(number, f"{Decimal(repr(number)):f}") if 1e-9 <= abs(number) < 1e-4 else number
    return FormattedNumber(number, _shown(number, cell.number_format))


def _shown(number: float, pattern: str) -> str | None:
    """A number in a format of digits, decimals, a percent sign and literal text; or None for any other."""
    sections = pattern.split(";")
    index = 1 if number < 0 else 2 if number == 0 else 0
    index = index if index < len(sections) else 0
    if not (parts := _NUMBER_FORMAT.fullmatch(sections[index])):
        return None
    before, whole, fixed, optional, after = parts.groups("")
    is_percent = "%" in _LITERAL_PART.sub("", before + after)
    exact = abs(Decimal(repr(number))) * (100 if is_percent else 1)
    places = len(fixed + optional)
    rounded = exact.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)
    digits, _, decimals = f"{rounded:{',' * (',' in whole)}.{places}f}".partition(".")
    decimals = decimals[: len(fixed)] + decimals[len(fixed) :].rstrip("0")
    before, after = (_LITERAL_PART.sub(lambda part: "".join(part.groups("")), text) for text in (before, after))
    sign = "-" * (number < 0 and not index)
    return f"{sign}{before}{digits.zfill(whole.count('0'))}{'.' * bool(decimals)}{decimals}{after}".strip()
