"""Metrics and usage in words, the same in the terminal and on a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lowmark.config.metric_names import HEADLINE
from lowmark.config.metric_specs import MODEL
from lowmark.core.errors import counted
from lowmark.run.metrics.types import Metric, in_words

_SLICED = re.compile(
    r"verdict/pass$|score/overall$|rubric/|scorer/.*/mean$|/(?:exact|qwk|spearman|alpha_\w+)(?:/difference)?$"
)
_SHOWN_FAMILIES = ("share", "criterion", "tag", "p", "by_judge", "by_prompt", "by_repeat")


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    interval: str
    n: str
    remark: str

    def __str__(self) -> str:
        return f"{self.value} ({self.interval})" if self.interval else self.value


def figure(name: str, metric: Metric, label: str | None = None) -> Figure:
    digits = (
        1
        if name.removeprefix(MODEL).startswith(("score/", "unjudged/")) or name.endswith("_mb")
        else 0
        if name.endswith("tokens")
        else 3
    )
    value = "unknown" if metric.value is None else f"{metric.value:z.{digits}f}"
    interval = "" if metric.ci is None else f"{metric.ci[0]:z.{digits}f} to {metric.ci[1]:z.{digits}f}"
    remarks = [f"excluded: {in_words(metric.excluded)}"] if metric.excluded else []
    remarks += [f"{metric.undecided:,} undecided"] if metric.undecided else []
    remarks += [metric.reason] if metric.reason and not metric.reason.startswith("every case was left out") else []
    return Figure(label or name, value, interval, f"{metric.n:,}", "; ".join(remarks))


def is_detail(name: str) -> bool:
    """Whether a metric is left to `lowmark agree` or the JSON, and would crowd a run's summary."""
    family, _, rest = name.removeprefix(MODEL).partition("/")
    if family == "scorer":  # a family of measures, such as f1/<label>
        return rest.count("/") > 1 and rest.split("/")[1] not in _SHOWN_FAMILIES
    if family != "agreement":
        return family in ("estimate", "capability", "domain")
    parts = rest.removesuffix("/difference").split("/")
    return bool({"rater", "ceiling", "recall", "precision"} & set(parts[1:-1])) or parts[-1] not in (
        *HEADLINE,
        "alpha_ordinal",
    )


def grouped(metrics: Mapping[str, Metric]) -> dict[str, list[Figure]]:
    """Deterministic and `model/` figures apart, without details and those that only repeat another."""
    groups: dict[str, list[Figure]] = {}
    for name, metric in metrics.items():
        twin = (
            metrics.get(name.replace(f"{MODEL}unjudged/", "score/")) if name.startswith(f"{MODEL}unjudged/") else None
        )
        if (
            not is_detail(name)
            and not (twin and twin.n == metric.n)
            and not (name.endswith(("verdict/unknown", "verdict/review")) and metric.value == 0)
        ):
            groups.setdefault("Model-derived" if name.startswith(MODEL) else "Deterministic", []).append(
                figure(name, metric)
            )
    return groups


def sliced(slices: Mapping[str, Mapping[str, Mapping[str, Metric]]]) -> dict[str, list[Figure]]:
    """The main metrics, a block for each with a row for each slice. The JSON has them all."""
    groups = {}
    for column, each in slices.items():
        names = list(dict.fromkeys(name for metrics in each.values() for name in metrics))
        for name in [name for name in names if _SLICED.search(name) and not is_detail(name)] or names:
            rows = [figure(name, metrics[name], label=value) for value, metrics in each.items() if name in metrics]
            groups[f"{name} by {column}"] = rows
    return groups


def usage_line(usage: Mapping[str, Any]) -> str:
    line = f"{counted(usage['requests'], 'request')}, {counted(usage['cached'], 'reply', 'replies')} from the cache"
    if not usage["requests"]:
        return line
    known = usage["input_tokens"] is not None
    tokens = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out" if known else "tokens unknown"
    cost = usage["cost"]
    return f"{line}; {tokens}; {'cost unknown' if cost is None else f'${cost:,.4f}' if cost else 'no charge'}"


def unscored_lines(unscored: Mapping[str, Any]) -> list[str]:
    return [
        f"{cause['scorer']}: {cause['cases']:,} {cause['reason']}, such as case {cause['example']['id']}"
        + (f" ({cause['example']['detail']})" if cause["example"]["detail"] else "")
        for cause in unscored["causes"]
    ]


def validation_lines(summary: Mapping[str, Any]) -> list[str]:
    return [line for line, _ in validations(summary)]


def validations(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A line and a status for each set of judges that stand alike."""
    alike: dict[tuple[str, str], list[str]] = {}
    for scorer, validation in summary.get(f"{MODEL}validation", {}).items():
        alike.setdefault((validation["text"], validation["status"]), []).append(scorer)
    return [(f"{', '.join(scorers)}: {text}", status) for (text, status), scorers in alike.items()]
