"""Pairs the findings of a report with those of its source, one to one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lowmark.radiology.finding import Mention
from lowmark.radiology.matching import Matcher, same_place, same_side
from lowmark.radiology.vocabulary import URGENCIES

# So that time stays linear in a text's length. The most urgent are kept.
_MOST_UNREAD, _MOST_OF_A_CONCEPT = 60, 24


@dataclass(eq=False)
class Stated:
    """One finding of a text, with each mention of it. The first is the most urgent and the most exact."""

    mentions: list[Mention]
    partners: list["Stated"] = field(default_factory=list)
    """The other text's findings that say the same. Only `paired` is counted as a hit."""
    paired: "Stated | None" = None

    @property
    def lead(self) -> Mention:
        return self.mentions[0]

    @property
    def is_sure(self) -> bool:
        return any(mention.is_sure and mention.urgency == self.lead.urgency for mention in self.mentions)

    @property
    def side(self) -> str | None:
        """The one that its own words give it."""
        return next((mention.side for mention in self.mentions if mention.side and "own_side" in mention.marks), None)

    def each(self, attribute: str) -> list[Any]:
        return [value for mention in self.mentions if (value := getattr(mention, attribute))]


def findings_in(mentions: Iterable[Mention], matcher: Matcher) -> list[Stated]:
    """What a text affirms of its study, each thing once."""

    def exactness(m: Mention) -> tuple[object, ...]:
        return -URGENCIES.index(m.urgency), -matcher.depth(m), not m.side, not m.places, not m.sites, not m.is_sure

    by_concept: dict[str, list[Stated]] = {}
    by_clause: dict[int, list[Stated]] = {}
    for mention in sorted(distinct(m for m in mentions if m.is_affirmed and m.is_in_body), key=exactness):
        alike, beside = by_concept.setdefault(mention.concept, []), by_clause.setdefault(mention.start, [])
        repeated = (each for each in alike if matcher.is_same(each.lead, mention) and _adds_no_place(mention, each))
        # A broader word in its own clause, as in "occlusive thrombus", is no second finding.
        narrower = (each for each in beside if each not in alike and matcher.is_kind(each.lead, mention))
        if stated := next(repeated, None) or next(narrower, None):
            stated.mentions.append(mention)
        elif len(alike) < (_MOST_UNREAD if mention.is_unread else _MOST_OF_A_CONCEPT):
            alike.append(stated := Stated([mention]))
        beside += [stated] if stated else []
    return [each for alike in by_concept.values() for each in alike]


def _adds_no_place(mention: Mention, stated: Stated) -> bool:
    is_on_its_side = mention.side in (None, stated.lead.side)
    return is_on_its_side and all(same_place(mention, other) for other in stated.mentions)


def pair(source: Sequence[Stated], report: Sequence[Stated], matcher: Matcher) -> list[tuple[Stated, Stated]]:
    """Sets each finding's partners. Returns the pairs that would be the same, but for their side or place."""
    alike = [(a, b) for a in source for b in report if matcher.is_same(a.lead, b.lead)]
    alike.sort(key=lambda each: _distance(each[0].lead, each[1].lead))
    moved = []
    for a, b in alike:
        if not (same_side(a.lead, b.lead) and any(same_place(x, y) for x in a.mentions for y in b.mentions)):
            moved.append((a, b))
            continue
        if not (a.paired or b.paired):
            a.paired, b.paired = b, a
        # "Nodules" speaks for two, and "pneumonia" for the opacity too. "Opacity" cannot speak for two diagnoses.
        for one, other in ((a, b), (b, a)):
            is_plain = one.lead.urgency == "none" or other.lead.sign == one.lead.sign
            if (
                one.paired is other
                or is_plain
                or matcher.is_kind(other.lead, one.lead)
                or _restates(one, other, matcher)
            ):
                one.partners.append(other)
    return moved


def _restates(one: Stated, other: Stated, matcher: Matcher) -> bool:
    return bool(other.paired and matcher.is_same(other.paired.lead, one.lead))


def _distance(a: Mention, b: Mention) -> tuple[object, ...]:
    is_slight = "none" in (a.urgency, b.urgency)
    return (
        is_slight,
        a.concept != b.concept,
        a.text != b.text,
        a.side != b.side,
        a.places != b.places,
        a.sites != b.sites,
    )


def distinct(mentions: Iterable[Mention]) -> list[Mention]:
    kept: dict[tuple[object, ...], Mention] = {}
    for m in mentions:
        key = (m.concept, m.status, m.section, m.sites, m.side, m.places, m.severity, m.marks, m.change, m.is_sure)
        kept.setdefault((*key, m.size_mm, m.words if m.is_unread else None), m)
    return list(kept.values())
