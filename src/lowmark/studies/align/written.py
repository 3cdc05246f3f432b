"""The config whose scorer is aligned, as its author wrote it, and the same with another scorer in that one's place."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lowmark.config.document import Document, Named
from lowmark.config.library import LIBRARY
from lowmark.config.loading import Config, load_config
from lowmark.config.merge import FITTED
from lowmark.config.schema import ScorerEntry
from lowmark.core.digest import digest
from lowmark.core.errors import InputError, Place, choices, listed
from lowmark.files.yaml_tree import yaml_text

Written = Mapping[str, Any]
"""A scorer's YAML keys."""


class WrittenConfig:
    """`scorers` holds the scorer that is aligned once for each judge to try."""

    def __init__(self, config: Named, scorer: str | None, judges: Sequence[Named]) -> None:
        self._document = document = Document(config, as_written=True)
        self.name, self.spec = document.name, document.spec()
        entry = _chosen(self.spec.scorers, scorer)
        self.id, self._index = entry.id, self.spec.scorers.index(entry)
        self.only_for = entry.only_for
        self._own: dict[str, Any] = document.tree["scorers"][self._index]
        trees = [Document(config, judge, as_written=True).tree for judge in judges]
        # As in a run, --judge replaces every judge, or the config would send cases to one that was not named.
        self._others = (trees[0] if trees else document.tree)["scorers"]
        self.scorers = [self._as_run(tree["scorers"][self._index]) for tree in trees] or [self._own]

    def _as_run(self, written: Written) -> Written:
        """What was fitted to the config's own judge holds for no other."""
        return written if written["judge"] == self._own.get("judge") else unfitted(written)

    def load(self, written: Written) -> Config:
        """With that scorer alone, asked about every case."""
        tree = {key: self._document.tree.get(key) for key in ("fields", "human_scales")}
        scorer = {key: value for key, value in written.items() if key not in ("skip_vetoed", "only_for")}
        return load_config(tree | {"scorers": [scorer]}, near=self._document.folders(("scorers", self._index)))

    def text(self, written: Written, folder: Path, remarks: Sequence[str]) -> str:
        """It stands alone, unless it names the user's own code, which is found from where the first config is."""
        scorers = [written if index == self._index else own for index, own in enumerate(self._others)]
        tree = {**self._document.tree, "scorers": scorers}
        if (
            (file := self._document.file)
            and self._names_code()
            and not file.is_relative_to(LIBRARY / "evaluator_configs")
        ):
            judged = (each for each in scorers if each.get("rubric"))
            tree = {"extends": os.path.relpath(file, folder.resolve()), "scorers": list(judged)}
        body = "".join(f"# {' '.join(line.split())}\n" for line in remarks) + yaml_text(_without_nulls(tree))
        return f"{_first_line(body)}\n{body}"

    def _names_code(self) -> bool:
        named = [
            *(s.own_code for s in self.spec.scorers),
            *(metric.function_name for metric in self.spec.rubric_metrics),
        ]
        return any(":" in str(name) for name in named)


def check_unedited(file: Path | None) -> None:
    if file and file.exists() and (text := file.read_text(encoding="utf-8", errors="replace")):
        first, _, body = text.partition("\n")
        if first != _first_line(body):
            raise InputError("this has been edited since it was written", "Name another --out.", Place(str(file)))


def _first_line(body: str) -> str:
    return f"# Written by lowmark align (checksum {digest(body)[:8]})."


def unfitted(written: Written) -> dict[str, Any]:
    return {key: value for key, value in written.items() if key not in FITTED}


def _chosen(scorers: Sequence[ScorerEntry], name: str | None) -> ScorerEntry:
    able = {scorer.id: scorer for scorer in scorers if scorer.rubric and scorer.rubric.parts}
    if name in {scorer.id for scorer in scorers} - set(able) or not able:
        cause = f"'{name}' cannot be aligned" if name else "this config has no judge that can be aligned"
        raise InputError(cause, "It takes a rubric of levels, pairs or answers, or a checklist with its own criteria.")
    if name is None and len(able) > 1:
        raise InputError(f"this config has several judges: {listed(able)}", "Choose one with --scorer.")
    if name is not None and name not in able:
        raise InputError(f"there is no scorer '{name}'", choices(name, able))
    if (scorer := able[name or next(iter(able))]).together:
        raise InputError(f"'{scorer.id}' shares its call with other rubrics", "Remove together, to align it alone.")
    return scorer


def _without_nulls(tree: Mapping[str, Any]) -> dict[str, Any]:
    """A judge's prompt that its rubric does not use has been emptied."""

    def tidied(scorer: Written) -> dict[str, Any]:
        judge = scorer.get("judge")
        own = {"judge": {key: value for key, value in judge.items() if value is not None}} if judge else {}
        return {key: value for key, value in {**scorer, **own}.items() if value is not None}

    return {**tree, "scorers": list(map(tidied, tree["scorers"]))}
