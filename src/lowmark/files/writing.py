"""Writes a file whole, and holds a lock while one is read and written again."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lowmark.core.errors import InputError, Place


class UnwritableError(InputError):
    """The disk or a folder's permissions are at fault, and not what was to be written."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Around reading a file of this folder and writing it again, which other commands may be doing too."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder / ".lock", timeout=60, mode=0o600):
            yield
    except OSError as error:
        raise UnwritableError(
            f"cannot be written: {error}", "Check the disk and the folder.", Place(str(folder))
        ) from None


def write_whole(path: Path, text: str, *, public: bool = False) -> None:
    """A reader finds the old file or the new, and never a part. Unless it is `public`, only its owner can read it."""
    aside = path.with_name(f".lowmark-{os.getpid()}-{threading.get_ident()}")
    try:
        path.parent.mkdir(0o777 if public else 0o700, parents=True, exist_ok=True)
        aside.touch(mode=0o666 if public else 0o600)
        with aside.open("wb") as file:
            file.write(text.encode("utf-8", "backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    except OSError as error:
        with suppress(OSError):
            aside.unlink()
        raise UnwritableError(
            f"cannot be written: {error.strerror}", "Check the disk and the path.", Place(str(path))
        ) from None
