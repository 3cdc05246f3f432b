"""Chat messages in OpenAI's or Anthropic's form, read into typed parts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from lowmark.core import strict_json
from lowmark.core.digest import text_digest
from lowmark.core.errors import excerpt, listed
from lowmark.core.text import as_text

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"
_ROLES = {
    **{role: role for role in (SYSTEM, "developer", USER, ASSISTANT, TOOL)},
    "human": USER,
    "ai": ASSISTANT,
    "model": ASSISTANT,
    "function": TOOL,
}
_CALL_KEYS = ("tool_calls", "toolCalls", "functionCall", "function_call", "tools_called")
ARGUMENT_KEYS = ("arguments", "args", "input", "kwargs", "input_parameters", "parameters")
_TEXT_TYPES = ("text", "input_text", "output_text")
_OF_TEXT = {"type", "text", "annotations", "citations", "cache_control", "logprobs"}
_THINKING_TYPES = ("thinking", "redacted_thinking", "reasoning")
# Some chat templates open the tag themselves, and a reply that was cut short never closes it.
_THINKING = re.compile(
    r"""\s*<(think|thinking)>(.*?)(?:</\1>\s*|\Z)|((?:(?!<think>).)*?)(?:(?<![ `"'])</think>|</think>(?=\n))\s*""",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Thinking:
    text: str


@dataclass(frozen=True, slots=True)
class Image:
    """`url` is a data URL, an address, or a path from the folder of the cases."""

    url: str

    def __str__(self) -> str:
        """What stands for it in text."""
        return f"[image {text_digest(self.url)[:16] if self.url.startswith('data:') else self.url}]"

    def json(self) -> dict[str, Any]:
        return {"type": "image_url", "image_url": {"url": self.url}}


@dataclass(frozen=True, slots=True)
class ToolCall:
    """`arguments` stay text where they are not JSON: that is an invalid call, and the record of it is still whole."""

    name: str
    arguments: Any = field(default_factory=dict)
    id: str = field(default="", compare=False)

    @classmethod
    def read(cls, written: Any) -> Self:
        """From a name, or an object in any provider's form. Raises ValueError."""
        outer = written if isinstance(written, dict) else {"name": written}
        call = outer["function"] if isinstance(outer.get("function"), dict) else outer
        if not isinstance(name := call.get("name"), str) or not name.strip():
            raise ValueError("a tool call has no name")
        arguments: Any = next((call[key] for key in ARGUMENT_KEYS if call.get(key) not in (None, "")), {})
        with suppress(ValueError):
            arguments = strict_json.in_cell(arguments)
        return cls(name, arguments, str(outer.get("call_id") or outer.get("id") or ""))

    def __str__(self) -> str:
        return f"{self.name}({as_text(self.arguments)})"

    def json(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": self.arguments}


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    call_id: str = ""


Part = Text | Thinking | Image | ToolCall | ToolResult
PartType = TypeVar("PartType", bound=Part)


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    parts: tuple[Part, ...]

    def of(self, kind: type[PartType]) -> list[PartType]:
        return [part for part in self.parts if isinstance(part, kind)]

    @property
    def text(self) -> str:
        """Without thinking, calls or their results."""
        return "\n".join(part.text for part in self.of(Text))

    def json(self) -> list[dict[str, Any]]:
        """In OpenAI's form, which has a message for each tool result, and no thinking."""
        results = [{"role": TOOL, "tool_call_id": r.call_id, "content": r.text} for r in self.of(ToolResult)]
        shown = [part for part in self.parts if isinstance(part, Text | Image)]
        parts = [part.json() if isinstance(part, Image) else {"type": "text", "text": part.text} for part in shown]
        own = {"role": USER if self.role == TOOL else self.role, "content": parts if self.of(Image) else self.text}
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_text(call.arguments)}}
            for call in self.of(ToolCall)
        ]
        return results if results and not shown else [*results, own | ({"tool_calls": calls} if calls else {})]


class Conversation(tuple[Message, ...]):
    """Messages in order."""

    __slots__ = ()

    def of(self, kind: type[PartType]) -> list[PartType]:
        return [part for message in self for part in message.of(kind)]

    @property
    def turns(self) -> list[int]:
        """Where the assistant's messages stand."""
        return [index for index, message in enumerate(self) if message.role == ASSISTANT]

    @property
    def text(self) -> str:
        """The last assistant message's, without thinking."""
        return self[turns[-1]].text if (turns := self.turns) else ""

    @property
    def calls(self) -> list[ToolCall]:
        return self.of(ToolCall)

    @property
    def is_unanswered_turns(self) -> bool:
        """Whether it is several turns of the user's, each of which wants an answer."""
        roles = [message.role for message in self]
        return roles.count(USER) > 1 and not {ASSISTANT, TOOL} & set(roles)


def written_messages(value: Any, role: str) -> list[Any] | None:
    """The messages that a value is, as they were written; or None if it is other JSON.

    A provider's whole response is its message, and bare content parts are one message of this `role`.
    """
    if isinstance(value, dict):
        match value:
            case {"choices": [{"message": dict() as message}, *_]} | {"message": {"role": "assistant"} as message}:
                return [{"role": ASSISTANT, **message}]
            case {"object": "response", "output": list() as items}:
                return items
            case {"messages": list() as messages} if len(value) == 1:
                return written_messages(messages, role)
        if _is_message(value):
            return [value]
        return [{"role": role, "content": [value]}] if _is_part(value, role) else None
    if not isinstance(value, list) or not any(isinstance(item, dict) for item in value):
        return None
    if any(map(_is_message, value)):
        return value
    are_texts = all(isinstance(i, dict) and i.get("type") in _TEXT_TYPES and i.keys() <= _OF_TEXT for i in value)
    return [{"role": role, "content": value}] if are_texts or any(_is_part(item, role) for item in value) else None


def read_messages(written: Sequence[Any]) -> Conversation:
    """One message for each that is written. Raises ValueError, which says which is at fault."""
    messages = []
    for number, message in enumerate(written, 1):
        try:
            messages.append(_message(message))
        except ValueError as error:
            raise ValueError(f"in message {number}, {error}") from None
    return Conversation(messages)


def conversation_in(value: Any, role: str = USER) -> Conversation | None:
    """None unless the value is a well-formed one."""
    try:
        return read_messages(written) if (written := written_messages(value, role)) else None
    except ValueError:
        return None


def calls_within(value: Any) -> list[ToolCall]:
    """Those under a key such as `tool_calls`, at the first depth that has any. Raises ValueError."""
    if isinstance(value, dict):
        given = [strict_json.in_cell(value[key]) for key in _CALL_KEYS if value.get(key)]
        return [ToolCall.read(call) for calls in given for call in _each(calls)] or calls_within(list(value.values()))
    return [call for item in value for call in calls_within(item)] if isinstance(value, list) else []


def without_thinking(text: str) -> tuple[str, str]:
    """What a reply says, and the thinking with which it opens."""
    match = _THINKING.match(text) if "think" in text and ("<think" in text or "</think>" in text) else None
    return (text[match.end() :], (match[2] or match[3] or "").strip()) if match else (text, "")


def image_in(part: Any) -> Image | None:
    match part:
        case {"type": "image_url" | "input_image", "image_url": str(url) | {"url": str(url)}}:
            return Image(url)
        case {"type": "image", "source": {"data": str(data)} as source}:
            return Image(f"data:{source.get('media_type', 'image/*')};base64,{data}")
        case {"type": "image", "source": {"url": str(url)}}:
            return Image(url)
        case (
            {"type": "image", "path": str(url)}
            | {"type": "image", "url": str(url)}
            | {"type": "image", "image": str(url)}
        ):
            return Image(url) if len(part) == 2 else None
    return None


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "role" not in value and value.get("type") in ("function_call", "function_call_output"):  # OpenAI's Responses API
        return True
    # LangChain and Ragas call the role a type, and have names for it that other JSON does not use.
    is_role = str(value["role"]).strip().lower() in _ROLES if "role" in value else value.get("type") in ("human", "ai")
    return is_role and any(key in value for key in ("content", "parts", *_CALL_KEYS))


def _is_part(value: Any, role: str) -> bool:
    """Whether it can be nothing but a content part."""
    match value:
        case {"type": "image_url" | "input_image" | "input_audio" | "tool_use" | "tool_result"}:
            return True
        case {"type": "function", "function": {"arguments": _}} | {"type": "thinking", "thinking": _}:
            return True
    # A system that is asked for JSON may well write {"type": "image", "url": ...}.
    return image_in(value) is not None and (role != ASSISTANT or "source" in value)


def _message(written: Any) -> Message:
    if not isinstance(written, dict):
        raise ValueError(f"{excerpt(written)} is not an object with a role and content")
    if "role" not in written and str(written.get("type")) in _ROLES:
        written = {"role": written["type"], **written}
    if "role" not in written and "type" in written:
        return Message(TOOL if str(written["type"]).endswith("_output") else ASSISTANT, tuple(_parts(written, False)))
    if not (role := _ROLES.get(str(written.get("role")).strip().lower())):
        raise ValueError(
            f"the role {excerpt(written.get('role'))} is none of: {listed((SYSTEM, USER, ASSISTANT, TOOL))}"
        )
    if not any(key in written for key in ("content", "refusal", *_CALL_KEYS)):
        raise ValueError("there is no content")
    content = written.get("content")
    if role == TOOL:
        return Message(TOOL, tuple(_result(content, written.get("tool_call_id"))))
    parts: list[Part] = [
        Thinking(t) for key in ("reasoning_content", "reasoning") if isinstance(t := written.get(key), str)
    ]
    for item in (*_each(content), *_each(written.get("refusal"))):
        parts += _parts(item, role == ASSISTANT)
    parts += calls_within({key: value for key, value in written.items() if key != "content"})
    is_results = any(isinstance(part, ToolResult) for part in parts) and not any(isinstance(p, Text) for p in parts)
    return Message(TOOL if is_results and role == USER else role, tuple(parts))


def _parts(item: Any, may_think: bool) -> Iterator[Part]:
    kind = str(item.get("type")) if isinstance(item, dict) else ""
    if isinstance(item, str):
        text, thinking = without_thinking(item) if may_think else (item, "")
        yield from [Thinking(thinking)] * bool(thinking)
        yield Text(text)
    elif not kind:
        raise ValueError(f"the content {excerpt(item)} is neither text nor a part")
    elif kind in (*_TEXT_TYPES, "refusal") and isinstance(text := item.get("text", item.get("refusal")), str):
        yield from _parts(text, may_think)
    elif kind in _THINKING_TYPES:
        yield Thinking(as_text(item.get("thinking") or item.get("text") or item.get("summary") or ""))
    elif image := image_in(item):
        yield image
    elif kind in ("function", "function_call") or kind.endswith("tool_use"):
        yield ToolCall.read(item)
    elif kind == "function_call_output" or kind.endswith("tool_result"):
        yield from _result(item.get("content", item.get("output")), item.get("tool_use_id") or item.get("call_id"))
    else:
        raise ValueError(
            f"a part of the type {excerpt(item.get('type'))} cannot be read as text, an image or a tool call"
        )


def _result(content: Any, call_id: Any) -> Iterator[Part]:
    """A tool may return anything, so what is neither text nor an image is its JSON."""
    items = (
        content if isinstance(content, list) and written_messages(content, TOOL) else [content] * (content is not None)
    )
    texts = (item.get("text", item) if _has_type(item, _TEXT_TYPES) else item for item in items if not image_in(item))
    yield ToolResult("\n".join(map(as_text, texts)), str(call_id or ""))
    yield from filter(None, map(image_in, items))


def _has_type(item: Any, types: Sequence[str]) -> bool:
    return isinstance(item, Mapping) and item.get("type") in types


def _each(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
