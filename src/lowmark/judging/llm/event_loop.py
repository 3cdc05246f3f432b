"""The one event loop on which every model is called.

litellm binds its logging worker and its HTTP sessions to the first loop that it sees. One loop on a thread of its own
lets a run start from any thread, and from inside a loop that is already running.
"""

import asyncio
import atexit
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from lowmark.core.errors import LowmarkError

T = TypeVar("T")

_starting = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}  # by process, since a fork copies the loop but not its thread


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        if os.getpid() not in _loops:
            _loops[os.getpid()] = loop = asyncio.new_event_loop()
            loop.set_exception_handler(_report)
            threading.Thread(target=loop.run_forever, name="lowmark-judges", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loops[os.getpid()])


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """What stops a run is raised in every task that is under way. The run reports it once, and the rest is noise."""
    if not isinstance(context.get("exception"), LowmarkError):
        loop.default_exception_handler(context)


async def off_loop(work: Callable[[], T]) -> T:
    """Run slow, blocking work on a thread that Ctrl-C need not wait for."""
    result: Future[T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


def close_at_exit(close: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run `close` on the loop as the process ends, then end the tasks that are left, so that none warns on stderr."""

    async def finish() -> None:
        await close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def wait() -> None:
        if os.getpid() in _loops and not sys.is_finalizing():
            with suppress(Exception):
                submit(finish()).result(timeout=2)

    atexit.register(wait)
