"""Writes a run folder. Its files are written aside and moved in together, so half a run never looks whole."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TextIO

from filelock import FileLock, Timeout

from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place
from lowmark.files.images import FOLDER as IMAGES
from lowmark.files.images import ImageStore
from lowmark.run.folder.earlier_replies import EarlierRun
from lowmark.run.folder.reading import FORMAT, MANIFEST, STUDIES, read_document, read_manifest
from lowmark.run.folder.signing import SIGNATURE, file_digests, seal_of
from lowmark.run.folder.stored_config import current_digests

_STAGE = ".writing"
_LOCK = ".lock"
_JOURNAL = "attempts.partial.jsonl"
_UNUSABLE = ".unusable.jsonl"
_REPLIES = "replies.jsonl"
_ELSEWHERE = "Choose another --out, or delete this folder if it is not needed."


class RunWriter:
    def __init__(self, folder: Path, files: ExitStack, manifest: Mapping[str, Any], earlier: Mapping[str, Any]) -> None:
        self.manifest = manifest
        self.unusable = folder / _UNUSABLE
        """A file for the replies that the cache does not keep, which outlasts a run that is stopped."""
        self._folder, self._stage, self._files, self._earlier = folder, folder / _STAGE, files, earlier
        self._open: dict[str, TextIO] = {}

    def file(self, name: str) -> TextIO:
        if name not in self._open:
            (self._stage / name).touch(mode=0o600)
            # A lone surrogate in a case is written as its escape, and does not end the run.
            file = (self._stage / name).open("w", encoding="utf-8", errors="backslashreplace", newline="\n")
            self._open[name] = self._files.enter_context(file)
        return self._open[name]

    def add(self, name: str, row: Mapping[str, Any]) -> None:
        self.file(name).write(strict_json.line(row))

    def keep(self, images: ImageStore) -> None:
        """Each is named by its digest, so none replaces another."""
        images.move_to(self._folder)

    def journal(self) -> IO[bytes]:
        """A file for a system's attempts, which outlasts a run that is stopped."""
        (self._folder / _JOURNAL).touch(mode=0o600)
        return self._files.enter_context((self._folder / _JOURNAL).open("r+b"))

    def earlier_replies(self) -> EarlierRun | None:
        """Those of the run that is being written again. If they have been edited, they are kept aside and not used."""
        if not (file := self._folder / _REPLIES).is_file():
            return None
        replies_digest = file_digests(self._folder, [_REPLIES])[_REPLIES]
        # A run that was caught in the middle has the digests of the files that were to come.
        if (
            not self._earlier["complete"]
            or self._earlier.get("files", {}).get(_REPLIES, replies_digest) == replies_digest
        ):
            with suppress(ValueError, KeyError, TypeError):
                return EarlierRun(self._files.enter_context(file.open("rb")))
        (self._folder / STUDIES).mkdir(mode=0o700, exist_ok=True)
        shutil.copy(file, self._folder / STUDIES / f"replies-edited-{replies_digest[:8]}.jsonl")
        return None

    def finish(self, will_be_signed: bool) -> None:
        self._files.close()
        manifest = {**self.manifest, "files": file_digests(self._stage)}
        if (self._folder / SIGNATURE).exists() and self._earlier["complete"] and not will_be_signed:
            if not self._is_as_signed(manifest):
                remedy = "Add --key-env to sign it again, or choose another --out."
                raise InputError("this run is signed, and would change", remedy, Place(str(self._folder)))
        else:
            self.mark(manifest, complete=False)
            (self._folder / SIGNATURE).unlink(missing_ok=True)
            for name in self._open:
                (self._stage / name).replace(self._folder / name)
            self.mark({**manifest, "seal": seal_of(manifest)}, complete=True)
        for name in (_JOURNAL, _UNUSABLE):
            (self._folder / name).unlink(missing_ok=True)

    def mark(self, manifest: Mapping[str, Any], *, complete: bool) -> None:
        (self._stage / MANIFEST).touch(mode=0o600)
        (self._stage / MANIFEST).write_text(strict_json.document({"format": FORMAT, "complete": complete, **manifest}))
        (self._stage / MANIFEST).replace(self._folder / MANIFEST)

    def _is_as_signed(self, manifest: Mapping[str, Any]) -> bool:
        """Whether only the date and the usage differ, so that the signed files can stay."""
        files = file_digests(self._folder)
        old, new = (read_document(folder / "summary.json") for folder in (self._folder, self._stage))
        is_same = all(files.get(name) == manifest["files"][name] for name in ("results.jsonl", "labels.jsonl"))
        return is_same and all(old[key] == new[key] for key in ("metrics", "slices", "gates", "unscored"))


@contextmanager
def writing(folder: Path, manifest: Mapping[str, Any], will_be_signed: bool) -> Iterator[RunWriter]:
    """Claim a folder that is new, empty, or holds this same run. A finished run stays whole until the next one is."""
    place = Place(str(folder))
    try:
        if folder.is_file():
            raise InputError("this is a file", "Choose a new or empty folder for --out.", place)
        if folder.exists():
            _earlier_run(folder, manifest)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(PermissionError):  # another user's, such as a mounted volume; each file is private too
            folder.chmod(0o700)
        with FileLock(folder / _LOCK, timeout=0, mode=0o600), ExitStack() as files:
            earlier = _earlier_run(folder, manifest) or {"complete": False}
            (folder / _STAGE).mkdir(mode=0o700, exist_ok=True)
            writer = RunWriter(folder, files, manifest, earlier)
            try:
                if not earlier["complete"]:
                    writer.mark(manifest, complete=False)
                yield writer
                writer.finish(will_be_signed)
            finally:
                with suppress(OSError):
                    files.close()
                shutil.rmtree(folder / _STAGE, ignore_errors=True)
    except Timeout:
        raise InputError(
            "another run is writing to this folder", "Wait for it, or choose another --out.", place
        ) from None
    except OSError as error:
        remedy = "Check the disk's free space and the path. Replies so far are cached, so the same command resumes."
        raise InputError(f"the run cannot be written: {error.strerror or error}", remedy, place) from None


def _earlier_run(folder: Path, manifest: Mapping[str, Any]) -> dict[str, Any] | None:
    """The manifest of the run that this one would replace. Raises if that would lose anything."""
    place = Place(str(folder))
    held = {path.name for path in folder.iterdir()} - {_STAGE, _LOCK, _UNUSABLE, ".DS_Store"}
    if not held:
        return None
    if MANIFEST not in held:
        raise InputError("this folder is not empty, and holds no run", "Choose a new or empty folder for --out.", place)
    earlier = read_manifest(folder)
    # A run that stopped left only its manifest, with its replies in the cache. A mended config may reuse the folder.
    if held <= {MANIFEST, IMAGES} and not earlier["complete"]:
        return earlier
    old, new = current_digests(earlier), manifest["digests"]
    is_same_system = all(old.get(key) == new.get(key) for key in ("given", "system"))
    if _JOURNAL in held and not earlier["complete"]:
        if not is_same_system:
            raise InputError("this folder holds the outputs of another system, or for other cases", _ELSEWHERE, place)
        return earlier
    if (folder / "system.jsonl").exists():
        remedy = f"Choose another --out. To score the same outputs again, give --predictions {folder} as the system."
        raise InputError("this folder holds a system's outputs, which a new run would replace", remedy, place)
    differences = {
        "a judge at another address": any(
            manifest["endpoints"].get(s, at) != at for s, at in earlier.get("endpoints", {}).items()
        ),
        "another config or judge": old["config"] != new["config"],
        "other cases": old["cases"] != new["cases"],
        "another system": not is_same_system,
        "other labels": old["labels"] not in (None, new["labels"]),
        "the judges on" if earlier["judges"] else "the judges off": earlier["judges"] != manifest["judges"],
        "a check that has no source to compare": bool(earlier["opaque"]),
        "other scoring rules": earlier["rules"] != manifest["rules"],
    }
    if difference := next((words for words, differs in differences.items() if differs), None):
        raise InputError(f"this folder holds a different run, made with {difference}", _ELSEWHERE, place)
    return earlier
