"""Finds a local model's files: in a folder, in the hub's cache, or on the hub."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lowmark.core.errors import JudgeError
from lowmark.files.paths import typed_path

# The revision with which each built-in judge was measured, and its size in GB. The weights behind a name can change.
_PINNED = {
    "google/flan-t5-base": ("7bcac572ce56db69c1ea7c8af255c5d7c9672fc2", 1),
    "ibm-granite/granite-3.3-2b-instruct": ("707f574c62054322f6b5b04b6d075f0a8f05e0f0", 5),
}


def model_folder(name: str, patterns: Sequence[str], revision: str | None = None) -> Path:
    """With the files that match `patterns`. Once they are here, the hub is not asked again."""
    from huggingface_hub import snapshot_download

    if (folder := typed_path(name)).is_dir():
        return folder
    pinned, size = _PINNED.get(name, (None, None))
    wanted = {"repo_id": name, "revision": revision or pinned, "allow_patterns": list(patterns)}
    with suppress(Exception):
        if _is_whole(folder := Path(snapshot_download(**wanted, local_files_only=True))):  # type: ignore[call-overload]
            return folder
    logging.getLogger("lowmark").warning(
        "Downloading %s from huggingface.co (%sonce) for the local judge.", name, f"about {size} GB, " if size else ""
    )
    try:
        return Path(snapshot_download(**wanted))  # type: ignore[call-overload]
    except Exception as error:
        remedy = "Check its name and the connection to huggingface.co, or write local/<folder> for a copy on disk."
        raise not_loaded(name, error, remedy) from None


def not_loaded(name: str, error: BaseException, remedy: str) -> JudgeError:
    why = str(error).strip().partition("\n")[0] or type(error).__name__
    cause = f"the local judge's model {name} could not be loaded: {why}"
    return JudgeError(cause, f"{remedy}\n  --no-judge runs the checks alone.")


def _is_whole(folder: Path) -> bool:
    """A download that was stopped leaves only the files that it had finished."""
    weights = [file.stem for file in folder.glob("*.safetensors")]
    parts = weights[0].rpartition("-of-")[2] if weights else ""
    has_weights = len(weights) >= (int(parts) if parts.isdecimal() else 1)
    return has_weights and all((folder / file).is_file() for file in ("config.json", "tokenizer.json"))
