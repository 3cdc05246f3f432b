"""Reads a whole text into findings, and accounts for each of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from lowmark.radiology.finding import BODY, PRESENT, REMARK, SIDES, Mention
from lowmark.radiology.reader.language import is_foreign, likeliest
from lowmark.radiology.reader.layout import Sentence, sentences_of, without_markup
from lowmark.radiology.reader.mentions import mentions_in
from lowmark.radiology.reader.placing import Surroundings
from lowmark.radiology.reader.tokens import UNREAD, Term, lexicon_of
from lowmark.radiology.vocabulary import Vocabulary

_PROSE = re.compile(r"\b(?:the|is|are|há|é)\b", re.IGNORECASE)
_LONGEST_ITEM = 4
_USUALLY_READ = 0.75


@dataclass
class Reading:
    """`plain` is the text without markup, at the same offsets. `terms` are those of its findings and impression."""

    text: str
    plain: str
    language: str
    is_clearly_so: bool
    sentences: Sequence[Sentence]
    sections: Sequence[str]
    mentions: list[Mention] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    sites: set[str] = field(default_factory=set)
    """All that it speaks of."""
    title: Sequence[Term] = ()
    """What the text itself calls the exam."""
    sided: dict[tuple[str, ...], dict[tuple[str, ...], Sentence]] = field(default_factory=dict)
    """The sentences that name a side, by their other terms and then by their sides."""

    @cached_property
    def unread(self) -> list[Term]:
        return [term for term in self.terms if term.kind in UNREAD]

    @cached_property
    def word_count(self) -> int:
        return sum(len(self.plain[term.start : term.end].split()) for term in self.terms if term.kind != "comma")

    @cached_property
    def is_foreign(self) -> bool:
        """The identifier takes a second to load, so it is asked only about a text of which much is unread."""
        unread = len(self.unread) / (self.word_count or 1)
        return unread > 1 - _USUALLY_READ and is_foreign(self.plain, unread >= 0.5)


def read_text(text: str, vocabulary: Vocabulary, language: str | None = None, exam: str = "") -> Reading:
    """`language` is for a text too terse to tell. `exam` gives the region and the side of findings that name none."""
    plain = without_markup(text)
    own, is_clear = likeliest(plain, vocabulary)
    reading = Reading(text, plain, own if is_clear else language or own, is_clear, *sentences_of(plain, vocabulary))
    _Pass(reading, vocabulary, exam_terms(exam, vocabulary)).run()
    return reading


def remark(reading: Reading, sentence: Sentence) -> Mention:
    """A whole sentence, as a mention of nothing in the vocabulary."""
    span, none = (sentence.start, sentence.end), frozenset[str]()
    said = (REMARK, PRESENT, sentence.section, *span, reading.plain[slice(*span)], "none", None, None, None, None, None)
    return Mention(*said, sentence=span, sign=REMARK, sites=none, marks=none, words=none)


class _Pass:
    """Goes through the sentences, with what earlier ones lend to the next."""

    def __init__(self, reading: Reading, vocabulary: Vocabulary, exam: Sequence[Term]) -> None:
        self._reading, self._vocabulary, self._exam = reading, vocabulary, exam
        self._lexicon = lexicon_of(vocabulary, reading.language)
        self._is_terse = not reading.sections and not _PROSE.search(reading.plain)
        self._denial: Term | None = None
        self._lent: dict[object, list[str]] = {}

    def run(self) -> None:
        reading, plain = self._reading, self._reading.plain
        for number, sentence in enumerate(reading.sentences):
            terms = self._lexicon.terms(plain, sentence.start, sentence.end, self._is_terse)
            if sides := tuple(term.kind for term in terms if term.kind in ("left", "right")):
                others = tuple(term.key for term in terms if term.kind not in ("left", "right", "comma"))
                reading.sided.setdefault(others, {})[sides] = sentence
            is_title = number == 0 and len(reading.sentences) > 1 and _is_title(plain, sentence, terms)
            if is_title or sentence.section == "technique":
                reading.title = reading.title or terms
                continue
            heading = self._lexicon.terms(plain, *sentence.heading) if sentence.heading else []
            reading.terms += terms if sentence.section in BODY else ()
            reading.sites.update(_sites(terms))
            if not (heading and _is_only_a_heading(plain, sentence, terms)):
                self._read(sentence, self._under_a_denial(sentence, terms), heading)

    def _under_a_denial(self, sentence: Sentence, terms: list[Term]) -> list[Term]:
        """ "No evidence of:" over a list denies each item."""
        plain = self._reading.plain
        if not _is_an_item(plain, sentence, terms):
            is_open = plain[sentence.end - 1] == ":" and not any(term.kind == "finding" for term in terms)
            self._denial = next((term for term in terms if is_open and term.kind == "absent_before"), None)
        elif self._denial:
            return [self._denial._replace(start=sentence.start, end=sentence.start), *terms]
        return terms

    def _read(self, sentence: Sentence, terms: list[Term], heading: Sequence[Term]) -> None:
        reading, under, exam = self._reading, (sentence.section, sentence.heading), self._exam or self._reading.title
        side = _side(heading) or _side(exam) or _side(reading.title)
        around = Surroundings(_sites(heading), self._lent.get(under, []), _sites(exam), side)
        mentions = list(mentions_in(reading.plain, sentence, terms, around, self._vocabulary, self._is_terse))
        reading.mentions += mentions
        reading.sites.update(*(mention.sites for mention in mentions))
        # Only an abnormal sentence lends its site to the next: "The appendix is dilated. There is a perforation."
        abnormal = [mention for mention in mentions if mention.is_affirmed]
        homes = [mention.anatomy for mention in abnormal if mention.anatomy and "own_site" in mention.marks]
        self._lent = {under: _sites(terms) + homes} if abnormal else {}


def exam_terms(exam: str, vocabulary: Vocabulary) -> list[Term]:
    """In whichever language finds more of its sites."""
    return _exam_terms(exam[:200], vocabulary) if exam else []


@lru_cache(maxsize=1024)
def _exam_terms(exam: str, vocabulary: Vocabulary) -> list[Term]:
    readings = [lexicon_of(vocabulary, language).terms(exam, 0, len(exam)) for language in ("en", "pt")]
    return max(readings, key=lambda terms: sum(term.kind in ("site", "study", *SIDES) for term in terms))


def _side(terms: Sequence[Term]) -> str | None:
    sides = {term.kind for term in terms if term.kind in SIDES}
    return sides.pop() if sides in ({"left"}, {"right"}) else None


def _is_title(plain: str, sentence: Sentence, terms: Sequence[Term]) -> bool:
    kinds = {term.kind for term in terms}
    if "study" not in kinds or "normal" in kinds:
        return False
    ends_as_one = terms[-1].kind == "study"
    is_whole_line = plain[sentence.end - 1] != "." and plain[sentence.end :].lstrip(" \t")[:1] == "\n"
    is_short = ends_as_one and len(terms) < 8 and kinds.isdisjoint(("verb", "comma"))
    return is_short or (is_whole_line and (ends_as_one or "finding" not in kinds or terms[0].kind == "study"))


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
    has_text_below = bool(plain[sentence.end : sentence.end + 200].strip())
    return has_text_below and kinds.isdisjoint(("finding", "disease", "word", "normal", "denial", "absent_either"))


def _sites(terms: Sequence[Term]) -> list[str]:
    return [term.key for term in terms if term.kind == "site"]
