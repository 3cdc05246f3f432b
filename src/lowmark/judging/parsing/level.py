"""Reads the level out of a reply: repairs what has one meaning, and never guesses."""

import json
import re
from typing import Any

from lowmark.core.errors import excerpt
from lowmark.core.outcome import Outcome, Scored, Unscored
from lowmark.core.scale import Ordinal
from lowmark.core.text import fold
from lowmark.judging.exchange import EXPLANATION, Reply
from lowmark.judging.parsing.loose_json import JsonObject, Unreadable, objects_in

_CUT_SHORT = {
    "length": Unscored("truncated", "the reply ran out of tokens; raise max_tokens in the judge's params"),
    "content_filter": Unscored("refusal", "the provider's content filter stopped the reply"),
    "refusal": Unscored("refusal", "the model refused to answer"),
    "abort": Unscored("truncated", "the server aborted the reply"),
    "error": Unscored("truncated", "the server failed during the reply"),
}
_LOOSE_LEVEL = re.compile(
    r"""(?P<quoted>["'“])?\blevel["'”*]{0,2}\s{0,9}:[\s*]{0,9}(?:["'“](?P<text>[^"”\n]{0,256}?)(?:["'”]|$)|(?P<word>[\w.+-]+))""",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\.{3}|…|<[^<>]*>")
_LAST_LINE = re.compile(r"(?:\A|(?:\A|\n)\**level\**[ \t]*:\**[ \t]*)(?P<level>[^\n]{1,300})\Z", re.IGNORECASE)
_BEGUN = re.compile(r"""\{\s*["'](?:reasoning|explanation)["']\s*:\s*["'](?![.…<])""", re.IGNORECASE)
# As Prometheus and MT-Bench's judges were trained to end.
_MARKED = re.compile(r"\[RESULT\]\s*\(?(?P<result>[^\n()\[\]]{1,64})\)?|\[\[(?P<rating>[^\n\[\]]{1,64})\]\]")
_REASONS = ("reasoning", EXPLANATION)
_FENCE = re.compile(r"\A```\w*|```\Z")


def objects_of(reply: Reply) -> tuple[list[JsonObject], str] | Unscored:
    """The JSON objects of a reply that is whole, and the text around them."""
    if cut := _CUT_SHORT.get(reply.finish_reason):
        is_explained = cut.reason == "refusal" and reply.content
        return Unscored(cut.reason, f"{cut.detail}: {excerpt(reply.content, 200)}") if is_explained else cut
    if not reply.content or not fold(reply.content):
        return Unscored("empty_reply", "the reply has no text")
    try:
        return objects_in(reply.content)
    except Unreadable as fault:
        return Unscored("unreadable_reply", str(fault))


def read_level(reply: Reply, scale: Ordinal, graded: str = "") -> Outcome:
    """The level and the reasoning, if every verdict in the reply names the same level of the scale.

    `graded` is the case's text. A verdict that the reply may only be quoting from it does not count.
    """
    if isinstance(parts := objects_of(reply), Unscored):
        return parts
    assert reply.content
    objects, around = [_unwrapped(candidate) for candidate in parts[0]], parts[1]
    verdicts = [
        (value, candidate)
        for candidate in objects
        for value in _values(candidate, "level")
        if not _is_echo(value, scale)
    ]
    if verdicts:
        named, reasoning = [value for value, _ in verdicts], "\n".join(_lines(_values(verdicts[0][1], *_REASONS)))
    elif not objects and (last := _LAST_LINE.search(around.strip())) and _level(last["level"], scale):
        named, reasoning = [last["level"]], around.strip()[: last.start()].strip()
    elif not objects and (marks := list(_MARKED.finditer(around))) and not around[marks[-1].end() :].strip(" .*\n"):
        named, reasoning = (
            [(mark["result"] or mark["rating"]).strip(" *") for mark in marks],
            around[: marks[-1].start()],
        )
        if fold(marks[-1][0]) in fold(graded):
            return Unscored("ambiguous_reply", f"the reply may only be quoting {excerpt(marks[-1][0])} from the case")
    else:
        return Unscored("unreadable_reply", f"the reply gives no level: {excerpt(reply.content, 200)}")

    # A broken object may hide a second verdict: in the text around it, or inside a string whose end was misjudged.
    mended = [
        value for candidate in objects if candidate.mended for _, value in candidate.pairs if isinstance(value, str)
    ]
    doubtful = [around if verdicts else reasoning, *mended]
    levels = {_level(value, scale) for value in [*named, *(v for text in doubtful for v in _loose_levels(text, scale))]}
    if len(levels) > 1 or _BEGUN.search(around):
        return Unscored("ambiguous_reply", f"the reply gives more than one verdict: {excerpt(reply.content, 200)}")
    if (level := levels.pop()) is None:
        return Unscored("off_scale", f"the judge answered {excerpt(named[0])}, which is not on the scale ({scale})")
    planted = "level" in graded.lower() and any(_level(v, scale) == level for v in _loose_levels(graded, scale))
    if planted and not _is_its_own(reply.content, reasoning, level, graded):
        return Unscored("ambiguous_reply", f"the reply may only be quoting the level '{level}' from the case")
    return Scored(level, reasoning=reasoning)


def _level(value: Any, scale: Ordinal) -> str | None:
    return scale.read(value) or (scale.read(value.removesuffix(".")) if isinstance(value, str) else None)


def _is_its_own(content: str, reasoning: str, level: str, graded: str) -> bool:
    """Whether the reply is one valid object and no more, and neither it nor its ending is copied from the case."""
    body = _FENCE.sub("", content.strip())
    try:
        json.loads(body)
    except (ValueError, RecursionError):
        return False
    ending = f'{"".join(reasoning.split()[-1:])}","level":"{level}"'
    text = "".join(fold(graded).split())
    return not any("".join(fold(part).split()) in text for part in (body, ending))


def _unwrapped(candidate: JsonObject) -> JsonObject:
    """The verdict inside a wrapper, such as a tool call's, that holds it and gives no opinion of its own."""
    inner = [JsonObject(value, candidate.mended) for _, value in candidate.pairs if isinstance(value, tuple)]
    is_wrapper = len(inner) == 1 and sum(key not in ("name", "type") for key, _ in candidate.pairs) == 1
    return inner[0] if is_wrapper and not _values(candidate, "level") and _values(inner[0], *_REASONS) else candidate


def _values(candidate: JsonObject, *keys: str) -> list[Any]:
    return [value for name, value in candidate.pairs if fold(name) in keys]


def _is_echo(value: Any, scale: Ordinal) -> bool:
    """Whether this only repeats the format that was asked for."""
    return isinstance(value, str) and bool(_PLACEHOLDER.fullmatch(value)) and scale.read(value) is None


def _loose_levels(text: str, scale: Ordinal) -> list[str]:
    """What follows a `level` key outside a whole object. In prose, only a level of the scale counts."""
    levels = []
    for match in _LOOSE_LEVEL.finditer(text):
        value = match["text"] if match["word"] is None else match["word"].rstrip(".") or "..."
        if not _is_echo(value, scale) and (match["quoted"] or scale.read(value) is not None):
            levels.append(value)
    return levels


def _lines(values: list[Any]) -> list[str]:
    """Reasoning as text, also where it came as a list of points."""
    points = (point for value in values for point in (value if isinstance(value, list) else [value]))
    return [point for point in points if isinstance(point, str)]
