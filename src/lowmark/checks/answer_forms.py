"""When two short answers are the same."""

import re
import unicodedata
from typing import Any

from lowmark.core.text import as_text, fold

# Before one of these, "A" is a name: of a blood group, a key, a grade or a choice.
_AFTER_A_LETTER = (
    "positive|negative|pos|neg|rh|plus|minus|major|minor|sharp|flat|fib|grade|levels?|lines?|waves?|band"
    "|and|or|to|is|through|vs"
)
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
        (rf"^\s*(?:an|the|a(?! (?:{_AFTER_A_LETTER})\b)) (?=[^\W\d])", ""),
    )
]
_DECIMAL = re.compile(r"\d*\.\d+")
_TOKEN = re.compile(r"\.?\d+(?:\.\d+)*|[^\W\d]+|\S")


def form_of(value: Any, normalise: bool) -> str:
    text = as_text(_in_key_order(value))
    if not normalise:
        return text
    folded = fold(_RAISED.sub(r"^\g<0>", text))
    text = folded
    for pattern, replacement in _NORMALISE:
        text = pattern.sub(replacement, text)
    return " ".join(map(_by_value, _TOKEN.findall(text))) or folded


def are_the_same(form: str, other: str, normalise: bool) -> bool:
    """An amount may leave out the currency that the other has. Two currencies differ."""
    return form == other or (normalise and (_without_currency(form) == other or form == _without_currency(other)))


def _by_value(token: str) -> str:
    """46.00 is 46. A leading zero, as of a code, stays."""
    if not _DECIMAL.fullmatch(token):
        return token
    whole, _, fraction = token.partition(".")
    return f"{whole or 0}.{fraction.rstrip('0')}".removesuffix(".")


def _without_currency(form: str) -> str | None:
    tokens = [token for token in form.split() if len(token) > 1 or unicodedata.category(token) != "Sc"]
    return " ".join(tokens) if tokens and tokens[-1][0].isdigit() and tokens[:-1] in ([], ["-"]) else None


def _in_key_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_key_order(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_in_key_order(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
