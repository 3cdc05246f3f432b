"""The `radiology` check: one report against its reference, or else against its source findings."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import InputError
from lowmark.core.outcome import NOT_APPLICABLE, Evidence, Finding, Measure, Outcome, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.source import vet_input_is_text
from lowmark.core.text import is_blank
from lowmark.radiology import faults, measures, practice
from lowmark.radiology.comparison import Comparison
from lowmark.radiology.differences import CATEGORIES
from lowmark.radiology.fields import column, prose, source_of
from lowmark.radiology.finding import Mention
from lowmark.radiology.gold import gold_mentions
from lowmark.radiology.reader.language import LANGUAGES, language_of
from lowmark.radiology.reader.reading import Reading, read_text
from lowmark.radiology.reader.tokens import UNREAD
from lowmark.radiology.rungs import LADDER
from lowmark.radiology.vocabulary import Vocabulary, load_vocabulary

_RULES = 2
_DIMENSIONS = ("CRIT", "QUAL", "TERM", "GUIDE", "RAG")
_RATES = ("read", "omission", "fabrication", "precision", "recall", "f1")
_LABELS = ("label_f1", "label_f1_5", "label_macro_f1", "label_macro_f1_5")
_FAMILIES = ("precision/*", "recall/*", "f1/*", "label_f1/*")
_COUNTS = [name + end for name in ("errors", "significant_errors") for end in ("", *(f"/{c}" for c in CATEGORIES))]
_MOST_DOUBTS = 8
_NORMAL_REPORT = """FINDINGS: The heart and mediastinum are normal. The lungs are clear.
No pleural effusion or pneumothorax. The bones are intact.
IMPRESSION: No acute abnormality."""


def _version(vocabulary: Path | None = None) -> str:
    return f"{_RULES}:{load_vocabulary(vocabulary).digest}"


def _notes(filled: Collection[str]) -> list[str]:
    if not {"reference", "input", "gold"} & set(filled):
        remedy = "Name the column with --map reference=COLUMN for a report, or --map input=COLUMN for source findings."
        raise InputError("the cases have nothing to compare the reports with", remedy)
    reference, source = "the reference report", "the source findings (input)"
    against = f"{reference} where there is one, else {source}" if "input" in filled else reference
    against = against if "reference" in filled else source if "input" in filled else "the findings in gold"
    return [f"Reports are scored against {against}. The label F1s are by lowmark's rule-based labeller, not CheXbert."]


def _vet(case: Case, vocabulary: Path | None = None) -> None:
    vet_input_is_text(case)
    try:
        _gold(case, load_vocabulary(vocabulary), language_of(column(case, "locale") or None) or "en")
    except InputError as error:
        raise ValueError(f"{error.cause}. {error.remedy}".rstrip(".")) from None


def _gold(case: Case, vocabulary: Vocabulary, language: str) -> list[Mention]:
    return [] if is_blank(case.gold) else list(gold_mentions(case.gold, vocabulary, language, column(case, "exam")))


@check(
    output=UNIT,
    reads_gold=True,
    measures=dict.fromkeys((*_DIMENSIONS, *_RATES, *_LABELS, "against_reference", *_FAMILIES), UNIT)
    | dict.fromkeys(_COUNTS),
    version=_version,
    notes=_notes,
    vet=_vet,
    ladder=LADDER,
    baseline=_NORMAL_REPORT,
)
def radiology(case: Case, *, vocabulary: Path | None = None) -> Outcome:
    """The lower of CRIT and QUAL. The five dimensions are measures, and a dangerous error is a veto or a doubt."""
    known, (field, text) = load_vocabulary(vocabulary), source_of(case)
    if not text and is_blank(case.gold):
        return Unscored("no_source", "the case has no reference, input or gold")
    exam, locale = column(case, "exam"), language_of(column(case, "locale") or None)
    source = read_text(text, known, locale, exam)
    if source.is_foreign:
        return Unscored("unknown_language", f"the {field} is in a language other than English or Portuguese")
    if source.unread and is_blank(case.gold) and all(term.kind in (*UNREAD, "filler") for term in source.terms):
        return Unscored("unread_source", f"nothing in the {field} could be read")
    wanted = locale or (source.language if source.is_clearly_so else None)
    report = read_text(prose(case.output), known, wanted, exam)
    comparison = Comparison(source, _gold(case, known, source.language), report, known)

    language = list(_wrong_language(report, wanted))
    untrue = [mention for each in (*comparison.invented, *comparison.moved.values()) for mention in each.mentions]
    marks = practice.marks_of(source, report, untrue, exam, known, field)
    marks["TERM"].append(practice.Mark(not language))
    marks["RAG"] += measures.details(comparison)
    findings = [*faults.unusable(source, report, any(each.partners for each in comparison.expected)), *language]
    findings += [faults.explained(each, field) for each in comparison.differences if not each.is_doubt]
    findings += _not_summed_up(comparison)
    findings += faults.of_practice(mark for each in marks.values() for mark in each)
    findings += faults.unread(**{field: source, "output": report})
    doubts = [faults.doubted(each, field) for each in comparison.differences if each.is_doubt]

    clinical = {"CRIT": measures.critical_score(comparison), "QUAL": measures.quality_score(comparison)}
    measured = {**clinical, **{name: _mean(each) for name, each in marks.items()}, **measures.counts(comparison, known)}
    measured["against_reference"] = float(field == "reference")
    findings.sort(key=lambda finding: finding.severity)
    return Scored(min(clinical.values()), measured, findings, doubts=doubts[:_MOST_DOUBTS])


def _mean(marks: Sequence[practice.Mark]) -> Measure:
    return fmean(mark.score for mark in marks) if marks else Unscored(NOT_APPLICABLE, "no guidance fits this exam")


def _wrong_language(report: Reading, wanted: str | None) -> Iterator[Finding]:
    if report.is_foreign or (wanted and report.language != wanted):
        own = "another language" if report.is_foreign else LANGUAGES[report.language]
        message = f"The report is in {own}, not {LANGUAGES[wanted] if wanted else 'that of its source'}."
        yield Finding("wrong_language", "critical", message, [Evidence("output", 0, len(report.text))])


def _not_summed_up(comparison: Comparison) -> Iterator[Finding]:
    for finding in measures.not_summed_up(comparison):
        evidence = [Evidence("output", (own := finding.partners[0].lead).start, own.end)]
        yield Finding("altered", "minor", f'The report leaves "{finding.lead.text}" out of its impression.', evidence)
