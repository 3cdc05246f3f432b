"""No key is written down or handed on, and no process outlives its run."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client

import lowmark
from lowmark.run.engine.dask import connected

KEY = "sk-0123456789-abcdefghij"
UNIT = {"bounded": {"min": 0, "max": 1}}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", KEY)


def config(write, body, top="", **more):
    write("own.py", f"import os, lowmark\n{top}\ndef check(case):\n    {body}\n")
    return write("e.json", {"scorers": [{"id": "s", "uses": "own:check", "output": UNIT}], **more})


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("raise ValueError(os.environ['HOUSE_KEY'])", ""),
        ("raise ValueError('x' * 475 + os.environ['HOUSE_KEY'])", ""),
        ("return 'x' * 45 + os.environ['HOUSE_KEY']", ""),
        ("return lowmark.Unscored('failed', os.environ['HOUSE_KEY'])", ""),
        ("return lowmark.Scored(0, findings=[lowmark.Finding('f', 'critical', os.environ['HOUSE_KEY'])])", ""),
        ("return 1", "raise ValueError(os.environ['HOUSE_KEY'])"),
    ],
)
def test_a_key_in_what_a_check_says_is_redacted_everywhere(cli, write, body, top):
    done = cli("run", config(write, body, top), write("c.jsonl", [{"output": "a"}]), "--out", "r", "--junit", "g.xml")
    said = done.output + "".join(path.read_text() for path in [*Path().glob("r/*.*"), *Path().glob("g.xml")])
    assert ("[key]" in said, KEY[:9] in said) == (True, False)


def test_workers_have_no_key_unless_it_is_passed(write):
    cases, check = [{"output": "a"}], config(write, "return 'HOUSE_KEY' in os.environ")
    runs = [lowmark.evaluate(check, cases, workers=2, pass_env=passed) for passed in ([], ["HOUSE_KEY"])]
    assert [run.metrics["scorer/s/mean"].value for run in runs] == [0, 1]
    with pytest.raises(lowmark.InputError, match="would take it to the workers"):
        lowmark.evaluate(config(write, "return bool(KEY)", "KEY = os.environ['HOUSE_KEY']"), cases, workers=2)


def test_local_workers_take_code_only_from_their_own_run():
    with connected(2, None, {}) as client:
        client.wait_for_workers(2)
        assert all(address.startswith("tls://127.0.0.1:") for address in client.nthreads())
        with pytest.raises(OSError, match=r"reset|closed|Timed out"):
            Client(client.scheduler.address.replace("tls", "tcp"), timeout=1, set_as_default=False)


def is_running(pid):
    try:
        os.kill(pid, 0)
        # In a container, nothing may collect a process that has ended.
        return not Path("/proc").exists() or " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def soon(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_and_its_children_end_with_the_run(write, how):
    script = write("slow.sh", "sleep 120 &\necho $! > pid.tmp\nmv pid.tmp pid\nwait\n")
    arguments = ["run", config(write, "return 1"), write("c.jsonl", [{"input": "a"}]), "--command", f"sh {script}"]
    with subprocess.Popen([sys.executable, "-m", "lowmark", *arguments], stderr=subprocess.DEVNULL) as process:
        assert soon(Path("pid").exists)
        os.kill(process.pid, how)
    assert soon(lambda: not is_running(int(Path("pid").read_text())))


@pytest.mark.parametrize("stream", ["1", "2"])
def test_a_command_that_floods_is_stopped_at_the_limit(write, stream):
    command = ["sh", "-c", f"head -c 100000000 /dev/zero >&{stream}; touch finished"]
    [result] = lowmark.evaluate(config(write, "return 1"), [{"input": "a"}], command=command).results()
    assert (result.vetoes[0]["code"], Path("finished").exists()) == ("malformed_output", False)


def test_a_password_that_is_a_plain_word_changes_no_score(serve, monkeypatch):
    server = serve(lambda _: json.dumps({"reasoning": "It is.", "level": "relevant"}))
    rubric = {"question": "Is it relevant?", "levels": ["irrelevant", "relevant"]}
    judged = {"id": "j", "rubric": rubric, "judge": {"model": "openai/x", "api_base": server.url}}
    scorers = [judged, {"id": "c", "uses": "contains", "with": {"text": "postgres"}}]
    monkeypatch.setenv("SORT_KEY", "relevant")
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    run = lowmark.evaluate({"scorers": scorers}, [{"input": "Which?", "output": "Use sqlite."}])
    assert next(run.results()).scores["j"]["value"] == "relevant"
    monkeypatch.delenv("POSTGRES_PASSWORD")
    assert lowmark.verify(run).exit_code == 0


@pytest.mark.parametrize("hook", ["vet", "notes"])
def test_a_key_that_a_checks_hook_raises_does_not_reach_the_caller(write, hook):
    top = "def fail(*_):\n    raise KeyError(os.environ['HOUSE_KEY'])\n"
    top += f"@lowmark.check(name='leaky_{hook}', {hook}=fail)"
    with pytest.raises(lowmark.InputError, match=r"KeyError: '\[key\]'"):
        lowmark.evaluate(config(write, "return 1", top), [{"output": "a"}])
