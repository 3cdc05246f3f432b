"""Opens a text file in its encoding."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lowmark.core.errors import InputError, Place

# Those in which Windows saves a spreadsheet. With rarer ones too, short files are often mistaken.
_CODE_PAGES = (
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp874",
    "cp932",
    "cp949",
    "gb18030",
)
_EXAMINED = 32 << 20


@contextmanager
def open_text(path: Path, encoding: str | None = None, remedy: str = "Save it as UTF-8.") -> Iterator[TextIO]:
    """The file as text, with every kind of line ending read as a newline. By default it is Unicode, as JSON is."""
    try:
        encoding = encoding or json.detect_encoding(_head(path, 4))
        with path.open(encoding=encoding) as file:
            yield file
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeError:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), None)
        raise InputError(f"this line is not valid text in {encoding}", remedy, Place(str(path), line)) from None


def code_page(path: Path) -> str | None:
    """The encoding of a file that is not Unicode. For one that is mostly so, any would garble the good lines."""
    data = _head(path, _EXAMINED)
    text = data.decode(json.detect_encoding(data), "replace")
    if len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd"):
        return None
    import chardet

    return chardet.detect(data, max_bytes=_EXAMINED, include_encodings=_CODE_PAGES)["encoding"]


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot be read: {error.strerror or error}", "Check the path.", Place(str(path)))


def _head(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise unreadable(path, error) from None
