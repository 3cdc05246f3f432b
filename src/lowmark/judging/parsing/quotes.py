"""Finds a judge's quotations in the case."""

import json
from collections.abc import Mapping
from typing import Any

from lowmark.core.content import field_text
from lowmark.core.errors import excerpt
from lowmark.core.outcome import Evidence
from lowmark.judging.parsing.structured import ParseError


def located(quote: str, fields: Mapping[str, Any], required: bool) -> list[Evidence]:
    """Where a quote first stands in the first field that holds it. One that is `required` and is not there raises."""
    if not (quote := quote.strip()):
        return []
    for name, value in fields.items():
        # In a field that is not text, the offsets count its JSON, where quotation marks and line breaks are escaped.
        for form in (quote,) if isinstance(value, str) else (quote, json.dumps(quote, ensure_ascii=False)[1:-1]):
            if value is not None and (start := field_text(name, value).find(form)) >= 0:
                return [Evidence(name, start, start + len(form))]
    if required:
        raise ParseError(
            "quote_not_found", f"the judge quotes {excerpt(quote, 200)}, which is not in the {' or '.join(fields)}"
        )
    return []
