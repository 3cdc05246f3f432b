"""`{{ column }}` in a check's text, which stands for each case's own value."""

import re
from collections.abc import Callable

from lowmark.core.case import FIELDS, Case
from lowmark.core.json_paths import cell_at
from lowmark.core.text import as_text, is_blank

_PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d][\w.-]*)\s*\}\}")


def columns_in(text: str) -> list[str]:
    return [name.partition(".")[0] for name in _PLACEHOLDER.findall(text)]


def filled_in(text: str, case: Case, escaped: Callable[[str], str] = str) -> list[str]:
    """A lone placeholder for a list gives a text for each item. Raises LookupError if the case has no value."""
    if "{{" not in text:
        return [text]

    def value_of(name: str) -> object:
        if is_blank(value := cell_at({**case.metadata, **{field: case.get(field) for field in FIELDS}}, name)):
            raise LookupError(f"the case has no {name}")
        return value

    def written(value: object) -> str:
        return escaped(as_text(int(value) if isinstance(value, float) and value.is_integer() else value))

    if (whole := _PLACEHOLDER.fullmatch(text)) and isinstance(items := value_of(whole[1]), list):
        return [written(item) for item in items if not is_blank(item)]
    return [_PLACEHOLDER.sub(lambda match: written(value_of(match[1])), text)]
