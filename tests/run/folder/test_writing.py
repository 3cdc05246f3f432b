import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

CASES = [{"id": "a", "input": "It cost $5.", "output": "It cost $5."}, {"id": "b", "input": "Two.", "output": "3."}]
LABELS = [{"id": "a", "level": "yes"}]


def contents(folder="run"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != ".lock"}


def test_a_run_writes_its_files_and_its_results_in_the_published_form(serve):
    lowmark.evaluate("summaries", CASES, judge=serve(Reply.level("no", "Why.")).judge(), out="run")
    files = contents()
    names = "manifest.json cases.jsonl labels.jsonl results.jsonl replies.jsonl usage.jsonl summary.json report.html"
    assert set(files) == set(names.split())
    result = json.loads(files["results.jsonl"].splitlines()[0])
    expected = {"id": "a", "repeat": 0, "vetoes": [], "overall": 100, "verdict": "PASS"}
    assert (expected | {"model/vetoes": [], "model/overall": 0, "model/verdict": "FAIL"}).items() <= result.items()
    assert {"kind": "model", "value": "no", "reasoning": "Why."}.items() <= result["scores"]["supported"].items()
    manifest = json.loads(files["manifest.json"])
    assert (manifest["format"], manifest["complete"]) == ("lowmark.run/1", True)
    assert lowmark.load(manifest["config"]).digest == manifest["digests"]["config"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"cases": CASES[:1]}, "other cases"),
        ({"config": {"extends": "summaries", "combine": {"pass": 90}}}, "another config"),
        ({"labels": None}, "other labels"),
        ({"judge": None, "no_judge": True}, "different run"),
    ],
)
def test_a_run_never_overwrites_a_different_run(serve, change, words):
    server = serve(Reply.level("yes"))
    first = {"config": "summaries", "cases": CASES, "labels": LABELS, "judge": server.judge(), "out": "run"}
    lowmark.evaluate(**first)
    before = contents()
    with pytest.raises(lowmark.InputError, match=words):
        lowmark.evaluate(**first | change)
    assert (contents(), len(server.requests)) == (before, 2)


def test_the_same_run_may_be_written_again_with_labels_and_gates_added():
    lowmark.evaluate("summaries", CASES, no_judge=True, out="run")
    gated = {"extends": "summaries", "gates": [{"metric": "verdict/veto", "max": 0}]}
    assert lowmark.evaluate(gated, CASES, labels=LABELS, no_judge=True, out="run").exit_code == 1


@pytest.mark.parametrize("name", ["run/thesis.tex", "run/manifest.json", "run"])
def test_a_folder_or_file_that_is_not_a_run_is_left_alone(write, name):
    write(name, "{}")
    with pytest.raises(lowmark.InputError):
        lowmark.evaluate("summaries", CASES, no_judge=True, out="run")
    assert [path for path in Path().rglob("*") if path.is_file()] == [Path(name)]
    assert Path(name).read_text() == "{}"


def test_a_run_that_stops_leaves_the_finished_one_whole(serve):
    server = serve("No verdict.")
    lowmark.evaluate("summaries", CASES, judge=server.judge(), out="run")
    before, server.script = contents(), Reply.error(401)
    with pytest.raises(lowmark.JudgeError):
        lowmark.evaluate("summaries", CASES, judge=server.judge(), out="run", cache="empty")
    assert contents() == before


def test_a_run_that_stopped_never_looks_finished_and_a_mended_one_takes_its_folder(serve):
    with pytest.raises(lowmark.JudgeError):
        lowmark.evaluate("summaries", CASES, judge=serve(Reply.error(404)).judge(model="openai/wrong"), out="run")
    with pytest.raises(lowmark.InputError, match="did not finish"):
        lowmark.open_run("run")
    assert lowmark.evaluate("summaries", CASES, judge=serve(Reply.level("yes")).judge(), out="run").exit_code == 0


def test_two_runs_cannot_write_one_folder_at_once():
    def second(done, total):
        lowmark.evaluate("summaries", CASES, no_judge=True, out="run")

    with pytest.raises(lowmark.InputError, match="another run is writing"):
        lowmark.evaluate("summaries", CASES, no_judge=True, out="run", progress=second)


def test_a_run_from_a_later_release_is_named_as_that(write):
    with pytest.raises(lowmark.InputError, match="Upgrade"):
        lowmark.open_run(write("run/manifest.json", {"format": "lowmark.run/2"}).parent)


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_after_a_kill_the_same_command_asks_only_for_the_reply_that_hung(serve, write, cli, stop, code):
    last = threading.Event()

    def script(request):
        # With two slots and one hanging, a request is sent only after the one before it is answered and cached.
        if "Case 29." in request.text:
            last.set()
        return Reply.level("yes", delay=600 if "Case 3." in request.text or last.is_set() else 0)

    server = serve(script)
    write("judges/house.yaml", server.judge(concurrency=2))
    write("cases.jsonl", [{"input": "Text.", "output": f"Case {n}."} for n in range(30)])
    command = ["run", "summaries", "cases.jsonl", "--judge", "house", "--out", "run"]
    with subprocess.Popen([sys.executable, "-m", "lowmark", *command], stderr=subprocess.PIPE, text=True) as process:
        assert last.wait(120)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == code
    assert not json.loads(Path("run/manifest.json").read_text())["complete"]
    server.script, before = Reply.level("yes"), len(server.requests)
    assert cli(*command).exit_code == 0
    assert len(server.requests) - before == 2
