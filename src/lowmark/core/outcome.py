"""What one scorer says of one case, and its form in `results.jsonl`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Severity = Literal["minor", "major", "critical"]

NOT_APPLICABLE = "not_applicable"
MISSING_OUTPUT = "missing_output"
MALFORMED_OUTPUT = "malformed_output"
UNLABELLED = "unlabelled"
NOT_SHARED = "not_in_both"
TIE = "tie"
OVERSAMPLED = "oversampled"
TOO_FEW_RATERS = "too_few_raters"
TOTAL = "total"
"""In a family of `origin`, the measure of which the others are shares, also in a case that does not report them."""
ABSTAINED = "abstained"
EXAMPLE = "few_shot_example"
# Nothing went wrong with such a case, but it is one of the worst, so a metric without it has lost coverage.
SKIPPED = "skipped_after_veto"
NEEDS_REVIEW = "needs_review"
"""No judge was sure enough. As with a skipped case, nothing went wrong, and a metric without it has lost coverage."""
_BY_DESIGN = frozenset({NOT_APPLICABLE, UNLABELLED, NOT_SHARED, TIE, OVERSAMPLED, TOO_FEW_RATERS, ABSTAINED, EXAMPLE})


def is_failure(reason: str) -> bool:
    """Whether a case was left out because something went wrong. A reason that is not known here is a failure."""
    return reason not in _BY_DESIGN


@dataclass(frozen=True, slots=True)
class Evidence:
    """Characters `start` to `end` of a case's field."""

    field: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong with an output. A critical finding is a veto."""

    code: str
    severity: Severity
    message: str
    evidence: Sequence[Evidence] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "evidence", tuple(self.evidence))
        if self.severity not in get_args(Severity):
            raise ValueError(f"severity is minor, major or critical, not {self.severity!r}")


@dataclass(frozen=True, slots=True)
class Doubt:
    """A critical fault that a check suspects, and is not sure of. The answer yes to its `question` confirms it."""

    code: str
    message: str
    question: str
    evidence: Sequence[Evidence] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "evidence", tuple(self.evidence))


@dataclass(frozen=True, slots=True)
class Ratio:
    """Counts that are summed over cases before they are divided."""

    numerator: float
    denominator: float


@dataclass(frozen=True, slots=True)
class Counts:
    """Pairs of a numerator and a denominator. Each is summed over cases, and the `statistic` is taken of the sums.

    `macro` is the mean of the ratios that are defined. `bleu` has matches and n-grams for each order, then the
    lengths of the reference and of the output.
    """

    statistic: Literal["macro", "bleu"]
    counts: Sequence[float]


@dataclass(frozen=True, slots=True)
class Weighted:
    """A value that is averaged within its stratum. The strata's means are then weighted by their stated `share`."""

    value: float
    stratum: str
    share: float


@dataclass(frozen=True, slots=True)
class Unscored:
    """No value. `reason` is a short word that cases are counted by, and `detail` is for people."""

    reason: str
    detail: str = ""


OUT_OF_SCOPE = Unscored(NOT_APPLICABLE, "the case has none of this scorer's capabilities")
"""The config itself says that the scorer is not for this case."""

Measure = float | Ratio | Counts | Weighted | Unscored


@dataclass(frozen=True, slots=True)
class Scored:
    """A number or a level, with what stands behind it."""

    value: float | str
    measures: Mapping[str, Measure] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    reasoning: str | None = None
    samples: Sequence["Sample"] = ()
    doubts: Sequence[Doubt] = ()
    raw: float | str | None = None
    """The judge's own value, where a calibration gave this one."""


Outcome = Scored | Unscored


@dataclass(frozen=True, slots=True)
class Sample:
    """One of the outcomes that were reduced to a value. `of` says which: a sentence's offsets, a repeat, a judge."""

    of: Mapping[str, str | float]
    outcome: Outcome


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, Unscored):
        return {"unscored": outcome.reason, "detail": outcome.detail}
    entry: dict[str, Any] = {"value": outcome.value}
    if outcome.raw is not None:
        entry["raw"] = outcome.raw
    if outcome.reasoning is not None:
        entry["reasoning"] = outcome.reasoning
    if outcome.measures:
        entry["measures"] = {name: _measure_json(measure) for name, measure in outcome.measures.items()}
    if outcome.findings:
        entry["findings"] = [_finding_json(finding) for finding in outcome.findings]
    if outcome.doubts:
        entry["doubts"] = [doubt_json(doubt) for doubt in outcome.doubts]
    if outcome.samples:
        entry["samples"] = [{"of": dict(sample.of), **outcome_json(sample.outcome)} for sample in outcome.samples]
    return entry


def outcome_from(entry: Mapping[str, Any]) -> Outcome:
    if "unscored" in entry:
        return Unscored(entry["unscored"], entry["detail"])
    return Scored(
        entry["value"],
        {name: _measure_from(measure) for name, measure in entry.get("measures", {}).items()},
        [Finding(f["code"], f["severity"], f["message"], _spans_from(f)) for f in entry.get("findings", ())],
        entry.get("reasoning"),
        [Sample(sample["of"], outcome_from(sample)) for sample in entry.get("samples", ())],
        [Doubt(d["code"], d["message"], d["question"], _spans_from(d)) for d in entry.get("doubts", ())],
        entry.get("raw"),
    )


def _spans_from(entry: Mapping[str, Any]) -> list[Evidence]:
    return [Evidence(**span) for span in entry["evidence"]]


def _measure_from(entry: Any) -> Measure:
    if not isinstance(entry, dict):
        return float(entry)
    if "unscored" in entry:
        return Unscored(entry["unscored"], entry["detail"])
    return (Weighted if "stratum" in entry else Counts if "counts" in entry else Ratio)(**entry)


def _measure_json(measure: Measure) -> Any:
    if isinstance(measure, Ratio):
        return {"numerator": float(measure.numerator), "denominator": float(measure.denominator)}
    if isinstance(measure, Counts):
        return {"statistic": measure.statistic, "counts": list(measure.counts)}
    if isinstance(measure, Weighted):
        return {"value": float(measure.value), "stratum": measure.stratum, "share": float(measure.share)}
    return outcome_json(measure) if isinstance(measure, Unscored) else float(measure)


def _finding_json(finding: Finding) -> dict[str, Any]:
    evidence = _spans_json(finding.evidence)
    return {"code": finding.code, "severity": finding.severity, "message": finding.message, "evidence": evidence}


def doubt_json(doubt: Doubt) -> dict[str, Any]:
    evidence = _spans_json(doubt.evidence)
    return {"code": doubt.code, "message": doubt.message, "question": doubt.question, "evidence": evidence}


def _spans_json(spans: Sequence[Evidence]) -> list[dict[str, Any]]:
    return [{"field": span.field, "start": int(span.start), "end": int(span.end)} for span in spans]
