"""Ladders for graders: the gold as an artifact, and wrong artifacts made from it."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from lowmark.core.case import Case
from lowmark.core.ladder import Ladder, Rung
from lowmark.core.strict_json import loosely
from lowmark.core.text import as_text

Change = Callable[[Any, Case], Any]
"""From a copy of the grader's part of the artifact to a wrong one, or None where it does not apply."""

UNREADABLE = (
    Rung("cut_short", "critical", lambda case: as_text(case.output)[:-1]),
    Rung("prose", "critical", lambda case: "Everything was checked, and all is in order."),
)


def ladder_for(name: str, artifact: Callable[[Case], Any], wrong: Mapping[str, Change]) -> Ladder:
    """The artifact stands under the grader's name, so that those of several graders can be joined."""

    def template(case: Case) -> Any:
        return {} if (part := artifact(case)) is None else {name: part}

    def rung(change: Change) -> Callable[[Case], Any]:
        def changed(case: Case) -> Any:
            whole = loosely(case.output)
            part = change(deepcopy(whole[name]), case) if name in whole else None
            return None if part is None or part == whole[name] else {**whole, name: part}

        return changed

    rungs = [Rung(title, "wrong", rung(change)) for title, change in wrong.items()]
    return Ladder([*rungs, *UNREADABLE], template, from_gold=True)


def first_changed(**changes: Any) -> Change:
    """For a list of entries: the first one with other values, or with what functions of it give."""

    def change(entries: list[dict[str, Any]], _: Case) -> Any:
        if not entries:
            return None
        return [
            entries[0] | {key: new(entries[0]) if callable(new) else new for key, new in changes.items()},
            *entries[1:],
        ]

    return change
