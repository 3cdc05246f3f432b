"""Digests of a run's files, and HMAC-SHA256 signatures."""

import hashlib
import hmac
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lowmark.core.digest import digest
from lowmark.core.errors import InputError
from lowmark.core.secrets import declare_secret

SIGNATURE = "signature.json"
FILES = (
    *("cases.jsonl", "labels.jsonl", "results.jsonl", "replies.jsonl", "usage.jsonl", "system.jsonl"),
    *("summary.json", "report.html"),
)
_FORMAT = "lowmark.signature/1"


def file_digests(folder: Path, names: Iterable[str] = FILES) -> dict[str, str]:
    digests = {}
    for name in (name for name in names if (folder / name).is_file()):
        with (folder / name).open("rb") as file:
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def seal_of(manifest: Mapping[str, Any]) -> str:
    """Anyone can compute this, so it shows a slip or a careless edit, and not a forgery."""
    return digest({key: value for key, value in manifest.items() if key not in ("seal", "format", "complete")})


def key_in(variable: str) -> bytes:
    if not (key := os.environ.get(variable, "").strip()):
        named = variable if variable.isupper() and variable.isidentifier() else "the variable"
        raise InputError(f"--key-env: {named} is not set", "Give the name of a variable that holds a long random key.")
    declare_secret(variable)
    return key.encode()


def signature_of(signed: Any, key: bytes) -> dict[str, str]:
    mac = hmac.new(key, f"{_FORMAT} {digest(signed)}".encode(), "sha256").hexdigest()
    return {"format": _FORMAT, "algorithm": "HMAC-SHA256", "hmac": mac}


def is_signed(signed: Any, signature: Any, key: bytes) -> bool:
    given = str(signature.get("hmac")) if isinstance(signature, dict) else ""
    return hmac.compare_digest(given.encode("utf-8", "replace"), signature_of(signed, key)["hmac"].encode())


def signed_part(folder: Path) -> dict[str, str]:
    return file_digests(folder, ("manifest.json", *FILES))
