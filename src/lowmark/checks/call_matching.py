"""When a tool call is the one that was asked for."""

from typing import Any

from lowmark.core.conversation import ToolCall


def holds(wanted: Any, given: Any) -> bool:
    """Whether every key that is wanted is given, with the same value. Null is absent, as in Parquet."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(holds(part, given.get(key)) for key, part in wanted.items())
    if isinstance(wanted, list):
        return isinstance(given, list) and len(wanted) == len(given) and all(map(holds, wanted, given))
    return bool(wanted == given) and isinstance(wanted, bool) == isinstance(given, bool)


def is_call_of(made: ToolCall, wanted: ToolCall) -> bool:
    """Arguments that are not named may be anything."""
    return made.name == wanted.name and (not wanted.arguments or holds(wanted.arguments, made.arguments))
