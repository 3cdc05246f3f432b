"""Finds a report's sections and sentences, in plain text, Markdown or HTML. Offsets stay those of the text given."""

import html
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from lowmark.core.text import fold, unaccented
from lowmark.core.words import SentenceRules, sentences
from lowmark.radiology.vocabulary import Vocabulary

_TAG = re.compile(
    r"<(style|script|head|think)\b.{0,20000}?</\1>|</?([a-z][a-z0-9]*)\b[^<>]*>|<!(?:--.{0,2000}?--|\w[^<>]*)>",
    re.I | re.S,
)
_BLOCKS = re.compile(r"p|div|br|li|[uo]l|h\d|tr|table|section|d[td]|hr|body", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")
_MARKS = re.compile(
    r"[*`|]+|(?<!\w)_+|(?<!_)_++(?!\w)|^[ \t]*(?:#+|>+|[-•–+](?= )|\d{1,2}[.)](?=\s)|-{3,})", re.MULTILINE
)
# What is struck out, an unticked box with its option, a tick, and the dots that lead to a form's answer.
_OF_A_FORM = re.compile(r"~~[^~\n]{1,400}~~|(?:\[ \]|☐) ?[^\W\d][^\n\[☐☑☒]{0,80}|\[x\]|[☑☒]|\.{4,}", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:^|(?<=[.;] )|(?<= )(?=(?i:findings|impression|achados|impress[aã]o):))"
    r"[ \t]*+((?:[^\W\d]+[ /-]){0,3}[^\W\d]+)(?:[ \t]*+(?::|\Z)| [-–] |   )"
)
_OPENING_WORD = re.compile(r"^[ \t]*+(\w{5,12})[ \t]*+$|\b(\w{5,12}):", re.MULTILINE)
_SENTENCE_END = re.compile(
    r"(?=[.!])(?<!\b[Dd]r)(?<!\bvs)(?<!approx)(?<!\be\.g)(?<!\bi\.e)(?<![.!])[.!]++(?=\s|$|[A-Za-z]{2})"
    r"|(?<=\w)\?(?=\s)"
)
# Reports end sentences on "segment V." and "in Dec.", and leave out the space after a stop.
_CLINICAL = SentenceRules(_SENTENCE_END, content=re.compile(r"\S"))
# A line that ends in one of these was wrapped, not finished.
_UNFINISHED = re.compile(
    r"(?:,|(?<![:=-] )\b(?:no|or|and|of|the|with|without|is|are|in|a|for|to|de|do|da|ou|sem|com))[ \t]*$", re.I
)
_VERB = re.compile(r"\b(?:is|are)\b", re.IGNORECASE)
_WRAP_WIDTH, _SHORTEST_MISSPELT = 20, 8
# Transcribers and tokenisers write "a 1. 5 cm nodule". After other words, the 1 is a grade or an item's number.
_SPLIT_DECIMAL = re.compile(
    r"(\b(?:an?|the|is|to|of|by|x|about|approximately|measur\w+) )(\d{1,2}) ?\. (\d)(?= ?(?:[cm]m\b|x ))", re.I
)


class Sentence(NamedTuple):
    """`heading` is the span of the label that it stands under, such as "Liver:", if there is one."""

    section: str
    start: int
    end: int
    heading: tuple[int, int] | None


def without_markup(text: str) -> str:
    """The same length as the text, with tags and marks turned to space."""

    def blank(match: re.Match[str]) -> str:
        return ("\n" if _BLOCKS.fullmatch(match[2] or "") else " ").ljust(len(match[0]))

    if "<" in text:
        text = _TAG.sub(blank, text)
    for pattern in (_OF_A_FORM, _MARKS):
        text = pattern.sub(lambda match: " " * len(match[0]), text.replace("\r", " "))
    text = _SPLIT_DECIMAL.sub(
        lambda match: match[1] + f"{match[2]}.{match[3]}".rjust(len(match[0]) - len(match[1])), text
    )
    # An entity is padded with a character that the reader drops, so that it does not split its word.
    return _ENTITY.sub(lambda match: html.unescape(match[0])[:1].ljust(len(match[0]), "\u00ad"), text)


def sentences_of(text: str, vocabulary: Vocabulary) -> tuple[list[Sentence], list[str]]:
    """The sentences of a text without markup, and the sections that it names in order. By default it is findings."""
    parts: list[Sentence] = []
    named: list[str] = []
    section, heading, is_inline = "findings", None, False
    has_findings = any(
        _section(match[1] or match[2], vocabulary) == "findings" for match in _OPENING_WORD.finditer(text)
    )
    for start, end in _lines(text):
        line = text[start:end]
        if not line.strip():
            continue
        # "Indication: fall" holds for its own line, and what follows without a heading is findings again.
        if is_inline and not has_findings and section not in ("findings", "impression", "recommendation"):
            section = "findings"
        at, own = start, None
        for label in _LABEL.finditer(line.rstrip()):
            if name := _section(label[1], vocabulary, label[0].endswith(":")):
                if label.start() and not label[0].endswith(":"):
                    continue
                yield_to = start + label.start()
                parts += _split(text, at, yield_to, section, own or heading)
                section, heading, own, at = name, None, None, start + label.end()
                is_inline = bool(text[at:end].strip())
                named.append(name)
            elif label[0].endswith(":") or (not label.start() and label.end() == len(line.rstrip())):
                parts += _split(text, at, start + label.start(), section, own or heading)
                at, own = start + label.start(), (start + label.start(1), start + label.end(1))
                is_an_item = (
                    heading is not None and text[heading[1]] == ":" and line[0] == " " and not label[0].endswith(":")
                )
                if is_an_item:
                    own = None
                elif not label.start():
                    heading = own if not line[label.end() :].strip() else None
        parts += _split(text, at, end, section, own or heading)
    return parts if has_findings else list(_brief_preambles(parts)), named


def _brief_preambles(parts: Sequence[Sentence]) -> Iterator[Sentence]:
    """Where no heading opens the findings, they start after one sentence of technique or comparison."""
    for before, part in zip([None, *parts], parts, strict=False):
        runs_on = before and before.section == part.section and part.section in ("technique", "comparison")
        yield part._replace(section="findings") if runs_on else part


@lru_cache(maxsize=4096)
def _section(label: str, vocabulary: Vocabulary, has_colon: bool = False) -> str | None:
    """With its colon, a heading may be misspelt, or match a name such as `* history`."""
    label = unaccented(fold(label))
    names = [(name, section) for section, own in vocabulary.terms.sections.items() for name in own]
    slips = len(label) >= _SHORTEST_MISSPELT
    near = (section for name, section in names if fnmatchcase(label, name) or OSA.distance(label, name) <= slips)
    return next((section for name, section in names if name == label), next(near, None) if has_colon else None)


def _lines(text: str) -> Iterator[tuple[int, int]]:
    """Lines, with those that were only wrapped joined again. Dictation has no full stops, and a line to a finding."""
    start = at = 0
    is_prose = "." in text
    # Where a text is all in one letter case, a line's length must tell what a capital would.
    has_one_case = text.islower() or text.isupper()
    opens_with_a_capital = False
    for line in text.split("\n"):
        if at == start:
            opens_with_a_capital = line.lstrip()[:1].isupper() or has_one_case
        at += len(line) + 1
        following, words = text[at : at + 40].partition("\n")[0], line.strip()
        is_unfinished = (
            is_prose
            and opens_with_a_capital
            and words[-1:] not in ".:!?"
            and (" " in words or at - len(line) - 1 > start)
        )
        if has_one_case or (words.isupper() and following.isupper()):
            is_long = len(words) >= _WRAP_WIDTH or bool(_VERB.search(words))
            goes_on = is_long and following[:1].isalnum() and ":" not in following
        else:
            goes_on = following[:1].islower() or following[:1].isdigit()
        is_wrapped = is_unfinished and goes_on
        is_wrapped = is_wrapped or (following.lstrip()[:1].isalnum() and bool(_UNFINISHED.search(line[-12:])))
        if not is_wrapped or at > len(text):
            yield start, min(at - 1, len(text))
            start = at


def _split(text: str, start: int, end: int, section: str, heading: tuple[int, int] | None) -> Iterator[Sentence]:
    for first, last in sentences(text[start:end], _CLINICAL):
        if text[start + first : start + last].strip(" .\t\n"):
            yield Sentence(section, start + first, start + last, heading)
