"""What one text affirms, denies and leaves unread."""

import re
from collections.abc import Sequence
from functools import cached_property

from lowmark.radiology.finding import HISTORICAL, HYPOTHETICAL, NORMAL, Mention
from lowmark.radiology.matching import Matcher
from lowmark.radiology.pairing import Stated, distinct, findings_in
from lowmark.radiology.reader.reading import Reading

_STEM = 5


class Statements:
    """A source or a report, as the comparison sees it. `everything` has the signs that mean nothing alone, too."""

    def __init__(self, reading: Reading, more: Sequence[Mention], matcher: Matcher, is_source: bool) -> None:
        self.reading, self.mentions, self._is, self.is_source = reading, [*reading.mentions, *more], matcher, is_source
        self.everything = findings_in(self.mentions, matcher)
        self.findings = [each for each in self.everything if each.lead.urgency != "none"]
        body = [m for m in self.mentions if m.is_in_body and m.status != HYPOTHETICAL]
        self.denials = distinct(m for m in body if m.is_denied != (m.concept == NORMAL))
        self.past = distinct(m for m in body if m.status == HISTORICAL and m.concept != NORMAL)

    def denials_of(self, finding: Mention, own: "Statements") -> list[Mention]:
        """What the finding's `own` text says too, this one may repeat, even where the two sit ill together."""
        return [denial for denial in self.denials if self._is.denies(denial, finding) and not own.says(denial)]

    def says(self, mention: Mention) -> bool:
        return (mention.concept, mention.status, mention.sites, mention.side) in self._said

    def looks_abnormal(self, finding: Stated) -> bool:
        """Of a clause that was not read: whether it is put as findings are, and not as remarks or gibberish."""
        for m in (mention for mention in finding.mentions if "known" not in mention.marks):
            is_placed, is_graded = "own_site" in m.marks, bool(m.size_mm or m.severity or m.is_recent)
            if "disease" in m.marks or (is_placed + is_graded + ("own_side" in m.marks) > (not self.is_source)):
                return True
        return False

    def has_words_of(self, mention: Mention) -> bool:
        return bool(mention.words) and 2 * sum(w[:_STEM] in self._stems for w in mention.words) >= len(mention.words)

    @cached_property
    def with_unread_words(self) -> list[Mention]:
        return [mention for finding in self.everything for mention in finding.mentions if mention.words]

    @cached_property
    def unaccounted(self) -> set[Mention]:
        return {mention for finding in self.everything if not finding.partners for mention in finding.mentions}

    @cached_property
    def _said(self) -> set[tuple[object, ...]]:
        return {(m.concept, m.status, m.sites, m.side) for m in self.mentions}

    @cached_property
    def _stems(self) -> set[str]:
        """Of the words of its findings and impression, outside denials."""
        denied = {at for m in self.mentions if m.is_denied for at in range(m.start, m.end)}
        own = (self.reading.plain[term.start : term.end] for term in self.reading.terms if term.start not in denied)
        return {word[:_STEM] for word in re.findall(r"[^\W\d]+", " ".join(own).lower())}

    @cached_property
    def kept_sentences(self) -> dict[tuple[int, int], list[Stated]]:
        """The sentences that hold a finding which the other text has too."""
        sentences: dict[tuple[int, int], list[Stated]] = {}
        for finding in (each for each in self.findings if each.partners and not each.lead.is_unread):
            for mention in finding.mentions:
                sentences.setdefault(mention.sentence, []).append(finding)
        return sentences
