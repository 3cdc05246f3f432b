"""How any value reads as text, and how text is compared and split."""

import json
import re
import unicodedata
from typing import Any, NamedTuple
from urllib.parse import quote

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_BOUNDARY = re.compile(r"""[.!?…]["'”’)\]]*(?=\s)|[。！？]+[”’」）]*|\n(?=\s*\n|[ \t]*(?:[-*•#]|\d+[.)])\s)""")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(\"'])(?:mrs?|ms|drs?|prof|st|jr|sr|gen|gov|sen|rep|lt|col|sgt|capt|vs|approx|figs?|dept|inc|ltd"
    r"|jan|feb|aug|sept?|oct|nov|dec|(?:[a-z]\.)+[a-z])\.$",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"(?:^\s*|\b[A-Z][a-z]*\.? )[A-Z]\.$")
_LIST_MARKER = re.compile(r"\n[ \t]*\d+\.$")
SPACED_WORD = r"[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
"""A letter or digit of a script that parts its words by spaces."""
_LETTER = re.compile(r"[^\W\d_]")


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON. Evidence offsets count characters of this form."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_blank(value: Any) -> bool:
    """Whether a field is missing. A spreadsheet cannot tell an empty cell from a null, so neither does this."""
    return value is None or (isinstance(value, str) and not value.strip())


def in_name(text: str) -> str:
    """A level, a label or a rater as one part of a metric's name."""
    return quote(text, safe="") if "/" in text else text


def fold(text: str) -> str:
    """Text without letter case, compatibility forms, invisible characters or runs of space."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split())


def has_words(text: str, phrase: str) -> bool:
    """Whether a phrase is in a text, once both are folded, and not as part of a longer word or number."""
    phrase = fold(phrase)
    before = r"(?<!\d[.,])" * phrase[:1].isdigit() + rf"(?<!{SPACED_WORD})" * bool(re.match(SPACED_WORD, phrase))
    after = r"(?![.,]\d)" * phrase[-1:].isdigit() + rf"(?!{SPACED_WORD})" * bool(re.match(SPACED_WORD, phrase[-1:]))
    return bool(phrase and re.search(before + re.escape(phrase) + after, fold(text)))


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text.translate(_INVISIBLE)) if not unicodedata.combining(c))


class SentenceRules(NamedTuple):
    """A sentence ends where `boundary` does, unless one of the `exceptions` matches the text up to there."""

    boundary: re.Pattern[str]
    exceptions: tuple[re.Pattern[str], ...] = ()
    content: re.Pattern[str] = _LETTER
    """A piece without this joins its neighbour, so that a stray quotation mark or number is never judged alone."""


PROSE = SentenceRules(_BOUNDARY, (_ABBREVIATION, _INITIAL, _LIST_MARKER))


def sentences(text: str, rules: SentenceRules = PROSE) -> list[tuple[int, int]]:
    """The offsets of each sentence or list item. Together they cover every character that is not space.

    Capitals are not required, since dictation and many data sets have none.
    """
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
