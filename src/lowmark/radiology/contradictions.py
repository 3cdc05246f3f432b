"""A report that denies what it states, or that is normal for an abnormal study."""

from collections.abc import Iterator, Sequence

from lowmark.radiology.differences import Difference
from lowmark.radiology.finding import PRESENT, Mention
from lowmark.radiology.matching import Matcher, same_place, same_side
from lowmark.radiology.pairing import Stated
from lowmark.radiology.statements import Statements


def contradictions_in(
    report: Statements, source: Statements, known: Sequence[Difference], matcher: Matcher
) -> Iterator[Difference]:
    reported = {difference.finding.concept for difference in known if difference.is_veto}
    for finding in report.findings:
        lead = finding.lead
        if lead.urgency == "minor" or lead.is_unread or lead.concept in reported:
            continue
        pairs = [(m, denial) for m in finding.mentions for denial in report.denials_of(m, source)]
        if pairs := [(m, denial) for m, denial in pairs if _contradicts(denial, m, report, matcher)]:
            reported.add(lead.concept)
            is_borne_out = any(partner.is_sure for partner in finding.partners)
            sure = [(m, denial) for m, denial in pairs if (m.is_sure or is_borne_out) and _is_flat(denial, m, report)]
            # Among the findings, "no pneumothorax" after a right one may be meant of the left.
            has_it = set(finding.each("section")) - {"impression"}
            sure = [(m, denial) for m, denial in sure if denial.side or denial.section not in has_it]
            if sure or lead.is_critical:
                yield Difference("contradiction", "critical", None, (sure or pairs)[0], bool(sure))


def _is_flat(denial: Mention, finding: Mention, report: Statements) -> bool:
    """Whether nothing limits the denial to a part, or to a kind that the reader does not know."""
    if not denial.is_sure or denial.words or "part" in denial.marks or (denial.places and not finding.places):
        return False
    is_of_it = denial.is_blanket or finding.concept == denial.concept or finding.sign == denial.sign
    # Among the findings, a denial is often of what lies beside the abnormal part.
    is_at_it = denial.sites <= finding.sites and not (denial.is_blanket and len(report.findings) > 1)
    return is_of_it and (is_at_it or denial.section == "impression")


def _contradicts(denial: Mention, finding: Mention, report: Statements, matcher: Matcher) -> bool:
    is_exact = (denial.concept, denial.sign) == (finding.concept, finding.sign) and finding.status == PRESENT
    beside = [m for each in report.findings for m in each.mentions if m.section == denial.section and not m.is_unread]
    # A section that names the finding itself does not deny it by what else it says, unless in the very same terms.
    alike = (m for m in beside if same_side(m, finding) and same_place(m, finding))
    if any(matcher.is_same(m, finding) or matcher.entails(m, finding) for m in alike):
        return is_exact and _is_in_its_terms(denial, finding, matcher) and _is_flat(denial, finding, report)
    if not finding.is_critical:
        is_plain = denial.marks.isdisjoint(("acute", "other")) and not finding.is_old and finding.status == PRESENT
        return is_plain and (is_exact or (matcher.is_normal_study(denial) and not beside))
    if not denial.is_blanket:
        return True
    if denial.section == "impression":
        return not (matcher.is_broad(denial) and any(mention.is_critical for mention in beside))
    there = (m for each in report.everything for m in each.mentions if m.section == denial.section)
    is_described = any(not m.sites or matcher.share_an_organ(m, finding) for m in there)
    return not is_described and not matcher.is_broad(denial) and not denial.words and "own_side" not in denial.marks


def _is_in_its_terms(denial: Mention, finding: Mention, matcher: Matcher) -> bool:
    is_there = denial.sites == finding.sites or (bool(denial.side) and matcher.share_an_organ(denial, finding))
    is_plain = "own_side" in denial.marks or denial.section == "impression" or not matcher.is_generic(denial)
    return finding.is_critical and is_there and is_plain and not denial.is_recent and same_side(denial, finding)


def normal_for_abnormal(
    report: Statements, source: Statements, omitted: Sequence[Stated], matcher: Matcher
) -> Iterator[Difference]:
    """The report keeps none of the findings that matter, and calls the study or their places normal.

    What else it states makes no difference, or an invented finding would lift the veto.
    """
    grave = [each for each in source.findings if each.lead.urgency != "minor" and not each.lead.is_unread]
    if not grave or any(each not in omitted for each in grave):
        return
    claims = [
        m
        for m in report.denials
        if matcher.is_normal_study(m) or (m.is_blanket and matcher.is_broad(m) and m.is_denied)
    ]
    claims = [claim for claim in claims if "other" not in claim.marks and not source.says(claim)]
    for finding in (each for each in grave if each.is_sure and not each.lead.is_old and not each.lead.is_critical):
        denials = claims or report.denials_of(finding.lead, source)
        if denials and (_is_plain_to_see(finding) or any(map(matcher.is_normal_study, claims))):
            yield Difference("normal_report", "critical", finding.lead, denials)
            return


def _is_plain_to_see(finding: Stated) -> bool:
    """Readers differ over what is mild or only possible."""
    return PRESENT in finding.each("status") and set(finding.each("severity")) != {"mild"}
