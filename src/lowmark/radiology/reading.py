"""Reads a whole text into findings."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from lowmark.core.case import Case
from lowmark.core.content import field_text
from lowmark.core.conversation import conversation_in
from lowmark.core.errors import InputError
from lowmark.core.text import as_text, fold, is_blank, unaccented
from lowmark.radiology.clauses import mentions_in
from lowmark.radiology.finding import Mention
from lowmark.radiology.layout import Sentence, sentences_of, without_markup
from lowmark.radiology.lexicon import Term, lexicon_of
from lowmark.radiology.placing import Surroundings
from lowmark.radiology.status import SIDES
from lowmark.radiology.vocabulary import Vocabulary

_WORD = re.compile(r"[^\W\d_]+")
_ACCENTED = re.compile(r"[ãõçáâêíóôú]")
_PROSE = re.compile(r"\b(?:the|is|are|há|é)\b", re.IGNORECASE)
_JSON_MARKS = re.compile(r'", |\\n|[][{}"]')
_LEAST_EVIDENCE = 3
_LONGEST_ITEM = 4


@dataclass(frozen=True)
class Reading:
    """`plain` is the text without markup, at the same offsets. `sites` are all that it speaks of; `sizes` are in mm."""

    text: str
    plain: str
    language: str
    mentions: Sequence[Mention]
    sentences: Sequence[Sentence]
    sections: Sequence[str]
    sites: frozenset[str]
    sizes: Mapping[float, tuple[int, int]]


def read_text(text: str, vocabulary: Vocabulary, language: str | None = None, exam: str = "") -> Reading:
    """`exam` gives the region and the side of findings that name none."""
    plain = without_markup(text)
    language = language or ("pt" if detect(plain, vocabulary, least=1) == "pt" else "en")
    lexicon = lexicon_of(vocabulary, language)
    sentences, sections = sentences_of(plain, _headings(vocabulary))
    title = exam_terms(exam, vocabulary)
    is_terse = not sections and not _PROSE.search(plain)
    mentions: list[Mention] = []
    spoken_of: set[str] = set()
    lead: list[Term] = []
    sizes: dict[float, tuple[int, int]] = {}
    lent: dict[object, list[str]] = {}
    for number, sentence in enumerate(sentences):
        terms = lexicon.terms(plain, sentence.start, sentence.end, is_terse)
        is_title = number == 0 and len(sentences) > 1 and _is_title(plain, sentence, terms)
        if is_title or sentence.section == "technique":
            title = title or terms
            continue
        heading = lexicon.terms(plain, *sentence.heading) if sentence.heading else []
        if heading and _is_only_a_heading(plain, sentence, terms):
            spoken_of.update(_sites(terms))
            continue
        # "No evidence of:" over a list denies each item.
        if not _is_an_item(plain, sentence, terms):
            is_open = plain[sentence.end - 1] == ":" and not any(term.kind == "finding" for term in terms)
            lead = [term for term in terms if term.kind == "absent_before"] if is_open else []
        elif lead:
            terms = [lead[0]._replace(start=sentence.start, end=sentence.start), *terms]
        under = (sentence.section, sentence.heading)
        around = Surroundings(_sites(heading), lent.get(under, []), _sites(title), _side(heading) or _side(title))
        in_sentence = list(mentions_in(plain, sentence, terms, around, vocabulary))
        mentions += in_sentence
        sizes |= {float(term.key): (term.start, term.end) for term in terms if term.kind == "size"}
        spoken_of.update(_sites(terms), *(mention.sites for mention in in_sentence))
        # Only an abnormal sentence lends its site to the next: "The appendix is dilated. There is a perforation."
        abnormal = [mention for mention in in_sentence if mention.is_affirmed]
        homes = [mention.anatomy for mention in abnormal if mention.anatomy and "own_site" in mention.marks]
        lent = {under: _sites(terms) + homes} if abnormal else {}
    return Reading(text, plain, language, mentions, sentences, sections, frozenset(spoken_of), sizes)


def source_of(case: Case) -> tuple[str, str]:
    """The field that a report is held to, and its text."""
    field = "input" if is_blank(case.reference) else "reference"
    return field, prose(case.get(field))


def prose(value: Any) -> str:
    """A report as text. One in JSON keeps its offsets, with a line for each key."""
    if value is None or isinstance(value, str):
        return value or ""
    if conversation_in(value):
        return field_text("input", value)
    return _JSON_MARKS.sub(lambda match: ("\n" if match[0] != '"' else "").ljust(len(match[0])), as_text(value))


def column(case: Case, name: str) -> str:
    return next((str(value) for key, value in case.metadata.items() if key.strip().lower() == name and value), "")


def exam_terms(exam: str, vocabulary: Vocabulary) -> list[Term]:
    """In whichever language finds more of its sites."""
    return _exam_terms(exam[:200], vocabulary) if exam else []


@lru_cache(maxsize=1024)
def _exam_terms(exam: str, vocabulary: Vocabulary) -> list[Term]:
    readings = [lexicon_of(vocabulary, language).terms(exam, 0, len(exam)) for language in ("en", "pt")]
    return max(readings, key=lambda terms: sum(term.kind in ("site", "study", *SIDES) for term in terms))


def language_of(locale: str | None) -> str | None:
    if locale is None:
        return None
    if (language := fold(locale).replace("_", "-").partition("-")[0]) not in ("en", "pt"):
        raise InputError(f"the locale '{locale}' is not one that the reader knows", "Write en-US or pt-BR.")
    return language


def detect(text: str, vocabulary: Vocabulary, least: int = _LEAST_EVIDENCE) -> str | None:
    """`en`, `pt`, `other`, or None where the text is too terse to tell."""
    words = Counter(_WORD.findall(text.lower()))
    scores = {name: sum(words[word] for word in marks) for name, marks in vocabulary.terms.languages.items()}
    scores["pt"] += sum(count for word, count in words.items() if not word.isascii() and _ACCENTED.search(word))
    # Spanish, French and Italian share many words with Portuguese, so their own count double. So does another script.
    scores["other"] = (
        2 * scores["other"] + sum(len(word) * count for word, count in words.items() if word[0] > "\u036f") // 3
    )
    first, second = sorted(scores, key=lambda name: -scores[name])[:2]
    return first if scores[first] >= least and scores[first] > scores[second] * (1.5 if least > 1 else 1) else None


@lru_cache(maxsize=8)
def _headings(vocabulary: Vocabulary) -> dict[str, str]:
    return {unaccented(fold(name)): section for section, names in vocabulary.terms.sections.items() for name in names}


def _is_title(plain: str, sentence: Sentence, terms: Sequence[Term]) -> bool:
    kinds = {term.kind for term in terms}
    is_whole_line = plain[sentence.end - 1] != "." and plain[sentence.end :].lstrip(" \t")[:1] == "\n"
    is_a_name = "finding" not in kinds or plain[sentence.start : sentence.end].isupper() or terms[-1].kind == "study"
    is_whole_line = is_whole_line or (
        not kinds & {"verb", "comma"} and 0 < len(terms) < 8 and terms[-1].kind == "study"
    )
    return is_whole_line and "study" in kinds and "normal" not in kinds and is_a_name


def _is_an_item(plain: str, sentence: Sentence, terms: Sequence[Term]) -> bool:
    """A short line after a bullet, which is space by now."""
    is_indented = plain[sentence.start - 1 : sentence.start] == " "
    return is_indented and len(terms) <= _LONGEST_ITEM and plain[sentence.end - 1] not in ".:"


def _is_only_a_heading(plain: str, sentence: Sentence, terms: Sequence[Term]) -> bool:
    """Whether a line is a heading, such as "Lines and tubes:", and not a terse finding, such as "Pneumothorax"."""
    if not sentence.heading or sentence.end > sentence.heading[1] + 1:
        return False
    kinds = {term.kind for term in terms}
    if plain[sentence.end - 1] == ":":
        return "absent_before" not in kinds
    is_titled = plain[sentence.start].isupper() and bool(plain[sentence.end : sentence.end + 200].strip())
    return is_titled and not kinds & {"finding", "normal", "denial", "absent_either"}


def _sites(terms: Sequence[Term]) -> list[str]:
    return [term.key for term in terms if term.kind == "site"]


def _side(terms: Sequence[Term]) -> str | None:
    sides = {term.kind for term in terms if term.kind in SIDES}
    return sides.pop() if sides in ({"left"}, {"right"}) else None
