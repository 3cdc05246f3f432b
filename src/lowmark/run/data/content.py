"""Gives a row's fields their types, and takes its images into the store."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lowmark.core.content import MESSAGES, decoded, read_content
from lowmark.core.conversation import ASSISTANT, USER, image_in, written_messages
from lowmark.core.text import as_text
from lowmark.files.images import ImageStore, as_image_parts
from lowmark.files.table import Table

_ROLES = {"input": USER, MESSAGES: USER, "output": ASSISTANT, "baseline": ASSISTANT, "reference": ASSISTANT}


@dataclass(frozen=True)
class ContentReader:
    """An image's path starts `beside` the table.

    A bare path is an image only in the `shown` columns, which a model sees: elsewhere it may be just a file's name.
    """

    beside: Path = Path()
    shown: Collection[str] = ()
    images: ImageStore = field(default_factory=ImageStore)

    def read(self, row: dict[str, Any], *, is_prompt: bool = False) -> dict[str, Any]:
        """Changes the row, and returns it. Raises ValueError."""
        return read_content(self.store_images(row), is_prompt=is_prompt)

    def store_images(self, row: dict[str, Any]) -> dict[str, Any]:
        for name, value in row.items():
            if name in _ROLES:
                value = decoded(value)
            if name in self.shown:
                value = as_image_parts(value, self.beside)
            if isinstance(value, (list, dict)) and self._may_hold_images(name, value):
                row[name] = self.images.stored(value, self.beside)
            elif isinstance(value, (list, dict)) and name in self.shown and '"data:image/' in as_text(value):
                raise ValueError(f"its {name} has an image inside other JSON; make it a content part, or a column")
        return row

    def _may_hold_images(self, name: str, value: Any) -> bool:
        if name in _ROLES or name in self.shown:
            return bool(written_messages(value, _ROLES.get(name, USER)))
        image = image_in(value[0] if isinstance(value, list) and value else value)
        return bool(image and image.url.startswith("data:"))


def folder_of(table: Table) -> Path:
    """Where the paths in a table start. For one in memory, that is the working folder."""
    return Path(table).absolute().parent if isinstance(table, (str, os.PathLike)) else Path.cwd()
