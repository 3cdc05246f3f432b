"""A case's fields as a page's script takes them."""

from collections.abc import Mapping
from typing import Any

from lowmark.core.content import images_in
from lowmark.core.shown_fields import shown_texts
from lowmark.files.images import ImageStore


def page_texts(fields: Mapping[str, Any], images: ImageStore, longest_side: int | None = None) -> list[list[Any]]:
    """Each name and text, and then a data URL for each of its images."""
    return [
        [name, text, *filter(None, (images.data_url(image, longest_side) for image in images_in(fields[name])))]
        for name, text in shown_texts(fields).items()
    ]
