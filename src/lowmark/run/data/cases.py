"""Reads and checks every case before any is scored, holding only their ids in memory."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from lowmark.config.schema import HUMAN
from lowmark.core.case import ATTEMPT, FIELDS
from lowmark.core.errors import InputError, Place, choices, excerpt, listed
from lowmark.core.text import is_blank
from lowmark.files.cells import alternatives_in, structure_in
from lowmark.files.records import Row
from lowmark.files.table import Table, name_in, place_of, read_table
from lowmark.run.data.case_store import CaseStore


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

    def __post_init__(self) -> None:
        for field, column in self.mapping.items():
            if field not in FIELDS and field not in self.wanted:
                raise InputError(
                    f"'{field}' is not a case field", choices(field, dict.fromkeys([*FIELDS, *self.wanted]))
                )
            if self._is_label(column):
                raise InputError(f"the column '{column}' holds human labels, which no scorer may see", "Map another.")
        for column in (column for column in self.wanted if self._is_label(column)):
            raise InputError(f"{self.wanted[column]} reads '{column}', which holds human labels", "Use another column.")

    def known(self) -> list[str]:
        return [*FIELDS, *self.mapping.values(), *self.wanted, *self.labels, "system"]

    def texts(self) -> dict[str, Callable[[Any], Any] | None]:
        """The columns of the fields, each with how a spreadsheet's cell holds its lists and objects."""
        readers = {"reference": alternatives_in, "gold": structure_in, "criteria": structure_in}
        return {self.mapping.get(field, field): readers.get(field) for field in FIELDS}

    def described(self, columns: Collection[str]) -> str:
        fields = {self.mapping.get(field, field): field for field in FIELDS}
        roles = {
            "fields": [
                name if fields[name] == name else f"{fields[name]} from {name}" for name in columns if name in fields
            ],
            "labels": [name for name in columns if self._is_label(name)],
            "metadata": [name for name in columns if name not in fields and not self._is_label(name)],
        }
        return "; ".join(f"{role}: {listed(names)}" for role, names in roles.items() if names)

    def split(self, cells: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The case, with its fields first and without its blanks, and the labels that stood in its row."""
        # A mapped column leaves the metadata, or a scorer without gold could read the reference by its old name.
        mapped = self.mapping.values()
        row = {name: value for name, value in cells.items() if name not in mapped and name not in self.mapping}
        row |= {field: cells[column] for field, column in self.mapping.items() if column in cells}
        row.pop(ATTEMPT, None)
        labels = {name: row.pop(name) for name in list(row) if self._is_label(name)}
        order = [*(name for name in FIELDS if name in row), *sorted(name for name in row if name not in FIELDS)]
        return {name: row[name] for name in order if name == "output" or not is_blank(row[name])}, labels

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
        super().__init__(spool, self._checked(table, layout, limit, notes))
        self.columns = f"{self.place}: {layout.described(self.found)}"
        if not self.index:
            raise InputError("there are no cases", "Add a row for each, with at least an output.", self.place)

    def _checked(self, table: Table, layout: Layout, limit: int | None, notes: list[str]) -> Iterator[dict[str, Any]]:
        lines: list[int | None] = []
        id_column = layout.mapping.get("id", "id")
        has_ids = None
        rows = read_table(table, "cases", layout.known(), notes, layout.texts())
        for place, cells in islice(rows, limit):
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
            case.pop("id", None)
            case = {"id": name, **case}
            if layout.vet:
                layout.vet(case, place)
            self.found.update(dict.fromkeys(cells))
            if labels:
                self.labels.append((place, {"id": name, **labels}))
            yield case
        if rest := _rows_left(rows, 1 if isinstance(table, Iterator) else None):
            self.partial = {"cases": len(lines), "of": None if isinstance(table, Iterator) else len(lines) + rest}


def _rows_left(rows: Iterator[Row], most: int | None) -> int:
    """A bad row past the limit ends the count, and not the run."""
    count = 0
    try:
        for _ in islice(rows, most):
            count += 1
    except InputError:
        count += 1
    return count
