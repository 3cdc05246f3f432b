"""Sets some labelled cases aside to teach from, and makes worked examples of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from lowmark.config.scorers import Scorer
from lowmark.core.case import FIELDS, GOLD_FIELDS
from lowmark.core.content import CONTEXTS, HISTORY, MESSAGES, TOOL_CALLS, images_in
from lowmark.core.text import as_text
from lowmark.stats.bootstrap import Integers, Mask
from lowmark.studies.align.labelled import Labelled

_MOST_TAUGHT, _MOST_EXAMPLES, _MOST_CHARACTERS = 24, 8, 12_000


def teaching_cases(labelled: Labelled) -> Mask:
    """Whole clusters, a quarter of the first part at most, and as even over the levels as leaves most of each.

    A judge that was taught from a case would look too good on it, so no candidate is measured on these.
    """
    rows = [row for row in np.argsort(labelled.lots, kind="stable").tolist() if not labelled.held_out[row]]
    taught = np.zeros(len(labelled.rows), dtype=bool)
    groups = _by_label(labelled, rows, list(labelled.people))
    for row in _in_turn(own[: (len(own) + 1) // 3] for own in groups):
        more = taught | (labelled.clusters == labelled.clusters[row]) & ~labelled.held_out
        if not taught.any() or more.sum() <= min(_MOST_TAUGHT, len(rows) // 4):
            taught = more
    return taught


def worked_examples(
    labelled: Labelled, scorer: Scorer, taught: Mask, judged: Integers | None
) -> dict[str, list[dict[str, Any]]]:
    """For each part, cases of each level in turn. The clearest come first, and of those the ones `judged` wrongly."""
    assert scorer.entry.rubric
    shown = {row: seen_by(scorer, labelled.rows[row]) for row in np.flatnonzero(taught).tolist()}
    usable = [
        row
        for row, fields in shown.items()
        if scorer.entry.rubric.takes_as_example(scorer.case(labelled.rows[row]))
        and not any(map(images_in, fields.values()))
    ]
    examples: dict[str, list[dict[str, Any]]] = {}
    for number, (part, people) in enumerate(labelled.people.items()):
        given = labelled.given[number, 0]
        is_right = np.zeros(len(given), dtype=bool) if judged is None else judged[number] == given
        is_disputed = np.count_nonzero(people.counts, axis=1) > 1
        ranked = sorted(
            (is_disputed[row], is_right[row], (part, row, given[row]) not in labelled.comments, labelled.lots[row], row)
            for row in usable
            if part in labelled.case_labels(row)
        )
        room, examples[part] = _MOST_CHARACTERS, []
        for row in _in_turn(_by_label(labelled, [rank[-1] for rank in ranked], [part])):
            size = sum(len(as_text(value)) for value in shown[row].values())
            if size <= room and len(examples[part]) < _MOST_EXAMPLES:
                room -= size
                reason = labelled.comments.get((part, row, given[row]))
                examples[part].append(_example(shown[row], labelled.levels[given[row]], reason))
    return examples


def seen_by(scorer: Scorer, row: Mapping[str, Any]) -> dict[str, Any]:
    """What a judge is shown of a case, and nothing else of it."""
    assert scorer.entry.rubric
    view, gold = scorer.view(row), GOLD_FIELDS if scorer.entry.reads_gold else ()
    names = ["input", *scorer.entry.rubric.columns, *gold, CONTEXTS, MESSAGES, HISTORY, TOOL_CALLS, "output"]
    return {name: view[name] for name in names if view.get(name) is not None}


def _example(shown: Mapping[str, Any], level: str, reason: str | None) -> dict[str, Any]:
    own = {name: value for name, value in shown.items() if name in FIELDS and name not in ("gold", "criteria")}
    columns = {name: value for name, value in shown.items() if name not in own}
    example = {"output": "", **own} if "output" not in own else own
    return (
        example
        | ({"columns": columns} if columns else {})
        | {"level": level}
        | ({"reasoning": reason} if reason else {})
    )


def _by_label(labelled: Labelled, rows: Sequence[int], parts: Sequence[str]) -> list[list[int]]:
    """The rows with each level on each of the parts."""
    lower = dict(zip(labelled.people, labelled.given[:, 0], strict=True))
    return [
        [row for row in rows if lower[part][row] == level] for part in parts for level in range(len(labelled.levels))
    ]


def _in_turn(groups: Iterable[Sequence[int]]) -> Iterator[int]:
    return (row for turn in zip_longest(*groups) for row in turn if row is not None)
