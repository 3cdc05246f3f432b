"""The metrics that sum up a config's results, and the column that each is taken from."""

from collections.abc import Iterator
from dataclasses import dataclass

from lowmark.config.origin import reporting_of
from lowmark.config.schema import ScorerEntry, ShareAtLeast, Spec
from lowmark.core.combiner import VERDICTS
from lowmark.core.scale import Bounded, Ordinal
from lowmark.core.text import in_name

MODEL = "model/"
IN_DOUBT = 2
"""In the column of vetoes, where 1 is a veto: a case with an open doubt, and no veto."""
OR_REVIEW = "_or_review"
"""Added to the name of a share of vetoes, it names the share that counts open doubts as vetoes."""
_POINTS = Bounded(0, 100)


@dataclass(frozen=True)
class MetricSpec:
    """A metric over one column of the results: the share of cases at the positions `among`, or else the mean.

    `within` is another column, to whose cases this one is limited. `owner` is that of the scorer, for a measure that
    only some cases report, and `over` that of the total of which such a measure is a share.
    """

    name: str
    column: str
    bounds: Bounded | None = None
    among: tuple[int, ...] | None = None
    within: str | None = None
    owner: str | None = None
    over: str | None = None
    function: str | None = None
    """For a metric of the user's own, its name in the config."""


def metric_specs(spec: Spec) -> list[MetricSpec]:
    """Deterministic metrics first, each group from the overall verdict down to single scorers."""
    listed_summaries = [*_combined(spec, "")]
    if any(scorer.is_model for scorer in spec.scorers):
        listed_summaries += _combined(spec, MODEL)
    for metric in spec.rubric_metrics:
        scorer = spec.scorer(metric.scorer)
        assert scorer
        name, scale = f"{scorer.prefix}rubric/{metric.name}", scorer.scale
        if isinstance(scale, Ordinal) and isinstance(metric.aggregate, ShareAtLeast):
            least = scale.levels.index(scale.read(metric.aggregate.share_at_least))
            listed_summaries.append(MetricSpec(name, column_of(scorer), among=tuple(range(least, len(scale.levels)))))
        else:
            bounds = scale if isinstance(scale, Bounded) else Bounded(0, len(scale.levels) - 1)
            listed_summaries.append(
                MetricSpec(name, column_of(scorer), bounds, function=metric.function_name and metric.name)
            )
    for scorer in spec.scorers:
        listed_summaries += _of_scorer(scorer)
    return sorted(listed_summaries, key=lambda summary: summary.name.startswith(MODEL))


def column_of(scorer: ScorerEntry) -> str:
    return reporting_of(scorer).stem


def _combined(spec: Spec, prefix: str) -> Iterator[MetricSpec]:
    dimensions = spec.combine.dimensions if spec.combine else []
    has_overall = bool(dimensions) and all(d.deterministic for d in dimensions)
    # For each score that this group has, whether there is a deterministic one to set beside it.
    scores = {d.name: bool(d.deterministic) for d in dimensions if (d.judge if prefix else d.deterministic)}
    if dimensions and (prefix or has_overall):
        scores = {"overall": has_overall} | scores
        for verdict in ("PASS", "PARTIAL", "FAIL", "UNKNOWN"):
            yield MetricSpec(f"{prefix}verdict/{verdict.lower()}", f"{prefix}verdict", among=(VERDICTS.index(verdict),))
    yield MetricSpec(f"{prefix}verdict/veto", f"{prefix}veto", among=(1,))
    yield MetricSpec(f"{prefix}verdict/review", f"{prefix}veto", among=(IN_DOUBT,))
    for name, is_paired in scores.items():
        yield MetricSpec(f"{prefix}score/{name}", f"{prefix}score/{name}", _POINTS)
        if prefix and is_paired:
            # Which cases the judge scored depends on the judge, so this deterministic mean is under model/ too.
            yield MetricSpec(f"{MODEL}unjudged/{name}", f"score/{name}", _POINTS, within=f"{MODEL}score/{name}")


def _of_scorer(scorer: ScorerEntry) -> Iterator[MetricSpec]:
    column = column_of(scorer)
    if isinstance(scale := scorer.scale, Ordinal):
        for index, level in enumerate(scale.levels):
            yield MetricSpec(f"{column}/share/{in_name(level)}", column, among=(index,))
    else:
        yield MetricSpec(f"{column}/{reporting_of(scorer).mean}", column, scale)
    for measure in scorer.measures:
        yield MetricSpec(f"{column}/{measure}", f"{column}/{measure}", scorer.measure_bounds(measure))
