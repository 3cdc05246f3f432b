"""When two values are the same, by a declared rule."""

from decimal import Decimal
from typing import Any

from pydantic import Field

from lowmark.checks.graders.counting import paired_off
from lowmark.checks.matching import Synonyms, is_the_reference
from lowmark.core.case import Case
from lowmark.core.scale import number_in
from lowmark.files.entry import Entry


class Rule(Entry):
    normalise: bool = False
    """Compare text as exact_match does with normalise, and read a number that is written as text."""
    tolerance: float = Field(default=0, ge=0)
    relative: float = Field(default=0, ge=0)
    """A tolerance as a share of the gold."""
    synonyms: Synonyms | None = None
    unordered: bool = False

    def accepts(self, given: Any, gold: Any) -> bool:
        if isinstance(gold, list) and isinstance(given, list) and len(gold) == len(given):
            if self.unordered:
                return len(paired_off(given, gold, self.accepts)) == len(gold)
            return all(map(self.accepts, given, gold))
        if isinstance(gold, dict) and isinstance(given, dict) and set(gold) == set(given):
            return all(self.accepts(given[key], gold[key]) for key in gold)
        if isinstance(gold, (list, dict)) or isinstance(given, (list, dict)):
            return False
        number, right = self._number(given), self._number(gold)
        if number is not None and right is not None:
            # In decimal, so that 1.1 is within 0.1 of 1.
            return abs(number - right) <= max(Decimal(str(self.tolerance)), Decimal(str(self.relative)) * abs(right))
        return (self.normalise or type(given) is type(gold)) and is_the_reference(
            Case("", output=given, reference=gold), self.normalise, self.synonyms
        )

    def _number(self, value: Any) -> Decimal | None:
        if isinstance(value, str):
            # 007 is a code, and not the number 7.
            is_code = len(text := value.strip()) > 1 and text[0] == "0" and text[1].isdigit()
            return number_in(value) if (self.normalise or self.tolerance or self.relative) and not is_code else None
        return Decimal(str(value)) if type(value) in (int, float) else None
