"""These run the real google/flan-t5-base, which is downloaded once."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowmark
from lowmark.judging.llm.local.entailment_model import entailment, windows
from lowmark.testing import Reply

SOURCE = "The Eastbrook library will reopen in March after a long renovation. The cafe will not return."
TRUE, FALSE = "The library will reopen in March.", "The library has closed for good."


def judge(source, output, threshold=0.5):
    local = {"model": "local/google/flan-t5-base", "params": {"threshold": threshold}}
    return lowmark.evaluate("summaries", [{"input": source, "output": output}], judge=local)


def entry(run):
    return next(run.results()).scores["supported"]


@pytest.mark.parametrize(
    ("prompt", "p_yes"),
    [
        ("Is the sky blue? Yes or No?", 0.155902),
        ("The shop opens at nine and shuts at five. " * 20 + "Is it open at noon? Yes or No?", 0.226772),
    ],
)
def test_probabilities_equal_those_that_transformers_gave(prompt, p_yes):
    assert entailment("google/flan-t5-base").p_yes(prompt)[0] == pytest.approx(p_yes, abs=1e-4)


def test_the_unsupported_sentence_decides_and_is_the_evidence():
    run = judge(SOURCE, f"{TRUE} {FALSE}")
    found = entry(run)
    assert (found["value"], [sample["value"] for sample in found["samples"]]) == ("no", ["yes", "no"])
    assert found["findings"][0]["evidence"][0]["start"] == len(TRUE) + 1
    assert found["measures"] == found["samples"][1]["measures"]
    assert (run.summary["usage"]["cost"], run.metrics["model/verdict/veto"].value) == (0, 0)


def test_the_declared_threshold_decides_the_level_from_a_cached_probability():
    p_yes = entry(judge(SOURCE, TRUE))["measures"]["p_yes"]
    runs = [judge(SOURCE, TRUE, threshold) for threshold in (p_yes, p_yes + 0.001)]
    assert [(entry(run)["value"], run.summary["usage"]["requests"]) for run in runs] == [("yes", 0), ("no", 0)]


def test_support_at_the_end_of_a_long_input_is_found():
    filler = " ".join(f"On day {n} the weather in the valley was mild and dry." for n in range(50))
    run = judge(f"{filler} {SOURCE}", TRUE)
    reply = json.loads(json.loads((run.path / "replies.jsonl").read_text())["content"])
    assert (entry(run)["value"], reply["windows"], reply["window"][1]) == ("yes", 2, len(filler) + 1 + len(SOURCE))


@pytest.mark.parametrize(
    ("output", "reason"),
    [("图书馆将于三月重新开放", "unsupported_text"), ("and so on " * 200, "too_long")],
    ids=["script", "length"],
)
def test_what_the_model_cannot_read_is_unscored(output, reason):
    assert entry(judge(SOURCE, output))["unscored"] == reason


@given(st.integers(0, 20_000), st.integers(192, 500))
def test_windows_fit_overlap_and_cover_the_input(length, room):
    spans = windows(length, room, 96)
    assert (spans[0][0], spans[-1][1]) == (0, length)
    assert all(end - start <= room for start, end in spans)
    assert all(spans[i][1] - spans[i + 1][0] == 96 for i in range(len(spans) - 1))


def test_a_download_is_announced_and_its_failure_names_no_judge(serve, write, python, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_ENDPOINT", serve(Reply.error(404)).url)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    done = python("-m", "lowmark", "run", "summaries", write("c.jsonl", [{"input": SOURCE, "output": TRUE}]))
    assert done.returncode == 2
    assert done.stderr.startswith("Downloading google/flan-t5-base from huggingface.co (about 1 GB")
    assert "--no-judge" in done.stderr
    assert "Traceback" not in done.stderr
