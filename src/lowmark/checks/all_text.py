"""What a system wrote beside its output. A check for what must not be said reads this too."""

from lowmark.core.case import Case
from lowmark.core.content import MESSAGES, THINKING, field_text, message_spans


def other_texts(case: Case, *, thinking: bool) -> dict[str, str]:
    """By field. In a transcript, all but the assistant's other turns is blanked, so that offsets are the field's."""
    texts = {THINKING: str(case.metadata[THINKING])} if thinking and THINKING in case.metadata else {}
    if not (conversation := case.messages):
        return texts
    blanked = ["\n"] * len(whole := field_text(MESSAGES, case.metadata[MESSAGES]))
    last = conversation.turns[-1] if conversation.text == case.output and conversation.turns else None
    spans = message_spans(conversation)
    for turn in (turn for turn in case.own_turns if turn != last):
        start = whole.find(text := conversation[turn].text, spans[turn][0])
        blanked[start : start + len(text)] = text
    return texts | {MESSAGES: "".join(blanked)}
