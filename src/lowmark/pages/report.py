"""`report.html`: one file, with nothing loaded from elsewhere."""

from collections.abc import Iterator, Mapping
from typing import Any

from lowmark.config.metric_specs import MODEL, column_of, metric_specs
from lowmark.config.schema import Spec
from lowmark.core.errors import counted
from lowmark.core.scale import Ordinal
from lowmark.core.text import in_name
from lowmark.pages.blocks import (
    Block,
    Dot,
    Lines,
    Plot,
    TextLine,
    agreement_blocks,
    figure_tables,
    gate_lines,
    sections,
)
from lowmark.pages.capabilities import capability_tables
from lowmark.pages.case_list import CaseList
from lowmark.pages.figures import figure, grouped, unscored_lines, usage_line, validations
from lowmark.pages.html import page
from lowmark.run.metrics.coverage import partial_words
from lowmark.run.metrics.types import Metrics

_MOST_SLICES = 30
_VALIDATION = {
    "recorded": ("measured", "check"),
    "labelled": ("labelled", "check"),
    "void": ("not validated", "PARTIAL"),
    "none": ("not validated", "PARTIAL"),
}


def report_page(
    spec: Spec, manifest: Mapping[str, Any], summary: Mapping[str, Any], cases: CaseList, confusions: Mapping[str, Any]
) -> str:
    metrics, system = Metrics.from_json(summary["metrics"]), manifest["system"]
    runs = system.get("runs", 1)
    about = [
        counted(summary["cases"] // runs, "case"),
        f"partial: {partial_words(summary['partial'])}" if "partial" in summary else "",
        f"{runs} runs" * (runs > 1),
        system.get("name") or system.get("model"),
    ]
    plots: list[Block] = [
        *_dimensions(spec, metrics),
        *_levels(spec, metrics),
        *_slices(spec, summary["slices"], metrics),
    ]
    # These come in twos, and so stand side by side if they come first.
    plots[:0] = [
        block for stem, confusion in confusions.items() for block in agreement_blocks(stem, confusion, metrics)
    ]
    columns = [("id", "case", "")]
    for key, name in (("", "verdict"), ("model", f"{MODEL}verdict")):
        if f"{name}/pass" in metrics:
            hides = "narrow-hides" * (not key and f"{MODEL}verdict/pass" in metrics)
            columns += [(key + "Verdict" if key else "verdict", name, hides)]
            columns += [(key + "Overall" if key else "overall", name.replace("verdict", "overall"), "narrow-hides")]
    return page(
        "report",
        manifest["name"],
        " · ".join(filter(None, [*about, manifest["started"][:10], f"config {manifest['digests']['config'][:12]}"])),
        cases.data(),
        scores=[_score(spec, summary, metrics, prefix) for prefix in ("", MODEL) if f"{prefix}verdict/veto" in metrics],
        standing=_standing(summary, metrics),
        plots=[*plots, *capability_tables(manifest, metrics)],
        limit=cases.limit(),
        filters=cases.filters(),
        columns=[*columns, ("why", "main finding", "words narrow-hides")],
        tables=[
            *figure_tables(grouped(metrics)),
            *sections({"Notes": summary["notes"], "Columns": summary["columns"]}),
        ],
    )


def _lead(spec: Spec, metrics: Metrics, prefix: str) -> str:
    """The overall score, or else the first scorer's mean or best level, or else the vetoes."""
    own = [scorer for scorer in spec.scorers if scorer.prefix == prefix]
    names = [
        f"{column_of(s)}/" + (f"share/{in_name(s.scale.levels[-1])}" if isinstance(s.scale, Ordinal) else "mean")
        for s in own
    ]
    return next(name for name in (f"{prefix}score/overall", *names, f"{prefix}verdict/veto") if name in metrics)


def _score(spec: Spec, summary: Mapping[str, Any], metrics: Metrics, prefix: str) -> dict[str, Any]:
    def count(name: str) -> int:
        metric = metrics.get(f"{prefix}verdict/{name.lower()}")
        return round((metric.value or 0) * metric.n) if metric else 0

    name = _lead(spec, metrics, prefix)
    shown = figure(name, metrics[name])
    unjudged = metrics.get(f"{MODEL}unjudged/overall") if prefix and metrics[name].excluded else None
    return {
        "title": "With the judges" if prefix else "Deterministic",
        "tone": "model" if prefix else "check",
        "figure": shown,
        "verdicts": {verdict: n for verdict in ("PASS", "PARTIAL", "FAIL", "UNKNOWN") if (n := count(verdict))},
        "vetoed": count("veto"),
        "unknown": summary["unscored"]["cases"] if prefix and f"{prefix}verdict/pass" not in metrics else 0,
        "remark": shown.remark
        + (f". On the same cases, the checks alone give {figure('score/', unjudged)}." if unjudged else ""),
    }


def _standing(summary: Mapping[str, Any], metrics: Metrics) -> list[Lines]:
    unscored = [TextLine(line, "unscored", "PARTIAL") for line in unscored_lines(summary["unscored"])]
    unscored += [
        TextLine(f"{count:,} {code}", "the system failed", "FAIL") for code, count in summary["system_failures"].items()
    ]
    usage = summary["usage"]
    cost = [
        TextLine(f"Judges: {usage_line(usage)}." if usage["requests"] or usage["cached"] else "No judge was asked.")
    ]
    if (system := metrics.get("system/cost")) is not None:
        cost.append(TextLine(f"System: {'cost unknown' if system.value is None else f'${system.value:,.4f}'}."))
    judges = [TextLine(text, *_VALIDATION[status]) for text, status in validations(summary)]
    return [
        *(gate_lines(summary["gates"]) or [Lines("Gates", [TextLine("The config has none.")])]),
        Lines("Unscored", unscored or [TextLine("Every case was scored.")]),
        Lines("Cost", cost),
        *([Lines("Are the judges validated?", judges, wide=True)] if judges else []),
    ]


def _dimensions(spec: Spec, metrics: Metrics) -> Iterator[Plot]:
    names = [
        f"{prefix}score/{d.name}" for d in (spec.combine.dimensions if spec.combine else ()) for prefix in ("", MODEL)
    ]
    if dots := [Dot(name.replace("score/", ""), name, metrics[name]) for name in names if name in metrics]:
        yield Plot("Dimensions", dots, 0, 100)


def _levels(spec: Spec, metrics: Metrics) -> Iterator[Plot]:
    for scorer in spec.scorers:
        if isinstance(scorer.scale, Ordinal):
            names = {level: f"{column_of(scorer)}/share/{in_name(level)}" for level in reversed(scorer.scale.levels)}
            if dots := [Dot(level, name, metrics[name]) for level, name in names.items() if name in metrics]:
                yield Plot(f"Levels: {scorer.prefix}{scorer.id}", dots)


def _slices(spec: Spec, slices: Mapping[str, Mapping[str, Any]], metrics: Metrics) -> Iterator[Plot]:
    bounds = {summary.name: summary.bounds for summary in metric_specs(spec)}
    for name in (_lead(spec, metrics, prefix) for prefix in ("", MODEL) if f"{prefix}verdict/veto" in metrics):
        span = bounds[name]
        for column, each in slices.items():
            dots = [Dot(value, name, Metrics.from_json({name: entries[name]})[name]) for value, entries in each.items()]
            title = f"{name} by {column}"
            if len(dots) > _MOST_SLICES:
                dots, title = (
                    sorted(dots, key=lambda dot: dot.metric.value or 0)[:_MOST_SLICES],
                    f"{title}: the lowest {_MOST_SLICES}",
                )
            yield Plot(title, dots, *((span.min, span.max) if span else (0, 1)))
