import json
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import lowmark
from lowmark.testing import Reply

CONFIG = {
    "scorers": [{"id": "ok", "uses": "regex", "with": {"pattern": "good"}}],
    "combine": {"dimensions": [{"name": "d", "deterministic": "ok"}]},
}
CASES = [{"id": name, "input": f"question {name}"} for name in "abc"]
SECRETS = {name: f"secret {name}" for name in ("reference", "gold", "baseline", "output", "answer_key")}
RUBRIC = {"question": "Is it sound?", "levels": ["no", "yes"]}


def judged(judge):
    return CONFIG | {"scorers": [*CONFIG["scorers"], {"id": "j", "judge": judge, "rubric": RUBRIC}]}


def outputs(run):
    return [row.get("output") for row in run.rows()]


def vetoes(run):
    return [[veto["code"] for veto in result["vetoes"]] for result in run.results()]


def verified(run):
    return lowmark.verify(run).summary["status"] == "verified"


@pytest.fixture
def program(write):
    """A command that runs these lines with the `job` read."""

    def program(*lines):
        path = write("the system.py", "\n".join(["import json, os, sys", "job = json.load(sys.stdin)", *lines]))
        return shlex.join([sys.executable, "-S", str(path)])

    return program


@pytest.mark.parametrize(("key", "text"), [("id", "output"), ("instance_id", "model_output")])
def test_predictions_are_joined_by_id_and_a_missing_one_never_falls_back_on_the_cases_output(write, key, text):
    path = write("p.jsonl", [{key: "c", text: "good c"}, {key: "a", text: "bad a"}])
    run = lowmark.evaluate(CONFIG, [case | {"output": "good"} for case in CASES], predictions=path)
    assert outputs(run) == ["bad a", None, "good c"]
    assert [result["overall"] for result in run.results()] == [0, 0, 100]
    assert (run.summary["system_failures"], run.exit_code) == ({"missing_prediction": 1}, 0)
    assert run.metrics["system/failure_rate"].value == pytest.approx(1 / 3)
    assert verified(run)


@pytest.mark.parametrize("wrong", ["a", "stranger"])
def test_a_repeated_or_unknown_prediction_is_refused_with_its_file_and_id(cli, write, wrong):
    write("p.jsonl", [{"id": name, "output": "good"} for name in ("a", "b", wrong)])
    done = cli("run", write("c.yaml", CONFIG), write("cases.jsonl", CASES), "--predictions", "p.jsonl", "--out", "r")
    assert (done.exit_code, Path("r/results.jsonl").exists()) == (2, False)
    assert "p.jsonl" in done.stderr
    assert f"'{wrong}'" in done.stderr


def test_predictions_beyond_a_limit_are_noted():
    run = lowmark.evaluate(CONFIG, CASES, predictions=[{"id": name, "output": "good"} for name in "abc"], limit=1)
    assert outputs(run) == ["good"]
    assert any("2" in note and "prediction" in note for note in run.summary["notes"])


def test_predictions_cannot_replace_the_gold():
    rows = [{"id": "a", "output": "wrong", "reference": "wrong"}]
    config = {"scorers": [{"id": "m", "uses": "exact_match"}]}
    run = lowmark.evaluate(config, [{"id": "a", "reference": "right"}], predictions=rows)
    assert run.metrics["scorer/m/mean"].value == 0


def test_a_run_folder_is_scored_again_with_its_repeats_and_crashes():
    first = lowmark.evaluate(CONFIG, CASES[:1], function=lambda job: ["good", "bad"][job["repeat"]], runs=3)
    again = lowmark.evaluate(CONFIG, CASES[:1], predictions=first.path)
    assert (outputs(again), vetoes(again)) == (["good", "bad", None], [[], [], ["system_crash"]])


@pytest.mark.parametrize(
    "options",
    [
        {"function": str, "predictions": [{"id": "a", "output": "good"}]},
        {"runs": 2},
        {"function": str, "runs": 0},
        {"function": str, "show": ["reference"]},
        {"function": str, "show": ["output"]},
        {"function": str, "show": ["no_such_column"]},
        {"function": "no_such_module:f"},
        {"command": "./no-such-program"},
        {"function": str, "cutoff": "last spring"},
    ],
    ids=lambda options: str({name: value for name, value in options.items() if value is not str}),
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(lowmark.InputError):
        lowmark.evaluate(CONFIG, [case | SECRETS for case in CASES], **options)


def test_a_command_sees_only_the_input_and_the_columns_named(program):
    config = CONFIG | {"system_sees": ["exam"], "human_scales": [{"name": "h", "levels": ["no", "yes"]}]}
    case = CASES[0] | SECRETS | {"exam": "CT é", "locale": "pt", "h": "yes"}
    run = lowmark.evaluate(config, [case], command=program("print(json.dumps([job]))"), show=["locale"])
    assert json.loads(outputs(run)[0]) == [CASES[0] | {"repeat": 0, "exam": "CT é", "locale": "pt"}]


@pytest.mark.parametrize("column", ["answer_key", "h"])
def test_a_column_that_is_the_gold_or_a_label_under_another_name_is_never_shown(column):
    config = CONFIG | {"fields": {"reference": "answer_key"}, "human_scales": [{"name": "h", "levels": ["no", "yes"]}]}
    with pytest.raises(lowmark.InputError):
        lowmark.evaluate(config, [CASES[0] | {"answer_key": "x", "h": "yes"}], function=str, show=[column])


def test_a_function_that_changes_its_job_changes_neither_the_case_nor_its_next_repeat():
    def system(job):
        job["input"]["turns"].append("reply")
        return str(len(job["input"]["turns"]))

    run = lowmark.evaluate(CONFIG, [{"input": {"turns": []}}], function=system, runs=2)
    assert outputs(run) == ["1", "1"]
    assert verified(run)


@pytest.mark.parametrize(
    ("options", "seen"),
    [({}, ["PLAIN"]), ({"no_judge": True}, ["PLAIN"]), ({"pass_env": ["HOUSE"]}, ["HOUSE", "PLAIN"])],
)
def test_the_judges_key_and_the_signing_key_are_kept_from_a_command(serve, program, monkeypatch, options, seen):
    for name in ("HOUSE", "PLAIN", "SIGNING"):
        monkeypatch.setenv(name, f"fake-{name}-0123456789abcdef0123456789")
    command = program("print(*sorted(k for k, v in os.environ.items() if v.startswith('fake-')))")
    config = judged(serve(Reply.level("yes")).judge(api_key_env="HOUSE"))
    run = lowmark.evaluate(config, CASES[:1], command=command, key_env="SIGNING", **options)
    assert outputs(run)[0].split() == seen
    assert not [path for path in run.path.iterdir() if b"fake-" in path.read_bytes()]


def test_each_way_that_a_command_fails_is_its_own_veto(program):
    ways = {
        "fine": "print('good\\n')",
        "exits": "print('good'); sys.exit('the weights are missing')",
        "killed": "os.kill(os.getpid(), 9)",
        "blank": "print(' ')",
        "bytes": "sys.stdout.buffer.write(b'good \\xff')",
    }
    cases = [{"id": name, "input": code} for name, code in ways.items()]
    run = lowmark.evaluate(CONFIG, cases, command=program("exec(job['input'])"))
    assert vetoes(run) == [[], ["system_crash"], ["system_crash"], ["missing_output"], ["malformed_output"]]
    assert ([result["overall"] for result in run.results()], outputs(run)[0]) == ([100, 0, 0, 0, 0], "good\n")
    assert run.summary["system_failures"] == {"system_crash": 2, "missing_output": 1, "malformed_output": 1}
    assert "the weights are missing" in (run.path / "results.jsonl").read_text()
    assert verified(run)


def test_a_command_that_hangs_times_out_with_its_children(program):
    command = program("import time", "os.fork()", "time.sleep(600)")
    run = lowmark.evaluate(CONFIG, CASES[:1], command=command, timeout=0.3)
    assert (vetoes(run), run.metrics["score/overall"].value) == ([["system_timeout"]], 0)
    assert verified(run)


def test_a_command_runs_without_a_shell_and_need_not_read_a_long_job():
    run = lowmark.evaluate(CONFIG, [{"input": "x" * 300_000}], command="echo good $HOME > taken")
    assert (outputs(run), Path("taken").exists()) == (["good $HOME > taken"], False)


def test_each_attempt_gets_its_own_copies_of_a_cases_files(program, write):
    write("scan.txt", "good")
    command = program("print(open(job['files'][0]).read())", "open(job['files'][0], 'w').write('spoiled')")
    run = lowmark.evaluate(CONFIG, [CASES[0] | {"files": ["scan.txt"]}], command=command, runs=2)
    assert (outputs(run), Path("scan.txt").read_text()) == (["good", "good"], "good")


def test_a_systems_crash_is_counted_apart_from_a_judges_failure_and_asks_no_judge(serve):
    server = serve(lambda request: "hmm" if "question b" in request.text else Reply.level("yes"))
    run = lowmark.evaluate(
        judged(server.judge(retries=0)), CASES, function=lambda j: {"a": "good", "b": "good"}[j["id"]]
    )
    assert [result["model/verdict"] for result in run.results()] == ["PASS", "UNKNOWN", "FAIL"]
    assert (run.summary["system_failures"], run.exit_code) == ({"system_crash": 1}, 3)
    assert not [request for request in server.requests if "question c" in request.text]
    assert verified(run)


@pytest.mark.parametrize(
    ("line", "veto"),
    [
        ("raise SystemExit(1)", "system_crash"),
        ("return None", "missing_output"),
        ("return {'a': float('nan')}", "malformed_output"),
        ("return object()", "malformed_output"),
    ],
)
def test_a_function_that_exits_or_returns_no_json_fails_that_case_alone(write, line, veto):
    write("system.py", f"def f(job):\n    if job['id'] == 'b':\n        {line}\n    return 'good'\n")
    assert vetoes(lowmark.evaluate(CONFIG, CASES, function="system.py:f")) == [[], [veto], []]


def test_what_an_async_function_prints_stays_out_of_the_json(cli, write):
    write("chatty.py", "async def f(job):\n    print('thinking')\n    return {'answer': 'good'}\n")
    done = cli("run", write("c.yaml", CONFIG), write("cases.jsonl", CASES), "--function", "chatty.py:f", "--json")
    assert json.loads(done.stdout)["metrics"]["verdict/pass"]["value"] == 1


def test_usage_is_unpacked_and_a_total_is_unknown_unless_every_case_reports_it():
    def system(job):
        usage = {"input_tokens": 10, "output_tokens": 3} | ({"cost": 0.5} if job["id"] == "a" else {})
        return {"output": "good", "usage": usage}

    run = lowmark.evaluate(CONFIG, CASES, function=system)
    totals = [run.metrics[f"system/{name}"].value for name in ("input_tokens", "output_tokens", "cost")]
    assert (outputs(run), totals) == (["good"] * 3, [30, 9, None])


def test_the_cold_start_is_kept_out_of_the_latencies(program):
    run = lowmark.evaluate(CONFIG, CASES, command=program("print('good')"), jobs=2, runs=2)
    first, *rest = [json.loads(line)["seconds"] for line in (run.path / "system.jsonl").read_text().splitlines()]
    found = {name.removeprefix("system/"): metric.value for name, metric in run.metrics.items()}
    assert (found["cold_start"], found["latency_p50"]) == pytest.approx((first, np.median(rest)))
    assert found["latency_p50"] <= found["latency_p95"] <= max(rest)
    assert found["peak_memory_mb"] > 0


def test_a_model_gets_the_input_alone_and_is_asked_afresh_for_every_repeat_and_run(serve):
    server = serve(lambda request: Reply(content=f"good {request.number}", tokens=(7, 2)))
    model = server.judge(params={"temperature": 0.5})
    runs = [lowmark.evaluate(CONFIG, [CASES[0] | SECRETS], model=model, runs=2) for _ in range(2)]
    assert len({output for run in runs for output in outputs(run)}) == 4
    for request in server.requests:
        assert request.body["messages"] == [{"role": "user", "content": "question a"}]
        assert (request.body["temperature"], "response_format" in request.body) == (0.5, False)
    assert [runs[0].metrics[f"system/{name}_tokens"].value for name in ("input", "output")] == [14, 4]
    assert verified(runs[0])
    assert len(server.requests) == 4


def test_a_prompt_gives_the_system_and_user_messages(serve, cli, write):
    server = serve("good")
    write("ask.jinja", "Report a {{ exam }}.\n{# user #}\nSource: {{ input }}")
    write("cases.jsonl", [{"input": "a<b {{ 7*7 }}", "exam": "CT"}])
    model = write("model.yaml", server.judge())
    assert cli("run", write("c.yaml", CONFIG), "cases.jsonl", "--model", model, "--prompt", "ask.jinja").exit_code == 0
    assert server.requests[0].body["messages"] == [
        {"role": "system", "content": "Report a CT."},
        {"role": "user", "content": "Source: a<b {{ 7*7 }}"},
    ]


@pytest.mark.parametrize("variable", ["reference", "gold", "output", "inptu"])
def test_a_prompt_that_names_the_gold_or_an_unknown_column_is_refused_before_any_request(serve, write, variable):
    server, prompt = serve("good"), write("ask.jinja", "{{ input }} {{ " + variable + " }}")
    with pytest.raises(lowmark.InputError, match=variable):
        lowmark.evaluate(CONFIG, [CASES[0] | SECRETS], model=server.judge(), prompt=prompt)
    assert not server.requests


def test_a_conversation_is_sent_as_messages_and_no_reply_is_a_crash(serve):
    turns = [
        {"role": "user", "content": "hi"},
        {"role": "assistant", "content": "?"},
        {"role": "user", "content": "go"},
    ]
    server = serve(lambda request: Reply.error(500) if "question" in request.text else "good")
    run = lowmark.evaluate(CONFIG, [{"id": "t", "input": turns}, CASES[0]], model=server.judge(retries=0))
    assert (server.requests[0].body["messages"], vetoes(run)) == (turns, [[], ["system_crash"]])


def test_repeats_give_pass_at_k_and_pass_to_the_k():
    passes = {"a": 3, "b": 1, "c": 0}
    run = lowmark.evaluate(CONFIG, CASES, function=lambda j: "good" if j["repeat"] < passes[j["id"]] else "bad", runs=3)
    assert [(result["id"], result["repeat"]) for result in run.results()] == [(c, r) for r in range(3) for c in "abc"]
    expected = {"pass@1": 4 / 9, "pass@2": 5 / 9, "pass@3": 2 / 3, "pass^2": 1 / 3, "pass^3": 1 / 3, "flaky": 1 / 3}
    assert {name: run.metrics[f"repeats/{name}"].value for name in expected} == pytest.approx(expected)
    assert verified(run)


def test_identical_repeats_do_not_narrow_an_interval():
    cases = [{"input": f"{'good' if n < 20 else 'bad'} {n}"} for n in range(30)]
    run = lowmark.evaluate(CONFIG, cases, function=lambda job: job["input"], runs=5)
    assert run.metrics["verdict/pass"].ci == pytest.approx(proportion_confint(20, 30, method="wilson"), abs=0.02)


def test_a_repeat_that_the_predictions_lack_is_a_missing_prediction():
    rows = [{"id": name, "repeat": repeat, "output": "good"} for name, repeat in [("a", 0), ("a", 1), ("b", 1)]]
    assert vetoes(lowmark.evaluate(CONFIG, CASES[:2], predictions=rows)) == [[], ["missing_prediction"], [], []]


def test_a_killed_run_is_finished_by_the_same_command_without_repeating_what_ended(cli, write):
    write(
        "dies.py",
        """
        import os

        def f(job):
            with open("calls", "a") as calls:
                calls.write(job["id"])
            if job["id"] == "c" and "DIE" in os.environ:
                os._exit(9)
            return "good"
        """,
    )
    arguments = ["run", write("c.yaml", CONFIG), write("cases.jsonl", CASES), "--function", "dies.py:f", "--out", "r"]
    assert subprocess.run(["env", "DIE=1", sys.executable, "-m", "lowmark", *arguments], check=False).returncode == 9
    assert cli("verify", "r").exit_code != 0
    assert cli(*arguments).exit_code == 0
    assert Counter(Path("calls").read_text()) == {"a": 1, "b": 1, "c": 2}
    assert (outputs(lowmark.open_run("r")), verified("r")) == (["good"] * 3, True)


def test_a_stopped_runs_outputs_are_not_passed_off_as_those_of_an_edited_command(program):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lowmark.evaluate(CONFIG, CASES, command=program("print('old')"), out="runs/{run}", progress=stop)
    assert outputs(lowmark.evaluate(CONFIG, CASES, command=program("print('new')"), out="runs/{run}")) == ["new"] * 3


def test_a_finished_run_of_a_system_is_never_replaced(cli, write):
    arguments = ["run", write("c.yaml", CONFIG), write("cases.jsonl", CASES), "--command", "echo good"]
    assert [cli(*arguments, "--out", "r").exit_code for _ in range(2)] == [0, 2]
    assert [cli(*arguments).exit_code for _ in range(2)] == [0, 0]
    assert len(list(Path("runs").glob("*/summary.json"))) == 2


def test_verifying_never_runs_the_system_and_catches_an_edited_timing(program):
    run = lowmark.evaluate(CONFIG, CASES, command=program("open('calls', 'a').write('x')", "print('good')"))
    assert (lowmark.verify(run, allow_code=True).exit_code, Path("calls").read_text()) == (0, "xxx")
    timings = run.path / "system.jsonl"
    rows = [json.loads(line) | {"seconds": 0.0} for line in timings.read_text().splitlines()]
    timings.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert lowmark.verify(run.path).summary["status"] == "differs"


def test_the_detect_and_log_example_runs_three_times_to_a_table(cli):
    cli("init")
    command = f"{sys.executable} examples/review/reviewer.py"
    done = cli("run", "detect-and-log", "examples/review/cases.jsonl", "--command", command, "--runs", 3, "--out", "r")
    metrics = lowmark.open_run("r").metrics
    assert [metrics[f"capability/{name}/pass^3"].value for name in ("range", "duplicates", "hostile-data")] == [
        1,
        0.5,
        1,
    ]
    assert (done.exit_code, "Find repeated records" in done.output, lowmark.verify("r").status) == (0, True, "verified")
