"""The two kinds of scale that a scorer's value lies on. Higher is better on both."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real

from lowmark.core.text import fold

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?")
# "1,234" may be a thousand or a decimal, so it is not read as either.
_DECIMAL_COMMA = re.compile(r"[-+]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))")
_SEPARATOR = re.compile(r"(?<=[^\W\d_])[_-](?=[^\W\d_])")
_EMPHASIS = re.compile(r"([*_`]{1,3})(.+)\1")


def number_in(text: str) -> Decimal | None:
    """The number that a whole text spells, with a decimal point or an unambiguous decimal comma."""
    text = fold(text).replace("−", "-")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return Decimal(text) if _NUMBER.fullmatch(text) else None


@dataclass(frozen=True)
class Bounded:
    """Any number from `min` to `max`."""

    min: float
    max: float

    def __post_init__(self) -> None:
        if not -math.inf < self.min < self.max < math.inf:
            raise ValueError(f"min ({self.min:g}) must be below max ({self.max:g}), and both finite")

    def __str__(self) -> str:
        return f"bounded {self.min:g} to {self.max:g}"

    def read(self, value: object) -> float | None:
        """The value as a number on this scale, or None. It is never clamped."""
        number = number_in(value) if isinstance(value, str) else value
        if not isinstance(number, (float, int, Decimal, Real)):
            return None
        try:
            result = float(number)
        except (OverflowError, ValueError):
            return None
        return result if self.min <= result <= self.max else None


@dataclass(frozen=True)
class Ordinal:
    """Named levels, lowest first."""

    levels: Sequence[str]

    def __post_init__(self) -> None:
        levels = tuple(str(level) for level in self.levels)
        object.__setattr__(self, "levels", levels)
        if not 2 <= len(levels) <= 16:
            raise ValueError(f"a scale needs 2 to 16 levels, not {len(levels)}")
        for level in levels:
            if not level.strip() or len(level.encode("utf-8", "replace")) > 256:
                raise ValueError("a level needs 1 to 256 bytes of text")
            if levels.count(level) > 1:
                raise ValueError(f"level '{level}' is listed twice")

    def __str__(self) -> str:
        return f"ordinal [{', '.join(self.levels)}]"

    @cached_property
    def numbers(self) -> list[float]:
        """For means and distances: the levels' own numbers where they are rising numbers, else their indexes."""
        own = [float(number) for level in self.levels if (number := number_in(level)) is not None]
        is_numeric = len(own) == len(self.levels) and own == sorted(set(own)) and abs(own[0]) + abs(own[-1]) < 1e15
        return own if is_numeric else [float(index) for index in range(len(self.levels))]

    @cached_property
    def _folded(self) -> list[str]:
        return [_SEPARATOR.sub(" ", fold(level)) for level in self.levels]

    def read(self, value: object) -> str | None:
        """The one level that a value names, or None.

        Letter case, what parts words, Markdown emphasis and `4.0` for `4` are forgiven where they leave a single level.
        Nothing is rounded, and no level is found inside a longer text.
        """
        if not isinstance(value, (str, int, float, Real)):
            return None
        text = str(value)
        if text in self.levels:
            return text
        text = _SEPARATOR.sub(" ", fold(text))
        if text not in self._folded and (emphasis := _EMPHASIS.fullmatch(text)):
            text = emphasis[2]
        matches = [level for level, folded in zip(self.levels, self._folded, strict=True) if folded == text]
        if not matches and (number := number_in(text)) is not None:
            matches = [level for level in self.levels if number_in(level) == number]
        return matches[0] if len(matches) == 1 else None


Scale = Bounded | Ordinal
UNIT = Bounded(0, 1)
NO_YES = Ordinal(["no", "yes"])


def position(scale: Scale, value: float | str) -> float:
    """Where a value lies on its scale: the number itself, or a level's index from 0."""
    return scale.levels.index(value) if isinstance(scale, Ordinal) else float(value)


def lowest(scale: Scale) -> float | str:
    return scale.levels[0] if isinstance(scale, Ordinal) else scale.min
