"""`tool_calls`: the calls that a system made, against those that were expected and those that are forbidden."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lowmark.checks.artifacts import malformed
from lowmark.checks.call_matching import is_call_of
from lowmark.checks.graders.counting import paired_off
from lowmark.checks.registry import check
from lowmark.core.case import EXPECTED_CALLS, FORBIDDEN_CALLS, Case
from lowmark.core.conversation import ARGUMENT_KEYS, ToolCall
from lowmark.core.errors import excerpt
from lowmark.core.outcome import NOT_APPLICABLE, Finding, Measure, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.files.cells import structure_in

_KEYS = {"name", "function", "type", "id", "call_id", "description", "reasoning", "output", *ARGUMENT_KEYS}
_RATES = ("tools", "arguments", "order", "needless")


def _listed_calls(case: Case, column: str) -> list[ToolCall] | None:
    if (written := structure_in(case.get(column))) is None:
        return None
    if isinstance(written, str):
        written = [name.strip() for name in written.replace(";", ",").split(",") if name.strip()]
    try:
        return [_understood(call) for call in (written if isinstance(written, list) else [written])]
    except ValueError as error:
        raise ValueError(f"in its {column}, {error}") from None


def _understood(written: Any) -> ToolCall:
    """A misspelt key would otherwise ask for nothing, and any call would do."""
    for key in (key for key in written if key not in _KEYS and written[key]) if isinstance(written, dict) else ():
        raise ValueError(f"a call has the key {excerpt(key)}; write name and arguments")
    if not re.fullmatch(r"[\w ./:-]+", (call := ToolCall.read(written)).name) or not isinstance(call.arguments, dict):
        raise ValueError(f"{excerpt(written)} is neither a tool's name nor {{name, arguments}}")
    return call


def _vet(case: Case, **_: Any) -> None:
    for column in (EXPECTED_CALLS, FORBIDDEN_CALLS):
        _listed_calls(case, column)


def _notes(filled: Collection[str]) -> list[str]:
    remedy = f"If a column lists them, add --map {EXPECTED_CALLS}=COLUMN."
    return [f"No case has {EXPECTED_CALLS}, so calls are checked only for being forbidden or malformed. {remedy}"] * (
        EXPECTED_CALLS not in filled
    )


def _missed(case: Case, **_: Any) -> Mapping[str, Measure]:
    return {"calls": 0, "tools": Ratio(0, len(_listed_calls(case, EXPECTED_CALLS) or ()))}


@check(
    output=UNIT,
    reads_gold=True,
    measures={"calls": None, **dict.fromkeys(_RATES, UNIT)},
    vet=_vet,
    notes=_notes,
    missed=_missed,
)
def tool_calls(
    case: Case, *, forbidden: Sequence[str] = (), allowed: Sequence[str] = (), ordered: bool = True
) -> Scored:
    """The F1 of the calls against the expected ones, in order. A forbidden call is a veto.

    A call that was not expected counts against it, unless its tool is `allowed`.
    """
    try:
        made = case.tool_calls
    except ValueError as error:
        return malformed(error, _missed(case))
    banned = [*map(ToolCall, forbidden), *(_listed_calls(case, FORBIDDEN_CALLS) or ())]
    findings = [
        Finding("forbidden_call", "critical", f"The system called {excerpt(str(call), 200)}, which is forbidden.")
        for call in made
        if any(is_call_of(call, each) for each in banned)
    ]
    invalid = [call for call in made if not isinstance(call.arguments, dict)]
    faults = [Finding("invalid_arguments", "major", f"The arguments of {c.name} are no JSON object.") for c in invalid]
    measures: dict[str, Measure] = dict.fromkeys(_RATES, Unscored(NOT_APPLICABLE))
    value = 1 - len(invalid) / len(made) if made else 1
    if (expected := _listed_calls(case, EXPECTED_CALLS)) is not None:
        agreement, measures, differences = _against(expected, made, allowed, ordered)
        value, faults = min(value, agreement), faults + differences
    return Scored(0 if findings else value, measures | {"calls": len(made)}, findings + faults)


def _against(
    expected: Sequence[ToolCall], made: Sequence[ToolCall], allowed: Collection[str], ordered: bool
) -> tuple[float, dict[str, Measure], list[Finding]]:
    pairs = paired_off(made, expected, is_call_of)
    in_order = _longest_in_order(expected, made)
    by_name = (Counter(call.name for call in made) & Counter(call.name for call in expected)).total()
    extra = [call for index, call in enumerate(made) if index not in pairs and call.name not in allowed]
    findings = [
        Finding("missing_call", "major", f"The system did not call {excerpt(str(call), 200)}.")
        for index, call in enumerate(expected)
        if index not in pairs.values()
    ]
    findings += [Finding("needless_call", "minor", f"{excerpt(str(call), 200)} was not expected.") for call in extra]
    if ordered and in_order < len(pairs):
        findings.append(Finding("wrong_order", "major", "The expected calls were not made in their order."))
    measures: dict[str, Measure] = {
        "tools": Ratio(by_name, len(expected)),
        "arguments": Ratio(len(pairs), by_name),
        "order": Ratio(in_order, len(pairs)),
        "needless": Ratio(len(extra), len(made)),
    }
    counted = len(expected) + len(pairs) + len(extra)
    return 2 * (in_order if ordered else len(pairs)) / counted if counted else 1, measures, findings


def _longest_in_order(expected: Sequence[ToolCall], made: Sequence[ToolCall]) -> int:
    """The longest common subsequence. A library's needs equality, and an expected call may match several."""
    longest = [0] * (len(expected) + 1)
    for call in made:
        before = longest[:]
        for n, wanted in enumerate(expected, 1):
            longest[n] = before[n - 1] + 1 if is_call_of(call, wanted) else max(before[n], longest[n - 1])
    return longest[-1]
