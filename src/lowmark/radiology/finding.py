"""What the reader makes of a text."""

from dataclasses import dataclass, fields

NORMAL, UNRECOGNISED, REMARK = "normal", "unrecognised", "a remark"
# The sections that say what this study found. The others ask, recall or advise.
BODY = ("findings", "impression")

PRESENT, ABSENT, UNCERTAIN = "present", "absent", "uncertain"
RESOLVED, HISTORICAL, HYPOTHETICAL = "resolved", "historical", "hypothetical"
STATUSES = (PRESENT, ABSENT, UNCERTAIN, RESOLVED, HISTORICAL, HYPOTHETICAL)

SIDES = ("left", "right", "bilateral")
SEVERITIES = ("mild", "moderate", "severe")
CHANGES = ("new", "increased", "decreased", "unchanged")
LEVELS = [f"level:{part}{n + 1}" for part, count in (("C", 7), ("T", 12), ("L", 5), ("S", 5)) for n in range(count)]


@dataclass(slots=True)
class Finding:
    """One thing that a report says.

    `concept` is a name in the vocabulary, `normal` for a statement that a site is normal, or `unrecognised`. `status`
    is present, absent, uncertain, resolved, historical or hypothetical. `start` and `end` bound its clause.
    """

    concept: str
    status: str
    section: str
    start: int
    end: int
    text: str
    urgency: str
    anatomy: str | None
    side: str | None
    size_mm: float | None
    change: str | None
    severity: str | None
    places: frozenset[str] = frozenset()
    """Its lobes, spinal levels and territories, such as `lung_lobe:upper` or `level:L4`."""
    is_sure: bool = True
    """False if it rests on a hint, on a cue whose reach is unclear, or on a clause that unread words could reverse."""


@dataclass(slots=True, eq=False, kw_only=True)
class Mention(Finding):
    """A finding with what the comparison needs to know of how it was put. Each is equal to itself alone."""

    sentence: tuple[int, int]
    sign: str
    """The concept that its own words name, before its site narrowed that."""
    sites: frozenset[str]
    marks: frozenset[str]
    """Cues beside it, such as acute or other; and own_side and own_site, unless those come from its surroundings."""
    words: frozenset[str]
    """The unread words of its clause."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def is_affirmed(self) -> bool:
        return self.status in (PRESENT, UNCERTAIN) and self.concept != NORMAL

    @property
    def is_denied(self) -> bool:
        return self.status in (ABSENT, RESOLVED)

    @property
    def is_in_body(self) -> bool:
        return self.section in BODY

    @property
    def is_critical(self) -> bool:
        return self.urgency == "critical"

    @property
    def is_unread(self) -> bool:
        return self.concept == UNRECOGNISED

    @property
    def is_blanket(self) -> bool:
        """Whether it speaks of a site as a whole, as "the lungs are clear" and "no acute disease" do."""
        return self.concept in (NORMAL, "abnormality")

    @property
    def is_recent(self) -> bool:
        return "acute" in self.marks or self.change in ("new", "increased")

    @property
    def is_old(self) -> bool:
        return ("chronic" in self.marks or self.status == HISTORICAL) and not self.is_recent

    def public(self) -> Finding:
        return Finding(*(getattr(self, field.name) for field in fields(Finding)))
