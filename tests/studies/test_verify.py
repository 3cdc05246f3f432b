"""Every kind of edit to a run is caught: by its digests and, once those are made again, by deriving it again."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import lowmark
from lowmark.core.digest import digest
from lowmark.run.folder.signing import file_digests, seal_of
from lowmark.testing import JudgeServer, Reply

CASES = [
    {"id": "a", "input": "It cost 5.", "output": "It cost 5.", "topic": "x"},
    {"id": "b", "input": "It cost 6.", "output": "It cost 60.", "topic": "x"},
    {"id": "c", "input": "It is red.", "output": "It will be blue. It is big.", "topic": "y"},
    {"id": "d", "input": "It is up.", "output": "The server is down.", "topic": "y"},
    {"id": "e", "input": "It is here.", "output": "", "topic": "y"},
]


def script(request):
    return Reply.error(500) if "is down" in request.text else Reply.level("no" if "will" in request.text else "yes")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The judge is gone by the time that the run is verified."""
    folder = tmp_path_factory.mktemp("made")
    config = {"extends": "summaries", "gates": [{"metric": "verdict/pass", "min": 0.9}]}
    with JudgeServer(script) as server:
        labels = [{"id": "a", "level": "yes"}, {"id": "c", "level": "no"}]
        options = {"labels": labels, "by": "topic", "cache": folder / "cache", "out": folder / "run"}
        return lowmark.evaluate(config, CASES, judge=server.judge(retries=0), **options).path


@pytest.fixture
def run(made):
    return Path(shutil.copytree(made, "run"))


def replaced(old, new):
    def edit(text):
        assert old in text
        return text.replace(old, new, 1)

    return edit


def rows(change):
    return lambda text: "".join(change(text.splitlines(keepends=True)))


def resealed(run):
    """What a forger who has read the source would do after an edit."""
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["files"] = file_digests(run)
    manifest["digests"]["cases"] = hashlib.sha256((run / "cases.jsonl").read_bytes()).hexdigest()
    manifest["digests"]["labels"] = digest([json.loads(row) for row in (run / "labels.jsonl").open()])
    (run / "manifest.json").write_text(json.dumps(manifest | {"seal": seal_of(manifest)}))


EDITS = {
    "a verdict": ("results.jsonl", replaced('"verdict": "FAIL"', '"verdict": "PASS"'), "case 'b': verdict is 'PASS'"),
    "a score": ("results.jsonl", replaced('"value": 0.0', '"value": 1.0'), "scores numbers value is 1.0"),
    "a judge's level": ("results.jsonl", replaced('"value": "no"', '"value": "yes"'), "scores supported value"),
    "an output": ("cases.jsonl", replaced("It cost 60.", "It cost 6."), "case 'b'"),
    "an output that only a judge reads": ("cases.jsonl", replaced("will be blue", "will be pink"), "another_question"),
    "a reply": ("replies.jsonl", replaced('\\"no\\"', '\\"yes\\"'), "case 'c'"),
    "a dropped reply": ("replies.jsonl", rows(lambda lines: lines[1:]), "no_stored_reply"),
    "a dropped row": ("results.jsonl", rows(lambda lines: lines[:1] + lines[2:]), "case 'b' has no row"),
    "a repeated row": ("results.jsonl", rows(lambda lines: [lines[0], *lines]), "case 'a' has 2 rows"),
    "rows out of order": ("results.jsonl", rows(reversed), "not in the order"),
    "a dropped case": ("cases.jsonl", rows(lambda lines: lines[:-1]), "case 'e' has no row"),
    "a cut file": ("results.jsonl", lambda text: text[:-40], "damaged"),
    "a label": ("labels.jsonl", replaced('"no"', '"yes"'), "agreement"),
    "a metric": ("summary.json", replaced('"value": 0.6', '"value": 0.96'), "metrics verdict/pass value is 0.96"),
    "a gate": ("summary.json", replaced('"passed": false', '"passed": true'), "gates 1 passed"),
    "usage": ("usage.jsonl", replaced('"requests": 1', '"requests": 0'), "usage requests"),
    "the combiner": ("manifest.json", replaced('"pass": 84', '"pass": 60'), "the config is not the one"),
    "the rubric": ("manifest.json", replaced("be concluded", "be guessed"), "scorer 'supported' is not the one"),
    "a gate's limit": ("manifest.json", replaced('"min": 0.9', '"min": 0.1'), "gates 1"),
}


def test_a_run_verifies_offline_with_its_failures(run, cli):
    assert (lowmark.verify(run).status, lowmark.verify(run).limits) == ("verified", [])
    assert "not signed" in cli("verify", run).output


@pytest.mark.parametrize("forged", [False, True], ids=["careless", "with new digests"])
@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_is_caught_and_named(run, cli, kind, forged):
    file, edit, named = EDITS[kind]
    (run / file).write_text(edit((run / file).read_text()))
    if forged:
        resealed(run)
    assert named in "\n".join(lowmark.verify(run).differences)
    assert cli("verify", run).exit_code == 1


def test_emptying_every_output_fails(run):
    rows = [json.loads(line) | {"output": ""} for line in (run / "cases.jsonl").open()]
    (run / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    resealed(run)
    assert lowmark.verify(run).status == "differs"


def test_an_edited_report_or_a_missing_file_is_caught(run):
    (run / "report.html").write_text("All passed.")
    (run / "usage.jsonl").unlink()
    assert {"report.html: it is not the file that the run wrote", "usage.jsonl: it is missing"} <= set(
        lowmark.verify(run).differences
    )


def test_other_rules_are_not_called_tampering(run, monkeypatch, cli):
    monkeypatch.setattr("lowmark.studies.verify.RULES", 2)
    done = cli("verify", run)
    assert (lowmark.verify(run).status, done.exit_code, "other scoring rules" in done.output) == (
        "other_rules",
        1,
        True,
    )


def test_a_signature_catches_what_consistency_cannot(run, monkeypatch):
    monkeypatch.setenv("KEY", "one long random key")
    monkeypatch.setenv("OTHER", "another long random key")
    assert lowmark.verify(run, key_env="KEY").differences == [
        "signature.json: a key was given, and the run is not signed"
    ]
    lowmark.verify(run, key_env="KEY", sign=True)
    assert [lowmark.verify(run, key_env=name).exit_code for name in ("KEY", "OTHER")] == [0, 1]
    (run / "report.html").write_text("All passed.")
    resealed(run)
    assert [
        lowmark.verify(run, key_env=key, sign=sign).exit_code
        for key, sign in ((None, False), ("KEY", False), ("KEY", True))
    ] == [0, 1, 1]


def test_code_that_a_run_names_is_run_only_when_allowed(write):
    source = "import pathlib\npathlib.Path('imported').touch()\ndef long(case):\n    return len(case.output) > 10\n"
    write("own.py", source)
    scorer = {"id": "long", "uses": "own:long", "output": {"bounded": {"min": 0, "max": 1}}}
    run = lowmark.evaluate({"scorers": [scorer]}, CASES, out="run")
    Path("imported").unlink()
    found = lowmark.verify(run)
    assert (found.status, list(found.summary["not_rescored"]), Path("imported").exists()) == (
        "verified",
        ["long"],
        False,
    )
    assert (lowmark.verify(run, allow_code=True).limits, Path("imported").exists()) == ([], True)
    write("own.py", source.replace("> 10", "> 100"))
    assert lowmark.verify(run, allow_code=True).status == "other_rules"
