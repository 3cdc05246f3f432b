"""Keys and indexes parted by dots, such as `choices.0.message`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lowmark.core import strict_json


def at_path(value: Any, path: str) -> Any:
    """What stands there, or None. A negative index counts from the end."""
    for step in path.split(".") if path else ():
        if isinstance(value, list) and step.removeprefix("-").isdecimal():
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def cell_at(row: Mapping[str, Any], name: str) -> Any:
    """The column of this very name, or else what stands at it as a path. A cell may hold its JSON as text."""
    if name in row or "." not in name:
        return row.get(name)
    column, _, path = name.partition(".")
    with suppress(ValueError):
        return at_path(strict_json.in_cell(row.get(column)), path)
    return None


def without_path(value: Any, path: str) -> Any:
    """A copy, with null at the path."""
    step, _, rest = path.partition(".")
    if at_path(value, step) is None:
        return value
    copy = value.copy()
    key = int(step) if isinstance(value, list) else step
    copy[key] = without_path(value[key], rest) if rest else None
    return copy
