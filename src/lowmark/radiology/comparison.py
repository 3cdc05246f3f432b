"""Compares what was read from a report with what was read from its source."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lowmark.radiology.changes import changes_to
from lowmark.radiology.contradictions import contradictions_in, normal_for_abnormal
from lowmark.radiology.differences import Difference
from lowmark.radiology.finding import HISTORICAL, HYPOTHETICAL, NORMAL, RESOLVED, UNCERTAIN, Mention
from lowmark.radiology.grounds import Grounds, Support
from lowmark.radiology.matching import Matcher, same_place, same_side
from lowmark.radiology.pairing import Stated, pair
from lowmark.radiology.reader.reading import Reading
from lowmark.radiology.statements import Statements
from lowmark.radiology.unpaired import first_suspicion, mirrored, signs_denied
from lowmark.radiology.vocabulary import Vocabulary


class Comparison:
    """`expected` and `stated` are the findings of each, and `omitted` and `invented` those that the other lacks."""

    def __init__(self, source: Reading, gold: Sequence[Mention], report: Reading, vocabulary: Vocabulary) -> None:
        self._is = matcher = Matcher(vocabulary)
        self.source, self.report = Statements(source, gold, matcher, True), Statements(report, (), matcher, False)
        self.expected, self.stated = self.source.findings, self.report.findings
        self.omitted: list[Stated] = []
        self.invented: list[Stated] = []
        self.moved: dict[Stated, Stated] = {}
        self.differences = list(self._misplaced(pair(self.source.everything, self.report.everything, matcher)))
        for finding in self.expected:
            self.differences += self._of_expected(finding)
        for finding in self.stated:
            self.differences += self._of_stated(finding)
        self.differences += signs_denied(self.source, self.report, matcher)
        self.differences += contradictions_in(self.report, self.source, self.differences, matcher)
        self.differences += normal_for_abnormal(self.report, self.source, self.omitted, matcher)
        if not any(difference.urgency == "critical" for difference in self.differences):
            self.differences += first_suspicion(self.source, self.report, matcher)
        if not any(difference.code == "wrong_side" for difference in self.differences):
            self.differences += islice(mirrored(source, report), 1)

    def _misplaced(self, moved: Sequence[tuple[Stated, Stated]]) -> Iterator[Difference]:
        """A finding that has no partner, against its like on another side or at another place."""
        for source, report in sorted(moved, key=lambda each: bool(each[0].partners)):
            is_taken = report.partners or report in self.moved.values() or source in self.moved
            if is_taken or "none" in (source.lead.urgency, report.lead.urgency):
                continue
            is_sided = not same_side(source.lead, report.lead)
            # Beside the right one, it is that one again only if the report says so plainly. Else it is a second.
            is_again = (
                is_sided and report.side and report.lead.concept == source.lead.concept and not report.lead.is_old
            )
            if source.partners and not is_again:
                continue
            self.moved[source] = report
            is_sure = source.is_sure and report.is_sure and (not is_sided or bool(source.side or report.side))
            urgency = "critical" if source.lead.is_critical else "significant"
            yield Difference(
                "wrong_side" if is_sided else "wrong_place", urgency, source.lead, report.mentions, is_sure
            )

    def _of_expected(self, finding: Stated) -> Iterator[Difference]:
        lead, denials = finding.lead, self.report.denials_of(finding.lead, self.source)
        named = [denial for denial in denials if not denial.is_blanket]
        # A denial stands against a vaguer mention: "hemorrhage elsewhere" does not keep "no subdural hematoma".
        partners = [
            each for each in finding.partners if not named or self._is.is_kind(each.lead, lead) or lead.is_unread
        ]
        if partners:
            yield from changes_to(finding, partners, self.source, self.report, self._is)
            return
        if finding in self.moved:
            return
        past = [m for m in self.report.past if self._is.is_same(m, lead) and same_side(m, lead) and same_place(m, lead)]
        named += [mention for mention in past if not lead.is_old and not self.source.says(mention)]
        support = Grounds(self.report, self.source, self._is).for_(finding)
        if past and not named:
            return
        if support >= Support.DESCRIBED and not named:
            return
        self.omitted.append(finding)
        is_plainly_lost = support == Support.NONE or any(map(self._is.is_normal_study, denials))
        is_sure = finding.is_sure and (any(each.is_sure for each in named) if named else is_plainly_lost)
        urgency = _urgency(finding, self.source)
        if "known" in lead.marks and not lead.is_critical and any(denial.is_critical for denial in named):
            urgency, is_sure = "critical", False
        yield Difference(_code(lead, named, denials), urgency, lead, named or denials, is_sure)

    def _of_stated(self, finding: Stated) -> Iterator[Difference]:
        lead = finding.lead
        if finding in self.moved.values():
            return
        if finding.partners and not (lead.is_critical and all(_is_worsened(s.lead, lead) for s in finding.partners)):
            return
        denials = [m for m in self.source.denials_of(lead, self.report) if not m.is_blanket]
        support = Grounds(self.source, self.report, self._is).for_(finding)
        if not denials and (support >= Support.DESCRIBED or self._is_recalled(finding)) and not finding.partners:
            return
        if (urgency := _urgency(finding, self.report)) != "slight":
            self.invented.append(finding)
            is_groundless = any(each.is_sure for each in denials) if denials else support == Support.NONE
            is_sure = finding.is_sure and (is_groundless or bool(finding.partners))
            yield Difference("fabricated", urgency, None, finding.mentions, is_sure)

    def _is_recalled(self, finding: Stated) -> bool:
        """What the source only asks about or recalls may be hedged or called unchanged, but not stated as found."""
        is_guarded = all(m.status == UNCERTAIN or m.change == "unchanged" or m.is_old for m in finding.mentions)
        past = (m for m in self.source.mentions if m.status in (HISTORICAL, HYPOTHETICAL) and m.concept != NORMAL)
        return (is_guarded or not finding.lead.is_critical) and any(self._is.is_same(m, finding.lead) for m in past)


def _urgency(finding: Stated, text: Statements) -> str:
    """A clause that was not read may be critical, if it looks like a finding at all."""
    if finding.lead.urgency == "significant" and "known" in finding.lead.marks and not finding.is_sure:
        return "minor"
    if not finding.lead.is_unread or finding.lead.is_critical:
        return finding.lead.urgency
    return "critical" if text.looks_abnormal(finding) else "slight"


def _code(finding: Mention, named: Sequence[Mention], denials: Sequence[Mention]) -> str:
    if any(denial.status == RESOLVED for denial in named):
        return "falsely_resolved"
    if any(denial.status == HISTORICAL for denial in named):
        return "called_chronic"
    return "hedge_denied" if named and finding.status == UNCERTAIN else "denied" if denials else "omitted"


def _is_worsened(in_source: Mention, stated: Mention) -> bool:
    """A mild stenosis does not ground a critical one."""
    return not in_source.is_critical and (in_source.severity, stated.severity) == ("mild", "severe")
