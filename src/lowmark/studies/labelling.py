"""One rater's pass through several systems' outputs. What it hands out names no case, system, score or other rater."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from lowmark.config.schema import HumanScale
from lowmark.core.case import conduct_of
from lowmark.core.content import has_output
from lowmark.core.digest import digest, text_digest
from lowmark.core.errors import InputError, counted
from lowmark.core.shown_fields import shown_fields
from lowmark.run.data.case_texts import page_texts
from lowmark.studies.agreement.from_run import StoredRun
from lowmark.studies.readings import DECISIONS, LABELS, Reading


@dataclass(frozen=True)
class Item:
    """An output of a case. Where systems gave the same one, it is rated once and counts for each of their `runs`."""

    case: Mapping[str, Any]
    runs: Sequence[StoredRun]

    @property
    def output_digest(self) -> str:
        return text_digest(self.case["output"])


def items_of(runs: Sequence[StoredRun], rater: str, sample: int | None, seed: int) -> list[Item]:
    """A sample is of cases, with every system's output, and is the same for all raters. The order is each one's own."""
    ids = sorted({name for run in runs for name in run.index}, key=lambda name: digest(["sample", seed, name]))
    chosen = set(ids[:sample])
    items: dict[str, Item] = {}
    for run in runs:
        for case in (case for case in run.cases() if case["id"] in chosen and has_output(case)):
            key = digest([seed, rater, case["id"], case.get("input"), case["output"], *conduct_of(case)])
            items[key] = Item(case, [*(items[key].runs if key in items else ()), run])
    if not items:
        raise InputError("these runs have no output to rate", "Give a run of cases with outputs.")
    return [items[key] for key in sorted(items)]


def runs_of(items: Sequence[Item]) -> list[StoredRun]:
    return list({run.folder: run for item in items for run in item.runs}.values())


class Labelling:
    """With `adjudicates`, the items are those on which the raters differ, and a label is the decision."""

    def __init__(
        self, items: Sequence[Item], scale: HumanScale, rater: str, adjudicates: bool, columns: Sequence[str]
    ) -> None:
        self.scale, self._rater, self._file = scale, rater, DECISIONS if adjudicates else LABELS
        self._runs = runs_of(items)
        self._opinions = {run.folder: run.opinions(scale.name) if adjudicates else {} for run in self._runs}
        self._items = [item for item in items if not adjudicates or len(set(self._labels_of(item).values())) > 1]
        if not self._items:
            raise InputError(f"the raters disagree on no case of '{scale.name}'", "There is nothing to adjudicate.")
        self._columns = columns
        self._lock = threading.Lock()
        self._again: set[int] = set()
        # An output that was rated for one run may have turned up in another since.
        for item, rows in zip(self._items, self._stored(), strict=True) if not adjudicates else ():
            if not all(rows) and (row := next(filter(None, rows), None)):
                self._write(item, row)

    def next(self) -> dict[str, Any]:
        with self._lock:
            return self._state()

    def rate(self, number: int, level: str | None, comment: str, errors: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """A level of None is a skip."""
        if not 0 <= number < len(self._items) or level not in (None, *self.scale.levels):
            raise InputError("there is no such item or level", "Load the page again.")
        item, now = self._items[number], datetime.now(UTC).isoformat()
        row = {"id": item.case["id"], "scale": self.scale.name, "rater": self._rater, "level": level}
        row |= {"output_digest": item.output_digest, "comment": comment, "errors": list(errors), "time": now}
        with self._lock:
            # A skip from a tab that is out of date must not take a label's place.
            if level is not None or self._done().get(number, row)["level"] is None:
                self._write(item, row)
            self._again.discard(number)
            return self._state()

    def undo(self) -> dict[str, Any]:
        """Takes back the latest, and hands that item out again with its comment and its tags."""
        with self._lock:
            done = {number: row for number, row in self._done().items() if row["rater"] == self._rater}
            if not done:
                return self._state()
            number = max(done, key=lambda number: done[number]["time"])
            for run in self._items[number].runs:
                run.readings.change(self._file, lambda old: self._is_own(old) and old["id"] == done[number]["id"])
            return self._state((number, done[number]))

    def revisit(self) -> dict[str, Any]:
        with self._lock:
            self._again = {number for number, row in self._done().items() if row["level"] is None}
            return self._state()

    def _write(self, item: Item, row: Reading) -> None:
        for run in item.runs:
            seen = {"of": self._opinions[run.folder].get(row["id"])} if self._file == DECISIONS else {}
            run.readings.change(self._file, lambda old: self._is_own(old) and old["id"] == row["id"], [row | seen])

    def _is_own(self, row: Reading) -> bool:
        """A case has one decision, whoever made it."""
        return row["scale"] == self.scale.name and (self._file == DECISIONS or row["rater"] == self._rater)

    def _labels_of(self, item: Item) -> dict[str, str]:
        return {
            rater: level
            for run in item.runs
            for rater, level in self._opinions[run.folder].get(item.case["id"], {}).items()
        }

    def _done(self) -> dict[int, Reading]:
        return {number: rows[0] for number, rows in enumerate(self._stored()) if rows[0] and all(rows)}

    def _stored(self) -> list[list[Reading | None]]:
        """From the files each time, so that a second tab or a restart agrees with this one."""
        stored = {
            (run.folder, row["id"]): row
            for run in self._runs
            for row in run.readings.rows(self._file)
            if self._is_own(row) and row.get("of") == self._opinions[run.folder].get(row["id"])
        }
        return [[stored.get((run.folder, item.case["id"])) for run in item.runs] for item in self._items]

    def _state(self, undone: tuple[int, Reading] | None = None) -> dict[str, Any]:
        done = self._done()
        waiting = ((n, done.get(n, {})) for n in range(len(self._items)) if n not in done or n in self._again)
        number, earlier = undone or next(waiting, (None, {}))
        skipped = sum(row["level"] is None for row in done.values())
        state = {"total": len(self._items), "rated": len(done) - skipped, "skipped": skipped, "item": None}
        if number is None:
            return state
        item = self._items[number]
        texts = page_texts(shown_fields(item.case, self._columns), item.runs[0].images)
        kept = {"comment": earlier.get("comment", ""), "errors": earlier.get("errors", [])}
        return state | {"item": {"number": number, "texts": texts, "opinions": self._opinion_lines(item), **kept}}

    def _opinion_lines(self, item: Item) -> list[str]:
        """In the order of the levels, and without names, so that no rater's standing decides."""
        if not (opinions := self._labels_of(item)):
            return []
        rows = (
            row
            for row in item.runs[0].readings.rows(LABELS)
            if (row["id"], row["scale"]) == (item.case["id"], self.scale.name)
        )
        notes = {
            row["rater"]: [row["comment"], f"({counted(len(row['errors']), 'error')} tagged)" * bool(row["errors"])]
            for row in rows
        }
        lines = [
            (self.scale.levels.index(level), " ".join([f"{level}.", *notes.get(rater, ())]).strip())
            for rater, level in opinions.items()
        ]
        return [line for _, line in sorted(lines)]
