"""Reads JSON artifacts: a system's, whose faults are a veto, and the gold, whose faults refuse the run."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from lowmark.core import strict_json
from lowmark.core.case import Case
from lowmark.core.outcome import MALFORMED_OUTPUT, NOT_APPLICABLE, Finding, Measure, Scored, Unscored
from lowmark.files.table import name_in

T = TypeVar("T")

PARTS = (
    "spans",
    "relations",
    "ranking",
    "fields",
    "defects",
    "checkpoints",
    "paired",
    "planted",
    "identifiers",
    "artifact",
)
"""The keys under which one case's gold serves several checks."""
NO_GOLD = Unscored(NOT_APPLICABLE, "the case's gold has no part for this check")


def _whole(offset: Any) -> Any:
    return int(offset) if isinstance(offset, float) and offset.is_integer() else offset


Offset = Annotated[int, Field(strict=True), BeforeValidator(_whole)]
ArtifactLabel = Annotated[str, AfterValidator(name_in), Field(min_length=1)]


class Part(BaseModel):
    """An entry of an artifact. Keys that it does not know are a system's own notes, and are passed over."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def validated(value: Any, shape: type[T]) -> T:
    """Raises ValueError, which names the entry and never quotes it."""
    try:
        parsed: T = _adapter(shape).validate_python(value)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        path = " ".join(
            f"entry {key + 1}" if isinstance(key, int) else key for key in first["loc"] if "[" not in str(key)
        )
        raise ValueError(f"{path}: {first['msg'].removeprefix('Value error, ')}".lstrip(": ")) from None
    return parsed


def output_part(case: Case, name: str) -> Any:
    """The whole output, or its key of this name."""
    value = strict_json.in_cell(case.output)
    return value[name] if isinstance(value, dict) and name in value else value


def gold_part(case: Case, name: str) -> Any:
    """The whole gold, or its key of this name, or None if its keys are all other checks'."""
    value = strict_json.in_cell(case.gold)
    if isinstance(value, dict) and (name in value or (value and set(value) <= set(PARTS))):
        return value.get(name)
    return value


def in_gold(read: Callable[..., T]) -> Callable[..., T]:
    """Says in a fault that it is the gold's."""

    def reading(*given: Any, **options: Any) -> T:
        try:
            return read(*given, **options)
        except ValueError as error:
            raise ValueError(f"in its gold, {error}") from None

    return reading


def malformed(error: ValueError, missed: Mapping[str, Measure] | Unscored) -> Scored:
    finding = Finding(MALFORMED_OUTPUT, "critical", f"The output cannot be graded: {error}.")
    return Scored(0, {} if isinstance(missed, Unscored) else missed, [finding])


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is no list or object, with the nearest key above it."""
    if isinstance(value, dict):
        yield from (leaf for name, part in value.items() for leaf in leaves(part, name))
    elif isinstance(value, list):
        yield from (leaf for part in value for leaf in leaves(part, key))
    elif value is not None:
        yield key, value


def is_empty(value: Any) -> bool:
    return value is None or value == [] or value == {} or (isinstance(value, str) and not value.strip())
