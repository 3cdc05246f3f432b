"""`cache`: what the cache of replies holds, and clearing it."""

import os
from contextlib import closing
from typing import Any

from lowmark.core.errors import InputError, Place
from lowmark.judging.llm.cache import ReplyCache, cache_folder, stored_files


def cache_contents(given: str | os.PathLike[str] | None) -> dict[str, Any]:
    """`cost` is of the replies whose price was known, and `unpriced` counts the others."""
    folder, costs = cache_folder(given), []
    if stored_files(folder):
        with closing(ReplyCache(folder)) as cache:
            costs = [reply.cost for reply in cache.replies()]
    size = sum(file.stat().st_size for file in stored_files(folder))
    known = [cost for cost in costs if cost is not None]
    return {
        "folder": str(folder),
        "replies": len(costs),
        "bytes": size,
        "cost": sum(known),
        "unpriced": len(costs) - len(known),
    }


def clear_cache(given: str | os.PathLike[str] | None) -> dict[str, Any]:
    """It needs no cache that can be read."""
    folder, size = cache_folder(given), 0
    try:
        for file in stored_files(folder):
            size += file.stat().st_size
            file.unlink()
    except OSError as error:
        raise InputError(
            f"the cache cannot be cleared: {error.strerror}", "Check its owner.", Place(str(folder))
        ) from None
    return {"folder": str(folder), "bytes_removed": size}
