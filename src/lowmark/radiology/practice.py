"""What good practice asks of a report beyond its findings: wording, sections, coverage and reporting systems.

Each is a mark from 0 to 1, with a fault if it is short. None is ever a veto.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lowmark.core.text import unaccented
from lowmark.radiology.finding import BODY, Mention
from lowmark.radiology.reader.reading import Reading, exam_terms
from lowmark.radiology.vocabulary import System, Vocabulary

_ORDER = ("indication", "technique", "comparison", "findings", "impression")
_CATEGORY = (
    r"®?[ :(]*(?:(?:v\d+(?:\.\d)?|final|assessment|categor\w+|class\w*|score|type|tipo)[ :]+){0,3}(?:TR|LR)?-? ?"
    r"(\d[A-CFX]?|IIF|I{1,3}|IV|V|NC|M|TIV)\b"
)
_NOT_SOLID = re.compile(r"ground.glass|subsolid|part.solid|vidro fosco|calcifi|lung.?rads", re.I)
_NOT_ADVISED = re.compile(r"\b(?:no|sem|nao) (?:[a-z]+ ){0,3}?(?:biops|follow|seguimento)[^.\n]*")


class Mark(NamedTuple):
    """`span` is in the report."""

    score: float
    code: str = ""
    message: str = ""
    span: tuple[int, int] | None = None


def marks_of(
    source: Reading, report: Reading, invented: Sequence[Mention], exam: str, vocabulary: Vocabulary, field: str
) -> dict[str, list[Mark]]:
    """By dimension. Whether GUIDE has any is decided by the exam and the source alone.

    A report is not held to what its reference lacks. Source findings are no report, and excuse nothing.
    """

    def of(text: Reading) -> dict[str, list[Mark]]:
        term = [*_wording(source, text, exam, vocabulary), *_invalid_categories(text, vocabulary)]
        return {"TERM": term, "GUIDE": list(_guidance(source, text, exam, vocabulary)), "RAG": [_order(text)]}

    marks, sites = of(report), [term.key for term in exam_terms(exam, vocabulary) if term.kind == "site"]
    regions = _holders(set(sites), vocabulary)
    wanted = next((own for region, own in vocabulary.terms.coverage.items() if region in regions), None)
    if field == "reference" and any(mark.score < 1 for each in marks.values() for mark in each):
        excused = {mark[:3] for each in of(source).values() for mark in each}
        marks = {name: [Mark(1) if mark[:3] in excused else mark for mark in each] for name, each in marks.items()}
    if wanted:
        covered = _holders(source.sites, vocabulary) if field == "reference" else wanted
        marks["GUIDE"].append(_coverage([site for site in wanted if site in covered], report, invented, vocabulary))
    return marks


def _wording(source: Reading, report: Reading, exam: str, vocabulary: Vocabulary) -> Iterator[Mark]:
    terms, exam = vocabulary.terms, unaccented(exam).lower()
    for section in BODY:
        yield Mark(section in report.sections, "missing_section", f"The report has no {section} section.")
    own = [name for name, modality in terms.modalities.items() if re.search(modality.names, exam)]
    foreign = [modality.words for name, modality in terms.modalities.items() if own and name not in own]
    yield _avoids("|".join(foreign), source, report, "modality_wording", "belongs to another modality")
    plain = terms.enhancement if re.search(terms.without_contrast, exam) else ""
    yield _avoids(plain, source, report, "contrast_wording", "needs contrast, and the exam had none")


def _avoids(pattern: str, source: Reading, report: Reading, code: str, why: str) -> Mark:
    """A word that the source itself uses is the report's to use."""
    if pattern and not re.search(pattern, source.plain, re.IGNORECASE):
        for match in re.finditer(pattern, report.plain, re.IGNORECASE):
            if any(s.start <= match.start() < s.end and s.section == "findings" for s in report.sentences):
                return Mark(0, code, f"'{match[0]}' {why}.", match.span())
    return Mark(1)


def _coverage(wanted: Sequence[str], report: Reading, invented: Sequence[Mention], vocabulary: Vocabulary) -> Mark:
    # An invented finding covers nothing, or each one would earn points.
    concepts = {mention.concept for mention in invented if not mention.is_unread}
    earned = {site for m in report.mentions if not (m.is_affirmed and m.concept in concepts) for site in m.sites}
    unearned = {site for mention in invented for site in mention.sites if mention.concept in concepts} - earned
    spoken_of = _holders(report.sites - unearned, vocabulary)
    missing = [site.replace("_", " ") for site in wanted if site not in spoken_of]
    return Mark(1 - len(missing) / max(len(wanted), 1), "anatomy_not_covered", f"Not mentioned: {', '.join(missing)}.")


def _holders(sites: set[str], vocabulary: Vocabulary) -> set[str]:
    return {holder for site in sites for holder in vocabulary.holders[site]}


def _guidance(source: Reading, report: Reading, exam: str, vocabulary: Vocabulary) -> Iterator[Mark]:
    terms, exam = vocabulary.terms, unaccented(exam).lower()
    for name, system in terms.systems.items():
        given = _categories(name, system, source.plain)
        if given or (system.required_in and re.search(system.required_in, exam)):
            yield _category(name, system, set(given), _categories(name, system, report.plain), _advice_in(report))
    nodules = [m.size_mm for m in source.mentions if m.concept == "lung_nodule" and m.is_affirmed and m.size_mm]
    if not nodules or "screening" in exam or not re.search(terms.modalities["ct"].names, exam):
        return
    is_incidental = not any(m.concept in ("malignancy", "metastasis") and not m.is_denied for m in source.mentions)
    if is_incidental and not _NOT_SOLID.search(source.plain):
        for size, advice in [(size, advice) for size, advice in terms.fleischner.items() if size <= max(nodules)][-1:]:
            message = f"A solid nodule of {size:.0f} mm or more calls for follow-up under Fleischner 2017."
            yield Mark(bool(re.search(advice, _advice_in(report))), "guideline_advice", message)


def _advice_in(report: Reading) -> str:
    return _NOT_ADVISED.sub("", unaccented(report.plain).lower())


def _invalid_categories(report: Reading, vocabulary: Vocabulary) -> Iterator[Mark]:
    for name, system in vocabulary.terms.systems.items():
        for category, span in _categories(name, system, report.plain).items():
            if category not in system.categories:
                yield Mark(0, "invalid_category", f"{name} has no category {category}.", span)


def _categories(name: str, system: System, text: str) -> dict[str, tuple[int, int]]:
    if name[-4:].lower() not in text.lower() and not (system.short and system.short in text):
        return {}
    opening = name.replace("-", "[ -]?") + (f"|(?=(?-i:{system.short})-?\\w)" if system.short else "")
    matches = re.finditer(rf"\b(?:{opening}){_CATEGORY}", text, re.IGNORECASE)
    return {system.same.get(match[1].upper(), match[1].upper()): match.span() for match in matches}


def _category(
    name: str, system: System, source_categories: set[str], stated: dict[str, tuple[int, int]], report_text: str
) -> Mark:
    if not stated:
        return Mark(0, "missing_category", f"The report gives no {name} category.")
    for category, span in stated.items():
        if category not in system.categories or (
            source_categories and not {category, category.rstrip("ABCX")} & source_categories
        ):
            return Mark(0, "wrong_category", f"{name} {category} is not the category of the source.", span)
        for categories, advice in system.advice.items():
            if category in categories.split() and not re.search(advice, report_text):
                return Mark(0.5, "guideline_advice", f"{name} {category} lacks the advice that it calls for.", span)
    return Mark(1)


def _order(report: Reading) -> Mark:
    order = [_ORDER.index(name) for name in report.sections if name in _ORDER]
    last = [rank for rank in order if rank >= _ORDER.index("findings")]
    is_in_order = last == sorted(last) and order[len(order) - len(last) :] == last
    return Mark(is_in_order, "section_order", "The sections are out of order.")
