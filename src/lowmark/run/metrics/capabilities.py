"""Results, reliability and tokens for each capability and domain. A case counts in all that it has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowmark import stats
from lowmark.config.capabilities import capabilities_of
from lowmark.config.metric_names import ROLLED_UP
from lowmark.config.metric_specs import MODEL, OR_REVIEW
from lowmark.config.schema import Spec
from lowmark.run.metrics.aggregate import reported
from lowmark.run.metrics.columns import ResultColumns
from lowmark.run.metrics.pass_k import repeat_metrics
from lowmark.run.metrics.series import series_of
from lowmark.run.metrics.slices import Scope
from lowmark.run.metrics.types import Metric
from lowmark.stats.bootstrap import Floats, Mask


@dataclass(frozen=True)
class Rollup:
    members: Mapping[str, Mask]
    tokens: Floats | None
    """The system's for each result, and NaN where it gave none."""

    def metrics(self, spec: Spec, tally: ResultColumns, runs: int, whole: Scope) -> dict[str, Metric]:
        metrics, rolled_up = {}, ROLLED_UP | {f"veto{OR_REVIEW}": f"verdict/veto{OR_REVIEW}"}
        known = {each.name: each for each in reported(spec, tally, judges=True) if each.column in tally.columns}
        for stem, members in self.members.items():
            scope = replace(whole, inside=whole.inside & members)
            repeats = repeat_metrics(spec, tally, runs, scope)
            for prefix in ("", MODEL):
                for name, of in ((name, prefix + of) for name, of in rolled_up.items() if prefix + of in known):
                    metrics[f"{prefix}{stem}/{name}"] = series_of(known[of], tally).metric(scope)
                reliable = f"{prefix}repeats/pass^"
                metrics |= {
                    n.replace("repeats", stem): m
                    for n, m in repeats.items()
                    if n.startswith(reliable) and n != f"{reliable}1"
                }
            if self.tokens is not None:
                used = scope.inside & ~np.isnan(self.tokens)
                estimate = stats.mean(self.tokens[used], clusters=scope.clusters_of(used))
                metrics[f"{stem}/tokens"] = Metric.of(estimate, {"not_reported": int(scope.inside.sum() - used.sum())})
        return metrics


def rollup_of(spec: Spec, cases: Iterable[Mapping[str, Any]], attempts: Iterable[Mapping[str, Any]]) -> Rollup:
    if not spec.capabilities:
        return Rollup({}, None)
    groups = spec.capabilities.groups
    table = np.array([[not own.isdisjoint(ids) for ids in groups.values()] for own in map(capabilities_of, cases)])
    tokens = np.array([[row.get("input_tokens"), row.get("output_tokens")] for row in attempts], dtype=float)
    return Rollup(dict(zip(groups, table.T, strict=True)), tokens.sum(axis=1) if len(tokens) else None)
