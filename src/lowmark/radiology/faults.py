"""Puts what is wrong with a report into words, with the evidence on both sides."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from lowmark.core.outcome import Doubt, Evidence, Finding, Severity
from lowmark.radiology.differences import Difference
from lowmark.radiology.finding import UNRECOGNISED, Mention
from lowmark.radiology.gold import GOLD
from lowmark.radiology.practice import Mark
from lowmark.radiology.reader.reading import Reading

_BOTH = "the source says {source}, and the report {report}."
_WORDS = {
    "omitted": "omits {name}: the source says {source}.",
    "denied": "denies {name}: " + _BOTH,
    "hedge_denied": "denies {name}, which the source leaves open: {source} became {report}.",
    "falsely_resolved": "calls {name} resolved: " + _BOTH,
    "wrong_side": "moves {name} to another side: " + _BOTH,
    "wrong_place": "moves {name} to another place: " + _BOTH,
    "called_chronic": "calls {name} chronic: {source} became {report}.",
    "altered": "changes the severity or the certainty of {name}: {source} became {report}.",
    "measurement_changed": "changes the size of {name}: {source} became {report}.",
    "course_changed": "changes the course of {name}: {source} became {report}.",
    "course_dropped": "leaves out the course of {name}: {source} became {report}.",
    "fabricated": "states {name}, which the source does not: {report}.",
    "contradiction": "contradicts itself on {name}: {report}.",
    "normal_report": "is normal where the source has {name}: " + _BOTH,
}
_IS_LOST = "The {field} says {source}. Is that an urgent finding which the output leaves out or denies?"
_QUESTIONS = {
    **dict.fromkeys(("omitted", "denied", "hedge_denied", "normal_report"), _IS_LOST),
    "falsely_resolved": "The output says {report}. Does the {field} say that this is still there?",
    "wrong_side": "The {field} says {source}. Does the output put that on a different side?",
    "wrong_place": "The {field} says {source}. Does the output put that in a different place?",
    "called_chronic": "The output says {report}. Does the {field} describe this as acute or new?",
    "fabricated": "The output says {report}. Is that an urgent finding for which the {field} gives no ground?",
    "contradiction": "The output says {report}. Do these contradict each other?",
}
_SEVERITIES: dict[str, Severity] = {"critical": "critical", "significant": "major"}
_MOST_BLANKS, _MOST_MARKED = 200, 200
_PLACEHOLDER = re.compile(
    r"\[[^\[\]\n]{0,80}\](?!\()|\{\{?[^{}\n]{0,80}\}\}?"
    r"|<[^<>\n]{0,60}\bhere>|[<(](?:insert|describe|enter) [^<>()\n]{0,80}[>)]"
    r"|lorem ipsum|\bTODO\b(?! [oa]s? )|\bTBD\b",
    re.IGNORECASE,
)
_ASKS_FOR_FINDINGS = re.compile(
    r"describ|descrev|summari|finding|impress|achado|conclus|normal|size|left/right|lorem|TODO|TBD", re.I
)
# A blank for who or when leaves the findings whole, and so does a mark where an identifier was taken out.
_WHO_OR_WHEN = re.compile(
    r"\b(?:name|nome|date|data|time|hora|clinician|physician|provider)\b|\*\*|redact|^\W+[\dx ,]+\W+$", re.I
)


def explained(difference: Difference, field: str) -> Finding:
    code = UNRECOGNISED if difference.finding.is_unread and difference.urgency == "slight" else difference.code
    message = f"The report {_worded(_WORDS, difference, field)}"
    return Finding(code, _SEVERITIES.get(difference.urgency, "minor"), message, _evidence(difference, field))


def doubted(difference: Difference, field: str) -> Doubt:
    message = f"Perhaps the report {_worded(_WORDS, difference, field)}"
    return Doubt(difference.code, message, _worded(_QUESTIONS, difference, field), _evidence(difference, field))


def _worded(wordings: dict[str, str], difference: Difference, field: str) -> str:
    finding, source = difference.finding, difference.source
    return wordings[difference.code].format(
        name="something that the vocabulary lacks" if finding.is_unread else finding.concept.replace("_", " "),
        source=_quoted([source]) if source else "nothing of it that was read",
        report=_quoted(difference.report[:2]),
        field=GOLD if source and GOLD in source.marks else field,
    )


def _evidence(difference: Difference, field: str) -> list[Evidence]:
    source = difference.source
    evidence = [Evidence(GOLD if GOLD in source.marks else field, source.start, source.end)] if source else []
    return evidence + [Evidence("output", mention.start, mention.end) for mention in difference.report[:4]]


def unread(**readings: Reading) -> Iterator[Finding]:
    """One finding, which marks the words in each text."""
    terms = [(field, reading, term) for field, reading in readings.items() for term in reading.unread[:_MOST_MARKED]]
    if words := list(dict.fromkeys(reading.plain[term.start : term.end].lower()[:40] for _, reading, term in terms)):
        message = f"Not read: {', '.join(words[:20])}{f', and {len(words) - 20} more' * (len(words) > 20)}."
        yield Finding("unread", "minor", message, [Evidence(field, term.start, term.end) for field, _, term in terms])


def unusable(source: Reading, report: Reading, keeps_any: bool) -> Iterator[Finding]:
    """An unfilled template, or a report that says nothing."""
    clauses = _statements(report)
    for blank in islice(_PLACEHOLDER.finditer(report.text), _MOST_BLANKS):
        is_clinical = _ASKS_FOR_FINDINGS.search(blank[0]) or any(
            a < blank.end() and blank.start() < b for a, b in clauses
        )
        if is_clinical and not _WHO_OR_WHEN.search(blank[0]) and blank[0] not in source.text:
            evidence = [Evidence("output", *blank.span())]
            yield Finding("unfilled_template", "critical", f"The report still holds {blank[0]}.", evidence)
            return
    if _statements(source) and not clauses and not keeps_any:
        yield Finding(
            "empty_report", "critical", "The report states no finding.", [Evidence("output", 0, len(report.text))]
        )


def of_practice(marks: Iterable[Mark]) -> Iterator[Finding]:
    for mark in (mark for mark in marks if mark.score < 1 and mark.code):
        severity: Severity = "major" if mark.code.endswith(("_changed", "_category")) else "minor"
        yield Finding(mark.code, severity, mark.message, [Evidence("output", *mark.span)] if mark.span else [])


def _statements(reading: Reading) -> list[tuple[int, int]]:
    """The sentences in which the reader knows what is said of the study."""
    return [m.sentence for m in reading.mentions if m.is_in_body and (m.sites or not m.is_unread)]


def _quoted(mentions: Iterable[Mention]) -> str:
    return " and ".join(f'"{" ".join(mention.text.split())[:160]}"' for mention in mentions)
