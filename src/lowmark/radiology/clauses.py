"""Gives each finding in a sentence its site, side, size and course, from the words that belong to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lowmark.radiology.finding import NORMAL, UNRECOGNISED, Mention
from lowmark.radiology.layout import Sentence
from lowmark.radiology.lexicon import Term
from lowmark.radiology.placing import Placer, Surroundings
from lowmark.radiology.status import (
    ABSENT,
    CHANGES,
    HISTORICAL,
    HYPOTHETICAL,
    JOINTS,
    PRESENT,
    SEVERITIES,
    SIDES,
    statuses,
)
from lowmark.radiology.vocabulary import Vocabulary

_SECTION_STATUS = {"indication": HYPOTHETICAL, "recommendation": HYPOTHETICAL, "comparison": HISTORICAL}
_HEADS = ("finding", "denial", "normal")
_MARKS = ("acute", "chronic", "other", "study")
_MOST_TERMS = 80


def mentions_in(
    text: str, sentence: Sentence, terms: Sequence[Term], around: Surroundings, vocabulary: Vocabulary
) -> Iterator[Mention]:
    status = statuses(terms, vocabulary.expected)
    # A sentence without end is taken in parts, so that time grows with length and not with its square.
    for first in range(0, len(terms), _MOST_TERMS):
        part = slice(first, first + _MOST_TERMS)
        yield from _Reader(text, sentence, terms[part], status[part], around, vocabulary).mentions()


@dataclass
class _Reader:
    text: str
    sentence: Sentence
    terms: Sequence[Term]
    status: Sequence[str]
    around: Surroundings
    vocabulary: Vocabulary

    def mentions(self) -> Iterator[Mention]:
        terms = self.terms
        for group in self._groups():
            heads = [at for at in group if terms[at].kind in ("finding", "denial")]
            for head in heads:
                yield from self._findings(head, group, heads)
            if not heads and (other := self._without_finding(group)):
                yield other

    def _groups(self) -> list[list[int]]:
        """Stretches between joints. One that names no finding joins its neighbour, whose side or site it gives."""
        terms = self.terms
        segments: list[list[int]] = [[]]
        for at, term in enumerate(terms):
            if term.kind in JOINTS or term.kind in ("meaning", "absent_before"):
                segments.append([at])
            else:
                segments[-1].append(at)
        groups: list[list[int]] = []
        waiting: list[int] = []
        for number, segment in enumerate(segments):
            if any(terms[at].kind in _HEADS for at in segment):
                groups.append(waiting + segment)
                waiting = []
                continue
            following = segments[number + 1][0] if number + 1 < len(segments) else None
            opens = not segment or terms[segment[0]].kind in ("comma", "stop", "with")
            leads_in = (
                following is not None
                and terms[following].kind in ("and", "or", "absent_before")
                and (opens or bool(waiting))
            )
            is_apart = (
                bool(groups) and bool(segment) and self.status[segment[-1]] == ABSENT != self.status[groups[-1][-1]]
            )
            if is_apart and not leads_in:
                groups.append(segment)
            elif not groups or leads_in or waiting:
                waiting += segment
            else:
                groups[-1] += segment
        return [*groups, waiting] if waiting else groups

    def _findings(self, head: int, group: list[int], heads: list[int]) -> Iterator[Mention]:
        terms, concepts = self.terms, self.vocabulary.concepts
        sign, status = terms[head].key, self.status[head]
        if terms[head].kind == "denial":
            status = PRESENT if status == ABSENT else ABSENT
        near = sorted(group, key=lambda at: (abs(at - head), at > head))
        kinds = [terms[at].kind for at in near]
        if (lacking := concepts[sign].lacking) and status == ABSENT:
            sign, status = lacking, PRESENT
        elif lacking or (concepts[sign].urgency == "none" and "normal" in kinds) or self._is_called_normal(head, group):
            sign = NORMAL
        change = next((kind for kind in kinds if kind in CHANGES), None)
        if status == HISTORICAL and (change or "acute" in kinds or self.vocabulary.is_device(sign)):
            status = PRESENT
        if sign == NORMAL:
            yield self._mention(
                NORMAL, sign, status, group, group, [terms[at].key for at in near if terms[at].kind == "site"]
            )
            return

        # Of several findings in one clause, each has the words that are nearest to it.
        own = (
            near if len(heads) == 1 else [at for at in near if min(heads, key=lambda x: (abs(at - x), x < at)) == head]
        )
        sides = [at for at in own if terms[at].kind in SIDES] or [at for at in near if terms[at].kind in SIDES]
        described = own if any(terms[at].kind == "size" for at in own) else near
        marks = {"meaning"} if any(term.kind in ("meaning", "uncertain_before") for term in terms[:head]) else set()
        for concept, sites, is_own in Placer(terms, self.status, self.around, self.vocabulary).place(sign, head, near):
            yield self._mention(
                concept, sign, status, group, described, sites, sides, marks | {"own_site"} if is_own else marks, change
            )

    def _is_called_normal(self, head: int, group: list[int]) -> bool:
        """As in "the lung markings are within normal limits"."""
        sign, vocabulary = self.terms[head].key, self.vocabulary
        after = [self.terms[at].kind for at in group if at > head]
        is_ordinary = not (vocabulary.is_critical(sign) or vocabulary.is_device(sign)) and self.status[head] == PRESENT
        return is_ordinary and "verb" in after and "normal" in after and not {*JOINTS, "finding"} & set(after)

    def _without_finding(self, group: list[int]) -> Mention | None:
        terms = self.terms
        sites = [terms[at].key for at in group if terms[at].kind == "site"]
        sides = [at for at in group if terms[at].kind in SIDES]
        kinds = {terms[at].kind for at in group}
        if "absent_either" in kinds and "word" not in kinds:  # "Negative chest."
            return self._mention(NORMAL, NORMAL, PRESENT, group, group, sites, sides)
        # "The artery has reopened" says of it what "patent" does.
        if (
            sites
            and any(terms[at].kind.startswith("resolved") for at in group)
            and not any(terms[at].kind in ("word", "not") for at in group)
        ):
            return self._mention(NORMAL, NORMAL, PRESENT, group, group, sites, sides)
        if normal := [at for at in group if terms[at].kind == "normal"]:
            under = sites or self.around.heading
            return self._mention(NORMAL, NORMAL, self.status[normal[0]], group, group, under, sides)
        words = [at for at in group if terms[at].kind == "word"]
        if words and not kinds & {"symptom", "hypothetical_before"}:
            change = next((kind for kind in CHANGES if kind in kinds), None)
            return self._mention(
                UNRECOGNISED, UNRECOGNISED, self.status[words[-1]], group, group, sites, sides, {"own_site"}, change
            )
        return None

    def _size(self, described: list[int]) -> float | None:
        """The nearest size, or the later one in "from 4 mm to 9 mm"."""
        terms = self.terms
        at = next((at for at in described if terms[at].kind == "size"), None)
        if at is None:
            return None
        is_range = (
            at + 2 < len(terms)
            and terms[at + 2].kind == "size"
            and self.text[terms[at + 1].start : terms[at + 1].end] in ("to", "para")
        )
        return float(terms[at + 2 * is_range].key)

    def _mention(
        self,
        concept: str,
        sign: str,
        status: str,
        group: list[int],
        described: list[int],
        sites: list[str],
        sides: Sequence[int] = (),
        marks: set[str] | None = None,
        change: str | None = None,
    ) -> Mention:
        terms, sentence = self.terms, self.sentence
        kinds = [terms[at].kind for at in described]
        marks = (marks or set()) | {terms[at].kind for at in group if terms[at].kind in _MARKS}
        if any(terms[at].kind == "other" and at and terms[at - 1].kind == "or" for at in group):
            marks.remove("other")  # "no abscess or other collection" leaves none standing
        named = {terms[at].kind for at in sides}
        marks |= {"own_side", *(["both"] if named == {"bilateral"} else [])} if named else set()
        # Without a side of its own, a finding takes the one side that its sentence or its heading gives.
        if not named and status != ABSENT:
            named = {
                term.kind
                for term, term_status in zip(terms, self.status, strict=True)
                if term.kind in SIDES and term_status != ABSENT
            }
            named = named if len(named) == 1 and not any(term.kind == "normal" for term in terms) else set()
        side = "bilateral" if len(named) > 1 else next(iter(named), self.around.side)
        entry = self.vocabulary.concepts.get(concept)
        severity = next((kind for kind in kinds if kind in SEVERITIES), None)
        urgency = entry.urgency if entry else "significant" if concept == UNRECOGNISED else "none"
        if entry and entry.critical_if == "severe" == severity:
            urgency = "critical"
        elif entry and entry.acute_only and urgency == "critical" and "chronic" in marks and "acute" not in marks:
            urgency = "significant"
        first = next((at for at in group if terms[at].kind not in JOINTS), group[0])
        start, end = terms[first].start, terms[group[-1]].end
        return Mention(
            concept,
            status if status == ABSENT else _SECTION_STATUS.get(sentence.section, status),
            sentence.section,
            start,
            end,
            self.text[start:end].replace("\u00ad", ""),
            urgency,
            sites[0] if sites else None,
            None if entry and entry.unsided else side,
            self._size(described),
            change,
            severity,
            (sentence.start, sentence.end),
            sign,
            frozenset(sites),
            frozenset(marks),
            frozenset(terms[at].key for at in group if terms[at].kind == "word"),
        )
