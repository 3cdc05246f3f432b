"""Makes a mention of each finding in a sentence, and one of each clause that is normal or was not read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from lowmark.radiology.finding import (
    ABSENT,
    HISTORICAL,
    HYPOTHETICAL,
    NORMAL,
    PRESENT,
    UNRECOGNISED,
    Mention,
)
from lowmark.radiology.reader.attributes import Attributes, Describer
from lowmark.radiology.reader.clauses import HEADS, Clause, clauses_of
from lowmark.radiology.reader.layout import Sentence
from lowmark.radiology.reader.placing import Placed, Placer, Surroundings
from lowmark.radiology.reader.scope import JOINTS, scope_of
from lowmark.radiology.reader.tokens import UNREAD, Term
from lowmark.radiology.vocabulary import Vocabulary

_SECTION_STATUS = {"indication": HYPOTHETICAL, "recommendation": HYPOTHETICAL, "comparison": HISTORICAL}
_URGENCY = {NORMAL: "none", UNRECOGNISED: "significant"}
# "Detorsion of the sigmoid volvulus", and "the tube was in the bronchus earlier".
_GOVERNS = re.compile(r"^(?:\w+ )?<word> (?:of|d[aeo])\b", re.IGNORECASE)
_IS_PAST = re.compile(r"\b(?:was|were|estava|havia)\b.*<earlier>", re.IGNORECASE)
_MOST_TERMS = 80


def mentions_in(
    text: str, sentence: Sentence, terms: Sequence[Term], around: Surroundings, vocabulary: Vocabulary, is_terse: bool
) -> Iterator[Mention]:
    status, unclear = scope_of(terms, vocabulary.expected, is_terse)
    # A sentence without end is taken in parts, so that time grows with length and not with its square.
    for first in range(0, len(terms), _MOST_TERMS):
        part = slice(first, first + _MOST_TERMS)
        own = {at - first for at in range(first, first + _MOST_TERMS) if at in unclear} if unclear else unclear
        yield from _Reader(text, sentence, terms[part], status[part], own, around, vocabulary).mentions()


@dataclass
class _Reader:
    text: str
    sentence: Sentence
    terms: Sequence[Term]
    status: Sequence[str]
    unclear: set[int]
    around: Surroundings
    vocabulary: Vocabulary

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.text, self.terms, self.status, self.around.side)

    def mentions(self) -> Iterator[Mention]:
        for clause in clauses_of(self.terms, self.status):
            heads = [at for at in clause if self.terms[at].kind in HEADS]
            for head in heads:
                yield from self._of_head(head, clause)
            if not heads:
                yield from self._without_finding(clause)

    def _of_head(self, head: int, clause: Clause) -> Iterator[Mention]:
        near = sorted(clause, key=lambda at: (abs(at - head), at > head))
        sign, status = self._sign(head, clause)
        described = self._describer.attributes(head, near, status == ABSENT)
        is_current = described.change or "acute" in described.marks or self.vocabulary.is_device(sign)
        if status == HISTORICAL and is_current:
            status, described = PRESENT, described._replace(marks=described.marks | {"chronic"})
        if sign in (NORMAL, UNRECOGNISED):
            yield self._mention(self._as_said(sign, near), sign, status, clause, described)
            return
        is_reversible = status == PRESENT and self._may_be_reversed(head, clause, described)
        # What is known may be why the study was done, and nothing that it shows.
        is_context = "known" in described.marks and status != ABSENT and not _is_described(described)
        is_sure = not (head in self.unclear or self.terms[head].is_loose or is_reversible or is_context)
        described = described._replace(marks=described.marks | {"reversible"}) if is_reversible else described
        if any(term.kind in ("meaning", "uncertain_before") for term in self.terms[:head]):
            described = described._replace(marks=described.marks | {"meaning"})
        for placed in Placer(self.terms, self.status, self.around, self.vocabulary).place(sign, head, near):
            is_guess = placed.concept != sign and not placed.is_own and not self.vocabulary.is_critical(sign)
            yield self._mention(placed, sign, status, clause, described, is_sure and not is_guess)

    def _sign(self, head: int, clause: Clause) -> tuple[str, str]:
        """What the head names, and its status. "No flow" is a finding, and "normal markings" are none."""
        term, status = self.terms[head], self.status[head]
        if term.kind == "disease":
            return UNRECOGNISED, status
        if term.kind == "denial":
            status = PRESENT if status == ABSENT else ABSENT
        concept = self.vocabulary.concepts[term.key]
        if concept.lacking:
            return self._lacking(concept.lacking, clause, status)
        after = {self.terms[at].kind for at in clause if at > head}
        is_ordinary = concept.urgency != "critical" and not self.vocabulary.is_device(term.key) and status == PRESENT
        if is_ordinary and {"verb", "normal"} <= after and after.isdisjoint((*JOINTS, "finding")):
            return NORMAL, status
        is_normal = concept.urgency == "none" and any(self.terms[at].kind == "normal" for at in clause)
        return NORMAL if is_normal and status != ABSENT else term.key, status

    def _lacking(self, lack: str, clause: Clause, status: str) -> tuple[str, str]:
        """Flow is normal, unless it is denied or its clause says something else of it."""
        if status == ABSENT:
            return lack, PRESENT
        kinds = {self.terms[at].kind for at in clause}
        return UNRECOGNISED if "word" in kinds and "normal" not in kinds else NORMAL, status

    def _may_be_reversed(self, head: int, clause: Clause, described: Attributes) -> bool:
        """An unread word may be a negation, though hardly of a finding that is given a site, a side or a grade."""
        if not any(self.terms[at].kind in ("word", "not", "earlier") for at in clause):
            return False
        kinds = {at: self.terms[at].kind for at in clause if not self._is_an_adjective(at, head)}
        if _GOVERNS.search(self._spelt(clause[: clause.index(head)])) or _IS_PAST.search(self._spelt(clause)):
            return not described.change
        if _is_described(described) or "site" in kinds.values():
            return False
        before = [kind for at, kind in reversed(kinds.items()) if at < head]
        after = [kind for at, kind in kinds.items() if at > head]
        # Beyond another finding, or a phrase such as "consistent with", it is about something else.
        governing = takewhile(lambda kind: kind not in ("meaning", "finding"), before)
        following = takewhile(lambda kind: kind not in ("finding", *JOINTS), after)
        return "word" in governing or not {"word", "not"}.isdisjoint(following)

    def _spelt(self, among: Clause) -> str:
        """Unread words and references to an earlier study by their kinds, and other words as they are."""
        terms = (self.terms[at] for at in among)
        return " ".join(f"<{t.kind}>" if t.kind in ("word", "earlier") else self.text[t.start : t.end] for t in terms)

    def _is_an_adjective(self, at: int, head: int) -> bool:
        """An unread word, by its ending or by its place between an article and the finding."""
        term, before = self.terms[at], self.terms[at - 1].kind if at else ""
        is_placed_so = at == head - 1 and before in ("the", "article", *JOINTS)
        return term.kind == "word" and (is_placed_so or term.key.endswith(self.vocabulary.adjectives))

    def _without_finding(self, clause: Clause) -> Iterator[Mention]:
        kinds = {self.terms[at].kind: at for at in clause}
        # "Negative chest" and "the artery has reopened" say what "normal" does.
        is_resolved = "site" in kinds and "not" not in kinds and any(kind.startswith("resolved") for kind in kinds)
        if "word" not in kinds and (is_resolved or "absent_either" in kinds):
            sign, status = NORMAL, PRESENT
        elif "normal" in kinds:
            sign, status = NORMAL, self.status[kinds["normal"]]
        elif "word" in kinds and kinds.keys().isdisjoint(("symptom", "hypothetical_before")):
            sign, status = UNRECOGNISED, self.status[kinds["word"]]
        else:
            return
        if (sign, status) == (NORMAL, ABSENT) and "not" in kinds:  # "The appendix is not normal"
            sign, status = UNRECOGNISED, PRESENT
        described = self._describer.attributes(clause[0], clause, status == ABSENT)
        yield self._mention(self._as_said(sign, clause), sign, status, clause, described)

    def _as_said(self, concept: str, clause: Clause) -> Placed:
        sites = [self.terms[at].key for at in clause if self.terms[at].kind == "site"]
        return Placed(concept, sites or self.around.heading, bool(sites))

    def _mention(
        self, placed: Placed, sign: str, status: str, clause: Clause, described: Attributes, is_sure: bool = True
    ) -> Mention:
        terms, sentence, entry = self.terms, self.sentence, self.vocabulary.concepts.get(placed.concept)
        first = next((at for at in clause if terms[at].kind not in JOINTS), clause[0])
        start, end = terms[first].start, terms[clause[-1]].end
        marks = {"own_site": placed.is_own, "disease": any(terms[at].kind == "disease" for at in clause)}
        return Mention(
            placed.concept,
            status if status == ABSENT else _SECTION_STATUS.get(sentence.section, status),
            sentence.section,
            start,
            end,
            self.text[start:end].replace("\u00ad", ""),
            entry.urgency_if(described.severity, described.marks) if entry else _URGENCY[placed.concept],
            placed.sites[0] if placed.sites else None,
            None if entry and entry.unsided else described.side,
            described.size_mm,
            described.change,
            described.severity,
            described.places,
            is_sure and placed.concept != UNRECOGNISED,
            sentence=(sentence.start, sentence.end),
            sign=sign,
            sites=frozenset(placed.sites),
            marks=described.marks.union(name for name, holds in marks.items() if holds),
            words=frozenset(terms[at].key for at in clause if terms[at].kind in UNREAD),
        )


def _is_described(own: Attributes) -> bool:
    return bool(own.size_mm or own.severity or own.change or own.marks & {"own_side", "acute"})
