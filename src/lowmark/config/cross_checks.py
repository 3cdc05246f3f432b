"""What must hold between a config's entries. Each broken rule is a refusal with its code."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise

from lowmark.config.capabilities import broken_references
from lowmark.config.document import Document
from lowmark.config.judges import At
from lowmark.config.metric_names import metric_names, probe_names, system_names
from lowmark.config.metric_specs import MODEL
from lowmark.config.schema import HUMAN, DimensionEntry, ScorerEntry, Spec, covering
from lowmark.config.scorers import Scorer
from lowmark.core.case import FIELDS
from lowmark.core.errors import choices, listed
from lowmark.core.scale import Ordinal, Scale
from lowmark.files.table import column_key


def check_names(document: Document, spec: Spec) -> None:
    dimensions = spec.combine.dimensions if spec.combine else []
    lists: list[tuple[At, list[str], str | None]] = [
        (("scorers",), [scorer.id for scorer in spec.scorers], None),
        (("rubric_metrics",), [metric.name for metric in spec.rubric_metrics], None),
        (("human_scales",), [scale.name for scale in spec.human_scales], None),
        (("agreements",), [agreement.name for agreement in spec.agreements], "humans"),
        (("correlations",), [correlation.name for correlation in spec.correlations], None),
        (("combine", "dimensions"), [dimension.name for dimension in dimensions], "overall"),
    ]
    for at, names, reserved in lists:
        for index, name in enumerate(names):
            if name == reserved or name in names[:index]:
                why = "is reserved" if name == reserved else "is used twice"
                raise document.refuse((*at, index), f"the name '{name}' {why} in {at[-1]}", "Choose another.")


def check_references(document: Document, spec: Spec, scorers: Sequence[Scorer]) -> None:
    _check_columns(document, spec, scorers)
    for at, cause, remedy in broken_references(spec):
        raise document.refuse(at, cause, remedy)
    _check_rubric_metrics(document, spec)
    _check_agreements(document, spec)
    _check_correlations(document, spec)
    for index, dimension in enumerate(spec.combine.dimensions if spec.combine else []):
        _check_dimension(document, spec, ("combine", "dimensions", index), dimension)
    _check_gates(document, spec, "gates", [*metric_names(spec), *system_names(spec)])
    _check_gates(document, spec, "probe_gates", probe_names(spec))


def _check_columns(document: Document, spec: Spec, scorers: Sequence[Scorer]) -> None:
    for index, scale in enumerate(spec.human_scales):
        for column in (column for column in scale.label_columns if column in FIELDS):
            raise document.refuse(("human_scales", index, "columns"), f"'{column}' is a case field", "Name another.")
    labels = {column_key(column) for scale in spec.human_scales for column in scale.label_columns}
    read: list[tuple[At, str]] = [(("scorers", i), name) for i, scorer in enumerate(scorers) for name in scorer.reads]
    read += [(("scorers", i), name) for i, s in enumerate(spec.scorers) if s.rubric for name in s.rubric.may_show]
    read += [(("fields", field), column) for field, column in spec.fields.items()]
    for at, column in read:
        if column_key(column) in labels or column.lower().startswith(HUMAN):
            cause = f"the column '{column}' holds human labels, which no scorer may see"
            raise document.refuse(
                at, cause, "Use another column. If this one holds no labels, give the scale columns: []."
            )


def _check_rubric_metrics(document: Document, spec: Spec) -> None:
    for index, metric in enumerate(spec.rubric_metrics):
        scale = _scorer(document, spec, ("rubric_metrics", index, "scorer"), metric.scorer).scale
        at = ("rubric_metrics", index, "aggregate")
        if not metric.function_name and isinstance(scale, Ordinal) == (metric.aggregate == "mean"):
            fits = "mean_level_index or {share_at_least: LEVEL}" if isinstance(scale, Ordinal) else "mean"
            cause = f"this aggregate does not fit '{metric.scorer}', which is {scale}"
            raise document.refuse(at, cause, f"Write {fits}.", "scale-mismatch")
        if isinstance(scale, Ordinal) and not isinstance(metric.aggregate, str):
            level = metric.aggregate.share_at_least
            if scale.read(level) is None:
                cause = f"'{level}' is not a level of '{metric.scorer}'"
                raise document.refuse(at, cause, choices(level, scale.levels), "scale-mismatch")


def _check_agreements(document: Document, spec: Spec) -> None:
    for index, agreement in enumerate(spec.agreements):
        sides = {"a": agreement.a, "b": agreement.b}
        scales = {key: _side_scale(document, spec, ("agreements", index, key), side) for key, side in sides.items()}
        for key in (key for key, scale in scales.items() if not isinstance(scale, Ordinal)):
            cause = f"agreement compares levels, and '{sides[key]}' is {scales[key]}"
            raise document.refuse(("agreements", index, key), cause, "Name an ordinal scorer.", "scale-mismatch")
        if scales["a"] != scales["b"]:
            cause = f"'{agreement.a}' is {scales['a']}, but '{agreement.b}' is {scales['b']}"
            remedy = "Give both the same levels, in the same order."
            raise document.refuse(("agreements", index), cause, remedy, "scale-mismatch")
        if agreement.a == agreement.b:
            raise document.refuse(("agreements", index), "both sides are the same", "Name two different sides.")


def _check_correlations(document: Document, spec: Spec) -> None:
    for index, correlation in enumerate(spec.correlations):
        at = ("correlations", index)
        is_number = []
        for key, side in (("a", correlation.a), ("b", correlation.b)):
            name, _, measure = side.partition("/")
            scale, scorer, human = (
                _side_scale(document, spec, (*at, key), name),
                spec.scorer(name),
                spec.human_scale(name),
            )
            measures = scorer.measures if scorer else {}
            if measure and not covering(measure, measures):
                raise document.refuse((*at, key), f"'{name}' has no measure '{measure}'", choices(measure, measures))
            if human and human.nominal and len(human.levels) > 2:
                cause = f"'{name}' has no order to correlate with"
                raise document.refuse((*at, key), cause, "Use an agreement.", "scale-mismatch")
            is_number.append(bool(measure) or not isinstance(scale, Ordinal))
        if not any(is_number):
            remedy = "Name a bounded scorer or a measure. For two sets of levels, use an agreement."
            raise document.refuse(at, "neither side of this correlation is a number", remedy, "scale-mismatch")


def _side_scale(document: Document, spec: Spec, at: At, side: str) -> Scale:
    if entry := spec.scorer(side) or spec.human_scale(side):
        return entry.scale
    if side in spec.sides:
        return spec.sides[side]
    known = [
        *dict.fromkeys([*(scorer.id for scorer in spec.scorers), *spec.sides]),
        *(HUMAN + scale.name for scale in spec.human_scales),
    ]
    raise document.refuse(at, f"'{side}' is neither a scorer nor a declared human scale", choices(side, known))


def _check_dimension(document: Document, spec: Spec, at: At, dimension: DimensionEntry) -> None:
    sides = {key: side for key in ("deterministic", "judge") if (side := getattr(dimension, key)) is not None}
    if not sides:
        raise document.refuse(at, f"the dimension '{dimension.name}' has no side", "Add deterministic, judge or both.")
    ordinals: dict[str, Ordinal] = {}
    for key, side in sides.items():
        name, _, measure = side.partition("/")
        scorer = _scorer(document, spec, (*at, key), name)
        if scorer.is_model != (key == "judge"):
            right = "judge" if scorer.is_model else "deterministic"
            raise document.refuse((*at, key), f"'{name}' is a {scorer.kind} scorer", f"Write {right}: {side}.")
        if measure and not covering(measure, scorer.measures):
            raise document.refuse((*at, key), f"'{name}' has no measure '{measure}'", choices(measure, scorer.measures))
        if measure and not scorer.measure_bounds(measure):
            cause = f"'{side}' has no bounds, so it cannot become 0 to 100"
            raise document.refuse((*at, key), cause, f"Name '{name}' itself, or a bounded measure.", "scale-mismatch")
        if not measure and isinstance(scorer.scale, Ordinal):
            ordinals[name] = scorer.scale
    if fault := _fault_in_points(dimension, ordinals):
        raise document.refuse((*at, "points"), *fault, "scale-mismatch")


def _fault_in_points(dimension: DimensionEntry, ordinals: dict[str, Ordinal]) -> tuple[str, str] | None:
    if dimension.points and not ordinals:
        return "points are for an ordinal side, and this dimension has none", "Remove them: a bounded side is linear."
    for written in dimension.points:
        if all(scale.read(written) is None for scale in ordinals.values()):
            levels = [level for scale in ordinals.values() for level in scale.levels]
            return f"'{written}' is not a level of {listed(ordinals)}", choices(written, levels)
    for name, scale in ordinals.items():
        given = [(scale.read(written), points) for written, points in dimension.points.items()]
        for level in scale.levels:
            if [named for named, _ in given].count(level) != 1:
                step = 100 / (len(scale.levels) - 1)
                even = ", ".join(f"{level}: {i * step:.0f}" for i, level in enumerate(scale.levels))
                return f"points must give the level '{level}' of '{name}' once", f"Write, say, points: {{{even}}}."
        worth = dict(given)
        for lower, higher in pairwise(scale.levels):
            if worth[higher] < worth[lower]:
                return f"points fall from '{lower}' to '{higher}'", "Levels go lowest first, and points must not fall."
    return None


def _check_gates(document: Document, spec: Spec, key: str, names: Sequence[str]) -> None:
    for index, gate in enumerate(getattr(spec, key)):
        if key == "probe_gates" and (gate.by or gate.needs_baseline or gate.requires):
            raise document.refuse((key, index), "a probe has no slices and no baseline", "Write min or max alone.")
        if gate.requires or (covering(gate.metric, names) and not gate.metric.endswith("/*")):
            continue
        at = (key, index, "metric")
        prefixed = gate.metric.startswith(MODEL)
        other = gate.metric.removeprefix(MODEL) if prefixed else MODEL + gate.metric
        if covering(other, names):
            cause = f"'{gate.metric}' {'depends on no model' if prefixed else 'depends on a model'}"
            raise document.refuse(at, cause, f"Write {other}.", "model-prefix")
        near = get_close_matches(gate.metric, names, n=3)
        remedy = f"The nearest are {listed(near)}." if near else f"It reports {listed(names)}."
        if not spec.combine and gate.metric.removeprefix(MODEL).startswith(("score/", "verdict/")):
            remedy = "Scores and verdicts need a combine section."
        if gate.metric in probe_names(spec):
            remedy = "`lowmark probe` does. Put this gate under probe_gates."
        raise document.refuse(at, f"this config does not report '{gate.metric}'", remedy, "metric-unavailable")


def _scorer(document: Document, spec: Spec, at: At, name: str) -> ScorerEntry:
    if scorer := spec.scorer(name):
        return scorer
    raise document.refuse(at, f"there is no scorer '{name}'", choices(name, [scorer.id for scorer in spec.scorers]))
