"""`verify`: check that a run is what its own files give, and sign it."""

import os
from typing import Any

from lowmark.api.runs import Run, folder_of
from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place, VerificationError, counted
from lowmark.files.writing import write_whole
from lowmark.run.folder.reading import read_document
from lowmark.run.folder.run_files import RunFiles
from lowmark.run.folder.signing import SIGNATURE, is_signed, key_in, signature_of, signed_part
from lowmark.run.options import Progress, no_progress
from lowmark.studies.verify import DIFFERS, FORMAT, VERIFIED, verify_run


class Verification:
    """What `verify` returns. `status` is verified, differs or other_rules, and `summary` is all of it as JSON."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary, self.status = summary, str(summary["status"])
        self.differences = [f"{difference['file']}: {difference['what']}" for difference in summary["differences"]]

    @property
    def exit_code(self) -> int:
        return 0 if self.status == VERIFIED else 1

    def __str__(self) -> str:
        if self.status == DIFFERS:
            return (
                f"it does not verify ({counted(self.summary['difference_count'], 'difference')}). {self.differences[0]}"
            )
        return (
            "it verifies"
            if self.status == VERIFIED
            else " ".join(["it is from other scoring rules.", *self.summary["other_rules"]])
        )

    @property
    def limits(self) -> list[str]:
        """What this verification does not cover."""
        skipped = self.summary["not_rescored"].items()
        return [
            *(f"The scores of '{name}' are taken as stored: {why}." for name, why in skipped),
            *self.summary["notes"],
        ]


def verify(
    run: Run | str | os.PathLike[str],
    *,
    key_env: str | None = None,
    sign: bool = False,
    allow_code: bool = False,
    progress: Progress | None = None,
) -> Verification:
    """Verify a run folder, offline, or the signature of an exported scorecard.

    key_env: the variable that holds an HMAC key. The run must then carry its signature, unless `sign` adds that now.
    allow_code: import and run the checks that the run names. Without it, their scores are taken as stored.
    """
    path, key = folder_of(run), key_in(key_env) if key_env else None
    if sign and (not key or path.is_file()):
        raise InputError("--sign needs a run folder and a key", "Add --key-env NAME.")
    if path.is_file():
        return _of_scorecard(path, key)
    # A signature that is there must hold, or signing again would hide what broke it.
    to_check = None if sign and not (path / SIGNATURE).exists() else key
    verification = Verification(verify_run(path, to_check, allow_code, progress or no_progress))
    if sign and key and not verification.exit_code:
        sign_run(path, key)
        verification.summary["signature"] = "valid"
    return verification


def sign_run(folder: Any, key: bytes) -> None:
    write_whole(folder / SIGNATURE, strict_json.document(signature_of(signed_part(folder), key)))


def verified(run: Run | str | os.PathLike[str], key_env: str | None, allow_code: bool) -> tuple[RunFiles, Verification]:
    """A run to rely on. Raises VerificationError if it has been changed."""
    if not (folder := folder_of(run)).is_dir():
        raise InputError("this is not a run folder", "Give the folder that `lowmark run` wrote.", Place(str(folder)))
    verification = verify(folder, key_env=key_env, allow_code=allow_code)
    if verification.status == DIFFERS:
        raise VerificationError(str(verification), "`lowmark verify` lists every difference.", Place(str(folder)))
    return RunFiles(folder), verification


def _of_scorecard(path: Any, key: bytes | None) -> Verification:
    card = read_document(path)
    if not str(card.get("format")).startswith("lowmark.scorecard/") or not key:
        remedy = "Give a run folder, or an exported scorecard with --key-env."
        raise InputError("a file can be verified only by its signature", remedy, Place(str(path)))
    signature = card.pop("signature", None)
    holds = is_signed(card, signature, key)
    fault = "the signature does not match: it has changed, or this is another key" if signature else "it is not signed"
    summary: dict[str, Any] = {"format": FORMAT, "status": VERIFIED if holds else DIFFERS, "cases": None}
    summary |= {"signature": "valid" if holds else "invalid", "difference_count": int(not holds)}
    summary |= {"differences": [] if holds else [{"file": path.name, "what": fault}], "other_rules": []}
    return Verification(
        summary | {"not_rescored": {}, "notes": ["A scorecard holds no cases, so nothing was scored again."]}
    )
