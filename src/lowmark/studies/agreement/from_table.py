"""A bare table of ratings as a subject. The raters named as models are its judges."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from lowmark.config.metric_names import Pair
from lowmark.config.schema import HUMAN
from lowmark.core.case import GOLD_FIELDS
from lowmark.core.errors import InputError, choices, excerpt
from lowmark.core.text import in_name
from lowmark.files.records import Row
from lowmark.files.table import Table, column_key, name_in, place_of
from lowmark.run.data.label_columns import LabelOptions
from lowmark.run.data.label_matrix import distinct, label_matrices
from lowmark.run.data.labels import LabelReader
from lowmark.run.metrics.comparisons import Comparisons
from lowmark.run.metrics.rating_vectors import People, RatingVector
from lowmark.studies.agreement.scales import ScaleOptions, undeclared_scale
from lowmark.studies.agreement.subject import Subject

_UNRATED = "not_rated"


def table_subject(
    table: Table, options: ScaleOptions, layout: LabelOptions, columns: Sequence[str], notes: list[str]
) -> Subject:
    """`columns` describe the items, for slices and clusters."""
    place = place_of(table, "ratings")
    if not options.levels:
        remedy = "For a table, list them lowest first, as in --levels 1,2,3,4,5. For a run, give its folder."
        raise InputError("the levels of these ratings are not known", remedy, place)
    scale = options.applied_to(undeclared_scale(options.name or "rating", options.levels))
    reader = LabelReader([scale], notes) if options.name else LabelReader([], notes, any_scale=scale)
    # In a bare table these are not a case's fields, and are likely names for a rater.
    reader.take_as_raters(*GOLD_FIELDS, "baseline")
    described: dict[str, dict[str, Any]] = {}
    rows = reader.rows(table, layout, beside=columns)
    reader.add(_described(rows, columns, described) if columns else rows)
    if not reader.labels:
        on = f" on the scale '{options.name}'" if options.name else ""
        raise InputError(f"there are no ratings{on}", " ".join(notes) or "Write rows of id, rater, level.", place)

    labels = distinct([x._replace(id=_item(x.id, x.system)) if x.system else x for x in reader.labels], notes)
    index = {name: row for row, name in enumerate(dict.fromkeys(label.id for label in labels))}
    everyone = label_matrices(labels, reader.scales, index)
    raters = sorted({rater for on_scale in everyone.values() for rater in on_scale.raters})
    spelt = {column_key(rater): rater for rater in raters}
    models = [model if model in raters else spelt.get(column_key(model), model) for model in layout.models]
    for model in (model for model in models if model not in raters):
        raise InputError(f"there is no rater {excerpt(model)}", choices(model, raters), place)

    ratings, judges, pairs = {}, {}, []
    for name, on_scale in everyone.items():
        own = [model for model in dict.fromkeys(models) if model in on_scale.raters]
        ratings[name] = on_scale.only(~np.isin(on_scale.rater, [on_scale.raters.index(model) for model in own]))
        suffix = f"/{in_name(name)}" if len(everyone) > 1 else ""
        for model in own:
            side = People(on_scale.only(on_scale.rater == on_scale.raters.index(model)), len(index))
            judges[model + suffix] = RatingVector(side.side.level, side.side.number, {_UNRATED: side.panel.sizes == 0})
            pairs.append(Pair(in_name(model) + suffix, True, model + suffix, HUMAN + name, on_scale.scale))
        for a, b in combinations(own, 2):
            pairs.append(Pair(f"{in_name(a)}_vs_{in_name(b)}{suffix}", True, a + suffix, b + suffix, on_scale.scale))

    def cases() -> Iterator[dict[str, Any]]:
        return ({"id": name, **described.get(name, {})} for name in index)

    # Several systems' outputs for one case are not independent.
    case_of = {_item(label.id, label.system): label.id for label in reader.labels}
    clusters = np.unique([case_of[name] for name in index], return_inverse=True)[1]
    comparisons = Comparisons(len(index), ratings, judges, pairs)
    shared = clusters if clusters.max() + 1 < len(index) else None
    return Subject(place.source, list(index), cases, comparisons, tables=reader.tables, clusters=shared)


def _item(name: str, system: str) -> str:
    """Two systems' outputs for one case are two items."""
    return f"{name} ({system})" if system else name


def _described(rows: Iterable[Row], columns: Sequence[str], described: dict[str, dict[str, Any]]) -> Iterator[Row]:
    for place, cells in rows:
        known = described.setdefault(_item(name_in(cells["id"]), name_in(cells.get("system"))), {})
        for column in columns:
            if column not in cells:
                raise InputError(f"there is no column '{column}'", choices(column, cells), place)
            if (value := name_in(cells.get(column))) and known.setdefault(column, value) != value:
                cause = f"this item's {column} is {excerpt(value)} here, and {excerpt(known[column])} above"
                raise InputError(cause, "Slice or cluster by a column that describes the item.", place)
        yield place, cells
