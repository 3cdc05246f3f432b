"""How far a cue reaches: the status that a sentence gives each of its terms."""

from collections.abc import Collection, Sequence

from lowmark.radiology.lexicon import Term

PRESENT, ABSENT, UNCERTAIN = "present", "absent", "uncertain"
RESOLVED, HISTORICAL, HYPOTHETICAL = "resolved", "historical", "hypothetical"
STATUSES = (PRESENT, ABSENT, UNCERTAIN, RESOLVED, HISTORICAL, HYPOTHETICAL)

SIDES = ("left", "right", "bilateral")
SEVERITIES = ("mild", "moderate", "severe")
CHANGES = ("new", "increased", "decreased", "unchanged")
JOINTS = ("comma", "and", "or", "with", "stop")

# A stronger cue is not undone by a weaker one: "no findings suspicious for", "the prior effusion has resolved".
_STRENGTH = {PRESENT: 0, HISTORICAL: 1, UNCERTAIN: 2, HYPOTHETICAL: 3, ABSENT: 4, RESOLVED: 5}
_CUES = {f"{status}_{way}": (status, way) for status in _STRENGTH for way in ("before", "after", "either")}
_CUES |= {"not": (ABSENT, "not")}
_MOVERS = frozenset({*_CUES, "to_suggest", "non"})
# Someone who gives a finding's side, size or course is describing one that is there.
_DESCRIBES = frozenset({*SIDES, *SEVERITIES, *CHANGES, "size", "acute", "chronic"})
_NEW_CLAUSE = frozenset({"article", "verb", "normal", "meaning"})
_CONTENT = frozenset({"finding", "word", "site"})
_LONGEST_ITEM = 5
_LOOK_AHEAD = 60


def statuses(terms: Sequence[Term], expected: Collection[str] = ()) -> list[str]:
    """`expected` are things whose absence is a finding in itself, such as flow. They open no list of negatives."""
    term_statuses = [PRESENT] * len(terms)
    if _MOVERS.isdisjoint(term.kind for term in terms):
        return term_statuses
    backward = []
    active, cue, lapsed = PRESENT, 0, PRESENT
    for index, term in enumerate(terms):
        if term.kind.startswith("resolved") and index and terms[index - 1].kind in ("not", "absent_before"):
            active = PRESENT
        elif term.kind in _CUES:
            status, way = _CUES[term.kind]
            if _points_back(terms, index, way):
                backward.append((index, status))
                active = PRESENT
            elif _STRENGTH[status] >= _STRENGTH[active] or _has_finding(terms[max(cue, index - 1) : index]):
                active, cue = status, index
        elif term.kind == "to_suggest":
            active, cue = ABSENT if ABSENT in (active, lapsed) else UNCERTAIN, index
        elif active != PRESENT and _ends(terms, index, cue, active, expected):
            active, lapsed = PRESENT, active
        term_statuses[index] = ABSENT if index and terms[index - 1].kind == "non" else active
    for index, status in backward:
        for earlier in _reach_back(terms, index, status):
            if _STRENGTH[status] > _STRENGTH[term_statuses[earlier]]:
                term_statuses[earlier] = status
    return term_statuses


def _points_back(terms: Sequence[Term], index: int, way: str) -> bool:
    if way == "after":
        return True
    ahead, behind = _segment(terms, index, 1), _segment(terms, index, -1)
    if way in ("before", "not"):
        # As in "Pneumothorax: no", or "appendicitis likely".
        return not ahead and _has_finding(behind) and (index + 1 == len(terms) or terms[index + 1].kind != "or")
    if _has_finding(behind):
        # "Pneumothorax resolved" and "fracture, old", but not "effusion at the prior tube site".
        return not _has_finding(ahead) or _CUES[terms[index].kind][0] != HISTORICAL
    return not _has_finding(ahead) and not any(term.kind in _CONTENT for term in ahead[:1] if not behind)


def _ends(terms: Sequence[Term], index: int, cue: int, active: str, expected: Collection[str]) -> bool:
    kind = terms[index].kind
    if kind == "stop":
        return (index > cue + 1 and active != HYPOTHETICAL) or terms[index].end - terms[index].start == 1
    if active == HYPOTHETICAL:
        # "A drain is advised for the pneumothorax" takes it as given.
        is_given = (
            kind == "article"
            and terms[index].end - terms[index].start == len("the")
            and terms[index - 1].kind == "filler"
        )
        return (is_given and _has_finding(_segment(terms, index, 1))) or (
            kind == "comma" and not _continues_a_list(terms, index)
        )
    is_brief = terms[cue].kind in ("not", "historical_either", "uncertain_either")
    if kind == "with":
        return index > cue + 1
    if kind == "comma":
        if not any(term.kind in ("finding", "word") for term in terms[cue + 1 : index][-_LOOK_AHEAD:]):
            return is_brief or not _continues_a_list(terms, index, is_open=True)
        last = _segment(terms, index, -1)
        is_brief = (
            is_brief
            or not _has_finding(last)
            or len(last) > _LONGEST_ITEM
            or any(term.key in expected for term in terms[cue:index][-_LOOK_AHEAD:])
        )
        return (
            (is_brief and not _or_follows(terms, index)) or active == UNCERTAIN or not _continues_a_list(terms, index)
        )
    if kind == "and":
        return terms[index - 1].kind not in ("comma", *SIDES) and not _continues_a_list(terms, index)
    if kind == "verb":
        return _has_finding(terms[cue + 1 : index][-_LOOK_AHEAD:])
    if terms[index - 1].key in expected and kind == "finding":
        return True
    # Dictation without punctuation: "no pneumothorax large left effusion".
    return kind in _DESCRIBES and terms[index - 1].kind == "finding" and _has_finding(_segment(terms, index, 1))


def _continues_a_list(terms: Sequence[Term], index: int, is_open: bool = False) -> bool:
    """Whether what follows a comma or an "and" is one more item, rather than a statement of its own."""
    if _or_follows(terms, index):
        return True
    item = _segment(terms, index, 1)
    after = terms[index + 1 + len(item) : index + 2 + len(item)]
    if (after and after[0].kind == "with") or len(item) > _LONGEST_ITEM:
        return False
    ends_the_sentence = terms[index].kind == "and" and not after and item and item[0].kind != "article"
    allowed = {"verb"} if ends_the_sentence and item[-1].kind == "filler" else set()
    telling = _NEW_CLAUSE if is_open else _NEW_CLAUSE | _DESCRIBES
    return not any((term.kind in telling and term.kind not in allowed) or term.kind in _CUES for term in item)


def _or_follows(terms: Sequence[Term], index: int) -> bool:
    for term in terms[index + 1 : index + _LOOK_AHEAD]:
        if term.kind == "or":
            return term.end - term.start > 1
        if term.kind in ("stop", "with", "verb", "normal", "size") or (
            term.kind in _CUES and term.kind != "historical_either"
        ):
            return False
    return False


def _reach_back(terms: Sequence[Term], index: int, status: str) -> list[int]:
    reached: list[int] = []
    has_subject = has_finding = is_list = False
    for at in range(index - 1, max(index - _LOOK_AHEAD, -1), -1):
        kind = terms[at].kind
        if kind == "normal" or (kind == "verb" and has_subject and (has_finding or status != RESOLVED)):
            break
        if kind in JOINTS and has_subject:
            before = _segment(terms, at, -1)
            is_list = is_list or kind in ("and", "or")
            is_clause = any(term.kind in ("verb", "normal", *CHANGES) or term.kind in _CUES for term in before)
            goes_on = (is_list and kind != "stop" and kind != "with") or (kind == "with" and status == RESOLVED)
            if not goes_on or (is_clause and not any(term.kind == "historical_either" for term in before)):
                break
        elif kind == "meaning" and has_finding:
            break
        has_subject = has_subject or kind in _CONTENT
        has_finding = has_finding or kind == "finding"
        reached.append(at)
    return reached


def _segment(terms: Sequence[Term], index: int, step: int) -> list[Term]:
    """The terms from beside `index` to the next joint, in the order walked."""
    segments = []
    for at in range(
        index + step, min(index + _LOOK_AHEAD, len(terms)) if step > 0 else max(index - _LOOK_AHEAD, -1), step
    ):
        if terms[at].kind in JOINTS:
            break
        segments.append(terms[at])
    return segments


def _has_finding(terms: Sequence[Term]) -> bool:
    return any(term.kind == "finding" for term in terms)
