"""`export`: what may be shared of a run."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lowmark.api.runs import Run, folder_of
from lowmark.api.verify import verified
from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place
from lowmark.files.paths import typed_path
from lowmark.files.writing import write_whole
from lowmark.pages.model_card import model_card
from lowmark.run.folder.output_paths import check_folder
from lowmark.run.folder.reading import STUDIES, read_document
from lowmark.run.folder.signing import SIGNATURE, key_in, signature_of
from lowmark.run.metrics.coverage import lack_of_evidence, partial_words
from lowmark.studies.scorecard import FORMAT, scorecard

_SCORECARD, _CARD, _FAILURE = "scorecard.json", "model-card.md", "failure.json"


@dataclass(frozen=True)
class Export:
    """What `export` returns: the scorecard or the failure, and the files that were written."""

    summary: dict[str, Any]
    files: list[Path]

    @property
    def exit_code(self) -> int:
        """As the run's: 1 if a gate failed, and 3 if too many cases are unscored."""
        return 1 if self.summary["status"] != "passed" else 0 if self.summary["complete"] else 3


def export(
    run: Run | str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    key_env: str | None = None,
    allow_code: bool = False,
) -> Export:
    """Verify a run, and write its scorecard and a model-card section; or, if it failed a gate, that failure alone.

    out: the folder; by default studies/export in the run.
    key_env: the variable that holds the key to sign with. A run that is signed must be signed with it.

    Raises VerificationError if the run has been changed.
    """
    key = key_in(key_env) if key_env else None
    folder = typed_path(out) if out else folder_of(run) / STUDIES / "export"
    check_folder(folder)
    stored, verification = verified(run, key_env if (folder_of(run) / SIGNATURE).exists() else None, allow_code)
    if partial := stored.manifest.get("partial"):
        cause = f"this run is partial: it has only {partial_words(partial)}, so it is no result to publish"
        raise InputError(cause, "Run it again without --limit.", Place(str(stored.folder)))
    card = scorecard(stored, verification.summary["not_rescored"]) | {"verification": verification.status}
    if not stored.spec.gates and card["complete"] and (lacks := lack_of_evidence(stored.summary, stored.results())):
        remedy = "Score more of the cases, or declare how few will do with a gate's min_coverage."
        raise InputError(f"{lacks}, so it is no result to publish", remedy, Place(str(stored.folder)))
    card["signature"] = signature_of(card, key) if key else None
    texts = (
        {_SCORECARD: strict_json.document(card), _CARD: model_card(card)}
        if card["status"] == "passed"
        else {_FAILURE: strict_json.document(card)}
    )
    _clear(folder)
    for name, text in texts.items():
        write_whole(folder / name, text, public=True)
    return Export(card, [folder / name for name in texts])


def _clear(folder: Path) -> None:
    """An earlier export's card must not outlive a failure. A file that no export wrote is not ours to replace."""
    held = [folder / name for name in (_SCORECARD, _FAILURE, _CARD) if (folder / name).exists()]
    if held and (
        held[0].name == _CARD or any(read_document(f).get("format") != FORMAT for f in held if f.name != _CARD)
    ):
        raise InputError("this file is not from an export", "Choose another --out.", Place(str(held[0])))
    for file in held:
        file.unlink()
