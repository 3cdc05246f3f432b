"""Frozen predictions as the system: a table of `id, output`, LAIBench's, a provider's batch output, or a run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO, Any

from lowmark.core.case import ATTACHED, ATTEMPT, repeat_of
from lowmark.core.content import MESSAGES, read_content
from lowmark.core.errors import InputError, Place, counted, excerpt, listed
from lowmark.core.json_paths import cell_at
from lowmark.core.text import as_text
from lowmark.files.cells import messages_in
from lowmark.files.paths import typed_path
from lowmark.files.records import Row
from lowmark.files.table import Table, name_in, place_of, read_table
from lowmark.run.data.case_store import CaseStore
from lowmark.run.data.cases import CaseTable
from lowmark.run.data.content import folder_of
from lowmark.run.data.name_spellings import ids_by_number, number_of
from lowmark.run.folder.reading import read_finished, read_rows
from lowmark.run.systems.job import CRASH, Attempt, answered, attempt_of, failed, has_retrieved, under_own_names

_IDS, _OUTPUTS = ("id", "instance_id"), ("output", "model_output")
_NAMES = ("system", "model_name_or_path")
_RECORD: Any = object()  # a key that no table has
_MISSING = failed("missing_prediction", "There is no prediction for this case.")


class Predictions:
    """`partial` says that the cases are only the first of their table, so that other ids may be its later ones."""

    def __init__(self, table: Table, cases: CaseTable, partial: bool, file: IO[bytes], notes: list[str]) -> None:
        self.described: dict[str, Any] = {"source": "predictions"}
        self._cases, self._content = cases, replace(cases.content, beside=folder_of(table))
        self._places: dict[tuple[str, int], Place] = {}
        self._names: set[str] = set()
        mapping = cases.layout.mapping
        self._ids = [*filter(None, [mapping.get("id")]), *_IDS]
        self._outputs = [*filter(None, [mapping.get("output")]), *_OUTPUTS]
        if isinstance(table, (str, os.PathLike)) and typed_path(table).is_dir():
            self.described = {**read_finished(typed_path(table))["system"], "source": "predictions"}
            self._content = replace(cases.content, beside=typed_path(table))
            rows = _of_run(typed_path(table) / "cases.jsonl")
        else:
            named = [*self._ids, *self._outputs, *cases.layout.known()]
            known = [*named, *(name.partition(".")[0] for name in named), *_NAMES, "repeat", *ATTACHED, "custom_id"]
            texts = cases.layout.texts() | dict.fromkeys(self._ids) | dict.fromkeys(self._outputs, messages_in)
            rows = ((place, _of_batch(cells)) for place, cells in read_table(table, "predictions", known, notes, texts))
        self._spool = CaseStore(file, self._checked(rows, cases.index, partial, notes), cases.images)
        if not self._places:
            raise InputError(
                "there are no predictions for these cases", "Write rows of id, output.", place_of(table, "predictions")
            )
        self._offsets = dict(zip(self._places, (offset for offset, _ in self._spool.with_offsets()), strict=True))
        self._repeats = sorted({repeat for _, repeat in self._places})
        self.described["runs"] = len(self._repeats)
        if len(self._names) == 1:
            self.described["name"] = self._names.pop()

    def rows(self) -> Iterator[dict[str, Any]]:
        retrieves = any(has_retrieved(self._cases, attempt) for attempt in self._spool)
        for number, repeat in enumerate(self._repeats):
            for case in self._cases:
                offset = self._offsets.get((case["id"], repeat))
                yield answered(
                    self._cases, case, number, _MISSING if offset is None else self._spool.at(offset), retrieves
                )

    def _attempt(self, name: str, cells: Mapping[str, Any], output_key: str | None, place: Place) -> Attempt:
        about = {*self._ids, *self._outputs, *_NAMES, "repeat", _RECORD, (output_key or "").partition(".")[0]}
        own = {column: cell for column, cell in cells.items() if column not in about}
        own = {column: cell for column, cell in own.items() if self._cases.layout.may_come_from_a_system(column)}
        own |= {"output": cell_at(cells, output_key) if output_key else None}
        try:
            read_content(dict(self._content.store_images(own)))
        except ValueError as error:
            raise InputError(
                f"the prediction for {excerpt(name)} is refused: {error}", "Correct the row.", place
            ) from None
        record = cells.get(_RECORD, {})
        return {"id": name, **attempt_of(own), **{k: record[k] for k in ("failure", "changed_files") if k in record}}

    def _checked(
        self, rows: Iterator[Row], index: Mapping[str, int], partial: bool, notes: list[str]
    ) -> Iterator[Attempt]:
        others, numbered = 0, cache(lambda: ids_by_number(index))
        for place, cells in rows:
            id_key, output_key = (_first_in(cells, keys) for keys in (self._ids, self._outputs))
            has_transcript = self._cases.layout.mapping.get(MESSAGES, MESSAGES) in cells
            if not id_key or not (output_key or has_transcript) or not (name := name_in(cell_at(cells, id_key))):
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
            yield self._attempt(name, cells, output_key, place)
        if others:
            notes.append(f"Not used: {counted(others, 'prediction')} for cases that are not within the limit.")


def _first_in(cells: Mapping[str, Any], names: Sequence[str]) -> str | None:
    return next((name for name in names if name in cells or cell_at(cells, name) is not None), None)


def _of_batch(cells: dict[str, Any]) -> dict[str, Any]:
    """A row of OpenAI's or Anthropic's batch output as a prediction. Any other is one already."""
    match cells:
        case {"custom_id": name, "response": {"status_code": 200, "body": reply}} | {
            "custom_id": name,
            "result": {"message": reply},
        }:
            return {"id": name, "output": reply}
        case {"custom_id": name} if "output" not in cells and not cells.keys().isdisjoint(
            ("response", "result", "error")
        ):
            why = as_text(cells.get("error") or cells.get("response") or cells.get("result"))
            return {"id": name, "output": None, _RECORD: failed(CRASH, f"The batch has no reply: {why[:600]}")}
    return under_own_names(cells)


def _of_run(file: Path) -> Iterator[Row]:
    """Of each case, what came from the system."""
    for line, row in enumerate(read_rows(file), 1):
        record = row.get(ATTEMPT, {})
        own = {name: row[name] for name in ("id", "system", *ATTACHED, *record.get("columns", ())) if name in row}
        yield Place(str(file), line), own | {"output": row.get("output"), "repeat": repeat_of(row), _RECORD: record}
