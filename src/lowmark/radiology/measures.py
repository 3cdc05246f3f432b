"""Turns a comparison into the two clinical dimensions, and into counts that pool over cases."""

from collections import Counter
from collections.abc import Collection, Iterator

from lowmark.core.outcome import Ratio
from lowmark.radiology.comparison import Comparison, Match
from lowmark.radiology.finding import UNRECOGNISED, Mention
from lowmark.radiology.matching import same_side
from lowmark.radiology.practice import Mark
from lowmark.radiology.queries import observed
from lowmark.radiology.reading import Reading
from lowmark.radiology.status import ABSENT, SEVERITIES
from lowmark.radiology.vocabulary import OBSERVATIONS, Vocabulary

_WEIGHTS = {"critical": 4.0, "significant": 2.0, "minor": 1.0}
_UNRECOGNISED_WEIGHT = 0.5
_INEXACT, _SEVERITY_STEP, _OTHER_CERTAINTY, _OTHER_COURSE, _NOT_SUMMED_UP = 0.3, 0.2, 0.1, 0.2, 0.15


def critical_score(comparison: Comparison) -> float:
    """The share of critical findings, of the source or invented, that the report has right."""
    wrong = {difference.finding for difference in comparison.differences if difference.is_critical}
    right = sum(match.source.urgency == "critical" and match.source not in wrong for match in comparison.matches)
    return right / (right + len(wrong)) if wrong else 1.0


def quality_score(comparison: Comparison, report: Reading) -> float:
    """What was kept, over what there was to keep and what was invented, each by its urgency.

    Both start from 1, so that a normal report of a normal study scores 1, and each further invention costs more.
    """
    has_impression = "impression" in report.sections
    kept = sum(_weight(match.source) * _credit(match, has_impression) for match in comparison.matches)
    invented = sum(_weight(mention) for mention in comparison.invented if mention.concept != UNRECOGNISED)
    return (1 + kept) / (1 + sum(map(_weight, comparison.expected)) + invented)


def sides(comparison: Comparison) -> Iterator[Mark]:
    moved = comparison.moved
    for match in (match for match in comparison.matches if match.source.side and "own_side" in match.source.marks):
        if any(mention.side for mention in match.report):
            yield Mark(match.source not in moved)
        else:
            span = (match.report[0].start, match.report[0].end)
            yield Mark(0.5, "side_dropped", f"The source puts this on the {match.source.side} side.", span)


def swapped_sizes(comparison: Comparison) -> Iterator[Mark]:
    """A size that the source has, but for another finding."""
    for match in comparison.matches:
        sized = [mention for mention in match.report if mention.size_mm and same_side(mention, match.source)]
        others = {
            m.size_mm
            for m in comparison.expected
            if m.sentence != match.source.sentence or m.start != match.source.start
        }
        if (
            match.source.size_mm
            and sized
            and all(m.size_mm != match.source.size_mm and m.size_mm in others for m in sized)
        ):
            message = f'The report gives "{match.source.text}" the size of another finding.'
            yield Mark(0, "measurement_changed", message, (sized[0].start, sized[0].end))


def counts(
    comparison: Comparison, source: Collection[Mention], report: Reading, vocabulary: Vocabulary
) -> dict[str, Ratio]:
    moved = comparison.moved
    hits = Counter(match.source.concept for match in comparison.matches if match.source not in moved)
    expected = Counter(mention.concept for mention in comparison.expected)
    invented = Counter(mention.concept for mention in comparison.invented)
    stated = Counter(match.source.concept for match in comparison.matches) + invented
    for counter in (hits, expected, invented, stated):
        del counter[UNRECOGNISED]
    measures = {
        "omission": Ratio(expected.total() - (stated - invented).total(), expected.total()),
        "fabrication": Ratio(invented.total(), stated.total()),
        **_rates("", hits.total(), stated.total(), expected.total()),
    }
    for concept in sorted(expected | stated):
        measures |= _rates(f"/{concept}", hits[concept], stated[concept], expected[concept])
    labels = [observed(mentions, vocabulary) for mentions in (source, report.mentions)]
    source_findings, report_findings = ({name for name, status in each.items() if status != ABSENT} for each in labels)
    measures["label_f1"] = Ratio(
        2 * len(source_findings & report_findings), len(source_findings) + len(report_findings)
    )
    for name in (name for name in OBSERVATIONS if name in source_findings | report_findings):
        measures[f"label_f1/{name}"] = Ratio(
            2 * (name in source_findings & report_findings), (name in source_findings) + (name in report_findings)
        )
    return measures


def _rates(suffix: str, hits: int, stated: int, expected: int) -> dict[str, Ratio]:
    rates = {
        "precision": Ratio(hits, stated),
        "recall": Ratio(hits, expected),
        "f1": Ratio(2 * hits, stated + expected),
    }
    return {name + suffix: rate for name, rate in rates.items()}


def _weight(mention: Mention) -> float:
    return _UNRECOGNISED_WEIGHT if mention.concept == UNRECOGNISED else _WEIGHTS.get(mention.urgency, 0)


def shortfalls(match: Match, has_impression: bool) -> Iterator[Mark]:
    """How a finding that was kept was changed. Each mark is the share of its credit that is left."""
    source, report = match.source, match.report
    steps = [
        abs(SEVERITIES.index(source.severity) - SEVERITIES.index(m.severity))
        for m in report
        if m.severity and source.severity
    ]
    courses = {mention.change for mention in report if mention.change}
    is_left_out = has_impression and source.urgency == "critical" and all(m.section != "impression" for m in report)
    losses = {
        "only describes": _INEXACT * match.inexact,
        "changes the severity of": _SEVERITY_STEP * min(steps, default=0),
        "changes the certainty of": _OTHER_CERTAINTY * all(mention.status != source.status for mention in report),
        "changes the course of": _OTHER_COURSE * bool(source.change and courses and source.change not in courses),
        "leaves out of its impression": _NOT_SUMMED_UP * is_left_out,
    }
    span = (report[0].start, report[0].end)
    return (
        Mark(1 - lost, "altered", f'The report {how} "{source.text}".', span) for how, lost in losses.items() if lost
    )


def _credit(match: Match, has_impression: bool) -> float:
    return max(1 - sum(1 - mark.score for mark in shortfalls(match, has_impression)), 0)
