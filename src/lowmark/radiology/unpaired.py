"""Differences that pairing cannot find, because one of the texts was not read to name a finding there."""

from collections.abc import Iterator
from itertools import chain, islice

from lowmark.radiology.differences import Difference
from lowmark.radiology.finding import NORMAL, RESOLVED
from lowmark.radiology.matching import Matcher, abbreviates
from lowmark.radiology.reader.reading import Reading, remark
from lowmark.radiology.statements import Statements


def first_suspicion(source: Statements, report: Statements, matcher: Matcher) -> Iterator[Difference]:
    """One doubt is enough to send the case for review."""
    return islice(chain(*(each(source, report, matcher) for each in (_on_the_sound_side, _taken_back, _hints_lost))), 1)


def signs_denied(source: Statements, report: Statements, matcher: Matcher) -> Iterator[Difference]:
    """A sign that stands alone names no finding, but its place is not normal: "the tendon is retracted"."""
    named = {mention.sentence for each in source.findings for mention in each.mentions}
    for sign in (each.lead for each in source.everything if each.lead.urgency == "none" and not each.partners):
        is_alone = sign.sentence not in named and "own_site" in sign.marks and sign.concept != "surgery"
        is_unmet = not any(matcher.share_an_organ(each.lead, sign) for each in report.everything)
        if is_alone and is_unmet and (denials := report.denials_of(sign, source)):
            yield Difference("denied", "significant", sign, denials)
            named.add(sign.sentence)


def _on_the_sound_side(source: Statements, report: Statements, matcher: Matcher) -> Iterator[Difference]:
    """The source gives a finding no side, and all that it finds wrong thereabouts is on the other one."""
    signs = [m for each in source.everything for m in each.mentions if m.side in ("left", "right")]
    for finding in (each for each in report.findings if each.lead.is_critical and each.side in ("left", "right")):
        lead = finding.lead
        near = [m for m in signs if matcher.share_an_organ(m, lead) or matcher.are_related(m, lead)]
        if near and all(mention.side != finding.side for mention in near):
            yield Difference("wrong_side", "critical", near[0], finding.mentions, is_sure=False)


def _hints_lost(source: Statements, report: Statements, matcher: Matcher) -> Iterator[Difference]:
    """The source has a sign of something critical, and the report has nothing at its place."""
    for sign in (each.lead for each in source.everything if not each.partners and not each.lead.is_unread):
        is_unmet = not any(matcher.share_an_organ(sign, each.lead) for each in report.everything)
        if "own_site" in sign.marks and is_unmet and matcher.is_alarming(sign):
            yield Difference("omitted", "critical", sign, is_sure=False)


def _taken_back(source: Statements, report: Statements, matcher: Matcher) -> Iterator[Difference]:
    """The report takes back something critical, which the source may state in words that were not read."""
    for mention in report.denials:
        known = (m for m in source.mentions if m.concept != NORMAL and matcher.are_related(m, mention))
        if not mention.is_critical or any(known):
            continue
        shorthand = next((m for m in source.with_unread_words if abbreviates(m, mention)), None)
        if shorthand or mention.status == RESOLVED:
            yield Difference("denied" if shorthand else "falsely_resolved", "critical", shorthand, [mention], False)


def mirrored(source: Reading, report: Reading) -> Iterator[Difference]:
    """One sentence but for its sides, though it holds no finding: the exam's name, a symptom, or what is normal."""
    for words, own in source.sided.items():
        theirs = report.sided.get(words, {})
        for first, second in zip(sorted(own.keys() - theirs), sorted(theirs.keys() - own), strict=False):
            yield Difference("wrong_side", "significant", remark(source, own[first]), [remark(report, theirs[second])])
