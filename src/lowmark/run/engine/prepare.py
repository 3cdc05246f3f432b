"""All that a run is given, read and checked before any call is paid for."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from lowmark.config.capabilities import check_some_are_tagged, check_tags
from lowmark.config.loading import Config
from lowmark.config.schema import Spec
from lowmark.config.scorers import ByCheck, Scorer
from lowmark.core.case import GOLD_FIELDS, OF_THE_SYSTEM, case_from_row
from lowmark.core.errors import InputError, LowmarkError, Place, choices, counted, listed
from lowmark.files.table import Table, name_in, names_in, place_of, read_as
from lowmark.run.data.case_store import CaseStore
from lowmark.run.data.cases import CaseTable, Layout
from lowmark.run.data.holdout import Holdout, holdout_of, labelled_items
from lowmark.run.data.label_columns import LabelOptions
from lowmark.run.data.label_matrix import LabelMatrix, for_cases, label_matrices
from lowmark.run.data.labels import Label, LabelReader
from lowmark.run.engine.runner import active_scorers
from lowmark.run.engine.scoring import settled
from lowmark.run.metrics.gates import idle_gates
from lowmark.run.metrics.judge_validation import Validation, validations_of
from lowmark.run.metrics.slices import Scopes
from lowmark.run.options import CaseOptions, InputOptions, as_list


@dataclass(frozen=True)
class Inputs:
    """`given` are the cases as they were read, and `cases` those to score: with a system's outputs, for each repeat."""

    given: CaseTable
    cases: CaseStore
    labels: Sequence[Label]
    ratings: Mapping[str, LabelMatrix]
    scopes: Scopes
    judges: bool
    by: Sequence[str]
    cluster: str | None
    validations: Sequence[Validation]
    notes: list[str]
    columns: Sequence[str]
    """For each table that was read, which columns were taken for what."""
    projects: Sequence[Path]

    @cached_property
    def holdout(self) -> Holdout | None:
        return holdout_of(labelled_items(self.ratings, self._first_run()), self.projects)

    def visible_ratings(self, notes: list[str]) -> Mapping[str, LabelMatrix]:
        if not self.holdout:
            return self.ratings
        notes.append(self.holdout.note(self.ratings, self._first_run()))
        return self.holdout.applied_to(self.ratings, self._first_run())

    def _first_run(self) -> Iterator[dict[str, Any]]:
        return islice(self.cases, len(self.given.index))


def read_inputs(
    config: Config, table: Table, spool: IO[bytes], options: InputOptions, seen: Mapping[str, str] | None = None
) -> Inputs:
    """`seen` is given where a system supplies the outputs: the columns that it needs, each with what wants it."""
    spec, mapping = config.spec, {**config.spec.fields, **(options.map or {})}
    table, labels = (read_as(each, options.encoding, options.footer) for each in (table, options.labels))
    judges, by, cluster = not options.no_judge, as_list(options.by), options.cluster
    if seen is not None:
        mapping.pop("output", None)
    notes: list[str] = []
    reader = LabelReader(spec.human_scales, notes)
    shared = labels is not None and _is_same(table, labels)
    if labels is not None:
        if not spec.human_scales:
            remedy = "Add human_scales: [{name: expert, levels: [...]}] and an agreement to the config."
            raise InputError("the config declares no scale for these labels", remedy, place_of(labels, "labels"))
        of_labels = {role: mapping.pop(role) for role in ("rater", "level") if role in mapping}
        reader.add(
            reader.rows(
                labels,
                LabelOptions(names_in(options.raters), of_labels | {"id": mapping.get("id", "id")}),
                numbered=shared,
            )
        )
        if not reader.labels and not notes:
            notes.append("The labels table holds no labels.")

    slices = {gate.by: "a gate" for gate in spec.gates if gate.by} | dict.fromkeys(by, "--by")
    others = slices | ({cluster: "--cluster"} if cluster else {}) | dict(seen or {})
    # A rater's column is a label wherever it turns up. A column called level may be the cases' own.
    layout = _layout(config, mapping, others, reader.columns if shared else reader.columns - {"level"})
    cases = CaseTable(table, layout, options.limit, spool, notes)
    _check_columns(config, cases, layout, judges, others, () if seen is None else OF_THE_SYSTEM)

    declared = {"id", *(column for scale in spec.human_scales for column in scale.label_columns)}
    if seen is not None and "output" in cases.filled:
        notes.append("The cases' own outputs, and any labels in their rows, were not used.")
    else:
        reader.add((place, {k: v for k, v in row.items() if k in declared}) for place, row in cases.labels)
    matched = for_cases(reader.labels, cases.index, cases, notes) if seen is None else []
    ratings = label_matrices(matched, spec.human_scales, cases.index)
    judges = judges and any(scorer.is_model for scorer in spec.scorers)
    if (
        judges
        and "input" not in cases.filled
        and any(s.rubric and not (s.rubric.shows or s.rubric.optional) for s in spec.scorers)
    ):
        notes.append("The cases have no input, so the judge saw none. If a column holds it, add --map input=COLUMN.")
    notes += idle_gates(spec) + (cases.notes if seen is None else [])
    for scorer in active_scorers(config, judges):
        _vet_groups(scorer, cases)
        if isinstance(scorer.method, ByCheck) and scorer.method.check.notes:
            with _refusing(f"'{scorer.entry.id}' cannot score these cases", "Correct them.", cases.place):
                notes += scorer.method.check.notes(cases.filled)
    scopes = Scopes(cases, len(cases), list(slices), cluster)
    validations = list(validations_of(config)) if judges else []
    columns = [cases.columns, *reader.tables]
    return Inputs(
        cases,
        cases,
        reader.labels,
        ratings,
        scopes,
        judges,
        list(slices),
        cluster,
        validations,
        notes,
        columns,
        config.projects,
    )


def with_outputs(inputs: Inputs, spec: Spec, cases: CaseStore, are_new: bool) -> Inputs:
    """Labels are of the first repeat. Nobody has rated an output that `are_new`, unless its digest says so."""
    index, notes = inputs.given.index, [*inputs.notes, *cases.notes]
    labels = [label for label in inputs.labels if label.output_digest or not are_new]
    if unbound := len(inputs.labels) - len(labels):
        notes.append(f"Not used: {counted(unbound, 'label')} without the output_digest of the text that was rated.")
    ratings = label_matrices(for_cases(labels, index, islice(cases, len(index)), notes), spec.human_scales, index)
    scopes = Scopes(cases, len(cases), inputs.by, inputs.cluster, len(cases) // len(index))
    return replace(inputs, cases=cases, ratings=ratings, scopes=scopes, notes=notes)


def read_case(config: Config, case: Mapping[str, Any], spool: IO[bytes], judges: bool) -> CaseTable:
    """One case alone. It may leave a field empty as any case of a run may, but it must name those that are read."""
    # Alone, a case may name its fields directly, whatever the columns of the config's usual table are.
    mapping = {field: column for field, column in config.spec.fields.items() if column in case}
    cases = CaseTable([case], _layout(config, mapping, {}, ()), None, spool, [])
    for scorer in active_scorers(config, judges):
        for name in (name for name in scorer.reads if mapping.get(name, name) not in cases.found):
            raise InputError(f"the scorer '{scorer.entry.id}' needs '{name}'", f"The case has: {listed(case)}.")
    return cases


def read_bare_cases(
    config: Config, table: Table, spool: IO[bytes], options: CaseOptions, cluster: str | None = None
) -> CaseTable:
    """Mapped, and not yet held to what the scorers need."""
    mapping = {**config.spec.fields, **(options.map or {})}
    layout = _layout(config, mapping, {cluster: "--cluster"} if cluster else {}, ())
    cases = CaseTable(read_as(table, options.encoding, options.footer), layout, options.limit, spool, [])
    _check_mapping(cases, layout)
    return cases


def _layout(config: Config, mapping: Mapping[str, str], others: Mapping[str, str], labels: Collection[str]) -> Layout:
    wanted = {column: f"the scorer '{scorer.entry.id}'" for scorer in config.scorers for column in scorer.reads}
    declared = [column for scale in config.spec.human_scales for column in scale.label_columns]
    vetting = [scorer for scorer in config.scorers if scorer.vets]

    def vet(row: Mapping[str, Any], place: Place) -> None:
        check_tags(config.spec, row, place)
        for scorer in (scorer for scorer in vetting if not settled(scorer, row, None)):
            with _refusing(f"'{scorer.entry.id}' cannot score this case", "Correct the row.", place):
                scorer.vet(case_from_row(row, gold=bool(scorer.entry.reads_gold)))

    return Layout(
        mapping, {**others, **wanted}, {*labels, *declared}, vet if vetting or config.spec.tagging_columns else None
    )


def _vet_groups(scorer: Scorer, cases: CaseTable) -> None:
    if not isinstance(method := scorer.method, ByCheck) or not (method.check.vet and method.check.group_by):
        return
    groups: dict[str, list[int]] = {}
    for offset, row in cases.with_offsets():
        if (name := name_in(row.get(method.check.group_by))) and not settled(scorer, row, None):
            groups.setdefault(name, []).append(offset)
    for name, offsets in groups.items():
        cause = f"'{scorer.entry.id}' cannot score the cases whose {method.check.group_by} is '{name}'"
        group = [case_from_row(cases.at(offset), gold=bool(scorer.entry.reads_gold)) for offset in offsets]
        with _refusing(cause, "Correct those rows.", cases.place):
            method.check.vet(group, **method.complete)


@contextmanager
def _refusing(cause: str, remedy: str, place: Place) -> Iterator[None]:
    """A scorer objects to a case with ValueError. Anything else is a fault in its code, and may quote a key."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{cause}: {error}", remedy, place) from None
    except LowmarkError:
        raise
    except Exception as error:
        raise InputError(f"{cause}: it raised {type(error).__name__}: {error}", "Mend the scorer.", place) from None


def _check_mapping(cases: CaseTable, layout: Layout) -> None:
    for field, column in layout.mapping.items():
        if column not in cases.found:
            raise InputError(
                f"there is no column '{column}' to read as {field}", choices(column, cases.found), cases.place
            )


def _check_columns(
    config: Config, cases: CaseTable, layout: Layout, judges: bool, others: Mapping[str, str], supplied: Collection[str]
) -> None:
    _check_mapping(cases, layout)
    scorers = active_scorers(config, judges)
    needed = [*(column for scorer in scorers if not scorer.entry.only_for for column in scorer.reads), *others]
    check_some_are_tagged(config.spec, cases.filled, cases.place)
    for scorer in scorers:
        if scorer.needs_some_gold and not cases.filled & set(GOLD_FIELDS):
            needed.append("reference")
        if (rubric := scorer.entry.rubric) and rubric.any_of and not cases.filled & set(rubric.any_of):
            needed.append(rubric.any_of[0])
    if any("output" in scorer.reads for scorer in config.scorers):
        needed.insert(0, "output")
    for column in (column for column in needed if column not in cases.filled and column not in supplied):
        state = "is empty in every row" if layout.mapping.get(column, column) in cases.found else "is missing"
        cause = f"{layout.wanted.get(column, 'a scorer that reads gold')} needs the column '{column}', which {state}"
        remedy = f"The columns are: {listed(cases.found)}. Name the right one with --map {column}=COLUMN."
        raise InputError(cause, remedy, cases.place)


def _is_same(cases: Table, labels: Table) -> bool:
    if isinstance(cases, (str, os.PathLike)) and isinstance(labels, (str, os.PathLike)):
        return Path(cases).resolve() == Path(labels).resolve()
    return cases is labels
