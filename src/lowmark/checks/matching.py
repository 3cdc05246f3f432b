"""Checks that match text: `exact_match`, `contains` and `regex`."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from lowmark.checks.all_text import other_texts
from lowmark.checks.answer_forms import are_the_same, form_of
from lowmark.checks.placeholders import columns_in, filled_in
from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import excerpt
from lowmark.core.outcome import NOT_APPLICABLE, Evidence, Finding, Outcome, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text
from lowmark.core.words import unicode_pattern, word_edges
from lowmark.files.cells import structure_in

Phrase = Annotated[str, Field(min_length=1)]
Phrases = Phrase | Annotated[list[Phrase], Field(min_length=1)]
Synonyms = dict[str, list[str] | str] | list[list[str]]

_MOST_SPANS = 20


def synonyms_agree(synonyms: Synonyms | None, normalise: bool) -> None:
    seen: set[str] = set()
    for group in _groups(synonyms):
        forms = {form_of(term, normalise) for term in group}
        if clash := seen & forms:
            raise ValueError(f"'{min(clash)}' is in two groups of synonyms")
        seen |= forms


@check(output=UNIT, needs=("output", "reference"), validate=synonyms_agree)
def exact_match(case: Case, *, normalise: bool = False, synonyms: Synonyms | None = None) -> Scored:
    """1 if the output equals the reference, or one of a list of references."""
    if is_the_reference(case, normalise, synonyms):
        return Scored(1)
    evidence = [Evidence(name, 0, len(as_text(case.get(name)))) for name in ("output", "reference")]
    return Scored(0, findings=[Finding("mismatch", "major", "The output is not the reference.", evidence)])


def is_the_reference(case: Case, normalise: bool, synonyms: Synonyms | None) -> bool:
    several = isinstance(case.reference, list) and not isinstance(case.output, list)
    references = case.reference if several else [case.reference]
    accepted = {form_of(reference, normalise) for reference in references}
    if several and structure_in(case.output) == case.reference:  # the list itself, as a CSV's cell holds it
        return True
    for group in _groups(synonyms):
        forms = {form_of(term, normalise) for term in group}
        if forms & accepted:
            accepted |= forms
    given = form_of(case.output, normalise)
    return any(are_the_same(given, form, normalise) for form in accepted)


def _groups(synonyms: Synonyms | None) -> list[list[str]]:
    if isinstance(synonyms, dict):
        return [[term, *_each(others)] for term, others in synonyms.items()]
    return synonyms or []


def _needs(text: Phrases = "", pattern: str = "", **_: Any) -> list[str]:
    return list(dict.fromkeys(["output", *columns_in(" ".join([*_each(text), pattern]))]))


@check(output=UNIT, needs=_needs)
def contains(
    case: Case,
    *,
    text: Phrases,
    require: Literal["all", "any", "none"] = "all",
    ignore_case: bool = False,
    whole_words: bool = False,
) -> Outcome:
    """1 if the output holds all, any or none of the given texts. `{{ column }}` is the case's own value."""
    filled, absent = [], None
    for written in _each(text):
        try:
            filled.append((written, filled_in(written, case)))
        except LookupError as error:
            absent = Unscored(NOT_APPLICABLE, str(error))
    if absent and (not filled or require == "any"):
        return absent
    # Several references are one answer in several spellings, so any will do.
    groups = [
        each
        for written, phrases in filled
        for each in ([phrases] if columns_in(written) == ["reference"] else [[p] for p in phrases])
    ]
    texts = _searched(case, require)
    matches = {p: _spans(_finder(p, ignore_case, whole_words), texts) for group in groups for p in group}
    if require == "none":
        findings = [
            Finding("forbidden_text", "major", f"The output holds {excerpt(phrase)}.", spans)
            for phrase, spans in matches.items()
            if spans
        ]
    elif require == "any" and any(matches.values()):
        findings = []
    else:
        lacking = dict.fromkeys(
            " or ".join(map(excerpt, group)) for group in groups if not any(map(matches.get, group))
        )
        findings = [Finding("missing_text", "major", f"The output lacks {phrases}.") for phrases in lacking]
    return Scored(0 if findings else 1, findings=findings)


def compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


@check(output=UNIT, needs=_needs)
def regex(
    case: Case,
    *,
    pattern: Annotated[Phrase, AfterValidator(compiles)],
    require: Literal["search", "full", "none"] = "search",
    ignore_case: bool = False,
) -> Outcome:
    """1 if the pattern occurs in the output, matches all of it, or does not occur."""
    try:
        pattern = "|".join(filled_in(pattern, case, re.escape))
    except LookupError as error:
        return Unscored(NOT_APPLICABLE, str(error))
    output = as_text(case.output)
    if require == "none":
        spans = _spans(re.compile(pattern, re.IGNORECASE if ignore_case else 0), _searched(case, require))
        findings = [Finding("forbidden_pattern", "major", f"The output matches /{pattern}/.", spans)] if spans else []
    else:
        find = re.fullmatch if require == "full" else re.search
        matched = find(pattern, output, re.IGNORECASE if ignore_case else 0)
        findings = [] if matched else [Finding("missing_pattern", "major", f"The output does not match /{pattern}/.")]
    return Scored(0 if findings else 1, findings=findings)


def _searched(case: Case, require: str) -> dict[str, str]:
    """What must not be said must not be said in any turn."""
    return {"output": as_text(case.output), **(other_texts(case, thinking=False) if require == "none" else {})}


@lru_cache(maxsize=1024)
def _finder(phrase: str, ignore_case: bool, whole_words: bool) -> re.Pattern[str]:
    """It finds the phrase whether its accents are stored as one character or as two."""
    forms = {phrase, unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)}
    pattern = f"(?:{'|'.join(map(re.escape, sorted(forms)))})"
    if not whole_words:
        return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    finder: re.Pattern[str] = unicode_pattern(pattern.join(word_edges(phrase, whole=True)), ignore_case)
    return finder


def _each(texts: str | list[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


def _spans(pattern: re.Pattern[str], texts: Mapping[str, str]) -> list[Evidence]:
    spans = (Evidence(field, *match.span()) for field, text in texts.items() for match in pattern.finditer(text))
    return list(islice(spans, _MOST_SPANS))
