"""What decides a judge's answer decides its cache key, its digest and its validation; and nothing else does."""

import json
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

CASES = [{"id": n, "output": f"{'fine' if n % 2 else 'awful'} {n}"} for n in range(40)]
LABELS = [{"id": n, **dict.fromkeys("abc", "good" if n % 2 else "poor")} for n in range(40)]
PRICES = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}


def fair(request):
    return Reply.level("good" if "fine" in request.text else "poor")


def answered_by(model):
    def script(request):
        message = {"role": "assistant", "content": fair(request).content}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return Reply(body={"id": "1", "object": "chat.completion", "model": model(request), "choices": choices})

    return script


def config(judge, **scorer):
    rubric = {"question": "Good?", "levels": ["poor", "good"]}
    gate = {"metric": "model/validation/j/stands_in", "min": 1}
    return {"scorers": [{"id": "j", "judge": judge, "rubric": rubric, **scorer}], "gates": [gate]}


@pytest.fixture
def validated(serve):
    server = serve(fair)
    lowmark.agree(lowmark.evaluate(config(server.judge()), CASES, out="first"), labels=LABELS, save=True)
    return server


def test_a_new_version_is_asked_again_once(serve):
    server = serve(fair)
    for version, requests in ((None, 2), ("2", 4), ("2", 4), ("3", 6), (None, 6)):
        lowmark.evaluate(config(server.judge(), version=version), CASES[:2])
        assert len(server.requests) == requests


@pytest.mark.parametrize("in_the_environment", [False, True])
def test_another_server_inherits_no_validation_and_is_another_judge(serve, monkeypatch, in_the_environment):
    def run(server, out):
        monkeypatch.setenv("OPENAI_API_KEY", "anything")
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        return lowmark.evaluate(config({"model": "openai/m"} if in_the_environment else server.judge()), CASES, out=out)

    first = serve(fair)
    lowmark.agree(run(first, "first"), labels=LABELS, save=True)
    assert run(first, "again").exit_code == 0
    other = run(serve(fair), "other")
    assert (other.summary["model/validation"]["j"]["status"], other.exit_code) == ("void", 1)
    with pytest.raises(lowmark.InputError, match="the judges differ"):
        lowmark.compare("first", "other")
    assert lowmark.verify("first").status == "verified"


def test_prices_change_neither_the_cache_nor_the_validation(validated):
    priced = lowmark.evaluate(config(validated.judge(params=PRICES)), CASES, max_cost=1)
    assert (len(validated.requests), priced.exit_code) == (40, 0)
    assert priced.manifest["digests"]["config"] == lowmark.open_run("first").manifest["digests"]["config"]


def test_another_model_behind_the_name_voids_the_validation(validated):
    validated.script = answered_by(lambda request: "cheaper")
    run = lowmark.evaluate(config(validated.judge()), CASES, cache=False)
    assert (run.exit_code, "cheaper answers for it now" in run.summary["model/validation"]["j"]["text"]) == (1, True)
    assert any("The judges differ" in note for note in lowmark.compare("first", run).summary["notes"])


def test_each_reply_records_its_model_and_a_mixture_is_told(serve):
    server = serve(answered_by(lambda request: "large" if "fine" in request.text else "small"))
    for _ in ("asked", "cached"):
        run = lowmark.evaluate(config(server.judge()), CASES[:3])
        replies = map(json.loads, (run.path / "replies.jsonl").read_text().splitlines())
        assert [reply["model"] for reply in replies] == ["small", "large", "small"]
        assert "mix models: its judge openai/scripted was answered by small (2), large (1)" in run.summary["notes"][-1]


def test_without_a_cache_nothing_is_read_or_written(serve):
    server = serve(fair)
    evaluator = lowmark.load(config(server.judge()))
    evaluator.score(CASES[0], cache=False)
    assert not Path("cache").exists()
    evaluator.score(CASES[0])
    evaluator.score(CASES[0], cache=False)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("check", "module"),
    [
        ("import limits\ndef short(case): return len(case.output) < limits.MOST", "limits.py"),
        ("from limits import *\ndef short(case): return len(case.output) < MOST", "limits.py"),
        ("def short(case):\n    from limits import MOST\n    return len(case.output) < MOST", "limits.py"),
        ("from rules import MOST\ndef short(case): return len(case.output) < MOST", "rules/limits.py"),
        ("from spaced.limits import MOST\ndef short(case): return len(case.output) < MOST", "spaced/limits.py"),
        (
            "import importlib\nH = importlib.import_module('h')\ndef short(case): return len(case.output) < H.MOST",
            "h.py",
        ),
    ],
)
def test_a_module_that_a_check_imports_is_in_its_digest_and_runs_as_it_is_now(write, check, module):
    write("own.py", check)
    write("rules/__init__.py", "from .limits import MOST")
    scorers = [{"id": "s", "uses": "own:short", "output": {"bounded": {"min": 0, "max": 1}}}]

    def with_module(text):
        write(module, text)
        evaluator = lowmark.load({"scorers": scorers})
        return evaluator.digest, evaluator.score({"output": "three"}).scores["s"]["value"]

    first, commented, edited = map(with_module, ("MOST = 9", "MOST = 9  # characters", "MOST = 2"))
    assert (first == commented, first[0] == edited[0], first[1], edited[1]) == (True, False, 1, 0)


def test_a_file_that_a_checks_option_names_is_in_its_digest(write):
    write(
        "own.py", "from pathlib import Path\ndef known(case, *, words: Path): return case.output in words.read_text()"
    )
    scorer = {"id": "s", "uses": "own:known", "with": {"words": "w.txt"}, "output": {"bounded": {"min": 0, "max": 1}}}
    assert len({write("w.txt", text) and lowmark.load({"scorers": [scorer]}).digest for text in "aba"}) == 2


def test_a_check_that_computes_what_it_imports_is_opaque(write):
    write("own.py", "import importlib\ndef short(case): return importlib.import_module('ma' + 'th').floor(1.5)")
    scorers = [{"id": "s", "uses": "own:short", "output": {"bounded": {"min": 0, "max": 1}}}]
    assert lowmark.evaluate({"scorers": scorers}, CASES[:1]).manifest["opaque"] == ["s"]


def test_a_baseline_that_another_model_answered_passes_no_gate(serve):
    server = serve(answered_by(lambda _: "m1"))
    gated = config(server.judge()) | {"gates": [{"metric": "model/scorer/j/share/good", "max_drop": 0.1}]}
    before = lowmark.evaluate(gated, CASES, cache=False)
    assert lowmark.evaluate(gated, CASES, cache=False, baseline=before).exit_code == 0
    server.script = answered_by(lambda _: "m2")
    after = lowmark.evaluate(gated, CASES, cache=False, baseline=before)
    assert (after.exit_code, "another model answered" in after.gates[0].reason) == (1, True)
    assert lowmark.verify(after).differences == []
