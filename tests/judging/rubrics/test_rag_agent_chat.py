"""What a judge is shown of transcripts and passages, and the three configs that are made of that."""

import csv
import json
import re
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

EXAMPLES = Path(__file__).parents[3] / "examples"
RAG = {"input": "Is it 90 days?", "contexts": ["Returns take 30 days.", "Kettles boil."], "output": "It is 30 days."}
[REFUND, *_] = map(json.loads, (EXAMPLES / "agent/cases.jsonl").read_text().splitlines())


def generous(request, useful=(True, True)):
    keys = request.body["response_format"]["json_schema"]["schema"]["properties"]
    if "passage_1" in keys or "statement_1" in keys:
        return Reply.json({key: {"level": "yes" if is_so else "no"} for key, is_so in zip(keys, useful, strict=False)})
    if "claims" in keys:
        claims = [
            {"claim": "c", "quote": "", "reasoning": "", "label": label} for label in ("supported", "unsupported")
        ]
        return Reply.json({"claims": claims})
    return Reply.level(keys["level"]["enum"][-1])


@pytest.fixture
def server(serve):
    return serve(generous)


@pytest.fixture
def asked(server):
    """The requests that one case takes, without their fences' checksums."""

    def asked(rubric, case, **scorer):
        before = len(server.requests)
        lowmark.evaluate(
            {"scorers": [{"id": "j", "rubric": rubric, "judge": server.judge(), **scorer}]}, [case], cache=False
        )
        return [re.sub(r"-[0-9a-f]{16}>", ">", request.text) for request in server.requests[before:]]

    return asked


@pytest.mark.parametrize(
    ("rubric", "words"),
    [
        ("faithfulness", "supported by the retrieved context?"),
        ("supported", "concluded from the retrieved context?"),
        ({"kind": "claims", "omissions": False}, "which is the contexts"),
        ("relevance", "what the input asks for"),
        (
            {"extends": "faithfulness", "question": "Kind, and supported by the input?"},
            "Kind, and supported by the retrieved",
        ),
    ],
)
def test_contexts_are_numbered_and_are_the_source_of_a_question_about_support(asked, rubric, words):
    [text] = asked(rubric, RAG)
    assert words in text
    assert "<passage_2>\nKettles boil.\n</passage_2>" in text
    assert "context" not in asked(rubric, {"input": "a", "output": "b"})[0]


def test_a_prompt_that_names_its_fields_still_shows_the_contexts_unless_they_are_hidden(asked):
    prompts = [{"template": "{{ question }} {{ input }} {{ output }} {{ format }}"}]
    assert "Kettles" in asked("faithfulness", RAG, prompts=prompts)[0]
    assert "Kettles" not in asked("faithfulness", RAG, fields={"contexts": ""})[0]


def test_a_judge_sees_the_calls_their_results_and_what_follows_but_no_thinking(asked):
    messages = [
        *REFUND["messages"][:-1],
        {"role": "assistant", "content": "<think>Secret.</think>Done."},
        {"role": "user", "content": "Thanks!"},
    ]
    for case in ({"messages": messages}, {"input": "Refund it.", "output": messages[1:]}):
        [text] = asked("task-completion", case)
        assert [
            text.count(part) for part in ('refund({"order": 1042})', '{"refunded": 25}', "Done.", "Thanks!", "Secret")
        ] == [1, 1, 1, 1, 0]
    assert '"name": "refund"' in asked("task-completion", {"output": "Done.", "tool_calls": [{"name": "refund"}]})[0]


def test_a_lone_message_is_shown_as_its_text_would_be(asked):
    message = [{"role": "assistant", "content": 'Rest, "now".'}]
    assert asked("coherence", {"input": "?", "output": message}) == asked(
        "coherence", {"input": "?", "output": 'Rest, "now".'}
    )
    pair = {"input": "?", "output": "Walk."}
    assert sorted(asked("preference", pair | {"baseline": message})) == sorted(
        asked("preference", pair | {"baseline": 'Rest, "now".'})
    )


def test_half_a_surrogate_pair_is_judged(asked):
    assert "cut \ufffd" in asked("coherence", {"output": "cut \ud83d"})[0]


def test_each_turn_is_judged_given_those_before_it_and_the_lowest_stands(serve):
    server = serve(
        lambda request: Reply.level("poor" if "Apple" in request.text and "Another" not in request.text else "good")
    )
    run = lowmark.evaluate("chat", EXAMPLES / "chat/cases.jsonl", judge=server.judge())
    fine, faulty = run.results()
    assert (len(server.requests), fine.model_verdict, faulty.model_verdict) == (6, "PASS", "FAIL")
    entry = faulty.scores["turn"]
    assert [(sample["of"], sample["value"]) for sample in entry["samples"]] == [
        ({"turn": 1}, "poor"),
        ({"turn": 2}, "good"),
    ]
    assert entry["findings"][0]["evidence"] == [{"field": "messages", "start": 58, "end": 83}]
    assert lowmark.verify(run).exit_code == 0


@pytest.mark.parametrize(("useful", "precision"), [((True, False), 1), ((False, True), 0.5), ((False, False), 0)])
def test_context_precision_is_average_precision_and_never_sees_the_output(serve, useful, precision):
    server = serve(lambda request: generous(request, useful))
    run = lowmark.evaluate(
        {"scorers": [{"id": "p", "rubric": {"kind": "retrieval"}}]}, [RAG, RAG | {"contexts": []}], judge=server.judge()
    )
    assert [result.scores["p"]["value"] for result in run.results()] == [precision, 0]
    assert [RAG["output"] in request.text for request in server.requests] == [False]


def test_rag_vetoes_an_invented_number_and_drops_what_needs_a_reference(server):
    run = lowmark.evaluate("rag", EXAMPLES / "rag/cases.jsonl", judge=server.judge())
    assert [result.model_verdict for result in run.results()] == ["PASS", "FAIL", "PASS", "PASS"]
    recall = run.metrics["model/scorer/context_recall/mean"]
    assert (recall.value, recall.n, run.exit_code, lowmark.verify(run).exit_code) == (1, 3, 0, 0)
    assert any("<statement_1" in r.text and "It costs $12." in r.text and "$15" not in r.text for r in server.requests)
    bare = lowmark.evaluate("rag", [RAG], judge=server.judge())
    assert (
        bare.metrics["model/verdict/pass"].value,
        bare.metrics["model/score/correctness"].value,
        bare.exit_code,
    ) == (1, None, 0)
    assert lowmark.load("rag", judge=server.judge()).score(RAG).model_verdict == "PASS"


def test_no_judge_excuses_a_wrong_or_forbidden_call(server):
    run = lowmark.evaluate("agent", EXAMPLES / "agent/cases.jsonl", judge=server.judge())
    assert [result.model_verdict for result in run.results()] == ["PASS", "PARTIAL", "FAIL"]
    assert "4 tool calls: find_order 2, refund 1, delete_account 1" in " ".join(run.summary["notes"])
    assert not any("unsubscribe" in request.text for request in server.requests)


def test_a_rater_is_shown_the_transcript(server):
    run = lowmark.evaluate("agent", [REFUND], judge=server.judge())
    lowmark.agree(run, sample=1, out="sheet.csv")
    [row] = csv.DictReader(Path("sheet.csv").read_text("utf-8-sig").splitlines(keepends=True))
    assert ('assistant: → refund({"order": 1042})' in row["messages"], "input" in row) == (True, False)


def test_a_rubric_that_extends_itself_is_refused(write):
    write("rubrics/loop.yaml", "extends: loop")
    write("rubrics/relevance.yaml", "extends: relevance\nquestion: Mine?")
    with pytest.raises(lowmark.ConfigError, match="leads back"):
        lowmark.load({"scorers": [{"id": "j", "judge": "openai", "rubric": "loop"}]})
    rubric = lowmark.load({"scorers": [{"id": "j", "judge": "openai", "rubric": "relevance"}]}).resolved["scorers"][0][
        "rubric"
    ]
    assert (rubric["question"], len(rubric["levels"])) == ("Mine?", 4)


def test_context_recall_is_the_share_of_the_references_sentences_that_were_retrieved(serve):
    judge = serve(lambda request: generous(request, (True, False))).judge()
    config = {"scorers": [{"id": "r", "rubric": {"kind": "retrieval", "measure": "recall"}}]}
    entry = lowmark.load(config, judge=judge).score(RAG | {"reference": "Thirty days. Keep the box."}).scores["r"]
    assert (entry["value"], entry["findings"][0]["evidence"]) == (0.5, [{"field": "reference", "start": 13, "end": 26}])


def test_a_new_system_is_judged_on_its_own_turn_alone(server):
    run = lowmark.evaluate("chat", EXAMPLES / "chat/cases.jsonl", judge=server.judge(), function=lambda _: "Pears.")
    assert [len(result.scores["turn"]["samples"]) for result in run.results()] == [1, 1]


@pytest.mark.parametrize(("quote", "marked"), [("<passage_2-1f3b55>", ["Two."]), ("<passage_3-1f3b55>", [])])
def test_a_passages_tag_is_evidence_of_that_passage(serve, quote, marked):
    judge = serve(Reply.json({"evidence": [quote], "explanation": "So.", "level": "good"})).judge()
    case = {"input": "Which?", "output": "That.", "contexts": ["One.", "Two."]}
    config = {"scorers": [{"id": "j", "judge": judge, "rubric": "faithfulness", "evidence": True}]}
    spans = [finding["evidence"][0] for finding in lowmark.load(config).score(case).scores["j"].get("findings", ())]
    assert ["[1] One.\n\n[2] Two."[span["start"] : span["end"]] for span in spans] == marked
