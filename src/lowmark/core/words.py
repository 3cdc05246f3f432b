"""Words and sentences in any script, by the Unicode properties that the regex package has."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from lowmark.core.text import fold

# These scripts put no space between words, so each character counts as one, as in sacrebleu's tokenizer for Chinese.
_UNSPACED = r"\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_WORD = rf"[{_UNSPACED}]\p{{M}}*|[\w--[{_UNSPACED}]]+"
_SPACED_LETTER = rf"[\w--[_{_UNSPACED}]]"

SPACED_WORD = r"[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
"""A letter or digit of a script that parts its words by spaces, for the standard library's patterns."""

_CLOSING = r"""["'”’»)\]」』）]*"""
_LINE_BREAK = r"\n(?=\s*\n|[ \t]*(?:[-*•#]|\d+[.)])\s)"
_ASCII_BOUNDARY = re.compile(rf"[.!?]{_CLOSING}(?=\s)|{_LINE_BREAK}")
_BOUNDARY = rf"[.!?…]{_CLOSING}(?=\s)|(?:[\p{{Sentence_Terminal}}--[.!?．]]|．(?!\d))+{_CLOSING}|{_LINE_BREAK}"
_ABBREVIATION = re.compile(
    r"(?:^|[\s(\"'])(?:mrs?|ms|drs?|prof|st|jr|sr|gen|gov|sen|rep|lt|col|sgt|capt|vs|approx|figs?|dept|inc|ltd"
    r"|jan|feb|aug|sept?|oct|nov|dec|(?:[a-z]\.)+[a-z])\.$",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"(?:^\s*|\b[A-Z][a-z]*\.? )[A-Z]\.$")
_LIST_MARKER = re.compile(r"\n[ \t]*\d+\.$")
_LETTER = re.compile(r"[^\W\d_]")


@lru_cache(maxsize=1024)
def unicode_pattern(pattern: str, ignore_case: bool = False) -> Any:
    """Compiled by the regex package, which is imported only for text that needs it."""
    import regex

    return regex.compile(pattern, regex.VERSION1 | (regex.IGNORECASE if ignore_case else 0))


def words(text: str) -> list[str]:
    """Without punctuation."""
    if text.isascii():
        return re.findall(r"\w+", text)
    return list(unicode_pattern(_WORD).findall(unicodedata.normalize("NFC", text)))


def word_count(text: str) -> int:
    """What stands between spaces is one word, unless it is of a script that has none."""
    if text.isascii():
        return len(text.split())
    return sum(len(words(piece)) if unicode_pattern(f"[{_UNSPACED}]").search(piece) else 1 for piece in text.split())


def word_edges(phrase: str, *, whole: bool = False) -> tuple[str, str]:
    """What goes before and after a phrase in a `unicode_pattern`, so that it is no part of a longer word or number.

    An end that is punctuation may touch a word, unless the phrase must stand `whole`.
    """
    spaced, letter = (f"[^{_UNSPACED}]", rf"[\w--[{_UNSPACED}]]") if whole else (_SPACED_LETTER, _SPACED_LETTER)
    first, last = (bool(unicode_pattern(spaced).match(end)) for end in (phrase[:1], phrase[-1:]))
    # After a letter or a digit, a hyphen is no sign, and a full stop no decimal point.
    in_number = r"(?<!\d[.,])(?<!(?<![\w.%)-])[.−-])" * phrase[:1].isdigit(), r"(?![.,]\d)" * phrase[-1:].isdigit()
    return in_number[0] + f"(?<!{letter})" * first, in_number[1] + f"(?!{letter})" * last


def has_words(text: str, phrase: str) -> bool:
    """Whether a phrase is in a text, once both are folded, and not as part of a longer word or number."""
    text, phrase = fold(text), fold(phrase)
    if not phrase or phrase not in text:
        return False
    before, after = map(unicode_pattern, word_edges(phrase))
    starts = (match.start() for match in re.finditer(f"(?={re.escape(phrase)})", text))
    return any(before.match(text, start) and after.match(text, start + len(phrase)) for start in starts)


class SentenceRules(NamedTuple):
    """A sentence ends where `boundary` does, unless one of the `exceptions` matches the text up to there."""

    boundary: re.Pattern[str]
    exceptions: tuple[re.Pattern[str], ...] = ()
    content: re.Pattern[str] = _LETTER
    """A piece without this joins its neighbour, so that a stray quotation mark or number is never judged alone."""


def sentences(text: str, rules: SentenceRules | None = None) -> list[tuple[int, int]]:
    """The offsets of each sentence or list item. Together they cover every character that is not space.

    Unicode's own rule for sentences (UAX #29) needs capitals, which dictation and many data sets lack, and knows no
    abbreviations. So only its marks are used.
    """
    if rules is None:
        boundary = _ASCII_BOUNDARY if text.isascii() else unicode_pattern(_BOUNDARY)
        rules = SentenceRules(boundary, (_ABBREVIATION, _INITIAL, _LIST_MARKER))
    spans: list[tuple[int, int]] = []
    start = 0
    for end in [*(match.end() for match in rules.boundary.finditer(text)), len(text)]:
        tail = text[max(start, end - 24) : end]
        if end < len(text) and any(rule.search(tail) for rule in rules.exceptions):
            continue
        if rules.content.search(text, start, end):
            spans.append((start, end))
            start = end
    if text[start:].strip():
        spans.append((spans.pop()[0] if spans else start, len(text)))
    return [(b - len(text[a:b].lstrip()), a + len(text[a:b].rstrip())) for a, b in spans]
