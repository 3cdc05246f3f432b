"""A command as the system: one JSON job on stdin, and the output on stdout."""

import hashlib
import math
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from lowmark.core import strict_json
from lowmark.core.digest import digest
from lowmark.core.errors import InputError, excerpt
from lowmark.core.outcome import MALFORMED_OUTPUT
from lowmark.core.secrets import redacted
from lowmark.plugins.source import imports_digest
from lowmark.run.systems.job import CRASH, Attempt, Job, System, failed, unpacked
from lowmark.run.systems.launch import FLOODED

TIMEOUT = 600.0
_MOST_BYTES = 64 << 20
_LARGEST_SCRIPT = 1 << 20
_LONGEST_KEY = 4096
_LAUNCH = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]


def command_system(command: str | Sequence[str], timeout: float, jobs: int, keys: Collection[str]) -> System:
    """`keys` are the variables to keep from it. So is any other that holds the same secret."""
    if os.name != "posix":
        raise InputError("--command needs Linux or macOS", "Use --function, or --predictions.")
    try:
        words = shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
    except ValueError as error:
        raise InputError(f"the command cannot be read: {error}", "Check its quotes.") from None
    if not words or not shutil.which(words[0]):
        remedy = "Name one that can be run. No shell is used; for pipes or variables, write sh -c '...'."
        raise InputError(f"there is no program {excerpt(words[0] if words else '')}", remedy)
    secrets = {value for name in keys if len(value := os.environ.get(name, "").strip()) > 7}
    runner = _Runner(
        words, timeout, {n: v for n, v in os.environ.items() if n not in keys and v.strip() not in secrets}
    )
    described = {"source": "command", "command": list(map(redacted, words)), "timeout": timeout}
    # A run that was stopped must not be finished by an edited script.
    scripts = [Path(word) for word in words if word.endswith(".py") and _hash(Path(word), _LARGEST_SCRIPT)]
    imported = filter(None, map(imports_digest, scripts))
    described["code"] = digest([*(_hash(Path(word), _LARGEST_SCRIPT) for word in words), *imported])
    return System(described, runner.attempt, jobs, stop=runner.stop)


class _Runner:
    def __init__(self, words: Sequence[str], timeout: float, environment: dict[str, str]) -> None:
        self._words, self._timeout, self._environment = words, timeout, environment
        self._running: set[int] = set()

    def stop(self) -> None:
        for group in list(self._running):
            _kill(group)

    def attempt(self, job: Job) -> Attempt:
        """Each attempt gets its own copies of the case's files, so that one cannot spoil them for the next."""
        if not (files := files_in(job)):
            return self._run(job)
        with tempfile.TemporaryDirectory(prefix="lowmark-job-", ignore_cleanup_errors=True) as scratch:
            copies = {}
            for number, file in enumerate(files):
                (folder := Path(scratch, str(number))).mkdir()
                copies[file] = Path(shutil.copy(file, folder))
            before = {file: _hash(copy) for file, copy in copies.items()}
            attempt = self._run(job | {"files": [str(copy) for copy in copies.values()]})
            changed = [file.name for file, copy in copies.items() if not _hash(copy) == _hash(file) == before[file]]
        return attempt | {"changed_files": changed}

    def _run(self, job: Job) -> Attempt:
        lifeline, held = os.pipe()
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
            tempfile.TemporaryFile() as report,
            os.fdopen(lifeline),
            os.fdopen(held, "w"),
        ):
            given.write(strict_json.line(job).encode())
            given.seek(0)
            process = subprocess.Popen(
                [*_LAUNCH, *map(str, (report.fileno(), lifeline, _MOST_BYTES)), *self._words],
                stdin=given,
                stdout=out,
                stderr=err,
                pass_fds=[report.fileno(), lifeline],
                env=self._environment,
                start_new_session=True,
            )
            self._running.add(process.pid)
            try:
                process.wait(self._timeout)
            except subprocess.TimeoutExpired:
                return failed("system_timeout", f"The command took over {self._timeout:g} s.") | {
                    "seconds": self._timeout
                }
            finally:
                _kill(process.pid)
                process.wait()
                self._running.discard(process.pid)
            if (reported := _tail(report, 200).split()) == [FLOODED]:
                return failed(MALFORMED_OUTPUT, f"The command wrote over {_MOST_BYTES >> 20} MB, and was stopped.")
            if len(reported) != 3:
                return failed(CRASH, f"The command could not be started, or was killed. {_tail(err, 200)}".strip())
            measured = {"seconds": float(reported[1]), "peak_memory_mb": round(float(reported[2]), 1)}
            return _outcome(int(reported[0]), out, err) | measured


def files_in(job: Job) -> list[Path]:
    written = job.get("files") or []
    names = strict_json.in_cell(written) if str(written).startswith("[") else [written]
    return [Path(str(name)) for name in names]


def _outcome(code: int, out: IO[bytes], err: IO[bytes]) -> Attempt:
    if code:
        how = f"exited with {code}" if code > 0 else f"was killed by signal {-code}"
        return failed(CRASH, f"The command {how}. {_tail(err, 600)}".strip())
    out.seek(0)
    try:
        return unpacked(out.read().decode("utf-8-sig").removesuffix("\n").removesuffix("\r"))
    except UnicodeDecodeError:
        return failed(MALFORMED_OUTPUT, "The command's output is not UTF-8.")


def _tail(file: IO[bytes], size: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size - _LONGEST_KEY, 0))
    return redacted(file.read().decode(errors="replace"))[-size:].strip()


def _hash(file: Path, most: float = math.inf) -> str | None:
    try:
        if not file.is_file() or file.stat().st_size > most:
            return None
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:
        return None


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
