"""What one metric is taken over: a value for each case that has one, and the others by reason."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from lowmark.config.metric_functions import METRICS, MetricFunction
from lowmark.config.metric_specs import MetricSpec
from lowmark.core.secrets import redacted
from lowmark.run.metrics.columns import Column, ResultColumns
from lowmark.run.metrics.functions import CaseRows, Scores
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.bootstrap import UNBOUNDED, Bounds, Floats, Integers, at
from lowmark.stats.estimate import NO_CASES, Estimate, unknown
from lowmark.stats.pooled import pooled


@dataclass(frozen=True)
class Series:
    rows: Integers
    values: Floats
    bounds: Bounds
    left_out: Sequence[tuple[str, ArrayLike]] = ()
    denominators: Floats | None = None
    strata: Integers | None = None
    shares: Sequence[tuple[str, float]] = field(default=(("", 1.0),))
    undecided: ArrayLike = ()
    unexamined: ArrayLike = ()
    out_of_scope: ArrayLike = ()
    statistic: str = ""
    """The name of a pooled statistic. `values` then has a row of counts for each case."""

    def metric(self, scope: Scope, function: MetricFunction | None = None, cases: CaseRows = tuple) -> Metric:
        """By the user's `function`, or else by the built-in one for these values."""
        keep = scope.inside[self.rows]
        rows, denominators, strata = self.rows[keep], at(self.denominators, keep), at(self.strata, keep)
        shares = [share for _, share in self.shares]
        scores = Scores(
            self.values[keep], self.bounds, scope.clusters_of(rows), rows, denominators, strata, shares, cases
        )
        if function:
            estimate = _estimate_by(function, scores)
        elif self.statistic:
            estimate = pooled(self.statistic, scores.values, scores.clusters)
        else:
            name = "standardised_mean" if strata is not None else "mean" if denominators is None else "pooled_ratio"
            estimate = METRICS.find(name, ())(scores)
        metric = Metric.of(estimate, self.excluded(scope), scope.count(self.undecided))
        return replace(metric, unexamined=scope.count(self.unexamined), out_of_scope=scope.count(self.out_of_scope))

    def excluded(self, scope: Scope) -> Mapping[str, int]:
        counts: dict[str, int] = {}
        for reason, rows in self.left_out:
            counts[reason] = counts.get(reason, 0) + scope.count(rows)
        return counts


def _estimate_by(function: MetricFunction, scores: Scores) -> Estimate:
    """What goes wrong in a user's function leaves its metric unknown, and the run goes on."""
    if not (n := len(scores.values)):
        return unknown(0, NO_CASES)
    try:
        returned = function(scores)
        estimate = (
            returned
            if isinstance(returned, Estimate)
            else Estimate(returned, n, None, "its function gives no interval")
        )
        if estimate.value is None or not np.isfinite([estimate.value, *(estimate.ci or ())]).all():
            return unknown(n, (returned is estimate and estimate.reason) or "its function gave no finite number")
        return replace(
            estimate, value=float(estimate.value), ci=estimate.ci and (float(estimate.ci[0]), float(estimate.ci[1]))
        )
    except Exception as error:
        return unknown(n, redacted(f"its function raised {type(error).__name__}: {error}")[:500])


def series_of(summary: MetricSpec, tally: ResultColumns) -> Series:
    names = [summary.over] if summary.over else [summary.within or summary.column, summary.owner]
    columns = [tally.columns[name] for name in names if name in tally.columns]
    outside = [row for column in columns for row in column.out_of_scope]
    unexamined = () if summary.name.endswith("verdict/unknown") or not columns else columns[0].unexamined
    return replace(_series_of(summary, tally), out_of_scope=outside, unexamined=unexamined)


def _series_of(summary: MetricSpec, tally: ResultColumns) -> Series:
    column = tally.columns.get(summary.column) or Column()
    rows, values = np.asarray(column.rows, dtype=np.intp), np.asarray(column.values)
    left_out = list(column.left_out.items())
    if summary.within:
        keep = np.isin(rows, tally.columns[summary.within].rows)
        rows, values, left_out = rows[keep], values[keep], list(tally.columns[summary.within].left_out.items())
    if summary.owner:
        # A case that the scorer failed on reported no measure, so it is counted from the scorer's own column.
        left_out += tally.columns[summary.owner].left_out.items()
    if summary.over:
        total = tally.columns[summary.over]
        counts = np.bincount(rows, values, tally.cases)[np.asarray(total.rows)]
        return Series(
            np.asarray(total.rows, dtype=np.intp),
            counts,
            (0, 1),
            list(total.left_out.items()),
            np.asarray(total.values),
        )
    if summary.among is not None:
        # A doubt is no pass, or a comparison would leave out the cases that a system made hard to read.
        in_doubt = () if summary.name.endswith("verdict/pass") else column.in_doubt
        undecided = () if summary.name.endswith("verdict/unknown") else [*column.undecided, *in_doubt]
        return Series(rows, np.isin(values, summary.among).astype(float), (0.0, 1.0), left_out, undecided=undecided)
    series = Series(rows, values, (summary.bounds.min, summary.bounds.max) if summary.bounds else UNBOUNDED, left_out)
    if column.statistic:
        return replace(series, values=np.reshape(column.counts, (len(rows), -1)), statistic=column.statistic)
    if column.strata:
        return replace(series, strata=np.asarray(column.strata, dtype=np.intp), shares=list(column.shares))
    return replace(series, denominators=np.asarray(column.denominators)) if column.denominators else series
