"""Usable replies on disk, so that none is paid for twice."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_RAW
from platformdirs import user_cache_path

from lowmark.core.errors import InputError, Place
from lowmark.files.paths import typed_path
from lowmark.judging.exchange import Reply

# The name carries the format's version. A release that changes keys or values reads this folder too.
_FOLDER = "replies-1"


CacheOption = str | os.PathLike[str] | bool | None
"""A folder; or False for no cache. By default it is LOWMARK_CACHE, or else the user's cache folder."""


def cache_folder(given: CacheOption) -> Path:
    named = None if isinstance(given, bool) else given
    return typed_path(named or os.environ.get("LOWMARK_CACHE") or user_cache_path("lowmark", appauthor=False))


def stored_files(folder: Path) -> list[Path]:
    """The files that are the cache's. Whatever else is in the folder is not."""
    return sorted((folder / _FOLDER).glob(f"{diskcache.core.DBNAME}*"))


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles whatever its folder holds (CVE-2025-69872). This stores and reads text, and nothing else."""

    def store(self, value: str, read: bool, key: Any = None) -> tuple[int, int, None, str]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> str | None:
        return value if mode == MODE_RAW and isinstance(value, str) else None

    def get(self, key: Any, raw: bool) -> str | None:
        return key if raw and isinstance(key, str) else None

    def remove(self, file_path: str) -> None:
        """No value is kept in a file, so a row that names one is not ours to act on."""


class ReplyCache:
    """Replies by key. Nothing is evicted, and only the user can read the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / _FOLDER
        with self._explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._folder.chmod(0o700)
            (self._folder / diskcache.core.DBNAME).touch(mode=0o600)
            self._store = diskcache.Cache(str(self._folder), disk=_TextOnly, eviction_policy="none", cull_limit=0)

    def get(self, key: str) -> Reply | None:
        with self._explained():
            text = self._store.get(key, retry=True)
        try:
            reply = Reply.from_json(json.loads(text))
        except (TypeError, ValueError):
            return None
        return reply if isinstance(reply.content, str) and isinstance(reply.finish_reason, str) else None

    def put(self, key: str, reply: Reply) -> None:
        with self._explained():
            self._store.set(key, json.dumps(reply.json()), retry=True)

    def replies(self) -> Iterator[Reply]:
        with self._explained():
            yield from filter(None, map(self.get, filter(None, self._store.iterkeys())))

    def close(self) -> None:
        self._store.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            remedy = "Check the disk and the folder's owner, name another with --cache, or run `lowmark cache clear`."
            raise InputError(f"the cache cannot be used: {error}", remedy, Place(str(self._folder))) from None
