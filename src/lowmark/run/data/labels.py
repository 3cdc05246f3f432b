"""Reads human labels from a table in any of its usual shapes."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from lowmark.config.schema import HumanScale
from lowmark.core.case import CONTENT, FIELDS
from lowmark.core.errors import InputError, Place, counted, excerpt, listed
from lowmark.core.text import fold, is_blank
from lowmark.files.records import Row
from lowmark.files.table import Table, name_in, place_of, read_table
from lowmark.run.data.label_columns import LabelOptions, Roles, roles_of

_ABOUT_A_LABEL = ("id", "scale", "system", "output_digest")
_COMMENTS = ("comment", "comments", "note", "notes", "reasoning", "reason", "rationale")
_NOT_RATERS = (*FIELDS, *CONTENT, *_ABOUT_A_LABEL, "rater", "level", *_COMMENTS, "Unnamed: 0")
_MOST_SEEN = 20_000


_NUMBERED = re.compile(r"(?i)[a-z]|[^\W\d]*[ _#-]*\d{1,2}|[^\W\d]+[ _-][a-e]")


class Label(NamedTuple):
    id: str
    scale: str
    rater: str
    level: int
    system: str
    output_digest: str
    comment: str
    place: Place


class LabelReader:
    """Gathers labels on the declared scales. `columns` are those in which it found them.

    `tables` says of each table which columns were taken for what. The `unnamed` raters are called after their file or
    their one column, for want of a name. The `numbered` ones have a place in the table, as rater1 has, and no name.

    With `any_scale`, every scale that a table names has that one's levels, and is added to `scales`.
    """

    def __init__(self, scales: Sequence[HumanScale], notes: list[str], any_scale: HumanScale | None = None) -> None:
        self.labels: list[Label] = []
        self.columns: set[str] = set()
        self.tables: list[str] = []
        self.unnamed: set[str] = set()
        self.numbered: set[str] = set()
        self.scales = list(scales)
        self._notes, self._any_scale = notes, any_scale
        self._by_column = {column: scale for scale in scales for column in scale.label_columns}
        self._named: dict[str, HumanScale | None] = {scale.name: scale for scale in scales}
        self._levels: dict[tuple[str, str], int] = {}
        self._indexes: dict[str, int | None] = {}
        self._other_scales: Counter[str] = Counter()
        self._off_scale: dict[str, InputError] = {}
        self._passed_over = set(_NOT_RATERS) - {name for name in _COMMENTS if name in self._by_column}
        self._file_rater = "rater"

    def take_as_raters(self, *columns: str) -> None:
        self._passed_over.difference_update(columns)

    def rows(
        self,
        table: Table,
        options: LabelOptions,
        *,
        numbered: bool = False,
        beside: Sequence[str] = (),
        with_folder: bool = False,
    ) -> Iterator[Row]:
        """A table's rows, for `add`. `numbered` lets them do without ids, and the columns `beside` are not raters."""
        self._passed_over.update(beside)
        self._passed_over.difference_update(options.raters)
        # Sheets that come back from several people are told apart by their names.
        self._file_rater = "rater"
        if isinstance(table, (str, os.PathLike)):
            self._file_rater = (f"{Path(table).resolve().parent.name}/" if with_folder else "") + Path(table).stem
        rows = self._with_ids(table, options, numbered, beside)
        seen = list(islice(rows, 1))
        if not seen:
            return
        # A row for each label may be a million rows, and its header says all.
        seen += [] if {"rater", "level"} <= set(seen[0][1]) else rows
        place = place_of(table, "labels")
        roles = roles_of(
            [cells for _, cells in seen], options, self._by_column, self._passed_over, self._level_of, place
        )
        self.tables.append(f"{place}: {roles}")
        self.columns.update(roles.levels)
        unnamed = self._unnamed_in(roles, options)
        self.numbered.update(() if options.raters else filter(_NUMBERED.fullmatch, map(name_in, roles.levels)))
        if options.rated_by and not unnamed:
            raise InputError("--rated-by is for a table that names no rater", "Leave it out.", place)
        self.unnamed.update(() if options.rated_by else unnamed)
        kept = {*_ABOUT_A_LABEL, *_COMMENTS, *roles.levels, *beside}
        is_plain = roles.rater == "rater" and roles.levels == ["level"]
        for where, cells in chain(seen, rows):
            if not is_plain:
                rater = {"rater": cells.get(roles.rater) if roles.rater else options.rated_by}
                cells = {name: cell for name, cell in cells.items() if name in kept}
                cells |= rater if roles.rater or options.rated_by else {}
            yield where, cells

    def _with_ids(self, table: Table, options: LabelOptions, numbered: bool, beside: Sequence[str]) -> Iterator[Row]:
        id_column = options.mapping.get("id", "id")
        known = [*_NOT_RATERS, *options.mapping.values(), *options.raters, *options.models, *self._by_column, *beside]
        renamed = [
            (role, column) for role, column in options.mapping.items() if role in ("id", "system") and role != column
        ]
        rows = read_table(table, "labels", known, self._notes, {id_column: None})
        for number, (place, cells) in enumerate(rows, 1):
            for role, column in renamed:
                cells |= {role: cells.pop(column)} if column in cells else {}
            if "id" not in cells:
                if not numbered:
                    remedy = f"The columns are: {listed(cells)}. Name the right one with --map id=COLUMN."
                    raise InputError("labels need an id column", remedy, place)
                cells["id"] = number
            yield place, cells

    def _unnamed_in(self, roles: Roles, options: LabelOptions) -> list[str]:
        if roles.rater or options.raters:
            return []
        listed_as_raters = {column for scale in self.scales for column in scale.columns or ()}
        own = [name for name in roles.levels if name in self._by_column or len(roles.levels) == 1]
        return [self._file_rater if name == "level" else name_in(name) for name in own if name not in listed_as_raters]

    def _level_of(self, value: Any) -> int | None:
        """Its index on the first scale that has it."""
        if (text := str(value)) not in self._indexes:
            scales = [*self.scales, *filter(None, [self._any_scale])]
            indexes = (scale.levels.index(level) for scale in scales if (level := scale.scale.read(value)) is not None)
            self._indexes[text] = next(indexes, None)
        return self._indexes[text]

    def add(self, rows: Iterable[Row]) -> None:
        # But for its id, a row is nearly always one that was seen before, and reading it is most of the cost.
        seen: dict[tuple[Any, ...], tuple[list[tuple[str, str, int, str, str, str]], Counter[str]]] = {}
        for place, cells in rows:
            name = name_in(cells.pop("id"))
            try:
                labels, others = seen[key := tuple(cells.items())]
            except (KeyError, TypeError) as miss:
                others = Counter()
                labels = list(self._labels_in(place, cells, others))
                if isinstance(miss, KeyError) and len(seen) < _MOST_SEEN and all(type(v) is str for _, v in key):
                    seen[key] = labels, others
            if labels and not name:
                raise InputError("this label has no id", "Give it the id of the case that was rated.", place)
            for label in labels:
                self.labels.append(Label(name, *label, place))
            if others:
                self._other_scales += others
        self._settle()

    def _labels_in(
        self, place: Place, cells: Mapping[str, Any], others: Counter[str]
    ) -> Iterator[tuple[str, str, int, str, str, str]]:
        system = name_in(cells.get("system"))
        digest = name_in(cells.get("output_digest")).lower().removeprefix("sha256:")
        comment = next(
            (
                text
                for name in _COMMENTS
                if name in self._passed_over and isinstance(text := cells.get(name), str) and text
            ),
            "",
        )
        for column, scale, rater, value in self._cells(place, cells, others):
            if (level := self._level(scale, value, column, place)) is not None:
                yield scale.name, rater, level, system, digest, comment.strip()

    def _settle(self) -> None:
        """A scale that the user never named, and that shares no level with theirs, is simply another scale."""
        used = {label.scale for label in self.labels} if self._off_scale else set()
        for name, error in self._off_scale.items():
            if name in used or not used:
                raise error
            self._notes.append(f"Not used: the scale '{name}', which has other levels.")
            self.scales = [scale for scale in self.scales if scale.name != name]
        if others := self._other_scales:
            self._notes.append(f"Not used: {counted(others.total(), 'label')} on other scales ({listed(others, 6)}).")
        self._off_scale, self._other_scales = {}, Counter()

    def _cells(
        self, place: Place, cells: Mapping[str, Any], others: Counter[str]
    ) -> Iterator[tuple[str, HumanScale, str, Any]]:
        """The column, scale, rater and value of each label in a row. Those on other scales are counted in `others`."""
        rater, named = name_in(cells.get("rater")), name_in(cells.get("scale"))
        columns = ["level"] if "level" in cells else [column for column in cells if column not in self._passed_over]
        if rater and not self._any_scale and sum(column not in self._by_column for column in columns) > 1:
            remedy = (
                f"Name that column with --map level=COLUMN, or after its scale ({listed(s.name for s in self.scales)})."
            )
            raise InputError(f"it is not clear which of {listed(columns)} holds the level", remedy, place)
        for column in columns:
            if is_blank(value := cells[column]):
                continue
            if "rater" in cells and not rater:
                raise InputError("this label has no rater", "Name the rater in every row.", place)
            on = column if rater and len(columns) > 1 else named
            if not (scale := self._by_column.get(column) or self._scale(on, place)):
                others[on] += 1
            elif isinstance(value, (dict, list)):
                each = value.items() if isinstance(value, dict) else enumerate(value, 1)
                yield from ((column, scale, str(who), level) for who, level in each if not is_blank(level))
            else:
                yield column, scale, rater or (self._file_rater if column == "level" else name_in(column)), value

    def _scale(self, name: str, place: Place) -> HumanScale | None:
        if not name and len(self.scales) > 1:
            remedy = f"Add a scale column that names one of: {listed(scale.name for scale in self.scales)}."
            raise InputError("this label does not say which scale it is on", remedy, place)
        if name not in self._named:
            scale_named = next((scale for scale in self.scales if not name or fold(scale.name) == fold(name)), None)
            if self._any_scale and not scale_named:
                scale_named = self._any_scale.model_copy(update={"name": name or self._any_scale.name})
                self.scales.append(scale_named)
            self._named[name] = scale_named
        return self._named[name]

    def _level(self, scale: HumanScale, value: Any, column: str, place: Place) -> int | None:
        if (key := (scale.name, str(value))) in self._levels:
            return self._levels[key]
        if (level := scale.scale.read(value)) is not None:
            return self._levels.setdefault(key, scale.levels.index(level))
        remedy = f"Write one of: {listed(scale.levels)}. Leave the cell empty for a case that was not rated."
        if column != "level" and column not in self._by_column:
            remedy += f" If '{column}' is not a rater, name those that are with --raters."
        error = InputError(f"{excerpt(value)} in '{column}' is not a level of '{scale.name}'", remedy, place)
        if not self._any_scale:
            raise error
        self._off_scale.setdefault(scale.name, error)
        return None
