"""The shape of a reply with many labels. One description gives its JSON Schema, its form in words and its reader.

A shape is `str`, `int`, `bool`, an `Ordinal` of labels, a list of one shape, or a dict of shapes.
"""

import json
from contextlib import suppress
from typing import Any

from lowmark.core.errors import excerpt, listed
from lowmark.core.outcome import Unscored
from lowmark.core.scale import Ordinal, number_in
from lowmark.core.text import fold
from lowmark.judging.exchange import EXPLANATION, Reply
from lowmark.judging.parsing.level import objects_of
from lowmark.judging.parsing.loose_json import JsonObject, Unreadable, objects_in

Shape = dict[str, Any]

_TYPES = {str: "string", int: "integer", bool: "boolean"}
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class ParseError(Exception):
    """A reply that cannot be used, for this reason."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.unscored = Unscored(reason, detail)


def schema_of(shape: Any) -> dict[str, Any]:
    if isinstance(shape, dict):
        properties = {_asked_as(key): schema_of(part) for key, part in shape.items()}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    if isinstance(shape, list):
        return {"type": "array", "items": schema_of(shape[0])}
    return {"type": "string", "enum": list(shape.levels)} if isinstance(shape, Ordinal) else {"type": _TYPES[shape]}


def _asked_as(key: str) -> str:
    return EXPLANATION if key == "reasoning" else key


def form_of(shape: Shape) -> str:
    return f"Reply with one JSON object and nothing else: {_sketch(shape)}."


def _sketch(shape: Any) -> str:
    if isinstance(shape, dict):
        return "{" + ", ".join(f'"{_asked_as(key)}": {_sketch(part)}' for key, part in shape.items()) + "}"
    if isinstance(shape, list):
        return f"[{_sketch(shape[0])}, ...]"
    if isinstance(shape, Ordinal):
        return " | ".join(json.dumps(level, ensure_ascii=False) for level in shape.levels)
    return {str: '"..."', int: "<number>", bool: "true | false"}[shape]


def read_shape(reply: Reply, shape: Shape, graded: str = "", part_of: Shape | None = None) -> dict[str, Any]:
    """The reply's one object of this shape. Free text may be left out, and a label may not. Raises ParseError.

    `graded` is the case's text. An object that stands in it does not count, since the reply may only be quoting it.
    """
    if isinstance(parts := objects_of(reply), Unscored):
        raise ParseError(parts.reason, parts.detail)
    answers = [
        _read(candidate.pairs, shape, "the reply") for candidate in parts[0] if _has_a_key(candidate, part_of or shape)
    ]
    if not answers:
        raise ParseError("unreadable_reply", f"the reply gives no {listed(shape)}: {excerpt(reply.content, 200)}")
    # A second answer that is broken would otherwise pass for prose.
    begun = any(f'"{key}":' in parts[1].replace(_sketch(shape), "") for key in shape)
    if begun or any(other != answers[0] for other in answers):
        raise ParseError("ambiguous_reply", f"the reply gives more than one answer: {excerpt(reply.content, 200)}")
    if any(key in graded for key in shape) and answers[0] in _planted(graded, shape):
        raise ParseError("ambiguous_reply", "the reply may only be quoting an answer from the case")
    first: dict[str, Any] = answers[0]
    return first


def _planted(graded: str, shape: Shape) -> list[Any]:
    answers = []
    with suppress(Unreadable):
        for candidate in objects_in(graded)[0]:
            with suppress(ParseError):
                answers.append(_read(candidate.pairs, shape, ""))
    return answers


def _has_a_key(candidate: JsonObject, shape: Shape) -> bool:
    return any(fold(key) in shape for key, _ in candidate.pairs)


def _read(value: Any, shape: Any, name: str) -> Any:
    if shape is str and not isinstance(value, (tuple, list)):
        return value if isinstance(value, str) else ""
    if value is None:
        raise ParseError("incomplete_reply", f"the reply leaves out {name}")
    if isinstance(shape, dict) and isinstance(value, tuple):
        given: dict[str, Any] = {}
        for key, part in value:
            if given.setdefault(fold(key), part) != part:
                raise ParseError("ambiguous_reply", f"the reply gives '{key}' twice")
        return {key: _read(given.get(key, given.get(_asked_as(key))), part, f"'{key}'") for key, part in shape.items()}
    if isinstance(shape, list) and isinstance(value, list):
        return [_read(item, shape[0], name) for item in value]
    if isinstance(shape, Ordinal):
        if (label := shape.read(value)) is None:
            raise ParseError("off_scale", f"the judge answered {excerpt(value)}, not one of: {listed(shape.levels)}")
        return label
    if shape is bool:
        if fold(str(value)) not in _TRUTH:
            raise ParseError("off_scale", f"the judge answered {excerpt(value)} for {name}, not true or false")
        return _TRUTH[fold(str(value))]
    if (
        shape is int
        and isinstance(value, str)
        and (number := number_in(value[:20])) is not None
        and number == int(number)
    ):
        return int(number)
    raise ParseError("unreadable_reply", f"{name} has the wrong form: {excerpt(value)}")
