"""`fields`: a record against the gold, field by field."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal

from pydantic import NonNegativeFloat

from lowmark.checks.artifacts import NO_GOLD, gold_part, in_gold, is_empty, malformed, output_part
from lowmark.checks.graders.counting import MOST_FINDINGS
from lowmark.checks.graders.rungs import ladder_for
from lowmark.checks.graders.values import Rule
from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import excerpt
from lowmark.core.ladder import Ladder
from lowmark.core.outcome import Finding, Measure, Outcome, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text, fold, in_name
from lowmark.files.table import name_in

_EMPTY = "(empty)"


def _has_ids(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) and "id" in item for item in value)


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each field by its path. Items with an id stand under it, so their order does not matter."""
    if _has_ids(value):
        if len({name_in(item["id"]) for item in value}) < len(value):
            raise ValueError("an item's id is listed twice")
        value = {
            name_in(item["id"]): {key: part for key, part in item.items() if key != "id"} or True for item in value
        }
    if isinstance(value, dict) and (value or not path):
        yield from (field for key, part in value.items() for field in _flat(part, f"{path}.{key}" if path else key))
    elif path:
        yield path, value
    elif value != []:
        raise ValueError("it is not an object, or a list of items that each have an id")


@in_gold
def _gold(case: Case, **_: Any) -> dict[str, Any] | None:
    if (part := gold_part(case, "fields")) is None:
        return None
    if not (gold := dict(_flat(part))):
        raise ValueError("there are no fields")
    return gold


def _scored(
    predicted: Mapping[str, Any] | None, gold: Mapping[str, Any], rules: Mapping[str, Rule], extra: str, by: str
) -> Scored:
    """Without any `predicted`, even a field that should be empty is missed."""
    right: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    findings, filled, empties = [], 0, 0
    given = {path: value for path, value in (predicted or {}).items() if not is_empty(value)}
    # A field that should be empty is filled, too, by anything that stands under it.
    under = {path: empty for path in given for empty in gold if path.startswith(f"{empty}.") and is_empty(gold[empty])}
    given |= {empty: given[path] for path, empty in under.items()}
    others = [path for path in given if path not in gold and path not in under and extra == "error"]
    for path in [*gold, *others]:
        wanted, value = gold.get(path), given.get(path)
        rule = next(rule for pattern, rule in rules.items() if fnmatchcase(path, pattern) or pattern == path)
        is_right = predicted is not None and (
            value is None if is_empty(wanted) else value is not None and rule.accepts(value, wanted)
        )
        name = (
            (_EMPTY if is_empty(wanted) else fold(as_text(wanted)))
            if by == "class"
            else path
            if path in gold
            else "(other)"
        )
        right[name], asked[name] = right[name] + is_right, asked[name] + 1
        if is_empty(wanted) and predicted is not None:
            filled, empties = filled + (not is_right), empties + 1
        if not is_right:
            code = "filled_field" if is_empty(wanted) else "missing_field" if value is None else "wrong_field"
            was, should = ("empty" if is_empty(each) else excerpt(as_text(each)) for each in (value, wanted))
            findings.append(Finding(code, "major", f"{path} is {was}, and should be {should}."))
    measures: dict[str, Measure] = {
        f"accuracy/{in_name(name)}": Ratio(right[name], count) for name, count in asked.items()
    }
    measures |= {
        "accuracy": Ratio(right.total(), asked.total()),
        "all_right": float(not findings),
        "spurious": Ratio(filled, empties),
    }
    return Scored(right.total() / asked.total(), measures, findings[:MOST_FINDINGS])


def _missed(case: Case, by: str, **_: Any) -> Mapping[str, Measure] | Unscored:
    return NO_GOLD if (gold := _gold(case)) is None else _scored(None, gold, {"*": Rule()}, "ignore", by).measures


def _ladder(extra: str, **_: Any) -> Ladder:
    def first(record: dict[str, Any], empty: bool, new: Any) -> Any:
        path = next((path for path, value in record.items() if is_empty(value) == empty), None)
        return path and record | {path: new}

    return ladder_for(
        "fields",
        _gold,
        {
            "no_fields": lambda record, _: None if all(map(is_empty, record.values())) else {},
            "field_left_out": lambda record, _: first(record, False, None),
            "field_wrong": lambda record, _: first(record, False, "a wrong value"),
            "all_fields_wrong": lambda record, _: dict.fromkeys(record, "a wrong value"),
            "empty_field_filled": lambda record, _: first(record, True, "a guess"),
            "field_invented": lambda record, _: record | {"invented field": "a guess"} if extra == "error" else None,
        },
    )


@check(
    output=UNIT,
    needs=("output", "gold"),
    measures=dict.fromkeys(("accuracy", "all_right", "spurious", "accuracy/*"), UNIT),
    vet=_gold,
    missed=_missed,
    ladder=_ladder,
)
def fields(
    case: Case,
    *,
    normalise: bool = False,
    tolerance: NonNegativeFloat = 0,
    rules: dict[str, Rule] | None = None,
    extra: Literal["error", "ignore"] = "error",
    by: Literal["field", "class"] = "field",
) -> Outcome:
    """The share of fields that are right. A field takes the first of `rules` whose pattern fits its path."""
    if (gold := _gold(case)) is None:
        return NO_GOLD
    try:
        predicted = dict(_flat(output_part(case, "fields")))
    except ValueError as error:
        return malformed(error, _missed(case, by))
    default = Rule.model_construct(normalise=normalise, tolerance=tolerance)
    own = {
        pattern: default.model_copy(update=rule.model_dump(exclude_unset=True))
        for pattern, rule in (rules or {}).items()
    }
    return _scored(predicted, gold, own | {"*": own.get("*", default)}, extra, by)
