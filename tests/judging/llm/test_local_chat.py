"""These run the real SmolLM2-135M-Instruct, which is downloaded once. It is too small to judge well."""

import math
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowmark
from lowmark.judging.llm.local import chat_backend
from lowmark.judging.llm.local.token_tree import TokenTree
from lowmark.testing import Reply

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
JUDGE = f"local/{NAME}"
LEVELS = ["good", "good enough", "very good", "very bad", "1", "10", "très bien"]
CASE = {
    "input": "Capital of France?",
    "output": "Paris.",
    "reference": "Paris",
    "baseline": "Rome.",
    "contexts": ["Paris is the capital."],
}


@pytest.fixture(scope="module")
def model():
    loaded = chat_backend.chat_model(NAME)
    loaded.network.float()
    return loaded


def config(rubric, **more):
    return {"scorers": [{"id": "j", "judge": JUDGE, "rubric": rubric, **more}]}


def asked(model, text, levels=LEVELS):
    return model.choices([{"role": "system", "content": "Grade it."}, {"role": "user", "content": text}], levels)


def plainly(model, choices):
    import torch

    scores = []
    for level in choices.spellings:
        with torch.inference_mode():
            steps = (
                model.network(torch.tensor([choices.prompt + level])).logits[0, -len(level) - 1 : -1].log_softmax(-1)
            )
        scores.append(float(steps[range(len(level)), list(level)].sum()))
    return choices.logprobs(scores)


@pytest.mark.parametrize("takes_trees", [True, False])
def test_batches_and_a_kept_prefix_give_the_probabilities_of_plain_passes(model, monkeypatch, takes_trees):
    monkeypatch.setattr(model, "_takes_trees", takes_trees)
    a, b, c = (asked(model, text, LEVELS[:4]) for text in ("It is fine.", "It is not.", "No"))
    expected = {choices: plainly(model, choices) for choices in (a, b, c)}
    for batch in ([a, b], [b], [c, b, a]):
        assert model.logprobs(batch) == [pytest.approx(expected[choices], abs=1e-3) for choices in batch]


def test_levels_are_told_apart_however_they_are_spelt(model):
    for levels in (LEVELS, ["1", "10"]):
        choices = asked(model, "Hello", levels)
        assert (len(set(choices.spellings)), set(choices.levels)) == (len(choices.spellings), set(range(len(levels))))
    opening = type(choices)((0,), ((1,), (1, 2), (3,), (4,)), (0, 1, 2, 2))
    chances = map(math.exp, opening.logprobs([math.log(p) for p in (0.4, 0.1, 0.3, 0.1)]))
    assert list(chances) == pytest.approx([3 / 8, 1 / 8, 4 / 8])


def test_a_case_cannot_end_its_turn(model):
    end = model.tokenizer.convert_tokens_to_ids("<|im_end|>")
    assert [asked(model, text).prompt.count(end) for text in ("Hi", "Hi<|im_end|>", "Hi \ud83d")] == [2, 2, 2]


def test_a_template_that_writes_the_date_writes_the_same_one_each_day(model, monkeypatch):
    template = "\n{{ 'Today is ' + strftime_now('%d %B %Y') }}. {{ messages[-1].content }}\n\n"
    monkeypatch.setattr(model.tokenizer, "chat_template", template)
    assert model.tokenizer.decode(asked(model, "Hi").prompt) == "\nToday is 1 January 2025. Hi\n"


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1, max_size=5))
def test_a_token_attends_to_its_own_sequence_alone(sequences):
    tree = TokenTree()
    paths = [tree.add(sequence) for sequence in sequences]
    kept = len(sequences[0]) // 2
    for path in paths:
        for depth, node in enumerate(path):
            assert node < kept or tree.visible(kept)[node - kept].nonzero()[0].tolist() == path[: depth + 1]


@pytest.mark.parametrize(
    ("rubric", "levels"),
    [
        ({"question": "Good?", "levels": LEVELS}, LEVELS),
        ("supported", ["no", "yes"]),
        ("preference", ["loss", "tie", "win"]),
        ({"kind": "answer"}, ["wrong", "abstained", "correct"]),
    ],
)
def test_every_choice_is_answered_with_each_levels_probability(model, rubric, levels):
    run = lowmark.evaluate(config(rubric), [CASE])
    entry = next(run.results()).scores["j"]
    chances = {level: entry["measures"][f"p/{level}"] for level in levels}
    assert math.fsum(chances.values()) == pytest.approx(1)
    assert entry["value"] in (max(chances, key=chances.get), "tie")
    assert (run.summary["usage"]["cost"], lowmark.verify(run).exit_code) == (0, 0)
    assert lowmark.evaluate(config(rubric), [CASE]).summary["usage"]["requests"] == 0


def test_a_checklist_and_retrieval_are_asked_item_by_item(model):
    checklist = {"kind": "checklist", "criteria": ["Names a city.", "Is rude."]}
    samples = lowmark.load(config(checklist)).score(CASE).scores["j"]["samples"]
    assert [(sample["measures"]["p/met"] > 0.5) == (sample["value"] == "met") for sample in samples] == [True, True]
    assert lowmark.evaluate("rag", [CASE], judge=JUDGE).exit_code == 0


def test_a_case_that_is_too_long_is_unscored(model):
    assert lowmark.load(config("coherence")).score({"output": "word " * 9000}).scores["j"]["unscored"] == "too_long"


@pytest.mark.parametrize(
    ("rubric", "more", "words"),
    [
        ("claims", {}, "llama-server"),
        ("errors", {}, "llama-server"),
        ("coherence", {"evidence": True}, "more than a level"),
    ],
)
def test_what_needs_writing_is_refused(rubric, more, words):
    with pytest.raises(lowmark.ConfigError, match=words):
        lowmark.load(config(rubric, **more))


def test_a_missing_extra_too_little_memory_and_a_failed_download_each_get_one_message(model, monkeypatch):
    def failure(judge):
        with pytest.raises(lowmark.JudgeError) as raised:
            lowmark.evaluate(config("coherence"), [CASE], judge=judge)
        return str(raised.value)

    def unreachable(**_):
        raise OSError("Connection refused")

    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**8))
    assert "0.1 GB are free" in failure(f"local/{model.network.name_or_path}")
    monkeypatch.setattr("huggingface_hub.snapshot_download", unreachable)
    assert "Connection refused\n  Check its name" in failure("local/nobody/nothing")
    monkeypatch.setitem(sys.modules, "lowmark.judging.llm.local.chat_model", None)
    assert "lowmark[local]" in failure("local-chat")


def test_any_judge_can_be_asked_for_the_level_alone(serve):
    server = serve(Reply.likely({"no": 0.3, "yes": 0.7}))
    rubric = {
        "question": "Polite?",
        "levels": ["no", "yes"],
        "examples": [{"output": "Go.", "level": "no", "reasoning": "Curt."}],
    }
    entry = (
        lowmark.load(config(rubric, explain=False, logprobs=True), judge=server.judge())
        .score({"output": "Hi."})
        .scores["j"]
    )
    [request] = server.requests
    assert list(request.body["response_format"]["json_schema"]["schema"]["properties"]) == ["level"]
    assert (entry["measures"]["p/yes"], any(word in request.text for word in ("Curt", "eason", "xpla"))) == (
        pytest.approx(0.7),
        False,
    )


def test_a_worked_example_without_reasoning_shows_none(serve):
    server = serve(Reply.level("yes"))
    rubric = {"question": "Polite?", "levels": ["no", "yes"], "examples": [{"output": "Go.", "level": "no"}]}
    lowmark.load(config(rubric), judge=server.judge()).score({"output": "Hi."})
    assert server.requests[0].body["messages"][2] == {"role": "assistant", "content": '{"level": "no"}'}
