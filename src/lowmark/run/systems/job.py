"""What a system is given, and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lowmark.config.metric_names import USED
from lowmark.core import strict_json
from lowmark.core.case import ANSWER_KEY, ATTACHED, ATTEMPT, OF_THE_SYSTEM, as_posed
from lowmark.core.content import CONTEXTS, MESSAGES
from lowmark.core.conversation import ASSISTANT, USER, written_messages
from lowmark.core.errors import InputError
from lowmark.core.json_paths import cell_at
from lowmark.core.outcome import MALFORMED_OUTPUT
from lowmark.core.secrets import redacted
from lowmark.core.text import is_blank
from lowmark.judging.llm.settings import Judge
from lowmark.run.data.cases import CaseTable
from lowmark.run.data.column_names import implied_mapping

CRASH = "system_crash"
_OF_RETRIEVAL = (CONTEXTS, "retrieved_contexts", "retrieval_context")
_WITHHELD = (*ANSWER_KEY, *OF_THE_SYSTEM)

Job = dict[str, Any]
Attempt = dict[str, Any]
"""An `output` with what is attached to it and any other `columns`, or a `failure`.

Beside that stand its `seconds`, `peak_memory_mb`, tokens and `cost`.
"""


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
    model: Judge | None = None


def check_seen(columns: Sequence[str], answer_key: Sequence[str] = ()) -> None:
    for column in (column for column in columns if column in (*_WITHHELD, *answer_key)):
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
    """An object with `output` or a transcript is an envelope, whose other keys are columns. All else is an output."""
    value = returned
    if isinstance(returned, str) and any(f'"{key}"' in returned for key in ("output", MESSAGES, *_OF_RETRIEVAL)):
        with suppress(ValueError):
            value = strict_json.in_cell(returned)
    if not isinstance(value, dict) or (MESSAGES not in value and written_messages(value, ASSISTANT)):
        return {"output": returned}
    value = under_own_names(value) if not value.keys().isdisjoint(_OF_RETRIEVAL) else value
    if "output" not in value and not written_messages(value.get(MESSAGES), USER):
        return {"output": returned}
    usage = value["usage"] if isinstance(value.get("usage"), dict) else {}
    used = {name: usage[name] for name in USED if type(usage.get(name)) in (int, float) and usage[name] >= 0}
    return attempt_of({name: part for name, part in value.items() if name != "usage"}) | used


def under_own_names(cells: Mapping[str, Any]) -> dict[str, Any]:
    """What a system gave, under another tool's names. It is an answer, so it is taken as being to a question."""
    names = {column: field for field, column in implied_mapping({"question": None, **cells}, ("input",)).items()}
    return {names.get(name, name): cell for name, cell in cells.items()}


def has_retrieved(cases: CaseTable, attempt: Attempt) -> bool:
    return (
        CONTEXTS in attempt or cell_at(attempt.get("columns", {}), cases.layout.mapping.get(CONTEXTS, "")) is not None
    )


def attempt_of(cells: Mapping[str, Any]) -> Attempt:
    """Other columns stand apart, so that one called `seconds` or `failure` is not taken for a measurement."""
    others = {name: cell for name, cell in cells.items() if name not in ("output", *ATTACHED) and not is_blank(cell)}
    return {name: cells[name] for name in ("output", *ATTACHED) if name in cells} | (
        {"columns": others} if others else {}
    )


def answered(
    cases: CaseTable, row: Mapping[str, Any], repeat: int, attempt: Attempt, retrieves: bool
) -> dict[str, Any]:
    """One of the `cases`, with this attempt's output and columns in place of any that it had.

    A system `retrieves` if it gives contexts for any case. Where it gives none, it has found none.
    """
    record: dict[str, Any] = {"repeat": repeat, **{k: attempt[k] for k in ("failure", "changed_files") if k in attempt}}
    layout, given = cases.layout, attempt.get("columns", {})
    own = {field: cell for field, column in layout.mapping.items() if (cell := cell_at(given, column)) is not None}
    own = {name: cell for name, cell in given.items() if name not in layout.mapping.values()} | own
    own = {name: cell for name, cell in own.items() if layout.may_come_from_a_system(name)}
    if columns := sorted(own.keys() - {"output", *ATTACHED}):
        record["columns"] = columns
    own |= {name: attempt[name] for name in ATTACHED if not is_blank(attempt.get(name))}
    own = {CONTEXTS: []} | own if retrieves else own
    try:
        case = cases.content.read({**as_posed(row), **own, "output": attempt.get("output")})
    except ValueError as error:
        case = {**as_posed(row), "output": None}
        record |= failed(MALFORMED_OUTPUT, f"What the system gave is not usable: {error}.")
    return case | {ATTEMPT: record}
