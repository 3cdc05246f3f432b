"""Rows in a temporary file, from which they stream as often as is needed."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import IO, Any, TypeVar

from lowmark.core import strict_json
from lowmark.core.errors import InputError, counted

T = TypeVar("T")
_MOST_COLLAPSED = 1000


def temporary_file_in(stack: ExitStack) -> IO[bytes]:
    file: IO[bytes] = _on_disk(lambda: tempfile.TemporaryFile("w+b"))  # noqa: SIM115
    stack.callback(_discard, file)
    return file


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing fails on the same bytes as the write did.
    with suppress(OSError):
        file.close()


def _on_disk(action: Callable[..., T], *arguments: Any) -> T:
    try:
        return action(*arguments)
    except OSError as error:
        remedy = "Make room in the temporary folder, or name another in TMPDIR."
        raise InputError(f"cannot keep a working copy of the cases: {error.strerror}", remedy) from None


class CaseStore:
    """Cases, one for each result of a run. `digest` is that of the `cases.jsonl` that holds them."""

    def __init__(self, file: IO[bytes], rows: Iterable[Mapping[str, Any]]) -> None:
        self._file, self._size = file, 0
        self.filled: set[str] = set()
        """The fields and columns that some case has."""
        content = hashlib.sha256()
        outputs: set[int] = set()
        sources: set[int] = set()
        for row in rows:
            line = strict_json.line(row).encode()
            _on_disk(file.write, line)
            content.update(line)
            self._size += 1
            self.filled.update(row)
            if len(outputs) <= _MOST_COLLAPSED and _is_a_sentence(output := str(row.get("output"))):
                outputs.add(hash(output))
                sources.add(hash(str(row.get("reference") or row.get("input") or row["id"])))
        _on_disk(file.flush)
        self.digest = content.hexdigest()
        self.notes: list[str] = []
        if 0 < len(outputs) <= _MOST_COLLAPSED and len(sources) >= max(20, 5 * len(outputs)):
            texts = counted(len(outputs), "text")
            self.notes.append(f"The outputs have collapsed: {len(sources):,} different cases share {texts}.")

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (row for _, row in self.with_offsets())

    def with_offsets(self) -> Iterator[tuple[int, dict[str, Any]]]:
        offset = 0
        while line := self._line_at(offset):
            yield offset, json.loads(line)
            offset += len(line)

    def at(self, offset: int) -> dict[str, Any]:
        row: dict[str, Any] = json.loads(self._line_at(offset))
        return row

    def _line_at(self, offset: int) -> bytes:
        self._file.seek(offset)
        return self._file.readline()


def _is_a_sentence(output: str) -> bool:
    """A short answer, such as a label, is expected to repeat."""
    return len(output) > 20 or (" " in output and output.endswith("."))
