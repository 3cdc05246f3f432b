"""Turns whatever a check returns into an outcome that lies on its scale."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

from lowmark.core.errors import excerpt
from lowmark.core.outcome import (
    Counts,
    Doubt,
    Evidence,
    Finding,
    Measure,
    Outcome,
    Ratio,
    Sample,
    Scored,
    Unscored,
    Weighted,
)
from lowmark.core.scale import Bounded, Scale
from lowmark.files.records import plain


def as_outcome(returned: Any, scale: Scale, bounds_of: Callable[[str], Bounded | None]) -> Outcome:
    """An off-scale value is unscored, never clamped. A malformed `Scored` raises, as the check's own fault."""
    if isinstance(returned, Unscored):
        return _with_reason(returned)
    scored = returned if isinstance(returned, Scored) else Scored(returned)
    scored = replace(
        scored, findings=tuple(scored.findings), samples=tuple(scored.samples), doubts=tuple(scored.doubts)
    )
    # numpy's booleans are not numbers to Python.
    value = scale.read(plain(scored.value) if type(scored.value).__name__ == "bool" else scored.value)
    if value is None:
        return Unscored("off_scale", f"{excerpt(scored.value)} is not on the scale ({scale})")
    if not all(map(_is_finding, scored.findings)) or not all(isinstance(s, Sample) for s in scored.samples):
        raise TypeError("findings must be a list of lowmark.Finding, each with text and a list of lowmark.Evidence")
    if not all(map(_is_doubt, scored.doubts)):
        raise TypeError("doubts must be a list of lowmark.Doubt, each with a question and a list of lowmark.Evidence")
    if not isinstance(scored.reasoning, str | None):
        raise TypeError("reasoning must be text")
    measures = {name: _measure(name, measure, bounds_of(name)) for name, measure in scored.measures.items()}
    return replace(scored, value=value, measures=measures)


def _with_reason(unscored: Unscored) -> Unscored:
    return Unscored(str(unscored.reason or "unstated"), str(unscored.detail))


def _is_finding(finding: Any) -> bool:
    return isinstance(finding, Finding) and _is_worded(finding)


def _is_doubt(doubt: Any) -> bool:
    return isinstance(doubt, Doubt) and _is_worded(doubt) and isinstance(doubt.question, str) and bool(doubt.question)


def _is_worded(finding: Finding | Doubt) -> bool:
    return (
        isinstance(finding.code, str)
        and isinstance(finding.message, str)
        and all(isinstance(span, Evidence) and 0 <= span.start <= span.end for span in finding.evidence)
    )


def _measure(name: str, measure: Measure, bounds: Bounded | None) -> Measure:
    if not name or name == "mean" or name.startswith("share/"):
        raise ValueError(f"a measure cannot be named '{name}', which is the name of the scorer's own metric")
    if isinstance(measure, Unscored):
        return _with_reason(measure)
    if isinstance(measure, Counts):
        return measure
    number = measure.value if isinstance(measure, Weighted) else measure
    above, below = (number.numerator, number.denominator) if isinstance(number, Ratio) else (number, 1)
    if not all(isinstance(part, (float, int, Real)) and math.isfinite(part) for part in (above, below)) or below < 0:
        return Unscored("off_scale", f"{excerpt(measure)} is not a finite number, or a ratio of two")
    if bounds and not bounds.min * below <= above <= bounds.max * below:
        return Unscored("off_scale", f"{excerpt(measure)} is not on the scale ({bounds})")
    return measure
