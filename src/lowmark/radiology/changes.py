"""How a report has changed a finding that it kept."""

from collections.abc import Iterator, Sequence

from lowmark.radiology.differences import Difference
from lowmark.radiology.finding import SEVERITIES, Mention
from lowmark.radiology.matching import Matcher, is_beyond, same_place, same_side
from lowmark.radiology.pairing import Stated
from lowmark.radiology.statements import Statements

SAME_SIZE, _FAR_OFF = 0.95, 0.5
_OPPOSED = ({"increased", "decreased"}, {"new", "decreased"}, {"new", "unchanged"}, {"increased", "unchanged"})


def changes_to(
    finding: Stated, partners: Sequence[Stated], source: Statements, report: Statements, matcher: Matcher
) -> Iterator[Difference]:
    mentions = [mention for partner in partners for mention in partner.mentions]
    yield from _one_side_for_both(finding, partners, mentions)
    if finding.lead.is_critical:
        yield from _called_chronic(finding, mentions, source, report, matcher)
        yield from _perhaps_denied(finding, mentions, source, report)
    if finding.paired and not finding.lead.is_unread:
        yield from _in_extent(finding, partners)
        yield from _in_degree(finding, mentions)
        yield from _in_course(finding, mentions, source)


def _one_side_for_both(
    finding: Stated, partners: Sequence[Stated], mentions: Sequence[Mention]
) -> Iterator[Difference]:
    """Or both for one."""
    lead, sides = finding.lead, {mention.side for mention in mentions}
    own_sides = {each.lead.side for partner in partners for each in partner.partners}
    is_halved = lead.side == "bilateral" and sides in ({"left"}, {"right"})
    is_doubled = own_sides == {finding.side} != {"bilateral"} and all("both" in m.marks for m in mentions)
    if is_halved or (is_doubled and finding.side):
        is_sure = finding.is_sure and (is_doubled or "both" in lead.marks)
        yield Difference("wrong_side", "critical" if lead.is_critical else "minor", lead, mentions, is_sure)


def _called_chronic(
    finding: Stated, mentions: Sequence[Mention], source: Statements, report: Statements, matcher: Matcher
) -> Iterator[Difference]:
    def is_of_it(m: Mention) -> bool:
        is_broader = matcher.is_kind(finding.lead, m) and m.sign == finding.lead.sign
        return (
            (is_broader or matcher.is_same(m, finding.lead))
            and same_side(m, finding.lead)
            and same_place(m, finding.lead)
        )

    affirmed = (mention for each in report.findings for mention in each.mentions)
    said = list(dict.fromkeys([*mentions, *filter(is_of_it, [*affirmed, *report.past])]))
    old = [mention for mention in said if mention.is_old]
    if not old or any(mention.is_recent for mention in said):
        return
    is_acute = any("acute" in mention.marks or mention.change == "new" for mention in finding.mentions)
    is_old_too = any(m.is_old and not m.is_denied and not m.is_blanket and is_of_it(m) for m in source.mentions)
    if not is_old_too or (is_acute and len(old) == len(said)):
        is_sure = finding.is_sure and is_acute and not is_old_too and any(mention.is_sure for mention in old)
        yield Difference("called_chronic", "critical", finding.lead, old, is_sure)


def _perhaps_denied(
    finding: Stated, mentions: Sequence[Mention], source: Statements, report: Statements
) -> Iterator[Difference]:
    """One text has it only beside unread words, which the other does not use and which may deny it."""
    for code, own, other in (("denied", mentions, source), ("fabricated", finding.mentions, report)):
        is_open = all("reversible" in m.marks and not other.has_words_of(m) for m in own)
        if is_open and finding.lead.text.lower() != mentions[0].text.lower():
            yield Difference(code, "critical", finding.lead, mentions, is_sure=False)
            return


def _in_extent(finding: Stated, partners: Sequence[Stated]) -> Iterator[Difference]:
    """A lobe or a level is lost or added, as when fractures of C2 and C6 become one of C2."""
    own = {
        place
        for partner in partners
        for each in (finding, *partner.partners)
        for m in each.mentions
        for place in m.places
    }
    stated = {place for partner in partners for mention in partner.mentions for place in mention.places}
    if is_beyond(finding.lead.places, stated) or is_beyond(stated, own):
        yield Difference("wrong_place", "significant", finding.lead, partners[0].mentions)


def _in_degree(finding: Stated, mentions: Sequence[Mention]) -> Iterator[Difference]:
    lead = finding.lead
    steps = [
        abs(SEVERITIES.index(own) - SEVERITIES.index(mention.severity))
        for own in finding.each("severity")
        for mention in mentions
        if mention.severity
    ]
    if step := min(steps, default=0):
        yield Difference("altered", "significant" if step > 1 and lead.urgency != "minor" else "minor", lead, mentions)
    elif not {mention.status for mention in finding.mentions} & {mention.status for mention in mentions}:
        yield Difference("altered", "slight", lead, mentions)
    sized = [mention for mention in mentions if mention.size_mm]
    ratios = [min(own, size) / max(own, size) for own in finding.each("size_mm") for m in sized if (size := m.size_mm)]
    if (ratio := max(ratios, default=1)) < SAME_SIZE:
        is_grave = ratio <= _FAR_OFF and lead.urgency != "minor"
        yield Difference("measurement_changed", "significant" if is_grave else "minor", lead, sized)


def _in_course(finding: Stated, mentions: Sequence[Mention], source: Statements) -> Iterator[Difference]:
    own, stated = set(finding.each("change")), {mention.change for mention in mentions if mention.change}
    if own and stated and not own & stated:
        is_reversed = all({a, b} in _OPPOSED for a in own for b in stated) and finding.lead.urgency != "minor"
        yield Difference("course_changed", "significant" if is_reversed else "slight", finding.lead, mentions)
    elif stated and not any(mention.change for mention in source.mentions):
        yield Difference("course_changed", "slight", finding.lead, mentions)
    elif own and not stated:
        yield Difference("course_dropped", "slight", finding.lead, mentions)
