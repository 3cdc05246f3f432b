"""When two findings are the same, and when one denies another."""

import re
from collections.abc import Iterable, Set
from functools import lru_cache

from lowmark.radiology.finding import LEVELS, NORMAL, UNRECOGNISED, Mention
from lowmark.radiology.vocabulary import Concept, Vocabulary

_NOTHING: frozenset[str] = frozenset()
_WORD_OVERLAP = 0.5
_LONGEST_ACRONYM = 5
# A longer clause, copied word for word, is the same finding whatever its surroundings make of it.
_SHORT_CLAUSE = 24


class Matcher:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._holders = vocabulary, vocabulary.holders
        self._concepts = _with_blanks(vocabulary)

    def is_same(self, a: Mention, b: Mention) -> bool:
        """One finding, though one may name it more narrowly. Sides are not looked at."""
        if UNRECOGNISED in (a.concept, b.concept):
            shared = len(a.words & b.words)
            is_alike = shared > 0 and shared >= _WORD_OVERLAP * min(len(a.words), len(b.words))
            return a.concept == b.concept and (is_alike or a.text.lower() == b.text.lower())
        first, second = self._concepts[a.concept], self._concepts[b.concept]
        is_placed = first.by_site and "own_site" in a.marks & b.marks
        if (a.concept == b.concept and not is_placed and (not first.by_site or self.are_neighbours(a, b))) or (
            a.sign == b.sign and a.text.lower() == b.text.lower() and len(a.text) > _SHORT_CLAUSE
        ):
            return True
        general, narrow = (first, second) if a.concept in second.kinds else (second, first)
        if general.name not in narrow.kinds:
            # One word under two headings: "hemorrhage" is placed by its surroundings, which may differ.
            return a.sign == b.sign and a.urgency == b.urgency and "own_site" not in a.marks & b.marks
        is_vaguer = general.urgency != "critical" and narrow.urgency == "critical"
        return not is_vaguer and (not general.by_site or self.share_a_site(a, b))

    def are_related(self, a: Mention, b: Mention) -> bool:
        return a.sign == b.sign or self.share_a_root(a, b) or self.supports(a, b)

    def depth(self, mention: Mention) -> int:
        return len(self._concepts[mention.concept].kinds)

    def describes(self, mention: Mention) -> bool:
        """Whether it tells how something looks, or names a process that could be anywhere, and is not trivial."""
        if mention.concept == UNRECOGNISED:
            return True
        return (
            self._concepts[mention.concept].by_site and mention.urgency != "minor" and mention.concept != "abnormality"
        )

    def is_alarming(self, sign: Mention) -> bool:
        """Whether, where it is, it hints at a critical finding."""
        is_slight = sign.severity == "mild" or sign.is_old or "known" in sign.marks
        return not is_slight and any((sign.sign, site) in self._vocabulary.alarms for site in self._around(sign.sites))

    def is_pieced_together(self, mention: Mention) -> bool:
        """Whether it is critical only by where a lesser sign was placed, as gas in the pleura is."""
        return mention.sign != mention.concept and not self._vocabulary.is_critical(mention.sign)

    def is_firmly_placed(self, mention: Mention) -> bool:
        """Whether its own words put it at one of the few sites where it can be, as a bone is for a fracture."""
        return "own_site" in mention.marks and bool(self._concepts[mention.concept].found_in)

    def is_by_site(self, mention: Mention) -> bool:
        return self._concepts[mention.concept].by_site

    def is_generic(self, mention: Mention) -> bool:
        return not self._concepts[mention.concept].site

    def share_a_root(self, a: Mention, b: Mention) -> bool:
        return bool(self._concepts[a.concept].kinds & self._concepts[b.concept].kinds)

    def is_kind(self, a: Mention, b: Mention) -> bool:
        return b.concept in self._concepts[a.concept].kinds

    def is_covered_by(self, plain: Mention, named: Mention) -> bool:
        """Whether the first's own word, such as "mass", is true of the second, which is named more exactly."""
        return plain.sign != named.sign and plain.sign in self._concepts[named.concept].kinds

    def entails(self, a: Mention, b: Mention) -> bool:
        """Whether whoever says `a` has said `b` too, as a hemopneumothorax is a hemothorax."""
        if UNRECOGNISED in (a.concept, b.concept) or self.is_kind(a, b):
            return False
        return b.concept in self._concepts[a.concept].implies and self.are_neighbours(a, b)

    def supports(self, a: Mention, b: Mention) -> bool:
        """Whether `a` is not `b`, and yet implies it, follows from it, or is a sign of it."""
        if UNRECOGNISED in (a.concept, b.concept):
            return False
        first, second = self._concepts[a.concept], self._concepts[b.concept]
        if b.concept in first.implies or a.concept in second.implies or first.implies & second.kinds - first.kinds:
            return bool(first.site and second.site) or self.share_a_site(a, b)
        return self.is_sign_of(a, b) or self.is_sign_of(b, a)

    def denies(self, denial: Mention, finding: Mention) -> bool:
        """Whether a finding cannot stand beside a statement that something is absent, has resolved, or is normal."""
        if "other" in denial.marks or (denial.change and denial.status == "absent" and finding.change != "new"):
            return False
        if ("acute" in denial.marks and "chronic" in finding.marks) or not same_side(denial, finding):
            return False
        if not same_place(denial, finding):
            return False
        if denial.severity in ("moderate", "severe") and denial.status == "absent" and finding.severity != "severe":
            return False
        if UNRECOGNISED in (denial.concept, finding.concept):
            return finding.concept == UNRECOGNISED and denial.concept != NORMAL and self.is_same(denial, finding)
        if denial.concept in self._concepts[finding.concept].needs:
            return True
        is_blanket = denial.concept in (NORMAL, "abnormality")
        if not is_blanket and denial.concept not in self._concepts[finding.concept].kinds:
            if denial.sign == finding.sign and "own_site" not in denial.marks:
                return True
            # "No injury" denies a fracture, and a herniation through a tear.
            concept = self._concepts[finding.concept]
            return (
                denial.concept == "injury"
                and "injury" in concept.implies | concept.signs
                and self.share_a_site(denial, finding)
            )
        if not is_blanket and ("own_site" not in denial.marks or self._is_everywhere(denial)):
            return True
        if (
            denial.section == "impression"
            and denial.sites
            and denial.sites <= self._concepts[finding.concept].found_in & self._vocabulary.vague
        ):
            return True  # "All vessels are patent"
        if not denial.sites:
            return self.is_normal_study(denial) or denial.concept == "abnormality"
        return any(site in self._holders[own] for site in denial.sites for own in finding.sites) or (
            not is_blanket and denial.concept == finding.concept and "own_site" not in finding.marks
        )

    def _is_everywhere(self, denial: Mention) -> bool:
        concept = self._concepts[denial.concept]
        return denial.sites <= {concept.site} or not (concept.site or concept.by_site)

    def is_broad(self, mention: Mention) -> bool:
        return mention.sites <= self._vocabulary.broad

    def is_normal_study(self, mention: Mention) -> bool:
        is_unplaced = self.is_broad(mention) and not mention.words and mention.section == "impression"
        return mention.concept == NORMAL and mention.status == "present" and ("study" in mention.marks or is_unplaced)

    def share_a_site(self, a: Mention, b: Mention) -> bool:
        if a.sites <= self._vocabulary.vague or b.sites <= self._vocabulary.vague:
            return True
        return any(x in self._holders[y] or y in self._holders[x] for x in a.sites for y in b.sites)

    def share_an_organ(self, a: Mention, b: Mention) -> bool:
        """Like `share_a_site`, but a whole region of the body is not enough."""
        if a.anatomy is None or b.anatomy is None:
            return False
        outer, inner = sorted((a.anatomy, b.anatomy), key=lambda site: len(self._holders[site]))
        return outer in self._holders[inner] and outer not in self._vocabulary.broad

    def are_neighbours(self, a: Mention, b: Mention) -> bool:
        """Whether both lie within some one site, if only a region of the body."""
        return (
            not a.sites or not b.sites or bool(self._around(a.sites) & self._around(b.sites) - self._vocabulary.vague)
        )

    def _around(self, sites: Iterable[str]) -> frozenset[str]:
        return _NOTHING.union(*(self._holders[site] for site in sites))

    def is_sign_of(self, sign: Mention, of: Mention) -> bool:
        if UNRECOGNISED in (sign.concept, of.concept):
            return False
        kinds = self._concepts[sign.concept].kinds | {sign.sign}
        return any(
            name in kinds and (sites & self._around(sign.sites) if sites else self.are_neighbours(sign, of))
            for name, sites in self._concepts[of.concept].hints
        )


@lru_cache(maxsize=8)
def _with_blanks(vocabulary: Vocabulary) -> dict[str, Concept]:
    """What is normal, or was not read, is no kind of anything."""
    return vocabulary.concepts | {name: Concept(name) for name in (NORMAL, UNRECOGNISED)}


def abbreviates(short: Mention, full: Mention) -> bool:
    """Whether a word that the vocabulary lacks is the initials of the other clause, or one of its words cut short."""
    shorts = short.words - full.words
    words = re.findall(r"[^\W\d]{3,}", full.text.lower()) if shorts else []
    initials = "".join(word[0] for word in words)
    acronyms = [part for word in shorts if len(word) <= _LONGEST_ACRONYM for part in (word, word[1:]) if len(part) > 2]
    return any(each in initials for each in acronyms) or any(word.startswith(tuple(shorts)) for word in words)


def same_place(a: Mention, b: Mention) -> bool:
    """Whether they could be in one lobe, territory and so on. L3-4 is not L4-5, though they share a vertebra."""
    if not a.places or not b.places or a.places == b.places:
        return True
    for axis in {place.partition(":")[0] for place in a.places}:
        first, second = ({place for place in m.places if place.startswith(f"{axis}:")} for m in (a, b))
        if second and not (first <= second or second <= first if axis == "level" else first & second):
            return False
    return True


def is_beyond(places: Set[str], others: Set[str]) -> bool:
    """Whether one is a lung's lobe that the `others` lack, or a level that is not even next to one of theirs."""
    lobes, other_lobes = ({place for place in each if place.startswith("lung_lobe:")} for each in (places, others))
    levels, other_levels = ([LEVELS.index(place) for place in each if place in LEVELS] for each in (places, others))
    is_far = any(min((abs(level - other) for other in other_levels), default=0) > 1 for level in levels)
    return is_far or bool(other_lobes and lobes - other_lobes)


def same_side(a: Mention, b: Mention) -> bool:
    """Whether they could be on one side."""
    return a.side is None or b.side is None or a.side == b.side or "bilateral" in (a.side, b.side)
