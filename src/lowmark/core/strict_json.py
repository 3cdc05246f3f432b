"""JSON without the liberties that Python takes: no NaN, no infinity, no key written twice."""

import json
import math
import re
from contextlib import suppress
from typing import Any

_FENCED = re.compile(r"\s*```[\w+-]{0,20}(.*)```\s*", re.DOTALL)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key '{key}' is written twice")
            seen.add(key)
    return result


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number; a missing value is null")
    return number


decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
row_decoder = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_finite, parse_constant=lambda text: None if text == "NaN" else _finite(text)
)
"""For a table's rows, in which NaN is how Python and pandas write a missing value."""
_encoder = json.JSONEncoder(allow_nan=False)


def in_cell(value: Any) -> Any:
    """A field that holds JSON, also where it came as text, as it does from a spreadsheet. Raises ValueError."""
    try:
        return decoder.decode(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        if _FENCED.fullmatch(value):
            raise ValueError("it is in a code fence, which strip_code_fence: true on the scorer accepts") from None
        raise ValueError(f"it is not JSON: {error}") from None


def loosely(value: Any) -> Any:
    """An object or a list, if that is what a text holds. Otherwise the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return in_cell(value)
    return value


def without_fence(text: str) -> str:
    """With spaces in place of a Markdown code fence around all of it, so that offsets stay."""
    match = _FENCED.fullmatch(text)
    return " " * match.start(1) + match[1] + " " * (len(text) - match.end(1)) if match else text


def line(value: Any) -> str:
    """One line of JSONL. It is ASCII, so that text with a lone surrogate can still be written."""
    return _encoder.encode(value) + "\n"


def document(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False) + "\n"
