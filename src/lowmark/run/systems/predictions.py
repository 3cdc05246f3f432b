"""Frozen predictions as the system: a table of `id, output`, LAIBench's `instance_id, model_output`, or a run."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from typing import IO, Any

from lowmark.core.case import ATTACHED, ATTEMPT, repeat_of
from lowmark.core.errors import InputError, Place, counted, excerpt, listed
from lowmark.files.paths import typed_path
from lowmark.files.records import Row
from lowmark.files.table import Table, name_in, place_of, read_table
from lowmark.run.data.case_store import CaseStore
from lowmark.run.data.name_spellings import ids_by_number, number_of
from lowmark.run.folder.reading import read_finished, read_rows
from lowmark.run.systems.job import Attempt, answered, failed

_IDS, _OUTPUTS = ("id", "instance_id"), ("output", "model_output")
_NAMES = ("system", "model_name_or_path")
_RECORD: Any = object()  # a key that no table has
_MISSING = failed("missing_prediction", "There is no prediction for this case.")


class Predictions:
    """`partial` says that the cases are only the first of their table, so that other ids may be its later ones."""

    def __init__(
        self, table: Table, index: Mapping[str, int], partial: bool, file: IO[bytes], notes: list[str]
    ) -> None:
        self.described: dict[str, Any] = {"source": "predictions"}
        self._places: dict[tuple[str, int], Place] = {}
        self._names: set[str] = set()
        if isinstance(table, (str, os.PathLike)) and typed_path(table).is_dir():
            self.described = {**read_finished(typed_path(table))["system"], "source": "predictions"}
            rows = _of_run(typed_path(table) / "cases.jsonl")
        else:
            known = [*_IDS, *_OUTPUTS, *_NAMES, "repeat", *ATTACHED]
            rows = read_table(table, "predictions", known, notes, dict.fromkeys([*_IDS, *_OUTPUTS]))
        self._spool = CaseStore(file, self._checked(rows, index, partial, notes))
        if not self._places:
            raise InputError(
                "there are no predictions for these cases", "Write rows of id, output.", place_of(table, "predictions")
            )
        self._offsets = dict(zip(self._places, (offset for offset, _ in self._spool.with_offsets()), strict=True))
        self._repeats = sorted({repeat for _, repeat in self._places})
        self.described["runs"] = len(self._repeats)
        if len(self._names) == 1:
            self.described["name"] = self._names.pop()

    def rows(self, cases: CaseStore) -> Iterator[dict[str, Any]]:
        for number, repeat in enumerate(self._repeats):
            for case in cases:
                offset = self._offsets.get((case["id"], repeat))
                yield answered(case, number, _MISSING if offset is None else self._spool.at(offset))

    def _checked(
        self, rows: Iterator[Row], index: Mapping[str, int], partial: bool, notes: list[str]
    ) -> Iterator[Attempt]:
        others, numbered = 0, cache(lambda: ids_by_number(index))
        for place, cells in rows:
            id_key, output_key = (next((key for key in keys if key in cells), None) for keys in (_IDS, _OUTPUTS))
            if not id_key or not output_key or not (name := name_in(cells[id_key])):
                remedy = f"Give each id and output, or instance_id and model_output. This row has: {listed(cells)}."
                raise InputError("this prediction has no id or no output", remedy, place)
            repeat = name_in(cells.get("repeat")) or "0"
            if not (repeat := number_of(repeat) or repeat).isdecimal() or len(repeat) > 6:
                raise InputError(f"the repeat {excerpt(repeat)} is not a whole number", "Number them 0, 1, 2.", place)
            if name not in index and (name := numbered().get(number_of(name), name)) not in index:
                if not partial:
                    raise InputError(
                        f"there is no case {excerpt(name)}", "Remove this prediction, or check the ids.", place
                    )
                others += 1
                continue
            if (first := self._places.setdefault((name, int(repeat)), place)) is not place:
                cause = f"the id {excerpt(name)} is predicted twice, first on {first.unit} {first.line}"
                raise InputError(cause, "Keep one or, for several runs, add a column repeat.", place)
            self._names.update(name_in(cells[key]) for key in _NAMES if cells.get(key))
            yield {
                "id": name,
                "output": cells[output_key],
                **{key: cells[key] for key in ATTACHED if key in cells},
                **cells.get(_RECORD, {}),
            }
        if others:
            notes.append(f"Not used: {counted(others, 'prediction')} for cases that are not within the limit.")


def _of_run(file: Any) -> Iterator[Row]:
    for line, row in enumerate(read_rows(file), 1):
        yield Place(str(file), line), {"output": None, **row, "repeat": repeat_of(row), _RECORD: row.get(ATTEMPT, {})}
