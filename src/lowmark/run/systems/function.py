"""A Python function as the system. It takes the job, and returns the output."""

import inspect
import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lowmark.core.errors import InputError, excerpt
from lowmark.core.outcome import MALFORMED_OUTPUT
from lowmark.core.secrets import redacted
from lowmark.files.records import plain
from lowmark.judging.llm.event_loop import submit
from lowmark.plugins.registry import find_named
from lowmark.plugins.source import source_of
from lowmark.run.systems.job import CRASH, Attempt, Job, System, failed, unpacked


def function_system(named: str | Callable[[Job], Any], jobs: int, folders: Sequence[Path]) -> System:
    began = time.monotonic()
    try:
        function = find_named(named, folders) if isinstance(named, str) and ":" in named else named
    except LookupError as error:
        raise InputError(*error.args) from None
    if not callable(function):
        raise InputError(f"{excerpt(named)} is not a function", "Write module:function, for one that takes a job.")
    loaded = time.monotonic() - began

    def attempt(job: Job) -> Attempt:
        began = time.monotonic()
        try:
            returned = function(job)
            returned = submit(returned).result() if inspect.iscoroutine(returned) else returned
        except (Exception, SystemExit) as error:
            return failed(
                CRASH, f"The function raised {type(error).__name__}: {redacted(str(error))[:600]}"
            ) | _measured(began)
        measured = _measured(began)
        try:
            json.dumps(returned, allow_nan=False, skipkeys=True, default=plain)  # `plain` alone reads NaN as null
            return unpacked(plain(returned)) | measured
        except (ValueError, RecursionError) as error:
            return failed(MALFORMED_OUTPUT, f"The function's output is not usable: {error}.") | measured

    name = getattr(function, "__name__", type(function).__name__)
    source = source_of(function)
    described = {"source": "function", "function": name, "code": source.own}
    described |= {"imports": source.imports} if source.imports else {}
    return System(described, attempt, jobs, load_seconds=loaded)


def _measured(began: float) -> Attempt:
    """The memory is that of this whole process, since the function runs in it."""
    measured = {"seconds": time.monotonic() - began}
    with suppress(ImportError):
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        measured["peak_memory_mb"] = round(peak / (2**20 if sys.platform == "darwin" else 2**10), 1)
    return measured
