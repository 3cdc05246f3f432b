"""Did a change to the judge help? Runs of the same outputs against the same labels, paired on each case."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lowmark.config.metric_names import Pair, chance_corrected
from lowmark.core.digest import digest
from lowmark.core.errors import InputError, counted
from lowmark.core.outcome import NOT_SHARED
from lowmark.run.metrics.agreement import gains, on_levels
from lowmark.run.metrics.rating_vectors import PairedLevels, RatingVector, shared_cases
from lowmark.run.metrics.slices import Scope, Scopes
from lowmark.run.metrics.summary import measured
from lowmark.run.metrics.types import Metric, Metrics
from lowmark.studies.agreement.study import FORMAT, levels_given, texts_of
from lowmark.studies.agreement.subject import Subject


def study_versions(first: Subject, others: Sequence[Subject], scopes: Scopes, notes: list[str]) -> dict[str, Any]:
    """Each of the `others` is set against the first run, whose cases, labels and slices these are."""
    people = first.comparisons.people
    sides = {}
    for number, second in enumerate(others, 2):
        rows = _rows_in(second, first, notes)
        for old, new in _matched(first, second):
            after = second.comparisons.side(new.a)
            left_out = {why: mask[rows] for why, mask in after.left_out.items()} | {NOT_SHARED: rows < 0}
            after = RatingVector(after.level[rows], after.number[rows], left_out)
            stem = old.stem() + f"/run_{number}" * (len(others) > 1)
            sides[stem] = old, (second, new), first.comparisons.side(old.a), after
    if len(others) > 1:
        notes.append(
            f"Each of {len(others)} runs is compared with the first, so one may lead by chance. "
            "Confirm the best on held-out labels."
        )

    def compute(scope: Scope) -> dict[str, Metric]:
        metrics: dict[str, Metric] = {}
        for stem, (pair, _, before, after) in sides.items():
            reference = people[pair.b].side
            cases, excluded = shared_cases([before.left_out, after.left_out, reference.left_out], scope)
            paired = PairedLevels.of([before, after, reference], cases, scope)
            (old, new, given), clusters = paired.levels, paired.clusters
            change = {
                "first": on_levels(old, given, pair.scale, clusters),
                "second": on_levels(new, given, pair.scale, clusters),
                "difference": gains(new, old, given, pair.scale, clusters),
            }
            for name in change["first"]:
                metrics |= {
                    f"{stem}/{name}/{which}": Metric.of(paired.counted(each[name]), excluded)
                    for which, each in change.items()
                }
        return metrics

    study = {"format": FORMAT, "cases": len(first.ids), **measured(compute, scopes, (), judges=True), "comparisons": {}}
    metrics = Metrics.from_json(study["metrics"])
    for stem, (pair, (second, new), before, after) in sides.items():
        changed = _changed(first, second, pair, new, before, after, scopes.whole)
        conclusion = _conclusion(metrics[f"{stem}/{chance_corrected(pair.scale)}/difference"], pair, changed)
        study["comparisons"][stem] = {
            "judge": pair.a,
            "against": pair.b,
            "run": second.name,
            "conclusion": conclusion,
            "changed": changed,
        }
    return study


def _rows_in(second: Subject, first: Subject, notes: list[str]) -> Any:
    """For each of the first run's cases, its row in the second, or -1 if that has no such case with the same text."""

    def key(case: Mapping[str, Any]) -> str:
        return digest([case["id"], case.get("input"), case.get("output")])

    there = {key(case): row for row, case in enumerate(second.cases())}
    rows = np.array([there.get(key(case), -1) for case in first.cases()])
    if not (shared := int(np.sum(rows >= 0))):
        raise InputError(
            "these runs share no case with the same id and text", "Score the same outputs with both judges."
        )
    if shared < max(len(first.ids), len(second.ids)):
        notes.append(
            f"Compared on the {counted(shared, 'case')} with the same id and text in both runs. "
            f"Left out: {len(first.ids) - shared:,} of the first, and {len(second.ids) - shared:,} of the second."
        )
    return rows


def _matched(first: Subject, second: Subject) -> Iterator[tuple[Pair, Pair]]:
    """Agreements of one name, or the only one that each run has."""
    old, new = ([pair for pair in subject.comparisons.pairs if pair.against_people] for subject in (first, second))
    matched = [(a, b) for a in old for b in new if a.name == b.name or len(old) == len(new) == 1]
    if not matched:
        raise InputError("these runs have no judge to compare", "Give the agreement the same name in both configs.")
    for a, b in matched:
        if a.scale.levels != b.scale.levels or a.is_model != b.is_model:
            raise InputError(f"the two judges of '{a.name}' differ in their levels or kind", "Compare like with like.")
        yield a, b


def _changed(
    first: Subject, second: Subject, pair: Pair, new: Pair, before: RatingVector, after: RatingVector, scope: Scope
) -> list[dict[str, Any]]:
    """The labelled cases whose level moved, those that got worse first."""
    people, levels = first.comparisons.people[pair.b], pair.scale.levels
    cases, _ = shared_cases([before.left_out, after.left_out, people.side.left_out], scope)
    rows = np.flatnonzero(cases & (before.level != after.level))
    old, now = (np.abs(side.level - people.side.medians).sum(axis=0)[rows] for side in (before, after))
    gain = np.sign(old) - np.sign(now) if pair.scale.nominal else old - now
    reasoning = second.reasoning(new.a, {first.ids[row] for row in rows.tolist()})
    texts = {case["id"]: texts_of(case) for case in first.cases() if case["id"] in reasoning}
    return [
        {
            "id": first.ids[rows[i]],
            "first": levels[before.level[rows[i]]],
            "second": levels[after.level[rows[i]]],
            "against": people.side.named(rows[i], levels),
            "raters": levels_given(people, rows[i]),
            "change": "better" if gain[i] > 0 else "worse" if gain[i] < 0 else "same",
            "reasoning": reasoning.get(first.ids[rows[i]]) or None,
            **texts[first.ids[rows[i]]],
        }
        for i in np.argsort(gain, kind="stable")
    ]


def _conclusion(difference: Metric, pair: Pair, changed: list[dict[str, Any]]) -> dict[str, Any]:
    better, worse = (sum(case["change"] == change for case in changed) for change in ("better", "worse"))
    moves = f"Of {counted(difference.n, 'case')}, {better:,} moved towards the people and {worse:,} away."
    if difference.failed:
        moves += f" Take care: {counted(difference.failed, 'labelled case')} that one of them failed on are left out."
    if not difference.ci:
        return {"code": "unknown", "text": f"The difference cannot be measured, because {difference.reason}. {moves}"}
    low, high = difference.ci
    code, words = (
        ("better", "The second judge agrees with people more")
        if low > 0
        else ("worse", "The second judge agrees with people less")
        if high < 0
        else ("no_clear_difference", "Neither judge is shown to agree with people more")
    )
    figure = f"{chance_corrected(pair.scale)} changes by {difference.value:+z.2f} ({low:+z.2f} to {high:+z.2f})"
    return {"code": code, "text": f"{words}: {figure}. {moves}"}
