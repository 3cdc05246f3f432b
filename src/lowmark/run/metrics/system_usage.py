"""What a system took: time, memory, tokens and cost."""

from collections.abc import Iterable, Mapping
from typing import Any

from lowmark import stats
from lowmark.config.metric_names import USED
from lowmark.run.metrics.types import Metric, total


def performance(measurements: Iterable[Mapping[str, Any]]) -> dict[str, Metric]:
    """From the rows of `system.jsonl`. A call that crashed or timed out counts with the time that it took."""
    columns: dict[str, list[Any]] = {name: [] for name in ("cold", "warm", "peak_memory_mb", *USED)}
    for row in measurements:
        if "seconds" in row:
            columns["cold" if row.get("cold") else "warm"].append(row["seconds"])
            for name in USED:
                columns[name].append(row.get(name))
        if "peak_memory_mb" in row:
            columns["peak_memory_mb"].append(row["peak_memory_mb"])
    metrics = {"cold_start": _known(max(columns["cold"], default=None), len(columns["cold"]))}
    metrics |= {f"latency_p{p}": Metric.of(stats.quantile(columns["warm"], p / 100), {}) for p in (50, 95)}
    metrics["peak_memory_mb"] = _known(max(columns["peak_memory_mb"], default=None), len(columns["peak_memory_mb"]))
    metrics |= {name: _known(total(columns[name]) if columns[name] else None, len(columns[name])) for name in USED}
    return {f"system/{name}": metric for name, metric in metrics.items()}


def _known(value: float | None, n: int) -> Metric:
    return Metric(value, n, reason="the system does not report it" if value is None else None)
