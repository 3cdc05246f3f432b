"""Rows under a table that may be no part of it: totals, averages and notes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lowmark.core.errors import InputError, Place, counted, excerpt
from lowmark.core.text import fold, is_blank

_TOTAL = r"(?:grand |sub-?|zwischen)?(?:totals?|totaux|totale|summe)|gesamt|итого|всего|合计|总计|合計"
_STATISTIC = (
    r"sum|count|n|mean|average|avg|median|mode|min(?:imum)?|max(?:imum)?|range|lowest|highest"
    r"|accuracy|pass rate|overall|summary|variance"
    r"|sd|std\.?(?: ?dev)?|stdev|standard deviation|m[ée]dia|moyenne|mittelwert|durchschnitt|平均"
)
_TAIL = r"\.?(?:(?: [^\W\d]+)?(?: ?[:=(].*)?)"
_IS_TOTAL = re.compile(rf"(?:{_TOTAL}){_TAIL}")
_IS_SUMMARY = re.compile(rf"(?:{_TOTAL}|{_STATISTIC}){_TAIL}")
_IS_NOTE = re.compile(r"(?:sources?|notes?) ?:|(?:generated|exported|printed) \w|page \d|end of |confidential|[*©†#]")
_IS_FIGURE = re.compile(r"\W{0,2}\d.{0,20}")
_MOST_HELD = 50


def without_footer(
    lines: Iterable[tuple[Place, Sequence[Any]]],
    header: Sequence[str],
    key: int | None,
    footer: str | None,
    notes: list[str],
) -> Iterator[tuple[Place, Sequence[Any]]]:
    """`key` is the column of ids. A row that may be a footer is refused, unless `footer` says skip or keep."""
    if footer == "keep" or len(header) < 2:
        yield from lines
        return
    held: list[tuple[Place, Sequence[Any]]] = []
    suspects: list[tuple[Place, Sequence[Any]]] = []
    above = ""
    for place, cells in lines:
        name = _name(cells, key)
        if len(name) < 200 and _is_suspect(fold(name), cells, key, above):
            is_total = _IS_TOTAL.fullmatch(fold(name)) and _has_only_figures(cells)
            (suspects if is_total else held).append((place, cells))
            if len(held) <= _MOST_HELD:
                continue
        else:
            above = name
            held.append((place, cells))
        # An ordinary row follows them, so they are no footer.
        yield from held
        held.clear()
    if not (suspects := sorted(suspects + held, key=lambda line: line[0].line or 0)):
        return
    place, name = suspects[0][0], excerpt(_name(suspects[0][1], key))
    if footer != "skip":
        remedy = "Add --footer skip to leave out such rows, or --footer keep if they are data."
        raise InputError(f"the row {name} looks like a total or a footer", remedy, place)
    notes.append(f"Not read: {counted(len(suspects), 'footer row')}, from {name} at {place}.")


def _name(cells: Sequence[Any], key: int | None) -> str:
    if key is not None and key < len(cells) and not is_blank(cells[key]):
        return str(cells[key])
    return str(next(cell for cell in cells if not is_blank(cell)))


def _is_suspect(name: str, cells: Sequence[Any], key: int | None, above: str) -> bool:
    if _IS_SUMMARY.fullmatch(name):
        return key is not None or _has_only_figures(cells)
    # Under numbered ids, a name over figures is theirs.
    has_figures = _has_only_figures(cells) and sum(not is_blank(cell) for cell in cells) > 1
    if key is not None and re.search(r"\d", above) and not re.search(r"\d", name) and has_figures:
        return True
    is_unlike_an_id = key is not None and " " in name and bool(above) and " " not in above.strip()
    return bool(is_unlike_an_id or _IS_NOTE.match(name)) and sum(not is_blank(cell) for cell in cells) == 1


def _has_only_figures(cells: Sequence[Any]) -> bool:
    """Beside the row's name."""
    return sum(not is_blank(cell) and not _IS_FIGURE.fullmatch(str(cell).strip()) for cell in cells) <= 1
