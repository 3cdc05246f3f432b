"""A run's reader study on disk: what was asked, each rater's labels, and the adjudicators' decisions."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lowmark.core import strict_json
from lowmark.core.errors import InputError, Place, listed
from lowmark.files.writing import locked, write_whole
from lowmark.run.folder.reading import STUDIES, read_document, read_rows

FORMAT = "lowmark.readings/1"
PLAN, LABELS, DECISIONS = "readers.json", "readings.jsonl", "decisions.jsonl"

Reading = dict[str, Any]


class Readings:
    """Each file is always whole, and is an ordinary table of labels. A row without a level is a skip."""

    def __init__(self, run: Path) -> None:
        self._folder = run / STUDIES

    def scales(self) -> dict[str, Any]:
        """For each scale that was put to readers, its `levels`, any `rubric`, and the ids of its `cases`."""
        if not (file := self._folder / PLAN).exists():
            return {}
        if (plan := read_document(file)).get("format") != FORMAT:
            raise InputError(f"this study is not in the format {FORMAT}", "Upgrade lowmark.", Place(str(file)))
        return dict(plan["scales"])

    def plan(self, scale: str, levels: Sequence[str], rubric: Reading | None, cases: Sequence[str]) -> None:
        with locked(self._folder):
            scales = self.scales()
            earlier = scales.get(scale, {"levels": list(levels), "rubric": rubric, "cases": []})
            if earlier["levels"] != list(levels):
                raise InputError(
                    f"'{scale}' has been rated on other levels ({listed(earlier['levels'])})", "Name another scale."
                )
            scales[scale] = earlier | {"cases": list(dict.fromkeys([*earlier["cases"], *cases]))}
            write_whole(self._folder / PLAN, strict_json.document({"format": FORMAT, "scales": scales}))

    def rows(self, name: str) -> list[Reading]:
        blank: Reading = {"comment": "", "errors": [], "time": ""}
        stored = read_rows(self._folder / name) if (self._folder / name).exists() else ()
        return [row | {key: value for key, value in blank.items() if key not in row} for row in stored]

    def change(self, name: str, drops: Callable[[Reading], bool], added: Sequence[Reading] = ()) -> None:
        """Other raters' processes write the same file, so it is read again under the lock."""
        with locked(self._folder):
            kept = [row for row in self.rows(name) if not drops(row)]
            write_whole(self._folder / name, "".join(map(strict_json.line, [*kept, *added])))
