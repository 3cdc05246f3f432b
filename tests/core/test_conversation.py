import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmark.core.case import case_from_row
from lowmark.core.content import field_text, message_spans, read_content, with_output
from lowmark.core.conversation import ToolCall, read_messages, without_thinking

CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": '{"city": "Bern"}'}}
ASKED = {"role": "user", "content": "Weather?"}
FORMS = {
    "openai": [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "12 degrees"},
        {"role": "assistant", "content": "<think>Hm.</think>Mild."},
    ],
    "anthropic": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "look", "input": {"city": "Bern"}}]},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "12 degrees"}]}
            ],
        },
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Mild."}]},
    ],
    "responses": [
        {"type": "function_call", "call_id": "1", "name": "look", "arguments": '{"city": "Bern"}'},
        {"type": "function_call_output", "call_id": "1", "output": "12 degrees"},
        {
            "type": "message",
            "role": "assistant",
            "reasoning": "Hm.",
            "content": [{"type": "output_text", "text": "Mild."}],
        },
    ],
}


@pytest.mark.parametrize("reply", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("where", ["messages", "output", "output as text", "output with its input"])
def test_every_form_of_a_transcript_reads_the_same(reply, where):
    row = {
        "messages": {"messages": [ASKED, *reply]},
        "output": {"input": "Weather?", "output": reply},
        "output as text": {"input": "Weather?", "output": json.dumps(reply)},
        "output with its input": {"input": [ASKED], "output": [ASKED, *reply]},
    }[where]
    case = case_from_row(read_content({"id": "1", **row}))
    assert (case.output, case.tool_calls, case.get("output_thinking")) == (
        "Mild.",
        [ToolCall("look", {"city": "Bern"})],
        "Hm.",
    )
    assert (
        field_text("messages", case.get("messages"))
        == 'user: Weather?\n\nassistant: → look({"city": "Bern"})\n\ntool: 12 degrees\n\nassistant: Mild.'
    )


@pytest.mark.parametrize(
    "output",
    [
        {"role": "assistant", "content": "Rest."},
        [{"type": "text", "text": "Rest."}],
        {"choices": [{"message": {"content": "Rest."}}]},
        {"object": "response", "output": [{"role": "assistant", "content": "Rest."}]},
    ],
)
def test_one_message_in_any_wrapping_is_its_text(output):
    assert read_content({"output": output})["output"] == "Rest."


@pytest.mark.parametrize(
    "output",
    [
        [{"role": "user", "name": "Ada"}],
        {"role": "admin", "content": "x"},
        [{"type": "text", "text": "a", "box": [1]}],
        {"type": "image", "url": "a.png"},
        ["a"],
        [],
    ],
)
def test_other_json_stays_json(output):
    assert read_content({"output": output}) == {"output": output}


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Hello", "not an object"),
        ({"content": "Hi"}, "role"),
        ({"role": "robot", "content": "Hi"}, "'robot'"),
        ({"role": "assistant"}, "no content"),
        ({"role": "assistant", "content": 4}, "neither text nor a part"),
        ({"role": "user", "content": [{"type": "input_audio"}]}, "'input_audio'"),
        ({"role": "assistant", "tool_calls": [{"function": {"arguments": "{}"}}]}, "no name"),
    ],
)
def test_a_malformed_message_is_named(message, words):
    with pytest.raises(ValueError, match=f"message 2.*{words}"):
        read_content({"messages": [ASKED, message]})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<think>Maybe Basel.</think>Bern", "Bern"),
        (" <thinking>a\nb</thinking>\n\nBern", "Bern"),
        ("Maybe Basel.\n</think>\nBern", "Bern"),
        ("<think>Maybe Basel, or", ""),
        ("Models close with </think> tags.", "Models close with </think> tags."),
        ("Write <think> and </think> around it.", "Write <think> and </think> around it."),
    ],
)
def test_only_leading_thinking_is_set_aside(text, said):
    assert without_thinking(text)[0] == said


def test_calls_in_the_history_are_not_the_systems_and_one_in_the_column_alone_is():
    row = {"id": "1", "input": [ASKED, *FORMS["openai"], ASKED], "output": [{"role": "assistant", "content": "No."}]}
    assert case_from_row(read_content(row)).tool_calls == []
    both = read_content({"id": "1", "messages": FORMS["openai"], "tool_calls": [CALL, {"name": "erase"}]})
    assert [call.name for call in case_from_row(both).tool_calls] == ["look", "erase"]


def test_messages_that_end_with_the_user_are_the_prompt_of_the_output():
    history = [ASKED, {"role": "assistant", "content": "Mild."}, {"role": "user", "content": "And later?"}]
    case = case_from_row(read_content({"id": "1", "messages": history, "output": "Rain."}))
    assert (case.input, case.output, case.reply, len(case.messages)) == (history, "Rain.", "Rain.", 4)


MESSAGES = st.lists(
    st.one_of(
        st.builds(
            lambda role, text: {"role": role, "content": text},
            st.sampled_from(["user", "assistant", "system"]),
            st.text("ab .", min_size=1).filter(str.strip),
        ),
        st.sampled_from([message for form in FORMS.values() for message in form]),
    ),
    min_size=1,
    max_size=6,
)


@given(MESSAGES)
def test_reading_a_row_again_changes_nothing(messages):
    once = read_content({"id": "1", "messages": messages})
    assert read_content(json.loads(json.dumps(once))) == once


@given(MESSAGES)
def test_a_changed_output_is_the_transcripts_last_answer_and_spans_hold_each_message(messages):
    row = read_content({"id": "1", "messages": [*messages, {"role": "assistant", "content": "Old."}]})
    changed = read_content(with_output(row, "New."))
    conversation, text = read_messages(changed["messages"]), field_text("messages", changed["messages"])
    assert (conversation.text, changed.get("tool_calls")) == ("New.", row.get("tool_calls"))
    assert all(
        m.text in text[start:end] for m, (start, end) in zip(conversation, message_spans(conversation), strict=True)
    )
