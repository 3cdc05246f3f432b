"""A run's capabilities and domains as tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from lowmark.config.metric_specs import MODEL
from lowmark.pages.tables import Cell, FigureTable, MetricCell
from lowmark.run.metrics.types import Metric


def capability_tables(manifest: Mapping[str, Any], metrics: Mapping[str, Metric]) -> Iterator[FigureTable]:
    if not (registered := manifest["config"].get("capabilities", {}).get("capabilities")):
        return
    prefix, runs = MODEL * bool(manifest["judges"]), manifest["system"].get("runs", 1)
    wanted = [(prefix, "pass"), (prefix, f"pass^{runs}"), (prefix, "veto"), ("", "tokens")]
    columns = [(p, name) for p, name in wanted if f"{p}capability/{registered[0]['id']}/{name}" in metrics]
    header = ["cases", *(p + name for p, name in columns)]

    def figures(stem: str) -> list[Cell]:
        return [
            metrics[f"{stem}/veto"].n // runs,
            *(MetricCell(name, metrics[f"{p}{stem}/{name}"]) for p, name in columns),
        ]

    rows = [
        [c["id"], c["name"], c["evidence"], ", ".join(c["depends_on"]), *figures(f"capability/{c['id']}")]
        for c in registered
    ]
    yield FigureTable("Capabilities", ["id", "name", "evidence", "depends on", *header], rows)
    if domains := dict.fromkeys(each["domain"] for each in registered if each.get("domain")):
        yield FigureTable("Domains", ["domain", *header], [[name, *figures(f"domain/{name}")] for name in domains])
