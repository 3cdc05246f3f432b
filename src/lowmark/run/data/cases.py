"""Reads and checks every case before any is scored, holding only their ids in memory."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import IO, Any

from lowmark.config.schema import HUMAN
from lowmark.core.case import (
    ANSWER_KEY,
    ATTEMPT,
    CONTENT,
    EXPECTED_CALLS,
    FIELDS,
    FORBIDDEN_CALLS,
    OF_THE_TASK,
)
from lowmark.core.conversation import USER
from lowmark.core.errors import InputError, Place, choices, excerpt, listed
from lowmark.core.json_paths import cell_at, without_path
from lowmark.core.text import is_blank
from lowmark.files.cells import alternatives_in, messages_in, structure_in
from lowmark.files.records import Row
from lowmark.files.table import Table, name_in, place_of, read_table
from lowmark.run.data.case_store import CaseStore
from lowmark.run.data.column_names import OTHER_NAMES, TURNS, implied_mapping
from lowmark.run.data.content import ContentReader, folder_of

_ALL_FIELDS = (*FIELDS, *CONTENT, EXPECTED_CALLS, FORBIDDEN_CALLS)


@dataclass(frozen=True)
class Layout:
    """How a table's rows become cases."""

    mapping: Mapping[str, str]
    """For a field, the column that holds it."""
    wanted: Mapping[str, str]
    """For each field or column that must be there, what wants it."""
    labels: Collection[str]
    """Columns of human labels, which are taken out of the case."""
    vet: Callable[[Mapping[str, Any], Place], None] | None = None
    """Refuses a case that a scorer could not read."""
    shown: Collection[str] = ()
    """The columns that a model sees."""
    answer_key: Collection[str] = ()
    """The columns, beside the fields, that scorers compare an output with."""
    is_prompt: bool = False
    """Whether a system will give the outputs."""

    def __post_init__(self) -> None:
        for field, column in self.mapping.items():
            if field not in (known := dict.fromkeys([*_ALL_FIELDS, *self.wanted, *self.shown])):
                raise InputError(f"'{field}' is not a case field", choices(field, known))
            if self._is_label(column):
                raise InputError(f"the column '{column}' holds human labels, which no scorer may see", "Map another.")
        for column in (column for column in self.wanted if self._is_label(column)):
            raise InputError(f"{self.wanted[column]} reads '{column}', which holds human labels", "Use another column.")

    def known(self) -> list[str]:
        named = [*self.mapping.values(), *self.wanted]
        return [*_ALL_FIELDS, *named, *(name.partition(".")[0] for name in named), *self.labels, "system"]

    def texts(self) -> dict[str, Callable[[Any], Any] | None]:
        """The columns of the fields, each with how a spreadsheet's cell holds its lists and objects."""
        readers: dict[str, Callable[[Any], Any] | None] = {"reference": alternatives_in}
        readers |= dict.fromkeys(("input", "output", "baseline"), messages_in)
        readers |= dict.fromkeys(("gold", "criteria", *CONTENT, EXPECTED_CALLS), structure_in)
        others = ("retrieved_contexts", "retrieval_context", "ground_truths", TURNS)
        columns = {self.mapping.get(field, field): readers.get(field) for field in _ALL_FIELDS}
        return {**columns, **dict.fromkeys(others, structure_in)}

    def described(self, columns: Collection[str]) -> str:
        fields = {self.mapping.get(field, field): field for field in _ALL_FIELDS}
        roles = {
            "fields": [
                name if fields[name] == name else f"{fields[name]} from {name}" for name in columns if name in fields
            ],
            "labels": [name for name in columns if self._is_label(name)],
            "metadata": [name for name in columns if name not in fields and not self._is_label(name)],
        }
        return "; ".join(f"{role}: {listed(names)}" for role, names in roles.items() if names)

    def for_row(self, cells: Mapping[str, Any]) -> "Layout":
        """With the fields that this row has under other tools' names."""
        if cells.keys().isdisjoint(OTHER_NAMES):
            return self
        taken = {*self.mapping, *self.mapping.values(), *self.labels, *(set(self.wanted) - set(_ALL_FIELDS))}
        implied = implied_mapping(cells, taken)
        return replace(self, mapping={**self.mapping, **implied}) if implied else self

    @cached_property
    def paths(self) -> list[str]:
        return [name for name in (*self.mapping.values(), *self.wanted) if "." in name]

    def split(self, cells: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The case, and the labels that stood in its row."""
        # A mapped column leaves the metadata, or a scorer without gold could read the reference by its old name.
        for field, column in self.mapping.items() if self.paths else ():
            if "." in column and (field in ANSWER_KEY or (self.is_prompt and field == "output")):
                cells = without_path(cells, column)
                inside = (path for path in self.paths if column.startswith(f"{path}.") and path in cells)
                cells |= {path: without_path(cells[path], column[len(path) + 1 :]) for path in inside}
        mapped = self.mapping.values()
        row = {name: value for name, value in cells.items() if name not in mapped and name not in self.mapping}
        for field, column in self.mapping.items():
            if column in cells:
                row[field] = _as_turns(cells[column]) if (field, column) == ("input", TURNS) else cells[column]
        row.pop(ATTEMPT, None)
        labels = {name: row.pop(name) for name in list(row) if self._is_label(name)}
        return {name: value for name, value in row.items() if name == "output" or not is_blank(value)}, labels

    def may_come_from_a_system(self, column: str) -> bool:
        is_a_slice = self.wanted.get(column) in ("--by", "--cluster", "a gate")
        return not (
            column in (*OF_THE_TASK, *self.answer_key, "system", ATTEMPT) or is_a_slice or self._is_label(column)
        )

    def _is_label(self, column: str) -> bool:
        return column in self.labels or column.lower().startswith(HUMAN)


class CaseTable(CaseStore):
    """A checked copy of a table's cases."""

    def __init__(self, table: Table, layout: Layout, limit: int | None, spool: IO[bytes], notes: list[str]) -> None:
        if limit is not None and limit < 1:
            raise InputError(f"a limit of {limit} leaves no case", "Give 1 or more.")
        self.place = place_of(table, "cases")
        self.index: dict[str, int] = {}
        self.labels: list[Row] = []
        self.found: dict[str, None] = {}
        """The table's columns, as it names them."""
        self.partial: dict[str, int | None] | None = None
        """Where the limit left rows out: the `cases` that were read, `of` how many. An iterator's are not counted."""
        self.layout = layout
        self.content = ContentReader(folder_of(table), layout.shown)
        super().__init__(spool, self._checked(table, limit, notes), self.content.images)
        self.columns = f"{self.place}: {self.layout.described(self.found)}"
        if not self.index:
            raise InputError("there are no cases", "Add a row for each, with at least an output.", self.place)

    def _checked(self, table: Table, limit: int | None, notes: list[str]) -> Iterator[dict[str, Any]]:
        layout = self.layout
        lines: list[int | None] = []
        id_column = layout.mapping.get("id", "id")
        has_ids = None
        rows = read_table(table, "cases", layout.known(), notes, layout.texts())
        for place, cells in islice(rows, limit):
            layout = self.layout = layout.for_row(cells)
            cells.update({path: cell for path in layout.paths if (cell := cell_at(cells, path)) is not None})
            has_ids = id_column in cells if has_ids is None else has_ids
            name = name_in(cells.get(id_column))
            if has_ids != bool(name) or isinstance(cells.get(id_column), (dict, list)):
                cause = "this row has no usable id" if has_ids else "this row has an id, and the first has none"
                raise InputError(cause, "Give every row an id, or none: then rows are numbered.", place)
            name = name or str(len(lines) + 1)
            if name in self.index:
                cause = f"the id {excerpt(name)} is used twice, first on {place.unit} {lines[self.index[name]]}"
                raise InputError(
                    cause, "Give each case its own id, or name another column with --map id=COLUMN.", place
                )
            self.index[name] = len(lines)
            lines.append(place.line)
            case, labels = layout.split(cells)
            try:
                case = _in_order(self.content.read(case | {"id": name}, is_prompt=layout.is_prompt))
            except ValueError as error:
                raise InputError(f"case {excerpt(name)} is refused: {error}", "Correct the row.", place) from None
            if layout.vet:
                layout.vet(case, place)
            self.found.update(dict.fromkeys(cells))
            if labels:
                self.labels.append((place, {"id": name, **labels}))
            yield case
        if rest := _rows_left(rows, 1 if isinstance(table, Iterator) else None):
            self.partial = {"cases": len(lines), "of": None if isinstance(table, Iterator) else len(lines) + rest}


def _in_order(case: Mapping[str, Any]) -> dict[str, Any]:
    """The fields first, so that the order of a table's columns changes no digest."""
    return {name: case[name] for name in (*(name for name in FIELDS if name in case), *sorted(case.keys() - FIELDS))}


def _as_turns(turns: Any) -> Any:
    is_texts = isinstance(turns, list) and all(isinstance(turn, str) for turn in turns)
    return [{"role": USER, "content": turn} for turn in turns] if is_texts else turns


def _rows_left(rows: Iterator[Row], most: int | None) -> int:
    """A bad row past the limit ends the count, and not the run."""
    count = 0
    try:
        for _ in islice(rows, most):
            count += 1
    except InputError:
        count += 1
    return count
