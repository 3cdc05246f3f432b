"""The `radiology` check: one report against its reference, or else against its source findings."""

from collections.abc import Collection
from pathlib import Path
from statistics import fmean
from typing import Any

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import InputError
from lowmark.core.outcome import NOT_APPLICABLE, Evidence, Finding, Measure, Outcome, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.source import vet_input_is_text
from lowmark.core.text import is_blank
from lowmark.radiology import faults, measures, practice
from lowmark.radiology.comparison import Comparison
from lowmark.radiology.gold import gold_mentions
from lowmark.radiology.reading import column, detect, language_of, prose, read_text, source_of
from lowmark.radiology.rungs import LADDER
from lowmark.radiology.vocabulary import load_vocabulary

_RULES = 1
_DIMENSIONS = ("CRIT", "QUAL", "TERM", "GUIDE", "RAG")
_RATES = ("omission", "fabrication", "precision", "recall", "f1", "label_f1")
_FAMILIES = ("precision/*", "recall/*", "f1/*", "label_f1/*")
_LANGUAGES = {"en": "English", "pt": "Portuguese", "other": "another language"}


def _version(vocabulary: Path | None = None) -> str:
    return f"{_RULES}:{load_vocabulary(vocabulary).digest}"


def _notes(filled: Collection[str]) -> list[str]:
    if not {"reference", "input", "gold"} & set(filled):
        remedy = "Name the column with --map reference=COLUMN for a report, or --map input=COLUMN for source findings."
        raise InputError("the cases have nothing to compare the reports with", remedy)
    reference, source = "the reference report", "the source findings (input)"
    against = f"{reference} where there is one, else {source}" if "input" in filled else reference
    against = against if "reference" in filled else source if "input" in filled else "the findings in gold"
    return [f"Reports are scored against {against}. label_f1 is by lowmark's rule-based labeller, not CheXbert."]


@check(
    output=UNIT,
    reads_gold=True,
    measures=dict.fromkeys((*_DIMENSIONS, *_RATES, "against_reference", *_FAMILIES), UNIT),
    version=_version,
    notes=_notes,
    vet=vet_input_is_text,
    ladder=LADDER,
)
def radiology(case: Case, *, vocabulary: Path | None = None) -> Outcome:
    """The lower of CRIT and QUAL. The five dimensions are measures, and a dangerous error is a critical finding."""
    known = load_vocabulary(vocabulary)
    field, text = source_of(case)
    if not text and is_blank(case.gold):
        return Unscored("no_source", "the case has no reference, input or gold")
    exam, output = column(case, "exam"), prose(case.output)
    source_language, report_language = detect(text, known), detect(output, known)
    wanted = language_of(column(case, "locale") or None) or source_language
    source = read_text(text, known, _readable(source_language, wanted), exam)
    report = read_text(output, known, _readable(report_language, wanted), exam)
    source_findings = [
        *source.mentions,
        *([] if is_blank(case.gold) else gold_mentions(case.gold, known, source.language, exam)),
    ]
    comparison = Comparison(source_findings, report, known)

    findings = list(faults.unusable(source, report, bool(comparison.matches)))
    is_foreign = bool(wanted and report_language and report_language != wanted)
    if is_foreign:
        message = f"The report is in {_LANGUAGES[str(report_language)]}, not {_LANGUAGES[str(wanted)]}."
        findings.append(Finding("wrong_language", "critical", message, [Evidence("output", 0, len(output))]))
    findings += [
        faults.explained(d, field) for d in comparison.differences if d.source or d.finding.concept != "unrecognised"
    ]
    findings += faults.unrecognised(comparison.expected, field)
    findings += faults.unrecognised(comparison.invented, "output")
    marks = {
        "TERM": [
            practice.Mark(not is_foreign),
            *practice.wording(source, report, exam, known),
            *practice.invalid_categories(report, known),
        ],
        "GUIDE": practice.guidance(source, report, comparison.invented, exam, known),
        "RAG": [*measures.sides(comparison), *measures.swapped_sizes(comparison), *practice.details(source, report)],
    }
    for match in comparison.matches:
        findings += faults.of_practice(measures.shortfalls(match, "impression" in report.sections))
    findings += faults.of_practice(mark for each in marks.values() for mark in each)

    clinical = {"CRIT": measures.critical_score(comparison), "QUAL": measures.quality_score(comparison, report)}
    measured: dict[str, Measure] = {**clinical, "against_reference": float(field == "reference")}
    for name, each in marks.items():
        measured[name] = (
            fmean(mark.score for mark in each) if each else Unscored(NOT_APPLICABLE, "no guidance fits this exam")
        )
    measured |= measures.counts(comparison, source_findings, report, known)
    return Scored(min(clinical.values()), measured, sorted(findings, key=lambda finding: finding.severity))


def _readable(*languages: Any) -> str | None:
    return next((language for language in languages if language in ("en", "pt")), None)
