"""What one text has that could stand for a finding which only the other names."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from lowmark.radiology.finding import Mention
from lowmark.radiology.matching import Matcher, abbreviates, same_place, same_side
from lowmark.radiology.pairing import Stated
from lowmark.radiology.statements import Statements


class Support(IntEnum):
    NONE = 0
    HINTED = 1
    """It may be there in other words. That is no veto, and no pass."""
    DESCRIBED = 2


@dataclass
class Grounds:
    """Looks in `text` on behalf of the findings of `own`."""

    text: Statements
    own: Statements
    matcher: Matcher

    def for_(self, finding: Stated) -> Support:
        ways = self._for_unread(finding) if finding.lead.is_unread else self._for_known(finding)
        return max(ways, default=Support.NONE)

    def _for_known(self, finding: Stated) -> Iterator[Support]:
        lead, matcher = finding.lead, self.matcher
        for other in (each for each in self.text.everything if same_side(each.lead, lead)):
            if matcher.entails(other.lead, lead):
                yield Support.DESCRIBED
            elif other.lead.is_critical and matcher.is_sign_of(lead, other.lead):
                is_named = finding.is_sure and not matcher.is_by_site(lead)
                is_lost = self.own.is_source and lead.is_critical and is_named and other.partners
                yield Support.HINTED if is_lost else Support.DESCRIBED
            elif matcher.supports(other.lead, lead):
                is_diagnosis = lead.is_critical and not other.lead.is_critical
                yield Support.HINTED if is_diagnosis else Support.DESCRIBED
            elif lead.is_critical and not other.lead.is_unread:
                yield self._as_rewording(other, lead)
        yield from (self._as_detail(mention, kept) for mention in finding.mentions for kept in self._beside(mention))
        if lead.is_critical:
            yield self._as_aside(finding)
            yield Support.HINTED if self._is_in_unread_words(finding) else Support.NONE
        elif (
            matcher.is_by_site(lead)
            and lead.sign == lead.concept
            and (lead.urgency != "minor" or "own_site" in lead.marks)
        ):
            # A bare sign, at the place of a critical finding that both texts name.
            kept = (each.lead for each in self.own.findings if each.partners and each.lead.is_critical)
            yield Support.DESCRIBED if any(matcher.share_an_organ(each, lead) for each in kept) else Support.NONE

    def _as_aside(self, finding: Stated) -> Support:
        """Near a critical finding that both texts have, one that is not plainly named may be part of its picture."""
        kept = (each.lead for each in self.own.findings if each.partners and each.lead.is_critical)
        is_near = any(self.matcher.are_neighbours(each, finding.lead) for each in kept)
        is_unsummed = "impression" in self.own.reading.sections and "impression" not in finding.each("section")
        is_pieced = all(map(self.matcher.is_pieced_together, finding.mentions))
        if is_near and is_unsummed and (is_pieced or not finding.is_sure) and not self.own.is_source:
            return Support.DESCRIBED
        is_marked_out = finding.lead.is_recent or (finding.lead.size_mm and "own_site" in finding.lead.marks)
        is_pieced = is_pieced or (self.matcher.is_by_site(finding.lead) and is_unsummed and not self.own.is_source)
        is_vague = is_pieced or (self.matcher.is_by_site(finding.lead) and not is_marked_out)
        return (
            Support.HINTED if (is_near and (is_vague or is_unsummed)) or (is_pieced and is_unsummed) else Support.NONE
        )

    def _as_rewording(self, other: Stated, finding: Mention) -> Support:
        a, matcher = other.lead, self.matcher
        if a.is_critical and matcher.share_an_organ(a, finding):
            # "Tumor" says no more than "carcinoma" does. A rupture and a laceration of one organ may be one injury.
            if matcher.is_covered_by(finding, a) and matcher.share_a_site(a, finding) and same_place(a, finding):
                return Support.DESCRIBED
            if matcher.is_by_site(finding):
                return Support.HINTED
        if a.is_critical and finding.concept == finding.sign and matcher.is_covered_by(finding, a):
            return Support.HINTED
        is_vaguer = matcher.is_kind(finding, a) and matcher.share_an_organ(a, finding) and a.urgency != "none"
        return Support.HINTED if is_vaguer or (not other.partners and self._may_be(other, finding)) else Support.NONE

    def _may_be(self, other: Stated, finding: Mention) -> bool:
        """Another wording of it: the same sign elsewhere, or a description at its place. An effusion is not one."""
        a, matcher = other.lead, self.matcher
        if a.sign == finding.sign or matcher.is_kind(a, finding) or matcher.is_kind(finding, a):
            is_apart = matcher.is_firmly_placed(a) and matcher.is_firmly_placed(finding)
            return (a.concept == finding.concept and not is_apart) or matcher.are_neighbours(a, finding)
        return matcher.describes(a) and "own_site" in a.marks and matcher.share_an_organ(a, finding)

    def _is_in_unread_words(self, finding: Stated) -> bool:
        """Words that the finding's own text does not use. A report's must name its place, or gibberish would do."""
        for other in self.text.with_unread_words:
            if any(abbreviates(other, mention) for mention in finding.mentions):
                return True
            is_near = self.matcher.share_a_site if self.text.is_source else self.matcher.share_an_organ
            is_placed = "own_site" in other.marks and is_near(other, finding.lead)
            is_loose = self.text.is_source and "own_site" not in other.marks and other.urgency != "minor"
            is_free = other in self.text.unaccounted and same_side(other, finding.lead)
            if (is_placed or is_loose) and is_free and not self.own.has_words_of(other):
                return True
        return False

    def _beside(self, mention: Mention) -> list[Stated]:
        return self.own.kept_sentences.get(mention.sentence, [])

    def _as_detail(self, mention: Mention, kept: Stated) -> Support:
        """A word in the sentence of a finding that both texts have may only describe that one, or interpret it."""
        matcher, lead = self.matcher, kept.lead
        if not matcher.are_neighbours(lead, mention) or not same_side(lead, mention):
            return Support.NONE
        if not mention.is_critical:
            is_reading = "meaning" in mention.marks and matcher.share_a_site(lead, mention)
            is_sign = lead.is_critical and matcher.is_generic(mention)
            return Support.DESCRIBED if is_reading or is_sign else Support.NONE
        if lead.is_critical and (not mention.is_sure or matcher.share_a_root(lead, mention)):
            return Support.DESCRIBED
        is_reading = "meaning" in mention.marks and matcher.share_a_site(lead, mention) and matcher.is_generic(lead)
        is_in_its_clause = lead.is_critical and (
            not self.own.is_source or any(m.start == mention.start for m in kept.mentions)
        )
        return Support.HINTED if is_reading or is_in_its_clause else Support.NONE

    def _for_unread(self, finding: Stated) -> Iterator[Support]:
        """The other text has its words or its size, or a finding at its place that is not accounted for."""
        lead, matcher = finding.lead, self.matcher
        is_named = any("disease" in mention.marks for mention in finding.mentions)
        is_beside = not is_named and any(self._beside(mention) for mention in finding.mentions)
        has_its_size = any(term.kind == "size" and float(term.key) == lead.size_mm for term in self.text.reading.terms)
        is_spelt_out = any(abbreviates(lead, other) for other in self.text.mentions if not other.is_denied)
        if is_beside or has_its_size or is_spelt_out or self.text.has_words_of(lead):
            yield Support.DESCRIBED
        for other in (each for each in self.text.everything if same_side(each.lead, lead)):
            # A report spells out what a critical finding looks like, where its source only names it.
            is_open = not other.partners or (self.text.is_source and other.lead.is_critical and not is_named)
            if is_open and (matcher.share_an_organ(other.lead, lead) or abbreviates(other.lead, lead)):
                yield Support.DESCRIBED
        yield Support.HINTED if not lead.is_critical else Support.NONE
