"""A finished run as a subject, with the labels that it has and those that are added to it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lowmark.config.metric_names import STUDIED, people_stem
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import HUMAN, Spec
from lowmark.core import strict_json
from lowmark.core.digest import digest, text_digest
from lowmark.core.errors import InputError, Place, counted, excerpt, listed
from lowmark.core.text import fold
from lowmark.files.table import Table, place_of, read_table
from lowmark.files.writing import UnwritableError, locked, write_whole
from lowmark.run.data.holdout import Holdout, holdout_of, labelled_items
from lowmark.run.data.label_columns import LabelOptions
from lowmark.run.data.label_matrix import LabelMatrix, distinct, for_cases, label_matrices
from lowmark.run.data.labels import Label, LabelReader
from lowmark.run.folder.reading import STUDIES, read_document, read_rows
from lowmark.run.folder.run_files import LABEL, RunFiles
from lowmark.run.metrics.comparisons import comparisons_of
from lowmark.run.metrics.coverage import partial_notes
from lowmark.run.metrics.rating_vectors import unusable
from lowmark.run.metrics.summary import example_notes
from lowmark.studies.agreement.scales import ScaleOptions, scales_named, undeclared_scale, with_scales
from lowmark.studies.agreement.study import levels_given
from lowmark.studies.agreement.subject import Subject, reasoning_in
from lowmark.studies.readings import DECISIONS, LABELS, Readings

_ADDED = Path(STUDIES, "labels.jsonl")
_COPY = re.compile(r"^copy of | ?\(\d+\)$|[ _-]+(?:copy(?: \d+)?|v\d+|final)$", re.IGNORECASE)
_HOLDOUT = Path(STUDIES, "holdout.json")


@dataclass(frozen=True)
class _LabelTable:
    rows: Sequence[dict[str, Any]]
    unnamed: Collection[str]
    numbered: Collection[str]
    columns: str
    place: Place


class StoredRun(RunFiles):
    """Labels are of a system's first run, so that is all that this reads."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, first_run_only=True)
        with self.reading():
            self._tally, self._own = self.tally, self.own_labels()
            self._added = self._stored_additions()
            self.readings = Readings(folder)
            read = [row for row in self.readings.rows(LABELS) if row["level"] is not None]
            texts = {case["id"]: text_digest(case.get("output")) for case in self.cases()} if read else {}
            own = [row for row in read if row.get("output_digest") in (None, texts.get(row["id"]))]
            self._read, self._misplaced = [{key: row[key] for key in LABEL} for row in own], len(read) - len(own)
            self.spec = self._with_read_scales()
            split = read_document(folder / _HOLDOUT) if (folder / _HOLDOUT).exists() else self.manifest.get("holdout")
            self.holdout = Holdout(**split) if split else None

    def _stored_additions(self) -> list[dict[str, Any]]:
        added = read_rows(self.folder / _ADDED) if (self.folder / _ADDED).exists() else ()
        return [{key: row[key] for key in (*LABEL, "from", "source")} for row in added]

    def label_rows(self) -> list[dict[str, Any]]:
        """Those that it was run with, then those added since. A later one takes the place of an earlier."""
        return [*self._own, *self._added, *self._read]

    def opinions(self, scale: str) -> dict[str, dict[str, str]]:
        """For each case that has any, each rater's level."""
        opinions: dict[str, dict[str, str]] = {}
        for row in (row for row in self.label_rows() if row["scale"] == scale):
            opinions.setdefault(row["id"], {})[row["rater"]] = row["level"]
        return opinions

    def decisions(self, scale: str) -> dict[str, str]:
        """A decision holds only while the labels are those that the adjudicator saw."""
        opinions = self.opinions(scale)
        rows = (row for row in self.readings.rows(DECISIONS) if row["scale"] == scale and row["level"] is not None)
        return {row["id"]: row["level"] for row in rows if row["of"] == opinions.get(row["id"])}

    def adjudicated(self, ratings: LabelMatrix) -> LabelMatrix:
        decisions = self.decisions(ratings.scale.name).items()
        return replace(
            ratings, decided={self.index[case]: ratings.scale.levels.index(level) for case, level in decisions}
        )

    def _with_read_scales(self) -> Spec:
        """A scale that readers were given is the run's from then on, as are those that its other labels implied."""
        scales, read = list(self.spec.human_scales), self.readings.scales()
        if not scales and read and (others := [row["scale"] for row in self._added if row["scale"] not in read]):
            scales = with_scales(self.spec, ScaleOptions(), others).human_scales
        known = {scale.name for scale in scales}
        scales += [undeclared_scale(name, each["levels"]) for name, each in read.items() if name not in known]
        return self.spec.model_copy(update={"human_scales": scales})

    def subject(
        self,
        tables: Sequence[Table],
        layout: LabelOptions,
        options: ScaleOptions,
        notes: list[str],
        also: Sequence[Mapping[str, Any]] = (),
    ) -> Subject:
        """The labels of the `tables` are added to the run for good. `also` are another run's stored labels."""
        tables = [t if isinstance(t, (str, os.PathLike)) or hasattr(t, "columns") else list(t) for t in tables]
        given = (cells for table in tables for _, cells in read_table(table, "labels", ["id", "scale", "level"], []))
        spec = with_scales(self.spec, options, scales_named(chain(also, self._added, given), self.spec))
        stems = [Path(table).stem for table in tables if isinstance(table, (str, os.PathLike))]
        layout = replace(layout, mapping={"id": spec.fields.get("id", "id"), **layout.mapping})
        handed_in = [self._read_in(table, layout, spec, notes, len(set(stems)) < len(stems)) for table in tables]
        self._add(handed_in, notes)
        reader = LabelReader(spec.human_scales, notes)
        place = Place(str(self.folder / _ADDED))
        reader.add((place, dict(row)) for row in [*also, *self.label_rows()] if row["id"] in self.index)
        labels: dict[tuple[str, str, str], Label] = {}
        changed = 0
        for label in reader.labels:
            changed += labels.get(label[:3], label).level != label.level
            labels[label[:3]] = label
        if changed:
            notes.append(f"Later files change {counted(changed, 'label')} under the same rater's name.")
        notes += example_notes(self._tally) + partial_notes(self.manifest)
        if self._misplaced:
            notes.append(f"Not used: {counted(self._misplaced, 'label')} in {LABELS} for another text.")
        if self.runs > 1:
            notes.append(f"These figures are of the first of the system's {self.runs} runs.")
        if self._added:
            notes.append(f"Labels added to this run: {listed(dict.fromkeys(row['from'] for row in self._added))}.")

        ratings = label_matrices(distinct(list(labels.values()), notes), spec.human_scales, self.index)
        ratings = {name: self.adjudicated(on_scale) for name, on_scale in ratings.items()}
        comparisons = comparisons_of(spec, self._tally, ratings, self.manifest["judges"])
        if not self.manifest["judges"] and any(scorer.is_model for scorer in spec.scorers):
            notes.append("This run was made with --no-judge, so it has no judge to compare.")
        gates = [gate for gate in spec.gates if gate.metric.removeprefix(MODEL).startswith(STUDIED)]
        if options.name:
            pairs = [pair for pair in comparisons.pairs if pair.b == HUMAN + options.name]
            stems = [pair.stem(family) for pair in pairs for family in ("agreement", "estimate")]
            stems += [people_stem(options.name, len(ratings), family) for family in ("agreement", "estimate")]
            gates = [gate for gate in gates if gate.metric.startswith(tuple(f"{stem}/" for stem in stems))]
            comparisons = replace(comparisons, pairs=pairs, only_scale=options.name)
        described = [each.columns for each in handed_in]
        return Subject(str(self.folder), list(self.index), self.cases, comparisons, self._reasoning, gates, described)

    def keep(self, holdout: Holdout) -> None:
        """The run has its own copy of the split, for when it is moved away from the project."""
        write_whole(self.folder / _HOLDOUT, strict_json.document(asdict(holdout)))

    def _add(self, handed_in: Sequence[_LabelTable], notes: list[str]) -> None:
        """Rows are only ever appended. Of one rater's labels of a case, the latest counts."""
        try:
            with locked(self.folder / STUDIES) if handed_in else nullcontext():
                stored = self._added = self._stored_additions()
                self._added = self._with(handed_in, notes)
                if len(self._added) > len(stored):
                    write_whole(self.folder / _ADDED, "".join(map(strict_json.line, self._added)))
        except UnwritableError as error:  # a run that cannot be written to can still be studied
            self._added = self._with(handed_in, notes)
            notes.append(f"These labels were not stored in the run. {error.place} {error.cause}.")

    def _with(self, handed_in: Sequence[_LabelTable], notes: list[str]) -> list[dict[str, Any]]:
        added = list(self._added)
        for table in handed_in:
            latest = {(row["id"], row["scale"], row["rater"]): row["level"] for row in (*self._own, *added)}
            names = {rater for _, _, rater in latest} | {row["rater"] for row in self._read}
            spelt = {fold(name): name for name in names - {row["rater"] for row in table.rows}}
            known = {
                name: spelt[fold(name)] for name in {row["rater"] for row in table.rows} - names if fold(name) in spelt
            }
            notes += [f"Read as one rater: {excerpt(old)}, {excerpt(new)}." for new, old in known.items()]
            _refuse_a_copy(table, latest)
            for row in table.rows:
                rater = known.get(row["rater"], row["rater"])
                earlier = latest.get((row["id"], row["scale"], rater))
                if earlier not in (None, row["level"]) and row["rater"] in table.unnamed:
                    cause = (
                        f"this sheet names no rater, and differs on case {excerpt(row['id'])} from that of '{rater}'"
                    )
                    remedy = f"Say who rated it with --rated-by NAME. If it corrects that sheet, the name is {rater}."
                    raise InputError(cause, remedy, table.place)
                if earlier not in (None, row["level"]) and row["rater"] in table.numbered:
                    cause = f"'{rater}' differs on case {excerpt(row['id'])} from before, and may be another person"
                    columns = ",".join(sorted(table.numbered))
                    remedy = (
                        f"Put the raters' names in the header. If this corrects that table, add --raters {columns}."
                    )
                    raise InputError(cause, remedy, table.place)
                added += [row | {"rater": rater}] * (earlier != row["level"])
        return added

    def _read_in(
        self, table: Table, layout: LabelOptions, spec: Spec, notes: list[str], with_folder: bool
    ) -> _LabelTable:
        reader = LabelReader(spec.human_scales, notes)
        reader.add(reader.rows(table, layout, beside=self._shown_columns(), with_folder=with_folder))
        levels = {scale.name: scale.levels for scale in spec.human_scales}
        rows = [
            {"id": label.id, "scale": label.scale, "rater": label.rater, "level": levels[label.scale][label.level]}
            for label in for_cases(reader.labels, self.index, self.cases(), notes)
        ]
        is_file = isinstance(table, (str, os.PathLike))
        name = Path(table).name if isinstance(table, (str, os.PathLike)) else "a table in memory"
        if not rows:
            remedy = " ".join(notes) or "Fill in the level of each case that was rated."
            raise InputError("none of these labels is for this run", remedy, place_of(table, "labels"))
        source = {"from": name, "source": digest(str(Path(str(table)).resolve()) if is_file else rows)[:12]}
        return _LabelTable(
            [row | source for row in rows], reader.unnamed, reader.numbered, reader.tables[0], place_of(table, "labels")
        )

    def _shown_columns(self) -> list[str]:
        return [column for scorer in self.spec.scorers if scorer.rubric for column in scorer.rubric.columns]

    def _reasoning(self, side: str, ids: set[str]) -> dict[str, str]:
        return {result["id"]: reasoning_in(result, self.spec, side) for result in self.results() if result["id"] in ids}


def label_columns(folder: Path) -> dict[str, dict[str, str | None]]:
    """For each labelled case, `human:<scale>` with the raters' median, and `human:<scale>/<rater>` with each label.

    The median is None where there are two or, if the levels have no order, where no level is the commonest.
    """
    files = (folder / "labels.jsonl", folder / _ADDED, folder / STUDIES / LABELS)
    if not any(file.is_file() and file.stat().st_size for file in files):
        return {}
    run = StoredRun(folder)
    subject = run.subject([], LabelOptions(), ScaleOptions(), [])
    project = holdout_of(labelled_items(subject.comparisons.ratings, subject.cases()))
    if holdout := run.holdout if project is None else project:
        subject = subject.split(holdout, False, [])
    columns: dict[str, dict[str, str | None]] = {}
    for side, people in subject.comparisons.people.items():
        is_decided = ~unusable(people.side.left_out, len(subject.ids)) & (np.ptp(people.side.medians, axis=0) == 0)
        for row in np.unique(people.ratings.case).tolist():
            own = columns.setdefault(subject.ids[row], {})
            own[side] = people.scale.levels[people.side.level[row]] if is_decided[row] else None
            own |= {f"{side}/{rater}": level for rater, level in levels_given(people, row).items()}
    return columns


def _refuse_a_copy(table: _LabelTable, latest: Mapping[tuple[str, str, str], str]) -> None:
    """`ana (1).csv` with the labels of `ana.csv` would count one person twice."""
    for name in table.unnamed:
        original, rows = _COPY.sub("", name), [row for row in table.rows if row["rater"] == name]
        if original != name and rows and all(latest.get((r["id"], r["scale"], original)) == r["level"] for r in rows):
            cause = f"this sheet names no rater, and looks like a copy of that of '{original}'"
            raise InputError(cause, "If another person rated it, say who with --rated-by NAME.", table.place)
