"""Rows in a temporary file, from which they stream as often as is needed."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import IO, Any, TypeVar

from lowmark.core import strict_json
from lowmark.core.case import case_from_row
from lowmark.core.content import TOOL_CALLS, images_in
from lowmark.core.errors import InputError, counted
from lowmark.files.images import ImageStore

T = TypeVar("T")
_MOST_COLLAPSED = 1000
_MOST_TOOLS = 20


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

    def __init__(self, file: IO[bytes], rows: Iterable[Mapping[str, Any]], images: ImageStore) -> None:
        self._file, self._size, self.images = file, 0, images
        self.filled: set[str] = set()
        """The fields and columns that some case has."""
        self.with_images: set[str] = set()
        """Those of them that hold an image in some case."""
        content = hashlib.sha256()
        calls: Counter[str] = Counter()
        outputs: set[int] = set()
        sources: set[int] = set()
        for row in rows:
            line = strict_json.line(row).encode()
            _on_disk(file.write, line)
            content.update(line)
            self._size += 1
            self.filled.update(row)
            if b'"image_url"' in line:
                self.with_images.update(name for name, value in row.items() if images_in(value))
            if TOOL_CALLS in row:
                with suppress(ValueError):  # a check that reads them says what is wrong
                    calls.update(call.name for call in case_from_row(row).tool_calls)
            if len(outputs) <= _MOST_COLLAPSED and _is_a_sentence(output := str(row.get("output"))):
                outputs.add(hash(output))
                sources.add(hash(str(row.get("reference") or row.get("input") or row["id"])))
        _on_disk(file.flush)
        self.digest = content.hexdigest()
        self.notes = [_calls_in_words(calls)] if calls else []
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


def _calls_in_words(calls: Counter[str]) -> str:
    each = [f"{name} {count:,}" for name, count in calls.most_common(_MOST_TOOLS)]
    others = [counted(len(calls) - _MOST_TOOLS, "other tool")] * (len(calls) > _MOST_TOOLS)
    return f"The cases hold {counted(calls.total(), 'tool call')}: {', '.join(each + others)}."


def _is_a_sentence(output: str) -> bool:
    """A short answer, such as a label, is expected to repeat."""
    return len(output) > 20 or (" " in output and output.endswith("."))
