"""What a spreadsheet's cell stands for, where that is more than its plain value."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lowmark.core import strict_json
from lowmark.core.conversation import ASSISTANT, written_messages
from lowmark.files.records import plain

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# numpy writes a list without commas, and Python would join its texts into one.
_ARRAY = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+]")
_LONGEST_LITERAL = 1_000_000


@dataclass(frozen=True, slots=True)
class FormattedNumber:
    """A workbook's number and the text that it is shown as, such as 0.5 and `50%`. That is None if unknown."""

    value: float
    text: str | None

    def __str__(self) -> str:
        return self.text or str(self.value)


def structure_in(value: Any) -> Any:
    """The list or object that a cell holds, as JSON or as Python prints it; or else the cell as it is."""
    if not isinstance(value, str) or not (text := value.strip()).startswith(("[", "{")):
        return value
    with suppress(ValueError):
        return strict_json.in_cell(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if len(text) <= _LONGEST_LITERAL:
            is_array = _ARRAY.fullmatch(text)
            return plain(ast.literal_eval(f"[{','.join(re.findall(_QUOTED, text))}]" if is_array else text))
    return value


def messages_in(value: Any) -> Any:
    """A cell's chat messages, also as Python prints them."""
    may_be = isinstance(value, str) and ("role" in value or "type" in value)
    return structure if may_be and written_messages(structure := structure_in(value), ASSISTANT) else value


def alternatives_in(value: Any) -> Any:
    """A cell's list of texts or numbers, as several right answers."""
    structure = structure_in(value)
    return (
        structure
        if isinstance(structure, list) and structure and all(isinstance(item, (str, int, float)) for item in structure)
        else value
    )
