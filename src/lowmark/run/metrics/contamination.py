"""Signs that a system was trained on the suite: its canary in an output, and a cutoff after its release."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lowmark import stats
from lowmark.config.metric_names import CANARY
from lowmark.core.errors import counted
from lowmark.core.outcome import NOT_APPLICABLE
from lowmark.core.text import as_text, fold
from lowmark.run.metrics.types import Metric


def canary_in(cases: Iterable[Mapping[str, Any]], canary: str | None) -> dict[str, Metric]:
    """The share of outputs that hold it. One whose input does too says nothing of training."""
    if not canary:
        return {}
    mark = fold(canary)
    held = np.array([[mark in fold(as_text(case.get(name))) for name in ("input", "output")] for case in cases])
    return {CANARY: Metric.of(stats.share(held[~held[:, 0], 1]), {NOT_APPLICABLE: int(held[:, 0].sum())})}


def could_have_seen(cutoff: str | None, released: str | None) -> bool | None:
    """Whether training may have run past the suite's release. A shared year or month counts as a yes."""
    return cutoff[: len(released)] >= released[: len(cutoff)] if cutoff and released else None


def contamination_notes(canary: Metric | None, cutoff: str | None, released: str | None) -> list[str]:
    notes = []
    if canary and canary.value:
        outputs = counted(round(canary.value * canary.n), "output")
        notes.append(f"The suite's canary is in {outputs}: the system has seen the suite's files.")
    if (seen := could_have_seen(cutoff, released)) is not None:
        order = "is not before" if seen else "is before"
        verdict = "so it may have been trained on these cases" if seen else "so by its own word it has not seen them"
        notes.append(f"The system's cutoff ({cutoff}) {order} the suite's release ({released}), {verdict}.")
    elif cutoff:
        notes.append("The system's cutoff is not checked, because the config's suite has no released date.")
    return notes
