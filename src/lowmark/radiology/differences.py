"""What a report can have wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from lowmark.radiology.finding import Mention

# Those of Yu et al. (2023), which the `errors` rubric also counts.
CATEGORIES = {
    "false_finding": ("fabricated", "contradiction"),
    "missing_finding": ("omitted", "denied", "hedge_denied", "falsely_resolved", "normal_report"),
    "wrong_location": ("wrong_side", "wrong_place"),
    "wrong_severity": ("called_chronic", "altered", "measurement_changed"),
    "false_comparison": ("course_changed",),
    "missing_comparison": ("course_dropped",),
}


@dataclass(frozen=True)
class Difference:
    """A critical one is a veto if it `is_sure`, and otherwise a doubt. `urgency` may also be `slight`."""

    code: str
    urgency: str
    source: Mention | None
    report: Sequence[Mention] = ()
    is_sure: bool = True

    @property
    def finding(self) -> Mention:
        return self.source or self.report[0]

    @property
    def is_veto(self) -> bool:
        return self.urgency == "critical" and self.is_sure

    @property
    def is_doubt(self) -> bool:
        return self.urgency == "critical" and not self.is_sure
