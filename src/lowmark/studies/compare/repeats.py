"""One system, run several times."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np

from lowmark.config.metric_specs import MODEL
from lowmark.core.errors import InputError
from lowmark.run.metrics.pass_k import reliability
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.bootstrap import at
from lowmark.studies.compare.aligned import Shared


def study_repeats(shared: Shared, metrics: Sequence[str]) -> dict[str, Any]:
    """The runs are the repeats within each folder, and the folders."""
    repeats = [(number, repeat) for number, run in enumerate(shared.runs) for repeat in range(run.runs)]
    if len(repeats) < 2:
        raise InputError("this run has nothing to be compared with", "Give another, or make it with --runs 3.")
    chosen = shared.chosen(metrics)
    spread: dict[str, dict[str, Any]] = {}
    tables = {}
    for name in (name for name in dict.fromkeys([*chosen, *_verdicts(shared)]) if not shared.opaque(name)):
        aligned, values = shared.aligned(name), []
        table = np.zeros((len(repeats), len(shared.ids)))
        for row, (number, repeat) in enumerate(repeats):
            series, case_of = aligned.series[number], shared.case_of[number]
            inside = (
                (np.arange(len(case_of)) // len(shared.runs[number].index) == repeat)
                & (case_of >= 0)
                & aligned.kept[case_of]
            )
            values.append(series.metric(Scope(inside)).value)
            table[row, case_of[series.rows[inside[series.rows]]]] = series.values[inside[series.rows]]
        known = [value for value in values if value is not None]
        is_known = len(known) == len(values)
        if name in chosen:
            spread[name] = {"mean": fmean(known) if is_known else None, "sd": stdev(known) if is_known else None}
            spread[name] |= {"values": values, "n": int(aligned.kept.sum()), "excluded": aligned.metric(0).excluded}
        if (
            aligned.series[0].bounds == (0, 1)
            and np.all(np.isin(table, (0, 1)))
            and aligned.series[0].denominators is None
        ):
            tables[name] = (table == (shared.sign(name) > 0), aligned)

    # A pass is the first metric asked for that is 0 or 1 on every case, or else the verdict.
    passing = next((name for name in [*metrics, *_verdicts(shared), *chosen] if name in tables), None)
    study: dict[str, Any] = {"cases": len(shared.ids), "runs": len(repeats), "spread": spread, "pass": passing}
    if passing is None:
        return study | {"metrics": {}, "flaky": []}
    passes, aligned = tables[passing]
    prefix, excluded = MODEL * passing.startswith(MODEL), aligned.metric(0).excluded
    estimates = reliability(passes[:, aligned.kept], at(shared.clusters, aligned.kept))
    counts = passes.sum(axis=0)
    return study | {
        "metrics": {f"{prefix}repeats/{name}": Metric.of(each, excluded).json() for name, each in estimates.items()},
        "flaky": [
            {"id": shared.ids[case], "passes": int(counts[case])}
            for case in np.flatnonzero(aligned.kept & (counts > 0) & (counts < len(repeats)))
        ],
    }


def _verdicts(shared: Shared) -> list[str]:
    return [name for name in (f"{MODEL}verdict/pass", "verdict/pass") if name in shared.summaries][:1]
