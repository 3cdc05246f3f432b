"""Workers give a single process's results. The scheduler and its workers are real processes on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import lowmark
from lowmark.testing import Reply

EXAMPLES = Path(__file__).parents[3] / "examples"
CHECKS = """
import os, signal, time
import helper_of_the_project
import lowmark

@lowmark.check(output=lowmark.Bounded(0, 1))
def short(case):
    time.sleep(0.01)
    if os.environ.get("DOOMED") and int(case.id) > 40:
        os.kill(os.getpid(), signal.SIGKILL)
    return len(case.output) < helper_of_the_project.LIMIT
"""


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """Two workers in another folder, of which one is doomed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, elsewhere = f"tcp://127.0.0.1:{port}", tmp_path_factory.mktemp("elsewhere")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *map(str, options)]
            process = stack.enter_context(subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", port)
        start("worker", address, "--no-nanny", "--nthreads", 1)
        with monkeypatch.context() as patch:
            patch.setenv("DOOMED", "1")
            doomed = start("worker", address, "--no-nanny", "--nthreads", 1)
        from distributed import Client

        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, doomed


def files(run):
    return [(run.path / name).read_bytes() for name in ("cases.jsonl", "results.jsonl")], run.metrics


def test_a_cluster_that_loses_a_worker_gives_the_same_run_within_one_budget(cluster, write, serve):
    address, doomed = cluster
    write("own.py", CHECKS)
    write("helper_of_the_project.py", "LIMIT = 12\n")
    write("terms.yaml", "findings: {nodule: {urgency: critical}}\n")
    server = serve(
        lambda request: Reply.level("no" if "7" in request.body["messages"][-1]["content"][-40:-26] else "yes")
    )
    scorers = [
        {"id": "short", "uses": "own:short"},
        {"id": "report", "uses": "radiology", "with": {"vocabulary": "terms.yaml"}},
    ]
    evaluator = lowmark.load({"extends": "summaries", "scorers": scorers}, judge=server.judge())
    cases = [{"input": f"Nodule {n % 30} mm.", "output": f"Nodule {n % 20} mm." * (n != 5)} for n in range(200)]
    alone = lowmark.evaluate(evaluator, cases, cache="one")
    asked = len(server.requests)
    # The workers could not read these even if they shared the disk.
    Path("own.py").unlink()
    Path("helper_of_the_project.py").unlink()
    with pytest.raises(lowmark.BudgetError):
        lowmark.evaluate(evaluator, cases, cache="two", scheduler=address, max_calls=10)
    assert len(server.requests) == asked + 10
    spread = lowmark.evaluate(evaluator, cases, cache="two", scheduler=address)
    assert (files(spread), len(server.requests), doomed.wait(30)) == (files(alone), 2 * asked, -9)


def test_local_workers_need_no_guard_in_a_script_and_say_nothing(write, python):
    cases = EXAMPLES / "radiology/cases.jsonl"
    done = python(
        write("script.py", f"import lowmark\nlowmark.evaluate('radiology', r'{cases}', workers=2, out='two')")
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert files(lowmark.open_run("two")) == files(lowmark.evaluate("radiology", cases))


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}])
def test_workers_that_make_no_sense_are_refused(options):
    with pytest.raises(lowmark.InputError, match="--workers"):
        lowmark.evaluate("summaries", [{"input": "a", "output": "a"}], no_judge=True, **options)
