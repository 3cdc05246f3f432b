"""From a judge's own answer to the level that people would give, and whether it is sure enough to stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Self, TypeVar

from pydantic import Field, model_validator

from lowmark.core.errors import choices
from lowmark.core.scale import Ordinal
from lowmark.files.entry import Entry, Refusal, Spelt

T = TypeVar("T")
WHOLE = ""
"""The name of the one part of a rubric that asks for one level. A checklist has a part for each criterion."""
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, slots=True)
class Answer:
    """A judge's level as its index, and the probability of each level where the judge gave them."""

    level: int
    probabilities: Sequence[float] | None = None

    @property
    def position(self) -> float | None:
        """The expected level, from 0 for the lowest to 1 for the highest. Of two levels, the higher's probability."""
        if self.probabilities is None:
            return None
        return sum(index * p for index, p in enumerate(self.probabilities)) / (len(self.probabilities) - 1)

    @property
    def confidence(self) -> float:
        return self.probabilities[self.level] if self.probabilities else 0


class LevelMap(Entry):
    levels: dict[Spelt, Spelt] = {}
    """For a level of the judge's, the level that it becomes. One that is not listed stays."""
    thresholds: dict[Spelt, Share] = {}
    """For a level, the least position that reaches it. A position is the expected level, from 0 to 1."""

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if self.levels and self.thresholds:
            raise Refusal("a calibration has levels or thresholds, not both", "Remove one.")
        return self

    def check(self, scale: Ordinal, has_probabilities: bool, *under: str) -> None:
        check_levels([*self.levels, *self.levels.values(), *self.thresholds], scale, *under)
        if self.thresholds and not has_probabilities:
            raise Refusal("thresholds need the judge's probabilities", "Add logprobs: true to the scorer.", *under)
        cuts = [cut for _, cut in sorted(_by_index(self.thresholds, scale).items())]
        if cuts != sorted(cuts):
            raise Refusal("a higher level has a lower threshold", "Give thresholds that rise with the level.", *under)

    def level_of(self, answer: Answer, scale: Ordinal) -> int | None:
        """None where that takes probabilities, and the answer has none."""
        if not self.thresholds:
            moved = _by_index(self.levels, scale).get(answer.level)
            return answer.level if moved is None else scale.levels.index(scale.read(moved))
        if (position := answer.position) is None:
            return None
        return max((level for level, cut in _by_index(self.thresholds, scale).items() if position >= cut), default=0)


class Calibration(LevelMap):
    """A mapping from the judge's answers to people's levels. `lowmark align` fits it."""

    criteria: dict[Spelt, LevelMap] = {}
    """For a checklist, each criterion's mapping, by its id or its number."""

    @property
    def by_part(self) -> dict[str, LevelMap]:
        return ({WHOLE: self} if self.levels or self.thresholds else {}) | self.criteria


def is_sure(answer: Answer, sure_of: Mapping[str, float], scale: Ordinal) -> bool:
    least = _by_index(sure_of, scale).get(answer.level)
    return least is not None and answer.confidence >= least


def check_levels(written: Sequence[str], scale: Ordinal, *under: str) -> None:
    for level in (level for level in written if scale.read(level) is None):
        raise Refusal(f"'{level}' is not a level", choices(level, scale.levels), *under, code="scale-mismatch")


def _by_index(by_level: Mapping[str, T], scale: Ordinal) -> dict[int, T]:
    return {scale.levels.index(scale.read(level)): value for level, value in by_level.items()}
