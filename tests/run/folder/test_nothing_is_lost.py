"""Nothing that was paid for or typed is lost."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

CASES = [{"id": n, "input": "It is so.", "output": f"It is {'so ' * n}."} for n in range(1, 7)]
EXACT = "model/agreement/judge_vs_labels/exact"


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and "cache" not in path.parts}


def replies(run):
    return [json.loads(line)["content"] for line in (run.path / "replies.jsonl").read_text().splitlines()]


@pytest.fixture
def server(serve):
    return serve(Reply.level("yes"))


@pytest.fixture
def run(server):
    return lambda **options: lowmark.evaluate("summaries", CASES, judge=server.judge(retries=0), out="r", **options)


def test_a_run_uses_its_own_replies_again_whatever_the_cache_and_the_judge_say(server, run):
    first = replies(run())
    server.script = Reply.level("no")
    lowmark.evaluate("summaries", CASES, judge=server.judge(), cache="elsewhere")
    server.script, asked = Reply.error(500), len(server.requests)
    assert [replies(run(cache=cache)) for cache in ("empty", "elsewhere")] == [first, first]
    assert len(server.requests) == asked


def test_unusable_replies_are_added_to_and_never_replaced(server, run):
    for script, kept in (("Hmm.", 12), (Reply.error(500), 12), (Reply.level("yes"), 18), (Reply.error(500), 18)):
        server.script = script
        assert (len(replies(run())), lowmark.verify("r").differences) == (kept, [])
    assert lowmark.open_run("r").exit_code == 0


def test_edited_replies_are_kept_aside_and_not_believed(run):
    file = run().path / "replies.jsonl"
    file.write_text(edited := file.read_text().replace("yes", "no"))
    assert run().metrics["model/verdict/pass"].value == 1
    assert [path.read_text() for path in Path("r/studies").glob("replies-edited-*")] == [edited]


def test_a_signature_outlasts_the_same_command_and_stops_a_change(run, monkeypatch):
    monkeypatch.setenv("SIGNING", "a-key-for-this-test-alone")
    run(key_env="SIGNING")
    before = contents("r")
    run(cache="empty")
    with pytest.raises(lowmark.InputError, match="signed"):
        run(labels=[{"id": 1, "level": "yes"}])
    assert contents("r") == before


def test_labels_that_are_handed_in_at_once_are_all_kept(run):
    run()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: lowmark.agree("r", labels=[{"id": 1, "rater": n, "level": "yes"}]), range(6)))
    assert lowmark.agree("r").comparisons[EXACT.removesuffix("/exact")]["raters"] == 6


@pytest.mark.parametrize("column", ["level", "faithful", "rating"])
def test_a_second_sheet_at_one_path_is_refused_until_it_says_who_rated(run, write, column):
    lowmark.agree(run(), labels=write("sheet.csv", f"id,{column}\n1,yes\n2,yes\n"))
    second, before = write("sheet.csv", f"id,{column}\n1,yes\n2,no\n"), contents("r")
    with pytest.raises(lowmark.InputError, match="--rated-by"):
        lowmark.agree("r", labels=second)
    assert contents("r") == before
    assert lowmark.agree("r", labels=second, rated_by="ben").metrics[EXACT].value == 0.75


def test_a_second_table_of_numbered_raters_does_not_silently_replace_the_first(run, write):
    run()
    lowmark.agree("r", labels=write("w.csv", "id,rater1,rater2\n1,yes,yes\n2,no,no\n"))
    second = write("w.csv", "id,rater1,rater2\n1,yes,yes\n2,yes,yes\n")
    with pytest.raises(lowmark.InputError, match="--raters rater1,rater2"):
        lowmark.agree("r", labels=second)
    assert lowmark.agree("r", labels=second, raters=["rater1", "rater2"]).metrics[EXACT].value == 1


def test_an_output_replaces_its_own_kind_and_not_a_users_file_with_that_suffix(run, write):
    with pytest.raises(lowmark.InputError, match="another kind"):
        run(junit=write("pom.xml", "<project/>"))
    labels = [{"id": 1, "level": "yes"}]
    for _ in range(2):
        lowmark.agree(run(junit="gates.xml"), labels=labels, html="study.html")
    with pytest.raises(lowmark.InputError, match="another kind"):
        lowmark.agree("r", html=write("index.html", "<!doctype html><title>Mine</title>"))


def test_sheets_at_one_path_that_name_their_raters_are_both_kept(run, write):
    run()
    for rater, level in (("ana", "yes"), ("ben", "no")):
        study = lowmark.agree("r", labels=write("sheet.csv", f"id,rater,level\n1,{rater},{level}\n"))
    assert study.metrics[EXACT].value == 0.5


@pytest.mark.parametrize(
    "command",
    [
        *(f"run e.json c.jsonl --out new --junit {path}" for path in ("c.jsonl", "e.json", "link.xml", "notes.txt")),
        *(f"run e.json c.jsonl --out new --junit {path}" for path in ("new/summary.json", "new", "r", "c.jsonl/g.xml")),
        "run e.json c.jsonl --out new --junit r/results.jsonl",
        "agree r --labels l.csv --html r/report.html",
        "agree r --labels l.csv --html l.csv",
        "agree r --labels l.csv --sample 2 --out c.jsonl",
        "compare r r --html r/report.html",
        "probe e.json c.jsonl --html r/report.html",
        "ladder radiology c.jsonl --out new --html r/report.html",
        "audit r --task vqa --out r/summary.json",
        "audit r --task vqa --out e.json",
        "export r --out c.jsonl",
    ],
)
def test_a_path_that_would_lose_something_is_refused_before_any_work(server, run, cli, write, command):
    run()
    write("e.json", {"extends": "summaries", "scorers": [{"id": "supported", "judge": server.judge(), "version": "2"}]})
    Path("link.xml").symlink_to(write("c.jsonl", CASES))
    write("l.csv", "id,level\n1,yes\n")
    write("notes.txt", "Mine.")
    before, asked = contents(), len(server.requests)
    done = cli(*command.split())
    assert (done.exit_code, contents() == before, len(server.requests)) == (2, True, asked)


def test_an_output_replaces_an_earlier_one_of_its_kind(run):
    for _ in range(2):
        lowmark.agree(run(junit="r/gates"), labels=[{"id": 1, "level": "yes"}], html="study.html")
    assert ("<testsuites" in Path("r/gates").read_text(), "Agreement" in Path("study.html").read_text()) == (True, True)


def test_all_that_holds_the_cases_text_is_its_owners_alone(run):
    Path("r").mkdir(mode=0o755)
    lowmark.agree(run(), labels=[{"id": 1, "level": "yes"}], html="study.html", sample=2, out="sheet.csv")
    paths = [Path("r"), *Path("r").rglob("*"), Path("study.html"), Path("sheet.csv")]
    assert [str(path) for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_copy_of_a_sheet_is_no_second_rater(run, write):
    lowmark.agree(run(), labels=write("ana.csv", "id,level\n1,yes\n"))
    with pytest.raises(lowmark.InputError, match="looks like a copy"):
        lowmark.agree("r", labels=write("ana (1).csv", "id,level\n1,yes\n"))
