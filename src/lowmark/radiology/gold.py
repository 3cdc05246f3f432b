"""An answer key's findings, read as the source's are, so that they enter the same comparison."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lowmark.core.text import as_text
from lowmark.files.cells import structure_in
from lowmark.radiology.finding import SIDES, STATUSES, Mention
from lowmark.radiology.reader.reading import read_text
from lowmark.radiology.vocabulary import URGENCIES, Vocabulary

GOLD = "gold"


def gold_mentions(gold: Any, vocabulary: Vocabulary, language: str, exam: str) -> Iterator[Mention]:
    """`gold` is text, a list of texts or of {finding, side, status, urgency}, or a status by finding."""
    items = structure_in(gold)
    if isinstance(items, dict):
        by_name = [{"finding": name, "status": status} for name, status in items.items()]
        items = items.get("findings", [items] if "finding" in items else by_name)
    for item in items if isinstance(items, list) else [items]:
        entry = {"finding": item} if isinstance(item, str) else item
        if not isinstance(entry, dict) or not isinstance(entry.get("finding"), str):
            raise ValueError("each finding in gold is text, or has its text under 'finding'")
        given: dict[str, Any] = {
            key: str(entry[key]).lower() for key in ("side", "status", "urgency") if entry.get(key)
        }
        allowed = {"side": SIDES, "status": STATUSES, "urgency": URGENCIES}
        if wrong := next((key for key, value in given.items() if value not in allowed[key]), None):
            raise ValueError(f"a {wrong} in gold is one of {', '.join(allowed[wrong])}")
        start = max(as_text(gold).find(entry["finding"]), 0)
        span = (start, min(start + len(entry["finding"]), len(as_text(gold))))
        for mention in read_text(entry["finding"].replace("_", " "), vocabulary, language, exam).mentions:
            marks = mention.marks | {GOLD, "own_side"}
            yield replace(mention, start=span[0], end=span[1], marks=marks, is_sure=True, **given)
