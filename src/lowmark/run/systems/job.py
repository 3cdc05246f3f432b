"""What a system is given, and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lowmark.config.metric_names import USED
from lowmark.core import strict_json
from lowmark.core.case import ATTACHED, ATTEMPT, GOLD_FIELDS, OF_THE_SYSTEM, as_posed
from lowmark.core.errors import InputError
from lowmark.core.secrets import redacted
from lowmark.core.text import is_blank

CRASH = "system_crash"
_WITHHELD = (*GOLD_FIELDS, "criteria", "baseline", *OF_THE_SYSTEM)

Job = dict[str, Any]
Attempt = dict[str, Any]
"""An `output` with what is attached to it, or a `failure`; and its `seconds`, `peak_memory_mb`, tokens and `cost`."""


@dataclass(frozen=True)
class System:
    """`described` goes into the manifest. `attempt` is called from up to `jobs` threads."""

    described: Mapping[str, Any]
    attempt: Callable[[Job], Attempt]
    jobs: int = 1
    sees: Sequence[str] = field(default=())
    """Columns that it cannot do without."""
    load_seconds: float = 0
    stop: Callable[[], None] = lambda: None
    """Ends the attempts that are under way."""


def check_seen(columns: Sequence[str]) -> None:
    for column in (column for column in columns if column in _WITHHELD):
        raise InputError(f"a system may not see '{column}'", "It would be handed the answer. Show another column.")


def job_of(row: Mapping[str, Any], repeat: int, sees: Sequence[str]) -> Job:
    """Only what is named is shown, since any other column may give the answer away."""
    return {
        **{name: row[name] for name in sees if name in row},
        "id": row["id"],
        "repeat": repeat,
        "input": row.get("input"),
    }


def failed(code: str, message: str) -> Attempt:
    return {"failure": {"code": code, "message": redacted(message)[-1000:]}}


def unpacked(returned: Any) -> Attempt:
    """An object with `output`, and beside it only what may be attached, is an envelope. All else is an output."""
    value = returned
    if isinstance(returned, str) and '"output"' in returned:
        with suppress(ValueError):
            value = strict_json.in_cell(returned)
    if not (isinstance(value, dict) and "output" in value and set(value) <= {"output", "usage", *ATTACHED}):
        return {"output": returned}
    usage = value["usage"] if isinstance(value.get("usage"), dict) else {}
    used = {name: usage[name] for name in USED if type(usage.get(name)) in (int, float) and usage[name] >= 0}
    return {name: part for name, part in value.items() if name != "usage"} | used


def answered(row: Mapping[str, Any], repeat: int, attempt: Attempt) -> dict[str, Any]:
    """A case with this attempt's output in place of any that it had."""
    record: dict[str, Any] = {
        "repeat": repeat,
        **{key: attempt[key] for key in ("failure", "changed_files") if key in attempt},
    }
    attached: dict[str, Any] = {name: attempt[name] for name in ATTACHED if not is_blank(attempt.get(name))}
    return {**as_posed(row), "output": attempt.get("output"), **attached, ATTEMPT: record}
