"""Tokens, cost and replies: for each case and scorer, and for the run."""

from collections.abc import Iterator, Mapping
from typing import Any

from lowmark.run.engine.judging import Judged
from lowmark.run.metrics.types import total

_SUMMED = ("requests", "cached", "input_tokens", "output_tokens", "cost", "cached_cost")


def usage_of(judged: Judged) -> dict[str, Any]:
    """Tokens and `cost` are of this run's requests. `cached_cost` is what the replies from the cache once cost."""
    calls = [call for question in judged.calls for call in question if call.is_counted]
    fresh = [call.reply for call in calls if call.reply and not call.cached]
    reused = [call.reply for call in calls if call.reply and call.cached]
    return {
        "requests": len(calls) - len(reused),
        "cached": len(reused),
        "input_tokens": total(reply.input_tokens for reply in fresh),
        "output_tokens": total(reply.output_tokens for reply in fresh),
        "cost": None if any(call.is_lost for call in calls) else total(reply.cost for reply in fresh),
        "cached_cost": total(reply.cost for reply in reused),
        "seconds": round(sum(call.seconds for call in calls), 4),
    }


def add_usage(so_far: Mapping[str, Any], usage: Mapping[str, Any]) -> dict[str, Any]:
    return {key: total([so_far.get(key, 0), usage.get(key, 0)]) for key in _SUMMED}


def replies_of(judged: Judged) -> Iterator[dict[str, Any]]:
    """Every reply, usable or not. Of those to one question, the last is the one that was read for the outcome."""
    for number, question in enumerate(judged.calls):
        yield from ({"question": number, "key": call.key, **call.reply.json()} for call in question if call.reply)
