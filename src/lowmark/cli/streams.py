"""What every command does with its streams: results on stdout, all else on stderr, and errors without a traceback."""

import io
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lowmark.core.errors import LowmarkError, VerificationError
from lowmark.core.secrets import redacted

if TYPE_CHECKING:
    from lowmark.pages.server import Server

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@contextmanager
def working() -> Iterator[None]:
    """Around a library call. What a user's check prints goes to stderr, and an error that can be mended exits 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with _stdout_to_stderr():
            yield
    except LowmarkError as error:
        print(f"error: {inert(str(error))}", file=sys.stderr)
        raise typer.Exit(1 if isinstance(error, VerificationError) else 2) from None
    except KeyboardInterrupt:
        print("Stopped. Replies so far are cached, so the same command resumes.", file=sys.stderr)
        raise typer.Exit(130) from None
    except Exception:
        # Python's own code for this is 1, which here means a failed gate.
        print(redacted(traceback.format_exc()), end="", file=sys.stderr)
        raise typer.Exit(70) from None


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """The descriptor moves too, for a check that starts a program or calls C."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def inert(text: str) -> str:
    """Text from cases and judges, with nothing left in it that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def serve(server: "Server", remark: str) -> None:
    """Until Ctrl-C, which is the ordinary way to end it."""
    with server, suppress(KeyboardInterrupt):
        print(f"Open {server.url}", flush=True)
        print(inert(f"{remark}\nCtrl-C stops the server."), file=sys.stderr)
        server.wait()


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
