"""How reliably a system passes when it is run again."""

from math import comb

import numpy as np
from numpy.typing import NDArray

from lowmark import stats
from lowmark.config.metric_specs import metric_specs
from lowmark.config.schema import Spec
from lowmark.run.metrics.columns import ResultColumns
from lowmark.run.metrics.series import series_of
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.bootstrap import Integers
from lowmark.stats.estimate import Estimate


def reliability(passes: NDArray[np.bool_], clusters: Integers | None) -> dict[str, Estimate]:
    """From a row for each run and a column for each case, the unbiased estimates for k runs drawn from them.

    pass@k is the chance that at least one passes (Chen et al. 2021), and pass^k that all do (Yao et al. 2024).
    """
    runs, passed = len(passes), passes.sum(axis=0)
    estimates = {}
    for k in sorted({*range(1, min(runs, 5)), runs}):
        every = np.array([comb(count, k) / comb(runs, k) for count in range(runs + 1)])
        estimates[f"pass@{k}"] = stats.mean(1 - every[runs - passed], bounds=(0, 1), clusters=clusters)
        estimates[f"pass^{k}"] = stats.mean(every[passed], bounds=(0, 1), clusters=clusters)
    estimates["flaky"] = stats.share((passed > 0) & (passed < runs), clusters=clusters)
    return dict(sorted(estimates.items(), key=lambda item: (item[0] == "flaky", "^" in item[0])))


def repeat_metrics(spec: Spec, tally: ResultColumns, runs: int, scope: Scope) -> dict[str, Metric]:
    """A run's rows hold every case once, then every case again. An unknown verdict is no pass."""
    metrics = {}
    inside = scope.inside.reshape(runs, -1).all(axis=0)
    for summary in metric_specs(spec) if runs > 1 else ():
        if summary.name.endswith("verdict/pass") and summary.column in tally.columns:
            series = series_of(summary, tally)
            undecided = np.isin(np.flatnonzero(inside), np.asarray(series.undecided) % (tally.cases // runs))
            passes = series.values.reshape(runs, -1)[:, inside] == 1
            for name, estimate in reliability(passes, scope.clusters_of(np.flatnonzero(inside))).items():
                metric = Metric.of(estimate, {}, int(undecided.sum()))
                metrics[summary.name.replace("verdict/pass", f"repeats/{name}")] = metric
    return metrics
