"""Runs a system on every case, and writes each attempt down as it ends, so that a stopped run resumes."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from typing import IO, Any

from lowmark.config.metric_names import USED
from lowmark.core import strict_json
from lowmark.run.data.cases import CaseTable
from lowmark.run.systems.job import Attempt, Job, System, answered, has_retrieved, job_of

_MEASURED = ("seconds", "cold", "peak_memory_mb", *USED, "finish_reason", "model")


class Journal:
    def __init__(self, file: IO[bytes], cases: CaseTable, runs: int) -> None:
        self._file, self._cases, self._runs = file, cases, runs
        self._offsets: dict[tuple[str, int], int] = {}
        self._end = file.seek(0)
        for line in file:
            try:
                attempt = json.loads(line if line.endswith(b"\n") else b"")
                self._offsets[attempt["id"], attempt["repeat"]] = self._end
            except (ValueError, KeyError, TypeError):  # the line that was being written when the run was killed
                break
            self._end += len(line)
        file.seek(self._end)
        file.truncate()
        self.resumed = len(self._offsets)

    def fill(self, system: System, sees: Sequence[str], progress: Callable[[int, int], None]) -> None:
        jobs = (job_of(row, repeat, sees) for repeat, row in self._each() if (row["id"], repeat) not in self._offsets)
        jobs = (self._cases.images.inlined(job) for job in jobs)
        with closing(_attempts(system, jobs)) as attempts:
            for key, attempt in attempts:
                line = strict_json.line({"id": key[0], "repeat": key[1], **attempt}).encode()
                self._file.write(line)
                self._file.flush()
                self._offsets[key], self._end = self._end, self._end + len(line)
                progress(len(self._offsets), self._runs * len(self._cases))

    def rows(self) -> Iterator[dict[str, Any]]:
        retrieves = any(has_retrieved(self._cases, self._attempt(row, repeat)) for repeat, row in self._each())
        return (answered(self._cases, row, n, self._attempt(row, n), retrieves) for n, row in self._each())

    def measurements(self) -> Iterator[dict[str, Any]]:
        for repeat, row in self._each():
            attempt = self._attempt(row, repeat)
            yield {key: attempt[key] for key in ("id", "repeat", *_MEASURED) if key in attempt}

    def _each(self) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((repeat, row) for repeat in range(self._runs) for row in self._cases)

    def _attempt(self, row: dict[str, Any], repeat: int) -> Attempt:
        self._file.seek(self._offsets[row["id"], repeat])
        attempt: Attempt = json.loads(self._file.readline())
        return attempt


def _attempts(system: System, jobs: Iterator[Job]) -> Generator[tuple[tuple[str, int], Attempt], None, None]:
    """The first runs alone, as the cold start."""

    def run(job: Job) -> tuple[tuple[str, int], Attempt]:
        return (job["id"], job["repeat"]), system.attempt(job)

    pool = ThreadPoolExecutor(system.jobs, thread_name_prefix="lowmark-system")
    try:
        for key, attempt in map(run, islice(jobs, 1)):
            cold = {"seconds": attempt["seconds"] + system.load_seconds} if "seconds" in attempt else {}
            yield key, attempt | cold | {"cold": True}
        # One at a time, a function stays on the caller's thread, which some libraries need.
        yield from map(run, jobs) if system.jobs == 1 else ()
        running: set[Future[tuple[tuple[str, int], Attempt]]] = set()
        while running := running | {pool.submit(run, job) for job in islice(jobs, system.jobs - len(running))}:
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in sorted(ended, key=lambda future: bool(future.exception())))
    finally:
        system.stop()
        pool.shutdown(wait=False, cancel_futures=True)
