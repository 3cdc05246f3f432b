"""Spreads a run's checks over dask.distributed workers.

Models are still called from this process. So there is one cache, one throttle and one budget, and no key leaves it.
"""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from lowmark.config.loading import Config
from lowmark.config.scorers import ByCheck
from lowmark.core.errors import InputError
from lowmark.core.outcome import Outcome
from lowmark.core.secrets import redacted, secret_variables
from lowmark.run.data.case_store import CaseStore
from lowmark.run.engine.judging import Ask
from lowmark.run.engine.runner import Answers, active_scorers
from lowmark.run.engine.scoring import CaseRow

_HOST = "127.0.0.1"
_LARGEST_BATCH = 200
_WITHOUT_WORKERS = 60.0


@contextmanager
def connected(workers: int | None, scheduler: str | None, withheld: Mapping[str, str]) -> Iterator[Any]:
    """A dask client, or None for a run in this process alone. Local workers get none of the `withheld` variables."""
    if workers is not None and scheduler:
        raise InputError("--workers does not go with --scheduler", "A cluster has its own workers.")
    if workers is not None and not 1 <= workers <= 1024:
        raise InputError("--workers is out of range", "Give a number from 1 to 1,024.")
    if not scheduler and (workers or 1) == 1:
        yield None
        return
    try:
        import cryptography  # noqa: F401 (dask makes its certificates with it)
        import dask.config
        from distributed import Client, LocalCluster, Security
    except ImportError:
        raise InputError(
            "workers need dask.distributed and cryptography",
            "Install lowmark with its extra: pip install '.[cluster]'.",
        ) from None
    with ExitStack() as stack:
        security = None
        if not scheduler:
            # dask runs any code that it is sent, so only who has this run's certificate may connect.
            security = Security.temporary()
            local = {"host": _HOST, "dashboard_address": f"{_HOST}:0", "scheduler_kwargs": {"dashboard": False}}
            with dask.config.set({"distributed.scheduler.http.routes": []}):
                cluster = LocalCluster(n_workers=0, silence_logs=logging.CRITICAL, security=security, **local)
            scheduler = stack.enter_context(cluster).scheduler_address
            private = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lowmark-workers-")))
            (private / "key.pem").write_text(security.tls_worker_key + security.tls_worker_cert)
            for _ in range(workers or 0):
                stack.callback(_end, _worker(str(scheduler), private, withheld))
        try:
            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False, security=security))
        except (OSError, ValueError) as error:
            raise InputError(
                f"the scheduler cannot be reached: {error}", "Check its address, such as tcp://HOST:8786."
            ) from None
        yield client


def _worker(scheduler: str, private: Path, withheld: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """A program of its own: one that multiprocessing spawned would run the user's script again."""
    options = ["--host", _HOST, "--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", f"{_HOST}:0"]
    options += ["--death-timeout", "30", "--memory-limit", "0", "--local-directory", str(private)]
    options += [f"--tls-{part}={private / 'key.pem'}" for part in ("ca-file", "cert", "key")]
    settings = {
        "DASK_LOGGING__DISTRIBUTED": "critical",
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    }
    environment = {name: value for name, value in os.environ.items() if value.strip() not in withheld.values()}
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, *options]
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=2, env=settings | environment, start_new_session=True
    )


def withheld_from_workers(config: Config, passed: Collection[str]) -> dict[str, str]:
    """Every variable that holds a key, but for those that the user passes or a check's options name."""
    named = {value for scorer in config.spec.scorers for value in scorer.options.values() if isinstance(value, str)}
    return {name: key for name, key in secret_variables().items() if name not in {*passed, *named}}


def _end(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    worker.wait()


class DaskExecutor:
    """Answers that come with the checks' outcomes, which workers compute ahead. A check of groups stays here."""

    def __init__(
        self, client: Any, config: Config, cases: CaseStore, judges: bool, answers: Answers, withheld: Mapping[str, str]
    ) -> None:
        from lowmark.run.engine.dask_tasks import packed

        checks = [
            s for s in active_scorers(config, judges) if isinstance(s.method, ByCheck) and not s.method.check.group_by
        ]
        # The images are on this machine's disk, so a check that may open them runs here.
        checks = [
            s for s in checks if isinstance(s.method, ByCheck) and (s.method.check.is_built_in or not cases.images)
        ]
        self._client, self._answers, self._checks = client, answers, packed(checks, config.projects)
        for name in (name for name, key in withheld.items() if key.encode() in self._checks):
            remedy = f"Run without workers, or let them have it with --pass-env {name}."
            raise InputError(f"a check holds the value of {name}, and would take it to the workers", remedy)
        self._expects_output = any("output" in scorer.reads for scorer in config.scorers)
        self._rows, self._size = iter(cases), min(max(len(cases) // 64, 1), _LARGEST_BATCH)
        self._asked: deque[Any] = deque()
        self._ready: deque[Mapping[str, Outcome]] = deque()

    def for_case(self, case: CaseRow) -> tuple[Mapping[str, Outcome], Ask]:
        if not self._ready:
            self._ready.extend(self._next_batch())
        return self._ready.popleft(), self._answers.for_case(case)[1]

    def close(self) -> None:
        self._asked.clear()
        self._answers.close()

    def _next_batch(self) -> list[Mapping[str, Outcome]]:
        """The scheduler gives the batches of a worker that dies to another."""
        from lowmark.run.engine.dask_tasks import score_batch

        had_workers = time.monotonic()
        try:
            while True:
                threads = sum(self._client.nthreads().values())
                while len(self._asked) < 4 * max(threads, 2) and (rows := list(islice(self._rows, self._size))):
                    task = (score_batch, self._checks, self._expects_output, pickle.dumps(rows))
                    self._asked.append(self._client.submit(*task, pure=False))
                with suppress(TimeoutError):
                    batch: list[Mapping[str, Outcome]] = pickle.loads(self._asked[0].result(timeout=1))
                    self._asked.popleft()
                    return batch
                had_workers = time.monotonic() if threads else had_workers
                if time.monotonic() - had_workers > _WITHOUT_WORKERS:
                    raise OSError(f"there has been none for {_WITHOUT_WORKERS:g} s")
        except Exception as error:
            remedy = (
                "Each needs this lowmark and what your checks import. Replies so far are cached, so the run resumes."
            )
            raise InputError(
                f"the workers cannot score: {type(error).__name__}: {redacted(str(error))[:300]}", remedy
            ) from None
