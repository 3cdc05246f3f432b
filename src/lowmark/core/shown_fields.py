"""A case's fields as a person is shown them, on a page or a sheet."""

from collections.abc import Iterable, Mapping
from typing import Any

from lowmark.core.content import CONTEXTS, MESSAGES, TOOL_CALLS, field_text, input_length
from lowmark.core.conversation import conversation_in
from lowmark.core.json_paths import cell_at


def shown_fields(case: Mapping[str, Any], columns: Iterable[str], marked: Iterable[str] = ()) -> dict[str, Any]:
    """The `columns` that it has, and before the output whatever a judge sees unasked. A transcript holds its own input
    and calls, so those are repeated only if they are `marked` with evidence.
    """
    names = [
        name for column in columns for name in ([CONTEXTS, MESSAGES, TOOL_CALLS] * (column == "output") + [column])
    ]
    if conversation := conversation_in(case.get(MESSAGES)):
        repeated = ["input"] * bool(input_length(case.get("input"), conversation))
        repeated += [TOOL_CALLS] * (len(case.get(TOOL_CALLS) or ()) <= len(conversation.calls))
        names = [name for name in names if name not in repeated]
    return {name: cell for name in (*names, *marked) if (cell := cell_at(case, name)) is not None or name in case}


def shown_texts(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: "" if value is None else field_text(name, value) for name, value in fields.items()}
