"""Text for a file that will be opened in a spreadsheet."""

from typing import Any

from lowmark.core.text import as_text


def inert_cell(value: Any) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = "" if value is None else as_text(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
