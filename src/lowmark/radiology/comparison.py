"""Compares what was read from a report with what was read from its source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lowmark.radiology.finding import NORMAL, UNRECOGNISED, Mention
from lowmark.radiology.matching import Matcher, abbreviates, same_side
from lowmark.radiology.reading import Reading
from lowmark.radiology.vocabulary import URGENCIES, Vocabulary

_MOST_UNRECOGNISED = 60


@dataclass(frozen=True)
class Difference:
    """What the report has wrong. It is a veto if it `is_critical`."""

    code: str
    is_critical: bool
    source: Mention | None
    report: Sequence[Mention] = ()

    @property
    def finding(self) -> Mention:
        return self.source or self.report[0]


@dataclass(frozen=True)
class Match:
    """A finding of the source, and where the report has it. It is `inexact` if the report has only a sign of it."""

    source: Mention
    report: Sequence[Mention]
    inexact: bool = False


class Comparison:
    def __init__(self, source: Sequence[Mention], report: Reading, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._is = matcher = Matcher(vocabulary)
        self._source, self._report = source, report.mentions
        self._source_findings, self._report_findings = (
            [m for m in each if m.is_affirmed and m.is_in_body] for each in (source, report.mentions)
        )
        self._denials = _distinct(
            [
                m
                for m in report.mentions
                if m.is_in_body and (m.is_denied != (m.concept == NORMAL)) and m.status != "hypothetical"
            ]
        )
        self._source_findings, self._report_findings = (
            _distinct(self._source_findings),
            _distinct(self._report_findings),
        )
        self._same = {(s, r) for s in self._source_findings for r in self._report_findings if matcher.is_same(s, r)}
        self.expected, self.stated = self._merged(self._source_findings), self._merged(self._report_findings)
        self.matches: list[Match] = []
        self.differences: list[Difference] = []
        for finding in self.expected:
            self._look_for(finding)
        self.invented = [finding for finding in self.stated if not self._is_grounded(finding)]
        self.differences += [
            Difference("fabricated", _is_critical(m), self._denial_in_source(m), [m]) for m in self.invented
        ]
        self.differences += self._contradictions()
        self.differences += self._normal_for_abnormal()

    @property
    def moved(self) -> set[Mention | None]:
        """The source's findings that the report puts on another side."""
        return {difference.source for difference in self.differences if difference.code == "wrong_side"}

    def _merged(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Each finding once, by its most urgent and most exact mention."""
        kept: list[Mention] = []
        for mention in sorted(
            mentions, key=lambda m: (-URGENCIES.index(m.urgency), -self._is.depth(m), not m.sites, not m.side)
        ):
            is_repeat = any(self._repeats(mention, other) for other in kept)
            if mention.urgency != "none" and not is_repeat:
                kept.append(mention)
        return kept

    def _repeats(self, mention: Mention, kept: Mention) -> bool:
        """The same again, or a broader word for it in its own clause, as in "occlusive thrombus"."""
        if mention.start == kept.start and mention.concept != kept.concept and self._is.is_kind(kept, mention):
            return True
        return kept.concept == mention.concept and self._is.is_same(kept, mention) and mention.side in (None, kept.side)

    def _look_for(self, finding: Mention) -> None:
        same = [mention for mention in self._report_findings if (finding, mention) in self._same]
        if finding.concept != UNRECOGNISED:  # words that stood beside a finding are not the finding
            same = [mention for mention in same if mention.concept != UNRECOGNISED or abbreviates(mention, finding)]
        denials = [
            denial for denial in self._denials if self._is.denies(denial, finding) and not self._source_says(denial)
        ]
        named = [denial for denial in denials if denial.concept not in (NORMAL, "abnormality")]
        past = (mention for mention in self._report if mention.status == "historical" and mention.is_in_body)
        named += [
            mention
            for mention in past
            if mention.concept == finding.concept and self._is.is_same(mention, finding) and not same
        ]
        # A denial stands against a vaguer mention: "hemorrhage elsewhere" does not keep "no subdural hematoma".
        exact = [mention for mention in same if not named or not self._is_vaguer(mention, finding)]
        if exact:
            self.matches.append(Match(finding, exact))
            self.differences += self._side_faults(finding, exact)
            if (
                _is_critical(finding)
                and "acute" in finding.marks
                and all(_is_only_chronic(mention) for mention in exact)
            ):
                self.differences.append(Difference("called_chronic", True, finding, exact))
        elif not named and (signs := self._signs_of(finding, blanket=bool(denials))):
            self.matches.append(Match(finding, signs, inexact=True))
            self.differences += self._side_faults(finding, signs)
        else:
            code = "denied" if denials or named else "omitted"
            if any(denial.status in ("resolved", "historical") for denial in named):
                code = "falsely_resolved"
            elif named and finding.status == "uncertain":
                code = "hedge_denied"
            self.differences.append(Difference(code, _is_critical(finding), finding, named or denials))

    def _is_vaguer(self, mention: Mention, finding: Mention) -> bool:
        return mention.concept != finding.concept and not self._is.is_kind(mention, finding)

    def _signs_of(self, finding: Mention, blanket: bool) -> list[Mention]:
        """What the report may have put in its place: a linked finding, or something new at the same site."""
        fresh = [
            mention
            for mention in self._report_findings
            if not any((in_source, mention) in self._same for in_source in self._source_findings)
        ]
        entailing = [
            mention
            for mention in self._report_findings
            if self._is.entails(mention, finding) or self._explains(mention, finding)
        ]
        linked = [mention for mention in fresh if self._is.supports(mention, finding)]
        # What stands in one sentence with another of the source's findings describes that one.
        taken = {in_report.sentence for _, in_report in self._same}
        apart = [
            mention for mention in fresh if not blanket and (mention.sentence not in taken or _is_critical(mention))
        ]
        in_place = [mention for mention in apart if self._stands_for(mention, finding)]
        return entailing or linked or in_place

    def _explains(self, diagnosis: Mention, sign: Mention) -> bool:
        return _is_critical(diagnosis) and self._is.is_sign_of(sign, diagnosis)

    def _stands_for(self, a: Mention, b: Mention) -> bool:
        """Two findings with no counterpart are taken for two wordings of one, if they are at one place and `a` is a
        description rather than a diagnosis. An effusion is no wording of a pneumothorax."""
        if a.sign == b.sign or self._is.is_kind(a, b) or self._is.is_kind(b, a):
            return a.concept != UNRECOGNISED and self._is.are_neighbours(a, b)
        is_there = "own_site" in a.marks and self._is.share_an_organ(a, b) and same_side(a, b)
        return is_there and (self._is.describes(a) or (not _is_critical(b) and not _is_critical(a)))

    def _side_faults(self, finding: Mention, matches: Sequence[Mention]) -> Iterator[Difference]:
        if finding.side is None:
            return
        source_sides = {mention.side for mention in self._source_findings if self._is.is_same(mention, finding)}
        sides = {mention.side for mention in matches}
        if finding.side == "bilateral" and sides in ({"left"}, {"right"}):
            yield Difference("wrong_side", _is_critical(finding) and "both" in finding.marks, finding, matches)
        if "bilateral" in source_sides:
            return
        if (
            source_sides == {finding.side}
            and "own_side" in finding.marks
            and all("both" in mention.marks for mention in matches)
        ):
            yield Difference("wrong_side", _is_critical(finding), finding, matches)
        right = [mention for mention in matches if mention.side in (finding.side, "bilateral")]
        wrong = [mention for mention in matches if not same_side(mention, finding)]
        moved = [
            m
            for m in wrong
            if m.side not in source_sides and (not right or ("own_side" in m.marks and m.concept == finding.concept))
        ]
        # An old finding on the other side, beside the right one, is a second finding.
        moved = [m for m in moved if not (right and _is_only_chronic(m) and not _is_only_chronic(finding))]
        if moved:
            yield Difference("wrong_side", _is_critical(finding), finding, moved)
        elif len(wrong) == len(matches) and "own_side" in finding.marks:
            yield Difference("omitted", _is_critical(finding), finding)

    def _is_grounded(self, stated: Mention) -> bool:
        same = [in_source for in_source in self._source_findings if self._is.is_same(in_source, stated)]
        if _is_critical(stated) and same and all(_is_worsened(in_source, stated) for in_source in same):
            return False
        if any(
            in_source.concept != UNRECOGNISED or not _is_critical(stated) or abbreviates(in_source, stated)
            for in_source in same
        ):
            return True
        if self._denial_in_source(stated):
            return False
        lost = [
            in_source
            for in_source in self._source_findings
            if not any((in_source, in_report) in self._same for in_report in self._report_findings)
        ]
        if any(self._is.supports(in_source, stated) for in_source in self._source_findings) or any(
            self._stands_for(in_source, stated)
            for in_source in lost
            if not (_is_critical(stated) and _is_slight(in_source, stated))
        ):
            return True
        again = [mention for mention in self._report_findings if mention.concept == stated.concept]
        # What the source only asks about or recalls may be hedged or called unchanged, but not stated as found.
        past = (m for m in self._source if m.status in ("historical", "hypothetical") and m.concept != NORMAL)
        is_guarded = all(m.status == "uncertain" or m.change == "unchanged" or "chronic" in m.marks for m in again)
        if (is_guarded or not _is_critical(stated)) and any(self._is.is_same(m, stated) for m in past):
            return True
        return any(self._elaborates(mention, kept) for mention in again for _, kept in self._same)

    def _elaborates(self, mention: Mention, kept: Mention) -> bool:
        """Whether a mention only reads or describes a finding that the source has, and so invents nothing."""
        is_beside = mention.sentence == kept.sentence
        if is_beside and "meaning" in mention.marks and self._is.share_a_site(kept, mention):
            is_open = kept.concept == kept.sign and self._is.is_generic(kept)
            if is_open or _is_critical(kept) or not _is_critical(mention) or self._is.share_a_root(kept, mention):
                return True
        if not _is_critical(kept) or not self._is.are_neighbours(kept, mention) or not same_side(kept, mention):
            return False
        summary = [in_report for in_report in self._report_findings if in_report.section == "impression"]
        is_left_out = bool(summary) and not any(in_report.concept == mention.concept for in_report in summary)
        is_alike = (
            self._is.share_an_organ(kept, mention)
            or self._is.is_kind(kept, mention)
            or self._is.share_a_kind(kept, mention)
        )
        return (is_left_out and (is_beside or is_alike)) or (is_beside and self._is.is_kind(kept, mention))

    def _denial_in_source(self, stated: Mention) -> Mention | None:
        named = (m for m in self._source if m.is_denied and m.concept not in (NORMAL, "abnormality") and m.is_in_body)
        return next((denial for denial in named if self._is.denies(denial, stated)), None)

    def _source_says(self, denial: Mention) -> bool:
        """What the source itself says, the report may repeat, even where the two sit ill together."""
        return any(
            (m.concept, m.status, m.sites, m.side) == (denial.concept, denial.status, denial.sites, denial.side)
            for m in self._source
        )

    def _contradictions(self) -> Iterator[Difference]:
        reported = {difference.finding.concept for difference in self.differences if difference.is_critical}
        for finding in self._report_findings:
            if finding.urgency in ("critical", "significant") and finding.concept not in (*reported, UNRECOGNISED):
                denials = (denial for denial in self._denials if self._is.denies(denial, finding))
                if denial := next(
                    (d for d in denials if self._contradicts(d, finding) and not self._source_says(d)), None
                ):
                    reported.add(finding.concept)
                    yield Difference("contradiction", True, None, [finding, denial])

    def _contradicts(self, denial: Mention, finding: Mention) -> bool:
        is_exact = denial.concept == finding.concept and denial.sign == finding.sign and finding.status == "present"
        if denial.section == finding.section:
            is_alike = (denial.side, denial.sites) == (finding.side, finding.sites) and denial.status == "absent"
            return is_exact and is_alike and _is_critical(finding) and "own_side" in denial.marks and not denial.words
        # A section that names the finding itself does not deny it by what else it says.
        beside = [mention for mention in self._report_findings if mention.section == denial.section]
        if any(self._is.is_same(mention, finding) or self._is.entails(mention, finding) for mention in beside):
            return False
        if not _is_critical(finding):
            is_plain = (
                not denial.marks & {"acute", "other"} and "chronic" not in finding.marks and finding.status == "present"
            )
            return is_plain and (is_exact or (self._is.is_normal_study(denial) and not beside))
        if denial.concept not in (NORMAL, "abnormality"):
            return True
        if denial.section == "impression":
            return not (self._is.is_broad(denial) and any(map(_is_critical, beside)))
        return not beside and not self._is.is_broad(denial) and not denial.words and "own_side" not in denial.marks

    def _normal_for_abnormal(self) -> Iterator[Difference]:
        lost = [d.source for d in self.differences if d.code in ("omitted", "denied") and d.source]
        # A clause that the vocabulary lacks may well be a normal one, unless the report denies it.
        lost = [mention for mention in lost if mention.concept != UNRECOGNISED or _is_critical(mention)]
        claims = [
            m
            for m in self._denials
            if not self._source_says(m) and (self._is.is_normal_study(m) or m.concept == "abnormality")
        ]
        # A tube in place does not make a report abnormal.
        kept = [match.source for match in self.matches if not self._vocabulary.is_device(match.source.concept)]
        stated = [m for m in self.stated if m.concept != UNRECOGNISED and not self._vocabulary.is_device(m.concept)]
        if not lost or any(mention.urgency != "minor" for mention in kept):
            return
        worst = max(lost, key=lambda mention: URGENCIES.index(mention.urgency))
        is_all_normal = not kept and not stated and self._denials
        says_normal = [claim for claim in claims if "acute" not in claim.marks and "other" not in claim.marks]
        # "No acute abnormality" is true of a study with only minor or chronic findings.
        is_grave = worst.urgency != "minor" and "chronic" not in worst.marks
        if (is_grave and (claims or is_all_normal)) or (says_normal and not kept):
            yield Difference("normal_report", True, worst, claims or self._denials[:1])


def _is_critical(mention: Mention) -> bool:
    return mention.urgency == "critical"


def _is_slight(in_source: Mention, stated: Mention) -> bool:
    """What is minor, mild or as it was cannot be the source's wording of a new critical finding."""
    return (
        in_source.urgency == "minor" or in_source.severity == "mild" or in_source.change == "unchanged" != stated.change
    )


def _is_worsened(in_source: Mention, stated: Mention) -> bool:
    """A mild stenosis does not ground a critical one."""
    return not _is_critical(in_source) and (in_source.severity, stated.severity) == ("mild", "severe")


def _is_only_chronic(mention: Mention) -> bool:
    return "chronic" in mention.marks and "acute" not in mention.marks and "known" not in mention.text.lower()


def _distinct(mentions: Sequence[Mention]) -> list[Mention]:
    """Without repeats, and with a bounded number of clauses that the vocabulary lacks, so that time stays linear."""
    kept: dict[tuple[object, ...], Mention] = {}
    unknown = 0
    for m in mentions:
        key: tuple[object, ...] = (m.concept, m.status, m.section, m.sites, m.side, m.severity, m.marks, m.change)
        if m.concept == UNRECOGNISED and (unknown := unknown + 1) <= _MOST_UNRECOGNISED:
            key += (m.words,)
        if key not in kept or (m.size_mm and not kept[key].size_mm):
            kept[key] = m
    return list(kept.values())
