import asyncio
import json
import os
import selectors
from contextlib import suppress
from pathlib import Path

import pytest

import lowmark
from lowmark.judging.llm.rate_limit import RateLimiter
from lowmark.judging.llm.settings import Judge
from lowmark.testing import Reply

OUTPUTS = [f"Answer {number}." for number in range(20)]
PRICED = {"input_cost_per_token": 1e-5, "output_cost_per_token": 1e-4}
EACH = 100 * 1e-5 + 20 * 1e-4


def config(judge):
    return {
        "scorers": [
            {"id": "j", "judge": judge, "rubric": {"question": "Is it good?", "levels": ["poor", "fair", "good"]}}
        ]
    }


def test_max_calls_stops_cleanly_and_each_rerun_goes_on(serve, judged):
    server = serve(Reply.level("good", delay=0.02))
    for spent in (8, 16):
        with pytest.raises(lowmark.BudgetError, match="--max-calls 8, after 8 requests"):
            judged(server.judge(), OUTPUTS, max_calls=8, out="run")
        assert len(server.requests) == spent
        with pytest.raises(lowmark.InputError, match="did not finish"):
            lowmark.open_run("run")
    assert (judged(server.judge(), OUTPUTS, max_calls=4, out="run").said, len(server.requests)) == (["good"] * 20, 20)


def test_max_cost_is_never_passed_however_many_are_in_flight(serve, judged):
    server = serve(Reply.level("good"))
    judge = server.judge(params=PRICED | {"max_tokens": 20}, concurrency=64)
    with pytest.raises(lowmark.BudgetError, match="--max-cost"):
        judged(judge, OUTPUTS, max_cost=10.5 * EACH)
    assert 8 <= len(server.requests) <= 10
    assert (judged(judge, OUTPUTS, max_cost=1).exit_code, len(server.requests)) == (0, 20)


def test_one_budget_covers_the_system_and_the_judge(serve, judged):
    server = serve(lambda request: Reply.level("good", str(request.number)))
    cases = [{"input": text} for text in OUTPUTS[:5]]
    with pytest.raises(lowmark.BudgetError):
        judged(server.judge(), cases, model=server.judge(), max_calls=7, out="run")
    judged(server.judge(), cases, model=server.judge(), max_calls=7, out="run")
    assert len(server.requests) == 10


def test_max_cost_is_refused_where_the_price_is_unknown(serve, judged):
    server = serve(Reply.level("good"))
    with pytest.raises(lowmark.InputError, match="price of openai/scripted is unknown"):
        judged(server.judge(), max_cost=5)
    assert server.requests == []
    assert judged(server.judge(model="openai/gpt-4o-mini"), max_cost=5).said == ["good"]


def test_offline_uses_the_cache_alone(serve, judged):
    server = serve(Reply.level("good"))
    judged(server.judge(), OUTPUTS[:1])
    run = judged(server.judge(), OUTPUTS[:2], offline=True)
    assert (run.said, run.exit_code, len(server.requests)) == (["good", "not_cached"], 3, 1)
    assert lowmark.verify(run).differences == []


def test_a_dry_run_foretells_the_run(serve, write, cli):
    server = serve(Reply.level("good"))
    write("e.yaml", config(server.judge(params=PRICED)))
    write("c.jsonl", [{"output": text} for text in [*OUTPUTS[:6], OUTPUTS[5]]])
    cli("run", "e.yaml", "c.jsonl", "--limit", 2, "--out", "first")
    plan = json.loads(cli("run", "e.yaml", "c.jsonl", "--dry-run", "--json").stdout)
    assert (plan["calls"], plan["cached"], plan["output_tokens"], len(server.requests)) == (4, 2, 80, 2)
    assert plan["cost"] == pytest.approx(plan["input_tokens"] * 1e-5 + 80 * 1e-4)
    assert ("Answer 2." in cli("run", "e.yaml", "c.jsonl", "--dry-run").output, Path("runs").exists()) == (True, False)
    cli("run", "e.yaml", "c.jsonl")
    assert (plan["prompt"] in [request.body["messages"] for request in server.requests], len(server.requests)) == (
        True,
        6,
    )


@pytest.mark.parametrize("name", ["summaries", "pairs", "claims", "healthbench", "qa-judged", "radiology-judged"])
def test_the_fixed_part_of_every_prompt_comes_first(serve, name):
    def asked(text):
        fields = {"input": text, "output": f"{text}!", "baseline": "b", "reference": text, "criteria": [text]}
        case = (
            {"prompt_id": "1", "prompt": text, "rubrics": [text], "output": text} if name == "healthbench" else fields
        )
        return lowmark.dry_run(name, [case], judge=serve("").judge())["prompt"]

    first, second = asked("One"), asked("Two")
    assert (first[:-1] == second[:-1], len(first[0]["content"]) > 300, first[-1] != second[-1]) == (True, True, True)


def test_the_cache_is_shown_and_cleared_even_when_damaged(serve, judged, cli, write):
    server = serve(Reply.level("good"))
    judged(server.judge(model="openai/gpt-4o-mini"), OUTPUTS[:3])
    shown = json.loads(cli("cache", "--json").stdout)
    assert (shown["replies"], shown["cost"] > 0, shown["folder"]) == (3, True, os.environ["LOWMARK_CACHE"])
    write("cache/notes.txt", "Not the cache's.")
    write("cache/replies-1/cache.db", b"damaged" * 1000)
    assert [cli(*words).exit_code for words in (["cache"], ["cache", "clear"])] == [2, 0]
    assert ("0 replies" in cli("cache").output, Path("cache/notes.txt").exists()) == (True, True)


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock moves only by waiting, and waiting takes no time."""

    def __init__(self):
        self.now, selector = 1000.5, selectors.DefaultSelector()
        selector.select = self._skip
        super().__init__(selector)

    def _skip(self, seconds):
        self.now += seconds + 1e-9
        return []

    def time(self):
        return self.now


def without_waiting(work):
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(work)


def paced(count, answer, retry_after=None, **limits):
    """The rate at which requests are accepted, and the share refused."""

    async def send():
        throttle, times = RateLimiter(Judge(model="openai/x", **limits)), []
        for _ in range(count):
            sent = await throttle.admit(100)
            await asyncio.sleep(0.001)
            if not answer(sent.at, len(times)):
                throttle.refused(sent, retry_after)
            throttle.ended(sent, None if sent.refused else 500)
            times.append((sent.at, sent.refused))
        return times

    times = without_waiting(send())
    accepted = sum(not refused for _, refused in times)
    return accepted / (times[-1][0] - times[0][0]), 1 - accepted / count


@pytest.mark.parametrize(("limits", "rate"), [({"requests_per_minute": 120}, 2), ({"tokens_per_minute": 30_000}, 1)])
def test_a_stated_limit_is_kept(limits, rate):
    assert paced(500, lambda *_: True, **limits)[0] == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("retry_after", [None, 1])
@pytest.mark.parametrize("limit", [10, 20, 200])
def test_a_limit_is_learnt_from_429s(limit, retry_after):
    seconds = {}

    def answer(at, _):
        seconds[int(at)] = seconds.get(int(at), 0) + 1
        return seconds[int(at)] <= limit

    rate, refused = paced(200 * limit, answer, retry_after)
    assert (rate > 0.9 * limit, refused < 0.1) == (True, True)


def test_429s_that_no_pace_avoids_do_not_slow_a_run_without_end():
    assert paced(5000, lambda _, number: number % 7)[0] > 3


@pytest.mark.parametrize(
    ("seconds", "concurrency", "starts"), [(1, 64, 64), (30, 64, 64), (0.05, 64, 1), (0.5, 64, 1), (1, 1000, 1)]
)
def test_requests_start_apart_only_where_replies_leave_time_for_it(seconds, concurrency, starts):

    async def send():
        throttle = RateLimiter(Judge(model="openai/x", concurrency=concurrency))
        first = await throttle.admit(0)
        await asyncio.sleep(seconds)
        throttle.ended(first)
        return [(await throttle.admit(0)).at for _ in range(concurrency)]

    times = without_waiting(send())
    assert len({round(time, 4) for time in times}) == starts
    assert times[-1] - times[0] < min(seconds, 1)


@pytest.mark.parametrize("bad", [Reply(content="Hm."), Reply.error(400, "Too long.", "context_length_exceeded")])
def test_answers_that_are_never_usable_do_not_take_every_budget(serve, judged, bad):
    server = serve(lambda request: bad if "Answer 1" in request.text else Reply.level("good"))
    run = None
    for _ in range(11):
        with suppress(lowmark.BudgetError):
            run = run or judged(server.judge(), OUTPUTS, max_calls=3, out="run")
    assert (run.said.count("good"), len(server.requests)) == (9, 9 + 11 * (2 if bad.status == 200 else 1))
    assert (lowmark.verify("run").differences, list(Path("run").glob(".unusable*"))) == ([], [])
    sent = len(server.requests)
    judged(server.judge(), OUTPUTS, out="run")
    assert len(server.requests) - sent == sent - 9


def test_a_budget_that_brought_no_reply_says_so(serve, judged):
    with pytest.raises(lowmark.BudgetError, match="may get no further"):
        judged(serve(Reply.error(500)).judge(), OUTPUTS, max_calls=1)


def test_an_offline_run_uses_its_own_replies_where_the_cache_has_lost_them(serve, judged):
    judge = serve(Reply.level("good")).judge()
    for _ in range(2):
        assert judged(judge, out="run", offline=True).said == ["not_cached"]
    judged(judge, out="run")
    assert judged(judge, out="run", offline=True, cache="empty").said == ["good"]


def test_a_price_of_nothing_is_known(serve, judged):
    judge = serve(Reply.level("good")).judge(params=dict.fromkeys(PRICED, 0))
    assert judged(judge, max_cost=0).summary["usage"]["cost"] == 0


@pytest.mark.parametrize("price", [-0.001, "0,001", "nan"])
def test_what_is_no_price_is_named(serve, judged, price):
    judge = serve(Reply.level("good")).judge(params=PRICED | {"input_cost_per_token": price})
    with pytest.raises(lowmark.InputError, match=f"{price}.*no price"):
        judged(judge, max_cost=1)


@pytest.mark.parametrize("seconds", [0.01, 1, 10])
def test_tokens_that_a_reply_did_not_take_are_given_back(seconds):

    async def send():
        throttle, times, waiting = (
            RateLimiter(Judge(model="openai/x", tokens_per_minute=60_000, concurrency=999)),
            [],
            [],
        )
        for _ in range(2000):
            waiting.append(await throttle.admit(500))
            times.append(waiting[-1].at)
            # A reply is taken in only once the next request has waited.
            while len(waiting) > 1 and waiting[0].at + seconds <= times[-1]:
                throttle.ended(waiting.pop(0), 100)
        return times[500:]

    times = without_waiting(send())
    assert 100 * len(times) / (times[-1] - times[0]) * 60 == pytest.approx(60_000, rel=0.05)


def long_replies(tokens, heeds_max_tokens=True):
    def script(request):
        most = request.body.get("max_tokens", tokens) if heeds_max_tokens else tokens
        spent.append(100 * 1e-6 + min(most, tokens) * 1e-5)
        return Reply.level("good", tokens=(100, min(most, tokens)), finish_reason="length" if most < tokens else "stop")

    spent = []
    return script, spent


@pytest.mark.parametrize(("budget", "heeds"), [(0.01, True), (0.2, True), (0.2, False), (0.7, True), (0.7, False)])
def test_a_budget_is_a_ceiling_without_max_tokens(serve, judged, budget, heeds):
    script, spent = long_replies(8000, heeds)
    judge = serve(script).judge(params={"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5})
    with pytest.raises(lowmark.BudgetError):
        judged(judge, OUTPUTS, max_cost=budget)
    assert budget - 0.1 < sum(spent) <= budget


def test_a_reply_that_the_budget_cut_short_is_asked_again_and_cached_as_any_other(serve, judged):
    server = serve(long_replies(8000)[0])
    judge = server.judge(params={"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5})
    assert (judged(judge, OUTPUTS, max_cost=10).said, len(server.requests)) == (["good"] * 20, 21)
    assert (judged(judge, OUTPUTS).said, len(server.requests)) == (["good"] * 20, 21)


def test_a_reply_that_arrives_broken_is_charged_and_its_cost_is_unknown(serve, judged):
    server = serve(Reply(body=b'{"id": "x", "choices": [{"mess'))
    params = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5, "max_tokens": 8000}
    with pytest.raises(lowmark.BudgetError):
        judged(server.judge(params=params), OUTPUTS[:5], max_cost=0.2)
    assert len(server.requests) == 2
    assert (
        lowmark.evaluate(config(server.judge(params=params, retries=0)), [{"output": "a"}]).summary["usage"]["cost"]
        is None
    )


def test_an_error_status_is_not_charged(serve, judged):
    server = serve([Reply.error(500), Reply.error(503), Reply.error(529), Reply.level("good")])
    params = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5, "max_tokens": 8000}
    assert judged(server.judge(params=params), max_cost=0.1).said == ["good"]
