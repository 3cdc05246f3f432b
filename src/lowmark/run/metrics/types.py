"""A reported number, and its form in `summary.json`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, Self

from lowmark.core.errors import choices
from lowmark.core.outcome import is_failure
from lowmark.stats.estimate import NO_CASES, Estimate

_COUNTS = ("undecided", "unexamined", "out_of_scope")


@dataclass(frozen=True)
class Metric:
    """`value` from `n` cases, with its 95% interval and the count of cases left out for each reason.

    An unknown `value` or `ci` is None, and `reason` says why. A verdict's share leaves out no case; `undecided` counts
    those whose verdict a failure left open, and `unexamined` those that no scorer, or no essential one, applied to.
    `out_of_scope` counts the excluded cases that the config itself does not mean it for.
    """

    value: float | None
    n: int
    ci: tuple[float, float] | None = None
    excluded: Mapping[str, int] = field(default_factory=dict)
    reason: str | None = None
    undecided: int = 0
    unexamined: int = 0
    out_of_scope: int = 0

    @classmethod
    def of(cls, estimate: Estimate, excluded: Mapping[str, int], undecided: int = 0) -> Self:
        excluded = {reason: count for reason, count in sorted(excluded.items()) if count}
        reason = (
            f"every case was left out ({in_words(excluded)})"
            if estimate.reason == NO_CASES and excluded
            else estimate.reason
        )
        return cls(estimate.value, estimate.n, estimate.ci, excluded, reason, undecided)

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Self:
        ci = entry["ci"] and (entry["ci"][0], entry["ci"][1])
        counts = {name: entry.get(name, 0) for name in _COUNTS}
        return cls(entry["value"], entry["n"], ci, entry["excluded"], entry.get("reason"), **counts)

    def json(self) -> dict[str, Any]:
        entry = {"value": self.value, "n": self.n, "ci": self.ci and list(self.ci), "excluded": dict(self.excluded)}
        return entry | {key: value for key in ("reason", *_COUNTS) if (value := getattr(self, key))}

    @property
    def failed(self) -> int:
        """How many cases a failure kept out."""
        return sum(count for reason, count in self.excluded.items() if is_failure(reason))


class Metrics(dict[str, Metric]):
    """Metrics by name."""

    def __missing__(self, name: str) -> NoReturn:
        raise KeyError(f"there is no metric '{name}'. {choices(name, self)}")

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> Self:
        return cls({name: Metric.from_json(entry) for name, entry in entries.items()})

    def json(self) -> dict[str, Any]:
        return {name: metric.json() for name, metric in self.items()}


def in_words(excluded: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in excluded.items())


def total(parts: Iterable[float | None]) -> float | None:
    """One unknown part makes the sum unknown."""
    summed: float = 0
    for part in parts:
        if part is None:
            return None
        summed += part
    return round(summed, 12)
