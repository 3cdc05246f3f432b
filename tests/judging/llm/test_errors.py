import socket
import time
from email.utils import formatdate

import pytest

import lowmark
from lowmark.testing import Reply

GOOD = Reply.level("good")
MANY = [f"case {n}" for n in range(60)]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Reply.error(500), "server_error"),
        (Reply.error(503), "server_error"),
        (Reply(body=b"<html>"), "server_error"),
        (Reply(hang_up=True), "connection_error"),
        (Reply(delay=600), "timeout"),
        (Reply.error(429), "rate_limit"),
    ],
)
def test_a_passing_fault_is_tried_again_a_bounded_number_of_times(serve, judged, fault, reason):
    server = serve(lambda request: fault if "bad" in request.text else GOOD)
    run = judged(server.judge(retries=1, timeout=2 if reason == "timeout" else 60), ["fine", "bad"])
    assert (run.said, len(server.requests), run.exit_code) == (["good", reason], 3, 3)


def test_a_case_is_scored_once_its_fault_passes(serve, judged):
    assert judged(serve([Reply.error(500), Reply(hang_up=True), GOOD]).judge()).said == ["good"]


@pytest.mark.parametrize("as_date", [False, True])
def test_no_request_is_sent_before_retry_after_has_passed(serve, judged, as_date):
    arrived = []

    def script(request):
        arrived.append(time.time())
        wait = formatdate(time.time() + 3, usegmt=True) if as_date else "2"
        return GOOD if request.number else Reply.error(429, headers={"Retry-After": wait})

    assert judged(serve(script).judge(concurrency=1), ["a", "b"]).said == ["good"] * 2
    assert min(arrived[1:]) - arrived[0] >= 2


def test_ten_rate_limits_in_a_row_are_waited_out(serve, judged):
    server = serve([Reply.error(429, headers={"Retry-After": "0.05"})] * 10 + [GOOD])
    assert judged(server.judge()).said == ["good"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Reply.error(400, "This model's maximum context length is 10 tokens"), "too_long"),
        (Reply.error(413), "too_long"),
        (Reply.error(400, "Odd text"), "bad_request"),
        (Reply.error(403, "Flagged by moderation"), "refusal"),
    ],
)
def test_a_fault_of_one_case_is_not_tried_again_and_does_not_stop_the_run(serve, judged, fault, reason):
    server = serve(lambda request: fault if "bad" in request.text else GOOD)
    assert judged(server.judge(concurrency=1), ["a", "bad", "b"]).said == ["good", reason, "good"]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (
            Reply.error(401, "Incorrect API key: sk-house-SECRET"),
            "Put a valid key, with access to this model, in HOUSE_KEY",
        ),
        (Reply.error(403), "HOUSE_KEY"),
        (Reply.error(404, "The model does not exist", "model_not_found"), "Check model"),
        (Reply.error(400, "Invalid model name passed in"), "Check model"),
        (Reply.error(429, "Quota exceeded", "insufficient_quota"), "Add credit"),
        (Reply.error(400, "Your credit balance is too low"), "Add credit"),
        (Reply.error(429, headers={"Retry-After": "86400"}), "wait for the quota"),
        (Reply.error(400, "Unsupported value: 'temperature'"), "entry of params"),
    ],
)
def test_a_fault_that_no_case_survives_stops_the_run_after_one_request(serve, judged, monkeypatch, fault, remedy):
    monkeypatch.setenv("HOUSE_KEY", "sk-house-SECRET")
    server = serve(fault)
    with pytest.raises(lowmark.JudgeError, match=remedy) as stopped:
        judged(server.judge(api_key_env="HOUSE_KEY", params={"temperature": 0}, concurrency=1), MANY)
    assert len(server.requests) == 1
    assert "SECRET" not in str(stopped.value)


def test_a_run_stops_although_an_earlier_case_still_hangs(serve, judged):
    server = serve([Reply(delay=600), Reply.error(401)])
    with pytest.raises(lowmark.JudgeError, match="did not accept the key"):
        judged(server.judge(timeout=600), MANY)


def test_a_dead_endpoint_stops_the_run(judged):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        judge = {"model": "openai/m", "api_base": f"http://127.0.0.1:{held.getsockname()[1]}/v1"}
        with pytest.raises(lowmark.JudgeError, match=r"(?s)cannot be reached.*Start the server"):
            judged(judge, MANY)


def test_a_server_that_fails_every_request_stops_the_run(serve, judged):
    server = serve(Reply.error(500))
    with pytest.raises(lowmark.JudgeError, match="fails every request"):
        judged(server.judge(retries=0, concurrency=1), MANY)
    assert len(server.requests) == 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"api_key_env": "UNSET_KEY"}, "UNSET_KEY is not set"),
        ({"model": "nosuchprovider/m"}, "not a known model"),
        ({"model": "openai/gpt-5", "params": {"temperature": 0}}, "does not accept its params"),
    ],
)
def test_a_judge_that_cannot_work_stops_the_run_before_any_request(serve, judged, settings, message):
    server = serve(GOOD)
    with pytest.raises(lowmark.JudgeError, match=message):
        judged(server.judge(**settings), MANY)
    assert not server.requests


def test_a_key_that_a_server_repeats_is_written_to_no_file(serve, judged, monkeypatch, tmp_path):
    monkeypatch.setenv("HOUSE_KEY", "sk-house-SECRET")
    server = serve([Reply.level("good", "sk-house-SECRET"), Reply.error(500, "sk-house-SECRET")])
    run = judged(server.judge(api_key_env="HOUSE_KEY", retries=0, concurrency=1), ["a", "b"], out="run")
    assert run.said == ["good", "server_error"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]


def test_many_cases_that_are_too_long_do_not_stop_the_run(serve, judged):
    server = serve([Reply.error(400, "maximum context length is 10 tokens")] * 59 + [GOOD])
    assert judged(server.judge(concurrency=1), MANY).said == ["too_long"] * 59 + ["good"]
