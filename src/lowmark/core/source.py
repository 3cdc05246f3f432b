"""What an output is held to: the retrieved passages where a case has them, and otherwise what the system was given."""

from collections.abc import Sequence

from lowmark.core.case import Case
from lowmark.core.content import CONTEXTS, MESSAGES, images_in
from lowmark.core.conversation import ASSISTANT, Text, ToolResult, conversation_in
from lowmark.core.text import as_text

INPUT = ("input",)


def source_fields(case: Case, named: Sequence[str] = INPUT) -> Sequence[str]:
    """Where only the input is named, a case's contexts take its place."""
    return [CONTEXTS] if tuple(named) == INPUT and CONTEXTS in case.metadata else named


def needs_source(source: Sequence[str] = INPUT, **_: object) -> Sequence[str]:
    return ("output", *source)


def source_texts(case: Case, named: Sequence[str] = INPUT) -> list[str]:
    """Of the `named` fields, or else of the source. What the system said earlier in a transcript supports nothing."""
    texts: list[str] = []
    is_a_chat = MESSAGES in case.metadata or CONTEXTS in case.metadata  # and no dialogue to summarise
    for name in source_fields(case, named):
        value = case.as_statement().input if name == "input" and case.messages else case.get(name)
        if name == CONTEXTS:
            texts += case.contexts or ()
        elif not isinstance(value, str) and (conversation := conversation_in(value)):
            given = (message for message in conversation if message.role != ASSISTANT or not is_a_chat)
            texts += [part.text for message in given for part in message.parts if isinstance(part, Text | ToolResult)]
        elif value is not None:
            texts.append(as_text(value))
    return texts


def vet_source_is_text(case: Case, source: Sequence[str] = INPUT, **_: object) -> None:
    """For a check that would take what an image shows for invented."""
    for name in source_fields(case, source):
        if images_in(case.get(name)):
            raise ValueError(f"its {name} has an image, and this check reads only text")


def vet_input_is_text(case: Case, **_: object) -> None:
    """The same, for a check that reads the input only where there is no reference."""
    if case.reference is None:
        vet_source_is_text(case)
