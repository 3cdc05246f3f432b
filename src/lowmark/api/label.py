"""`label`: a blind reader study of one or more runs, in the browser or on a sheet."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from lowmark.api.runs import Run, folder_of
from lowmark.config.document import Document
from lowmark.config.schema import HUMAN, HumanScale
from lowmark.core.content import CONTEXTS
from lowmark.core.errors import InputError, choices, listed
from lowmark.core.scale import Ordinal
from lowmark.core.text import fold
from lowmark.files.paths import typed_path
from lowmark.judging.rubrics.base import Choice, Rubric
from lowmark.judging.rubrics.registry import read_rubric
from lowmark.pages.html import embedded, page
from lowmark.pages.server import Server
from lowmark.run.data.label_matrix import blind_id
from lowmark.studies.agreement.from_run import StoredRun
from lowmark.studies.agreement.sample import shown_columns, write_sheet
from lowmark.studies.agreement.scales import ScaleOptions, undeclared_scale, with_scales
from lowmark.studies.labelling import Item, Labelling, items_of, runs_of
from lowmark.studies.readings import LABELS

_GUIDE = "how to rate"


class _Error(BaseModel):
    type: Literal["omission", "fabrication"]
    significant: bool
    quote: str = Field("", max_length=4000)


class _Rating(BaseModel):
    item: int
    level: str | None
    comment: str = Field("", max_length=20_000)
    errors: list[_Error] = Field([], max_length=200)


@dataclass(frozen=True)
class ReaderStudy:
    items: Sequence[Item]
    scale: HumanScale
    rubric: Rubric | None
    rater: str

    def server(self, adjudicate: bool = False, port: int = 0) -> Server:
        work, levels = Labelling(self.items, self.scale, self.rater, adjudicate, self._columns()), self.scale.levels
        # Once, at the first label, so that a page that was only opened adds no case to the study.
        plan = cache(self._plan)

        def rate(body: object) -> dict[str, object]:
            given = _Rating.model_validate(body)
            if not adjudicate:
                plan()
            return work.rate(given.item, given.level, given.comment, [error.model_dump() for error in given.errors])

        # A level that is a digit has that key. Otherwise keys count from the lowest.
        is_numeric = all(map(str.isdecimal, levels)) and any(len(level) == 1 for level in levels)
        keys = [level * (len(level) == 1) for level in levels] if is_numeric else [*"1234567890", *[""] * 6]
        described = self._choice().levels
        data = {
            "levels": [
                {"name": n, "key": k, "description": described.get(n)} for n, k in zip(levels, keys, strict=False)
            ]
        }
        title = f"{'Adjudicate' if adjudicate else 'Rate'}: {self.scale.name}"
        shown = page("label", title, self.rater, embedded(data), question=self._choice().question)
        actions = {"next": lambda _: work.next(), "undo": lambda _: work.undo(), "revisit": lambda _: work.revisit()}
        return Server(shown, {**actions, "rate": rate}, port)

    def sheet(self, path: str | os.PathLike[str]) -> Path:
        described = self._choice().levels
        guide = "\n".join(
            [self._choice().question, *(f"{name}: {text}" if text else name for name, text in described.items())]
        )
        rows = [(blind_id(item.case), {**item.case, _GUIDE: "" if n else guide}) for n, item in enumerate(self.items)]
        written = write_sheet(rows, [*self._columns(), _GUIDE], [self.scale.name], typed_path(path), self.rater)
        self._plan()
        return written

    def _choice(self) -> Choice:
        question = f"How do you rate the output on '{self.scale.name}'?"
        if not (choice := self.rubric and self.rubric.choice):
            return Choice(question=question, levels=dict.fromkeys(self.scale.levels))
        has_contexts = any(CONTEXTS in item.case for item in self.items)
        return choice.about_contexts() if has_contexts and choice.takes_contexts else choice

    def _columns(self) -> list[str]:
        shown = [name for run in runs_of(self.items) for name in shown_columns(run.spec)]
        names = dict.fromkeys([*shown, *(self.rubric.columns if self.rubric else ())])
        return [*(name for name in names if name not in ("output", "system")), "output"]

    def _plan(self) -> None:
        for run in runs_of(self.items):
            own = sorted((item.case["id"] for item in self.items if run in item.runs), key=run.index.__getitem__)
            run.readings.plan(
                self.scale.name,
                self.scale.levels,
                self.rubric.model_dump(exclude={"examples"}, exclude_none=True) if self.rubric else None,
                own,
            )


def reader_study(
    *runs: Run | str | os.PathLike[str],
    scale: str,
    rater: str,
    levels: str | None = None,
    rubric: str | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> ReaderStudy:
    """`levels` or a `rubric` define a scale that the config lacks."""
    stored = [StoredRun(folder) for folder in dict.fromkeys(folder_of(run).resolve() for run in runs)]
    if not rater.strip() or not scale.strip() or (sample is not None and sample < 1):
        raise InputError("a study needs a rater, a scale and at least one case", "Check --rater, --scale and --sample.")
    asked = Document({"scorers": [{"id": "s", "rubric": rubric}]}).spec().scorers[0].rubric if rubric else None
    if asked is not None and not asked.choice:
        raise InputError("people rate on a rubric of levels", "Name one, or give --levels.")
    given = (
        list(asked.choice.levels)
        if asked and asked.choice
        else [level.strip() for level in levels.split(",")]
        if levels
        else None
    )
    scales = [_scale_in(run, scale.strip(), given) for run in stored]
    if any(each.levels != scales[0].levels for each in scales):
        raise InputError(f"these runs have different levels for '{scale}'", "Rate them apart.")
    # Ana goes on where ana left off.
    known = (row["rater"] for run in stored for row in (*run.readings.rows(LABELS), *run.label_rows()))
    rater = next((name for name in known if fold(name) == fold(rater)), rater.strip())
    return ReaderStudy(
        items_of(stored, rater, sample, seed), scales[0], asked or _rubric_of(stored[0], scales[0]), rater
    )


def _scale_in(run: StoredRun, name: str, levels: list[str] | None) -> HumanScale:
    known = {scale.name: scale for scale in run.spec.human_scales}
    if name in known and levels not in (None, known[name].levels):
        raise InputError(f"the levels of '{name}' are {listed(known[name].levels)}", "Name another scale.")
    if name in known or levels:
        return known.get(name) or undeclared_scale(name, levels or [])
    if (scorer := run.spec.scorer(name)) and isinstance(scorer.scale, Ordinal):
        return undeclared_scale(name, scorer.scale.levels)
    names = [*known, *(scorer.id for scorer in run.spec.scorers if isinstance(scorer.scale, Ordinal))]
    raise InputError(
        f"this run has no scale '{name}'", f"{choices(name, names)} For a new one, add --levels or --rubric."
    )


def _rubric_of(run: StoredRun, scale: HumanScale) -> Rubric | None:
    """The one that earlier raters had, or else that of the judge which the scale is compared with."""
    if earlier := run.readings.scales().get(scale.name, {}).get("rubric"):
        return read_rubric(earlier)
    sides = (
        [{each.a, each.b} for each in with_scales(run.spec, ScaleOptions(), [scale.name]).agreements]
        if run.spec.human_scales
        else []
    )
    named = [scale.name, *(side for pair in sides if HUMAN + scale.name in pair for side in pair)]
    rubrics = (scorer.rubric for name in named if (scorer := run.spec.scorer(name)))
    return next((each for each in rubrics if each and each.choice and list(each.choice.levels) == scale.levels), None)
