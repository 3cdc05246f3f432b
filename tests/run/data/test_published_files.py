"""Files as data sets and other tools publish them."""

import json

import pandas
import pytest

import lowmark
from lowmark.testing import Reply

MATCH = {"scorers": [{"id": "s", "uses": "exact_match"}]}
ROWS = [{"id": "a", "output": "x", "reference": "x"}, {"id": "b", "output": "y", "reference": "z"}]
NUMBERS = {"scorers": [{"id": "s", "uses": "numbers_supported"}]}


def values(run):
    return [result.scores["s"]["value"] for result in run.results()]


def cases_of(run):
    return [json.loads(line) for line in (run.path / "cases.jsonl").read_text().splitlines()]


def test_a_dotted_path_is_read_unless_a_column_has_that_name():
    rows = [{"choices": [{"turns": ["x", "y"]}], "info": {"gold": "x", "kind": "k"}}]
    mapping = {"output": "choices.0.turns.0", "reference": "info.gold"}
    run = lowmark.evaluate(MATCH, rows, map=mapping, by="info.kind")
    assert (values(run), list(run.slices["info.kind"]), cases_of(run)[0]["info"]["gold"]) == ([1], ["k"], None)
    assert values(lowmark.evaluate(MATCH, [rows[0] | {"info.gold": "other"}], map=mapping)) == [0]
    with pytest.raises(lowmark.InputError, match=r"no row has the path 'choices\.1'"):
        lowmark.evaluate(MATCH, rows, map=mapping | {"output": "choices.1"})


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_under_one_key_is_the_table(write, indent):
    assert values(
        lowmark.evaluate(MATCH, write("c.json", json.dumps({"version": 1, "data": ROWS}, indent=indent)))
    ) == [1, 0]
    with pytest.raises(lowmark.InputError, match="train, test"):
        lowmark.evaluate(MATCH, write("c.json", json.dumps({"train": ROWS, "test": ROWS}, indent=indent)))
    assert values(lowmark.evaluate(MATCH, write("c.jsonl", [ROWS[0] | {"notes": ROWS}]))) == [1]


def test_parquet(write):
    pandas.DataFrame(ROWS).to_parquet("c.parquet")
    assert values(lowmark.evaluate(MATCH, "c.parquet")) == [1, 0]
    with pytest.raises(lowmark.InputError, match="not a readable Parquet file"):
        lowmark.evaluate(MATCH, write("c.parquet", "id,output"))


@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "retrieved_contexts", "response", "reference"),
        ("question", "contexts", "answer", "ground_truth"),
        ("input", "retrieval_context", "actual_output", "expected_output"),
    ],
)
@pytest.mark.parametrize("file", ["c.jsonl", "c.csv"])
def test_other_tools_columns_are_read(write, names, file):
    cells = ("90 days?", ["It's 30 days.", "Or so."], "30 days.", "A month.")
    row = dict(zip(names, cells, strict=True))
    write(file, [row] if file == "c.jsonl" else pandas.DataFrame([row]).to_csv(index=False))
    [case] = cases_of(lowmark.evaluate(NUMBERS, file))
    assert tuple(case[name] for name in ("input", "contexts", "output", "reference")) == cells


def test_a_column_called_answer_is_not_the_output_by_itself():
    with pytest.raises(lowmark.InputError, match="'output'"):
        lowmark.evaluate(NUMBERS, [{"question": "?", "answer": "4"}])


def test_a_transcript_in_a_spreadsheet_is_read_and_a_broken_one_is_refused_with_its_row(write):
    messages = [{"role": "user", "content": "4?"}, {"role": "assistant", "content": "4."}]
    pandas.DataFrame([{"id": 1, "messages": messages}]).to_csv("c.csv", index=False)
    assert values(lowmark.evaluate(NUMBERS, "c.csv")) == [1]
    for broken in ([*messages, {"role": "assistant"}], "hello"):
        with pytest.raises(lowmark.InputError, match=r"c\.jsonl:2: .*messages"):
            lowmark.evaluate(NUMBERS, write("c.jsonl", [{"messages": messages}, {"messages": broken}]))


def test_batch_output_is_read_as_predictions(write):
    body = {"choices": [{"message": {"role": "assistant", "content": "x"}}]}
    openai = [
        {"id": "batch_req_1", "custom_id": "a", "response": {"status_code": 200, "body": body}, "error": None},
        {"id": "batch_req_2", "custom_id": "b", "response": {"status_code": 500, "body": {}}, "error": None},
    ]
    message = {"role": "assistant", "content": [{"type": "text", "text": "x"}]}
    anthropic = [{"custom_id": "a", "result": {"message": message}}, {"custom_id": "b", "result": {"type": "expired"}}]
    for rows in (openai, anthropic):
        run = lowmark.evaluate(MATCH, ROWS, predictions=write("p.jsonl", rows))
        assert (values(run), run.summary["system_failures"]) == ([1, 0], {"system_crash": 1})


@pytest.mark.parametrize("source", ["function", "predictions", "run"])
def test_further_keys_become_columns_and_cannot_change_the_test(source):
    cases = [{"id": "a", "input": "?", "contexts": ["It is 90."], "reference": "30", "site": "x"}]
    given = {
        "output": "30",
        "contexts": ["It is 30."],
        "steps": 2,
        "seconds": -1,
        "reference": "no",
        "site": "y",
        "human:h": "good",
    }
    options = {"predictions": [{"id": "a", **given}]} if source == "predictions" else {"function": lambda _: given}
    steps = {"id": "n", "uses": "field", "with": {"name": "steps"}, "output": {"bounded": {"min": 0, "max": 9}}}
    config = {"scorers": [*NUMBERS["scorers"], steps]}
    run = lowmark.evaluate(config, cases, by="site", **options)
    run = lowmark.evaluate(config, cases, by="site", predictions=run.path) if source == "run" else run
    [case] = cases_of(run)
    assert (values(run), case["steps"], case["reference"], case["site"], "human:h" in case) == (
        [1],
        2,
        "30",
        "x",
        False,
    )
    assert lowmark.verify(run).exit_code == 0


def test_systems_that_retrieve_and_converse_in_their_own_ways_can_be_compared():
    def transcript(*between):
        return [{"role": "user", "content": "4?"}, *between, {"role": "assistant", "content": "4."}]

    steps = ({"role": "assistant", "tool_calls": [{"name": "look"}]}, {"role": "tool", "content": "4"})
    runs = [
        lowmark.evaluate(NUMBERS, [{"messages": transcript(*between), "contexts": [name, "4"]}], out=name)
        for name, between in (("one", ()), ("two", steps))
    ]
    assert lowmark.compare(*runs).summary["cases"] == 1


def test_a_system_that_gives_a_broken_message_has_failed():
    run = lowmark.evaluate(MATCH, ROWS, function=lambda _: [{"role": "assistant", "content": 4}])
    assert run.summary["system_failures"] == {"malformed_output": 2}


@pytest.mark.parametrize("column", ["turns", "input"])
def test_a_model_is_asked_one_turn_at_a_time(serve, column):
    server = serve(lambda request: f"Answer {len(request.body['messages'])}.")
    run = lowmark.evaluate(NUMBERS, [{column: ["One?", "Three, or 3?"]}], model=server.judge())
    assert [[m["content"] for m in r.body["messages"]] for r in server.requests] == [
        ["One?"],
        ["One?", "Answer 1.", "Three, or 3?"],
    ]
    [case] = cases_of(run)
    assert (case["output"], len(case["messages"]), run.metrics["system/input_tokens"].value) == ("Answer 3.", 4, 200)


def test_stored_answers_are_set_between_their_turns():
    cases, answers = (
        [{"question_id": 81, "turns": ["1?", "2?"]}],
        [{"question_id": 81, "choices": [{"turns": ["1.", "2."]}]}],
    )
    run = lowmark.evaluate(NUMBERS, cases, predictions=answers, map={"id": "question_id", "output": "choices.0.turns"})
    assert [message["content"] for message in cases_of(run)[0]["messages"]] == ["1?", "1.", "2?", "2."]


def test_a_models_tool_call_is_its_output(serve):
    message = {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "type": "function", "function": {"name": "refund", "arguments": "{}"}}],
    }
    server = serve(
        Reply(body={"id": "1", "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})
    )
    cases = [
        {
            "messages": [{"role": "user", "content": "Refund."}, {"role": "assistant", "content": "No."}],
            "expected_calls": ["refund"],
        }
    ]
    run = lowmark.evaluate({"scorers": [{"id": "s", "uses": "tool_calls"}]}, cases, model=server.judge())
    assert (values(run), server.requests[0].body["messages"]) == ([1], cases[0]["messages"][:1])


def test_a_system_that_retrieves_is_never_held_to_the_cases_stale_contexts():
    cases = [{"id": name, "input": "?", "contexts": ["It is 45."]} for name in "ab"]
    predictions = [{"id": "a", "output": "45", "contexts": ["45"]}, {"id": "b", "output": "45"}]
    assert values(lowmark.evaluate(NUMBERS, cases, predictions=predictions)) == [1, 0]
    assert values(lowmark.evaluate(NUMBERS, cases, function=lambda _: {"output": "45", "contexts": None})) == [0, 0]
    assert values(lowmark.evaluate(NUMBERS, cases, function=lambda _: "45")) == [1, 1]


@pytest.mark.parametrize(
    "scorer",
    [{"uses": "exact_match", "fields": {"reference": "truth"}}, {"uses": "contains", "with": {"text": "{{ truth }}"}}],
)
def test_a_system_neither_sees_nor_sets_a_scorers_own_gold(scorer):
    config, cases = {"scorers": [{"id": "s", **scorer}]}, [{"input": "?", "truth": "y"}]
    assert values(lowmark.evaluate(config, cases, function=lambda _: {"output": "x", "truth": "x"})) == [0]
    with pytest.raises(lowmark.InputError, match="may not see 'truth'"):
        lowmark.evaluate(config, cases, function=str, show="truth")


def test_a_system_is_given_neither_nested_expected_calls_nor_an_earlier_agents_work():
    jobs, asked = [], {"role": "user", "content": "Refund."}
    work = [
        {"role": "assistant", "tool_calls": [{"name": "refund"}]},
        {"role": "tool", "content": "ok"},
        {"role": "assistant", "content": "Done."},
    ]
    cases = [{"messages": [asked, *work], "info": {"task": {"actions": ["refund"], "user": "ada"}}}]
    config = {"scorers": [{"id": "s", "uses": "tool_calls"}], "fields": {"expected_calls": "info.task.actions"}}
    lowmark.evaluate(config, cases, function=jobs.append, show="info")
    lowmark.evaluate(config, cases, function=jobs.append, map={"input": "info.task"})
    assert (jobs[0]["input"], "ada" in json.dumps(jobs[1]), "refund" in json.dumps(jobs)) == ("Refund.", True, False)


def test_answers_that_do_not_match_their_turns_are_refused():
    with pytest.raises(lowmark.InputError, match="2 turns, and its output has 1"):
        lowmark.evaluate(NUMBERS, [{"turns": ["1?", "2?"], "output": ["1."]}])
