"""Several systems in order: the fewest vetoes first, and then the best score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from lowmark.run.metrics.series import Series
from lowmark.run.metrics.types import Metric
from lowmark.stats.bootstrap import Floats, Units
from lowmark.stats.differences import rank_intervals
from lowmark.studies.compare.aligned import Aligned, Shared, with_holm


def study_board(
    shared: Shared, names: Sequence[str], metrics: Sequence[str], readers: Sequence[tuple[str, Aligned]]
) -> dict[str, Any]:
    chosen = [name for name in shared.chosen(metrics) if name != shared.veto] or shared.chosen(())[:1]
    lead, veto = chosen[0], shared.veto
    shown = [
        veto,
        *(
            chosen
            if metrics
            else [lead, *(name for name in chosen if name.endswith(("verdict/pass", "score/overall")))]
        ),
    ]
    aligned = {name: shared.aligned(name) for name in shown} | dict(readers)
    undecided = [len(np.asarray(series.undecided)) for series in aligned[veto].series]
    aligned[veto] = Aligned(shared, [_undecided_as_vetoed(series) for series in aligned[veto].series])
    order = {veto: aligned[veto], lead: aligned[lead]}

    units = Units(len(shared.ids), shared.clusters)
    keys = [
        [
            (units.sums(*each.terms(run).T), partial(_lower_first, each, shared.sign(name)))
            for name, each in order.items()
        ]
        for run in range(len(names))
    ]
    with np.errstate(all="ignore"):
        places = [[round(float(np.nan_to_num(f(sums.sum(axis=0)), nan=1e200)), 9) for sums, f in own] for own in keys]
    intervals = rank_intervals(keys)

    tests = [
        {"metric": name, "first": names[a], "second": names[b], **each.against(a, b)}
        for name, each in order.items()
        for a, b in combinations(range(len(names)), 2)
    ]
    with_holm(tests)
    beats: dict[str, dict[str, list[str]]] = {name: {metric: [] for metric in order} for name in names}
    for test in (test for test in tests if test["p_holm"] is not None and test["p_holm"] <= 0.05):
        pair = (test["second"], test["first"])[
            :: 1 if shared.sign(test["metric"]) * test["difference"]["value"] > 0 else -1
        ]
        beats[pair[0]][test["metric"]].append(pair[1])

    def is_ahead(a: int, b: int) -> bool:
        return places[a] < places[b] and any(names[b] in beaten for beaten in beats[names[a]].values())

    rows = []
    for run in sorted(range(len(names)), key=lambda run: places[run]):
        rank = 1 + sum(other < places[run] for other in places)
        values: dict[str, Metric] = {name: each.metric(run) for name, each in aligned.items()}
        values[veto] = replace(values[veto], undecided=undecided[run])
        # A bootstrap is sure of an order that a few cases decide, so a rank is ruled out only if a test does that too.
        best = 1 + sum(is_ahead(other, run) for other in range(len(names)))
        worst = len(names) - sum(is_ahead(run, other) for other in range(len(names)))
        rows.append(
            {
                "rank": rank,
                "rank_interval": [min(intervals[run][0], best), max(intervals[run][1], worst)],
                "system": names[run],
                "scoring": shared.runs[run].scoring,
                "metrics": {name: metric.json() for name, metric in values.items()},
                "better_than": beats[names[run]],
            }
        )
    return {"cases": len(shared.ids), "order": list(order), "rows": rows, "tests": tests}


def _lower_first(aligned: Aligned, sign: int, sums: Floats) -> Floats:
    return -sign * aligned.statistic(sums)


def _undecided_as_vetoed(series: Series) -> Series:
    """A judge's failure must not make a system look safer."""
    return replace(series, values=np.where(np.isin(series.rows, series.undecided), 1.0, series.values), undecided=())
