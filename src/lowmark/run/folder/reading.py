"""Reads a run folder's files."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place

FORMAT = "lowmark.run/1"
MANIFEST = "manifest.json"
STUDIES = "studies"


def is_finished(folder: Path) -> bool:
    with suppress(InputError):
        return bool(read_manifest(folder)["complete"])
    return False


def read_finished(folder: Path) -> dict[str, Any]:
    """The manifest of a run that is complete."""
    if not (manifest := read_manifest(folder))["complete"]:
        raise InputError("this run did not finish", "Run the same command again to finish it.", Place(str(folder)))
    return manifest


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise InputError("this is not a run folder", "Give the folder that `lowmark run` wrote.", Place(str(folder)))
    manifest = read_document(folder / MANIFEST)
    place = Place(str(folder / MANIFEST))
    if (version := str(manifest.get("format"))) != FORMAT or not {"complete", "digests", "config"} <= set(manifest):
        if version.startswith("lowmark.run/") and version != FORMAT:
            raise InputError(f"this run is in the format {version}, from a later lowmark", "Upgrade lowmark.", place)
        raise InputError("this is not the manifest of a lowmark run", "Choose another folder.", place)
    return manifest


def read_document(path: Path) -> dict[str, Any]:
    try:
        return dict(strict_json.decoder.decode(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise damaged(Place(str(path)), error) from None


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    number = None
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):  # noqa: B007 (the handler names the line)
                yield json.loads(line)
    except (OSError, ValueError) as error:
        raise damaged(Place(str(path), number), error) from None


def damaged(place: Place, error: Exception) -> InputError:
    return InputError(f"part of the run is missing or damaged: {error}", "Restore it, or run again.", place)
