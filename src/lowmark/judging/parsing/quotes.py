"""Finds a judge's quotations in the case."""

import json
import re
from collections.abc import Mapping
from typing import Any

from lowmark.core.content import field_text
from lowmark.core.errors import excerpt
from lowmark.core.outcome import Evidence
from lowmark.judging.parsing.structured import ParseError

_ALIKE = {mark: f"[{marks}]" for marks in ("'‘’", '"“”', "-–—") for mark in marks}


def located(quote: str, fields: Mapping[str, Any], required: bool) -> list[Evidence]:
    """Where a quote first stands in the first field that holds it. One that is `required` and is not there raises.

    Its words must be there, in order. A model may change a capital, a space or a mark, and end a part as a sentence.
    """
    if not (quote := quote.strip()):
        return []
    texts = {name: field_text(name, value) for name, value in fields.items() if value is not None}
    for name, text in texts.items():
        # In a field that is not text, the offsets count its JSON, where quotation marks and line breaks are escaped.
        for form in (quote,) if isinstance(fields[name], str) else (quote, json.dumps(quote, ensure_ascii=False)[1:-1]):
            if (start := text.find(form)) >= 0:
                return [Evidence(name, start, start + len(form))]
    words = (
        "".join(_ALIKE.get(mark) or re.escape(mark) for mark in word) for word in quote.strip("\"'“”‘’.… ").split()
    )
    pattern = r"\s+".join(words)
    for name, text in texts.items() if pattern else ():
        if match := re.search(rf"(?<!\w){pattern}(?!\w|[.,]\d)", text, re.IGNORECASE):
            return [Evidence(name, *match.span())]
    if required:
        raise ParseError(
            "quote_not_found", f"the judge quotes {excerpt(quote, 200)}, which is not in the {' or '.join(fields)}"
        )
    return []
