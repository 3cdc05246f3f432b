"""Divides a sentence into clauses, each with the words that belong to its findings."""

from collections.abc import Sequence

from lowmark.radiology.finding import ABSENT
from lowmark.radiology.reader.scope import JOINTS
from lowmark.radiology.reader.tokens import Term

Clause = list[int]
"""The indexes of its terms."""
HEADS = ("finding", "denial", "disease")
_OPENERS = (*JOINTS, "meaning", "absent_before")


def clauses_of(terms: Sequence[Term], status: Sequence[str]) -> list[Clause]:
    """Stretches between joints. One that says nothing of its own joins a neighbour, whose side or site it gives."""
    stretches = _stretches(terms)
    clauses: list[Clause] = []
    waiting: Clause = []
    for stretch, following in zip(stretches, [*stretches[1:], []], strict=True):
        kinds, joint = {terms[at].kind for at in stretch}, terms[following[0]].kind if following else None
        opens = bool(waiting) or not stretch or terms[stretch[0]].kind in ("comma", "stop", "with")
        leads_in = opens and joint in ("and", "or", "absent_before")
        is_denied = bool(stretch) and status[stretch[-1]] == ABSENT
        is_unread = "word" in kinds and not is_denied and _stands_alone(terms, status, kinds, clauses, following)
        if is_unread or not kinds.isdisjoint((*HEADS, "normal")):
            clauses.append(waiting + stretch)
            waiting = []
        elif clauses and is_denied and status[clauses[-1][-1]] != ABSENT and not leads_in:
            clauses.append(stretch)
        elif not clauses or leads_in or waiting:
            waiting += stretch
        else:
            clauses[-1] += stretch
    return [*clauses, waiting] if waiting else clauses


def _stretches(terms: Sequence[Term]) -> list[Clause]:
    stretches: list[Clause] = [[]]
    for at, term in enumerate(terms):
        stretches += [[]] * (term.kind in _OPENERS)
        stretches[-1].append(at)
    return stretches


def _stands_alone(
    terms: Sequence[Term], status: Sequence[str], kinds: set[str], clauses: Sequence[Clause], following: Clause
) -> bool:
    """Unread words must not vanish into a denial beside them."""
    if following and terms[following[0]].kind == "absent_before":
        return not clauses or "site" in kinds or status[clauses[-1][-1]] == ABSENT
    return bool(clauses) and status[clauses[-1][-1]] == ABSENT and not following
