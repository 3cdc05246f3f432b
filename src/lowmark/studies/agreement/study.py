"""Can this judge be trusted? The figures, the conclusion, and the cases on which it is furthest from people."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lowmark.config.metric_names import Pair, people_stem
from lowmark.core.content import field_text
from lowmark.run.metrics.agreement import alt_test, confusion
from lowmark.run.metrics.among_raters import MOST_RATERS
from lowmark.run.metrics.rating_vectors import People, shared_cases
from lowmark.run.metrics.slices import Scope, Scopes
from lowmark.run.metrics.summary import measured
from lowmark.run.metrics.types import Metric, Metrics
from lowmark.stats.bootstrap import Mask
from lowmark.studies.agreement.conclusion import AgreementEvidence, among_raters, conclude
from lowmark.studies.agreement.subject import Subject

FORMAT = "lowmark.agreement/1"
_LEAST_ALIKE = 20


def study_agreement(subject: Subject, scopes: Scopes, judges: bool, notes: list[str]) -> dict[str, Any]:
    comparisons = subject.comparisons
    study = {
        "format": FORMAT,
        "cases": comparisons.cases,
        **measured(comparisons.metrics, scopes, subject.gates, judges),
    }
    metrics = Metrics.from_json(study["metrics"])
    pairs = [pair for pair in comparisons.pairs if comparisons.is_labelled(pair.a, pair.b)]
    study["comparisons"] = {pair.stem(): _described(subject, pair, metrics, scopes.whole) for pair in pairs}
    study["among_raters"] = {
        stem: among_raters(metrics[name], people)
        for people in comparisons.people.values()
        for stem in [people_stem(people.scale.name, len(comparisons.people))]
        if (name := f"{stem}/alpha_{'nominal' if people.scale.nominal else 'ordinal'}") in metrics
    }
    if any(len(ratings.raters) > MOST_RATERS for ratings in comparisons.ratings.values()):
        notes.append(f"Only the {MOST_RATERS} most active raters are each set against the rest.")
    notes += [note for people in comparisons.people.values() for note in _on_copies(people)]
    return study


def under(metrics: Mapping[str, Metric], stem: str) -> dict[str, Metric]:
    return {name.removeprefix(f"{stem}/"): metric for name, metric in metrics.items() if name.startswith(f"{stem}/")}


def levels_given(people: People, row: int) -> dict[str, str]:
    ratings = people.ratings
    own = range(*np.searchsorted(ratings.case, [row, row + 1]))
    return {ratings.raters[ratings.rater[i]]: people.scale.levels[ratings.level[i]] for i in own}


def texts_of(case: Mapping[str, Any]) -> dict[str, str | None]:
    """What a reader needs to see of a case on which there is a disagreement."""
    texts = {
        name: field_text(name, case[name]) for name in ("input", "reference", "baseline", "output") if name in case
    }
    return {"input": None, "output": None, **texts}


def _described(subject: Subject, pair: Pair, metrics: Metrics, scope: Scope) -> dict[str, Any]:
    comparisons, scale = subject.comparisons, pair.scale
    a, b = comparisons.side(pair.a), comparisons.side(pair.b)
    both, _ = shared_cases([a.left_out, b.left_out], scope)
    described = confusion(a, b, pair, scope)
    if pair.against_people:
        people = comparisons.people[pair.b]
        among = under(metrics, people_stem(scale.name, len(comparisons.people)))
        alpha = among["alpha_nominal" if scale.nominal else "alpha_ordinal"]
        sampled = comparisons.sampled_side(pair, scope)
        test, _ = alt_test(sampled, people, scope, comparisons.epsilon)
        alone = under(metrics, people_stem(scale.name, len(comparisons.people), "estimate")).get("pass_rate")
        figures = under(metrics, pair.stem()) | under(metrics, pair.stem("estimate"))
        evidence = AgreementEvidence(figures, alpha, alone, people, sampled, comparisons.epsilon, subject.stage)
        described |= {
            "raters": len(np.unique(people.ratings.rater)),
            "pass_level": scale.pass_level,
            "epsilon": comparisons.epsilon,
            "alt_test_p_values": {people.ratings.raters[rater]: p for rater, p in test.p_values.items()},
            "conclusion": conclude(evidence).json(),
        }
    return described | {"disagreements": _disagreements(subject, pair, both & ~b.spans(a.level))}


def _disagreements(subject: Subject, pair: Pair, differing: Mask) -> list[dict[str, Any]]:
    """Furthest from the people's mean first or, if nominal, against the most raters."""
    comparisons, levels = subject.comparisons, pair.scale.levels
    a, b, people = comparisons.side(pair.a), comparisons.side(pair.b), comparisons.people.get(pair.b)
    rows = np.flatnonzero(differing)
    if not pair.scale.nominal:
        distance = np.abs(a.number - b.number)[rows]
    else:
        distance = people.counts[rows, b.level[rows]] - people.counts[rows, a.level[rows]] if people else 0 * rows
    worst = {subject.ids[row]: row for row in rows[np.argsort(-distance, kind="stable")]}
    reasoning = {} if pair.a in comparisons.people else subject.reasoning(pair.a, set(worst))
    texts = {case["id"]: texts_of(case) for case in subject.cases() if case["id"] in worst}
    return [
        {
            "id": name,
            "judge": levels[a.level[row]],
            "against": b.named(row, levels),
            "raters": levels_given(people, row) if people else {},
            "reasoning": reasoning.get(name) or None,
            **texts[name],
        }
        for name, row in worst.items()
    ]


def _on_copies(people: People) -> list[str]:
    """Two raters who gave the same labels to the same cases may be one file, added under two names."""
    ratings, notes = people.ratings, []
    seen: dict[tuple[bytes, bytes], int] = {}
    for rater in np.flatnonzero(np.bincount(ratings.rater) >= _LEAST_ALIKE).tolist():
        own = ratings.rater == rater
        if (first := seen.setdefault((ratings.case[own].tobytes(), ratings.level[own].tobytes()), rater)) != rater:
            notes.append(
                f"'{ratings.raters[rater]}' has exactly the labels of '{ratings.raters[first]}'. Is it a copy?"
            )
    return notes
