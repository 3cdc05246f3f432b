"""The replies in a run's folder, for when that run is written again. They may be the only copy."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import IO

from lowmark.judging.exchange import Reply


class EarlierRun:
    """Holds only where in `replies.jsonl` each question's replies are."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, tuple[int, int]] = {}
        offset = 0
        for (key, *_), lines in groupby(file, _question):
            sizes = list(map(len, lines))
            # Cases that ask the same question share its replies, and the one that sent it has them all.
            if len(sizes) > self._places.get(key, (0, 0))[1]:
                self._places[key] = offset, len(sizes)
            offset += sum(sizes)

    def __call__(self, key: str) -> Sequence[Reply]:
        offset, count = self._places.get(key, (0, 0))
        self._file.seek(offset)
        return [Reply.from_json(json.loads(self._file.readline())) for _ in range(count)]


def _question(line: bytes) -> tuple[str, ...]:
    row = json.loads(line)
    return tuple(row[name] for name in ("key", "id", "repeat", "scorer", "question"))
