"""How far a cue reaches: the status that a sentence gives each of its terms, and where that is unclear."""

from collections.abc import Callable, Collection, Sequence
from enum import Enum
from typing import NamedTuple

from lowmark.radiology.finding import (
    ABSENT,
    CHANGES,
    HISTORICAL,
    HYPOTHETICAL,
    PRESENT,
    RESOLVED,
    SEVERITIES,
    SIDES,
    UNCERTAIN,
)
from lowmark.radiology.reader.tokens import Term

JOINTS = ("comma", "and", "or", "with", "stop")
# A stronger cue is not undone by a weaker one: "no findings suspicious for", "the prior effusion has resolved".
_STRENGTH = {PRESENT: 0, HISTORICAL: 1, UNCERTAIN: 2, HYPOTHETICAL: 3, ABSENT: 4, RESOLVED: 5}
_CUES = {f"{status}_{way}": (status, way) for status in _STRENGTH for way in ("before", "after", "either")}
_CUES |= {"not": (ABSENT, "not")}
_MOVERS = frozenset({*_CUES, "to_suggest", "non"})
_BRIEF_CUES = frozenset({"not", "historical_either", "uncertain_either"})
# Someone who gives a finding's side, size or course is describing one that is there.
_DESCRIBES = frozenset({*SIDES, *SEVERITIES, *CHANGES, "size", "acute", "chronic", "known"})
_NEW_CLAUSE = frozenset({"article", "the", "verb", "normal", "meaning", *_CUES})
_NAMES = frozenset({"finding", "disease"})
_THINGS = _NAMES | {"word"}
_LONGEST_ITEM, _LOOK_AHEAD = 5, 60


class Scope(NamedTuple):
    status: list[str]
    unclear: set[int]


class _Reach(Enum):
    """Whether a cue ends at a term, and whether that is clear."""

    GOES_ON = False, True
    MAY_GO_ON = False, False
    MAY_END = True, False
    ENDS = True, True


def _ends_if(condition: object) -> _Reach:
    return _Reach.ENDS if condition else _Reach.GOES_ON


def scope_of(terms: Sequence[Term], expected: Collection[str] = (), is_terse: bool = False) -> Scope:
    """`expected` are things whose absence is a finding in itself, such as flow. They open no list of negatives."""
    if _MOVERS.isdisjoint(term.kind for term in terms):
        return Scope([PRESENT] * len(terms), set())
    return _Walk(terms, expected, is_terse).scope()


class _Walk:
    """Goes through a sentence with the status of the last cue, which each term may end by the rule for its kind."""

    def __init__(self, terms: Sequence[Term], expected: Collection[str], is_terse: bool) -> None:
        self.terms, self.expected, self.is_terse = terms, expected, is_terse
        self.active, self.cue = PRESENT, 0

    def scope(self) -> Scope:
        scope, backward, lapsed, is_clear = Scope([], set()), [], PRESENT, True
        for index, term in enumerate(self.terms):
            before = self.terms[index - 1].kind if index else ""
            if term.kind in _CUES:
                backward += [index] * self._take_cue(index, before)
                is_clear = True
            elif term.kind == "to_suggest":
                self.active, self.cue = ABSENT if ABSENT in (self.active, lapsed) else UNCERTAIN, index
            elif self.active != PRESENT and (reach := self._reach(index)) != _Reach.GOES_ON:
                ends, is_clear = reach.value
                self.active, lapsed = (PRESENT, self.active) if ends else (self.active, lapsed)
            elif term.kind in JOINTS:
                is_clear = True
            scope.status.append(ABSENT if before == "non" else self.active)
            scope.unclear.update([index] * (not is_clear))
        for index in backward:
            self._apply_back(index, scope)
        return scope

    def _take_cue(self, index: int, before: str) -> bool:
        """Whether it applies to what went before. "Absent in February" does not."""
        status, way = _CUES[self.terms[index].kind]
        if status == RESOLVED and before in ("not", "absent_before"):
            self.active = PRESENT
        elif self._points_back(index, status, way):
            self.active = PRESENT
            return status != ABSENT or all(term.kind != "earlier" for term in self.terms[index + 1 : index + 4])
        elif _STRENGTH[status] >= _STRENGTH[self.active] or (before in _NAMES and index > self.cue):
            self.active, self.cue = status, index
        return False

    def _points_back(self, index: int, status: str, way: str) -> bool:
        if way == "after":
            return True
        ahead, behind = self.item(index, 1), self.item(index, -1)
        if way in ("before", "not"):  # as in "Pneumothorax: no", or "appendicitis likely"
            is_in_a_list = index + 1 < len(self.terms) and self.terms[index + 1].kind == "or"
            behind = behind or self.item(index - 1, -1) * (index + 1 == len(self.terms))
            return not ahead and _names(behind) and not is_in_a_list and status != HYPOTHETICAL
        if _names(behind):  # "Pneumothorax resolved" and "fracture, old", but not "effusion at the prior tube site"
            return status != HISTORICAL or not (_names(ahead) or any(term.kind == "size" for term in ahead[:1]))
        return not _names(ahead) and not (ahead and not behind and ahead[0].kind in (*_THINGS, "site"))

    def _apply_back(self, index: int, scope: Scope) -> None:
        status = _CUES[self.terms[index].kind][0]
        # In "a fracture, absent on the lateral view", the cue is of another place.
        is_aside = status == ABSENT and not self.item(index, -1) and bool(self.item(index, 1))
        for earlier in self._subject(index, status):
            if _STRENGTH[status] > _STRENGTH[scope.status[earlier]]:
                scope.status[earlier] = status
                scope.unclear.update([earlier] * is_aside)

    def _subject(self, index: int, status: str) -> list[int]:
        reached: list[int] = []
        has_subject = has_name = is_list = False
        for at in range(index - 1, max(index - _LOOK_AHEAD, -1), -1):
            kind = self.terms[at].kind
            is_list = is_list or (has_subject and kind in ("and", "or"))
            ends_a_verb = kind == "verb" and has_subject and (has_name or status != RESOLVED)
            if kind == "normal" or ends_a_verb or (kind == "meaning" and has_name):
                break
            if kind in JOINTS and has_subject and not self._joins_back(at, status, is_list):
                break
            has_subject, has_name = has_subject or kind in (*_THINGS, "site"), has_name or kind in _NAMES
            reached.append(at)
        return reached

    def _joins_back(self, joint: int, status: str, is_list: bool) -> bool:
        kind, before = self.terms[joint].kind, {term.kind for term in self.item(joint, -1)}
        is_clause = not before.isdisjoint({"verb", "normal", *CHANGES, *_CUES}) and "historical_either" not in before
        return (status == RESOLVED if kind == "with" else is_list and kind != "stop") and not is_clause

    def _reach(self, index: int) -> _Reach:
        kind = self.terms[index].kind
        if self.active == HYPOTHETICAL and kind not in ("stop", "the"):
            return _ends_if(kind == "comma" and not self._is_an_item(index))
        return _RULES.get(kind, _Walk.without_comma)(self, index)

    def at_stop(self, index: int) -> _Reach:
        is_semicolon = self.terms[index].end - self.terms[index].start == 1
        return _ends_if(is_semicolon or (index > self.cue + 1 and self.active != HYPOTHETICAL))

    def at_with(self, index: int) -> _Reach:
        return _ends_if(index > self.cue + 1)

    def at_meaning(self, index: int) -> _Reach:
        """ "No movement = demise" affirms it, and "no opacity consistent with pneumonia" may not."""
        if self.active != ABSENT or not any(term.kind in _THINGS for term in self._since_cue(index)):
            return _ends_if(self.terms[self.cue].kind == "historical_either")
        is_lack = any(term.key in self.expected for term in self._since_cue(index))
        return _Reach.ENDS if is_lack else _Reach.MAY_END if self.is_terse else _Reach.MAY_GO_ON

    def at_verb(self, index: int) -> _Reach:
        return _ends_if(_names(self._since_cue(index)))

    def at_the(self, index: int) -> _Reach:
        """ "No gas in the collection" and "a drain is advised for the pneumothorax" take the second as given."""
        is_given = self.active == HYPOTHETICAL or (self.active == ABSENT and _names(self._since_cue(index)))
        return _ends_if(is_given and self.terms[index - 1].kind not in JOINTS and _names(self.item(index, 1)))

    def at_and(self, index: int) -> _Reach:
        is_inside = self.terms[index - 1].kind in ("comma", *SIDES) or self.terms[index - 1].key[:1].isdigit()
        return _ends_if(not is_inside and not self._is_an_item(index))

    def at_comma(self, index: int) -> _Reach:
        since, is_brief = self._since_cue(index), self.terms[self.cue].kind in _BRIEF_CUES
        if not any(term.kind in _THINGS for term in since):  # "No acute, displaced fracture"
            is_brief = is_brief and not (self.active == HISTORICAL and self.cue == 0 and index == 1)
            return _ends_if(
                is_brief or (any(term.kind in ("site", "article") for term in since) and not self._is_an_item(index))
            )
        if self.active == UNCERTAIN or self._or_follows(index):
            return _ends_if(self.active == UNCERTAIN)
        if is_brief or any(term.key in self.expected for term in since):
            return _Reach.ENDS
        item = self.item(index, 1)
        if self._is_an_item(index):
            is_plain = not self.is_terse and len(item) < _LONGEST_ITEM
            follows_a_name = _names([self.terms[index], *self.item(index, -1)])
            return _Reach.GOES_ON if is_plain else _Reach.MAY_GO_ON if follows_a_name else _Reach.MAY_END
        # Prose may deny "large effusion" as one of a list, and may end the list on its verb.
        telling = {term.kind for term in item} & (_NEW_CLAUSE | _DESCRIBES)
        return _Reach.MAY_END if not self.is_terse and telling <= {"severe", "acute", "verb"} else _Reach.ENDS

    def without_comma(self, index: int) -> _Reach:
        """Dictation and tokenised text have none: "no pneumothorax large left effusion"."""
        term, before = self.terms[index], self.terms[index - 1]
        if before.kind not in _NAMES:
            return _Reach.GOES_ON
        if term.kind == "finding":
            return _ends_if(before.key in self.expected)
        if term.kind not in (*_DESCRIBES, "site") or not _names(item := self.item(index - 1, 1)):
            return _Reach.GOES_ON
        if term.kind == "site" and not self.is_terse and not any(each.kind in _DESCRIBES for each in item):
            return _Reach.GOES_ON
        return self.at_comma(index - 1) if self.active == ABSENT else _ends_if(term.kind != "site")

    def _since_cue(self, index: int) -> Sequence[Term]:
        return self.terms[max(self.cue + 1, index - _LOOK_AHEAD) : index + 1]

    def _is_an_item(self, index: int) -> bool:
        """Whether what follows a joint is one more item of a list, rather than a statement of its own."""
        if self._or_follows(index):
            return True
        item = self.item(index, 1)
        after = self.terms[index + 1 + len(item) : index + 2 + len(item)]
        if (after and after[0].kind == "with") or len(item) > _LONGEST_ITEM:
            return False
        telling = {term.kind for term in item} & (_NEW_CLAUSE | _DESCRIBES)
        is_last = self.terms[index].kind == "and" and not after and bool(item) and item[-1].kind == "filler"
        return telling <= ({"verb"} if is_last else set())

    def _or_follows(self, index: int) -> bool:
        for term in self.terms[index + 1 : index + _LOOK_AHEAD]:
            if term.kind == "or":
                return term.end - term.start > 1
            if term.kind in ("stop", "with", "verb", "normal", "size", *_CUES) and term.kind != "historical_either":
                return False
        return False

    def item(self, index: int, step: int) -> list[Term]:
        """The terms from beside `index` to the next joint, in the order walked."""
        item, stop = [], min(index + _LOOK_AHEAD, len(self.terms)) if step > 0 else max(index - _LOOK_AHEAD, -1)
        for at in range(index + step, stop, step):
            if self.terms[at].kind in JOINTS:
                break
            item.append(self.terms[at])
        return item


_RULES: dict[str, Callable[[_Walk, int], _Reach]] = {
    "stop": _Walk.at_stop,
    "with": _Walk.at_with,
    "meaning": _Walk.at_meaning,
    "verb": _Walk.at_verb,
    "the": _Walk.at_the,
    "and": _Walk.at_and,
    "comma": _Walk.at_comma,
}


def _names(terms: Sequence[Term]) -> bool:
    return any(term.kind in _NAMES for term in terms)
