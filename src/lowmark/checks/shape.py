"""Checks on an output's form: `length` and `json_schema`."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any, Literal

from pydantic import NonNegativeInt

from lowmark.checks.registry import check
from lowmark.core import strict_json
from lowmark.core.case import Case
from lowmark.core.outcome import MALFORMED_OUTPUT, Finding, Scored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text
from lowmark.core.words import sentences, word_count

_MOST_ERRORS = 10


def _has_limits(min: int | None, max: int | None, **_: Any) -> None:
    if min is None and max is None:
        raise ValueError("give min, max or both")
    if min is not None and max is not None and min > max:
        raise ValueError(f"min ({min}) is above max ({max})")


@check(output=UNIT, measures={"length": None}, validate=_has_limits)
def length(
    case: Case,
    *,
    min: NonNegativeInt | None = None,
    max: NonNegativeInt | None = None,
    unit: Literal["words", "characters", "sentences"] = "words",
) -> Scored:
    """1 if the output's length is within the limits, which count as within."""
    output = as_text(case.output)
    count = word_count(output) if unit == "words" else len(sentences(output) if unit == "sentences" else output)
    findings = []
    if min is not None and count < min:
        findings.append(Finding("too_short", "minor", f"{count} {unit}; at least {min} are required."))
    if max is not None and count > max:
        findings.append(Finding("too_long", "minor", f"{count} {unit}; at most {max} are allowed."))
    return Scored(0 if findings else 1, {"length": count}, findings)


def is_schema(schema: dict[str, Any]) -> None:
    from jsonschema import SchemaError
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012

    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("not a JSON Schema: $schema must be text")
    try:
        validator_of(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message}") from None
    root = DRAFT202012.detect(schema).create_resource(schema)
    _follow_references(root, Registry().resolver_with_root(root))


def _follow_references(resource: Any, resolver: Any) -> None:
    from referencing.exceptions import Unresolvable

    if isinstance(resource.contents, dict) and (target := resource.contents.get("$ref")):
        try:
            resolver.lookup(target)
        except Unresolvable:
            raise ValueError(f"the $ref '{target}' is not within the schema") from None
    for part in resource.subresources():
        _follow_references(part, resolver.in_subresource(part))


@check(output=UNIT, validate=is_schema)
def json_schema(case: Case, *, schema: dict[str, Any]) -> Scored:
    """1 if the output fits the schema. Text that is not JSON at all is a malformed output: a veto, and a score of 0."""
    try:
        value = strict_json.in_cell(case.output)
    except ValueError as error:
        message = f"The output is not JSON: {str(error).removeprefix('it is not JSON: ')}."
        return Scored(0, findings=[Finding(MALFORMED_OUTPUT, "critical", message)])
    errors = islice(validator_of(schema).iter_errors(value), _MOST_ERRORS)
    findings = [Finding("schema_violation", "major", f"{error.json_path}: {error.message[:200]}") for error in errors]
    return Scored(0 if findings else 1, findings=findings)


def validator_of(schema: dict[str, Any]) -> Any:
    from referencing import Registry

    # With an empty registry, a $ref to a URL is an error rather than a download.
    return _dialect(schema.get("$schema", ""))(schema, registry=Registry())


@cache
def _dialect(name: str) -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def multiple_of(validator: Any, step: float, value: Any, _: Any) -> Iterator[ValidationError]:
        """By the digits as written: in binary floating point, 19.99 is no multiple of 0.01."""
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value} is not a multiple of {step}")

    base = validators.validator_for({"$schema": name}, default=Draft202012Validator)
    return validators.extend(base, {"multipleOf": multiple_of})  # type: ignore[no-untyped-call]
