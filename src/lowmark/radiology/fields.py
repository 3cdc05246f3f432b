"""The texts and columns of a case that the radiology check reads."""

import re
from typing import Any

from lowmark.core.case import Case
from lowmark.core.content import field_text
from lowmark.core.conversation import conversation_in
from lowmark.core.text import as_text, is_blank

_JSON_MARKS = re.compile(r'", |\\n|[][{}"]')


def source_of(case: Case) -> tuple[str, str]:
    """The field that a report is held to, and its text."""
    field = "input" if is_blank(case.reference) else "reference"
    return field, prose(case.get(field))


def prose(value: Any) -> str:
    """A report as text. One in JSON keeps its offsets, with a line for each key."""
    if value is None or isinstance(value, str):
        return value or ""
    if conversation_in(value):
        return field_text("input", value)
    return _JSON_MARKS.sub(lambda match: ("\n" if match[0] != '"' else "").ljust(len(match[0])), as_text(value))


def column(case: Case, name: str) -> str:
    return next((str(value) for key, value in case.metadata.items() if key.strip().lower() == name and value), "")
