"""Ties a side, a place, a size and a course to the finding that they describe."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lowmark.radiology.finding import ABSENT, CHANGES, SEVERITIES, SIDES
from lowmark.radiology.reader.clauses import HEADS, Clause
from lowmark.radiology.reader.tokens import Term

_MARKS = ("acute", "chronic", "known", "other", "study", "part")


class Attributes(NamedTuple):
    side: str | None
    places: frozenset[str]
    size_mm: float | None
    severity: str | None
    change: str | None
    marks: frozenset[str]


@dataclass
class Describer:
    """For one sentence. `side` is that of its heading, or of the exam."""

    text: str
    terms: Sequence[Term]
    status: Sequence[str]
    side: str | None

    def attributes(self, head: int, near: Clause, is_denied: bool) -> Attributes:
        """`near` is the clause, nearest term first. Of several findings in it, each has the words nearest to it."""
        terms = self.terms
        heads = [at for at in near if terms[at].kind in HEADS]
        own = near if len(heads) < 2 else [at for at in near if min(heads, key=lambda x: (abs(at - x), x < at)) == head]
        marks = {terms[at].kind for at in near if terms[at].kind in _MARKS}
        if any(terms[at].kind == "other" and at and terms[at - 1].kind == "or" for at in near):
            marks.remove("other")  # "no abscess or other collection" leaves none standing
        named = {terms[at].kind for at in self._of_kind(SIDES, own) or self._of_kind(SIDES, near)}
        marks |= {"own_side", *(["both"] * (named == {"bilateral"}))} if named else set()
        sides = named or (set() if is_denied else self._only_side)
        described = own if self._of_kind(("size",), own) else near
        return Attributes(
            "bilateral" if len(sides) > 1 else next(iter(sides), self.side),
            frozenset(place for at in near for place in terms[at].places) or self._opening_level,
            self._size(described),
            next((terms[at].kind for at in self._of_kind(SEVERITIES, described)), None),
            next((terms[at].kind for at in self._of_kind(CHANGES, near)), None),
            frozenset(marks),
        )

    def _of_kind(self, kinds: Collection[str], among: Clause) -> Clause:
        return [at for at in among if self.terms[at].kind in kinds]

    @cached_property
    def _only_side(self) -> set[str]:
        """A finding without a side takes the one that its sentence gives, unless that may be the normal side."""
        kinds = {term.kind for term, status in zip(self.terms, self.status, strict=True) if status != ABSENT}
        sides = kinds.intersection(SIDES)
        return sides if len(sides) == 1 and "normal" not in kinds else set()

    @cached_property
    def _opening_level(self) -> frozenset[str]:
        """As in "At L4-5 there is a bulge, and stenosis"."""
        levels = [at for at, term in enumerate(self.terms) if term.places and term.places[0].startswith("level:")]
        return frozenset(self.terms[levels[0]].places if len(levels) == 1 and levels[0] < 3 else ())

    def _size(self, described: Clause) -> float | None:
        """The nearest size, or the later one in "from 4 mm to 9 mm"."""
        for at in self._of_kind(("size",), described):
            joint, later = [*self.terms[at + 1 : at + 3], None, None][:2]
            is_range = joint and later and later.kind == "size" and self.text[joint.start : joint.end] in ("to", "para")
            return float(self.terms[at + 2 * bool(is_range)].key)
        return None
