"""Holds a scorer's `with` to its check's signature."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from lowmark.checks.registry import Check
from lowmark.core.errors import choices
from lowmark.files.entry import Refusal
from lowmark.files.records import plain
from lowmark.files.yaml_tree import typed


@dataclass(frozen=True)
class CheckOptions:
    """`values` are what the function is given. `stored` are the same as JSON, without any that repeat a default.

    `complete` are the values with the defaults too, for the functions that the check declares.
    """

    values: dict[str, Any]
    stored: dict[str, Any]
    complete: dict[str, Any]


def bind_options(check: Check, written: dict[str, Any], folders: Sequence[Path]) -> CheckOptions:
    """An option that is annotated as a Path is looked for in `folders`. Raises a Refusal."""
    if inspect.iscoroutinefunction(check.function):
        raise Refusal("a check cannot be async", "Write it with def, and call asyncio.run inside if it must wait.")
    try:
        parameters = list(inspect.signature(check.function).parameters.values())
    except ValueError:  # a function written in C
        parameters = list(inspect.signature(lambda case, **options: None).parameters.values())
    if not parameters or parameters[0].kind in (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.VAR_KEYWORD):
        raise Refusal("this function takes no case", "Define it as function(case), with any options after that.")
    named = {p.name: p for p in parameters[1:] if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    if not any(p.kind is p.VAR_KEYWORD for p in parameters):
        for name in (name for name in written if name not in named):
            raise Refusal(f"the check has no option '{name}'", choices(name, named), name)
    for name in (name for name, p in named.items() if p.default is p.empty and name not in written):
        raise Refusal(f"the check needs the option '{name}'", f"Add with: {{{name}: ...}}.")

    hints = _hints(check)
    values, stored = {}, {}
    for name, value in written.items():
        values[name], as_json = _option(name, value, hints.get(name, Any))
        if name not in named or repr(values[name]) != repr(named[name].default):
            stored[name] = as_json
        if isinstance(path := values[name], Path):
            values[name] = next((folder / path for folder in folders if (folder / path).exists()), path)
    complete = {name: p.default for name, p in named.items()} | values
    try:
        if check.validate:
            check.validate(**complete)
    except Exception as error:
        raise Refusal(f"the check refuses its options: {error}", "Correct them under with.") from None
    return CheckOptions(values, stored, complete)


def _hints(check: Check) -> dict[str, Any]:
    try:
        return get_type_hints(check.function, include_extras=True)
    except (NameError, TypeError):  # such as a type that is imported only for type checkers
        return {}


def _option(name: str, written: Any, hint: Any) -> tuple[Any, Any]:
    """An unquoted 1.10 is a number where the option takes one, and the text "1.10" where it does not."""
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(hint)
    except PydanticUserError:
        adapter = TypeAdapter(Any)
    for spelt in (False, True):
        try:
            value = plain(typed(written, spelt=spelt))
            return adapter.validate_python(value), value
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input", "it")
        except ValueError as error:
            problem = str(error)
    raise Refusal(f"the option '{name}' cannot be used: {problem}", "Correct it; quote text that holds symbols.", name)
