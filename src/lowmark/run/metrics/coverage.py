"""How much of the evidence a metric rests on."""

from collections.abc import Iterable, Mapping
from typing import Any

from lowmark.core.errors import counted
from lowmark.core.outcome import EXAMPLE, OVERSAMPLED, TOO_FEW_RATERS, UNLABELLED
from lowmark.run.metrics.types import Metric, in_words

LEAST_COVERAGE = 0.5
Partial = Mapping[str, Any]
"""For a run that `--limit` cut short: the `cases` that it has, `of` how many."""

_EXEMPT = (UNLABELLED, OVERSAMPLED, TOO_FEW_RATERS, EXAMPLE)


def covered_share(metric: Metric, partial: Partial | None = None) -> float:
    """Of all cases but the unlabelled ones, and those outside a subset that the config declares."""
    missing = sum(count for reason, count in metric.excluded.items() if reason not in _EXEMPT) - metric.out_of_scope
    share = (metric.n - metric.unexamined) / max(metric.n + missing, 1)
    return share * (1 if not partial else partial["cases"] / partial["of"] if partial["of"] else 0)


def why_uncovered(metric: Metric, partial: Partial | None) -> str:
    lost = {reason: count for reason, count in metric.excluded.items() if reason not in _EXEMPT}
    lost |= {"unexamined": metric.unexamined} if metric.unexamined else {}
    return ", ".join(filter(None, [in_words(lost), "the run is partial" if partial else ""]))


def lack_of_evidence(summary: Mapping[str, Any], results: Iterable[Mapping[str, Any]]) -> str | None:
    """Why a run without gates shows too little to pass, if it does. A gate declares for itself how much it needs."""
    cases, partial = summary["cases"], summary.get("partial")
    scored = sum(bool(r["vetoes"]) or any("value" in entry for entry in r["scores"].values()) for r in results)
    verdicts = summary["metrics"].get("model/verdict/pass") or summary["metrics"].get("verdict/pass") or {}
    covered = min(scored, cases - verdicts.get("unexamined", 0), cases - summary["unscored"]["cases"])
    if partial and not (partial["of"] and covered >= LEAST_COVERAGE * partial["of"]):
        return f"the run is partial: it has only {partial_words(partial)}"
    return (
        f"the scorers examined only {covered:,} of {counted(cases, 'case')}"
        if covered < LEAST_COVERAGE * cases
        else None
    )


def partial_words(partial: Partial) -> str:
    return f"the first {partial['cases']:,} of {format(partial['of'], ',') if partial['of'] else 'the'} cases"


def partial_notes(manifest: Mapping[str, Any]) -> list[str]:
    partial = manifest.get("partial")
    return [f"This run is partial: --limit kept only {partial_words(partial)}."] if partial else []
