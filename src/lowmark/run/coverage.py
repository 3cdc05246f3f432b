"""How much of the evidence a metric rests on."""

from collections.abc import Mapping
from typing import Any

from lowmark.core.outcome import EXAMPLE, TOO_FEW_RATERS, UNLABELLED
from lowmark.run.metric import Metric, in_words

LEAST_COVERAGE = 0.5
Partial = Mapping[str, Any]
"""For a run that `--limit` cut short: the `cases` that it has, `of` how many."""

_EXEMPT = (UNLABELLED, TOO_FEW_RATERS, EXAMPLE)


def covered_share(metric: Metric, partial: Partial | None = None) -> float:
    """Of all cases but the unlabelled ones, and those outside a subset that the config declares."""
    missing = sum(count for reason, count in metric.excluded.items() if reason not in _EXEMPT) - metric.out_of_scope
    share = (metric.n - metric.unexamined) / max(metric.n + missing, 1)
    return share * (1 if not partial else partial["cases"] / partial["of"] if partial["of"] else 0)


def why_uncovered(metric: Metric, partial: Partial | None) -> str:
    lost = {reason: count for reason, count in metric.excluded.items() if reason not in _EXEMPT}
    lost |= {"to which no scorer applied": metric.unexamined} if metric.unexamined else {}
    return ", ".join(filter(None, [in_words(lost), "the run is partial" if partial else ""]))


def partial_words(partial: Partial) -> str:
    return f"the first {partial['cases']:,} of {format(partial['of'], ',') if partial['of'] else 'the'} cases"


def partial_notes(manifest: Mapping[str, Any]) -> list[str]:
    partial = manifest.get("partial")
    return [f"This run is partial: --limit kept only {partial_words(partial)}."] if partial else []
