"""Means and shares of the tally's columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lowmark import stats
from lowmark.config.metric_functions import MetricFunction
from lowmark.config.metric_specs import IN_DOUBT, MODEL, OR_REVIEW, MetricSpec, column_of, metric_specs
from lowmark.config.origin import reporting_of
from lowmark.config.schema import ScorerEntry, Spec
from lowmark.core.outcome import TOTAL
from lowmark.core.scale import Ordinal
from lowmark.run.metrics.columns import ResultColumns
from lowmark.run.metrics.functions import CaseRows
from lowmark.run.metrics.series import series_of
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric


@dataclass(frozen=True)
class OwnMetrics:
    """The user's metrics. One whose function is not to be run is taken from the run's `stored` summary."""

    functions: Mapping[str, MetricFunction]
    cases: CaseRows
    stored: Mapping[str, Any] = field(default_factory=dict)

    def metric(self, summary: MetricSpec, tally: ResultColumns, scope: Scope) -> Metric:
        if function := self.functions.get(str(summary.function)):
            return series_of(summary, tally).metric(scope, function, self.cases)
        column, value = scope.slice or ("", "")
        stored = self.stored["slices"].get(column, {}).get(value, {}) if scope.slice else self.stored["metrics"]
        if summary.name not in stored:
            return Metric(None, 0, reason="the stored run has no such slice, and its function was not run")
        return Metric.from_json(stored[summary.name])


def summary_metrics(spec: Spec, tally: ResultColumns, scope: Scope, judges: bool, own: OwnMetrics) -> dict[str, Metric]:
    metrics = {
        summary.name: own.metric(summary, tally, scope) if summary.function else series_of(summary, tally).metric(scope)
        for summary in reported(spec, tally, judges)
    }
    panels = (scorer for scorer in spec.scorers if scorer.panel and judges)
    return metrics | {f"{column_of(scorer)}/judge_alpha": _among_judges(scorer, tally, scope) for scorer in panels}


def _among_judges(scorer: ScorerEntry, tally: ResultColumns, scope: Scope) -> Metric:
    columns = [tally.columns[f"{column_of(scorer)}/by_judge/{number + 1}"] for number in range(len(scorer.judges))]
    rows = np.asarray(columns[0].rows, dtype=np.intp)
    keep = scope.inside[rows]
    table = np.stack([np.asarray(column.values)[keep] for column in columns], axis=1)
    metric: Literal["ordinal", "interval"] = "ordinal" if isinstance(scorer.scale, Ordinal) else "interval"
    estimate = stats.alpha(table, metric, clusters=scope.clusters_of(rows[keep]))
    return Metric.of(estimate, {reason: scope.count(left_out) for reason, left_out in columns[0].left_out.items()})


def reported(spec: Spec, tally: ResultColumns, judges: bool) -> list[MetricSpec]:
    return [each for each in _with_reported_measures(spec, tally) if judges or not each.name.startswith(MODEL)]


def _with_reported_measures(spec: Spec, tally: ResultColumns) -> Iterator[MetricSpec]:
    """The catalogue, with each measure that a check gave and did not declare by its full name."""
    planned = [summary for summary in metric_specs(spec) if not summary.name.endswith("/*")]
    for summary in planned:
        yield summary
        column = tally.columns.get(summary.column)
        if summary.name.endswith("verdict/review") and column and IN_DOUBT in column.values:
            name = summary.name.replace("/review", f"/veto{OR_REVIEW}")
            yield MetricSpec(name, summary.column, among=(1, IN_DOUBT))
    names = {summary.name for summary in planned}
    for scorer in spec.scorers:
        stem, has_totals = f"{column_of(scorer)}/", reporting_of(scorer).has_totals
        # A tier that no search reached has a share, of 0, if a gate asks for it.
        gated = [gate.metric for gate in spec.gates if has_totals]
        for name in sorted({name for name in (*tally.columns, *gated) if name.startswith(stem)} - names):
            total = f"{name.rpartition('/')[0]}/{TOTAL}"
            over = total if total.removeprefix(stem) in scorer.measures and has_totals else None
            yield MetricSpec(
                name, name, scorer.measure_bounds(name.removeprefix(stem)), owner=column_of(scorer), over=over
            )
