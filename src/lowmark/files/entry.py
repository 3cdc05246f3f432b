"""What the entries of users' YAML files have in common."""

import ast
import inspect
import re
import textwrap
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, GetJsonSchemaHandler, WithJsonSchema, model_validator

from lowmark.core.errors import choices

_NAME = r"[A-Za-z0-9._-]{1,64}"


class Entry(BaseModel):
    """A mapping in a YAML file. The fields are its keys, and their docstrings go into the JSON Schema."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Adds the docstrings. pydantic's `use_attribute_docstrings` would read them at every start."""
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for base in reversed(cls.__mro__[: cls.__mro__.index(Entry)]):
            for name, text in _field_docstrings(base).items():
                if (field := cls.model_fields.get(name)) and (key := field.alias or name) in properties:
                    properties[key]["description"] = text
        return schema

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        """A key with nothing after it takes its default, which is also how `extends` takes one back."""
        if not isinstance(value, dict):
            return value
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if (unknown := next((key for key in value if key not in known), None)) is not None:
            raise Refusal(f"unknown key '{unknown}'", choices(str(unknown), known), unknown)
        return {key: item for key, item in value.items() if item is not None}


def _field_docstrings(model: type) -> dict[str, str]:
    docstrings = {}
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(model))).body
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                docstrings[name] = inspect.cleandoc(text)
    return docstrings


class Refusal(ValueError):
    """Raised by a validator that can say what to write instead, and perhaps under which key."""

    def __init__(self, cause: str, remedy: str, *under: str | int, code: str = "invalid-config") -> None:
        super().__init__(cause)
        self.remedy, self.under, self.code = remedy, under, code


def _is_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise Refusal(f"'{name[:80]}' is not a valid name", "Use 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-'.")
    return name


Name = Annotated[str, AfterValidator(_is_name), WithJsonSchema({"type": ["string", "number"], "pattern": f"^{_NAME}$"})]
# An editor's YAML reader sees 1 and true where lowmark keeps the spelling.
Spelt = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]


class OrName:
    """Marks a field that a file may also give as a name or a path, which is read in before validation."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, handler(schema)]}
