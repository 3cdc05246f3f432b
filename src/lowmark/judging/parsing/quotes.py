"""Finds the passages of a case that a judge quotes, or points to by their numbers."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lowmark.core.content import CONTEXTS, field_text, passages_in
from lowmark.core.errors import excerpt
from lowmark.core.outcome import Evidence
from lowmark.core.words import sentences
from lowmark.judging.parsing.structured import ParseError

_PASSAGE_TAG = re.compile(r"<?passage_(\d+)(?:-\w+)?>?")


@dataclass(frozen=True)
class Numbered:
    """A field as the judge sees it, with a number before each sentence, and where each of those stands."""

    shown: str | list[str]
    spans: Mapping[str, Evidence]

    def pointed_to(self, number: str, required: bool) -> list[Evidence]:
        if span := self.spans.get(number.strip()):
            return [span]
        if required:
            raise ParseError("quote_not_found", f"the judge points to sentence {excerpt(number)} of {len(self.spans)}")
        return []


def numbered(name: str, value: Any) -> Numbered | None:
    """None for JSON or a conversation, whose form would be lost."""
    if name != CONTEXTS and not isinstance(value, str):
        return None
    shown, spans = [], list[Evidence]()
    for start, text in _passages(value) if name == CONTEXTS else [(0, value)]:
        own = sentences(text)
        shown.append("\n".join(f"Sentence {n}: {text[a:b]}" for n, (a, b) in enumerate(own, len(spans) + 1)))
        spans += [Evidence(name, start + a, start + b) for a, b in own]
    return Numbered(shown if name == CONTEXTS else shown[0], {str(n): span for n, span in enumerate(spans, 1)})


def _passages(contexts: Any) -> Iterator[tuple[int, str]]:
    """Each with its offset in the field's text."""
    end = 0
    for index, text in enumerate(passages_in(contexts), 1):
        start = end + len(f"[{index}] ")
        yield start, text
        end = start + len(text) + len("\n\n")


def located(quote: str, fields: Mapping[str, Any], required: bool) -> list[Evidence]:
    """Where a quote first stands in the first field that holds it. One that is `required` and is not there raises."""
    if not (quote := quote.strip()):
        return []
    for name, value in fields.items():
        # In a field that is not text, the offsets count its JSON, where quotation marks and line breaks are escaped.
        for form in (quote,) if isinstance(value, str) else (quote, json.dumps(quote, ensure_ascii=False)[1:-1]):
            if value is not None and (start := field_text(name, value).find(form)) >= 0:
                return [Evidence(name, start, start + len(form))]
    # A small model gives a passage's tag in place of its text.
    if (tag := _PASSAGE_TAG.fullmatch(quote)) and CONTEXTS in fields:
        for number, (start, text) in enumerate(_passages(fields[CONTEXTS]), 1):
            if str(number) == tag[1]:
                return [Evidence(CONTEXTS, start, start + len(text))]
    if required:
        raise ParseError(
            "quote_not_found", f"the judge quotes {excerpt(quote, 200)}, which is not in the {' or '.join(fields)}"
        )
    return []
