"""What good practice asks of a report beyond its findings: wording, sections, coverage and reporting systems.

Each function gives a list of marks from 0 to 1, with a fault for each that is short. None of these is ever a veto.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lowmark.core.text import unaccented
from lowmark.radiology.finding import BODY, UNRECOGNISED, Mention
from lowmark.radiology.reading import Reading, exam_terms
from lowmark.radiology.vocabulary import System, Vocabulary

_ORDER = ("indication", "technique", "comparison", "findings", "impression")
_LEVEL = re.compile(
    r"\b([CTLS])(\d{1,2})(?:\s?[-–/]\s?([CTLS])?(\d{1,2}))?\b"
    r"(?![ -]?(?:weighted|signal|hyper|hypo|hiper|hipo|/?flair))",
    re.I,
)
_CATEGORY = (
    r"®?[ :(]*(?:(?:v\d+(?:\.\d)?|final|assessment|categor\w+|class\w*|score|type|tipo)[ :]+){0,3}(?:TR|LR)?-? ?"
    r"(\d[A-CFX]?|IIF|I{1,3}|IV|V|NC|M|TIV)\b"
)
_NOT_ADVISED = re.compile(r"\b(?:no|sem|nao) (?:[a-z]+ ){0,3}?(?:biops|follow|seguimento)[^.\n]*")
_SAME_SIZE = 0.95


class Mark(NamedTuple):
    """`span` is in the report."""

    score: float
    code: str = ""
    message: str = ""
    span: tuple[int, int] | None = None


def wording(source: Reading, report: Reading, exam: str, vocabulary: Vocabulary) -> Iterator[Mark]:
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


def guidance(
    source: Reading, report: Reading, invented: Sequence[Mention], exam: str, vocabulary: Vocabulary
) -> list[Mark]:
    """Empty if nothing applies, which the exam and the source alone decide."""
    terms, marks = vocabulary.terms, []
    named = [term.key for term in exam_terms(exam, vocabulary) if term.kind == "site"]
    fits = (
        sites for region, sites in terms.coverage.items() if any(vocabulary.is_within(site, region) for site in named)
    )
    if wanted := next(fits, []):
        # An invented finding covers nothing, or each one would earn points.
        concepts = {mention.concept for mention in invented} - {UNRECOGNISED}
        earned = {
            site
            for mention in report.mentions
            if not (mention.is_affirmed and mention.concept in concepts)
            for site in mention.sites
        }
        unearned = {site for mention in invented for site in mention.sites if mention.concept in concepts} - earned
        spoken_of = {holder for site in report.sites - unearned for holder in vocabulary.holders[site]}
        missing = [site.replace("_", " ") for site in wanted if site not in spoken_of]
        marks.append(
            Mark(1 - len(missing) / len(wanted), "anatomy_not_covered", f"Not mentioned: {', '.join(missing)}.")
        )
    exam, report_text = unaccented(exam).lower(), _NOT_ADVISED.sub("", unaccented(report.plain).lower())
    for name, system in terms.systems.items():
        source_categories = _categories(name, system, source.plain)
        if source_categories or (system.required_in and re.search(system.required_in, exam)):
            marks.append(
                _category(name, system, set(source_categories), _categories(name, system, report.plain), report_text)
            )
    nodules = [m.size_mm for m in source.mentions if m.concept == "lung_nodule" and m.is_affirmed and m.size_mm]
    is_incidental = not any(m.concept in ("malignancy", "metastasis") and not m.is_denied for m in source.mentions)
    is_solid = not re.search(r"ground.glass|subsolid|part.solid|vidro fosco|calcifi|lung.?rads", source.plain, re.I)
    if (
        nodules
        and is_incidental
        and is_solid
        and re.search(terms.modalities["ct"].names, exam)
        and "screening" not in exam
    ):
        for size, advice in [(size, advice) for size, advice in terms.fleischner.items() if size <= max(nodules)][-1:]:
            message = f"A solid nodule of {size:.0f} mm or more calls for follow-up under Fleischner 2017."
            marks.append(Mark(bool(re.search(advice, report_text)), "guideline_advice", message))
    return marks


def invalid_categories(report: Reading, vocabulary: Vocabulary) -> Iterator[Mark]:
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


def details(source: Reading, report: Reading) -> Iterator[Mark]:
    """Measurements in any unit, spinal levels, and the order of sections."""
    stated = sorted(report.sizes)
    for size in source.sizes:
        at = bisect_left(stated, size)
        nearest = min(stated[max(at - 1, 0) : at + 1], key=lambda other: abs(other - size), default=None)
        if nearest is None:
            yield Mark(0.5, "measurement_dropped", f"The source's {size:g} mm is not in the report.")
            continue
        ratio = min(size, nearest) / max(size, nearest) if size != nearest else 1
        message = f"The source has {size:g} mm, and the nearest in the report is {nearest:g} mm."
        yield Mark(1 if ratio >= _SAME_SIZE else ratio**2, "measurement_changed", message, report.sizes[nearest])
    if source_levels := _levels(source.plain):
        lost = sorted(source_levels - _levels(report.plain))
        yield Mark(
            1 - len(lost) / len(source_levels), "level_changed", f"The report lacks the level {', '.join(lost)}."
        )
    order = [_ORDER.index(name) for name in report.sections if name in _ORDER]
    last = [rank for rank in order if rank >= _ORDER.index("findings")]
    yield Mark(
        last == sorted(last) and order[len(order) - len(last) :] == last,
        "section_order",
        "The sections are out of order.",
    )


def _levels(text: str) -> set[str]:
    """L4-5 is L4 and L5. T1 and T2 alone are more often sequences than vertebrae."""
    levels = set()
    for letter, number, other_letter, other in _LEVEL.findall(text):
        if other or f"{letter}{number}".upper() not in ("T1", "T2"):
            levels |= {f"{letter}{number}".upper(), *([f"{other_letter or letter}{other}".upper()] if other else [])}
    return levels
