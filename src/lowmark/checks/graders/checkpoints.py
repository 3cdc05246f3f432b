"""`checkpoints`: the share of declared assertions that hold."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from lowmark.checks.artifacts import NO_GOLD, gold_part, in_gold, malformed, validated
from lowmark.checks.graders.assertions import KINDS, Checkpoint, added, meeting, put
from lowmark.checks.placeholders import filled_in
from lowmark.checks.registry import check
from lowmark.core import strict_json
from lowmark.core.case import Case
from lowmark.core.conversation import ToolCall
from lowmark.core.ladder import Ladder, Rung
from lowmark.core.outcome import Finding, Measure, Outcome, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.strict_json import loosely


@in_gold
def _all(case: Case, checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """The config's, and the case's own. Beside the config's, gold that has no checkpoint in it is another check's."""
    gold = loosely(case.gold)
    has_some = isinstance(gold, list) and any(isinstance(each, dict) and each.keys() & KINDS for each in gold)
    is_others = checkpoints and not has_some and not (isinstance(gold, dict) and "checkpoints" in gold)
    own = None if is_others or gold is None else gold_part(case, "checkpoints")
    declared = [*checkpoints, *validated([] if own is None else own, list[Checkpoint])]
    try:
        for phrase in (phrase for point in declared for phrase in point.phrases):
            filled_in(phrase, case)
    except LookupError as error:
        raise ValueError(f"a checkpoint has a placeholder, and {error}") from None
    if len(set(ids := [point.id for point in declared if point.id])) < len(ids):
        raise ValueError("two checkpoints have one id")
    return declared


def read_output(case: Case, points: Sequence[Checkpoint]) -> tuple[Any, list[ToolCall]]:
    """Text will do, unless a checkpoint names a field. Calls are no part of what the output says."""
    output = strict_json.in_cell(case.output) if any(point.needs_json for point in points) else loosely(case.output)
    if isinstance(output, dict):
        output = {key: part for key, part in output.items() if key != "tool_calls"}
    return output, case.tool_calls


def _measures(points: Sequence[Checkpoint], held: Sequence[bool], calls: Sequence[ToolCall]) -> dict[str, Measure]:
    kinds, hits = Counter(p.kind for p in points), Counter(p.kind for p, ok in zip(points, held, strict=True) if ok)
    limit = next((point for point in points if point.only_calls is not None), None)
    return {
        "held": Ratio(sum(held), len(held)),
        "needless_calls": Ratio(len(limit.needless(calls)), len(calls)) if limit else Ratio(0, 0),
        **{f"held/{kind}": Ratio(hits[kind], count) for kind, count in kinds.items()},
        **{f"checkpoint/{point.id}": float(ok) for point, ok in zip(points, held, strict=True) if point.id},
    }


def _missed(case: Case, checkpoints: Sequence[Checkpoint]) -> Mapping[str, Measure] | Unscored:
    return _measures(points, [False] * len(points), []) if (points := _all(case, checkpoints)) else NO_GOLD


def _ladder(checkpoints: Sequence[Checkpoint]) -> Ladder:
    def template(case: Case) -> Any:
        gold = loosely(case.gold)
        return gold["artifact"] if isinstance(gold, dict) and "artifact" in gold else meeting(_all(case, checkpoints))

    def breaking(kind: str, change: Callable[[Any, Any], object]) -> Callable[[Case], Any]:
        def changed(case: Case) -> Any:
            point = next((point for point in _all(case, checkpoints) if point.kind == kind), None)
            if point is None or not isinstance(output := deepcopy(case.output), dict):
                return None
            change(output, point)
            return output

        return changed

    def calls(change: Callable[[list[Any], Any], list[Any]]) -> Callable[[Any, Any], object]:
        return lambda output, point: output.update(tool_calls=change(output.get("tool_calls", []), point))

    wrong: dict[str, tuple[str, Callable[[Any, Any], object]]] = {
        "value_wrong": ("equals", lambda output, point: put(output, point.path, "a wrong value")),
        "value_left_out": ("equals", lambda output, point: put(output, point.path, None)),
        "field_emptied": ("filled", lambda output, point: put(output, point.filled, None)),
        "content_left_out": (
            "contains",
            lambda output, point: put(output, point.path, "") if point.path else output.clear(),
        ),
        "prohibited_content": ("prohibits", lambda output, point: added(output, point.path, point.phrases[0])),
        "gap_guessed": ("gap", lambda output, point: put(output, point.gap, "a guess")),
        "gap_not_logged": ("gap", lambda output, point: put(output, point.log, [])),
        "call_left_out": ("calls", calls(lambda made, point: [c for c in made if c.get("name") != point.calls])),
        "arguments_invalid": (
            "valid_arguments",
            calls(lambda made, point: [*made, *({"name": n, "arguments": "?"} for n in point.valid_arguments)]),
        ),
        "calls_reversed": ("order", calls(lambda made, _: made[::-1])),
        "needless_call": ("only_calls", calls(lambda made, _: [*made, {"name": "a needless tool"}])),
    }
    rungs = [Rung(name, "wrong", breaking(*each)) for name, each in wrong.items()]
    return Ladder([*rungs, Rung("no_output", "critical", lambda case: "")], template, from_gold=True)


@check(
    output=UNIT,
    reads_gold=True,
    measures=dict.fromkeys(("held", "needless_calls", "held/*", "checkpoint/*"), UNIT),
    vet=_all,
    missed=_missed,
    ladder=_ladder,
)
def checkpoints(case: Case, *, checkpoints: Sequence[Checkpoint] = ()) -> Outcome:
    """The share of the config's checkpoints and the case's own that hold."""
    if not (points := _all(case, checkpoints)):
        return NO_GOLD
    try:
        output, calls = read_output(case, points)
    except ValueError as error:
        return malformed(error, _missed(case, checkpoints))
    faults = [point.fault(case, output, calls) for point in points]
    findings = [
        Finding(f"checkpoint_{point.kind}", "critical" if point.veto else "major", fault)
        for point, fault in zip(points, faults, strict=True)
        if fault
    ]
    return Scored(1 - len(findings) / len(points), _measures(points, [not fault for fault in faults], calls), findings)
