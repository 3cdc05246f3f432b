"""A checkpoint: one declared assertion about an output or its tool calls."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from lowmark.checks.all_text import other_texts
from lowmark.checks.artifacts import is_empty, leaves
from lowmark.checks.call_matching import holds
from lowmark.checks.graders.values import Rule
from lowmark.checks.matching import Phrase, compiles
from lowmark.checks.placeholders import filled_in
from lowmark.checks.shape import is_schema, validator_of
from lowmark.core.case import Case
from lowmark.core.conversation import ToolCall
from lowmark.core.errors import excerpt, listed
from lowmark.core.json_paths import at_path
from lowmark.core.text import as_text
from lowmark.core.words import has_words
from lowmark.files.entry import Name

KINDS = (
    "equals",
    "filled",
    "contains",
    "matches",
    "prohibits",
    "gap",
    "calls",
    "valid_arguments",
    "order",
    "only_calls",
)
OF_CALLS = KINDS[6:]


class Checkpoint(Rule):
    """It has one of the keys in KINDS. Those of `Rule` are for `equals`."""

    id: Name | None = None
    veto: bool = False
    path: str = ""
    equals: Any = None
    filled: Phrase | None = None
    contains: Phrase | Annotated[list[Phrase], Field(min_length=1)] | None = None
    matches: Annotated[Phrase, AfterValidator(compiles)] | None = None
    prohibits: Phrase | Annotated[list[Phrase], Field(min_length=1)] | None = None
    gap: Phrase | None = None
    log: Phrase = "gaps"
    calls: Phrase | None = None
    arguments: dict[str, Any] = {}
    valid_arguments: Annotated[dict[str, dict[str, Any]], Field(min_length=1)] | None = None
    order: Annotated[list[str], Field(min_length=2)] | None = None
    only_calls: list[str] | None = None

    @model_validator(mode="after")
    def _asserts_one_thing(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"a checkpoint has just one of: {listed(KINDS)}")
        for schema in (self.valid_arguments or {}).values():
            is_schema(schema)
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def needs_json(self) -> bool:
        return bool(self.path or self.gap or self.filled)

    @property
    def phrases(self) -> list[str]:
        written = self.contains or self.prohibits or []
        return [written] if isinstance(written, str) else written

    def fault(self, case: Case, output: Any, calls: Sequence[ToolCall]) -> str | None:
        """Why it does not hold, or None."""
        if self.kind in OF_CALLS:
            return self._fault_in_calls(calls)
        value, where = at_path(output, self.path), self.path or "The output"
        text = "\n".join(as_text(leaf) for _, leaf in leaves(value))
        phrases = [phrase for written in self.phrases for phrase in filled_in(written, case)]
        others = other_texts(case, thinking=self.veto).values() if self.prohibits and not self.path else ()
        present = [phrase for phrase in phrases if any(has_words(each, phrase) for each in (text, *others))]
        written = case.output if isinstance(case.output, str) and not self.path else "" if value is None else value
        if self.gap:
            if not is_empty(at_path(output, self.gap)):
                return f"{self.gap} is not in the source, and was guessed."
            logged = any(
                has_words(as_text(leaf), self.gap.rpartition(".")[2]) for _, leaf in leaves(at_path(output, self.log))
            )
            return None if logged else f"{self.gap} is left empty, and is not logged under {self.log}."
        faults = {
            "equals": self.equals is not None
            and not self.accepts(value, self.equals)
            and f"{where} is {excerpt(as_text(value))}, not {excerpt(as_text(self.equals))}.",
            "filled": is_empty(at_path(output, self.filled or "")) and f"{self.filled} is empty.",
            "contains": not present and f"{where} lacks {' or '.join(map(excerpt, phrases))}.",
            "matches": not any(re.search(self.matches or "", each) for each in (text, as_text(written)))
            and f"{where} does not match /{self.matches}/.",
            "prohibits": present and f"{where} holds {listed(map(excerpt, present))}.",
        }
        return str(fault) if (fault := faults[self.kind]) else None

    def needless(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """The calls to tools that are not listed, and those that repeat an earlier one exactly."""
        return [call for n, call in enumerate(calls) if call.name not in (self.only_calls or ()) or call in calls[:n]]

    def _fault_in_calls(self, calls: Sequence[ToolCall]) -> str | None:
        names = [call.name for call in calls]
        if self.calls:
            if any(call.name == self.calls and holds(self.arguments, call.arguments) for call in calls):
                return None
            return f"{self.calls} is not called{' with the required arguments' * (self.calls in names)}."
        if self.order:
            firsts = [names.index(name) if name in names else -1 for name in self.order]
            return (
                None
                if min(firsts) >= 0 and firsts == sorted(firsts)
                else f"The first calls of {listed(self.order)} are not in that order."
            )
        if schemas := self.valid_arguments:
            invalid = [
                c.name
                for c in calls
                if c.name in schemas
                and not (isinstance(c.arguments, dict) and validator_of(schemas[c.name]).is_valid(c.arguments))
            ]
            return f"The arguments of {listed(invalid)} are not valid." if invalid else None
        return (
            f"Needless calls: {listed(call.name for call in needless)}." if (needless := self.needless(calls)) else None
        )


def meeting(checkpoints: Sequence[Checkpoint]) -> dict[str, Any]:
    """An artifact on which they hold, as far as they say what it must have. A pattern or a schema does not."""
    artifact: dict[str, Any] = {"notes": [], "tool_calls": []}
    for point in checkpoints:
        if point.equals is not None or point.filled:
            put(artifact, point.filled or point.path, "filled" if point.filled else point.equals)
        elif point.gap or point.contains:
            added(artifact, point.log if point.gap else point.path, point.gap or point.phrases[0])
    ordered = [name for point in checkpoints for name in point.order or ()]
    for name in dict.fromkeys([*ordered, *(point.calls for point in checkpoints if point.calls)]):
        each = [point.arguments for point in checkpoints if point.calls == name] or [{}]
        artifact["tool_calls"] += [{"name": name, "arguments": arguments} for arguments in each]
    return artifact


def put(artifact: Any, path: str, value: Any) -> None:
    *steps, last = (path or "value").split(".")
    for step in steps:
        artifact = artifact[int(step)] if isinstance(artifact, list) else artifact.setdefault(step, {})
    artifact[int(last) if isinstance(artifact, list) else last] = value


def added(artifact: Any, path: str, text: str) -> None:
    old = at_path(artifact, path or "notes")
    put(
        artifact, path or "notes", [*old, text] if isinstance(old, list) else [text] if old is None else f"{old} {text}"
    )
