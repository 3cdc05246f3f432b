"""Scores one case with one check, or settles it unasked. Whatever goes wrong there leaves that case unscored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lowmark.checks.registry import ALL_CASES
from lowmark.checks.return_values import as_outcome
from lowmark.config.scorers import ByCheck, Scorer
from lowmark.core import strict_json
from lowmark.core.case import ATTEMPT, GOLD_FIELDS, case_from_row, repeat_of
from lowmark.core.combiner import Veto
from lowmark.core.content import has_output
from lowmark.core.outcome import (
    MISSING_OUTPUT,
    NOT_APPLICABLE,
    OUT_OF_SCOPE,
    Evidence,
    Finding,
    Outcome,
    Scored,
    Unscored,
    outcome_json,
)
from lowmark.core.scale import lowest
from lowmark.core.secrets import redacted
from lowmark.files.images import ImageStore
from lowmark.files.table import name_in
from lowmark.run.data.case_store import CaseStore

CaseRow = Mapping[str, Any]

_NO_OUTPUT = Veto(None, MISSING_OUTPUT, "The output is missing or empty.")


def system_failure(row: CaseRow, expects_output: bool) -> Veto | None:
    """A run that only reads scores from columns needs no outputs, but a blank one is still a failure."""
    if failure := ATTEMPT in row and row[ATTEMPT].get("failure"):
        return Veto(None, failure["code"], failure["message"])
    return _NO_OUTPUT if (expects_output or "output" in row) and not has_output(row) else None


def settled(scorer: Scorer, row: CaseRow, failure: Veto | None) -> Outcome | None:
    """The outcome, where the case itself decides it and the scorer need not be asked."""
    if not scorer.entry.applies_to(row):
        return OUT_OF_SCOPE
    try:
        row = scorer.view(row)
    except ValueError as error:
        return Unscored("unreadable_field", str(error))
    if scorer.needs and (field := scorer.lacks(row, scorer.needs)):
        return Unscored(NOT_APPLICABLE, f"the case has no {scorer.column_of(field)}")
    if scorer.needs_some_gold and not any(name in row for name in GOLD_FIELDS):
        return Unscored(NOT_APPLICABLE, "the case has no reference or gold")
    if (own := scorer.entry.fields.get("output")) and not has_output(row):
        if own.partition(".")[0] in GOLD_FIELDS:
            return Unscored(NOT_APPLICABLE, f"the case has no {own}")
        failure = failure or Veto(None, MISSING_OUTPUT, f"The output has no {own}.")
    if failure:
        measures = {name: Unscored(failure.code) for name in scorer.entry.measures if not name.endswith("/*")}
        missed = scorer.missed(case_from_row(row, gold=bool(scorer.entry.reads_gold)))
        if isinstance(missed, Unscored):
            return missed
        finding = Finding(failure.code, "critical", failure.message)
        return Scored(lowest(scorer.entry.scale), {**measures, **missed}, [finding])
    return None


def run_check(scorer: Scorer, method: ByCheck, rows: Sequence[CaseRow], images: ImageStore) -> list[Outcome]:
    """An outcome for each row. There is one row unless the check takes groups."""
    check, entry = method.check, scorer.entry
    # A user's function gets copies, so that changing a case cannot change what the next scorer sees.
    cases = [scorer.case(row if check.is_built_in else images.inlined(row)) for row in rows]
    try:
        returned = (
            list(check.function(cases, **method.options))
            if check.group_by
            else [check.function(*cases, **method.options)]
        )
        if len(returned) != len(cases):
            raise ValueError(f"it returned {len(returned)} outcomes for a group of {len(cases)} cases")
        outcomes = [as_outcome(item, entry.scale, entry.measure_bounds) for item in returned]
        if not check.is_built_in:
            strict_json.line([outcome_json(outcome) for outcome in outcomes])
    except (Exception, SystemExit) as error:
        return [Unscored("check_error", redacted(f"{type(error).__name__}: {error}")[:500])] * len(rows)
    return [in_own_columns(outcome, entry.fields) for outcome in outcomes] if entry.fields else outcomes


def in_own_columns(outcome: Outcome, fields: Mapping[str, str]) -> Outcome:
    """Evidence names the columns that a scorer's `fields` stand for."""
    if not isinstance(outcome, Scored) or not fields:
        return outcome

    def moved(spans: Sequence[Evidence]) -> list[Evidence]:
        return [replace(span, field=fields.get(span.field, span.field)) for span in spans]

    findings = [replace(finding, evidence=moved(finding.evidence)) for finding in outcome.findings]
    doubts = [replace(doubt, evidence=moved(doubt.evidence)) for doubt in outcome.doubts]
    return replace(outcome, findings=findings, doubts=doubts)


class Groups:
    """For a check that takes groups: finds each group's cases wherever they stand, and scores it once."""

    def __init__(self, scorer: Scorer, method: ByCheck, cases: CaseStore, expects_output: bool) -> None:
        self._scorer, self._method, self._cases = scorer, method, cases
        self._offsets: dict[tuple[str, int], list[int]] = defaultdict(list)
        self._waiting: dict[str, Outcome] = {}
        for offset, row in cases.with_offsets():
            if not settled(scorer, row, system_failure(row, expects_output)):
                self._offsets[self._group(row), repeat_of(row)].append(offset)

    def outcome(self, row: CaseRow) -> Outcome:
        if not (group := self._group(row)):
            return Unscored(NOT_APPLICABLE, f"the case has no {self._method.check.group_by}")
        if row["id"] not in self._waiting:
            rows = [self._cases.at(offset) for offset in self._offsets.pop((group, repeat_of(row)))]
            outcomes = run_check(self._scorer, self._method, rows, self._cases.images)
            self._waiting.update(zip((member["id"] for member in rows), outcomes, strict=True))
        return self._waiting.pop(row["id"])

    def _group(self, row: CaseRow) -> str:
        column = str(self._method.check.group_by)
        return column if column == ALL_CASES else name_in(row.get(column))
