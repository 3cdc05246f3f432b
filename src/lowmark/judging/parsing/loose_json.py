"""Finds the JSON objects in a model's reply, mending only the faults that have one meaning."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Pairs = tuple[tuple[str, Any], ...]

# Numbers keep their spelling, since levels do, and objects keep keys that are written twice.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str)
_LANDMARK = re.compile(r"""\{(?=\s*["'“\w])|</?think(?:ing)?>|\[/?think\]""", re.IGNORECASE)
_THOUGHT_ENDS = re.compile(r"</think(?:ing)?>|\[/think\]", re.IGNORECASE)
_KEY = re.compile(r"""\s*(?:"([^"\n]{0,80})"|'([^'\n]{0,80})'|“([^”\n]{0,80})”|(\w{1,80}))\s*:\s*""")
_WORD = re.compile(r"\w[\w.+-]*")
_GAP = r"\s*(?://[^\n]*\n\s*)?"  # space, and perhaps a comment
_CLOSES = rf"{_GAP}(?:,{_GAP})?\}}"
_PARTS = rf'{_GAP},{_GAP}|\s+(?=")'  # a comma, or the place where one was left out
_AFTER = re.compile(rf"(?P<closed>{_CLOSES})|{_PARTS}")
_NEXT_KEY = r"""(?:["'“][\w ]{1,80}["'”]|\w{1,80})\s*:"""
# A quote ends a string only where the object closes or the next key begins.
_STRING_ENDS = {
    opening: re.compile(rf"\\.|(?P<end>{closing})(?={_CLOSES}|(?:{_PARTS}){_NEXT_KEY})", re.DOTALL)
    for opening, closing in (('"', '"'), ("'", "'"), ("“", "”"))
}
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|["'\\/n])""")
_MOST_FALSE_STARTS = 200


class Unreadable(ValueError):
    """The reply has no one meaning."""


@dataclass(frozen=True, slots=True)
class JsonObject:
    """An object's keys and values in the order written. It is `mended` if it was not valid JSON."""

    pairs: Pairs
    mended: bool


def objects_in(text: str) -> tuple[list[JsonObject], str]:
    """The outermost objects that follow the model's thinking, and the text around them."""
    with suppress(ValueError):  # a reply that was encoded twice
        text = json.loads(text) if text.startswith('"') else text
    objects: list[JsonObject] = []
    around: list[str] = []
    kept = at = false_starts = 0
    while landmark := _LANDMARK.search(text, at):
        at = landmark.end()
        if landmark[0] == "{":
            if read := _object_at(text, landmark.start()):
                objects.append(read[0])
                around.append(text[kept : landmark.start()])
                kept = at = read[1]
            elif (false_starts := false_starts + 1) > _MOST_FALSE_STARTS:
                raise Unreadable("the reply is full of broken JSON")
        elif landmark[0][1] == "/":
            # Some chat templates open the thinking in the prompt, so all before this tag is a draft.
            objects, around, kept = [], [], at
        elif ends := _THOUGHT_ENDS.search(text, at):
            around.append(text[kept : landmark.start()])
            kept = at = ends.end()
        else:
            raise Unreadable("the reply ends while the model is still thinking")
    return objects, "\n".join([*around, text[kept:]])


def _object_at(text: str, start: int) -> tuple[JsonObject, int] | None:
    try:
        pairs, end = _DECODER.raw_decode(text, start)
        return JsonObject(pairs, mended=False), end
    except (ValueError, RecursionError):
        pass
    entries = []
    at = start + 1
    while (key := _KEY.match(text, at)) and (value := _value_at(text, key.end())):
        entries.append((key[key.lastindex or 0], value[0]))
        if not (after := _AFTER.match(text, value[1])):
            break
        if after["closed"]:
            return JsonObject(tuple(entries), mended=True), after.end()
        at = after.end()
    return None


def _value_at(text: str, start: int) -> tuple[Any, int] | None:
    if ends := _STRING_ENDS.get(text[start : start + 1]):
        end = next((match for match in ends.finditer(text, start + 1) if match["end"]), None)
        return end and (_ESCAPE.sub(_unescape, text[start + 1 : end.start()]), end.end())
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        word = _WORD.match(text, start)
        return word and (word[0], word.end())


def _unescape(match: re.Match[str]) -> str:
    """Other backslashes stay: in a reply that broke the rules of JSON, `\\times` is LaTeX and not a tab."""
    escape = match[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else "\n" if escape == "n" else escape
