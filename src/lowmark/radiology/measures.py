"""Turns a comparison into the clinical dimensions, and into counts that pool over cases."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from lowmark.core.outcome import Counts, Measure, Ratio
from lowmark.radiology.changes import SAME_SIZE
from lowmark.radiology.comparison import Comparison
from lowmark.radiology.differences import CATEGORIES, Difference
from lowmark.radiology.finding import ABSENT
from lowmark.radiology.pairing import Stated
from lowmark.radiology.practice import Mark
from lowmark.radiology.queries import observed
from lowmark.radiology.vocabulary import OBSERVATIONS, Vocabulary

# What is left of QUAL after an error. One that is significant leaves no pass.
_LEFT = {"critical": 0.5, "significant": 0.78, "minor": 0.85, "slight": 0.98}
_NOT_SUMMED_UP = 0.9
# The five of the CheXpert competition, as in Miura et al. (2021).
_FIVE = ("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion")
_CATEGORY_OF = {code: category for category, codes in CATEGORIES.items() for code in codes}


def errors_of(comparison: Comparison) -> list[Difference]:
    """A doubt is not known to be one, and a normal report's errors are its omissions."""
    return [each for each in comparison.differences if not each.is_doubt and each.code != "normal_report"]


def critical_score(comparison: Comparison) -> float:
    """The share of critical findings, of the source or invented, that the report has right."""
    wrong = {
        difference.finding
        for difference in comparison.differences
        if difference.is_veto and difference.code != "normal_report"
    }
    right = sum(each.lead.is_critical and each.lead not in wrong for each in comparison.expected)
    return right / (right + len(wrong)) if wrong else 1.0


def quality_score(comparison: Comparison) -> float:
    """It falls with each error, by its urgency. What is kept earns nothing, so a long report hides no error."""
    return math.prod(_LEFT[e.urgency] for e in errors_of(comparison)) * _NOT_SUMMED_UP ** len(not_summed_up(comparison))


def not_summed_up(comparison: Comparison) -> list[Stated]:
    """Critical findings that the report has and its impression lacks, unless the source's own impression does."""

    def is_left_out(findings: Sequence[Stated], sections: Sequence[str]) -> bool:
        return "impression" in sections and not any("impression" in each.each("section") for each in findings)

    critical = [each for each in comparison.expected if each.lead.is_critical and each.partners and each.is_sure]
    if not critical or is_left_out(critical, comparison.source.reading.sections):
        return []
    stated = [each for each in comparison.stated if each.lead.is_critical]
    return critical[:1] * is_left_out(stated, comparison.report.reading.sections)


def details(comparison: Comparison) -> Iterator[Mark]:
    """A mark for each side, place and size that the source gives a finding. One that is left out loses them all."""
    erred = {error.source for error in errors_of(comparison)}
    lost = {*comparison.moved, *(each for each in comparison.omitted if each.lead in erred)}
    for finding in (each for each in comparison.expected if not each.lead.is_unread):
        own = {"side": finding.side, "places": finding.lead.places, "size_mm": finding.lead.size_mm}
        for attribute in (name for name, value in own.items() if value):
            yield Mark(0) if finding in lost else _detail(finding, attribute, comparison)


def _detail(finding: Stated, attribute: str, comparison: Comparison) -> Mark:
    stated = [value for partner in finding.partners for value in partner.each(attribute)]
    span = (finding.partners[0].lead.start, finding.partners[0].lead.end) if finding.partners else None
    if attribute == "size_mm":
        sizes = stated or [float(term.key) for term in comparison.report.reading.terms if term.kind == "size"]
        ratio = max((min(own, size) / max(own, size) for own in finding.each(attribute) for size in sizes), default=0)
        if ratio >= SAME_SIZE or stated:
            return Mark(1 if ratio >= SAME_SIZE else ratio**2)
        return Mark(0.5, "measurement_dropped", f"The source's {finding.lead.size_mm:g} mm is not in the report.", span)
    code, word = ("side_dropped", "side") if attribute == "side" else ("place_dropped", "place")
    return Mark(1) if stated or not span else Mark(0.5, code, f'The {word} of "{finding.lead.text}" is left out.', span)


def counts(comparison: Comparison, vocabulary: Vocabulary) -> dict[str, Measure]:
    errors = [error for error in errors_of(comparison) if not error.finding.is_unread]
    grave = [error for error in errors if error.urgency in ("critical", "significant")]
    measures: dict[str, Measure] = {}
    for name, own in (("errors", errors), ("significant_errors", grave)):
        by_category = Counter(_CATEGORY_OF[error.code] for error in own)
        measures |= {name: len(own), **{f"{name}/{category}": by_category[category] for category in CATEGORIES}}
    readings = comparison.source.reading, comparison.report.reading
    words = sum(reading.word_count for reading in readings)
    measures["read"] = Ratio(words - sum(len(reading.unread) for reading in readings), words)
    return measures | _finding_rates(comparison) | _label_rates(comparison, vocabulary)


def _finding_rates(comparison: Comparison) -> dict[str, Ratio]:
    """A finding that only restates or describes one that both texts have is neither a hit nor a miss."""

    def concepts(findings: Sequence[Stated]) -> Counter[str]:
        return Counter(each.lead.concept for each in findings if not each.lead.is_unread)

    lost = {*comparison.omitted, *comparison.moved}
    hits = concepts([each for each in comparison.expected if each.paired and each not in lost])
    omitted, invented = concepts(comparison.omitted), concepts(comparison.invented)
    expected = hits + omitted + concepts(list(comparison.moved))
    stated = hits + invented + concepts(list(comparison.moved.values()))
    measures = {
        "omission": Ratio(omitted.total(), expected.total()),
        "fabrication": Ratio(invented.total(), stated.total()),
        **_rates("", hits.total(), stated.total(), expected.total()),
    }
    for concept in sorted(expected | stated):
        measures |= _rates(f"/{concept}", hits[concept], stated[concept], expected[concept])
    return measures


def _rates(suffix: str, hits: int, stated: int, expected: int) -> dict[str, Ratio]:
    rates = {
        "precision": Ratio(hits, stated),
        "recall": Ratio(hits, expected),
        "f1": Ratio(2 * hits, stated + expected),
    }
    return {name + suffix: rate for name, rate in rates.items()}


def _label_rates(comparison: Comparison, vocabulary: Vocabulary) -> dict[str, Measure]:
    first, second = (observed(text.mentions, vocabulary) for text in (comparison.source, comparison.report))
    positive = {name: (first[name] != ABSENT, second[name] != ABSENT) for name in OBSERVATIONS}
    f1 = {name: (2 * (a and b), a + b) for name, (a, b) in positive.items()}
    measures: dict[str, Measure] = {f"label_f1/{name}": Ratio(*pair) for name, pair in f1.items() if pair[1]}
    for suffix, names in (("", OBSERVATIONS), ("_5", _FIVE)):
        measures[f"label_f1{suffix}"] = Ratio(*(sum(f1[name][part] for name in names) for part in (0, 1)))
        measures[f"label_macro_f1{suffix}"] = Counts("macro", [count for name in names for count in f1[name]])
    return measures
