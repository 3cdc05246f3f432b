"""Signals, full disks, damaged caches, rival runs and bad servers lose nothing, and leave nothing half-finished."""

import json
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

LEVELS = ["poor", "fair", "good"]
KEY = "sk-house-0123456789-NOT-A-REAL-KEY"
DATABASE = Path("cache/replies-1/cache.db")


def number(request):
    return int(re.search(r"Case (\d+)\.", request.text)[1])


def healthy(request, **options):
    return Reply.level(LEVELS[number(request) % 3], f"About {number(request)}.", **options)


def asked(server, since=0):
    return sorted(number(request) for request in server.requests[since:])


def outcome(folder):
    run = lowmark.open_run(folder)
    return Path(folder, "results.jsonl").read_text(), run.summary["metrics"]


def finished(folder):
    try:
        lowmark.open_run(folder)
    except lowmark.InputError:
        return False
    return True


def levels(folder):
    return [result.scores["j"].get("value") for result in lowmark.open_run(folder).results()]


def expected(count):
    return [LEVELS[n % 3] for n in range(count)]


@pytest.fixture
def project(write):
    """Writes a config and its cases, and gives the command that scores them, but for the run folder's name."""

    def project(server, count, padding="", **settings):
        rubric = {"question": "Is it good?", "levels": LEVELS}
        scorers = [{"id": "j", "judge": server.judge(**settings), "rubric": rubric}]
        write("e.yaml", {"scorers": scorers, "human_scales": [{"name": "h", "levels": LEVELS}]})
        write("cases.jsonl", [{"id": f"c{n}", "output": f"Case {n}.{padding}"} for n in range(count)])
        return ["run", "e.yaml", "cases.jsonl", "--out"]

    return project


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "lowmark", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_run_holds_its_folder_until_it_is_killed_and_then_one_request_finishes_it(serve, project, cli):
    rest = threading.Event()

    def script(request):
        # With one slot, the last request is sent only after every other is answered.
        if number(request) == 99:
            rest.set()
        return healthy(request, delay=600 if number(request) == 99 else 0)

    server = serve(script)
    command = project(server, 100, concurrency=1)
    with started(*command, "run") as process:
        assert rest.wait(120)
        rival = cli(*command, "run")
        assert (rival.exit_code, "another run is writing" in rival.stderr) == (2, True)
        assert not finished("run")
        process.kill()
        assert process.wait(60) == -signal.SIGKILL
    assert not finished("run")
    assert [cli(study, "run").exit_code for study in ("verify", "export", "agree")] == [2] * 3
    server.script = healthy
    assert cli(*command, "run").exit_code == 0
    assert asked(server) == [*range(100), 99]
    assert cli(*command, "whole", "--cache", "fresh").exit_code == 0
    assert outcome("run") == outcome("whole")


def test_ctrl_c_keeps_the_replies_that_overtook_a_hanging_one(serve, project, cli):
    last = threading.Event()

    def script(request):
        # With two slots and one hanging, a request is sent only after the one before it is answered.
        if number(request) == 19:
            last.set()
        return healthy(request, delay=600 if number(request) in (1, 19) else 0)

    server = serve(script)
    command = project(server, 20, concurrency=2)
    with started(*command, "run") as process:
        assert last.wait(120)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[0]
    assert (process.returncode, "Traceback" in said, finished("run")) == (130, False, False)
    server.script, before = healthy, len(server.requests)
    assert cli(*command, "run").exit_code == 0
    assert asked(server, before) == [1, 19]
    assert cli(*command, "whole", "--cache", "fresh").exit_code == 0
    assert outcome("run") == outcome("whole")


# Runs the command again and again, and signals it just before every fourth move of a file in its folder. Forking saves
# the imports. Prints each exit code; the last is that of a run with no move left to stop at.
AT_EACH_MOVE = """
    import itertools, os, runpy, shutil, signal, sys
    import numpy, scipy.special, lowmark.cli

    stop, *command = sys.argv[1:]
    for moment in itertools.count():
        folder, moves = f"stopped-{moment}", itertools.count()
        if os.path.exists("earlier"):
            shutil.copytree("earlier", folder)

        def watch(event, arguments):
            if event == "os.rename" and folder in str(arguments[1]) and next(moves) == 4 * moment:
                signal.raise_signal(int(stop))

        if not (child := os.fork()):
            os.dup2(2, 1)
            sys.addaudithook(watch)
            sys.argv = ["lowmark", *command, folder]
            runpy.run_module("lowmark", run_name="__main__")
            sys.exit()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(code, flush=True)
        if code not in (130, -9):
            break
"""


@pytest.mark.parametrize(("stop", "code", "earlier"), [(signal.SIGKILL, -9, True), (signal.SIGINT, 130, False)])
def test_a_run_stopped_while_its_files_are_moved_is_whole_or_unfinished(
    serve, project, write, cli, python, stop, code, earlier
):
    server = serve(healthy)
    command = project(server, 3)
    if earlier:
        assert cli(*command, "earlier").exit_code == 0
    command[3:3] = ["--labels", write("labels.csv", "id,level\nc0,poor\nc1,good\n")]
    assert cli(*command, "whole").exit_code == 0
    done = python(write("stop.py", AT_EACH_MOVE), int(stop), *command)
    *codes, last = map(int, done.stdout.split())
    assert (set(codes), last, "Traceback" in done.stderr) == ({code}, 0, False), done.stderr
    folders = [f"stopped-{moment}" for moment in range(len(codes))]
    opened = [finished(folder) for folder in folders]
    for folder in folders:
        assert not finished(folder) or lowmark.verify(folder).exit_code == 0, folder
        assert cli(*command, folder).exit_code == 0, folder
        assert outcome(folder) == outcome("whole")
        assert {path.name for path in Path(folder).iterdir()} == {path.name for path in Path("whole").iterdir()}
    assert asked(server) == [0, 1, 2]
    assert opened[0] == earlier, "an earlier run is whole until the first move"
    assert earlier or not any(opened), "a first run never looks finished"


def room_for(size):
    """No file may grow past this size. Python ignores the signal, so the write fails as it does on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("file", ["cases.jsonl", "report.html"])
def test_a_full_disk_under_the_run_folder_is_named_and_loses_nothing(serve, project, cli, python, file):
    server = serve(healthy)
    command = project(server, 4, padding=" Words." * 30_000)
    assert cli(*command, "whole").exit_code == 0
    done = python("-m", "lowmark", *command, "run", preexec_fn=room_for(Path("whole", file).stat().st_size - 2000))
    assert not finished("run")
    assert cli(*command, "run").exit_code == 0
    assert (outcome("run"), asked(server)) == (outcome("whole"), [0, 1, 2, 3])
    assert (done.returncode, "Traceback" in done.stderr, "too large" in done.stderr) == (2, False, True), done.stderr


def test_a_full_disk_under_the_cache_is_named_and_loses_no_reply_that_was_kept(serve, project, cli, python):
    server = serve(healthy)
    command = project(server, 60, concurrency=1)
    done = python("-m", "lowmark", *command, "run", preexec_fn=room_for(600_000))
    first, was_finished = asked(server), finished("run")
    assert cli(*command, "run").exit_code == 0
    assert levels("run") == expected(60)
    assert (done.returncode, was_finished, "Traceback" in done.stderr) == (2, False, False), done.stderr
    assert "cache" in done.stderr
    assert len(first) > 1
    # The reply that did not fit is lost, and so may be one that was asked for meanwhile.
    assert len(set(first) & set(asked(server, len(first)))) <= 2


def damage(how):
    with closing(sqlite3.connect(DATABASE)) as database:
        database.execute("pragma wal_checkpoint(truncate)")
        [[root]] = database.execute("select rootpage from sqlite_master where name = 'Cache'")
        [[page]] = database.execute("pragma page_size")
    whole = DATABASE.read_bytes()
    shutil.rmtree(DATABASE.parent)
    DATABASE.parent.mkdir()
    DATABASE.write_bytes(
        {
            "emptied": b"",
            "cut_short": whole[: len(whole) // 2],
            "one_page_overwritten": whole[: (root - 1) * page] + b"\xa5" * page + whole[root * page :],
            "a_reply_not_utf_8": whole.replace(b"About 3.", b"About \xff."),
        }[how]
    )
    assert DATABASE.read_bytes() != whole


@pytest.mark.parametrize("how", ["emptied", "cut_short", "one_page_overwritten", "a_reply_not_utf_8"])
def test_a_damaged_cache_is_asked_around_or_named_and_never_changes_a_result(serve, project, cli, how):
    command = project(serve(healthy), 6)
    assert cli(*command, "whole").exit_code == 0
    damage(how)
    done = cli(*command, "run")
    if done.exit_code:
        assert (done.exit_code, "--cache" in done.stderr, finished("run")) == (2, True, False), done.stderr
        shutil.rmtree("cache")
        assert cli(*command, "run").exit_code == 0
    assert outcome("run") == outcome("whole")


def test_two_processes_fill_one_cache_at_once(serve, project, cli):
    there, here = threading.Event(), threading.Event()

    def script(request):
        (here if there.is_set() and number(request) == 0 else there).set()
        here.wait(120)
        return healthy(request)

    server = serve(script)
    command = project(server, 40, concurrency=4)
    with started(*command, "a") as process:
        assert there.wait(120)
        assert cli(*command, "b").exit_code == 0
        said = process.communicate(timeout=120)[0]
    assert process.returncode == 0, said
    before = len(server.requests)
    assert cli(*command, "c").exit_code == 0
    assert len(server.requests) == before
    assert outcome("a") == outcome("b") == outcome("c")
    assert levels("a") == expected(40)


def leaks():
    return [path for path in Path().rglob("*") if path.is_file() and KEY[3:].encode() in path.read_bytes()]


FAULTS = [
    Reply.error(429, f"Slow down, {KEY}.", headers={"Retry-After": "0.01"}),
    Reply.error(500, f"No worker for {KEY}."),
    Reply(delay=600),
    Reply(hang_up=True),
    Reply(body=f'{{"key": "{KEY}", "choices": [{{"message": {{"cont'.encode()),
    Reply(body=b"\xff\xfe\x00"),
    Reply(body={"choices": []}),
]


def test_a_server_that_fails_three_replies_in_ten_loses_nothing(serve, project, cli, monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", KEY)
    # 21 faults beside 49 good replies, and at most two for a case, so that its retries outlast them.
    plans = [[] for _ in range(49)]
    for case, fault in zip(random.Random(3).sample(list(range(49)) * 2, 21), FAULTS * 3, strict=True):
        plans[case].append(fault)
    server = serve(lambda request: plans[number(request)].pop() if plans[number(request)] else healthy(request))
    command = project(server, 49, api_key_env="HOUSE_KEY", timeout=1.5)
    done = cli(*command, "run")
    assert (done.exit_code, levels("run"), any(plans)) == (0, expected(49), False)
    assert (KEY in done.output, leaks()) == (False, [])
    before = len(server.requests)
    assert cli(*command, "again").exit_code == 0
    assert len(server.requests) == before
    assert cli(*command, "whole", "--cache", "fresh").exit_code == 0
    assert asked(server, before) == list(range(49))
    assert outcome("run") == outcome("again") == outcome("whole")


ECHOES = {
    "unreadable_reply": Reply(content=f"Your key is {KEY}"),
    "level": Reply.level(KEY),
    "escaped_in_json": Reply(content=json.dumps({"reasoning": KEY, "level": "good"}).replace("sk-", r"sk\u002d")),
    "finish_reason": Reply(content="", finish_reason=KEY),
    "page": Reply(status=502, body=f"<html>Authorization: Bearer {KEY}</html>".encode()),
    "error_in_a_200": Reply(body={"error": {"message": KEY}}),
    "error_code": Reply.error(400, "Odd text", KEY),
    "missing_model": Reply.error(404, f"No model for {KEY}", "model_not_found"),
    "spent_quota": Reply.error(429, f"Quota exceeded for {KEY}", "insufficient_quota"),
    "retry_after": Reply.error(429, headers={"Retry-After": KEY}),
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_a_key_that_the_server_echoes_is_in_no_file_or_message(serve, project, cli, monkeypatch, capfd, caplog, echo):
    monkeypatch.setenv("HOUSE_KEY", KEY)
    server = serve(echo)
    done = cli(*project(server, 1, api_key_env="HOUSE_KEY", retries=0), "run", "--json", "--junit", "gates.xml")
    assert server.requests
    assert done.exit_code in (0, 2, 3)
    assert KEY[3:] not in done.output + "".join(capfd.readouterr()) + caplog.text
    assert leaks() == []


def test_a_key_is_hidden_before_a_long_error_is_shortened(serve, project, cli, monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", KEY)
    server = serve(lambda request: Reply.error(400, "x" * number(request) + f" {KEY}" * 99))
    done = cli(*project(server, 6, api_key_env="HOUSE_KEY"), "run")
    assert done.exit_code == 3
    assert KEY[:13] not in done.output + "".join(path.read_text() for path in Path("run").glob("*.*"))
