"""`quotes_verbatim`: every quotation occurs in the input."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from lowmark.checks.artifacts import leaves
from lowmark.checks.registry import check
from lowmark.checks.vetoes.rungs import adding
from lowmark.core.case import Case
from lowmark.core.errors import excerpt
from lowmark.core.outcome import Evidence, Finding, Ratio, Scored
from lowmark.core.scale import UNIT
from lowmark.core.source import needs_source, source_texts, vet_source_is_text
from lowmark.core.strict_json import loosely
from lowmark.core.text import as_text
from lowmark.core.words import SPACED_WORD

# A straight mark after a letter or a digit is an inch, and opens nothing.
_QUOTED = re.compile(rf'“([^“”]+)”|„([^„“”]+)[“”]|«([^«»]+)»|「([^「」]+)」|『([^『』]+)』|(?<!{SPACED_WORD})"([^"]+)"')
_ELLIPSIS = re.compile(r"\s*(?:\[\s*(?:…|\.\.\.)\s*\]|…+|\.\.\.)\s*")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT).split())


def _quotations(output: Any, keys: Sequence[str]) -> Iterator[str]:
    for key, leaf in leaves(loosely(output)):
        if key in keys:
            yield as_text(leaf)
        elif isinstance(leaf, str):
            yield from (match[match.lastindex or 0] for match in _QUOTED.finditer(leaf))


def _is_in(quote: str, source: str) -> bool:
    """The parts between ellipses must occur in order, and none may begin or end inside a number."""
    at = 0
    for part in _ELLIPSIS.split(quote) if quote not in source else [quote]:
        edges = r"(?<!\d)(?<!\d\.)" * part[:1].isdigit(), r"(?!\.?\d)" * part[-1:].isdigit()
        if not (match := re.compile(re.escape(part).join(edges)).search(source, at)):
            return False
        at = match.end()
    return True


@check(
    output=UNIT,
    needs=needs_source,
    vet=vet_source_is_text,
    takes_contexts=True,
    measures={"verbatim": UNIT},
    ladder=adding("quote_invented", lambda case: "The source says “these words are nowhere in it”."),
)
def quotes_verbatim(
    case: Case, *, source: Sequence[str] = ("input",), keys: Sequence[str] = ("quote", "quotes")
) -> Scored:
    """1 if all that stands in double quotation marks, or under one of `keys`, is in one text of the `source`."""
    whole = source_texts(case, source)
    texts = [_plain(text) for text in (*whole, *(as_text(leaf) for each in whole for _, leaf in leaves(loosely(each))))]
    quotes, findings = [quote for quote in _quotations(case.output, keys) if quote.strip()], []
    for quote in quotes:
        # The sentence around a quotation may end inside its marks.
        forms = {_plain(quote), re.sub(r"(?<![.])[.,;。，]$", "", _plain(quote))}
        if not any(_is_in(form, text) for form in forms for text in texts):
            start = as_text(case.output).find(quote)
            spans = [Evidence("output", start, start + len(quote))] * (start >= 0)
            findings.append(
                Finding("quote_not_found", "critical", f"{excerpt(quote, 120)} is not in the source.", spans)
            )
    return Scored(float(not findings), {"verbatim": Ratio(len(quotes) - len(findings), len(quotes))}, findings)
