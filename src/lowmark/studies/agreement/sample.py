"""Draws cases for people to label, as a blind sheet, and says how many labels an interval needs."""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lowmark import stats
from lowmark.config.schema import HUMAN, Spec
from lowmark.core.case import GOLD_FIELDS
from lowmark.core.content import has_output
from lowmark.core.digest import text_digest
from lowmark.core.errors import InputError, Place, counted
from lowmark.core.shown_fields import shown_fields, shown_texts
from lowmark.files.encoding import unreadable
from lowmark.files.formula_escaping import inert_cell
from lowmark.files.writing import write_whole
from lowmark.run.data.holdout import lots
from lowmark.run.folder.output_paths import check_folder
from lowmark.run.metrics.bias_corrected import targets
from lowmark.run.metrics.rating_vectors import People, RatingVector, shared_cases
from lowmark.run.metrics.slices import Scope
from lowmark.stats.bootstrap import Mask
from lowmark.studies.agreement.subject import Subject

_LEAST_PILOT = 30


def draw_sample(subject: Subject, labelled: Mask, spec: Spec, size: int, seed: int, path: Path) -> dict[str, Any]:
    """The next `size` unlabelled cases of one seeded order, so that a second sheet extends the first at random."""
    can_be_rated = np.array(["output" not in case or has_output(case) for case in subject.cases()])
    order = np.argsort(lots("sample", seed, subject.ids))
    chosen = dict.fromkeys(subject.ids[row] for row in order[(can_be_rated & ~labelled)[order]][:size])
    if not chosen:
        raise InputError("every case is labelled already", "Score more cases to draw from.")
    cases = {case["id"]: case for case in subject.cases() if case["id"] in chosen}
    scales = [people.scale for people in subject.comparisons.people.values()]
    scales = [scale for scale in scales if subject.comparisons.only_scale in (None, scale.name)]
    path = write_sheet([(name, cases[name]) for name in chosen], shown_columns(spec), [s.name for s in scales], path)
    return {"path": str(path), "cases": len(chosen), "scales": {scale.name: scale.levels for scale in scales}}


def shown_columns(spec: Spec) -> list[str]:
    """A rater sees what a judge sees, or else what the checks compare with, and nothing of the system or scores."""
    judged = [scorer for scorer in spec.scorers if scorer.rubric]
    shown = ["input", *(column for scorer in judged if scorer.rubric for column in scorer.rubric.columns)]
    shown += GOLD_FIELDS if any(scorer.reads_gold for scorer in judged) else ()
    shown += (
        [*spec.system_sees, "reference"] if not judged and any(scorer.reads_gold for scorer in spec.scorers) else ()
    )
    return [column for column in dict.fromkeys([*shown, "output"]) if column != "system"]


def write_sheet(
    rows: Sequence[tuple[str, Mapping[str, Any]]],
    columns: Sequence[str],
    scales: Sequence[str],
    path: Path,
    rater: str = "",
) -> Path:
    """Each row is the id to show, and a case."""
    fields = [shown_texts(shown_fields(case, columns)) for _, case in rows]
    filled = {name for each in fields for name in each}
    shown = list(shown_fields(dict.fromkeys(filled), columns))
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(["id", *shown, "scale", *["rater"] * bool(rater), "level", "comment", "output_digest"])
    for (name, case), own in zip(rows, fields, strict=True):
        texts, digest = [name, *map(own.get, shown)], f"sha256:{text_digest(case.get('output'))}"
        writer.writerows(map(inert_cell, [*texts, scale, *[rater] * bool(rater), "", "", digest]) for scale in scales)
    # The byte-order mark makes Excel read UTF-8.
    return _written(path, "\ufeff" + sheet.getvalue())


def plan_labels(subject: Subject, scope: Scope, margin: float) -> list[dict[str, Any]]:
    """For each scale, the labels that its pass rate needs. With a pilot, the judge's help is counted in."""
    comparisons, plans = subject.comparisons, []
    for name, people in comparisons.people.items():
        if comparisons.only_scale not in (None, people.scale.name):
            continue
        judges = [pair.a for pair in comparisons.pairs if pair.against_people and pair.b == name]
        variance, correlation, pilot = _pilot(subject, people, judges, scope)
        alone = stats.labels_needed(margin, variance=variance)
        helped = stats.labels_needed(margin, variance=variance, correlation=correlation, cases=len(subject.ids))
        text = f"A pass rate on '{name.removeprefix(HUMAN)}' to within ±{margin:g} needs {alone:,} labelled cases"
        if not pilot:
            text += f" at worst. With {_LEAST_PILOT} labelled, this will say how many the judge saves."
        else:
            text += f" alone{f', or {helped:,} with the judge' if helped else ''}, going by the {pilot:,} so far."
        if not helped:
            text += f" This run has only {counted(len(subject.ids), 'case')}, so score more."
        if scope.clusters is not None:
            text += " Clustered cases will need more."
        plan = {"scale": people.scale.name, "margin": margin, "labels_alone": alone}
        plans.append(plan | {"labels_with_judge": helped if pilot else None, "text": text})
    return plans


def _pilot(subject: Subject, people: People, judges: Sequence[str], scope: Scope) -> tuple[float, float, int]:
    """The variance of a pass, its correlation with the first judge's, and the labelled cases behind them."""
    judged = [subject.comparisons.side(judge) for judge in judges[:1]]
    cases, _ = shared_cases([people.missing, *(side.left_out for side in judged)], scope)
    sides: list[RatingVector | People] = [people, *judged]
    passes = [values[cases] for side in sides for name, values, _ in targets(side, people.scale) if name == "pass_rate"]
    if not passes or (n := int(cases.sum())) < _LEAST_PILOT:
        return 0.25, 0, 0
    rate = (passes[0].sum() + 2) / (n + 4)  # Agresti and Coull (1998), so that a pilot with no failure plans for some
    # A pilot can flatter the judge, so the plan takes the low end of the correlation's interval.
    correlation = stats.pearson(*passes).ci if len(passes) == 2 else None
    return float(rate * (1 - rate)), correlation[0] if correlation else 0, n


def check_sheet(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError("the sheet is a CSV file", "Give it a name that ends in .csv.", Place(str(path)))
    check_folder(path.parent)


def _written(path: Path, text: str) -> Path:
    """A sheet that is there may have been filled in, so another takes the next free name."""
    check_sheet(path)
    names = (path if number == 1 else path.with_stem(f"{path.stem}-{number}") for number in count(1))
    data = text.encode("utf-8", "backslashreplace")
    try:
        free = next(name for name in names if not name.exists() or (name.is_file() and name.read_bytes() == data))
    except OSError as error:
        raise unreadable(path, error) from None
    write_whole(free, text)
    return free
