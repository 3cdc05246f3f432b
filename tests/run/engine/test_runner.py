"""A run of a judge from end to end, with the faults that users of other tools have reported."""

import json
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

LEVELS = ["poor", "fair", "good"]
GOOD = Reply.level("good")


def config(judge, levels=LEVELS):
    return {"scorers": [{"id": "j", "judge": judge, "rubric": {"question": "Is it good?", "levels": levels}}]}


def cases(count):
    return [{"output": f"Case {n}."} for n in range(1, count + 1)]


def said(run):
    return [result.scores["j"].get("value") or result.scores["j"]["unscored"] for result in run.results()]


def test_junk_for_every_reply_gives_null_metrics_in_strict_json_and_exit_3(serve, write, cli):
    files = write("e.yaml", config(serve("???").judge())), write("cases.jsonl", cases(3))
    done = cli("run", *files, "--json", "--out", "run")
    assert done.exit_code == 3
    for text in (done.stdout, Path("run/summary.json").read_text()):
        metrics = json.loads(text, parse_constant=pytest.fail)["metrics"]
        for level in LEVELS:
            assert metrics[f"model/scorer/j/share/{level}"]["value"] is None
            assert "unreadable_reply" in metrics[f"model/scorer/j/share/{level}"]["reason"]


def test_the_second_of_five_cases_fails_alone(serve):
    server = serve(lambda request: Reply.error(500) if "Case 2." in request.text else GOOD)
    run = lowmark.evaluate(config(server.judge(retries=0)), cases(5))
    assert said(run) == ["good", "server_error", "good", "good", "good"]
    metric = run.metrics["model/scorer/j/share/good"]
    assert (metric.value, metric.n, metric.excluded) == (1, 4, {"server_error": 1})


def test_one_changed_word_in_a_levels_description_is_a_cache_miss(serve):
    server, counts = serve(GOOD), []
    for word in ("few", "few", "no"):
        lowmark.evaluate(config(server.judge(), {"poor": "It misleads.", "good": f"It has {word} errors."}), cases(1))
        counts.append(len(server.requests))
    assert counts == [1, 1, 2]


@pytest.mark.parametrize("options", [[], ["--workers", 2]], ids=["concurrency", "workers"])
def test_the_same_run_with_other_worker_counts_asks_nothing_and_changes_nothing(serve, write, cli, options):
    server = serve(lambda request: Reply.level(LEVELS[request.number % 3], f"Reply {request.number}."))
    command = ["run", "e.yaml", write("cases.jsonl", cases(12)), "--out"]
    for folder, concurrency, more in (("a", 8, []), ("b", 1, options)):
        write("e.yaml", config(server.judge(concurrency=concurrency)))
        done = cli(*command, folder, *more)
        assert (done.exit_code, len(server.requests)) == (0, 12), done.stderr
    assert Path("a/results.jsonl").read_text() == Path("b/results.jsonl").read_text()
    assert lowmark.open_run("a").summary["metrics"] == lowmark.open_run("b").summary["metrics"]


def test_an_error_in_the_last_sentence_of_a_long_report_is_seen(serve):
    start = "FINDINGS: " + "The visualised bones and soft tissues are unremarkable for age. " * 35
    source, wrong = start + "Large left pneumothorax.", start + "No pneumothorax."
    reports = [{"input": source, "output": output} for output in (source, wrong)]
    assert [bool(result.vetoes) for result in lowmark.evaluate("radiology", reports).results()] == [False, True]
    server = serve(lambda request: Reply.level("poor" if wrong in request.text else "good"))
    assert said(lowmark.evaluate(config(server.judge()), reports)) == ["good", "poor"]


def test_ten_requests_told_to_wait_a_second_lose_no_case(serve):
    server = serve([Reply.error(429, headers={"Retry-After": "1"})] * 10 + [GOOD])
    assert said(lowmark.evaluate(config(server.judge()), cases(16))) == ["good"] * 16
    assert len(server.requests) == 26


def test_a_reasoning_model_is_sent_no_temperature(serve):
    server = serve(GOOD)
    assert said(lowmark.evaluate(config(server.judge(model="openai/gpt-5")), cases(1))) == ["good"]
    assert "temperature" not in server.requests[0].body
