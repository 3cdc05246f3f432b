"""`numbers_supported`: the output's numbers occur in the input."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.outcome import Evidence, Finding, Ratio, Scored
from lowmark.core.scale import UNIT
from lowmark.core.source import INPUT, needs_source, source_fields, source_texts, vet_source_is_text
from lowmark.core.text import as_text

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_WORDS: dict[str, int | Decimal] = {
    **{word: n for n, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{word: n for n, word in enumerate(_ORDINALS.split(), 1)},
    "dozen": 12,
    "half": Decimal("0.5"),
}
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_LETTERS = {"k": 3, "m": 6, "b": 9}
_ANY_WORD = "|".join([*_WORDS, *_POWERS])
_JOINT = r"(?:(?<=dred|sand|lion) and | and a (?=half)|(?<=half) a |[ -])"
_SPELT = re.compile(rf"\b(?:{_ANY_WORD})(?:{_JOINT}(?:{_ANY_WORD}))*\b", re.IGNORECASE)
_DIGITS = re.compile(
    r"(?P<sign>(?<![\w%°)\]–-])(?<!\d )[-−–])?(?:(?P<currency>[$£€¥₹]) ?)?"
    r"(?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,]\d+|[\u00a0\u2009\u202f]\d{3}(?!\d))*|(?=[¼-¾⅐-⅞]))"
    r"(?P<fraction> ?[¼-¾⅐-⅞])?"
    rf"(?:[ -]?(?P<power>{'|'.join(_POWERS)})\b|(?(currency) ?)(?P<letter>[kmb])\b)?",
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?(?:[-–]|to|or|and) ?")
# These number the text and claim nothing: a list's markers, and a citation such as [3].
_MARKER = re.compile(r"(?:(?P<opens>^[ \t]*)|(?<=[.:;] ))(?P<number>\d{1,2})[.)](?=[ \t]+\S)", re.MULTILINE)
_CITATION = re.compile(r"(?<=[^\s\[:,]) ?\[[1-4]?\d\]")
_CITATIONS = re.compile(
    r"(?<=[^\s\[:,]) ?\[[1-4]?\d(?:(?:, ?|[-–])[1-4]?\d)*\]|【[1-4]?\d】"
    r"|(?i:\b(?:source|passage|context|doc|document)s? ?#?[1-4]?\d(?:(?:, | and )[1-4]?\d(?=[\]).,]))*\b(?![.,]\d)"
    r"|\bstep \d\d?(?=[:.)]\D))"
)


class _Number(NamedTuple):
    """What stands at these offsets. It has two values where it can be read two ways, as 5m can."""

    values: frozenset[Decimal]
    start: int
    end: int


@check(output=UNIT, needs=needs_source, measures={"supported": UNIT}, vet=vet_source_is_text, takes_contexts=True)
def numbers_supported(case: Case, *, decimal: Literal[".", ","] = ".", source: Sequence[str] = INPUT) -> Scored:
    """The share of the numbers in the output that occur in the source, or 1 if it has none.

    Numbers are compared by value, so 1,200 is 1200 and 3.50 is 3.5. English number words in the input count. Those in
    the output are not checked, since "one" and "second" are seldom quantities.
    """
    given, output = "\n\n".join(source_texts(case, source)), as_text(case.output)
    # Several numbers in brackets may be data, so in the input they count, and in the output they are let pass.
    known = {value for number in _in_digits(_prose(given, _CITATION), decimal) for value in number.values}
    stated = list(_in_digits(_prose(output, _CITATIONS), decimal))
    if any(known.isdisjoint(number.values) for number in stated):
        known.update(_in_words(given))
    where = " or ".join(source_fields(case, source))
    findings = [
        Finding("unsupported_number", "major", f"{output[a:b]} is not in the {where}.", [Evidence("output", a, b)])
        for values, a, b in stated
        if not values & known
    ]
    supported = len(stated) - len(findings)
    return Scored(supported / len(stated) if stated else 1, {"supported": Ratio(supported, len(stated))}, findings)


def _prose(text: str, citation: re.Pattern[str]) -> str:
    """The text with its numbering blanked out. Within a line, markers are such only if they count 1, 2, and so on."""
    counted: list[int] = []
    for marker in _MARKER.finditer(text):
        if int(marker["number"]) == len(counted) + 1:
            counted.append(marker.start())
    inline = set(counted) if len(counted) > 1 else set()
    text = _MARKER.sub(lambda m: " " * len(m[0]) if m["opens"] is not None or m.start() in inline else m[0], text)
    return citation.sub(lambda match: " " * len(match[0]), text)


@cache
def _grouping(decimal: str) -> tuple[str, re.Pattern[str]]:
    """The mark between thousands, and one number. Thousands come in threes, or in India in twos before the last."""
    point, comma = (re.escape(mark) for mark in (decimal, "," if decimal == "." else "."))
    return comma, re.compile(rf"(?:\d{{1,3}}(?:{comma}\d\d)*(?:[{comma}\s]\d{{3}})+|\d*)(?:{point}\d+)?")


def _in_digits(text: str, decimal: str) -> Iterator[_Number]:
    comma, one_number = _grouping(decimal)
    matches = list(_DIGITS.finditer(text))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        if not one_number.fullmatch(match["digits"]):
            yield from _in_parts(match, decimal, comma)
            continue
        value = Decimal(re.sub(rf"[{comma}\s]", "", match["digits"]).replace(decimal, ".") or 0)
        if match["fraction"]:
            value += Decimal(str(unicodedata.numeric(match["fraction"][-1])))
        powers = _powers(match)
        if powers == {0} and following and _RANGE.fullmatch(text, match.end(), following.start()):
            powers |= _powers(following)  # as in "3 to 4 billion"
        # A hyphen that opens a line is a bullet.
        sign = (
            "-" if match["sign"] == "−" or (match["sign"] and text[match.start() - 1 : match.start()] != "\n") else ""
        )
        start = match.start() if sign else match.start("digits")
        yield _Number(frozenset(Decimal(f"{sign}{value:f}e{power}") for power in powers), start, match.end())


def _powers(match: re.Match[str]) -> set[int]:
    if match["letter"]:  # 5m is five million after a currency sign, and may be five metres without one
        return {_LETTERS[match["letter"].casefold()], *(() if match["currency"] else (0,))}
    return {_POWERS.get((match["power"] or "").casefold(), 0)}


def _in_parts(match: re.Match[str], decimal: str, comma: str) -> Iterator[_Number]:
    """A list without spaces (1.5,2.5) is split at its commas, and a date or a version (12.05.2020) everywhere."""
    for item in re.finditer(rf"[^{comma}\s]+", match["digits"]):
        for part in re.finditer(r".*\d" if item[0].count(decimal) < 2 else r"\d+", item[0]):
            start = match.start("digits") + item.start() + part.start()
            yield _Number(frozenset({Decimal(part[0].replace(decimal, "."))}), start, start + len(part[0]))


def _in_words(text: str) -> Iterator[Decimal]:
    for match in _SPELT.finditer(text):
        total = group = Decimal(0)
        for word in re.split(r"[ -]", match[0].casefold()):
            if word in _WORDS:
                # "twenty one" is one number, and "two three" is two.
                if word != "half" and (group % 100 if _WORDS[word] > 9 else group % 10 or group % 100 == 10):
                    yield total + group
                    total = group = Decimal(0)
                group += _WORDS[word]
            elif word == "hundred":
                group = (group % 1000 or Decimal(1)) * 100
            elif word in _POWERS:
                total, group = total + (group or 1) * 10 ** _POWERS[word], Decimal(0)
        yield total + group
