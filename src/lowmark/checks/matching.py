"""Checks that match text: `exact_match`, `contains` and `regex`."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import excerpt
from lowmark.core.outcome import Evidence, Finding, Scored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text, fold
from lowmark.files.cells import structure_in

Phrase = Annotated[str, Field(min_length=1)]
Phrases = Phrase | Annotated[list[Phrase], Field(min_length=1)]
Synonyms = dict[str, list[str] | str] | list[list[str]]

_MOST_SPANS = 20
_RAISED = re.compile("[⁰¹²³⁴-⁹⁻]+")
# Only punctuation that cannot change an answer goes. Signs, operators and brackets stay.
_NORMALISE: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[−–]", "-"),
        (r"""(?<!\d)["“”]|(?<=[^\W\d])['’]|(?<!\w)['‘’]|[`«»¿¡…]|^[*_]+|[*_]+(?=[.!?]*$)""", ""),
        (r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)", ""),  # U.S.A.
        (r"(?<![\d,])\d{1,3}(?:,\d{3})+(?![\d,])", lambda match: match[0].replace(",", "")),
        (r"(?:[.,;:?]|(?<!\d)!)+(?=\s|$)|[。、]|(?<=[^\W\d]),|(?<=[^\W\d]{2})[-_—](?=\w)|(?<=\w)-(?=[^\W\d]{2})", " "),
        (r"^\s*\(([^(),]*)\)\s*$", r"\1"),
        # "A" may be an answer, and "hepatitis A" is not "hepatitis", so an article goes only before a first word.
        (r"^\s*(?:an?|the) (?=[^\W\d])", ""),
    )
]
_TOKEN = re.compile(r"\.?\d+(?:\.\d+)*|[^\W\d]+|\S")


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
    return form_of(case.output, normalise) in accepted


def _groups(synonyms: Synonyms | None) -> list[list[str]]:
    if isinstance(synonyms, dict):
        return [[term, *_each(others)] for term, others in synonyms.items()]
    return synonyms or []


def form_of(value: Any, normalise: bool) -> str:
    text = as_text(_in_key_order(value))
    if not normalise:
        return text
    folded = fold(_RAISED.sub(r"^\g<0>", text))
    text = folded
    for pattern, replacement in _NORMALISE:
        text = pattern.sub(replacement, text)
    return " ".join(_TOKEN.findall(text)) or folded


def _in_key_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_key_order(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_in_key_order(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


@check(output=UNIT)
def contains(
    case: Case,
    *,
    text: Phrases,
    require: Literal["all", "any", "none"] = "all",
    ignore_case: bool = False,
    whole_words: bool = False,
) -> Scored:
    """1 if the output holds all, any or none of the given texts."""
    output = as_text(case.output)
    edges = (r"(?<!\w)", r"(?!\w)") if whole_words else ("", "")
    matches = {phrase: _spans(_literal(phrase).join(edges), output, ignore_case) for phrase in _each(text)}
    if require == "none":
        findings = [
            Finding("forbidden_text", "major", f"The output holds {excerpt(phrase)}.", spans)
            for phrase, spans in matches.items()
            if spans
        ]
    elif require == "any" and any(matches.values()):
        findings = []
    else:
        absent = [phrase for phrase, spans in matches.items() if not spans]
        findings = [Finding("missing_text", "major", f"The output lacks {excerpt(phrase)}.") for phrase in absent]
    return Scored(0 if findings else 1, findings=findings)


def compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


@check(output=UNIT)
def regex(
    case: Case,
    *,
    pattern: Annotated[Phrase, AfterValidator(compiles)],
    require: Literal["search", "full", "none"] = "search",
    ignore_case: bool = False,
) -> Scored:
    """1 if the pattern occurs in the output, matches all of it, or does not occur."""
    output = as_text(case.output)
    if require == "none":
        spans = _spans(pattern, output, ignore_case)
        findings = [Finding("forbidden_pattern", "major", f"The output matches /{pattern}/.", spans)] if spans else []
    else:
        find = re.fullmatch if require == "full" else re.search
        matched = find(pattern, output, re.IGNORECASE if ignore_case else 0)
        findings = [] if matched else [Finding("missing_pattern", "major", f"The output does not match /{pattern}/.")]
    return Scored(0 if findings else 1, findings=findings)


def _literal(phrase: str) -> str:
    """A pattern for the phrase, whether its accents are stored as one character or as two."""
    forms = {phrase, unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})"


def _each(texts: str | list[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


def _spans(pattern: str, output: str, ignore_case: bool) -> list[Evidence]:
    matches: Iterator[re.Match[str]] = re.finditer(pattern, output, re.IGNORECASE if ignore_case else 0)
    return [Evidence("output", *match.span()) for _, match in zip(range(_MOST_SPANS), matches, strict=False)]
